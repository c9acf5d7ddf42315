//! The lines of standard input, for a reader that cannot wait for them for ever.

use std::io::{self, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_lexer::{limits, too_long};
use behaviorc_pack::unreadable;
use memchr::memchr;

/// What diagnostics call the stream, and the session of a line that names none.
pub(super) const NAME: &str = "stdin";

/// Bytes as they came, with no regard for line ends.
type Chunk = io::Result<Vec<u8>>;

pub(super) struct Lines {
    /// They are read on another thread, so that sessions can expire while none comes.
    chunks: Receiver<Chunk>,
    /// What has come. The next line begins at `start`, and has no end before `searched`.
    bytes: Vec<u8>,
    start: usize,
    searched: usize,
    /// How many lines have been given.
    count: usize,
    /// Whether the next line is too long, so that its start has been thrown away.
    is_too_long: bool,
    has_ended: bool,
    error: Option<io::Error>,
}

pub(super) enum Next<'a> {
    /// A line, trimmed.
    Line {
        number: usize,
        text: &'a str,
    },
    Refused(Box<Diagnostic>),
    /// There is no whole line until after a [wait](Lines::wait).
    NotYet,
    End,
}

impl Lines {
    pub(super) fn of_stdin() -> Self {
        let (sender, chunks) = sync_channel(4);
        std::thread::spawn(move || read_chunks(&sender));
        Self {
            chunks,
            bytes: Vec::new(),
            start: 0,
            searched: 0,
            count: 0,
            is_too_long: false,
            has_ended: false,
            error: None,
        }
    }

    /// The next line among the bytes that have come.
    pub(super) fn next(&mut self) -> Next<'_> {
        if let Some(length) = memchr(b'\n', &self.bytes[self.searched..]) {
            return self.line(self.searched + length + 1);
        }
        self.searched = self.bytes.len();
        if self.bytes.len() - self.start > limits::LINE {
            (self.start, self.is_too_long) = (self.bytes.len(), true);
        }
        if let Some(error) = self.error.take() {
            (self.start, self.is_too_long) = (self.bytes.len(), false);
            Next::Refused(unreadable(NAME, &error).into())
        } else if !self.has_ended {
            Next::NotYet
        } else if self.start < self.bytes.len() || self.is_too_long {
            // The last line has no end.
            self.line(self.bytes.len())
        } else {
            Next::End
        }
    }

    /// Waits for more bytes, or for the end, and says whether either came in time.
    pub(super) fn wait(&mut self, longest: Duration) -> bool {
        match self.chunks.recv_timeout(longest) {
            Ok(chunk) => self.add(chunk),
            Err(RecvTimeoutError::Timeout) => return false,
            Err(RecvTimeoutError::Disconnected) => self.has_ended = true,
        }
        true
    }

    fn add(&mut self, chunk: Chunk) {
        match chunk {
            Ok(bytes) => {
                self.bytes.drain(..self.start);
                (self.start, self.searched) = (0, self.searched - self.start);
                self.bytes.extend_from_slice(&bytes);
            }
            Err(error) => self.error = Some(error),
        }
    }

    /// Gives the bytes up to `end` as the next line.
    fn line(&mut self, end: usize) -> Next<'_> {
        let bytes = &self.bytes[self.start..end];
        (self.start, self.searched, self.count) = (end, end, self.count + 1);
        if std::mem::take(&mut self.is_too_long) || bytes.len() > limits::LINE {
            return Next::Refused(too_long(NAME, self.count));
        }
        match str::from_utf8(bytes) {
            Ok(text) => Next::Line { number: self.count, text: text.trim_start_matches('\u{feff}').trim() },
            Err(_) => {
                let place = Place::line(NAME, self.count, String::from_utf8_lossy(bytes).trim_end());
                Next::Refused(Diagnostic::error("this line is not UTF-8").at(place).into())
            }
        }
    }
}

fn read_chunks(sender: &SyncSender<Chunk>) {
    let (mut input, mut bytes) = (io::stdin().lock(), vec![0; 64 << 10]);
    loop {
        let chunk = match input.read(&mut bytes) {
            Ok(0) => return,
            Ok(length) => Ok(bytes[..length].to_vec()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => Err(error),
        };
        let is_last = chunk.is_err();
        if sender.send(chunk).is_err() || is_last {
            return;
        }
    }
}
