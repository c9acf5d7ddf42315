//! Loads a pack again when one of its files is saved.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io};

use behaviorc::{Error, Files, Pack};
use bevy_ecs::prelude::*;

const BETWEEN_LOOKS: Duration = Duration::from_millis(200);

/// The pack was saved, and is now in use; or it has these mistakes, and the game goes on with the last one that had none.
#[derive(Message, Clone, Debug)]
pub struct PackReloaded(pub Result<(), Error>);

pub(crate) fn report(result: Result<(), Error>, world: &mut World) {
    match &result {
        Ok(()) => log::info!("the pack was loaded again"),
        Err(error) => log::error!("the pack was not loaded again:\n{error}"),
    }
    world.write_message(PackReloaded(result));
}

pub(crate) struct Watched {
    pack: PathBuf,
    /// Each file and folder that loading it looked at, as it was just before.
    loaded: Vec<(PathBuf, Version)>,
    /// Their versions at the last look.
    seen: Vec<Version>,
    last_look: Instant,
}

/// When something was last written, and its length, if it is there.
type Version = Option<(SystemTime, u64)>;

fn version(path: &Path) -> Version {
    fs::metadata(path).and_then(|metadata| Ok((metadata.modified()?, metadata.len()))).ok()
}

impl Watched {
    pub(crate) fn load(path: &Path) -> (Self, Result<Pack, Error>) {
        let disk = Recorder::default();
        let pack = Pack::load_from(&disk, path);
        (Self { pack: path.to_owned(), loaded: disk.0.into_inner(), seen: Vec::new(), last_look: Instant::now() }, pack)
    }

    /// The pack, if it has changed and then stayed so from one look to the next. An editor may empty a file to save it.
    pub(crate) fn poll(&mut self) -> Option<Result<Pack, Error>> {
        if self.last_look.elapsed() < BETWEEN_LOOKS {
            return None;
        }
        let now: Vec<Version> = self.loaded.iter().map(|(path, _)| version(path)).collect();
        let is_ready = now == self.seen && !now.iter().eq(self.loaded.iter().map(|(_, version)| version));
        (self.seen, self.last_look) = (now, Instant::now());
        if !is_ready {
            return None;
        }
        let (watched, pack) = Self::load(&self.pack);
        *self = watched;
        Some(pack)
    }
}

/// The file system, with a note of all that is looked at.
#[derive(Default)]
struct Recorder(RefCell<Vec<(PathBuf, Version)>>);

impl Files for Recorder {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.borrow_mut().push((path.to_owned(), version(path)));
        fs::read(path)
    }

    fn list(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        self.0.borrow_mut().push((folder.to_owned(), version(folder)));
        Some(fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()).collect())
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
    }
}
