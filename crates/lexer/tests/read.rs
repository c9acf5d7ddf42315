//! Logs as people save them give the same events as clean ones.

use behaviorc_lexer::{Lexicon, Log, Options, Token};
use proptest::prelude::*;

fn read(file: &str, bytes: impl AsRef<[u8]>) -> Log {
    Log::read(file, bytes.as_ref(), &Options::default())
}

/// A line an event: its session, time, verb, and its fields in order of name.
fn events(log: &Log) -> Vec<String> {
    let mut lines = Vec::new();
    for session in &log.sessions {
        for event in &session.events {
            let mut fields: Vec<_> = event
                .fields()
                .iter()
                .map(|(name, value)| format!("{}={value}", name.as_str().to_lowercase()))
                .collect();
            fields.sort();
            lines.push(format!("{} {} {} {}", session.name, event.time, event.action, fields.join(" ")));
        }
    }
    lines
}

const CLEAN: &str = "time,actor,action,object,text\n1.5,zoë,lift,crate#1,\n2,ann,say,,\"well, \"\"hi\"\"\nthere\"\n";

#[test]
fn every_format_and_dialect_gives_the_same_events() {
    let expected = ["a 1.5 lift actor=zoë object=crate#1", "a 2 say actor=ann text=well, \"hi\"\nthere"];
    let quoted = "\"well, \"\"hi\"\"\nthere\"";
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: Vec<(&str, Vec<u8>)> = vec![
        ("a.csv", CLEAN.into()),
        ("a.txt", CLEAN.into()),
        ("a.csv", utf16[2..].to_vec()),
        ("a.csv", utf16),
        ("a.csv", CLEAN.chars().map(|c| c as u8).collect()),
        ("a.csv", CLEAN.replace('\n', "\r\n").into()),
        ("a.csv", CLEAN.replace('\n', "\r").into()),
        ("a.csv", format!("Export of Monday\n\n{CLEAN},,,,\n\n").into()),
        (
            "a.csv",
            format!("\u{feff}sep=;\nTIME; Actor ;Action;Object;Text;\n2;ann;;;{quoted};\n1,5; zoë ;lift;crate#1\n")
                .into(),
        ),
        (
            "a.tsv",
            format!("time\tactor\taction\tobject\ttext\n0:01.5\tzoë\tlift\tcrate#1\n0:02\tann\tsay\t\t{quoted}").into(),
        ),
        ("dir/a.log", "// two events\n1.5 zoë lift crate#1 // here\n2 ann say \"well, \\\"hi\\\"\\nthere\"\n".into()),
        (
            "a.jsonl",
            concat!(
                r#"{"time": 1.5, "actor": "zoë", "action": "lift", "object": "crate#1", "text": null}"#,
                "\n\n",
                r#"{"time": "2", "actor": "ann", "text": "well, \"hi\"\nthere"}"#
            )
            .into(),
        ),
    ];
    for (file, bytes) in variants {
        let log = read(file, &bytes);
        assert_eq!(events(&log), expected, "{}", String::from_utf8_lossy(&bytes));
        assert!(log.diagnostics.iter().all(|diagnostic| !diagnostic.is_error()), "{:?}", log.diagnostics);
    }
}

#[test]
fn state_gives_preconditions_and_timely_effects() {
    let text = "0 pie#1 on=counter shape=whole\n\
                5 ann pick_up pie#1\n5 pie#1 on=none\n5.5 bell#1 rung=yes\n9 pie#1 shape=cold\n\
                10 ann eat pie#1\n11 ann eat pie#2\n";
    let log = read("s.log", text);
    assert_eq!(
        events(&log),
        [
            "s 5 pick_up actor=ann object=pie#1 post.bell.rung=yes post.on=none post.shape=whole pre.on=counter pre.shape=whole",
            "s 10 eat actor=ann object=pie#1 post.on=none post.shape=cold pre.on=none pre.shape=cold",
            "s 11 eat actor=ann object=pie#2",
        ]
    );
    let token = Token::of(&log.sessions[0].events[0]).to_string();
    assert_eq!(token, "ann pick_up pie [on=counter shape=whole] -> [bell.rung=yes on=none]");
}

#[test]
fn the_lexicon_ignores_identity_and_wording() {
    let log =
        read("s.log", "a#1 eat pie#1\nb say \"hi\" act=greet\na#2 eat pie#2\nb say \"yo\" act=greet\na eat cake\n");
    let mut lexicon = Lexicon::default();
    let numbers: Vec<_> = log.sessions[0].events.iter().map(|event| lexicon.intern(Token::of(event))).collect();
    assert_eq!(numbers, [0, 1, 0, 1, 2]);
    assert_eq!(lexicon.tokens().map(|(_, count)| count).collect::<Vec<_>>(), [2, 2, 1]);
}

#[test]
fn mixed_sessions_are_parted_and_labels_are_not_fields() {
    let log = read("m.csv", "session,fold,action,object,object_id,task\nx,1,a,cup,7,t#1\ny,2,b,,,\nx,1,c,,,?\n");
    assert_eq!(events(&log), ["x 1 a object=cup#7 object_id=7", "x 2 c ", "y 1 b "]);
    assert_eq!(log.sessions[0].rows, [0, 2]);
    assert_eq!(log.sessions[1].fold.as_deref(), Some("2"));
}

#[test]
fn a_bad_row_is_reported_and_takes_no_other_with_it() {
    let log = read("b.csv", "time,action,text\n1,a,\"oops\n2,b,\nsoon,c,\n4,d,,extra\n5,,\n6,e,\"fine\"\n");
    assert_eq!(events(&log), ["b 2 b ", "b 6 e text=fine"]);
    assert_eq!(log.refused, [0, 2, 3, 4]);
    assert_eq!(log.diagnostics.iter().map(|d| d.place.as_ref().unwrap().line).collect::<Vec<_>>(), [2, 4, 5, 6]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_read_or_refused_row_by_row(
        file in prop::sample::select(vec!["f.csv", "f.log", "f.jsonl", "f"]),
        header in prop::sample::select(vec!["", "time,action,text\n", "action;time\n"]),
        pieces in prop::collection::vec(prop::sample::select(vec![
            "\n", "\r", "\"", ",", ";", " ", "=", "@", "\\", "//", "{", "}", ":", "1", "é", "say", "session", "\"action\"", "\u{feff}",
        ]), 0..40),
    ) {
        let log = read(file, format!("{header}{}", pieces.concat()));
        let events: usize = log.sessions.iter().map(|session| session.events.len()).sum();
        prop_assert!(events + log.refused.len() <= log.table.row_count());
        prop_assert!(log.refused.len() <= log.diagnostics.len());
        for place in log.diagnostics.iter().filter_map(|diagnostic| diagnostic.place.as_ref()) {
            prop_assert!(place.source.get(place.span.clone()).is_some());
        }
    }
}

#[test]
fn quotes_that_are_only_text_are_kept() {
    assert_eq!(events(&read("q.tsv", "action\ttext\nsay\t\"hi\" he said\n")), ["q 1 say text=\"hi\" he said"]);
}

#[test]
fn a_log_line_may_bracket_its_time_or_name_its_action() {
    assert_eq!(
        events(&read("l.log", "[1.5] ann jump\n2 bob action=duck\n")),
        ["l 1.5 jump actor=ann", "l 2 duck actor=bob"]
    );
}
