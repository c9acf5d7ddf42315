//! Reads a small group at all levels at once, which is how a parent has a say in its sub-tasks' events.
//!
//! Level by level, a sub-task is chosen with no thought for its parents. Where that leaves something out, and the
//! whole group is only a few events, every tree that they allow is listed, and the best set of those is found.

use std::cmp::Reverse;

use behaviorc_grammar::TaskId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::context::Context;
use crate::decisions::{Instances, Settled};
use crate::moment::{Extent, InstanceId, Member, Moment, Offer, Place, Root, Stamp, Tally, Tasks};
use crate::step::{Attempt, Track};
use crate::storage::Stack;

/// The most events in a group that is read in this way.
pub(super) const SMALL: usize = 24;

/// How many steps may be tried, for each unit of `beam`.
const ALLOWANCE: usize = 512;

#[derive(Clone, Debug, Default)]
pub(super) struct Family {
    /// The group's events.
    pub moments: Vec<Moment>,
    trees: Vec<Tree>,
    /// For each row, the trees that start there.
    by_row: [Vec<u32>; SMALL],
    /// The attempt that is being followed, after each of its members so far.
    tracks: Stack<Track>,
    /// The `&` events that have begun a tree, each with its task. Each can begin only one.
    spawns: Vec<(usize, TaskId)>,
    /// For what has been used up, the best that can be made of the rest, and the tree at its first row.
    best: FxHashMap<u64, (Merit, Option<u32>)>,
    spare: Attempt,
    allowance: usize,
}

/// An instance with all that is in it.
#[derive(Clone, Debug)]
struct Tree {
    task: TaskId,
    extent: Extent,
    outline: Outline,
}

#[derive(Clone, Debug, Default)]
struct Outline {
    /// A bit for each row in it, and above those, for each spawn.
    uses: u64,
    /// The row of each member, and its tree if it is a sub-task.
    members: SmallVec<[(u8, Option<u32>); SMALL]>,
    /// That of its sub-tasks together.
    merit: Merit,
}

/// Higher for the better reading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    tally: Tally,
    instances: Reverse<u32>,
    assumed: Reverse<usize>,
    /// A bit for each row that is owned, the earliest highest.
    owned: u32,
}

impl std::ops::Add for Merit {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let instances = Reverse(self.instances.0 + other.instances.0);
        let assumed = Reverse(self.assumed.0 + other.assumed.0);
        Self { tally: self.tally + other.tally, instances, assumed, owned: self.owned | other.owned }
    }
}

impl Family {
    /// The instances from `known` on are the group's reading level by level. Replaces them, if there is a better one.
    pub(super) fn improve(&mut self, instances: &mut Instances, known: usize, now: Stamp, cx: Context) {
        let mut present = Merit { instances: Reverse((instances.list.len() - known) as u32), ..Merit::default() };
        for settled in &instances.list[known..] {
            present.tally += settled.extent.tally;
            present.assumed.0 += settled.extent.assumed.len();
        }
        if self.is_perfect(present, cx) {
            return;
        }
        for settled in &instances.list[known..] {
            present.owned |= self.rows_owned(settled, instances);
        }
        self.list_trees(now, cx);
        self.best.clear();
        if self.pack(0) <= present || self.allowance == 0 {
            return;
        }
        instances.truncate(known);
        let mut used = 0;
        while let Some(&(_, tree)) = self.best.get(&used) {
            used |= 1 << used.trailing_ones();
            if let Some(tree) = tree {
                used |= self.trees[tree as usize].outline.uses;
                self.write(tree, instances);
            }
        }
    }

