//! Gives each action its parent, and all that it inherits.

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::{Key, Name};
use behaviorc_taxonomy::{
    ANYTHING, Abilities, Action, BEHAVIOR, Behavior, Forest, LinkError, Node, OBJECTS, Scene, Term, TooLarge,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::resolve::Report;
use crate::syntax::ast::{self, Span, Statement, Word};

/// The actions of `statements`, and where each is named.
pub(crate) fn declare(
    statements: &[Statement],
    objects: &Forest,
    report: &mut Report,
) -> (Abilities, FxHashMap<Key, Span>) {
    let abilities = Abilities { objects: objects.clone(), ..Abilities::default() };
    let mut declarer = Declarer { abilities, spans: FxHashMap::default(), written: IndexMap::new(), report };
    declarer.define(statements);
    declarer.link(statements);
    let downwards: Vec<Key> = declarer.abilities.taxonomy.top_down().map(Name::key).collect();
    // A behavior can only be checked once every action has its parameters.
    downwards.iter().for_each(|&key| declarer.components(key));
    downwards.iter().for_each(|&key| declarer.behavior(key));
    for statement in statements {
        if let Statement::Scene(scene) = statement {
            declarer.scene(scene);
        }
    }
    (declarer.abilities, declarer.spans)
}

struct Declarer<'p, 'r, 'a> {
    abilities: Abilities,
    spans: FxHashMap<Key, Span>,
    written: IndexMap<Key, &'p ast::Action>,
    report: &'r mut Report<'a>,
}

impl<'p> Declarer<'p, '_, '_> {
    fn define(&mut self, statements: &'p [Statement]) {
        for statement in statements {
            let Statement::Action(action) = statement else { continue };
            match self.spans.get(&action.name.name.key()) {
                Some(&first) => self.report.clash(
                    action.name.span,
                    first,
                    format!("the action `{}` is defined twice", action.name.name),
                    "names ignore case; rename one",
                ),
                None => {
                    self.add(&action.name, action.runnable);
                    self.written.insert(action.name.name.key(), action);
                }
            }
        }
        for statement in statements {
            match statement {
                Statement::ActionClass(class) => self.add(&class.name, false),
                Statement::Action(ast::Action { parent: Some(parent), .. }) => self.add(&parent.name, false),
                _ => {}
            }
        }
    }

    /// Adds an empty action, unless there is one of that name.
    fn add(&mut self, word: &Word, runnable: bool) {
        if self.abilities.get(&word.name).is_none() {
            self.spans.insert(word.name.key(), word.span);
            self.abilities.add(Action { runnable, ..Action::new(word.name.clone(), self.report.place(word.span)) });
        }
    }

    fn link(&mut self, statements: &[Statement]) {
        let links = statements.iter().flat_map(|statement| match statement {
            Statement::Action(action) => {
                action.parent.iter().map(|parent| (&parent.name, &action.name, parent.name.span)).collect()
            }
            Statement::ActionClass(class) => {
                class.members.iter().map(|member| (&class.name, member, member.span)).collect()
            }
            _ => Vec::new(),
        });
        let mut linked_at = FxHashMap::default();
        for (parent, child, span) in links {
            if self.abilities.get(&child.name).is_none() {
                self.unknown(child, Diagnostic::error, "define it, as in `action NAME;`");
                continue;
            }
            let first = *linked_at.entry(child.name.key()).or_insert(span);
            match self.abilities.taxonomy.link(&parent.name, &child.name) {
                Ok(()) => {}
                Err(LinkError::SecondParent(present)) => {
                    self.report.clash(
                        span,
                        first,
                        format!("`{}` already has the parent `{present}`", child.name),
                        "an action has one parent",
                    );
                }
                Err(cycle) => self.report.error(span, cycle.describe(&child.name), "take one of these links out"),
            }
        }
    }

    fn unknown(&mut self, word: &Word, kind: fn(String) -> Diagnostic, otherwise: &str) {
        if !self.report.may_define(&word.name) {
            let known = self.abilities.actions.values().map(|action| action.name.as_str());
            self.report.add(
                word.span,
                kind(format!("no action is named `{}`", word.name)).suggest(word.name.as_str(), known, otherwise),
            );
        }
    }

