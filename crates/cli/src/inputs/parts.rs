//! Cuts a large file into parts that are whole sessions, so that it need not be in memory all at once.

use std::io::{BufRead, Read, Seek};
use std::{fs, io};

use behaviorc_diagnostic::Diagnostic;
use behaviorc_lexer::{Options, Part, Survey};
use rayon::prelude::*;

use super::{Input, Share};

/// A large file is read in parts of about this many bytes.
pub(super) const PART: u64 = 128 << 10;

/// The places to cut it are looked for in stretches of about this many, on any thread.
const STRETCH: u64 = 2 << 20;

impl Input {
    /// It as parts of whole sessions, if it is large and can be cut.
    pub(super) fn parts(self, options: &Options) -> Result<Vec<Self>, Box<Diagnostic>> {
        let can_be_cut = self.held.is_none() && matches!(self.share, Share::Whole);
        let survey = if can_be_cut && self.size > 2 * PART { self.survey(options)? } else { None };
        let input = |part: Part| Self {
            path: self.path.clone(),
            size: part.bytes.end - part.bytes.start,
            held: None,
            share: Share::Part(part),
        };
        Ok(match survey.and_then(Survey::parts) {
            Some(parts) => parts.into_iter().map(input).collect(),
            None => vec![self],
        })
    }

    pub(super) fn survey(&self, options: &Options) -> Result<Option<Survey>, Box<Diagnostic>> {
        let open = |offset, length| {
            let mut file = fs::File::open(&self.path).ok()?;
            file.seek(io::SeekFrom::Start(offset)).ok()?;
            Some(io::BufReader::with_capacity(1 << 16, file.take(length)))
        };
        let name = self.name();
        let Some(start) = open(0, u64::MAX).and_then(|mut file| Some(file.fill_buf().ok()?.to_vec())) else {
            return Ok(None);
        };
        let survey = |from, to: u64| {
            open(from, to - from).map_or(Ok(None), |source| Survey::new(&name, &start, (from, source), PART, options))
        };
        let next_line = |offset| {
            let length = open(offset, PART)?.skip_until(b'\n').ok()? as u64;
            (length < PART).then_some(offset + length)
        };
        if self.size < 2 * STRETCH {
            return survey(0, u64::MAX);
        }
        let inner = (1..self.size / STRETCH).filter_map(|number| next_line(number * STRETCH));
        let bounds: Vec<u64> = [0].into_iter().chain(inner).chain([u64::MAX]).collect();
        let stretches: Option<Vec<_>> = bounds.par_windows(2).map(|pair| survey(pair[0], pair[1]).ok()?).collect();
        let joined = stretches.and_then(|stretches| {
            let mut stretches = stretches.into_iter();
            stretches.next().and_then(|first| stretches.try_fold(first, Survey::join))
        });
        // A stretch may have ended inside a quoted cell, and an error needs its line's number in the whole.
        joined.map_or_else(|| survey(0, u64::MAX), |joined| Ok(Some(joined)))
    }
}
