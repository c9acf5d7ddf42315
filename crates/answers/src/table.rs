//! The table of `compile --format instances`.

use behaviorc_events::{Name, Reading, Time, fold};
use behaviorc_grammar::{Grammar, Task};
use behaviorc_recognizer::Reason;
use indexmap::IndexSet;

use crate::instances::finished;
use crate::{Compiled, Occurrence};

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Names and words.
    Text,
    /// Whole numbers.
    Count,
    /// Any other numbers.
    Number,
}

/// One value in a table.
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    /// Text. If it is empty there is no value, in a column of any kind.
    Text(&'a str),
    /// An instance's task and its number, as in `fight#3`.
    Numbered(&'a Name, usize),
    /// A whole number.
    Count(usize),
    /// A number of seconds.
    Seconds(Time),
}

/// It has a row for each instance, and a column for each name that any task gives a parameter.
pub struct InstanceTable<'a> {
    grammar: &'a Grammar,
    /// The names of its columns, and what they hold.
    pub columns: Vec<(String, Kind)>,
    tasks: Vec<TaskCells>,
    /// Whether its last column has the steps that were assumed.
    has_assumed: bool,
}

/// What the rows of one task have in common.
struct TaskCells {
    /// For each of the parameters' columns, which of this task's it has, if any.
    parameters: Vec<Option<usize>>,
    /// Its steps, spelled.
    steps: Vec<String>,
    /// The step with which each of its instances ends, if only one can.
    sole_last_step: Option<usize>,
}

/// A session of which only the readings have been kept.
pub struct Outline<'a> {
    /// The file that it is from.
    pub file: &'a str,
    /// Its name.
    pub session: &'a str,
    /// Its reading in each lane.
    pub readings: &'a [Reading],
    /// When the event at a position happened, if it has times.
    pub time_of: &'a dyn Fn(usize) -> Option<Time>,
}

const FIXED: [(&str, Kind); 12] = [
    ("file", Kind::Text),
    ("session", Kind::Text),
    ("id", Kind::Text),
    ("task", Kind::Text),
    ("layer", Kind::Text),
    ("parent", Kind::Text),
    ("outcome", Kind::Text),
    ("start", Kind::Number),
    ("end", Kind::Number),
    ("duration", Kind::Number),
    ("events", Kind::Count),
    ("last_step", Kind::Text),
];

impl<'a> InstanceTable<'a> {
    /// The table for the instances of `grammar`.
    pub fn new(grammar: &'a Grammar) -> Self {
        let column_of = |parameter: &Name| {
            let name = fold(parameter.as_str());
            if FIXED.iter().any(|(fixed, _)| *fixed == name) { format!("arg.{name}") } else { name.into_owned() }
        };
        let parameters: IndexSet<String> =
            grammar.tasks().iter().flat_map(|task| task.parameter_names()).map(column_of).collect();
        let cells = |task: &Task| {
            let mut own = vec![None; parameters.len()];
            for (number, name) in task.parameter_names().iter().enumerate() {
                if let Some(place) = parameters.get_index_of(&column_of(name)) {
                    own[place] = Some(number);
                }
            }
            let steps = task.steps.iter().map(|step| grammar.want(task, step, &[]).to_string()).collect();
            TaskCells { parameters: own, steps, sole_last_step: sole_last_step(task) }
        };
        let tasks = grammar.tasks().iter().map(cells).collect();
        let has_assumed = grammar.tasks().iter().any(|task| task.missing > Some(0));
        let mut columns: Vec<_> = FIXED.map(|(name, kind)| (name.to_owned(), kind)).into();
        columns.extend(parameters.into_iter().map(|name| (name, Kind::Text)));
        if has_assumed {
            // No parameter's name can have a space.
            columns.push(("assumed steps".to_owned(), Kind::Text));
        }
        Self { grammar, columns, tasks, has_assumed }
    }

    /// Whether a session's events are needed to tell the last steps of its instances. If not, an outline will do.
    pub fn needs_events(&self) -> bool {
        self.tasks.iter().any(|task| task.sole_last_step.is_none())
    }

