//! Updates and readings.

use std::ffi::{c_char, c_void};

use behaviorc::{Change, Reason, Recognizer, Update};

use crate::boundary::{Arena, needed};
use crate::recognizer::{BhvRecognizer, with};

/// What can happen to an occurrence of a task.
#[repr(C)]
pub enum BhvChange {
    /// It has taken its first step.
    Started,
    /// It has gained events, or lost some to a better reading.
    Advanced,
    /// It has adopted sub-tasks.
    Adopted,
    /// It has met its rule, and may still grow.
    Finished,
    /// It can grow no more.
    Closed,
    /// It has come to nothing.
    Abandoned,
    /// The last of the goals that a player's steps could have been has come to nothing. See bhv_follow_goals().
    GaveUp,
}

/// Why it came to nothing, or was closed early.
#[repr(C)]
pub enum BhvReason {
    /// It did neither.
    None,
    /// Its `within` or `gap` ran out.
    TimedOut,
    /// Its `unless` matched.
    Cancelled,
    /// An event came that a `!` step forbids.
    Forbidden,
    /// It passed `max_open` or `max_span`.
    Evicted,
    /// Its events are now read in another way.
    Revised,
    /// The game ended first.
    Ended,
    /// The pack was changed, and its events no longer make it.
    RulesChanged,
}

/// Something that has happened to one occurrence of a task.
#[repr(C)]
pub struct BhvUpdate {
    /// What has happened.
    pub change: BhvChange,
    /// Why.
    pub reason: BhvReason,
    /// Whether it stands whatever comes next.
    pub is_final: bool,
    /// The occurrence's number.
    pub id: u64,
    /// The name of its rule.
    pub task: *const c_char,
    /// Its parameters' values, each NULL if it has none.
    pub arguments: *const *const c_char,
    /// How many.
    pub argument_count: usize,
    /// The events that it has gained, numbered from 0; in a final close, all its own.
    pub events: *const usize,
    /// How many.
    pub event_count: usize,
    /// The sub-tasks that it has adopted; in a final close, all of them.
    pub children: *const u64,
    /// How many.
    pub child_count: usize,
    /// The layer that its rule is in, or NULL for the main one.
    pub layer: *const c_char,
    /// If it was abandoned, the number of the occurrence that it is now read as; or 0.
    pub read_as: u64,
    /// The steps that it takes to have gone unreported, as a rule would spell them.
    pub assumed: *const *const c_char,
    /// How many.
    pub assumed_count: usize,
}

/// One occurrence of a task, in the best reading so far.
#[repr(C)]
pub struct BhvTask {
    /// Its number.
    pub id: u64,
    /// The number of the task that it is a part of, or 0.
    pub parent: u64,
    /// The name of its rule.
    pub name: *const c_char,
    /// Whether it has met its rule.
    pub is_finished: bool,
    /// Its parameters' values, each NULL if it has none.
    pub arguments: *const *const c_char,
    /// How many.
    pub argument_count: usize,
    /// The events that it owns itself.
    pub events: *const usize,
    /// How many.
    pub event_count: usize,
    /// The steps that it could take next, as a rule would spell them.
    pub expects: *const *const c_char,
    /// How many.
    pub expect_count: usize,
    /// The layer that its rule is in, or NULL for the main one.
    pub layer: *const c_char,
    /// The steps that it takes to have gone unreported, as a rule would spell them.
    pub assumed: *const *const c_char,
    /// How many.
    pub assumed_count: usize,
}

/// A place where the final reading may not be the best that the rules allow.
#[repr(C)]
pub struct BhvDoubt {
    /// The number of an event there.
    pub event: usize,
    /// The setting in pack.toml to raise, or NULL if there is none.
    pub setting: *const c_char,
    /// What happened, in words.
    pub message: *const c_char,
}

/// Calls `visit` with each thing that has happened to a task since this was last called.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_updates(
    recognizer: *mut BhvRecognizer,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, update: *const BhvUpdate)>,
    context: *mut c_void,
) -> bool {
    unsafe { visit_updates(recognizer, Recognizer::updates, visit, context) }
}

/// The same, with only the updates that are final. The provisional ones wait for bhv_updates().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_final_updates(
    recognizer: *mut BhvRecognizer,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, update: *const BhvUpdate)>,
    context: *mut c_void,
) -> bool {
    unsafe { visit_updates(recognizer, Recognizer::final_updates, visit, context) }
}

