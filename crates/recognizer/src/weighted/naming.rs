//! The features of a whole instance, by which it is named again once all of its evidence is in.

use super::{Span, Table, digest, duration, magnitude};

/// An instance that spans more items than this keeps the name that it began with.
pub const MOST_NAMED: usize = 2048;

/// How many of its different tokens are looked at, from the first.
const MOST_TOKENS: usize = 32;

/// An instance's features. Each has a weight for every class.
#[derive(Clone, Debug, Default)]
pub struct Portrait {
    /// The features.
    pub features: Vec<u64>,
}

impl Portrait {
    /// That of an instance which has these items, and began as one of the class `guess`.
    pub fn of(items: &[Span], guess: usize) -> Self {
        let Some((first, last)) = items.first().zip(items.last()) else { return Self::default() };
        let (length, lasted) = (magnitude(items.len() as u64), duration(last.end - first.start));
        let mut features = vec![
            Self::guess_feature(guess),
            digest!(141),
            digest!(142, first.token),
            digest!(143, last.token),
            digest!(144, length),
            digest!(145, lasted),
            digest!(146, guess, last.token),
            digest!(147, guess, length),
            digest!(148, guess, lasted),
            digest!(149, guess, last.verb),
        ];
        let mut earlier: Vec<&Span> = Vec::new();
        for item in items {
            if earlier.len() == MOST_TOKENS || earlier.iter().any(|other| other.token == item.token) {
                continue;
            }
            features.extend([
                digest!(150, item.token),
                digest!(151, guess, item.token),
                digest!(156, item.token, duration(item.start - first.start)),
                digest!(157, item.token, earlier.len()),
            ]);
            if earlier.iter().all(|other| other.verb != item.verb) {
                features.push(digest!(152, guess, item.verb));
            }
            for other in &earlier {
                let apart = duration(item.start - other.start) * 2 / 3;
                features.extend([digest!(153, other.token, item.token), digest!(154, other.token, item.token, apart)]);
            }
            earlier.push(item);
        }
        Self { features }
    }

    /// The feature of having begun as one of the class `guess`.
    pub fn guess_feature(guess: usize) -> u64 {
        digest!(140, guess)
    }

    /// The score of each class. That of class 0 is for being no instance after all.
    pub fn scores(&self, namer: &Table, classes: usize) -> Vec<f32> {
        let mut scores = vec![0.0; classes];
        namer.add_rows(&self.features, &mut scores);
        scores
    }
}
