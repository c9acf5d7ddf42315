//! The features of an utterance, in its place in the conversation.

use behaviorc_events::{Event, Key, Name, fold};
use serde::{Deserialize, Serialize};

/// How much of an utterance is read.
const MOST_CHARACTERS: usize = 400;

/// What a classifier remembers of one session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Conversation {
    /// The last two utterances, the latest first.
    turns: [Turn; 2],
    /// The last action since the last utterance: its verb, and its verb with its object.
    deed: [u64; 2],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Turn {
    speaker: Option<Name>,
    act: u64,
}

impl Conversation {
    /// Takes in the next event of the session.
    pub fn hear(&mut self, event: &Event) {
        if event.text().is_some() {
            self.turns.swap(0, 1);
            self.turns[0] = Turn { speaker: event.actor().cloned(), act: event.act().map_or(1, |act| act.key().0) };
            self.deed = [0; 2];
        } else {
            let verb = event.action.kind();
            self.deed = [verb.0, verb.and(event.object().map_or(0, |object| object.kind().0)).0];
        }
    }

    /// The features of `event`, with their values. Each group is scaled by its size, so long lines do not shout.
    pub fn features(&self, event: &Event) -> Vec<(u32, f32)> {
        let text = fold(event.text().map_or("", Name::as_str));
        let role = event.actor().map_or(0, |actor| actor.kind().0);
        let words = words(&text);
        let padded: Vec<u64> = [0].into_iter().chain(words.iter().copied()).chain([0]).collect();
        let mut lexical: Vec<_> =
            words.iter().flat_map(|&word| [feature(1, &[word]), feature(2, &[word, role])]).collect();
        lexical.extend(padded.windows(2).map(|pair| feature(3, pair)));
        lexical.push(feature(4, &words));

        let [last, before] = &self.turns;
        let same_speaker = u64::from(last.speaker.as_ref() == event.actor());
        let length = words.len().max(1).ilog2().into();
        let mut situation = vec![feature(5, &[]), feature(6, &[role]), feature(7, &[role, length])];
        // Lines with no speaker are a list of samples, whose order means nothing.
        if event.actor().is_some() {
            situation.extend([
                feature(8, &[role, same_speaker, last.act]),
                feature(9, &[role, same_speaker, last.act, length]),
                feature(10, &[role, last.act, before.act]),
                feature(11, &[role, self.deed[0]]),
                feature(12, &[role, self.deed[1]]),
                feature(13, &[same_speaker, last.act, padded[1]]),
            ]);
        }

        let mut features = Vec::new();
        for (mut group, weight) in [(lexical, 1.5), (runs(&text, 1..=5).collect(), 2.0), (situation, 0.7)] {
            group.sort_unstable();
            group.dedup();
            let value = weight / (group.len() as f32).sqrt();
            features.extend(group.into_iter().map(|feature| (feature, value)));
        }
        features
    }
}

/// The features of which a known line should have at least one: its words, and its longer runs of characters.
pub(super) fn telling_features(text: &str) -> impl Iterator<Item = u32> {
    let shortest = if text.is_ascii() { 4 } else { 2 };
    words(text).into_iter().map(|word| feature(1, &[word])).chain(runs(text, shortest..=shortest))
}

fn feature(template: u64, values: &[u64]) -> u32 {
    (values.iter().fold(Key(template).and(0), |key, &value| key.and(value)).0 >> 32) as u32
}

/// The words of `text`, and its question marks.
fn words(text: &str) -> Vec<u64> {
    let pieces = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '\'').take(MOST_CHARACTERS);
    let words = pieces.flat_map(|piece| {
        [piece.trim_end_matches(|c: char| !c.is_alphanumeric()), if piece.ends_with(['?', '？']) { "?" } else { "" }]
    });
    words.filter(|word| !word.is_empty()).map(|word| Key::of(word).0).collect()
}

/// Each run of characters with one of these lengths, the line's two ends counting as spaces.
fn runs(text: &str, lengths: std::ops::RangeInclusive<usize>) -> impl Iterator<Item = u32> {
    let characters: Vec<u64> =
        [' '].into_iter().chain(text.chars().take(MOST_CHARACTERS)).chain([' ']).map(u64::from).collect();
    lengths.flat_map(move |length| characters.windows(length).map(|run| feature(0, run)).collect::<Vec<_>>())
}
