//! A pack, ready to run.

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Key, Name, Time};
use behaviorc_taxonomy::{Abilities, Forest};
use serde::{Deserialize, Serialize};

use crate::Linking;
use crate::lints::Notes;
use crate::packs::Program;
use crate::{
    Automaton, Edge, Field, FilterId, Filters, Pattern, Shape, SourceFile, Sources, Span, State, Step, limits, resolve,
};

/// Every task of a pack and of the packs that it uses. It never changes, so any number of recognizers can share it.
#[derive(Debug)]
pub struct Grammar {
    tasks: Vec<Task>,
    levels: usize,
    filters: Filters,
    abilities: Abilities,
    guards: Vec<Guard>,
    files: Vec<SourceFile>,
    pub(crate) notes: Notes,
    /// For each filter, the tasks whose first step tests it.
    begun_by_filter: Vec<Vec<TaskId>>,
    /// For each task, the tasks whose first step it can be.
    begun_by_task: Vec<Vec<TaskId>>,
    /// For each filter, the highest level of a task that tests it.
    filter_levels: Vec<usize>,
    /// For each task, the highest level of a task that can adopt it; 0 if none can.
    parent_levels: Vec<usize>,
    /// For each task, whether it [awaits ends](Self::awaits_ends), and whether any parent of it does.
    ends: Vec<[bool; 2]>,
    linkings: Vec<Linking>,
    is_timed: bool,
    starts_by_observing: bool,
    /// For each filter, and for each task, the levels of the tasks that can own what passes it, or it: a bit each.
    taken_at: [Vec<u128>; 2],
}

/// A task's number in its grammar. Earlier rules have lower numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskId(pub u32);

/// A rule with its extensions, and with its tokens and fragments inlined.
#[derive(Debug)]
pub struct Task {
    /// Its name.
    pub name: Name,
    /// Where it is defined.
    pub place: Place,
    /// 1 for a task of events alone; otherwise one more than its highest sub-task.
    pub level: usize,
    /// How many parameters it has.
    pub parameters: usize,
    /// How many variables it has, parameters included.
    pub variables: usize,
    /// The variables whose values can change once bound, a bit each.
    pub changeable: u64,
    /// The variables that its own rule can bind anew, a bit each.
    pub rebound: u64,
    /// Whether it has `&` or `!` steps, and so can change, or finish, without gaining an event.
    pub watches: bool,
    /// The longest time from its first step to its last event.
    pub within: Option<Time>,
    /// The longest time between steps.
    pub gap: Option<Time>,
    /// The events that cancel it.
    pub unless: Vec<Pattern>,
    /// For each `!` step, the events that break it.
    pub absences: Vec<Vec<Pattern>>,
    /// Its distinct steps.
    pub steps: Vec<Step>,
    /// The orders in which they may come.
    pub automaton: Automaton,
    /// How it was written.
    pub origin: Origin,
}

/// What is kept of a task's text, to explain it and to export it.
#[derive(Debug)]
pub struct Origin {
    /// Its rule, with tokens and fragments inlined.
    pub shape: Shape,
    /// Each variable's name.
    pub variables: Vec<Name>,
    /// Where each step first stands.
    pub steps: Vec<Span>,
    /// Where each `!` step stands.
    pub absences: Vec<Span>,
    /// Where each pattern of its `unless` clauses stands.
    pub unless: Vec<Span>,
    /// Where its `within` and its `gap` stand.
    pub limits: [Option<Span>; 2],
}

impl Task {
    /// Whether it needs a log with times.
    pub fn is_timed(&self) -> bool {
        self.within.is_some() || self.gap.is_some()
    }

    /// Every test of an event that it makes.
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let in_steps = self.steps.iter().filter_map(|step| match step {
            Step::Take(pattern) | Step::Observe(pattern) => Some(pattern),
            Step::Call(_) | Step::End(_) => None,
        });
        in_steps.chain(&self.unless).chain(self.absences.iter().flatten())
    }

    /// The parameters that are not settled by its first event, a bit each.
    pub(crate) fn late_parameters(&self) -> u64 {
        let bound_by = |edge: &Edge| match &self.steps[edge.step as usize] {
            Step::Take(pattern) | Step::Observe(pattern) => pattern.variables,
            Step::Call(_) | Step::End(_) => 0,
        };
        let first_steps = self.automaton.states.iter().take(1).flat_map(State::edges);
        self.changeable | !first_steps.fold(u64::MAX, |early, edge| early & bound_by(edge))
    }

    /// The tasks that it can adopt.
    pub fn sub_tasks(&self) -> impl Iterator<Item = TaskId> {
        self.steps.iter().filter_map(|step| match step {
            Step::Call(call) => Some(call.task),
            _ => None,
        })
    }
}

