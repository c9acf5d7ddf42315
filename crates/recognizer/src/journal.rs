//! The events that still matter to a game's recognizer, as they came.
//!
//! A row has meaning only under the pack that made it. With its event, another pack can read it again.

use behaviorc_events::{Event, Name};
use behaviorc_grammar::TaskId;
use serde::{Deserialize, Serialize};

use crate::decisions::Instances;
use crate::explain::Part;
use crate::moment::{InstanceId, Stamp};
use crate::symbols::{Symbols, Value};

#[derive(Clone, Debug, Default)]
pub(crate) struct Journal {
    /// In order.
    entries: Vec<Entry>,
    /// For each entry in turn, its verb, and then each field's name and value.
    words: Vec<Value>,
    /// Each event that came too soon to begin a task that starts with `!`, with that task.
    barred: Vec<(usize, TaskId)>,
    /// The final instances that begin at an entry.
    finals: Vec<InstanceId>,
    /// The same, for those that the host has been told were abandoned for good.
    buried: Vec<InstanceId>,
    /// How many of the lane's final instances it has taken note of.
    pub noted: usize,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    stamp: Stamp,
    /// Where its words start, and how many they are.
    words: (usize, usize),
    /// The first position of the final instance that has it as a member, or else its own.
    holder: usize,
    is_marked: bool,
}

/// One entry, spelled out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Logged {
    pub position: usize,
    pub event: Event,
    pub holder: usize,
    pub barred: Vec<TaskId>,
    /// The tasks of the final instances that begin with it.
    pub finals: Vec<TaskId>,
    /// The same, for those that were abandoned for good.
    pub buried: Vec<TaskId>,
    /// Whether an instance may yet own it, or its holder. If not, it is only there to be seen.
    pub is_offered: bool,
    /// Those that it has had in goals that are still open.
    pub parts: Vec<Part>,
}

/// The positions of the events that a lane has not done with. The last two lists are in order.
#[derive(Default)]
pub(crate) struct Pending {
    pub all: Vec<usize>,
    pub offered: Vec<usize>,
    pub parts: Vec<(usize, Part)>,
}

impl Journal {
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Once it is warm, this allocates nothing.
    #[inline]
    pub(crate) fn add(
        &mut self,
        event: &Event,
        stamp: Stamp,
        barred: impl Iterator<Item = TaskId>,
        symbols: &mut Symbols,
    ) {
        let start = self.words.len();
        self.words.push(symbols.intern(&event.action));
        for (field, value) in event.fields() {
            self.words.extend([symbols.intern(field), symbols.intern(value)]);
        }
        self.entries.push(Entry {
            stamp,
            words: (start, self.words.len() - start),
            holder: stamp.position,
            is_marked: false,
        });
        self.barred.extend(barred.map(|task| (stamp.position, task)));
    }

    /// Adds an entry that was saved.
    pub(crate) fn add_logged(&mut self, logged: &Logged, symbols: &mut Symbols) {
        let Logged { position, event, .. } = logged;
        self.add(event, Stamp { time: event.time, position: *position }, logged.barred.iter().copied(), symbols);
        self.finals.extend(logged.finals.iter().map(|&task| InstanceId { first: *position, task }));
        self.buried.extend(logged.buried.iter().map(|&task| InstanceId { first: *position, task }));
        if let Some(entry) = self.entries.last_mut() {
            entry.holder = logged.holder.min(*position);
        }
    }

    fn place(&self, position: usize) -> Option<usize> {
        self.entries.binary_search_by_key(&position, |entry| entry.stamp.position).ok()
    }

    pub(crate) fn has(&self, position: usize) -> bool {
        self.place(position).is_some()
    }

    /// Takes note of the lane's final `instances` that are new to it.
    pub(crate) fn note_finals(&mut self, instances: &Instances) {
        self.note_holders(instances, self.noted);
        for settled in instances.list.iter().skip(self.noted) {
            if self.has(settled.id.first) {
                self.finals.push(settled.id);
            }
        }
        self.noted = instances.list.len();
    }

