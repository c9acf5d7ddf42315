//! Finds the best reading of a part in which some task has a `where`.
//!
//! An instance may skip events, and each choice of them has other totals, so a whole chart can have a node for every
//! subset. Three cheaper steps come first, and most often leave it nothing to do:
//!
//! 1. A [loose](Manner::Loose) chart shows which rows no instance could own, such as hits that add up to too little.
//! 2. A contest that one of the leader's instances wholly owns is settled.
//! 3. The other contests are packed from instances that [skip nothing](Manner::Unbroken).

use super::chart::{Kind, Manner};
use super::solver::Solver;
use super::window::{Claim, Finding, Window};
use crate::context::Context;
use crate::storage::refill;

/// With more rows in dispute, a reading that owns them all is not compared with others that have fewer instances.
const FEW: usize = 10;

/// What is known of the contest that a row leads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Contest {
    Unmet,
    OwnedBy(u32),
    Disputed,
}

impl Solver {
    /// The same as [`Self::find_by_chart`]. The chart that it leaves is the loose one.
    pub(super) fn find_with_provisos(&mut self, window: Window, cx: Context) -> Option<u32> {
        self.chart.build(window, Manner::Loose, &[], cx);
        self.find_by_leader(window, cx);
        self.find_disputed_rows(window);
        let count = self.is_disputed.iter().filter(|&&is_disputed| is_disputed).count();
        if count == 0 {
            return None;
        }
        let mut chart = std::mem::take(&mut self.exact_chart);
        self.by_leader.clone_from(&self.finding);
        let mut is_sure = false;
        for manner in [Manner::Unbroken, Manner::Exact] {
            if manner == Manner::Exact && count > FEW && self.first_left_out().is_none() {
                break;
            }
            chart.build(window, manner, &self.is_disputed, cx);
            self.packed.reset(window.len());
            if !self.packer.pack(&mut chart, window, cx.settings.beam) {
                continue;
            }
            self.paths.follow(&self.packer.chosen, &chart, window, cx, &mut self.packed);
            add_settled(&self.by_leader, &self.is_disputed, &mut self.packed);
            is_sure = manner == Manner::Exact && self.packer.doubted_at.or(chart.pruned_at).is_none();
            if is_sure || self.packed.merit() > self.finding.merit() {
                std::mem::swap(&mut self.packed, &mut self.finding);
            }
        }
        self.exact_chart = chart;
        if is_sure { None } else { self.first_left_out() }
    }

    /// Marks the rows that an instance might own, in the contests that the leader has not settled.
    fn find_disputed_rows(&mut self, window: Window) {
        let (chart, owners) = (&mut self.chart, &self.finding.owners);
        if chart.pruned_at.is_some() {
            self.is_disputed.clear();
            self.is_disputed.extend(window.moments().map(|moment| window.uses.takes(moment)));
            return;
        }
        refill(&mut self.is_disputed, window.len(), false);
        refill(&mut self.contests, window.len(), Contest::Unmet);
        for edge in chart.edges.iter().filter(|edge| edge.is_useful && matches!(edge.kind, Kind::Take(_))) {
            self.is_disputed[edge.row as usize] = true;
            let contest = &mut self.contests[chart.contests.find(edge.row) as usize];
            *contest = match (*contest, owners[edge.row as usize]) {
                (Contest::Unmet, Some(claim)) => Contest::OwnedBy(claim.instance),
                (Contest::OwnedBy(instance), Some(claim)) if instance == claim.instance => *contest,
                _ => Contest::Disputed,
            };
        }
        for (row, is_disputed) in (0..).zip(&mut self.is_disputed) {
            *is_disputed &= self.contests[chart.contests.find(row) as usize] == Contest::Disputed;
        }
    }

    fn first_left_out(&self) -> Option<u32> {
        let mut rows = self.finding.owners.iter().zip(&self.is_disputed);
        rows.position(|(owner, &is_disputed)| is_disputed && owner.is_none()).map(|row| row as u32)
    }
}

/// Adds to `finding` those of the leader's instances that are not in dispute.
fn add_settled(by_leader: &Finding, is_disputed: &[bool], finding: &mut Finding) {
    for (row, claim) in by_leader.owners.iter().enumerate() {
        let Some(claim) = claim.filter(|_| !is_disputed[row]) else { continue };
        let found = &by_leader.instances[claim.instance as usize];
        let instance =
            finding.owners[found.first as usize].map_or(finding.instances.len() as u32, |first| first.instance);
        if found.first as usize == row {
            finding.instances.push(found.clone());
        }
        finding.owners[row] = Some(Claim { instance, ..claim });
    }
}
