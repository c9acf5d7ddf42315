//! Logs under a game's own names, in its own formats.

use std::io::Write;

use crate::{Scratch, run_in};

const RULES: &str = "carry within 5s : lift(actor: $a, object: café) say(actor: $a, text ~ \"done\") ;";
const CLEAN: &str = "session,time,actor,action,object,text\ns,0,zoë,lift,café,\ns,1.5,zoë,say,,done\n";

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).and_then(|()| packer.finish()).expect("memory can be written")
}

#[test]
fn every_form_gives_the_tree_of_the_clean_table() {
    let times = |first: &str, second: &str| {
        CLEAN.replace("s,0,", &format!("s,{first},")).replace("s,1.5,", &format!("s,{second},"))
    };
    let objects = r#"{"session":"s","time":0,"actor":"zoë","action":"lift","object":"café"},
        {"session":"s","time":1.5,"actor":"zoë","text":"done"}"#;
    let xes = |verb: &str, time: &str, key: &str, value: &str| {
        format!(
            r#"<event><string key="concept:name" value="{verb}"/><date key="time:timestamp" value="2026-03-01T10:00:{time}+01:00"/>
            <string key="org:resource" value="zo&#235;"/><string key="{key}" value="{value}"/></event>"#
        )
    };
    let xes = format!(
        r#"<?xml version="1.0"?><log><global scope="event"><string key="concept:name" value="?"/></global>
        <trace><string key="concept:name" value="s"/>{}{}</trace></log>"#,
        xes("lift", "00", "object", "café"),
        xes("say", "01.5", "text", "done")
    );
    let nested = r#"{"match":"s","ms":0,"who":{"name":"zoë"},"event":"lift","items":["café"]}
        {"match":"s","ms":1500,"who":{"name":"zoë"},"event":"chat","text":"done"}"#;
    let forms: Vec<(&str, Vec<u8>, &str)> = vec![
        ("a.csv", CLEAN.replace("action", "Event_Name").into(), "--map action=event_name"),
        (
            "a.csv",
            "time,action,object,text\n0,lift,café,\n1.5,say,,done\n".into(),
            "--constant actor=zoë --constant session=s",
        ),
        ("a.csv", times("0", "90").into(), "--time 60/s"),
        ("a.csv", times("1772359200000", "1772359201500").into(), ""),
        ("a.csv", times("00:00", "00:01.5").into(), ""),
        ("a.csv", times("2026-03-01T10:00:00+01:00", "2026-03-01T09:00:01.5Z").into(), ""),
        ("a.csv", times("01/03/2026_10:00:00.0", "01/03/2026_10:00:01.5").into(), "--time %d/%m/%Y_%H:%M:%S%.f"),
        (
            "a.csv",
            format!("\u{feff}sep=;\r\n{}", CLEAN.replace(',', " ; ").replace("1.5", "1,5").replace('\n', "\r\n\r\n"))
                .into(),
            "",
        ),
        ("a.tsv", CLEAN.replace(',', "\t").replace("session", "SESSION").replace('\n', "\r").into(), ""),
        ("a.csv", "session,time,actor,action,object,text\ns,1.5,zoë,say,,done\ns,0,zoë,lift,café,\n".into(), ""),
        ("a.csv.gz", gzip(CLEAN.as_bytes()), ""),
        ("a.json", format!("[\n{objects}\n]").into(), ""),
        ("a.json", format!("{{\n\"version\": 1, \"events\": [{objects}]}}").into(), ""),
        (
            "a.jsonl",
            nested.into(),
            "--map session=match,time=ms,actor=who.name,action=event,object=items.0 --time ms --speech chat",
        ),
        ("a.xes.gz", gzip(xes.as_bytes()), ""),
        ("a.xes", xes.into(), ""),
        (
            "s.log",
            "\u{feff}0 zoë lift café\r\n1.5 zoë say \"done\"\r\n".encode_utf16().flat_map(u16::to_be_bytes).collect(),
            "",
        ),
    ];
    let scratch = Scratch::new();
    let expected = scratch.write("a.bhv", RULES).write("clean.csv", CLEAN).run("compile -g a.bhv clean.csv").ok();
    assert!(expected.contains("carry#1") && expected.contains("0:01.5"), "{expected}");
    for (file, bytes, flags) in forms {
        let ran = scratch.write(file, &bytes).run(&format!("compile -g a.bhv {file} {flags}"));
        assert_eq!((&ran.out, &*ran.err), (&expected, ""), "{file}: {}", String::from_utf8_lossy(&bytes));
    }
    let decomposed = format!("\u{feff}{}\r\n", RULES.replace('é', "e\u{301}"));
    scratch.write("b.bhv", decomposed.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(scratch.run("compile -g b.bhv clean.csv").ok(), expected);
}

#[test]
fn a_table_with_no_action_lists_its_columns_and_shows_the_flag() {
    let scratch = Scratch::new();
    scratch
        .write("a.bhv", RULES)
        .write("a.csv", "ts,player,event_name\n1,ann,lift\n")
        .write("a.jsonl", r#"{"ts":1,"event_name":"lift"}"#);
    for file in ["a.csv", "a.jsonl"] {
        let message = scratch.run(&format!("compile -g a.bhv {file}")).refused();
        assert!(message.contains("`ts`") && message.contains("--map action=event_name"), "{message}");
    }
}

#[test]
fn a_pack_maps_columns_and_the_output_keeps_the_games_own() {
    let scratch = Scratch::new();
    scratch.write("p/a.bhv", "t : lift(team: red) ;").write("a.csv", "ts,what\n1500,lift\n");
    scratch.write(
        "p/pack.toml",
        "[columns]\naction = \"what\"\ntime = \"ts\"\n[constants]\nteam = \"red\"\n[log]\ntime = \"ms\"",
    );
    assert_eq!(scratch.run("compile -g p a.csv --format csv").ok(), "ts,what,task\n1500,lift,t#1\n");
}

#[test]
fn labels_never_replace_a_column_of_the_games_own() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", "t : lift() ;").write("a.csv", "action,task\nlift,quest\n").write("b.csv", "task\nlift\n");
    let compile = |flags: &str| scratch.run(&format!("compile -g a.bhv --format csv {flags}"));
    assert_eq!(compile("a.csv --map task=label").ok(), "action,task,label\nlift,quest,t#1\n");
    assert!(compile("b.csv --map action=task").refused().contains("--map task=label"));
}

#[test]
fn a_mapping_that_misses_is_pointed_out() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", "t : lift() ;").write("a.csv", "time,player,action\n100059,ann,lift\n");
    scratch
        .write("b.csv", "actor,player,action\nx,ann,lift\n")
        .write("a.jsonl", r#"{"time":{"utc":5},"action":"lift"}"#);
    for (flags, hint) in [
        ("a.jsonl", "--map time=time.utc"),
        ("a.csv --map actr=player", "--map actor=player"),
        ("b.csv --map actor=playr", "did you mean `player`"),
        ("a.csv --time %H:%M:%S", "read as seconds"),
    ] {
        let message = scratch.run(&format!("compile -g a.bhv {flags}")).err;
        assert!(message.contains(hint), "{flags}: {message}");
    }
}

#[test]
fn chat_that_fits_a_line_pattern_does_not_stop_a_table_being_one() {
    let scratch = Scratch::new();
    scratch.write("p/a.bhv", "t : lift() ;").write("a.csv", "action,text\nlift,\nsay,bob opened it\n");
    scratch.write("p/pack.toml", "[[lines]]\npattern = 'opened'\naction = \"open\"");
    assert!(scratch.run("compile -g p a.csv").ok().contains("t#1"));
}

#[test]
fn lines_that_match_no_pattern_are_counted() {
    let log = "L 03/04/2026 - 20:15:10: World triggered \"Round_Start\"\nsegfault\nout of ammo\n";
    let ran = run_in(&crate::root(), "compile -g grammars/half-life -", log);
    assert!(ran.out.contains("Round_Start") && ran.err.contains("2 lines") && ran.err.contains("segfault"), "{ran:?}");
}

#[test]
fn a_large_file_is_read_in_parts_with_the_result_of_the_whole() {
    let rows =
        (0..20_000).map(|row| format!("s{},{row},ann,{},café,\"done\n,\"\n", row / 40, ["lift", "say"][row % 2]));
    let table = format!("session,time,actor,action,object,text\n{}s499,soon,ann,lift,,\n", rows.collect::<String>());
    let scratch = Scratch::new();
    scratch.write("a.bhv", RULES).write("a.csv", &table).write("a.csv.gz", gzip(table.as_bytes()));
    let [parts, whole] = ["a.csv", "a.csv.gz"].map(|file| scratch.run(&format!("compile -g a.bhv {file}")));
    assert!(parts.out == whole.out && parts.out.contains("carry#20"));
    assert!(parts.err.contains("a.csv:40002"), "{}", parts.err);
}

#[test]
fn a_file_of_several_stretches_is_cut_only_between_sessions() {
    let scratch = Scratch::new();
    let filler = "x".repeat(700);
    // The second has line ends in its cells, and in the third the first session comes back.
    for (text, last) in [(filler.clone(), 999), (format!("\"{filler}\n\""), 999), (filler, 0)] {
        let row = |row: usize| format!("s{},{row},ann,{},café,{text}\n", row / 50, ["say", "lift"][row % 2]);
        let rows: String = (0..10_000).map(row).collect();
        let table = format!(
            "session,time,actor,action,object,text\n{rows}s{last},1e4,ann,say,café,done\ns{last},soon,ann,lift,,\n"
        );
        let parts = scratch.write("a.bhv", "carry : lift() say() ;").write("a.csv", &table);
        let parts = parts.run("compile -g a.bhv a.csv --format tree");
        let whole = scratch.write("a.csv", gzip(table.as_bytes())).run("compile -g a.bhv a.csv --format tree");
        assert!(parts.out == whole.out && parts.out.contains("carry#24"));
        assert!(
            parts.err == whole.err && parts.err.contains(&format!("a.csv:{}:", table.lines().count())),
            "{}",
            parts.err
        );
    }
}

/// Each refusal must come with 1 GiB of address space.
#[cfg(target_os = "linux")]
#[test]
fn an_input_past_each_limit_is_refused() {
    let deep = |open: &str, inner: &str, close: &str| format!("{}{inner}{}", open.repeat(50_000), close.repeat(50_000));
    let many = |count: usize, each: &dyn Fn(usize) -> String| (0..count).map(each).collect::<String>();
    let block = gzip("ann x\n".repeat(1 << 20).as_bytes());
    let cases: Vec<(&str, Vec<u8>, &str)> = vec![
        ("a.log", format!("ann x\n{}\n", "x".repeat(5 << 20)).into(), "longer than 4 MiB"),
        ("a.log.gz", block.repeat(180), "1024 MiB"),
        ("a.csv", format!("action{}\nx\n", many(5_000, &|column| format!(",c{column}"))).into(), "columns"),
        ("a.jsonl", format!("{{\"action\":\"x\",\"a\":{}}}", deep("[", "", "]")).into(), "recursion limit"),
        ("a.xes", format!("<log>{}</log>", deep("<list>", "", "</list>")).into(), "64 deep"),
        ("a.bhv", format!("t : {} ;", deep("(", "x()", ")")).into(), "64"),
        ("a.bhv", "t : x(){1001} ;".into(), "1000"),
        ("a.bhv", "t : ((x(){1000} y()){1000} z()){1000} ;".into(), "too large"),
        ("a.bhv", format!("t : all(y(){}) ;", many(40, &|verb| format!(", x{verb}()"))).into(), "too large"),
        (
            "a.bhv",
            format!("t : _0 ;{}_40 : x() ;", many(40, &|at| format!("_{at} : _{0} _{0} ;", at + 1))).into(),
            "too long",
        ),
        ("a.bhv", format!("{}t99 : x() ;", many(99, &|at| format!("t{at} : t{} ;", at + 1))).into(), "64"),
        ("a.bhv", format!("t : {};", many(65, &|at| format!("x(f: $v{at}) "))).into(), "64"),
        ("a.bhv", "use \"a.bhv\";".into(), "leads back"),
        ("a.bracket", deep("{a", "", "}").into(), "5000"),
        (
            "a.xml",
            format!("<root><BehaviorTree ID=\"t\">{}</BehaviorTree></root>", deep("<Inverter>", "<A/>", "</Inverter>"))
                .into(),
            "5000",
        ),
        ("a.pddl", format!("(define (domain d) (:action a :effect {}))", deep("(and ", "", ")")).into(), "64"),
    ];
    for (file, bytes, cause) in cases {
        let scratch = Scratch::new();
        scratch.write("rules.bhv", "t : x() ;").write(file, bytes);
        let verb = match file.rsplit('.').next() {
            Some("bhv") => "check",
            Some("bracket" | "xml" | "pddl") => "actions list",
            _ => "compile -g rules.bhv",
        };
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &format!("ulimit -v 1048576; exec \"$0\" {verb} {file}"), env!("CARGO_BIN_EXE_behaviorc")]);
        let ran = shell.env("RAYON_NUM_THREADS", "2").current_dir(scratch.path("")).output().unwrap();
        let message = String::from_utf8_lossy(&ran.stderr);
        assert!(ran.status.code() == Some(1) && message.contains(cause), "{file}, {cause}: {message:.2000}");
    }
}

#[test]
fn the_help_is_a_promise() {
    let (scratch, mut pending, mut transcript) = (Scratch::new(), vec![String::new()], String::new());
    while let Some(command) = pending.pop() {
        let help = scratch.run(&format!("{command} -h")).ok();
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names = listed
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
            .filter(|name| !["", "help"].contains(name));
        pending.extend(names.map(|name| format!("{command} {name}")).collect::<Vec<_>>().into_iter().rev());
        transcript += &format!("$ behaviorc{command} -h\n{help}\n");
    }
    insta::assert_snapshot!(transcript);
}