    /// Whether each event lies as deep as any rule could put it, in no more instances than it takes.
    fn is_perfect(&self, merit: Merit, cx: Context) -> bool {
        let (mut ideal, mut only_first, mut only_last) = (Tally::default(), 0, 0);
        for moment in &self.moments {
            let (mut depth, mut can_follow, mut can_precede) = (0, false, false);
            for usage in moment.filters.iter().map(|&filter| cx.plan.family.of_filter(filter)) {
                depth = depth.max(usage.depth);
                (can_follow, can_precede) = (can_follow || usage.can_follow, can_precede || usage.can_precede);
            }
            let mut event = Tally::EVENT;
            for _ in 0..depth {
                ideal += event;
                event = event.deeper();
            }
            only_first += u32::from(depth > 0 && !can_follow);
            only_last += u32::from(depth > 0 && !can_precede);
        }
        let is_flat = ideal.0[1] == 0
            && self
                .moments
                .iter()
                .flat_map(|moment| &moment.filters)
                .all(|&filter| cx.plan.filter(filter).highest == 1);
        is_flat || merit.tally == ideal && merit.assumed.0 == 0 && merit.instances.0 <= only_first.max(only_last).max(1)
    }

    fn rows_owned(&self, settled: &Settled, instances: &Instances) -> u32 {
        let row = |member: &Member| self.moments.partition_point(|moment| moment.position() < member.position);
        instances.members_of(settled).iter().fold(0, |bits, member| bits | (1 << 31) >> row(member))
    }

    fn list_trees(&mut self, now: Stamp, cx: Context) {
        self.allowance = ALLOWANCE.saturating_mul(cx.settings.beam);
        self.trees.clear();
        self.spawns.clear();
        self.by_row.iter_mut().for_each(Vec::clear);
        for level in 1..=cx.plan.levels() {
            for row in 0..self.moments.len() {
                let uses = cx.plan.level(level);
                let by_events = self.moments[row].filters.iter().map(|&filter| uses.of_filter(filter));
                let by_trees = self.by_row[row].iter().map(|&tree| uses.of_task(self.trees[tree as usize].task));
                let mut tasks: SmallVec<[TaskId; 16]> = SmallVec::new();
                for &task in by_events.chain(by_trees).flat_map(|usage| &usage.begins) {
                    if !tasks.contains(&task) {
                        tasks.push(task);
                    }
                }
                tasks.sort_unstable();
                for task in tasks {
                    self.start(task, row, cx);
                    self.branch(row, &Outline::default(), now, cx);
                }
                for task in uses.spawned_by(&self.moments[row]) {
                    self.spawn(task, row, now, cx);
                }
            }
        }
    }

    fn start(&mut self, task: TaskId, row: usize, cx: Context) {
        self.tracks.clear();
        self.tracks.grow().reset(task, &[0], &self.moments[row], cx);
    }

    fn spawn(&mut self, task: TaskId, row: usize, now: Stamp, cx: Context) {
        self.start(task, row, cx);
        let Some(uses) = 1_u64.checked_shl((SMALL + 1 + self.spawns.len()) as u32) else {
            self.allowance = 0;
            return;
        };
        if self.tracks[0].spawn(&self.moments[row], cx, &mut self.spare) {
            self.spawns.push((row, task));
            self.follow(row + 1, &Outline { uses, ..Outline::default() }, now, cx);
        }
    }

    /// Lists the trees that the last track can become from `start` on.
    fn follow(&mut self, start: usize, outline: &Outline, now: Stamp, cx: Context) {
        let top = self.tracks.len() - 1;
        for row in start..self.moments.len() {
            self.tracks[top].expire(self.moments[row].time(), cx, &mut self.spare);
            if self.tracks[top].attempt.is_over(self.moments[row].stamp) || self.allowance == 0 {
                break;
            }
            if outline.uses >> row & 1 == 0 {
                self.branch(row, outline, now, cx);
            }
            let mut children =
                outline.members.iter().filter_map(|&(_, tree)| tree.map(|tree| &self.trees[tree as usize]));
            if let Some(child) = children.find(|child| child.outline.uses >> row & 1 == 1) {
                self.moments[row].place = Place::Within { first: 0, last: child.extent.last.position };
            }
            self.tracks[top].see(&self.moments[row], cx, &mut self.spare);
            self.moments[row].place = Place::Free;
        }
        let track = &mut self.tracks[top];
        track.expire(now.time, cx, &mut self.spare);
        if track.attempt.is_finished(cx.task(track.attempt.task))
            && let Some(extent) = track.progress.kept.clone()
        {
            let own = Merit {
                tally: extent.tally,
                instances: Reverse(1),
                assumed: Reverse(extent.assumed.len()),
                owned: (outline.uses as u32 & ((1 << SMALL) - 1)).reverse_bits(),
            };
            self.by_row[usize::from(outline.members[0].0)].push(self.trees.len() as u32);
            let outline = Outline { merit: outline.merit + own, ..outline.clone() };
            self.trees.push(Tree { task: track.attempt.task, extent, outline });
        }
    }

