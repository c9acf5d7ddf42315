//! `behaviorc annotate`

mod drafts;
mod labels;
mod log_file;
mod relearn;
mod server;
mod workspace;
mod writers;

use std::path::PathBuf;

use behaviorc_diagnostic::Diagnostic;

use self::server::Server;
use self::workspace::Workspace;
use crate::compiler::{Compiler, load_pack};
use crate::console::{Console, Result};
use crate::inputs::{Input, Mapping};
use crate::output::Output;

/// Label tasks and dialogue acts on a timeline, in a browser; saves go into the logs
#[derive(clap::Args)]
pub(crate) struct Annotate {
    /// Logs, or folders of them
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// Start each session that has no labels from this pack's reading of it
    #[arg(short, long, value_name = "PACK")]
    grammar: Option<PathBuf>,
    /// The port to listen on, at 127.0.0.1 [default: the same each time for the same logs, if it is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    mapping: Mapping,
}

impl Annotate {
    pub(super) fn run(self, console: &Console) -> Result {
        let pack = self.grammar.as_ref().map(|path| load_pack(path, console)).transpose()?;
        let options = self.mapping.options(pack.as_ref());
        let inputs = Input::find(&self.logs, &options, console);
        if let Some(input) = inputs.iter().find(|input| input.frame().is_some()) {
            let error = Diagnostic::error(format!("`{}` is Parquet, so labels could not be saved in it", input.name()));
            return Err(error.hint("write the sessions that are to be labelled as CSV, and annotate that").into());
        }
        if let Some(input) = inputs.iter().find(|input| !input.path.is_file()) {
            return Err(Diagnostic::error(format!(
                "`{}` is not a file, so labels could not be saved in it",
                input.path.display()
            ))
            .into());
        }
        let workspace = Workspace::open(&inputs, options, pack.map(|pack| Compiler::new(pack, console)), console)?;
        let server = Server::bind(self.port, workspace.identity())?;
        Output::print(format!("{}\n", server.address()))?;
        console.note("Open that address in a browser. Ctrl-C ends.");
        server.serve(workspace, console);
        Ok(())
    }
}
