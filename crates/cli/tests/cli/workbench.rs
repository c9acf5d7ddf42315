//! `behaviorc explain`, `check --against`, `fmt`, `compile --watch` and `completions`

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::mistakes::transcript;
use crate::{Scratch, command, root, run_in};

#[test]
fn explain_names_each_way_to_fail() {
    insta::assert_snapshot!(transcript("matches.txt", "explain -g pack a.log --task t"));
}

#[test]
fn explain_accounts_for_one_event_and_for_every_task() {
    let scratch = Scratch::new();
    scratch
        .write("a.bhv", "carry : lift(object: $x) drop(object: $x) ;\nswap : lift() trade() pay() ;\nwork : carry+ ;");
    scratch.write("a.log", "1 ann lift crate#1\n2 ann drop crate#1\n3 ann drop crate#2\n4 ann sing\n");
    let flags = ["", "--line 1", "--line 3", "--line 4"];
    insta::assert_snapshot!(
        flags.map(|flags| scratch.run(&format!("explain -g a.bhv a.log {flags}")).ok()).join("-----\n")
    );
    assert!(scratch.run("explain -g a.bhv a.log --task cary").refused().contains("`carry`"));
}

#[test]
fn check_warns_of_what_cannot_be_meant() {
    insta::assert_snapshot!(transcript("lints.txt", "check pack --strict"));
}

#[test]
fn check_against_logs_finds_typos_and_proposes_rules_that_work() {
    let scratch = Scratch::new();
    let rules = "loot : open(object: chset) pickup() ;\nrest : sit(mod: calm) ;\nwalk : go() ;\n";
    let visit = |at: usize| {
        format!("{at}0 ann go\n{at}1 ann open chest#{at}\n{at}2 ann pick_up gem#{at}\n{at}3 ann go mood=calm\n")
    };
    scratch.write("a.bhv", rules).write("a.log", (1..5).map(visit).collect::<String>());
    let ran = scratch.run("check a.bhv --against a.log");
    insta::assert_snapshot!(format!("{}{}", ran.err, ran.out));
    let (_, proposed) = ran.out.split_once("no task explains:").unwrap();
    scratch.write("a.bhv", format!("{rules}{proposed}"));
    assert!(scratch.run("check a.bhv --against a.log").ok().contains("Tasks own 16 of 16 events"));
}

#[test]
fn fmt_keeps_comments_and_is_done_in_one_pass() {
    let messy = std::fs::read_to_string(root().join("fixtures/mistakes/layout.txt")).unwrap();
    let tidy = run_in(&root(), "fmt -", &messy).ok();
    insta::assert_snapshot!(tidy);
    assert_eq!(run_in(&root(), "fmt -", &tidy).ok(), tidy);
    let letters = |text: &str| text.split_whitespace().collect::<String>();
    assert_eq!(letters(&tidy), letters(&messy));
}

#[test]
fn fmt_leaves_a_file_with_a_mistake_alone_and_the_shipped_packs_as_they_are() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", "t:x(").write("b.bhv", "t:x();");
    scratch.run("fmt b.bhv --check").refused();
    scratch.run("fmt .").refused();
    assert_eq!([scratch.read("a.bhv"), scratch.read("b.bhv")], ["t:x(", "t : x() ;\n"]);
    run_in(&root(), "fmt grammars --check", "").ok();
}

#[test]
fn watch_compiles_again_when_a_rule_is_saved() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", "before : x() ;").write("a.log", "ann x\n");
    let mut watcher =
        command(&scratch.path(""), "compile -g a.bhv a.log --watch").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watcher.stdout.take().unwrap()).lines().map_while(Result::ok);
    let before = lines.any(|line| line.contains("before#1"));
    scratch.write("a.bhv", "and_after : x() ;");
    let after = lines.any(|line| line.contains("and_after#1"));
    watcher.kill().and_then(|()| watcher.wait()).unwrap();
    assert!(before && after);
}

#[test]
fn shells_complete_commands_and_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = run_in(&root(), &format!("completions {shell}"), "").ok();
        assert!(script.contains("annotate") && script.contains("against"));
    }
}
