//! Messages to and from the editor.

use std::io::{self, BufRead, Read, Write};
use std::sync::{Mutex, PoisonError};

use lsp_server::Message;

/// The body of the next message, or `None` once the editor has gone.
///
/// `lsp-server`'s own reader gives up on text that is not Unicode, which an editor sends if a file has any.
pub(crate) fn read(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.read_line(&mut line)? == 0 {
            return Ok(None);
        }
        match line.trim().split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => length = value.trim().parse().ok(),
            Some(_) => {}
            None => break,
        }
    }
    let length: u64 = length.ok_or_else(|| io::Error::other("a message has no `Content-Length`"))?;
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok(Some(without_lone_surrogates(&String::from_utf8_lossy(&body))))
}

/// `json`, with U+FFFD for each escape that is half of a pair. That is one unit of UTF-16 too, so no position moves.
fn without_lone_surrogates(mut json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    while let Some(at) = json.find('\\') {
        mended.push_str(&json[..at]);
        json = &json[at..];
        let (length, is_whole) = match (unit(json), json.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, true),
            (Some(0xd800..=0xdfff), _) => (6, false),
            _ => (if json.starts_with(r"\\") { 2 } else { 1 }, true),
        };
        mended.push_str(if is_whole { &json[..length] } else { "\u{fffd}" });
        json = &json[length..];
    }
    mended + json
}

/// The way to the editor, which both threads share.
pub(crate) struct Outbox(Mutex<Box<dyn Write + Send>>);

impl Outbox {
    pub(crate) fn new(output: impl Write + Send + 'static) -> Self {
        Self(Mutex::new(Box::new(output)))
    }

    pub(crate) fn send(&self, message: impl Into<Message>) {
        // An editor that has gone has closed the input too, and that ends the server.
        _ = message.into().write(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
    }
}
