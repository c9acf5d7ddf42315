//! Where results go: standard output, or a file that is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use behaviorc_diagnostic::Diagnostic;

use crate::console::{Console, Result, Stop};
use crate::staged::{Staged, replace_together};

/// The `-o` flag.
#[derive(clap::Args)]
pub(crate) struct Destination {
    /// Write to this file, in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Destination {
    pub(crate) fn to(path: &Path) -> Self {
        Self { output: Some(path.to_owned()) }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.output.as_deref()
    }

    /// What follows the last dot of the file's name.
    pub(crate) fn ending(&self) -> Option<&str> {
        self.output.as_ref()?.extension()?.to_str()
    }

    /// Opens it, unless it is one of the files that the command reads.
    pub(crate) fn open<'a>(&self, inputs: impl IntoIterator<Item = &'a Path>) -> Result<Output> {
        let Some(path) = self.output.as_deref().filter(|path| *path != Path::new("-")) else {
            return Ok(Output::stdout());
        };
        if let Ok(target) = fs::canonicalize(path)
            && inputs.into_iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == target))
        {
            let error = Diagnostic::error(format!("`{}` is both an input and the output", path.display()));
            return Err(error.hint("write to another file, outside any folder of logs that is read").into());
        }
        Output::file(path)
    }
}

pub(crate) struct Output {
    name: String,
    sink: Sink,
}

enum Sink {
    Stdout,
    /// A device or a pipe, which cannot be replaced.
    Direct(File),
    Staged(Staged),
}

impl Output {
    pub(crate) fn stdout() -> Self {
        Self { name: "standard output".to_owned(), sink: Sink::Stdout }
    }

    pub(crate) fn file(path: &Path) -> Result<Self> {
        let name = format!("`{}`", path.display());
        Sink::at(path).map_err(|error| unwritable(&name, &error)).map(|sink| Self { name, sink })
    }

    /// Replaces the file at `path` with `contents`, making its folder if need be.
    pub(crate) fn save(path: &Path, contents: impl AsRef<[u8]>) -> Result {
        make_folder_of(path)?;
        let mut output = Self::file(path)?;
        output.write(contents)?;
        output.finish()
    }

    /// The same for several files, all together or not at all. One with no contents is removed.
    pub(crate) fn save_together(files: &[(PathBuf, Option<Vec<u8>>)]) -> Result {
        files.iter().try_for_each(|(path, _)| make_folder_of(path))?;
        replace_together(files).map_err(|(path, error)| unwritable(&format!("`{}`", path.display()), &error))
    }

    /// Writes `text` to standard output.
    pub(crate) fn print(text: impl AsRef<[u8]>) -> Result {
        let mut output = Self::stdout();
        output.write(text)?;
        output.finish()
    }

    /// Whether it is a terminal that shows colours.
    pub(crate) fn is_colored(&self) -> bool {
        matches!(self.sink, Sink::Stdout) && AutoStream::choice(&io::stdout()) != ColorChoice::Never
    }

    pub(crate) fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result {
        let written = match &mut self.sink {
            // Never stripped: a table must keep whatever its cells hold.
            Sink::Stdout => AutoStream::always(io::stdout().lock()).write_all(bytes.as_ref()),
            Sink::Direct(file) => file.write_all(bytes.as_ref()),
            Sink::Staged(file) => file.write(bytes.as_ref()),
        };
        written.map_err(|error| unwritable(&self.name, &error))
    }

    /// Finishes, unless every input failed: an earlier result is worth more than an empty one.
    pub(crate) fn finish_unless_empty_handed(self, has_results: bool, console: &Console) -> Result {
        if console.has_failed() && !has_results { Err(Stop::Reported) } else { self.finish() }
    }

    pub(crate) fn finish(self) -> Result {
        let finished = match self.sink {
            Sink::Stdout => io::stdout().flush(),
            Sink::Direct(_) => Ok(()),
            Sink::Staged(file) => file.finish(),
        };
        finished.map_err(|error| unwritable(&self.name, &error))
    }
}

impl Sink {
    fn at(path: &Path) -> io::Result<Self> {
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return File::create(path).map(Self::Direct);
        }
        Staged::new(path).map(Self::Staged)
    }
}

fn make_folder_of(path: &Path) -> Result {
    let made = fs::create_dir_all(path.parent().unwrap_or(path));
    made.map_err(|error| unwritable(&format!("`{}`", path.display()), &error))
}

fn unwritable(name: &str, error: &io::Error) -> Stop {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Stop::PipeClosed,
        io::ErrorKind::NotFound => Diagnostic::error(format!("cannot write {name}: its folder does not exist")).into(),
        _ => Diagnostic::error(format!("cannot write {name}: {error}")).into(),
    }
}
