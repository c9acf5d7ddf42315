//! Bytes that need not be in memory.

use std::io::{self, Read, Write};

/// A file, or what stands in for one. A [default](Default) one is empty, and is written at its end.
pub trait Store: Write + Default + Send + Sync + 'static {
    /// How many bytes it holds.
    fn size(&self) -> u64;

    /// Fills `bytes` with those from `offset` on.
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()>;

    /// Reads it in order, from `offset` on.
    fn reader(&self, offset: u64) -> impl Read {
        Reader { store: self, offset }
    }
}

impl Store for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.get(offset as usize..).unwrap_or_default().read_exact(bytes)
    }
}

struct Reader<'a, S> {
    store: &'a S,
    offset: u64,
}

impl<S: Store> Read for Reader<'_, S> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let length = self.store.size().saturating_sub(self.offset).min(bytes.len() as u64);
        self.store.read_at(self.offset, &mut bytes[..length as usize])?;
        self.offset += length;
        Ok(length as usize)
    }
}
