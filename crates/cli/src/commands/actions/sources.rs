//! `FILES` on the command line: packs, and other tools' libraries of actions.

use std::fs;
use std::path::{Path, PathBuf};

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_grammar::actions::Remainder;
use behaviorc_interop::{bracket, btcpp, planning};
use behaviorc_lexer::decode;
use behaviorc_pack::{Disk, Files, unreadable};
use behaviorc_taxonomy::Abilities;
use rayon::prelude::*;

use crate::console::{Console, Result, Stop};
use crate::inputs::files_in;
use crate::output::{Destination, Output};

const EXTENSIONS: [&str; 5] = ["bhv", "xml", "pddl", "hddl", "bracket"];

/// The files that an `actions` command reads, and where it writes.
#[derive(clap::Args)]
pub(super) struct Sources {
    /// Packs, BehaviorTree.CPP XML, PDDL, HDDL or .bracket files, or folders of them
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    pub destination: Destination,
}

pub(super) struct Loaded {
    pub abilities: Abilities,
    pub remainder: Remainder,
    pub output: Output,
}

impl Sources {
    /// Reads every file. One that has mistakes is reported, and does not stop the rest.
    pub(super) fn load(&self, console: &Console) -> Result<Loaded> {
        let paths = self.find(console);
        let read = |path: &PathBuf| {
            let mut diagnostics = Vec::new();
            (read(path, &mut diagnostics), diagnostics)
        };
        let (mut parts, mut remainder) = (Vec::new(), Remainder::default());
        // A file that is included is read once for each that includes it.
        let mut said = std::collections::HashSet::new();
        for (path, ((abilities, rest), mut diagnostics)) in
            paths.iter().zip(paths.par_iter().map(read).collect::<Vec<_>>())
        {
            diagnostics.retain(|diagnostic| said.insert(diagnostic.to_string()));
            console.report_log(&diagnostics);
            remainder.extend(&rest);
            parts.push((qualifier(path, &paths), abilities));
        }
        let abilities = Abilities::merge(parts);
        if abilities.actions.is_empty() && abilities.scenes.is_empty() {
            let error = Diagnostic::error("these files define no action")
                .hint("in a pack, write `action NAME(object: type) requires … asserts …;`");
            return Err(if console.has_failed() { Stop::Reported } else { error.into() });
        }
        Ok(Loaded { output: self.open(&abilities, &paths, console)?, abilities, remainder })
    }

    /// Opens the output, unless it is one of the files, or defines one of `abilities`, or is one of these `others`.
    pub(super) fn open<'a>(
        &self,
        abilities: &Abilities,
        others: impl IntoIterator<Item = &'a PathBuf>,
        console: &Console,
    ) -> Result<Output> {
        let defining: indexmap::IndexSet<&Path> =
            abilities.actions.values().map(|action| Path::new(&action.place.file)).collect();
        let others: Vec<&PathBuf> = others.into_iter().collect();
        self.destination.open(self.files.iter().chain(others).map(PathBuf::as_path).chain(defining), console)
    }

    /// The one file or folder, if there is only one.
    pub(super) fn only(&self) -> Option<&Path> {
        if let [only] = &self.files[..] { Some(only) } else { None }
    }

    /// A folder that has `.bhv` files is a pack, which is read as one. Any other is opened out.
    fn find(&self, console: &Console) -> Vec<PathBuf> {
        let mut paths = indexmap::IndexSet::new();
        for path in &self.files {
            if !path.is_dir() || is_pack(path) {
                paths.insert(path.clone());
                continue;
            }
            let found = files_in(path, &EXTENSIONS, "action files", console);
            let outermost_pack = |file: &PathBuf| {
                file.ancestors()
                    .skip(1)
                    .take_while(|folder| folder != path)
                    .filter(|folder| is_pack(folder))
                    .last()
                    .map(Path::to_owned)
            };
            paths.extend(found.into_iter().map(|file| outermost_pack(&file).unwrap_or(file)));
        }
        paths.into_iter().collect()
    }
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(super) fn is_pack(path: &Path) -> bool {
    ending(path) == "bhv" || Disk.list(path).is_some_and(|inside| inside.iter().any(|path| ending(path) == "bhv"))
}

/// The file's name, or its folder's if other files have that name too, as planning domains do.
fn qualifier(path: &Path, all: &[PathBuf]) -> String {
    let is_shared = all.iter().filter(|other| other.file_stem() == path.file_stem()).nth(1).is_some();
    let folder = path.parent().and_then(Path::file_name).filter(|_| is_shared);
    folder.or(path.file_stem()).unwrap_or_default().to_string_lossy().into_owned()
}

fn read(path: &Path, diagnostics: &mut Vec<Diagnostic>) -> (Abilities, Remainder) {
    if path.is_dir() || ending(path) == "bhv" {
        return behaviorc_pack::load_actions(&Disk, path, diagnostics).unwrap_or_default();
    }
    let file = path.display().to_string();
    let bytes = fs::read(path).map_err(|error| diagnostics.push(unreadable(&file, &error)));
    let Some(text) = bytes.ok().and_then(|bytes| decode(&file, &bytes, diagnostics)) else { return Default::default() };
    let abilities = match (ending(path).as_str(), text.trim_start().chars().next()) {
        ("xml", _) | (_, Some('<')) => {
            btcpp::read(&file, &text, &mut |from, included| include(path, from, included), diagnostics)
        }
        ("pddl" | "hddl", _) | (_, Some('(' | ';')) => planning::read(&file, &text, diagnostics),
        ("bracket", _) | (_, Some('{')) => bracket::read(&file, &text, diagnostics),
        _ => {
            let hint = format!("actions are read from .{}", EXTENSIONS.join(", ."));
            diagnostics
                .push(Diagnostic::error("the format of this file is not known").at(Place::file(&file)).hint(hint));
            Abilities::default()
        }
    };
    (abilities, Remainder::default())
}

/// An included file is named from the first file's folder, so that every way to it gives one name.
fn include(first: &Path, from: &str, included: &str) -> std::result::Result<(String, String), String> {
    let path = Path::new(from).with_file_name(included.replace('\\', "/"));
    let bytes = if path.is_file() {
        fs::read(&path).map_err(|error| error.to_string())?
    } else {
        return Err("there is no such file".to_owned());
    };
    let (folder, whole) = (first.parent().unwrap_or(Path::new("")), Disk.canonical(&path));
    let nearby = whole.strip_prefix(Disk.canonical(Path::new("."))).unwrap_or(&whole);
    let name = whole
        .strip_prefix(Disk.canonical(&folder.join(".")))
        .map_or_else(|_| nearby.to_owned(), |inside| folder.join(inside))
        .display()
        .to_string();
    let text = decode(&name, &bytes, &mut Vec::new()).ok_or("it is not text")?;
    Ok((name, text))
}
