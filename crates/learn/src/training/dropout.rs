//! Features left out in training.

/// A random share of all features, left out in training so that no weight comes to depend on another.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Dropout {
    /// Picks which features.
    salt: u32,
    /// How many to leave out, of every 2^32.
    share: u32,
}

impl Dropout {
    /// Leaves out that `share` of the features.
    pub(super) fn new(salt: u32, share: f32) -> Self {
        Self { salt, share: (f64::from(share) * f64::from(u32::MAX)) as u32 }
    }

    /// Whether `feature` stays in.
    pub(super) fn keeps(self, feature: u64) -> bool {
        (feature as u32 ^ self.salt).wrapping_mul(0x9e37_79b1) >= self.share
    }
}