/// Calls `visit` with each place where a limit of the search may have changed the final reading, since bhv_forget().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_doubts(
    recognizer: *mut BhvRecognizer,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, doubt: *const BhvDoubt)>,
    context: *mut c_void,
) -> bool {
    let work = |recognizer: &mut Recognizer| {
        let visit = needed(visit, "visit")?;
        for doubt in recognizer.doubts() {
            let mut arena = Arena::default();
            let (setting, message) = (arena.text_or_null(doubt.setting()), arena.text(&doubt.to_string()));
            unsafe { visit(context, &BhvDoubt { event: doubt.event(), setting, message }) };
        }
        Ok(())
    };
    unsafe { with(recognizer, work) }
}

unsafe fn visit_updates<Updates: Iterator<Item = Update>>(
    recognizer: *mut BhvRecognizer,
    updates: impl FnOnce(&mut Recognizer) -> Updates,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, update: *const BhvUpdate)>,
    context: *mut c_void,
) -> bool {
    let work = |recognizer: &mut Recognizer| {
        let visit = needed(visit, "visit")?;
        for update in updates(recognizer) {
            let Some(change) = change(update.change()) else { continue };
            let mut arena = Arena::default();
            let (arguments, argument_count) = arena.texts(update.arguments());
            let (assumed, assumed_count) = arena.texts(update.assumed().map(Some));
            let update = BhvUpdate {
                change,
                reason: reason(update.reason()),
                is_final: update.is_final(),
                id: update.id(),
                task: arena.text(update.task()),
                arguments,
                argument_count,
                events: update.events().as_ptr(),
                event_count: update.events().len(),
                children: update.children().as_ptr(),
                child_count: update.children().len(),
                layer: arena.text_or_null(update.layer()),
                read_as: update.read_as().unwrap_or(0),
                assumed,
                assumed_count,
            };
            unsafe { visit(context, &update) };
        }
        Ok(())
    };
    unsafe { with(recognizer, work) }
}

/// Calls `visit` with each task of the best reading so far, in order of first event, a parent before its sub-tasks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_tasks(
    recognizer: *mut BhvRecognizer,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, task: *const BhvTask)>,
    context: *mut c_void,
) -> bool {
    let work = |recognizer: &mut Recognizer| {
        let visit = needed(visit, "visit")?;
        for task in recognizer.so_far().tasks() {
            let mut arena = Arena::default();
            let (arguments, argument_count) = arena.texts(task.arguments());
            let (expects, expect_count) = arena.texts(task.expects().map(|step| Some(step.to_string())));
            let (assumed, assumed_count) = arena.texts(task.assumed().map(Some));
            let task = BhvTask {
                id: task.id(),
                parent: task.parent().map_or(0, |parent| parent.id()),
                name: arena.text(task.name()),
                is_finished: task.is_finished(),
                arguments,
                argument_count,
                events: task.events().as_ptr(),
                event_count: task.events().len(),
                expects,
                expect_count,
                layer: arena.text_or_null(task.layer()),
                assumed,
                assumed_count,
            };
            unsafe { visit(context, &task) };
        }
        Ok(())
    };
    unsafe { with(recognizer, work) }
}

fn change(change: Change) -> Option<BhvChange> {
    Some(match change {
        Change::Started => BhvChange::Started,
        Change::Advanced => BhvChange::Advanced,
        Change::Adopted => BhvChange::Adopted,
        Change::Finished => BhvChange::Finished,
        Change::Closed => BhvChange::Closed,
        Change::Abandoned => BhvChange::Abandoned,
        Change::GaveUp => BhvChange::GaveUp,
        _ => return None,
    })
}

fn reason(reason: Option<Reason>) -> BhvReason {
    match reason {
        Some(Reason::TimedOut) => BhvReason::TimedOut,
        Some(Reason::Cancelled) => BhvReason::Cancelled,
        Some(Reason::Forbidden) => BhvReason::Forbidden,
        Some(Reason::Evicted) => BhvReason::Evicted,
        Some(Reason::Revised) => BhvReason::Revised,
        Some(Reason::Ended) => BhvReason::Ended,
        Some(Reason::RulesChanged) => BhvReason::RulesChanged,
        _ => BhvReason::None,
    }
}
