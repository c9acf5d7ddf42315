//! `behaviorc library`, `suggest`, and `actions plan`, `crowd` and `export`

use crate::{Scratch, root, run_in, shipped};

/// Guests order tea or coffee, and are brought what they ordered.
fn cafe(sessions: std::ops::Range<usize>) -> String {
    let visit = |number: usize| {
        let drink = ["tea", "coffee"][number % 2];
        format!(
            "s{number},0.5,guest,say,,\"{drink}, please\",order#1\n\
             s{number},2,host,fetch,{drink}#1,,serve#2\n\
             s{number},3.25,host,give,{drink}#1,,serve#2\n\
             s{number},9,guest,say,,'=thanks,\n"
        )
    };
    format!("session,time,actor,action,object,text,task\n{}", sessions.map(visit).collect::<String>())
}

fn with_library() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("cafe.csv", cafe(0..12)).run("library build cafe.csv -o cafe.bhvl").ok();
    scratch
}

#[test]
fn a_library_gives_back_every_row_or_one_session() {
    let scratch = with_library();
    assert_eq!(scratch.run("library export cafe.bhvl").ok(), cafe(0..12));
    assert_eq!(scratch.run("library export cafe.bhvl --session s7").ok(), cafe(7..8));
    assert!(scratch.run("library export cafe.bhvl --session s77").refused().contains("s77"));
}

#[test]
fn shards_merge_into_the_library_of_the_whole() {
    let scratch = with_library();
    scratch.write("a.csv", cafe(0..5)).write("b.csv", cafe(5..12));
    scratch.run("library build a.csv -o a.bhvl").ok();
    scratch.run("library build b.csv -o b.bhvl").ok();
    scratch.run("library merge a.bhvl b.bhvl -o both.bhvl").ok();
    assert_eq!(scratch.bytes("both.bhvl"), scratch.bytes("cafe.bhvl"));
}

#[test]
fn a_cut_damaged_or_newer_library_is_refused_and_a_failed_build_keeps_the_old() {
    let scratch = with_library();
    let whole = scratch.bytes("cafe.bhvl");
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat();
    for (bytes, cause) in [
        (whole[..whole.len() - 1].to_vec(), "cut short"),
        (whole[..20].to_vec(), "cut short"),
        (changed(40), "damaged"),
        (changed(whole.len() - 2), "damaged"),
        (changed(8), "version 3"),
        (cafe(0..1).into_bytes(), "not a behaviorc library"),
    ] {
        let message = scratch.write("bad.bhvl", bytes).run("library export bad.bhvl").refused();
        assert!(message.contains(cause), "{message}");
    }
    scratch.write("bad.csv", "time,action\n1,x\nsoon,x\n").run("library build bad.csv -o cafe.bhvl").refused();
    assert_eq!(scratch.bytes("cafe.bhvl"), whole);
}

#[test]
fn stats_say_where_a_task_is_abandoned() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", "brew : fill() boil() pour() ;");
    scratch.write("a.log", "session a\n0 ann fill\n4 ann boil\n10 ann pour\nsession b\n0 bob fill\n3 bob boil\n");
    scratch.run("library build -g a.bhv a.log -o a.bhvl").ok();
    insta::assert_snapshot!(scratch.run("library stats a.bhvl").ok());
}

#[test]
fn what_was_heard_decides_the_suggestion_and_the_host_can_veto() {
    let scratch = with_library();
    let best = |drink: &str, flags: &str| {
        scratch.write("now.log", format!("0 guest say \"{drink}, please\"\n"));
        scratch.run(&format!("suggest -l cafe.bhvl now.log --actor host --top 1 {flags}")).ok()
    };
    assert!(best("tea", "").contains("fetch tea") && best("coffee", "").contains("fetch coffee"));
    assert!(best("tea", "--veto fetch").contains("give"));
    assert!(scratch.run("suggest -l cafe.bhvl now.log --veto fecth").err.contains("`fecth` rules out nothing"));
}

#[test]
fn a_suggestion_names_the_live_object_and_can_be_kept_to_tasks_under_way() {
    let scratch = with_library();
    scratch.write("a.bhv", "serve($it) : fetch(actor: $who, object: $it) give(actor: $who, object: $it) ;");
    scratch.run("library build cafe.csv -g a.bhv -o packed.bhvl").ok();
    scratch.write("idle.log", "0 guest say \"tea, please\"\n");
    scratch.write("busy.log", "0 guest say \"tea, please\"\n2 host fetch tea#7\n");
    let rows = |words: &str| -> Vec<String> {
        let table = scratch.run(&format!("suggest --actor host --format csv {words}")).ok();
        table.lines().skip(1).map(|row| row.split(',').skip(3).take(2).collect::<Vec<_>>().join(" ")).collect()
    };
    for library in ["cafe.bhvl", "packed.bhvl"] {
        assert_eq!(rows(&format!("-l {library} busy.log"))[0], "give tea#7");
    }
    assert_eq!(rows("-l packed.bhvl busy.log --tasks-only"), ["give tea#7"]);
    assert_eq!(rows("-l packed.bhvl idle.log")[0], "fetch tea");
    assert!(rows("-l packed.bhvl idle.log --tasks-only").is_empty());
    assert!(scratch.run("suggest -l cafe.bhvl busy.log --tasks-only").refused().contains("has a pack"));
}

