//! Asks the host, while an event is being observed, all that some reading may later need to know about it.

use behaviorc_events::Name;
use smallvec::SmallVec;

use super::group::Group;
use crate::context::Context;
use crate::moment::Moment;
use crate::plan::{Question, Source};

/// How far back in its group an argument's values are looked for.
const MOST_LOOKED_AT: usize = 1024;

/// How many times one guard is asked about one event.
const MOST_ASKED: usize = 256;

type Choices<'a> = SmallVec<[&'a Name; 16]>;

/// `groups` are those that `moment` is about to join.
pub(super) fn ask<'g>(
    question: &Question,
    moment: &Moment,
    groups: impl Iterator<Item = &'g Group> + Clone,
    cx: Context,
) {
    let queues = groups.flat_map(|group| &group.queues);
    let recent = queues.flat_map(|queue| queue.moments.iter().rev().take(MOST_LOOKED_AT));
    let choices: SmallVec<[Choices; 4]> =
        question.arguments.iter().map(|source| choices(source, moment, recent.clone(), cx)).collect();
    let combinations = choices.iter().fold(1, |product: usize, choices| product.saturating_mul(choices.len()));
    for combination in 0..combinations.min(MOST_ASKED) {
        let mut arguments: SmallVec<[&Name; 8]> = SmallVec::new();
        let mut rest = combination;
        for choices in &choices {
            arguments.push(choices[rest % choices.len()]);
            rest /= choices.len();
        }
        cx.host.ask(question.guard, &arguments, moment.stamp);
    }
}

/// The values that an argument could have, the latest first.
fn choices<'a, 'g>(
    source: &'a Source,
    moment: &Moment,
    recent: impl Iterator<Item = &'g Moment>,
    cx: Context<'a>,
) -> Choices<'a> {
    let mut choices = Choices::new();
    let mut add = |values: &[Option<_>], slot: usize| {
        if let Some(name) = values.get(slot).copied().flatten().map(|value| cx.symbols.get(value))
            && choices.len() < MOST_ASKED
            && !choices.contains(&name)
        {
            choices.push(name);
        }
    };
    match source {
        Source::Written(name) => return SmallVec::from_slice(&[name]),
        Source::Own(slot) => add(&moment.values, *slot),
        Source::Earlier { events, sub_tasks } => {
            for earlier in std::iter::once(moment).chain(recent.map(|earlier| -> &Moment { earlier })) {
                for &(_, slot) in events.iter().filter(|(filter, _)| earlier.filters.contains(filter)) {
                    add(&earlier.values, slot);
                }
                let Some(root) = earlier.root() else { continue };
                for &(_, slot) in sub_tasks.iter().filter(|(task, _)| root.task == *task || root.aliases.contains(task))
                {
                    add(&root.extent.arguments, slot);
                }
            }
        }
    }
    choices
}
