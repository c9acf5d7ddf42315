//! Decides how much of a level's best reading is final, and which moments must wait for what is still to come.
//!
//! An instance is final once it can grow no more and either nothing can take its events from it, or they are *old*:
//! `lag` later events share a value with them.

use behaviorc_events::Time;
use behaviorc_grammar::TaskId;

use super::chart::{Edge, Kind};
use super::eviction::Evictor;
use super::parts::Parts;
use super::solver::Solver;
use super::window::{Claim, Found, Window};
use crate::context::Context;
use crate::decisions::{Decisions, Doubt, Limit};
use crate::moment::{Moment, Stamp};
use crate::settings::MOST_MEMBERS;
use crate::step::Resumed;
use crate::storage::refill;

/// While another reading is gaining on an old instance, it is kept open for up to this many times `lag`.
const PATIENCE: usize = 16;

/// How far a level's moments are known, and how hard it is pressed to decide them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Occasion {
    pub level: usize,
    /// No moment that is yet to come is earlier.
    pub now: Stamp,
    /// The position of the session's latest event.
    pub latest: usize,
    pub pressure: Pressure,
    /// Attempts that began before this position have kept the levels above waiting too long.
    pub overdue_before: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pressure {
    /// The session goes on.
    None,
    /// The moments have been idle so long that all count as old.
    Idle,
    /// The same, since too many groups are active.
    Crowded,
    /// The same, and nothing may stay open.
    Evict,
    /// No more moments will come.
    End,
}

/// What becomes of one moment.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Verdict {
    pub owner: Option<Claim>,
    /// Whether what it offers is still undecided.
    pub is_held: bool,
    /// Whether an attempt that is still possible has seen it, and so it must stay to be seen again.
    pub is_seen: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Judge {
    /// For each moment.
    pub verdicts: Vec<Verdict>,
    /// The finished instances, with the places of moments for rows, and whether each is final.
    pub instances: Vec<(Found, bool)>,
    /// For each of those that is final while later moments could still join its part, what made it old.
    pub aged: Vec<Option<Limit>>,
    /// The place of each `&` event that may still begin an instance, with that task. All others are spent.
    pub spawns: Vec<(u32, TaskId)>,
    /// How many attempts stay open. They are only counted under pressure.
    pub open: usize,
    pub parts: Parts,
    pub solver: Solver,
    /// For each row: whether it is old; whether an open attempt may have it; whether its contest may yet change.
    is_old: Vec<bool>,
    is_hopeful: Vec<bool>,
    is_live: Vec<bool>,
    is_final: Vec<bool>,
    rows: Vec<Verdict>,
    /// The spawns of the part that final instances have used.
    used: Vec<(u32, TaskId)>,
    is_taken: Vec<bool>,
    is_seen: Vec<bool>,
    pub(super) evictor: Evictor,
}

impl Judge {
    pub(crate) fn judge(
        &mut self,
        moments: &[Moment],
        resumed: &[Resumed],
        occasion: Occasion,
        cx: Context,
        decisions: &mut Decisions,
    ) {
        let uses = cx.plan.level(occasion.level);
        refill(&mut self.verdicts, moments.len(), Verdict::default());
        self.instances.clear();
        self.aged.clear();
        self.spawns.clear();
        self.open = 0;
        let mut parts = std::mem::take(&mut self.parts);
        parts.split(moments, uses, occasion.pressure != Pressure::End, cx);
        let is_pressed = occasion.pressure != Pressure::None
            || occasion.overdue_before > 0
            || moments.len() > cx.settings.max_open.min(MOST_MEMBERS);
        let level = Window { all: moments, places: &[], now: occasion.now, uses, resumed };
        for part in &parts.list {
            let window = Window { places: parts.places(part), ..level };
            self.used.clear();
            let is_closed = occasion.pressure == Pressure::End || occasion.now.time > part.until;
            if is_closed {
                self.close(window, cx, decisions);
            } else {
                self.is_old.clear();
                for (&place, moment) in window.places.iter().zip(window.moments()) {
                    self.is_old.push(occasion.age(moment, parts.later[place as usize], cx.settings.lag, cx).is_some());
                }
                // Time will close a part that it can, and the levels above can wait for that.
                let is_awaited = occasion.level < cx.plan.levels() && part.until == Time::MAX;
                if is_pressed || is_awaited || self.is_old.contains(&true) {
                    self.judge_open(window, &parts, occasion, cx, decisions);
                    if occasion.pressure == Pressure::Crowded && self.is_final.contains(&true) {
                        decisions.doubts.push(Doubt { position: window.moment(0).position(), limit: Limit::MaxOpen });
                    }
                } else {
                    self.hold_all(window);
                }
            }
            for (found, &is_final) in self.solver.finding.instances.iter().zip(&self.is_final) {
                let later = parts.later[window.places[found.last as usize] as usize];
                let age = || occasion.age(window.moment(found.last), later, cx.settings.lag, cx);
                self.aged.push(if is_final && !is_closed { age() } else { None });
            }
            self.keep_part(window);
        }
        self.parts = parts;
        self.spawns.sort_unstable();
        if is_pressed && occasion.pressure != Pressure::End {
            self.evict(level, occasion, cx, decisions);
        }
    }

