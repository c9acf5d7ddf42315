//! Carries a saved lane over to another pack, by the names of its tasks.
//!
//! What was final stays so, and what the host has been told stays told. The rest is read again from the journal.

use behaviorc_events::{Event, Name, Time};
use behaviorc_grammar::{Assumed, Grammar, TaskId};
use rustc_hash::FxHashSet;

use super::game::{PackNames, steps_digest};
use super::{Damage, Saved};
use crate::context::Inherited;
use crate::decisions::{Decisions, Eviction, Settled};
use crate::explain::Part;
use crate::journal::Logged;
use crate::moment::{Extent, InstanceId, Member};
use crate::numbering::Numbering;
use crate::reporter::{Reporter, Told};
use crate::step::Reason;
use crate::symbols::{Names, Symbols, Values};
use crate::updates::{Change, Update};

/// A saved lane in the terms of the new pack.
#[derive(Default)]
pub(crate) struct Carried {
    pub decisions: Decisions,
    pub reporter: Reporter,
    pub logged: Vec<Logged>,
    pub recent: Vec<Event>,
    pub answers: Inherited,
    pub now: Time,
    pub events: usize,
    pub following: Option<super::Following>,
}

pub(crate) struct Carrier<'a> {
    pub old: &'a PackNames,
    pub grammar: &'a Grammar,
    /// That of the new pack.
    pub numbering: &'a Numbering,
    /// The number of the lane in the old pack, and in the new one if it is there.
    pub lanes: (usize, Option<usize>),
    pub symbols: &'a mut Symbols,
    /// The last word on each instance of a task that the lane has lost.
    pub news: &'a mut Vec<Update>,
}

const DAMAGED: Damage = Damage("it refers to a value, task or member that there is not");

