//! `behaviorc actions plan`. `xtask/peers/validate.py` has another tool check its plans.

use crate::Scratch;

#[test]
fn a_goal_out_of_reach_is_named() {
    let scratch = Scratch::new();
    let lamp = "action on(a: agent) asserts lit, not dark;\naction off(a: agent) asserts dark, not lit;\n";
    for (goals, cause) in [("lit, warm", "nothing can bring about `warm`"), ("lit, dark", "there is no plan")] {
        scratch.write("a.bhv", format!("{lamp}scene s(ann: agent) wants {goals};"));
        let message = scratch.run("actions plan a.bhv --budget 50").refused();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_pddl_problem_is_planned_with_its_constants_or_refused() {
    let scratch = Scratch::new();
    let plan = |action: &str, problem: &str| {
        scratch.write("d.pddl", format!("(define (domain d) (:types room yard) (:constants home - room) {action})"));
        scratch.write("p.pddl", format!("(define (problem p) (:objects lawn - yard hall - room) {problem})"));
        scratch.run("actions plan d.pddl p.pddl --plans 1")
    };
    let go = "(:action go :parameters (?to - (either room yard)) :effect (at ?to))";
    assert!(plan(go, "(:goal (at home))").ok().contains("go(home)"));
    assert!(plan(go, "(:goal (at lawn))").ok().contains("go(lawn)"));
    assert!(plan(go, "(:htn :subtasks (go home))").refused().contains("no goals"));
    let rest = "(:action rest :precondition (forall (?r - room) (clean ?r)) :effect (done))";
    assert!(plan(rest, "(:init (clean hall)) (:goal (done))").refused().contains("nothing can bring about"));
    let bake = "(:durative-action bake :duration (= ?duration 5) :effect (at end (done)))";
    assert!(plan(bake, "(:goal (done))").refused().contains("durative"));
}

/// The plan's steps in order of their names, or the error's first line.
fn outcome(domain: &str, problem: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("d.pddl", format!("(define (domain d) {domain})"));
    scratch.write("p.pddl", format!("(define (problem p) (:domain d) {problem})"));
    let ran = scratch.run("actions plan d.pddl p.pddl --plans 1");
    if let Some(error) = ran.err.lines().find(|line| line.starts_with("error")) {
        assert_eq!((ran.status, &*ran.out), (Some(1), ""));
        return error.to_owned();
    }
    let mut steps: Vec<&str> = ran.out.lines().skip(1).map(|line| &line[6..]).collect();
    steps.sort_unstable();
    steps.join(" ")
}

#[test]
fn each_feature_is_honoured_wherever_it_stands() {
    let feed = "(:types cat dog hen) (:action feed :parameters (?a) :effect (fed ?a))";
    let pets = "(:objects tom - cat rex - dog meg - hen)";
    let all_fed = "(forall (?a - (either cat dog)) (fed ?a))";
    let tools =
        "(:action dig :parameters (?t - spade) :effect (dug)) (:action hit :parameters (?t - club) :effect (won))";
    let toll = "(:action ride :parameters (?to) :effect (and (gone) (increase (total-cost) (toll ?to))))";
    for (domain, problem, plan) in [
        (feed, &*format!("{pets} (:goal {all_fed})"), "feed(rex) feed(tom)"),
        (
            &format!("{feed} (:action nap :precondition {all_fed} :effect (rested))"),
            &format!("{pets} (:goal (rested))"),
            "feed(rex) feed(tom) nap",
        ),
        (
            &format!("(:types shovel - spade shovel - club) {tools}"),
            "(:objects s - shovel) (:goal (and (dug) (won)))",
            "dig(s) hit(s)",
        ),
        (
            &format!("(:types spade club) {tools}"),
            "(:objects s - (either spade club)) (:goal (dug)) (:goal (won))",
            "dig(s) hit(s)",
        ),
        (
            "(:types a b a_or_b) (:action use :parameters (?x - a_or_b) :effect (used))",
            "(:objects one - a two - a_or_b) (:goal (used))",
            "use(two)",
        ),
        (
            "(:types agent spot) (:action hop :parameters (?a - agent ?x ?y - spot) :precondition (on ?a ?x) :effect (on ?y ?y))",
            "(:objects kit - agent mat - spot) (:init (on kit mat)) (:goal (on mat mat))",
            "hop(kit, mat, mat)",
        ),
        (
            "(:action give :parameters (?a ?b) :effect (assign ?a ?b))",
            "(:objects x y) (:goal (assign x y))",
            "give(x, y)",
        ),
        (toll, "(:objects a b c) (:init (= (toll b) 2)) (:goal (gone)) (:metric minimize (total-cost))", "ride(b)"),
    ] {
        assert_eq!(outcome(domain, problem), plan, "{domain} {problem}");
    }
}

#[test]
fn what_is_not_honoured_is_refused_by_name() {
    let win = "(:action win :effect (won))";
    let with = |more: &str| format!("{win} {more}");
    let needing = |condition: &str| format!("(:action win :precondition {condition} :effect (won))");
    for (domain, problem, cause) in [
        (with("(:derived (loud) (won))"), "(:goal (and (won) (not (loud))))", "`loud` is derived by an axiom"),
        (needing("(not (= (gold) (debt)))"), "(:goal (won))", "about numbers"),
        (format!("(:functions (gold) (debt)) {}", needing("(not (= gold debt))")), "(:goal (won))", "about numbers"),
        (with("(:functions (owner) - object)"), "(:goal (won))", "whose value is an object"),
        (with(""), "(:goal (and (won) (not (= (gold) (debt)))))", "about numbers"),
        (needing("(forall (?x) (> (gold ?x) 0))"), "(:objects a) (:goal (won))", "about numbers"),
        (with(""), "(:goal (won)) (:constraints (always (not (won))))", "`:constraints`"),
        (with("(:constraints (always (not (won))))"), "(:goal (won))", "`:constraints`"),
        (with("(:event lose :precondition (won) :effect (not (won)))"), "(:goal (won))", "`:event`"),
        (with(""), "(:init (at 5 (not (won)))) (:goal (won))", "timed initial literal"),
        (with(""), "(:htn :subtasks (win)) (:goal (won))", "`:htn`"),
        (with(""), "(:goal (and (won) (not (preference p (won)))))", "`preference`"),
        ("(:action win :effect (and (won) (oneof (a) (b))))".into(), "(:goal (won))", "`oneof`"),
        ("(:action win :precondtion (ready) :effect (won))".into(), "(:goal (won))", "`:precondtion` in `win`"),
        (needing("(not (lost)) (ready)"), "(:goal (won))", "`ready` in `win`"),
        (needing("(not (lost ?who))"), "(:goal (won))", "`?who` is not declared"),
        (needing("(forall (?f - fo) (beaten ?f))"), "(:objects orc - foe) (:goal (won))", "no type `fo`"),
        (with(""), "(:domain other) (:goal (won))", "for the domain `other`"),
    ] {
        let said = outcome(&domain, problem);
        assert!(said.starts_with("error") && said.contains(cause), "{domain} {problem}: {said}");
    }
}

#[test]
fn a_problem_is_planned_with_its_own_domain_alone() {
    let scratch = Scratch::new();
    scratch.write(
        "all/slow.pddl",
        "(define (domain slow) (:action a :effect (p)) (:action b :precondition (p) :effect (q)))",
    );
    scratch.write("all/quick.pddl", "(define (domain quick) (:action c :effect (q)))");
    scratch.write("all/p.pddl", "(define (problem p) (:domain slow) (:goal (q)))");
    assert_eq!(scratch.run("actions plan all").ok(), "plan 1: 2 steps\n   1  a\n   2  b\n");
}

#[test]
fn idle_objects_do_not_hide_a_plan_and_are_there_if_it_needs_them() {
    let scratch = Scratch::new();
    let crates: Vec<String> = (0..300).map(|number| format!("c{number}: crate")).collect();
    let hauling = "action lift(who: agent, x: crate, y: crate, z: crate) requires idle(who), not lifted(x), not bent(y), not bent(z) asserts lifted(x), bent(y), not bent(z);";
    scratch.write(
        "a.bhv",
        format!("{hauling} scene s(ann: agent, {}) given idle(ann) wants lifted(c7), lifted(c250);", crates.join(", ")),
    );
    assert!(scratch.run("actions plan a.bhv --plans 1").ok().starts_with("plan 1: 2 steps"));

    let burn = "(:action burn :parameters (?x) :effect (burnt ?x))";
    let plan = outcome(burn, "(:objects a b c d e f) (:goal (forall (?x) (burnt ?x)))");
    assert_eq!(plan, "burn(a) burn(b) burn(c) burn(d) burn(e) burn(f)");
}

#[test]
fn an_action_that_cannot_bear_on_the_goals_is_never_filled() {
    let objects: String = (0..100).map(|number| format!(" o{number}")).collect();
    let chain: String = (1..100).map(|number| format!("(next o{} o{number})", number - 1)).collect();
    let domain = "(:action win :effect (won)) (:action fidget :parameters (?a ?b ?c) :effect (touched ?a ?b ?c))";
    assert_eq!(outcome(domain, &format!("(:objects{objects}) (:init {chain}) (:goal (won))")), "win");
}

#[test]
fn roles_that_no_condition_mentions_are_filled_whatever_the_order_of_the_objects() {
    let scratch = Scratch::new();
    let tip = "class person : porter; action tip(who: agent, friend: person, to: porter) asserts poorer(who);";
    scratch.write("a.bhv", format!("{tip} scene s(ann: agent, pat: porter, bo: person) wants poorer(ann);"));
    assert!(scratch.run("actions plan a.bhv").ok().contains("tip(ann, bo, pat)"));
}

#[test]
fn a_name_that_the_domain_does_not_declare_is_warned_of() {
    let scratch = Scratch::new();
    let domain = "(:types t) (:predicates (shut) (in)) (:action go :precondition (not (shutt)) :effect (in))";
    scratch.write("d.pddl", format!("(define (domain d) {domain})"));
    scratch.write("p.pddl", "(define (problem p) (:domain d) (:objects a - tt) (:init (shut)) (:goal (in)))");
    let said = scratch.run("actions plan d.pddl p.pddl").err;
    assert!(said.contains("no `shutt` with 0 arguments") && said.contains("no type `tt`"), "{said}");
}

#[test]
fn a_class_named_object_does_not_take_in_everything() {
    let scratch = Scratch::new();
    let pack = "class matter : object; class object : rock; action weigh(it: matter) asserts weighed(it);";
    scratch.write("a.bhv", format!("{pack} scene s(hope: idea) wants weighed(hope);"));
    assert!(scratch.run("actions plan a.bhv").refused().contains("nothing can bring about"));
}
