//! A session's labels as a page has them, and how they are matched with a file that may have changed since.

use std::collections::VecDeque;

use behaviorc_events::{Event, Label, Name, Session};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

/// The `Submission` of page/src/work.js. Drafts are stored in this form.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Labels {
    /// Which events the page has: their [`keys`].
    pub keys: Vec<u32>,
    /// The [`revision`] of those events, when the page read them or last saved them.
    pub base: String,
    /// Each one's `task` and `act` cells.
    pub tasks: Vec<String>,
    pub acts: Vec<String>,
    /// Whether its annotator has said that it is finished.
    pub finished: bool,
    /// Where the labels that the annotator began from came from, in words.
    pub origin: String,
}

/// A page's labels, for the events that the session has now.
pub(super) struct Merged {
    pub tasks: Vec<Label>,
    pub acts: Vec<String>,
    /// Where the page's events now are, of those that are still there.
    pub kept: Vec<usize>,
    /// Why saving these would undo someone else's change, if it would.
    pub conflict: Option<String>,
}

impl Labels {
    pub(super) fn are_well_formed(&self) -> bool {
        self.tasks.len() == self.keys.len()
            && self.acts.len() == self.keys.len()
            && !self.tasks.iter().chain(&self.acts).any(|cell| cell.contains(char::is_control))
    }

    /// An event that the page does not have keeps what `session` says of it.
    pub(super) fn merged_with(&self, session: &Session) -> Merged {
        let mut places = FxHashMap::<u32, VecDeque<usize>>::default();
        for (position, key) in keys(session).into_iter().enumerate() {
            places.entry(key).or_default().push_back(position);
        }
        let mut found: Vec<Option<usize>> =
            self.keys.iter().map(|key| places.get_mut(key).and_then(VecDeque::pop_front)).collect();
        let gone = found.iter().filter(|position| position.is_none()).count();
        fill_gaps(&mut found, session.events.len());

        let (mut tasks, mut acts, mut kept) = (session.labels.clone(), acts(session), Vec::new());
        for ((position, task), act) in found.into_iter().zip(&self.tasks).zip(&self.acts) {
            if let Some(position) = position {
                tasks[position] = Label::parse(task, Name::new);
                acts[position].clone_from(act);
                kept.push(position);
            }
        }
        let conflict = if gone > 0 {
            Some(format!("{gone} of this session's {} events have been changed or removed", self.keys.len()))
        } else if revision(session, &kept) != self.base {
            Some("this session's labels have been changed".to_owned())
        } else {
            None
        };
        Merged { tasks, acts, kept, conflict }
    }
}

/// A run of events that were not found, where the session has just as many others, has been edited in place.
fn fill_gaps(found: &mut [Option<usize>], events: usize) {
    let taken: FxHashSet<usize> = found.iter().flatten().copied().collect();
    let (mut start, mut from) = (0, 0);
    for end in 0..=found.len() {
        let Some(to) = found.get(end).copied().unwrap_or(Some(events)) else { continue };
        if to.checked_sub(from) == Some(end - start) && (from..to).all(|position| !taken.contains(&position)) {
            found[start..end].iter_mut().zip(from..).for_each(|(own, position)| *own = Some(position));
        }
        (start, from) = (end + 1, to + 1);
    }
}

/// A number for each event, which stays the same whatever is added around it. Twins are told apart by their order.
pub(super) fn keys(session: &Session) -> Vec<u32> {
    let key = |event: &Event| {
        let mut digest = Xxh3::new();
        if session.timed {
            digest.update(&event.time.micros().to_le_bytes());
        }
        for value in [Some(&event.action), event.actor(), event.object(), event.target(), event.text()] {
            digest.update(&value.map_or(0, |value| value.key().0).to_le_bytes());
        }
        digest.digest() as u32
    };
    session.events.iter().map(key).collect()
}

/// Changes whenever the labels or acts of the events at `positions` do.
pub(super) fn revision(session: &Session, positions: &[usize]) -> String {
    let mut digest = Xxh3::new();
    for &position in positions {
        let act = session.events[position].act().map_or("", Name::as_str);
        digest.update(format!("{}\n{act}\n", cell(&session.labels[position])).as_bytes());
    }
    format!("{:016x}", digest.digest())
}

pub(super) fn acts(session: &Session) -> Vec<String> {
    session.events.iter().map(|event| event.act().map_or("", Name::as_str).to_owned()).collect()
}

/// `label`, as a `task` cell.
pub(super) fn cell(label: &Label) -> String {
    match label.path() {
        Some(path) => path.iter().map(Name::as_str).collect::<Vec<_>>().join("/"),
        None => "?".to_owned(),
    }
}
