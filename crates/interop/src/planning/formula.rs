//! Conditions and effects to terms.

use behaviorc_events::Name;
use behaviorc_taxonomy::{ANYTHING, Action, Term};

use behaviorc_htn::lists::{Item, Source, typed};

/// What each variable in force stands for, innermost last.
#[derive(Clone, Default)]
pub(super) struct Scope {
    variables: Vec<(Name, Term)>,
    quantified: usize,
    /// The predicates that axioms define. Each use is wrapped in `derived(…)`, so that no planner takes it for a fact.
    pub derived: Vec<Name>,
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
    pub(super) fn declare(list: Option<&Item>, action: &mut Action) -> Self {
        let mut scope = Self::default();
        for (item, kind) in typed(list.map_or(&[], |list| &list.items)) {
            let role = action
                .add_parameter(Name::verbatim(item.text().trim_start_matches('?')), kind.as_ref().unwrap_or(&ANYTHING));
            scope.variables.push((Name::verbatim(item.text()), Term::Role(role)));
        }
        scope
    }

    /// Each member of the conjunction `item`.
    pub(super) fn terms(&self, item: Option<&Item>) -> Vec<Term> {
        item.into_iter().flat_map(Item::conjuncts).map(|item| self.term(item)).collect()
    }

    /// A quantifier becomes `forall(?1, type, body)`. Its variables are numbered, so that their names do not matter.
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
            let term = Term::new(head, arguments.iter().map(|argument| self.term(argument)).collect());
            return if is_derived { Term::Compound(Name::new("derived"), vec![term]) } else { term };
        };
        let (mut inner, mut arguments) = (self.clone(), Vec::new());
        for (variable, kind) in typed(&variables.items) {
            inner.quantified += 1;
            let numbered = Term::Word(Name::verbatim(&format!("?{}", inner.quantified)));
            inner.variables.push((Name::verbatim(variable.text()), numbered.clone()));
            arguments.extend([numbered, Term::Word(kind.unwrap_or_else(|| ANYTHING.clone()))]);
        }
        arguments.push(inner.term(body));
        Term::Compound(head, arguments)
    }
}
