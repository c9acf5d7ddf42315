//! Where the search had to stop short.

use std::fmt;

use behaviorc_recognizer as inner;

/// A place where the final reading may not be the best that the rules allow, because the search met one of its limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Doubt(pub(crate) inner::Doubt);

impl Doubt {
    /// The number of an event there.
    pub fn event(&self) -> usize {
        self.0.position
    }

    /// The setting under `[search]` in `pack.toml` to raise, if there is one.
    pub fn setting(&self) -> Option<&'static str> {
        self.0.limit.setting()
    }
}

/// As in ``at event 7, there were more readings to compare than `beam` allows``.
impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at event {}, {}", self.event(), self.0.limit.cause())
    }
}
