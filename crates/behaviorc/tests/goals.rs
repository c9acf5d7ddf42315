//! Goals, next steps, what a host is told of them, and the budget.

use behaviorc::{Change, Event, Guards, Pack, Reason, Recognizer};

const RULES: &str = "
guard near(who, what);
ore($w) gap 10s : dig(actor: $w) haul(actor: $w) ;
heat($w, $a) : stoke(actor: $w, object: $a) blow(actor: $w, object: $a) ;
sword($w) within 60s prior 3 : ore($w) heat($w, $a) strike(actor: $w, object: $a, force > 9) if near($w, $a) ;
nail($w) within 90s missing 1 : ore($w) melt(actor: $w) cast(actor: $w) unless flee(actor: $w) ;";

fn start(rules: &str) -> Recognizer {
    let pack = Pack::from_text(rules).expect("the rules are sound");
    let guards = if rules.contains("guard") { Guards::new().with("near", |_, _| true) } else { Guards::new() };
    let mut recognizer = pack.recognizer_with(&guards).expect("each guard has an answer");
    recognizer.follow_goals();
    recognizer
}

/// One verb each second.
fn play(recognizer: &mut Recognizer, actor: &str, from: u32, verbs: &str) {
    for (verb, second) in verbs.split(' ').zip(from..) {
        recognizer.observe(&Event::new(second.into(), verb).with("actor", actor).with("object", "anvil#9"));
    }
}

fn listed(recognizer: &mut Recognizer, actor: &str) -> Vec<String> {
    let goals = recognizer.goals_for(actor);
    let likely = goals.iter().filter(|goal| goal.probability() > 0.05);
    likely.map(|goal| format!("{} {:.2}, {:.2} done", goal.name(), goal.probability(), goal.progress())).collect()
}

fn given_up(recognizer: &mut Recognizer) -> Vec<(String, Option<Reason>)> {
    let updates = recognizer.updates().filter(|update| update.change() == Change::GaveUp);
    updates.map(|update| (update.task().to_owned(), update.reason())).collect()
}

#[test]
fn goals_that_begin_alike_share_by_their_priors_from_the_first_event() {
    let mut recognizer = start(RULES);
    play(&mut recognizer, "ann", 0, "dig");
    play(&mut recognizer, "bob", 1, "dig haul melt");
    assert_eq!(
        listed(&mut recognizer, "ann"),
        ["ore 1.00, 0.50 done", "sword 0.75, 0.20 done", "nail 0.25, 0.25 done"]
    );
    assert_eq!(listed(&mut recognizer, "bob"), ["nail 1.00, 0.75 done", "ore 1.00, 1.00 done"]);
    let deadlines: Vec<_> = recognizer.goals_for("ann").iter().take(3).map(|goal| goal.deadline()).collect();
    assert_eq!(deadlines, [Some(10.0), Some(60.0), Some(90.0)]);
}

#[test]
fn a_next_step_has_its_live_object_its_tests_its_guards_and_its_deadline() {
    let mut recognizer = start(RULES);
    play(&mut recognizer, "ann", 0, "dig haul");
    let goals = recognizer.goals_for("ann");
    let steps: Vec<_> =
        goals.next_steps().map(|step| format!("{step} in {} {:.2}", step.task(), step.probability())).collect();
    assert_eq!(steps, ["stoke(actor: ann) in heat 0.75", "melt(actor: ann) in nail 0.25"]);

    play(&mut recognizer, "ann", 2, "stoke blow");
    let goals = recognizer.goals_for("ann");
    let step = goals.next_steps().next().unwrap();
    assert_eq!((step.action(), step.get("object"), step.deadline()), ("strike", Some("anvil#9"), Some(60.0)));
    let force = step.demands().find(|demand| demand.field() == "force").unwrap();
    assert_eq!((force.value(), force.to_string()), (None, "force > 9".to_owned()));
    let guard = step.guards().next().unwrap();
    assert_eq!((guard.name(), guard.arguments().collect::<Vec<_>>()), ("near", vec![Some("ann"), Some("anvil#9")]));
}

