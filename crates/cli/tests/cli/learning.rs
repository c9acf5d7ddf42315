//! `behaviorc lexicon`, `learn`, `label`, `eval` and `agree`

use serde_json::Value;

use crate::{Scratch, root, run_in};

/// Two cooks at once in each of `sessions` sessions: one makes tea and one toast, for a breakfast, and a cat walks by.
fn kitchen(sessions: usize) -> String {
    let mut log = String::new();
    for session in 0..sessions {
        let tea = ["fill kettle @ breakfast/tea", "heat kettle @ breakfast/tea", "pour cup @ breakfast/tea"]
            .map(|step| format!("ann {step}"));
        let toast = ["slice bread @ breakfast/toast", "heat bread @ breakfast/toast", "spread jam @ breakfast/toast"]
            .map(|step| format!("bob {step}"));
        let mut lines: Vec<String> =
            tea.into_iter().zip(toast).flat_map(|(a, b)| if session % 2 == 0 { [a, b] } else { [b, a] }).collect();
        lines.insert(session % 6, "cat sniff jam".to_owned());
        log += &format!("session s{session}\n{}\n", lines.join("\n"));
    }
    log
}

const MORNING: &str =
    "bob slice bread\nann fill kettle\nann heat kettle\ncat sniff jam\nbob heat bread\nbob spread jam\nann pour cup\n";

fn tasks(scratch: &Scratch, pack: &str) -> Vec<String> {
    let table = scratch.run(&format!("compile -g {pack} test.log --format csv")).ok();
    table
        .lines()
        .skip(1)
        .map(|row| row.rsplit(',').next().unwrap_or_default().replace(|c: char| c == '#' || c.is_ascii_digit(), ""))
        .collect()
}

fn learned_kitchen(flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("train.log", kitchen(12))
        .write("test.log", MORNING)
        .run(&format!("learn train.log -o pack {flags}"))
        .ok();
    scratch
}

