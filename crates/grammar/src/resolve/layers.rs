//! `layer` statements: which layer each task is in, and which tasks can be another's sub-tasks.

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use indexmap::IndexSet;

use super::Report;
use crate::syntax::ast::{Span, Statement};
use crate::{Step, Task, limits};

/// Layers count from 1, in order of first mention. A task that follows no `layer` is in layer 0.
#[derive(Default)]
pub(super) struct Layers {
    pub names: IndexSet<Name>,
    /// Each statement's file and place in that, in order, with its layer.
    starts: Vec<((usize, usize), usize)>,
}

impl Layers {
    pub(super) fn declare(statements: &[Statement], report: &mut Report) -> Self {
        let mut layers = Self::default();
        for statement in statements {
            let Statement::Layer(word) = statement else { continue };
            let (index, is_new) = layers.names.insert_full(word.name.clone());
            let name = word.name.as_str();
            if is_new && index == limits::LAYERS {
                let message = format!("a pack may have at most {} layers", limits::LAYERS);
                report.error(word.span, message, "rules that want different events can share a layer");
            } else if name.is_empty() || name.trim() != name {
                report.error(word.span, format!("a layer cannot be named `{name}`"), "its name is part of a column's");
            }
            layers.starts.push(((word.span.file, word.span.start), index + 1));
        }
        layers.starts.sort_unstable();
        layers
    }

    /// The layer of what is defined at `span`.
    pub(super) fn at(&self, span: Span) -> usize {
        let before = self.starts.partition_point(|&(start, _)| start < (span.file, span.start));
        match self.starts[..before].last() {
            Some(&((file, _), layer)) if file == span.file => layer,
            _ => 0,
        }
    }

    /// A parent owns its sub-tasks' events, so those must be owned, and in its own layer.
    pub(super) fn check_sub_tasks(&self, tasks: &[Task], report: &mut Report) {
        for parent in tasks {
            for (step, &span) in parent.steps.iter().zip(&parent.origin.steps) {
                let Step::Call(call) = step else { continue };
                let child = &tasks[call.task.index()];
                let error = if child.only_watches {
                    Diagnostic::error(format!("`{}` only watches, so it cannot be a sub-task", child.name))
                        .hint("make it a fragment, whose name starts with `_`; or give it a step with no `&`")
                } else if child.layer != parent.layer {
                    let (theirs, ours) = (self.describe(child.layer), self.describe(parent.layer));
                    Diagnostic::error(format!(
                        "`{}` is in {theirs}, but its parent `{}` is in {ours}",
                        child.name, parent.name
                    ))
                    .hint("a sub-task is of its parent's layer; move one, or share the steps as a fragment, `_name`")
                } else {
                    continue;
                };
                report.add(span, error.see(child.place.clone(), "defined here"));
            }
        }
    }

    fn describe(&self, layer: usize) -> String {
        match layer.checked_sub(1) {
            Some(index) => format!("the layer `{}`", self.names[index]),
            None => "the main layer".to_owned(),
        }
    }
}
