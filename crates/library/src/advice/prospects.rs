//! The next steps of the tasks that are under way, and how each move stands to them.

use std::cmp::Reverse;
use std::sync::Arc;

use behaviorc_events::{Event, Key, Name, field};
use behaviorc_grammar::{Field, FilterId, Grammar};
use behaviorc_pack::Pack;
use behaviorc_recognizer::{Awaited, Model, Recognizer};
use smallvec::SmallVec;

use super::Occasion;
use super::memory::{Memory, Step, key_of};
use super::moves::{Move, Moves};

/// Only this many of the steps that are open to an actor are weighed: those whose things were handled last.
const MOST: usize = 256;

/// The model by which an advisor follows the tasks of `pack`. Weights would have it wait for later events.
pub(super) fn model(pack: &Pack) -> Arc<Model> {
    Arc::new(pack.model.reweighted(None))
}

/// Gives `recognizer` the next event, and lets go of all but what is under way.
pub(crate) fn follow(recognizer: &mut Recognizer, event: &Event) {
    recognizer.observe(event);
    recognizer.final_updates();
    recognizer.forget();
}

/// A step that could come next.
#[derive(Clone, Debug)]
pub(crate) struct Prospect {
    filter: FilterId,
    /// Digests of the step; of the point in its rule of the instance that waits for it; and of that instance's task.
    step: Key,
    stage: Key,
    waiter: Key,
    /// A digest of the first two, and of its values.
    identity: Key,
    /// The task of that instance, if that has begun and would own the event.
    pub(super) goal: Option<Name>,
    is_needed: bool,
    /// Who must take it.
    actor: Option<Name>,
    /// The other fields that must have one value: those that a move tells, and those that it does not, such as a place.
    told: SmallVec<[(Field, Name); 1]>,
    untold: SmallVec<[(Name, Name); 1]>,
    /// The latest event that had one of those values, such as the last at the place where the step must happen.
    anchor: Option<Step>,
}

/// Those of the tasks that `recognizer` has open, from the one whose thing was handled last.
pub(super) fn of(recognizer: &Recognizer, memory: &Memory, grammar: &Grammar) -> Vec<Prospect> {
    let mut prospects: Vec<_> = recognizer.awaited().iter().map(|own| Prospect::new(own, memory, grammar)).collect();
    prospects.sort_by_key(|own| (Reverse(own.anchor.map(|anchor| anchor.time)), own.identity));
    prospects.dedup_by_key(|own| own.identity);
    prospects
}

impl Prospect {
    fn new(Awaited { step, waiter, has_begun, is_finished }: &Awaited, memory: &Memory, grammar: &Grammar) -> Self {
        let task = &grammar.task(step.task).name;
        let mut prospect = Self {
            filter: step.filter(grammar),
            step: task.key().and(step.number().into()),
            stage: grammar.task(waiter.0).name.key().and(waiter.1.into()),
            waiter: grammar.task(waiter.0).name.key().and((*is_finished).into()),
            goal: (*has_begun && !step.is_watched(grammar)).then(|| task.clone()),
            identity: Key(0),
            is_needed: !is_finished,
            actor: None,
            told: SmallVec::new(),
            untold: SmallVec::new(),
            anchor: None,
        };
        prospect.identity = prospect.stage.and(prospect.step.0);
        let of_token =
            [&*field::OBJECT, &*field::TARGET, &*field::ACT, &*field::SPEECH, &*field::CONTENT, &*field::REFERENT];
        for (field, value) in step.bound_fields(grammar).filter(|(field, _)| **field != Field::Time) {
            if *field.name() == *field::ACTOR {
                prospect.actor = Some(value.clone());
            } else if matches!(field, Field::Named(name) if !of_token.contains(&name)) {
                prospect.untold.push((field.name().clone(), value.clone()));
            } else {
                prospect.told.push((field.clone(), value.clone()));
            }
            prospect.identity = prospect.identity.and(value.key().0);
            let latest = memory.latest_with(field.name(), value, None);
            prospect.anchor = prospect.anchor.into_iter().chain(latest).max_by_key(|anchor| anchor.time);
        }
        prospect
    }

    /// The value that the field with this key must have.
    pub(super) fn value(&self, field: Key) -> Option<&Name> {
        let told = self.told.iter().map(|(own, value)| (own.name(), value));
        let mut all = told.chain(self.untold.iter().map(|(own, value)| (own, value)));
        all.find(|(own, _)| own.key() == field).map(|(_, value)| value)
    }

    /// How many such fields there are.
    pub(super) fn known_values(&self) -> usize {
        self.told.len() + self.untold.len()
    }

