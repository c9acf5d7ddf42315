//! One way of reading an instance's steps against its rule: an automaton state and the values bound on the way.

use std::borrow::Cow;

use behaviorc_events::{Name, Time};
use behaviorc_grammar::{Call, Condition, Edge, Grammar, GuardCall, Operand, Pattern, State, Step, Task};
use serde::{Deserialize, Serialize};

use crate::list::{List, recycled};
use crate::moment::{InstanceId, Scene, Values};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Thread {
    /// `None` once it has met its rule and can take no more steps.
    state: Option<u32>,
    /// The `!` steps whose events have happened since the last step.
    broken: u64,
    /// What `gap` is measured from. Left at zero in other tasks, so that their threads compare equal.
    active: Time,
    values: Values,
    /// The sub-tasks that have not ended, in order of their start.
    children: List<Child>,
}

recycled!(Thread, Child);

/// A parent's view of a sub-task.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Child {
    pub id: InstanceId,
    pub life: Life,
    pub finished: bool,
    pub arguments: Values,
    /// The number of the step that adopted it.
    step: u32,
    /// The variables for which the thread's values already take account of `arguments`.
    spent: u64,
}

/// How much is known of a sub-task's future.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Life {
    /// A lower stage has settled it: its arguments are final, and its last event is yet to come.
    Known,
    /// It is being searched for along with its parent, and may grow and change its arguments.
    Growing,
    /// Like `Growing`, but this thread has gone on as if it had ended, and is wrong if it grows.
    Stopped,
    /// It has ended.
    Over,
}

/// A sub-task's arguments do not fit its parent's values.
struct Conflict {
    /// No later step of any sub-task could change that.
    lasting: bool,
}

const EVERY: u64 = u64::MAX;

impl Child {
    pub(crate) fn new(id: InstanceId, life: Life, finished: bool, arguments: Values) -> Self {
        Self { id, life, finished, arguments, step: 0, spent: 0 }
    }

    fn call<'t>(&self, task: &'t Task) -> &'t Call {
        match &task.steps[self.step as usize] {
            Step::Call(call) => call,
            _ => unreachable!("a sub-task is adopted only along a call edge"),
        }
    }

    /// Tests its arguments against `values`, and binds them. `unsure` gathers the variables that may yet change.
    fn join(&self, task: &Task, changeable: u64, values: &mut Values, unsure: &mut u64) -> Result<(), Conflict> {
        for join in &self.call(task).joins {
            let variables = join.condition.variables();
            if self.spent == EVERY || variables & self.spent != 0 {
                continue;
            }
            let argument = self.arguments[join.source].as_ref();
            if changeable >> join.source & 1 == 1 {
                *unsure |= variables;
            }
            match (&join.condition, argument) {
                (Condition::Rebind(variable), None) => values[variable.index()] = None,
                (_, None) => {}
                (condition, _) if condition.apply(argument, values) => {}
                _ => return Err(Conflict { lasting: changeable >> join.source & 1 == 0 && *unsure & variables == 0 }),
            }
        }
        Ok(())
    }
}

impl Thread {
    /// A thread at `state`, with nothing bound.
    pub(crate) fn at(state: u32, task: &Task, now: Time) -> Self {
        let active = task.gap.map_or(Time::ZERO, |_| now);
        Self {
            state: Some(state),
            broken: 0,
            active,
            values: std::iter::repeat_n(None, task.variables).collect(),
            children: List::new(),
        }
    }

