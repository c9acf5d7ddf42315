//! A set of actions, with its taxonomies.

use behaviorc_diagnostic::Place;
use behaviorc_events::{Key, Name};
use indexmap::{IndexMap, IndexSet};

use crate::{Action, BEHAVIOR, Behavior, Domain, Forest, Heritage, Node, NodeModel, OBJECTS, Term, TooLarge, Unread};

/// Everything that a character can do.
#[derive(Clone, Debug, Default)]
pub struct Abilities {
    /// The actions and templates, by name, in the order in which they were defined.
    pub actions: IndexMap<Key, Action>,
    /// The taxonomy of actions. It has every one of them.
    pub taxonomy: Forest,
    /// The taxonomy of objects.
    pub objects: Forest,
    /// Situations to plan from.
    pub scenes: Vec<Scene>,
    /// The planning domains that any of the actions come from.
    pub domains: Vec<Domain>,
    /// What BehaviorTree.CPP files declare of their nodes, by ID.
    pub node_models: IndexMap<String, NodeModel>,
    /// The tree that the first such file says to run.
    pub main_tree: Option<Name>,
}

/// A start state and goals.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// Its name.
    pub name: Name,
    /// Where it is defined.
    pub place: Place,
    /// Each object's name and type.
    pub objects: Vec<(Name, Name)>,
    /// The objects that can be an `agent`, whatever their types.
    pub cast: Vec<Name>,
    /// What is true at the start. All else is false.
    pub given: Vec<Term>,
    /// What must be true at the end.
    pub goals: Vec<Term>,
    /// The domain that it names, if it is a PDDL problem.
    pub domain: Option<Name>,
    /// What such a problem has that was not read.
    pub unread: Vec<Unread>,
}

impl Abilities {
    /// Adds `action`, under another name if its own is taken, and returns its name.
    pub fn add(&mut self, mut action: Action) -> Name {
        action.name = self.free_name(action.name.as_str());
        self.taxonomy.insert(&action.name);
        self.actions.entry(action.name.key()).or_insert(action).name.clone()
    }

    /// `wanted`, or `wanted_2` and so on, whichever no action has.
    pub fn free_name(&self, wanted: &str) -> Name {
        let numbered = (2..).map(|number| Name::verbatim(&format!("{wanted}_{number}")));
        let first = Name::verbatim(wanted);
        [first.clone()].into_iter().chain(numbered).find(|name| self.get(name).is_none()).unwrap_or(first)
    }

    /// The action called `name`.
    pub fn get(&self, name: &Name) -> Option<&Action> {
        self.actions.get(&name.key())
    }

    /// The actions that are not templates.
    pub fn runnable(&self) -> impl Iterator<Item = &Action> {
        self.actions.values().filter(|action| action.runnable)
    }

    /// The action directly above.
    pub fn parent(&self, action: &Action) -> Option<&Action> {
        self.get(self.taxonomy.parent(action.name.key())?)
    }

    /// The action that defines a leaf.
    pub fn definition(&self, leaf: &Node) -> Option<&Action> {
        self.get(leaf.action.as_ref()?)
    }

    /// [`OBJECTS`], and the name of every other component that an action has.
    pub fn components(&self) -> IndexSet<Name> {
        [&*OBJECTS]
            .into_iter()
            .chain(self.actions.values().flat_map(|action| action.components.keys()))
            .cloned()
            .collect()
    }

    /// The elements of a component that `action` holds for itself, and does not inherit.
    pub fn own(&self, action: &Action, component: &Name) -> Vec<Term> {
        let parent = self.parent(action).filter(|_| action.heritage.components.contains(component));
        let inherited: IndexSet<Term> = match parent {
            None => IndexSet::new(),
            // A narrowed type is the child's own.
            Some(parent) if *component == *OBJECTS => {
                let kept =
                    parent.parameters.iter().map(|parameter| (&parameter.role, action.heritage.role(&parameter.role)));
                kept.filter(|(old, new)| old.kind() == new.kind()).map(|(_, new)| Term::Role(new.clone())).collect()
            }
            Some(parent) => parent.elements(component).iter().map(|term| action.heritage.term(term)).collect(),
        };
        action.elements(component).difference(&inherited).cloned().collect()
    }

    /// The behavior of `action`, unless it has none or inherits it.
    pub fn own_behavior<'a>(&self, action: &'a Action) -> Option<&'a Behavior> {
        let parent = self.parent(action).filter(|_| action.heritage.components.contains(&*BEHAVIOR));
        let inherited = parent.and_then(|parent| {
            Some(parent.behavior.as_ref()?.substitute(&|role| Term::Role(action.heritage.role(role).clone())))
        });
        action.behavior.as_ref().filter(|behavior| Some(*behavior) != inherited.as_ref())
    }

    /// All of these but the actions and their taxonomy.
    pub fn without_actions(&self) -> Self {
        Self {
            actions: IndexMap::new(),
            taxonomy: Forest::default(),
            objects: self.objects.clone(),
            scenes: self.scenes.clone(),
            domains: self.domains.clone(),
            node_models: self.node_models.clone(),
            main_tree: self.main_tree.clone(),
        }
    }

    /// These abilities with no taxonomy of actions. A template stays only if a behavior calls it.
    pub fn flattened(&self) -> Self {
        let leaves = self.actions.values().filter_map(|action| action.behavior.as_ref()).flat_map(Behavior::leaves);
        let called: IndexSet<&Name> = leaves.filter_map(|leaf| leaf.action.as_ref()).collect();
        let mut flat = self.without_actions();
        for action in self.actions.values().filter(|action| action.runnable || called.contains(&action.name)) {
            flat.add(Action { heritage: Heritage::default(), ..action.clone() });
        }
        flat
    }

    /// The tree of `action`, with each sub-action's own tree in place of its leaf. One that is inside itself stays a leaf.
    pub fn expanded(&self, action: &Action) -> Result<Behavior, TooLarge> {
        struct Frame<'a> {
            action: &'a Action,
            tree: Behavior,
            next: usize,
            /// Where in `tree` each open connector ends.
            ends: Vec<usize>,
        }
        let mut expanded = Behavior::default();
        let mut stack = vec![Frame { action, tree: action.tree().into_owned(), next: 0, ends: Vec::new() }];
        while let Some(frame) = stack.last_mut() {
            while frame.ends.pop_if(|end| *end == frame.next).is_some() {
                expanded.close();
            }
            let Some(node) = frame.tree.nodes().get(frame.next).cloned() else {
                stack.pop();
                continue;
            };
            frame.next += 1;
            if node.is_connector {
                frame.ends.push(frame.next - 1 + node.size);
                expanded.open(node.label)?;
                continue;
            }
            let callee =
                self.definition(&node).filter(|callee| stack.iter().all(|frame| frame.action.name != callee.name));
            match callee.and_then(|callee| Some((callee, callee.behavior.as_ref()?))) {
                None => expanded.push(node)?,
                Some((callee, tree)) => {
                    let given = |role: &Name| {
                        callee.parameters.iter().zip(&node.arguments).find(|(parameter, _)| parameter.role == *role)
                    };
                    let tree = tree.substitute(&|role| {
                        given(role).map_or_else(|| Term::Role(role.clone()), |(_, argument)| argument.clone())
                    });
                    stack.push(Frame { action: callee, tree, next: 0, ends: Vec::new() });
                }
            }
        }
        Ok(expanded)
    }
}
