//! `behaviorc library`

mod build;
mod stats;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::Name;
use behaviorc_lexer::{COMPILED_SESSION, SessionNames, TimeFormat};
use behaviorc_library::Rows;
use behaviorc_pack::{Pack, unreadable};

use crate::console::{Console, Result, Stop};
use crate::output::Destination;
use crate::render::columns;

/// Keep a compiled corpus in one file
#[derive(clap::Subcommand)]
pub(crate) enum Library {
    Build(build::Build),
    Merge(build::Merge),
    Export(Export),
    Stats(stats::Stats),
}

impl Library {
    pub(super) fn run(self, console: &Console) -> Result {
        match self {
            Self::Build(command) => command.run(console),
            Self::Merge(command) => command.run(console),
            Self::Export(command) => command.run(console),
            Self::Stats(command) => command.run(console),
        }
    }
}

/// A library on disk, whose troubles are reported under its name.
pub(crate) struct Opened {
    path: PathBuf,
    pub library: behaviorc_library::Library<File>,
}

impl Opened {
    /// Whether `path` is a file that starts as a library does.
    pub(crate) fn is_library(path: &Path) -> bool {
        let mut start = [0; 8];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && behaviorc_library::is_library(&start)
    }

    pub(crate) fn new(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| unreadable(&path.display().to_string(), &error))?;
        Ok(Self {
            library: behaviorc_library::Library::open(file).map_err(|cause| refusal(path, &cause))?,
            path: path.to_owned(),
        })
    }

    pub(crate) fn rows(&mut self, session: usize) -> Result<Rows> {
        self.library.rows(session).map_err(|cause| refusal(&self.path, &cause))
    }

    pub(crate) fn advisor(&mut self) -> Result<behaviorc_library::Advisor> {
        behaviorc_library::Advisor::new(&mut self.library).map_err(|cause| refusal(&self.path, &cause))
    }

    pub(crate) fn pack(&self, console: &Console) -> Result<Option<Pack>> {
        let mut diagnostics = Vec::new();
        let pack = self.library.pack().map(|files| files.load(&mut diagnostics).ok_or(Stop::Reported)).transpose();
        diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).for_each(|error| console.report(error));
        pack
    }

    /// The sessions' names, with a number after each that an earlier session has too.
    fn names(&self) -> Vec<String> {
        let mut names = SessionNames::default();
        self.library.names().iter().map(|name| names.unique(name)).collect()
    }

    /// The position of the session called `name`.
    pub(crate) fn find(&self, name: &str) -> Result<usize> {
        let names = self.names();
        let missing = || {
            Diagnostic::error(format!("the library has no session named `{name}`")).suggest(
                name,
                names.iter().map(String::as_str),
                "`behaviorc library export` shows them",
            )
        };
        Ok(names.iter().position(|own| own == name).ok_or_else(missing)?)
    }
}

fn refusal(path: &Path, cause: &str) -> Stop {
    let file = path.display().to_string();
    let hint = if cause.contains("version") {
        "upgrade behaviorc"
    } else {
        "copy it again, or make it anew with `behaviorc library build`"
    };
    Diagnostic::error(format!("cannot use `{file}`: {cause}")).at(Place::file(&file)).hint(hint).into()
}

/// Write a library's rows back out
#[derive(clap::Args)]
pub(crate) struct Export {
    /// The library
    file: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value = "csv")]
    format: Format,
    /// Write only this session; no other is read
    #[arg(long, value_name = "NAME")]
    session: Vec<String>,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One table, with each session's rows together
    Csv,
    /// A JSON object for each row
    Jsonl,
}

impl Export {
    fn run(self, console: &Console) -> Result {
        let mut opened = Opened::new(&self.file)?;
        let pack = opened.library.pack().and_then(|files| files.load(&mut Vec::new()));
        if pack.as_ref().is_some_and(|pack| pack.options.time.as_ref().is_some_and(TimeFormat::counts_up)) {
            let warning =
                Diagnostic::warning("these times are in seconds, and the library's pack counts in another unit");
            console.report(&warning.hint("to read them with that pack, give `--time s`"));
        }
        let mut output = self.destination.open([self.file.as_path()], console)?;
        let named: Vec<usize> = self.session.iter().map(|name| opened.find(name)).collect::<Result<_>>()?;
        let sessions = if named.is_empty() { (0..opened.library.names().len()).collect() } else { named };
        let own: Vec<String> = opened.library.columns().map(str::to_owned).collect();
        let names: Vec<Name> = own.iter().map(|name| Name::verbatim(name)).collect();
        let needs_sessions = pack.is_some_and(|pack| pack.options.maps_sessions(&names));
        let header: Vec<&str> = ["session"]
            .into_iter()
            .filter(|_| !own.iter().any(|name| name == "session"))
            .chain(own.iter().map(String::as_str))
            .chain([COMPILED_SESSION].into_iter().filter(|_| needs_sessions))
            .collect();
        if matches!(self.format, Format::Csv) {
            output.write(columns::csv(&[], [header.iter().map(|&name| name.to_owned()).collect()]))?;
        }
        let names = opened.names();
        for session in sessions {
            let (name, table) = (&names[session], opened.rows(session)?.table);
            let places: Vec<Option<usize>> = header.iter().map(|column| table.column(column)).collect();
            let cell = |row, (&column, &place): (&&str, _)| {
                if ["session", COMPILED_SESSION].contains(&column) {
                    name.clone()
                } else {
                    table.cell(row, place).unwrap_or_default().to_owned()
                }
            };
            let rows = (0..table.row_count())
                .map(|row| header.iter().zip(&places).map(|column| cell(row, column)).collect::<Vec<_>>());
            let object = |cells: Vec<String>| {
                header
                    .iter()
                    .zip(cells)
                    .filter(|(_, cell)| !cell.is_empty())
                    .map(|(&key, cell)| (key, cell))
                    .collect::<serde_json::Value>()
            };
            output.write(match self.format {
                Format::Csv => columns::csv(&[], rows),
                Format::Jsonl => rows.map(|cells| format!("{}\n", object(cells))).collect(),
            })?;
        }
        output.finish()
    }
}
