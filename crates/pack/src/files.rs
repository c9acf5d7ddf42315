//! The one door through which a pack's files arrive.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_grammar::{PackText, SourceFile, Sources};
use behaviorc_lexer::acts::Classifier;

use crate::Stored;

/// A place to load packs from, such as a game's own assets.
pub trait Files {
    /// The contents of the file at `path`, or an error of kind `NotFound` if there is none.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The paths directly inside `folder`, in any order, or `None` if it is not a folder.
    fn list(&self, folder: &Path) -> Option<Vec<PathBuf>>;

    /// One spelling for all the paths that lead to the same place.
    fn canonical(&self, path: &Path) -> PathBuf {
        tidied(path)
    }
}

/// The file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    fn list(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        Some(fs::read_dir(folder).ok()?.filter_map(|entry| Some(entry.ok()?.path())).collect())
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        fs::canonicalize(path).unwrap_or_else(|_| tidied(path))
    }
}

/// Files in memory, by path.
impl Files for BTreeMap<PathBuf, Vec<u8>> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.get(&tidied(path)).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let folder = tidied(folder);
        let inside: Vec<_> = self.keys().filter(|path| path.parent() == Some(&folder)).cloned().collect();
        (!inside.is_empty()).then_some(inside)
    }
}

/// `path` without `.`, and with each `..` taking back the folder before it.
fn tidied(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            _ => tidy.push(part),
        }
    }
    tidy
}

/// Serves the grammar its `.bhv` files.
pub(crate) struct Rules<'a>(pub &'a dyn Files);

impl Sources for Rules<'_> {
    fn open(
        &mut self,
        importer: Option<&str>,
        path: &str,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<PackText, String> {
        let path = importer.and_then(|file| Path::new(file).parent()).unwrap_or(Path::new("")).join(path);
        let identity = |path: &Path| self.0.canonical(path).display().to_string();
        let paths = match self.0.list(&path) {
            Some(mut inside) => {
                let has_classifier = inside.iter().any(|path| path.ends_with(Classifier::FILE));
                inside.retain(|path| is_rule_file(path));
                inside.sort();
                Some(inside)
                    .filter(|inside| has_classifier || !inside.is_empty())
                    .ok_or("the folder has no `.bhv` file")?
            }
            None => vec![path.clone()],
        };
        let mut files = Vec::new();
        for file in &paths {
            let name = file.display().to_string();
            let text = match self.0.read(file) {
                Ok(bytes) => behaviorc_lexer::decode(&name, &bytes, diagnostics),
                Err(error) if *file == path => return Err(cause(&error)),
                Err(error) => {
                    diagnostics.push(unreadable(&name, &error));
                    None
                }
            };
            files.extend(text.map(|text| SourceFile { name, identity: identity(file), text }));
        }
        Ok(PackText { identity: identity(&path), files })
    }
}

/// Editors and macOS leave hidden files that end like the real ones.
fn is_rule_file(path: &Path) -> bool {
    let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !hidden
        && path
            .extension()
            .is_some_and(|extension| ["bhv", "hddl"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// The error for a file that cannot be read.
pub fn unreadable(file: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read `{file}`: {}", cause(error))).at(Place::file(file))
}

/// The same words on every system for the commonest cause.
fn cause(error: &io::Error) -> String {
    if error.kind() == io::ErrorKind::NotFound {
        "there is no such file or folder".to_owned()
    } else {
        error.to_string()
    }
}