/// A question that only the host can answer.
#[derive(Debug)]
pub struct Guard {
    /// Its name.
    pub name: Name,
    /// How many arguments it takes.
    pub arity: usize,
    /// Where it is declared.
    pub place: Place,
}

impl Grammar {
    /// Loads the pack at `path`. `None` if it has errors; those and any warnings are added to `diagnostics`.
    pub fn load(sources: &mut dyn Sources, path: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let mut found = Vec::new();
        let program = Program::gather(sources, path, &mut found);
        let grammar = resolve::resolve(&program, &mut found);
        is_sound(found, diagnostics).then_some(Self { files: program.files, ..grammar })
    }

    /// Loads a grammar of one file, which messages call `grammar.bhv`. Warnings are dropped.
    pub fn from_text(mut text: &str) -> Result<Self, Vec<Diagnostic>> {
        let mut diagnostics = Vec::new();
        Self::load(&mut text, "grammar.bhv", &mut diagnostics).ok_or(diagnostics)
    }

    pub(crate) fn new(tasks: Vec<Task>, filters: Filters, abilities: Abilities, guards: Vec<Guard>) -> Self {
        let mut begun_by_filter = vec![Vec::new(); filters.count()];
        let mut begun_by_task = vec![Vec::new(); tasks.len()];
        let mut filter_levels = vec![0; filters.count()];
        let mut parent_levels = vec![0; tasks.len()];
        for (task, id) in tasks.iter().zip((0..).map(TaskId)) {
            let note = |begun: &mut Vec<TaskId>| begun.extend(Some(id).filter(|id| begun.last() != Some(id)));
            for start in task.automaton.states.first().into_iter() {
                start
                    .takes
                    .iter()
                    .chain(&start.observes)
                    .for_each(|edge| note(&mut begun_by_filter[edge.trigger as usize]));
                start.calls.iter().for_each(|edge| note(&mut begun_by_task[edge.trigger as usize]));
            }
            let raise = |level: &mut usize| *level = task.level.max(*level);
            task.patterns().for_each(|pattern| raise(&mut filter_levels[pattern.filter.0 as usize]));
            task.sub_tasks().for_each(|child| raise(&mut parent_levels[child.0 as usize]));
        }
        let mut taken_at = [vec![0; filters.count()], vec![0; tasks.len()]];
        for task in tasks.iter().filter(|task| task.level <= limits::LEVELS) {
            for state in &task.automaton.states {
                for (edges, levels) in [&state.takes, &state.calls].into_iter().zip(&mut taken_at) {
                    edges.iter().for_each(|edge| levels[edge.trigger as usize] |= 1 << task.level);
                }
            }
        }
        let linkings = tasks.iter().map(|task| Linking::of(task, &tasks)).collect();
        let mut ends = vec![[false; 2]; tasks.len()];
        for (number, task) in tasks.iter().enumerate() {
            let is_plain = |step: &Step| matches!(step, Step::Call(call) if call.awaited_by == 0);
            if parent_levels[number] > 0 || task.watches || !task.unless.is_empty() || !task.steps.iter().all(is_plain)
            {
                ends[number][0] = true;
                task.sub_tasks().for_each(|child| ends[child.0 as usize][1] = true);
            }
        }
        Self {
            ends,
            is_timed: tasks.iter().any(Task::is_timed),
            starts_by_observing: (tasks.iter().flat_map(|task| task.automaton.states.first()))
                .any(|start| !start.observes.is_empty()),
            levels: tasks.iter().map(|task| task.level).max().unwrap_or(0),
            tasks,
            filters,
            abilities,
            guards,
            files: Vec::new(),
            notes: Notes::default(),
            begun_by_filter,
            begun_by_task,
            filter_levels,
            parent_levels,
            linkings,
            taken_at,
        }
    }

