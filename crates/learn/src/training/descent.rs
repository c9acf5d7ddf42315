//! AdaGrad, with the weights averaged over every update.

use std::ops::Range;

use behaviorc_recognizer::weighted::Table;

use super::dropout::Dropout;

/// What the sums of squared gradients start from.
const DAMPING: f32 = 0.1;

pub(super) struct Descent {
    pub table: Table,
    /// The features that the present example goes without.
    pub dropout: Dropout,
    rate: f32,
    /// For each weight: the sum of its squared gradients, and the sum of its changes, each times when it was made.
    pasts: Vec<[f32; 2]>,
    /// For each row, the sum of the squared gradients of the weights that move together.
    joint_squares: Vec<f32>,
    clock: f32,
}

impl Descent {
    /// Starts from `table`.
    pub(super) fn new(table: Table, rate: f32) -> Self {
        let (pasts, joint_squares) = (vec![[DAMPING, 0.0]; table.cells.len()], vec![DAMPING; table.cells.len()]);
        Self { table, dropout: Dropout::default(), rate, pasts, joint_squares, clock: 0.0 }
    }

    /// Moves the weight in `column` of the row of `feature` against `gradient`.
    pub(super) fn update(&mut self, feature: u64, column: usize, gradient: f32) {
        if self.dropout.keeps(feature) {
            let cell = self.table.place(feature) + column;
            let change = step(&mut self.pasts[cell][0], gradient);
            self.change(cell, change);
        }
    }

    /// Moves all the weights in `columns` as if they shared a part, whose gradient this is.
    pub(super) fn update_together(&mut self, feature: u64, columns: Range<usize>, gradient: f32) {
        if self.dropout.keeps(feature) {
            let row = self.table.place(feature);
            let change = step(&mut self.joint_squares[row], gradient);
            columns.for_each(|column| self.change(row + column, change));
        }
    }

    fn change(&mut self, cell: usize, step: f32) {
        self.pasts[cell][1] += self.clock * self.rate * step;
        self.table.cells[cell] += self.rate * step;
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

fn step(squares: &mut f32, gradient: f32) -> f32 {
    *squares += gradient * gradient;
    -gradient / squares.sqrt()
}
