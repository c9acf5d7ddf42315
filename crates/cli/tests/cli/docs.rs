//! The docs' snippets are tried, so that they cannot go stale.

use crate::{Scratch, root};

/// Every fenced block of the README and the docs that is marked as `language`. The tutorial is followed instead.
fn snippets(language: &str) -> Vec<String> {
    let docs = root().join("docs").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let pages = docs.filter(|page| !page.ends_with("tutorial.md")).chain([root().join("README.md")]);
    let text: String = pages.filter_map(|page| std::fs::read_to_string(page).ok()).collect();
    let found: Vec<_> = text
        .split(&format!("```{language}\n"))
        .skip(1)
        .filter_map(|rest| Some(rest.split_once("```")?.0.to_owned()))
        .collect();
    assert!(!found.is_empty(), "no {language} snippet");
    found
}

#[test]
fn rules_are_clean() {
    for rules in snippets("bhv") {
        assert_eq!(Scratch::new().write("a.bhv", &rules).run("check a.bhv").err, "", "{rules}");
    }
}

#[test]
fn logs_and_settings_are_read() {
    for (language, file) in [("log", "a.log"), ("csv", "a.csv")] {
        for snippet in snippets(language) {
            let scratch = Scratch::new();
            scratch.write("a.bhv", "t : x() ;").write(file, &snippet);
            assert_eq!(scratch.run("compile -g . .").err, "", "{snippet}");
        }
    }
    for settings in snippets("toml") {
        assert_eq!(Scratch::new().write("a.bhv", "t : x() ;").write("pack.toml", &settings).run("check .").err, "");
    }
}

#[test]
fn the_tutorial_can_be_followed_word_for_word() {
    assert!(follow("docs/tutorial.md").read("learned/learned.bhv").contains("make_ingot"));
}

#[test]
fn the_cookbook_gives_the_answers_that_it_shows() {
    assert!(follow("docs/cookbook.md").read("match.bhv").contains("layer"));
}

#[test]
fn the_page_on_goals_gives_the_answers_that_it_shows() {
    assert!(follow("docs/goals.md").read("camp.bhv").contains("prior"));
}

/// A block that comes after a file's name and a colon is saved as that file, and a `console` block is run.
fn follow(page: &str) -> Scratch {
    let (scratch, page) = (Scratch::new(), std::fs::read_to_string(root().join(page)).expect("the page is there"));
    for part in page.split("```").collect::<Vec<_>>().chunks_exact(2) {
        let (language, block) = part[1].split_once('\n').expect("a block has lines");
        if language == "console" {
            let commands = block.lines().filter(|line| line.starts_with("$ "));
            let transcript = commands.map(|line| {
                let ran = scratch.run(&line["$ behaviorc".len()..]);
                format!("{line}\n{}{}", ran.err.clone(), ran.ok()).replace('\\', "/")
            });
            assert_eq!(transcript.collect::<String>(), block);
        } else if let Some((_, file)) = part[0].trim_end().strip_suffix("`:").and_then(|text| text.rsplit_once('`')) {
            scratch.write(file, block);
        }
    }
    scratch
}
