//! Attempts that a level inherits without their events, from a recognizer that was saved in the first format.
//!
//! That format held several readings. Each is a set of resumed attempts, and the level's first judgement keeps the one
//! that goes on best. From then on each attempt is one moment, which stands for all of its steps.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::chart::Chart;
use super::judge::{Judge, Occasion, Pressure};
use super::queue::{Court, Fate, Notice, Outlet, is_wanted_above};
use super::window::{Claim, Finding, Found, Window};
use crate::context::Context;
use crate::decisions::Decisions;
use crate::moment::{Moment, Place, Stamp, Tally, Tasks};
use crate::step::Resumed;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Heritage {
    pub resumed: Vec<Resumed>,
    /// The numbers of the attempts of each reading, the likeliest first. It is empty once one has been chosen.
    pub readings: Vec<Vec<u32>>,
    /// The moments that this level has seen already, and that the level above has not.
    pub backlog: Vec<Moment>,
}

impl Heritage {
    /// The earliest point that it has yet to pass up.
    pub(super) fn oldest(&self) -> Option<Stamp> {
        let unchosen = self.readings.iter().flatten().map(|&number| self.stand_in(number).stamp);
        unchosen.chain(self.backlog.iter().map(|moment| moment.stamp)).min_by_key(|stamp| stamp.position)
    }

    fn stand_in(&self, number: u32) -> Moment {
        let track = &self.resumed[number as usize].rivals[0];
        let stamp =
            Stamp { time: track.attempt.began, position: track.progress.first.unwrap_or(track.progress.touched) };
        Moment { stamp, place: Place::Resumes(number), ..Moment::default() }
    }

    /// Adds the attempts of the best reading to `moments`, unless that has been done.
    pub(super) fn choose(&mut self, moments: &mut Vec<Moment>, occasion: Occasion, judge: &mut Judge, cx: Context) {
        let mut best: Option<(_, Vec<Moment>)> = None;
        for reading in std::mem::take(&mut self.readings) {
            let mut all: Vec<Moment> = reading.iter().map(|&number| self.stand_in(number)).collect();
            all.extend_from_slice(moments);
            all.sort_by_key(Moment::position);
            let count = all.partition_point(|moment| moment.position() < occasion.now.position);
            let ending = Occasion { pressure: Pressure::End, ..occasion };
            judge.judge(&all[..count], &self.resumed, ending, cx, &mut Decisions::default());
            let tally = judge.instances.iter().fold(Tally::default(), |sum, (found, _)| sum + found.extent.tally);
            let merit = (tally, std::cmp::Reverse(judge.instances.len()));
            if best.as_ref().is_none_or(|(best, _)| merit > *best) {
                best = Some((merit, all));
            }
        }
        if let Some((_, all)) = best {
            *moments = all;
        }
    }

    /// Passes up the backlog that no undecided attempt has, and says whether nothing is left.
    pub(super) fn release(
        &mut self,
        judged: &[Moment],
        level: usize,
        court: &mut Court,
        cx: Context,
        outlet: &mut Outlet,
    ) -> bool {
        let mut fates = FxHashMap::default();
        let mut is_done = true;
        for ((place, moment), verdict) in (0..).zip(judged).zip(&court.judge.verdicts) {
            let Place::Resumes(number) = moment.place else { continue };
            let members = &self.resumed[number as usize].members;
            is_done &= !verdict.is_held && court.judge.spawns.iter().all(|&(live, _)| live != place);
            if verdict.is_held {
                fates.extend(members.iter().map(|member| (member.position, None)));
            } else if let Some(claim) = verdict.owner {
                let kept = members.iter().take(court.judge.instances[claim.instance as usize].0.extent.members);
                fates.extend(kept.map(|member| (member.position, Some(Fate::Adopted(claim.instance, member.task)))));
            }
        }
        for member in self.resumed.iter().flat_map(|resumed| &resumed.members) {
            let is_alone = member.task.is_some_and(|task| !is_wanted_above(task, &[], level, cx));
            let fate =
                fates.entry(member.position).or_insert(Some(if is_alone { Fate::Alone } else { Fate::PassedUp }));
            // Later events of a sub-task wait in the queue for the same news.
            if let Some(fate) = *fate {
                court.fates.insert(member.position, fate);
                court.notify(Notice::Decided { position: member.position, level });
            }
        }
        self.backlog.retain(|moment| {
            let Some(fate) = fates.get(&moment.member_position()).copied().unwrap_or(Some(Fate::PassedUp)) else {
                return true;
            };
            court.hand_up(moment, fate, level, cx, outlet.above.as_deref_mut());
            false
        });
        // What has been passed up must not be passed up again.
        for resumed in &mut self.resumed {
            if resumed.members.iter().any(|member| fates[&member.position].is_some()) {
                resumed.members.retain(|member| fates[&member.position].is_none());
            }
        }
        is_done
    }
}

/// Adds what each resumed attempt that the packer left out had finished already.
pub(super) fn add_kept(chart: &Chart, window: Window, finding: &mut Finding) {
    for (row, moment) in (0..).zip(window.moments()) {
        let (Place::Resumes(number), None) = (&moment.place, finding.owners[row as usize]) else { continue };
        let rivals = window.resumed[*number as usize].rivals.iter();
        let Some(best) = rivals.rev().max_by_key(|track| track.kept_members()) else { continue };
        let Some(extent) = best.progress.kept.clone() else { continue };
        let is_over = !chart.edges.iter().any(|edge| edge.row == row && edge.from.is_none() && edge.is_hopeful);
        finding.owners[row as usize] = Some(Claim { instance: finding.instances.len() as u32, task: None });
        let (task, aliases, first_position) = (best.attempt.task, Tasks::new(), moment.position());
        finding.instances.push(Found {
            task,
            aliases,
            extent,
            first_position,
            first: row,
            last: row,
            origin: None,
            is_over,
        });
    }
}
