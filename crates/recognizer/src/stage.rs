//! One level of the hierarchy: an engine, and the events that wait for its decisions.

use std::collections::VecDeque;

use behaviorc_events::Time;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::decisions::{Decisions, Ending, Settled};
use crate::moment::{GuardFn, InstanceId, Moment, Root, Scene};
use crate::run::Run;
use crate::search::Search;
use crate::weighted::Decoder;
use crate::{Engine, Model};

/// Decides the instances of one level.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Stage {
    level: usize,
    decider: Decider,
    /// The moments that it has seen and the next stage has not. The top stage keeps none.
    waiting: Option<VecDeque<Moment>>,
    /// The instance that took each member of a waiting moment, by the member's position.
    claims: FxHashMap<usize, Root>,
    /// In a fork that left the waiting moments behind, the time of the first.
    #[serde(skip)]
    left_behind: Option<Time>,
    /// The position after the last that it has seen.
    seen: usize,
}

#[derive(Clone, Serialize, Deserialize)]
enum Decider {
    Search(Box<Search>),
    Weighted(Box<Decoder>),
    Run(Run),
}

impl Stage {
    pub(crate) fn new(level: usize, model: &Model) -> Self {
        let is_top = level == model.grammar().levels();
        let max_span = if is_top { usize::MAX } else { model.settings().max_span };
        let decider = match model.settings().engine {
            Engine::Search => match Decoder::new(level, max_span, model) {
                Some(decoder) => Decider::Weighted(decoder.into()),
                None => Decider::Search(Search::new(level, max_span, model).into()),
            },
            Engine::Run => Decider::Run(Run::new(level, max_span)),
        };
        Self {
            level,
            decider,
            waiting: (!is_top).then(VecDeque::new),
            claims: FxHashMap::default(),
            left_behind: None,
            seen: 0,
        }
    }

    /// A copy to end, for a preview. A long backlog is left out, and the levels above are previewed as they stand.
    pub(crate) fn fork(&self) -> Self {
        const MOST_PREVIEWED: usize = 1024;
        let Some(backlog) = self.waiting.as_ref().filter(|waiting| waiting.len() > MOST_PREVIEWED) else {
            return self.clone();
        };
        let (decider, left_behind) = (self.decider.clone(), backlog.front().map(|moment| moment.event.time));
        Self { decider, waiting: None, claims: FxHashMap::default(), left_behind, ..*self }
    }

    pub(crate) fn left_behind(&self) -> Option<Time> {
        self.left_behind
    }

    /// Whether an instance that starts at `first` could yet be settled.
    pub(crate) fn is_undecided(&self, first: usize) -> bool {
        first >= self.seen
            || match &self.decider {
                Decider::Search(search) => search.is_undecided(first),
                Decider::Weighted(decoder) => decoder.is_undecided(first),
                Decider::Run(run) => run.is_undecided(first),
            }
    }

    pub(crate) fn push(&mut self, moment: Moment, model: &Model, guards: &[GuardFn], decisions: &mut Decisions) {
        let grammar = model.grammar();
        self.seen = moment.position + 1;
        let bounds_sub_task = |root: &Root| {
            let InstanceId { first, task } = root.id;
            let is_awaited_end = moment.position == root.extent.last && grammar.has_awaited_end(task);
            grammar.parent_level(task) >= self.level && (moment.position == first || is_awaited_end)
        };
        let matters = moment.filters.iter().any(|&filter| grammar.filter_level(filter) >= self.level)
            || moment.root.iter().any(bounds_sub_task);
        // An idle stage must still let go of old instances, or the moments behind them would pile up.
        let backlog = self.waiting.as_ref().is_some_and(|waiting| waiting.len() > model.settings().max_span);
        let (scene, known) = (Scene { grammar, guards, moment: &moment }, decisions.instances.len());
        match &mut self.decider {
            Decider::Weighted(decoder) => decoder.push(&moment, matters || backlog, model, guards, decisions),
            _ if !matters && !backlog => {}
            Decider::Search(search) => search.push(scene, backlog, model.settings(), decisions),
            Decider::Run(run) => run.push(scene, model, decisions),
        }
        self.claim(&decisions.instances[known..]);
        if let Some(waiting) = &mut self.waiting {
            waiting.push_back(moment);
        }
    }

    /// Decides everything that is still open. `last` has the present time, and no event to speak of.
    pub(crate) fn end(&mut self, ending: Ending, last: Scene, model: &Model, decisions: &mut Decisions) {
        let known = decisions.instances.len();
        match &mut self.decider {
            Decider::Search(search) => search.end(ending, last, model.settings(), decisions),
            Decider::Weighted(decoder) => decoder.end(ending, last, model, decisions),
            Decider::Run(run) => run.end(ending, last, decisions),
        }
        self.claim(&decisions.instances[known..]);
    }

    fn claim(&mut self, settled: &[Settled]) {
        for Settled { root, members, .. } in settled.iter().filter(|_| self.waiting.is_some()) {
            self.claims.extend(members.iter().map(|member| (member.position(), root.clone())));
        }
    }

    /// The next moment for the stage above, if its fate at this level is known.
    pub(crate) fn release(&mut self) -> Option<Moment> {
        let undecided = match &self.decider {
            Decider::Search(search) => search.first_undecided(),
            Decider::Weighted(decoder) => decoder.first_undecided(),
            Decider::Run(run) => run.first_undecided(),
        };
        let waiting = self.waiting.as_mut()?;
        waiting.front().filter(|moment| undecided.is_none_or(|undecided| moment.position < undecided))?;
        let mut moment = waiting.pop_front()?;
        let (first, last) =
            moment.root.as_ref().map_or((moment.position, moment.position), |root| (root.id.first, root.extent.last));
        let claim = if moment.position == last { self.claims.remove(&first) } else { self.claims.get(&first).cloned() };
        moment.root = claim.or(moment.root);
        Some(moment)
    }
}