    /// Nothing more can join the part.
    fn close(&mut self, window: Window, cx: Context, decisions: &mut Decisions) {
        if let Some(row) = self.solver.find_best(window, cx) {
            decisions.doubts.push(Doubt { position: window.moment(row).position(), limit: Limit::Beam });
        }
        refill(&mut self.is_final, self.solver.finding.instances.len(), true);
        refill(&mut self.rows, window.len(), Verdict::default());
    }

    /// Nothing waits for the part, and none of it is old, so it need not be read yet.
    fn hold_all(&mut self, window: Window) {
        self.solver.finding.reset(window.len());
        self.rows.clear();
        for (&place, moment) in window.places.iter().zip(window.moments()) {
            self.rows.push(Verdict { owner: None, is_held: window.uses.takes(moment), is_seen: true });
            self.spawns.extend(window.uses.spawned_by(moment).into_iter().map(|task| (place, task)));
        }
    }

    fn judge_open(
        &mut self,
        window: Window,
        parts: &Parts,
        occasion: Occasion,
        cx: Context,
        decisions: &mut Decisions,
    ) {
        if self.solver.try_leader(window, |row| !self.is_old[row as usize], cx) && self.judge_by_leader(window, cx) {
            return;
        }
        let doubted_at = self.solver.find_by_chart(window, cx);
        self.find_live_contests(window);
        let known = self.spawns.len();
        if let Some(row) = self.judge_by_chart(window, true) {
            if let Some(limit) = self.overdue(window, parts, occasion, cx) {
                decisions.doubts.push(Doubt { position: window.moment(row).position(), limit });
            } else {
                self.spawns.truncate(known);
                self.judge_by_chart(window, false);
            }
        }
        // A doubt about what is still held will come up again.
        if let Some(row) = doubted_at.filter(|_| self.is_final.contains(&true)) {
            decisions.doubts.push(Doubt { position: window.moment(row).position(), limit: Limit::Beam });
        }
    }

    /// What rules out waiting any longer, for the old instances that have been made final.
    fn overdue(&mut self, window: Window, parts: &Parts, occasion: Occasion, cx: Context) -> Option<Limit> {
        let Solver { finding, chart, .. } = &mut self.solver;
        let patience = cx.settings.lag.saturating_mul(PATIENCE);
        for (found, &is_final) in finding.instances.iter().zip(&self.is_final) {
            let later = parts.later[window.places[found.last as usize] as usize];
            if is_final
                && self.is_live[chart.contests.find(found.last) as usize]
                && let Some(limit) = occasion.age(window.moment(found.last), later, patience, cx)
            {
                return Some(limit);
            }
        }
        None
    }

    /// False if too many old events would have to be kept, since only a chart can tell which of those were seen.
    fn judge_by_leader(&mut self, window: Window, cx: Context) -> bool {
        let is_unbeatable = self.solver.is_unbeatable(window, cx);
        let is_final = |found: &Found| found.is_over && (is_unbeatable || self.is_old[found.last as usize]);
        self.is_final.clear();
        self.is_final.extend(self.solver.finding.instances.iter().map(is_final));
        self.note_used_spawns();
        let known = self.spawns.len();
        let mut first = u32::MAX;
        for (row, moment) in (0..).zip(window.moments()).filter(|&(row, _)| !self.is_old[row as usize]) {
            let unused = window.uses.spawned_by(moment).into_iter().filter(|&task| !self.used.contains(&(row, task)));
            self.spawns.extend(unused.map(|task| (row, task)));
        }
        let finding = &self.solver.finding;
        let unsettled = finding.instances.iter().zip(&self.is_final).filter(|(_, is_final)| !**is_final);
        self.spawns.extend(unsettled.filter_map(|(found, _)| Some((found.origin?, found.task))));
        self.spawns.extend(self.solver.open_spawns(window));
        for (row, _) in &mut self.spawns[known..] {
            first = first.min(*row);
            *row = window.places[*row as usize];
        }
        self.rows.clear();
        let (mut held, mut only_seen) = (0, 0);
        for (row, owner) in (0..).zip(&finding.owners) {
            let is_final = owner.is_some_and(|claim| self.is_final[claim.instance as usize]);
            let is_held = !is_final && self.solver.takers[row as usize].is_some();
            if is_held {
                first = first.min(row);
            }
            let is_seen = row >= first && cx.plan.may_see(window.moment(row), window.uses);
            held += usize::from(is_held);
            only_seen += usize::from(is_seen && !is_held && self.is_old[row as usize]);
            self.rows.push(Verdict { owner: None, is_held, is_seen });
        }
        let is_tidy = only_seen <= cx.settings.lag.saturating_add(held);
        if !is_tidy {
            self.spawns.truncate(known);
        }
        is_tidy
    }

    fn note_used_spawns(&mut self) {
        self.used.clear();
        let finals = self.solver.finding.instances.iter().zip(&self.is_final).filter(|(_, is_final)| **is_final);
        self.used.extend(finals.filter_map(|(found, _)| Some((found.origin?, found.task))));
        self.used.sort_unstable();
    }

