//! JSON Lines as they arrive: each line is read by itself, as the row of a table.

use behaviorc_diagnostic::{Diagnostic, Place, Severity};
use behaviorc_events::{Event, Name, Time};

use crate::clock::{Clock, Scale};
use crate::fault::Fault;
use crate::format::{FlatObject, read_json_line};
use crate::mapping::Mapped;
use crate::meaning::{Meaning, RowReader};
use crate::names::Names;
use crate::{Options, Table};

/// A line has only the keys that it needs, so the mapping is checked against this many together.
const SAMPLE: usize = 100;

/// How many shapes of line are remembered.
const SHAPES: usize = 32;

/// Reads the lines of one stream.
pub struct LineReader<'a> {
    name: &'a str,
    options: &'a Options,
    /// The latest first.
    shapes: Vec<Shape>,
    names: Names,
    /// The first lines, until they have been checked.
    sample: Option<Table>,
}

/// What the lines that have the same keys, in the same order, share. A game writes few shapes of line.
struct Shape {
    /// Those keys as columns, and the latest such line as the only row.
    table: Table,
    mapped: Option<Mapped>,
    rows: RowReader,
}

/// One line of a stream.
#[derive(Debug)]
pub struct Entry<'a> {
    /// Its session, if it names one.
    pub session: Option<&'a str>,
    /// What it says.
    pub content: Content,
    pub(crate) time: Option<(Time, Scale)>,
}

/// What a line can say.
#[derive(Debug)]
pub enum Content {
    /// An action or an utterance. Its time is for the [`SessionClock`](crate::SessionClock) to say.
    Event(Event),
    /// An object's attributes have these values.
    Change(Name, Vec<(Name, Name)>),
    /// It has a time and nothing else.
    Tick,
    /// It has `"end": true`, and nothing else.
    End,
}

impl<'a> LineReader<'a> {
    /// A reader of the stream `name`.
    pub fn new(name: &'a str, options: &'a Options) -> Self {
        Self { name, options, shapes: Vec::new(), names: Names::recent(), sample: Some(Table::new(name)) }
    }

    /// Reads `line`, which is line `number`. What is wrong with it, or with the lines so far, is added to
    /// `diagnostics`.
    pub fn read(&mut self, line: &str, number: usize, diagnostics: &mut Vec<Diagnostic>) -> Option<Entry<'_>> {
        if !self.fill_known_shape(line)
            && let Err(mistakes) = self.fill_any_shape(line, number)
        {
            diagnostics.extend(mistakes);
            return None;
        }
        let shape = self.shapes.first_mut()?;
        let Shape { table, mapped, rows } = shape;
        let mut mapped = mapped.as_mut().filter(|mapped| mapped.changes(table));
        if let Some(mapped) = &mut mapped {
            mapped.refill(table);
        }
        // One set of names serves every shape.
        std::mem::swap(&mut self.names, &mut rows.names);
        let entry = Entry::of(table, mapped.map(|mapped| &*mapped), rows, self.options);
        std::mem::swap(&mut self.names, &mut rows.names);
        match entry {
            Ok(entry) => {
                if let Some(sample) = &mut self.sample {
                    let columns: Vec<usize> =
                        table.columns().iter().map(|name| sample.add_column(name.as_str())).collect();
                    if matches!(entry.content, Content::Event(_) | Content::Change(..)) {
                        sample.add_row(number, 0..0);
                        table.cells(0).for_each(|(column, cell)| sample.add_cell(columns[column], cell));
                    }
                    if number >= SAMPLE {
                        diagnostics.extend(check(self.sample.take(), self.options));
                    }
                }
                Some(entry)
            }
            Err(error) => {
                diagnostics.push(error.at(Place::line(self.name, number, line)));
                None
            }
        }
    }

    /// The warnings about the mapping, if the stream was too short for them to have been given.
    pub fn finish(self) -> Vec<Diagnostic> {
        check(self.sample, self.options)
    }

    /// If `line` has a known shape, puts that first and makes the line its row.
    fn fill_known_shape(&mut self, line: &str) -> bool {
        let Some(object) = FlatObject::read(line) else { return false };
        let has_same_keys = |shape: &Shape| {
            let (members, columns) = (object.members(), shape.table.columns());
            members.len() == columns.len() && members.iter().zip(columns).all(|((key, _), name)| *key == name.as_str())
        };
        let Some(index) = self.shapes.iter().position(has_same_keys) else { return false };
        self.shapes[..=index].rotate_right(1);
        let table = &mut self.shapes[0].table;
        table.clear();
        table.add_row(1, 0..0);
        for (column, (_, cell)) in object.members().iter().enumerate() {
            table.add_cell(column, cell);
        }
        true
    }

    /// The same for any line, unless it is refused.
    fn fill_any_shape(&mut self, line: &str, number: usize) -> Result<(), Vec<Diagnostic>> {
        let (table, mistakes) = read_json_line(self.name, line, number, self.options);
        if !mistakes.is_empty() {
            return Err(mistakes);
        } else if table.row_count() != 1 {
            let error = Diagnostic::error("a line of a stream is one JSON object");
            return Err(vec![error.at(Place::line(self.name, number, line))]);
        }
        let is_same =
            |shape: &Shape| shape.table.columns().iter().map(Name::as_str).eq(table.columns().iter().map(Name::as_str));
        if let Some(index) = self.shapes.iter().position(is_same) {
            self.shapes[..=index].rotate_right(1);
            self.shapes[0].table = table;
            return Ok(());
        }
        let mapped = Mapped::new(self.options, &table);
        let rows = RowReader::new(mapped.as_ref().map_or(&table, |mapped| &mapped.table).columns(), self.options);
        self.shapes.truncate(SHAPES - 1);
        self.shapes.insert(0, Shape { table, mapped, rows });
        Ok(())
    }
}