#[test]
fn each_player_of_a_crowd_has_their_own_next_step() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", "carry($who) : lift(actor: $who) drop(actor: $who) ;");
    scratch.write("a.log", "p#1 lift\np#1 drop\np#1 wave\n").run("library build a.log -g a.bhv -o a.bhvl").ok();
    scratch.write("now.log", (0..300).map(|player| format!("p#{player} lift\n")).collect::<String>());
    let table = scratch.run("suggest -l a.bhvl now.log --tasks-only --format csv").ok();
    assert_eq!((table.lines().count(), table.matches(",drop,").count()), (301, 300));
}

#[test]
fn a_misspelled_name_is_understood_and_never_said_again() {
    let scratch = Scratch::new();
    let mut games = "session,actor,action,object,text\n".to_owned();
    for number in 0..24 {
        let drink = ["cocoa", "coffee"][number % 2];
        let call = if number == 23 { "cofefe" } else { drink };
        games += &format!(
            "s{number},guest,say,,{drink} please\ns{number},host,say,,one {call}\ns{number},host,give,{drink},\n"
        );
    }
    scratch.write("games.csv", games).run("library build games.csv -o a.bhvl").ok();
    for (heard, said) in [("cofee", "one coffee"), ("cocao", "one cocoa")] {
        scratch.write("now.log", format!("guest say \"{heard} please\"\n"));
        let best = scratch.run("suggest -l a.bhvl now.log --actor host --top 1").ok();
        assert!(best.contains(said), "{best}");
    }
}

#[test]
fn a_replayed_suggestion_depends_on_earlier_rows_alone() {
    let scratch = with_library();
    let suggested = |rows: &str| {
        scratch.write("now.csv", format!("time,actor,action,object,text\n0,guest,say,,tea please\n{rows}"));
        let table = scratch.run("suggest -l cafe.bhvl now.csv --replay").ok();
        table.lines().take(3).map(|row| row.rsplit(',').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let expected = suggested("1,host,fetch,tea#1,\n2,host,give,tea#1,\n");
    assert!(expected[2].starts_with("fetch tea"), "{expected:?}");
    assert_eq!(suggested("1,host,give,coffee#4,\n2,guest,say,,coffee please\n"), expected);
}

#[test]
fn the_pub_scene_is_solved_once_by_draw_and_once_by_call() {
    let plans = run_in(&root(), "actions plan grammars/pub", "").ok();
    assert!(plans.contains("draw(anna") && plans.contains("call(anna"), "{plans}");
    insta::assert_snapshot!(plans);
}

#[test]
fn a_crowd_gets_its_chances_or_the_demand_that_cannot_be_met() {
    let line = "actions crowd grammars/prison/matching/objects.bhv --demands fixtures/actions/crowd/demands.csv";
    insta::assert_snapshot!(
        run_in(&root(), &format!("{line} --transitions fixtures/actions/crowd/transitions.csv"), "").ok()
    );
    let scratch = Scratch::new();
    scratch.write("a.bhv", "action sit(a: agent, on: chair);\naction eat(a: agent, what: food);");
    scratch.write("d.csv", "action,location,share\nsit,hall,90\neat,hall,10\n");
    scratch.write("t.csv", "from_action,from_location,to_action,to_location\nsit,,eat,\neat,,sit,\n");
    let message = scratch.run("actions crowd a.bhv --demands d.csv --transitions t.csv").refused();
    assert!(message.contains("the demand for `sit` at `hall` cannot be met"), "{message}");
    scratch.write("d.csv", "action,share\nsit,30%\neat,70\n");
    assert!(scratch.run("actions crowd a.bhv --demands d.csv").refused().contains("this share has no `%`"));
}

#[test]
fn tasks_and_episodes_are_exported_and_read_back() {
    let scratch = with_library();
    scratch.run("learn cafe.csv -o learned").ok();
    let restaurant = shipped("grammars/restaurant");
    for (source, task) in [(&*restaurant, "dinner"), ("learned", "serve"), ("cafe.bhvl --episode s1", "serve_2")] {
        for file in ["out.xml", "out.hddl"] {
            scratch.run(&format!("actions export {source} -o {file}")).ok();
            let listed = scratch.run(&format!("actions list {file}"));
            assert_eq!(listed.err, "", "{source} as {file}");
            assert!(listed.ok().contains(task), "{source} as {file}");
        }
    }
}

#[test]
fn exports_take_conditions_and_effects_from_the_lexicon() {
    let scratch = Scratch::new();
    scratch.write("a.bhv", "enter : open(object: door) walk() ;");
    scratch.write("a.log", "0 door#1 state=shut\n1 ann open door#1\n1 door#1 state=ajar\n2 ann walk\n");
    scratch.run("library build -g a.bhv a.log -o a.bhvl").ok();
    insta::assert_snapshot!(
        ["hddl", "xml"].map(|format| scratch.run(&format!("actions export a.bhvl --format {format}")).ok()).concat()
    );
}
