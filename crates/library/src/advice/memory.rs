//! What is remembered of one game so far. Its size does not grow with the game's length, only with its variety.

use std::collections::VecDeque;

use behaviorc_events::{Event, Key, Name, in_order};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::hearing::Heard;
use super::moves::{Move, Moves};

const RECENT: usize = 8;

/// For about how many events on the clock a value is remembered.
const VALUES_LAST: u32 = 1024;

/// Its layout, and that of what it holds, is version 1 of a saved advisor.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Memory {
    /// How many events there have been.
    events: usize,
    /// How many of them were speech, or were done to an object.
    pub(super) clock: u32,
    /// The last few events, the latest first.
    pub(super) recent: VecDeque<Step>,
    /// The last few of those that count on the clock.
    pub(super) salient: VecDeque<Step>,
    /// For each actor, the last few things that it did to objects.
    #[serde(with = "in_order")]
    pub(super) deeds: FxHashMap<Key, VecDeque<Step>>,
    /// For each recent value of a field that the pack's variables hold, the latest event that had it, and each actor's.
    #[serde(with = "in_order")]
    latest: FxHashMap<Key, Step>,
    /// The last few utterances.
    pub(super) lines: VecDeque<Line>,
    /// The words of the first few utterances, which often set the goal.
    pub(super) opening: Vec<Key>,
    #[serde(with = "in_order")]
    pub(super) things: FxHashMap<Key, Thing>,
    /// For an actor's move, alone or after the deeds before it: how often it was made, and when last.
    #[serde(with = "in_order")]
    pub(super) habits: FxHashMap<Key, (u32, u32)>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Step {
    pub actor: u64,
    pub role: u64,
    pub gist: u64,
    pub manner: u64,
    pub form: u64,
    pub thing: u64,
    pub time: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Line {
    pub step: Step,
    pub words: Vec<Key>,
    pub things: Vec<Key>,
}

/// How one kind of object has figured.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Thing {
    /// The last times that it was named or handled, the latest first.
    pub history: [Option<Step>; 2],
    pub handled: Option<Step>,
    /// The one that was handled then.
    pub identity: Option<Name>,
    /// The last utterance that named it, and its place among the things named there.
    pub named: Option<(Step, usize)>,
    /// How often it has been handled since.
    pub uses: u32,
    /// How often it has been named, and how often handled, in all.
    pub totals: [u32; 2],
}

pub(super) fn key_of(actor: Option<&Name>) -> Key {
    actor.map_or(Key(0), Name::key)
}

impl Memory {
    /// Whether it could have come of a game.
    pub(crate) fn is_sound(&self) -> bool {
        self.events < u32::MAX as usize && self.clock as usize <= self.events
    }

    pub(crate) fn len(&self) -> usize {
        self.events
    }

    pub(super) fn add(&mut self, event: &Event, made: &Move, moves: &Moves) {
        let (actor, is_speech) = (key_of(event.actor()), event.text().is_some());
        let Move { gist, manner, form, thing, .. } = *made;
        let step = Step {
            actor: actor.0,
            role: event.actor().map_or(0, |actor| actor.kind().0),
            gist,
            manner,
            form,
            thing: thing.map_or(0, |thing| thing.0),
            time: self.clock,
        };
        self.events += 1;
        push(&mut self.recent, step);
        for habit in self.habit_contexts(actor) {
            let (count, last) = self.habits.entry(habit.and(gist)).or_default();
            (*count, *last) = (count.saturating_add(1), self.clock);
        }
        if is_speech {
            let Heard { words, things, .. } = moves.hearing.hear(event);
            for (place, &thing) in things.iter().enumerate() {
                let thing = self.things.entry(thing).or_default();
                (thing.history, thing.named, thing.uses) = ([Some(step), thing.history[0]], Some((step, place)), 0);
                thing.totals[0] = thing.totals[0].saturating_add(1);
            }
            self.opening.extend(words.iter().take(24_usize.saturating_sub(self.opening.len())));
            push(&mut self.lines, Line { step, words, things });
        } else if let Some(thing) = thing {
            let thing = self.things.entry(thing).or_default();
            (thing.history, thing.handled, thing.uses) =
                ([Some(step), thing.history[0]], Some(step), thing.uses.saturating_add(1));
            thing.identity = event.object().filter(|object| object.has_identity()).cloned();
            thing.totals[1] = thing.totals[1].saturating_add(1);
            push(self.deeds.entry(actor).or_default(), step);
        } else {
            return;
        }
        push(&mut self.salient, step);
        self.clock = self.clock.wrapping_add(1);
        for &field in moves.bound_fields() {
            if let Some(key) = event.get(field).map(|value| field.and(value.key().0)) {
                self.latest.extend([(key, step), (key.and(actor.0), step)]);
            }
        }
        if self.clock.is_multiple_of(VALUES_LAST) {
            self.latest.retain(|_, step| self.clock.wrapping_sub(step.time) <= VALUES_LAST);
        }
    }

    /// The latest event on the clock that had `value` in `field`: anyone's, or one actor's.
    pub(super) fn latest_with(&self, field: &Name, value: &Name, actor: Option<Key>) -> Option<Step> {
        let key = field.key().and(value.key().0);
        self.latest.get(&actor.map_or(key, |actor| key.and(actor.0))).copied()
    }

    /// How long ago `time` was, as a small number that grows with the logarithm of that.
    pub(super) fn age(&self, time: u32) -> u64 {
        self.clock.wrapping_sub(time).max(1).ilog2().min(6).into()
    }

    /// The actor's deed this far back, or a blank.
    pub(super) fn deed(&self, actor: Key, back: usize) -> Step {
        self.deeds.get(&actor).and_then(|deeds| deeds.get(back)).copied().unwrap_or_default()
    }

    /// The actor alone, with its last deed, and with its last two.
    pub(super) fn habit_contexts(&self, actor: Key) -> [Key; 3] {
        let after_one = actor.and(1).and(self.deed(actor, 0).gist);
        [actor.and(0), after_one, after_one.and(self.deed(actor, 1).gist)]
    }
}

fn push<T>(list: &mut VecDeque<T>, item: T) {
    list.push_front(item);
    list.truncate(RECENT);
}