#[test]
fn giving_up_is_told_once_when_the_last_candidate_dies() {
    let mut recognizer = start(RULES);
    play(&mut recognizer, "ann", 0, "dig haul");
    recognizer.advance(70.0);
    assert_eq!(given_up(&mut recognizer), []);
    recognizer.advance(91.0);
    assert_eq!(given_up(&mut recognizer), [("sword".to_owned(), Some(Reason::TimedOut))]);

    play(&mut recognizer, "bob", 100, "dig haul melt flee");
    assert_eq!(given_up(&mut recognizer), [("nail".to_owned(), Some(Reason::Cancelled))]);
    play(&mut recognizer, "cy", 200, "dig haul melt cast");
    recognizer.advance(1000.0);
    recognizer.end();
    assert_eq!(given_up(&mut recognizer), []);
}

#[test]
fn leftover_steps_start_nothing_until_the_player_takes_another() {
    let mut recognizer = start(
        "step($w) : walk(actor: $w) ;\ndash($w) within 5s : step($w) jump(actor: $w) ;\nhike($w) : step($w) climb(actor: $w) rest(actor: $w) ;",
    );
    let news = |recognizer: &mut Recognizer| recognizer.updates().map(|update| update.to_string()).collect::<Vec<_>>();
    play(&mut recognizer, "ann", 0, "walk");
    assert!(news(&mut recognizer).contains(&"dash started".to_owned()));
    recognizer.advance(60.0);
    assert_eq!(news(&mut recognizer), ["dash abandoned (timed_out)"]);
    play(&mut recognizer, "ann", 61, "climb");
    assert_eq!(news(&mut recognizer), ["hike started", "hike adopted"]);
}

#[test]
fn a_parent_starts_when_time_alone_finishes_its_sub_task() {
    let mut recognizer = start("camp within 5s : sit() !move() ;\nambush : camp shoot() ;");
    play(&mut recognizer, "ann", 0, "sit");
    assert_eq!(recognizer.updates().count(), 1);
    recognizer.advance(6.0);
    assert!(recognizer.updates().any(|update| update.to_string() == "ambush started"));
}

#[test]
fn a_finished_task_pays_once_whatever_other_players_do() {
    let mut recognizer = start(RULES);
    let mut finished = Vec::new();
    for (second, (actor, verb)) in (0..).zip([
        ("ann", "dig"),
        ("bob", "dig"),
        ("ann", "haul"),
        ("ann", "melt"),
        ("ann", "cast"),
        ("bob", "haul"),
        ("bob", "stoke"),
        ("cy", "cast"),
        ("bob", "flee"),
        ("ann", "dig"),
    ]) {
        play(&mut recognizer, actor, second, verb);
        finished.extend(
            recognizer.updates().filter(|update| update.to_string() == "nail finished").map(|update| update.id()),
        );
    }
    let reading = recognizer.finish();
    assert_eq!(finished.len(), 1);
    assert_eq!(
        finished,
        reading.tasks().filter(|task| task.name() == "nail").map(|task| task.id()).collect::<Vec<_>>()
    );
}

#[test]
fn a_task_that_is_now_read_as_another_says_which() {
    let mut recognizer =
        start("buy($w) : enter(actor: $w) pay(actor: $w) ;\nrob($w) : enter(actor: $w) steal(actor: $w) ;");
    play(&mut recognizer, "ann", 0, "enter");
    assert_eq!(recognizer.updates().count(), 1);
    play(&mut recognizer, "ann", 1, "steal");
    let updates: Vec<_> = recognizer.updates().collect();
    assert_eq!([&updates[0], &updates[1]].map(ToString::to_string), ["buy abandoned (revised)", "rob started"]);
    assert_eq!(updates[0].read_as(), Some(updates[1].id()));
    assert!(updates.iter().all(|update| update.change() != Change::GaveUp));
}

