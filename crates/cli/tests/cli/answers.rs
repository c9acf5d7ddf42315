//! Layers through every command, the table of instances, `stats` and `similar`.

use std::fmt::Write;

use crate::{Scratch, run_in};

const RULES: &str = "double($who) gap 2s : kill(actor: $who){2} ;
    trade($who) within 5s : &kill(actor: $foe) &kill(actor: $who, target: $foe) ;
    layer streaks;
    streak($who) : kill(actor: $who){3,} unless kill(target: $who) ;
    layer sides;
    betrayal($end) : kill(actor: $end, actor.team: $t, target.team: $t) ;";

const MATCH: &str = "time,actor,action,object,target,team\n0,,,x,,red\n0,,,y,,red\n\
    1,x,kill,,p,\n2,x,kill,,q,\n9,x,kill,,r,\n10,y,kill,,x,\n11,y,wave,,,\n";

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("pack/a.bhv", RULES).write("match.csv", MATCH);
    scratch
}

#[test]
fn every_format_and_command_shows_the_layers() {
    let (scratch, mut transcript) = (scratch(), String::new());
    for line in [
        "compile -g pack match.csv",
        "compile -g pack match.csv --format csv",
        "compile -g pack match.csv --format instances --abandoned",
        "compile -g pack match.csv --format text",
        "explain -g pack match.csv",
        "explain -g pack match.csv --line 6",
        "stats -g pack match.csv --lone",
        "stats -g pack match.csv --lone --by who --format funnel",
    ] {
        _ = write!(transcript, "$ {line}\n{}\n", scratch.run(line).ok());
    }
    insta::assert_snapshot!(transcript);
    let session: serde_json::Value =
        serde_json::from_str(&scratch.run("compile -g pack match.csv --format jsonl").ok()).unwrap();
    let (trade, streak) = (&session["tasks"][1], &session["tasks"][2]);
    assert_eq!(
        (&trade["watched"], &trade["parameters"][0], &streak["layer"]),
        (&true.into(), &"who".into(), &"streaks".into())
    );
    assert!(
        scratch
            .run("compile -g pack match.csv --format html")
            .ok()
            .contains("{\"name\":\"layer streaks\",\"instances\":[{")
    );
}

#[test]
fn a_large_table_gets_the_same_labels_in_every_layer_as_its_parts_do() {
    let (scratch, (header, rows)) = (scratch(), MATCH.split_once('\n').unwrap());
    let labelled = scratch.run("compile -g pack match.csv --format csv").ok();
    let (labelled_header, labelled_rows) = labelled.split_once('\n').unwrap();
    let copies = |header: &str, rows: &str| {
        let copy = |number| rows.lines().map(move |row| format!("s{number},{row}\n"));
        format!("session,{header}\n{}", (0..30_000).flat_map(copy).collect::<String>())
    };
    scratch.write("large.csv", copies(header, rows));
    let output = scratch.run("compile -g pack large.csv --format csv").ok();
    assert!(output == copies(labelled_header, labelled_rows), "{output:.600}");
    scratch.write("again.csv", &output);
    assert!(scratch.run("compile -g pack again.csv --format csv").ok() == output);
}

#[test]
fn a_library_keeps_the_layers_and_gives_the_same_statistics() {
    let scratch = scratch();
    scratch.run("library build -g pack match.csv -o a.lib").ok();
    assert!(scratch.run("library export a.lib").ok().contains(",streak#1,"));
    assert_eq!(
        scratch.run("stats a.lib --by who --format csv").ok(),
        scratch.run("stats -g pack match.csv --by who --format csv").ok()
    );
}

