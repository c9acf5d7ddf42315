//! `behaviorc stream`

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::Value;

use crate::{Scratch, command, root, run_in};

const RULES: &str = "carry($what) within 5s : lift(object: $what) drop(object: $what) ;";

#[test]
fn sessions_are_kept_apart_and_a_bad_line_loses_no_other() {
    let scratch = Scratch::new();
    let lines = r#"{"session": "a", "time": 1, "action": "lift", "object": "crate#1"}
{"session": "b", "time": 1, "action": "lift", "object": "crate#1"}
{"session": "a", "time": 2, "action": "drop",
{"session": "a", "time": 2, "verb": "drop"}
{"session": "c", "action": "drop"}
{"session": "a", "time": 0.5, "action": "drop", "object": "crate#1"}
{"session": "b", "time": 7}
{"session": "a", "end": true}
"#;
    let ran = run_in(&scratch.write("a.bhv", RULES).path(""), "stream -g a.bhv", lines);
    assert_eq!(ran.status, Some(1));
    insta::assert_snapshot!(ran.out + &ran.err);
}

#[test]
fn a_second_kind_of_time_and_a_mapped_key_that_never_comes_are_reported() {
    let scratch = Scratch::new();
    let lines = r#"{"time": 1, "action": "lift", "player": "ann"}
{"action": "drop"}
{"time": "2026-03-01T10:00:00Z", "action": "drop"}
{"time": 2, "action": "drop"}
"#;
    let folder = scratch.write("a.bhv", "carry : lift() drop() ;").path("");
    let ran = run_in(&folder, "stream -g a.bhv --final --map actor=playr", lines);
    assert!(ran.out.contains(r#""time":2.0,"update":"closed""#), "{}", ran.out);
    for cause in ["has no time, but its session began with a number", "has a date with an offset, but", "`playr`"] {
        assert!(ran.err.contains(cause), "{}", ran.err);
    }
}

#[test]
fn each_event_is_answered_at_once_and_an_idle_session_ends() {
    let scratch = Scratch::new();
    let mut stream = command(&scratch.write("a.bhv", RULES).path(""), "stream -g a.bhv --idle 0.05");
    let mut stream = stream.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(stream.stdin.as_ref().unwrap(), r#"{{"time": 1, "action": "lift", "object": "crate"}}"#).unwrap();
    let lines: Vec<String> =
        BufReader::new(stream.stdout.take().unwrap()).lines().take(3).map(Result::unwrap).collect();
    assert!(stream.wait().unwrap().success());
    assert!(lines[0].contains("started") && lines[1].contains("abandoned") && lines[2].contains("idle"), "{lines:?}");
}

#[test]
fn half_a_line_does_not_hold_back_the_answer_to_the_one_before() {
    let scratch = Scratch::new();
    let mut stream = command(&scratch.write("a.bhv", RULES).path(""), "stream -g a.bhv");
    let mut stream = stream.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut answers) =
        (stream.stdin.take().unwrap(), BufReader::new(stream.stdout.take().unwrap()).lines());
    input.write_all(b"{\"time\": 1, \"action\": \"lift\", \"object\": \"crate\"}\n{\"time\": 2, \"act").unwrap();
    assert!(answers.next().unwrap().unwrap().contains("started"));
    input.write_all(br#"ion": "drop", "object": "crate"}"#).unwrap();
    drop(input);
    assert!(answers.map(Result::unwrap).any(|line| line.contains(r#""time":2.0,"update":"closed","final":true"#)));
    stream.wait().unwrap();
}

#[test]
fn a_line_that_is_too_long_loses_no_other() {
    let scratch = Scratch::new();
    let line = |action: &str| format!("{{\"action\": \"{action}\"}}\n");
    let lines = [line("lift"), line(&"x".repeat(9 << 20)), line("drop"), "{".to_owned()].concat();
    let ran = run_in(&scratch.write("a.bhv", "carry : lift() drop() ;").path(""), "stream -g a.bhv --final", &lines);
    assert!(ran.out.contains(r#""task":"carry","events":[0,1]"#), "{}", ran.out);
    assert!(["longer than 4 MiB", "stdin:2", "stdin:4"].iter().all(|part| ran.err.contains(part)), "{}", ran.err);
}

#[test]
fn a_stream_closes_the_tasks_that_compile_finds() {
    let scratch = Scratch::new();
    let library = scratch.path("a.bhvl").display().to_string();
    run_in(&root(), &format!("library build fixtures/restaurant -o {library}"), "").ok();
    let rows = run_in(&root(), &format!("library export {library} --format jsonl"), "").ok();
    let objects = |text: String| text.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
    let mut pending = objects(run_in(&root(), "compile -g grammars/restaurant - --format jsonl", &rows).ok());
    let mut compiled = Vec::new();
    while let Some(task) = pending.pop() {
        pending.extend(task["tasks"].as_array().unwrap().clone());
        compiled.extend(task["task"].as_str().map(|name| (name.to_owned(), task["events"].as_array().unwrap().len())));
    }
    compiled.sort();
    assert!(compiled.len() > 50);
    for flags in ["", "--final"] {
        let updates = objects(run_in(&root(), &format!("stream -g grammars/restaurant {flags}"), &rows).ok());
        let closed = updates.iter().filter(|update| update["update"] == "closed" && update["final"] == true);
        let mut streamed: Vec<_> = closed
            .map(|task| (task["task"].as_str().unwrap().to_owned(), task["events"].as_array().map_or(0, Vec::len)))
            .collect();
        streamed.sort();
        assert_eq!(streamed, compiled);
    }
}
