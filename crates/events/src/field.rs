//! The fields that mean something to behaviorc. Any other field is an attribute, for patterns to test.

use std::sync::LazyLock;

use crate::Name;

macro_rules! fields {
    ($($(#[$doc:meta])* $constant:ident = $text:literal;)*) => {
        $($(#[$doc])* pub static $constant: LazyLock<Name> = LazyLock::new(|| Name::new($text));)*
    };
}

fields! {
    /// The verb.
    ACTION = "action";
    /// The event's time, in seconds.
    TIME = "time";
    /// Who acted.
    ACTOR = "actor";
    /// What was acted on.
    OBJECT = "object";
    /// To whom, or where.
    TARGET = "target";
    /// What was said.
    TEXT = "text";
    /// The dialogue act, `speech[:content[:referent]]`.
    ACT = "act";
    /// The dialogue act's force: a question, a directive.
    SPEECH = "speech";
    /// What the dialogue act is about.
    CONTENT = "content";
    /// The thing that the dialogue act mentions.
    REFERENT = "referent";
}

/// The verb of an utterance.
pub static SAY: LazyLock<Name> = LazyLock::new(|| Name::new("say"));

/// Starts the name of a field that holds the object's state before the action.
pub const PRE: &str = "pre.";

/// Starts the name of a field that holds the state after the action.
pub const POST: &str = "post.";

/// A field that holds the state of another field's value, as `actor.team` holds the attribute `team` of the `actor`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateField {
    /// Its own name.
    pub name: Name,
    /// The field whose value has the state.
    pub owner: Name,
    /// The part of that state.
    pub attribute: Name,
}

/// The field that has a planner's action's argument at `position`, from 0.
pub fn argument(position: usize) -> Name {
    Name::new(&format!("arg{}", position + 1))
}

/// The fields that the dialogue act `act` fills, with their values.
pub fn of_act(act: &str) -> impl Iterator<Item = (&'static Name, &str)> {
    let parts = [&*SPEECH, &*CONTENT, &*REFERENT].into_iter().zip(act.splitn(3, ':').map(str::trim));
    std::iter::once((&*ACT, act)).chain(parts).filter(|(_, value)| !value.is_empty())
}
