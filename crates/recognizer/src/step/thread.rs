//! One way of reading an instance's steps against its rule: an automaton state, and the values bound on the way.

use behaviorc_events::Name;
use behaviorc_grammar::{
    Assumed, Call, Condition, Criterion, Edge, FilterId, GuardCall, Inputs, Operand, Pattern, State, Step, Task,
    TaskId, limits,
};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::context::Context;
use crate::decisions::{Doubt, Limit};
use crate::moment::{Moment, Root, Stamp};
use crate::short::Short;
use crate::storage::bits;
use crate::symbols::{Value, Values};

/// How many threads one instance may have. Only a long list, or a rule that binds in many ways, comes near it.
pub(crate) const MOST_WAYS: usize = limits::WAYS;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Thread {
    /// `None` once it has met its rule and can take no more steps.
    pub state: Option<u32>,
    /// The `!` steps whose events have happened since the last step.
    pub broken: u64,
    /// Whether its task's `where` fails, as things stand.
    pub falls_short: bool,
    /// The steps that it takes to have gone unreported.
    pub assumed: Assumed,
    pub values: Values,
    /// The sub-tasks whose ends a later step may wait for.
    pub running: Short<Running, 2>,
}

/// A sub-task that had not ended when the thread last moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Running {
    /// The number of the step that adopted it.
    pub step: u32,
    /// The position of its last event.
    pub last: usize,
}

impl Thread {
    /// A thread at `state`, with nothing bound.
    #[inline]
    pub(crate) fn at(state: u32, task: &Task) -> Self {
        let values = Values::blank(task.variables);
        Self {
            state: Some(state),
            broken: 0,
            falls_short: false,
            assumed: Assumed::default(),
            values,
            running: Short::new(),
        }
    }

