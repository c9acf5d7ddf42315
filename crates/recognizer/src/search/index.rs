//! Who waits for what: finds the few open attempts that an event can bear on.
//!
//! An attempt is filed under each value that one of its next steps, `!`s or `unless`es must equal, or else under no
//! value. Attempts that wait for the same filters share a shelf, so those that an event cannot concern are not visited.

use behaviorc_events::Key;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::context::Context;
use crate::moment::{Moment, Place};
use crate::plan::Wait;
use crate::step::Attempt;
use crate::storage::{Slab, bits};
use crate::symbols::{Keys, Value};

/// Stands for no value.
const ANY: Key = Key(0);

/// The owner knows each attempt, or set of rivals, by a number.
#[derive(Clone, Debug, Default)]
pub(crate) struct Index {
    /// If false, everything is in `list`, which is quicker for a handful.
    is_keyed: bool,
    list: Vec<Listing>,
    shelves: Slab<Shelf>,
    by_value: FxHashMap<Key, SmallVec<[u32; 4]>>,
    /// For each kind, how many shelves are for things of that kind with an identity. A plain `steak` finds them all.
    identified: FxHashMap<Key, usize>,
    /// The shelves that each number is on.
    by_number: Vec<SmallVec<[u32; 4]>>,
}

/// Some of what one number waits for. A number's listings lie together.
#[derive(Clone, Copy, Debug)]
struct Listing {
    number: u32,
    takes: u64,
    watches: u64,
    /// The [bits](value_bit) of the values that an event must have.
    needs: u64,
}

#[derive(Clone, Debug, Default)]
struct Shelf {
    label: Label,
    /// The latest last.
    numbers: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Label {
    key: Key,
    kind: Key,
    takes: u64,
    watches: u64,
}

/// Those that an event may concern, each once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Concerned {
    pub takers: Vec<u32>,
    pub watchers: Vec<u32>,
    /// Whether some that might take it were left out.
    pub is_cut_short: bool,
}

impl Index {
    /// Empties it, ready for about `count` events.
    pub(crate) fn reset(&mut self, count: usize) {
        const MOST_UNKEYED: usize = 512;
        self.list.clear();
        if self.is_keyed {
            self.shelves.clear();
            self.by_value.clear();
            self.identified.clear();
            self.by_number.clear();
        }
        self.is_keyed = count > MOST_UNKEYED;
    }

