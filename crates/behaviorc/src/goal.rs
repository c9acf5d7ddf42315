//! What players may be attempting, and what they will need next.

use std::fmt;
use std::sync::Arc;

use behaviorc_events::{Key, Name, Time};
use behaviorc_grammar::{Grammar, Want};
use behaviorc_recognizer as inner;

/// The tasks that fit what has been seen, at every level: done, under way, or implied by sub-tasks that are.
///
/// ```
/// use behaviorc::{Event, Pack};
///
/// let pack = Pack::from_text(
///     "get_wood($w) : chop(actor: $w) lift(actor: $w) ;
///      campfire($w) prior 3 : get_wood($w) light(actor: $w) ;
///      fence($w) : get_wood($w) hammer(actor: $w) ;",
/// )?;
/// let mut recognizer = pack.recognizer()?;
/// recognizer.follow_goals();
/// recognizer.observe(&Event::new(1.0, "chop").with("actor", "ann"));
/// recognizer.observe(&Event::new(2.0, "lift").with("actor", "ann"));
///
/// let goals = recognizer.goals_for("ann");
/// let listed: Vec<_> = goals.iter().map(|goal| format!("{} {:.2}", goal.name(), goal.probability())).collect();
/// assert_eq!(listed, ["get_wood 1.00", "campfire 0.75", "fence 0.25"]);
/// let next = goals.next_steps().next().unwrap();
/// assert_eq!((next.action(), next.get("actor")), ("light", Some("ann")));
/// # Ok::<(), behaviorc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Goals {
    pub(crate) inner: Arc<inner::Goals>,
    pub(crate) grammar: Arc<Grammar>,
}

impl Goals {
    /// Each with a probability of at least 0.001: the likeliest first, then the latest, and a parent before its sub-tasks.
    pub fn iter(&self) -> impl Iterator<Item = Goal<'_>> {
        self.inner.list.iter().map(|inner| Goal { inner, grammar: &self.grammar })
    }

    /// The events that could come next in any of them, the likeliest first. Each probability is that of its being the
    /// next step, so this is for one player's goals. A goal that the player has turned from counts for little.
    pub fn next_steps(&self) -> impl Iterator<Item = NextStep<'_>> {
        self.inner.next_steps(&self.grammar).into_iter().map(|step| NextStep::new(step, &self.grammar))
    }
}

/// One occurrence of a task that some ways to explain the events have.
#[derive(Clone, Copy, Debug)]
pub struct Goal<'a> {
    inner: &'a inner::Goal,
    grammar: &'a Grammar,
}

impl<'a> Goal<'a> {
    /// The number that [updates](crate::Update::id) have for it, if the best reading has it too.
    pub fn id(&self) -> u64 {
        self.inner.id
    }

    /// The name of its rule.
    pub fn name(&self) -> &'a str {
        self.grammar.task(self.inner.task).name.as_str()
    }

    /// The layer that its rule is in, unless that is the main one.
    pub fn layer(&self) -> Option<&'a str> {
        self.grammar.layer_of(self.grammar.task(self.inner.task)).map(Name::as_str)
    }

    /// The value of each of its parameters, where it has one.
    pub fn arguments(&self) -> impl Iterator<Item = Option<&'a str>> + use<'a> {
        self.inner.arguments.iter().map(|value| value.as_ref().map(Name::as_str))
    }

    /// The `actor` of its latest event.
    pub fn actor(&self) -> Option<&'a str> {
        self.inner.actor.as_ref().map(Name::as_str)
    }

    /// Its share of all the ways to explain the events so far, from 0 to 1.
    pub fn probability(&self) -> f64 {
        self.inner.probability
    }

    /// Its events, as a share of those and the fewest more that would finish it.
    pub fn progress(&self) -> f64 {
        self.inner.progress
    }

    /// Whether it has met its rule. It may still grow.
    pub fn is_finished(&self) -> bool {
        self.inner.is_finished
    }

    /// The time, in seconds, after which its `within` or its `gap` has run out.
    pub fn deadline(&self) -> Option<f64> {
        self.inner.deadline.map(Time::seconds)
    }

    /// The steps that it takes to have gone unreported, as a rule would spell them.
    pub fn assumed(&self) -> impl Iterator<Item = String> + use<> {
        self.inner.spell_assumed(self.grammar).into_iter()
    }

    /// The events that could come next in it, the likeliest first, each with its probability if this is the goal.
    pub fn next_steps(&self) -> impl Iterator<Item = NextStep<'a>> + use<'a> {
        let grammar = self.grammar;
        self.inner.next.iter().map(move |step| NextStep::new(step.clone(), grammar))
    }
}

/// An event that could come next. It displays as a rule would spell it, such as `strike(object: anvil#9)`.
#[derive(Clone, Debug)]
pub struct NextStep<'a> {
    inner: inner::NextStep,
    want: Want,
    grammar: &'a Grammar,
}

impl<'a> NextStep<'a> {
    fn new(inner: inner::NextStep, grammar: &'a Grammar) -> Self {
        Self { want: inner.want(grammar), inner, grammar }
    }

    /// The verb, or the class of verbs. It is `_` for any.
    pub fn action(&self) -> &str {
        self.want.name.as_str()
    }

    /// The value or class that a field must have, if only one will do. A thing has its identity, as in `anvil#9`.
    pub fn get(&self, field: &str) -> Option<&str> {
        self.want.value(Key::of(field)).map(Name::as_str)
    }

    /// Each test of a field. One that only binds a variable is left out.
    pub fn demands(&self) -> impl Iterator<Item = Demand<'_>> {
        self.want.demands.iter().map(Demand)
    }

    /// What the host must answer for it to count.
    pub fn guards(&self) -> impl Iterator<Item = Question> + use<> {
        self.inner.questions(self.grammar).into_iter().map(Question)
    }

    /// The innermost task that it would be part of.
    pub fn task(&self) -> &'a str {
        self.grammar.task(self.inner.task).name.as_str()
    }

    /// Whether it is an `&` step, which its task only waits for.
    pub fn is_watched(&self) -> bool {
        self.inner.is_watched(self.grammar)
    }

    /// The time, in seconds, after which it is too late for it.
    pub fn deadline(&self) -> Option<f64> {
        self.inner.deadline.map(Time::seconds)
    }

    /// How likely it is, from 0 to 1.
    pub fn probability(&self) -> f64 {
        self.inner.probability
    }
}

impl fmt::Display for NextStep<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.want.fmt(f)
    }
}

/// One test of one field. It displays as a rule would spell it, such as `heat > 900`.
#[derive(Clone, Copy, Debug)]
pub struct Demand<'a>(&'a behaviorc_grammar::Demand);

impl<'a> Demand<'a> {
    /// The field.
    pub fn field(&self) -> &'a str {
        self.0.field.as_str()
    }

    /// The one value or class that it asks for, if it is that simple.
    pub fn value(&self) -> Option<&'a str> {
        self.0.value.as_ref().map(Name::as_str)
    }
}

impl fmt::Display for Demand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A guard, as a step would ask it.
#[derive(Clone, Debug)]
pub struct Question(inner::Question);

impl Question {
    /// The guard's name.
    pub fn name(&self) -> &str {
        self.0.guard.as_str()
    }

    /// Its arguments. One that the step itself would bind has no value yet.
    pub fn arguments(&self) -> impl Iterator<Item = Option<&str>> {
        self.0.arguments.iter().map(|value| value.as_ref().map(Name::as_str))
    }

    /// The answer that lets the step go ahead.
    pub fn expected(&self) -> bool {
        self.0.expected
    }
}
