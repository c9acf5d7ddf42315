//! Statistics as tables: for a terminal, and for other programs.

use std::fmt::Write;

use behaviorc_answers::Kind::{self, Count, Number, Text};
use behaviorc_answers::stats::{Contrast, Figures, Measure, Stage, TaskStats, Value, Verdict};
use behaviorc_diagnostic::counted;
use behaviorc_events::Name;
use behaviorc_grammar::TaskId;

use super::{Comparison, Findings};
use crate::console::printable;
use crate::output::Chunk;
use crate::render::columns;
use crate::render::sheet::Layout;

/// A table that is for reading.
pub(super) struct Sheet {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

pub(super) const INTERVALS: &str = "Each interval is of the second less the first. Together they have a 95% chance of all \
    holding, and they allow for the attempts of one session being alike.";

impl Sheet {
    fn new(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self { header: header.iter().map(|&name| name.to_owned()).collect(), rows: rows.into_iter().collect() }
    }

    fn aligned(&self) -> String {
        let header: Vec<_> = self.header.iter().map(|name| printable(name)).collect();
        columns::aligned(&header.iter().map(AsRef::as_ref).collect::<Vec<_>>(), self.rows.clone())
    }
}

impl Findings<'_> {
    pub(super) fn text(&self) -> String {
        let mut text = format!("{}\n\n", self.size());
        if let Some(comparison) = &self.comparison {
            return text + &self.contrasts(comparison).aligned() + "\n" + INTERVALS + "\n";
        }
        text += &self.tasks().aligned();
        for task in &self.stats.tasks {
            let name = printable(self.name(task.task));
            if let Some(note) = lone_note(task) {
                _ = write!(text, "\n{name}: {note}\n");
            }
            if let Some((groups, more)) = self.groups(task) {
                _ = write!(text, "\n{name}, by {}\n{}", printable(&groups.header[0]), groups.aligned());
                text.extend(more.map(|more| more + "\n"));
            } else if self.by.is_none() && !task.all.funnel.is_empty() {
                _ = write!(text, "\n{name}, where it is given up\n{}", funnel(&task.all).aligned());
            }
        }
        text
    }

    pub(super) fn size(&self) -> String {
        format!("{}, {}", counted(self.stats.sessions, "session"), counted(self.stats.events, "event"))
    }

    pub(super) fn name(&self, task: TaskId) -> &str {
        self.grammar.task(task).name.as_str()
    }

    pub(super) fn tasks(&self) -> Sheet {
        summary("task", self.stats.tasks.iter().map(|task| (self.name(task.task).to_owned(), &task.all)))
    }

    /// The first values of `--by`, if the task has any, and a line about the rest.
    pub(super) fn groups(&self, task: &TaskStats) -> Option<(Sheet, Option<String>)> {
        let by = self.by.as_ref().filter(|_| task.groups.iter().any(|(value, _)| value.is_some()))?;
        let shown = task.groups.iter().take(self.top).map(|(value, figures)| (value_of(value, "(none)"), figures));
        let more = task.groups.len().checked_sub(self.top).filter(|&more| more > 0);
        Some((summary(by.as_str(), shown), more.map(|more| format!("… and {more} more; `--top` shows more"))))
    }

    pub(super) fn contrasts(&self, Comparison { key, cohorts, contrasts }: &Comparison) -> Sheet {
        let names = cohorts.each_ref().map(|cohort| format!("{key} {cohort}"));
        let row = |contrast: &Contrast| {
            let spell = |value: f64, sign: bool| match (contrast.measure, sign) {
                (Measure::FinishRate, false) => format!("{:.1}%", 100.0 * value),
                (Measure::FinishRate, true) => format!("{:+.1}%", 100.0 * value),
                (_, false) => format!("{value:.2}"),
                (_, true) => format!("{value:+.2}"),
            };
            let (difference, verdict) = (contrast.difference, contrast.verdict());
            let interval = match verdict {
                Verdict::TooFewSessions => "-".to_owned(),
                _ => format!("{} to {}", spell(difference.low, true), spell(difference.high, true)),
            };
            let group = contrast.group.as_ref().map(|group| format!(" ({group})")).unwrap_or_default();
            let mut row =
                vec![format!("{}{group}", self.name(contrast.task)), contrast.measure.word().replace('_', " ")];
            row.extend(contrast.values.map(|value| spell(value, false)));
            row.extend([spell(difference.value, true), interval, verdict_word(verdict).replace('_', " ")]);
            row
        };
        Sheet::new(
            &["task", "measure", &names[0], &names[1], "difference", "interval", "verdict"],
            contrasts.iter().map(row),
        )
    }

    pub(super) fn table(&self, in_batches: bool) -> Chunk {
        if let Some(Comparison { cohorts, contrasts, .. }) = &self.comparison {
            let row = |contrast: &Contrast| {
                let (mut row, difference) = (self.lead(contrast.task, &contrast.group), contrast.difference);
                row.push(contrast.measure.word().to_owned());
                for ((cohort, value), count) in cohorts.iter().zip(contrast.values).zip(contrast.counts) {
                    row.extend([cohort.to_string(), number(Some(value)), count.to_string()]);
                }
                row.extend([difference.value, difference.low, difference.high].map(|value| number(Some(value))));
                row.push(verdict_word(contrast.verdict()).to_owned());
                row
            };
            let columns = [
                vec![("measure", Text), ("cohort_a", Text), ("value_a", Number), ("n_a", Count)],
                vec![("cohort_b", Text), ("value_b", Number), ("n_b", Count)],
                vec![("difference", Number), ("low", Number), ("high", Number), ("verdict", Text)],
            ];
            return self.layout(&columns.concat(), in_batches).table(contrasts.iter().map(row));
        }
        let row = |(mut row, figures): (Vec<String>, &Figures)| {
            let counts = [figures.sessions(), figures.begun(), figures.finished, figures.abandoned(), figures.lone];
            row.extend(counts.map(|count| count.to_string()));
            row.extend(
                [figures.finish_rate(), figures.seconds_quantile(0.5), figures.seconds_quantile(0.9)].map(number),
            );
            row.push(figures.worst_stage().map(|stage| stage.step.clone()).unwrap_or_default());
            row
        };
        let mut columns = ["sessions", "begun", "finished", "abandoned", "lone"].map(|name| (name, Count)).to_vec();
        columns.extend(["finish_rate", "median_seconds", "p90_seconds"].map(|name| (name, Number)));
        columns.push(("most_often_after", Text));
        self.layout(&columns, in_batches).table(self.figures().map(row))
    }

