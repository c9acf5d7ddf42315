//! What some tasks have to do with the events that pass each filter, and with the instances of each task.

use std::cmp::Reverse;

use behaviorc_events::Time;
use behaviorc_grammar::{Edge, FilterId, Grammar, Join, Step, Task, TaskId};

use super::add_new;
use super::links::{self, Links};
use crate::moment::{Moment, Offer, Place, Slots, Tasks};

#[derive(Debug)]
pub(crate) struct Uses {
    by_filter: Vec<Use>,
    by_task: Vec<Use>,
    /// How many slots the lane has.
    slots: usize,
    /// The bits of the filters that some task watches.
    pub watch_bits: u64,
    /// The bits of the filters of the `&` steps that a task can start with.
    pub spawn_bits: u64,
    /// Whether any task has a time limit.
    pub is_timed: bool,
    /// Whether any has a `where` that needs totals.
    pub has_totals: bool,
}

/// What the tasks do with one filter's events, or one task's instances.
#[derive(Clone, Debug, Default)]
pub(crate) struct Use {
    /// The tasks whose first step can take it, in order.
    pub begins: Vec<TaskId>,
    /// Those whose first step can observe it.
    pub spawns: Vec<TaskId>,
    pub is_taken: bool,
    pub is_watched: bool,
    /// Whether it can be taken after another member, and before another.
    pub can_follow: bool,
    pub can_precede: bool,
    /// Whether a step depends on when it ends.
    pub minds_end: bool,
    /// Whether it is a task's. An argument that has no value matches anything.
    pub is_of_task: bool,
    /// The most instances that can lie around it.
    pub depth: usize,
    /// The slots whose values link it to others.
    pub slots: Vec<usize>,
    /// The wide tasks that link it to all their other events.
    pub wide: Vec<TaskId>,
    /// For how long it can be linked to a later event.
    pub reach: Time,
    /// A bit for each task that has a use for it. Past 64 tasks, some share one.
    pub task_bits: u64,
}

impl Uses {
    fn new(grammar: &Grammar, lane: usize) -> Self {
        Self {
            by_filter: vec![Use::default(); grammar.filters().count()],
            by_task: vec![Use { is_of_task: true, ..Use::default() }; grammar.tasks().len()],
            slots: grammar.lanes()[lane].slots.len(),
            watch_bits: 0,
            spawn_bits: 0,
            is_timed: false,
            has_totals: false,
        }
    }

    pub(super) fn of<'a>(
        tasks: impl IntoIterator<Item = (TaskId, &'a Task)>,
        grammar: &Grammar,
        lane: usize,
        links: &[Links],
    ) -> Self {
        let mut uses = Self::new(grammar, lane);
        for (id, task) in tasks {
            uses.add(id, task, links[id.index()], 1);
        }
        uses
    }

    /// The uses of all levels at once. An event is linked as its task is, and also as any ancestor of that task may be.
    pub(super) fn of_families(
        mut order: Vec<(TaskId, &Task)>,
        grammar: &Grammar,
        lane: usize,
        links: &[Links],
    ) -> Self {
        order.sort_by_key(|(_, task)| task.level);
        let mut sure = vec![0; links.len()];
        for (id, task) in &order {
            sure[id.index()] = links::surely_bound(task, &sure);
        }
        order.sort_by_key(|(_, task)| Reverse(task.level));
        let mut uses = Self::new(grammar, lane);
        for (id, task) in order {
            let (mut own, by_parents) = (links[id.index()], &uses.by_task[id.index()]);
            // An argument with no value matches anything, so it links nothing.
            let may_lack_value = |step: &Step| match step {
                Step::Call(call) => {
                    linking_slots(&call.joins, own.variables).any(|slot| sure[call.task.index()] >> slot & 1 == 0)
                }
                _ => false,
            };
            own.is_wide |= !by_parents.wide.is_empty() || task.steps.iter().any(may_lack_value);
            if own.is_wide {
                own.variables = 0;
            }
            // Even a wide task must be found by the values that tie it to its siblings.
            own.variables = by_parents.slots.iter().fold(own.variables, |bits, parameter| bits | 1 << parameter);
            own.reach = own.reach.max(by_parents.reach);
            uses.add(id, task, own, by_parents.depth + 1);
        }
        uses
    }

