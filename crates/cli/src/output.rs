//! Where results go: standard output, a host, or a file that is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anstream::{AutoStream, ColorChoice};
use arrow_array::RecordBatch;
use behaviorc_diagnostic::Diagnostic;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

use crate::console::{Console, Result, Stop};
use crate::host::Host;
use crate::staged::{Staged, folder_of, replace_together};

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

    /// Whether the file's name says that it is Parquet.
    pub(crate) fn is_parquet(&self) -> bool {
        self.ending().is_some_and(|ending| ending.eq_ignore_ascii_case("parquet"))
    }

    /// Opens it, unless it is one of the files that the command reads.
    pub(crate) fn open<'a>(&self, inputs: impl IntoIterator<Item = &'a Path>, console: &Console) -> Result<Output> {
        let Some(path) = self.output.as_deref().filter(|path| *path != Path::new("-")) else {
            return Ok(Output { sink: console.host().cloned().map_or(Sink::Stdout, Sink::Host), ..Output::stdout() });
        };
        let (target, folder) = (fs::canonicalize(path).ok(), fs::canonicalize(folder_of(path)).ok());
        for input in inputs.into_iter().filter(|_| target.is_some() || self.is_parquet()).flat_map(fs::canonicalize) {
            let fault = if target.as_ref() == Some(&input) {
                "is both an input and the output"
            } else if self.is_parquet() && folder.as_ref().is_some_and(|folder| folder.starts_with(&input)) {
                "would become a part of the table that is read"
            } else {
                continue;
            };
            let error = Diagnostic::error(format!("`{}` {fault}", path.display()));
            return Err(error.hint("write to another file, outside any folder of logs that is read").into());
        }
        Ok(Output { is_parquet: self.is_parquet(), ..Output::file(path)? })
    }
}

/// Some of a result.
pub(crate) enum Chunk {
    Bytes(Vec<u8>),
    /// Rows of a table. A host gets them as they are, and anyone else as Parquet.
    Batch(RecordBatch),
}

impl From<String> for Chunk {
    fn from(text: String) -> Self {
        Self::Bytes(text.into_bytes())
    }
}

pub(crate) struct Output {
    name: String,
    sink: Sink,
    /// Whether its name says so.
    is_parquet: bool,
    /// It begins with the first batch. Its bytes go to the sink as they come.
    parquet: Option<Box<ArrowWriter<Vec<u8>>>>,
}

enum Sink {
    Stdout,
    Host(Arc<Host>),
    /// A device or a pipe, which cannot be replaced.
    Direct(File),
    Staged(Staged),
}

impl Output {
    pub(crate) fn stdout() -> Self {
        Self { name: "standard output".to_owned(), sink: Sink::Stdout, is_parquet: false, parquet: None }
    }

    pub(crate) fn file(path: &Path) -> Result<Self> {
        let name = format!("`{}`", path.display());
        Sink::at(path).map_err(|error| unwritable(&name, &error)).map(|sink| Self { name, sink, ..Self::stdout() })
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

    /// Whether it is a host's memory.
    pub(crate) fn is_hosted(&self) -> bool {
        matches!(self.sink, Sink::Host(_))
    }

    /// Whether a table should go to it in batches, if its format leaves that open.
    pub(crate) fn takes_batches(&self) -> bool {
        self.is_parquet || self.is_hosted()
    }

    pub(crate) fn put(&mut self, chunk: Chunk) -> Result {
        match (chunk, &self.sink) {
            (Chunk::Bytes(bytes), _) => self.write(bytes),
            (Chunk::Batch(batch), Sink::Host(host)) => {
                host.printed().batches.push(batch);
                Ok(())
            }
            (Chunk::Batch(_), Sink::Stdout) if io::stdout().is_terminal() => {
                Err(Diagnostic::error("Parquet cannot be shown in a terminal").hint("name a file, with `-o`").into())
            }
            (Chunk::Batch(batch), _) => {
                let bytes = self.encode(&batch).map_err(|error| unwritable(&self.name, &error.into()))?;
                self.write(bytes)
            }
        }
    }

    /// Adds `batch` to the Parquet, and takes the bytes that are ready.
    fn encode(&mut self, batch: &RecordBatch) -> std::result::Result<Vec<u8>, ParquetError> {
        let writer = match &mut self.parquet {
            Some(writer) => writer,
            none => {
                let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
                none.insert(ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties))?.into())
            }
        };
        writer.write(batch)?;
        Ok(std::mem::take(writer.inner_mut()))
    }

    pub(crate) fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result {
        let written = match &mut self.sink {
            // Never stripped: a table must keep whatever its cells hold.
            Sink::Stdout => AutoStream::always(io::stdout().lock()).write_all(bytes.as_ref()),
            Sink::Host(host) => host.printed().text.write_all(bytes.as_ref()),
            Sink::Direct(file) => file.write_all(bytes.as_ref()),
            Sink::Staged(file) => file.write(bytes.as_ref()),
        };
        written.map_err(|error| unwritable(&self.name, &error))
    }

    /// Finishes, unless every input failed: an earlier result is worth more than an empty one.
    pub(crate) fn finish_unless_empty_handed(self, has_results: bool, console: &Console) -> Result {
        if console.has_failed() && !has_results { Err(Stop::Reported) } else { self.finish() }
    }

    pub(crate) fn finish(mut self) -> Result {
        if let Some(writer) = self.parquet.take() {
            let rest = writer.into_inner().map_err(|error| unwritable(&self.name, &error.into()))?;
            self.write(rest)?;
        }
        let finished = match self.sink {
            Sink::Stdout => io::stdout().flush(),
            Sink::Host(_) | Sink::Direct(_) => Ok(()),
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
