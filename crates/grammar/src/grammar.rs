//! A pack, ready to run.

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::field::StateField;
use behaviorc_events::{Key, Name};
use behaviorc_htn::Objects;
use behaviorc_taxonomy::{Abilities, Forest};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::filter::Check;
use crate::lints::Notes;
use crate::packs::{Gathered, Program};
use crate::{Condition, Field, FilterId, Filters, Pattern, SourceFile, Sources, Span, Task, TaskId, missing, resolve};

/// Every task of a pack and of the packs that it uses. It never changes, so any number of recognizers can share it.
#[derive(Debug)]
pub struct Grammar {
    tasks: Vec<Task>,
    levels: usize,
    filters: Filters,
    abilities: Abilities,
    guards: Vec<Guard>,
    files: Vec<SourceFile>,
    /// The numbers of those files, in the order in which their rules count.
    order: Vec<usize>,
    /// What its pack allows for `missing`.
    missing: Option<usize>,
    pub(crate) notes: Notes,
    pub(crate) world: World,
    lanes: Vec<Lane>,
    by_name: FxHashMap<Key, TaskId>,
    /// For each task, the highest level of a task that can adopt it; 0 if none can.
    parent_levels: Vec<usize>,
}

/// What an HDDL problem says that there is.
#[derive(Debug, Default)]
pub struct World {
    /// `None` with no problem.
    pub objects: Option<Objects>,
    /// For each of the domain's verbs, in how many ways objects could fill its parameters.
    pub varieties: FxHashMap<Key, f64>,
    /// And how many parameters it has.
    pub arities: FxHashMap<Key, usize>,
}

/// The tasks that one engine follows: those of one layer that own events, or those of it that only watch.
#[derive(Debug, Default)]
pub struct Lane {
    /// `None` for the main layer.
    pub layer: Option<Name>,
    /// Whether its tasks only watch.
    pub only_watches: bool,
    /// Whether it cannot be read a level at a time, since a task may be inside itself, or is from an HDDL domain.
    pub is_top_down: bool,
    /// The highest level of any of its tasks.
    pub levels: usize,
    /// The fields that they compare with variables or keep totals of, by [slot](crate::Join::slot).
    pub slots: IndexSet<Field>,
}

impl Lane {
    /// What to call it, unless it is the main one.
    pub fn title(&self) -> Option<String> {
        match (&self.layer, self.only_watches) {
            (None, false) => None,
            (None, true) => Some("watched".to_owned()),
            (Some(layer), false) => Some(format!("layer {layer}")),
            (Some(layer), true) => Some(format!("watched in layer {layer}")),
        }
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
        let mut grammar = resolve::resolve(&program, &mut found);
        for task in &mut grammar.tasks {
            found.extend(missing::add_edges(task, &grammar.lanes[task.lane]));
        }
        is_sound(found, diagnostics).then_some(Self { files: program.files, order: program.order, ..grammar })
    }

    /// Loads a grammar of one file, which messages call `grammar.bhv`. Warnings are dropped.
    pub fn from_text(mut text: &str) -> Result<Self, Vec<Diagnostic>> {
        let mut diagnostics = Vec::new();
        Self::load(&mut text, "grammar.bhv", &mut diagnostics).ok_or(diagnostics)
    }

    /// This grammar with one more file, whose rules come last. Warnings are dropped.
    pub fn with_file(&self, name: &str, text: &str) -> Result<Self, Vec<Diagnostic>> {
        let mut files: Vec<SourceFile> = self.order.iter().map(|&number| self.files[number].clone()).collect();
        files.push(SourceFile { name: name.to_owned(), identity: String::new(), text: text.to_owned() });
        let mut diagnostics = Vec::new();
        let Some(mut grammar) = Self::load(&mut Gathered(files), name, &mut diagnostics) else {
            return Err(diagnostics);
        };
        if let Some(count) = self.missing {
            grammar.allow_missing(count, &mut diagnostics);
        }
        Ok(grammar)
    }

    /// `layers` are the names of those from 1 on.
    pub(crate) fn new(
        mut tasks: Vec<Task>,
        layers: &IndexSet<Name>,
        filters: Filters,
        abilities: Abilities,
        guards: Vec<Guard>,
    ) -> Self {
        let lanes = into_lanes(&mut tasks, layers);
        let mut parent_levels = vec![0; tasks.len()];
        for task in &tasks {
            for child in task.sub_tasks() {
                parent_levels[child.index()] = parent_levels[child.index()].max(task.level);
            }
        }
        Self {
            levels: tasks.iter().map(|task| task.level).max().unwrap_or(0),
            by_name: tasks.iter().map(|task| task.name.key()).zip((0..).map(TaskId)).collect(),
            tasks,
            filters,
            abilities,
            guards,
            files: Vec::new(),
            order: Vec::new(),
            missing: None,
            notes: Notes::default(),
            world: World::default(),
            lanes,
            parent_levels,
        }
    }

    /// Lets `count` steps go unreported in each task that does not say how many may.
    pub fn allow_missing(&mut self, count: usize, diagnostics: &mut Vec<Diagnostic>) {
        self.missing = Some(count);
        for task in self.tasks.iter_mut().filter(|task| task.missing.is_none()) {
            task.missing = Some(count);
            diagnostics.extend(missing::add_edges(task, &self.lanes[task.lane]));
        }
    }