#[test]
fn goals_updates_and_the_reading_say_which_steps_they_assumed() {
    let mut recognizer = start(RULES);
    play(&mut recognizer, "ann", 0, "dig haul cast");
    let goals = recognizer.goals_for("ann");
    assert_eq!(goals.iter().flat_map(|goal| goal.assumed()).collect::<Vec<_>>(), ["melt(actor: ann)"]);
    let finished = recognizer.updates().find(|update| update.to_string() == "nail finished").unwrap();
    assert_eq!(finished.assumed().collect::<Vec<_>>(), ["melt(actor: ann)"]);
    assert_eq!(recognizer.finish().tasks().flat_map(|task| task.assumed()).collect::<Vec<_>>(), ["melt(actor: ann)"]);
}

#[test]
fn goals_can_be_first_asked_for_in_the_middle_of_a_game() {
    let mut late = Pack::from_text(RULES).unwrap().recognizer_with(&Guards::new().with("near", |_, _| true)).unwrap();
    let mut early = start(RULES);
    for recognizer in [&mut early, &mut late] {
        play(recognizer, "ann", 0, "dig haul stoke");
    }
    assert_eq!(listed(&mut late, "ann"), listed(&mut early, "ann"));
    assert_eq!(listed(&mut late, "ann").len(), 3);
}

#[test]
fn an_expected_step_has_no_empty_negation() {
    let mut recognizer = start("swap : give(actor: $a) take(actor: !$a, target: !$b) ;");
    play(&mut recognizer, "ann", 0, "give");
    let expected: Vec<_> =
        recognizer.so_far().tasks().flat_map(|task| task.expects()).map(|step| step.to_string()).collect();
    assert_eq!(expected, ["take(actor: !ann)"]);
}

#[test]
fn a_budget_spreads_a_crowds_time_outs_over_frames_and_loses_none() {
    let mut recognizer = start(RULES);
    for player in 0..300 {
        play(&mut recognizer, &format!("p{player}"), 0, "dig");
    }
    recognizer.set_budget(100);
    let (pack, guards) = (Pack::from_text(RULES).unwrap(), Guards::new().with("near", |_, _| true));
    let (mut restored, mut told, mut told_through_saves) = (recognizer.clone(), Vec::new(), 0);
    while told.is_empty() || recognizer.backlog() > 0 {
        recognizer.advance(100.0);
        told.push(given_up(&mut recognizer).len());
    }
    while told_through_saves == 0 || restored.backlog() > 0 {
        restored.advance(100.0);
        restored = pack.restore(&restored.save(), &guards).unwrap();
        told_through_saves += given_up(&mut restored).len();
    }
    assert_eq!([told.iter().sum(), told_through_saves], [300, 300]);
    assert!(told.iter().all(|&count| count <= 100), "{told:?}");
}

#[test]
fn a_task_that_was_begun_twice_finishes_once_under_its_final_id() {
    for (rules, verbs) in [
        ("brew($w) within 10s : fill(actor: $w) boil(actor: $w) pour(actor: $w) ;", "fill fill boil pour"),
        ("brew($w) within 10s : fill(actor: $w) boil(actor: $w) pour(actor: $w) ;", "fill boil fill boil pour"),
        (
            "tea($w) gap 9s : steep(actor: $w) pour(actor: $w) ;\nale($w) gap 9s : tap(actor: $w) pour(actor: $w) ;",
            "steep tap pour",
        ),
    ] {
        let (mut recognizer, mut finished) = (start(rules), Vec::new());
        for (verb, second) in verbs.split(' ').chain(["hum"; 30]).zip(0..) {
            play(&mut recognizer, if verb == "hum" { "bob" } else { "ann" }, second, verb);
            finished.extend(
                recognizer.updates().filter(|update| update.change() == Change::Finished).map(|update| update.id()),
            );
        }
        assert_eq!(finished, recognizer.finish().tasks().map(|task| task.id()).collect::<Vec<_>>(), "{verbs}");
    }
}

