//! Why a task was, or was not, found: each attempt at it, followed on its own through a session whose reading is known.
//!
//! An attempt takes the first thing that fits and that no other task owns. That is how an author reads a rule, and it
//! needs no record of the search, which forgets the readings that it drops.

mod leftovers;
mod misses;

use behaviorc_events::{Event, Instance, Name, Reading};
use behaviorc_grammar::{Grammar, Span, State, Step, Task, TaskId};

pub use self::leftovers::Abandoned;
pub use self::misses::{Cause, Miss};
use crate::context::{Asking, Context, GuardFn, Host};
use crate::model::Model;
use crate::moment::{Extent, Moment, Place, Root, Stamp, Tally, Tasks};
use crate::recent::Recent;
use crate::rows;
use crate::step::{Attempt, Effect, Thread, Track};
use crate::symbols::{Symbols, Values};

/// For how many events that matter to a task one attempt at it is followed.
const HORIZON: usize = 2_000;

/// One attempt.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The task.
    pub task: TaskId,
    /// Each step that it took: the position of the event, or of the sub-task's first event, and the step's number.
    pub steps: Vec<(usize, usize)>,
    /// How it ended.
    pub fate: Fate,
    /// The steps that could have come next.
    pub awaited: Vec<Awaited>,
}

/// How an attempt ended. Each position is an event's.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    /// It is this instance of the reading.
    Found(usize),
    /// It met its rule, but the reading gave its first member, at this position, to this instance.
    Outbid(usize, usize),
    /// It met its rule, but the engine did not choose it.
    PassedOver,
    /// An `unless` matched.
    Cancelled(usize, Span),
    /// A `!` step matched.
    Forbidden(usize, Span),
    /// Its `within` had run out by this event, or by the end of the sub-task that starts there.
    TooLong(usize),
    /// Its `gap` had.
    TooSlow(usize),
    /// It had only to wait out a last `!`, but the log ended first.
    Unconfirmed,
    /// It had the steps that its rule asks for, but never met its `where`.
    FellShort,
    /// No next step came.
    Waiting,
}

/// A step that an attempt waited for.
#[derive(Clone, Debug)]
pub struct Awaited {
    /// The step's number.
    pub step: usize,
    /// The attempt's values meanwhile.
    pub values: Vec<Option<Name>>,
    /// What came nearest to being that step.
    pub miss: Option<Miss>,
}

/// Follows attempts through one session, in one lane.
pub struct Tracer<'a> {
    model: &'a Model,
    lane: usize,
    grammar: &'a Grammar,
    host: Host,
    symbols: Symbols,
    events: &'a [Event],
    rows: Vec<Moment>,
    /// Each instance's arguments.
    arguments: Vec<Values>,
    /// How many events each has.
    sizes: Vec<usize>,
    reading: &'a Reading,
    owners: Vec<Option<usize>>,
    /// Each instance's task, unless the grammar lacks it.
    tasks: Vec<Option<TaskId>>,
}

/// An event as one level sees it.
struct Sight {
    moment: Moment,
    /// The instance, of this level or above, that owns what it offers.
    owner: Option<usize>,
}

/// A session as the tasks of one level see it.
pub struct Level<'a> {
    tracer: &'a Tracer<'a>,
    cx: Context<'a>,
    sights: Vec<Sight>,
}

impl<'a> Tracer<'a> {
    /// A tracer for `events`, of which `reading` was made in `lane`.
    pub fn new(model: &'a Model, lane: usize, guards: &[GuardFn], events: &'a [Event], reading: &'a Reading) -> Self {
        let (grammar, mut symbols) = (&**model.grammar(), Symbols::default());
        let (plan, host) = (model.plan(lane), Host::new(guards.to_vec(), Asking::Anytime));
        let (mut rows, mut passed, mut recent) = (Vec::with_capacity(events.len()), Vec::new(), Recent::default());
        for (position, event) in events.iter().enumerate() {
            passed.clear();
            grammar.filters().find(event, &mut passed);
            let cx = model.context(lane, &symbols, &host);
            let mut row = rows::bare(event, Stamp { time: event.time, position }, &passed, &recent, cx);
            recent.add(event, event.time, &passed, cx);
            rows::fill_values(&mut row, event, grammar, plan, &mut symbols);
            rows.push(row);
        }
        Self {
            rows,
            sizes: reading.sizes(),
            arguments: reading.instances().iter().map(|instance| symbols.values(&instance.arguments)).collect(),
            owners: if plan.only_watches { vec![None; events.len()] } else { reading.owners(events.len()) },
            tasks: reading
                .instances()
                .iter()
                .map(|instance| grammar.task_named(&instance.task).filter(|&task| plan.has(task)))
                .collect(),
            host,
            lane,
            model,
            grammar,
            symbols,
            events,
            reading,
        }
    }

