//! `behaviorc fmt` and `behaviorc completions`

use std::path::{Path, PathBuf};

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_grammar::syntax::format;
use behaviorc_lexer::decode;
use behaviorc_pack::unreadable;
use clap::CommandFactory;

use crate::console::{Console, Result};
use crate::inputs::files_in;
use crate::output::Output;

/// Put .bhv files in the canonical layout
#[derive(clap::Args)]
pub(crate) struct Fmt {
    /// Packs or .bhv files; - reads standard input and writes standard output
    #[arg(required = true, value_name = "PACK")]
    packs: Vec<PathBuf>,
    /// Change nothing, and fail if a file is not in that layout
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub(super) fn run(self, console: &Console) -> Result {
        let files = self.packs.iter().flat_map(|path| {
            if path.is_dir() { files_in(path, &["bhv"], "rule files", console) } else { vec![path.clone()] }
        });
        files.into_iter().try_for_each(|path| self.file(&path, console))
    }

    fn file(&self, path: &Path, console: &Console) -> Result {
        let (is_piped, mut diagnostics) = (path == Path::new("-"), Vec::new());
        let name = if is_piped { "stdin".to_owned() } else { path.display().to_string() };
        let bytes = if is_piped {
            std::io::read_to_string(std::io::stdin()).map(String::into_bytes)
        } else {
            std::fs::read(path)
        };
        let bytes = bytes.map_err(|error| diagnostics.push(unreadable(&name, &error))).ok();
        let text = bytes.as_ref().and_then(|bytes| decode(&name, bytes, &mut diagnostics));
        let formatted =
            text.as_ref().and_then(|text| format(&name, text).map_err(|errors| diagnostics.extend(errors)).ok());
        console.report_all(&diagnostics);
        let Some(((bytes, text), formatted)) = bytes.zip(text).zip(formatted) else { return Ok(()) };
        if self.check && text != formatted {
            let same = text.bytes().zip(formatted.bytes()).take_while(|(a, b)| a == b).count();
            console.report(
                &Diagnostic::error("this is not in the canonical layout")
                    .at(Place::in_text(&name, &text, same..same))
                    .hint("run `behaviorc fmt`"),
            );
        }
        // A checkout may have given the file its own line ends.
        let with_line_ends = || {
            if bytes.windows(2).any(|pair| pair == b"\r\n") {
                formatted.replace('\n', "\r\n")
            } else {
                formatted.clone()
            }
        };
        match (self.check, is_piped) {
            (false, true) => Output::print(with_line_ends()),
            (false, false) if text != formatted => Output::save(path, with_line_ends()),
            _ => Ok(()),
        }
    }
}

/// Print a script that completes behaviorc's commands and flags in a shell
#[derive(clap::Args)]
pub(crate) struct Completions {
    /// The shell
    #[arg(value_enum)]
    shell: clap_complete::Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Arguments::command(), "behaviorc", &mut script);
        Output::print(script)
    }
}
