//! `behaviorc check`

use std::path::PathBuf;

use behaviorc_diagnostic::counted;

use crate::compiler::load_pack;
use crate::console::{Console, Result, printable};
use crate::output::Output;

/// Report every mistake in a pack
#[derive(clap::Args)]
pub(crate) struct Check {
    /// A folder of .bhv files, or one such file
    pack: PathBuf,
}

impl Check {
    pub(super) fn run(self, console: &Console) -> Result {
        let pack = load_pack(&self.pack, console)?;
        let tasks = pack.grammar().tasks();
        let levels = (1..=pack.grammar().levels())
            .map(|level| format!(", {} at level {level}", tasks.iter().filter(|task| task.level == level).count()));
        let actions = Some(pack.grammar().abilities().runnable().count()).filter(|&count| count > 0);
        let levels = levels.chain(actions.map(|count| format!("; {}", counted(count, "action"))));
        let name = self.pack.display().to_string();
        Output::print(format!("{}: {}{}\n", printable(&name), counted(tasks.len(), "task"), levels.collect::<String>()))
    }
}
