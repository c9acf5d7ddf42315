//! Why a task was, or was not, found: each attempt at it, followed on its own through a session whose reading is known.
//!
//! An attempt takes the first thing that fits and that no other task owns. That is how an author reads a rule, and it
//! needs no record of the search, which forgets the readings that it drops.

mod misses;

use behaviorc_events::{Event, Name, Reading};
use behaviorc_grammar::{Grammar, Span, Step, Task, TaskId};

pub use self::misses::{Cause, Miss};
use crate::GuardFn;
use crate::attempt::Attempt;
use crate::moment::{Extent, InstanceId, Member, Moment, Root, Scene};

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

/// Follows attempts through one session.
pub struct Tracer<'a> {
    grammar: &'a Grammar,
    guards: &'a [GuardFn],
    events: &'a [Event],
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
    sights: Vec<Sight>,
}

impl<'a> Tracer<'a> {
    /// A tracer for `events`, of which `reading` was made.
    pub fn new(grammar: &'a Grammar, guards: &'a [GuardFn], events: &'a [Event], reading: &'a Reading) -> Self {
        let task_of =
            |name: &Name| grammar.tasks().iter().position(|task| task.name == *name).map(|at| TaskId(at as u32));
        Self {
            grammar,
            guards,
            events,
            reading,
            owners: reading.owners(events.len()),
            tasks: reading.instances().iter().map(|instance| task_of(&instance.task)).collect(),
        }
    }