    fn add(&mut self, id: TaskId, task: &Task, links: Links, depth: usize) {
        self.is_timed |= task.is_timed();
        self.has_totals |= !task.measures().is_empty();
        for pattern in task.patterns() {
            self.by_filter[pattern.filter.0 as usize].link(id, &pattern.joins, links);
        }
        for pattern in task.unless.iter().chain(task.absences.iter().flatten()) {
            self.watch(pattern.filter);
        }
        for step in &task.steps {
            match step {
                Step::Observe(pattern) => self.watch(pattern.filter),
                Step::Call(call) => {
                    let usage = &mut self.by_task[call.task.index()];
                    usage.link(id, &call.joins, links);
                    usage.minds_end |= task.needs_times() || call.awaited_by != 0 || call.label.is_some();
                }
                Step::Take(_) | Step::End(_) => {}
            }
        }
        let states = &task.automaton.states;
        let start_recurs = states.iter().flat_map(|state| state.edges()).any(|edge| edge.target == 0);
        for (number, state) in states.iter().enumerate() {
            let note = |usage: &mut Use, edge: &Edge| {
                usage.is_taken = true;
                usage.can_follow |= number > 0 || start_recurs;
                usage.can_precede |= states[edge.target as usize].has_edges();
                usage.depth = usage.depth.max(depth);
                if number == 0 && usage.begins.last() != Some(&id) {
                    usage.begins.push(id);
                }
            };
            for edge in &state.takes {
                note(&mut self.by_filter[edge.trigger as usize], edge);
            }
            for edge in &state.calls {
                note(&mut self.by_task[edge.trigger as usize], edge);
            }
        }
        for edge in states.iter().take(1).flat_map(|start| &start.observes) {
            add_new(&mut self.by_filter[edge.trigger as usize].spawns, id);
            self.spawn_bits |= FilterId(edge.trigger).bit();
        }
    }

    fn watch(&mut self, filter: FilterId) {
        self.by_filter[filter.0 as usize].is_watched = true;
        self.watch_bits |= filter.bit();
    }

    #[inline]
    pub(crate) fn of_filter(&self, filter: FilterId) -> &Use {
        &self.by_filter[filter.0 as usize]
    }

    #[inline]
    pub(crate) fn of_task(&self, task: TaskId) -> &Use {
        &self.by_task[task.index()]
    }

    /// Calls `visit` with each use that bears on `moment`, the values that its slots refer to, and whether it can take
    /// what the moment offers.
    #[inline]
    pub(crate) fn each<'a>(&'a self, moment: &'a Moment, mut visit: impl FnMut(&'a Use, Slots<'a>, bool)) {
        let is_free = matches!(moment.place, Place::Free);
        for &filter in &moment.filters {
            let usage = self.of_filter(filter);
            let takes = is_free && usage.is_taken;
            if takes || usage.is_watched {
                visit(usage, moment.slots(self.slots), takes);
            }
        }
        if let Some(root) = moment.root() {
            for &task in [root.task].iter().chain(&root.aliases) {
                if self.of_task(task).is_taken {
                    visit(self.of_task(task), Slots::single(&root.extent.arguments), true);
                }
            }
        }
    }

    /// Whether some task could take what `moment` offers.
    #[inline]
    pub(crate) fn takes(&self, moment: &Moment) -> bool {
        let mut is_taken = matches!(moment.place, Place::Resumes(_));
        self.each(moment, |_, _, takes| is_taken |= takes);
        is_taken
    }

    /// The [bits](Use::task_bits) of the tasks that could take or watch `moment`.
    pub(crate) fn task_bits(&self, moment: &Moment) -> u64 {
        let mut bits = 0;
        self.each(moment, |usage, _, _| bits |= usage.task_bits);
        bits
    }

    /// Whether some task has an `&`, a `!` or an `unless` that the event could match.
    #[inline]
    pub(crate) fn watches(&self, moment: &Moment) -> bool {
        moment.filter_bits & self.watch_bits != 0
            && moment.filters.iter().any(|&filter| self.of_filter(filter).is_watched)
    }

    /// Fills `tasks` with those whose first step may take `offer`, in order.
    #[inline]
    pub(crate) fn begun_by(&self, offer: Offer, tasks: &mut Vec<TaskId>) {
        tasks.clear();
        if let Some(child) = offer.task {
            return tasks.extend_from_slice(&self.of_task(child).begins);
        }
        for &filter in &offer.moment.filters {
            for &task in &self.of_filter(filter).begins {
                tasks.push(task);
            }
        }
        if tasks.len() > 1 {
            tasks.sort_unstable();
            tasks.dedup();
        }
    }

    /// The tasks whose first step may observe the event, and that it can still begin, in order.
    #[inline]
    pub(crate) fn spawned_by(&self, moment: &Moment) -> Tasks {
        if moment.filter_bits & self.spawn_bits == 0 { Tasks::new() } else { self.find_spawned(moment) }
    }

    #[inline(never)]
    fn find_spawned(&self, moment: &Moment) -> Tasks {
        let mut tasks = Tasks::new();
        for &task in moment.filters.iter().flat_map(|&filter| &self.of_filter(filter).spawns) {
            if !moment.spent.contains(&task) && !tasks.contains(&task) {
                tasks.push(task);
            }
        }
        tasks.sort_unstable();
        tasks
    }
}

impl Use {
    fn link<S>(&mut self, id: TaskId, joins: &[Join<S>], links: Links) {
        for slot in linking_slots(joins, links.variables) {
            add_new(&mut self.slots, slot);
        }
        if links.is_wide && self.wide.last() != Some(&id) {
            self.wide.push(id);
        }
        self.reach = self.reach.max(links.reach);
        self.task_bits |= 1 << (id.index() % 64);
    }
}

/// The slots whose values `joins` may give to, or find equal to, one of `variables`.
fn linking_slots<S>(joins: &[Join<S>], variables: u64) -> impl Iterator<Item = usize> {
    joins.iter().filter(move |join| join.condition.binds() & variables != 0).map(|join| join.slot)
}