    pub(crate) fn state<'t>(&self, task: &'t Task) -> Option<&'t State> {
        self.state.map(|state| &task.automaton.states[state as usize])
    }

    /// Whether nothing can happen to it any more.
    pub(crate) fn is_over(&self) -> bool {
        self.state.is_none() && self.children.is_empty()
    }

    pub(crate) fn child(&self, id: InstanceId) -> Option<&Child> {
        self.children.iter().find(|child| child.id == id)
    }

    /// Its values, if it has met its rule and its sub-tasks have met theirs.
    pub(crate) fn finished_values(&self, task: &Task, grammar: &Grammar) -> Option<Cow<'_, Values>> {
        (self.may_end(task) && self.children.iter().all(|child| child.finished))
            .then(|| self.present_values(task, grammar).ok())?
    }

    /// The value that all of `threads` give a variable, if they agree on one.
    pub(crate) fn agreed(threads: &[Self], variable: usize) -> Option<Name> {
        let value = &threads.first()?.values[variable];
        value.clone().filter(|_| threads.iter().all(|thread| thread.values[variable] == *value))
    }

    pub(crate) fn may_end(&self, task: &Task) -> bool {
        self.state(task).is_none_or(|state| state.exits.contains(&0))
    }

    /// Its values, with as much of its sub-tasks' arguments as agrees with them.
    pub(crate) fn values(&self, task: &Task, grammar: &Grammar) -> Values {
        self.present_values(task, grammar).map_or_else(|_| self.values.clone(), Cow::into_owned)
    }

    /// Its values, with its sub-tasks' arguments as they stand.
    fn present_values(&self, task: &Task, grammar: &Grammar) -> Result<Cow<'_, Values>, Conflict> {
        let mut values = Cow::Borrowed(&self.values);
        let mut unsure = 0;
        for child in self.children.iter().filter(|child| child.spent != EVERY && !child.call(task).joins.is_empty()) {
            let changeable = if child.life == Life::Growing { grammar.task(child.id.task).changeable } else { 0 };
            child.join(task, changeable, values.to_mut(), &mut unsure)?;
        }
        Ok(values)
    }

    fn step(&self, edge: &Edge, pattern: &Pattern, task: &Task, scene: Scene) -> Option<Self> {
        if self.children.is_empty() && self.contradicts(pattern, pattern.private | edge.marks.forget, scene) {
            return None;
        }
        let mut next = self.cross(edge, pattern.variables, task, scene)?;
        forget(&mut next.values, pattern.private);
        binds(pattern, &mut next.values, scene).then(|| next.tidy(task, scene.grammar))?
    }

    /// A quick refusal, which spares most threads the copying of their values.
    fn contradicts(&self, pattern: &Pattern, forgotten: u64, scene: Scene) -> bool {
        pattern.joins.iter().any(|join| match join.condition {
            Condition::Equal(variable) if forgotten & variable.bit() == 0 => {
                self.values[variable.index()].as_ref().is_some_and(|bound| {
                    join.source.of(&scene.moment.event).is_none_or(|value| !bound.agrees_with(&value))
                })
            }
            _ => false,
        })
    }

    /// Adopts `child`, whose latest event is at `end`, along `edge`.
    pub(crate) fn adopt(&self, edge: &Edge, child: &Child, end: Time, task: &Task, scene: Scene) -> Option<Self> {
        let mut next = self.cross(edge, 0, task, scene)?;
        let child = Child { step: edge.step, ..child.clone() };
        let guards = &child.call(task).guards;
        next.children.push(child);
        next.touch(task, end);
        let allowed = guards.is_empty()
            || next.present_values(task, scene.grammar).is_ok_and(|values| confirmed(guards, &values, scene));
        allowed.then(|| next.tidy(task, scene.grammar))?
    }

    /// Moves along `edge`, for a step that uses the variables `used`, unless something between the steps forbids it.
    fn cross(&self, edge: &Edge, used: u64, task: &Task, scene: Scene) -> Option<Self> {
        if self.broken & edge.marks.absent != 0 || self.has_waited_too_long(task, scene.time()) {
            return None;
        }
        let mut next = self.clone();
        let settled = used | edge.marks.forget;
        for child in &mut next.children {
            let call = child.call(task);
            let awaited = call.awaited_by & edge.marks.then != 0 || call.variables & used != 0;
            match child.life {
                Life::Known if awaited => return None,
                Life::Growing if awaited || call.variables & settled != 0 => child.life = Life::Stopped,
                _ => {}
            }
        }
        if next.children.iter().any(|child| child.call(task).variables & settled & !child.spent != 0) {
            let present = next.present_values(task, scene.grammar).ok()?.into_owned();
            bits(settled).for_each(|variable| next.values[variable].clone_from(&present[variable]));
            next.children.iter_mut().for_each(|child| child.spent |= settled);
        }
        forget(&mut next.values, edge.marks.forget);
        next.state = Some(edge.target);
        next.broken &= edge.carried;
        next.touch(task, scene.time());
        Some(next)
    }

    fn touch(&mut self, task: &Task, time: Time) {
        if task.gap.is_some() {
            self.active = self.active.max(time);
        }
    }

    fn has_waited_too_long(&self, task: &Task, now: Time) -> bool {
        task.gap.is_some_and(|gap| now - self.active > gap)
    }

    /// Binds the sub-tasks' arguments that are final, and gives up on a thread that can no longer finish.
    fn tidy(mut self, task: &Task, grammar: &Grammar) -> Option<Self> {
        for child in &mut self.children {
            if matches!(child.life, Life::Growing | Life::Stopped) {
                break;
            }
            child.join(task, 0, &mut self.values, &mut 0).ok()?;
            child.spent = EVERY;
        }
        let has_no_say = |child: &Child| child.spent == EVERY || child.call(task).joins.is_empty();
        self.children.retain(|child| child.life != Life::Over || !has_no_say(child));
        let stuck =
            |child: &Child| child.life == Life::Stopped && !child.finished && !grammar.task(child.id.task).watches;
        if self.children.iter().any(stuck) || self.present_values(task, grammar).is_err_and(|conflict| conflict.lasting)
        {
            return None;
        }
        if self.state(task).is_some_and(|state| state.edges().next().is_none() && state.exits.contains(&0)) {
            return self.closed(true);
        }
        Some(self)
    }

    /// It with no more steps to take, if it has `met` its rule.
    pub(crate) fn closed(self, met: bool) -> Option<Self> {
        met.then_some(Self { state: None, broken: 0, active: Time::ZERO, ..self })
    }

    /// What becomes of it at `now`, if that changes it. `out_of_time` says that `within` has run out.
    pub(crate) fn expire(&self, task: &Task, now: Time, out_of_time: bool) -> Option<Option<Self>> {
        let state = self.state(task)?;
        let holds = state.exits.iter().any(|absences| absences & self.broken == 0);
        let waits_out_absence = holds && !self.may_end(task);
        let stalled = self.has_waited_too_long(task, now)
            && !waits_out_absence
            && self.children.iter().all(|child| child.life != Life::Growing);
        (out_of_time || stalled).then(|| self.clone().closed(holds))
    }

    /// Whether an `unless` clause matches the event.
    pub(crate) fn is_cancelled(&self, task: &Task, scene: Scene) -> bool {
        task.unless.iter().any(|pattern| self.sees(pattern, true, task, scene))
    }

    /// What remains of it once cancelled: nothing, unless it had finished.
    pub(crate) fn closed_if_finished(&self, task: &Task) -> Option<Self> {
        self.clone().closed(self.may_end(task) && self.children.iter().all(|child| child.finished))
    }

    /// What becomes of it, if the event is one that a `!` step in force forbids.
    pub(crate) fn break_absences(&self, task: &Task, scene: Scene) -> Option<Option<Self>> {
        let state = self.state(task)?;
        let breaks =
            |&absence: &usize| task.absences[absence].iter().any(|pattern| self.sees(pattern, false, task, scene));
        let broken =
            bits(state.absences & !self.broken).filter(breaks).fold(self.broken, |all, absence| all | 1 << absence);
        let mut ways = state.edges().map(|edge| edge.marks.absent).chain(state.exits.iter().copied());
        (broken != self.broken)
            .then(|| ways.any(|absences| absences & broken == 0).then(|| Self { broken, ..self.clone() }))
    }

    /// The threads that take the event as an `&` step.
    pub(crate) fn observe(&self, task: &Task, scene: Scene) -> impl Iterator<Item = Self> {
        self.follow(self.state(task).map_or(&[], |state| &state.observes), task, scene)
    }

    /// The threads that take the event for their own.
    pub(crate) fn take(&self, task: &Task, scene: Scene) -> impl Iterator<Item = Self> {
        self.follow(self.state(task).map_or(&[], |state| &state.takes), task, scene)
    }

    fn follow(&self, edges: &[Edge], task: &Task, scene: Scene) -> impl Iterator<Item = Self> {
        let triggered = scene.moment.filters.iter().flat_map(move |filter| Edge::on(edges, filter.0));
        triggered.filter_map(move |edge| match &task.steps[edge.step as usize] {
            Step::Take(pattern) | Step::Observe(pattern) => self.step(edge, pattern, task, scene),
            Step::Call(_) | Step::End(_) => None,
        })
    }

    /// Whether the event matches `pattern`, which binds nothing for later steps.
    pub(crate) fn sees(&self, pattern: &Pattern, needs_values: bool, task: &Task, scene: Scene) -> bool {
        if !scene.moment.filters.contains(&pattern.filter) {
            return false;
        }
        let mut values = self.values(task, scene.grammar);
        let unbound = bits(pattern.variables & !pattern.private).any(|variable| values[variable].is_none());
        forget(&mut values, pattern.private);
        !(needs_values && unbound) && binds(pattern, &mut values, scene)
    }

    /// Takes in a sub-task's `news`. `grew_at` is the time of the event that it has just gained, if it has.
    pub(crate) fn hear(&self, news: &Child, grew_at: Option<Time>, task: &Task, grammar: &Grammar) -> Option<Self> {
        let mut next = self.clone();
        let child = next.children.iter_mut().find(|child| child.id == news.id)?;
        let outgrew =
            child.life == Life::Stopped && (grew_at.is_some() || child.spent != 0 && child.arguments != news.arguments);
        if outgrew || news.life == Life::Over && !news.finished {
            return None;
        }
        child.life = if news.life == Life::Over { Life::Over } else { child.life };
        child.finished = news.finished;
        child.arguments.clone_from(&news.arguments);
        if let Some(time) = grew_at.filter(|_| next.state.is_some()) {
            next.touch(task, time);
        }
        next.tidy(task, grammar)
    }

    /// The threads that pass `end(…)`, if the event is the last of the sub-task `id`.
    pub(crate) fn pass_end(&self, id: InstanceId, task: &Task, scene: Scene) -> impl Iterator<Item = Self> {
        let label = self.child(id).and_then(|child| child.call(task).label);
        let edges = self.state(task).zip(label).into_iter().flat_map(|(state, label)| Edge::on(&state.ends, label));
        edges.filter_map(move |edge| {
            let mut next = self.cross(edge, 0, task, scene)?;
            let growing = next.children.iter_mut().filter(|child| child.id == id && child.life == Life::Growing);
            growing.for_each(|child| child.life = Life::Stopped);
            next.tidy(task, scene.grammar)
        })
    }
}

/// Applies the parts of `pattern` that its filter does not cover.
fn binds(pattern: &Pattern, values: &mut Values, scene: Scene) -> bool {
    pattern.joins.iter().all(|join| join.condition.apply(join.source.of(&scene.moment.event).as_deref(), values))
        && confirmed(&pattern.guards, values, scene)
}

/// Whether the host gives every expected answer. It is not asked about a variable that has no value.
fn confirmed(guards: &[GuardCall], values: &[Option<Name>], scene: Scene) -> bool {
    guards.iter().all(|call| {
        let arguments = call.arguments.iter().map(|argument| match argument {
            Operand::Value(value) => Some(value.clone()),
            Operand::Variable(variable) => values[variable.index()].clone(),
        });
        arguments.collect::<Option<_>>().is_some_and(|arguments| scene.ask(call.guard, arguments) == call.expected)
    })
}

fn forget(values: &mut Values, variables: u64) {
    bits(variables).for_each(|variable| values[variable] = None);
}

/// The positions of the bits that are set.
fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}
