//! Following one game.

use std::ffi::{c_char, c_void};

use behaviorc::Recognizer;

use crate::boundary::{self, Result, items, make, needed, succeeds, text};
use crate::event::BhvEvent;
use crate::pack::{self, BhvGuard, BhvPack};

/// Follows one game.
pub struct BhvRecognizer(Recognizer);

/// Runs `work` on `recognizer`, which is null or is not in use elsewhere.
pub(crate) unsafe fn with(recognizer: *mut BhvRecognizer, work: impl FnOnce(&mut Recognizer) -> Result<()>) -> bool {
    succeeds(|| work(&mut needed(unsafe { recognizer.as_mut() }, "recognizer")?.0))
}

pub(crate) unsafe fn act(recognizer: *mut BhvRecognizer, action: impl FnOnce(&mut Recognizer)) -> bool {
    let work = |recognizer: &mut Recognizer| {
        action(recognizer);
        Ok(())
    };
    unsafe { with(recognizer, work) }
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
        pack.0.recognizer_with(&guards).map(BhvRecognizer).map_err(Into::into)
    })
}

/// Makes a recognizer that goes on from what bhv_save() wrote, even if the rules have changed since.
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
        pack.0.restore(saved, &guards).map(BhvRecognizer).map_err(Into::into)
    })
}

/// Goes on under another pack, just as bhv_recognizer_restore() would from a save. If it fails, nothing changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_swap_pack(
    recognizer: *mut BhvRecognizer,
    pack: *const BhvPack,
    guards: *const BhvGuard,
    count: usize,
) -> bool {
    unsafe {
        with(recognizer, |recognizer| {
            Ok(recognizer.swap_pack(&needed(pack.as_ref(), "pack")?.0, &pack::guards(guards, count)?)?)
        })
    }
}

/// Bounds what each later bhv_observe() or bhv_advance() does, in units of about one event looked at. The rest waits for
/// the next. With 0 there is no bound, and what is waiting is done now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_set_budget(recognizer: *mut BhvRecognizer, units: usize) -> bool {
    unsafe { act(recognizer, |recognizer| recognizer.set_budget(units)) }
}

/// How many events and ticks are waiting for want of budget; or 0, if the call fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_backlog(recognizer: *mut BhvRecognizer) -> usize {
    let mut count = 0;
    unsafe { act(recognizer, |recognizer| count = recognizer.backlog()) };
    count
}

/// Frees a recognizer, or does nothing with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_recognizer_free(recognizer: *mut BhvRecognizer) {
    unsafe { boundary::free(recognizer) }
}

/// Takes the next event, at `seconds` on any clock. One that is earlier than the last is taken as happening now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_observe(recognizer: *mut BhvRecognizer, seconds: f64, event: *const BhvEvent) -> bool {
    unsafe { bhv_observe_numbered(recognizer, seconds, event, std::ptr::null_mut()) }
}

/// The same, and writes the number by which tasks and updates know the event to `number`, unless that is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_observe_numbered(
    recognizer: *mut BhvRecognizer,
    seconds: f64,
    event: *const BhvEvent,
    number: *mut usize,
) -> bool {
    unsafe {
        with(recognizer, |recognizer| {
            let own = recognizer.observe_numbered(&needed(event.as_ref(), "event")?.0.at(seconds));
            if let Some(number) = number.as_mut() {
                *number = own;
            }
            Ok(())
        })
    }
}

/// About how many bytes the recognizer holds, leaving aside the pack; or 0, if the call fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_memory(recognizer: *mut BhvRecognizer) -> usize {
    let mut bytes = 0;
    unsafe { act(recognizer, |recognizer| bytes = recognizer.memory()) };
    bytes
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
