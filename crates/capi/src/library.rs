//! Libraries, and advice from them.

use std::ffi::{c_char, c_void};

use behaviorc::{Advisor, Library, Suggestion};

use crate::boundary::{self, Arena, items, make, needed, succeeds, text};
use crate::event::{BhvEvent, BhvField};
use crate::pack::{self, BhvGuard, BhvPack};

/// A file from `behaviorc library build`, read and indexed. It never changes.
pub struct BhvLibrary(Library);

/// Follows one game, and says what its characters should do next.
pub struct BhvAdvisor(Advisor);

/// Something that a player did at a moment like this one.
#[repr(C)]
pub struct BhvSuggestion {
    /// How likely a player would be to do it, of all that is allowed. While it is being vetoed, of all.
    pub score: f32,
    /// The verb.
    pub action: *const c_char,
    /// Its fields. A thing is named as it is in this game, such as `steak#3`, if that is known; otherwise by its kind.
    pub fields: *const BhvField,
    /// How many.
    pub field_count: usize,
    /// The session that it comes from.
    pub session: *const c_char,
    /// Its position among that session's events, from 0.
    pub event: usize,
    /// The innermost task that it was part of there, or NULL.
    pub task: *const c_char,
    /// The task under way in this game of which it would be the next step, or NULL. Veto the suggestions that have none,
    /// and a character does nothing unasked.
    pub goal: *const c_char,
}

/// Reads a library from the file system.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_library_load(path: *const c_char) -> *mut BhvLibrary {
    make(|| Ok(BhvLibrary(Library::load(unsafe { text(path, "path") }?)?)))
}

/// Reads a library from memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_library_from_bytes(bytes: *const u8, size: usize) -> *mut BhvLibrary {
    make(|| Ok(BhvLibrary(Library::from_bytes(unsafe { items(bytes, size, "bytes") }?)?)))
}

/// Frees a library, or does nothing with NULL. Its advisors go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_library_free(library: *mut BhvLibrary) {
    unsafe { boundary::free(library) }
}

/// Makes a copy of the pack that travels in a library. It fails if the library was built with none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_library_pack(library: *const BhvLibrary) -> *mut BhvPack {
    make(|| Ok(BhvPack(needed(unsafe { library.as_ref() }, "library")?.0.pack().ok_or("this library has no pack")?)))
}

/// Makes an advisor for one game. Each guard of the library's pack must be among `guards`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_advisor_new(
    library: *const BhvLibrary,
    guards: *const BhvGuard,
    count: usize,
) -> *mut BhvAdvisor {
    make(|| {
        let (library, guards) = unsafe { (needed(library.as_ref(), "library")?, pack::guards(guards, count)?) };
        Ok(BhvAdvisor(library.0.advisor_with(&guards)?))
    })
}

/// Makes an advisor that goes on from what bhv_advisor_save() wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_advisor_restore(
    library: *const BhvLibrary,
    guards: *const BhvGuard,
    count: usize,
    saved: *const u8,
    size: usize,
) -> *mut BhvAdvisor {
    make(|| {
        let (library, guards) = unsafe { (needed(library.as_ref(), "library")?, pack::guards(guards, count)?) };
        Ok(BhvAdvisor(library.0.restore(unsafe { items(saved, size, "saved") }?, &guards)?))
    })
}

/// Frees an advisor, or does nothing with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_advisor_free(advisor: *mut BhvAdvisor) {
    unsafe { boundary::free(advisor) }
}

/// Takes the next event, whoever's it is: the advised character's own too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_advisor_observe(advisor: *mut BhvAdvisor, seconds: f64, event: *const BhvEvent) -> bool {
    succeeds(|| {
        let (advisor, event) = unsafe { (needed(advisor.as_mut(), "advisor")?, needed(event.as_ref(), "event")?) };
        advisor.0.observe(&event.0.at(seconds));
        Ok(())
    })
}

/// Calls `visit` with the best `top` things for `actor` to do or say next, best first. `allow`, unless it is NULL, vetoes
/// what is impossible just now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_advisor_suggest(
    advisor: *mut BhvAdvisor,
    actor: *const c_char,
    top: usize,
    allow: Option<unsafe extern "C" fn(context: *mut c_void, suggestion: *const BhvSuggestion) -> bool>,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, suggestion: *const BhvSuggestion)>,
    context: *mut c_void,
) -> bool {
    succeeds(|| {
        let (advisor, actor) = unsafe { (needed(advisor.as_ref(), "advisor")?, text(actor, "actor")?) };
        let visit = needed(visit, "visit")?;
        let is_allowed =
            |next: &Suggestion| allow.is_none_or(|allow| lend(next, |next| unsafe { allow(context, next) }));
        for next in advisor.0.suggest(actor, top, is_allowed) {
            lend(&next, |next| unsafe { visit(context, next) });
        }
        Ok(())
    })
}

/// Calls `write` once, with all that the advisor remembers of its game.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_advisor_save(
    advisor: *mut BhvAdvisor,
    write: Option<unsafe extern "C" fn(context: *mut c_void, bytes: *const u8, size: usize)>,
    context: *mut c_void,
) -> bool {
    succeeds(|| {
        let saved = needed(unsafe { advisor.as_ref() }, "advisor")?.0.save();
        unsafe { needed(write, "write")?(context, saved.as_ptr(), saved.len()) };
        Ok(())
    })
}

fn lend<T>(suggestion: &Suggestion, borrow: impl FnOnce(&BhvSuggestion) -> T) -> T {
    let (mut arena, (session, event)) = (Arena::default(), suggestion.episode());
    let live = suggestion.fields().map(|(name, kind)| (name, suggestion.live(name).unwrap_or(kind)));
    let fields: Vec<_> =
        live.map(|(name, value)| BhvField { name: arena.text(name), value: arena.text(value) }).collect();
    borrow(&BhvSuggestion {
        score: suggestion.score(),
        action: arena.text(suggestion.action()),
        fields: fields.as_ptr(),
        field_count: fields.len(),
        session: arena.text(session),
        event,
        task: arena.text_or_null(suggestion.task()),
        goal: arena.text_or_null(suggestion.goal()),
    })
}
