//! Parquet in and out. The Python package's tests have files from other writers.

use std::fs::File;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, DurationSecondArray, Float64Array, Int64Array, RecordBatch, StringArray};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

use crate::{Scratch, shipped};

const RULES: &str = "carry($who) : lift(actor: $who) drop(actor: $who) ;";

fn text(cells: &[&str]) -> ArrayRef {
    Arc::new(StringArray::from(cells.to_vec()))
}

fn file(columns: &[(&str, ArrayRef)]) -> Vec<u8> {
    let batch = RecordBatch::try_from_iter(columns.to_vec()).expect("the columns are of one length");
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).expect("Parquet has these types");
    writer.write(&batch).and_then(|()| writer.into_inner()).expect("memory can be written")
}

/// One event of ann's, in the session `g`.
fn event(verb: &str) -> Vec<u8> {
    file(&[("session", text(&["g"])), ("actor", text(&["ann"])), ("action", text(&[verb]))])
}

fn read(scratch: &Scratch, name: &str) -> RecordBatch {
    let file = File::open(scratch.path(name)).expect("it was written");
    ParquetRecordBatchReader::try_new(file, 1 << 20).ok().and_then(|mut own| own.next()?.ok()).expect("it has rows")
}

#[test]
fn every_command_gives_from_parquet_what_it_gives_from_text() {
    let (scratch, pack) = (Scratch::new(), shipped("grammars/restaurant"));
    for output in ["--format csv -o a.csv", "-o a.parquet"] {
        scratch.run(&format!("compile -g {pack} {} {output}", shipped("fixtures/restaurant"))).ok();
    }
    let formats =
        ["tree", "csv", "instances", "instances --abandoned"].map(|format| format!("compile --format {format}"));
    for line in
        formats.iter().map(String::as_str).chain(["stats --by actor", "similar --by actor", "goals", "eval", "label"])
    {
        let [text, parquet] =
            ["a.csv", "a.parquet"].map(|log| scratch.run(&format!("{line} -g {pack} {log}")).ok().replace(log, ""));
        assert!(text == parquet && text.lines().count() > 3, "{line}");
    }
}

#[test]
fn a_session_spans_the_files_of_a_folder_whose_names_are_columns() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", "carry($d) : lift(map: \"a/b\") drop(day: $d, map: !_) ;");
    scratch.write("lake/day=2/map=a%2Fb/x.parquet", event("lift")).write("lake/_temporary/x.parquet", "half written");
    scratch.write("lake/day=10/map=__HIVE_DEFAULT_PARTITION__/x.parquet", event("drop")).write("lake/_SUCCESS", "");
    let expected = "session,actor,action,day,map,task\ng,ann,lift,2,a/b,carry#1\ng,ann,drop,10,,carry#1\n";
    for logs in [
        "lake",
        "lake/day=2 lake/day=10",
        "lake/day=10/map=__HIVE_DEFAULT_PARTITION__/x.parquet lake/day=2/map=a%2Fb/x.parquet",
    ] {
        assert_eq!(scratch.run(&format!("compile -g a.bhv {logs} --format csv")).ok(), expected);
    }
    let refused = scratch.run("compile -g a.bhv lake -o lake/day=2/map=a%2Fb/x.parquet").refused();
    assert!(refused.contains("both an input and the output"), "{refused}");
    assert!(scratch.run("compile -g a.bhv lake -o lake/out.parquet").refused().contains("part of the table"));
}

#[test]
fn files_that_differ_in_what_matters_are_named() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", RULES).write("a/1.parquet", event("lift")).write("b/1.parquet", event("drop"));
    assert!(scratch.run("stats -g a.bhv a b").err.contains("both have a session `g`"));
    scratch.write("a/2.parquet", file(&[("session", text(&["g"])), ("action", text(&["drop"]))]));
    assert!(scratch.run("stats -g a.bhv a").err.contains("`actor` is in only 1 of the 2 files"));
    scratch.write("a/2.parquet", file(&[("actor", text(&["ann"])), ("action", text(&["drop"]))]));
    assert!(scratch.run("stats -g a.bhv a").refused().contains("`session` names the sessions, but is in only 1"));
    let timed = |time: ArrayRef| file(&[("session", text(&["g"])), ("time", time), ("action", text(&["lift"]))]);
    scratch.write("c/1.parquet", timed(Arc::new(Int64Array::from(vec![1000]))));
    scratch.write("c/2.parquet", timed(Arc::new(DurationSecondArray::from(vec![2]))));
    assert!(scratch.run("stats -g a.bhv c --time ms").refused().contains("is a time in some files"));
}

