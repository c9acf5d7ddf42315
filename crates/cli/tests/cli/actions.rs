//! `behaviorc actions`, on the prison and on other tools' files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{Scratch, root, run_in, skip};

fn actions(line: &str) -> String {
    run_in(&root(), &format!("actions {line}"), "").ok()
}

fn measures(line: &str) -> Value {
    serde_json::from_str(&actions(&format!("{line} --format json"))).expect("JSON")
}

#[test]
fn the_prison_has_the_papers_actions_and_objects() {
    insta::assert_snapshot!(actions("list grammars/prison"));
    assert_eq!(
        actions("list grammars/prison --format objects-dot")
            .lines()
            .filter(|line| line.ends_with("\";") && !line.contains("->"))
            .count(),
        31
    );
}

#[test]
fn draw_and_call_are_interchangeable() {
    assert_eq!(actions("compare grammars/prison --groups"), "1 group of interchangeable actions\n  draw, call\n");
}

#[test]
fn comparisons_read_well() {
    let lines = [
        "--top 6",
        "--near exchange --top 3",
        "--between trap_guards_alarm sound_alarm --expand",
        "--between exchange steal_key",
        "--complex --format csv",
    ];
    insta::assert_snapshot!(
        lines.map(|line| format!("$ {line}\n{}", actions(&format!("compare grammars/prison {line}")))).join("\n")
    );
}

#[test]
fn table_2_in_the_docs_is_what_the_tools_give() {
    let taxonomies = [
        "generalize grammars/prison",
        "generalize grammars/prison/matching/objects.bhv",
        "generalize grammars/prison/matching/conditions.bhv",
        "organize grammars/prison --strategy nest",
        "organize grammars/prison",
    ];
    let page = std::fs::read_to_string(root().join("docs/actions.md")).unwrap();
    for (component, label) in [("objects", "objects"), ("condition-assertions", "conditions and assertions")] {
        let all = taxonomies.map(|line| measures(&format!("{line} --component {component}")));
        for (key, equation) in [("eq4", 4), ("eq6", 6)] {
            let row = page.lines().find(|line| line.starts_with(&format!("| {label}, Eq. {equation} |"))).unwrap();
            let printed: Vec<&str> = row.split('|').skip(2).filter_map(|cell| cell.split_whitespace().next()).collect();
            assert_eq!(
                printed,
                all.clone().map(|measures| format!("{:.0}%", 100.0 * measures[key].as_f64().unwrap())),
                "{row}"
            );
        }
    }
}

#[test]
fn the_matching_taxonomies_are_those_of_exact_matching() {
    for (file, component) in [("objects", "objects"), ("conditions", "condition-assertions")] {
        let by_hand = measures(&format!("generalize grammars/prison/matching/{file}.bhv --component {component}"));
        assert_eq!(by_hand, measures(&format!("organize grammars/prison --strategy exact --component {component}")));
    }
}

#[test]
fn a_generalized_pack_keeps_its_rules_and_recognizes_the_same_tasks() {
    let scratch = Scratch::new();
    let prison = root().join("grammars/prison").display().to_string().replace('\\', "/");
    scratch.write("pack/a.bhv", format!("use \"{prison}\";\n// Kept.\nbreakout : steal_key exchange ;"));
    scratch.write(
        "a.log",
        "ann approach guard#1\nann take key#1 guard#1\nann approach prisoner#2\nann give key#1 prisoner#2\n",
    );
    scratch.run("actions organize pack -o organized.bhv").ok();
    assert!(scratch.read("organized.bhv").contains("// Kept.\nbreakout"));
    let tree = scratch.run("compile -g pack a.log").ok();
    assert!(tree.contains("breakout#1") && tree.contains("0 set aside"), "{tree}");
    assert_eq!(scratch.run("compile -g organized.bhv a.log").ok(), tree);
}

#[test]
fn other_tools_files_are_read_and_can_be_written_as_a_pack() {
    let mut transcript = String::new();
    for file in ["trees", "planning/courier.hddl", "planning/vault.pddl", "shapes.bracket"] {
        let ran = run_in(&root(), &format!("actions list fixtures/actions/{file} --format bhv"), "");
        transcript += &format!("=== {file}\n{}{}\n", ran.err, ran.out);
        let pack = ran.ok();
        assert_eq!(Scratch::new().write("a.bhv", &pack).run("actions list a.bhv --format bhv").ok(), pack);
    }
    insta::assert_snapshot!(transcript.replace('\\', "/"));
}

#[test]
fn distances_do_not_depend_on_the_number_of_threads() {
    let [one, three] = [1, 3].map(|threads| {
        actions(&format!("compare fixtures/actions grammars/prison --expand --format csv --threads {threads}"))
    });
    assert!(one.starts_with("a,b,distance,similarity\n") && one == three);
}

