//! What can be wrong with a row whose cells could be read, and the words for it.

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;

use crate::Table;
use crate::clock::{Scale, Unreadable};

/// A row's fault. It holds no place, so that a reader which has let go of the row's text can still find it.
#[derive(Debug)]
pub(crate) enum Fault {
    NoAction,
    /// Its time, which is this, does not fit the format that was given.
    Misfit(String),
    NoTime,
    Unreadable(Unreadable),
    /// Its time is on another scale than its session's first.
    OtherScale {
        scale: Scale,
        first: Scale,
    },
    /// Its time is in the first hours of a day, and the row before is in the last.
    Midnight,
    /// It is the first of a session whose seconds may be days.
    DayNumbers,
    /// It names this object, and no action or attribute.
    NoChange(Name),
}

impl Fault {
    /// Whether the row is left out of its session.
    pub(crate) fn refuses(&self) -> bool {
        !matches!(self, Self::Midnight | Self::DayNumbers | Self::NoChange(_))
    }

    /// The diagnostic for `row` of `table`, which was read from `text`. `None` if the way that the time is written
    /// clears a suspicion.
    pub(crate) fn report(&self, table: &Table, text: &str, row: usize) -> Option<Diagnostic> {
        let time = table.cell(row, table.column("time")).unwrap_or_default();
        let decimals = time.rsplit_once(['.', ',']).map_or(0, |(_, fraction)| fraction.len());
        let part = match self {
            Self::Midnight if !time.contains(':') => return None,
            Self::DayNumbers if decimals <= 3 => return None,
            Self::NoAction | Self::NoTime | Self::NoChange(_) => None,
            Self::Misfit(time) => Some(time.as_str()),
            Self::Unreadable(_) | Self::OtherScale { .. } | Self::Midnight | Self::DayNumbers => Some(time),
        };
        Some(self.describe(time).at(table.place(text, row, part)))
    }

    /// The diagnostic, with no place, for a row whose time is written `time`.
    pub(crate) fn describe(&self, time: &str) -> Diagnostic {
        match self {
            Self::NoAction => Diagnostic::error("this row has no action")
                .hint("give it an `action`, or `text` for an utterance, or an `object` whose state changes"),
            Self::Misfit(time) => {
                Diagnostic::error(format!("`{time}` is not a time of the unit or format that was given"))
                    .hint("check `--time`, or `time` under [log] in pack.toml")
            }
            Self::NoTime => Diagnostic::error("this row has no time, but others in its session do")
                .hint("give every row of a session a time, or none of them"),
            Self::Unreadable((why, hint)) => Diagnostic::error(format!("`{time}` {why}")).hint(*hint),
            Self::OtherScale { scale, first } => {
                let (scale, first) = (scale.describe(), first.describe());
                Diagnostic::error(format!("this time is {scale}, but its session began with {first}"))
                    .hint("write all of a session's times in one way")
            }
            Self::Midnight => Diagnostic::warning(
                "this time of day is far earlier than the one before, so it was put before the session's others",
            )
            .hint("if the session ran past midnight, give its times their dates"),
            Self::DayNumbers => {
                Diagnostic::warning("these times were read as seconds, but look like a spreadsheet's count of days")
                    .hint("give `--time days`, or format the column as a date and time")
            }
            Self::NoChange(object) => {
                Diagnostic::warning(format!("this row has no action, and changes nothing about `{object}`"))
                    .hint("is its action missing?")
            }
        }
    }
}
