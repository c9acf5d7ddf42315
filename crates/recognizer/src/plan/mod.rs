//! What the engines work out about a lane of a grammar once, so that an event costs only look-ups.

mod links;
mod pieces;
mod questions;
mod uses;

use std::sync::OnceLock;

use behaviorc_events::Time;
use behaviorc_grammar::{FilterId, Grammar, State, Step, Task, TaskId};

use self::links::Links;
use self::pieces::Pieces;
pub(crate) use self::questions::{Question, Source};
pub(crate) use self::uses::Uses;
use crate::explain::Guide;
use crate::moment::{Moment, Place};
use crate::storage::bits;

#[derive(Debug)]
pub(crate) struct Plan {
    /// The number of its lane in the grammar.
    pub lane: usize,
    pub only_watches: bool,
    /// How many slots a row has.
    pub slots: usize,
    /// The tasks that start with a `!`.
    pub looking_back: Vec<TaskId>,
    /// The longest `within` or `gap`.
    pub longest_limit: Time,
    /// The same, if every task has one: no instance outlasts so long a pause.
    pub patience: Option<Time>,
    links: Vec<Links>,
    filters: Vec<FilterPlan>,
    tasks: Vec<TaskPlan>,
    levels: Vec<Uses>,
    /// What the tasks of all levels together have to do with each event and sub-task.
    pub family: Uses,
    /// Whether any task has an `end(…)`.
    pub has_ends: bool,
    /// Whether time can rule out a link between any two events.
    pub has_deadlines: bool,
    pieces: OnceLock<Pieces>,
    guide: OnceLock<Guide>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct FilterPlan {
    /// The slots that its patterns join.
    pub slots: Vec<usize>,
    /// The lowest and highest levels that test it.
    pub lowest: usize,
    pub highest: usize,
    /// Bit `n` is set if an event that passes it can be the last of a parentless task whose longest form has `n` events.
    pub closing_lengths: u64,
    /// What the host may have to say about an event that passes it.
    pub questions: Vec<Question>,
}

/// It is empty for a task of another lane.
#[derive(Debug, Default)]
pub(crate) struct TaskPlan {
    /// For each state, what an attempt waits for there.
    pub waits: Vec<Vec<Wait>>,
    /// For each state, the most events that an attempt there could still take. A sub-task counts as any number.
    pub most_ahead: Vec<u32>,
    /// The bits of the filters of its `&`, `!` and `unless` patterns.
    pub watch_bits: u64,
    /// The variables that its event steps use, a bit each.
    pub event_variables: u64,
    pub has_ends: bool,
    alone: OnceLock<Box<Uses>>,
}

/// Some of the events and sub-tasks that an attempt waits for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wait {
    /// The variables that each of them must equal, a bit each.
    pub equal: u64,
    /// The bits of the filters and tasks that it could take.
    pub takes: u64,
    /// The bits of the filters that it watches.
    pub watches: u64,
}