    /// The task of an instance of the reading, unless the lane lacks it.
    pub fn task_of(&self, instance: usize) -> Option<TaskId> {
        self.tasks[instance]
    }

    /// The number of its lane.
    pub fn lane(&self) -> usize {
        self.lane
    }

    /// Whether each event is in an instance of `task`, if that only watches.
    fn watched_by(&self, task: TaskId) -> Vec<bool> {
        let mut is_watched = vec![false; if self.grammar.task(task).only_watches { self.events.len() } else { 0 }];
        for (instance, _) in self.instances_of(task).filter(|_| self.grammar.task(task).only_watches) {
            instance.events.iter().for_each(|&position| is_watched[position] = true);
        }
        is_watched
    }

    fn instances_of(&self, task: TaskId) -> impl Iterator<Item = (&Instance, usize)> {
        self.reading.instances().iter().zip(0..).filter(move |&(_, number)| self.tasks[number] == Some(task))
    }

    /// The session, with the levels below `level` as the reading has them, and the recursive tasks of that level too.
    pub fn level(&'a self, level: usize) -> Level<'a> {
        let mut sights = Vec::with_capacity(self.rows.len());
        let is_sub_task = |task: &Task| task.level < level || task.level == level && task.cycle.is_some();
        for (position, row) in self.rows.iter().enumerate() {
            let (mut place, mut owner) = (Place::Free, self.owners[position]);
            while let Some(at) = owner
                && let Some(task) = self.tasks[at].filter(|&task| is_sub_task(self.grammar.task(task)))
            {
                let instance = &self.reading.instances()[at];
                let argument = |parameter| self.arguments[at].get(parameter).copied().flatten();
                let arguments = (0..self.grammar.task(task).parameters).map(argument).collect();
                let (last, finished_at) = (self.rows[instance.last].stamp, self.rows[instance.first].stamp);
                let tally = Tally([self.sizes[at] as u32, 0, 0, 0]);
                let extent = Extent {
                    members: 1,
                    last,
                    finished_at,
                    tally,
                    filter_bits: u64::MAX,
                    arguments,
                    ..Extent::default()
                };
                place = Place::inside(&Root { task, extent, aliases: Tasks::new() }, instance.first, position);
                owner = instance.parent;
            }
            sights.push(Sight { moment: row.placed(place), owner });
        }
        Level { tracer: self, cx: self.model.context(self.lane, &self.symbols, &self.host), sights }
    }
}

impl Level<'_> {
    fn blank(&self, task: TaskId, position: usize) -> Track {
        Track::new(task, &[0], &self.sights[position].moment, self.cx)
    }

    /// What `track` becomes by taking what is at `position`, if it can.
    fn taking(&self, track: &Track, position: usize) -> Option<Track> {
        let (moment, mut next) = (&self.sights[position].moment, Track::default());
        if !track.attempt.take(moment.offer()?, self.cx, &mut next.attempt) {
            return None;
        }
        next.progress = track.progress.clone();
        next.note_take(moment, self.cx);
        Some(next)
    }

