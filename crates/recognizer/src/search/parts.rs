//! Splits one level's moments into *parts* that no instance can span, by the values that link steps and by time.

use std::ops::Range;

use behaviorc_events::{Key, Time};
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::moment::{Moment, Place};
use crate::plan::Uses;
use crate::storage::{Sets, refill};

#[derive(Clone, Debug, Default)]
pub(crate) struct Parts {
    pub list: Vec<Part>,
    /// The places of the moments of each part in turn.
    places: Vec<u32>,
    /// For each moment, how many later ones share one of its values.
    pub later: Vec<usize>,
    /// For each moment, the last time at which a later one could be linked to it. `None` if the level has no use for it.
    untils: Vec<Option<Time>>,
    sets: Sets,
    links: Vec<Link>,
    by_value: FxHashMap<Key, u32>,
    /// The link of each wide task that has one.
    by_task: Vec<Option<u32>>,
    /// The kinds of the values with an identity.
    kinds: Vec<Key>,
    /// Each moment's place, with each link that counts for `later` and how many moments that had by then.
    marks: Vec<(u32, u32, usize)>,
    /// The same, for the links of the moments that it directly follows. So `slay(target: $foe)` ages with the player
    /// whose `hit(actor: $who, target: $foe)` it follows, though nothing else will ever have that foe.
    inherited: Vec<(u32, u32, usize)>,
    /// For each moment, where its marks start.
    first_marks: Vec<usize>,
    numbers: Vec<u32>,
    with_ages: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Part {
    places: Range<usize>,
    /// The last time at which a later moment could join it.
    pub until: Time,
}

/// The moments so far that have one value, or are of one wide task.
#[derive(Clone, Copy, Debug)]
struct Link {
    last: u32,
    until: Time,
    count: usize,
}

impl Parts {
    pub(crate) fn places(&self, part: &Part) -> &[u32] {
        &self.places[part.places.clone()]
    }

    /// `later` is only worked out `with_ages`.
    pub(crate) fn split(&mut self, moments: &[Moment], uses: &Uses, with_ages: bool, cx: Context) {
        self.with_ages = with_ages;
        let mut has_wildcard = self.link(moments, uses, false, cx);
        // A plain `steak` may be `steak#3` or `steak#4`, so then things of a kind cannot be told apart.
        if self.kinds.iter().any(|kind| self.by_value.contains_key(kind)) {
            has_wildcard = self.link(moments, uses, true, cx);
        }
        refill(&mut self.later, moments.len(), 0);
        for &(place, link, count) in self.marks.iter().chain(&self.inherited) {
            let later = &mut self.later[place as usize];
            *later = (*later).max(self.links[link as usize].count - count);
        }
        self.gather(has_wildcard);
    }

    /// Joins the moments that are linked, and says whether one of them could be linked to any.
    fn link(&mut self, moments: &[Moment], uses: &Uses, by_kind: bool, cx: Context) -> bool {
        self.sets.reset(moments.len());
        refill(&mut self.untils, moments.len(), None);
        refill(&mut self.by_task, cx.grammar.tasks().len(), None);
        self.links.clear();
        self.by_value.clear();
        self.kinds.clear();
        self.marks.clear();
        self.inherited.clear();
        self.first_marks.clear();
        let mut has_wildcard = false;
        for (place, moment) in (0..).zip(moments) {
            self.first_marks.push(self.marks.len());
            let end = moment.end().time;
            uses.each(moment, |usage, values, _| {
                let until = end.plus_limit(usage.reach);
                self.untils[place as usize] = self.untils[place as usize].max(Some(until));
                for &slot in &usage.slots {
                    has_wildcard |= usage.is_of_task && values.at(slot).next().is_none();
                    for value in values.at(slot) {
                        let keys = cx.symbols.keys(value);
                        if keys.has_identity() && self.kinds.last() != Some(&keys.kind) {
                            self.kinds.push(keys.kind);
                        }
                        let link = self.link_of(if by_kind { keys.kind } else { keys.key });
                        self.extend(link, place, moment.time(), until, true);
                    }
                }
                for task in &usage.wide {
                    let link = *self.by_task[task.index()].get_or_insert(self.links.len() as u32);
                    self.extend(link, place, moment.time(), until, usage.slots.is_empty());
                }
            });
            match moment.place {
                Place::Resumes(_) => (has_wildcard, self.untils[place as usize]) = (true, Some(Time::MAX)),
                // For `end(…)`, a sub-task's last event goes with its first.
                Place::Starts(_) | Place::Within { .. } if cx.plan.has_ends => {
                    let last = moment.holder_last().unwrap_or_default();
                    if last == moment.position() || moment.root().is_some() {
                        self.untils[place as usize].get_or_insert(end);
                        let link = self.link_of(Key(last as u64).and(1));
                        self.extend(link, place, moment.time(), end, false);
                    }
                }
                _ => {}
            }
        }
        has_wildcard
    }

    #[inline]
    fn link_of(&mut self, key: Key) -> u32 {
        *self.by_value.entry(key).or_insert(self.links.len() as u32)
    }

    /// Adds the moment at `place` to `link`, which is new if it is one past the last.
    #[inline]
    fn extend(&mut self, link: u32, place: u32, time: Time, until: Time, counts: bool) {
        let counts = counts && self.with_ages;
        let Some(known) = self.links.get_mut(link as usize) else {
            self.links.push(Link { last: place, until, count: 1 });
            if counts {
                self.marks.push((place, link, 1));
            }
            return;
        };
        let (before, is_in_reach) = (known.last, time <= known.until);
        known.until = known.until.max(until);
        if before == place {
            return;
        }
        (known.last, known.count) = (place, known.count + 1);
        if counts {
            self.marks.push((place, link, known.count));
        }
        if is_in_reach {
            self.sets.join(before, place);
        }
        if is_in_reach && counts {
            let marks = &self.marks[self.first_marks[before as usize]..self.first_marks[before as usize + 1]];
            for &(_, other, _) in marks.iter().filter(|&&(_, other, _)| other != link) {
                self.inherited.push((place, other, self.links[other as usize].count));
            }
        }
    }

    /// Lists the sets as parts, in order of their first moments.
    fn gather(&mut self, is_all_one: bool) {
        self.list.clear();
        refill(&mut self.numbers, self.untils.len(), 0);
        for place in 0..self.untils.len() {
            let Some(until) = self.untils[place] else { continue };
            let first = self.sets.find(place as u32) as usize;
            if first == place && (!is_all_one || self.list.is_empty()) {
                self.numbers[place] = self.list.len() as u32;
                self.list.push(Part { places: 0..0, until });
            } else if !is_all_one {
                self.numbers[place] = self.numbers[first];
            }
            let part = &mut self.list[self.numbers[place] as usize];
            (part.places.end, part.until) = (part.places.end + 1, part.until.max(until));
        }
        let mut total = 0;
        for part in &mut self.list {
            let count = part.places.end;
            part.places = total..total;
            total += count;
        }
        refill(&mut self.places, total, 0);
        for place in (0..self.untils.len()).filter(|&place| self.untils[place].is_some()) {
            let part = &mut self.list[self.numbers[place] as usize];
            self.places[part.places.end] = place as u32;
            part.places.end += 1;
        }
    }
}
