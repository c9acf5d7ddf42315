//! The docs' snippets are tried, so that they cannot go stale.

use crate::{Scratch, root};

/// Every fenced block of the README and the docs that is marked as `language`.
fn snippets(language: &str) -> Vec<String> {
    let pages = root()
        .join("docs")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .chain([root().join("README.md")]);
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
    for (language, file) in [("log", "a.log"), ("csv", "a.csv"), ("toml", "pack.toml")] {
        for snippet in snippets(language) {
            let scratch = Scratch::new();
            scratch.write("a.bhv", "t : x() ;").write("b.log", "ann x").write(file, &snippet);
            assert_eq!(scratch.run("compile -g . .").err, "", "{snippet}");
        }
    }
}
