//! Which tasks can be inside which.

use behaviorc_diagnostic::Diagnostic;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::lints::can_finish;
use crate::{Step, Task, TaskId, limits};

/// Puts each task one level above its highest sub-task. Tasks that can contain one another share a level and a cycle.
pub(super) fn assign(tasks: &mut [Task], diagnostics: &mut Vec<Diagnostic>) {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<NodeIndex> = tasks.iter().map(|_| graph.add_node(())).collect();
    for (task, &node) in tasks.iter().zip(&nodes) {
        for child in task.sub_tasks() {
            graph.add_edge(node, nodes[child.index()], ());
        }
    }
    // Components come out sub-tasks first, so only a component's own tasks still have level 0.
    for component in kosaraju_scc(&graph) {
        let mut members: Vec<usize> = component.iter().map(|node| node.index()).collect();
        members.sort_unstable();
        let below = || members.iter().flat_map(|&member| tasks[member].sub_tasks()).map(|id| tasks[id.index()].level);
        let level = 1 + below().max().unwrap_or(0);
        let cycle = if below().any(|level| level == 0) { Some(TaskId(members[0] as u32)) } else { None };
        for &member in &members {
            (tasks[member].level, tasks[member].cycle) = (level, cycle);
        }
        if level == limits::LEVELS + 1 {
            let error = Diagnostic::error(format!("tasks are nested more than {} levels deep", limits::LEVELS));
            diagnostics.push(error.at(tasks[members[0]].place.clone()).hint("make some of them fragments"));
        }
        if cycle.is_some() {
            diagnostics.extend(endless(members, tasks));
        }
    }
}

/// An error, if some tasks of a `cycle` cannot be done without one another.
fn endless(mut cycle: Vec<usize>, tasks: &[Task]) -> Option<Diagnostic> {
    // The facts of a problem may well leave one of its domain's tasks so.
    cycle.retain(|&member| tasks[member].methods.is_none() && !tasks[member].automaton.states.is_empty());
    loop {
        let is_possible =
            |step: &Step| !matches!(step, Step::Call(call) if cycle.binary_search(&call.task.index()).is_ok());
        let is_stuck = |member: &usize| {
            let task = &tasks[*member];
            !can_finish(task, &task.steps.iter().map(is_possible).collect::<Vec<_>>())
        };
        let stuck: Vec<usize> = cycle.iter().copied().filter(is_stuck).collect();
        if stuck.len() == cycle.len() {
            break;
        }
        cycle = stuck;
    }
    let first = &tasks[*cycle.first()?];
    let names: Vec<String> = cycle.iter().map(|&member| format!("`{}`", tasks[member].name)).collect();
    let error =
        Diagnostic::error(format!("every alternative of `{}` needs another {}", first.name, names.join(" or ")));
    Some(error.at(first.place.clone()).hint(format!("add one that does not; for the event, write `{}()`", first.name)))
}
