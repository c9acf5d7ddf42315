//! `behaviorc test`: plain-text cases, each a name, a log and the tree that it should give.

use std::fmt::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_lexer::{Log, decode};
use behaviorc_pack::{Disk, Files, unreadable};
use similar::{ChangeTag, TextDiff};

use crate::compiler::{Compiler, load_pack};
use crate::console::{Console, Result, Stop, printable};
use crate::output::Output;
use crate::render::{Palette, tree};

/// Run the cases in a pack's tests folder
#[derive(clap::Args)]
pub(crate) struct Test {
    /// A folder of .bhv files, or one such file
    pack: PathBuf,
    /// Run only the cases whose names contain this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,
    /// Write each case's present tree into its file, as the one to expect
    #[arg(long)]
    update: bool,
}

const SHAPE: &str = "a case is a line `=== its name`, a log, a line `---`, and the tree to expect";

/// Bytes of a test file.
struct Case<'a> {
    name: &'a str,
    log: Range<usize>,
    /// `None` until the case has its `---`.
    expected: Option<Range<usize>>,
}

#[derive(Default)]
struct Results {
    passed: usize,
    failed: usize,
    updated: usize,
    report: String,
}

impl Test {
    pub(super) fn run(self, console: &Console) -> Result {
        let compiler = Compiler::new(load_pack(&self.pack, console)?, console);
        let folder = if self.pack.is_dir() { self.pack.join("tests") } else { self.pack.with_file_name("tests") };
        let mut files = Disk.list(&folder).unwrap_or_default();
        files.retain(|path| path.extension().is_some_and(|extension| extension == "test"));
        files.sort();
        let mut results = Results::default();
        files.iter().try_for_each(|path| self.run_file(path, &compiler, &mut results, console))?;
        let Results { passed, failed, updated, report } = results;
        if passed + failed + updated == 0 {
            let error = Diagnostic::error(format!("no case to run in `{}`", folder.join("*.test").display()));
            return Err(error
                .hint(if self.filter.is_empty() { SHAPE } else { "no case's name contains the filter" })
                .into());
        }
        let updated = if self.update { format!(", {updated} updated") } else { String::new() };
        Output::print(format!("{report}{passed} passed, {failed} failed{updated}\n"))?;
        if failed == 0 { Ok(()) } else { Err(Stop::Reported) }
    }

    fn run_file(&self, path: &Path, compiler: &Compiler, results: &mut Results, console: &Console) -> Result {
        let file = path.display().to_string();
        let mut diagnostics = Vec::new();
        let text = decode(&file, &Disk.read(path).map_err(|error| unreadable(&file, &error))?, &mut diagnostics);
        console.report_all(&diagnostics);
        let text = text.ok_or(Stop::Reported)?;
        let mut rewritten = String::new();
        let mut copied = 0;
        for case in
            cases(&file, &text)?.iter().filter(|case| case.name.to_lowercase().contains(&self.filter.to_lowercase()))
        {
            let expected = case.expected.clone().unwrap_or(case.log.end..case.log.end);
            match actual_tree(&file, &text, case, compiler, console) {
                None => results.failed += 1,
                Some(actual) if lines(&actual) == lines(&text[expected.clone()]) => results.passed += 1,
                Some(actual) if self.update => {
                    let gap = if expected.end < text.len() { "\n" } else { "" };
                    _ = write!(rewritten, "{}\n---\n{actual}{gap}", text[copied..case.log.end].trim_end());
                    copied = expected.end;
                    results.updated += 1;
                }
                Some(actual) => {
                    let place = Place::in_text(&file, &text, case.log.start - 1..case.log.start);
                    _ = writeln!(
                        results.report,
                        "FAILED {} ({}:{})",
                        printable(case.name),
                        printable(&file),
                        place.line
                    );
                    write_diff(&lines(&text[expected]), &lines(&actual), &mut results.report);
                    results.failed += 1;
                }
            }
        }
        if copied > 0 { Output::save(path, rewritten + &text[copied..]) } else { Ok(()) }
    }
}

fn cases<'a>(file: &str, text: &'a str) -> Result<Vec<Case<'a>>> {
    let mut cases: Vec<Case> = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let end = start + line.len();
        match (line.strip_prefix("==="), cases.last_mut()) {
            (Some(name), _) => {
                cases.push(Case { name: name.trim().trim_matches('=').trim(), log: end..end, expected: None })
            }
            (None, Some(Case { expected: Some(expected), .. })) => expected.end = end,
            (None, Some(case)) if line.trim() == "---" => case.expected = Some(end..end),
            (None, Some(case)) => case.log.end = end,
            (None, None) if line.trim().is_empty() || line.starts_with("//") => {}
            (None, None) => {
                return Err(Diagnostic::error("this line is in no case")
                    .at(Place::in_text(file, text, start..end))
                    .hint(SHAPE)
                    .into());
            }
        }
        start = end;
    }
    Ok(cases)
}

/// The case's tree, or `None` if its log has mistakes.
fn actual_tree(file: &str, text: &str, case: &Case, compiler: &Compiler, console: &Console) -> Option<String> {
    // Blank lines in front make the log's line numbers those of the file.
    let log = "\n".repeat(text[..case.log.start].matches('\n').count()) + &text[case.log.clone()];
    let compiled = compiler.compile(Log::read(file, log.as_bytes(), &compiler.pack().options), || {});
    console.report_log(&compiled.log.diagnostics);
    let mut actual = String::new();
    compiled.sessions().for_each(|(session, reading)| tree::body(session, reading, Palette::new(false), &mut actual));
    (!compiled.log.diagnostics.iter().any(Diagnostic::is_error)).then_some(actual)
}

fn lines(tree: &str) -> Vec<&str> {
    tree.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

fn write_diff(expected: &[&str], actual: &[&str], report: &mut String) {
    for change in TextDiff::from_slices(expected, actual).iter_all_changes() {
        let sign = match change.tag() {
            ChangeTag::Delete => "expected",
            ChangeTag::Insert => "found",
            ChangeTag::Equal => "",
        };
        _ = writeln!(report, "{sign:>10} │ {}", printable(change.value()));
    }
    report.push('\n');
}
