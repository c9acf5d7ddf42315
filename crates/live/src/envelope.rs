//! What saved games, weights and classifiers are wrapped in.
//!
//! It is eight bytes of magic, a format version as four little-endian bytes, a `postcard` body, and the XXH3 of all that
//! as eight little-endian bytes.

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

/// What to say of bytes that cannot be read.
pub const DAMAGED: &str = "it is damaged or cut short";

/// A kind of stored file.
pub struct Envelope {
    /// The bytes that it starts with.
    pub magic: &'static [u8; 8],
    /// The version that is written. Every one from 1 up to that is read.
    pub version: u32,
    /// What to say of another kind of file.
    pub foreign: &'static str,
}

impl Envelope {
    /// The file that holds `body`.
    pub fn seal(&self, body: &impl Serialize) -> Vec<u8> {
        // Numbers, strings and lists of them always serialize.
        let body = postcard::to_allocvec(body).unwrap_or_default();
        let mut bytes = [&self.magic[..], &self.version.to_le_bytes(), &body].concat();
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    }

    /// The version and the body of a file, or what is wrong with it.
    pub fn open<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<(u32, T), String> {
        let (version, body) = self.body(bytes)?;
        Ok((version, parse(body)?))
    }

    /// The same, for a body whose layout depends on the version. It is left to [`parse`].
    pub fn body<'a>(&self, bytes: &'a [u8]) -> Result<(u32, &'a [u8]), String> {
        let (version, _) = bytes.strip_prefix(self.magic).ok_or(self.foreign)?.split_first_chunk().ok_or(DAMAGED)?;
        let version = u32::from_le_bytes(*version);
        if !(1..=self.version).contains(&version) {
            return Err(format!(
                "its format is version {version}, and this behaviorc reads up to version {}",
                self.version
            ));
        }
        let (sealed, sum) = bytes.split_last_chunk().ok_or(DAMAGED)?;
        if xxh3_64(sealed) != u64::from_le_bytes(*sum) {
            return Err(DAMAGED.to_owned());
        }
        Ok((version, sealed.get(12..).ok_or(DAMAGED)?))
    }
}

/// Reads a [body](Envelope::body).
pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, String> {
    postcard::from_bytes(body).map_err(|_| DAMAGED.to_owned())
}
