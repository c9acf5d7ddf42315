//! What following a lane's tasks from the top down needs to know of them, worked out once.

use std::sync::OnceLock;

use behaviorc_grammar::{Call, Condition, Edge, Grammar, Join, Shape, Shortcut, State, Step, Task, TaskId, shortcuts};
use rustc_hash::FxHashSet;

use super::odds::ORPHAN;
use crate::moment::Moment;

#[derive(Debug)]
pub(crate) struct Guide {
    /// By number. That of a task in another lane is empty.
    tasks: Vec<TaskGuide>,
    pub(super) roots: Vec<Root>,
}

/// A task as the top of a tree.
#[derive(Debug)]
pub(super) struct Root {
    pub task: TaskId,
    /// Its prior, as a share of those of the tasks that no other contains.
    pub share: f64,
    /// 1 for one of those, and otherwise what it costs to do it with no parent.
    pub cost: f64,
}

#[derive(Debug, Default)]
pub(super) struct TaskGuide {
    states: Vec<OnceLock<StateGuide>>,
    /// The fewest events that finish it, from each state; `usize::MAX` if none do.
    pub fewest: Vec<usize>,
    /// The same, from its start. With 0 it can be done by doing nothing, as some HDDL tasks can.
    shortest: usize,
    /// The filters that its first event can pass.
    firsts: FxHashSet<u32>,
    /// The parameters that any first event must equal, a bit each.
    tied: u64,
    /// The parameters that keep the first value that they get, and so can be compared before it ends.
    pub constant: u64,
    /// For each step, the `all`s that it is in, with the number of its member of each.
    members: Vec<Vec<(usize, usize)>>,
}

#[derive(Debug)]
pub(super) struct StateGuide {
    pub moves: Vec<Shortcut>,
    /// The steps to pass over to end here, if it can: sub-tasks that need no event, and `end(…)`s. With them is the
    /// state that they lead to.
    pub exit: Option<(Vec<Edge>, u32)>,
    /// What the weights of its edges, and of its ending, add up to.
    pub total: f64,
}

impl Guide {
    pub(crate) fn of(grammar: &Grammar, has: impl Fn(TaskId) -> bool) -> Self {
        let mut own: Vec<(TaskId, &Task)> = grammar.numbered_tasks().filter(|&(id, _)| has(id)).collect();
        let mut guide =
            Self { tasks: grammar.tasks().iter().map(|_| TaskGuide::default()).collect(), roots: roots(&own, grammar) };
        own.sort_by_key(|(_, task)| task.level);
        for &(id, task) in &own {
            guide.tasks[id.index()] = TaskGuide::new(task);
        }
        // Each of these depends on the same of its sub-tasks, which under recursion takes more than one round.
        while own.iter().fold(false, |has_changed, &(id, task)| guide.count_events(id, task) | has_changed) {}
        while own.iter().fold(false, |has_changed, &(id, _)| guide.survey_start(id, grammar) | has_changed) {}
        guide
    }

    pub(super) fn task(&self, id: TaskId) -> &TaskGuide {
        &self.tasks[id.index()]
    }

    pub(super) fn state(&self, id: TaskId, state: u32, grammar: &Grammar) -> &StateGuide {
        self.task(id).states[state as usize].get_or_init(|| self.survey(grammar.task(id), state, grammar))
    }

    /// The [cost](Root::cost) of `task` at the top of a tree.
    pub(super) fn cost_as_root(&self, task: TaskId) -> f64 {
        self.roots.iter().find(|root| root.task == task).map_or(1.0, |root| root.cost)
    }

    /// Whether an instance of `task` could begin with `moment`.
    pub(super) fn may_begin(&self, task: TaskId, moment: &Moment) -> bool {
        moment.filters.iter().any(|filter| self.task(task).firsts.contains(&filter.0))
    }

    /// The fewest events that `step` takes.
    pub(super) fn length(&self, step: &Step) -> usize {
        match step {
            Step::Take(_) | Step::Observe(_) => 1,
            Step::Call(call) => self.task(call.task).shortest,
            Step::End(_) => 0,
        }
    }

