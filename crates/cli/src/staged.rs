//! Files that are replaced whole or not at all.
//!
//! The new contents go to a file that has no name, which the system removes however the command ends. It gets a name
//! beside its target only once it is complete, and then takes the target's place at once.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use tempfile::TempPath;

/// The new contents of a file, as they are being written.
pub(crate) struct Staged {
    file: BufWriter<File>,
    target: PathBuf,
    /// A thread that is putting the bytes so far on the disk, so that the end need not wait for them all.
    syncing: Option<JoinHandle<io::Result<()>>>,
    /// How many bytes have been written since that began.
    unsynced: usize,
}

impl Staged {
    pub(crate) fn new(path: &Path) -> io::Result<Self> {
        // Through a symbolic link, the file that it leads to is the one to replace.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let file = BufWriter::new(tempfile::tempfile_in(folder_of(&target))?);
        Ok(Self { file, target, syncing: None, unsynced: 0 })
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        const SYNC_EVERY: usize = 4 << 20;
        self.file.write_all(bytes)?;
        self.unsynced += bytes.len();
        if self.unsynced >= SYNC_EVERY && self.syncing.as_ref().is_none_or(JoinHandle::is_finished) {
            self.await_sync()?;
            let file = self.file.get_ref().try_clone()?;
            // Without the thread, the end only takes longer.
            self.syncing = thread::Builder::new().spawn(move || file.sync_data()).ok();
            self.unsynced = 0;
        }
        Ok(())
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.sync()?;
        Ok(self.name()?.persist(&self.target)?)
    }

    fn await_sync(&mut self) -> io::Result<()> {
        match self.syncing.take().map(JoinHandle::join) {
            Some(Ok(result)) => result,
            Some(Err(_)) | None => Ok(()),
        }
    }

    fn sync(&mut self) -> io::Result<()> {
        self.await_sync()?;
        self.file.flush()?;
        self.file.get_ref().sync_all()
    }

    /// Gives the contents a temporary name beside the target, and the target's permissions.
    fn name(&self) -> io::Result<TempPath> {
        let mut file = self.file.get_ref();
        let named = beside(&self.target, |path| link(file, path)).or_else(|_| {
            let (mut copy, named) =
                tempfile::Builder::new().make_in(folder_of(&self.target), |path| File::create_new(path))?.into_parts();
            file.rewind()?;
            io::copy(&mut file, &mut copy)?;
            copy.sync_all().map(|()| named)
        })?;
        if let Ok(existing) = fs::metadata(&self.target) {
            fs::set_permissions(&named, existing.permissions())?;
        }
        Ok(named)
    }
}

/// Gives each path its contents, or removes its file if it has none. If that fails for one, which is returned with the
/// cause, all are left as they were.
pub(crate) fn replace_together(changes: &[(PathBuf, Option<Vec<u8>>)]) -> Result<(), (&Path, io::Error)> {
    let mut staged = Vec::new();
    for (path, contents) in changes {
        let stage = |contents: &[u8]| {
            let mut file = Staged::new(path)?;
            file.write(contents)?;
            file.sync().map(|()| file)
        };
        staged.push(contents.as_deref().map(stage).transpose().map_err(|error| (path.as_path(), error))?);
    }
    let mut replaced = Vec::new();
    for ((path, _), new) in changes.iter().zip(&staged) {
        let target = new.as_ref().map_or(path, |new| &new.target);
        match replace(target, new.as_ref()) {
            Ok(old) => replaced.push((target, old)),
            Err(error) => {
                for (target, old) in replaced {
                    // What could be renamed a moment ago can be again, and there is no better error than the first.
                    _ = old.map_or_else(|| fs::remove_file(target), |old| Ok(old.persist(target)?));
                }
                return Err((path, error));
            }
        }
    }
    Ok(())
}

/// Returns the file that was at `target`, if there was one, under a temporary name.
fn replace(target: &Path, new: Option<&Staged>) -> io::Result<Option<TempPath>> {
    let keep = |path: &Path| fs::hard_link(target, path).or_else(|_| fs::copy(target, path).map(drop));
    let old = if target.is_file() { Some(beside(target, keep)?) } else { None };
    match new {
        Some(new) => new.name()?.persist(target)?,
        None if old.is_some() => fs::remove_file(target)?,
        None => {}
    }
    Ok(old)
}

/// Has `make` make a file under a temporary name in the folder of `target`.
fn beside(target: &Path, make: impl FnMut(&Path) -> io::Result<()>) -> io::Result<TempPath> {
    Ok(tempfile::Builder::new().make_in(folder_of(target), make)?.into_temp_path())
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Gives a file that has no name the name `path`, as open(2) describes for `O_TMPFILE`.
#[cfg(target_os = "linux")]
fn link(file: &File, path: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, linkat};
    Ok(linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

/// Other systems cannot, so there the file is copied.
#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
