//! Cuts a large file between sessions, so that its parts can be read one at a time, and on any thread.

use std::io::{BufRead, Read};
use std::ops::Range;
use std::sync::Arc;

use behaviorc_diagnostic::Diagnostic;
use memchr::{memchr_iter, memchr2};
use rustc_hash::FxHashSet;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::splitter::Splitter;
use super::{Format, delimited, json, lines, too_long};
use crate::text::trim;
use crate::{COMPILED_SESSION, Log, Options, clock, limits};

/// Whole sessions of a file.
#[derive(Clone, Debug)]
pub struct Part {
    /// Its bytes in the file.
    pub bytes: Range<u64>,
    /// The file's header, which goes before them.
    pub header: Arc<[u8]>,
    /// How many of the file's lines lie between that and them.
    skipped: usize,
}

impl Part {
    /// Reads the part, given its header and then its bytes.
    pub fn read(&self, file: &str, bytes: &[u8], options: &Options) -> Log {
        let mut log = Log::read(file, bytes, options);
        let header_lines = usize::from(!self.header.is_empty());
        log.table.shift(header_lines, self.skipped, &mut log.diagnostics);
        log.mapped.iter_mut().for_each(|mapped| mapped.shift(header_lines, self.skipped, &mut []));
        // What is wrong with the header is said once.
        log.diagnostics.retain(|diagnostic| {
            self.skipped == 0
                || diagnostic.is_error()
                || diagnostic.place.as_ref().is_some_and(|place| place.line > header_lines)
        });
        log
    }
}

/// The parts of a stretch of whole lines. A file's stretches can be surveyed at once, and then joined.
pub struct Survey {
    parts: Vec<Part>,
    lines: usize,
    /// A digest of the name of each session, and of the first and the last.
    sessions: FxHashSet<u64>,
    ends: Option<[u64; 2]>,
}

impl Survey {
    /// Cuts `source`, which is `file` from `offset` on, into parts of at least `size` bytes. `start` is the file's first
    /// bytes. `None` if they might not read as the whole does: a session's rows are apart, the text is not plain UTF-8,
    /// a row is malformed or cut short, or a date needs the others to be understood.
    pub fn new(
        file: &str,
        start: &[u8],
        (offset, source): (u64, impl BufRead),
        size: u64,
        options: &Options,
    ) -> Result<Option<Self>, Box<Diagnostic>> {
        let start = String::from_utf8_lossy(start);
        let start = start.trim_start_matches('\u{feff}');
        let format = Format::of(file, start, options);
        let is_whole =
            matches!(format, Format::Xes | Format::Plan) || format == Format::Json && json::is_document(start);
        let layout = start.lines().next().and_then(|header| Layout::of(header, options));
        let is_packed = start.starts_with('\u{1f}');
        let has_other_sessions =
            format == Format::Lines && !options.sources("session").iter().all(|column| column == "session");
        if is_whole
            || is_packed
            || has_other_sessions
            || !options.lines.is_empty()
            || format == Format::Delimited && layout.is_none()
        {
            return Ok(None);
        }
        let scan = Scan { format, options, layout, ends: None, past: FxHashSet::default() };
        survey(file, source, offset, size, scan)
    }

    /// It with the stretch that follows it, unless that goes back to one of its sessions.
    pub fn join(mut self, mut later: Self) -> Option<Self> {
        if let (Some([_, last]), Some([first, _])) = (self.ends, later.ends)
            && last == first
        {
            later.sessions.remove(&first);
        }
        later.sessions.into_iter().all(|session| self.sessions.insert(session)).then_some(())?;
        self.ends = self.ends.zip(later.ends).map(|([first, _], [_, last])| [first, last]).or(self.ends).or(later.ends);
        // The later stretch may begin in mid-session, so its first part is not one by itself.
        let (last, mut others) = (self.parts.last_mut()?, later.parts.into_iter());
        last.bytes.end = others.next()?.bytes.end;
        let (header, before) = (last.header.clone(), self.lines - usize::from(!last.header.is_empty()));
        self.parts.extend(others.map(|part| Part { header: header.clone(), skipped: before + part.skipped, ..part }));
        Some(Self { lines: self.lines + later.lines, ..self })
    }

    /// The parts, if there are several.
    pub fn parts(self) -> Option<Vec<Part>> {
        Some(self.parts).filter(|parts| parts.len() > 1)
    }
}

