//! A pack, with a copy of each file that it was loaded from, so that it can go into a library or to another machine.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_library::PackFiles;
use behaviorc_pack::{Disk, Files, Pack};

use crate::compiler::report_pack;
use crate::console::{Console, Result};

/// A pack that has been loaded. Later changes to its files do not touch it.
#[derive(Clone)]
pub struct HeldPack {
    pub(crate) pack: Pack,
    pub(crate) files: PackFiles,
    /// What its user calls it.
    pub(crate) name: String,
}

impl HeldPack {
    /// The files' paths are kept from the folder that holds them all, so that they say nothing of where it was loaded.
    pub(crate) fn load(path: &Path, console: &Console) -> Result<Self> {
        if let Some(held) = console.host().and_then(|host| host.pack(path)) {
            return Ok(held.clone());
        }
        let (recorder, mut diagnostics) = (Recorder::default(), Vec::new());
        let pack = Pack::load(&recorder, path, &mut diagnostics);
        let (pack, read, own) =
            (report_pack(pack, diagnostics, console)?, recorder.0.into_inner(), Disk.canonical(path));
        let base = own
            .ancestors()
            .find(|base| base.is_dir() && read.keys().all(|file| file.starts_with(base)))
            .unwrap_or(Path::new(""));
        let relative = |path: &Path| {
            ["pack".into()]
                .into_iter()
                .chain(path.strip_prefix(base).unwrap_or(path).iter().map(|part| part.to_string_lossy()))
                .collect::<Vec<_>>()
                .join("/")
        };
        let files = PackFiles {
            path: relative(&own),
            files: read.iter().map(|(path, bytes)| (relative(path), bytes.clone())).collect(),
        };
        Ok(Self { pack, files, name: path.display().to_string() })
    }

    /// Its files, if the same pack can be loaded from them alone.
    pub(crate) fn travelling(&self) -> Result<PackFiles> {
        if self.files.load(&mut Vec::new()).is_none() {
            let error = Diagnostic::error("this pack cannot travel, in a library or to another process");
            let hint = "make each `use` a relative path, with no symbolic link in it";
            return Err(error.at(Place::file(&self.name)).hint(hint).into());
        }
        Ok(self.files.clone())
    }
}

/// The file system, with a copy kept of each file that is read.
#[derive(Default)]
struct Recorder(RefCell<BTreeMap<PathBuf, Vec<u8>>>);

impl Files for Recorder {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        Disk.read(path).inspect(|bytes| {
            _ = self.0.borrow_mut().insert(
                Disk.canonical(path.parent().unwrap_or(path).join(".").as_path())
                    .join(path.file_name().unwrap_or_default()),
                bytes.clone(),
            )
        })
    }

    fn list(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        Disk.list(folder)
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        Disk.canonical(path)
    }
}