    #[inline]
    pub(crate) fn state<'t>(&self, task: &'t Task) -> Option<&'t State> {
        self.state.map(|state| &task.automaton.states[state as usize])
    }

    /// Whether it has met its rule.
    #[inline]
    pub(crate) fn may_end(&self, task: &Task) -> bool {
        !self.falls_short && self.state(task).is_none_or(State::may_end)
    }

    /// Whether it will have met its rule if time runs out with no more events.
    pub(crate) fn may_end_in_time(&self, task: &Task) -> bool {
        !self.falls_short
            && self.state(task).is_none_or(|state| state.exits.iter().any(|absences| absences & self.broken == 0))
    }

    /// Whether it falls short, and can take no step that might mend that.
    pub(super) fn is_hopeless(&self, task: &Task) -> bool {
        self.falls_short && !self.state(task).is_some_and(State::has_edges)
    }

    /// It with no more steps to take.
    pub(super) fn closed(&self) -> Self {
        Self {
            state: None,
            broken: 0,
            falls_short: false,
            assumed: self.assumed,
            values: self.values.clone(),
            running: Short::new(),
        }
    }

    /// Adds to `next` what it becomes along each of `edges` that the event matches.
    #[inline]
    pub(super) fn follow(&self, edges: &[Edge], task: &Task, moment: &Moment, cx: Context, next: &mut Vec<Self>) {
        for edge in edges.iter().filter(|edge| moment.passes(FilterId(edge.trigger))) {
            let (Step::Take(pattern) | Step::Observe(pattern)) = &task.steps[edge.step as usize] else { continue };
            let Some(mut thread) = self.cross(edge, pattern.variables, task, moment.position()) else { continue };
            if has_lists(moment, cx) {
                thread.fork(pattern, task, moment, cx, next);
            } else if binds(pattern, &mut thread.values, moment, cx) {
                thread.tidy(task);
                next.push(thread);
            }
        }
    }

    /// Adds a thread for each way in which an event that has lists matches `pattern`.
    #[cold]
    fn fork(&self, pattern: &Pattern, task: &Task, moment: &Moment, cx: Context, next: &mut Vec<Self>) {
        for values in ways_to_bind(pattern, &self.values, moment, cx) {
            let mut thread = Self { values, ..self.clone() };
            thread.tidy(task);
            next.push(thread);
        }
        if next.len() > 2 * MOST_WAYS {
            merge(next, moment.position(), cx);
        }
    }

    /// Adds what it becomes by adopting `root`, which starts at `moment`, as an instance of `child`.
    pub(super) fn adopt(
        &self,
        id: TaskId,
        child: TaskId,
        root: &Root,
        moment: &Moment,
        cx: Context,
        next: &mut Vec<Self>,
    ) {
        let task = cx.task(id);
        let Some(state) = self.state(task) else { return };
        for edge in Edge::on(&state.calls, child.0) {
            let Step::Call(call) = &task.steps[edge.step as usize] else { continue };
            let Some(mut thread) = self.cross(edge, 0, task, moment.position()) else { continue };
            // An argument that comes late is known only at the sub-task's last event, so the host is asked there.
            let asked_at = [moment.stamp, root.extent.last];
            if !binds_arguments(call, &root.extent.arguments, &mut thread.values, cx)
                || !hold(&call.criteria, &thread.values, cx)
                || !confirmed(&call.guards, &thread.values, &asked_at, cx)
            {
                continue;
            }
            if call.awaited_by != 0 || call.label.is_some() || call.variables & cx.plan.task(id).event_variables != 0 {
                thread.running.push(Running { step: edge.step, last: root.extent.last.position });
            }
            thread.tidy(task);
            next.push(thread);
        }
    }

    /// Adds what it becomes by `end(…)`, if the event at `position` is the last of one of its sub-tasks.
    pub(super) fn pass_end(&self, task: &Task, position: usize, next: &mut Vec<Self>) {
        let ending = self.running.iter().find(|running| running.last == position);
        let Some(label) = ending.and_then(|running| running.call(task)?.label) else { return };
        let Some(state) = self.state(task) else { return };
        for edge in Edge::on(&state.ends, label) {
            if let Some(mut thread) = self.cross(edge, 0, task, position) {
                thread.tidy(task);
                next.push(thread);
            }
        }
    }

    /// It across `edge`, for a step that uses the variables `used`, unless something between the steps forbids that.
    #[inline]
    fn cross(&self, edge: &Edge, used: u64, task: &Task, position: usize) -> Option<Self> {
        if self.broken & edge.marks.absent != 0 {
            return None;
        }
        let assumed =
            if edge.assumed.is_empty() { self.assumed } else { self.assumed.and(edge.assumed, task.missing?)? };
        let mut running = Short::new();
        for child in self.running.iter().filter(|child| child.last >= position) {
            let call = child.call(task)?;
            if call.awaited_by & edge.marks.then != 0 || call.variables & used != 0 {
                return None;
            }
            running.push(*child);
        }
        let mut values = self.values.clone();
        forget(&mut values, edge.marks.forget);
        Some(Self {
            state: Some(edge.target),
            broken: self.broken & edge.carried,
            falls_short: false,
            assumed,
            values,
            running,
        })
    }

    /// Drops what can no longer matter, so that threads with the same future are equal.
    #[inline]
    fn tidy(&mut self, task: &Task) {
        let Some(state) = self.state(task) else { return };
        if task.variables > task.parameters {
            let locals = (u64::MAX >> (64 - task.variables)) >> task.parameters << task.parameters;
            forget(&mut self.values, locals & !state.tested);
        }
        if state.may_end() && !state.has_edges() {
            (self.state, self.broken) = (None, 0);
            self.running.clear();
        }
    }

    /// Whether one of the task's `unless` clauses matches the event.
    #[inline]
    pub(crate) fn is_cancelled(&self, task: &Task, moment: &Moment, cx: Context) -> bool {
        task.unless.iter().any(|pattern| self.is_cancelled_by(pattern, moment, cx))
    }

    /// An `unless` with an unbound variable does not match.
    #[inline]
    pub(crate) fn is_cancelled_by(&self, pattern: &Pattern, moment: &Moment, cx: Context) -> bool {
        moment.passes(pattern.filter)
            && bits(pattern.variables & !pattern.private).all(|variable| self.values[variable].is_some())
            && self.matches(pattern, moment, cx)
    }

    /// Whether an event that passes the filter of `pattern` matches the rest of it.
    #[inline(always)]
    fn matches(&self, pattern: &Pattern, moment: &Moment, cx: Context) -> bool {
        if has_lists(moment, cx) {
            return !ways_to_bind(pattern, &self.values, moment, cx).is_empty();
        }
        binds(pattern, &mut self.values.clone(), moment, cx)
    }

    /// The `!` steps in force that the event is the first to break, a bit each.
    #[inline]
    pub(crate) fn absences_broken(&self, task: &Task, moment: &Moment, cx: Context) -> u64 {
        let in_force = self.state(task).map_or(0, |state| state.absences & !self.broken);
        let matches = |pattern: &Pattern| moment.passes(pattern.filter) && self.matches(pattern, moment, cx);
        let mut broken = 0;
        for absence in bits(in_force) {
            if task.absences[absence].iter().any(matches) {
                broken |= 1 << absence;
            }
        }
        broken
    }

    /// What is left of it once the `!` steps `newly` broken are.
    pub(crate) fn after_breaking(&self, newly: u64, task: &Task) -> Option<Self> {
        let (state, broken) = (self.state(task)?, self.broken | newly);
        let awaits_time = state.exits.iter().any(|&absences| absences != 0 && absences & broken == 0);
        if awaits_time || state.edges().any(|edge| edge.marks.absent & broken == 0) {
            Some(Self { broken, ..self.clone() })
        } else if self.may_end(task) {
            Some(self.closed())
        } else {
            None
        }
    }
}