fn survey(
    file: &str,
    mut source: impl BufRead,
    mut offset: u64,
    size: u64,
    mut scan: Scan,
) -> Result<Option<Survey>, Box<Diagnostic>> {
    let (mut parts, mut record) = (vec![Part { bytes: offset..offset, header: Arc::from([]), skipped: 0 }], Vec::new());
    let (format, mut lines) = (scan.format, 0);
    loop {
        let (first_line, mut quotes) = (lines, 0);
        record.clear();
        // A quoted cell may hold line ends.
        while record.is_empty() || format == Format::Delimited && quotes % 2 == 1 && lines - first_line < 100 {
            let known = record.len();
            match source.by_ref().take(limits::LINE as u64 + 2).read_until(b'\n', &mut record) {
                Ok(0) if record.is_empty() => {
                    return Ok(Some(Survey { parts, lines, sessions: scan.past, ends: scan.ends }));
                }
                Ok(0) | Err(_) => return Ok(None),
                Ok(length) if length > limits::LINE + 1 && !record.contains(&b'\r') => {
                    return Err(too_long(file, lines + 1));
                }
                Ok(_) => lines += 1,
            }
            quotes += memchr_iter(b'"', &record[known..]).count();
        }
        let is_header = format == Format::Delimited && offset == 0;
        let text = std::str::from_utf8(&record)
            .ok()
            .map(|text| text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']));
        let Some(starts_session) = text
            .filter(|text| memchr2(0, b'\r', text.as_bytes()).is_none())
            .and_then(|text| if is_header { Some(false) } else { scan.record(text) })
        else {
            return Ok(None);
        };
        let last = parts.len() - 1;
        if is_header {
            parts[0] = Part { bytes: record.len() as u64..0, header: record.as_slice().into(), skipped: 0 };
        } else if starts_session && offset - parts[last].bytes.start >= size {
            let header = parts[0].header.clone();
            parts.push(Part { bytes: offset..offset, skipped: first_line - usize::from(!header.is_empty()), header });
        }
        offset += record.len() as u64;
        parts.last_mut().into_iter().for_each(|part| part.bytes.end = offset);
    }
}

/// What has to be looked at in a table's rows, by column.
struct Layout {
    splitter: Splitter,
    /// Those that name a session together.
    session: Vec<usize>,
    time: Option<usize>,
    /// In a table with no `action`, a row with no text has to be judged with all the others.
    text: Option<usize>,
}

impl Layout {
    /// `None` unless `line` is a header whose own columns give the sessions and the times.
    fn of(line: &str, options: &Options) -> Option<Self> {
        let (separator, table) = delimited::layout(line, options)?;
        let columns = |field| options.own_sources(field, &table);
        let session = columns("session").filter(|columns| !columns.is_empty())?;
        let text = if columns("action")?.is_empty() { columns("text")?.first().copied() } else { None };
        Some(Self { splitter: Splitter::new(separator), session, time: columns("time")?.first().copied(), text })
    }
}

struct Scan<'a> {
    format: Format,
    options: &'a Options,
    layout: Option<Layout>,
    /// A digest of the name of the first session and the present one, and of every one so far.
    ends: Option<[u64; 2]>,
    past: FxHashSet<u64>,
}

impl Scan<'_> {
    /// Whether this record starts a session. `None` if the file cannot be cut.
    fn record(&mut self, text: &str) -> Option<bool> {
        let with_part = |digest: u64, part: &str| xxh3_64_with_seed(trim(part).as_bytes(), digest);
        let is_plain = |time: &str| self.options.time.is_some() || !clock::needs_company(trim(time));
        let session = match (self.format, &mut self.layout) {
            _ if trim(text).is_empty() => None,
            (Format::Delimited, Some(layout)) => {
                let record = layout.splitter.split(text);
                let cell = |column: usize| record.cells().nth(column).map(trim);
                let has_plain_time = layout.time.is_none_or(|time| cell(time).is_some_and(is_plain));
                if !has_plain_time || layout.text.is_some_and(|text| cell(text).is_none_or(str::is_empty)) {
                    return None;
                }
                Some(layout.session.iter().try_fold(0, |digest, &column| Some(with_part(digest, cell(column)?)))?)
            }
            (Format::Json, _) => {
                let object: Value = serde_json::from_str(text).ok()?;
                let member = |path: &str| path.split('.').try_fold(&object, |value, key| value.get(key));
                let time = member(self.options.source("time")).or(object.get("time"));
                if !time.and_then(Value::as_str).is_none_or(is_plain) || object.get(COMPILED_SESSION).is_some() {
                    return None;
                }
                let parts = match self.options.sources("session") {
                    [] => vec![object.get("session")?],
                    paths => paths.iter().map(|path| member(path)).collect::<Option<_>>()?,
                };
                let spell = |part: &Value| part.as_str().map_or_else(|| part.to_string(), str::to_owned);
                Some(parts.into_iter().fold(0, |digest, part| with_part(digest, &spell(part))))
            }
            _ if text.contains("session=") || !text.split_whitespace().next().is_none_or(is_plain) => return None,
            _ => lines::session_of(text).map(|session| with_part(0, &session)),
        };
        match session.filter(|&session| self.ends.is_none_or(|[_, present]| present != session)) {
            Some(session) => {
                // The first may have begun in the stretch before.
                let is_later = self.ends.is_some();
                self.ends = Some([self.ends.map_or(session, |[first, _]| first), session]);
                self.past.insert(session).then_some(is_later)
            }
            None => Some(false),
        }
    }
}