#[test]
fn names_stay_text_in_pictures_and_tables() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", r#"action "=<b>\"x\""; action y is "=<b>\"x\"";"#);
    assert!(scratch.run("actions compare a.bhv --format svg").ok().contains(">=&lt;b&gt;&quot;x&quot;<"));
    assert!(scratch.run("actions list a.bhv --format csv").ok().contains("\n\"'=<b>"));
    assert!(scratch.run("actions list a.bhv --format dot").ok().contains(r#""=<b>\"x\"" -> "y";"#));
}

#[test]
fn a_tree_past_the_limit_is_refused_and_the_rest_are_read() {
    let scratch = Scratch::new();
    let chain = |nodes: usize| "{a".repeat(nodes) + &"}".repeat(nodes);
    let ran = scratch
        .write("a.bracket", [5001, 5000, 4990].map(chain).join("\n"))
        .run("actions compare a.bracket --metric shape --format csv");
    assert!(ran.out.contains("\n2,3,10,"), "{}", ran.out);
    assert!(ran.refused().contains("the behavior of `1` has more than 5000 nodes"));
}

#[test]
fn wordnet_gives_a_taxonomy_and_a_choice_of_senses() {
    let missing =
        run_in(&root(), "actions organize grammars/prison --strategy wordnet --wordnet nowhere", "").refused();
    assert!(missing.contains("apt install wordnet-base"), "{missing}");
    if !Path::new("/usr/share/wordnet/data.verb").exists() {
        return skip("WordNet is not installed");
    }
    let scratch = Scratch::new();
    scratch.write(
        "a.bhv",
        "action stroll(who: agent); action march(who: agent); action draw(who: agent, gate: cell_door);",
    );
    let organized =
        |flags: &str| scratch.run(&format!("actions organize a.bhv --strategy wordnet --format bhv {flags}")).ok();
    assert!(
        organized("").contains("action stroll is walk") && organized("").contains("class door : cell_door;"),
        "{}",
        organized("")
    );
    assert!(organized("--sense draw=amble").contains("action draw is amble"), "{}", organized("--sense draw=amble"));
    assert!(
        scratch.run("actions organize a.bhv --strategy wordnet --sense stroll=9").refused().contains("senses 1 to 1")
    );

    scratch.write("b.bhv", "action gave(a: knives, b: boxes); action hurried(a: guardsmen); action gave_up(a: glass);");
    let senses = scratch.run("actions organize b.bhv --strategy wordnet --list-senses").ok();
    for found in
        ["verb give)", "verb hurry)", "verb give_up)", "noun knife)", "noun box)", "noun guardsman)", "noun glass)"]
    {
        assert!(senses.contains(found), "{found} in {senses}");
    }
}

#[test]
fn actions_whose_behaviors_differ_are_never_interchangeable() {
    let scratch = Scratch::new();
    scratch.write(
        "a.bhv",
        "action hand(who: agent, x: item, y: item) requires has(who, x); action bow(who: agent);
        action swap(who: agent, x: item, y: item) does sequence(hand(who, x, y), bow(who));
        action trade(me: agent, a: item, b: item) does sequence(hand(me, a, b), bow(me));
        action backwards(who: agent, x: item, y: item) does sequence(hand(who, y, x), bow(who));
        action either(who: agent, x: item, y: item) does selector(hand(who, x, y), bow(who));
        action bare(who: agent, x: item, y: item); action blank(who: agent, x: item, y: item);",
    );
    for flags in ["", "--metric components", "--metric shape", "--metric names", "--metric full"] {
        let groups = scratch.run(&format!("actions compare a.bhv --groups {flags}")).ok();
        assert_eq!(groups, "1 group of interchangeable actions\n  swap, trade\n", "{flags}");
    }
}

#[test]
fn real_libraries_load_and_have_the_published_distances() {
    let Some(data) = std::env::var_os("BEHAVIORC_ACTIONS").map(PathBuf::from) else {
        return skip("BEHAVIORC_ACTIONS does not name the real action libraries");
    };
    let sum = |csv: String| {
        csv.lines().skip(1).map(|row| row.split(',').nth(2).unwrap().parse::<f64>().unwrap()).sum::<f64>()
    };
    assert_eq!(
        sum(run_in(&data, "actions compare tree-distance/real-trees.bracket --metric shape --format csv", "").ok()),
        3_426_993.0
    );
    let cases = std::fs::read_to_string(data.join("tree-distance/cases.txt")).unwrap();
    let lines: Vec<&str> = cases.lines().filter(|line| !line.starts_with('#') && !line.is_empty()).collect();
    assert_eq!(lines.len(), 3 * 81);
    for case in lines.chunks(3) {
        let csv = Scratch::new()
            .write("a.bracket", case[..2].join("\n"))
            .run("actions compare a.bracket --metric shape --format csv")
            .ok();
        assert_eq!(sum(csv), case[2].parse::<f64>().unwrap(), "{case:?}");
    }
    let refusals = run_in(&data, "actions list behavior-trees hddl pddl", "").refused();
    assert_eq!([refusals.matches("error: ").count(), refusals.matches("does not match").count()], [2, 2], "{refusals}");
}
