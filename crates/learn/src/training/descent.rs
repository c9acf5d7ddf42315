//! AdaGrad, with the weights averaged over every update.

use behaviorc_recognizer::weighted::Table;

use super::dropout::Dropout;

const RATE: f32 = 0.04;

pub(super) struct Descent {
    pub table: Table,
    /// The features that the present example goes without.
    pub dropout: Dropout,
    /// For each weight: the sum of its squared gradients, and the sum of its changes, each times when it was made.
    pasts: Vec<[f32; 2]>,
    clock: f32,
}

impl Descent {
    pub(super) fn new(table: Table) -> Self {
        Self { pasts: vec![[0.1, 0.0]; table.cells.len()], table, clock: 0.0, dropout: Dropout::default() }
    }

    /// Moves the weight in `column` of the row of `feature` against `gradient`.
    pub(super) fn update(&mut self, feature: u64, column: usize, gradient: f32) {
        if !self.dropout.keeps(feature) {
            return;
        }
        let cell = self.table.place(feature) + column;
        let [squares, dated_changes] = &mut self.pasts[cell];
        *squares += gradient * gradient;
        let change = -RATE * gradient / squares.sqrt();
        *dated_changes += self.clock * change;
        self.table.cells[cell] += change;
    }

    /// Marks the end of one example.
    pub(super) fn tick(&mut self) {
        self.clock += 1.0;
    }

    pub(super) fn averaged(mut self) -> Table {
        self.table
            .cells
            .iter_mut()
            .zip(self.pasts)
            .for_each(|(weight, [_, dated])| *weight -= dated / self.clock.max(1.0));
        self.table
    }
}
