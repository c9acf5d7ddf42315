//! The hypotheses of one stage, a moment at a time.
//!
//! A hypothesis is a set of open attempts. At each event it lets one of them take the event, starts a new one, or
//! calls the event noise. Hypotheses whose open attempts agree have the same future, so only the better goes on.

use std::cmp::Reverse;

use behaviorc_grammar::Grammar;
use serde::{Deserialize, Serialize};

use super::draft::Draft;
use super::history::History;
use super::moves::{self, Openings};
use super::nodes::{NodeId, Nodes, Scope};
use super::score::Standing;
use super::selector::{Candidate, Selector};
use crate::Settings;
use crate::decisions::{Decisions, Ending};
use crate::list::{List, recycled};
use crate::moment::{Moment, Scene};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Beam {
    max_span: usize,
    pub nodes: Nodes,
    /// In the order of their choices, so that of two that tie, the earlier wins.
    beam: List<Hypothesis>,
    pub history: History,
    #[serde(skip)]
    selector: Selector,
    steps: usize,
    has_pruned: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Hypothesis {
    pub open: List<NodeId>,
    pub standing: Standing,
    /// Orders hypotheses by which events they own: lower if the earliest event on which two differ is owned.
    noise: u64,
    /// Its last entry in the history.
    link: usize,
}

recycled!(Hypothesis);

impl Beam {
    pub(super) fn new(nodes: Nodes, max_span: usize) -> Self {
        let (history, selector, steps, has_pruned) = Default::default();
        let beam = std::iter::once(Hypothesis::default()).collect();
        Self { max_span, nodes, beam, history, selector, steps, has_pruned }
    }

    /// A thorough beam that has taken the `whole` session, unless it had to prune.
    pub(super) fn again(&self, whole: &[Moment], scene: Scene, settings: &Settings) -> Option<Self> {
        let mut beam = Self::new(Nodes::new(self.nodes.level, Scope::Thorough, scene.grammar), self.max_span);
        for moment in whole {
            beam.step(Scene { moment, ..scene }, false, settings, &mut Decisions::default());
            (!beam.has_pruned).then_some(())?;
        }
        Some(beam)
    }

    /// Takes a moment. If it `may_commit`, the choices that are old or beyond dispute become final.
    pub(super) fn step(&mut self, scene: Scene, may_commit: bool, settings: &Settings, decisions: &mut Decisions) {
        self.expire(scene);
        let open = self.beam.iter().flat_map(|hypothesis| &hypothesis.open).copied();
        let openings = Openings::at(scene, open, settings.max_open, &mut self.nodes);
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
        if self.nodes.foresight.is_some() {
            Selector::drop_doubtful(&mut kept, &candidates);
        }
        if kept.len() > settings.beam {
            self.has_pruned = true;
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
        let due = if self.beam.len() == 1 { Some(0) } else { self.history.due(settings.lag) };
        if let Some(undecided) = due.filter(|_| may_commit) {
            self.commit(undecided, scene.grammar, decisions);
        }
        let in_use = self.beam.iter().flat_map(|hypothesis| &hypothesis.open).copied().chain(self.history.nodes());
        self.nodes.sweep(in_use);
    }

    pub(super) fn end(&mut self, ending: Ending, scene: Scene, decisions: &mut Decisions) {
        let grammar = scene.grammar;
        self.expire(scene);
        let open = self.beam.iter().flat_map(|hypothesis| &hypothesis.open);
        decisions.note_deadlines(open.flat_map(|&node| self.nodes[node].attempts()), scene);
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
        for node in best.open.iter().map(|&node| &self.nodes[node]).filter(|node| node.level == self.nodes.level) {
            self.history.settle(node, ending, grammar, decisions);
        }
    }

    fn most_promising(&self) -> Option<&Hypothesis> {
        self.beam.iter().min_by_key(|hypothesis| (Reverse(hypothesis.standing.credit), hypothesis.noise))
    }

    /// Applies the time that has passed before the moment's event.
    fn expire(&mut self, scene: Scene) {
        let open = self.beam.iter().flat_map(|hypothesis| &hypothesis.open).copied();
        if !self.nodes.begin_moment(scene.moment.position, self.max_span, open, scene.grammar) {
            return;
        }
        for hypothesis in &mut self.beam {
            let mut is_due = |&node: &NodeId| self.nodes.expire(node, self.max_span, scene).is_some();
            let Some(first) = hypothesis.open.iter().position(&mut is_due) else { continue };
            let mut draft = Draft::of(hypothesis);
            for index in first..hypothesis.open.len() {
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
        let opening = openings
            .taking
            .iter()
            .map(|&node| &self.nodes[node])
            .find(|node| node.level == self.nodes.level && !node.over);
        let is_full =
            || before.open.iter().filter(|&&node| self.nodes[node].level == self.nodes.level).count() >= max_open;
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
        let over = open
            .extract_if(.., |node| self.nodes[*node].over)
            .filter(|&node| self.nodes[node].level == self.nodes.level);
        let owner = taker.filter(|taker| scene.grammar.task(taker.task).level == self.nodes.level);
        let link = self.history.link(before.link, owner, over);
        Hypothesis { open, standing, noise, link }
    }

    /// Keeps the hypotheses' order and differences, in numbers small enough to go on growing.
    fn renumber(&mut self) {
        let mut order: List<u64> = self.beam.iter().map(|hypothesis| hypothesis.noise).collect();
        order.sort_unstable();
        let origin = self.beam.first().map(|hypothesis| hypothesis.standing).unwrap_or_default();
        for hypothesis in &mut self.beam {
            hypothesis.noise = order.partition_point(|&noise| noise < hypothesis.noise) as u64;
            hypothesis.standing.exchange(&origin, &Standing::default());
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
