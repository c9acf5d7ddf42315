//! Goals' probabilities, against an enumeration of all that a pack allows, and against how often they come true.
//!
//! The packs are random. Task `n` is named `tn`, and the last few are the goals.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use behaviorc_events::{Event, Name, Time, field};
use behaviorc_grammar::Grammar;
use behaviorc_recognizer::{Goals, Model, Recognizer, Settings};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const SUB_TASKS: usize = 3;
const GOALS: usize = 4;

enum Part {
    Event(u8),
    Task(usize),
    /// Once, and again for as long as a coin comes up heads.
    Repeated(u8),
    Optional(u8),
}

struct Rule {
    prior: u32,
    alternatives: Vec<Vec<Part>>,
}

/// An instance's task, and its first event.
type Instance = (usize, usize);

struct Pack {
    rules: Vec<Rule>,
    model: Arc<Model>,
}

impl Pack {
    /// Few verbs make many tasks begin alike. Each alternative ends with a verb of its own, so that it is known to end.
    fn random(has_loops: bool, random: &mut ChaCha8Rng) -> Self {
        let (mut rules, mut last) = (Vec::new(), 3);
        for task in 0..SUB_TASKS + GOALS {
            let mut alternatives = Vec::new();
            for alternative in 0..random.random_range(1..=3) {
                let mut parts = Vec::new();
                for place in 0..random.random_range(1..=3) {
                    let verb = random.random_range(0..3);
                    parts.push(match random.random_range(0..6) {
                        0..3 if task >= SUB_TASKS => Part::Task(random.random_range(0..SUB_TASKS)),
                        3 if has_loops && place > 0 => Part::Repeated(verb),
                        4 if has_loops && place > 0 => Part::Optional(verb),
                        _ => Part::Event(verb),
                    });
                }
                // A task that no other contains would be a goal.
                if alternative == 0 && task > SUB_TASKS {
                    parts.push(Part::Task(task - SUB_TASKS - 1));
                }
                parts.push(Part::Event(last));
                last += 1;
                alternatives.push(parts);
            }
            rules.push(Rule { prior: if task < SUB_TASKS { 1 } else { random.random_range(1..=5) }, alternatives });
        }
        let text: String = rules.iter().enumerate().map(|(task, rule)| rule.text(task)).collect();
        let grammar = Grammar::from_text(&text).unwrap_or_else(|errors| panic!("{text}{errors:#?}"));
        Self { rules, model: Arc::new(Model::new(Arc::new(grammar), Settings::default())) }
    }

    fn goals(&self, log: &[(usize, u8)]) -> Goals {
        let mut recognizer = Recognizer::new(self.model.clone(), Vec::new());
        recognizer.follow_goals();
        for (player, verb) in log {
            let actor = (field::ACTOR.clone(), Name::new(&format!("p{player}")));
            recognizer.observe(&Event::new(Time::ZERO, Name::new(&format!("v{verb}")), [actor]));
        }
        Goals::clone(&recognizer.goals(None))
    }

    /// Every way to do `task` after each of `ways`.
    fn enumerate(&self, task: usize, ways: &[Way]) -> Vec<Way> {
        let (alternatives, mut all) = (&self.rules[task].alternatives, Vec::new());
        for parts in alternatives {
            let mut ways = ways.to_vec();
            for way in &mut ways {
                way.chance /= alternatives.len() as f64;
                way.instances.push((task, way.verbs.len()));
            }
            for part in parts {
                match part {
                    Part::Task(task) => ways = self.enumerate(*task, &ways),
                    Part::Event(verb) => ways.iter_mut().for_each(|way| way.verbs.push(*verb)),
                    Part::Repeated(_) | Part::Optional(_) => unreachable!("only packs without loops are enumerated"),
                }
            }
            all.append(&mut ways);
        }
        all
    }

    /// Adds a goal to `way`, chosen by the priors.
    fn sample_goal(&self, way: &mut Way, random: &mut ChaCha8Rng) {
        let tickets = |task: usize| std::iter::repeat_n(task, self.rules[task].prior as usize);
        let tickets: Vec<usize> = (SUB_TASKS..self.rules.len()).flat_map(tickets).collect();
        self.sample(tickets[random.random_range(0..tickets.len())], way, random);
    }

    fn sample(&self, task: usize, way: &mut Way, random: &mut ChaCha8Rng) {
        let alternatives = &self.rules[task].alternatives;
        way.instances.push((task, way.verbs.len()));
        for part in &alternatives[random.random_range(0..alternatives.len())] {
            match *part {
                Part::Task(task) => self.sample(task, way, random),
                Part::Event(verb) => way.verbs.push(verb),
                Part::Optional(verb) if random.random_bool(0.5) => way.verbs.push(verb),
                Part::Optional(_) => {}
                Part::Repeated(verb) => {
                    way.verbs.push(verb);
                    while random.random_bool(0.5) {
                        way.verbs.push(verb);
                    }
                }
            }
        }
    }
}

