//! The elements of a component: conditions, assertions, and anything else that an author lists.

use std::fmt;

use behaviorc_events::{Key, Name};

/// A word, or a word applied to others.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// One of the action's parameters, by its [role](crate::Parameter::role), so that what an author called it does
    /// not matter to a comparison.
    Role(Name),
    /// A constant.
    Word(Name),
    /// `head(arguments)`. Negation is the head `not`.
    Compound(Name, Vec<Term>),
}

impl Term {
    /// `head(arguments)`; with no arguments, the plain word.
    pub fn new(head: Name, arguments: Vec<Self>) -> Self {
        if arguments.is_empty() { Self::Word(head) } else { Self::Compound(head, arguments) }
    }

    /// `not self`
    pub fn negated(self) -> Self {
        Self::Compound(Name::new("not"), vec![self])
    }

    /// What it denies, if it is a negation.
    pub fn denied(&self) -> Option<&Self> {
        match self.arguments() {
            [only] if self.head().key() == Key::of("not") => Some(only),
            _ => None,
        }
    }

    /// Its role, its word, or its head.
    pub fn head(&self) -> &Name {
        let (Self::Role(name) | Self::Word(name) | Self::Compound(name, _)) = self;
        name
    }

    /// What its head is applied to.
    pub fn arguments(&self) -> &[Self] {
        if let Self::Compound(_, arguments) = self { arguments } else { &[] }
    }

    /// Every role that it mentions.
    pub fn roles(&self) -> Vec<&Name> {
        if let Self::Role(role) = self { vec![role] } else { self.arguments().iter().flat_map(Self::roles).collect() }
    }

    /// It with each role replaced.
    pub fn substitute(&self, value_of: &dyn Fn(&Name) -> Self) -> Self {
        match self {
            Self::Role(role) => value_of(role),
            Self::Word(_) => self.clone(),
            Self::Compound(head, arguments) => {
                Self::Compound(head.clone(), arguments.iter().map(|argument| argument.substitute(value_of)).collect())
            }
        }
    }
}

/// As in `not holds(guard#2, key)`.
impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.denied()) {
            (_, Some(denied)) => write!(f, "not {denied}"),
            (Self::Role(role), _) => f.write_str(role.as_str().strip_suffix("#1").unwrap_or(role.as_str())),
            (Self::Word(word), _) => f.write_str(word.as_str()),
            (Self::Compound(head, arguments), _) => {
                write!(f, "{head}({})", arguments.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
