//! `behaviorc new`, `check` and `test`

use crate::{Scratch, root, run_in};

#[test]
fn every_shipped_pack_is_clean_and_passes_its_tests() {
    for pack in
        root().join("grammars").read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
    {
        assert_eq!(run_in(&pack, "check .", "").err, "");
        run_in(&pack, "test .", "").ok();
    }
    assert_eq!(
        run_in(&root(), "check grammars/restaurant", "").ok(),
        "grammars/restaurant: 32 tasks, 28 at level 1, 3 at level 2, 1 at level 3\n"
    );
}

#[test]
fn a_new_pack_works_at_once_and_overwrites_nothing() {
    for (example, top) in [("starter", "raid#1"), ("restaurant", "dinner#")] {
        let scratch = Scratch::new();
        scratch.run(&format!("new demo --example {example}")).ok();
        assert!(scratch.run("compile -g demo demo/logs").ok().contains(top));
        scratch.run("test demo").ok();
        assert!(scratch.run("new demo").refused().contains("already exists"));
    }
}

#[test]
fn a_failing_case_shows_a_diff_until_it_is_updated() {
    let scratch = Scratch::new();
    let kept = "// notes\n=== one\nann x\n---\n1  t#1\n1  └─ ann x\n\n";
    scratch
        .write("p/a.bhv", "t : x() ;")
        .write("p/tests/a.test", format!("{kept}=== two\nbob x\n---\n1  u#1\n1  └─ bob x\n"));
    let failed = scratch.run("test p");
    assert_eq!(failed.status, Some(1));
    insta::assert_snapshot!(failed.out.replace('\\', "/"));
    assert_eq!(scratch.run("test p --filter ONE").ok(), "1 passed, 0 failed\n");
    assert_eq!(scratch.run("test p --update").ok(), "1 passed, 0 failed, 1 updated\n");
    assert_eq!(scratch.read("p/tests/a.test"), format!("{kept}=== two\nbob x\n---\n1  t#1\n1  └─ bob x\n"));
}
