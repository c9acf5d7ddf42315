//! `behaviorc actions export`. `xtask/peers/validate.py` holds exports to other tools' rules.

use crate::{Scratch, root, run_in};

/// The export of a file, with each run of white space as one space.
fn exported(file: &str, text: &str, format: &str) -> String {
    let scratch = Scratch::new();
    let export = scratch.write(file, text).run(&format!("actions export {file} --format {format}")).ok();
    export.split_whitespace().collect::<Vec<_>>().join(" ").replace("> <", "><")
}

#[test]
fn a_pack_keeps_its_types_remaps_its_ports_and_ends_its_loops() {
    let run =
        |format| run_in(&root(), &format!("actions export fixtures/actions/exports/chores.bhv --format {format}"), "");
    insta::assert_snapshot!(["xml", "hddl"].map(|format| run(format).ok()).concat());
    assert!(run("xml").err.contains("cannot have `unpack` inside itself"));
}

#[test]
fn a_loop_ends_whatever_its_body() {
    let (a, b) = (r#"<Action ID="a"/>"#, r#"<Action ID="b"/>"#);
    for (rules, body) in [
        ("t : x() (a()? b()?)* ;", format!("<Fallback>{a}{b}</Fallback>")),
        ("t : x() (a()* b()*)* ;", format!("<Fallback>{a}{b}</Fallback>")),
        ("t : x() (a() | b()?)* ;", format!("<Fallback>{a}{b}</Fallback>")),
        ("t : x() (a() b()?)* ;", format!("<Sequence>{a}<ForceSuccess>{b}</ForceSuccess></Sequence>")),
        (
            "action may does sequence(ForceSuccess{\"a\"}); action t does KeepRunningUntilFailure{may};",
            r#"<Sequence><SubTree ID="may"/><AlwaysFailure/></Sequence>"#.to_owned(),
        ),
    ] {
        let xml = exported("a.bhv", rules, "xml");
        assert!(xml.contains(&format!("<KeepRunningUntilFailure>{body}</KeepRunningUntilFailure>")), "{rules}: {xml}");
    }
}

#[test]
fn xml_comes_back_as_it_was() {
    let trees = r#"<BehaviorTree ID="Small"><Cooldown secs="2"><Script code="n := n + 1" _while="n &lt; 3"/></Cooldown></BehaviorTree><BehaviorTree ID="Big-One"><Fallback name="either"><Condition ID="Sees" who="{@foe}"/><Shout words="{=}"/><Sleep msec="20"/><SubTree ID="Small" _autoremap="true"/><AlwaysFailure/></Fallback></BehaviorTree>"#;
    let shout = r#"<Action ID="Shout"><output_port name="words" default="hey">What &amp; how.</output_port></Action>"#;
    let model = format!(r#"<TreeNodesModel>{shout}<Action ID="Sleep"/></TreeNodesModel>"#);
    let xml = exported(
        "a.xml",
        &format!(r#"<root BTCPP_format="4" main_tree_to_execute="Small">{trees}{model}</root>"#),
        "xml",
    );
    let inferred =
        [r#"<Decorator ID="Cooldown"><input_port name="secs"/>"#, r#"<Condition ID="Sees"><input_port name="who"/>"#];
    assert!([trees, shout, r#"execute="Small""#].iter().chain(&inferred).all(|part| xml.contains(part)), "{xml}");
    assert!(!xml.contains(r#"ID="Sleep""#), "{xml}");
}

#[test]
fn version_3_is_written_as_version_4() {
    let old = r#"<root><BehaviorTree ID="A"><SequenceStar><Parallel success_threshold="1"><SubTree ID="B" goal="spot"/></Parallel></SequenceStar></BehaviorTree><BehaviorTree ID="B"><Go to="${goal}"/></BehaviorTree></root>"#;
    let xml = exported("a.xml", old, "xml");
    let parts =
        [r#"<SequenceWithMemory><Parallel success_count="1"><SubTree ID="B" goal="{spot}"/>"#, r#"<Go to="{goal}"/>"#];
    assert!(parts.iter().all(|part| xml.contains(part)), "{xml}");
}

#[test]
fn hddl_keeps_its_names_heads_and_orders() {
    let domain = "(define (domain Deep-Sea) (:types wreck - site Rare-Fish) (:constants Home-Port - site)
        (:predicates (never-used ?f - rare-fish))
        (:task sail-to :parameters (?from ?to - site)) (:task idle :parameters ())
        (:method moor :parameters (?s - site) :task (sail-to ?s ?s) :subtasks ())
        (:method head-home :parameters (?s - site) :task (sail-to ?s home-port)
            :subtasks (and (a (row)) (b (row)) (c (idle)) (d (idle))) :ordering (and (< a c) (< b c) (< b d)))
        (:action row :parameters ()))";
    let hddl = exported("a.hddl", domain, "hddl");
    for part in [
        "(domain Deep-Sea)",
        "wreck - site",
        "Home-Port - site",
        "(never-used ?x1 - Rare-Fish)",
        "(:task idle :parameters ())",
        "(:method moor :parameters (?s - site) :task (sail-to ?s ?s)",
        ":task (sail-to ?s ?home-port) :precondition (and (= ?home-port Home-Port))",
        ":ordering (and (< step-0 step-2) (< step-1 step-2) (< step-1 step-3))",
    ] {
        assert!(hddl.contains(part), "{part} in {hddl}");
    }
    assert_eq!(exported("b.hddl", &hddl, "hddl"), hddl);
}

#[test]
fn every_subtask_of_a_pack_can_be_filled() {
    let pack = "class thing : object; class object : bell;
        action ring(who: agent, what: thing); action call(who: agent, page: servant, it: bell) does sequence(ring(page, it), \"wait\"(who));";
    let hddl = exported("a.bhv", pack, "hddl");
    let parts = ["bell - thing", "(:action ring :parameters (?who - object ?what - thing)", "(wait ?who)"];
    assert!(parts.iter().all(|part| hddl.contains(part)), "{hddl}");

    let domain = "(define (domain d) (:types b - a) (:task t :parameters (?x - a))
        (:method m :parameters (?x - a) :task (t ?x) :constraints (sortof ?x - b) :subtasks ()))";
    let hddl = exported("a.hddl", domain, "hddl");
    assert!(hddl.contains("(:method m :parameters (?x - b)") && !hddl.contains("sortof"), "{hddl}");
}

#[test]
fn every_alternative_can_be_reached_and_every_call_finds_its_tree() {
    let xml = exported("a.bhv", "t : a() (b()? | c()) ;", "xml");
    assert!(xml.contains(r#"<Fallback><Action ID="c"/><ForceSuccess>"#), "{xml}");
    let trees =
        r#"<BehaviorTree ID="go"><SubTree ID="Go"/></BehaviorTree><BehaviorTree ID="Go"><Walk/></BehaviorTree>"#;
    let xml = exported("a.xml", &format!(r#"<root BTCPP_format="4">{trees}</root>"#), "xml");
    assert!(xml.contains(r#"<SubTree ID="Go_2"/></BehaviorTree><BehaviorTree ID="Go_2">"#), "{xml}");
}
