//! What other tools' files say that a taxonomy has no room for. Planning honours it, and an export gives it back.

use behaviorc_diagnostic::Place;
use behaviorc_events::Name;
use indexmap::{IndexMap, IndexSet};

use crate::Term;

/// Where an action comes from.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Origin {
    /// behaviorc's own language, or a format that says no more than that does.
    #[default]
    Own,
    /// BehaviorTree.CPP's XML.
    Xml,
    /// The PDDL or HDDL [`Domain`] of this name.
    Planning(Name, Form),
}

/// What a planning domain defines an action as.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// An `:action`.
    Action,
    /// A `:task`. Its behavior, if it has one, is a selector of its methods.
    Task,
    /// A `:method`.
    Method {
        /// The arguments of its task.
        head: Vec<Term>,
        /// Pairs of its behavior's leaves, by their places among those, of which the first must come before the second.
        orderings: Vec<(usize, usize)>,
    },
}

/// All of a planning domain but its actions.
#[derive(Clone, Debug, PartialEq)]
pub struct Domain {
    /// Its name.
    pub name: Name,
    /// Each type, with all of its parents but `object`.
    pub types: IndexMap<Name, IndexSet<Name>>,
    /// The members of each `either`, by the name that it has as a type.
    pub unions: IndexMap<Name, Vec<Name>>,
    /// The objects that each of its problems has, each with its type.
    pub constants: Vec<(Name, Name)>,
    /// Each predicate, with its parameters' types.
    pub predicates: Vec<(Name, Vec<Name>)>,
    /// Each function, likewise.
    pub functions: Vec<(Name, Vec<Name>)>,
    /// The predicates that axioms define.
    pub derived: Vec<Name>,
    /// What it has that was not read.
    pub unread: Vec<Unread>,
    /// Each name as it was first spelled. Everywhere else, names are in lower case.
    pub spellings: IndexSet<Name>,
}

/// A part of a planning file that bears on which plans are valid, and that behaviorc does not read.
#[derive(Clone, Debug, PartialEq)]
pub struct Unread {
    /// What it is, in words.
    pub what: String,
    /// Where it is.
    pub place: Place,
}

/// The tag and the attributes of an XML element, as BehaviorTree.CPP 4 spells them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    /// Its tag.
    pub tag: String,
    /// Each attribute's name and value, in order.
    pub attributes: Vec<(String, String)>,
}

impl Element {
    /// One with no attributes.
    pub fn new(tag: &str) -> Self {
        Self { tag: tag.to_owned(), attributes: Vec::new() }
    }

    /// It with one more attribute, or with a new value for one that it has.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        match self.attributes.iter_mut().find(|(own, _)| own == name) {
            Some((_, own)) => value.clone_into(own),
            None => self.attributes.push((name.to_owned(), value.to_owned())),
        }
        self
    }

    /// An attribute's value.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }
}

/// An entry of a `TreeNodesModel`.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeModel {
    /// `Action`, `Condition`, `Control`, `Decorator` or `SubTree`.
    pub kind: String,
    /// Its ports, each with its description.
    pub ports: Vec<(Element, String)>,
}
