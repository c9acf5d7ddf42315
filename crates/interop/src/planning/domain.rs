//! A `define`, and its sections.

use behaviorc_diagnostic::{Diagnostic, Place, counted};
use behaviorc_events::Name;
use behaviorc_taxonomy::{ANYTHING, ASSERTIONS, Abilities, Action, CONDITIONS, Forest, LinkError, Scene};

use super::formula::Scope;
use super::hierarchy;
use behaviorc_htn::lists::{Item, Source, typed};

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
    let mut methods = Vec::new();
    let axioms = define.rest().iter().filter(|section| section.head() == ":derived");
    let derived: Vec<Name> = axioms.filter_map(|axiom| Some(Name::verbatim(axiom.rest().first()?.head()))).collect();
    for section in define.rest() {
        match section.head() {
            ":types" => types(section, source, &mut abilities.objects, diagnostics),
            // A constant is below its type, as a kind is below its class.
            ":constants" => {
                for (item, kind) in typed(section.rest()) {
                    let name = Name::verbatim(item.text());
                    kind.iter().for_each(|kind| _ = abilities.objects.link(kind, &name));
                    abilities.constants.push((name, kind.unwrap_or_else(|| ANYTHING.clone())));
                }
            }
            ":action" | ":durative-action" | ":task" | ":method" => match action(section, &derived, source) {
                Ok((action, scope)) if section.head() == ":method" => methods.push((section, action, scope)),
                Ok((action, _)) => diagnostics.extend(add(action, abilities)),
                Err(error) => diagnostics.push(*error),
            },
            _ => {}
        }
    }
    hierarchy::link(methods, source, abilities, diagnostics);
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

fn action(section: &Item, derived: &[Name], source: Source) -> Result<(Action, Scope), Box<Diagnostic>> {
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
    let mut scope = Scope::declare(section.after(&[":parameters"]), &mut action);
    scope.derived = derived.to_vec();
    for keyword in [":precondition", ":condition", ":constraints"] {
        action.add(&CONDITIONS, scope.terms(section.after(&[keyword])));
    }
    action.add(&ASSERTIONS, scope.terms(section.after(&[":effect", ":effects"])));
    action.add(&Name::new("duration"), scope.terms(section.after(&[":duration"])));
    Ok((action, scope))
}

fn types(section: &Item, source: Source, forest: &mut Forest, diagnostics: &mut Vec<Diagnostic>) {
    let mut second_parents = Vec::new();
    for (item, parent) in typed(section.rest()) {
        let name = Name::verbatim(item.text());
        forest.insert(&name);
        // Every type is an `object`, so that link says nothing.
        match parent.filter(|parent| *parent != *ANYTHING).map(|parent| forest.link(&parent, &name)) {
            Some(Err(LinkError::SecondParent(_))) => second_parents.push(item),
            Some(Err(cycle)) => {
                diagnostics.push(*source.error(item, cycle.describe(&name), "take one of these links out"))
            }
            _ => {}
        }
    }
    // The language allows it, so the file is not at fault; but a taxonomy has room for one.
    if let Some(first) = second_parents.first() {
        let warning = Diagnostic::warning(format!(
            "`{}` has a second parent, which is ignored ({} in all)",
            first.text(),
            counted(second_parents.len(), "such link")
        ));
        diagnostics.push(warning.at(source.place(first)).hint("a type's first parent is the one that counts"));
    }
}

fn scene(title: &Item, define: &Item, source: Source) -> Scene {
    let section = |head: &str| define.rest().iter().find(|section| section.head() == head).map_or(&[][..], Item::rest);
    let object =
        |(item, kind): (&Item, Option<Name>)| (Name::verbatim(item.text()), kind.unwrap_or_else(|| ANYTHING.clone()));
    Scene {
        name: Name::verbatim(title.rest().first().map_or("problem", Item::text)),
        place: source.place(title),
        objects: typed(section(":objects")).into_iter().map(object).collect(),
        cast: Vec::new(),
        given: section(":init").iter().map(|fact| Scope::default().term(fact)).collect(),
        goals: Scope::default().terms(section(":goal").first()),
    }
}
