//! Gathers a pack's files, and those of the packs that it uses.

use std::ops::Range;

use behaviorc_diagnostic::{Diagnostic, Place};
use rustc_hash::FxHashSet;

use crate::limits;
use crate::syntax::ast::{Span, Statement};
use crate::syntax::{honour_own_names, parse};

/// Where packs come from: a file system, a game's assets, a test's strings.
pub trait Sources {
    /// The pack at `path`, which is relative to the file named `importer` if there is one.
    ///
    /// The error says why there is no such pack. Trouble with one of its files goes into `diagnostics`.
    fn open(
        &mut self,
        importer: Option<&str>,
        path: &str,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<PackText, String>;
}

/// One text is a pack of one file, which can use no other.
impl Sources for &str {
    fn open(&mut self, importer: Option<&str>, path: &str, _: &mut Vec<Diagnostic>) -> Result<PackText, String> {
        if importer.is_some() {
            return Err("a grammar given as text has no files beside it".to_owned());
        }
        let file = SourceFile { name: path.to_owned(), identity: path.to_owned(), text: (*self).to_owned() };
        Ok(PackText { identity: path.to_owned(), files: vec![file] })
    }
}

/// The files of a pack and of all that it uses, in order, so that a `use` has nothing to add.
pub(crate) struct Gathered(pub Vec<SourceFile>);

impl Sources for Gathered {
    fn open(&mut self, importer: Option<&str>, _: &str, _: &mut Vec<Diagnostic>) -> Result<PackText, String> {
        Ok(PackText { identity: importer.unwrap_or_default().to_owned(), files: std::mem::take(&mut self.0) })
    }
}

/// The `.bhv` and `.hddl` files of one pack.
#[derive(Clone, Debug)]
pub struct PackText {
    /// The same for every path that leads to this pack.
    pub identity: String,
    /// Its files, in the order in which their rules count.
    pub files: Vec<SourceFile>,
}

/// One of those.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// What messages call it.
    pub name: String,
    /// The same for every path that leads to this file.
    pub identity: String,
    /// Its text, with `\n` line ends.
    pub text: String,
}

impl SourceFile {
    /// Whether it is an HDDL domain or problem, and not rules.
    pub fn is_hddl(&self) -> bool {
        self.name.rsplit_once('.').is_some_and(|(_, ending)| ending.eq_ignore_ascii_case("hddl"))
    }

    pub(crate) fn place(&self, span: Range<usize>) -> Place {
        Place::in_text(&self.name, &self.text, span)
    }
}

/// Every statement of a pack, after those of the packs that it uses.
#[derive(Default)]
pub(crate) struct Program {
    pub files: Vec<SourceFile>,
    /// Their numbers, each after those of the files that it uses.
    pub order: Vec<usize>,
    pub statements: Vec<Statement>,
    /// The text of each statement, with the comments before it.
    pub spans: Vec<Span>,
    /// For each file, whether it is the pack's own, and not that of one which it uses.
    pub is_own: Vec<bool>,
    /// The numbers of the files that are HDDL.
    pub hddl: Vec<usize>,
    /// Whether a pack could not be opened, so that an undefined name may be no mistake of its own.
    pub incomplete: bool,
    seen: FxHashSet<String>,
    /// The packs being read, outermost first.
    open: Vec<String>,
}

impl Program {
    pub(crate) fn gather(sources: &mut dyn Sources, path: &str, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let mut program = Self::default();
        program.add_pack(sources, path, None, diagnostics);
        honour_own_names(&program.files, &mut program.statements, &program.spans);
        program
    }

    pub(crate) fn place(&self, span: Span) -> Place {
        self.files[span.file].place(span.start..span.end)
    }

    fn add_pack(
        &mut self,
        sources: &mut dyn Sources,
        path: &str,
        used_at: Option<Span>,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let place = used_at.map_or_else(|| Place::file(path), |span| self.place(span));
        let importer = used_at.map(|span| self.files[span.file].name.as_str());
        let error = match sources.open(importer, path, diagnostics) {
            Ok(pack) if self.open.contains(&pack.identity) => {
                let error = Diagnostic::error(format!("`{path}` leads back to a pack that uses this one"));
                return diagnostics.push(error.at(place).hint("move what both need into a third pack"));
            }
            Ok(_) if self.open.len() >= limits::NESTING => {
                Diagnostic::error(format!("packs use one another more than {} deep", limits::NESTING))
                    .hint("use them all from one pack")
            }
            Ok(pack) => {
                self.open.push(pack.identity);
                pack.files.into_iter().for_each(|file| self.add_file(sources, file, diagnostics));
                self.open.pop();
                return;
            }
            Err(cause) => Diagnostic::error(format!("cannot open the pack `{path}`: {cause}")).hint(match used_at {
                Some(_) => "the path is relative to this file, and names a folder of `.bhv` files or one such file",
                None => "a pack is a folder of `.bhv` files, or one such file; `behaviorc new DIR` makes one",
            }),
        };
        self.incomplete = true;
        diagnostics.push(error.at(place));
    }

    fn add_file(&mut self, sources: &mut dyn Sources, file: SourceFile, diagnostics: &mut Vec<Diagnostic>) {
        if !self.seen.insert(file.identity.clone()) {
            return;
        }
        let parsed = if file.is_hddl() {
            self.hddl.push(self.files.len());
            Vec::new()
        } else {
            parse(&file, self.files.len(), diagnostics)
        };
        let (statements, spans): (Vec<_>, Vec<_>) = parsed.into_iter().unzip();
        let number = self.files.len();
        self.files.push(file);
        self.is_own.push(self.open.len() == 1);
        for statement in &statements {
            if let Statement::Use(path) = statement {
                self.add_pack(sources, path.name.as_str(), Some(path.span), diagnostics);
            }
        }
        self.order.push(number);
        self.statements.extend(statements);
        self.spans.extend(spans);
    }
}
