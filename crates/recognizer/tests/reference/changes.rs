//! What a patch, a save or a budget may not change.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use behaviorc_recognizer::{Change, Recognizer, Settings, Update};
use proptest::prelude::*;

use crate::random::{self, Happening, Rule, grammar_text};
use crate::{config, event, model};

fn grammar() -> impl Strategy<Value = Vec<Rule>> {
    prop_oneof![random::flat_grammar(), random::nested_grammar(), random::grammar_with_clauses()]
}

/// The text of `rules`, with tasks named `un`. They are in a layer of their own, or else take `x`, `y` and `z` for
/// `a`, `b` and `c`.
fn apart(rules: &[Rule], has_layer: bool) -> String {
    let mut text = grammar_text(rules);
    for number in 0..rules.len() {
        text = text.replace(&format!("t{number}"), &format!("u{number}"));
    }
    if has_layer {
        return format!("layer u;\n{text}");
    }
    text.replace("a(", "x(").replace("b(", "y(").replace("c(", "z(").replace("count(a)", "count(x)")
}

/// A log in which about a third of the events are for the rules that are set [`apart`]. It is short enough
/// for the best reading to be found at every level.
fn mixed_log() -> impl Strategy<Value = Vec<Happening>> {
    (random::log(2..=24), proptest::collection::vec(proptest::bool::weighted(0.3), 24)).prop_map(|(mut log, apart)| {
        for (happening, _) in log.iter_mut().zip(apart).filter(|(_, is_apart)| *is_apart) {
            happening.verb = (happening.verb as u8 + (b'x' - b'a')).into();
        }
        log
    })
}

/// A host, who checks that each id is of one task and has one last word.
#[derive(Default)]
struct Host {
    /// By id, the latest update.
    heard: BTreeMap<u64, Update>,
    /// Whether it leaves all of its listening until the end, and forgets nothing.
    is_lazy: bool,
}

impl Host {
    fn listen(&mut self, recognizer: &mut Recognizer) -> Result<(), TestCaseError> {
        for update in recognizer.updates().into_iter().filter(|update| update.change != Change::GaveUp) {
            if let Some(before) = self.heard.insert(update.id, update.clone()) {
                prop_assert!(!is_last(&before) && before.task == update.task, "{update:?} came after {before:?}");
            }
        }
        if !self.is_lazy {
            recognizer.forget();
        }
        Ok(())
    }

    fn play(&mut self, log: &[Happening], recognizer: &mut Recognizer) -> Result<(), TestCaseError> {
        for happening in log {
            // It listens late, so that a save has updates which it has yet to hear.
            if !self.is_lazy {
                self.listen(recognizer)?;
            }
            recognizer.observe(&event(happening));
        }
        Ok(())
    }

    /// Each finished instance of a task `tn`, spelled out with its sub-tasks.
    fn end(mut self, recognizer: &mut Recognizer) -> Result<Vec<String>, TestCaseError> {
        recognizer.end();
        self.listen(recognizer)?;
        prop_assert!(self.heard.values().all(is_last), "an instance had no last word");
        let closed = self
            .heard
            .values()
            .filter(|update| update.change == Change::Closed && update.task.as_str().starts_with('t'));
        let reading = recognizer.so_far().reading;
        let read = reading.instances().iter().filter(|instance| instance.task.as_str().starts_with('t'));
        prop_assert!(!self.is_lazy || read.count() == closed.count(), "the reading is not what the host was told");
        let finished = self.heard.values().filter(|update| update.change == Change::Closed);
        let mut trees: Vec<String> =
            finished.filter(|update| update.task.as_str().starts_with('t')).map(|update| self.spell(update)).collect();
        trees.sort();
        Ok(trees)
    }

    fn spell(&self, update: &Update) -> String {
        let children: Vec<String> = update.children.iter().map(|child| self.spell(&self.heard[child])).collect();
        format!("{}{:?} {:?} [{}]", update.task, update.arguments, update.events, children.join(", "))
    }
}

fn is_last(update: &Update) -> bool {
    update.is_final && matches!(update.change, Change::Closed | Change::Abandoned)
}

fn restore(text: &str, recognizer: &Recognizer) -> Result<Recognizer, TestCaseError> {
    Recognizer::restore(model(text, Settings::default())?, Vec::new(), &recognizer.save())
        .map_err(|damage| TestCaseError::fail(damage.to_string()))
}

fn start(text: &str) -> Result<Recognizer, TestCaseError> {
    Ok(Recognizer::live(model(text, Settings::default())?, Vec::new()))
}

/// The goals that are under way.
fn open_goals(recognizer: &mut Recognizer) -> Vec<String> {
    open_goals_for(None, recognizer)
}

