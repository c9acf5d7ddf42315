//! Lets go of the values, answers and journal entries that nothing refers to any more.

use super::{Lane, objects};
use crate::decisions::Instances;
use crate::journal::Journal;
use crate::model::Model;
use crate::symbols::{Symbols, Value, Values};
use crate::walk::Visitor;

#[derive(Clone)]
pub(super) struct Sweeper {
    /// How many values and answers, and how many journal entries, there may be before the next sweep of each.
    values_at: usize,
    entries_at: usize,
    /// The positions of the events that the last sweep met.
    positions: Vec<usize>,
}

impl Default for Sweeper {
    fn default() -> Self {
        Self { values_at: 512, entries_at: 128, positions: Vec::new() }
    }
}

/// Sweeps are far enough apart to cost little for each thing. A `bound` moves in big steps, and only up, so that a steady
/// game soon has all the room that it will need.
fn raise(bound: &mut usize, left: usize, visited: usize) {
    *bound = (*bound).max((left + left.max(visited / 4)).next_power_of_two());
}

impl Lane {
    #[inline]
    pub(super) fn sweep_if_due(&mut self, model: &Model) {
        if self.journal.as_ref().is_some_and(|journal| journal.len() >= self.sweeper.entries_at) {
            self.sweep_journal(model);
        }
        if self.symbols.len() + self.host.answers.get_mut().len() >= self.sweeper.values_at {
            self.sweep_values(model);
        }
    }

    /// It looks only at what is undecided, and so takes no longer for a host that keeps a long reading.
    fn sweep_journal(&mut self, model: &Model) {
        let Some(journal) = &mut self.journal else { return };
        let positions = &mut self.sweeper.positions;
        positions.clear();
        journal.note_finals(&self.state.decisions.instances);
        Finder { journal, positions }.core(&mut self.state.core);
        positions.extend(self.goals.iter().flat_map(|goals| goals.parts()).map(|(position, _)| position));
        positions.extend(self.state.core.offered(journal, model.settings()));
        positions.iter().for_each(|&position| journal.keep(position));
        journal.sweep();
        raise(&mut self.sweeper.entries_at, journal.len(), positions.len());
    }

    fn sweep_values(&mut self, model: &Model) {
        let positions = &mut self.sweeper.positions;
        positions.clear();
        let mut marker = Marker { symbols: &mut self.symbols, positions, visited: 0 };
        marker.state(&mut self.state);
        if let Some(goals) = &self.goals {
            goals.each_values(|values| marker.values(&mut values.clone()));
        }
        let visited = marker.visited;
        if let Some(journal) = &self.journal {
            journal.mark(&mut self.symbols);
        }
        (0..objects(model).len()).for_each(|object| self.symbols.mark(Value::at(object)));
        self.symbols.sweep();

        let answers = self.host.answers.get_mut();
        if !answers.is_empty() {
            positions.extend(self.goals.iter().flat_map(|goals| goals.parts()).map(|(position, _)| position));
            positions.sort_unstable();
            let is_logged = |position| self.journal.as_ref().is_some_and(|journal| journal.has(position));
            answers.retain(|&(position, _), _| positions.binary_search(&position).is_ok() || is_logged(position));
        }
        raise(&mut self.sweeper.values_at, self.symbols.len() + answers.len(), visited);
    }
}

/// Finds the events that an engine has not done with.
struct Finder<'a> {
    journal: &'a mut Journal,
    positions: &'a mut Vec<usize>,
}

impl Visitor for Finder<'_> {
    const MINDS_ORDER: bool = false;
    const MINDS_SKETCH: bool = false;

    fn values(&mut self, _: &mut Values) {}

    fn note_position(&mut self, position: usize) {
        self.positions.push(position);
    }

    fn note_member(&mut self, position: usize) {
        self.positions.push(position);
    }

    fn note_seen(&mut self, position: usize) {
        self.positions.push(position);
    }

    fn note_instances(&mut self, instances: &Instances) {
        self.journal.note_holders(instances, 0);
    }
}

struct Marker<'a> {
    symbols: &'a mut Symbols,
    positions: &'a mut Vec<usize>,
    visited: usize,
}

impl Visitor for Marker<'_> {
    const MINDS_ORDER: bool = false;

    fn values(&mut self, values: &mut Values) {
        self.visited += 1;
        for &value in values.iter().flatten() {
            self.symbols.mark(value);
        }
    }

    fn note_position(&mut self, position: usize) {
        self.positions.push(position);
    }

    fn note_seen(&mut self, position: usize) {
        self.positions.push(position);
    }
}
