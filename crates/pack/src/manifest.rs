//! `pack.toml`: a pack's settings.

use std::num::NonZeroUsize;

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::Time;
use behaviorc_lexer::Options;
use behaviorc_recognizer::Settings;
use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Manifest {
    log: Log,
    search: Search,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Log {
    effect_window: Option<Seconds>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Search {
    beam: Option<NonZeroUsize>,
    lag: Option<usize>,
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
            let hint = "the settings are `effect_window` under [log], and `beam`, `lag`, `max_open` and `max_span` under [search]";
            let place = Place::in_text(file, text, error.span().unwrap_or_default());
            diagnostics.push(Diagnostic::error(error.message()).at(place).hint(hint));
        };
        toml::from_str(text).map_err(report).ok()
    }

    pub(crate) fn options(&self) -> Options {
        Options { effect_window: self.log.effect_window.map_or(Options::default().effect_window, |seconds| seconds.0) }
    }

    /// `defaults`, with whatever the pack sets.
    pub(crate) fn settings(&self, defaults: Settings) -> Settings {
        let Search { beam, lag, max_open, max_span } = self.search;
        Settings {
            beam: beam.map_or(defaults.beam, usize::from),
            lag: lag.unwrap_or(defaults.lag),
            max_open: max_open.map_or(defaults.max_open, usize::from),
            max_span: max_span.map_or(defaults.max_span, usize::from),
            ..defaults
        }
    }
}
