//! The words of an utterance, and the things that it names.

use behaviorc_events::{Event, Key, fold};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// How much of an utterance is read.
const MOST_WORDS: usize = 32;

/// A word that is one slip from a thing's name is taken for that, if the name is this many times as common in the corpus.
const SLIPS: usize = 8;

/// Shorter names are one slip from too many words.
const SHORTEST_MISSPELLED: usize = 4;

pub(super) struct Hearing {
    /// Each kind of object by its name with no spaces or marks, as it might be typed.
    things: IndexMap<String, Key, FxBuildHasher>,
    /// How often the corpus has each word.
    counts: FxHashMap<String, usize>,
    /// The names that are said often enough to be misspelled, each with how often, the commonest first.
    common: Vec<(String, usize)>,
}

#[derive(Default)]
pub(super) struct Heard {
    /// In a script with no spaces, each two characters stand for a word.
    pub words: Vec<Key>,
    /// The kinds of object that it names, in order.
    pub things: Vec<Key>,
    /// Whether any of those is misspelled.
    pub has_slip: bool,
}

impl Hearing {
    pub(super) fn new<'a>(events: impl Iterator<Item = &'a Event>) -> Self {
        let (mut seen, mut things, mut counts) = (FxHashSet::default(), IndexMap::default(), FxHashMap::default());
        for event in events {
            if let Some(object) = event.object().filter(|object| seen.insert(object.kind())) {
                things.entry(words(&fold(object.kind_str())).concat()).or_insert(object.kind());
            }
            for word in words(&event.text().map(|text| fold(text.as_str())).unwrap_or_default()) {
                *counts.entry(word.to_owned()).or_default() += 1;
            }
        }
        let counted = things.keys().filter_map(|name| Some((name.clone(), *counts.get(name)?)));
        let mut common: Vec<(String, usize)> = counted.collect();
        common.retain(|(name, count)| *count >= SLIPS && name.chars().count() >= SHORTEST_MISSPELLED);
        common.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        Self { things, counts, common }
    }

    pub(super) fn hear(&self, event: &Event) -> Heard {
        let Some(text) = event.text().map(|text| fold(text.as_str())) else { return Heard::default() };
        let (words, mut heard) = (words(&text), Heard::default());
        for (at, word) in words.iter().enumerate() {
            let with_next = words.get(at + 1).and_then(|next| self.thing(&format!("{word}{next}")));
            let exact = with_next.or_else(|| self.thing(word));
            let named = exact.or_else(|| self.misspelled(word));
            if let Some(thing) = named.filter(|thing| !heard.things.contains(thing)) {
                heard.things.push(thing);
                heard.has_slip |= exact.is_none();
            }
        }
        let pieces = words.iter().flat_map(|word| match word.chars().collect::<Vec<_>>() {
            letters if letters.len() > 2 && letters.iter().any(|&letter| letter >= '\u{3000}') => {
                letters.windows(2).map(|pair| Key::of(&String::from_iter(pair))).collect()
            }
            _ => vec![Key::of(word)],
        });
        Heard { words: pieces.take(MOST_WORDS).collect(), ..heard }
    }

    fn thing(&self, word: &str) -> Option<Key> {
        let forms = [Some(word), word.strip_suffix('s'), word.strip_suffix("es")];
        forms.into_iter().flatten().find_map(|form| self.things.get(form).copied())
    }

    fn misspelled(&self, word: &str) -> Option<Key> {
        let own = self.counts.get(word).copied().unwrap_or(0);
        let mut names = self.common.iter().take_while(|(_, count)| own * SLIPS <= *count).map(|(name, _)| name);
        let name = names.find(|name| name.len().abs_diff(word.len()) <= 4 && strsim::osa_distance(name, word) == 1)?;
        self.things.get(name).copied()
    }
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(MOST_WORDS).collect()
}
