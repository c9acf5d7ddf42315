//! `behaviorc goals`, `stream --goals` and `suggest -g`, and packs that are HDDL.

use serde_json::Value;

use crate::{Scratch, root, run_in};

const RULES: &str = "wood($w) gap 9s : chop(actor: $w) lift(actor: $w, object: $log) ;
fire($w) within 20s prior 3 : wood($w) light(actor: $w, heat > 5) ;
fence($w) within 30s missing 1 : wood($w) saw(actor: $w) nail(actor: $w) ;";

const ROWS: &str = r#"{"time": 1, "actor": "ann", "action": "chop"}
{"time": 2, "actor": "bob", "action": "chop"}
{"time": 3, "actor": "ann", "action": "lift", "object": "log#4"}
"#;

fn objects(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).expect("each line is JSON")).collect()
}

/// A folder with the errands' domain as `pack`, and the first so many steps of their plan as `a.plan`.
fn errands(steps: usize) -> Scratch {
    let text = std::fs::read_to_string(root().join("fixtures/goals/errands.txt")).expect("the fixture is there");
    let (domain, plan) = text.split_once("\n---\n").expect("it has a plan");
    let scratch = Scratch::new();
    scratch
        .write("pack/errands.hddl", domain)
        .write("a.plan", plan.split_inclusive('\n').take(steps).collect::<String>());
    scratch
}

#[test]
fn each_format() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", RULES).write("game.jsonl", ROWS);
    let lines = ["", "--for bob --format csv", "--for ann --top 2 --format jsonl"];
    insta::assert_snapshot!(
        lines.map(|flags| scratch.run(&format!("goals -g a.bhv game.jsonl {flags}")).ok()).join("\n")
    );
}

#[test]
fn a_stream_has_the_same_goals_and_says_once_that_each_player_gave_up() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", RULES).write("game.jsonl", ROWS);
    let updates =
        objects(&run_in(&scratch.path(""), "stream -g a.bhv --goals", &format!("{ROWS}{{\"time\": 60}}\n")).ok());
    let mut listed = objects(&scratch.run("goals -g a.bhv game.jsonl --for ann --format jsonl").ok());
    listed.iter_mut().for_each(|goal| _ = goal.as_object_mut().unwrap().shift_remove("session"));
    assert_eq!(updates.iter().rfind(|update| update["update"] == "goals").unwrap()["goals"], Value::from(listed));
    let quitters = updates.iter().filter(|update| update["update"] == "gave_up").map(|update| &update["arguments"][0]);
    assert_eq!(quitters.collect::<Vec<_>>(), ["bob", "ann"]);
}

#[test]
fn a_pack_alone_gives_suggestions() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", RULES).write("game.jsonl", ROWS);
    let lines = ["", "--actor ann --veto light --format csv", "--replay"];
    insta::assert_snapshot!(
        lines.map(|flags| scratch.run(&format!("suggest -g a.bhv game.jsonl {flags}")).ok()).join("\n")
    );
}

#[test]
fn types_and_facts_tell_a_domains_goals_apart() {
    let goals = |steps| errands(steps).run("goals -g pack a.plan --format jsonl").ok();
    let likely = |steps, task: &str| {
        let mut goals = objects(&goals(steps));
        goals.retain(|goal| goal["task"] == task && goal["probability"].as_f64() > Some(0.3));
        goals.iter().map(|goal| goal["arguments"].to_string()).collect::<Vec<_>>()
    };
    assert_eq!([likely(1, "feed"), likely(1, "mend")], [[r#"["ann","bread","farm"]"#], [r#"["ann","saw",null]"#]]);
    assert_eq!([likely(2, "feed").len(), likely(2, "mend").len()], [1, 0]);
}

#[test]
fn a_plan_compiles_to_its_decomposition() {
    insta::assert_snapshot!(errands(5).run("compile -g pack a.plan").ok());
}

#[test]
fn each_finished_dinner_is_a_goal() {
    let goals = objects(&run_in(&root(), "goals -g grammars/restaurant fixtures/restaurant --format jsonl", "").ok());
    let dinners = goals.iter().filter(|goal| goal["task"] == "dinner" && goal["probability"].as_f64() > Some(0.5));
    // A stray touch of the door begins another.
    let sessions: Vec<_> =
        dinners.filter(|dinner| dinner["finished"] == true).map(|dinner| &dinner["session"]).collect();
    assert_eq!(sessions, ["dinner-0001", "dinner-0002", "dinner-0003"]);
}

#[test]
fn an_attempt_at_a_recursive_task_has_its_finished_sub_tasks() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", "nest : open() nest? shut() ;").write("a.log", "1 ann open\n2 ann open\n3 ann shut\n");
    let table = scratch.run("compile -g a.bhv a.log --format instances --abandoned").ok();
    assert!(table.contains("ended,1,3,2,3,nest") && table.contains("finished,2,3,1,2,"), "{table}");
}
