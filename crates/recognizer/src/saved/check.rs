//! Checks the inside of a saved recognizer, so that the engines can trust what they index by.
//!
//! A checksum only shows that the bytes are as they were written, and anyone can write them.

use behaviorc_grammar::TaskId;
use rustc_hash::FxHashSet;

use super::{Damage, Saved, SavedCore, SavedLevel};
use crate::chain::{Chain, Decider};
use crate::context::Context;
use crate::decisions::Instances;
use crate::moment::{Member, Moment, Place};
use crate::search::{Draft, Group, Queue, Shadow};
use crate::settings::Engine;
use crate::step::Track;
use crate::symbols::Values;
use crate::walk::Visitor;
use crate::weighted::{Decoder, RETIRED};

/// No session has this many events, and sums of such numbers cannot overflow.
const MOST: usize = usize::MAX >> 8;

fn require(holds: bool, fault: &'static str) -> Result<(), Damage> {
    if holds { Ok(()) } else { Err(Damage(fault)) }
}

/// Checks what every pack relies on.
pub(super) fn check_journal(saved: &Saved) -> Result<(), Damage> {
    let is_sound = saved.events < MOST
        && saved.logged.is_sorted_by(|a, b| a.position < b.position && a.event.time <= b.event.time)
        && saved.logged.last().is_none_or(|last| last.position < saved.events && last.event.time <= saved.now);
    require(is_sound, "its events are out of order")
}

pub(super) fn check(saved: &mut Saved, cx: Context) -> Result<(), Damage> {
    let mut tasks = saved.logged.iter().flat_map(|logged| logged.barred.iter().chain(&logged.finals));
    require(tasks.all(|&task| cx.plan.has(task)), "its events refer to a task that there is not")?;
    require(saved.events < MOST, "it counts too many events")?;
    let shape = Shape { cx, events: saved.events + usize::from(saved.foreseen.is_some()) };
    shape.saved(saved)?;
    let mut numbers = Numbers { shape, names: saved.names.len(), is_sound: true };
    saved.walk(&mut numbers);
    require(numbers.is_sound, "it refers to a value, step, task or event that there is not")
}

/// Checks how the parts fit together.
#[derive(Clone, Copy)]
struct Shape<'a> {
    cx: Context<'a>,
    events: usize,
}

