//! Terms about a scene's objects, as formulas over numbered facts. What cannot be one is an error that names it.

use behaviorc_events::{Key, Name, fold};
use behaviorc_taxonomy::{ASSERTIONS, Action, CONDITIONS, Term};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::logic::{Formula, Operator, State};
use super::setting::Setting;

/// The object for each role and quantified variable.
pub(super) type Bindings = [(Name, Name)];

pub(super) const NUMERIC_EFFECTS: [&str; 5] = ["increase", "decrease", "assign", "scale-up", "scale-down"];

/// The words that join formulas, and so are never predicates.
const CONNECTIVES: [&str; 5] = ["not", "imply", "when", "forall", "exists"];

pub(super) struct World<'a> {
    pub setting: &'a Setting<'a>,
    facts: IndexSet<Term, FxBuildHasher>,
    /// The scene's own facts come first.
    given: usize,
    /// The numbers that have a value at the start.
    numbers: FxHashSet<&'a Term>,
    /// The predicates that some action asserts. `None` to treat every one so.
    changing: Option<FxHashSet<Key>>,
}

impl<'a> World<'a> {
    /// With `simplify`, a fact that nothing can change is replaced by its value.
    pub(super) fn new(setting: &'a Setting<'a>, simplify: bool) -> Self {
        fn heads(term: &Term, into: &mut FxHashSet<Key>) {
            into.insert(term.head().key());
            let is_when = term.head().key() == Key::of("when");
            term.arguments().iter().skip(is_when.into()).for_each(|argument| heads(argument, into));
        }
        let mut changing = FxHashSet::default();
        for action in &setting.actions {
            action.elements(&ASSERTIONS).iter().for_each(|term| heads(term, &mut changing));
        }
        let (mut facts, mut numbers) = (IndexSet::default(), FxHashSet::default());
        for fact in setting.scene.given.iter().filter(|fact| fact.denied().is_none()) {
            match (fact.head().as_str(), fact.arguments()) {
                ("=", [number, _]) => numbers.insert(bare(number)),
                _ => facts.insert(fact.clone()),
            };
        }
        Self { setting, given: facts.len(), facts, numbers, changing: simplify.then_some(changing) }
    }

    pub(super) fn start(&self) -> State {
        let mut state = State::default();
        (0..self.given).for_each(|fact| _ = state.set(fact, true));
        state
    }

    pub(super) fn fact_count(&self) -> usize {
        self.facts.len()
    }

    pub(super) fn operator(&mut self, action: &Action, bindings: &Bindings) -> Result<Operator, String> {
        let conditions =
            action.elements(&CONDITIONS).iter().map(|term| self.formula(term, bindings)).collect::<Result<_, _>>()?;
        let mut operator = Operator { condition: Formula::join(true, conditions), effects: Vec::new() };
        for term in action.elements(&ASSERTIONS).iter() {
            self.effect(term, bindings, &Formula::TRUE, &mut operator)?;
        }
        operator.effects.sort_by_key(|&(.., value)| value);
        Ok(operator)
    }

    pub(super) fn formula(&mut self, term: &Term, bindings: &Bindings) -> Result<Formula, String> {
        self.signed(term, bindings, true)
    }

