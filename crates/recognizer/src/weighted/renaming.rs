//! Gives an instance that has closed the name that the weights now think best, of those that the rules allow.

use std::collections::VecDeque;

use behaviorc_grammar::{Step, TaskId};

use super::{Portrait, Span, Table};
use crate::context::Context;
use crate::moment::{Member, Moment};
use crate::step::{Attempt, Track};

/// The items that have been decided, and that an open instance may hold, in order.
pub(crate) type Past = VecDeque<(Moment, Span)>;

#[derive(Clone, Copy)]
pub(super) struct Renamer<'a> {
    pub namer: &'a Table,
    /// The task of each class that the weights know.
    pub tasks: &'a [Option<TaskId>],
    pub cx: Context<'a>,
}

pub(super) enum Verdict {
    Keep,
    Noise,
    Rename(Box<Track>),
}

impl Renamer<'_> {
    pub(super) fn judge(&self, track: &Track, members: &[Member], past: &Past) -> Verdict {
        let find = |member: &Member| {
            past.binary_search_by_key(&member.position, |(moment, _)| moment.position()).ok().map(|at| &past[at])
        };
        let items: Option<Vec<_>> = members.iter().take(track.kept_members()).map(find).collect();
        let guess = self.tasks.iter().position(|&task| task == Some(track.attempt.task));
        let Some((items, guess)) = items.filter(|items| !items.is_empty()).zip(guess) else { return Verdict::Keep };

        let spans: Vec<Span> = items.iter().map(|(_, span)| *span).collect();
        let scores = Portrait::of(&spans, guess).scores(self.namer, self.tasks.len());
        let mut better: Vec<usize> = (0..scores.len()).filter(|&class| scores[class] > scores[guess]).collect();
        better.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        for class in better {
            if class == 0 {
                return Verdict::Noise;
            }
            if let Some(rival) = self.tasks[class].and_then(|task| self.read_as(task, &items)) {
                return Verdict::Rename(rival.into());
            }
        }
        Verdict::Keep
    }

    /// An instance of `task` that has all of `items`, if its rule allows one.
    fn read_as(&self, task: TaskId, items: &[&(Moment, Span)]) -> Option<Track> {
        if !self.needs_only_its_members(task) {
            return None;
        }
        let (mut track, mut spare) = (Track::new(task, &[0], &items[0].0, self.cx), Attempt::default());
        for (moment, _) in items {
            track.expire(moment.time(), self.cx, &mut spare);
            if !track.take(moment.offer()?, self.cx, &mut spare) {
                return None;
            }
        }
        (track.kept_members() == items.len()).then_some(track)
    }

    /// What else happened meanwhile is gone, and it is too late to ask the host.
    fn needs_only_its_members(&self, task: TaskId) -> bool {
        let asks = |step: &Step| match step {
            Step::Take(pattern) | Step::Observe(pattern) => !pattern.guards.is_empty(),
            Step::Call(call) => !call.guards.is_empty(),
            Step::End(_) => false,
        };
        let plan = self.cx.plan.task(task);
        plan.watch_bits == 0 && !self.cx.task(task).steps.iter().any(asks)
    }
}