    /// The variables that the first event of `step` must equal, a bit each.
    pub(super) fn ties(&self, step: &Step) -> u64 {
        match step {
            Step::Take(pattern) | Step::Observe(pattern) => equal(pattern.joins.iter()) & !pattern.private,
            Step::Call(call) => equal(call.joins.iter().filter(|join| self.task(call.task).tied >> join.slot & 1 == 1)),
            Step::End(_) => u64::MAX,
        }
    }

    /// Says whether that changes how short the task can be.
    fn count_events(&mut self, id: TaskId, task: &Task) -> bool {
        let (states, mut fewest) = (&task.automaton.states, std::mem::take(&mut self.tasks[id.index()].fewest));
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (number, state) in states.iter().enumerate().rev() {
                let by = |edge: &Edge| {
                    self.length(&task.steps[edge.step as usize]).saturating_add(fewest[edge.target as usize])
                };
                let least =
                    if state.exits.is_empty() { state.plain_edges().map(by).min().unwrap_or(usize::MAX) } else { 0 };
                has_changed |= std::mem::replace(&mut fewest[number], least) != least;
            }
        }
        let shortest = task.starts().iter().map(|&start| fewest[start as usize]).min().unwrap_or(usize::MAX);
        // An instance of a rule has at least one event, even if all of its steps are optional.
        let shortest = if task.methods.is_some() { shortest } else { shortest.max(1) };
        let own = &mut self.tasks[id.index()];
        own.fewest = fewest;
        std::mem::replace(&mut own.shortest, shortest) != shortest
    }

    /// Says whether that changes what the task can begin with.
    fn survey_start(&mut self, id: TaskId, grammar: &Grammar) -> bool {
        let task = grammar.task(id);
        let (mut firsts, mut tied) = (self.task(id).firsts.clone(), self.task(id).tied);
        for start in task.starts() {
            for Shortcut { edge, .. } in &self.state(id, start, grammar).moves {
                let step = &task.steps[edge.step as usize];
                tied &= self.ties(step) & !edge.marks.forget;
                match step {
                    Step::Call(call) => firsts.extend(&self.task(call.task).firsts),
                    _ => _ = firsts.insert(edge.trigger),
                }
            }
        }
        let own = &mut self.tasks[id.index()];
        let has_changed = (firsts.len(), tied) != (own.firsts.len(), own.tied);
        (own.firsts, own.tied) = (firsts, tied);
        has_changed
    }

    fn survey(&self, task: &Task, number: u32, grammar: &Grammar) -> StateGuide {
        let price = |edge: &Edge| {
            let step = &task.steps[edge.step as usize];
            if task.can_be_missed(step) { Some(self.length(step)) } else { None }
        };
        let mut moves = shortcuts(&task.automaton, number, task.missing.unwrap_or(0), price);
        moves.retain(|shortcut| !matches!(task.steps[shortcut.edge.step as usize], Step::End(_)));
        let state = &task.automaton.states[number as usize];
        StateGuide { moves, exit: self.exit(task, number), total: total(state, task, grammar) }
    }

    fn exit(&self, task: &Task, start: u32) -> Option<(Vec<Edge>, u32)> {
        let (mut pending, mut seen) = (vec![(Vec::new(), start)], FxHashSet::default());
        while let Some((over, number)) = pending.pop() {
            let state = &task.automaton.states[number as usize];
            if state.may_end() {
                return Some((over, number));
            }
            for edge in state.plain_edges().filter(|edge| self.length(&task.steps[edge.step as usize]) == 0) {
                if seen.insert(edge.target) {
                    pending.push(([&over[..], &[*edge]].concat(), edge.target));
                }
            }
        }
        None
    }
}