impl Plan {
    /// The plan for the tasks that it `has`, which are of `lane`, and have their sub-tasks among them.
    pub(crate) fn of(grammar: &Grammar, lane: usize, has: impl Fn(TaskId) -> bool) -> Self {
        let own: Vec<(TaskId, &Task)> = grammar.numbered_tasks().filter(|&(id, _)| has(id)).collect();
        let mut filters = vec![FilterPlan { lowest: usize::MAX, ..FilterPlan::default() }; grammar.filters().count()];
        let mut tasks: Vec<TaskPlan> = grammar.tasks().iter().map(|_| TaskPlan::default()).collect();
        let mut links = vec![Links::NONE; tasks.len()];
        for &(id, task) in &own {
            (tasks[id.index()], links[id.index()]) = (TaskPlan::of(task), Links::of(task));
            add_filters(task, &mut filters);
            if grammar.parent_level(id) == 0 {
                let most_ahead = &tasks[id.index()].most_ahead;
                let takes = task.automaton.states.iter().flat_map(|state| &state.takes);
                for edge in takes.filter(|edge| most_ahead[edge.target as usize] == 0) {
                    filters[edge.trigger as usize].closing_lengths |= 1_u64.checked_shl(most_ahead[0]).unwrap_or(0);
                }
            }
        }
        for (filter, question) in questions::all(&own, grammar) {
            add_new(&mut filters[filter.0 as usize].questions, question);
        }
        let at_level =
            |level| Uses::of(own.iter().copied().filter(|(_, task)| task.level == level), grammar, lane, &links);
        let limits = own.iter().flat_map(|(_, task)| task.within.into_iter().chain(task.gap));
        let longest_limit = limits.max().unwrap_or_default();
        Self {
            lane,
            only_watches: grammar.lanes()[lane].only_watches,
            slots: grammar.lanes()[lane].slots.len(),
            looking_back: own.iter().filter(|(_, task)| !task.lookbacks.is_empty()).map(|&(id, _)| id).collect(),
            longest_limit,
            patience: own.iter().all(|(_, task)| task.is_timed()).then_some(longest_limit),
            filters,
            has_deadlines: own.iter().any(|(id, _)| links[id.index()].reach != Time::MAX),
            pieces: OnceLock::new(),
            guide: OnceLock::new(),
            has_ends: tasks.iter().any(|task| task.has_ends),
            tasks,
            levels: (1..=own.iter().map(|(_, task)| task.level).max().unwrap_or(0)).map(at_level).collect(),
            family: Uses::of_families(own, grammar, lane, &links),
            links,
        }
    }

    /// Whether `task`, which may be no task's number, is one of its own.
    pub(crate) fn has(&self, task: TaskId) -> bool {
        self.tasks.get(task.index()).is_some_and(|task| !task.waits.is_empty())
    }

    /// The highest level of any of its tasks.
    #[inline]
    pub(crate) fn levels(&self) -> usize {
        self.levels.len()
    }

    /// The uses of one task, as if it had no rivals. `grammar` is the one that it was made of.
    pub(crate) fn alone(&self, id: TaskId, grammar: &Grammar) -> &Uses {
        self.task(id).alone.get_or_init(|| Uses::of([(id, grammar.task(id))], grammar, self.lane, &self.links).into())
    }

    #[inline]
    pub(crate) fn filter(&self, id: FilterId) -> &FilterPlan {
        &self.filters[id.0 as usize]
    }

    #[inline]
    pub(crate) fn task(&self, id: TaskId) -> &TaskPlan {
        &self.tasks[id.index()]
    }

    /// `grammar` is the one that it was made of.
    pub(crate) fn pieces(&self, grammar: &Grammar) -> &Pieces {
        self.pieces.get_or_init(|| Pieces::of(grammar.numbered_tasks().filter(|&(id, _)| self.has(id))))
    }

    /// `grammar` is the one that it was made of.
    pub(crate) fn guide(&self, grammar: &Grammar) -> &Guide {
        self.guide.get_or_init(|| Guide::of(grammar, |id| self.has(id)))
    }

    /// The lowest level that tests one of the event's filters.
    #[inline]
    pub(crate) fn lowest_level(&self, moment: &Moment) -> Option<usize> {
        moment.filters.iter().map(|&filter| self.filter(filter).lowest).min()
    }

    /// Whether any level above `level` has a use for `moment` in `place`.
    #[inline]
    pub(crate) fn matters_above(&self, moment: &Moment, place: &Place, level: usize) -> bool {
        match *place {
            Place::Starts(_) => true,
            Place::Within { last, .. } if self.has_ends && last == moment.position() => true,
            _ => moment.filters.iter().any(|&filter| self.filter(filter).highest > level),
        }
    }

    /// Whether `moment` could change an attempt that does not take it, at the level that has these `uses`.
    #[inline]
    pub(crate) fn may_see(&self, moment: &Moment, uses: &Uses) -> bool {
        self.has_ends || uses.watches(moment)
    }

    /// Levels count from 1.
    #[inline]
    pub(crate) fn level(&self, level: usize) -> &Uses {
        &self.levels[level - 1]
    }
}