impl Carrier<'_> {
    pub(crate) fn carry(&mut self, saved: Saved) -> Result<Carried, Damage> {
        let Saved { names, now, events, recent, decisions: old, host, mut logged, following, .. } = saved;
        let (mut decisions, mut reporter) =
            (Decisions { doubts: old.doubts, ..Decisions::default() }, Reporter::default());
        let mut closed = FxHashSet::default();
        // What has been read again since an earlier patch is not new, and its first reading is the one that counts.
        let mut known: FxHashSet<InstanceId> = FxHashSet::default();
        for (number, settled) in old.instances.list.iter().enumerate() {
            let members =
                old.instances.members.get(settled.start..).and_then(|rest| rest.get(..settled.extent.members));
            let (members, arguments) = (members.ok_or(DAMAGED)?, spell(&settled.extent.arguments, &names)?);
            let is_repeat = !known.insert(settled.id)
                || number >= host.carried.max(host.reported.0) && host.muted.contains(&settled.id);
            if is_repeat {
                continue;
            }
            let is_reported = number < host.reported.0;
            if let Some(id) = self.id(settled.id) {
                let extent = self.extent(settled, id.task, &arguments);
                decisions.instances.add(id, extent, &self.members(members, id.task));
                reporter.reported.0 += usize::from(is_reported);
            } else if !is_reported {
                closed.insert(settled.id);
                self.close(settled.id, members, arguments)?;
            }
        }
        reporter.carried = decisions.instances.list.len();
        for (number, eviction) in old.evictions.iter().enumerate() {
            let Some(id) = self.id(eviction.id) else { continue };
            decisions.evictions.push(Eviction { id, ..*eviction });
            reporter.reported.1 += usize::from(number < host.reported.1);
        }

        for (id, reason) in host.gone {
            reporter.gone.extend(self.id(id).map(|id| (id, reason)));
        }
        reporter.due.extend(host.due.into_iter().filter_map(|id| self.id(id)));
        for (first, told) in host.told {
            let (old_id, arguments) = (InstanceId { first, task: told.task }, spell(&told.arguments, &names)?);
            if let Some(id) = self.id(old_id) {
                let (members, arguments) = (self.members(&told.members, id.task), self.arguments(&arguments, id.task));
                reporter.told.entry(first).or_default().push(Told { task: id.task, members, arguments, ..told });
            } else if !closed.contains(&old_id) {
                let reason = told.reason.filter(|_| told.is_gone).or(Some(Reason::RulesChanged));
                self.news.push(Update { reason, ..self.last_word(Change::Abandoned, old_id, arguments)? });
            }
        }

        for logged in &mut logged {
            // The numbering has taken note of those.
            logged.buried.clear();
            for tasks in [&mut logged.barred, &mut logged.finals] {
                *tasks = tasks.iter().filter_map(|&task| self.task(task)).collect();
            }
            logged.parts.retain_mut(|part| match part {
                Part::Began(task) => self.task(*task).map(|new| *task = new).is_some(),
                _ => true,
            });
        }
        let old_number = |guard: &behaviorc_grammar::Guard| self.old.guards.iter().position(|name| *name == guard.name);
        let answers =
            Inherited { numbers: self.grammar.guards().iter().map(old_number).collect(), answers: host.answers };
        Ok(Carried { decisions, reporter, logged, recent: recent.events(), answers, now, events, following })
    }

    fn extent(&mut self, old: &Settled, task: TaskId, arguments: &Names) -> Extent {
        let has_same_steps =
            self.old.tasks[old.id.task.index()].steps == steps_digest(self.grammar.task(task), self.grammar);
        let assumed = if has_same_steps { old.extent.assumed } else { Assumed::default() };
        Extent { arguments: self.arguments(arguments, task), assumed, ..old.extent }
    }

    /// Tells the host of a final instance whose task has gone.
    fn close(&mut self, id: InstanceId, members: &[Member], arguments: Names) -> Result<(), Damage> {
        let mut update = self.last_word(Change::Closed, id, arguments)?;
        for member in members {
            match member.child() {
                Some(child) => update.children.push(self.old_number(child)?),
                None => update.events.push(member.position),
            }
        }
        self.news.push(update);
        Ok(())
    }

    /// The task of that name in the new pack, if it is in the same lane.
    fn task(&self, old: TaskId) -> Option<TaskId> {
        let new = self.grammar.task_named(&self.old.tasks.get(old.index())?.name)?;
        if Some(self.grammar.task(new).lane) == self.lanes.1 { Some(new.nested(old.depth())) } else { None }
    }

    fn id(&self, old: InstanceId) -> Option<InstanceId> {
        Some(InstanceId { first: old.first, task: self.task(old.task)? })
    }

    /// Those of `old` that can still be members of a `parent`.
    fn members(&self, old: &[Member], parent: TaskId) -> Vec<Member> {
        let parent = self.grammar.task(parent);
        let is_inside = |child: &TaskId| {
            let child = self.grammar.task(*child);
            child.level < parent.level || child.cycle.is_some() && child.cycle == parent.cycle
        };
        let carry = |member: &Member| match member.task {
            None => Some(*member),
            Some(task) => Some(Member { task: Some(self.task(task).filter(is_inside)?), ..*member }),
        };
        old.iter().filter_map(carry).collect()
    }

    /// One for each parameter that `task` has now.
    fn arguments(&mut self, old: &Names, task: TaskId) -> Values {
        let mut names = old.clone();
        names.resize(self.grammar.task(task).parameters, None);
        self.symbols.values(&names)
    }

    fn old_number(&self, id: InstanceId) -> Result<u64, Damage> {
        let task = self.old.tasks.get(id.task.index()).ok_or(DAMAGED)?;
        // A task has gone, so the old pack's run of numbers has ended.
        self.numbering.earlier_number(id, task.identity).ok_or(DAMAGED)
    }

    fn last_word(&self, change: Change, id: InstanceId, arguments: Names) -> Result<Update, Damage> {
        let (number, layer) = (self.old_number(id)?, self.old.lanes[self.lanes.0].0.clone());
        Ok(Update::named(change, true, number, self.old.tasks[id.task.index()].name.clone(), layer, arguments))
    }
}

fn spell(values: &Values, names: &[Name]) -> Result<Names, Damage> {
    values.iter().map(|value| value.map(|value| names.get(value.index()).cloned().ok_or(DAMAGED)).transpose()).collect()
}
