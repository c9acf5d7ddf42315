//! Names that a domain or a problem uses and never declares. Left unsaid, each would only make some methods impossible.

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Key;
use indexmap::IndexMap;

use crate::facts::atoms;
use crate::lists::{Item, Source, alternatives, declared, parameters};

/// The types or the predicates of a domain, with their spellings.
struct Known<'a> {
    what: &'static str,
    names: IndexMap<Key, &'a str>,
}

/// Adds a diagnostic for each parameter with no `?`, and for the first use of each unknown type or predicate.
pub(crate) fn find<'a>(
    domain: (Source, &'a Item),
    problem: Option<(Source, &'a Item)>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let mut types = Known { what: "type", names: [(Key::of("object"), "object")].into() };
    for (name, parent) in domain.1.sections(":types").flat_map(|types| declared(types.rest())) {
        types
            .names
            .extend(parent.into_iter().flat_map(alternatives).chain([name]).map(|name| (name.key(), name.text())));
    }
    let mut predicates = Known { what: "predicate", names: IndexMap::new() };
    let heads = domain.1.sections(":predicates").flat_map(Item::rest).map(Item::head);
    predicates.names.extend(heads.map(|head| (Key::of(head), head)));
    // A domain that lists no predicates has not tried to.
    let lists_predicates = !predicates.names.is_empty();

    for (source, define) in [domain].into_iter().chain(problem) {
        for section in define.rest() {
            let parameters = parameters(section);
            for (name, _) in parameters.iter().filter(|(name, _)| !name.text().starts_with('?')).take(1) {
                diagnostics.push(*source.error(name, "this is no parameter", "write each as `?name - type`"));
            }
            let objects = if [":constants", ":objects"].contains(&section.head()) { section.rest() } else { &[] };
            for kind in
                parameters.into_iter().chain(declared(objects)).filter_map(|(_, kind)| kind).flat_map(alternatives)
            {
                diagnostics.extend(types.check(kind.text(), kind, source));
            }

            let mut tests = Vec::new();
            let facts = if section.head() == ":init" { section.rest() } else { &[] };
            for formula in facts.iter().chain(section.after(&[":precondition"])).filter(|_| lists_predicates) {
                atoms(formula, &mut tests);
            }
            for test in tests.into_iter().filter(|test| !["=", "<", "<=", ">", ">="].contains(&test.head())) {
                diagnostics.extend(predicates.check(test.head(), test, source));
            }
        }
    }
}

impl<'a> Known<'a> {
    /// A warning, unless `name` is declared or has had one.
    fn check(&mut self, name: &'a str, item: &Item, source: Source) -> Option<Diagnostic> {
        if self.names.contains_key(&Key::of(name)) {
            return None;
        }
        let warning = Diagnostic::warning(format!("the domain declares no {} `{name}`", self.what));
        let warning = warning.at(source.place(item)).suggest(name, self.names.values().copied(), "declare it");
        self.names.insert(Key::of(name), name);
        Some(warning)
    }
}
