//! `behaviorc test`: plain-text cases, each a name, a log and the tree that it should give.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use behaviorc_diagnostic::Diagnostic;
use behaviorc_lexer::{Log, decode};
use behaviorc_pack::{Disk, Files, TestFile, unreadable};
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
                .hint(if self.filter.is_empty() { TestFile::SHAPE } else { "no case's name contains the filter" })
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
        let (tests, mut trees) = (TestFile::parse(&file, &text)?, Vec::new());
        for case in tests.cases().iter().filter(|case| case.name.to_lowercase().contains(&self.filter.to_lowercase())) {
            match actual_tree(&file, &tests.log(case), compiler, console) {
                None => results.failed += 1,
                Some(actual) if lines(&actual) == lines(tests.expected(case)) => results.passed += 1,
                Some(actual) if self.update => {
                    trees.push((case, actual));
                    results.updated += 1;
                }
                Some(actual) => {
                    _ = writeln!(
                        results.report,
                        "FAILED {} ({}:{})",
                        printable(case.name),
                        printable(&file),
                        case.line
                    );
                    write_diff(&lines(tests.expected(case)), &lines(&actual), &mut results.report);
                    results.failed += 1;
                }
            }
        }
        if trees.is_empty() { Ok(()) } else { Output::save(path, tests.expecting(&trees)) }
    }
}

/// The tree of a case's `log`, or `None` if that has mistakes.
fn actual_tree(file: &str, log: &str, compiler: &Compiler, console: &Console) -> Option<String> {
    let compiled = compiler.compile(Log::read(file, log.as_bytes(), &compiler.pack().options), || {});
    console.report_log(&compiled.log.diagnostics);
    let mut actual = String::new();
    for (session, readings) in compiled.sessions() {
        tree::body(session, readings, compiler.pack().grammar(), Palette::new(false), &mut actual);
    }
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
