//! Chooses the best instances that a chart allows, one contest at a time.
//!
//! A *hypothesis* is a way to share out the rows so far. All that matters to its future is how many instances it has
//! on each node, so of those that agree on that only the best goes on. Every instance that it begins must finish, and
//! so a hypothesis is judged by what it has lost: the rows that it left out.

use std::ops::Range;

use super::chart::{Chart, Edge, Kind};
use super::window::Window;
use crate::moment::Tally;

/// The work allowed for each unit of `beam`, to start with and for each row. Copying one token costs 1.
const FIRST_ALLOWANCE: usize = 16 * 1024;
const ROW_ALLOWANCE: usize = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct Packer {
    /// The edges that were chosen, in order of row within each contest. Every useful spawn is among them.
    pub chosen: Vec<u32>,
    /// The first row of a contest in which a reading that was dropped might have owned more.
    pub doubted_at: Option<u32>,
    /// The useful choices, each with its contest, in that order.
    choices: Vec<(u32, u32)>,
    /// The rows of the present contest.
    rows: Vec<Row>,
    beam: Layer,
    next: Layer,
    /// Each edge that a hypothesis took, with the entry for the one that it took before.
    trail: Vec<(u32, Option<u32>)>,
    allowance: usize,
}

#[derive(Clone, Debug)]
struct Row {
    number: u32,
    choices: Range<usize>,
    worth: Tally,
    /// Whether it can begin an instance that needs nothing more. Then leaving it out gains nothing.
    is_free_gain: bool,
    /// Whether it can only be taken as an instance's first member.
    must_begin: bool,
    /// How many of the later rows can finish an instance.
    finishes_after: u32,
}

/// The hypotheses after one row.
#[derive(Clone, Debug, Default)]
struct Layer {
    hypotheses: Vec<Hypothesis>,
    tokens: Vec<Token>,
}

/// So many instances on one node. A hypothesis lists the most recently active last.
#[derive(Clone, Copy, Debug)]
struct Token {
    node: u32,
    count: u32,
}

#[derive(Clone, Debug, Default)]
struct Hypothesis {
    cost: Cost,
    /// Breaks ties: lower if the earliest row on which two differ is owned, and then if its choices came first.
    order: (u32, u32),
    tokens: Range<usize>,
    digest: u64,
    /// How many of its instances are unfinished.
    debts: u32,
    /// Its last entry in the trail, and an edge that is yet to be entered there.
    trail: Option<u32>,
    edge: Option<u32>,
}

/// It only ever rises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    loss: Tally,
    /// How many more instances it has begun than there have been rows that must begin one. So a reading that could
    /// not be bettered costs nothing at all.
    instances: i32,
    /// How many steps have been assumed by the instances that can take no more.
    assumed: u32,
}

/// How one pass over a contest went.
struct Pass {
    cost: Cost,
    trail: Option<u32>,
    /// The lowest cost of any hypothesis that there was no room for.
    dropped: Option<Cost>,
}

impl Packer {
    /// False if the chart is too tangled to pack within `beam`.
    pub(crate) fn pack(&mut self, chart: &mut Chart, window: Window, beam: usize) -> bool {
        self.chosen.clear();
        self.choices.clear();
        self.doubted_at = None;
        self.allowance =
            ROW_ALLOWANCE.saturating_mul(window.len()).saturating_add(FIRST_ALLOWANCE).saturating_mul(beam);
        for (number, edge) in (0..).zip(&chart.edges) {
            if edge.is_useful && matches!(edge.kind, Kind::Take(_) | Kind::Spawn) {
                self.choices.push((chart.contests.find(edge.row), number));
            }
        }
        self.choices.sort_unstable_by_key(|&(contest, edge)| u64::from(contest) << 32 | u64::from(edge));
        let mut start = 0;
        while let Some(&(contest, _)) = self.choices.get(start) {
            let end = start + self.choices[start..].iter().take_while(|&&(own, _)| own == contest).count();
            if window.resumed.is_empty() && self.is_one_path(start..end, chart) {
                self.chosen.extend(self.choices[start..end].iter().map(|&(_, edge)| edge));
            } else if !self.pack_contest(start..end, chart, window, beam) {
                return false;
            }
            start = end;
        }
        true
    }

    /// Whether one instance can make all of the contest's choices, and then stop. There is then nothing to choose.
    #[inline]
    fn is_one_path(&self, choices: Range<usize>, chart: &Chart) -> bool {
        let mut last: Option<&Edge> = None;
        for &(_, number) in &self.choices[choices] {
            let edge = &chart.edges[number as usize];
            if last.is_some_and(|last| last.row == edge.row)
                || edge.from != last.map(|last| chart.drift(last.to, edge.row))
            {
                return false;
            }
            last = Some(edge);
        }
        last.is_some_and(|last| chart.nodes[last.to as usize].can_stop)
    }

