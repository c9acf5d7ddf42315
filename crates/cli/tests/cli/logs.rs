//! Logs as games write them. The cases are data, in `fixtures/logs/cases.txt`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::telemetry::gzip;
use crate::{Scratch, root, run_in};

/// A session's name, and its tasks with the lines that they own.
type Session = (String, Vec<(String, Vec<String>)>);

fn sessions(jsonl: &str) -> Vec<Session> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let task = |task: &Value| {
        let arguments: Vec<String> = list(&task["arguments"]).iter().map(text).collect();
        let lines = list(&task["events"]).iter().map(|event| event["line"].to_string()).collect();
        (format!("{}({})", text(&task["task"]), arguments.join(", ")), lines)
    };
    let objects = jsonl.lines().map(|line| serde_json::from_str::<Value>(line).expect("a line of JSON"));
    objects.map(|session| (text(&session["session"]), list(&session["tasks"]).iter().map(task).collect())).collect()
}

fn spell(jsonl: &str) -> String {
    let line = |(name, tasks): Session| {
        let tasks: String = tasks.iter().map(|(task, lines)| format!(" {task} {}", lines.join(" "))).collect();
        format!("{name}:{tasks}\n")
    };
    sessions(jsonl).into_iter().map(line).collect()
}

/// What stays the same wherever the rows are kept: each session's tasks, and their sizes.
fn outline(jsonl: &str) -> Vec<Vec<(String, usize)>> {
    let sizes =
        |tasks: Vec<(String, Vec<String>)>| tasks.into_iter().map(|(task, lines)| (task, lines.len())).collect();
    sessions(jsonl).into_iter().map(|(_, tasks)| sizes(tasks)).collect()
}

