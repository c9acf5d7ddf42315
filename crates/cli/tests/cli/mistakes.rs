//! Snapshots of every diagnostic. The cases are data, in `fixtures/mistakes`.

use std::fmt::Write;

use crate::{Scratch, root};

/// What `line` prints for each case of a file.
pub(crate) fn transcript(cases: &str, line: &str) -> String {
    let cases = std::fs::read_to_string(root().join("fixtures/mistakes").join(cases)).expect("the cases are there");
    let mut transcript = String::new();
    for (name, files) in cases.split("\n=== ").skip(1).filter_map(|case| case.split_once('\n')) {
        let scratch = Scratch::new();
        for file in format!("pack/a.bhv\n{files}").split("\n--- ") {
            let (path, contents) = file.split_once('\n').unwrap_or((file, ""));
            scratch.write(path, format!("{contents}\n"));
        }
        let ran = scratch.run(line);
        _ = write!(transcript, "=== {name}: exit {}\n{}{}\n", ran.status.unwrap_or(-1), ran.err, ran.out);
    }
    transcript.replace('\\', "/")
}

#[test]
fn in_packs() {
    insta::assert_snapshot!(transcript("packs.txt", "check pack"));
}

#[test]
fn in_formulas_and_layers() {
    insta::assert_snapshot!(transcript("formulas.txt", "check pack"));
}

#[test]
fn in_goals_and_domains() {
    insta::assert_snapshot!(transcript("goals.txt", "goals -g pack logs"));
}

#[test]
fn in_actions() {
    insta::assert_snapshot!(transcript("actions.txt", "actions list pack other"));
}

#[test]
fn in_logs() {
    insta::assert_snapshot!(transcript("logs.txt", "compile -g pack logs --format csv"));
}

#[test]
fn in_encodings() {
    let scratch = Scratch::new();
    scratch
        .write("a.bhv", "t : x() ;")
        .write("latin.csv", b"action\ncaf\xe9\n")
        .write("cut.csv", b"action\n\xc3\xa9\n\xc3");
    scratch.write("book.csv", b"PK\x03\x04\0\0\0");
    insta::assert_snapshot!(scratch.run("compile -g a.bhv latin.csv cut.csv book.csv").refused());
}
