//! One level of the hierarchy: an engine, and the events that wait for its decisions.

use std::collections::VecDeque;
use std::sync::Arc;

use behaviorc_events::Name;
use behaviorc_grammar::Grammar;
use rustc_hash::FxHashMap;

use crate::attempt::Attempt;
use crate::moment::{GuardFn, InstanceId, Member, Moment, Root, Scene};
use crate::run::Run;
use crate::search::Search;
use crate::weighted::Decoder;
use crate::{Engine, Model};

/// Decides the instances of one level.
#[derive(Clone)]
pub(crate) struct Stage {
    level: usize,
    decider: Decider,
    /// The moments that it has seen and the next stage has not. The top stage keeps none.
    waiting: Option<VecDeque<Moment>>,
    /// The instance that took each member of a waiting moment, by the member's position.
    claims: FxHashMap<usize, Arc<Root>>,
}

#[derive(Clone)]
enum Decider {
    Search(Box<Search>),
    Weighted(Box<Decoder>),
    Run(Run),
}

/// What the engines have decided for good.
#[derive(Clone, Debug, Default)]
pub(crate) struct Decisions {
    pub instances: Vec<Settled>,
    pub evictions: Vec<Eviction>,
}

/// An instance that will not change again.
#[derive(Clone, Debug)]
pub(crate) struct Settled {
    pub root: Arc<Root>,
    pub members: Vec<Member>,
}

/// An instance that was closed early to bound memory. If it had finished it stands, but can grow no more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Eviction {
    /// Its task.
    pub task: Name,
    /// The position of the event at which it last took a step.
    pub last_step: usize,
}

/// How to treat the instances that are still open when an engine is asked for its reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// The session is over, so steps that have not led to a finish are noise.
    Final,
    /// The session goes on, so they are work in progress.
    Interim,
}

impl Decisions {
    /// Records what `attempt` comes to. `members` are all that it took, in order.
    pub(crate) fn settle(&mut self, attempt: &Attempt, mut members: Vec<Member>, ending: Ending) {
        let in_progress = ending == Ending::Interim && !attempt.is_over();
        let extent = if in_progress && !attempt.finished { Some(&attempt.taken) } else { attempt.kept.as_ref() };
        let Some((id, extent)) = attempt.id().zip(extent) else { return };
        members.truncate(extent.members);
        let root = Arc::new(Root { id, extent: extent.clone(), adoptable: attempt.kept.is_some() });
        self.instances.push(Settled { root, members });
    }

    pub(crate) fn evict(&mut self, attempt: &Attempt, grammar: &Grammar) {
        self.evictions.push(Eviction { task: grammar.task(attempt.task).name.clone(), last_step: attempt.touched });
    }
}

impl Stage {
    pub(crate) fn new(level: usize, model: &Model) -> Self {
        let is_top = level == model.grammar().levels();
        let max_span = if is_top { usize::MAX } else { model.settings().max_span };
        let decider = match model.settings().engine {
            Engine::Search => match Decoder::new(level, max_span, model) {
                Some(decoder) => Decider::Weighted(decoder.into()),
                None => Decider::Search(Search::new(level, max_span).into()),
            },
            Engine::Run => Decider::Run(Run::new(level, max_span)),
        };
        Self { level, decider, waiting: (!is_top).then(VecDeque::new), claims: FxHashMap::default() }
    }

    pub(crate) fn push(&mut self, moment: Moment, model: &Model, guards: &[GuardFn], decisions: &mut Decisions) {
        let grammar = model.grammar();
        let bounds_sub_task = |root: &Arc<Root>| {
            let InstanceId { first, task } = root.id;
            grammar.parent_level(task) >= self.level && [first, root.extent.last].contains(&moment.position)
        };
        let matters = moment.filters.iter().any(|&filter| grammar.filter_level(filter) >= self.level)
            || moment.root.iter().any(bounds_sub_task);
        // An idle stage must still let go of old instances, or the moments behind them would pile up.
        let backlog = self.waiting.as_ref().is_some_and(|waiting| waiting.len() > model.settings().max_span);
        let (scene, known) = (Scene { grammar, guards, moment: &moment }, decisions.instances.len());
        match &mut self.decider {
            Decider::Weighted(decoder) => decoder.push(&moment, matters || backlog, model, guards, decisions),
            _ if !matters && !backlog => {}
            Decider::Search(search) => search.push(scene, model.settings(), decisions),
            Decider::Run(run) => run.push(scene, model, decisions),
        }
        self.claim(&decisions.instances[known..]);
        if let Some(waiting) = &mut self.waiting {
            waiting.push_back(moment);
        }
    }

    /// Decides everything that is still open. `last` has the present time, and no event to speak of.
    pub(crate) fn end(
        &mut self,
        ending: Ending,
        last: &Moment,
        model: &Model,
        guards: &[GuardFn],
        decisions: &mut Decisions,
    ) {
        let known = decisions.instances.len();
        match &mut self.decider {
            Decider::Search(search) => search.end(ending, last, model.grammar(), decisions),
            Decider::Weighted(decoder) => decoder.end(ending, last, model, guards, decisions),
            Decider::Run(run) => run.end(ending, last, model.grammar(), decisions),
        }
        self.claim(&decisions.instances[known..]);
    }

    fn claim(&mut self, settled: &[Settled]) {
        for Settled { root, members } in settled.iter().filter(|_| self.waiting.is_some()) {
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
