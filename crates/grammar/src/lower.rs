//! Rules to automata, by Antimirov's partial derivatives.
//!
//! A state is what remains of the rule. Remainders are interned, so `(a | b | c)+` has two states however long its
//! list is, and `all(…)` and `{m,n}` are unfolded only as far as they can be reached.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Assumed, Automaton, Edge, Marks, State, Step, limits};

/// A rule with nothing left to resolve.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A step, by its number in the task.
    Step(u32),
    /// Something between steps.
    Mark(Marks),
    /// Each part in turn.
    Sequence(Vec<Shape>),
    /// With no alternatives, it never matches.
    Choice(Vec<Shape>),
    /// Every member, in any order.
    All(Vec<Shape>),
    /// A body, at least and at most so many times.
    Repeat(Box<Shape>, u32, Option<u32>),
}

impl Shape {
    pub(crate) const NEVER: Self = Self::Choice(Vec::new());
    pub(crate) const EMPTY: Self = Self::Sequence(Vec::new());
}

/// The automaton would pass [`limits::EDGES`].
pub(crate) struct TooLarge;

/// The automaton of `shape`, whose steps are `steps`.
pub(crate) fn lower(shape: &Shape, steps: &[Step]) -> Result<Automaton, TooLarge> {
    // Merging alternatives that start alike keeps an instance to one thread, but can multiply states.
    Lowering::new(limits::EDGES / 4)
        .automaton(shape, steps, true)
        .or_else(|TooLarge| Lowering::new(limits::EDGES).automaton(shape, steps, false))
}

type TermId = usize;

const DONE: TermId = 0;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    Mark(Marks),
    Step(u32),
    Then(TermId, TermId),
    Choice(Rc<[TermId]>),
    All(Rc<[TermId]>),
    Repeat(TermId, u32, Option<u32>),
}

/// The ways to begin a term, and the ways to pass it with no step.
#[derive(Default)]
struct Front {
    moves: Vec<Move>,
    exits: Vec<Marks>,
}

#[derive(Clone, Copy)]
struct Move {
    step: u32,
    marks: Marks,
    carried: u64,
    rest: TermId,
}

impl Front {
    fn absences(&self) -> u64 {
        let moves = self.moves.iter().map(|next| next.marks.absent | next.carried);
        moves.chain(self.exits.iter().map(|exit| exit.absent)).fold(0, |all, bits| all | bits)
    }
}

struct Lowering {
    terms: IndexSet<Term, FxBuildHasher>,
    fronts: FxHashMap<TermId, Rc<Front>>,
    budget: usize,
}

impl Lowering {
    fn new(budget: usize) -> Self {
        Self { terms: [Term::Mark(Marks::default())].into_iter().collect(), fronts: FxHashMap::default(), budget }
    }

    fn automaton(mut self, shape: &Shape, steps: &[Step], merge: bool) -> Result<Automaton, TooLarge> {
        let mut remainders: IndexSet<TermId, FxBuildHasher> = [self.term(shape)].into_iter().collect();
        let mut states = Vec::new();
        while let Some(&remainder) = remainders.get_index(states.len()) {
            let front = self.front(remainder)?;
            let mut state = State {
                absences: front.absences(),
                exits: front.exits.iter().map(|exit| exit.absent).collect(),
                ..State::default()
            };
            if state.exits.contains(&0) {
                state.exits = vec![0];
            }
            let mut groups = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
            for next in &front.moves {
                groups
                    .entry((next.step, next.marks, next.carried, (!merge).then_some(next.rest)))
                    .or_default()
                    .push(next.rest);
            }
            for ((step, marks, carried, _), rests) in groups {
                let (edges, trigger) = match &steps[step as usize] {
                    Step::Take(pattern) => (&mut state.takes, pattern.filter.0),
                    Step::Observe(pattern) => (&mut state.observes, pattern.filter.0),
                    Step::Call(call) => (&mut state.calls, call.task.0),
                    Step::End(label) => (&mut state.ends, *label),
                };
                let ways = rests.len() as u32;
                let target = remainders.insert_full(self.choice(rests)).0 as u32;
                edges.push(Edge { trigger, step, target, ways, marks, carried, assumed: Assumed::default() });
            }
            for edges in [&mut state.takes, &mut state.observes, &mut state.calls, &mut state.ends] {
                edges.sort_by_key(|edge| edge.trigger);
            }
            states.push(state);
        }
        Ok(Automaton { states })
    }

    fn term(&mut self, shape: &Shape) -> TermId {
        let terms = |this: &mut Self, shapes: &[Shape]| shapes.iter().map(|shape| this.term(shape)).collect::<Vec<_>>();
        match shape {
            Shape::Step(step) => self.intern(Term::Step(*step)),
            Shape::Mark(marks) => self.intern(Term::Mark(*marks)),
            Shape::Sequence(items) => terms(self, items).into_iter().rfold(DONE, |rest, item| self.then(item, rest)),
            Shape::Choice(alternatives) => {
                let alternatives = terms(self, alternatives);
                self.choice(alternatives)
            }
            Shape::All(members) => {
                let members = terms(self, members);
                self.all(members)
            }
            Shape::Repeat(body, min, max) => {
                let body = self.term(body);
                self.repeat(body, *min, *max)
            }
        }
    }