#[test]
fn a_stream_has_layers_and_state_and_runs_time_out_at_its_end() {
    let scratch = scratch();
    scratch
        .write("pack/b.bhv", "layer idle; camp within 1h : wave() !kill() ;")
        .write("pack/pack.toml", "[log]\nend = \"expires\"");
    let lines = r#"{"time":0,"object":"x","team":"red"}
        {"time":0,"object":"y","team":"red"}
        {"time":9,"actor":"x","action":"kill","target":"p"}
        {"time":10,"actor":"y","action":"kill","target":"x"}
        {"time":11,"actor":"y","action":"wave"}"#;
    let ran = run_in(&scratch.path(""), "stream -g pack --final", lines);
    assert_eq!(ran.err, "");
    let updates = ran.out.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let closed = updates.filter(|update| update["update"] == "closed");
    let mut found: Vec<String> =
        closed.map(|update| format!("{} {} {}", update["task"], update["layer"], update["events"])).collect();
    found.sort();
    assert_eq!(found, [r#""betrayal" "sides" [1]"#, r#""camp" "idle" [2]"#, r#""trade" null [0,1]"#]);
}

#[test]
fn check_names_rivals_and_tests_that_always_fail() {
    let scratch = Scratch::new();
    let rules =
        "pair : hit() hit() ;\nrun : hit(){3,} ;\nbig : cast(mana > 3) ;\nrate : cast(cost: $c) if 10 / $c > 1 ;";
    scratch.write("a.bhv", rules).write("a.csv", "action,mana,cost\nhit,,\nhit,,\nhit,,\nhit,,\ncast,\"4,5\",0\n");
    let ran = scratch.run("check a.bhv --against a.csv");
    insta::assert_snapshot!(format!("{}{}", ran.err, ran.out));
}

/// Builds 1 and 2 have 40 sessions each. Half of the first's tries at `boss` are won, and nine in ten of the second's.
fn two_builds() -> Scratch {
    let mut log = "session,build,time,action,level\n".to_owned();
    for (session, attempt) in (0..80).flat_map(|session| (0..10).map(move |attempt| (session, attempt))) {
        let (build, time) = (1 + session % 2, 100 * attempt);
        for (level, wins, start) in [("boss", 1 + 4 * build, time), ("=<i>", 5 + session / 2 % 3, time + 50)] {
            _ = writeln!(log, "s{session},{build},{start},begin,{level}");
            if attempt < wins {
                _ = writeln!(log, "s{session},{build},{},win,{level}", start + 1 + (session / 2 + attempt) % 7);
            }
        }
    }
    let scratch = Scratch::new();
    scratch.write("a.bhv", "level($n) within 20s : begin(level: $n) win(level: $n) ;").write("a.csv", log);
    scratch
}

#[test]
fn a_comparison_finds_the_change_and_no_other() {
    let scratch = two_builds();
    let table = scratch.run("stats -g a.bhv a.csv --by n --compare build --format csv").ok();
    let cells = |row: &str| [2, 3, 13].map(|column| row.split(',').nth(column).unwrap()).join(" ");
    let changes: Vec<String> =
        table.lines().skip(1).map(cells).filter(|row| !row.ends_with("no_clear_change")).collect();
    assert_eq!(changes, ["boss finished_per_session higher", "boss finish_rate higher"], "{table}");
    assert!(table.contains(",finish_rate,1,0.5,400,2,0.9,400,0.4,") && table.contains(",'=<i>,"), "{table}");
    scratch.run("stats -g a.bhv a.csv --by n --compare build=2,1 -o report.html").ok();
    let report = scratch.read("report.html");
    assert!(report.contains("=&lt;i&gt;") && !report.contains("=<i>") && report.contains("<td>lower</td>"));
}

#[test]
fn cohorts_are_builds_as_they_are_spelled_or_the_folders_that_were_named() {
    let scratch = Scratch::new();
    scratch
        .write("a.bhv", "t : a() ;")
        .write("old/x/a.csv", "action,build\na,1.1\n")
        .write("old/y/b.csv", "action,build\na,1.1\n");
    scratch.write("new/x/c.csv", "action,build\na,1.10\na,1.10\n");
    for (key, cohorts) in [("build", ",1.1,1,2,1.10,2,1,"), ("folder", ",old,1,2,new,2,1,")] {
        let table = scratch.run(&format!("stats -g a.bhv old new --compare {key} --format csv")).ok();
        assert!(table.contains(cohorts) && table.contains("too_few_sessions"), "{table}");
    }
}

#[test]
fn explain_blames_a_where_that_kept_out_the_last_step() {
    let scratch = Scratch::new();
    scratch
        .write("a.bhv", "t within 5s : a() b() where sum(n) > 9 ;")
        .write("a.csv", "time,action,n\n0,a,1\n1,b,1\n20,c,\n");
    assert!(scratch.run("explain -g a.bhv a.csv --task t").ok().contains("never met its `where`"));
}

#[test]
fn a_key_that_is_not_there_is_refused() {
    let scratch = two_builds();
    assert!(scratch.run("stats -g a.bhv a.csv --by buld").refused().contains("`build`"));
    assert!(scratch.run("stats -g a.bhv a.csv --compare session").refused().contains("has 80"));
    assert!(scratch.run("stats -g a.bhv a.csv --compare build=1,3").refused().contains("never `3`"));
    assert!(scratch.run("similar -g a.bhv a.csv --to s99").refused().contains("no session"));
}

#[test]
fn lone_first_steps_of_a_common_verb_are_counted_apart() {
    let scratch = Scratch::new();
    let log = "time,action\n0,kill\n10,kill\n20,kill\n30,kill\n31,kill\n40,kill\n41,kill\n42,kill\n";
    scratch.write("a.bhv", "triple gap 2s : kill(){3} ;").write("a.csv", log);
    let row = |flags: &str| {
        scratch.run(&format!("stats -g a.bhv a.csv --format csv {flags}")).ok().lines().nth(1).unwrap().to_owned()
    };
    assert_eq!([row(""), row("--lone")], ["triple,,1,2,1,1,3,0.5,2,2,kill()", "triple,,1,5,1,4,0,0.2,2,2,kill()"]);
}

#[test]
fn similar_sets_those_who_play_alike_together() {
    let scratch = two_builds();
    let table = scratch.run("similar -g a.bhv a.csv --groups 2 --format csv").ok();
    let rows = table
        .lines()
        .skip(1)
        .map(|row| row[1..].split(',').take(2).map(|cell| cell.parse().unwrap()).collect::<Vec<usize>>());
    let pairs: std::collections::BTreeSet<_> = rows.map(|cells| (cells[0] % 2, cells[1])).collect();
    assert_eq!(pairs.len(), 2, "each build is one group\n{table}");
    let nearest = scratch.run("similar -g a.bhv a.csv --to s0 --top 1 --format csv").ok();
    assert_eq!(nearest, "name,distance,differences\ns6,0.00,\n");
}