    /// Every attempt at `task`, which must be of this level, in order. One that starts with a step of an earlier
    /// attempt, or inside an instance that was found, is left out. With `only_free`, so is one that starts with
    /// anything that is owned, and no time is spent on near misses.
    pub fn attempts(&self, id: TaskId, only_free: bool) -> Vec<Trace> {
        let (tracer, mut traces, mut used) = (self.tracer, Vec::new(), vec![false; self.sights.len()]);
        // A task that only watches begins at every first event, whatever else that is in.
        let only_watches = self.cx.task(id).only_watches;
        let mut watchers = tracer.instances_of(id).filter(|_| only_watches).peekable();
        // The instances of a recursive task are seen as sub-tasks, and so own no sight.
        if self.cx.task(id).cycle.is_some() && !only_free {
            for (instance, number) in tracer.instances_of(id) {
                traces.push(Trace {
                    task: id,
                    steps: vec![(instance.first, 0)],
                    fate: Fate::Found(number),
                    awaited: Vec::new(),
                });
            }
        }
        for (position, sight) in self.sights.iter().enumerate() {
            let watcher = watchers.next_if(|(instance, _)| instance.first == position).map(|(_, number)| number);
            let own = sight.owner.filter(|&owner| tracer.tasks[owner] == Some(id)).or(watcher);
            if let Some(owner) = own.filter(|&owner| tracer.reading.instances()[owner].first == position && !only_free)
            {
                traces.push(Trace {
                    task: id,
                    steps: vec![(position, 0)],
                    fate: Fate::Found(owner),
                    awaited: Vec::new(),
                });
            }
            let blank = self.blank(id, position);
            let may_start = own.is_none() && !used[position] && (sight.owner.is_none() || !only_free);
            let mut starts = Vec::from_iter(self.taking(&blank, position).filter(|_| may_start));
            let mut observer = blank.clone();
            if observer.spawn(&sight.moment, self.cx, &mut Attempt::default()) {
                starts.push(observer);
            }
            for start in starts {
                let trace = self.follow(start, self.step_taken(&blank, position), position, only_free);
                // What an `&` began is no failure if the instance that it led to was found.
                let led_to_one = |awaited: &Awaited| matches!(awaited.miss, Some(Miss { cause: Cause::Taken(owner), .. }) if tracer.tasks[owner] == Some(id));
                let owned = trace
                    .steps
                    .iter()
                    .filter(|&&(_, step)| !matches!(tracer.grammar.task(id).steps[step], Step::Observe(_)));
                let mut owns_any = false;
                for &(position, _) in owned {
                    (used[position], owns_any) = (!only_watches, true);
                }
                if owns_any || !only_free && !trace.awaited.iter().any(led_to_one) {
                    traces.push(trace);
                }
            }
        }
        traces.sort_by_key(|trace| trace.steps[0].0);
        traces
    }

    /// The first step of `task`, with what came nearest to it anywhere in the session.
    pub fn openings(&self, id: TaskId) -> Vec<Awaited> {
        if self.sights.is_empty() {
            return Vec::new();
        }
        let mut awaited = self.awaited(&self.blank(id, 0));
        for position in 0..self.sights.len() {
            self.note_misses(&self.blank(id, position), &mut awaited, position);
        }
        awaited
    }

    fn follow(&self, mut track: Track, step: usize, start: usize, quick: bool) -> Trace {
        let mut trace = self.follow_to_fate(&mut track, step, start, quick);
        let task = self.cx.task(trace.task);
        let has_steps = |thread: &Thread| thread.falls_short && thread.state(task).is_none_or(State::may_end);
        let lacked_last = |awaited: &Awaited| awaited.miss.as_ref().is_some_and(|miss| miss.cause == Cause::Proviso);
        let had_steps = track.attempt.threads.iter().any(has_steps) || trace.awaited.iter().any(lacked_last);
        if had_steps && !track.attempt.is_finished(task) {
            trace.fate = Fate::FellShort;
        }
        trace
    }

