//! Terms about a scene's objects, as formulas over numbered facts.

use behaviorc_events::{Key, Name, fold};
use behaviorc_taxonomy::{AGENT, ANYTHING, ASSERTIONS, Abilities, Action, CONDITIONS, Scene, Term};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

/// The facts that are true, a bit each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct State(Vec<u64>);

impl State {
    pub(super) fn has(&self, fact: usize) -> bool {
        self.0.get(fact / 64).is_some_and(|word| word >> (fact % 64) & 1 == 1)
    }

    /// Returns whether that changed it.
    pub(super) fn set(&mut self, fact: usize, value: bool) -> bool {
        let changes = self.has(fact) != value;
        if changes {
            self.0.resize(self.0.len().max(fact / 64 + 1), 0);
            self.0[fact / 64] ^= 1 << (fact % 64);
            // Equal states must be equal vectors.
            while self.0.pop_if(|word| *word == 0).is_some() {}
        }
        changes
    }
}

/// Negation stands only on facts.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Formula {
    Fact(usize, bool),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    pub(super) const FALSE: Self = Self::Any(Vec::new());
    const TRUE: Self = Self::All(Vec::new());

    fn join(is_all: bool, mut parts: Vec<Self>) -> Self {
        let (neutral, decisive) = if is_all { (Self::TRUE, Self::FALSE) } else { (Self::FALSE, Self::TRUE) };
        parts.retain(|part| *part != neutral);
        match parts.len() {
            _ if parts.contains(&decisive) => decisive,
            1 => parts.remove(0),
            _ if is_all => Self::All(parts),
            _ => Self::Any(parts),
        }
    }

    pub(super) fn holds(&self, state: &State) -> bool {
        self.holds_if(&|fact, value| state.has(fact) == value)
    }

    pub(super) fn holds_if(&self, can_be: &impl Fn(usize, bool) -> bool) -> bool {
        match self {
            Self::Fact(fact, value) => can_be(*fact, *value),
            Self::All(parts) => parts.iter().all(|part| part.holds_if(can_be)),
            Self::Any(parts) => parts.iter().any(|part| part.holds_if(can_be)),
        }
    }

    pub(super) fn literals(&self) -> Vec<(usize, bool)> {
        match self {
            Self::Fact(fact, value) => vec![(*fact, *value)],
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::literals).collect(),
        }
    }
}

/// An action with objects for its roles.
pub(super) struct Operator {
    pub condition: Formula,
    /// When to give a fact a value. Those that make facts false come first, so that making one true prevails.
    pub effects: Vec<(Formula, usize, bool)>,
}

impl Operator {
    pub(super) fn apply(&self, state: &State) -> State {
        let mut next = state.clone();
        self.effects
            .iter()
            .filter(|(when, ..)| when.holds(state))
            .for_each(|&(_, fact, value)| _ = next.set(fact, value));
        next
    }
}

/// The object for each role and quantified variable.
pub(super) type Bindings = [(Name, Name)];

const NUMERIC_EFFECTS: [&str; 5] = ["increase", "decrease", "assign", "scale-up", "scale-down"];

pub(super) struct World<'a> {
    abilities: &'a Abilities,
    scene: &'a Scene,
    unions: rustc_hash::FxHashMap<Key, Vec<Key>>,
    facts: IndexSet<Term, FxBuildHasher>,
    /// The scene's own facts come first.
    given: usize,
    /// The predicates that some action asserts. `None` to treat every one so.
    changing: Option<FxHashSet<Key>>,
}

impl<'a> World<'a> {
    /// With `simplify`, a fact that nothing can change is replaced by its value.
    pub(super) fn new(abilities: &'a Abilities, scene: &'a Scene, simplify: bool) -> Self {
        fn heads(term: &Term, into: &mut FxHashSet<Key>) {
            into.insert(term.head().key());
            let is_when = term.head().key() == Key::of("when");
            term.arguments().iter().skip(is_when.into()).for_each(|argument| heads(argument, into));
        }
        let mut changing = FxHashSet::default();
        abilities
            .runnable()
            .for_each(|action| action.elements(&ASSERTIONS).iter().for_each(|term| heads(term, &mut changing)));
        let facts: IndexSet<_, _> = scene.given.iter().filter(|fact| fact.denied().is_none()).cloned().collect();
        let kinds = abilities.runnable().flat_map(|action| &action.parameters).map(|parameter| parameter.kind());
        let is_union =
            |kind: &Name| kind.as_str().contains("_or_") && abilities.objects.subtree(kind.key()).count() <= 1;
        let unions = kinds
            .filter(is_union)
            .map(|kind| (kind.key(), kind.as_str().split("_or_").map(Key::of).collect()))
            .collect();
        Self { abilities, scene, unions, given: facts.len(), facts, changing: simplify.then_some(changing) }
    }

    pub(super) fn start(&self) -> State {
        let mut state = State::default();
        (0..self.given).for_each(|fact| _ = state.set(fact, true));
        state
    }

    pub(super) fn objects_of(&self, kind: Key) -> Vec<Name> {
        let forest = &self.abilities.objects;
        // PDDL's `(either a b)` is read as the type `a_or_b`.
        let either = self.unions.get(&kind).map_or(&[][..], Vec::as_slice);
        let fits = |(name, own): &&(Name, Name)| {
            kind == ANYTHING.key()
                || [kind].iter().chain(either).any(|&kind| forest.is_within(own.key(), kind))
                || kind == AGENT.key() && self.scene.cast.contains(name)
        };
        self.scene.objects.iter().filter(fits).map(|(name, _)| name.clone()).collect()
    }

