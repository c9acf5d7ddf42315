//! What a step may consult: the rules, the spellings of values, and the host's answers to guards.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use behaviorc_events::{Key, Name, Time};
use behaviorc_grammar::{Grammar, Task, TaskId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::decisions::Doubt;
use crate::explain::Guide;
use crate::moment::{InstanceId, Stamp};
use crate::numbering::Numbering;
use crate::plan::Plan;
use crate::settings::{Engine, Settings};
use crate::symbols::Symbols;
use crate::weights::Weights;

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub grammar: &'a Grammar,
    pub plan: &'a Plan,
    pub settings: &'a Settings,
    pub weights: Option<&'a Weights>,
    pub symbols: &'a Symbols,
    pub host: &'a Host,
}

impl<'a> Context<'a> {
    #[inline]
    pub(crate) fn task(&self, id: TaskId) -> &'a Task {
        self.grammar.task(id)
    }

    /// Whether the events of each value of one field are read apart.
    pub(crate) fn is_crowd(&self) -> bool {
        self.settings.engine == Engine::Search && self.weights.is_some_and(|weights| weights.schema.binding.is_some())
    }

    pub(crate) fn guide(&self) -> &'a Guide {
        self.plan.guide(self.grammar)
    }

    /// The number by which the host knows an instance.
    #[inline]
    pub(crate) fn number(&self, id: InstanceId) -> u64 {
        self.host.numbering.number(id, self.grammar)
    }

    /// The time as of which a session that has reached `now` is ended.
    pub(crate) fn time_at_end(&self, now: Time) -> Time {
        if self.settings.end_expires { now + self.plan.longest_limit + Time::from_micros(1) } else { now }
    }
}

/// The host's answer to a guard, given the time of the event at which it is asked and the arguments' values.
pub type GuardFn = Arc<dyn Fn(Time, &[Name]) -> bool + Send + Sync>;

/// The host's guards, and its answers so far. An answer is kept, since the world may have changed by the time that
/// another reading needs it.
#[derive(Clone, Default)]
pub(crate) struct Host {
    guards: Vec<GuardFn>,
    /// By the event's position, and a digest of the guard and its arguments.
    pub answers: RefCell<FxHashMap<(usize, Key), bool>>,
    pub asking: Asking,
    /// The events before this position came in a version 1 save, which had not always asked about them yet.
    pub unasked_before: usize,
    /// Where a step has met a limit, such as by needing an answer when it was too late to ask for it.
    pub missed: Cell<Option<Doubt>>,
    pub inherited: Inherited,
    pub numbering: Arc<Numbering>,
    /// The work that has been done since this was last taken, in units of about one event looked at.
    pub work: Cell<usize>,
    /// How much of it may be done before time stops passing.
    pub allowance: Option<usize>,
}

/// The answers in a save that another pack made, while its events are being read again.
#[derive(Clone, Default)]
pub(crate) struct Inherited {
    /// For each guard, its number in that pack.
    pub numbers: Vec<Option<usize>>,
    /// In order.
    pub answers: Vec<((usize, Key), bool)>,
}

impl Inherited {
    fn answer(&self, guard: usize, arguments: &[&Name], position: usize) -> Option<bool> {
        let key = (position, Host::digest((*self.numbers.get(guard)?)?, arguments.iter().copied()));
        Some(self.answers[self.answers.binary_search_by_key(&key, |&(own, _)| own).ok()?].1)
    }
}

/// When the host may be asked.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Asking {
    /// At any time, since its answers do not depend on when they are asked for.
    #[default]
    Anytime,
    /// Only about the event at this position, which it is observing.
    About(usize),
    Never,
}

impl Host {
    pub(crate) fn new(guards: Vec<GuardFn>, asking: Asking) -> Self {
        Self { guards, asking, ..Self::default() }
    }

    /// The answer at the event `stamp`, unless it is too late to ask. A guard that is not registered does not hold.
    pub(crate) fn ask(&self, guard: usize, arguments: &[&Name], stamp: Stamp) -> Option<bool> {
        let key = (stamp.position, Self::digest(guard, arguments.iter().copied()));
        if let Some(&answer) = self.answers.borrow().get(&key) {
            return Some(answer);
        }
        let is_in_time = self.asking == Asking::Anytime || self.asking == Asking::About(stamp.position);
        if !is_in_time && stamp.position >= self.unasked_before {
            return None;
        }
        let answer = self.inherited.answer(guard, arguments, stamp.position).unwrap_or_else(|| {
            let arguments: SmallVec<[Name; 8]> = arguments.iter().map(|&name| name.clone()).collect();
            self.guards.get(guard).is_some_and(|host| host(stamp.time, &arguments))
        });
        self.answers.borrow_mut().insert(key, answer);
        Some(answer)
    }

    #[inline]
    pub(crate) fn add_work(&self, units: usize) {
        self.work.set(self.work.get().wrapping_add(units));
    }

    #[inline]
    pub(crate) fn is_spent(&self) -> bool {
        self.allowance.is_some_and(|allowance| self.work.get() >= allowance)
    }

    pub(crate) fn digest<'n>(guard: usize, arguments: impl Iterator<Item = &'n Name>) -> Key {
        arguments.fold(Key(guard as u64), |digest, name| digest.and(name.key().0))
    }
}