    /// It leaves `track` as it was just before that fate.
    fn follow_to_fate(&self, track: &mut Track, step: usize, start: usize, quick: bool) -> Trace {
        let (id, mut spare) = (track.attempt.task, Attempt::default());
        let task = self.cx.task(id);
        let mut trace =
            Trace { task: id, steps: vec![(start, step)], fate: Fate::Waiting, awaited: self.awaited(track) };
        let matters = |sight: &&Sight| !sight.moment.filters.is_empty() || sight.moment.holder_last().is_some();
        let horizon = self.sights[start..].iter().filter(matters).nth(HORIZON);
        let end = horizon.map_or(self.sights.len(), |sight| sight.moment.position());
        for position in start + 1..end {
            let Sight { moment, owner } = &self.sights[position];
            if track.attempt.is_finished(task) {
                break;
            }
            if track.attempt.expire(moment.time(), self.cx, &mut spare) && spare.has_failed() {
                // The step itself may have come, only late: that is the event to point at.
                let mut later = (position..end).take(if quick { 0 } else { HORIZON });
                let late = later.find(|&later| self.fits_but_for_time(track, later)).unwrap_or(position);
                trace.fate = if track.attempt.is_in_time(task, moment.time()) {
                    Fate::TooSlow(late)
                } else {
                    Fate::TooLong(late)
                };
                return trace;
            }
            track.expire(moment.time(), self.cx, &mut spare);
            if let Some(taken) = self.taking(track, position).filter(|_| owner.is_none()) {
                trace.steps.push((position, self.step_taken(track, position)));
                (trace.awaited, *track) = (self.awaited(&taken), taken);
                continue;
            }
            let effect = track.attempt.see(moment, self.cx, &mut spare);
            if effect.is_some() && spare.has_failed() {
                trace.fate = self.stopped_by(track, moment);
                return trace;
            }
            if effect == Some(Effect::Observed) {
                trace.steps.push((position, self.step_taken(track, position)));
            } else if !quick && !self.is_inside(&trace, moment) {
                self.note_misses(track, &mut trace.awaited, position);
            }
            if matches!(track.see(moment, self.cx, &mut spare), Some(Effect::Observed | Effect::Ended)) {
                trace.awaited = self.awaited(track);
            }
        }
        let is_finished = track.attempt.is_finished(task);
        let first_member = trace.steps.iter().find(|&&(_, step)| !matches!(task.steps[step], Step::Observe(_)));
        trace.fate = match first_member.and_then(|&(position, _)| Some((position, self.sights[position].owner?))) {
            Some((position, owner)) if is_finished => Fate::Outbid(position, owner),
            _ if is_finished => Fate::PassedOver,
            _ if trace.awaited.is_empty() => Fate::Unconfirmed,
            _ => Fate::Waiting,
        };
        if is_finished {
            trace.awaited.clear();
        }
        trace
    }

    /// Whether the event is a later one of a sub-task that the attempt has adopted.
    fn is_inside(&self, trace: &Trace, moment: &Moment) -> bool {
        let steps = &self.cx.task(trace.task).steps;
        let Place::Within { first, .. } = moment.place else { return false };
        trace.steps.iter().any(|&(position, step)| position == first && matches!(steps[step], Step::Call(_)))
    }

    /// The `unless` clause or the `!` step that the event matches.
    fn stopped_by(&self, track: &Track, moment: &Moment) -> Fate {
        let (task, threads) = (self.cx.task(track.attempt.task), &track.attempt.threads);
        for (pattern, &span) in task.unless.iter().zip(&task.origin.unless) {
            if threads.iter().any(|thread| thread.is_cancelled_by(pattern, moment, self.cx)) {
                return Fate::Cancelled(moment.position(), span);
            }
        }
        let broken = threads.iter().fold(0, |bits, thread| bits | thread.absences_broken(task, moment, self.cx));
        task.origin
            .absences
            .get(broken.trailing_zeros() as usize)
            .map_or(Fate::Waiting, |&span| Fate::Forbidden(moment.position(), span))
    }

    fn awaited(&self, track: &Track) -> Vec<Awaited> {
        let mut awaited: Vec<Awaited> =
            track.next_steps(self.cx).map(|(step, values)| Awaited { step, values, miss: None }).collect();
        awaited.sort_by_key(|awaited| awaited.step);
        awaited.dedup_by_key(|awaited| awaited.step);
        awaited
    }

    /// The number of the step by which `track` takes or observes what is at `position`.
    fn step_taken(&self, track: &Track, position: usize) -> usize {
        let (task, awaited) = (self.cx.task(track.attempt.task), self.awaited(track));
        let can_take = self.taking(track, position).is_some();
        let fits = |awaited: &&Awaited| {
            self.fits(task, awaited, position) && can_take != matches!(task.steps[awaited.step], Step::Observe(_))
        };
        awaited.iter().find(fits).or(awaited.first()).map_or(0, |awaited| awaited.step)
    }

    fn fits_but_for_time(&self, track: &Track, position: usize) -> bool {
        self.awaited(track).iter().any(|awaited| self.fits(self.cx.task(track.attempt.task), awaited, position))
    }

    fn fits(&self, task: &Task, awaited: &Awaited, position: usize) -> bool {
        let is_offered = matches!(
            (&task.steps[awaited.step], &self.sights[position].moment.place),
            (Step::Observe(_), _) | (Step::Take(_), Place::Free) | (Step::Call(_), Place::Starts(_))
        );
        is_offered && self.mismatch(task, awaited, position).is_some_and(|causes| causes.is_empty())
    }
}
