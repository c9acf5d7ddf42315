//! Measures of accuracy, for people and for scripts.

use std::fmt::Write;

use behaviorc_diagnostic::counted;
use behaviorc_learn::evaluation::{Comparison, OTHER};
use serde_json::{Map, Value};
use unicode_width::UnicodeWidthStr;

use crate::console::printable;

const CONFUSIONS: usize = 8;

pub(crate) struct LevelScores {
    pub level: usize,
    pub pack: Comparison,
    /// Each token given its commonest label in the other folds.
    pub baseline: Comparison,
}

/// Each measure's key in JSON, its name for people, and its value.
fn measures(comparison: &Comparison) -> [(&'static str, &'static str, Option<f64>); 5] {
    [
        ("event_accuracy", "precision (event accuracy)", comparison.event_accuracy()),
        ("instance_recall", "recall (instances found)", comparison.instances().recall()),
        ("instance_f1", "instance F1", comparison.instances().f1()),
        ("other_precision", "OTHER precision", comparison.precision_of(OTHER)),
        ("other_recall", "OTHER recall", comparison.recall_of(OTHER)),
    ]
}

pub(crate) fn jsonl(levels: &[LevelScores]) -> String {
    let rounded = |comparison: &Comparison| {
        measures(comparison)
            .map(|(key, _, value)| (key.to_owned(), Value::from(value.map(|value| (value * 1e4).round() / 1e4))))
    };
    let line = |LevelScores { level, pack, baseline }: &LevelScores| {
        let counts = [("level", *level), ("events", pack.events())].map(|(key, count)| (key.to_owned(), count.into()));
        let baseline = ("baseline".to_owned(), Value::Object(rounded(baseline).into_iter().collect()));
        format!("{}\n", Value::Object(counts.into_iter().chain(rounded(pack)).chain([baseline]).collect::<Map<_, _>>()))
    };
    levels.iter().map(line).collect()
}

pub(crate) fn text(title: &str, levels: &[LevelScores]) -> String {
    let mut text = format!("{}\n", printable(title));
    for LevelScores { level, pack, baseline } in levels {
        let heading = format!("Level {level}: {}", counted(pack.events(), "event"));
        _ = writeln!(text, "\n{heading:<30}{:>8}{:>18}", "found", "commonest label");
        for ((_, name, value), (.., baseline)) in measures(pack).into_iter().zip(measures(baseline)) {
            _ = writeln!(text, "  {name:<28}{:>8}{:>18}", figure(value), figure(baseline));
        }
        let width = pack.tasks().map(|(task, _)| printable(task).width()).max().unwrap_or(0).max("task".len());
        _ = writeln!(text, "\n  {:<width$}  instances  predicted  instance F1  event precision  event recall", "task");
        for (task, instances) in pack.tasks() {
            let [f1, precision, recall] = [instances.f1(), pack.precision_of(task), pack.recall_of(task)].map(figure);
            let (name, real, predicted) = (printable(task), instances.real, instances.predicted);
            _ = writeln!(
                text,
                "  {name}{}{real:>11}{predicted:>11}{f1:>13}{precision:>17}{recall:>14}",
                " ".repeat(width - name.width())
            );
        }
        text.extend((!pack.confusions().is_empty()).then_some("\n  Commonest confusions, in events:\n"));
        confusions(pack, "taken for", "", &mut text);
    }
    text
}

/// Lists the commonest confusions, with `between` and `after` around the second task's name.
pub(crate) fn confusions(comparison: &Comparison, between: &str, after: &str, text: &mut String) {
    for (real, given, count) in comparison.confusions().into_iter().take(CONFUSIONS) {
        _ = writeln!(
            text,
            "{}",
            format!("{count:>9}  {} {between} {} {after}", printable(real), printable(given)).trim_end()
        );
    }
}

pub(crate) fn figure(value: Option<f64>) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.4}"))
}
