//! Statistics as one page with charts. It has no script, and needs nothing from the network.

use std::fmt::Write;

use behaviorc_answers::stats::{Contrast, Figures, TaskStats, Verdict};

use super::Findings;
use super::sheets::{self, INTERVALS, Sheet};
use crate::render::escape_markup as escape;

const FRAME: &str = include_str!("../../../page/report.html");

/// How many columns a histogram has, before its last.
const BINS: usize = 20;

impl Findings<'_> {
    pub(super) fn html(&self) -> String {
        let mut body = format!("<p>{}</p>\n", self.size());
        if let Some(comparison) = &self.comparison {
            let charts = comparison.contrasts.iter().map(interval);
            _ = write!(body, "<h2>Compared by {}</h2><p>{INTERVALS}</p>", escape(comparison.key.as_str()));
            body += &table(&self.contrasts(comparison), charts);
        }
        body += "<h2>Tasks</h2><p><i class=\"key done\"></i> finished <i class=\"key lost\"></i> given up</p>";
        body += &table(&self.tasks(), outcomes(self.stats.tasks.iter().map(|task| &task.all).collect()).into_iter());
        for task in self.stats.tasks.iter().filter(|task| task.all.begun() + task.all.lone > 0) {
            body += &self.section(task);
        }
        FRAME.replace("<!-- report -->", &body)
    }

    fn section(&self, task: &TaskStats) -> String {
        let (mut html, all) = (String::new(), &task.all);
        html.extend(sheets::lone_note(task).map(|note| format!("<p>{}</p>", escape(&note))));
        if let Some((groups, more)) = self.groups(task) {
            let shown = task.groups.iter().take(self.top).map(|(_, figures)| figures).collect();
            _ = write!(
                html,
                "<h3>By {}</h3>{}",
                escape(&groups.header[0]),
                table(&groups, outcomes(shown).into_iter())
            );
            html.extend(more.map(|more| format!("<p>{}</p>", escape(&more))));
        }
        if !all.funnel.is_empty() {
            let stages = all
                .funnel
                .iter()
                .map(|stage| bar("going", stage.remaining - stage.abandoned(), stage.abandoned(), all.begun()));
            _ = write!(html, "<h3>Where it is given up</h3>{}", table(&sheets::funnel(all), stages));
        }
        html.extend(histogram(all).map(|chart| format!("<h3>How long it takes</h3>{chart}")));
        if html.is_empty() {
            html
        } else {
            format!("<section><h2>{}</h2>{html}</section>\n", escape(self.name(task.task)))
        }
    }
}

/// `sheet`, with one of `charts` at the end of each row.
fn table(sheet: &Sheet, charts: impl Iterator<Item = String>) -> String {
    let is_number = |cell: &str| cell == "-" || cell.trim_end_matches('%').parse::<f64>().is_ok();
    let class =
        |column: usize| if sheet.rows.iter().all(|row| is_number(&row[column])) { " class=\"number\"" } else { "" };
    let classes: Vec<&str> = (0..sheet.header.len()).map(class).collect();
    let cells = |tag: &str, cells: &[String]| {
        cells
            .iter()
            .zip(&classes)
            .fold(String::new(), |html, (cell, class)| html + &format!("<{tag}{class}>{}</{tag}>", escape(cell)))
    };
    let mut html = format!("<div class=\"sheet\"><table><tr>{}<td></td></tr>\n", cells("th", &sheet.header));
    for (row, chart) in sheet.rows.iter().zip(charts) {
        _ = writeln!(html, "<tr>{}<td class=\"chart\" aria-hidden=\"true\">{chart}</td></tr>", cells("td", row));
    }
    html + "</table></div>"
}

/// A bar for each, on one scale.
fn outcomes(all: Vec<&Figures>) -> Vec<String> {
    let most = all.iter().map(|figures| figures.begun()).max().unwrap_or(0);
    all.iter().map(|figures| bar("done", figures.finished, figures.abandoned(), most)).collect()
}

fn bar(class: &str, kept: usize, lost: usize, whole: usize) -> String {
    let [kept, lost] = [kept, lost].map(|count| 100.0 * count as f64 / whole.max(1) as f64);
    format!(
        "<div class=\"bar\"><i class=\"{class}\" style=\"width:{kept:.1}%\"></i><i class=\"lost\" style=\"width:{lost:.1}%\"></i></div>"
    )
}

/// A difference and its interval, about a line at zero. Each has a scale of its own, since their units differ.
fn interval(contrast: &Contrast) -> String {
    let (difference, verdict) = (contrast.difference, contrast.verdict());
    if verdict == Verdict::TooFewSessions {
        return String::new();
    }
    let reach = difference.low.abs().max(difference.high.abs()).max(f64::MIN_POSITIVE);
    let [low, value, high] = [difference.low, difference.value, difference.high].map(|at| 100.0 + 95.0 * at / reach);
    format!(
        "<svg viewBox=\"0 0 200 16\" class=\"interval {}\"><path class=\"zero\" d=\"M100 0v16\"/><path d=\"M{low:.1} 8H{high:.1}\"/>\
         <circle cx=\"{value:.1}\" cy=\"8\" r=\"4\"/></svg>",
        if verdict == Verdict::Unclear { "unclear" } else { "clear" }
    )
}

/// The durations up to the 95th percentile. The last column has the longer ones.
fn histogram(figures: &Figures) -> Option<String> {
    let top = figures.seconds_quantile(0.95).filter(|&top| top > 0.0)?;
    let mut counts = [0_usize; BINS + 1];
    figures.seconds.iter().for_each(|seconds| counts[((seconds / top * BINS as f64) as usize).min(BINS)] += 1);
    let (most, mut html) = (counts.iter().copied().max()?, String::new());
    for (bin, count) in counts.into_iter().enumerate() {
        let (from, height) = (top * bin as f64 / BINS as f64, 100.0 * count as f64 / most as f64);
        _ = write!(html, "<i class=\"done\" style=\"height:{height:.1}%\" title=\"{count} from {from:.1} s\"></i>");
    }
    Some(format!(
        "<figure><div class=\"histogram\" role=\"img\" aria-label=\"Durations\">{html}</div>\
         <figcaption><span>0 s</span><span>the tallest column is {most}</span><span>{top:.1} s and over</span></figcaption></figure>"
    ))
}
