//! Worked examples of what a match means, and of the bounds on memory.

use std::sync::Arc;

use behaviorc_events::{Label, Reading, Session};
use behaviorc_grammar::Grammar;
use behaviorc_lexer::{Log, Options};
use behaviorc_recognizer::{Engine, Limit, Model, Outcome, Recognizer, Settings};

fn session(log: &str) -> Session {
    let mut log = Log::read("case.log", log.as_bytes(), &Options::default());
    assert_eq!(log.diagnostics, []);
    log.sessions.remove(0)
}

fn read(rules: &str, session: &Session, settings: Settings) -> Outcome {
    let grammar = Grammar::from_text(rules).unwrap_or_else(|errors| panic!("{errors:#?}"));
    Recognizer::new(Arc::new(Model::new(Arc::new(grammar), settings)), Vec::new()).read(&session.events)
}

fn labels(reading: &Reading, session: &Session) -> Vec<Label> {
    reading.labels(session.events.len())
}

#[test]
fn every_case_gives_its_annotations() {
    let mut failures = Vec::new();
    for case in include_str!("cases.txt").split("\n=== ").skip(1) {
        let (name, case) = case.split_once('\n').unwrap();
        let (rules, log) = case.split_once("\n---\n").unwrap();
        let run = Settings { engine: Engine::Run, ..Settings::default() };
        let engines = match name.split_once(':') {
            Some(("run", _)) => vec![run],
            Some(("both", _)) => vec![run, Settings::default(), Settings::EXHAUSTIVE],
            _ => vec![Settings::default(), Settings::EXHAUSTIVE],
        };
        let session = session(log);
        for settings in engines {
            let found = labels(&read(rules, &session, settings.clone()).reading, &session);
            if found != labels(&Reading::from_labels(&session.labels), &session) {
                failures.push(format!("{name}, with {settings:?}: {found:?}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_case_owns_as_many_events_when_it_is_read_from_the_top_down() {
    let mut failures = Vec::new();
    for case in include_str!("cases.txt").split("\n=== ").skip(1).filter(|case| !case.starts_with("run:")) {
        let (name, case) = case.split_once('\n').unwrap();
        let (rules, log) = case.split_once("\n---\n").unwrap();
        let session = session(log);
        let found = read(&format!("onion : peel() onion? weep() ;\n{rules}"), &session, Settings::default()).reading;
        let [found, expected] =
            [found, Reading::from_labels(&session.labels)].map(|reading| reading.sizes().iter().sum::<usize>());
        // docs/goals.md has this exception.
        if found != expected && !name.contains("though its sub-task still waits") {
            failures.push(format!("{name}: {found}, not {expected}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_parent_goes_on_settling_ties_long_after_the_beam_is_full() {
    let rules = "stroll : walk() stop() ; approach : walk() stop() ; greet : approach then wave() unless walk() ;";
    let session = session(&"ann walk\nann stop\nann wave\n".repeat(100));
    let reading = read(rules, &session, Settings::default()).reading;
    assert_eq!(reading.roots().filter(|&root| reading.instances()[root].task.as_str() == "greet").count(), 100);
}

#[test]
fn a_parent_whose_last_step_links_the_others_is_found_among_many() {
    let rules =
        "head($h) : forge(object: $h) ; haft($w) : carve(object: $w) ; fit($h, $w) : join(object: $h, target: $w) ;
        axe : all(head($h), haft($w)) fit($h, $w) ;";
    let each = |line: &dyn Fn(usize) -> String| (0..12).map(line).collect::<String>();
    let session = session(
        &[
            each(&|number| format!("ann forge iron#{number}\n")),
            each(&|number| format!("ann carve ash#{number}\n")),
            each(&|number| format!("ann join iron#{number} target=ash#{}\n", number * 5 % 12)),
        ]
        .concat(),
    );
    let reading = read(rules, &session, Settings::default()).reading;
    assert_eq!(reading.roots().filter(|&root| reading.instances()[root].task.as_str() == "axe").count(), 12);
}

#[test]
fn evictions_are_reported_and_spare_the_recent() {
    let lifts: String = (0..20).map(|number| format!("ann lift box#{number}\n")).collect();
    let session = session(&format!("{lifts}ann drop box#0\nann drop box#19\n"));
    for engine in [Engine::Search, Engine::Run] {
        let settings = Settings { engine, beam: 1, max_open: 4, ..Settings::default() };
        let Outcome { reading, caveats, .. } = read("carry : lift(object: $o) drop(object: $o) ;", &session, settings);
        let last_steps: Vec<_> = caveats.evictions.iter().map(|eviction| eviction.last_step).collect();
        assert_eq!(last_steps[..6], [0, 1, 2, 3, 4, 5]);
        assert_eq!(reading.instances().iter().map(|instance| instance.events.clone()).collect::<Vec<_>>(), [[19, 21]]);
    }
}

#[test]
fn one_key_with_too_many_attempts_loses_its_oldest() {
    let session = session(&format!("{}ann drop\n", "ann lift\n".repeat(100_000)));
    let outcome = read("carry : lift(actor: $a) drop(actor: $a) ;", &session, Settings::default());
    assert!(
        outcome.caveats.evictions.len() >= 37_500
            && outcome.caveats.evictions.iter().all(|evicted| evicted.limit == Limit::MaxOpen)
    );
    let found: Vec<_> = outcome.reading.instances().iter().map(|instance| instance.events.clone()).collect();
    assert_eq!(found, [[outcome.caveats.evictions.len(), 100_000]]);
}

#[test]
fn an_instance_that_grows_without_end_is_let_go() {
    let session = session(&"ann lift\n".repeat(130_000));
    let outcome = read("carry : lift() ; shift : carry+ rest() ;", &session, Settings::default());
    assert_eq!(
        outcome.caveats.evictions.iter().map(|evicted| (evicted.task.0, evicted.limit)).collect::<Vec<_>>(),
        [(1, Limit::Members)]
    );
}

#[test]
fn an_instance_that_holds_up_the_level_above_is_closed() {
    let session = session(&format!("ann hum\n{}ann hum\n", "ann wait\nann yawn\n".repeat(50)));
    for engine in [Engine::Search, Engine::Run] {
        let settings = Settings { engine, max_span: 10, ..Settings::default() };
        let outcome = read("tune : hum()+ ; bored : wait() yawn() ; day : tune bored ;", &session, settings);
        assert_eq!((outcome.caveats.evictions[0].task.0, outcome.caveats.evictions[0].limit), (0, Limit::MaxSpan));
        assert_eq!(outcome.reading.instances().iter().filter(|instance| instance.task.as_str() == "tune").count(), 2);
    }
}

#[test]
fn a_reading_that_is_gaining_outlasts_lag_or_is_reported() {
    let rules = "trip : leave(actor: $a) visit(actor: $a)* return(actor: $a) ;";
    let trip = |visits: usize| session(&format!("x leave\nx return\n{}x return\n", "x visit\n".repeat(visits)));
    let outcome = read(rules, &trip(500), Settings::default());
    assert_eq!((outcome.reading.instances()[0].events.len(), &outcome.caveats.doubts[..]), (502, &[][..]));
    let outcome = read(rules, &trip(500), Settings { lag: 4, ..Settings::default() });
    assert_eq!((outcome.reading.instances()[0].events.len(), outcome.caveats.doubts[0].limit), (2, Limit::Lag));
}

#[test]
fn a_loss_to_lag_is_reported_however_late_the_step_that_shows_it() {
    let rules =
        "short : a(actor: $w) b(actor: $w) ; long : b(actor: $w) c(actor: $w) d(actor: $w) unless quit(actor: $w) ;
        far : z(actor: $w) b(actor: $w) y(actor: $w) ; trip : leave(actor: $w) visit(actor: $w)* return(actor: $w) ;
        pair : c(actor: $w) e(actor: $w) ;
        chore : fetch(actor: $w) stow(actor: $w) ;";
    for (before, after, is_lost) in [
        ("a b", "c d", true),
        ("a b c", "d", true),
        ("a b", &format!("c d{}", " fetch stow".repeat(200)), true),
        ("z a b", "y", true),
        ("leave visit visit return", "visit return", true),
        ("a b", "c", false),
        ("a b", "quit c d", false),
        ("a b", "b c d", false),
        ("leave visit return", "return", false),
        ("fetch stow", "stow", false),
    ] {
        for chores in [70, 2_000] {
            let verbs = format!("{before} {}{after}", "fetch stow ".repeat(chores));
            let session = session(&verbs.split(' ').map(|verb| format!("ann {verb}\n")).collect::<String>());
            let owned =
                |outcome: &Outcome| outcome.reading.instances().iter().map(|own| own.events.len()).sum::<usize>();
            let outcome = read(rules, &session, Settings::default());
            let best = read(rules, &session, Settings { lag: usize::MAX, ..Settings::default() });
            let limits: Vec<Limit> = outcome.caveats.doubts.iter().map(|doubt| doubt.limit).collect();
            assert_eq!(owned(&outcome) < owned(&best), is_lost, "{before} … {after}");
            assert_eq!(limits, if is_lost { &[Limit::Lag][..] } else { &[] }, "{before} … {after}");
        }
    }
}

#[test]
fn time_alone_shows_whether_a_task_made_final_by_lag_seconds_was_a_loss() {
    let others: String = (0..150).map(|second| format!("{} bob hum\n", 1_000 + second)).collect();
    let session = session(&format!("0 ann a\n1 ann b\n1 ann b\n{others}"));
    let lag_seconds = Some(behaviorc_events::Time::from_micros(2_000_000));
    for (last, expected) in [("c(actor: $w)", &[][..]), ("b(actor: $w) !c(actor: $w)", &[Limit::LagSeconds])] {
        let rules = format!(
            "short : a(actor: $w) b(actor: $w) ; long within 20s : a(actor: $w) b(actor: $w) {last} ; tune : hum(actor: $w) ;"
        );
        let outcome = read(&rules, &session, Settings { lag_seconds, max_span: 100, ..Settings::default() });
        assert_eq!(outcome.caveats.doubts.iter().map(|doubt| doubt.limit).collect::<Vec<_>>(), expected, "{last}");
    }
}

#[test]
fn a_player_who_finishes_and_leaves_is_no_cause_for_doubt() {
    let log: String = (0..50).map(|number| format!("p{number} hit\np{number} hit\np{number} slay\n")).collect();
    let settings = Settings { max_span: 10, ..Settings::default() };
    let outcome = read("fight : hit(actor: $a)+ slay(actor: $a) ;", &session(&log), settings);
    assert_eq!((outcome.reading.instances().len(), &outcome.caveats.doubts[..]), (50, &[][..]));
}

#[test]
fn a_crowd_is_read_rightly_even_if_one_clause_or_one_parent_is_about_everyone() {
    let everyone = |verb: &str| (0..1_000).map(|number| format!("p{number} {verb}\n")).collect::<String>();
    let session = session(&["bow", "hit", "hit", "slay"].map(everyone).concat());
    let rules = "spar : bow(actor: $a) hit(actor: $a)+ bow(actor: $a) ; fight : hit(actor: $a)+ slay(actor: $a)";
    for rest in [";", "unless truce() ;", "; battle : (fight | spar)+ ;"] {
        let outcome = read(&format!("{rules} {rest}"), &session, Settings::default());
        let fights = outcome.reading.instances().iter().filter(|instance| instance.events.len() == 3);
        assert_eq!((fights.count(), outcome.caveats.doubts.len()), (1_000, 0), "{rest}");
    }
}

#[test]
fn tasks_that_begin_alike_cost_the_beam_nothing_however_many_or_slow() {
    let rules = "buy : enter(actor: $a) pay(actor: $a) ; rob : enter(actor: $a) steal(actor: $a) ; idle : hum() ;";
    let everyone = |verb: &str| (0..40).map(|number| format!("p{number} {verb}\n")).collect::<String>();
    let session = session(&["enter", "hum", "hum", "hum", "steal"].map(everyone).concat());
    let reading = read(rules, &session, Settings::default()).reading;
    assert_eq!(reading.instances().iter().filter(|instance| instance.task.as_str() == "rob").count(), 40);
}

#[test]
fn each_instance_that_there_is_no_room_for_is_reported() {
    let everyone = |verb: &str| (0..40).map(|number| format!("p{number} {verb}\n")).collect::<String>();
    let session = session(&["lift", "drop"].map(everyone).concat());
    for engine in [Engine::Search, Engine::Run] {
        let settings = Settings { engine, max_open: 8, ..Settings::default() };
        let outcome = read("carry : lift(actor: $a) drop(actor: $a) ;", &session, settings);
        let (found, evicted) = (outcome.reading.instances().len(), outcome.caveats.evictions.len());
        assert!(found >= 8 && evicted > 0 && found + evicted == 40, "{engine:?}: {found} and {evicted}");
    }
}

#[test]
fn a_recursive_task_is_not_worn_down_by_its_many_sub_tasks() {
    let session = session(&format!("ann open\n{}ann shut\n", "ann open\nann shut\n".repeat(200)));
    let reading = read("box : open() box* shut() ;", &session, Settings::default()).reading;
    assert_eq!((reading.roots().count(), reading.instances().len()), (1, 201));
}
