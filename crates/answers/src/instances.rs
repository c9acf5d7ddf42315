//! Each instance of a session, in every layer, and each attempt that came to nothing.

use behaviorc_events::{Name, Reading, Session, Time, fold};
use behaviorc_grammar::{Grammar, TaskId};
use behaviorc_recognizer::trace::{Abandoned, Level, Tracer};
use behaviorc_recognizer::{GuardFn, Model, Reason};
use indexmap::IndexSet;

/// A session, with what a pack has made of it.
#[derive(Clone, Copy)]
pub struct Compiled<'a> {
    /// The file that it is from.
    pub file: &'a str,
    /// Its events.
    pub session: &'a Session,
    /// Its reading in each lane.
    pub readings: &'a [Reading],
    /// The rules that gave those.
    pub model: &'a Model,
    /// The answers to their guards.
    pub guards: &'a [GuardFn],
}

/// An instance, or an attempt at one.
#[derive(Clone, Debug)]
pub struct Occurrence {
    /// Its task.
    pub task: TaskId,
    /// Its number in its lane, from 1, as in its label. Attempts come after all the instances.
    pub number: usize,
    /// The number of its parent.
    pub parent: Option<usize>,
    /// What stopped it, unless it finished.
    pub failure: Option<Reason>,
    /// The position of its first event, its sub-tasks' included.
    pub first: usize,
    /// The position of its last.
    pub last: usize,
    /// How many events it has, its sub-tasks' included.
    pub events: usize,
    /// How many events and sub-tasks it took itself.
    pub members: usize,
    /// The number of the step by which it took the last of those.
    pub last_step: usize,
    /// The state of its task's automaton at which it was stopped.
    pub state: u32,
    /// Its parameters' values.
    pub arguments: Vec<Option<Name>>,
}

impl Compiled<'_> {
    /// Its instances and, if asked for, the attempts that were abandoned, in order of their first events.
    pub fn occurrences(&self, with_abandoned: bool) -> Vec<Occurrence> {
        let (grammar, mut all) = (self.model.grammar(), Vec::new());
        for (lane, reading) in self.readings.iter().enumerate() {
            let tracer = Tracer::new(self.model, lane, self.guards, &self.session.events, reading);
            let mut abandoned = Vec::new();
            let mut finished = Vec::new();
            for level in 1..=grammar.lanes()[lane].levels {
                let view = tracer.level(level);
                add_instances(reading, level, &tracer, &view, grammar, &mut finished);
                let tasks = grammar.numbered_tasks().filter(|(_, task)| (task.lane, task.level) == (lane, level));
                for (id, _) in tasks.filter(|_| with_abandoned) {
                    abandoned.extend(view.abandoned(id).into_iter().map(|attempt| (id, attempt)));
                }
            }
            finished.sort_unstable_by_key(|instance| instance.number);
            abandoned.sort_by_key(|(task, attempt)| (attempt.first, *task));
            let numbers = reading.instances().len() + 1..;
            all.extend(finished);
            all.extend(
                abandoned.into_iter().zip(numbers).map(|((task, attempt), number)| given_up(task, number, attempt)),
            );
        }
        all.sort_by_key(|occurrence| occurrence.first);
        all
    }

    /// When it began and ended, if the session has times.
    pub fn times(&self, occurrence: &Occurrence) -> Option<(Time, Time)> {
        let events = &self.session.events;
        if self.session.timed { Some((events[occurrence.first].time, events[occurrence.last].time)) } else { None }
    }
}

/// Adds the instances of `level`, which is that of `view`.
fn add_instances(
    reading: &Reading,
    level: usize,
    tracer: &Tracer,
    view: &Level,
    grammar: &Grammar,
    out: &mut Vec<Occurrence>,
) {
    for (index, (instance, events)) in reading.instances().iter().zip(reading.sizes()).enumerate() {
        let Some(task) = tracer.task_of(index).filter(|&task| grammar.task(task).level == level) else { continue };
        out.push(Occurrence {
            task,
            number: index + 1,
            parent: instance.parent.map(|parent| parent + 1),
            failure: None,
            first: instance.first,
            last: instance.last,
            events,
            members: instance.events.len() + instance.children.len(),
            last_step: view.last_step(index).unwrap_or(0),
            state: 0,
            arguments: instance.arguments.clone(),
        });
    }
}

fn given_up(task: TaskId, number: usize, attempt: Abandoned) -> Occurrence {
    let Abandoned { first, last, events, members, arguments, last_step, state, reason } = attempt;
    let failure = Some(reason);
    Occurrence { task, number, parent: None, failure, first, last, events, members, last_step, state, arguments }
}

/// The table of `compile --format instances`.
pub struct InstanceTable {
    /// The names of its columns.
    pub header: Vec<String>,
    /// For each task, the column of each parameter.
    places: Vec<Vec<usize>>,
    /// That of the assumed steps, if any task may miss some.
    assumed: Option<usize>,
}

impl InstanceTable {
    const FIXED: [&str; 12] = [
        "file",
        "session",
        "id",
        "task",
        "layer",
        "parent",
        "outcome",
        "start",
        "end",
        "duration",
        "events",
        "last_step",
    ];

    /// It has a column for each name that any task gives a parameter.
    pub fn new(grammar: &Grammar) -> Self {
        let mut header: IndexSet<String> = Self::FIXED.into_iter().map(str::to_owned).collect();
        let mut place = |name: &Name| {
            let name = fold(name.as_str());
            header.insert_full(if Self::FIXED.contains(&&*name) { format!("arg.{name}") } else { name.into_owned() }).0
        };
        let places =
            grammar.tasks().iter().map(|task| task.parameter_names().iter().map(&mut place).collect()).collect();
        let mut header: Vec<String> = header.into_iter().collect();
        let assumed = Some(header.len()).filter(|_| grammar.tasks().iter().any(|task| task.missing > Some(0)));
        // No parameter's name can have a space.
        header.extend(assumed.map(|_| "assumed steps".to_owned()));
        Self { header, places, assumed }
    }

    /// The row of one of the occurrences of `compiled`.
    pub fn row(&self, compiled: &Compiled, occurrence: &Occurrence) -> Vec<String> {
        let grammar = compiled.model.grammar();
        let task = grammar.task(occurrence.task);
        let parent = |number: usize| format!("{}#{number}", compiled.readings[task.lane].instances()[number - 1].task);
        let times =
            compiled.times(occurrence).map(|(start, end)| [start, end, end - start].map(|time| time.to_string()));
        let mut row = vec![
            compiled.file.to_owned(),
            compiled.session.name.clone(),
            format!("{}#{}", task.name, occurrence.number),
            task.name.to_string(),
            grammar.layer_of(task).map(Name::to_string).unwrap_or_default(),
            occurrence.parent.map(parent).unwrap_or_default(),
            occurrence.failure.map_or("finished", Reason::word).to_owned(),
        ];
        row.extend(times.unwrap_or_default());
        row.push(occurrence.events.to_string());
        row.push(grammar.want(task, &task.steps[occurrence.last_step], &[]).to_string());
        row.resize(self.header.len(), String::new());
        if let Some((place, instance)) =
            self.assumed.zip(compiled.readings[task.lane].instances().get(occurrence.number - 1))
        {
            row[place] = instance.assumed.join("; ");
        }
        for (&place, value) in self.places[occurrence.task.index()].iter().zip(&occurrence.arguments) {
            row[place] = value.as_ref().map(Name::to_string).unwrap_or_default();
        }
        row
    }
}