    pub(super) fn funnel_table(&self, in_batches: bool) -> Chunk {
        let mut rows = Vec::new();
        for (lead, figures) in self.figures() {
            for stage in &figures.funnel {
                let counts = [stage.remaining, stage.abandoned()].into_iter().chain(stage.stopped);
                let own = [stage.depth.to_string(), stage.step.clone()]
                    .into_iter()
                    .chain(counts.map(|count| count.to_string()));
                rows.push(lead.iter().cloned().chain(own).collect());
            }
        }
        let mut columns = vec![("step", Count), ("after", Text), ("remaining", Count), ("abandoned", Count)];
        columns.extend(Stage::REASONS.map(|reason| (reason.word(), Count)));
        self.layout(&columns, in_batches).table(rows)
    }

    /// Those of each task, or of each of its groups, after the cells that say which.
    fn figures(&self) -> impl Iterator<Item = (Vec<String>, &Figures)> {
        self.stats.tasks.iter().flat_map(|task| {
            let whole = self.by.is_none().then(|| (self.lead(task.task, &None), &task.all));
            whole.into_iter().chain(task.groups.iter().map(|(value, figures)| (self.lead(task.task, value), figures)))
        })
    }

    fn lead(&self, task: TaskId, group: &Option<Value>) -> Vec<String> {
        let layer = self.grammar.layer_of(self.grammar.task(task)).map(Name::to_string).unwrap_or_default();
        [self.name(task).to_owned(), layer].into_iter().chain(self.by.as_ref().map(|_| value_of(group, ""))).collect()
    }

    /// `columns` are those after the lead.
    fn layout(&self, columns: &[(&str, Kind)], in_batches: bool) -> Layout {
        let lead = [("task", Text), ("layer", Text)];
        let is_taken = |by: &Name| columns.iter().chain(&lead).any(|(name, _)| *by == Name::verbatim(name));
        let by = self.by.as_ref().map(|by| if is_taken(by) { format!("by.{by}") } else { by.to_string() });
        let by = by.as_deref().map(|by| (by, Text));
        Layout::new(lead.into_iter().chain(by).chain(columns.iter().copied()), in_batches)
    }
}

fn summary<'a>(what: &str, figures: impl Iterator<Item = (String, &'a Figures)>) -> Sheet {
    let row = |(name, figures): (String, &Figures)| {
        let seconds = |share| figures.seconds_quantile(share).map_or("-".to_owned(), |seconds| format!("{seconds:.1}"));
        let rate = figures.finish_rate().map_or("-".to_owned(), |rate| format!("{:.1}%", 100.0 * rate));
        let [begun, finished, abandoned] =
            [figures.begun(), figures.finished, figures.abandoned()].map(|count| count.to_string());
        let after = figures.worst_stage().map(|stage| stage.step.clone()).unwrap_or_default();
        vec![name, begun, finished, abandoned, figures.lone.to_string(), rate, seconds(0.5), seconds(0.9), after]
    };
    let header = [what, "begun", "finished", "gave up", "lone", "finish rate", "median s", "90% s", "most often after"];
    Sheet::new(&header, figures.map(row))
}

pub(super) fn funnel(figures: &Figures) -> Sheet {
    let row = |stage: &Stage| {
        let reasons = Stage::REASONS.iter().zip(stage.stopped).filter(|&(_, count)| count > 0);
        let why: Vec<String> =
            reasons.map(|(reason, count)| format!("{count} {}", reason.word().replace('_', " "))).collect();
        let [depth, remaining, abandoned] =
            [stage.depth as usize, stage.remaining, stage.abandoned()].map(|count| count.to_string());
        vec![depth, stage.step.clone(), remaining, abandoned, why.join(", ")]
    };
    Sheet::new(&["step", "after", "not yet given up", "gave up", "why"], figures.funnel.iter().map(row))
}

pub(super) fn lone_note(task: &TaskStats) -> Option<String> {
    let lone = Some(task.all.lone).filter(|&lone| lone > 0)?;
    Some(format!("{} of a common verb set aside; `--lone` counts them as given up", counted(lone, "lone first step")))
}

fn value_of(value: &Option<Value>, none: &str) -> String {
    value.as_ref().map_or(none.to_owned(), Value::to_string)
}

/// To a millionth, or empty if there is none.
fn number(value: Option<f64>) -> String {
    value.filter(|value| value.is_finite()).map(|value| ((value * 1e6).round() / 1e6).to_string()).unwrap_or_default()
}

fn verdict_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Higher => "higher",
        Verdict::Lower => "lower",
        Verdict::Unclear => "no_clear_change",
        Verdict::TooFewSessions => "too_few_sessions",
    }
}