impl Running {
    pub(crate) fn call(self, task: &Task) -> Option<&Call> {
        match task.steps.get(self.step as usize)? {
            Step::Call(call) => Some(call),
            _ => None,
        }
    }
}

/// Keeps the first of each set of equal threads, up to the limit. `position` is that of the event that led to them.
pub(super) fn merge(threads: &mut Vec<Thread>, position: usize, cx: Context) {
    // A bit for each state that has been met, or for one with the same remainder. A thread at a new state is distinct.
    let (mut states, mut distinct) = ([0_u64; 16], 0);
    for index in 0..threads.len() {
        let state = threads[index].state.map_or(0, |state| state as usize + 1);
        let (word, bit) = (&mut states[state / 64 % 16], 1 << (state % 64));
        if *word & bit != 0 && threads[..distinct].contains(&threads[index]) {
            continue;
        } else if distinct == MOST_WAYS {
            cx.host.missed.set(Some(Doubt { position, limit: Limit::Ways }));
            break;
        }
        *word |= bit;
        if distinct != index {
            threads.swap(distinct, index);
        }
        distinct += 1;
    }
    threads.truncate(distinct);
}

/// Applies the parts of `pattern` that its filter does not cover.
#[inline(always)]
fn binds(pattern: &Pattern, values: &mut [Option<Value>], moment: &Moment, cx: Context) -> bool {
    forget(values, pattern.private);
    for join in &pattern.joins {
        let value = moment.values.get(join.slot).and_then(Option::as_ref);
        if !join.condition.apply_in(cx.symbols, value, values) {
            return false;
        }
    }
    (pattern.criteria.is_empty() || hold(&pattern.criteria, values, cx))
        && (pattern.guards.is_empty() || confirmed(&pattern.guards, values, &[moment.stamp], cx))
}

#[inline(never)]
pub(crate) fn hold(criteria: &[Criterion], values: &[Option<Value>], cx: Context) -> bool {
    criteria.iter().all(|criterion| criterion.may_hold(&Inputs::of(cx.symbols, values)))
}

#[inline]
fn has_lists(moment: &Moment, cx: Context) -> bool {
    moment.slots(cx.plan.slots).has_lists()
}

/// The same as [`binds`], for an event that may have lists: all that `values` may become.
#[cold]
pub(crate) fn ways_to_bind(pattern: &Pattern, values: &Values, moment: &Moment, cx: Context) -> Vec<Values> {
    let mut ways = vec![values.clone()];
    forget(&mut ways[0], pattern.private);
    for join in &pattern.joins {
        let members: Vec<Value> = moment.slots(cx.plan.slots).at(join.slot).collect();
        for way in std::mem::take(&mut ways) {
            if ways.len() > MOST_WAYS {
                cx.host.missed.set(Some(Doubt { position: moment.position(), limit: Limit::Ways }));
                break;
            }
            join.condition.apply_to_list(cx.symbols, &members, &way, &mut ways);
        }
    }
    ways.retain(|way| hold(&pattern.criteria, way, cx) && confirmed(&pattern.guards, way, &[moment.stamp], cx));
    ways
}

/// Tests a sub-task's arguments, and binds them. One that has no value matches anything.
pub(crate) fn binds_arguments(
    call: &Call,
    arguments: &[Option<Value>],
    values: &mut [Option<Value>],
    cx: Context,
) -> bool {
    for join in &call.joins {
        match (arguments.get(join.slot).and_then(Option::as_ref), &join.condition) {
            (None, Condition::Rebind(variable)) => values[variable.index()] = None,
            (None, _) => {}
            (argument, condition) if condition.apply_in(cx.symbols, argument, values) => {}
            _ => return false,
        }
    }
    true
}

/// Whether the host gave every expected answer, at the first of the events `asked_at` at which it was asked.
/// It is not asked about a variable that has no value.
pub(crate) fn confirmed(guards: &[GuardCall], values: &[Option<Value>], asked_at: &[Stamp], cx: Context) -> bool {
    for call in guards {
        let arguments = call.arguments.iter().map(|argument| match argument {
            Operand::Value(name) => Some(name),
            Operand::Variable(variable) => values[variable.index()].map(|value| cx.symbols.get(value)),
        });
        let Some(arguments) = arguments.collect::<Option<SmallVec<[&Name; 8]>>>() else { return false };
        let answer = asked_at.iter().find_map(|&stamp| cx.host.ask(call.guard, &arguments, stamp));
        if answer.is_none() {
            cx.host.missed.set(Some(Doubt { position: asked_at[0].position, limit: Limit::Guard }));
        }
        if answer != Some(call.expected) {
            return false;
        }
    }
    true
}

#[inline]
pub(crate) fn forget(values: &mut [Option<Value>], variables: u64) {
    for variable in bits(variables) {
        values[variable] = None;
    }
}
