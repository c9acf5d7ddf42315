//! A beam search for the best reading.
//!
//! A hypothesis is a set of open attempts. At each event it lets one of them take the event, starts a new one, or
//! calls the event noise. Hypotheses whose open attempts agree have the same future, so only the better goes on.
//!
//! The stage for one level searches the levels above along with its own, so that a parent can settle an ambiguity
//! among its sub-tasks. It keeps only its own level: the next stage finds the parents again, knowing by then how each
//! sub-task turned out, so a parent that guessed wrongly here costs nothing.

mod beam;
mod draft;
mod history;
mod moves;
mod node;
mod score;

use std::cmp::Reverse;

use behaviorc_grammar::Grammar;
use serde::{Deserialize, Serialize};

use self::beam::{Candidate, Selector};
use self::draft::Draft;
pub(crate) use self::history::History;
pub(crate) use self::moves::Openings;
pub(crate) use self::node::{NodeId, Nodes};
use self::score::Standing;
use crate::Settings;
use crate::decisions::{Decisions, Ending};
use crate::list::{List, recycled};
use crate::moment::{Moment, Scene};

/// The search at one level.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Search {
    level: usize,
    max_span: usize,
    nodes: Nodes,
    /// In the order of their choices, so that of two that tie, the earlier wins.
    beam: List<Hypothesis>,
    pub history: History,
    #[serde(skip)]
    selector: Selector,
    steps: usize,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Hypothesis {
    open: List<NodeId>,
    standing: Standing,
    /// Orders hypotheses by which events they own: lower if the earliest event on which two differ is owned.
    noise: u64,
    /// Its last entry in the history.
    link: usize,
}

recycled!(Hypothesis);

impl Search {
    pub(crate) fn new(level: usize, max_span: usize) -> Self {
        Self {
            level,
            max_span,
            nodes: Nodes::new(level),
            beam: std::iter::once(Hypothesis::default()).collect(),
            selector: Selector::default(),
            history: History::default(),
            steps: 0,
        }
    }

    pub(crate) fn push(&mut self, scene: Scene, settings: &Settings, decisions: &mut Decisions) {
        self.expire(scene);
        let openings = Openings::at(scene, &mut self.nodes);
        let mut candidates = List::new();
        for (parent, hypothesis) in self.beam.iter().enumerate() {
            moves::each(hypothesis, &openings, &mut self.nodes, scene, &mut |draft, taker| {
                candidates.push(Candidate {
                    parent,
                    draft,
                    taker,
                    noise: hypothesis.noise << 1 | u64::from(taker.is_none()),
                });
            });
        }
        let mut kept = self.selector.merge(&candidates);
        if kept.len() > settings.beam {
            self.nodes.pruned = true;
            self.selector.prune(&mut kept, &candidates, settings.beam);
        }
        self.history.begin_step(scene.moment);
        self.beam = kept
            .iter()
            .map(|&index| self.realize(&mut candidates[index], &openings, settings.max_open, scene))
            .collect();
        self.steps += 1;
        if self.steps.is_multiple_of(16) {
            self.renumber();
        }
        if let Some(undecided) = self.history.due(settings.lag) {
            self.commit(undecided, scene.grammar, decisions);
        }
        let in_use = self.beam.iter().flat_map(|hypothesis| &hypothesis.open).copied().chain(self.history.nodes());
        self.nodes.sweep(in_use);
    }

    pub(crate) fn end(&mut self, ending: Ending, last: &Moment, grammar: &Grammar, decisions: &mut Decisions) {
        self.expire(Scene { grammar, guards: &[], moment: last });
        let best = match ending {
            Ending::Interim => self.most_promising(),
            Ending::Final => {
                let score =
                    |hypothesis: &Hypothesis| self.nodes.final_score(&hypothesis.open, hypothesis.standing.hope);
                self.beam.iter().min_by_key(|hypothesis| (Reverse(score(hypothesis)), hypothesis.noise))
            }
        };
        let Some(best) = best.cloned() else { return };
        self.history.commit(best.link, 0, &self.nodes, grammar, decisions);
        for node in best.open.iter().map(|&node| &self.nodes[node]).filter(|node| node.level == self.level) {
            self.history.settle(node, ending, grammar, decisions);
        }
    }

    fn most_promising(&self) -> Option<&Hypothesis> {
        self.beam.iter().min_by_key(|hypothesis| (Reverse(hypothesis.standing.credit), hypothesis.noise))
    }

    /// Applies the time that has passed before the moment's event.
    fn expire(&mut self, scene: Scene) {
        self.nodes.begin_moment();
        for hypothesis in &mut self.beam {
            let mut draft = Draft::of(hypothesis);
            for index in 0..hypothesis.open.len() {
                let node = draft.get(&hypothesis.open, index);
                if let Some(expired) = self.nodes.expire(node, self.max_span, scene) {
                    draft.change(&hypothesis.open, index, expired, &mut self.nodes, scene);
                }
            }
            hypothesis.standing = draft.apply(&mut hypothesis.open);
        }
    }

    fn realize(&mut self, candidate: &mut Candidate, openings: &Openings, max_open: usize, scene: Scene) -> Hypothesis {
        let Candidate { parent, ref mut draft, taker, noise } = *candidate;
        let before = &self.beam[parent];
        // With no room, calling the event noise scores as well as evicting for it, and loses as much.
        let opening =
            openings.taking.iter().map(|&node| &self.nodes[node]).find(|node| node.level == self.level && !node.over);
        let is_full = || before.open.iter().filter(|&&node| self.nodes[node].level == self.level).count() >= max_open;
        if let Some(task) = opening
            .filter(|_| taker.is_none() && before.open.len() >= max_open && is_full())
            .map(|node| node.attempt.task)
        {
            draft.set(&before.open, None, self.nodes.turn_away(task, scene), &self.nodes);
        }
        if draft.len() > max_open {
            draft.evict_idlest(&before.open, max_open, &mut self.nodes, scene);
        }
        let mut open = before.open.clone();
        let standing = draft.apply(&mut open);
        let over =
            open.extract_if(.., |node| self.nodes[*node].over).filter(|&node| self.nodes[node].level == self.level);
        let owner = taker.filter(|taker| scene.grammar.task(taker.task).level == self.level);
        let link = self.history.link(before.link, owner, over);
        Hypothesis { open, standing, noise, link }
    }

    /// Keeps the hypotheses' order and differences, in numbers small enough to go on growing.
    fn renumber(&mut self) {
        let mut order: List<u64> = self.beam.iter().map(|hypothesis| hypothesis.noise).collect();
        order.sort_unstable();
        let origin = self.beam.first().map_or(0, |hypothesis| hypothesis.standing.credit);
        for hypothesis in &mut self.beam {
            hypothesis.noise = order.partition_point(|&noise| noise < hypothesis.noise) as u64;
            hypothesis.standing.credit -= origin;
        }
    }

    /// Makes all but the last `undecided` of the leading hypothesis's choices final, and drops those that disagree.
    fn commit(&mut self, undecided: usize, grammar: &Grammar, decisions: &mut Decisions) {
        let Some(link) = self.most_promising().map(|best| best.link) else { return };
        let agreed = self.history.ancestor(link, undecided);
        self.beam.retain(|hypothesis| self.history.ancestor(hypothesis.link, undecided) == agreed);
        self.history.commit(link, undecided, &self.nodes, grammar, decisions);
    }
}
