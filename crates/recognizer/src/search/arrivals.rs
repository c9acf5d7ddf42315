//! The events that wait in a queue, compressed end to end.
//!
//! In a crowd, most of what waits is events that nothing holds yet. Compressed, one takes a sixth of the room of a moment,
//! so a group's events are in a few lines of the processor's cache. They become moments while the group is judged.

use behaviorc_events::Time;
use behaviorc_grammar::FilterId;

use crate::moment::{Moment, Place, Stamp};
use crate::symbols::Value;

/// The words before an event's filters and values: its time and its position, in halves, and how many of each it has.
const HEAD: usize = 6;

/// Room for a few events, so that a short task needs no more.
const FIRST_ROOM: usize = 8 * HEAD;

#[derive(Clone, Debug, Default)]
pub(crate) struct Arrivals {
    words: Vec<u32>,
    count: usize,
}

impl Arrivals {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.count
    }

    pub(crate) fn bytes(&self) -> usize {
        self.words.capacity() * size_of::<u32>()
    }

    /// Whether `moment` is no more than its event.
    #[inline]
    pub(super) fn can_hold(moment: &Moment) -> bool {
        matches!(moment.place, Place::Free) && moment.spent.is_empty()
    }

    #[inline]
    pub(super) fn add(&mut self, moment: &Moment) {
        debug_assert!(Self::can_hold(moment));
        let (time, position) = (moment.time().micros() as u64, moment.position() as u64);
        let (filters, values) = (&*moment.filters, &*moment.values);
        if self.words.capacity() == 0 {
            self.words.reserve(FIRST_ROOM);
        }
        let head: [u64; HEAD] = [time, time >> 32, position, position >> 32, filters.len() as u64, values.len() as u64];
        self.words.extend(head.map(|word| word as u32));
        self.words.extend(filters.iter().map(|filter| filter.0));
        self.words.extend(values.iter().map(|&value| Value::to_word(value)));
        self.count += 1;
    }

    /// Takes all of `other`'s events.
    pub(super) fn absorb(&mut self, other: &mut Self) {
        self.words.append(&mut other.words);
        self.count += std::mem::take(&mut other.count);
    }

    /// Moves its events to `moments`.
    #[inline]
    pub(super) fn deliver(&mut self, moments: &mut Vec<Moment>) {
        let start = moments.len();
        moments.resize_with(start + self.count, Moment::default);
        let mut words = &self.words[..];
        for moment in &mut moments[start..] {
            expand(&mut words, moment);
        }
        self.words.clear();
        self.count = 0;
    }

    /// Calls `visit` with a copy of each event.
    pub(crate) fn each(&self, mut visit: impl FnMut(&mut Moment)) {
        let mut words = &self.words[..];
        for _ in 0..self.count {
            let mut moment = Moment::default();
            expand(&mut words, &mut moment);
            visit(&mut moment);
        }
    }
}

/// Takes the first event off `words`, and fills in the blank `moment` with it.
#[inline]
fn expand(words: &mut &[u32], moment: &mut Moment) {
    let Some((&[time, time_high, position, position_high, filters, values], rest)) = words.split_first_chunk() else {
        return;
    };
    let whole = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
    let (filters, rest) = rest.split_at(filters as usize);
    let (values, rest) = rest.split_at(values as usize);
    let time = Time::from_micros(whole(time, time_high) as i64);
    moment.stamp = Stamp { time, position: whole(position, position_high) as usize };
    for &filter in filters {
        moment.filters.push(FilterId(filter));
        moment.filter_bits |= FilterId(filter).bit();
    }
    moment.values.extend(values.iter().map(|&word| Value::of_word(word)));
    *words = rest;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_comes_out_as_it_went_in() {
        let stamp = Stamp { time: Time::from_micros(-5_000_000_000), position: usize::MAX - 1 };
        let values = [None, Some(Value::at(0)), Some(Value::at(70_000))].into_iter().collect();
        let filters = [FilterId(1), FilterId(66)].into_iter().collect();
        let event = Moment { stamp, filters, filter_bits: 0b110, values, ..Moment::default() };
        let (mut arrivals, mut moments) = (Arrivals::default(), Vec::new());
        arrivals.add(&Moment::default());
        arrivals.add(&event);
        arrivals.deliver(&mut moments);
        assert_eq!(format!("{moments:?}"), format!("{:?}", [Moment::default(), event]));
        assert_eq!(arrivals.len(), 0);
    }
}
