//! Terms in PDDL's notation, with a record of what they need declared.

use behaviorc_events::{Name, fold};
use behaviorc_taxonomy::{ANYTHING, Term};
use indexmap::IndexMap;

use crate::names::Identifiers;

const LOGICAL: [&str; 5] = ["and", "or", "not", "imply", "when"];
const NUMERIC: [&str; 13] =
    ["<", ">", "<=", ">=", "+", "-", "*", "/", "increase", "decrease", "assign", "scale-up", "scale-down"];

/// The variable that stands for each role, without its `?`.
pub(crate) type Variables = [(Name, String)];

pub(crate) struct Notation {
    names: Identifiers,
    types: Identifiers,
    /// Each predicate and function, by its name and its number of arguments.
    pub(super) predicates: IndexMap<(Name, usize), String>,
    pub(super) functions: IndexMap<(Name, usize), String>,
    /// Each constant, and its type.
    pub(super) constants: IndexMap<String, String>,
    pub(super) kinds: IndexMap<Name, String>,
}

impl Notation {
    pub(crate) fn new() -> Self {
        let reserved = [&LOGICAL[..], &NUMERIC, &["forall", "exists", "either"]].concat();
        let (predicates, functions, constants, kinds) = Default::default();
        Self {
            names: Identifiers::new(&reserved),
            types: Identifiers::new(&["object", "either", "number"]),
            predicates,
            functions,
            constants,
            kinds,
        }
    }

    pub(crate) fn conjunction<'a>(&mut self, terms: impl Iterator<Item = &'a Term>, variables: &Variables) -> String {
        format!("(and{})", terms.map(|term| format!(" {}", self.formula(term, variables, false))).collect::<String>())
    }

    pub(super) fn kind(&mut self, kind: &Name) -> String {
        if *kind == *ANYTHING {
            "object".to_owned()
        } else {
            self.kinds.entry(kind.clone()).or_insert_with(|| self.types.of(kind).to_lowercase()).clone()
        }
    }

    pub(super) fn constant(&mut self, name: &Name, kind: &Name) -> String {
        let (name, kind) = (self.names.of(name).to_lowercase(), self.kind(kind));
        let known = self.constants.entry(name.clone()).or_insert_with(|| kind.clone());
        if known == "object" {
            *known = kind;
        }
        name
    }

    fn formula(&mut self, term: &Term, variables: &Variables, is_numeric: bool) -> String {
        let (head, arguments) = (fold(term.head().as_str()), term.arguments());
        let is_number = |term: &Term| term.arguments().is_empty() && term.head().number().is_some();
        let (head, arguments): (String, Vec<String>) = match (&*head, arguments) {
            _ if is_numeric && is_number(term) => return head.into_owned(),
            ("derived", [inner]) => return self.formula(inner, variables, false),
            ("forall" | "exists", [bound @ .., body]) => {
                let bound: Vec<String> = bound
                    .chunks_exact(2)
                    .map(|pair| format!("{} - {}", self.argument(&pair[0], variables), self.kind(pair[1].head())))
                    .collect();
                (head.to_string(), vec![format!("({})", bound.join(" ")), self.formula(body, variables, false)])
            }
            ("=", pair) if !pair.iter().any(|side| is_number(side) || !side.arguments().is_empty()) => {
                (head.to_string(), pair.iter().map(|side| self.argument(side, variables)).collect())
            }
            (word, _) if word == "=" || LOGICAL.contains(&word) || NUMERIC.contains(&word) && arguments.len() == 2 => (
                head.to_string(),
                arguments.iter().map(|part| self.formula(part, variables, !LOGICAL.contains(&word))).collect(),
            ),
            _ => {
                let declared = if is_numeric { &mut self.functions } else { &mut self.predicates };
                let name = declared
                    .entry((term.head().clone(), arguments.len()))
                    .or_insert_with(|| self.names.fresh(&head))
                    .clone();
                (name, arguments.iter().map(|argument| self.argument(argument, variables)).collect())
            }
        };
        format!("({})", [head].into_iter().chain(arguments).collect::<Vec<_>>().join(" "))
    }

    fn argument(&mut self, term: &Term, variables: &Variables) -> String {
        match (
            variables.iter().find(|(role, _)| matches!(term, Term::Role(own) if own == role)),
            term.head().as_str().strip_prefix('?'),
        ) {
            (Some((_, variable)), _) => format!("?{variable}"),
            (None, Some(number)) if number.parse::<u32>().is_ok() => format!("?each-{number}"),
            _ => self.constant(&Name::verbatim(&term.to_string()), &ANYTHING),
        }
    }
}