impl Shape<'_> {
    fn level_of(&self, task: TaskId) -> Option<usize> {
        if self.cx.plan.has(task) { Some(self.cx.task(task).level) } else { None }
    }

    fn saved(&self, saved: &Saved) -> Result<(), Damage> {
        let (decisions, host) = (&saved.decisions, &saved.host);
        self.instances(&decisions.instances)?;
        let ids = decisions.evictions.iter().map(|eviction| eviction.id).chain(host.due.iter().copied());
        let has_tasks = ids.chain(host.gone.iter().map(|&(id, _)| id)).all(|id| self.level_of(id.task).is_some());
        let is_counted =
            host.reported.0 <= decisions.instances.list.len() && host.reported.1 <= decisions.evictions.len();
        require(has_tasks && is_counted, "its record of updates does not fit its tasks")?;
        let is_search = self.cx.settings.engine == Engine::Search && self.cx.weights.is_none();
        match &saved.core {
            SavedCore::Watch(drafts) if self.cx.plan.only_watches => {
                let is_sound = |Draft { rivals, members, .. }: &Draft| {
                    rivals.len() == 1
                        && !members.is_empty()
                        && self.are_rivals(rivals, members, 1)
                        && is_whole(rivals, members)
                };
                require(drafts.iter().all(is_sound), "an instance does not have the events that it counts")
            }
            _ if self.cx.plan.only_watches => Err(Damage("it was saved by another engine")),
            SavedCore::Chain(chain) if !is_search && !self.cx.is_crowd() => self.chain(chain),
            SavedCore::Crowd(crowd) if self.cx.is_crowd() => {
                require(crowd.parties.keys().all(|&latest| latest < saved.events), "a group is ahead of its session")?;
                crowd.parties.values().try_for_each(|party| self.chain(&party.chain))
            }
            SavedCore::Search { count, latest, groups, sketch } if is_search => {
                require(*count < MOST && *latest <= saved.events, "it counts too many events")?;
                require(groups.is_sorted_by(|a, b| a.born < b.born), "its groups are out of order")?;
                let heirs = groups.iter().filter(|group| group.has_heritage());
                require(heirs.count() == 0 || groups.len() == 1, "it has resumed attempts beside other groups")?;
                groups.iter().try_for_each(|group| self.group(group, *count, *latest))?;
                let Some(sketch) = sketch else { return Ok(()) };
                require(sketch.levels.len() == self.cx.plan.levels(), "it has other levels than the pack")?;
                sketch.levels.iter().zip(1..).try_for_each(|(level, number)| self.sketch(level, number))
            }
            _ => Err(Damage("it was saved by another engine")),
        }
    }

    fn instances(&self, instances: &Instances) -> Result<(), Damage> {
        let mut end = 0;
        for settled in &instances.list {
            let members = instances.members.get(end..).and_then(|rest| rest.get(..settled.extent.members));
            let is_sound = members
                .zip(self.level_of(settled.id.task))
                .is_some_and(|(members, level)| self.are_members(members, level));
            require(settled.start == end && is_sound, "an instance's members do not fit it")?;
            end += settled.extent.members;
        }
        require(end == instances.members.len(), "it has members of no instance")
    }

    fn are_members(&self, members: &[Member], level: usize) -> bool {
        let is_lower = |task| self.level_of(task).is_some_and(|own| own < level);
        members.iter().all(|member| member.position < self.events && member.task.is_none_or(is_lower))
    }

    /// Whether `moment` can be offered to `level`.
    fn is_for(&self, moment: &Moment, level: usize) -> bool {
        let is_lower = |&task: &TaskId| self.level_of(task).is_some_and(|own| own < level);
        moment.root().is_none_or(|root| is_lower(&root.task) && root.aliases.iter().all(is_lower))
    }

    fn are_rivals(&self, rivals: &[Track], members: &[Member], level: usize) -> bool {
        !rivals.is_empty()
            && self.are_members(members, level)
            && rivals.iter().all(|track| self.level_of(track.attempt.task) == Some(level))
            && rivals.is_sorted_by(|a, b| a.attempt.task < b.attempt.task)
    }

    fn group(&self, group: &Group, count: usize, latest: usize) -> Result<(), Damage> {
        require(group.queues.len() == self.cx.plan.levels(), "it has other levels than the pack")?;
        require(!group.is_done(), "it has a group with nothing in it")?;
        require(
            group.last_active <= count && group.moments().all(|moment| moment.position() <= latest),
            "a group is ahead of its session",
        )?;
        let is_free = |moment: &Moment| matches!(moment.place, Place::Free);
        require(
            group.judged_at.is_some() || group.moments().all(is_free) && group.withheld.list.is_empty(),
            "a group that was never judged has sub-tasks",
        )?;
        self.instances(&group.withheld)?;
        group.queues.iter().zip(1..).try_for_each(|(queue, level)| self.queue(queue, level))
    }

    fn queue(&self, queue: &Queue, level: usize) -> Result<(), Damage> {
        let (resumed, mut positions) = (queue.resumed(), FxHashSet::default());
        let mut numbers =
            queue.heritage.iter().flat_map(|heritage| &heritage.readings).map(Vec::as_slice).collect::<Vec<_>>();
        let mut in_queue = Vec::new();
        for moment in &queue.moments {
            match moment.place {
                Place::Resumes(number) => in_queue.push(number),
                _ => require(
                    positions.insert(moment.position()) && self.is_for(moment, level),
                    "an event waits twice, or at the wrong level",
                )?,
            }
        }
        require(in_queue.is_empty() || numbers.is_empty(), "it has resumed attempts both chosen and not")?;
        numbers.push(&in_queue);
        for reading in numbers {
            let is_whole = |&number: &u32| {
                resumed.get(number as usize).is_some_and(|resumed| is_whole(&resumed.rivals, &resumed.members))
            };
            require(reading.iter().all(is_whole), "a resumed attempt does not have the members that it counts")?;
        }
        let is_of_level = |shadow: &Shadow| self.level_of(shadow.track.attempt.task) == Some(level);
        require(queue.shadows.0.iter().all(is_of_level), "an attempt does not fit its level")?;
        let backlog = queue.heritage.iter().flat_map(|heritage| &heritage.backlog);
        let is_sound = resumed.iter().all(|resumed| self.are_rivals(&resumed.rivals, &resumed.members, level))
            && backlog
                .into_iter()
                .all(|moment| self.is_for(moment, level) && !matches!(moment.place, Place::Resumes(_)));
        require(is_sound && queue.left < MOST, "a resumed attempt does not fit its level")
    }

    fn sketch(&self, level: &SavedLevel, number: usize) -> Result<(), Damage> {
        let is_sound = level.entries.is_sorted_by(|a, b| a.moment.position() < b.moment.position())
            && level
                .entries
                .iter()
                .all(|entry| self.is_for(&entry.moment, number) && !matches!(entry.moment.place, Place::Resumes(_)));
        require(is_sound, "its provisional reading has events out of order")?;
        let (mut owned, mut spawns) = (FxHashSet::default(), FxHashSet::default());
        for (draft, note) in &level.drafts {
            let is_sound = self.are_rivals(&draft.rivals, &draft.members, number)
                && draft.members.iter().all(|member| owned.insert(member.position))
                && draft.origin.is_none_or(|origin| {
                    draft.rivals.len() == 1 && spawns.insert((origin, draft.rivals[0].attempt.task))
                })
                && note.told_as.is_none_or(|id| self.level_of(id.task).is_some());
            require(is_sound, "a provisional instance does not fit its level")?;
        }
        Ok(())
    }

    fn chain(&self, chain: &Chain) -> Result<(), Damage> {
        let levels = self.cx.plan.levels();
        require(chain.stages.len() == levels, "it has other levels than the pack")?;
        for (stage, level) in chain.stages.iter().zip(1..) {
            let mut waiting = stage.waiting.iter().flatten();
            let mut claimed = stage.claims.values().filter_map(|claim| claim.root.as_ref());
            let is_sound = stage.level == level
                && stage.waiting.is_some() == (level < levels)
                && waiting.all(|passing| {
                    self.is_for(&passing.moment, level) && !matches!(passing.moment.place, Place::Resumes(_))
                })
                && claimed.all(|root| self.level_of(root.task) == Some(level) && root.aliases.is_empty());
            require(is_sound, "an event waits at the wrong level")?;
            match (&stage.decider, Decoder::new(level, self.cx)) {
                (Decider::Rules(queue), None) => self.queue(queue, level)?,
                (Decider::Weighted(decoder), Some(new)) if (decoder.level, &decoder.tasks) == (level, &new.tasks) => {
                    self.decoder(decoder)?
                }
                _ => return Err(Damage("it was saved by another engine")),
            }
        }
        Ok(())
    }

    fn decoder(&self, decoder: &Decoder) -> Result<(), Damage> {
        let Decoder { waiting, items, next_item, tracks, beam, history, level, .. } = decoder;
        let awaited = waiting.iter().filter(|(_, is_item)| *is_item).count();
        require(items.len().checked_sub(*next_item) == Some(awaited), "its items do not fit its events")?;
        let is_track = |id: u32| {
            tracks.all.get(id as usize).is_some_and(|track| self.level_of(track.attempt.task) == Some(*level))
        };
        let mut links = None;
        for step in &history.steps {
            let is_sound = !step.links.is_empty()
                && step.links.iter().all(|link| links.is_none_or(|links| (link.previous as usize) < links))
                && step.retired.iter().all(|&(id, _)| is_track(id))
                && self.are_members(step.offer.as_slice(), *level);
            require(is_sound, "its history does not hold together")?;
            links = Some(step.links.len());
        }
        let is_sound = !beam.is_empty()
            && history.members.iter().all(|(_, members)| self.are_members(members, *level))
            && waiting.iter().all(|(moment, _)| self.is_for(moment, *level))
            && history.past.iter().all(|(moment, _)| self.is_for(moment, *level))
            && beam.iter().all(|hypothesis| {
                links.is_none_or(|links| (hypothesis.link as usize) < links)
                    && hypothesis.score.is_finite()
                    && hypothesis
                        .situation
                        .open
                        .iter()
                        .all(|open| open.class < decoder.tasks.len() && (open.tag == RETIRED || is_track(open.tag)))
                    && hypothesis.observers.iter().chain(&hypothesis.retired).all(|&id| is_track(id))
            });
        require(is_sound, "a reading of it does not fit the weights")
    }
}