    fn find_live_contests(&mut self, window: Window) {
        let chart = &mut self.solver.chart;
        // A chart that was pruned does not show all that is possible.
        refill(&mut self.is_live, window.len(), chart.pruned_at.is_some());
        refill(&mut self.is_hopeful, window.len(), false);
        for edge in
            chart.edges.iter().filter(|edge| edge.is_hopeful && matches!(edge.kind, Kind::Take(_) | Kind::Spawn))
        {
            self.is_hopeful[edge.row as usize] |= edge.kind != Kind::Spawn;
            self.is_live[chart.contests.find(edge.row) as usize] = true;
        }
    }

    /// Makes final what nothing can change and, with `by_age`, what is old.
    ///
    /// Returns a row that this leaves with no attempt to join, if there are enough such to have outweighed one of those
    /// old instances.
    fn judge_by_chart(&mut self, window: Window, by_age: bool) -> Option<u32> {
        let Solver { finding, chart, .. } = &mut self.solver;
        let mut smallest = usize::MAX;
        self.is_final.clear();
        for found in &finding.instances {
            let is_live = self.is_live[chart.contests.find(found.last) as usize];
            let is_final = found.is_over && (!is_live || by_age && self.is_old[found.last as usize]);
            if is_final && is_live {
                smallest = smallest.min(found.extent.members);
            }
            self.is_final.push(is_final);
        }
        self.note_used_spawns();
        let Solver { finding, chart, .. } = &mut self.solver;
        let is_pruned = chart.pruned_at.is_some();
        self.rows.clear();
        for (row, owner) in (0..).zip(&finding.owners) {
            let may_change = self.is_live[chart.contests.find(row) as usize] && !(by_age && self.is_old[row as usize]);
            let is_held = match owner {
                Some(claim) => !self.is_final[claim.instance as usize],
                None => self.is_hopeful[row as usize] || may_change && window.uses.takes(window.moment(row)),
            };
            self.rows.push(Verdict { owner: None, is_held, is_seen: false });
        }
        refill(&mut self.is_taken, window.len(), false);
        refill(&mut self.is_seen, window.len(), false);
        let is_allowed = |edge: &Edge, task| match edge.kind {
            Kind::Spawn => (edge.is_hopeful || edge.is_useful) && self.used.binary_search(&(edge.row, task)).is_err(),
            _ => self.rows[edge.row as usize].is_held,
        };
        chart.reach(is_allowed, |edge, task| match edge.kind {
            Kind::Take(_) => self.is_taken[edge.row as usize] = true,
            Kind::Spawn => self.spawns.push((window.places[edge.row as usize], task)),
            Kind::See => self.is_seen[edge.row as usize] = true,
            Kind::Expire => {}
        });
        let (mut stranded, mut first_stranded) = (0, None);
        for (row, verdict) in self.rows.iter_mut().enumerate() {
            verdict.is_seen = self.is_seen[row] || is_pruned;
            if verdict.is_held && finding.owners[row].is_none() && !self.is_taken[row] && !is_pruned {
                verdict.is_held = false;
                if self.is_hopeful[row] {
                    stranded += 1;
                    first_stranded.get_or_insert(row as u32);
                }
            }
        }
        if stranded >= smallest { first_stranded } else { None }
    }

    /// Moves what was found in a part to the level's lists.
    fn keep_part(&mut self, window: Window) {
        let (finding, offset) = (&mut self.solver.finding, self.instances.len() as u32);
        for ((&place, verdict), owner) in window.places.iter().zip(&self.rows).zip(&finding.owners) {
            let owner = owner.map(|claim| Claim { instance: claim.instance + offset, ..claim });
            self.verdicts[place as usize] = Verdict { owner, ..*verdict };
        }
        for (mut found, &is_final) in finding.instances.drain(..).zip(&self.is_final) {
            let place = |row: u32| window.places[row as usize];
            (found.first, found.last, found.origin) = (place(found.first), place(found.last), found.origin.map(place));
            self.instances.push((found, is_final));
        }
    }
}

impl Occasion {
    /// What makes the moment old, if it is. `later` moments share a value with it, of which `lag` are enough.
    pub(super) fn age(&self, moment: &Moment, later: usize, lag: usize, cx: Context) -> Option<Limit> {
        let settings = cx.settings;
        // Only three quarters, so that a group is not judged again for each event that passes the limit.
        let is_late = |limit: Time| self.now.time - moment.time() >= Time::from_micros(limit.micros() / 4 * 3);
        match self.pressure {
            Pressure::Idle => Some(Limit::MaxSpan),
            Pressure::Crowded | Pressure::Evict => Some(Limit::MaxOpen),
            _ if later >= lag => Some(Limit::Lag),
            _ if settings.lag_seconds.is_some_and(is_late) => Some(Limit::LagSeconds),
            _ if self.latest.saturating_sub(moment.position()) > settings.max_span => Some(Limit::MaxSpan),
            _ => None,
        }
    }
}
