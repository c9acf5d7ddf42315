//! A finished game, and its two written forms.

use std::fmt::Write;

use crate::Happening;

/// The columns of [`Game::rows`]. The last three are object state.
pub const COLUMNS: [&str; 11] =
    ["time", "actor", "action", "object", "target", "text", "act", "task", "on", "attached_to", "shape"];

const STATE: usize = 8;

/// One play-through, with its true labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Game {
    /// The session's name.
    pub name: String,
    /// Its actions, utterances and state changes, in time order, under [`COLUMNS`].
    pub rows: Vec<[String; COLUMNS.len()]>,
    /// Its actions and utterances, as a game would hand them over.
    pub happenings: Vec<Happening>,
    /// The players who misbehave about three times as often as others do.
    pub restless: Vec<&'static str>,
}

impl Game {
    /// The game with no task labels.
    pub fn without_tasks(mut self) -> Self {
        self.rows.iter_mut().for_each(|row| row[STATE - 1].clear());
        self
    }

    /// The game as rows of a table. A state change has the task `?`, so that no scorer counts it as noise rightly found.
    pub fn table_rows(&self) -> impl Iterator<Item = [&str; COLUMNS.len()]> {
        self.rows.iter().map(|row| {
            let is_state_change = row[2].is_empty();
            std::array::from_fn(
                |column| if is_state_change && COLUMNS[column] == "task" { "?" } else { row[column].as_str() },
            )
        })
    }

    /// The game in the `.log` format.
    pub fn to_log(&self) -> String {
        let mut log = format!("session {}\n", self.name);
        for row in &self.rows {
            let [time, actor, action, object, target, text, act, task, ..] = row;
            log.push_str(time);
            for word in [actor, action, object].into_iter().filter(|word| !word.is_empty()) {
                _ = write!(log, " {word}");
            }
            let quoted = if text.is_empty() { String::new() } else { format!("\"{text}\"") };
            let state = COLUMNS[STATE..].iter().map(|column| format!("{column}=")).zip(&row[STATE..]);
            let before = [(String::new(), &quoted), (String::new(), target), ("act=".to_owned(), act)];
            for (lead, value) in
                before.into_iter().chain(state).chain([("@ ".to_owned(), task)]).filter(|(_, value)| !value.is_empty())
            {
                _ = write!(log, " {lead}{value}");
            }
            log.push('\n');
        }
        log
    }
}

/// A row with these cells filled in.
pub(crate) fn row(cells: &[(&str, &str)]) -> [String; COLUMNS.len()] {
    COLUMNS.map(|column| {
        cells.iter().find(|(name, _)| *name == column).map_or(String::new(), |(_, value)| (*value).to_owned())
    })
}
