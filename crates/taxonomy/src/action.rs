//! One thing that a character can do.

use std::borrow::Cow;
use std::sync::LazyLock;

use behaviorc_diagnostic::Place;
use behaviorc_events::{Name, field};
use indexmap::{IndexMap, IndexSet};

use crate::{Behavior, Node, Origin, Term};

/// The component that holds the parameters, but for the acting agent.
pub static OBJECTS: LazyLock<Name> = LazyLock::new(|| Name::new("objects"));
/// The component that holds what must be true beforehand.
pub static CONDITIONS: LazyLock<Name> = LazyLock::new(|| Name::new("conditions"));
/// The component that holds what is true afterwards.
pub static ASSERTIONS: LazyLock<Name> = LazyLock::new(|| Name::new("assertions"));
/// What a [`Heritage`] calls the behavior tree.
pub static BEHAVIOR: LazyLock<Name> = LazyLock::new(|| Name::new("behavior"));
/// The type of the parameter that acts.
pub static AGENT: LazyLock<Name> = LazyLock::new(|| Name::new("agent"));
/// The type of a parameter that is given none.
pub static ANYTHING: LazyLock<Name> = LazyLock::new(|| Name::new("object"));

/// An action, resolved: it has all that it inherits. What it holds for itself is worked out from its [`Heritage`].
#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    /// Its name, which no other action in its set has.
    pub name: Name,
    /// Its name in its own file, which another file may also use.
    pub label: Name,
    /// Where it is defined.
    pub place: Place,
    /// Whether a character can do it. If not, it is a template.
    pub runnable: bool,
    /// Its objects, in order.
    pub parameters: Vec<Parameter>,
    /// Its other components, by name.
    pub components: IndexMap<Name, IndexSet<Term>>,
    /// Its tree, unless it is primitive.
    pub behavior: Option<Behavior>,
    /// What it takes from its parent.
    pub heritage: Heritage,
    /// What kind of file it comes from.
    pub origin: Origin,
}

/// An object that takes part in an action.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// What the author calls it.
    pub name: Name,
    /// Its type, and its number among the action's parameters of that type: `guard#2`. A set of roles is thus a
    /// multiset of types.
    pub role: Name,
    /// Whether the type `agent` means whoever acts. In another tool's file, it is a type like any other.
    pub may_act: bool,
}

/// What passes down the link from a parent. A link that passes nothing serves similarity alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heritage {
    /// The components that pass, [`OBJECTS`] and [`BEHAVIOR`] among them.
    pub components: IndexSet<Name>,
    /// Each role of the parent's that is another in the child, as when the child narrows its type.
    pub renamed: IndexMap<Name, Name>,
}

impl Heritage {
    /// The child's role for one of the parent's.
    pub fn role<'a>(&'a self, role: &'a Name) -> &'a Name {
        self.renamed.get(role).unwrap_or(role)
    }

    /// One of the parent's terms, as the child has it.
    pub fn term(&self, term: &Term) -> Term {
        term.substitute(&|role| Term::Role(self.role(role).clone()))
    }
}

impl Parameter {
    /// Its type.
    pub fn kind(&self) -> Name {
        Name::verbatim(self.role.kind_str())
    }

    /// Whether it is the acting agent: the first parameter of the type `agent`.
    pub fn acts(&self) -> bool {
        self.may_act && self.role.kind() == AGENT.key() && self.role.as_str().ends_with("#1")
    }
}

impl Action {
    /// A runnable, primitive action with no components.
    pub fn new(name: Name, place: Place) -> Self {
        Self {
            label: name.clone(),
            name,
            place,
            runnable: true,
            parameters: Vec::new(),
            components: IndexMap::new(),
            behavior: None,
            heritage: Heritage::default(),
            origin: Origin::Own,
        }
    }

    /// An empty template.
    pub fn template(name: Name, place: Place) -> Self {
        Self { runnable: false, ..Self::new(name, place) }
    }

    /// Adds a parameter of the type `kind`, and returns its role.
    pub fn add_parameter(&mut self, name: Name, kind: &Name) -> Name {
        let earlier = self.parameters.iter().filter(|parameter| parameter.role.kind() == kind.key()).count();
        let role = Name::new(&format!("{kind}#{}", earlier + 1));
        self.parameters.push(Parameter { name, role: role.clone(), may_act: self.origin == Origin::Own });
        role
    }

    /// The parameter that has `role`.
    pub fn parameter(&self, role: &Name) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.role == *role)
    }

    /// The role of the parameter called `name`, or else `name` as a constant.
    pub fn term(&self, name: &Name) -> Term {
        let parameter = self.parameters.iter().find(|parameter| parameter.name == *name);
        parameter.map_or_else(|| Term::Word(name.clone()), |parameter| Term::Role(parameter.role.clone()))
    }

    /// Adds to a component.
    pub fn add(&mut self, component: &Name, terms: impl IntoIterator<Item = Term>) {
        terms.into_iter().for_each(|term| _ = self.components.entry(component.clone()).or_default().insert(term));
    }

    /// Gives it the lexicon's preconditions and effects, as facts about its parameter `object`: `on(object, table)`.
    /// An effect on another kind of object, `bill.on`, is about that kind.
    pub fn add_state_change(&mut self, preconditions: &[(Name, Name)], effects: &[(Name, Name)]) {
        let object = self.term(&field::OBJECT);
        let fact = |(attribute, value): &(Name, Name)| {
            let (subject, attribute) =
                attribute.as_str().split_once('.').map_or((object.clone(), attribute.as_str()), |(kind, attribute)| {
                    (Term::Word(Name::verbatim(kind)), attribute)
                });
            Term::new(Name::verbatim(attribute), vec![subject, Term::Word(value.clone())])
        };
        let undone = preconditions
            .iter()
            .filter(|(attribute, old)| effects.iter().any(|(changed, new)| changed == attribute && new != old));
        self.add(&CONDITIONS, preconditions.iter().map(fact));
        self.add(&ASSERTIONS, undone.map(|old| fact(old).negated()).chain(effects.iter().map(fact)));
    }

    /// The elements of a component.
    pub fn elements(&self, component: &Name) -> Cow<'_, IndexSet<Term>> {
        if *component == *OBJECTS {
            let objects = self.parameters.iter().filter(|parameter| !parameter.acts());
            return Cow::Owned(objects.map(|parameter| Term::Role(parameter.role.clone())).collect());
        }
        self.components.get(component).map_or_else(Cow::default, Cow::Borrowed)
    }

    /// A leaf that calls it with its own parameters.
    pub fn as_leaf(&self) -> Node {
        let arguments = self.parameters.iter().map(|parameter| Term::Role(parameter.role.clone())).collect();
        Node { label: self.label.clone(), ..Node::call(&self.name, arguments) }
    }

    /// Its behavior; for a primitive action, a leaf of itself.
    pub fn tree(&self) -> Cow<'_, Behavior> {
        self.behavior.as_ref().map_or_else(|| Cow::Owned(Behavior::single(self.as_leaf())), Cow::Borrowed)
    }

    /// Whether it has all that `parent` has of `component`, so that inheriting it would change nothing.
    pub fn covers(&self, parent: &Self, component: &Name) -> bool {
        if *component == *OBJECTS {
            return parent
                .parameters
                .iter()
                .all(|parameter| self.parameter(self.heritage.role(&parameter.role)).is_some());
        }
        if *component == *BEHAVIOR {
            return parent.behavior.is_none() || self.behavior.is_some();
        }
        let own = self.elements(component);
        parent.elements(component).iter().all(|term| own.contains(&self.heritage.term(term)))
    }
}
