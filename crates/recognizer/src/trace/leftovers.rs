//! The attempts that began among what a reading leaves over, and came to nothing.

use behaviorc_events::Name;
use behaviorc_grammar::{FilterId, Step, Task, TaskId};

use super::Level;
use crate::moment::{Member, Moment, Stamp};
use crate::search::{Draft, Leader};
use crate::step::Reason;

/// An attempt that came to nothing.
#[derive(Clone, Debug)]
pub struct Abandoned {
    /// The position of its first event, its sub-tasks' included.
    pub first: usize,
    /// The position of its last.
    pub last: usize,
    /// How many events it had.
    pub events: usize,
    /// How many events and sub-tasks it took itself.
    pub members: usize,
    /// Its parameters' values after its last step.
    pub arguments: Vec<Option<Name>>,
    /// The number of that step.
    pub last_step: usize,
    /// The state of the task's automaton that it led to.
    pub state: u32,
    /// What stopped it.
    pub reason: Reason,
}

impl Level<'_> {
    /// Those at `id`, which must be of this level, in order. An event goes to the most recently active attempt that
    /// can take it, or else begins one, so none is in two.
    pub fn abandoned(&self, id: TaskId) -> Vec<Abandoned> {
        let (cx, tracer) = (self.cx, self.tracer);
        let (task, uses) = (cx.task(id), cx.plan.alone(id, cx.grammar));
        let (mut leader, mut attempts) = (Leader::default(), Vec::new());
        leader.reset(usize::MAX);
        let is_watched = tracer.watched_by(id);
        for sight in &self.sights {
            let moment = &sight.moment;
            let is_left = if task.only_watches { !is_watched[moment.position()] } else { sight.owner.is_none() };
            let is_offered = is_left && uses.takes(moment);
            if !is_offered && !cx.plan.may_see(moment, uses) {
                continue;
            }
            if let Some(taker) = leader.step(moment, is_offered, uses, cx) {
                attempts.resize(attempts.len().max(taker as usize + 1), None);
                attempts[taker as usize] = Some(self.so_far(&leader.drafts[taker], moment));
            }
        }
        let Some(last) = self.sights.last().map(|sight| sight.moment.stamp) else { return Vec::new() };
        let end = Stamp { time: cx.time_at_end(last.time), position: last.position + 1 };
        leader.expire_all(end, cx);
        let mut abandoned = Vec::new();
        for (number, draft) in leader.drafts.iter().filter(|(_, draft)| draft.best().progress.kept.is_none()) {
            let Some(attempt) = attempts.get_mut(number as usize).and_then(Option::take) else { continue };
            let setback = draft.best().progress.setback.filter(|_| draft.is_over(end));
            abandoned.push(Abandoned { reason: setback.unwrap_or(Reason::Ended), ..attempt });
        }
        abandoned.sort_by_key(|attempt| attempt.first);
        abandoned
    }

    /// `draft`, which has just taken what `moment` offers.
    fn so_far(&self, draft: &Draft, moment: &Moment) -> Abandoned {
        let (attempt, taken) = (&draft.best().attempt, &draft.best().progress.taken);
        let (task, state) = (self.cx.task(attempt.task), attempt.threads.iter().find_map(|thread| thread.state));
        Abandoned {
            first: draft.members[0].position,
            last: taken.last.position,
            events: taken.tally.0.iter().sum::<u32>() as usize,
            members: draft.members.len(),
            arguments: self.cx.symbols.names(&attempt.arguments(task)).into_vec(),
            last_step: step_to(task, draft.members[draft.members.len() - 1], moment, state),
            state: state.unwrap_or(0),
            reason: Reason::Ended,
        }
    }

    /// The number of the step by which this instance of the reading, which must be of this level, took its last member.
    pub fn last_step(&self, instance: usize) -> Option<usize> {
        let (all, task) = (self.tracer.reading.instances(), self.tracer.tasks[instance]?);
        let event = all[instance].events.last().map(|&position| Member { position, task: None });
        let child = all[instance]
            .children
            .last()
            .map(|&child| Member { position: all[child].first, task: self.tracer.tasks[child] });
        let member = event.into_iter().chain(child).max_by_key(|member| member.position)?;
        Some(step_to(self.cx.task(task), member, &self.sights[member.position].moment, None))
    }
}

/// A step of `task` that fits `member`, and if one does, that leads to `state`; or with none, to the end of the rule.
fn step_to(task: &Task, member: Member, moment: &Moment, state: Option<u32>) -> usize {
    let states = &task.automaton.states;
    let edges = states.iter().flat_map(|state| state.takes.iter().chain(&state.calls));
    let fitting = edges.filter(|edge| match &task.steps[edge.step as usize] {
        Step::Call(call) => member.task == Some(call.task),
        _ => member.task.is_none() && moment.passes(FilterId(edge.trigger)),
    });
    let leads_there = |target: u32| state.map_or(!states[target as usize].exits.is_empty(), |state| state == target);
    fitting.min_by_key(|edge| !leads_there(edge.target)).map_or(0, |edge| edge.step as usize)
}