#[test]
fn every_case_is_read_rightly_and_again_from_its_exports() {
    let cases = std::fs::read_to_string(root().join("fixtures/logs/cases.txt")).unwrap();
    let cases = cases.split("\n=== ").skip(1).filter_map(|case| case.split_once('\n'));
    let faults: Vec<_> = cases.filter_map(|(name, parts)| Some(format!("{name}: {}", fault(parts)?))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn fault(parts: &str) -> Option<String> {
    let (scratch, parts) = (Scratch::new(), format!("pack/a.bhv\n{parts}"));
    let parts: BTreeMap<_, _> = parts.split("\n--- ").filter_map(|part| part.split_once('\n')).collect();
    let files = || parts.keys().copied().filter(|name| name.contains('.'));
    for file in files() {
        scratch.write(file, format!("{}\n", parts[file].trim_end()));
    }
    let logs = files().filter(|file| !file.starts_with("pack/")).collect::<Vec<_>>().join(" ");
    let run = |command: &str| scratch.run(&format!("{command} -g pack {logs}"));
    let ran = run("compile --format jsonl");
    let part = |name: &str| parts.get(name).map_or("", |part| part.trim());
    let said = [part("warns"), part("refuses")].concat();
    let is_said = said.lines().all(|line| ran.err.contains(line)) && said.is_empty() == ran.err.is_empty();
    if !is_said || ran.status != Some(parts.contains_key("refuses").into()) || spell(&ran.out).trim() != part("finds") {
        return Some(format!("exit {:?}\n{}{}", ran.status, spell(&ran.out), ran.err));
    } else if ran.status != Some(0) {
        return None;
    }
    run("compile --format csv -o table.csv").ok();
    run("library build -o a.bhvl").ok();
    scratch.run("library export a.bhvl -o library.csv").ok();
    for export in ["table.csv", "library.csv"] {
        let again = scratch.run(&format!("compile -g pack {export} --format jsonl"));
        if outline(&again.out) != outline(&ran.out) {
            return Some(format!(
                "{export} reads otherwise\n{}{}{}",
                scratch.read(export),
                spell(&again.out),
                again.err
            ));
        }
    }
    None
}

#[test]
fn large_tables_stay_apart_in_one_export() {
    let rows: String =
        (0..30_000).map(|row| format!("{},{row},{}\n", row % 3, ["lift", "drop"][row / 3 % 2])).collect();
    for (column, flags) in [("session", ""), ("game", "--map session=game")] {
        let (scratch, table) = (Scratch::new(), format!("{column},time,action\n{rows}"));
        scratch.write("a.bhv", "t gap 3s : lift() drop() ;").write("a.csv", &table).write("b.csv", &table);
        scratch.run(&format!("compile -g a.bhv a.csv b.csv --format csv -o out.csv {flags}")).ok();
        let again = sessions(&scratch.run(&format!("compile -g a.bhv out.csv --format jsonl {flags}")).ok());
        let counts: Vec<_> = again.iter().map(|(name, tasks)| (name.as_str(), tasks.len())).collect();
        assert_eq!(counts, ["0", "1", "2", "0 (2)", "1 (2)", "2 (2)"].map(|name| (name, 5000)));
    }
}

#[test]
fn a_large_file_is_cut_only_between_combined_sessions() {
    let scratch = Scratch::new();
    scratch.write("p/a.bhv", "t : lift() drop() ;").write("p/pack.toml", "[columns]\nsession = [\"game\", \"half\"]");
    let rows = || (0..40_000).map(|row| (row / 1000, row / 500 % 2, ["lift", "drop"][row % 2]));
    let table: String = rows().map(|(game, half, verb)| format!("{game},{half},{verb}\n")).collect();
    let objects =
        rows().map(|(game, half, verb)| format!("{{\"game\":{game},\"half\":{half},\"action\":\"{verb}\"}}\n"));
    for (file, text) in [("a.csv", format!("game,half,action\n{table}")), ("a.jsonl", objects.collect())] {
        let found = sessions(&scratch.write(file, text).run(&format!("compile -g p {file} --format jsonl")).ok());
        assert!(found.len() == 80 && found.iter().all(|(_, tasks)| tasks.len() == 250), "{file}");
    }
}

#[test]
fn gzip_may_be_padded_with_zeros_but_not_with_anything_else() {
    let (scratch, members) = (Scratch::new(), [gzip(b"action\nlift\n"), gzip(b"drop\n")]);
    scratch
        .write("a.bhv", "t : lift() drop() ;")
        .write("a.csv.gz", [&members[0], &vec![0; 9], &members[1], &vec![0; 100_000]].map(Vec::as_slice).concat());
    assert_eq!(scratch.run("compile -g a.bhv a.csv.gz --format csv").ok(), "action,task\nlift,t#1\ndrop,t#1\n");
    scratch.write("a.csv.gz", [&members[0][..], b"\0\0drop\n"].concat());
    assert!(scratch.run("compile -g a.bhv a.csv.gz").refused().contains("damaged"));
}

#[test]
fn a_long_list_is_tested_whole_and_a_variable_says_when_it_cannot_take_all() {
    let scratch = Scratch::new();
    scratch
        .write("test.bhv", "t : spot(targets: m19999) ;")
        .write("join.bhv", "t : spot(targets: $t) hit(target: $t) ;");
    let log = |count: usize| {
        let members: Vec<String> = (0..count).map(|member| format!("\"m{member}\"")).collect();
        format!(
            "{{\"action\":\"spot\",\"targets\":[{}]}}\n{{\"action\":\"hit\",\"target\":\"m1023\"}}",
            members.join(",")
        )
    };
    let run = |rules: &str, count| scratch.write("a.jsonl", log(count)).run(&format!("compile -g {rules} a.jsonl"));
    for ran in [run("test.bhv", 20_000), run("join.bhv", 1024)] {
        assert!(ran.out.contains("t#1") && ran.err.is_empty(), "{}", ran.err);
    }
    assert!(run("join.bhv", 1025).err.contains("over 1,024 members"));
}

#[test]
fn a_line_with_too_many_pairs_is_refused_alone() {
    let (scratch, log) = (Scratch::new(), format!("hit {}\nhit a=1\n", "a=1 ".repeat(1025)));
    scratch.write("p/a.bhv", "t : hit(a: 1) ;").write("a.txt", log);
    scratch
        .write("p/pack.toml", "[log]\npairs = '(?<key>\\w+)=(?<value>\\w+)'\n[[lines]]\npattern = '^(?<action>\\w+)'");
    let ran = scratch.run("compile -g p a.txt --format jsonl");
    assert_eq!(spell(&ran.out), "a: t() 2\n");
    assert!(ran.refused().contains("more than 1024 pairs"));
}

#[test]
fn a_stream_reads_clocks_cells_and_players_as_a_file_does() {
    let scratch = Scratch::new();
    scratch.write(
        "p/a.bhv",
        "t($a) within 20s : spot(actor: $a, data.foes: $t) hit(actor: $a, target: $t) ; u : hit(gold > 1) ;",
    );
    let lines = |first: &str, second: &str| {
        format!(
            r#"{{"time":"{first}","action":"spot","actor":"ann","id":7,"data":"{{\"foes\":[\"orc\",\"imp\"]}}"}}
            {{"time":"{second}","action":"hit","actor":"bea","id":7,"target":"imp"}}"#
        )
    };
    for (order, first, second, is_found) in [
        ("", "23:59:50", "00:00:05", true),
        ("", "23:59:50", "00:00:15", false),
        ("", "12/31 23:59:50", "1/1 00:00:15", false),
        ("order = \"file\"", "500", "7", true),
    ] {
        scratch.write("p/pack.toml", format!("[identities]\nactor = \"id\"\n[log]\n{order}"));
        let ran = run_in(&scratch.path(""), "stream -g p --final", &lines(first, second));
        assert_eq!(ran.out.contains(r#""arguments":["ann#7"],"events":[0,1]"#), is_found, "{second}: {ran:?}");
        assert!(ran.err.matches("warning").count() == 1 && ran.err.contains("never have `gold`"), "{}", ran.err);
    }
}

#[test]
fn a_stream_says_when_it_ends_sessions_for_want_of_room() {
    let lines: String = (0..13).map(|game| format!("{{\"session\":\"g{game}\",\"action\":\"lift\"}}\n")).collect();
    let scratch = Scratch::new();
    let ran = run_in(&scratch.write("a.bhv", "t : lift() ;").path(""), "stream -g a.bhv --max-sessions 2", &lines);
    let warnings: Vec<&str> = ran.err.lines().filter(|line| line.starts_with("warning")).collect();
    assert!(warnings.len() == 2 && warnings[0].contains("`g0`") && warnings[1].contains("10 sessions"), "{}", ran.err);
}

#[test]
fn the_half_life_pack_keeps_what_its_lines_say() {
    let log = r#"L 03/04/2026 - 20:15:20: "Ann<5><[U:1:1]><Red>" triggered "damage" against "Cy<6><BOT><Blue>" (damage "90")
L 03/04/2026 - 20:15:21: "Ann<5><[U:1:1]><Red>" killed "Cy<6><BOT><Blue>" with "rocket" (attacker_position "1 2 3") (victim_position "4 5 6")
L 03/04/2026 - 20:15:22.5 - "Ann<9><[U:1:1]><CT>" [1 2 3] killed "Cy<6><BOT><TERRORIST>" [4 5 -6] with "awp" (headshot)
L 03/04/2026 - 20:15:23: "(session "x")<5><STEAM_1:0:7><Red>" say "(damage "1")"
L 03/04/2026 - 20:15:40: World triggered "Round_Win" (winner "Red")"#;
    let ran = run_in(&root(), "compile -g grammars/half-life - --format jsonl", log);
    assert_eq!((ran.out.lines().count(), &*ran.err), (1, ""));
    assert_eq!(ran.out.matches(r#""damage":"#).count(), 1);
    for field in [
        r#""actor":"Ann#1""#,
        r#""actor_account":"[U:1:1]""#,
        r#""target":"Cy#6""#,
        r#""damage":"90""#,
        r#""target_z":"6""#,
        r#""target_z":"-6""#,
        r#""how":"headshot""#,
        r#""winner":"Red""#,
    ] {
        assert!(ran.out.contains(field), "{field}: {}", ran.out);
    }
}
