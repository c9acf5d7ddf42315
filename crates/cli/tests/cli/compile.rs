//! `behaviorc compile`

use std::io::Read;
use std::process::{Command, Stdio};

use crate::{Scratch, root, run_in};

#[test]
fn every_fixture_compiles_to_its_snapshot() {
    for entry in root().join("fixtures/restaurant").read_dir().unwrap() {
        let name = entry.unwrap().path().file_stem().unwrap().to_string_lossy().into_owned();
        for (variant, flags) in [("tree", ""), ("text", "--format text"), ("run", "--format text --engine run")] {
            let line = format!("compile -g grammars/restaurant fixtures/restaurant/{name}.log {flags}");
            insta::assert_snapshot!(format!("{name}-{variant}"), run_in(&root(), &line, "").ok());
        }
    }
}

#[test]
fn every_format_has_a_snapshot() {
    for format in ["tree", "text", "csv", "jsonl"] {
        let line = format!("compile -g grammars/starter grammars/starter/logs --format {format}");
        insta::assert_snapshot!(format!("starter-{format}"), run_in(&root(), &line, "").ok().replace("\\\\", "/"));
    }
}

#[test]
fn the_output_does_not_depend_on_the_threads() {
    for format in ["text", "csv"] {
        let with = |threads| {
            run_in(
                &root(),
                &format!("compile -g grammars/restaurant fixtures/restaurant --format {format} --threads {threads}"),
                "",
            )
            .ok()
        };
        assert_eq!(with(1), with(5));
    }
}

#[test]
fn a_table_that_was_written_compiles_to_itself() {
    let table = run_in(&root(), "compile -g grammars/restaurant fixtures/restaurant --format csv", "").ok();
    assert_eq!(run_in(&root(), "compile -g grammars/restaurant - --format csv", &table).ok(), table);
}

#[test]
fn chat_stays_text_in_terminals_and_spreadsheets() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", "sum : say(text: \"=1+1\") ;").write("a.csv", "text\n=1+1\n\x1b[2Jhi\n");
    let table = scratch.run("compile -g a.bhv a.csv --format csv").ok();
    assert_eq!(table, "text,task\n'=1+1,sum#1\n\x1b[2Jhi,\n");
    assert_eq!(scratch.write("b.csv", &table).run("compile -g a.bhv b.csv --format csv").ok(), table);
    for format in ["tree", "text", "jsonl"] {
        assert!(!scratch.run(&format!("compile -g a.bhv a.csv --format {format}")).ok().contains('\x1b'));
    }
    assert!(!scratch.write("c.log", "\x1b[2J\n").run("compile -g a.bhv c.log").refused().contains('\x1b'));
}

#[test]
fn the_output_never_replaces_an_input_or_an_earlier_result_with_nothing() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", "t : x() ;").write("a.csv", "action\nx\n").write("out.txt", "earlier");
    for input in ["./a.csv", "a.bhv"] {
        assert!(
            scratch
                .run(&format!("compile -g a.bhv a.csv -o {input}"))
                .refused()
                .contains("both an input and the output")
        );
    }
    assert!(scratch.run("compile -g a.bhv gone.csv -o out.txt").refused().contains("cannot read `gone.csv`"));
    assert!(scratch.run("compile -g a.bhv a.csv -o no/out.txt").refused().contains("its folder does not exist"));
    assert_eq!([scratch.read("a.csv"), scratch.read("out.txt")], ["action\nx\n", "earlier"]);
    scratch.run("compile -g a.bhv a.csv --format csv -o out.txt").ok();
    assert_eq!(scratch.read("out.txt"), "action,task\nx,t#1\n");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", "t : x() ;").write("a.csv", format!("action\n{}", "something_else\n".repeat(100_000)));
    let mut command = Command::new(env!("CARGO_BIN_EXE_behaviorc"));
    command.args(["compile", "-g", "a.bhv", "a.csv", "--format", "csv"]).current_dir(scratch.path(""));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn bad_usage_exits_with_2() {
    assert_eq!(Scratch::new().run("compile --threads 0 -g a b").status, Some(2));
}