    fn pack_contest(&mut self, choices: Range<usize>, chart: &Chart, window: Window, beam: usize) -> bool {
        self.list_rows(choices.clone(), chart, window);
        self.trail.clear();
        let Some(mut best) = self.best_pass(chart, beam) else { return false };
        if best.dropped.is_some_and(|dropped| dropped.loss < best.cost.loss) {
            self.doubted_at.get_or_insert(self.rows[0].number);
        }
        let start = self.chosen.len();
        while let Some(entry) = best.trail {
            let (edge, earlier) = self.trail[entry as usize];
            self.chosen.push(edge);
            best.trail = earlier;
        }
        let spawns = self.choices[choices].iter().filter(|(_, edge)| chart.edges[*edge as usize].kind == Kind::Spawn);
        self.chosen.extend(spawns.map(|&(_, edge)| edge));
        self.chosen[start..].sort_unstable();
        true
    }

    /// `None` if the allowance runs out.
    fn best_pass(&mut self, chart: &Chart, beam: usize) -> Option<Pass> {
        // Most contests have a reading that costs nothing, and few hypotheses stay within that bound.
        if let Some(perfect) = self.pass(chart, beam, Some(Cost::default())) {
            return Some(perfect);
        }
        // A pass that follows one hypothesis is often proved best, and otherwise bounds the next.
        let greedy = self.pass(chart, 1, None)?;
        if beam == 1 || greedy.dropped.is_none_or(|dropped| dropped > greedy.cost) {
            return Some(greedy);
        }
        let wider = self.pass(chart, beam, Some(greedy.cost));
        if self.allowance == 0 { None } else { wider.or(Some(greedy)) }
    }

    fn list_rows(&mut self, choices: Range<usize>, chart: &Chart, window: Window) {
        self.rows.clear();
        for at in choices {
            let edge = &chart.edges[self.choices[at].1 as usize];
            if self.rows.last().is_none_or(|row| row.number != edge.row) {
                let worth = Tally::default();
                self.rows.push(Row {
                    number: edge.row,
                    choices: at..at,
                    worth,
                    is_free_gain: false,
                    must_begin: true,
                    finishes_after: 0,
                });
            }
            let last = self.rows.len() - 1;
            let row = &mut self.rows[last];
            row.choices.end = at + 1;
            if edge.kind != Kind::Spawn {
                let can_stop = chart.nodes[edge.to as usize].can_stop;
                row.worth = window.worth(edge.row);
                row.must_begin &= chart.begins_instance(edge);
                row.is_free_gain |= can_stop && edge.from.is_none();
                row.finishes_after |= u32::from(can_stop && edge.from.is_some());
            }
        }
        // So far each row has said whether it can finish one itself.
        let mut count = 0;
        for row in self.rows.iter_mut().rev() {
            // Leaving out a row that is worth nothing must not lower a cost.
            row.must_begin &= row.worth > Tally::default();
            count += std::mem::replace(&mut row.finishes_after, count);
        }
    }

    /// The best reading of the contest that a beam of `width` finds, unless there is none within `bound`.
    fn pass(&mut self, chart: &Chart, width: usize, bound: Option<Cost>) -> Option<Pass> {
        self.beam.hypotheses.clear();
        self.beam.hypotheses.push(Hypothesis::default());
        let mut dropped = None;
        for at in 0..self.rows.len() {
            self.next.hypotheses.clear();
            self.next.tokens.clear();
            for parent in 0..self.beam.hypotheses.len() {
                self.each_move(parent, at, chart, bound);
            }
            if self.allowance == 0 || self.next.hypotheses.is_empty() {
                return None;
            }
            self.select(width, &mut dropped);
            std::mem::swap(&mut self.beam, &mut self.next);
        }
        let best = self.beam.hypotheses.iter().min_by_key(|hypothesis| (hypothesis.cost, hypothesis.order))?;
        debug_assert!(best.tokens.is_empty());
        Some(Pass { cost: best.cost, trail: best.trail, dropped })
    }

    /// Tries the moves in the order in which ties are broken: the most recently active instance, a new one, and none.
    fn each_move(&mut self, parent: usize, at: usize, chart: &Chart, bound: Option<Cost>) {
        let choices = self.rows[at].choices.clone();
        let mut may_skip = !self.rows[at].is_free_gain;
        for token in self.beam.hypotheses[parent].tokens.clone().rev() {
            let node = self.beam.tokens[token].node;
            self.allowance = self.allowance.saturating_sub(choices.len() / 8);
            for choice in choices.clone() {
                let number = self.choices[choice].1;
                let edge = &chart.edges[number as usize];
                if edge.from == Some(node) {
                    may_skip &= edge.to != node;
                    self.try_move(parent, at, Some(number), chart, bound);
                }
            }
        }
        for choice in choices {
            let number = self.choices[choice].1;
            let edge = &chart.edges[number as usize];
            if edge.from.is_none() && edge.kind != Kind::Spawn {
                self.try_move(parent, at, Some(number), chart, bound);
            }
        }
        if may_skip {
            self.try_move(parent, at, None, chart, bound);
        }
    }

