//! Standard error: diagnostics, progress and notes. Nothing else draws there.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use behaviorc_diagnostic::{Diagnostic, Place, counted};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::host::Host;

/// How many diagnostics of one log are drawn in full. A wrong separator can make one of every row.
pub(crate) const IN_FULL: usize = 10;

/// Reports to the user, and remembers whether anything went wrong.
pub(crate) struct Console {
    failed: AtomicBool,
    warned: AtomicBool,
    progress: ProgressBar,
    /// A program that runs the command, and is told in place of a terminal.
    host: Option<Arc<Host>>,
}

/// Why a command stopped early.
pub(crate) enum Stop {
    /// The cause has been reported.
    Reported,
    /// Whoever was reading the output has had enough.
    PipeClosed,
    Error(Box<Diagnostic>),
}

pub(crate) type Result<T = ()> = std::result::Result<T, Stop>;

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error.into())
    }
}

impl From<Box<Diagnostic>> for Stop {
    fn from(error: Box<Diagnostic>) -> Self {
        Self::Error(error)
    }
}

impl Default for Console {
    fn default() -> Self {
        Self {
            failed: AtomicBool::new(false),
            warned: AtomicBool::new(false),
            progress: ProgressBar::hidden(),
            host: None,
        }
    }
}

impl Console {
    pub(crate) fn for_host(host: Arc<Host>) -> Self {
        Self { host: Some(host), ..Self::default() }
    }

    pub(crate) fn host(&self) -> Option<&Arc<Host>> {
        self.host.as_ref()
    }

    pub(crate) fn report(&self, diagnostic: &Diagnostic) {
        self.failed.fetch_or(diagnostic.is_error(), Ordering::Relaxed);
        self.warned.store(true, Ordering::Relaxed);
        match &self.host {
            Some(host) => host.report(diagnostic),
            None => self.write(&format!("{}\n", draw(diagnostic, &Renderer::styled()))),
        }
    }

    pub(crate) fn report_all(&self, diagnostics: &[Diagnostic]) {
        diagnostics.iter().for_each(|diagnostic| self.report(diagnostic));
    }

    /// Reports one file's diagnostics: the first few in full, and the rest a line each.
    pub(crate) fn report_log(&self, diagnostics: &[Diagnostic]) {
        let in_full = if self.host.is_some() { usize::MAX } else { IN_FULL };
        let (first, rest) = diagnostics.split_at(diagnostics.len().min(in_full));
        self.report_all(first);
        for diagnostic in rest {
            self.failed.fetch_or(diagnostic.is_error(), Ordering::Relaxed);
            self.note(&Diagnostic { hints: Vec::new(), ..diagnostic.clone() }.to_string());
        }
        if !rest.is_empty() {
            self.write(&format!("{} in this file\n", counted(diagnostics.len(), "problem")));
        }
    }

    /// Fails the command without a message, because its output shows why.
    pub(crate) fn fail(&self) {
        self.failed.store(true, Ordering::Relaxed);
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.failed.load(Ordering::Relaxed)
    }

    pub(crate) fn has_warned(&self) -> bool {
        self.warned.load(Ordering::Relaxed)
    }

    pub(crate) fn note(&self, text: &str) {
        self.write(&printable(text));
    }

    fn write(&self, line: &str) {
        if self.host.is_some() {
            return;
        }
        // With standard error closed there is nobody to tell.
        self.progress.suspend(|| _ = writeln!(anstream::stderr(), "{line}"));
    }

    /// Shows a progress bar of `total` units, if standard error is a terminal.
    pub(crate) fn begin_progress(&self, doing: &'static str, total: u64) {
        let style = ProgressStyle::with_template("{msg:>10.green.bold} [{bar:40}] {percent}%, {eta} left");
        self.progress.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "));
        self.progress.set_message(doing);
        self.progress.set_length(total);
        self.progress.reset();
        if self.host.is_none() {
            self.progress.set_draw_target(ProgressDrawTarget::stderr());
        }
    }

    pub(crate) fn progress(&self) -> &ProgressBar {
        &self.progress
    }

    /// Reports how a command ended, and returns the exit status.
    pub(crate) fn conclude(&self, result: Result) -> u8 {
        self.progress.finish_and_clear();
        match result {
            Ok(()) | Err(Stop::PipeClosed) => {}
            Err(Stop::Reported) => self.fail(),
            Err(Stop::Error(error)) => self.report(&error),
        }
        self.has_failed().into()
    }
}

/// `text` with each character that could steer a terminal, or break a line, written as an escape.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return text.into();
    }
    text.chars()
        .map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect::<String>()
        .into()
}

/// `diagnostic` as a terminal would show it, with no colours.
pub(crate) fn draw_plain(diagnostic: &Diagnostic) -> String {
    draw(diagnostic, &Renderer::plain())
}

fn draw(diagnostic: &Diagnostic, renderer: &Renderer) -> String {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(printable(&diagnostic.message)));
    let primary = diagnostic.place.iter().map(|place| (place, AnnotationKind::Primary, None));
    let related = diagnostic.related.iter().map(|(place, role)| (place, AnnotationKind::Context, Some(role.as_str())));
    for (place, kind, label) in primary.chain(related) {
        let path = printable(&place.file);
        group = match place.line {
            0 if diagnostic.message.contains(&place.file) => group,
            0 => group.element(Origin::path(path)),
            line => {
                let (source, span) = excerpt(place);
                group.element(
                    Snippet::source(source).path(path).line_start(line).annotation(kind.span(span).label(label)),
                )
            }
        };
    }
    let hints = diagnostic.hints.iter().map(|hint| Level::HELP.with_name("hint").message(printable(hint)));
    renderer.render(&[group.elements(hints)])
}

/// The place's line, made safe to print, and the span in it.
pub(crate) fn excerpt(place: &Place) -> (String, Range<usize>) {
    let safe = |part: Option<&str>| part.unwrap_or_default().split('\t').map(printable).collect::<Vec<_>>().join("\t");
    let Place { source, span, .. } = place;
    let (before, inside) = (safe(source.get(..span.start)), safe(source.get(span.clone())));
    let span_now = before.len()..before.len() + inside.len();
    (before + &inside + &safe(source.get(span.end..)), span_now)
}
