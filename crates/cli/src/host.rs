//! Runs a command for a program that has a pack and a table in memory, and wants the results there too.
//!
//! The Python package is such a *host*. It gets each command's own checks, messages and results, and repeats none.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_array::RecordBatch;
use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_lexer::columns::Frame;
pub use behaviorc_lexer::columns::Held;
pub use behaviorc_library::PackFiles;
use clap::Parser;

use crate::Arguments;
use crate::compiler::{load_pack, report_pack};
use crate::console::{Console, IN_FULL, Result, draw_plain};
use crate::inputs::Mapping;
pub use crate::pack_files::HeldPack;

/// The argument that stands for the host's pack.
pub const PACK: &str = "<pack>";

/// The argument that stands for the host's table.
pub const TABLE: &str = "<table>";

/// How a call ended.
pub struct Reply<T> {
    /// What was asked for, or else the errors, as the command would have drawn them.
    pub result: std::result::Result<T, String>,
    /// The warnings, each drawn likewise.
    pub warnings: Vec<String>,
}

/// What a command would have printed on standard output.
#[derive(Default)]
pub struct Printed {
    /// As text.
    pub text: Vec<u8>,
    /// As a table. Then there is at least one, though it may have no rows.
    pub batches: Vec<RecordBatch>,
}

/// Runs the command line `arguments`, which begin with a command's name.
pub fn call(arguments: Vec<OsString>, pack: Option<HeldPack>, table: Option<Held>) -> Reply<Printed> {
    hosted(pack, table, |console, host| {
        let parsed = Arguments::try_parse_from([OsString::from("behaviorc")].into_iter().chain(arguments));
        parsed.map_err(|error| misuse(&error))?.command.run(console)?;
        Ok(std::mem::take(&mut *host.printed()))
    })
}

/// Loads the pack at `path`.
pub fn load(path: &Path) -> Reply<HeldPack> {
    hosted(None, None, |console, _| HeldPack::load(path, console))
}

/// Loads a pack from `files` alone.
pub fn load_files(files: PackFiles) -> Reply<HeldPack> {
    hosted(None, None, |console, _| {
        let mut diagnostics = Vec::new();
        let pack = report_pack(files.load(&mut diagnostics), diagnostics, console)?;
        Ok(HeldPack { pack, name: files.path.clone(), files })
    })
}

/// What [`load_files`] needs to load `pack` again.
pub fn files_of(pack: &HeldPack) -> Reply<PackFiles> {
    hosted(None, None, |_, _| pack.travelling())
}

/// The columns of `table` that say which session a row is in, by `pack` and by the `flags` for reading logs.
pub fn session_columns(flags: Vec<OsString>, pack: HeldPack, table: Held) -> Reply<Vec<String>> {
    #[derive(Parser)]
    #[command(no_binary_name = true)]
    struct Flags {
        #[command(flatten)]
        mapping: Mapping,
    }
    hosted(Some(pack), Some(table), |console, host| {
        let flags = Flags::try_parse_from(flags).map_err(|error| misuse(&error))?;
        let options = flags.mapping.options(Some(&load_pack(Path::new(PACK), console)?));
        Ok(host.table.as_ref().map(|frame| frame.session_columns(&options)).unwrap_or_default())
    })
}

/// What `work` gives or, should it panic, an error that says so.
pub fn unfailing<T>(work: impl FnOnce() -> T) -> std::result::Result<T, String> {
    crate::panics::catch(work).map_err(|cause| draw_plain(&bug(&cause)))
}

fn bug(cause: &str) -> Diagnostic {
    Diagnostic::error(format!("behaviorc has a bug: {cause}")).hint("please report it")
}

/// The cause alone, since the rest of clap's message is about a command line that the user never saw.
fn misuse(error: &clap::Error) -> Diagnostic {
    let message = error.to_string();
    let cause = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Diagnostic::error(cause.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn hosted<T>(pack: Option<HeldPack>, table: Option<Held>, work: impl FnOnce(&Console, &Host) -> Result<T>) -> Reply<T> {
    let table = match table.map(|table| Frame::new(TABLE, table)).transpose() {
        Ok(table) => table,
        Err(error) => return Reply { result: Err(draw_plain(&error)), warnings: Vec::new() },
    };
    let host = Arc::new(Host { pack, table, ..Host::default() });
    let (console, mut made) = (Console::for_host(host.clone()), None);
    let ending = crate::panics::catch(|| work(&console, &host)).unwrap_or_else(|cause| Err(bug(&cause).into()));
    let has_failed = console.conclude(ending.map(|result| made = Some(result))) != 0;
    let diagnostics = std::mem::take(&mut *lock(&host.diagnostics));
    let (errors, warnings): (Vec<_>, Vec<_>) = diagnostics.into_iter().partition(Diagnostic::is_error);
    let result = made.filter(|_| !has_failed).ok_or_else(|| drawn(&errors, "error").join("\n\n"));
    Reply { result, warnings: drawn(&warnings, "warning") }
}

/// What `work` gives, and the diagnostics that it reports, which are not shown.
pub(crate) fn overheard<T>(work: impl FnOnce(&Console) -> T) -> (T, Vec<Diagnostic>) {
    let host = Arc::new(Host::default());
    let made = work(&Console::for_host(host.clone()));
    (made, std::mem::take(&mut *lock(&host.diagnostics)))
}

/// The first few of `diagnostics`, and a count of the rest, which are each a `kind`.
fn drawn(diagnostics: &[Diagnostic], kind: &str) -> Vec<String> {
    let mut drawn: Vec<String> = diagnostics.iter().take(IN_FULL).map(draw_plain).collect();
    if diagnostics.len() > IN_FULL {
        drawn.push(format!("and {}", counted(diagnostics.len() - IN_FULL, &format!("more {kind}"))));
    }
    drawn
}

/// What a host gives a command, and what it is to be told.
#[derive(Default)]
pub(crate) struct Host {
    pack: Option<HeldPack>,
    table: Option<Frame>,
    printed: Mutex<Printed>,
    diagnostics: Mutex<Vec<Diagnostic>>,
}

impl Host {
    /// Its pack, if `path` stands for that.
    pub(crate) fn pack(&self, path: &Path) -> Option<&HeldPack> {
        self.pack.as_ref().filter(|_| path == Path::new(PACK))
    }

    /// Its table, if `path` stands for that.
    pub(crate) fn table(&self, path: &Path) -> Option<Frame> {
        self.table.clone().filter(|_| path == Path::new(TABLE))
    }

    pub(crate) fn printed(&self) -> MutexGuard<'_, Printed> {
        lock(&self.printed)
    }

    pub(crate) fn report(&self, diagnostic: &Diagnostic) {
        lock(&self.diagnostics).push(diagnostic.clone());
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