    /// Every task, by number.
    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    /// One task.
    pub fn task(&self, id: TaskId) -> &Task {
        &self.tasks[id.0 as usize]
    }

    /// The highest level of any task.
    pub fn levels(&self) -> usize {
        self.levels
    }

    /// The index of every test that needs no variables.
    pub fn filters(&self) -> &Filters {
        &self.filters
    }

    /// The key of every field of an event that some rule looks at, in order. The verb and the time are not listed.
    pub fn tested_fields(&self) -> Vec<Key> {
        let joins = self.tasks.iter().flat_map(Task::patterns).flat_map(|pattern| &pattern.joins);
        let mut keys = Vec::new();
        for field in self.filters.fields().chain(joins.map(|join| &join.source)) {
            match field {
                Field::Action | Field::Time => {}
                Field::Named(name) => keys.push(name.key()),
                Field::Property { whole, owner, .. } => keys.extend(owner.iter().copied().chain([whole.key()])),
            }
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// The `class` taxonomy.
    pub fn classes(&self) -> &Forest {
        &self.abilities.objects
    }

    /// The files that it was read from, those of the packs that it uses included.
    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// Where `span` is.
    pub fn place(&self, span: Span) -> Place {
        self.files[span.file].place(span.start..span.end)
    }

    /// Its actions.
    pub fn abilities(&self) -> &Abilities {
        &self.abilities
    }

    /// The guards that the host must register, by number.
    pub fn guards(&self) -> &[Guard] {
        &self.guards
    }

    /// The tasks that an event which passes `filter` may begin, in order.
    pub fn begun_by_filter(&self, filter: FilterId) -> &[TaskId] {
        &self.begun_by_filter[filter.0 as usize]
    }

    /// The tasks that an instance of `task` may begin, in order.
    pub fn begun_by_task(&self, task: TaskId) -> &[TaskId] {
        &self.begun_by_task[task.0 as usize]
    }

    /// Whether any task has a time limit.
    pub fn is_timed(&self) -> bool {
        self.is_timed
    }

    /// Whether any task can start with an `&` step.
    pub fn starts_by_observing(&self) -> bool {
        self.starts_by_observing
    }

    /// When `task` can tell which sub-tasks belong together.
    pub fn linking(&self, task: TaskId) -> Linking {
        self.linkings[task.0 as usize]
    }

    /// Whether it can matter to `task`, or to a parent of it, when its sub-tasks end.
    pub fn awaits_ends(&self, task: TaskId) -> bool {
        self.ends[task.0 as usize][0]
    }

    /// Whether that is so of any parent of `task`.
    pub fn has_awaited_end(&self, task: TaskId) -> bool {
        self.ends[task.0 as usize][1]
    }

    /// Whether a task of `level` could own an instance of `task`, or an event that passes these `filters`.
    pub fn is_taken_at(&self, level: usize, task: Option<TaskId>, filters: &[FilterId]) -> bool {
        let [by_filter, by_task] = &self.taken_at;
        let levels =
            filters.iter().map(|filter| by_filter[filter.0 as usize]).chain(task.map(|task| by_task[task.0 as usize]));
        levels.fold(0, |all, levels| all | levels) >> level & 1 == 1
    }

    /// The highest level of a task that tests `filter`.
    pub fn filter_level(&self, filter: FilterId) -> usize {
        self.filter_levels[filter.0 as usize]
    }

    /// The highest level of a task that can adopt `task`; 0 if none can.
    pub fn parent_level(&self, task: TaskId) -> usize {
        self.parent_levels[task.0 as usize]
    }
}

/// Adds what was `found` to `diagnostics`, in order of place, and says whether it is free of errors.
pub(crate) fn is_sound(mut found: Vec<Diagnostic>, diagnostics: &mut Vec<Diagnostic>) -> bool {
    found.sort_by_cached_key(|diagnostic| {
        diagnostic.place.as_ref().map(|place| (place.file.clone(), place.line, place.span.start))
    });
    // A mistake in a fragment is met once for each use of it.
    found.dedup();
    let sound = !found.iter().any(Diagnostic::is_error);
    diagnostics.append(&mut found);
    sound
}
