//! A beam search for the best reading.
//!
//! The stage for one level searches the levels above along with its own, so that a parent can settle an ambiguity
//! among its sub-tasks. It keeps only its own level: the next stage finds the parents again, knowing by then how each
//! sub-task turned out, so a parent that guessed wrongly here costs nothing.
//!
//! A *thorough* beam tries every move, which is exact but soon fills any width. So a session is followed by a lean one,
//! and if it turns out short, is searched again thoroughly.

mod beam;
mod draft;
mod foresight;
mod history;
mod moves;
mod node;
mod nodes;
mod score;
mod selector;

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use self::beam::Beam;
pub(crate) use self::history::History;
pub(crate) use self::moves::tasks_begun;
pub(crate) use self::nodes::{NodeId, Nodes, Scope};
use crate::decisions::{Decisions, Ending};
use crate::list::List;
use crate::moment::{Moment, Scene};
use crate::{Model, Settings};

/// The most moments in a session that is searched again.
const SHORT: usize = 24;

/// The search at one level.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Search {
    beam: Beam,
    /// The moments that the beam has foreseen, and is yet to take.
    waiting: VecDeque<Moment>,
    /// Every moment so far, while they are few and nothing is final.
    whole: Option<List<Moment>>,
}

impl Search {
    pub(crate) fn new(level: usize, max_span: usize, model: &Model) -> Self {
        let is_thorough = model.settings().beam == Settings::EXHAUSTIVE.beam;
        let scope = if is_thorough { Scope::Thorough } else { Scope::Lean };
        let beam = Beam::new(Nodes::new(level, scope, model.grammar()), max_span);
        Self { beam, waiting: VecDeque::new(), whole: (!is_thorough).then(List::new) }
    }

    /// Takes a moment. In a `hurry`, because the stages above are held up, it does not wait to see what follows.
    pub(crate) fn push(&mut self, scene: Scene, hurry: bool, settings: &Settings, decisions: &mut Decisions) {
        match &mut self.whole {
            Some(whole) if whole.len() < SHORT.min(settings.lag) && !hurry => whole.push(scene.moment.clone()),
            _ => self.whole = None,
        }
        let Some(foresight) = &mut self.beam.nodes.foresight else {
            return self.beam.step(scene, self.whole.is_none(), settings, decisions);
        };
        foresight.expect(scene.moment);
        self.waiting.push_back(scene.moment.clone());
        self.catch_up(if hurry { 0 } else { settings.lag }, scene, settings, decisions);
    }

    pub(crate) fn end(&mut self, ending: Ending, scene: Scene, settings: &Settings, decisions: &mut Decisions) {
        let whole = self.whole.take().filter(|_| ending == Ending::Final);
        if let Some(exact) = whole.and_then(|whole| self.beam.again(&whole, scene, settings)) {
            self.beam = exact;
            self.waiting.clear();
        }
        self.beam.nodes.foresight.iter_mut().for_each(|foresight| foresight.is_complete = ending == Ending::Final);
        self.catch_up(0, scene, settings, decisions);
        self.beam.end(ending, scene, decisions);
    }

    pub(crate) fn first_undecided(&self) -> Option<usize> {
        self.beam.history.first_undecided(self.waiting.front())
    }

    pub(crate) fn is_undecided(&self, first: usize) -> bool {
        self.beam.history.is_undecided(first, self.waiting.front())
    }

    /// Gives the beam all but the last `ahead` of the waiting moments.
    fn catch_up(&mut self, ahead: usize, scene: Scene, settings: &Settings, decisions: &mut Decisions) {
        while self.waiting.len() > ahead
            && let Some(moment) = self.waiting.pop_front()
        {
            self.beam.nodes.foresight.iter_mut().for_each(|foresight| foresight.pass(&moment));
            self.beam.step(Scene { moment: &moment, ..scene }, self.whole.is_none(), settings, decisions);
        }
    }
}
