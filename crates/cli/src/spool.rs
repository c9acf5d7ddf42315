//! Bytes that are read more than once, and may be too many for memory: a log, a pipe's contents, or work in progress.

use std::fs::File;
use std::io::{self, Write};

use behaviorc_lexer::blocks::Store;

/// Past this many bytes, a new spool moves to a temporary file.
const MOST_IN_MEMORY: usize = 4 << 20;

pub(crate) enum Spool {
    Memory(Vec<u8>),
    /// No temporary file could be made, so memory has to do.
    Stranded(Vec<u8>),
    File {
        file: File,
        size: u64,
    },
}

impl Spool {
    /// The bytes that `file` has now, to read.
    pub(crate) fn of(file: File) -> io::Result<Self> {
        Ok(Self::File { size: file.metadata()?.len(), file })
    }

    /// All that `source` gives.
    pub(crate) fn filled(source: impl io::Read) -> io::Result<Self> {
        let mut spool = Self::default();
        io::copy(&mut io::BufReader::with_capacity(64 << 10, source), &mut spool)?;
        Ok(spool)
    }
}

impl Default for Spool {
    fn default() -> Self {
        Self::Memory(Vec::new())
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Self::Memory(held) = self
            && held.len() + bytes.len() > MOST_IN_MEMORY
        {
            *self = match tempfile::tempfile() {
                Ok(mut file) => {
                    file.write_all(held).map_err(unwritable)?;
                    Self::File { file, size: held.len() as u64 }
                }
                Err(_) => Self::Stranded(std::mem::take(held)),
            };
        }
        match self {
            Self::Memory(held) | Self::Stranded(held) => held.extend_from_slice(bytes),
            Self::File { file, size } => {
                file.write_all(bytes).map_err(unwritable)?;
                *size += bytes.len() as u64;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Store for Spool {
    fn size(&self) -> u64 {
        match self {
            Self::Memory(held) | Self::Stranded(held) => held.size(),
            Self::File { size, .. } => *size,
        }
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        match self {
            Self::Memory(held) | Self::Stranded(held) => held.read_at(offset, bytes),
            Self::File { file, .. } => read_at(file, offset, bytes).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => io::Error::other("it became shorter while it was being read"),
                _ => error,
            }),
        }
    }
}

#[cfg(unix)]
fn read_at(file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

/// Threads share a file's position, so they take turns. No spool is written after it has been read.
#[cfg(not(unix))]
fn read_at(mut file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    use std::io::{Read, Seek};
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = TURN.lock();
    file.seek(io::SeekFrom::Start(offset))?;
    file.read_exact(bytes)
}

fn unwritable(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    io::Error::other(format!("it needs a temporary file in `{}`, which cannot be written: {error}", folder.display()))
}
