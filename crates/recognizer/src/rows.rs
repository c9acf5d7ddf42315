//! Makes a row of an event: the filters that it passes, and the values that those filters' patterns join.

use behaviorc_events::{Event, Name};
use behaviorc_grammar::{Field, FilterId, Grammar, Lookback, TaskId};
use rustc_hash::FxHashSet;

use crate::context::Context;
use crate::moment::{Moment, Stamp};
use crate::plan::Plan;
use crate::recent::Recent;
use crate::step::MOST_WAYS;
use crate::symbols::{Symbols, Values};

/// The row of an event that has `passed` these filters, with those of them that the lane tests, and no values yet.
#[inline]
pub(crate) fn bare(event: &Event, stamp: Stamp, passed: &[FilterId], recent: &Recent, cx: Context) -> Moment {
    let mut moment = Moment { stamp, ..Moment::default() };
    for &filter in passed.iter().filter(|&&filter| cx.plan.filter(filter).highest > 0) {
        moment.filters.push(filter);
    }
    if !cx.plan.looking_back.is_empty() {
        recent.bar(event, stamp.time, &mut moment.filters, cx);
    }
    moment
}

/// The tasks that the event of `moment` came too soon to begin, though it `passed` the filter of their first step.
#[inline]
pub(crate) fn barred<'a>(
    moment: &'a Moment,
    passed: &'a [FilterId],
    grammar: &'a Grammar,
    plan: &'a Plan,
) -> impl Iterator<Item = TaskId> {
    let is_barred = move |own: &Lookback| passed.contains(&own.first.filter) && !moment.passes(own.first.filter);
    plan.looking_back.iter().copied().filter(move |&task| grammar.task(task).lookbacks.iter().any(is_barred))
}

/// Fills in what follows from the row's filters.
#[inline]
pub(crate) fn fill_values(moment: &mut Moment, event: &Event, grammar: &Grammar, plan: &Plan, symbols: &mut Symbols) {
    moment.filters.sort_unstable();
    for filter in &moment.filters {
        moment.filter_bits |= filter.bit();
        for &slot in &plan.filter(*filter).slots {
            while moment.values.len() <= slot {
                moment.values.push(None);
            }
            if moment.values[slot].is_none() {
                let slots = &grammar.lanes()[plan.lane].slots;
                if let Field::Time = slots[slot] {
                    moment.values[slot] = Some(symbols.intern_time(moment.stamp.time));
                } else if let Some(name) = slots[slot].of(event) {
                    match name.members() {
                        None => moment.values[slot] = Some(symbols.intern(&name)),
                        Some(members) => fill_list(&mut moment.values, slot, slots.len(), members, symbols),
                    }
                }
            }
        }
    }
}

/// Puts `members` in `slot`, which is one of `count`. Of too long a list it keeps one too many, which shows that.
#[cold]
fn fill_list(values: &mut Values, slot: usize, count: usize, members: &[Name], symbols: &mut Symbols) {
    let mut seen = FxHashSet::default();
    let distinct = members.iter().filter(|member| seen.insert(member.key()));
    for (round, member) in distinct.take(MOST_WAYS + 1).enumerate() {
        let place = round * count + slot;
        while values.len() <= place {
            values.push(None);
        }
        values[place] = Some(symbols.intern(member));
    }
}
