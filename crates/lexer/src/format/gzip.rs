//! Any log may be compressed with gzip.

use std::borrow::Cow;
use std::io::{self, Read};

use behaviorc_diagnostic::{Diagnostic, Place};
use flate2::read::MultiGzDecoder;

use crate::limits;

pub(crate) fn is_packed(start: &[u8]) -> bool {
    start.starts_with(&[0x1f, 0x8b])
}

/// Reads what `packed` unpacks to.
pub(crate) fn unpacker(packed: impl Read) -> impl Read {
    MultiGzDecoder::new(packed)
}

/// The contents of `file`, unpacked if they are packed.
pub(super) fn unpack<'a>(file: &str, bytes: &'a [u8]) -> Result<Cow<'a, [u8]>, Box<Diagnostic>> {
    if !is_packed(bytes) {
        return Ok(bytes.into());
    }
    let refusal = |message: String, hint: &str| Box::new(Diagnostic::error(message).at(Place::file(file)).hint(hint));
    let damaged = |error: io::Error| {
        refusal(
            format!("this gzip file is damaged or cut short: {error}"),
            "copy it again; `gzip -dc` recovers what it can",
        )
    };
    // It is measured before any of it is kept.
    let size = io::copy(&mut unpacker(bytes).take(limits::UNPACKED + 1), &mut io::sink()).map_err(damaged)?;
    let mut unpacked = Vec::new();
    if size > limits::UNPACKED || unpacked.try_reserve_exact(size as usize + 32).is_err() {
        let bound = if size > limits::UNPACKED {
            format!("{} MiB", limits::UNPACKED >> 20)
        } else {
            "there is memory for".to_owned()
        };
        return Err(refusal(
            format!("this gzip file unpacks to more than {bound}"),
            "unpack it first: a plain file is read a few sessions at a time",
        ));
    }
    unpacker(bytes).read_to_end(&mut unpacked).map_err(damaged)?;
    Ok(unpacked.into())
}