    fn intern(&mut self, term: Term) -> TermId {
        self.terms.insert_full(term).0
    }

    fn then(&mut self, first: TermId, rest: TermId) -> TermId {
        match (first, rest) {
            (DONE, only) | (only, DONE) => only,
            _ => self.intern(Term::Then(first, rest)),
        }
    }

    fn choice(&mut self, mut alternatives: Vec<TermId>) -> TermId {
        alternatives.sort_unstable();
        alternatives.dedup();
        if let [only] = alternatives[..] { only } else { self.intern(Term::Choice(alternatives.into())) }
    }

    fn all(&mut self, mut members: Vec<TermId>) -> TermId {
        members.retain(|&member| member != DONE);
        members.sort_unstable();
        match members[..] {
            [] => DONE,
            [only] => only,
            _ => self.intern(Term::All(members.into())),
        }
    }

    fn repeat(&mut self, body: TermId, min: u32, max: Option<u32>) -> TermId {
        if max == Some(0) { DONE } else { self.intern(Term::Repeat(body, min, max)) }
    }

    fn spend(&mut self, cost: usize) -> Result<(), TooLarge> {
        self.budget = self.budget.checked_sub(cost).ok_or(TooLarge)?;
        Ok(())
    }

    fn front(&mut self, id: TermId) -> Result<Rc<Front>, TooLarge> {
        if let Some(known) = self.fronts.get(&id) {
            return Ok(known.clone());
        }
        let front = Rc::new(match self.terms[id].clone() {
            Term::Mark(marks) => Front { moves: Vec::new(), exits: vec![marks] },
            Term::Step(step) => {
                Front { moves: vec![Move { step, marks: Marks::default(), carried: 0, rest: DONE }], exits: Vec::new() }
            }
            Term::Then(..) => self.sequence_front(id)?,
            Term::Choice(alternatives) => self.choice_front(&alternatives)?,
            Term::All(members) => self.all_front(&members)?,
            Term::Repeat(body, min, max) => self.repeat_front(body, min, max)?,
        });
        self.fronts.insert(id, front.clone());
        Ok(front)
    }

    /// Walks along the sequence in a loop, since it may be far longer than the stack is deep.
    fn sequence_front(&mut self, mut id: TermId) -> Result<Front, TooLarge> {
        let mut front = Front { moves: Vec::new(), exits: vec![Marks::default()] };
        while id != DONE && !front.exits.is_empty() {
            let (first, rest) = if let Term::Then(first, rest) = self.terms[id] { (first, rest) } else { (id, DONE) };
            let head = self.front(first)?;
            self.spend(head.moves.len() * front.exits.len())?;
            for next in &head.moves {
                let rest = self.then(next.rest, rest);
                front.moves.extend(front.exits.iter().map(|passed| Move {
                    marks: passed.and(next.marks),
                    rest,
                    ..*next
                }));
            }
            front.exits = self.pass_both(&front.exits, &head.exits)?;
            id = rest;
        }
        Ok(front)
    }

    fn choice_front(&mut self, alternatives: &[TermId]) -> Result<Front, TooLarge> {
        let mut front = Front::default();
        for &alternative in alternatives {
            let part = self.front(alternative)?;
            self.spend(part.moves.len() + part.exits.len())?;
            front.moves.extend(&part.moves);
            front.exits.extend(&part.exits);
        }
        front.exits = self.pass_both(&front.exits, &[Marks::default()])?;
        Ok(front)
    }

    fn all_front(&mut self, members: &[TermId]) -> Result<Front, TooLarge> {
        self.spend(members.len() * members.len() / 16)?;
        let parts = members.iter().map(|&member| self.front(member)).collect::<Result<Vec<_>, _>>()?;
        let absences: Vec<u64> = parts.iter().map(|part| part.absences()).collect();
        let mut front = Front { moves: Vec::new(), exits: vec![Marks::default()] };
        for (index, part) in parts.iter().enumerate() {
            self.spend(part.moves.len() * (1 + members.len() / 16))?;
            let others = absences[..index].iter().chain(&absences[index + 1..]).fold(0, |all, bits| all | bits);
            for next in &part.moves {
                let mut rest = members.to_vec();
                rest[index] = next.rest;
                front.moves.push(Move { carried: next.carried | others, rest: self.all(rest), ..*next });
            }
            front.exits = self.pass_both(&front.exits, &part.exits)?;
        }
        Ok(front)
    }

    fn repeat_front(&mut self, body: TermId, min: u32, max: Option<u32>) -> Result<Front, TooLarge> {
        let once = self.front(body)?;
        self.spend(once.moves.len())?;
        let again = self.repeat(body, min.saturating_sub(1), max.map(|max| max - 1));
        let moves = once.moves.iter().map(|next| Move { rest: self.then(next.rest, again), ..*next }).collect();
        Ok(Front { moves, exits: if min == 0 { vec![Marks::default()] } else { once.exits.clone() } })
    }

    /// The distinct ways to pass one part and then another.
    fn pass_both(&mut self, first: &[Marks], second: &[Marks]) -> Result<Vec<Marks>, TooLarge> {
        self.spend(first.len() * second.len())?;
        let both = first.iter().flat_map(|first| second.iter().map(|second| first.and(*second)));
        Ok(both.collect::<IndexSet<_, FxBuildHasher>>().into_iter().collect())
    }
}