    /// Notes what holds the members of `instances`, which can grow no more, after the first so many that are `known`.
    pub(crate) fn note_holders(&mut self, instances: &Instances, known: usize) {
        for settled in instances.list.iter().skip(known) {
            for member in instances.members_of(settled) {
                if let Some(place) = self.place(member.position) {
                    self.entries[place].holder = self.entries[place].holder.min(settled.id.first);
                }
            }
        }
    }

    pub(crate) fn note_buried(&mut self, ids: &[InstanceId]) {
        for id in ids {
            if self.has(id.first) {
                self.buried.push(*id);
            }
        }
    }

    /// The positions of its last `count` entries, from `first` on.
    pub(crate) fn since(&self, first: usize, count: usize) -> impl Iterator<Item = usize> {
        self.entries.iter().rev().map(|entry| entry.stamp.position).take_while(move |&own| own >= first).take(count)
    }

    /// Spares the entry at `position` from the next [sweep](Self::sweep).
    pub(crate) fn keep(&mut self, position: usize) {
        if let Some(place) = self.place(position) {
            self.entries[place].is_marked = true;
        }
    }

    /// Drops every entry but those that have been kept, and those inside an instance that begins at one that stays.
    pub(crate) fn sweep(&mut self) {
        for at in 0..self.entries.len() {
            let Entry { stamp, holder, is_marked, .. } = self.entries[at];
            // A holder is seldom far back.
            let near = at.saturating_sub(stamp.position - holder);
            if !is_marked
                && let Ok(place) = self.entries[near..at].binary_search_by_key(&holder, |entry| entry.stamp.position)
            {
                self.entries[at].is_marked = self.entries[near + place].is_marked;
            }
        }
        let mut end = 0;
        self.entries.retain_mut(|entry| {
            if entry.is_marked {
                let (start, count) = entry.words;
                self.words.copy_within(start..start + count, end);
                (entry.words.0, end) = (end, end + count);
            }
            std::mem::take(&mut entry.is_marked)
        });
        self.words.truncate(end);
        let has = |position| self.entries.binary_search_by_key(&position, |entry| entry.stamp.position).is_ok();
        self.barred.retain(|&(position, _)| has(position));
        for ids in [&mut self.finals, &mut self.buried] {
            ids.retain(|id| has(id.first));
            ids.sort_unstable();
            ids.dedup();
        }
    }

    pub(crate) fn mark(&self, symbols: &mut Symbols) {
        self.words.iter().for_each(|&word| symbols.mark(word));
    }

    /// The entries that are `pending`, and those that belong with them.
    pub(crate) fn spell(mut self, pending: &Pending, symbols: &Symbols) -> Vec<Logged> {
        pending.all.iter().for_each(|&position| self.keep(position));
        self.sweep();
        let mut all: Vec<Logged> = Vec::new();
        for &Entry { stamp: Stamp { time, position }, words: (start, count), holder, .. } in &self.entries {
            let name = |at: usize| -> Name { symbols.get(self.words[start + at]).clone() };
            let event = Event::new(time, name(0), (1..count).step_by(2).map(|at| (name(at), name(at + 1))));
            let is_offered = if holder == position {
                pending.offered.binary_search(&position).is_ok()
            } else {
                self.place(holder).is_some_and(|place| all[place].is_offered)
            };
            let barred = self.barred[self.barred.partition_point(|own| own.0 < position)..].iter();
            let tasks_of = |ids: &[InstanceId]| {
                let from_here = ids[ids.partition_point(|id| id.first < position)..].iter();
                from_here.take_while(|id| id.first == position).map(|id| id.task).collect()
            };
            let parts = pending.parts[pending.parts.partition_point(|own| own.0 < position)..].iter();
            all.push(Logged {
                position,
                event,
                holder,
                barred: barred.take_while(|own| own.0 == position).map(|own| own.1).collect(),
                finals: tasks_of(&self.finals),
                buried: tasks_of(&self.buried),
                is_offered,
                parts: parts.take_while(|own| own.0 == position).map(|own| own.1).collect(),
            });
        }
        all
    }

    pub(crate) fn bytes(&self) -> usize {
        self.entries.capacity() * size_of::<Entry>() + self.words.capacity() * size_of::<Value>()
    }
}
