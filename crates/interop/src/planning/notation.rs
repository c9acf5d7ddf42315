//! Terms in PDDL's notation, with a record of what they need declared.

use behaviorc_events::{Name, fold};
use behaviorc_taxonomy::{ANYTHING, Domain, Term};
use indexmap::{IndexMap, IndexSet};

use crate::names::Identifiers;

pub(super) const LOGICAL: [&str; 5] = ["and", "or", "not", "imply", "when"];
pub(super) const NUMERIC: [&str; 13] =
    ["<", ">", "<=", ">=", "+", "-", "*", "/", "increase", "decrease", "assign", "scale-up", "scale-down"];

/// The variable that stands for each role, without its `?`.
pub(crate) type Variables = [(Name, String)];

/// PDDL keeps these apart, so that a type and a predicate may have one name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Space {
    Type,
    /// With so many arguments.
    Predicate(usize),
    Function(usize),
    Constant,
    Action,
}

pub(crate) struct Notation<'a> {
    domains: &'a [Domain],
    /// A domain's names were told apart by their spaces, and still are. But unified-planning has one space for all,
    /// and so behaviorc's own names share the first of these.
    identifiers: [Identifiers; 4],
    /// Each name that has been written, and how.
    pub(super) written: IndexMap<(Space, Name), String>,
    /// The type of each constant, where that is known.
    pub(super) constant_types: IndexMap<Name, Name>,
    /// What PDDL calls each feature that has been used.
    pub(super) requirements: IndexSet<&'static str>,
}

impl<'a> Notation<'a> {
    pub(crate) fn new(domains: &'a [Domain]) -> Self {
        let reserved = [&LOGICAL[..], &["forall", "exists", "either", "object", "number"]].concat();
        let for_domains = ["either", "object"];
        Self {
            domains,
            identifiers: std::array::from_fn(|_| {
                Identifiers::new(if domains.is_empty() { &reserved } else { &for_domains })
            }),
            written: IndexMap::new(),
            constant_types: IndexMap::new(),
            requirements: IndexSet::new(),
        }
    }

    /// `name` as its domain first spelled it.
    pub(super) fn spelling(&self, name: &Name) -> String {
        self.domains.iter().find_map(|domain| domain.spellings.get(name)).unwrap_or(name).to_string()
    }

    pub(super) fn name(&mut self, space: Space, name: &Name) -> String {
        if let Some(known) = self.written.get(&(space, name.clone())) {
            return known.clone();
        }
        let identifier = self.fresh(space, &self.spelling(name));
        self.written.insert((space, name.clone()), identifier.clone());
        identifier
    }

    /// An identifier like `text`, for something that has no name of its own.
    pub(super) fn fresh(&mut self, space: Space, text: &str) -> String {
        let own = match space {
            _ if self.domains.is_empty() => 0,
            Space::Type => 0,
            Space::Predicate(_) | Space::Function(_) => 1,
            Space::Constant => 2,
            Space::Action => 3,
        };
        self.identifiers[own].fresh(text)
    }