    fn is_open_to(&self, actor: Option<&Name>) -> bool {
        self.actor.as_ref().is_none_or(|own| actor.is_some_and(|actor| actor.agrees_with(own)))
    }

    fn has_values_of(&self, next: &Move) -> bool {
        self.told.iter().all(|(field, value)| field.of(&next.example).is_some_and(|own| own.kind() == value.kind()))
    }

    /// Whether `actor` would take it by making the move `next`.
    pub(super) fn is_met_by(&self, next: &Move, actor: Option<&Name>) -> bool {
        next.filters.contains(&self.filter) && self.is_open_to(actor) && self.has_values_of(next)
    }
}

/// How one candidate stands to all the prospects that it meets.
#[derive(Clone, Copy, Default)]
struct Standing {
    is_step: bool,
    is_needed: bool,
    /// How many of them wait for its own thing.
    of_its_thing: u8,
}

/// Calls `visit` with the place of a move among the `candidates`, which are in order, and with each feature of it as a step.
pub(super) fn step_features(occasion: Occasion, candidates: &[u32], moves: &Moves, mut visit: impl FnMut(u32, Key)) {
    let Occasion { memory, prospects, actor } = occasion;
    let (me, role) = (key_of(actor), actor.map_or(0, |actor| actor.kind().0));
    let (last, mut standings) = (memory.deed(me, 0), vec![Standing::default(); candidates.len()]);
    // A step that is neither needed nor tied to anything says nothing: a loose rule allows every move.
    let telling = prospects.into_iter().flatten().filter(|prospect| prospect.is_needed || prospect.anchor.is_some());
    for prospect in telling.filter(|prospect| prospect.is_open_to(actor)).take(MOST) {
        let anchor = prospect.anchor.unwrap_or_default();
        let age = prospect.anchor.map_or(u64::MAX, |anchor| memory.age(anchor.time));
        let (point, whose) = (prospect.stage.and(prospect.step.0), u64::from(anchor.actor == me.0));
        let place = prospect.untold.iter().fold(Key(role), |key, (_, value)| key.and(value.kind().0));
        let been_there =
            prospect.untold.iter().all(|(field, value)| memory.latest_with(field, value, Some(me)).is_some());
        for number in moves.passing(prospect.filter) {
            let next = &moves.all()[*number as usize];
            let Some(at) = candidates.binary_search(number).ok().filter(|_| prospect.has_values_of(next)) else {
                continue;
            };
            let (standing, is_same_thing) = (&mut standings[at], next.thing == Some(Key(anchor.thing)));
            standing.is_step = true;
            standing.is_needed |= prospect.is_needed;
            standing.of_its_thing = standing.of_its_thing.saturating_add(is_same_thing.into());
            let mut add = |feature| visit(at as u32, feature);
            if prospect.anchor.is_some() && !is_same_thing {
                // Its thing may be what the actor's and the awaited one make together.
                add(Key(1).and(next.gist).and(anchor.thing).and(last.thing));
                continue;
            }
            add(point.and(3).and(whose));
            add(point.and(4).and(role).and(last.manner));
            add(prospect.step.and(5).and(whose).and(age));
            add(point.and(6).and(next.form).and(role));
            add(prospect.step.and(7).and(next.gist).and(last.gist));
            if !prospect.untold.is_empty() {
                add(place.and(8).and(next.manner));
                add(point.and(9).and(place.0));
                add(Key(10).and(next.manner).and(been_there.into()).and(whose));
            }
        }
    }
    for ((&number, Standing { is_step, is_needed, of_its_thing }), at) in candidates.iter().zip(standings).zip(0..) {
        let next = &moves.all()[number as usize];
        let standing = Key(is_step.into()).and(is_needed.into()).and(of_its_thing.min(2).into());
        visit(at, standing.and(11).and(next.manner));
        visit(at, standing.and(12).and(next.form).and(last.manner));
        visit(at, standing.and(13).and(next.gist));
    }
}

/// The same, for what else is under way, which bears on other moves than its own steps: while a dish cooks, a plate is
/// fetched. Each of the `candidates` comes after its place.
pub(super) fn setting_features<'a>(
    prospects: &[Prospect],
    candidates: impl Iterator<Item = (u32, &'a Move)>,
    mut visit: impl FnMut(u32, Key),
) {
    let mut under_way: Vec<Key> = prospects.iter().filter_map(|own| Some(own.waiter.and(own.anchor?.thing))).collect();
    under_way.sort_unstable();
    under_way.dedup();
    for (place, next) in candidates {
        under_way.iter().for_each(|key| visit(place, key.and(next.gist)));
    }
}
