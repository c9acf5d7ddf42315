//! A whole saved recognizer: its lanes, and the names by which another pack can make sense of them.

use std::collections::VecDeque;

use behaviorc_events::{Key, Name};
use behaviorc_grammar::{Grammar, Task};
use serde::{Deserialize, Serialize};

use super::{Damage, Saved};
use crate::backlog::Input;
use crate::numbering::{Numbering, identity};
use crate::updates::Update;

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedGame {
    /// The [meaning](crate::Model::meaning) of the model that it was saved with.
    pub meaning: Key,
    pub names: PackNames,
    pub numbering: Numbering,
    pub lanes: Vec<Saved>,
    /// Updates that the host has yet to be given, and that no lane could make again.
    pub news: Vec<Update>,
    pub budget: Option<usize>,
    pub backlog: VecDeque<Input>,
}

/// What a pack's numbers stand for.
#[derive(Serialize, Deserialize)]
pub(crate) struct PackNames {
    pub tasks: Vec<TaskName>,
    pub guards: Vec<Name>,
    /// Each one's layer, and whether it only watches.
    pub lanes: Vec<(Option<Name>, bool)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct TaskName {
    pub name: Name,
    pub identity: Key,
    /// The [digest of its steps](steps_digest).
    pub steps: Key,
}

impl SavedGame {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        // Numbers, strings and lists of them always serialize.
        postcard::to_allocvec(self).unwrap_or_default()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, Damage> {
        let game: Self = postcard::from_bytes(bytes).map_err(|_| Damage("it is damaged"))?;
        let Some(first) = game.lanes.first() else { return Err(Damage("it has no layers")) };
        if game.lanes.len() != game.names.lanes.len() || game.lanes.iter().any(|lane| lane.events != first.events) {
            return Err(Damage("its layers do not agree"));
        }
        game.lanes.iter().try_for_each(super::check::check_journal)?;
        Ok(game)
    }
}

impl PackNames {
    pub(crate) fn of(grammar: &Grammar) -> Self {
        Self {
            tasks: grammar
                .tasks()
                .iter()
                .map(|task| TaskName {
                    name: task.name.clone(),
                    identity: identity(task, grammar),
                    steps: steps_digest(task, grammar),
                })
                .collect(),
            guards: grammar.guards().iter().map(|guard| guard.name.clone()).collect(),
            lanes: grammar.lanes().iter().map(|lane| (lane.layer.clone(), lane.only_watches)).collect(),
        }
    }
}

/// While it stays the same, the numbers of the steps that an instance assumed mean what they did.
pub(super) fn steps_digest(task: &Task, grammar: &Grammar) -> Key {
    let steps = task.steps.iter().filter(|_| task.missing > Some(0));
    steps.fold(Key(0), |digest, step| digest.and(Key::of(&grammar.want(task, step, &[]).to_string()).0))
}
