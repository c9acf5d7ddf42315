//! A `define`, and its sections.

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::Name;
use behaviorc_htn::lists::{Item, Source, declared};
use behaviorc_taxonomy::{ANYTHING, ASSERTIONS, Abilities, Action, CONDITIONS, Domain, Form, Origin, Unread};
use indexmap::{IndexMap, IndexSet};

use super::formula::Scope;
use super::problem::scene;
use super::{hierarchy, types};

const CONDITION_KEYWORDS: [&str; 3] = [":precondition", ":condition", ":constraints"];
const EFFECT_KEYWORDS: [&str; 2] = [":effect", ":effects"];

/// The actions, tasks, methods and types of a domain, or the scene of a problem.
pub fn read(file: &str, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Abilities {
    let (source, mut abilities) = (Source { file, text }, Abilities::default());
    let items = match source.parse() {
        Ok(items) => items,
        Err(error) => {
            diagnostics.push(*error);
            return abilities;
        }
    };
    if items.iter().all(|item| item.head() != "define") {
        diagnostics.push(
            Diagnostic::error("this file has no `define`")
                .at(Place::file(file))
                .hint("a domain starts `(define (domain NAME)`"),
        );
    }
    for item in items.iter().filter(|item| item.head().starts_with(':')) {
        diagnostics.push(*source.error(
            item,
            format!("this `{}` is outside the `define`", item.head()),
            "there is a `)` too many above it",
        ));
    }
    for define in items.iter().filter(|item| item.head() == "define") {
        match define.rest().first() {
            Some(title) if title.head() == "problem" => abilities.scenes.push(scene(title, define, source)),
            _ => domain(define, source, &mut abilities, diagnostics),
        }
    }
    abilities
}

fn domain(define: &Item, source: Source, abilities: &mut Abilities, diagnostics: &mut Vec<Diagnostic>) {
    let title = define.rest().first().filter(|title| title.head() == "domain");
    let axioms = define.sections(":derived").filter_map(|axiom| axiom.rest().first());
    let mut domain = Domain {
        name: Name::verbatim(title.and_then(|title| title.rest().first()).map_or("domain", Item::text)),
        types: IndexMap::new(),
        unions: IndexMap::new(),
        constants: Vec::new(),
        predicates: Vec::new(),
        functions: Vec::new(),
        derived: axioms.map(|head| Name::verbatim(head.head())).collect(),
        unread: Vec::new(),
        spellings: spellings(define, source),
    };
    for section in define.sections(":types") {
        types::read(section, source, &mut domain, &mut abilities.objects, diagnostics);
    }
    let mut methods = Vec::new();
    for section in define.rest() {
        match section.head() {
            "domain" | ":requirements" | ":types" | ":derived" => {}
            ":constraints" if section.rest().iter().all(|own| own.conjuncts().is_empty()) => {}
            ":constants" => {
                for (name, kind) in types::objects(section.rest()) {
                    // A constant is below its type, as a kind is below its class.
                    if kind != *ANYTHING && !domain.types.contains_key(&name) {
                        _ = abilities.objects.link(&kind, &name);
                    }
                    domain.constants.push((name, kind));
                }
            }
            ":predicates" => {
                let signatures = signatures(section, &mut domain);
                domain.predicates.extend(signatures);
            }
            ":functions" => {
                let mut results = section.rest().windows(2).filter(|pair| pair[0].text() == "-").map(|pair| &pair[1]);
                if let Some(kind) = results.find(|kind| !["number", "int", "float"].contains(&kind.text())) {
                    let what = "a function whose value is an object".to_owned();
                    domain.unread.push(Unread { what, place: source.place(kind) });
                }
                let signatures = signatures(section, &mut domain);
                domain.functions.extend(signatures);
            }
            ":action" | ":durative-action" | ":task" | ":method" => match action(section, &mut domain, source) {
                Ok((action, scope)) if section.head() == ":method" => methods.push((section, action, scope)),
                Ok((action, _)) => diagnostics.extend(add(action, abilities)),
                Err(error) => diagnostics.push(*error),
            },
            _ => domain.unread.push(Unread { what: title_of(section), place: source.place(section) }),
        }
    }
    hierarchy::link(methods, &domain.name, source, abilities, diagnostics);
    abilities.domains.push(domain);
}

/// What a message calls a section.
pub(super) fn title_of(section: &Item) -> String {
    let title = if section.word.is_some() { section.text() } else { section.head() };
    if title.is_empty() { "a list with no keyword".to_owned() } else { format!("`{title}`") }
}

fn spellings(define: &Item, source: Source) -> IndexSet<Name> {
    let (mut spellings, mut pending) = (IndexSet::new(), vec![define]);
    while let Some(item) = pending.pop() {
        if item.word.is_some() {
            spellings.insert(source.name(item));
        }
        pending.extend(item.items.iter().rev());
    }
    spellings
}

/// Each `(name ?x - type)` of `:predicates` or `:functions`.
fn signatures(section: &Item, domain: &mut Domain) -> Vec<(Name, Vec<Name>)> {
    let mut signatures = Vec::new();
    for item in section.rest().iter().filter(|item| !item.head().is_empty()) {
        let kinds = declared(item.rest()).into_iter().map(|(_, kind)| types::name_of(kind, domain));
        signatures.push((Name::verbatim(item.head()), kinds.collect()));
    }
    signatures
}

fn add(action: Action, abilities: &mut Abilities) -> Option<Diagnostic> {
    let (place, label, first) =
        (action.place.clone(), action.label.clone(), abilities.get(&action.name).map(|first| first.place.clone()));
    let name = abilities.add(action);
    Some(
        Diagnostic::warning(format!("`{label}` is defined twice, so this one is called `{name}`"))
            .at(place)
            .see(first?, "first here"),
    )
}

fn action(section: &Item, domain: &mut Domain, source: Source) -> Result<(Action, Scope), Box<Diagnostic>> {
    let title = section.rest().first().filter(|title| title.word.is_some() && !title.text().starts_with(':'));
    let title = title.ok_or_else(|| {
        source.error(section, format!("this `{}` has no name", section.head()), "its name comes first")
    })?;
    if let Some(inner) = section.rest().iter().find(|item| item.head().starts_with(':')) {
        return Err(source.error(
            inner,
            format!("this `{}` is inside `{}`", inner.head(), title.text()),
            "a `)` is missing above it",
        ));
    }
    let mut action = Action::new(Name::verbatim(title.text()), source.place(title));
    action.origin =
        Origin::Planning(domain.name.clone(), if section.head() == ":task" { Form::Task } else { Form::Action });
    let scope = Scope::declare(section.after(&[":parameters"]), &mut action, domain);
    for keyword in CONDITION_KEYWORDS {
        action.add(&CONDITIONS, scope.terms(section.after(&[keyword])));
    }
    action.add(&ASSERTIONS, scope.terms(section.after(&EFFECT_KEYWORDS)));
    action.add(&Name::new("duration"), scope.terms(section.after(&[":duration"])));
    let unread = match section.head() {
        ":durative-action" => Some((format!("the durative action `{}`", action.name), title)),
        ":action" => stray(section).map(|item| (format!("{} in `{}`", title_of(item), action.name), item)),
        _ => None,
    };
    domain.unread.extend(unread.map(|(what, item)| Unread { what, place: source.place(item) }));
    Ok((action, scope))
}

/// The first part of an `:action` that is not a known keyword, given once, or the one value after that.
fn stray(section: &Item) -> Option<&Item> {
    let mut expected =
        vec![&[":parameters"][..], &CONDITION_KEYWORDS[..1], &CONDITION_KEYWORDS[1..2], &EFFECT_KEYWORDS];
    for pair in section.rest()[1..].chunks(2) {
        match expected.iter().position(|keywords| keywords.contains(&pair[0].text())) {
            Some(at) if pair.get(1).is_some_and(|value| value.word.is_none()) => _ = expected.swap_remove(at),
            _ => return Some(&pair[0]),
        }
    }
    None
}