/// Notes the filters that `task` tests, and the slots that it needs of the events which pass them.
fn add_filters(task: &Task, filters: &mut [FilterPlan]) {
    let steps = task.steps_in_use().into_iter().filter_map(|step| match &task.steps[step] {
        Step::Take(pattern) => Some((pattern, task.measures())),
        Step::Observe(pattern) => Some((pattern, &[][..])),
        Step::Call(_) | Step::End(_) => None,
    });
    let watched = task.unless.iter().chain(task.absences.iter().flatten());
    for (pattern, measures) in steps.chain(watched.map(|pattern| (pattern, &[][..]))) {
        let filter = &mut filters[pattern.filter.0 as usize];
        (filter.lowest, filter.highest) = (filter.lowest.min(task.level), filter.highest.max(task.level));
        let totalled = measures.iter().filter_map(|measure| Some(measure.source.as_ref()?.1));
        for slot in pattern.joins.iter().map(|join| join.slot).chain(totalled) {
            add_new(&mut filter.slots, slot);
        }
    }
}

impl TaskPlan {
    fn of(task: &Task) -> Self {
        let mut plan = Self {
            waits: task.automaton.states.iter().map(|state| waits(state, task)).collect(),
            most_ahead: most_ahead(&task.automaton.states),
            watch_bits: task
                .unless
                .iter()
                .chain(task.absences.iter().flatten())
                .fold(0, |all, pattern| all | pattern.filter.bit()),
            ..Self::default()
        };
        for step in &task.steps {
            match step {
                Step::Take(pattern) => plan.event_variables |= pattern.variables,
                Step::Observe(pattern) => {
                    plan.event_variables |= pattern.variables;
                    plan.watch_bits |= pattern.filter.bit();
                }
                Step::Call(_) => {}
                Step::End(_) => plan.has_ends = true,
            }
        }
        plan
    }
}

/// A state is worked out once all that it leads to have been, so one that leads to a loop never is.
fn most_ahead(states: &[State]) -> Vec<u32> {
    let (mut most, mut sources) = (vec![u32::MAX; states.len()], vec![Vec::new(); states.len()]);
    let mut unknown: Vec<usize> = states.iter().map(|state| state.edges().count()).collect();
    for (number, state) in states.iter().enumerate() {
        for edge in state.edges() {
            sources[edge.target as usize].push(number);
        }
    }
    let mut ready: Vec<usize> = (0..states.len()).filter(|&number| unknown[number] == 0).collect();
    while let Some(number) = ready.pop() {
        let state = &states[number];
        if state.calls.is_empty() {
            let by_taking = state.takes.iter().map(|edge| most[edge.target as usize].saturating_add(1));
            most[number] = by_taking.chain(state.edges().map(|edge| most[edge.target as usize])).max().unwrap_or(0);
        }
        for &source in &sources[number] {
            unknown[source] -= 1;
            if unknown[source] == 0 {
                ready.push(source);
            }
        }
    }
    most
}

fn waits(state: &State, task: &Task) -> Vec<Wait> {
    let mut waits: Vec<Wait> = Vec::new();
    let mut add = |equal, takes, watches| match waits.iter_mut().find(|wait| wait.equal == equal) {
        Some(wait) => (wait.takes, wait.watches) = (wait.takes | takes, wait.watches | watches),
        None => waits.push(Wait { equal, takes, watches }),
    };
    for edge in state.edges() {
        let step = &task.steps[edge.step as usize];
        let equal = links::equal_variables(step) & !edge.marks.forget;
        match step {
            Step::Take(pattern) => add(equal, pattern.filter.bit(), 0),
            Step::Observe(pattern) => add(equal, 0, pattern.filter.bit()),
            Step::Call(call) => add(equal, call.task.bit(), 0),
            Step::End(_) => add(0, 0, u64::MAX),
        }
    }
    for pattern in bits(state.absences).flat_map(|absence| &task.absences[absence]).chain(&task.unless) {
        add(links::watched_variables(pattern), 0, pattern.filter.bit());
    }
    waits
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