    /// Gives `add` the row of each instance of a session, and if asked, of each attempt that was abandoned.
    pub fn rows(&self, compiled: &Compiled, with_abandoned: bool, add: impl FnMut(&[Cell])) {
        let Compiled { file, session, readings, .. } = *compiled;
        let time_of = |position: usize| Some(session.events[position].time).filter(|_| session.timed);
        let outline = Outline { file, session: &session.name, readings, time_of: &time_of };
        if with_abandoned || self.needs_events() {
            self.add_rows(&outline, &compiled.occurrences(with_abandoned), add);
        } else {
            self.rows_of_outline(&outline, add);
        }
    }

    /// The same for the instances alone, unless it [needs events](Self::needs_events).
    pub fn rows_of_outline(&self, outline: &Outline, add: impl FnMut(&[Cell])) {
        let mut all = Vec::new();
        for reading in outline.readings {
            all.extend(finished(reading, |index| self.grammar.task_named(&reading.instances()[index].task)));
        }
        for instance in &mut all {
            instance.last_step = self.tasks[instance.task.index()].sole_last_step.unwrap_or(0);
        }
        all.sort_by_key(|instance| instance.first);
        self.add_rows(outline, &all, add);
    }

    fn add_rows(&self, outline: &Outline, occurrences: &[Occurrence], mut add: impl FnMut(&[Cell])) {
        const EMPTY: Cell = Cell::Text("");
        let instance_of = |occurrence: &Occurrence| {
            outline.readings[self.grammar.task(occurrence.task).lane].instances().get(occurrence.number - 1)
        };
        let assumed = occurrences.iter().filter(|_| self.has_assumed);
        let assumed: Vec<_> = assumed.map(|own| instance_of(own).map(|instance| instance.assumed.join("; "))).collect();
        let mut row = Vec::with_capacity(self.columns.len());
        for (place, occurrence) in occurrences.iter().enumerate() {
            let (task, own) = (self.grammar.task(occurrence.task), &self.tasks[occurrence.task.index()]);
            let instances = outline.readings[task.lane].instances();
            let times = (outline.time_of)(occurrence.first).zip((outline.time_of)(occurrence.last));
            row.clear();
            row.extend([
                Cell::Text(outline.file),
                Cell::Text(outline.session),
                Cell::Numbered(&task.name, occurrence.number),
                Cell::Text(task.name.as_str()),
                Cell::Text(self.grammar.layer_of(task).map_or("", Name::as_str)),
                occurrence.parent.map_or(EMPTY, |number| Cell::Numbered(&instances[number - 1].task, number)),
                Cell::Text(occurrence.failure.map_or("finished", Reason::word)),
            ]);
            row.extend(times.map_or([EMPTY; 3], |(start, end)| [start, end, end - start].map(Cell::Seconds)));
            row.extend([Cell::Count(occurrence.events), Cell::Text(&own.steps[occurrence.last_step])]);
            for parameter in &own.parameters {
                let value = parameter.and_then(|number| occurrence.arguments.get(number)?.as_ref());
                row.push(Cell::Text(value.map_or("", Name::as_str)));
            }
            if self.has_assumed {
                row.push(Cell::Text(assumed[place].as_deref().unwrap_or_default()));
            }
            add(&row);
        }
    }
}

/// The step by which every instance of `task` takes its last member, if there is only one.
fn sole_last_step(task: &Task) -> Option<usize> {
    if task.missing > Some(0) || task.methods.is_some() {
        return None;
    }
    let (states, mut sole) = (&task.automaton.states, None);
    let may_end = |target: u32| !states[target as usize].exits.is_empty();
    for state in states {
        if state.observes.iter().chain(&state.ends).any(|edge| may_end(edge.target)) {
            return None;
        }
        for edge in state.takes.iter().chain(&state.calls).filter(|edge| may_end(edge.target)) {
            if *sole.get_or_insert(edge.step) != edge.step {
                return None;
            }
        }
    }
    sole.map(|step| step as usize)
}
