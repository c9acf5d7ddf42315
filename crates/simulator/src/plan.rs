//! What a player has set out to do: a few steps, some of which are the other player's replies.

use std::collections::VecDeque;

use crate::chat::Line;
use crate::world::{Deed, Player, World};

pub(crate) struct Plan {
    /// The task that it is an instance of, or `None` for noise.
    pub task: Option<&'static str>,
    pub parent: Parent,
    pub steps: VecDeque<Step>,
}

/// The part of the dinner that a task belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Parent {
    None,
    Dinner,
    Arrival,
    /// The course with this number.
    Course(usize),
    Payment,
}

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Do(Player, Deed),
    /// A line, and the dish that it may name.
    Say(Player, Line, &'static str),
    /// Something comes of the steps so far.
    Note(Progress),
}

/// What players notice, and act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Progress {
    Entered,
    Greeted,
    Seated,
    MenuGiven,
    MenuRead,
    Ordered(usize),
    Relayed(usize),
    Served(usize),
    Consumed(usize),
    BillAsked,
    BillPrinted,
    BillGiven,
    Paid,
    TipMade,
    Tipped,
    Left,
}

/// Writes a plan, leaving out the steps that a player happens to skip.
pub(crate) struct Script<'a> {
    world: &'a mut World,
    plan: Plan,
}

impl<'a> Script<'a> {
    pub(crate) fn task(world: &'a mut World, task: &'static str, parent: Parent) -> Self {
        Self { world, plan: Plan { task: Some(task), parent, steps: VecDeque::new() } }
    }

    pub(crate) fn noise(world: &'a mut World) -> Self {
        Self { world, plan: Plan { task: None, parent: Parent::None, steps: VecDeque::new() } }
    }

    pub(crate) fn act(self, player: Player, deed: Deed) -> Self {
        self.with(Step::Do(player, deed))
    }

    pub(crate) fn say(self, player: Player, line: Line) -> Self {
        self.name(player, line, "")
    }

    /// Says a line about `dish`.
    pub(crate) fn name(self, player: Player, line: Line, dish: &'static str) -> Self {
        self.with(Step::Say(player, line, dish))
    }

    pub(crate) fn note(self, progress: Progress) -> Self {
        self.with(Step::Note(progress))
    }

    /// Adds `steps` with this probability.
    pub(crate) fn maybe(self, probability: f64, steps: impl FnOnce(Self) -> Self) -> Self {
        self.either(probability, steps, |script| script)
    }

    pub(crate) fn either(
        self,
        probability: f64,
        first: impl FnOnce(Self) -> Self,
        second: impl FnOnce(Self) -> Self,
    ) -> Self {
        if self.world.chance(probability) { first(self) } else { second(self) }
    }

    pub(crate) fn done(self) -> Option<Plan> {
        Some(self.plan)
    }

    fn with(mut self, step: Step) -> Self {
        self.plan.steps.push_back(step);
        self
    }
}
