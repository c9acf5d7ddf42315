//! What has just happened to a task.

use std::fmt;

use behaviorc_events::Name;
use behaviorc_recognizer as inner;

/// Something that has happened to one occurrence of a task.
///
/// Each occurrence that is reported ends in one final [`Change::Closed`] or one final [`Change::Abandoned`]. The final
/// `Closed` updates, taken alone, are the game's final reading.
#[derive(Clone, Debug, PartialEq)]
pub struct Update(pub(crate) inner::Update);

impl Update {
    /// What has happened.
    pub fn change(&self) -> Change {
        match self.0.change {
            inner::Change::Started => Change::Started,
            inner::Change::Advanced => Change::Advanced,
            inner::Change::Adopted => Change::Adopted,
            inner::Change::Finished => Change::Finished,
            inner::Change::Closed => Change::Closed,
            inner::Change::Abandoned => Change::Abandoned,
            inner::Change::GaveUp => Change::GaveUp,
        }
    }

    /// Whether it stands whatever comes next. If not it is provisional: later events may revise it.
    pub fn is_final(&self) -> bool {
        self.0.is_final
    }

    /// The occurrence's number, which is the same in each update about it, and as [`Task::id`](crate::Task::id).
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// The name of its rule.
    pub fn task(&self) -> &str {
        self.0.task.as_str()
    }

    /// The layer that its rule is in, unless that is the main one.
    pub fn layer(&self) -> Option<&str> {
        self.0.layer.as_ref().map(Name::as_str)
    }

    /// The value of each of its parameters, where it has one.
    pub fn arguments(&self) -> impl Iterator<Item = Option<&str>> {
        self.0.arguments.iter().map(|value| value.as_ref().map(Name::as_str))
    }

    /// The events that it has gained, numbered from 0; or in a final [`Change::Closed`], all that it owns itself.
    /// For a rule that only watches, they are those that it watched.
    pub fn events(&self) -> &[usize] {
        &self.0.events
    }

    /// The sub-tasks that it has adopted; or in a final [`Change::Closed`], all of them.
    pub fn children(&self) -> &[u64] {
        &self.0.children
    }

    /// The steps that it takes to have gone unreported, as a rule would spell them.
    pub fn assumed(&self) -> impl Iterator<Item = &str> {
        self.0.assumed.iter().map(String::as_str)
    }

    /// If it was abandoned, the occurrence that has just gained its first event or sub-task, and that it is now read as.
    pub fn read_as(&self) -> Option<u64> {
        self.0.read_as
    }

    /// Why it was abandoned; or that it was closed by an eviction.
    pub fn reason(&self) -> Option<Reason> {
        Some(match self.0.reason? {
            inner::Reason::TimedOut => Reason::TimedOut,
            inner::Reason::Cancelled => Reason::Cancelled,
            inner::Reason::Forbidden => Reason::Forbidden,
            inner::Reason::Evicted => Reason::Evicted,
            inner::Reason::Revised => Reason::Revised,
            inner::Reason::Ended => Reason::Ended,
            inner::Reason::RulesChanged => Reason::RulesChanged,
        })
    }
}

/// As in `carry abandoned (timed_out)`.
impl fmt::Display for Update {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.task(), self.0.change.word())?;
        self.0.reason.map_or(Ok(()), |reason| write!(f, " ({})", reason.word()))
    }
}

/// What can happen to an occurrence of a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Change {
    /// It has taken its first step.
    Started,
    /// It has gained events, or lost some to a better reading.
    Advanced,
    /// It has adopted sub-tasks.
    Adopted,
    /// It has met its rule, and may still grow.
    Finished,
    /// It can grow no more.
    Closed,
    /// It has come to nothing, and holds no events or sub-tasks.
    Abandoned,
    /// The player has given up: the last of the goals that their steps could have been has come to nothing. It is said
    /// once, of the likeliest, and only by a recognizer that [follows goals](crate::Recognizer::follow_goals). It is no
    /// part of the reading, and so stands beside any `Abandoned`.
    GaveUp,
}

impl Change {
    /// What `behaviorc stream` calls it, such as `gave_up`.
    pub fn word(self) -> &'static str {
        let same = match self {
            Self::Started => inner::Change::Started,
            Self::Advanced => inner::Change::Advanced,
            Self::Adopted => inner::Change::Adopted,
            Self::Finished => inner::Change::Finished,
            Self::Closed => inner::Change::Closed,
            Self::Abandoned => inner::Change::Abandoned,
            Self::GaveUp => inner::Change::GaveUp,
        };
        same.word()
    }
}

/// Why an occurrence of a task came to nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// Its `within` or `gap` ran out.
    TimedOut,
    /// Its `unless` matched.
    Cancelled,
    /// An event came that a `!` step forbids.
    Forbidden,
    /// It passed `max_open` or `max_span`.
    Evicted,
    /// Its events are now read in another way.
    Revised,
    /// The game ended first.
    Ended,
    /// The pack was changed, and its events no longer make it.
    RulesChanged,
}

impl Reason {
    /// What `behaviorc stream` calls it, such as `timed_out`.
    pub fn word(self) -> &'static str {
        let same = match self {
            Self::TimedOut => inner::Reason::TimedOut,
            Self::Cancelled => inner::Reason::Cancelled,
            Self::Forbidden => inner::Reason::Forbidden,
            Self::Evicted => inner::Reason::Evicted,
            Self::Revised => inner::Reason::Revised,
            Self::Ended => inner::Reason::Ended,
            Self::RulesChanged => inner::Reason::RulesChanged,
        };
        same.word()
    }
}
