//! The command line, run as users run it.

mod actions;
mod annotating;
mod answers;
mod authoring;
mod compile;
mod docs;
mod editor;
mod exporting;
mod goals;
mod large_tables;
mod learning;
mod logs;
mod mistakes;
mod outputs;
mod parquet;
mod planning;
mod responding;
mod streaming;
mod telemetry;
mod workbench;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The checkout.
fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A file of the checkout, as one word of a command.
fn shipped(file: &str) -> String {
    root().join(file).display().to_string()
}

/// Says why the rest of a test is not run, past the harness's capture of output.
fn skip(reason: &str) {
    _ = writeln!(std::io::stderr(), "skipped: {reason}");
}

/// A scratch folder, in which commands run.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().expect("a scratch folder"))
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn write(&self, file: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(file);
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(path, contents))
            .expect("a writable scratch folder");
        self
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    fn bytes(&self, file: &str) -> Vec<u8> {
        fs::read(self.path(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    fn run(&self, line: &str) -> Ran {
        run_in(self.0.path(), line, "")
    }
}

#[derive(Debug)]
struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Ran {
    /// The output of a command that must succeed.
    #[track_caller]
    fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.out, self.err);
        self.out
    }

    /// The message of a command that must refuse its input.
    #[track_caller]
    fn refused(self) -> String {
        assert_eq!(self.status, Some(1), "{}{}", self.out, self.err);
        self.err
    }
}

/// `behaviorc`, with the words of `line` as its arguments.
fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_behaviorc"));
    command
        .args(line.split_whitespace())
        .current_dir(folder)
        .env_remove("CLICOLOR_FORCE")
        .env_remove("COLUMNS")
        .env_remove("WNSEARCHDIR");
    command
}

fn run_in(folder: &Path, line: &str, input: &str) -> Ran {
    let run = || {
        let mut child =
            command(folder, line).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
            child.wait_with_output()
        })
    };
    let output = run().expect("the binary runs");
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { status: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
}
