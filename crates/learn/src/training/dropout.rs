//! Features left out in training.

/// A random share of all features, left out in training so that no weight comes to depend on another.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Dropout {
    /// Picks which features.
    pub(super) salt: u32,
    /// How many to leave out, of every 2^32.
    pub(super) share: u32,
}

impl Dropout {
    /// Whether `feature` stays in.
    pub(super) fn keeps(self, feature: u64) -> bool {
        (feature as u32 ^ self.salt).wrapping_mul(0x9e37_79b1) >= self.share
    }
}
