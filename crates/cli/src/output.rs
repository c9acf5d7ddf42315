//! Where results go: standard output, or a file that is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use anstream::{AutoStream, ColorChoice};
use behaviorc_diagnostic::Diagnostic;
use tempfile::NamedTempFile;

use crate::console::{Console, Result, Stop};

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

/// A file beside the target, which takes its place at the end.
struct Staged {
    file: BufWriter<NamedTempFile>,
    target: PathBuf,
    /// A thread that is putting the bytes so far on the disk, so that the end need not wait for them all.
    syncing: Option<JoinHandle<io::Result<()>>>,
    /// How many bytes have been written since that began.
    unsynced: usize,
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
        fs::create_dir_all(path.parent().unwrap_or(path))
            .map_err(|error| unwritable(&format!("`{}`", path.display()), &error))?;
        let mut output = Self::file(path)?;
        output.write(contents)?;
        output.finish()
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
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return File::create(path).map(Self::Direct);
        }
        // Through a symbolic link, the file that it leads to is the one to replace.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let staged = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        existing.map_or(Ok(()), |metadata| staged.as_file().set_permissions(metadata.permissions()))?;
        Ok(Self::Staged(Staged { file: BufWriter::new(staged), target, syncing: None, unsynced: 0 }))
    }
}

impl Staged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        const SYNC_EVERY: usize = 4 << 20;
        self.file.write_all(bytes)?;
        self.unsynced += bytes.len();
        if self.unsynced >= SYNC_EVERY && self.syncing.as_ref().is_none_or(JoinHandle::is_finished) {
            self.await_sync()?;
            let file = self.file.get_ref().as_file().try_clone()?;
            // Without the thread, the end only takes longer.
            self.syncing = thread::Builder::new().spawn(move || file.sync_data()).ok();
            self.unsynced = 0;
        }
        Ok(())
    }

    fn await_sync(&mut self) -> io::Result<()> {
        match self.syncing.take().map(JoinHandle::join) {
            Some(Ok(result)) => result,
            Some(Err(_)) | None => Ok(()),
        }
    }

    fn finish(mut self) -> io::Result<()> {
        self.await_sync()?;
        let file = self.file.into_inner()?;
        file.as_file().sync_all()?;
        file.persist(self.target)?;
        Ok(())
    }
}

fn unwritable(name: &str, error: &io::Error) -> Stop {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Stop::PipeClosed,
        io::ErrorKind::NotFound => Diagnostic::error(format!("cannot write {name}: its folder does not exist")).into(),
        _ => Diagnostic::error(format!("cannot write {name}: {error}")).into(),
    }
}
