//! Conditions and effects to terms.

use behaviorc_events::Name;
use behaviorc_htn::lists::{Item, Source, declared};
use behaviorc_taxonomy::{Action, Domain, Term};

use super::notation::{LOGICAL, NUMERIC};
use super::types;

/// What each variable in force stands for, innermost last.
#[derive(Clone, Default)]
pub(super) struct Scope {
    variables: Vec<(Name, Term)>,
    quantified: usize,
    /// The predicates that axioms define. Each use is wrapped in `derived(…)`, so that no planner takes it for a fact.
    derived: Vec<Name>,
}

/// The members of the conjunction `text`, in which `?name` is a parameter of `action`.
pub(crate) fn terms_of(text: &str, action: &Action) -> Option<Vec<Term>> {
    let variables = action
        .parameters
        .iter()
        .map(|parameter| (Name::verbatim(&format!("?{}", parameter.name)), Term::Role(parameter.role.clone())));
    Some(
        Scope { variables: variables.collect(), ..Scope::default() }
            .terms(Source { file: "", text }.parse().ok()?.first()),
    )
}

impl Scope {
    /// Gives `action` the parameters in `list`, and starts a scope with them.
    pub(super) fn declare(list: Option<&Item>, action: &mut Action, domain: &mut Domain) -> Self {
        let mut scope = Self { derived: domain.derived.clone(), ..Self::default() };
        for (item, kind) in declared(list.map_or(&[], |list| &list.items)) {
            let name = Name::verbatim(item.text().trim_start_matches('?'));
            let role = action.add_parameter(name, &types::name_of(kind, domain));
            scope.variables.push((Name::verbatim(item.text()), Term::Role(role)));
        }
        scope
    }

    /// Each member of the conjunction `item`.
    pub(super) fn terms(&self, item: Option<&Item>) -> Vec<Term> {
        item.into_iter().flat_map(Item::conjuncts).map(|item| self.term(item)).collect()
    }

    /// `(f)` and `f` are the same word. Where an object is expected, the first is `value_of(f)`, and so is not taken for one.
    fn argument(&self, item: &Item, head: &str) -> Term {
        let term = self.term(item);
        let takes_objects = !LOGICAL.contains(&head) && !NUMERIC.contains(&head);
        if takes_objects && item.word.is_none() && term.arguments().is_empty() {
            return Term::Compound(Name::new("value_of"), vec![term]);
        }
        term
    }

    /// A quantifier becomes `forall(?1, type, body)`, where the type may be `either(a, b)`. Its variables are numbered,
    /// so that their names do not matter.
    pub(super) fn term(&self, item: &Item) -> Term {
        if let Some(word) = &item.word {
            return self
                .variables
                .iter()
                .rfind(|(name, _)| name == word)
                .map_or_else(|| Term::Word(word.clone()), |(_, term)| term.clone());
        }
        let head = Name::verbatim(if item.head().is_empty() { "and" } else { item.head() });
        let ("forall" | "exists", [variables, body]) = (item.head(), item.rest()) else {
            let arguments = if item.head().is_empty() { &item.items } else { item.rest() };
            let is_derived = self.derived.contains(&head);
            let arguments = arguments.iter().map(|argument| self.argument(argument, head.as_str())).collect();
            let term = Term::new(head, arguments);
            return if is_derived { Term::Compound(Name::new("derived"), vec![term]) } else { term };
        };
        let (mut inner, mut arguments) = (self.clone(), Vec::new());
        for (variable, kind) in declared(&variables.items) {
            inner.quantified += 1;
            let numbered = Term::Word(Name::verbatim(&format!("?{}", inner.quantified)));
            inner.variables.push((Name::verbatim(variable.text()), numbered.clone()));
            let mut members: Vec<Term> = types::members(kind).into_iter().map(Term::Word).collect();
            let kind =
                if members.len() == 1 { members.remove(0) } else { Term::Compound(Name::new("either"), members) };
            arguments.extend([numbered, kind]);
        }
        arguments.push(inner.term(body));
        Term::Compound(head, arguments)
    }
}