fn open_goals_for(value: Option<behaviorc_events::Key>, recognizer: &mut Recognizer) -> Vec<String> {
    let goals = recognizer.goals(value).list.clone().into_iter().filter(|goal| !goal.is_finished);
    goals.map(|goal| format!("{} {:?} {:.3} {}", goal.id, goal.arguments, goal.probability, goal.next.len())).collect()
}

proptest! {
    #![proptest_config(config(300))]

    /// Each patch adds, removes or rewrites the other rules, and in one layer it moves them before the ones that stay.
    #[test]
    fn tasks_that_patches_do_not_touch_are_read_as_in_a_fresh_run(
        kept in grammar(),
        others in proptest::collection::vec(proptest::option::weighted(0.8, grammar()), 2..=3),
        has_layer in any::<bool>(),
        is_lazy in any::<bool>(),
        log in mixed_log(),
    ) {
        let pack = |(number, others): (usize, &Option<Vec<Rule>>)| {
            let (kept, others) = (grammar_text(&kept), others.as_ref().map_or(String::new(), |rules| apart(rules, has_layer)));
            if has_layer || number % 2 == 0 { kept + &others } else { others + &kept }
        };
        let packs: Vec<String> = others.iter().enumerate().map(pack).collect();
        let (mut host, mut patched) = (Host { is_lazy, ..Host::default() }, start(&packs[0])?);
        for (number, pack) in packs.iter().enumerate() {
            patched = restore(pack, &patched)?;
            host.play(&log[log.len() * number / packs.len()..log.len() * (number + 1) / packs.len()], &mut patched)?;
        }

        let (mut fresh_host, mut fresh) = (Host::default(), start(&packs[packs.len() - 1])?);
        let mut whole = fresh.clone();
        prop_assume!(whole.read(&log.iter().map(event).collect::<Vec<_>>()).caveats.doubts.is_empty());
        fresh_host.play(&log, &mut fresh)?;
        prop_assert_eq!(host.end(&mut patched)?, fresh_host.end(&mut fresh)?, "\n{}{:?}", packs.join("---\n"), log);
    }

    #[test]
    fn any_patches_leave_each_instance_one_last_word(
        packs in proptest::collection::vec((grammar(), proptest::bool::weighted(0.3)), 2),
        log in random::log(3..=24),
    ) {
        let text = |(rules, recurs): &(Vec<Rule>, bool)| grammar_text(rules) + if *recurs { "t9 : c() t9? c() ;" } else { "" };
        let (mut host, mut recognizer) = (Host::default(), start(&text(&packs[0]))?);
        for (events, pack) in log.chunks(log.len() / 3).zip(packs.iter().cycle()) {
            recognizer = restore(&text(pack), &recognizer)?;
            host.play(events, &mut recognizer)?;
        }
        host.end(&mut recognizer)?;
    }

    #[test]
    fn a_focus_goes_on_through_saves(rules in grammar(), log in random::log(2..=16)) {
        let (text, actor) = (grammar_text(&rules), event(&log[0]).actor().map(|actor| actor.key()));
        let mut steady = start(&text)?;
        steady.follow_goals_for(actor.expect("each event has an actor"));
        let mut restored = steady.clone();
        for happening in &log {
            restored = restore(&text, &restored)?;
            steady.observe(&event(happening));
            restored.observe(&event(happening));
            prop_assert_eq!(open_goals_for(actor, &mut steady), open_goals_for(actor, &mut restored), "\n{}{:?}", text, log);
        }
    }

    #[test]
    fn goals_go_on_through_saves(rules in grammar(), log in random::log(2..=16)) {
        let text = grammar_text(&rules);
        let mut steady = start(&text)?;
        steady.follow_goals();
        let mut restored = steady.clone();
        for happening in &log {
            restored = restore(&text, &restored)?;
            steady.observe(&event(happening));
            restored.observe(&event(happening));
            prop_assert_eq!(open_goals(&mut steady), open_goals(&mut restored), "at {:?}\n{}{:?}", happening, text, log);
            prop_assert_eq!(steady.updates(), restored.updates(), "\n{}{:?}", text, log);
        }
    }

    #[test]
    fn a_budget_only_delays(rules in grammar(), log in random::log(2..=24), budget in 1..20_usize) {
        let text = grammar_text(&rules);
        let mut free = start(&text)?;
        free.follow_goals();
        let mut bounded = free.clone();
        bounded.set_budget(NonZeroUsize::new(budget));
        for happening in &log {
            free.observe(&event(happening));
            bounded.observe(&event(happening));
        }
        while bounded.backlog() > 0 {
            bounded.advance(event(&log[log.len() - 1]).time);
        }
        prop_assert_eq!(open_goals(&mut bounded), open_goals(&mut free), "\n{}{:?}", text, log);
        prop_assert_eq!(bounded.take_outcome().into_readings(), free.take_outcome().into_readings(), "\n{}{:?}", text, log);
    }
}
