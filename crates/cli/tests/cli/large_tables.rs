//! Commands on tables that are large enough to be read in blocks.

use crate::telemetry::gzip;
use crate::{Scratch, root, run_in};

const RULES: &str = "carry($who) within 1m : lift(actor: $who, pre.on: shelf) drop(actor: $who) ;";

/// Forty sessions, whose rows take turns. In each, a cup is shelved, lifted, carried and dropped, again and again.
fn mixed(header: &str, end: &str) -> String {
    let mut table = format!("{header}\n");
    for step in 0..400 {
        for session in 0..40 {
            let cells = [",,cup,shelf", "ann,lift,cup,", "ann,walk,,", "ann,drop,cup,"][step % 4];
            table += &format!("game-{session},{step}.{},{cells}{end}\n", step * session * 7919 % 99_991);
        }
    }
    table
}

const HEADER: &str = "session,time,actor,action,object,on";

/// A file in UTF-16 is always read whole.
fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.trim_start_matches('\u{feff}')).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn mixed_sessions_get_their_labels_from_a_file_a_gzip_file_or_a_pipe() {
    let (scratch, table) = (Scratch::new(), mixed(HEADER, ""));
    scratch.write("a.bhv", RULES).write("a.csv", &table).write("a.csv.gz", gzip(table.as_bytes()));
    assert!(scratch.bytes("a.csv.gz").len() > 64 << 10);
    let mut expected = format!("{HEADER},task\n");
    for (row, line) in table.lines().skip(1).enumerate() {
        let label = if row / 40 % 2 == 1 { format!("carry#{}", row / 160 + 1) } else { String::new() };
        expected += &format!("{line},{label}\n");
    }
    for (input, threads) in [("a.csv", 1), ("a.csv", 5), ("a.csv.gz", 2), ("-", 3)] {
        let line = format!("compile -g a.bhv {input} --format csv --threads {threads}");
        assert!(run_in(&scratch.path(""), &line, &table).ok() == expected, "{line}");
    }
}

#[test]
fn answers_are_those_of_the_table_read_whole() {
    let (scratch, table) = (Scratch::new(), mixed(&format!("{HEADER},build"), ",1.2") + "late,1,bob,lift,cup,,1.3\n");
    // The last step of the second depends on its events, and that of the first does not.
    scratch
        .write("a.bhv", RULES)
        .write("b.bhv", "carry($who) : lift(actor: $who) walk(actor: $who) drop(actor: $who)? ;");
    for line in [
        "compile -g a.bhv --format instances",
        "compile -g b.bhv --format instances --abandoned",
        "stats -g b.bhv --by build --lone",
        "similar -g a.bhv --by actor --to game-1/ann",
    ] {
        let run = |log: &[u8]| scratch.write("a.csv", log).run(&format!("{line} a.csv")).ok();
        let blocks = run(table.as_bytes());
        assert!(blocks == run(&utf16(&table)) && blocks.lines().count() > 3, "{line}");
    }
}

#[test]
fn an_awkward_table_gives_what_it_gives_when_read_whole() {
    let plain = mixed(HEADER, "");
    let odd_rows = "game-1,soon,ann,lift,,\n,7,=1, lift ,\"a,\nb\",\ngame-2,1,ann,lift,,,extra\n\nlate,,ann,lift,,\ngame-3,9,,,cup,\n";
    let cases = [
        (format!("\u{feff}{}", plain.replace('\n', "\r\n")), ""),
        (plain.replace(',', ";").replace('.', ","), ""),
        (format!("Monday\n{plain}{odd_rows}{}", plain.replace("game", "match").trim_end()), ""),
        (plain.replacen("game-7,200.", "game-7,\"200.", 1), ""),
        (mixed(&format!("{HEADER},task"), ",old#1"), ""),
        (mixed(&format!("{HEADER},task,note"), ",old#1,\"two\nlines\""), ""),
        (mixed("match,ms,actor,event,object,on", ""), "--map session=match,time=ms,action=event --time ms"),
        (plain.clone(), "--time %H:%M"),
        (plain.clone(), "b.csv"),
        (plain.clone(), "c.csv a.csv"),
    ];
    let scratch = Scratch::new();
    scratch.write("a.bhv", RULES).write("b.csv", "time,action,task,team\n1,lift,,red\n").write("c.csv", &plain);
    for (number, (table, flags)) in cases.iter().enumerate() {
        let line = format!("compile -g a.bhv a.csv {flags} --format csv");
        let (blocks, whole) =
            (scratch.write("a.csv", table).run(&line), scratch.write("a.csv", utf16(table)).run(&line));
        assert_eq!((blocks.status, &blocks.err), (whole.status, &whole.err), "case {number}");
        assert!(blocks.out == whole.out && blocks.out.contains("carry#100"), "case {number}");
    }
}

#[test]
fn acts_and_object_state_reach_the_rules() {
    let games = run_in(&root(), "compile -g grammars/restaurant fixtures/restaurant --format csv", "").ok();
    let (header, rows) = games.split_once('\n').unwrap();
    // With its column renamed, each act is for the classifier to give.
    let mut table = format!("{}\n", header.replace(",act,", ",given,"));
    while table.len() < 300_000 {
        let copy = table.len();
        table.extend(rows.lines().map(|row| format!("{copy}-{row}\n")));
    }
    let scratch = Scratch::new();
    let line = format!("compile -g {} a.csv --format csv", crate::shipped("grammars/restaurant"));
    let blocks = scratch.write("a.csv", &table).run(&line).ok();
    assert!(blocks == scratch.write("a.csv", utf16(&table)).run(&line).ok() && blocks.contains("#10"));
}
