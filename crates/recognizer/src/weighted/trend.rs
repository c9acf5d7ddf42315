//! How the values of the link fields run on, in an instance and around an item.
//!
//! One stray value, such as an opponent's tackle, seldom ends an instance. A change that lasts often does.

use serde::{Deserialize, Serialize};

use super::item::Links;
use super::{Item, Schema, Span, duration, magnitude};

/// How many items on each side a trend is drawn from.
const WINDOW: usize = 12;

/// For each link field, the value that most of an instance's items have had, by Boyer and Moore's vote.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Usual {
    pub values: Links,
    leads: [u8; Schema::MOST_LINKS],
}

impl Usual {
    pub(super) fn after(mut self, links: &Links) -> Self {
        for ((usual, lead), &value) in self.values.iter_mut().zip(&mut self.leads).zip(links) {
            if value == 0 {
                continue;
            }
            if *lead == 0 {
                *usual = value;
            }
            *lead = if *usual == value { lead.saturating_add(1) } else { *lead - 1 };
        }
        self
    }
}

/// How an item's value of one link field stands to those of the items after it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trend {
    pub link: usize,
    pub ahead: Support,
}

/// How far the items on one side agree with it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Support {
    /// How many in a row do, roughly.
    pub run: u32,
    /// What share of them do, in quarters.
    pub share: u32,
    /// For how long those that do are in the majority, roughly.
    pub hold: u32,
}

impl Support {
    /// `items` are in order from the nearest.
    pub(super) fn of<'a>(own: &Span, link: usize, items: impl Iterator<Item = &'a Item>) -> Self {
        let (mut run, mut agreeing, mut seen, mut is_held, mut until) = (0, 0, 0, true, own.start);
        for other in items.take(WINDOW).map(|item| &item.span).filter(|other| other.links[link] != 0) {
            seen += 1;
            agreeing += u32::from(other.links[link] == own.links[link]);
            run += u64::from(agreeing == seen);
            is_held &= 2 * (agreeing + 1) > seen;
            if is_held {
                until = other.start;
            }
        }
        let hold = duration((until - own.start).max(own.start - until));
        Self { run: magnitude(run), share: (4 * agreeing + seen / 2).checked_div(seen).unwrap_or(5), hold }
    }
}