    /// Resolves an action's parameters and components. Its parent's are resolved already.
    fn components(&mut self, key: Key) {
        let Some(&written) = self.written.get(&key) else { return };
        let mut action = self.abilities.actions[&key].clone();
        let parent = self.abilities.parent(&action).cloned().zip(written.parent.as_ref());
        let mut bound = Vec::new();
        if let Some((parent, link)) = &parent {
            let all = [&*OBJECTS, &*BEHAVIOR].into_iter().chain(parent.components.keys());
            for word in link.except.iter().filter(|word| all.clone().all(|component| *component != word.name)) {
                let warning = Diagnostic::warning(format!("`{}` has no `{}` to leave out", parent.name, word.name));
                self.report.add(
                    word.span,
                    warning.suggest(word.name.as_str(), all.clone().map(Name::as_str), "take it off this list"),
                );
            }
            action.heritage.components =
                all.filter(|&component| link.except.iter().all(|word| word.name != *component)).cloned().collect();
            bound = self.bindings(parent, link);
        }
        self.parameters(&mut action, written, &bound);
        if let Some((parent, link)) = &parent {
            self.inherit(&mut action, parent, link, &bound);
        }
        for (component, terms) in &written.components {
            if [&*OBJECTS, &*BEHAVIOR].contains(&&component.name) {
                self.report.error(
                    component.span,
                    format!("`{}` cannot be listed", component.name),
                    "objects are parameters, and a behavior follows `does`",
                );
            }
            let terms: Vec<Term> = terms.iter().map(|term| resolve(term, &action)).collect();
            action.add(&component.name, terms);
        }
        self.abilities.actions[&key] = action;
    }

    /// Each of the parent's roles that the child has, with the child's name for it.
    fn bindings(&mut self, parent: &Action, link: &ast::Parent) -> Vec<(Name, Name)> {
        if !link.arguments.is_empty() && link.arguments.len() != parent.parameters.len() {
            self.miscounted(&link.name, parent, link.arguments.len());
        }
        let name = |(at, parameter): (usize, &behaviorc_taxonomy::Parameter)| match link.arguments.get(at) {
            Some(word) => (!word.is_wildcard()).then(|| (parameter.role.clone(), word.name.clone())),
            None => Some((parameter.role.clone(), parameter.name.clone())),
        };
        parent.parameters.iter().enumerate().filter_map(name).collect()
    }

    fn miscounted(&mut self, word: &Word, callee: &Action, given: usize) {
        let error = Diagnostic::error(format!(
            "`{}` takes {}, not {given}",
            callee.name,
            counted(callee.parameters.len(), "argument")
        ));
        self.report.add(
            word.span,
            error.see(callee.place.clone(), "defined here").hint("write `_` for one that does not matter"),
        );
    }

    /// The inherited parameters that the action does not name come first.
    fn parameters(&mut self, action: &mut Action, written: &ast::Action, bound: &[(Name, Name)]) {
        let inherits = action.heritage.components.contains(&*OBJECTS);
        let mut named = FxHashSet::default();
        for (word, _) in written.parameters.iter().filter(|(word, _)| !named.insert(word.name.key())) {
            self.report.error(word.span, format!("two parameters are named `{}`", word.name), "rename one");
        }
        for (role, name) in bound.iter().filter(|(_, name)| inherits && named.insert(name.key())) {
            action.add_parameter(name.clone(), &Name::verbatim(role.kind_str()));
        }
        for (word, kind) in &written.parameters {
            let inherited = bound
                .iter()
                .find(|(_, name)| inherits && *name == word.name)
                .map(|(role, _)| Name::verbatim(role.kind_str()));
            if let Some((wide, narrow)) = inherited.as_ref().zip(kind.as_ref())
                && *wide != narrow.name
                && *wide != *ANYTHING
                && !self.abilities.objects.is_within(narrow.name.key(), wide.key())
            {
                let message =
                    format!("the parent's `{}` is a `{wide}`, and `{}` is not below that", word.name, narrow.name);
                self.report.error(
                    narrow.span,
                    message,
                    format!("declare `class {wide} : {};`, or give this parameter another name", narrow.name),
                );
            }
            action.add_parameter(
                word.name.clone(),
                kind.as_ref().map(|kind| &kind.name).or(inherited.as_ref()).unwrap_or(&ANYTHING),
            );
        }
    }

    fn inherit(&mut self, action: &mut Action, parent: &Action, link: &ast::Parent, bound: &[(Name, Name)]) {
        let own_role = |(role, name): &(Name, Name)| {
            Some((role.clone(), action.parameters.iter().find(|parameter| parameter.name == *name)?.role.clone()))
        };
        let roles: IndexMap<Name, Name> = bound.iter().filter_map(own_role).collect();
        action.heritage.renamed =
            roles.iter().filter(|(old, new)| old != new).map(|(old, new)| (old.clone(), new.clone())).collect();
        for (component, terms) in
            parent.components.iter().filter(|(component, _)| link.except.iter().all(|word| word.name != **component))
        {
            if let Some(lost) = terms
                .iter()
                .flat_map(Term::roles)
                .find(|role| !roles.contains_key(*role))
                .and_then(|role| parent.parameter(role))
            {
                let message = format!(
                    "the {component} of `{}` are about its `{}`, which `{}` does not have",
                    parent.name, lost.name, action.name
                );
                self.report.error(
                    link.name.span,
                    message,
                    format!("add that parameter, or write `except {component}`"),
                );
            }
            let terms: Vec<Term> = terms.iter().map(|term| action.heritage.term(term)).collect();
            action.add(component, terms);
        }
    }

