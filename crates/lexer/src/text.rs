//! Bytes to text, as editors and spreadsheets save it.

use std::borrow::Cow;

use behaviorc_diagnostic::{Diagnostic, Place};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use memchr::{memchr, memchr_iter, memchr2};

/// The text of `file`, with `\n` for every line end. `None` if it is not text, with the reason in `diagnostics`.
pub fn decode(file: &str, bytes: &[u8], diagnostics: &mut Vec<Diagnostic>) -> Option<String> {
    let (encoding, mark) = encoding_of(bytes);
    let (text, damaged) = encoding.decode_without_bom_handling(&bytes[mark..]);
    let text = with_plain_line_ends(text).into_owned();
    let place_of = |found: fn(char) -> bool| {
        let at = text.find(found).unwrap_or(0);
        Place::in_text(file, &text, at..at + 1)
    };
    if memchr(0, text.as_bytes()).is_some() {
        let hint = match bytes {
            [0x1f, 0x8b, ..] => "it is compressed with gzip; unpack it first",
            [b'P', b'K', ..] => "it is a workbook or a zip archive; save the sheet as CSV",
            _ => "it holds zero bytes; if a crash left them there, cut them out",
        };
        diagnostics.push(Diagnostic::error("this is not a text file").at(Place::file(file)).hint(hint));
        return None;
    }
    if damaged {
        let error = Diagnostic::error(format!("these bytes are not valid {}", encoding.name()));
        diagnostics.push(error.at(place_of(|c| c == '\u{fffd}')).hint("mend them, or save the file again as UTF-8"));
        return None;
    }
    if encoding == WINDOWS_1252 {
        let warning = Diagnostic::warning("this file is not UTF-8, so it was read as Windows-1252");
        diagnostics.push(warning.at(place_of(|c| !c.is_ascii())).hint("if that looks wrong, save it as UTF-8"));
    }
    Some(text)
}

/// What [`decode`] makes of some whole lines of a UTF-8 file. `None` if they are not UTF-8 text.
pub(crate) fn decode_lines(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = UTF_8.decode_without_bom_handling_and_without_replacement(bytes)?;
    match memchr2(0, b'\r', bytes) {
        None => Some(text),
        Some(_) if memchr(0, bytes).is_some() => None,
        Some(_) => Some(with_plain_line_ends(text)),
    }
}

fn with_plain_line_ends(text: Cow<'_, str>) -> Cow<'_, str> {
    if memchr(b'\r', text.as_bytes()).is_none() {
        return text;
    }
    let (mut plain, mut start) = (String::with_capacity(text.len()), 0);
    for at in memchr_iter(b'\r', text.as_bytes()) {
        plain.push_str(&text[start..at]);
        start = at + 1;
        if !text[start..].starts_with('\n') {
            plain.push('\n');
        }
    }
    plain.push_str(&text[start..]);
    plain.into()
}

/// [`str::trim`], which decodes a character at each end, only where it is needed.
#[inline]
pub(crate) fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [] | [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => text,
        _ => text.trim(),
    }
}

/// The encoding of `bytes`, and the length of their byte-order mark.
pub(crate) fn encoding_of(bytes: &[u8]) -> (&'static Encoding, usize) {
    Encoding::for_bom(bytes).unwrap_or_else(|| (guess(bytes), 0))
}

/// The encoding of text that has no byte-order mark.
fn guess(bytes: &[u8]) -> &'static Encoding {
    match bytes {
        [1..=0x7f, 0, _, 0, ..] => UTF_16LE,
        [0, 1..=0x7f, 0, ..] => UTF_16BE,
        _ if Encoding::utf8_valid_up_to(bytes) == bytes.len() => UTF_8,
        // Accents in Windows-1252 hardly ever spell UTF-8, so a file with any UTF-8 in it is UTF-8, if damaged.
        _ if bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii()) => WINDOWS_1252,
        _ => UTF_8,
    }
}
