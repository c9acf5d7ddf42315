//! JSON Lines as they arrive: each line is read by itself, as the row of a table.

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Event, Name, Time};

use crate::clock::{Clock, Scale};
use crate::log::{misfit, no_action};
use crate::rows::{Meaning, Role, Rows};
use crate::{Log, Options};

/// One line of a stream.
#[derive(Debug)]
pub struct Entry {
    /// Its session, if it names one.
    pub session: Option<String>,
    /// Its time, if it has one.
    pub time: Option<Time>,
    /// How its time is written, in words. A session's must all be alike.
    pub clock: &'static str,
    /// The game's own names for its cells.
    pub columns: Vec<Name>,
    /// What it says.
    pub content: Content,
}

/// What a line can say.
#[derive(Debug)]
pub enum Content {
    /// An action or an utterance.
    Event(Event),
    /// An object's attributes have these values.
    Change(Name, Vec<(Name, Name)>),
    /// It has a time and nothing else.
    Tick,
    /// It has `"end": true`, and nothing else.
    End,
}

impl Entry {
    /// Reads `line`, which is line `number` of the stream `name`.
    pub fn read(name: &str, line: &str, number: usize, options: &Options) -> Result<Self, Vec<Diagnostic>> {
        let (table, diagnostics) = Log::read_line(name, line, number, options);
        let refuse = |error: Diagnostic| vec![error.at(Place::line(name, number, line))];
        if !diagnostics.is_empty() {
            return Err(diagnostics);
        } else if table.row_count() != 1 {
            return Err(refuse(Diagnostic::error("a line of a stream is one JSON object")));
        }
        let mapped = options.apply(&table);
        if let Some((_, cell)) = mapped.iter().flat_map(|mapped| &mapped.misfits).next() {
            return Err(refuse(misfit(cell)));
        }
        let mut rows = Rows::new(mapped.as_ref().map_or(&table, |mapped| &mapped.table));
        let read_time = |cell: &str| {
            let unreadable = |(why, hint)| refuse(Diagnostic::error(format!("`{cell}` {why}")).hint(hint));
            Clock::new([cell].into_iter()).read(cell).map_err(unreadable)
        };
        let (time, scale) = rows.cell(0, Role::Time).map(read_time).transpose()?.unzip();
        let is_clock = |(column, _): (usize, &str)| {
            ["session", "time"].iter().any(|field| table.column(options.source(field)) == Some(column))
        };
        let content = match rows.read(0, time.unwrap_or(Time::MIN)) {
            Some(Meaning::Action(event)) => Content::Event(event),
            Some(Meaning::Change(object, attributes)) => Content::Change(object, attributes),
            None if table.cell(0, table.column("end")) == Some("true") => Content::End,
            None if time.is_some() && table.cells(0).all(is_clock) => Content::Tick,
            None => return Err(refuse(no_action())),
        };
        let (session, clock) =
            (rows.cell(0, Role::Session).map(str::to_owned), scale.map_or("no time", Scale::describe));
        Ok(Self { session, time, clock, columns: table.columns().to_vec(), content })
    }
}
