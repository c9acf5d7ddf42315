//! Makes a row of an event: the filters that it passes, and the values that those filters' patterns join.

use behaviorc_events::Event;
use behaviorc_grammar::Field;

use crate::model::Model;
use crate::moment::{Moment, Stamp};
use crate::symbols::Symbols;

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
                moment.values[slot] = match &model.grammar().slots()[slot] {
                    Field::Time => Some(symbols.intern_time(moment.stamp.time)),
                    field => field.of(event).map(|name| symbols.intern(&name)),
                };
            }
        }
    }
}