    pub(super) fn operator(&mut self, action: &Action, bindings: &Bindings) -> Result<Operator, String> {
        let conditions =
            action.elements(&CONDITIONS).iter().map(|term| self.formula(term, bindings)).collect::<Result<_, _>>()?;
        let mut operator = Operator { condition: Formula::join(true, conditions), effects: Vec::new() };
        action
            .elements(&ASSERTIONS)
            .iter()
            .try_for_each(|term| self.effect(term, bindings, &Formula::TRUE, &mut operator.effects))?;
        operator.effects.sort_by_key(|&(.., value)| value);
        Ok(operator)
    }

    pub(super) fn formula(&mut self, term: &Term, bindings: &Bindings) -> Result<Formula, String> {
        self.signed(term, bindings, true)
    }

    fn signed(&mut self, term: &Term, bindings: &Bindings, sign: bool) -> Result<Formula, String> {
        let is_plain =
            |terms: &[Term]| terms.iter().all(|term| term.arguments().is_empty() && term.head().number().is_none());
        let constant = |value: bool| if value == sign { Formula::TRUE } else { Formula::FALSE };
        let head = fold(term.head().as_str());
        Ok(match (&*head, term.arguments()) {
            ("not", [only]) => self.signed(only, bindings, !sign)?,
            ("and" | "or", parts) => Formula::join(
                (head == "and") == sign,
                parts.iter().map(|part| self.signed(part, bindings, sign)).collect::<Result<_, _>>()?,
            ),
            ("imply", [cause, result]) => {
                Formula::join(!sign, vec![self.signed(cause, bindings, !sign)?, self.signed(result, bindings, sign)?])
            }
            ("forall" | "exists", [variables @ .., body]) => {
                let cases = self
                    .assignments(variables, bindings)?
                    .into_iter()
                    .map(|bindings| self.signed(body, &bindings, sign));
                Formula::join((head == "forall") == sign, cases.collect::<Result<_, _>>()?)
            }
            ("=", pair @ [a, b]) if is_plain(pair) => constant(ground(a, bindings) == ground(b, bindings)),
            ("=" | "<" | ">" | "<=" | ">=", _) => return Err(format!("`{term}` is about numbers")),
            ("derived", [inner]) => return Err(format!("`{inner}` is derived by an axiom")),
            (_, arguments) if arguments.iter().any(|argument| !argument.arguments().is_empty()) => {
                return Err(format!("`{term}` is not a plain fact"));
            }
            _ if self.changing.as_ref().is_some_and(|changing| !changing.contains(&term.head().key())) => {
                constant(self.facts.get_index_of(&ground(term, bindings)).is_some_and(|fact| fact < self.given))
            }
            _ => Formula::Fact(self.facts.insert_full(ground(term, bindings)).0, sign),
        })
    }

    /// Numeric effects are left out: no condition that could read them is allowed.
    fn effect(
        &mut self,
        term: &Term,
        bindings: &Bindings,
        when: &Formula,
        into: &mut Vec<(Formula, usize, bool)>,
    ) -> Result<(), String> {
        match (&*fold(term.head().as_str()), term.arguments()) {
            ("and", parts) => parts.iter().try_for_each(|part| self.effect(part, bindings, when, into)),
            ("forall", [variables @ .., body]) => self
                .assignments(variables, bindings)?
                .iter()
                .try_for_each(|bindings| self.effect(body, bindings, when, into)),
            ("when", [condition, body]) => {
                match Formula::join(true, vec![when.clone(), self.formula(condition, bindings)?]) {
                    when if when == Formula::FALSE => Ok(()),
                    when => self.effect(body, bindings, &when, into),
                }
            }
            (head, [_, _]) if NUMERIC_EFFECTS.contains(&head) => Ok(()),
            _ => match self.formula(term, bindings)? {
                Formula::Fact(fact, value) => {
                    into.push((when.clone(), fact, value));
                    Ok(())
                }
                _ => Err(format!("`{term}` cannot be asserted")),
            },
        }
    }

    /// `bindings` with each way to fill `variables`, which are in pairs with their types.
    fn assignments(&self, variables: &[Term], bindings: &Bindings) -> Result<Vec<Vec<(Name, Name)>>, String> {
        const MOST: usize = 100_000;
        variables.chunks_exact(2).try_fold(vec![bindings.to_vec()], |ways, pair| {
            let objects = self.objects_of(pair[1].head().key());
            if ways.len() * objects.len() > MOST {
                return Err(format!("a quantifier has more than {MOST} cases"));
            }
            Ok(ways
                .iter()
                .flat_map(|way| {
                    objects.iter().map(move |object| [&way[..], &[(pair[0].head().clone(), object.clone())]].concat())
                })
                .collect())
        })
    }
}

fn ground(term: &Term, bindings: &Bindings) -> Term {
    match term {
        Term::Compound(head, arguments) => {
            Term::Compound(head.clone(), arguments.iter().map(|argument| ground(argument, bindings)).collect())
        }
        _ => Term::Word(
            bindings.iter().rfind(|(name, _)| name == term.head()).map_or(term.head(), |(_, object)| object).clone(),
        ),
    }
}
