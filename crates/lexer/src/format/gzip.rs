//! Any log may be compressed with gzip.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use behaviorc_diagnostic::{Diagnostic, Place};
use flate2::bufread::GzDecoder;

use crate::limits;

pub(crate) fn is_packed(start: &[u8]) -> bool {
    start.starts_with(&[0x1f, 0x8b])
}

/// Reads what `packed` unpacks to.
pub(crate) fn unpacker(packed: impl Read) -> impl Read {
    Members(Some(GzDecoder::new(BufReader::with_capacity(32 << 10, packed))))
}

/// Reads a file's members in turn. Tapes, block devices and some uploaders put zeros after one, which `gzip` skips too.
struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let length = member.read(bytes)?;
            if length > 0 || bytes.is_empty() {
                return Ok(length);
            }
            let has_more = skip_zeros(member.get_mut())?;
            self.0 = self.0.take().filter(|_| has_more).map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// Says whether anything follows them.
fn skip_zeros(source: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = source.fill_buf()?;
        match bytes.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeros => source.consume(zeros),
        }
    }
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