#[test]
fn files_with_no_sessions_are_a_session_each() {
    let scratch = Scratch::new();
    for verb in ["lift", "drop"] {
        scratch.write(&format!("lake/{verb}.parquet"), file(&[("action", text(&[verb]))]));
    }
    let out = scratch.write("a.bhv", "t : drop() lift() ;").run("compile -g a.bhv lake --format csv").ok();
    assert_eq!(out, "session,action,task\ndrop,drop,\nlift,lift,\n");
}

#[test]
fn rows_keep_their_types_unless_the_files_disagree() {
    let (scratch, whole) = (Scratch::new(), Arc::new(Int64Array::from(vec![7])) as ArrayRef);
    let with = |verb, actor: ArrayRef| file(&[("session", text(&["g"])), ("actor", actor), ("action", text(&[verb]))]);
    scratch
        .write("a.bhv", RULES)
        .write("lake/1.parquet", with("lift", whole.clone()))
        .write("lake/2.parquet", with("drop", whole));
    scratch.run("compile -g a.bhv lake -o out.parquet").ok();
    assert_eq!(read(&scratch, "out.parquet")["actor"].as_primitive(), &Int64Array::from(vec![7, 7]));
    scratch.write("lake/2.parquet", with("drop", Arc::new(Float64Array::from(vec![7.0]))));
    assert!(scratch.run("compile -g a.bhv lake -o out.parquet").err.contains("`actor` different types"));
    let rows = read(&scratch, "out.parquet");
    assert_eq!([&rows["actor"], &rows["task"]], [&text(&["7", "7"]), &text(&["carry#1", "carry#1"])]);
}

#[test]
fn a_row_group_of_several_pieces_is_read_whole_and_a_bad_row_has_its_number() {
    let (scratch, mut verbs) = (Scratch::new(), vec!["walk"; 140_000]);
    (verbs[5], verbs[139_000], verbs[139_500]) = ("lift", "drop", "");
    scratch.write("a.bhv", "t : lift() drop() ;").write("a.parquet", file(&[("action", text(&verbs))]));
    let ran = scratch.run("compile -g a.bhv a.parquet --format instances");
    assert!(ran.out.contains("a.parquet,a,t#1,t,,,finished,,,,2,drop()"), "{}", ran.out);
    assert!(ran.refused().contains("a.parquet:139501"));
}

#[test]
fn a_file_that_is_cut_short_is_refused_by_name_and_so_is_its_table() {
    let (scratch, whole) = (Scratch::new(), event("drop"));
    scratch.write("a.bhv", RULES).write("lake/1.parquet", event("lift"));
    for length in [0, 4, whole.len() / 2, whole.len() - 1] {
        let ran = scratch.write("lake/2.parquet", &whole[..length]).run("compile -g a.bhv lake");
        assert_eq!(ran.out, "");
        assert!(ran.refused().replace('\\', "/").contains("`lake/2.parquet` is not a whole Parquet file"));
    }
}

#[test]
fn what_is_left_out_of_a_folder_is_said() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", RULES).write("lake/1.parquet", event("lift")).write("lake/a.log", "ann lift\n");
    assert!(scratch.run("compile -g a.bhv lake").err.contains("leaves out 1 Parquet file"));
    assert!(scratch.run("annotate lake/1.parquet").refused().contains("labels could not be saved"));
    scratch.write("lake/_delta_log/0.json", "{}");
    assert!(scratch.run("compile -g a.bhv lake").refused().contains("old rows"));
}
