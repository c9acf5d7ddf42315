//! Makes a row of an event: the filters that it passes, and the values that those filters' patterns join.

use behaviorc_events::{Event, Name};
use behaviorc_grammar::Field;
use rustc_hash::FxHashSet;

use crate::model::Model;
use crate::moment::{Moment, Stamp};
use crate::step::MOST_WAYS;
use crate::symbols::{Symbols, Values};

#[inline]
pub(crate) fn row(event: &Event, stamp: Stamp, model: &Model, symbols: &mut Symbols) -> Moment {
    let mut moment = Moment { stamp, ..Moment::default() };
    model.grammar().filters().find(event, &mut moment.filters);
    fill_values(&mut moment, event, model, symbols);
    moment
}

/// Fills in what follows from the row's filters.
#[inline]
pub(crate) fn fill_values(moment: &mut Moment, event: &Event, model: &Model, symbols: &mut Symbols) {
    if moment.filters.is_empty() {
        return;
    }
    // A token that no task uses has a filter too.
    moment.filters.retain(|filter| model.plan().filter(filter).highest > 0);
    moment.filters.sort_unstable();
    for filter in &moment.filters {
        moment.filter_bits |= filter.bit();
        for &slot in &model.plan().filter(*filter).slots {
            while moment.values.len() <= slot {
                moment.values.push(None);
            }
            if moment.values[slot].is_none() {
                let slots = model.grammar().slots();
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
