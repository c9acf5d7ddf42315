//! A problem, as a scene.

use behaviorc_events::Name;
use behaviorc_htn::lists::{Item, Source};
use behaviorc_taxonomy::{Scene, Unread};

use super::formula::Scope;
use super::types;

pub(super) fn scene(title: &Item, define: &Item, source: Source) -> Scene {
    let mut scene = Scene {
        name: Name::verbatim(title.rest().first().map_or("problem", Item::text)),
        place: source.place(title),
        objects: Vec::new(),
        cast: Vec::new(),
        given: Vec::new(),
        goals: Vec::new(),
        domain: None,
        unread: Vec::new(),
    };
    let scope = Scope::default();
    for section in &define.rest()[1..] {
        let mut unread = |what: String, item: &Item| scene.unread.push(Unread { what, place: source.place(item) });
        match section.head() {
            ":domain" => scene.domain = section.rest().first().and_then(|name| name.word.clone()),
            ":objects" => scene.objects.extend(types::objects(section.rest())),
            ":goal" => scene.goals.extend(section.rest().iter().flat_map(|goal| scope.terms(Some(goal)))),
            ":init" => {
                for fact in section.rest().iter().flat_map(Item::conjuncts) {
                    let is_nested = fact.rest().iter().any(|argument| argument.word.is_none());
                    match fact.head() {
                        "at" if is_nested => unread("a timed initial literal".to_owned(), fact),
                        head if is_nested && !["=", "not"].contains(&head) => {
                            unread(format!("`{head}` in `:init`"), fact)
                        }
                        _ => scene.given.push(scope.term(fact)),
                    }
                }
            }
            ":constraints" if section.rest().iter().all(|own| own.conjuncts().is_empty()) => {}
            // These say which plans are better, and not which are valid.
            ":requirements" | ":metric" | ":length" => {}
            _ => unread(super::domain::title_of(section), section),
        }
    }
    scene
}