    /// Files `number`, which is not in the index, by what `attempts` wait for.
    #[inline]
    pub(crate) fn add<'a>(&mut self, number: u32, attempts: impl Iterator<Item = &'a Attempt>, cx: Context) {
        if !self.is_keyed {
            for attempt in attempts {
                each_wait(attempt, cx, |wait, values| self.list_wait(number, wait, values, cx));
            }
            return;
        }
        let mut labels: SmallVec<[Label; 4]> = SmallVec::new();
        for attempt in attempts {
            each_wait(attempt, cx, |wait, values| {
                let value = bits(wait.equal).find_map(|variable| values[variable]);
                let Keys { key, kind } = value.map_or(Keys { key: ANY, kind: ANY }, |value| cx.symbols.keys(value));
                match labels.iter_mut().find(|label| label.key == key) {
                    Some(label) => {
                        (label.takes, label.watches) = (label.takes | wait.takes, label.watches | wait.watches)
                    }
                    None => labels.push(Label { key, kind, takes: wait.takes, watches: wait.watches }),
                }
            });
        }
        if number as usize >= self.by_number.len() {
            self.by_number.resize(number as usize + 1, SmallVec::new());
        }
        for label in labels {
            let shelf = self.shelf(label);
            self.shelves[shelf].numbers.push(number);
            self.by_number[number as usize].push(shelf);
        }
    }

    #[inline]
    fn list_wait(&mut self, number: u32, wait: &Wait, values: &[Option<Value>], cx: Context) {
        let mut needs = 0;
        for variable in bits(wait.equal) {
            needs |= values[variable].map_or(0, |value| value_bit(value, cx));
        }
        match self.list.last_mut() {
            Some(last) if (last.number, last.needs) == (number, needs) => {
                (last.takes, last.watches) = (last.takes | wait.takes, last.watches | wait.watches);
            }
            _ => self.list.push(Listing { number, takes: wait.takes, watches: wait.watches, needs }),
        }
    }

    fn shelf(&mut self, label: Label) -> u32 {
        let known = self.by_value.entry(label.key).or_default();
        if let Some(&shelf) = known.iter().find(|&&shelf| self.shelves[shelf].label == label) {
            return shelf;
        }
        let shelf = self.shelves.add();
        self.shelves[shelf].label = label;
        self.shelves[shelf].numbers.clear();
        known.push(shelf);
        if label.kind != label.key {
            *self.identified.entry(label.kind).or_default() += 1;
        }
        shelf
    }

    /// Takes `number` out, if it is in.
    #[inline]
    pub(crate) fn remove(&mut self, number: u32) {
        if !self.is_keyed {
            if let Some(last) = self.list.iter().rposition(|listing| listing.number == number) {
                let before = self.list[..last].iter().rposition(|listing| listing.number != number);
                self.list.drain(before.map_or(0, |before| before + 1)..=last);
            }
            return;
        }
        while let Some(shelf) = self.by_number.get_mut(number as usize).and_then(SmallVec::pop) {
            let Shelf { label, numbers } = &mut self.shelves[shelf];
            if let Some(at) = numbers.iter().rposition(|&own| own == number) {
                numbers.remove(at);
            }
            if numbers.is_empty() {
                let label = *label;
                self.remove_shelf(shelf, label);
            }
        }
    }

    fn remove_shelf(&mut self, shelf: u32, label: Label) {
        self.shelves.remove(shelf);
        if let Some(known) = self.by_value.get_mut(&label.key) {
            known.retain(|own| *own != shelf);
            if known.is_empty() {
                self.by_value.remove(&label.key);
            }
        }
        if label.kind != label.key
            && let Some(count) = self.identified.get_mut(&label.kind)
        {
            *count -= 1;
            if *count == 0 {
                self.identified.remove(&label.kind);
            }
        }
    }

    /// Finds all that may watch the event, and of those that may take what it offers, the latest `most` on each shelf.
    #[inline]
    pub(crate) fn find(&self, moment: &Moment, most: usize, cx: Context, found: &mut Concerned) {
        let offered = match &moment.place {
            Place::Free => moment.filter_bits,
            Place::Starts(root) => root.aliases.iter().fold(root.task.bit(), |bits, alias| bits | alias.bit()),
            _ => 0,
        };
        // An attempt that awaits an `end(…)` watches every bit.
        let seen = moment.filter_bits | u64::from(cx.plan.has_ends && moment.holder_last() == Some(moment.position()));
        found.takers.clear();
        found.watchers.clear();
        found.is_cut_short = false;
        if self.is_keyed {
            return self.find_by_value(moment, [offered, seen], most, cx, found);
        }
        let mut values = 0;
        for &value in moment.values.iter().flatten() {
            values |= value_bit(value, cx);
        }
        for argument in moment.root().map_or(&[][..], |root| &root.extent.arguments) {
            values |= argument.map_or(u64::MAX, |value| value_bit(value, cx));
        }
        for listing in self.list.iter().filter(|listing| listing.needs & !values == 0) {
            if listing.takes & offered != 0 && found.takers.last() != Some(&listing.number) {
                found.takers.push(listing.number);
            }
            if listing.watches & seen != 0 && found.watchers.last() != Some(&listing.number) {
                found.watchers.push(listing.number);
            }
        }
    }

    fn find_by_value(
        &self,
        moment: &Moment,
        [offered, seen]: [u64; 2],
        most: usize,
        cx: Context,
        found: &mut Concerned,
    ) {
        let mut visit = |Shelf { label, numbers }: &Shelf| {
            if label.takes & offered != 0 {
                found.is_cut_short |= numbers.len() > most;
                found.takers.extend_from_slice(&numbers[numbers.len().saturating_sub(most)..]);
            }
            if label.watches & seen != 0 {
                found.watchers.extend_from_slice(numbers);
            }
        };
        let arguments = moment.root().map_or(&[][..], |root| &root.extent.arguments);
        let names = || moment.values.iter().chain(arguments).flatten().map(|&value| cx.symbols.keys(value));
        let matches_many = arguments.contains(&None)
            || !self.identified.is_empty() && names().any(|name| self.identified.contains_key(&name.key));
        if matches_many {
            self.shelves.iter().for_each(|(_, shelf)| visit(shelf));
        } else {
            let kinds = names().filter(|name| name.has_identity()).map(|name| name.kind);
            for key in names().map(|name| name.key).chain(kinds).chain([ANY]) {
                for &shelf in self.by_value.get(&key).map_or(&[][..], |shelves| shelves) {
                    visit(&self.shelves[shelf]);
                }
            }
        }
        for numbers in [&mut found.takers, &mut found.watchers] {
            numbers.sort_unstable();
            numbers.dedup();
        }
    }
}

/// A bit that values which agree have in common.
#[inline]
fn value_bit(value: Value, cx: Context) -> u64 {
    1 << (cx.symbols.keys(value).kind.0 >> 58)
}

/// Calls `visit` with each thing that `attempt` waits for, and the values of the thread that does.
#[inline]
fn each_wait(attempt: &Attempt, cx: Context, mut visit: impl FnMut(&Wait, &[Option<Value>])) {
    let plan = cx.plan.task(attempt.task);
    for thread in &attempt.threads {
        match thread.state {
            Some(state) => plan.waits[state as usize].iter().for_each(|wait| visit(wait, &thread.values)),
            // It can still be cancelled while a sub-task is unfinished.
            None if attempt.ripe_at.time != behaviorc_events::Time::MIN => {
                visit(&Wait { equal: 0, takes: 0, watches: plan.watch_bits }, &thread.values);
            }
            None => {}
        }
    }
}

impl Default for Label {
    fn default() -> Self {
        Self { key: ANY, kind: ANY, takes: 0, watches: 0 }
    }
}