    /// A digest of all that its rules mean, which comments and layout are no part of. Another release may give another.
    pub fn digest(&self) -> Key {
        let of = |part: &dyn std::fmt::Debug| Name::verbatim(&format!("{part:?}")).exact().0;
        let mut digest = Key(of(&self.guards.iter().map(|guard| &guard.name).collect::<Vec<_>>()));
        for filter in 0..self.filters.count() {
            digest = digest.and(of(self.filters.get(FilterId(filter as u32))));
        }
        for task in &self.tasks {
            let limits = (task.within, task.gap, task.missing.unwrap_or(0), &self.lanes[task.lane].layer);
            let clauses = (&task.unless, &task.absences, &task.lookbacks, &task.proviso);
            digest = digest.and(of(&(&task.name, &task.steps, &task.origin.shape, limits, clauses)));
        }
        digest
    }

    /// The objects of its HDDL problem.
    pub fn world(&self) -> &World {
        &self.world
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
        &self.tasks[id.index()]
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
        let mut keys: Vec<Key> = self.state_fields().iter().map(|field| field.owner.key()).collect();
        for field in self.fields() {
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

    /// The fields that `pattern` needs to be numbers.
    pub fn compared_fields<'a>(&'a self, pattern: &'a Pattern) -> impl Iterator<Item = &'a Field> {
        let tests =
            self.filters.get(pattern.filter).tests.iter().filter(|test| matches!(test.check, Check::Compare(..)));
        let joins = pattern.joins.iter().filter(|join| matches!(join.condition, Condition::Compare(..)));
        tests.map(|test| &test.field).chain(joins.map(|join| &join.source))
    }

    /// The kinds of verb that pass `filter`, unless any may.
    pub fn verbs_of(&self, filter: FilterId) -> Option<impl Iterator<Item = Key>> {
        Some(self.filters.get(filter).verbs.as_ref()?.kinds())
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

    /// Its lanes, in order of layer. The first is that of the main layer's tasks that own events, even if it has none.
    pub fn lanes(&self) -> &[Lane] {
        &self.lanes
    }

    /// The column for the labels of each lane that owns events.
    pub fn label_columns(&self) -> Vec<String> {
        let column = |lane: &Lane| lane.layer.as_ref().map_or("task".to_owned(), |layer| format!("task.{layer}"));
        self.lanes.iter().filter(|lane| !lane.only_watches).map(column).collect()
    }

    /// The layer that `task` is in, unless that is the main one.
    pub fn layer_of(&self, task: &Task) -> Option<&Name> {
        self.lanes[task.lane].layer.as_ref()
    }

    /// The task that has this name.
    pub fn task_named(&self, name: &Name) -> Option<TaskId> {
        self.by_name.get(&name.key()).copied()
    }

    /// The fields, such as `actor.team`, that may be the state of another field's value.
    pub fn state_fields(&self) -> Vec<StateField> {
        let mut found = Vec::new();
        for field in self.fields() {
            let Some((owner, attribute)) = field.name().as_str().split_once('.') else { continue };
            let name = if let Field::Property { state, .. } = field { state } else { field.name() };
            let is_of_object = ["pre", "post"].iter().any(|prefix| owner.eq_ignore_ascii_case(prefix));
            let field =
                StateField { name: name.clone(), owner: Name::verbatim(owner), attribute: Name::verbatim(attribute) };
            if !is_of_object && field.attribute.number().is_none() && !found.contains(&field) {
                found.push(field);
            }
        }
        found
    }

    fn fields(&self) -> impl Iterator<Item = &Field> {
        let forbidden = self.tasks.iter().flat_map(|task| &task.lookbacks).flat_map(|lookback| &lookback.forbidden);
        let looked_back_at = forbidden.flat_map(|pattern| &pattern.joins).map(|join| &join.source);
        self.filters.fields().chain(self.lanes.iter().flat_map(|lane| &lane.slots)).chain(looked_back_at)
    }

    /// The highest level of a task that can adopt `task`; 0 if none can.
    pub fn parent_level(&self, task: TaskId) -> usize {
        self.parent_levels[task.index()]
    }
}

/// Gives each task its lane, and each field that it needs a slot there.
fn into_lanes(tasks: &mut [Task], layers: &IndexSet<Name>) -> Vec<Lane> {
    let mut kinds: Vec<(usize, bool)> = tasks.iter().map(|task| (task.layer, task.only_watches)).collect();
    kinds.push((0, false));
    kinds.sort_unstable();
    kinds.dedup();
    let lane = |&(layer, only_watches): &(usize, bool)| {
        let layer = layer.checked_sub(1).map(|index| layers[index].clone());
        Lane { layer, only_watches, ..Lane::default() }
    };
    let mut lanes: Vec<Lane> = kinds.iter().map(lane).collect();
    for task in tasks {
        task.lane = kinds.partition_point(|&kind| kind < (task.layer, task.only_watches));
        let lane = &mut lanes[task.lane];
        lane.levels = lane.levels.max(task.level);
        lane.is_top_down |= task.cycle.is_some() || task.methods.is_some();
        for (field, slot) in task.sources_mut() {
            *slot = lane.slots.insert_full(field.clone()).0;
        }
    }
    lanes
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