impl TaskGuide {
    fn new(task: &Task) -> Self {
        let mut changing = 0;
        for step in &task.steps {
            changing |= match step {
                Step::Take(own) | Step::Observe(own) => rebound(own.joins.iter()),
                Step::Call(call) => rebound(call.joins.iter()),
                Step::End(_) => 0,
            };
        }
        let constant = !u64::MAX.unbounded_shl(task.parameters as u32) & !changing;
        let mut members = vec![Vec::new(); task.steps.len()];
        find_members(&task.origin.shape, &mut Vec::new(), &mut 0, &mut members);
        Self {
            states: task.automaton.states.iter().map(|_| OnceLock::new()).collect(),
            fewest: vec![usize::MAX; task.automaton.states.len()],
            shortest: usize::MAX,
            firsts: FxHashSet::default(),
            tied: constant,
            constant,
            members,
        }
    }

    /// Whether the rule expects the step of `edge` to come while the sub-task of `call`, step `running`, goes on.
    pub(super) fn interleaves(&self, (running, call): (u32, &Call), edge: &Edge) -> bool {
        let others = &self.members[edge.step as usize];
        let is_beside =
            |&(all, member): &(usize, usize)| others.iter().any(|other| other.0 == all && other.1 != member);
        call.awaited_by & edge.marks.then == 0
            && (call.label.is_some() || self.members[running as usize].iter().any(is_beside))
    }
}

/// How often `edge` is chosen, beside the others of its state.
pub(super) fn weight(edge: &Edge, task: &Task, grammar: &Grammar) -> f64 {
    let prior = match &task.steps[edge.step as usize] {
        Step::Call(call) => grammar.task(call.task).prior,
        _ => 1.0,
    };
    prior * f64::from(edge.ways)
}

fn total(state: &State, task: &Task, grammar: &Grammar) -> f64 {
    let ending = if state.exits.is_empty() { 0.0 } else { 1.0 };
    ending + state.plain_edges().map(|edge| weight(edge, task, grammar)).sum::<f64>()
}

fn roots(tasks: &[(TaskId, &Task)], grammar: &Grammar) -> Vec<Root> {
    // The tasks of a cycle are sub-tasks only if something outside it contains one of them.
    let family = |id: TaskId| grammar.task(id).cycle.unwrap_or(id);
    let mut contained = FxHashSet::default();
    for &(id, task) in tasks {
        contained.extend(task.sub_tasks().map(family).filter(|&child| child != family(id)));
    }
    let sum: f64 = tasks.iter().filter(|(id, _)| !contained.contains(&family(*id))).map(|(_, task)| task.prior).sum();
    let root = |&(id, task): &(TaskId, &Task)| {
        let (share, cost) =
            if contained.contains(&family(id)) { (1.0 / tasks.len() as f64, ORPHAN) } else { (task.prior / sum, 1.0) };
        Root { task: id, share, cost }
    };
    tasks.iter().map(root).collect()
}

fn equal<'a, S: 'a>(joins: impl Iterator<Item = &'a Join<S>>) -> u64 {
    joins.fold(
        0,
        |bits, join| if let Condition::Equal(variable) = join.condition { bits | variable.bit() } else { bits },
    )
}

/// The variables that `joins` bind anew, a bit each.
pub(super) fn rebound<'a, S: 'a>(joins: impl Iterator<Item = &'a Join<S>>) -> u64 {
    joins.fold(
        0,
        |bits, join| if let Condition::Rebind(variable) = join.condition { bits | variable.bit() } else { bits },
    )
}

/// `inside` is the members that `shape` is in, and `count` how many `all`s have been met.
fn find_members(
    shape: &Shape,
    inside: &mut Vec<(usize, usize)>,
    count: &mut usize,
    members: &mut [Vec<(usize, usize)>],
) {
    match shape {
        Shape::Step(step) => members[*step as usize].extend(inside.iter()),
        Shape::Mark(_) => {}
        Shape::Sequence(parts) | Shape::Choice(parts) => {
            parts.iter().for_each(|part| find_members(part, inside, count, members));
        }
        Shape::Repeat(body, ..) => find_members(body, inside, count, members),
        Shape::All(parts) => {
            *count += 1;
            let all = *count;
            for (member, part) in parts.iter().enumerate() {
                inside.push((all, member));
                find_members(part, inside, count, members);
                inside.pop();
            }
        }
    }
}