fn measures(ran: crate::Ran) -> Vec<Value> {
    ran.ok().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

#[test]
fn a_learned_pack_reads_an_order_that_it_never_saw() {
    let scratch = learned_kitchen("");
    insta::assert_snapshot!(scratch.read("pack/learned.bhv"));
    let (tea, toast) = ("breakfast/tea", "breakfast/toast");
    assert_eq!(tasks(&scratch, "pack"), [toast, tea, tea, "", toast, toast, tea]);
}

#[test]
fn exact_rules_are_the_sequences_seen_and_replace_any_weights() {
    let scratch = learned_kitchen("");
    scratch.run("learn train.log -o pack --exact").ok();
    insta::assert_snapshot!(scratch.read("pack/learned.bhv"));
    assert!(!scratch.path("pack/weights.bin").exists());
    for engine in ["search", "run"] {
        let scores = measures(scratch.run(&format!("eval train.log -g pack --engine {engine} --format jsonl")));
        assert!(scores.len() == 2 && scores.iter().all(|level| level["instance_f1"] == 1.0), "{engine}: {scores:?}");
    }
}

#[test]
fn the_same_logs_give_the_same_pack_on_any_threads() {
    let scratch = learned_kitchen("--threads 1");
    scratch.run("learn train.log -o again --threads 4").ok();
    for file in ["learned.bhv", "weights.bin"] {
        let [first, second] = ["pack", "again"].map(|pack| std::fs::read(scratch.path(pack).join(file)).unwrap());
        assert!(first == second, "{file}");
    }
}

#[test]
fn edits_to_learned_rules_take_effect_and_are_never_overwritten() {
    let scratch = learned_kitchen("");
    let edited = scratch.read("pack/learned.bhv").replace("pour(", "sip(") + "prowl : sniff() ;\n";
    scratch.write("pack/learned.bhv", &edited);
    let found = tasks(&scratch, "pack");
    assert_eq!([&found[3], &found[6]], ["prowl", ""]);
    assert!(scratch.run("check pack").err.contains("`prowl` has no weights"));
    assert!(scratch.run("learn train.log -o pack").refused().contains("written or edited by hand"));
    scratch.run("learn train.log -g pack").ok();
    assert_eq!(scratch.read("pack/learned.bhv"), edited);
}

#[test]
fn weights_choose_between_hand_written_rules_that_tie() {
    let scratch = Scratch::new();
    let rules = "toast : _(object: $o) heat(object: $o) ;\ntea : _(object: $o) heat(object: $o) ;\n";
    scratch
        .write("rules/a.bhv", rules)
        .write("train.log", kitchen(12))
        .write("test.log", "ann fill kettle\nann heat kettle\n");
    assert_eq!(tasks(&scratch, "rules"), ["toast", "toast"]);
    assert!(scratch.run("learn train.log -o rules").refused().contains("already has rules"));
    assert!(scratch.run("learn train.log -g rules -o out/fitted").err.contains("no rule for `breakfast`"));
    assert_eq!(tasks(&scratch, "out/fitted"), ["tea", "tea"]);
    assert_eq!(scratch.path("rules").read_dir().unwrap().count(), 1);
}

#[test]
fn a_given_pack_keeps_its_rules_and_settings_and_gains_the_tasks_that_it_lacks() {
    let scratch = Scratch::new();
    let rules = "tea : fill() heat(object: kettle) pour() ;\n";
    scratch.write("rules/a.bhv", rules).write("rules/pack.toml", "[search]\nbeam = 16\n");
    scratch.write("train.log", kitchen(12)).write("test.log", MORNING);
    let (tea, toast) = ("breakfast/tea", "breakfast/toast");
    for (flags, pack) in [("-o new", "new"), ("", "rules"), ("", "rules")] {
        scratch.run(&format!("learn train.log -g rules {flags}")).ok();
        assert_eq!(tasks(&scratch, pack), [toast, tea, tea, "", toast, toast, tea]);
        assert_eq!(scratch.read(&format!("{pack}/learned.bhv")).matches("\ntoast").count(), 1);
        assert_eq!(scratch.read(&format!("{pack}/pack.toml")), "[search]\nbeam = 16\n");
    }
    assert_eq!(scratch.read("rules/a.bhv"), rules);
    assert!(scratch.run("learn train.log -o rules").refused().contains("written or edited by hand"));
}

#[test]
fn learning_from_a_pack_never_leaves_one_that_does_not_load() {
    let scratch = Scratch::new();
    scratch.write("a.log", "ann x @ one#1\n").write("b.log", "ann x @ all#1/one#2\nann y @ all#1/two#3\n");
    scratch.run("learn a.log -o first").ok();
    scratch.run("learn b.log -g first -o second").ok();
    assert!(scratch.run("learn b.log -g second -o first").refused().contains("uses the rules in"));

    let layered = scratch.read("first/learned.bhv") + "layer mine;\nspree : x(){2,} ;\n";
    scratch.write("first/learned.bhv", layered).run("learn b.log -g first").ok();
    scratch.run("check first").ok();
    scratch.write("timed.bhv", "one gap 1s : x()+ ;");
    assert!(scratch.run("learn a.log -g timed.bhv -o third").refused().contains("has no times"));
}

#[test]
fn exact_rules_tell_overlap_from_containment() {
    let scratch = Scratch::new();
    let overlap = "session one\nw a @ p#1/x#1\nw c @ p#1/y#2\nw b @ p#1/x#1\nw d @ p#1/y#2\n";
    let containment = "session two\nw a @ q#1/x#1\nw c @ q#1/y#2\nw d @ q#1/y#2\nw b @ q#1/x#1\n";
    scratch.write("train.log", [overlap, containment].concat()).run("learn train.log -o pack --exact").ok();
    let scores = measures(scratch.run("eval train.log -g pack --format jsonl"));
    assert_eq!(scores[1]["event_accuracy"], 1.0, "{}", scratch.read("pack/learned.bhv"));
}

#[test]
fn noise_may_have_a_number() {
    let scratch = Scratch::new();
    scratch.write("train.csv", "action,task\na,t#1\nb,t#1\nc,other#2\na,t#3\nb,t#3\nc,OTHER #4\n");
    scratch.write("test.log", "w a\nw c\nw b\n").run("learn train.csv -o pack").ok();
    assert_eq!(tasks(&scratch, "pack"), ["t", "", "t"]);
}

#[test]
fn odd_labels_and_unseen_events_get_a_sensible_result() {
    let scratch = Scratch::new();
    let log = "action,object,task\nfill up,\"a \"\"pot\"\"\",Make Tea #1\n_,then,all#2\n飲む,茶,飲茶\nx,,_hidden\n";
    let learned = scratch.write("train.csv", log).run("learn train.csv -o pack");
    assert!(learned.err.contains("4 tasks seen only once"), "{learned:?}");
    assert_eq!(measures(scratch.run("eval train.csv -g pack --format jsonl"))[0]["event_accuracy"], 1.0);
    scratch.write("test.log", "ann never seen\nann 飲む 茶\n");
    assert_eq!(tasks(&scratch, "pack"), ["", "飲茶"]);
}

#[test]
fn what_is_missing_is_named() {
    let scratch = learned_kitchen("");
    scratch
        .write("one.log", kitchen(1))
        .write("loop.log", "ann x @ a#1/a#2\n")
        .write("bad.log", "ann x @ a\nann\n")
        .write("hash.log", "ann x @ a#b#1\n");
    scratch.write("other.bhv", "token tea = x() ;\nunrelated : tea ;");
    let lines = [
        "learn test.log -o new",
        "learn loop.log -o new",
        "learn hash.log -o new",
        "learn bad.log -o new",
        "learn train.log -o new.bhv",
        "learn train.log -g other.bhv -o new",
        "eval test.log",
        "eval one.log",
        "label -g pack test.log",
        "agree one.log test.log",
        "agree test.log test.log",
    ];
    insta::assert_snapshot!(lines.map(|line| format!("$ {line}\n{}", scratch.run(line).refused())).join("\n"));
    assert!(!scratch.path("new").exists());
}

#[test]
fn damaged_or_newer_weights_are_refused() {
    let scratch = learned_kitchen("");
    let bytes = std::fs::read(scratch.path("pack/weights.bin")).unwrap();
    let changed = |at: usize| [&bytes[..at], &[bytes[at] ^ 1], &bytes[at + 1..]].concat();
    let damages = [
        (changed(8), "version 3"),
        (changed(40), "damaged"),
        (bytes[..bytes.len() / 2].to_vec(), "cut short"),
        (changed(0), "not written by"),
    ];
    for (bytes, cause) in damages {
        assert!(scratch.write("pack/weights.bin", bytes).run("check pack").refused().contains(cause), "{cause}");
    }
}

#[test]
fn acts_are_learned_in_any_script_and_from_what_came_before() {
    let scratch = Scratch::new();
    let talk =
        "ann,ビールをください,order:beer\nbob,はい,agree\nann,玉ねぎはある？,ask:onion\nbob,はい,answer\n".repeat(5);
    scratch.write("chat.csv", format!("actor,text,act\n{talk}")).run("learn chat.csv -o pack").ok();
    scratch
        .write("new.csv", "actor,text,act\nann,玉ねぎある？,wrong\nbob,はい,\nann,ビール！,\nbob,はい,\nann,qwxz,\n");
    let table = scratch.run("label -g pack new.csv").ok();
    let acts: Vec<_> = table.lines().filter_map(|row| row.split(',').nth(2)).collect();
    assert_eq!(acts, ["act", "ask:onion", "answer", "order:beer", "agree", "OTHER"]);
}

#[test]
fn a_given_classifier_is_replaced_only_by_a_better_one() {
    let scratch = Scratch::new();
    let chat = |lines: &str, count| format!("actor,text,act\n{}", lines.repeat(count));
    scratch.write("many.csv", chat("ann,a beer please,order\nbob,sure,agree\nann,any onions?,ask\n", 20));
    scratch.write("few.csv", chat("ann,a beer please,order\nbob,sure,agree\n", 30));
    scratch.write("new.csv", chat("ann,a beer please,order\nbob,so long,leave\n", 30));
    scratch.run("learn many.csv -o pack").ok();
    let first = scratch.bytes("pack/acts.bin");
    for (log, is_kept) in [("few.csv", true), ("new.csv", false)] {
        scratch.run(&format!("learn {log} -g pack")).ok();
        assert_eq!(scratch.bytes("pack/acts.bin") == first, is_kept, "{log}");
    }
}

#[test]
fn the_restaurant_pack_understands_chat_that_has_no_act() {
    let log = "0 waitress say \"ready to order?\"\n3 customer say \"i would like the salmon please\"\n6 waitress say \"coming right up\"\n";
    let tree = run_in(&root(), "compile -g grammars/restaurant -", log).ok();
    assert!(
        tree.contains("c_orders_food#1") && tree.contains("directive:bring:food") && !tree.contains("noise"),
        "{tree}"
    );
}

#[test]
fn cross_validation_reports_the_papers_measures() {
    let scratch = Scratch::new();
    insta::assert_snapshot!(scratch.write("train.log", kitchen(12)).run("eval train.log --folds 3").ok());
}

#[test]
fn the_measures_have_their_textbook_values() {
    // Truly: t#1 has three events, t#2 one, and one is noise. Found: t has the first two events, and another the last two.
    let scratch = Scratch::new();
    scratch.write("a.bhv", "t : a() b() ;").write("a.csv", "action,task\na,t#1\nb,t#1\nc,t#1\na,t#2\nb,\nc,?\n");
    let scores = &measures(scratch.run("eval a.csv -g a.bhv --format jsonl"))[0];
    let values = ["events", "event_accuracy", "instance_recall", "instance_f1", "other_precision", "other_recall"]
        .map(|key| scores[key].as_f64());
    assert_eq!(values, [5.0, 0.6, 1.0, 0.5, 0.0, 0.0].map(Some));
    // 20 and 15 alike, 5 and 10 not: 0.7 observed and 0.5 by chance.
    let table = |tasks: [&str; 4]| {
        [20, 5, 10, 15]
            .iter()
            .zip(tasks)
            .fold("action,task\n".to_owned(), |table, (rows, task)| table + &format!("x,{task}\n").repeat(*rows))
    };
    scratch.write("p.csv", table(["yes", "yes", "", ""])).write("q.csv", table(["yes", "", "yes", ""]));
    assert!(
        scratch
            .run("agree p.csv q.csv")
            .ok()
            .starts_with("tasks at level 1: kappa 0.4000, with 0.7000 of 50 events alike")
    );
}

#[test]
fn the_lexicon_clusters_objects_by_what_is_done_to_them() {
    let scratch = Scratch::new();
    let deeds = "ann sit chair\nann sit stool\nann eat pie\nann eat soup\nbob serve pie\nbob serve soup\n".repeat(4);
    scratch
        .write("a.log", format!("pie on=counter\n{deeds}ann eat chair\nann sit chair\nann sit chair\nann sit chair\n"));
    insta::assert_snapshot!(
        ["text", "csv"].map(|format| scratch.run(&format!("lexicon a.log --format {format}")).ok()).join("\n")
    );
    assert!(!scratch.run("lexicon a.log --threshold 0.05").ok().contains("chair, stool"));
    scratch.run("lexicon a.log --format bhv -o classes.bhv").ok();
    assert_eq!(scratch.run("check classes.bhv").err, "");
}