#[test]
fn a_goal_whose_where_can_no_longer_hold_is_ruled_out() {
    let steps = "go(actor: $w) turn(actor: $w) stop(actor: $w)";
    let mut recognizer =
        start(&format!("dash($w) : {steps} where duration < 5s ;\nstroll($w) : {steps} where duration >= 5s ;"));
    play(&mut recognizer, "ann", 0, "go");
    assert_eq!(listed(&mut recognizer, "ann").len(), 2);
    play(&mut recognizer, "ann", 60, "turn");
    assert_eq!(listed(&mut recognizer, "ann"), ["stroll 1.00, 0.67 done"]);
}

#[test]
fn a_value_that_a_parent_gives_reaches_the_next_step() {
    let mut recognizer = start(
        "grab($w, $it) : take(actor: $w, object: $it) ;
        get($w, $it) : walk(actor: $w) grab($w, $it) ;
        arm($w) prior 3 : get($w, sword) fight(actor: $w) ;
        dine($w) : get($w, pie) bite(actor: $w) ;",
    );
    play(&mut recognizer, "ann", 0, "walk");
    let goals = recognizer.goals_for("ann");
    assert_eq!(
        goals.next_steps().map(|step| step.get("object").map(str::to_owned)).collect::<Vec<_>>(),
        [Some("sword".into()), Some("pie".into())]
    );
}

#[test]
fn an_attempt_with_no_time_limit_is_given_up_once_the_player_keeps_starting_afresh() {
    let mut recognizer = start("brew($w) : fill(actor: $w) boil(actor: $w) pour(actor: $w) ;");
    play(&mut recognizer, "ann", 0, "fill fill boil pour");
    assert_eq!(given_up(&mut recognizer), []);
    play(&mut recognizer, "ann", 9, &["fill boil pour"; 9].join(" "));
    assert_eq!(given_up(&mut recognizer), [("brew".to_owned(), Some(Reason::Revised))]);
}

const ERRANDS: &str = "ore($w) gap 10s : dig(actor: $w) haul(actor: $w) ;
                       nail($w) within 90s : ore($w) melt(actor: $w) cast(actor: $w) ;";

fn following_ann() -> (Pack, Recognizer) {
    let pack = Pack::from_text(ERRANDS).expect("the rules are sound");
    let mut recognizer = pack.recognizer().expect("there are no guards");
    recognizer.follow_goals_for("ann");
    (pack, recognizer)
}

#[test]
fn only_those_who_are_followed_are_said_to_give_up_even_after_a_save() {
    let (pack, mut recognizer) = following_ann();
    play(&mut recognizer, "bob", 0, "dig haul");
    play(&mut recognizer, "ann", 2, "dig haul");
    let mut recognizer = pack.restore(&recognizer.save(), &Guards::new()).unwrap();
    play(&mut recognizer, "cy", 4, "dig haul");
    recognizer.advance(200.0);
    let given_up = recognizer.updates().filter(|update| update.change() == Change::GaveUp);
    let who: Vec<_> = given_up.map(|update| update.arguments().flatten().collect::<String>()).collect();
    assert_eq!(who, ["ann"]);
}

#[test]
fn asking_for_someone_else_follows_them_too_and_loses_nothing() {
    let (mut focused, mut whole) = (following_ann().1, start(ERRANDS));
    for recognizer in [&mut focused, &mut whole] {
        play(recognizer, "ann", 0, "dig haul melt cast dig");
        play(recognizer, "bob", 5, "dig haul melt");
        play(recognizer, "cy", 8, "dig");
    }
    for actor in ["ann", "bob", "ann"] {
        assert!(!listed(&mut whole, actor).is_empty());
        assert_eq!(listed(&mut focused, actor), listed(&mut whole, actor), "{actor}");
    }
    assert_eq!(focused.goals().iter().count(), whole.goals().iter().count());
}
