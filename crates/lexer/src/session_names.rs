//! Keeps apart sessions that were given the same name.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

/// The names that sessions have so far. It holds only their digests, since a corpus may have millions.
#[derive(Default)]
pub struct SessionNames {
    /// For each name, how many sessions have asked for it.
    counts: FxHashMap<u64, usize>,
}

impl SessionNames {
    /// Gives `name` to another session. If an earlier one has it, returns what to call this one instead: `game (2)`.
    pub fn rename(&mut self, name: &str) -> Option<String> {
        let mut renamed = None;
        let mut count = self.count(name);
        while count > 1 {
            let numbered = format!("{name} ({count})");
            count = if self.count(&numbered) == 1 { 1 } else { self.count(name) };
            renamed = Some(numbered);
        }
        renamed
    }

    /// The same, and `name` itself if it is free.
    pub fn unique(&mut self, name: &str) -> String {
        self.rename(name).unwrap_or_else(|| name.to_owned())
    }

    fn count(&mut self, name: &str) -> usize {
        let count = self.counts.entry(xxh3_64(name.as_bytes())).or_default();
        *count += 1;
        *count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_is_given_twice() {
        let mut names = SessionNames::default();
        let given = ["a", "a (3)", "a", "a", "a (2)", "b"].map(|name| names.unique(name));
        assert_eq!(given, ["a", "a (3)", "a (2)", "a (4)", "a (2) (2)", "b"]);
    }
}