    /// The session, with the levels below `level` as the reading has them.
    pub fn level(&'a self, level: usize) -> Level<'a> {
        let instances = self.reading.instances();
        let sight = |(position, event): (usize, &Event)| {
            let mut moment = Moment::new(position, event.clone(), Moment::filters_of(event, self.grammar));
            let mut owner = self.owners[position];
            while let Some((at, task)) =
                owner.and_then(|at| Some((at, self.tasks[at].filter(|&task| self.grammar.task(task).level < level)?)))
            {
                let (instance, parameters) = (&instances[at], self.grammar.task(task).parameters);
                let arguments = (0..parameters).map(|at| instance.arguments.get(at).cloned().flatten()).collect();
                let extent = Extent {
                    members: 1,
                    last: instance.last,
                    end: self.events[instance.last].time,
                    finished_at: instance.first,
                    arguments,
                    ..Extent::default()
                };
                moment.root = Some(Root { id: InstanceId { first: instance.first, task }, extent, adoptable: true });
                owner = instance.parent;
            }
            Sight { moment, owner }
        };
        Level { tracer: self, sights: self.events.iter().enumerate().map(sight).collect() }
    }
}

impl Level<'_> {
    fn scene(&self, position: usize) -> Scene<'_> {
        Scene { grammar: self.tracer.grammar, guards: self.tracer.guards, moment: &self.sights[position].moment }
    }

    /// Every attempt at `task`, which must be of this level, in order. One that starts with a step of an earlier
    /// attempt, or inside an instance that was found, is left out. With `only_free`, so is one that starts with
    /// anything that is owned, and no time is spent on near misses.
    pub fn attempts(&self, id: TaskId, only_free: bool) -> Vec<Trace> {
        let (tracer, mut traces, mut used) = (self.tracer, Vec::new(), vec![false; self.sights.len()]);
        for (position, sight) in self.sights.iter().enumerate() {
            let (scene, own) = (self.scene(position), sight.owner.filter(|&owner| tracer.tasks[owner] == Some(id)));
            if let Some(owner) = own.filter(|&owner| tracer.reading.instances()[owner].first == position && !only_free)
            {
                traces.push(Trace {
                    task: id,
                    steps: vec![(position, 0)],
                    fate: Fate::Found(owner),
                    awaited: Vec::new(),
                });
            }
            let blank = Attempt::new(id, scene);
            let may_start = own.is_none() && !used[position] && (sight.owner.is_none() || !only_free);
            for start in [blank.take(scene).filter(|_| may_start), Attempt::observing(id, scene)].into_iter().flatten()
            {
                let trace = self.follow(start, self.step_taken(&blank, position), position, only_free);
                // What an `&` began is no failure if the instance that it led to was found.
                let led_to_one = |awaited: &Awaited| matches!(awaited.miss, Some(Miss { cause: Cause::Taken(owner), .. }) if tracer.tasks[owner] == Some(id));
                let owned = trace
                    .steps
                    .iter()
                    .filter(|&&(_, step)| !matches!(tracer.grammar.task(id).steps[step], Step::Observe(_)));
                if owned.map(|&(position, _)| used[position] = true).count() > 0
                    || !only_free && !trace.awaited.iter().any(led_to_one)
                {
                    traces.push(trace);
                }
            }
        }
        traces
    }

    /// The first step of `task`, with what came nearest to it anywhere in the session.
    pub fn openings(&self, id: TaskId) -> Vec<Awaited> {
        let Some(first) = self.sights.first().map(|_| Attempt::new(id, self.scene(0))) else { return Vec::new() };
        let mut awaited = self.awaited(&first);
        (0..self.sights.len())
            .for_each(|position| self.note_misses(&Attempt::new(id, self.scene(position)), &mut awaited, position));
        awaited
    }

    fn follow(&self, mut attempt: Attempt, step: usize, start: usize, quick: bool) -> Trace {
        let (grammar, id) = (self.tracer.grammar, attempt.task);
        let task = grammar.task(id);
        let mut trace =
            Trace { task: id, steps: vec![(start, step)], fate: Fate::Waiting, awaited: self.awaited(&attempt) };
        let matters = |sight: &&Sight| !sight.moment.filters.is_empty() || sight.moment.root.is_some();
        let end = self.sights[start..]
            .iter()
            .filter(matters)
            .nth(HORIZON)
            .map_or(self.sights.len(), |sight| sight.moment.position);
        for position in start + 1..end {
            let (scene, sight) = (self.scene(position), &self.sights[position]);
            if attempt.finished {
                break;
            }
            if let Some(expired) = attempt.expire(grammar, scene.time(), position) {
                if expired.has_failed() {
                    let is_too_long =
                        task.within.is_some_and(|within| scene.time() - self.tracer.events[start].time > within);
                    // The step itself may have come, only late: that is the event to point at.
                    let late = (position..end)
                        .take(if quick { 0 } else { HORIZON })
                        .find(|&later| self.fits_but_for_time(&attempt, later))
                        .unwrap_or(position);
                    trace.fate = if is_too_long { Fate::TooLong(late) } else { Fate::TooSlow(late) };
                    return trace;
                }
                attempt = expired;
            }
            let (held, taken) = (
                sight.moment.root.as_ref().filter(|root| attempt.holds(root.id)),
                attempt.take(scene).filter(|_| sight.owner.is_none()),
            );
            let (next, is_step) = match (held, taken) {
                (Some(root), _) => ((root.extent.last == position).then(|| attempt.end_of(root, scene)), false),
                (_, Some(taken)) => (Some(taken), true),
                _ => (attempt.see(scene), attempt.observes(scene)),
            };
            if next.as_ref().is_some_and(Attempt::has_failed) && held.is_none() {
                trace.fate = attempt.stopped_by(scene).map_or(Fate::Waiting, |(is_unless, span)| {
                    if is_unless { Fate::Cancelled(position, span) } else { Fate::Forbidden(position, span) }
                });
                return trace;
            }
            if is_step {
                trace.steps.push((position, self.step_taken(&attempt, position)));
            } else if !quick && held.is_none() {
                self.note_misses(&attempt, &mut trace.awaited, position);
            }
            if let Some(next) = next.filter(|next| !next.has_failed()) {
                attempt = next;
                if is_step || held.is_some() && self.awaited(&attempt).len() != trace.awaited.len() {
                    trace.awaited = self.awaited(&attempt);
                }
            }
        }
        let first_member = trace
            .steps
            .iter()
            .find(|&&(_, step)| !matches!(task.steps[step], Step::Observe(_)))
            .map(|&(position, _)| position);
        trace.fate = match first_member.and_then(|position| Some((position, self.sights[position].owner?))) {
            Some((position, owner)) if attempt.finished => Fate::Outbid(position, owner),
            _ if attempt.finished => Fate::PassedOver,
            _ if trace.awaited.is_empty() => Fate::Unconfirmed,
            _ => Fate::Waiting,
        };
        trace.awaited.retain(|_| !attempt.finished);
        trace
    }

    fn awaited(&self, attempt: &Attempt) -> Vec<Awaited> {
        let mut awaited: Vec<Awaited> = attempt
            .next_steps(self.tracer.grammar)
            .map(|(step, values)| Awaited { step, values, miss: None })
            .collect();
        awaited.sort_by_key(|awaited| awaited.step);
        awaited.dedup_by_key(|awaited| awaited.step);
        awaited
    }

    /// The number of the step by which `attempt` takes or observes what is at `position`.
    fn step_taken(&self, attempt: &Attempt, position: usize) -> usize {
        let (task, awaited) = (self.tracer.grammar.task(attempt.task), self.awaited(attempt));
        let can_take = attempt.take(self.scene(position)).is_some();
        let fits = |awaited: &&Awaited| {
            self.fits(task, awaited, position) && can_take != matches!(task.steps[awaited.step], Step::Observe(_))
        };
        awaited.iter().find(fits).or(awaited.first()).map_or(0, |awaited| awaited.step)
    }

    fn fits_but_for_time(&self, attempt: &Attempt, position: usize) -> bool {
        self.awaited(attempt).iter().any(|awaited| self.fits(self.tracer.grammar.task(attempt.task), awaited, position))
    }

    fn fits(&self, task: &Task, awaited: &Awaited, position: usize) -> bool {
        let is_offered = |step: &Step| {
            matches!(
                (step, self.sights[position].moment.offer()),
                (Step::Observe(_), _)
                    | (Step::Take(_), Some(Member::Event(_)))
                    | (Step::Call(_), Some(Member::Child(_)))
            )
        };
        is_offered(&task.steps[awaited.step])
            && self.mismatch(task, awaited, position).is_some_and(|causes| causes.is_empty())
    }
}
