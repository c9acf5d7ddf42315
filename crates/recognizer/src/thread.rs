//! One way of reading an instance's steps against its rule: an automaton state and the values bound on the way.

use std::hash::{Hash, Hasher};

use behaviorc_events::{Name, Time};
use behaviorc_grammar::{
    Alerts, Call, Condition, Edge, Field, Grammar, GuardCall, Join, Operand, Pattern, State, Step, Task,
};
use serde::{Deserialize, Serialize};

use crate::list::{List, recycled};
use crate::moment::{InstanceId, Scene};
use crate::values::Values;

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
                (Condition::Rebind(variable), None) => forget(values, variable.bit()),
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

    pub(crate) fn value(&self, variable: usize) -> Option<&Name> {
        self.values.get(variable)?.as_ref()
    }

    /// Feeds `hasher` all that its future depends on. Only a parent, if one `is_sought`, looks at its parameters.
    pub(crate) fn hash_future(&self, task: &Task, is_sought: bool, hasher: &mut impl Hasher) {
        (self.state, self.broken, self.active, &self.children).hash(hasher);
        let tested = self.state(task).map_or(0, |state| state.tested);
        for (variable, value) in self.values.iter().enumerate() {
            if tested >> variable & 1 == 1 || is_sought && variable < task.parameters || !self.children.is_empty() {
                hasher.write_u64(value.as_ref().map_or(0, |value| value.key().0));
            }
        }
    }

    /// Whether nothing can happen to it any more.
    pub(crate) fn is_over(&self) -> bool {
        self.state.is_none() && self.children.is_empty()
    }

    pub(crate) fn child(&self, id: InstanceId) -> Option<&Child> {
        self.children.iter().find(|child| child.id == id)
    }

    /// Its values, if it has met its rule and its sub-tasks have met theirs.
    pub(crate) fn finished_values(&self, task: &Task, grammar: &Grammar) -> Option<Values> {
        (self.may_end(task) && self.children.iter().all(|child| child.finished))
            .then(|| self.present_values(task, grammar).ok())?
    }

    /// The value that all of `threads` give a variable, if they agree on one.
    pub(crate) fn agreed(threads: &[Self], variable: usize) -> Option<&Name> {
        let value = &threads.first()?.values[variable];
        value.as_ref().filter(|_| threads.iter().all(|thread| thread.values[variable] == *value))
    }

    pub(crate) fn may_end(&self, task: &Task) -> bool {
        self.state(task).is_none_or(|state| state.exits.contains(&0))
    }

    /// Its values, with as much of its sub-tasks' arguments as agrees with them.
    pub(crate) fn values(&self, task: &Task, grammar: &Grammar) -> Values {
        self.present_values(task, grammar).unwrap_or_else(|_| self.values.clone())
    }

    /// Its values, with its sub-tasks' arguments as they stand.
    fn present_values(&self, task: &Task, grammar: &Grammar) -> Result<Values, Conflict> {
        let mut values = self.values.clone();
        let mut unsure = 0;
        for child in self.children.iter().filter(|child| child.spent != EVERY && !child.call(task).joins.is_empty()) {
            let changeable = if child.life == Life::Growing { grammar.task(child.id.task).changeable } else { 0 };
            child.join(task, changeable, &mut values, &mut unsure)?;
        }
        Ok(values)
    }

    fn step(&self, edge: &Edge, pattern: &Pattern, task: &Task, scene: Scene) -> Option<Self> {
        if self.cannot_match(pattern, edge.marks.forget, scene) {
            return None;
        }
        let mut next = self.cross(edge, pattern.variables, task, scene)?;
        forget(&mut next.values, pattern.private);
        binds(pattern, &mut next.values, scene).then(|| next.tidy(task, scene.grammar))?
    }

    /// A quick refusal, which spares most threads the copying of their values.
    fn cannot_match(&self, pattern: &Pattern, forgotten: u64, scene: Scene) -> bool {
        let differs =
            |bound: &Name, field: &Field| field.of(&scene.moment.event).is_none_or(|value| !bound.agrees_with(&value));
        self.children.is_empty() && self.contradicts(&pattern.joins, pattern.private | forgotten, differs)
    }

    /// Whether one of `joins` needs a variable to equal something from which it `differs`.
    fn contradicts<'j, S>(&self, joins: &'j [Join<S>], forgotten: u64, differs: impl Fn(&Name, &'j S) -> bool) -> bool {
        joins.iter().any(|join| match join.condition {
            Condition::Equal(variable) if forgotten & variable.bit() == 0 => {
                self.values[variable.index()].as_ref().is_some_and(|bound| differs(bound, &join.source))
            }
            _ => false,
        })
    }

    /// Adopts `child`, whose latest event is at `end`, along `edge`.
    pub(crate) fn adopt(&self, edge: &Edge, child: &Child, end: Time, task: &Task, scene: Scene) -> Option<Self> {
        let Step::Call(call) = &task.steps[edge.step as usize] else { return None };
        let is_settled = self.children.is_empty() && child.life != Life::Growing;
        let argument = |source: &usize| child.arguments[*source].as_ref();
        let differs = |bound: &Name, source| argument(source).is_some_and(|value| !bound.agrees_with(value));
        if is_settled && self.contradicts(&call.joins, edge.marks.forget, differs) {
            return None;
        }
        let mut next = self.cross(edge, 0, task, scene)?;
        let (child, guards) = (Child { step: edge.step, ..child.clone() }, &call.guards);
        if is_settled && child.life == Life::Over {
            child.join(task, 0, &mut next.values, &mut 0).ok()?;
        } else {
            next.children.push(child);
        }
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
            let present = next.present_values(task, scene.grammar).ok()?;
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

    /// When its `gap` runs out.
    pub(crate) fn deadline(&self, task: &Task) -> Option<Time> {
        task.gap.map(|gap| self.active + gap)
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
        let conflicts = || self.present_values(task, grammar).is_err_and(|conflict| conflict.lasting);
        if self.children.iter().any(stuck) || !self.children.is_empty() && conflicts() {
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
        (broken != self.broken).then(|| {
            let is_open = |absences: u64| absences & broken == 0;
            let awaits_time = state.exits.iter().any(|&absences| absences != 0 && is_open(absences));
            if awaits_time || state.edges().any(|edge| is_open(edge.marks.absent)) {
                Some(Self { broken, ..self.clone() })
            } else {
                self.may_end(task).then(|| self.clone().closed(true))?
            }
        })
    }

    /// False if it certainly cannot take the event.
    pub(crate) fn may_take(&self, task: &Task, scene: Scene) -> bool {
        self.state(task).is_some_and(|state| self.is_alerted(&state.may_take, scene))
    }

    /// False if the event is certainly none of its `&` or `!` steps.
    pub(crate) fn may_notice(&self, task: &Task, scene: Scene) -> bool {
        self.state(task).is_some_and(|state| self.is_alerted(&state.may_notice, scene))
    }

    #[inline]
    fn is_alerted(&self, alerts: &Alerts, scene: Scene) -> bool {
        // A sub-task may change the values.
        let known = if self.children.is_empty() { &self.values[..] } else { &[] };
        alerts.pass(scene.moment.filter_bits, &scene.moment.event, known)
    }

    /// Adds the threads that take the event as an `&` step to `next`.
    pub(crate) fn observe(&self, task: &Task, scene: Scene, next: &mut List<Self>) {
        self.follow(self.state(task).map_or(&[], |state| &state.observes), task, scene, next);
    }

    /// Adds those that take it for their own.
    pub(crate) fn take(&self, task: &Task, scene: Scene, next: &mut List<Self>) {
        self.follow(self.state(task).map_or(&[], |state| &state.takes), task, scene, next);
    }

    fn follow(&self, edges: &[Edge], task: &Task, scene: Scene, next: &mut List<Self>) {
        for filter in scene.moment.filters.iter().filter(|_| !edges.is_empty()) {
            for edge in Edge::on(edges, filter.0) {
                if let Step::Take(pattern) | Step::Observe(pattern) = &task.steps[edge.step as usize]
                    && let Some(thread) = self.step(edge, pattern, task, scene)
                {
                    next.push(thread);
                }
            }
        }
    }

    /// Whether the event matches `pattern`, which binds nothing for later steps.
    pub(crate) fn sees(&self, pattern: &Pattern, needs_values: bool, task: &Task, scene: Scene) -> bool {
        if !scene.moment.filters.contains(&pattern.filter) || self.cannot_match(pattern, 0, scene) {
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
    for variable in bits(variables) {
        if values[variable].is_some() {
            values[variable] = None;
        }
    }
}

/// The positions of the bits that are set.
pub(crate) fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}
