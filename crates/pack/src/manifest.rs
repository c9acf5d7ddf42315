//! `pack.toml`: a pack's settings.

use std::num::{NonZeroU8, NonZeroUsize};

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Name, Time};
use behaviorc_grammar::limits;
use behaviorc_lexer::{Expression, LinePattern, Options, Order, TimeFormat};
use behaviorc_recognizer::{Model, Settings};
use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;

/// The logs that an editor may try a pack on.
#[derive(Clone, Debug)]
pub struct Samples {
    /// Files or folders, from the pack's own.
    pub paths: Vec<String>,
    /// Where they are named.
    pub place: Place,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Manifest {
    log: Log,
    search: Search,
    columns: IndexMap<String, Columns>,
    identities: IndexMap<String, String>,
    constants: IndexMap<String, String>,
    lines: Vec<Spanned<Line>>,
    /// Parts of regular expressions, by name.
    fragments: IndexMap<String, String>,
    /// The file's name and text, to place a setting by.
    #[serde(skip)]
    source: (String, String),
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Log {
    effect_window: Option<Seconds>,
    speech: Vec<String>,
    time: Option<Spanned<Clock>>,
    order: Order,
    end: End,
    pairs: Option<Spanned<String>>,
    samples: Option<Spanned<Vec<String>>>,
}

/// What the end of a session does to time limits.
#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum End {
    /// Time stops with the last event.
    #[default]
    Stops,
    /// All of them run out.
    Expires,
}

/// Where a field comes from: one column, or several.
#[derive(Debug, Deserialize)]
#[serde(try_from = "OneOrMore")]
struct Columns(Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a column's name, or a list of them")]
enum OneOrMore {
    One(String),
    More(Vec<String>),
}

impl TryFrom<OneOrMore> for Columns {
    type Error = &'static str;

    fn try_from(columns: OneOrMore) -> Result<Self, Self::Error> {
        match columns {
            OneOrMore::One(column) => Ok(Self(vec![column])),
            OneOrMore::More(columns) if columns.is_empty() => Err("expected at least one column"),
            OneOrMore::More(columns) => Ok(Self(columns)),
        }
    }
}

#[derive(Debug, Deserialize)]
struct Line {
    pattern: String,
    #[serde(default)]
    skip: bool,
    #[serde(default)]
    new_session: bool,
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
    explanations: Option<NonZeroUsize>,
    depth: Option<NonZeroU8>,
    missing: Option<Missing>,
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

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "usize")]
struct Missing(usize);

impl TryFrom<usize> for Missing {
    type Error = String;

    fn try_from(count: usize) -> Result<Self, String> {
        if count <= limits::MISSING {
            Ok(Self(count))
        } else {
            Err(format!("at most {} steps may be missing", limits::MISSING))
        }
    }
}

impl Manifest {
    /// How many steps may go unreported in a task that does not say.
    pub(crate) fn missing(&self) -> Option<usize> {
        self.search.missing.map(|missing| missing.0)
    }

    pub(crate) fn samples(&self) -> Option<Samples> {
        let (samples, (file, text)) = (self.log.samples.as_ref()?, &self.source);
        Some(Samples { paths: samples.get_ref().clone(), place: Place::in_text(file, text, samples.span()) })
    }

    pub(crate) fn parse(file: &str, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let report = |error: toml::de::Error| {
            let hint =
                "the tables are [log], [columns], [constants], [identities], [[lines]], [fragments] and [search]";
            let place = Place::in_text(file, text, error.span().unwrap_or_default());
            diagnostics.push(Diagnostic::error(error.message()).at(place).hint(hint));
        };
        Some(Self { source: (file.to_owned(), text.to_owned()), ..toml::from_str(text).map_err(report).ok()? })
    }

    /// How to read logs for `model`.
    pub(crate) fn options(&self, model: &Model) -> Options {
        let pairs = |table: &IndexMap<String, String>| {
            table.iter().map(|(field, value)| (field.to_lowercase(), value.clone())).collect()
        };
        let place = |span| Place::in_text(&self.source.0, &self.source.1, span);
        let expression = |text: &str, span| Expression::new(&self.with_fragments(text), place(span));
        let line = |line: &Spanned<Line>| {
            let Line { pattern, skip, new_session, constants } = line.get_ref();
            LinePattern {
                pattern: expression(pattern, line.span()),
                constants: pairs(constants),
                skip: *skip,
                new_session: *new_session,
            }
        };
        Options {
            effect_window: self.log.effect_window.map_or(Options::default().effect_window, |seconds| seconds.0),
            columns: self.columns.iter().map(|(field, columns)| (field.to_lowercase(), columns.0.clone())).collect(),
            constants: pairs(&self.constants),
            identities: self.identities.iter().map(|(field, id)| (Name::verbatim(field), Name::verbatim(id))).collect(),
            speech: self.log.speech.clone(),
            time: self.log.time.as_ref().map(|clock| clock.get_ref().0.clone()),
            time_place: self.log.time.as_ref().map(|clock| place(clock.span())),
            order: self.log.order,
            lines: self.lines.iter().map(line).collect(),
            pairs: self.log.pairs.as_ref().map(|pairs| expression(pairs.get_ref(), pairs.span())),
            tested: model.logged_fields(),
            states: model.grammar().state_fields().into(),
        }
    }

    /// `pattern` with the text of each fragment that it names, as `{name}`.
    fn with_fragments(&self, pattern: &str) -> String {
        let mut pieces = pattern.split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once('}').and_then(|(name, rest)| Some((self.fragments.get(name)?, rest))) {
                // `\b{start}` and `\p{Greek}` are the regular expression's own.
                Some((fragment, rest)) if !["\\b", "\\p", "\\P"].iter().any(|escape| text.ends_with(escape)) => {
                    text.extend(["(?:", fragment, ")", rest]);
                }
                _ => text.extend(["{", piece]),
            }
        }
        text
    }

    /// `defaults`, with whatever the pack sets.
    pub(crate) fn settings(&self, defaults: Settings) -> Settings {
        let Search { beam, lag, lag_seconds, max_open, max_span, explanations, depth, missing: _ } = self.search;
        Settings {
            beam: beam.map_or(defaults.beam, usize::from),
            lag: lag.unwrap_or(defaults.lag),
            lag_seconds: lag_seconds.map(|seconds| seconds.0).or(defaults.lag_seconds),
            max_open: max_open.map_or(defaults.max_open, usize::from),
            max_span: max_span.map_or(defaults.max_span, usize::from),
            explanations: explanations.map_or(defaults.explanations, usize::from),
            depth: depth.map_or(defaults.depth, |depth| depth.get().into()),
            end_expires: self.log.end == End::Expires,
            ..defaults
        }
    }
}
