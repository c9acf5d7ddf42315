//! Goals, and next steps.

use std::ffi::{c_char, c_void};

use behaviorc::{Goals, NextStep, Recognizer};

use crate::boundary::{Arena, Result, needed, text};
use crate::recognizer::{BhvRecognizer, act, with};

/// One occurrence of a task that some ways to explain the events have.
#[repr(C)]
pub struct BhvGoal {
    /// The number that updates have for it, if the best reading has it too.
    pub id: u64,
    /// The name of its rule.
    pub name: *const c_char,
    /// The layer that its rule is in, or NULL for the main one.
    pub layer: *const c_char,
    /// The actor of its latest event, or NULL.
    pub actor: *const c_char,
    /// Its parameters' values, each NULL if it has none.
    pub arguments: *const *const c_char,
    /// How many.
    pub argument_count: usize,
    /// Its share of all the ways to explain the events so far.
    pub probability: f64,
    /// Its events, as a share of those and the fewest more that would finish it.
    pub progress: f64,
    /// The time after which it has run out of time, or INFINITY.
    pub deadline: f64,
    /// Whether it has met its rule.
    pub is_finished: bool,
    /// The steps that it takes to have gone unreported, as a rule would spell them.
    pub assumed: *const *const c_char,
    /// How many.
    pub assumed_count: usize,
    /// The events that could come next in it, the likeliest first, each with its probability if this is the goal.
    pub next: *const *const BhvNextStep,
    /// How many.
    pub next_count: usize,
}

/// An event that could come next.
#[repr(C)]
pub struct BhvNextStep {
    /// The verb, or the class of verbs; "_" for any.
    pub action: *const c_char,
    /// All of it, as a rule would spell it.
    pub spelling: *const c_char,
    /// The innermost task that it would be part of.
    pub task: *const c_char,
    /// Each test of a field.
    pub demands: *const BhvDemand,
    /// How many.
    pub demand_count: usize,
    /// What the host must answer for it to count.
    pub guards: *const BhvQuestion,
    /// How many.
    pub guard_count: usize,
    /// How likely it is.
    pub probability: f64,
    /// The time after which it is too late for it, or INFINITY.
    pub deadline: f64,
    /// Whether it is an `&` step, which its task only waits for.
    pub is_watched: bool,
}

/// One test of one field.
#[repr(C)]
pub struct BhvDemand {
    /// The field.
    pub field: *const c_char,
    /// The one value or class that it asks for, such as "anvil#9"; or NULL, if it is not that simple.
    pub value: *const c_char,
    /// As a rule would spell it, such as "heat > 900".
    pub spelling: *const c_char,
}

/// A guard, as a step would ask it.
#[repr(C)]
pub struct BhvQuestion {
    /// The guard's name.
    pub name: *const c_char,
    /// Its arguments, each NULL if the step itself would bind it.
    pub arguments: *const *const c_char,
    /// How many.
    pub argument_count: usize,
    /// The answer that lets the step go ahead.
    pub expected: bool,
}

/// Works out goals from now on, as events come, and has bhv_updates() say when one is given up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_follow_goals(recognizer: *mut BhvRecognizer) -> bool {
    unsafe { act(recognizer, Recognizer::follow_goals) }
}

/// The same, but only for goals whose first event has `value` in some field. Call it for each player, and the game's other
/// actors cost nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_follow_goals_for(recognizer: *mut BhvRecognizer, value: *const c_char) -> bool {
    let work = |recognizer: &mut Recognizer| {
        recognizer.follow_goals_for(unsafe { text(value, "value") }?);
        Ok(())
    };
    unsafe { with(recognizer, work) }
}

/// Calls `visit` with each goal that has `value` as an argument or as its actor, the likeliest first; or if `value` is
/// NULL, with everyone's. Goals are followed from then on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_goals(
    recognizer: *mut BhvRecognizer,
    value: *const c_char,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, goal: *const BhvGoal)>,
    context: *mut c_void,
) -> bool {
    let work = |recognizer: &mut Recognizer| {
        let visit = needed(visit, "visit")?;
        for goal in unsafe { goals(recognizer, value) }?.iter() {
            let mut arena = Arena::default();
            let (arguments, argument_count) = arena.texts(goal.arguments());
            let (assumed, assumed_count) = arena.texts(goal.assumed().map(Some));
            let steps: Vec<BhvNextStep> = goal.next_steps().map(|step| next_step(&step, &mut arena)).collect();
            let next: Vec<*const BhvNextStep> = steps.iter().map(std::ptr::from_ref).collect();
            let goal = BhvGoal {
                id: goal.id(),
                name: arena.text(goal.name()),
                layer: arena.text_or_null(goal.layer()),
                actor: arena.text_or_null(goal.actor()),
                arguments,
                argument_count,
                probability: goal.probability(),
                progress: goal.progress(),
                deadline: goal.deadline().unwrap_or(f64::INFINITY),
                is_finished: goal.is_finished(),
                assumed,
                assumed_count,
                next: next.as_ptr(),
                next_count: next.len(),
            };
            unsafe { visit(context, &goal) };
        }
        Ok(())
    };
    unsafe { with(recognizer, work) }
}

/// Calls `visit` with each event that could come next in any of those goals, the likeliest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_next_steps(
    recognizer: *mut BhvRecognizer,
    value: *const c_char,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, step: *const BhvNextStep)>,
    context: *mut c_void,
) -> bool {
    let work = |recognizer: &mut Recognizer| {
        let visit = needed(visit, "visit")?;
        for step in unsafe { goals(recognizer, value) }?.next_steps() {
            let mut arena = Arena::default();
            unsafe { visit(context, &next_step(&step, &mut arena)) };
        }
        Ok(())
    };
    unsafe { with(recognizer, work) }
}

/// `value` is null, or is text.
unsafe fn goals(recognizer: &mut Recognizer, value: *const c_char) -> Result<Goals> {
    Ok(if value.is_null() { recognizer.goals() } else { recognizer.goals_for(unsafe { text(value, "value") }?) })
}

fn next_step(step: &NextStep, arena: &mut Arena) -> BhvNextStep {
    let (mut demands, mut guards) = (Vec::new(), Vec::new());
    for demand in step.demands() {
        let (field, value) = (arena.text(demand.field()), arena.text_or_null(demand.value()));
        demands.push(BhvDemand { field, value, spelling: arena.text(&demand.to_string()) });
    }
    for guard in step.guards() {
        let (arguments, argument_count) = arena.texts(guard.arguments());
        guards.push(BhvQuestion {
            name: arena.text(guard.name()),
            arguments,
            argument_count,
            expected: guard.expected(),
        });
    }
    let ((demands, demand_count), (guards, guard_count)) = (arena.list(demands), arena.list(guards));
    BhvNextStep {
        action: arena.text(step.action()),
        spelling: arena.text(&step.to_string()),
        task: arena.text(step.task()),
        demands,
        demand_count,
        guards,
        guard_count,
        probability: step.probability(),
        deadline: step.deadline().unwrap_or(f64::INFINITY),
        is_watched: step.is_watched(),
    }
}