/// The warnings about the columns of `sample`. A line with no action has been refused already.
fn check(sample: Option<Table>, options: &Options) -> Vec<Diagnostic> {
    let Some(sample) = sample else { return Vec::new() };
    let mapped = options.apply(&sample);
    let members: Vec<Name> = mapped.iter().flat_map(Mapped::members).cloned().collect();
    let mut warnings = options.check(&sample, &members);
    warnings.retain(|problem| !problem.is_error());
    let of_rows = options.check_rows(&sample, mapped.as_ref().map_or(&sample, |mapped| &mapped.table));
    warnings.extend(of_rows.map(|problem| Diagnostic { severity: Severity::Warning, ..problem }));
    warnings
}

impl<'a> Entry<'a> {
    /// What the only row of `own` says.
    fn of(
        own: &'a Table,
        mapped: Option<&'a Mapped>,
        rows: &mut RowReader,
        options: &Options,
    ) -> Result<Self, Box<Diagnostic>> {
        if let Some((_, time)) = mapped.and_then(|mapped| mapped.misfits.first()) {
            return Err(Fault::Misfit(time.clone()).describe(time).into());
        }
        let row = mapped.map_or(own, |mapped| &mapped.table).row(0);
        let (outline, cells) = (rows.outline(row), row.cells());
        let time = match outline.time {
            Some(cell) => {
                let read = Clock::new([cell].into_iter()).read(cell);
                Some(read.map_err(|why| Fault::Unreadable(why).describe(cell))?)
            }
            None => None,
        };
        let is_clock = |(column, _): (usize, &str)| {
            let is_source = |name: &str| own.column(name) == Some(column);
            let has_it = |field: &&str| is_source(field) || options.sources(field).iter().any(|name| is_source(name));
            ["session", "time"].iter().any(has_it)
        };
        let content = match outline.meaning {
            Meaning::Action(verb) => Content::Event(rows.event(Time::MIN, verb, cells)),
            Meaning::Change => {
                let (object, attributes) = rows.change(cells);
                Content::Change(object, attributes)
            }
            Meaning::Nothing if own.cell(0, own.column("end")) == Some("true") => Content::End,
            Meaning::Nothing if time.is_some() && own.cells(0).all(is_clock) => Content::Tick,
            Meaning::Nothing => return Err(Fault::NoAction.describe("").into()),
        };
        Ok(Self { session: outline.session, content, time })
    }

    /// Whether it is an event with no time. A change of state, or the end, may leave its time out in any session.
    pub fn is_untimed_event(&self) -> bool {
        self.time.is_none() && matches!(self.content, Content::Event(_))
    }
}