impl Rule {
    fn text(&self, task: usize) -> String {
        let spell = |part: &Part| match part {
            Part::Event(verb) => format!("v{verb}(actor: $w) "),
            Part::Repeated(verb) => format!("v{verb}(actor: $w)+ "),
            Part::Optional(verb) => format!("v{verb}(actor: $w)? "),
            Part::Task(task) => format!("t{task}($w) "),
        };
        let alternatives: Vec<String> =
            self.alternatives.iter().map(|parts| parts.iter().map(spell).collect()).collect();
        format!("t{task}($w) prior {} : {};\n", self.prior, alternatives.join("| "))
    }
}

/// What one player does.
#[derive(Clone, Default)]
struct Way {
    chance: f64,
    verbs: Vec<u8>,
    instances: Vec<Instance>,
}

#[test]
fn probabilities_are_those_of_an_exact_enumeration() {
    let (mut random, mut unsure, mut errors) = (ChaCha8Rng::seed_from_u64(1), 0, Vec::new());
    for _ in 0..150 {
        let pack = Pack::random(false, &mut random);
        let begin = |task: usize| [Way { chance: pack.rules[task].prior.into(), ..Way::default() }];
        let ways: Vec<Way> =
            (SUB_TASKS..pack.rules.len()).flat_map(|task| pack.enumerate(task, &begin(task))).collect();
        let whole = &ways[random.random_range(0..ways.len())].verbs;
        for seen in (1..whole.len()).map(|length| &whole[..length]) {
            let fitting: Vec<&Way> = ways.iter().filter(|way| way.verbs.starts_with(seen)).collect();
            let total: f64 = fitting.iter().map(|way| way.chance).sum();
            let (mut instances, mut verbs) = (BTreeMap::<Instance, f64>::new(), BTreeMap::<String, f64>::new());
            for way in fitting {
                for &instance in way.instances.iter().filter(|(_, first)| *first < seen.len()) {
                    *instances.entry(instance).or_default() += way.chance / total;
                }
                *verbs.entry(format!("v{}", way.verbs[seen.len()])).or_default() += way.chance / total;
            }
            unsure += instances.values().filter(|chance| (0.1..0.9).contains(*chance)).count();

            // What is left in each is its error.
            let goals = pack.goals(&seen.iter().map(|&verb| (0, verb)).collect::<Vec<_>>());
            for goal in &goals.list {
                *instances.entry((goal.task.index(), goal.first)).or_default() -= goal.probability;
            }
            for step in goals.next_steps(pack.model.grammar()) {
                *verbs.entry(step.want(pack.model.grammar()).name.to_string()).or_default() -= step.probability;
            }
            let worst = instances.values().chain(verbs.values()).fold(0.0, |worst: f64, error| worst.max(error.abs()));
            let text: String = pack.rules.iter().enumerate().map(|(task, rule)| rule.text(task)).collect();
            errors.push(worst);
            assert!(worst < TOLERANCE, "{text}{seen:?}\n{instances:?}\n{verbs:?}");
        }
    }
    errors.sort_by(f64::total_cmp);
    let (median, worst) = (errors[errors.len() / 2], errors[errors.len() - 1]);
    _ = writeln!(
        std::io::stderr(),
        "the largest error in a game is {median:.4} at the median, and {worst:.4} at worst"
    );
    assert!(median < 0.002);
    assert!(unsure > 500, "only {unsure} goals were in doubt");
}

/// The enumeration leaves out the explanations in which a player turns from one goal to another, which count for a little.
const TOLERANCE: f64 = 0.05;

/// Three players each pursue three goals in turn, by tossing coins, and the log is cut at random.
#[test]
fn goals_come_true_as_often_as_their_probabilities_say() {
    #[derive(Clone, Copy, Default)]
    struct Tenth {
        goals: usize,
        expected: f64,
        came_true: usize,
    }
    let (mut random, mut tenths) = (ChaCha8Rng::seed_from_u64(2), [Tenth::default(); 10]);
    for _ in 0..200 {
        let pack = Pack::random(true, &mut random);
        for _ in 0..25 {
            let mut ways = [Way::default(), Way::default(), Way::default()];
            for way in &mut ways {
                (0..3).for_each(|_| pack.sample_goal(way, &mut random));
            }
            let (mut log, mut positions) = (Vec::new(), [const { Vec::new() }; 3]);
            for _ in 0..random.random_range(1..25) {
                let player = random.random_range(0..3);
                let Some(&verb) = ways[player].verbs.get(positions[player].len()) else { break };
                positions[player].push(log.len());
                log.push((player, verb));
            }
            for goal in pack.goals(&log).list {
                let player = log[goal.first].0;
                let is_it = |&(task, first): &Instance| {
                    task == goal.task.index() && positions[player].get(first) == Some(&goal.first)
                };
                let tenth = &mut tenths[((goal.probability * 10.0) as usize).min(9)];
                tenth.goals += 1;
                tenth.expected += goal.probability;
                tenth.came_true += usize::from(ways[player].instances.iter().any(is_it));
            }
        }
    }
    for Tenth { goals, expected, came_true } in tenths {
        let (said, observed) = (expected / goals as f64, came_true as f64 / goals as f64);
        _ = writeln!(std::io::stderr(), "{goals} goals at {said:.3} came true at {observed:.3}");
        assert!(
            goals > 500 && (said - observed).abs() <= 0.05,
            "{goals} goals at {said:.3} came true at {observed:.3}"
        );
    }
}
