//! Following one game.

use std::ffi::{c_char, c_void};

use behaviorc::{Event, Recognizer};

use crate::boundary::{self, Result, items, make, needed, succeeds, text};
use crate::pack::{self, BhvGuard, BhvPack};

/// Follows one game.
pub struct BhvRecognizer(Recognizer);

/// Something that a player or character did or said, with no time. It never changes, and may be observed many times.
pub struct BhvEvent(Event);

/// One of an event's fields: "actor", "object", "target", "text", "act", or any other that the rules test.
#[repr(C)]
pub struct BhvField {
    /// Its name.
    pub name: *const c_char,
    /// Its value.
    pub value: *const c_char,
}

/// Runs `work` on `recognizer`, which is null or is not in use elsewhere.
pub(crate) unsafe fn with(recognizer: *mut BhvRecognizer, work: impl FnOnce(&mut Recognizer) -> Result<()>) -> bool {
    succeeds(|| work(&mut needed(unsafe { recognizer.as_mut() }, "recognizer")?.0))
}

unsafe fn act(recognizer: *mut BhvRecognizer, action: impl FnOnce(&mut Recognizer)) -> bool {
    let work = |recognizer: &mut Recognizer| {
        action(recognizer);
        Ok(())
    };
    unsafe { with(recognizer, work) }
}

/// Makes an event with the verb `action`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_event_new(action: *const c_char, fields: *const BhvField, count: usize) -> *mut BhvEvent {
    let set = |event: Event, field: &BhvField| unsafe {
        Ok(event.with(text(field.name, "a field's name")?, text(field.value, "a field's value")?))
    };
    make(|| unsafe {
        items(fields, count, "fields")?.iter().try_fold(Event::new(0.0, text(action, "action")?), set).map(BhvEvent)
    })
}

/// Frees an event, or does nothing with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_event_free(event: *mut BhvEvent) {
    unsafe { boundary::free(event) }
}

/// Makes a recognizer for one game. Each of the pack's guards must be among `guards`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_recognizer_new(
    pack: *const BhvPack,
    guards: *const BhvGuard,
    count: usize,
) -> *mut BhvRecognizer {
    make(|| {
        let (pack, guards) = unsafe { (needed(pack.as_ref(), "pack")?, pack::guards(guards, count)?) };
        pack.0.recognizer_with(&guards).map(BhvRecognizer).map_err(|error| error.to_string())
    })
}

/// Makes a recognizer that goes on from what bhv_save() wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_recognizer_restore(
    pack: *const BhvPack,
    guards: *const BhvGuard,
    count: usize,
    saved: *const u8,
    size: usize,
) -> *mut BhvRecognizer {
    make(|| {
        let (pack, guards) = unsafe { (needed(pack.as_ref(), "pack")?, pack::guards(guards, count)?) };
        let saved = unsafe { items(saved, size, "saved") }?;
        pack.0.restore(saved, &guards).map(BhvRecognizer).map_err(|error| error.to_string())
    })
}

/// Frees a recognizer, or does nothing with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_recognizer_free(recognizer: *mut BhvRecognizer) {
    unsafe { boundary::free(recognizer) }
}

/// Takes the next event, at `seconds` on any clock. One that is earlier than the last is taken as happening now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_observe(recognizer: *mut BhvRecognizer, seconds: f64, event: *const BhvEvent) -> bool {
    unsafe {
        with(recognizer, |recognizer| {
            recognizer.observe(&needed(event.as_ref(), "event")?.0.at(seconds));
            Ok(())
        })
    }
}

/// Notes that an object's attribute has a new value, for the rules' `pre.` and `post.` fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_set_state(
    recognizer: *mut BhvRecognizer,
    seconds: f64,
    object: *const c_char,
    attribute: *const c_char,
    value: *const c_char,
) -> bool {
    unsafe {
        with(recognizer, |recognizer| {
            recognizer.set_state(
                seconds,
                text(object, "object")?,
                text(attribute, "attribute")?,
                text(value, "value")?,
            );
            Ok(())
        })
    }
}

/// Moves time on with no event, so that time limits can run out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_advance(recognizer: *mut BhvRecognizer, seconds: f64) -> bool {
    unsafe { act(recognizer, |recognizer| recognizer.advance(seconds)) }
}

/// Lets go of the tasks that are final. Called after bhv_updates(), it keeps memory flat in a game of any length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_forget(recognizer: *mut BhvRecognizer) -> bool {
    unsafe { act(recognizer, Recognizer::forget) }
}

/// Ends the game: every task becomes final, and steps that led nowhere become noise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_end(recognizer: *mut BhvRecognizer) -> bool {
    unsafe { act(recognizer, Recognizer::end) }
}

/// Calls `write` once, with the recognizer's whole state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_save(
    recognizer: *mut BhvRecognizer,
    write: Option<unsafe extern "C" fn(context: *mut c_void, bytes: *const u8, size: usize)>,
    context: *mut c_void,
) -> bool {
    unsafe {
        with(recognizer, |recognizer| {
            let saved = recognizer.save();
            needed(write, "write")?(context, saved.as_ptr(), saved.len());
            Ok(())
        })
    }
}
