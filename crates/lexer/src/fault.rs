//! What can be wrong with a row whose cells could be read, and the words for it.

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::{Name, Time};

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
    /// Its time is this far before the row above, in a session that is otherwise in order.
    StepBack {
        by: Time,
        /// How many later sessions of its file have such a row.
        other_sessions: usize,
    },
    /// A clock that goes round may have done so just before it, but its session is too far out of order to tell.
    MayHaveTurned(Scale),
    /// The clock was taken to have gone round before it, though that makes a long pause.
    TakenForTurn(Scale),
    /// It is the first of a session whose seconds may be days.
    DayNumbers,
    /// It names this object, and no action or attribute.
    NoChange(Name),
}

impl Fault {
    /// Whether the row is left out of its session.
    pub(crate) fn refuses(&self) -> bool {
        matches!(self, Self::NoAction | Self::Misfit(_) | Self::NoTime | Self::Unreadable(_) | Self::OtherScale { .. })
    }

    /// Sorts one file's faults by row, and folds its steps back into the first, since one setting mends them all.
    pub(crate) fn put_in_order<R: Ord + Copy>(faults: &mut Vec<(R, Self)>) {
        faults.sort_by_key(|&(row, _)| row);
        let mut steps = 0;
        faults.retain(|(_, fault)| {
            let is_step = matches!(fault, Self::StepBack { .. });
            steps += usize::from(is_step);
            !is_step || steps == 1
        });
        for (_, fault) in faults {
            if let Self::StepBack { other_sessions, .. } = fault {
                *other_sessions = steps - 1;
            }
        }
    }

    /// The diagnostic for `row` of `table`, which was read from `text`. `None` if the way that the time is written
    /// clears a suspicion.
    pub(crate) fn report(&self, table: &Table, text: &str, row: usize) -> Option<Diagnostic> {
        let time = table.cell(row, table.column("time")).unwrap_or_default();
        let decimals = time.rsplit_once(['.', ',']).map_or(0, |(_, fraction)| fraction.len());
        let part = match self {
            Self::DayNumbers if decimals <= 3 => return None,
            Self::NoAction | Self::NoTime | Self::NoChange(_) => None,
            Self::Misfit(time) => Some(time.as_str()),
            _ => Some(time),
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
            Self::StepBack { by, other_sessions } => {
                let others = match other_sessions {
                    0 => String::new(),
                    count => format!(", and so were those of {}", counted(*count, "other session")),
                };
                Diagnostic::warning(format!(
                    "the clock goes back {by} s here, so the session's rows were sorted{others}"
                ))
                .hint("if a new game starts, map `session`, or give its line `new_session = true` under [[lines]]")
                .hint("if the clock was set back, give `order = \"file\"` under [log]; to sort, `order = \"time\"`")
            }
            Self::MayHaveTurned(scale) => Diagnostic::warning(format!(
                "{} may have passed before this row, but its session is not in order, so it was sorted as written",
                turn(*scale)
            ))
            .hint(
                "give the times their whole dates; or if nothing passed, `order = \"time\"` under [log] in pack.toml",
            ),
            Self::TakenForTurn(scale) => Diagnostic::warning(format!(
                "the clock goes far back here, so {} was taken to have passed",
                turn(*scale)
            ))
            .hint("if it did, give `order = \"file\"` under [log] in pack.toml; to sort instead, `order = \"time\"`"),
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

/// When a clock on `scale` goes round.
fn turn(scale: Scale) -> &'static str {
    if scale == Scale::TimeOfDay { "midnight" } else { "New Year" }
}
