//! The events that a `!` which comes first in a rule must look back at.

use behaviorc_events::{Event, Key, Name, Time, in_order};
use behaviorc_grammar::{Condition, Field, Join, Lookback, Pattern, Task};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::moment::Filters;

/// Each event is filed under the pattern that it may match, and the value by which that is tied to the first step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Recent {
    /// The latest last.
    #[serde(with = "in_order")]
    shelves: FxHashMap<Key, Vec<Filed>>,
    /// How many more events may be filed before those that are too old are dropped.
    #[serde(skip)]
    room: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Filed {
    event: Event,
    /// The last time at which it bars a first step.
    until: Time,
}

/// One forbidden pattern of one lookback.
struct Bar<'a> {
    pattern: &'a Pattern,
    key: Key,
    /// A field of the pattern that must equal this variable, which the first step binds.
    tie: Option<(&'a Field, usize)>,
}

impl Recent {
    /// Takes off `filters` those of the first steps that `event`, which happens `now`, comes too soon to be.
    pub(crate) fn bar(&self, event: &Event, now: Time, filters: &mut Filters, cx: Context) {
        for (task, lookback) in lookbacks(cx) {
            if !filters.contains(&lookback.first.filter) {
                continue;
            }
            let ways = lookback.first.ways(event, &vec![None; task.variables]);
            if ways.iter().any(|values| bars(lookback).any(|bar| self.has_met(&bar, values, now))) {
                filters.retain(|filter| filter != lookback.first.filter);
            }
        }
    }

    fn has_met(&self, bar: &Bar, values: &[Option<Name>], now: Time) -> bool {
        let keys = match bar.tie.and_then(|(_, variable)| values[variable].as_ref()) {
            Some(value) if value.has_identity() => [value.key(), value.kind()],
            Some(value) => [value.key(), identified(value)],
            None => [Key(0), Key(1)],
        };
        keys.into_iter().filter_map(|key| self.shelves.get(&bar.key.and(key.0))).any(|shelf| {
            let mut in_force = shelf.iter().rev().take_while(|filed| filed.until >= now);
            in_force.any(|filed| !bar.pattern.ways(&filed.event, values).is_empty())
        })
    }

    /// Takes note of an event that passes `filters`.
    pub(crate) fn add(&mut self, event: &Event, now: Time, filters: &[behaviorc_grammar::FilterId], cx: Context) {
        for (task, lookback) in lookbacks(cx) {
            for bar in bars(lookback).filter(|bar| filters.contains(&bar.pattern.filter)) {
                let filed = Filed { event: event.at(now), until: now + task.within.unwrap_or_default() };
                let Some((field, _)) = bar.tie else {
                    self.file(&bar, Key(0), filed);
                    continue;
                };
                for value in field.of(event).iter().flat_map(|value| value.each()) {
                    self.file(&bar, value.key(), filed.clone());
                    if value.has_identity() {
                        self.file(&bar, identified(value), filed.clone());
                    }
                }
            }
        }
        if self.room == 0 {
            self.drop_old(now);
        }
    }

    /// It takes the place of the one before, if the pattern cannot tell them apart.
    fn file(&mut self, bar: &Bar, value: Key, filed: Filed) {
        let shelf = self.shelves.entry(bar.key.and(value.0)).or_default();
        let is_alike = |other: &Filed| {
            bar.pattern.joins.iter().all(|join| join.source.of(&other.event) == join.source.of(&filed.event))
        };
        if shelf.last().is_some_and(is_alike) {
            shelf.pop();
        }
        shelf.push(filed);
        self.room = self.room.saturating_sub(1);
    }

    pub(crate) fn drop_old(&mut self, now: Time) {
        self.shelves.retain(|_, shelf| {
            shelf.retain(|filed| filed.until >= now);
            !shelf.is_empty()
        });
        self.room = self.len().max(self.shelves.capacity()).max(64);
    }

    /// The events that it has, in order of time.
    pub(crate) fn events(self) -> Vec<Event> {
        let mut shelves: Vec<_> = self.shelves.into_iter().collect();
        shelves.sort_unstable_by_key(|&(key, _)| key);
        let mut events: Vec<Event> =
            shelves.into_iter().flat_map(|(_, shelf)| shelf).map(|filed| filed.event).collect();
        events.sort_by_key(|event| event.time);
        events
    }

    fn len(&self) -> usize {
        self.shelves.values().map(Vec::len).sum()
    }

    /// About how many bytes it holds.
    pub(crate) fn bytes(&self) -> usize {
        self.shelves.capacity() * size_of::<(Key, Vec<Filed>)>() + 2 * self.len() * size_of::<Filed>()
    }
}

/// The key of the shelf for all things of the kind of `value` that have an identity, which a plain one agrees with.
fn identified(value: &Name) -> Key {
    value.kind().and(1)
}

fn lookbacks<'a>(cx: Context<'a>) -> impl Iterator<Item = (&'a Task, &'a Lookback)> {
    let tasks = cx.plan.looking_back.iter().map(move |&task| cx.task(task));
    tasks.flat_map(|task| task.lookbacks.iter().map(move |lookback| (task, lookback)))
}

fn bars(lookback: &Lookback) -> impl Iterator<Item = Bar<'_>> {
    lookback.forbidden.iter().zip(0..).map(|(pattern, number)| {
        let is_bound = |variable| {
            let binds = |join: &Join<Field>| matches!(join.condition, Condition::Equal(own) | Condition::Rebind(own) if own == variable);
            lookback.first.joins.iter().any(binds)
        };
        let tie = pattern.joins.iter().find_map(|join| match join.condition {
            Condition::Equal(variable) if pattern.private & variable.bit() == 0 && is_bound(variable) => {
                Some((&join.source, variable.index()))
            }
            _ => None,
        });
        Bar { pattern, key: Key(lookback.first.filter.0.into()).and(number), tie }
    })
}