    pub(crate) fn conjunction<'t>(&mut self, terms: impl Iterator<Item = &'t Term>, variables: &Variables) -> String {
        format!("(and{})", terms.map(|term| format!(" {}", self.formula(term, variables, false))).collect::<String>())
    }

    pub(super) fn kind(&mut self, kind: &Name) -> String {
        match self.domains.iter().find_map(|domain| domain.unions.get(kind)) {
            Some(members) => self.either(members.iter()),
            None if *kind == *ANYTHING => "object".to_owned(),
            None => self.name(Space::Type, kind),
        }
    }

    fn either<'n>(&mut self, members: impl Iterator<Item = &'n Name>) -> String {
        format!("(either{})", members.map(|member| format!(" {}", self.kind(member))).collect::<String>())
    }

    /// A constant is of the first type that it is known to have.
    pub(super) fn constant(&mut self, name: &Name, kind: &Name) -> String {
        if *kind != *ANYTHING {
            self.constant_types.entry(name.clone()).or_insert_with(|| kind.clone());
        }
        self.name(Space::Constant, name)
    }

    fn formula(&mut self, term: &Term, variables: &Variables, is_numeric: bool) -> String {
        let (head, arguments) = (fold(term.head().as_str()), term.arguments());
        let is_number = |term: &Term| term.arguments().is_empty() && term.head().number().is_some();
        let (head, arguments): (String, Vec<String>) = match (&*head, arguments) {
            _ if is_numeric && is_number(term) => return head.into_owned(),
            ("derived", [inner]) if !matches!(inner, Term::Role(_)) => return self.formula(inner, variables, false),
            ("value_of", [inner]) if is_numeric => return self.formula(inner, variables, true),
            ("forall" | "exists", [bound @ .., body]) => {
                self.requirements.insert(":quantified-preconditions");
                let bound: Vec<String> = bound.chunks_exact(2).map(|pair| self.variable(pair, variables)).collect();
                (head.to_string(), vec![format!("({})", bound.join(" ")), self.formula(body, variables, false)])
            }
            ("=", pair)
                if !pair
                    .iter()
                    .any(|side| is_number(side) || !side.arguments().is_empty() || self.is_function(side)) =>
            {
                self.requirements.insert(":equality");
                (head.to_string(), pair.iter().map(|side| self.argument(side, variables)).collect())
            }
            (word, _) if LOGICAL.contains(&word) => {
                match word {
                    "or" | "imply" => self.requirements.insert(":disjunctive-preconditions"),
                    "when" => self.requirements.insert(":conditional-effects"),
                    _ => false,
                };
                (head.to_string(), arguments.iter().map(|part| self.formula(part, variables, false)).collect())
            }
            (word, _) if word == "=" || self.is_arithmetic(term) => {
                (head.to_string(), arguments.iter().map(|part| self.formula(part, variables, true)).collect())
            }
            _ => {
                let space = if is_numeric { Space::Function } else { Space::Predicate };
                let name = self.name(space(arguments.len()), term.head());
                (name, arguments.iter().map(|argument| self.argument(argument, variables)).collect())
            }
        };
        format!("({})", [head].into_iter().chain(arguments).collect::<Vec<_>>().join(" "))
    }

    /// PDDL lets a function of no arguments go without its parentheses.
    fn is_function(&self, term: &Term) -> bool {
        let mut functions = self.domains.iter().flat_map(|domain| &domain.functions);
        matches!(term, Term::Word(word) if functions.any(|(name, _)| name == word))
    }

    /// `assign(worker, job)` is a fact.
    fn is_arithmetic(&self, term: &Term) -> bool {
        let mut predicates = self.domains.iter().flat_map(|domain| &domain.predicates);
        NUMERIC.contains(&&*fold(term.head().as_str()))
            && !term.arguments().is_empty()
            && !term.arguments().iter().any(|argument| matches!(argument, Term::Role(_)))
            && predicates.all(|(name, _)| name != term.head())
    }

    /// A quantifier's variable, with its type.
    fn variable(&mut self, pair: &[Term], variables: &Variables) -> String {
        let kind = match pair[1].arguments() {
            [] => self.kind(pair[1].head()),
            members => self.either(members.iter().map(Term::head)),
        };
        format!("{} - {kind}", self.argument(&pair[0], variables))
    }

    pub(super) fn argument(&mut self, term: &Term, variables: &Variables) -> String {
        let variable = variables.iter().find(|(role, _)| role == term.head() && term.arguments().is_empty());
        match (variable, term.head().as_str().strip_prefix('?')) {
            (Some((_, variable)), _) => format!("?{variable}"),
            (None, Some(name)) => format!("?each-{}", Identifiers::new(&[]).fresh(name).trim_start_matches('x')),
            _ => self.constant(&Name::verbatim(&term.to_string()), &ANYTHING),
        }
    }
}
