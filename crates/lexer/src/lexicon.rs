//! The lexicon: every distinct action, as a token.

use std::fmt;

use behaviorc_events::{Event, Name, field};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// Numbers tokens in order of first appearance, and counts them.
#[derive(Debug, Default)]
pub struct Lexicon {
    counts: IndexMap<Token, usize, FxBuildHasher>,
}

impl Lexicon {
    /// Counts one occurrence of `token`, and returns its number.
    pub fn intern(&mut self, token: Token) -> usize {
        let entry = self.counts.entry(token);
        let number = entry.index();
        *entry.or_default() += 1;
        number
    }

    /// Each token and its count, by number.
    pub fn tokens(&self) -> impl ExactSizeIterator<Item = (&Token, usize)> {
        self.counts.iter().map(|(token, &count)| (token, count))
    }
}

/// An action with its identities, time and wording taken out: a waitress picking up pie from the counter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    /// The actor's kind.
    pub role: Option<Name>,
    /// The verb.
    pub verb: Name,
    /// The object's kind.
    pub object: Option<Name>,
    /// The target's kind.
    pub target: Option<Name>,
    /// An utterance's dialogue act.
    pub act: Option<Name>,
    /// The object's state beforehand, by attribute.
    pub preconditions: Vec<(Name, Name)>,
    /// What changed, by attribute.
    pub effects: Vec<(Name, Name)>,
}

impl Token {
    /// Preconditions or effects, as in `on=counter shape=whole`.
    pub fn spell(state: &[(Name, Name)]) -> String {
        state.iter().map(|(attribute, value)| format!("{attribute}={value}")).collect::<Vec<_>>().join(" ")
    }

    /// The token that `event` is an occurrence of.
    pub fn of(event: &Event) -> Self {
        let kind = |name: &Name| if name.has_identity() { Name::verbatim(name.kind_str()) } else { name.clone() };
        let under = |prefix: &'static str| {
            event.fields().iter().filter_map(move |(name, value)| Some((name.as_str().strip_prefix(prefix)?, value)))
        };
        let changed = |&(attribute, value): &(&str, &Name)| {
            !under(field::PRE).any(|(known, before)| before == value && known.eq_ignore_ascii_case(attribute))
        };
        let sorted = |mut pairs: Vec<(&str, &Name)>| {
            pairs.sort_by_key(|&(attribute, _)| attribute);
            pairs.into_iter().map(|(attribute, value)| (Name::verbatim(attribute), kind(value))).collect()
        };
        Self {
            role: event.actor().map(kind),
            verb: event.action.clone(),
            object: event.object().map(kind),
            target: event.target().map(kind),
            act: event.act().cloned(),
            preconditions: sorted(under(field::PRE).collect()),
            effects: sorted(under(field::POST).filter(changed).collect()),
        }
    }
}

/// As in `waitress pick_up pie [on=counter] -> [on=none]`.
impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words =
            [self.role.as_ref(), Some(&self.verb), self.object.as_ref(), self.target.as_ref(), self.act.as_ref()];
        f.write_str(&words.into_iter().flatten().map(Name::as_str).collect::<Vec<_>>().join(" "))?;
        for (lead, state) in [(" ", &self.preconditions), (" -> ", &self.effects)] {
            if !state.is_empty() {
                write!(f, "{lead}[{}]", Self::spell(state))?;
            }
        }
        Ok(())
    }
}
