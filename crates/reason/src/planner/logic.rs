//! States, formulas and operators, over numbered facts.

/// The facts that are true, a bit each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct State(Vec<u64>);

impl State {
    pub(super) fn has(&self, fact: usize) -> bool {
        self.0.get(fact / 64).is_some_and(|word| word >> (fact % 64) & 1 == 1)
    }

    /// Returns whether that changed it.
    pub(super) fn set(&mut self, fact: usize, value: bool) -> bool {
        let changes = self.has(fact) != value;
        if changes {
            self.0.resize(self.0.len().max(fact / 64 + 1), 0);
            self.0[fact / 64] ^= 1 << (fact % 64);
            // Equal states must be equal vectors.
            while self.0.pop_if(|word| *word == 0).is_some() {}
        }
        changes
    }
}

/// Negation stands only on facts.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Formula {
    Fact(usize, bool),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    pub(super) const FALSE: Self = Self::Any(Vec::new());
    pub(super) const TRUE: Self = Self::All(Vec::new());

    pub(super) fn join(is_all: bool, mut parts: Vec<Self>) -> Self {
        let (neutral, decisive) = if is_all { (Self::TRUE, Self::FALSE) } else { (Self::FALSE, Self::TRUE) };
        parts.retain(|part| *part != neutral);
        match parts.len() {
            _ if parts.contains(&decisive) => decisive,
            1 => parts.remove(0),
            _ if is_all => Self::All(parts),
            _ => Self::Any(parts),
        }
    }

    pub(super) fn negated(&self) -> Self {
        match self {
            Self::Fact(fact, value) => Self::Fact(*fact, !value),
            Self::All(parts) => Self::Any(parts.iter().map(Self::negated).collect()),
            Self::Any(parts) => Self::All(parts.iter().map(Self::negated).collect()),
        }
    }

    pub(super) fn holds(&self, state: &State) -> bool {
        self.holds_if(&|fact, value| state.has(fact) == value)
    }

    pub(super) fn holds_if(&self, can_be: &impl Fn(usize, bool) -> bool) -> bool {
        match self {
            Self::Fact(fact, value) => can_be(*fact, *value),
            Self::All(parts) => parts.iter().all(|part| part.holds_if(can_be)),
            Self::Any(parts) => parts.iter().any(|part| part.holds_if(can_be)),
        }
    }

    pub(super) fn literals(&self) -> Vec<(usize, bool)> {
        match self {
            Self::Fact(fact, value) => vec![(*fact, *value)],
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::literals).collect(),
        }
    }
}

/// An action with objects for its roles.
pub(super) struct Operator {
    pub condition: Formula,
    /// When to give a fact a value. Those that make facts false come first, so that making one true prevails.
    pub effects: Vec<(Formula, usize, bool)>,
}

impl Operator {
    pub(super) fn apply(&self, state: &State) -> State {
        let mut next = state.clone();
        self.effects
            .iter()
            .filter(|(when, ..)| when.holds(state))
            .for_each(|&(_, fact, value)| _ = next.set(fact, value));
        next
    }
}
