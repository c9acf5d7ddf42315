//! `behaviorc lsp`

use std::io;
use std::path::{Path, PathBuf};

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Session;
use behaviorc_lexer::Options;

use crate::console::{Console, Result};
use crate::host::overheard;
use crate::inputs::Input;

/// Serve an editor, by the Language Server Protocol on standard input and output
#[derive(clap::Args)]
pub(crate) struct Lsp {
    /// Does nothing; some editors give it
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub(super) fn run(self, console: &Console) -> Result {
        let served = behaviorc_lsp::serve(io::stdin().lock(), io::stdout(), Logs);
        if !served.map_err(|error| Diagnostic::error(format!("cannot follow the editor: {error}")))? {
            console.fail();
        }
        Ok(())
    }
}

struct Logs;

impl behaviorc_lsp::Logs for Logs {
    fn files(&self, paths: &[PathBuf], options: &Options) -> Vec<PathBuf> {
        let (inputs, _) = overheard(|console| find(paths, options, console));
        inputs.iter().flat_map(Input::files).map(Path::to_owned).collect()
    }

    fn read(&self, paths: &[PathBuf], options: &Options) -> (Vec<Session>, Vec<Diagnostic>) {
        overheard(|console| {
            let mut sessions = Vec::new();
            for input in find(paths, options, console) {
                let log = input.read(options);
                console.report_all(&log.diagnostics);
                sessions.extend(log.sessions);
            }
            sessions
        })
    }
}

/// A pipe or a device is left out. It might never end, or be the editor's own.
fn find(paths: &[PathBuf], options: &Options, console: &Console) -> Vec<Input> {
    let (plain, other): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| path.is_file() || path.is_dir());
    for path in other {
        console.report(&Diagnostic::error(format!("there is no file or folder `{}`", path.display())));
    }
    Input::find(&plain, options, console)
}
