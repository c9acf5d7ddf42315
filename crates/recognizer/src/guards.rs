//! Asks the host, while an event is being observed, all that some reading may later need to know about it.

use behaviorc_events::Name;
use smallvec::SmallVec;

use crate::context::Context;
use crate::moment::{Moment, Slots};
use crate::plan::{Question, Source};
use crate::step::Track;

/// How far back in a list of moments an argument's values are looked for.
const MOST_LOOKED_AT: usize = 1024;

/// How many combinations of its arguments' values one guard is asked about, for one event.
const MOST_ASKED: usize = 256;

type Choices<'a> = SmallVec<[&'a Name; 16]>;

#[inline]
pub(crate) fn has_questions(moment: &Moment, cx: Context) -> bool {
    moment.filters.iter().any(|&filter| !cx.plan.filter(filter).questions.is_empty())
}

/// Those of `moments` that are worth looking at, the latest first.
pub(crate) fn recent<'m>(
    moments: impl DoubleEndedIterator<Item = &'m Moment> + Clone,
) -> impl Iterator<Item = &'m Moment> + Clone {
    moments.rev().take(MOST_LOOKED_AT)
}

/// Asks about `moment`. An attempt that may meet it has its values from `earlier` moments, or is one of `tracks`.
pub(crate) fn ask<'e>(
    moment: &Moment,
    earlier: impl Iterator<Item = &'e Moment> + Clone,
    tracks: impl Iterator<Item = &'e Track> + Clone,
    cx: Context,
) {
    for question in moment.filters.iter().flat_map(|&filter| &cx.plan.filter(filter).questions) {
        let from_all = |source| choices(source, moment, earlier.clone(), tracks.clone(), cx);
        let all: SmallVec<[_; 4]> = question.arguments.iter().map(from_all).collect();
        if ask_each(question, &all, moment, cx) <= MOST_ASKED {
            continue;
        }
        // Most of so many combinations mix different players' values. Those that came together are the likely ones.
        let sources =
            tracks.clone().map(|track| (None, Some(track))).chain(earlier.clone().map(|own| (Some(own), None)));
        let mut asked = 0;
        for (own, track) in sources {
            let from_one = |source| choices(source, moment, own.into_iter(), track.into_iter(), cx);
            asked +=
                ask_each(question, &question.arguments.iter().map(from_one).collect::<SmallVec<[_; 4]>>(), moment, cx);
            if asked >= MOST_ASKED {
                break;
            }
        }
    }
}

/// `choices` are those of each argument. Returns how many combinations they make, of which it may not ask them all.
fn ask_each(question: &Question, choices: &[Choices], moment: &Moment, cx: Context) -> usize {
    let combinations = choices.iter().fold(1, |product: usize, choices| product.saturating_mul(choices.len()));
    for combination in 0..combinations.min(MOST_ASKED) {
        let mut arguments: SmallVec<[&Name; 8]> = SmallVec::new();
        let mut rest = combination;
        for choices in choices {
            arguments.push(choices[rest % choices.len()]);
            rest /= choices.len();
        }
        cx.host.ask(question.guard, &arguments, moment.stamp);
    }
    combinations
}

/// The values that an argument could have, the latest first.
fn choices<'a, 'g>(
    source: &'a Source,
    moment: &Moment,
    recent: impl Iterator<Item = &'g Moment>,
    tracks: impl Iterator<Item = &'g Track>,
    cx: Context<'a>,
) -> Choices<'a> {
    let mut choices = Choices::new();
    let mut add = |values: Slots, slot: usize| {
        for name in values.at(slot).map(|value| cx.symbols.get(value)) {
            if choices.len() < MOST_ASKED && !choices.contains(&name) {
                choices.push(name);
            }
        }
    };
    let slots = cx.plan.slots;
    match source {
        Source::Written(name) => return SmallVec::from_slice(&[name]),
        Source::Own(slot) => add(moment.slots(slots), *slot),
        Source::Earlier { events, variables } => {
            for Track { attempt, .. } in tracks {
                for &(_, variable) in variables.iter().filter(|(task, _)| *task == attempt.task) {
                    attempt.threads.iter().for_each(|thread| add(Slots::single(&thread.values), variable));
                }
            }
            for earlier in std::iter::once(moment).chain(recent.map(|earlier| -> &Moment { earlier })) {
                for &(_, slot) in events.iter().filter(|(filter, _)| earlier.filters.contains(filter)) {
                    add(earlier.slots(slots), slot);
                }
                let Some(root) = earlier.root() else { continue };
                for &(_, slot) in variables.iter().filter(|(task, _)| root.task == *task || root.aliases.contains(task))
                {
                    add(Slots::single(&root.extent.arguments), slot);
                }
            }
        }
    }
    choices
}
