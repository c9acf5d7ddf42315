//! `missing`: steps that happened, and that the game failed to report.
//!
//! A state gains an edge for each step that could come next if some event steps before it were missed. An instance
//! counts what its edges have assumed, so no state need be copied.

use behaviorc_diagnostic::Diagnostic;
use serde::{Deserialize, Serialize};

use crate::{Edge, Lane, Shortcut, Step, Task, limits, liveness, shortcuts};

/// The numbers of up to [`limits::MISSING`] steps, in order. Each is stored plus one, in 16 bits.
///
/// One that has fewer compares as less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Assumed(u64);

impl Assumed {
    const MOST_STEPS: usize = u16::MAX as usize;

    /// One step. A task that may miss any has few enough for that.
    pub fn of(step: u32) -> Self {
        Self(u64::from((step as u16).saturating_add(1)))
    }

    /// How many steps it has.
    #[inline]
    pub fn len(self) -> usize {
        (u64::BITS - self.0.leading_zeros()).div_ceil(16) as usize
    }

    /// Whether it has none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// These steps and then the `later` ones, unless that is more than `most`.
    pub fn and(self, later: Self, most: usize) -> Option<Self> {
        if self.len() + later.len() > most.min(limits::MISSING) {
            return None;
        }
        Some(Self(self.0 | later.0.unbounded_shl(16 * self.len() as u32)))
    }

    /// Each step's number.
    pub fn steps(self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(move |at| usize::from((self.0 >> (16 * at)) as u16).saturating_sub(1))
    }
}

/// Adds the edges that assume steps, unless the task is too large for that.
pub(crate) fn add_edges(task: &mut Task, lane: &Lane) -> Option<Diagnostic> {
    let budget = task.missing.filter(|&budget| budget > 0)?;
    let states = &task.automaton.states;
    let work = |state: &crate::State| state.edges().count().saturating_pow(budget as u32 + 1);
    let is_too_wide = !lane.is_top_down && states.iter().map(work).fold(0, usize::saturating_add) > 4 * limits::EDGES;
    if is_too_wide || task.steps.len() >= Assumed::MOST_STEPS {
        let error = Diagnostic::error(format!("`{}` has too many ways to miss its steps", task.name));
        return Some(error.at(task.place.clone()).hint("give it a lower `missing`, or move some steps into sub-tasks"));
    }
    // That engine finds its own shortcuts, since it passes over sub-tasks too.
    if lane.is_top_down {
        return None;
    }

    let price = |edge: &Edge| match &task.steps[edge.step as usize] {
        step @ Step::Take(_) if task.can_be_missed(step) => Some(1),
        _ => None,
    };
    let found: Vec<_> =
        (0..states.len() as u32).map(|state| shortcuts(&task.automaton, state, budget, price)).collect();
    for (number, (state, shortcuts)) in task.automaton.states.iter_mut().zip(found).enumerate() {
        for Shortcut { over, mut edge, .. } in shortcuts.into_iter().filter(|shortcut| shortcut.cost > 0) {
            for passed in over {
                edge.assumed = edge.assumed.and(Assumed::of(passed.step), budget).unwrap_or_default();
                (edge.marks, edge.carried) = (edge.marks.and(passed.marks), edge.carried & passed.carried);
            }
            match task.steps[edge.step as usize] {
                Step::Take(_) => state.takes.push(edge),
                Step::Call(_) => state.calls.push(edge),
                Step::End(_) if number > 0 => state.ends.push(edge),
                // An `&` step is no choice, and so would force the assumption on every instance.
                Step::Observe(_) | Step::End(_) => {}
            }
        }
        for edges in [&mut state.takes, &mut state.calls, &mut state.ends] {
            edges.sort_by_key(|edge| edge.trigger);
        }
    }
    liveness::survey(task);
    None
}
