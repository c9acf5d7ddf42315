//! A pack, ready to run.

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Key, Name, Time};
use behaviorc_taxonomy::{Abilities, Forest};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::lints::Notes;
use crate::packs::Program;
use crate::{Automaton, Condition, Field, Filters, Pattern, Shape, SourceFile, Sources, Span, Step, resolve};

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
    slots: Vec<Field>,
    /// For each task, the highest level of a task that can adopt it; 0 if none can.
    parent_levels: Vec<usize>,
}

/// A task's number in its grammar. Earlier rules have lower numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskId(pub u32);

impl TaskId {
    /// Its place among the grammar's tasks.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Its bit in a summary of some tasks. Past 64 tasks, several share one.
    pub fn bit(self) -> u64 {
        1 << (self.0 % 64)
    }
}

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

    fn patterns_mut(&mut self) -> impl Iterator<Item = &mut Pattern> {
        let in_steps = self.steps.iter_mut().filter_map(|step| match step {
            Step::Take(pattern) | Step::Observe(pattern) => Some(pattern),
            Step::Call(_) | Step::End(_) => None,
        });
        in_steps.chain(&mut self.unless).chain(self.absences.iter_mut().flatten())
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

    pub(crate) fn new(mut tasks: Vec<Task>, filters: Filters, abilities: Abilities, guards: Vec<Guard>) -> Self {
        let mut slots = IndexSet::new();
        for join in tasks.iter_mut().flat_map(Task::patterns_mut).flat_map(|pattern| &mut pattern.joins) {
            join.slot = slots.insert_full(join.source.clone()).0;
        }
        let mut parent_levels = vec![0; tasks.len()];
        for task in &tasks {
            for child in task.sub_tasks() {
                parent_levels[child.index()] = parent_levels[child.index()].max(task.level);
            }
        }
        Self {
            levels: tasks.iter().map(|task| task.level).max().unwrap_or(0),
            tasks,
            filters,
            abilities,
            guards,
            files: Vec::new(),
            notes: Notes::default(),
            slots: slots.into_iter().collect(),
            parent_levels,
        }
    }

    /// Every task, by number.
    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    /// Every task, with its number.
    pub fn numbered_tasks(&self) -> impl Iterator<Item = (TaskId, &Task)> {
        (0..).map(TaskId).zip(&self.tasks)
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
        let mut keys = Vec::new();
        for field in self.filters.fields().chain(&self.slots) {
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

    /// Each field that `pattern` tests, and whether that test needs it to have a value.
    pub fn fields_of<'a>(&'a self, pattern: &'a Pattern) -> impl Iterator<Item = (&'a Field, bool)> {
        let tests = self.filters.get(pattern.filter).tests.iter().map(|test| (&test.field, !test.check.holds(None)));
        tests.chain(pattern.joins.iter().map(|join| (&join.source, !matches!(join.condition, Condition::Differ(_)))))
    }

    /// The kinds of verb that `pattern` matches, unless it matches any.
    pub fn verbs_of(&self, pattern: &Pattern) -> Option<impl Iterator<Item = Key>> {
        Some(self.filters.get(pattern.filter).verbs.as_ref()?.kinds())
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

    /// The fields that rules compare with variables, by [slot](crate::Join::slot).
    pub fn slots(&self) -> &[Field] {
        &self.slots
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