    fn behavior(&mut self, key: Key) {
        let action = self.abilities.actions[&key].clone();
        let Some(tree) = self.written.get(&key).and_then(|written| written.behavior.as_ref()) else {
            let parent = self.abilities.parent(&action).filter(|_| action.heritage.components.contains(&*BEHAVIOR));
            let argument = |role: &Name| {
                action
                    .parameter(action.heritage.role(role))
                    .map_or_else(|| Term::Word(Name::verbatim(role.kind_str())), |own| Term::Role(own.role.clone()))
            };
            self.abilities.actions[&key].behavior =
                parent.and_then(|parent| parent.behavior.as_ref()).map(|behavior| behavior.substitute(&argument));
            return;
        };
        let mut behavior = Behavior::default();
        match self.node(tree, &action, &mut behavior) {
            Ok(()) => self.abilities.actions[&key].behavior = Some(behavior),
            Err(large) => self.report.add(self.spans[&key], large.of(action.name.as_str())),
        }
    }

    fn node(&mut self, tree: &ast::Tree, action: &Action, behavior: &mut Behavior) -> Result<(), TooLarge> {
        match tree {
            ast::Tree::Connector(word, children) => {
                behavior.open(word.name.clone())?;
                children.iter().try_for_each(|child| self.node(child, action, behavior))?;
                behavior.close();
                Ok(())
            }
            ast::Tree::Leaf(word, arguments) => {
                let callee = self.abilities.get(&word.name).cloned();
                match &callee {
                    Some(callee)
                        if !word.quoted && !arguments.is_empty() && arguments.len() != callee.parameters.len() =>
                    {
                        self.miscounted(word, callee, arguments.len())
                    }
                    None if !word.quoted => self.unknown(
                        word,
                        Diagnostic::warning,
                        "it stays a leaf; put its name in quotes to say that this is meant",
                    ),
                    _ => {}
                }
                let arguments = arguments.iter().map(|argument| operand(argument, action)).collect();
                behavior.push(match callee {
                    Some(callee) => Node::call(&callee.name, arguments),
                    None => Node::leaf(word.name.clone(), arguments),
                })
            }
        }
    }

    fn scene(&mut self, scene: &ast::Scene) {
        let Word { name, span, .. } = &scene.name;
        if let Some(first) = self.abilities.scenes.iter().find(|other| other.name == *name) {
            self.report.add(
                *span,
                Diagnostic::error(format!("the scene `{name}` is defined twice"))
                    .see(first.place.clone(), "first here")
                    .hint("rename one"),
            );
        }
        for word in scene.cast.iter().filter(|word| scene.objects.iter().all(|(object, _)| object.name != word.name)) {
            let error = Diagnostic::error(format!("the scene has no object named `{}`", word.name));
            self.report.add(
                word.span,
                error.suggest(
                    word.name.as_str(),
                    scene.objects.iter().map(|(object, _)| object.name.as_str()),
                    "list it after the scene's name",
                ),
            );
        }
        let (place, objects) = (self.report.place(*span), scene.objects.iter());
        let terms = |terms: &[ast::Term]| {
            terms.iter().map(|term| resolve(term, &Action::new(name.clone(), place.clone()))).collect()
        };
        self.abilities.scenes.push(Scene {
            name: name.clone(),
            objects: objects
                .map(|(object, kind)| {
                    (object.name.clone(), kind.as_ref().map_or(&*ANYTHING, |kind| &kind.name).clone())
                })
                .collect(),
            cast: scene.cast.iter().map(|word| word.name.clone()).collect(),
            given: terms(&scene.given),
            goals: terms(&scene.goals),
            domain: None,
            unread: Vec::new(),
            place: place.clone(),
        });
    }
}

/// A word in quotes is a constant, whatever the parameters are called.
fn operand(word: &Word, action: &Action) -> Term {
    if word.quoted { Term::Word(word.name.clone()) } else { action.term(&word.name) }
}

fn resolve(term: &ast::Term, action: &Action) -> Term {
    let plain = match &term.arguments[..] {
        [] => operand(&term.head, action),
        arguments => {
            Term::new(term.head.name.clone(), arguments.iter().map(|argument| resolve(argument, action)).collect())
        }
    };
    if term.negated { plain.negated() } else { plain }
}
