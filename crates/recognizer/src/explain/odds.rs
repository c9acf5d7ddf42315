//! How much each departure from the rules counts against an explanation.
//!
//! Each is small enough that an explanation which makes it counts for very little beside one that does not. Their order
//! says which is the likelier excuse, when no explanation is free of them all.

/// An actor turns from an unfinished task to another, or a step that an instance could have had goes elsewhere.
pub(super) const DETOUR: f64 = 1e-3;
/// A step happened, and was not reported.
pub(super) const MISSED: f64 = 1e-3;
/// An instance is cancelled, or runs out of time.
pub(super) const GIVEN_UP: f64 = 3e-5;
/// A task that is some other's sub-task is done for its own sake.
pub(super) const ORPHAN: f64 = 1e-6;
/// An event that some rule could take is part of no task.
pub(super) const NOISE: f64 = 1e-6;

/// An explanation is dropped once its departures count this much more against it than another's do.
pub(super) const ODDEST: f64 = 0.9e-9;
/// It is also dropped once it is this much less likely than the likeliest, for whatever reason.
pub(super) const FAINTEST: f64 = 1e-15;
/// A share of the probability that is not worth listing, or waiting for.
pub(super) const NEGLIGIBLE: f64 = crate::goal::LEAST;

/// How likely something is, and how much of that is owed to departures.
#[derive(Clone, Copy, Debug)]
pub(super) struct Odds {
    pub weight: f64,
    /// The product of its departures alone.
    pub plainness: f64,
}

impl Odds {
    pub(super) const CERTAIN: Self = Self { weight: 1.0, plainness: 1.0 };

    /// After a choice that the rules offer, and that is made this often.
    pub(super) fn choosing(self, chance: f64) -> Self {
        Self { weight: self.weight * chance, ..self }
    }

    /// After a departure.
    pub(super) fn departing(self, cost: f64) -> Self {
        Self { weight: self.weight * cost, plainness: self.plainness * cost }
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self { weight: self.weight * other.weight, plainness: self.plainness * other.plainness }
    }
}
