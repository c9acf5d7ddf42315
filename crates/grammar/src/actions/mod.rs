//! `action`, `template` and `scene` statements: to [`Abilities`], to tasks, and back to text.

mod declare;
mod rules;
mod tasks;
mod write;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_taxonomy::{Abilities, Forest};

pub(crate) use self::declare::declare;
pub use self::rules::{StateChange, of_rules};
pub(crate) use self::tasks::tasks;
pub use self::write::write;
use crate::packs::Program;
use crate::syntax::ast::Statement;
use crate::{Sources, resolve};

/// The statements of a pack that are not about actions, so that it can be written back out whole.
#[derive(Clone, Debug, Default)]
pub struct Remainder {
    /// Its classes, tokens and rules, and those of the packs that it uses, as they were written.
    text: String,
    /// The classes that `text` declares.
    classes: Forest,
}

impl Remainder {
    /// Adds another pack's.
    pub fn extend(&mut self, other: &Self) {
        if !self.text.contains(&other.text) {
            self.text += &other.text;
        }
        other.classes.links().for_each(|(parent, child)| _ = self.classes.link(parent, child));
    }
}

/// The actions of the pack at `path`, without compiling its rules. `None` if they have errors.
pub fn load(
    sources: &mut dyn Sources,
    path: &str,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(Abilities, Remainder)> {
    let mut found = Vec::new();
    let program = Program::gather(sources, path, &mut found);
    let abilities = resolve::abilities(&program, &mut found);
    let is_kept = |statement: &Statement| {
        !matches!(statement, Statement::Use(_) | Statement::Action(_) | Statement::ActionClass(_) | Statement::Scene(_))
    };
    let kept = program.statements.iter().zip(&program.spans).filter(|(statement, _)| is_kept(statement));
    let text =
        kept.map(|(_, span)| format!("{}\n", program.files[span.file].text[span.start..span.end].trim())).collect();
    crate::grammar::is_sound(found, diagnostics)
        .then(|| (abilities.clone(), Remainder { text, classes: abilities.objects }))
}
