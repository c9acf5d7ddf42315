//! `pack.toml`: a pack's settings.

use std::num::NonZeroUsize;

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::Time;
use behaviorc_lexer::{LinePattern, Options, TimeFormat};
use behaviorc_recognizer::Settings;
use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Manifest {
    log: Log,
    search: Search,
    columns: IndexMap<String, String>,
    constants: IndexMap<String, String>,
    lines: Vec<Spanned<Line>>,
    /// The file's name and text, to place a line pattern by.
    #[serde(skip)]
    source: (String, String),
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Log {
    effect_window: Option<Seconds>,
    speech: Vec<String>,
    time: Option<Clock>,
}

#[derive(Debug, Deserialize)]
struct Line {
    pattern: String,
    #[serde(default)]
    skip: bool,
    #[serde(flatten)]
    constants: IndexMap<String, String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Clock(TimeFormat);

impl TryFrom<String> for Clock {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Search {
    beam: Option<NonZeroUsize>,
    lag: Option<usize>,
    lag_seconds: Option<Seconds>,
    max_open: Option<NonZeroUsize>,
    max_span: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
struct Seconds(Time);

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        Time::from_seconds(seconds).filter(|&time| time >= Time::ZERO).map(Self).ok_or("expected seconds, from 0 up")
    }
}

impl Manifest {
    pub(crate) fn parse(file: &str, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let report = |error: toml::de::Error| {
            let hint = "the tables are [log], [columns], [constants], [[lines]] and [search]";
            let place = Place::in_text(file, text, error.span().unwrap_or_default());
            diagnostics.push(Diagnostic::error(error.message()).at(place).hint(hint));
        };
        Some(Self { source: (file.to_owned(), text.to_owned()), ..toml::from_str(text).map_err(report).ok()? })
    }

    pub(crate) fn options(&self) -> Options {
        let pairs = |table: &IndexMap<String, String>| {
            table.iter().map(|(field, value)| (field.to_lowercase(), value.clone())).collect()
        };
        let line = |line: &Spanned<Line>| {
            let Line { pattern, skip, constants } = line.get_ref();
            LinePattern {
                pattern: pattern.clone(),
                constants: pairs(constants),
                skip: *skip,
                place: Place::in_text(&self.source.0, &self.source.1, line.span()),
            }
        };
        Options {
            effect_window: self.log.effect_window.map_or(Options::default().effect_window, |seconds| seconds.0),
            columns: pairs(&self.columns),
            constants: pairs(&self.constants),
            speech: self.log.speech.clone(),
            time: self.log.time.clone().map(|clock| clock.0),
            lines: self.lines.iter().map(line).collect(),
        }
    }

    /// `defaults`, with whatever the pack sets.
    pub(crate) fn settings(&self, defaults: Settings) -> Settings {
        let Search { beam, lag, lag_seconds, max_open, max_span } = self.search;
        Settings {
            beam: beam.map_or(defaults.beam, usize::from),
            lag: lag.unwrap_or(defaults.lag),
            lag_seconds: lag_seconds.map(|seconds| seconds.0).or(defaults.lag_seconds),
            max_open: max_open.map_or(defaults.max_open, usize::from),
            max_span: max_span.map_or(defaults.max_span, usize::from),
            ..defaults
        }
    }
}
