//! What an attempt's members add up to, for its task's `where`.

use std::hash::Hasher;

use behaviorc_events::Key;
use behaviorc_grammar::{Aggregate, Measure, Operator, Range, limits};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::decisions::{Doubt, Limit};
use crate::moment::Offer;

/// Each total is one number, unless it has been [widened](Self::widen) to stand for several attempts.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Totals {
    /// By measure.
    pub ranges: Vec<Range>,
    /// The values that each `distinct` has met, after the number of its measure, in order.
    seen: Vec<(usize, Key)>,
}

impl Totals {
    /// Those of no members. The least and the greatest of nothing are no number.
    pub(crate) fn new(measures: &[Measure]) -> Self {
        let empty = |measure: &Measure| match measure.aggregate {
            Aggregate::Start | Aggregate::Min => Range::of(f64::INFINITY),
            Aggregate::End | Aggregate::Max => Range::of(f64::NEG_INFINITY),
            _ => Range::of(0.0),
        };
        Self { ranges: measures.iter().map(empty).collect(), seen: Vec::new() }
    }

    /// Adds a member. False if it has something other than a number where one is needed.
    pub(crate) fn add(&mut self, offer: Offer, measures: &[Measure], cx: Context) -> bool {
        let moment = offer.moment;
        for (number, measure) in measures.iter().enumerate() {
            let slot = measure.source.as_ref().map(|&(_, slot)| slot);
            let values = slot.into_iter().flat_map(|slot| moment.slots(cx.plan.slots).at(slot));
            let mut names = values.map(|value| cx.symbols.get(value));
            let operator = match &measure.aggregate {
                Aggregate::Sum => Operator::Add,
                Aggregate::Min => Operator::Min,
                Aggregate::Max => Operator::Max,
                other => {
                    match other {
                        Aggregate::Start => self.apply(number, Operator::Min, moment.time().seconds()),
                        Aggregate::End => self.apply(number, Operator::Max, moment.end().time.seconds()),
                        Aggregate::Events => self.count(number, measure, moment.worth().0.iter().sum()),
                        Aggregate::SubTasks(task) => self.count(number, measure, (offer.task == Some(*task)).into()),
                        Aggregate::Verbs(verbs) => {
                            self.count(number, measure, names.any(|verb| verbs.contains(verb)).into())
                        }
                        _ => names.for_each(|name| self.meet(number, measure, name.key(), moment.position(), cx)),
                    }
                    continue;
                }
            };
            for name in names {
                let Some(value) = name.number() else { return false };
                self.apply(number, operator, value);
            }
        }
        true
    }

    fn apply(&mut self, number: usize, operator: Operator, value: f64) {
        let Range { low, high } = &mut self.ranges[number];
        (*low, *high) = (operator.on_numbers(*low, value), operator.on_numbers(*high, value));
    }

    /// Counts stop where the `where` can no longer tell them apart, so that more attempts are alike.
    fn count(&mut self, number: usize, measure: &Measure, more: u32) {
        self.apply(number, Operator::Add, more.into());
        self.apply(number, Operator::Min, measure.enough.into());
    }

    fn meet(&mut self, number: usize, measure: &Measure, value: Key, position: usize, cx: Context) {
        let Err(place) = self.seen.binary_search(&(number, value)) else { return };
        self.count(number, measure, 1);
        if self.ranges[number].low >= measure.enough.into() {
            self.seen.retain(|&(own, _)| own != number);
        } else if self.ranges[number].low > limits::DISTINCT as f64 {
            self.apply(number, Operator::Min, limits::DISTINCT as f64);
            cx.host.missed.set(Some(Doubt { position, limit: Limit::Distinct }));
        } else if self.seen.len() < limits::DISTINCT * self.ranges.len() {
            self.seen.insert(place, (number, value));
        }
    }

    /// What each could come to, with any more members.
    pub(crate) fn ahead(&self, measures: &[Measure]) -> Vec<Range> {
        // An infinite end would also stand for no number at all.
        const FAR: f64 = 1e100;
        let widen = |(range, measure): (&Range, &Measure)| match measure.aggregate {
            Aggregate::Start if range.low.is_finite() => *range,
            Aggregate::Start | Aggregate::Sum => Range { low: -FAR, high: FAR },
            Aggregate::Min => Range { low: -FAR, ..*range },
            _ => Range { high: FAR, ..*range },
        };
        self.ranges.iter().zip(measures).map(widen).collect()
    }

    /// Makes it stand for whatever `other` does too.
    pub(crate) fn widen(&mut self, other: &Self) {
        for (own, other) in self.ranges.iter_mut().zip(&other.ranges) {
            *own = own.join(*other);
        }
        if self.seen == other.seen {
            return;
        }
        self.seen.extend_from_slice(&other.seen);
        self.seen.sort();
        self.seen.dedup();
        // A value that one has met may be new to the other, which could then come to have them all.
        for values in self.seen.chunk_by(|a, b| a.0 == b.0) {
            let range = &mut self.ranges[values[0].0];
            range.high = range.high.max(values.len() as f64);
        }
    }

    pub(crate) fn digest(&self, hasher: &mut impl Hasher) {
        self.ranges.iter().for_each(|range| hasher.write_u64(range.low.to_bits().swap_bytes()));
        self.seen.iter().for_each(|(_, key)| hasher.write_u64(key.0));
    }

    /// Whether it could be the totals of `count` measures.
    pub(crate) fn fits(&self, count: usize) -> bool {
        let is_exact = |range: &Range| range.low == range.high;
        self.ranges.len() == count
            && self.ranges.iter().all(is_exact)
            && self.seen.iter().all(|&(number, _)| number < count)
    }
}

impl Clone for Totals {
    fn clone(&self) -> Self {
        Self { ranges: self.ranges.clone(), seen: self.seen.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.ranges.clone_from(&source.ranges);
        self.seen.clone_from(&source.seen);
    }
}