/// Whether each rival that can go on has taken all of `members`, and none has taken more.
fn is_whole(rivals: &[Track], members: &[Member]) -> bool {
    rivals.iter().all(|Track { attempt, progress }| {
        let taken = progress.taken.members;
        (taken == members.len() || taken < members.len() && attempt.has_failed())
            && attempt.has_member == (taken > 0)
            && progress.first == members.first().map(|first| first.position)
    })
}

/// Checks each number that stands for a value, a filter, a task or a state.
struct Numbers<'a> {
    shape: Shape<'a>,
    names: usize,
    is_sound: bool,
}

impl Visitor for Numbers<'_> {
    fn values(&mut self, values: &mut Values) {
        self.is_sound &= values.iter().flatten().all(|value| value.index() < self.names);
    }

    fn arguments(&mut self, task: TaskId, arguments: &mut Values) {
        self.is_sound &=
            self.shape.cx.grammar.tasks().get(task.index()).is_some_and(|task| task.parameters == arguments.len());
        self.values(arguments);
    }

    fn past_moment(&mut self, moment: &mut Moment) {
        self.moment(moment);
    }

    fn note_moment(&mut self, moment: &Moment) {
        let filters = self.shape.cx.grammar.filters().count();
        self.is_sound &= moment.position() < self.shape.events
            && moment.filters.iter().all(|filter| (filter.0 as usize) < filters)
            && moment.filter_bits == moment.filters.iter().fold(0, |bits, filter| bits | filter.bit())
            && moment.root().is_none_or(|root| root.extent.members < MOST);
    }

    fn note_track(&mut self, Track { attempt, progress }: &Track) {
        if !self.shape.cx.plan.has(attempt.task) {
            self.is_sound = false;
            return;
        }
        let task = self.shape.cx.task(attempt.task);
        self.is_sound &= attempt.totals.is_some() == task.proviso.is_some()
            && attempt.totals.iter().all(|totals| totals.fits(task.measures().len()));
        for thread in &attempt.threads {
            self.is_sound &= thread.values.len() == task.variables
                && thread.state.is_none_or(|state| (state as usize) < task.automaton.states.len());
        }
        let mut earlier = progress.kept.iter().chain(&progress.fallback);
        self.is_sound &= progress.taken.members < MOST
            && progress.touched < MOST
            && earlier.all(|extent| (1..=progress.taken.members).contains(&extent.members));
    }
}