    fn try_move(&mut self, parent: usize, at: usize, number: Option<u32>, chart: &Chart, bound: Option<Cost>) {
        let (row, before) = (&self.rows[at], &self.beam.hypotheses[parent]);
        let edge = number.map(|number| &chart.edges[number as usize]);
        let mut cost = Cost { instances: before.cost.instances - i32::from(row.must_begin), ..before.cost };
        match edge {
            Some(edge) => cost.instances += i32::from(chart.begins_instance(edge)),
            None => cost.loss += row.worth,
        }
        if bound.is_some_and(|bound| cost > bound) || self.allowance == 0 {
            return;
        }
        self.allowance = self.allowance.saturating_sub(1 + before.tokens.len());
        let start = self.next.tokens.len();
        let mut moved = Moved {
            chart,
            row: self.rows.get(at + 1).map_or(u32::MAX, |next| next.number),
            start,
            tokens: &mut self.next.tokens,
            assumed: 0,
        };
        let mut is_possible = true;
        for token in &self.beam.tokens[before.tokens.clone()] {
            let count = token.count - u32::from(edge.is_some_and(|edge| edge.from == Some(token.node)));
            is_possible &= moved.add(token.node, count);
        }
        is_possible &= edge.is_none_or(|edge| moved.add(edge.to, 1));
        for &(_, spawn) in &self.choices[row.choices.clone()] {
            if chart.edges[spawn as usize].kind == Kind::Spawn {
                moved.add(chart.edges[spawn as usize].to, 1);
            }
        }
        let (digest, debts) = moved.sum_up();
        cost.assumed += moved.assumed;
        let order = (2 * before.order.0 + u32::from(edge.is_none()), self.next.hypotheses.len() as u32);
        let tokens = start..self.next.tokens.len();
        let new = Hypothesis { cost, order, tokens, digest, debts, trail: before.trail, edge: number };
        if is_possible && debts <= row.finishes_after && bound.is_none_or(|bound| cost <= bound) {
            self.next.hypotheses.push(new);
        } else {
            self.next.tokens.truncate(start);
        }
    }

    /// Merges the new hypotheses that have the same future, and keeps the best `width`.
    fn select(&mut self, width: usize, dropped: &mut Option<Cost>) {
        let hypotheses = &mut self.next.hypotheses;
        if hypotheses.len() > 1 {
            hypotheses.sort_unstable_by_key(|hypothesis| (hypothesis.digest, hypothesis.cost, hypothesis.order));
            hypotheses.dedup_by_key(|hypothesis| hypothesis.digest);
        }
        if hypotheses.len() > width {
            hypotheses.sort_unstable_by_key(|hypothesis| (hypothesis.cost, hypothesis.order));
            // The best with no debts is kept too, so that some hypothesis is sure to reach the end.
            let safe = hypotheses.iter().position(|hypothesis| hypothesis.debts == 0).filter(|&safe| safe >= width);
            if let Some(safe) = safe {
                hypotheses[width..=safe].rotate_right(1);
            }
            let kept = width + usize::from(safe.is_some());
            if let Some(first) = hypotheses.get(kept) {
                *dropped = Some(dropped.map_or(first.cost, |dropped| dropped.min(first.cost)));
            }
            hypotheses.truncate(kept);
        }
        hypotheses.sort_unstable_by_key(|hypothesis| hypothesis.order);
        let (mut rank, mut last) = (0, None);
        for hypothesis in hypotheses {
            rank += u32::from(last.replace(hypothesis.order.0).is_some_and(|last| last != hypothesis.order.0));
            hypothesis.order.0 = rank;
            if let Some(edge) = hypothesis.edge.take() {
                self.trail.push((edge, hypothesis.trail));
                hypothesis.trail = Some(self.trail.len() as u32 - 1);
            }
        }
    }
}

/// A new hypothesis's tokens, as they stand when `row` comes.
struct Moved<'a> {
    chart: &'a Chart,
    row: u32,
    start: usize,
    tokens: &'a mut Vec<Token>,
    /// The steps that were assumed by the instances which have left it.
    assumed: u32,
}

impl Moved<'_> {
    /// False if those instances can neither go on nor stop.
    #[inline]
    fn add(&mut self, node: u32, mut count: u32) -> bool {
        if count == 0 {
            return true;
        }
        let was_empty = !self.chart.nodes[node as usize].attempt.has_member;
        let id = self.chart.drift(node, self.row);
        let node = &self.chart.nodes[id as usize];
        if node.useful_until <= self.row {
            self.assumed += u32::from(node.assumed) * count;
            return node.can_stop || was_empty;
        }
        if let Some(at) = self.tokens[self.start..].iter().position(|token| token.node == id) {
            count += self.tokens.remove(self.start + at).count;
        }
        self.tokens.push(Token { node: id, count });
        true
    }

    /// A digest that does not depend on the tokens' order, and how many of the instances are unfinished.
    #[inline]
    fn sum_up(&self) -> (u64, u32) {
        let (mut digest, mut debts) = (0_u64, 0);
        for token in &self.tokens[self.start..] {
            digest = digest.wrapping_add(behaviorc_events::Key(token.node.into()).and(token.count.into()).0);
            let node = &self.chart.nodes[token.node as usize];
            if node.attempt.has_member && !node.can_stop {
                debts += token.count;
            }
        }
        (digest, debts)
    }
}