    fn signed(&mut self, term: &Term, bindings: &Bindings, sign: bool) -> Result<Formula, String> {
        let is_plain = |term: &Term| {
            let is_number =
                term.head().number().is_some() || self.numbers.contains(term) || self.setting.is_function(term.head());
            term.arguments().is_empty() && (!is_number || self.is_object(term, bindings))
        };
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
            ("forall" | "exists", [variables @ .., body]) if variables.len() % 2 == 0 => {
                let cases = self.assignments(variables, bindings)?;
                let cases = cases.into_iter().map(|bindings| self.signed(body, &bindings, sign));
                Formula::join((head == "forall") == sign, cases.collect::<Result<_, _>>()?)
            }
            ("=", [a, b]) if is_plain(a) && is_plain(b) => constant(ground(a, bindings)? == ground(b, bindings)?),
            ("=" | "<" | ">" | "<=" | ">=", _) => return Err(format!("`{term}` is about numbers")),
            ("derived", [inner]) if !self.setting.is_problem() || self.setting.is_derived(inner.head()) => {
                return Err(format!("`{inner}` is derived by an axiom"));
            }
            _ if self.setting.is_derived(term.head()) => return Err(format!("`{term}` is derived by an axiom")),
            (_, arguments)
                if CONNECTIVES.contains(&&*head) || arguments.iter().any(|own| !own.arguments().is_empty()) =>
            {
                return Err(format!("`{}` is not a plain fact, in `{term}`", term.head()));
            }
            _ if self.changing.as_ref().is_some_and(|changing| !changing.contains(&term.head().key())) => {
                constant(self.facts.get_index_of(&ground(term, bindings)?).is_some_and(|fact| fact < self.given))
            }
            _ => Formula::Fact(self.facts.insert_full(ground(term, bindings)?).0, sign),
        })
    }

    /// Adds to `operator` what `term` does `when` that holds.
    fn effect(
        &mut self,
        term: &Term,
        bindings: &Bindings,
        when: &Formula,
        operator: &mut Operator,
    ) -> Result<(), String> {
        match (&*fold(term.head().as_str()), term.arguments()) {
            ("and", parts) => parts.iter().try_for_each(|part| self.effect(part, bindings, when, operator))?,
            ("forall", [variables @ .., body]) if variables.len() % 2 == 0 => {
                for bindings in self.assignments(variables, bindings)? {
                    self.effect(body, &bindings, when, operator)?;
                }
            }
            ("when", [condition, body]) => {
                let when = Formula::join(true, vec![when.clone(), self.formula(condition, bindings)?]);
                if when != Formula::FALSE {
                    self.effect(body, bindings, &when, operator)?;
                }
            }
            // No condition may read a number, so all that matters of such an effect is that it can be worked out.
            (head, [number, amount]) if NUMERIC_EFFECTS.contains(&head) && !self.is_object(number, bindings) => {
                if head == "scale-down" && !is_divisor(amount) {
                    return Err(format!("`{term}` divides by a number that may be 0"));
                }
                let needs_value = head != "assign" && number.head().as_str() != "total-cost";
                if !self.has_value(amount, bindings)? || needs_value && !self.has_value(number, bindings)? {
                    let condition = std::mem::replace(&mut operator.condition, Formula::TRUE);
                    operator.condition = Formula::join(true, vec![condition, when.negated()]);
                }
            }
            ("or" | "imply" | "exists", _) => return Err(format!("`{term}` cannot be asserted")),
            _ => match self.formula(term, bindings)? {
                Formula::Fact(fact, value) => operator.effects.push((when.clone(), fact, value)),
                _ => return Err(format!("`{term}` cannot be asserted")),
            },
        }
        Ok(())
    }

    fn is_object(&self, term: &Term, bindings: &Bindings) -> bool {
        let is_bound = bindings.iter().any(|(name, _)| name == term.head());
        term.arguments().is_empty() && (is_bound || self.setting.is_object(term.head()))
    }

    /// In PDDL, an action that uses a number which has no value cannot be taken.
    fn has_value(&self, amount: &Term, bindings: &Bindings) -> Result<bool, String> {
        match (amount.head().as_str(), amount.arguments()) {
            _ if !self.setting.is_problem() || amount.head().number().is_some() => Ok(true),
            ("/", [_, divisor]) if !is_divisor(divisor) => Err(format!("`{amount}` divides by a number that may be 0")),
            ("+" | "-" | "*" | "/", parts) => {
                parts.iter().try_fold(true, |has, part| Ok(has && self.has_value(part, bindings)?))
            }
            _ => {
                let number = ground(amount, bindings)?;
                let has_value = self.numbers.contains(&number) || self.setting.is_object(number.head());
                if !has_value
                    && self
                        .setting
                        .actions
                        .iter()
                        .any(|own| own.elements(&ASSERTIONS).iter().any(|term| assigns(term, number.head())))
                {
                    return Err(format!("the number `{number}` has no value until an action gives it one"));
                }
                Ok(has_value)
            }
        }
    }

    /// `bindings` with each way to fill `variables`, which are in pairs with their types.
    fn assignments(&self, variables: &[Term], bindings: &Bindings) -> Result<Vec<Vec<(Name, Name)>>, String> {
        const MOST: usize = 100_000;
        let mut ways = vec![bindings.to_vec()];
        for pair in variables.chunks_exact(2) {
            let kinds = if pair[1].arguments().is_empty() { &pair[1..] } else { pair[1].arguments() };
            if let Some(kind) = kinds.iter().find(|kind| self.setting.lacks_type(kind.head())) {
                return Err(format!("the domain has no type `{kind}`"));
            }
            let objects = self.setting.objects_of(kinds.iter().map(Term::head));
            if ways.len() * objects.len() > MOST {
                return Err(format!("a quantifier has more than {MOST} cases"));
            }
            let with = |way: &Vec<(Name, Name)>, object: &Name| {
                [&way[..], &[(pair[0].head().clone(), object.clone())]].concat()
            };
            ways = ways.iter().flat_map(|way| objects.iter().map(|object| with(way, object))).collect();
        }
        Ok(ways)
    }
}

/// `f`, for `value_of(f)`.
fn bare(number: &Term) -> &Term {
    match number.arguments() {
        [inner] if number.head().as_str() == "value_of" => inner,
        _ => number,
    }
}

fn is_divisor(amount: &Term) -> bool {
    amount.head().number().is_some_and(|number| number != 0.0)
}

/// Whether `effect` may give the function `name` a value.
fn assigns(effect: &Term, name: &Name) -> bool {
    match effect.arguments() {
        [number, _] if effect.head().as_str() == "assign" => number.head() == name,
        parts => parts.iter().any(|part| assigns(part, name)),
    }
}

fn ground(term: &Term, bindings: &Bindings) -> Result<Term, String> {
    if let Term::Compound(head, arguments) = term {
        let arguments = arguments.iter().map(|argument| ground(argument, bindings));
        return Ok(Term::Compound(head.clone(), arguments.collect::<Result<_, _>>()?));
    }
    match bindings.iter().rfind(|(name, _)| name == term.head()) {
        Some((_, object)) => Ok(Term::Word(object.clone())),
        None if term.head().as_str().starts_with('?') => Err(format!("the variable `{term}` is not declared")),
        None => Ok(Term::Word(term.head().clone())),
    }
}