    /// Follows the last track once for each thing that it could take at `row`.
    fn branch(&mut self, row: usize, outline: &Outline, now: Stamp, cx: Context) {
        self.take(row, None, outline, now, cx);
        let task = cx.task(self.tracks[0].attempt.task);
        for at in 0..self.by_row[row].len() {
            let number = self.by_row[row][at];
            let tree = &self.trees[number as usize];
            if tree.outline.uses & outline.uses == 0 && task.sub_tasks().any(|child| child == tree.task) {
                self.take(row, Some(number), outline, now, cx);
            }
        }
    }

    fn take(&mut self, row: usize, child: Option<u32>, outline: &Outline, now: Stamp, cx: Context) {
        if self.allowance == 0 {
            return;
        }
        self.allowance -= 1;
        let tree = child.map(|child| &self.trees[child as usize]);
        if let Some(Tree { task, extent, .. }) = tree {
            self.moments[row].place =
                Place::Starts(Root { task: *task, extent: extent.clone(), aliases: Tasks::new() });
        }
        let (top, offer) =
            (self.tracks.len() - 1, Offer { moment: &self.moments[row], task: tree.map(|tree| tree.task) });
        self.tracks.grow();
        let Ok([track, next]) = self.tracks.get_disjoint_mut([top, top + 1]) else { return };
        let can_take = track.attempt.take(offer, cx, &mut next.attempt);
        if can_take {
            next.progress.clone_from(&track.progress);
            next.note_take(offer.moment, cx);
        }
        self.moments[row].place = Place::Free;
        if can_take {
            let mut outline = outline.clone();
            outline.members.push((row as u8, child));
            outline.uses |= tree.map_or(1 << row, |tree| tree.outline.uses);
            outline.merit = outline.merit + tree.map_or(Merit::default(), |tree| tree.outline.merit);
            self.follow(row + 1, &outline, now, cx);
        }
        self.tracks.pop();
    }

    /// The best that can be made of the rows and spawns that are not `used`.
    fn pack(&mut self, used: u64) -> Merit {
        let row = used.trailing_ones() as usize;
        if row >= self.moments.len() || self.allowance == 0 {
            return Merit::default();
        } else if let Some(&(merit, _)) = self.best.get(&used) {
            return merit;
        }
        self.allowance = self.allowance.saturating_sub(1 + self.by_row[row].len() / 16);
        let mut best = (self.pack(used | 1 << row), None);
        for at in 0..self.by_row[row].len() {
            let number = self.by_row[row][at];
            let Outline { uses, merit, .. } = self.trees[number as usize].outline;
            if uses & used == 0 {
                let merit = merit + self.pack(used | uses);
                if merit > best.0 {
                    best = (merit, Some(number));
                }
            }
        }
        self.best.insert(used, best);
        best.0
    }

    fn write(&self, tree: u32, instances: &mut Instances) {
        let Tree { task, extent, outline } = &self.trees[tree as usize];
        let mut members: SmallVec<[Member; SMALL]> = SmallVec::new();
        for &(row, child) in &outline.members {
            if let Some(child) = child {
                self.write(child, instances);
            }
            let task = child.map(|child| self.trees[child as usize].task);
            members.push(Member { position: self.moments[usize::from(row)].position(), task });
        }
        instances.add(InstanceId { first: members[0].position, task: *task }, extent.clone(), &members);
    }
}
