//! Warnings that a limit of the search may have changed a reading.

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_grammar::{Grammar, Task};
use behaviorc_recognizer::{Caveats, Evicted, Limit};

/// One warning, with no place, for each limit that the session `name` met. `line_of` finds an event's line.
pub(crate) fn warnings(
    name: &str,
    caveats: &Caveats,
    grammar: &Grammar,
    line_of: impl Fn(usize) -> usize,
) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut evictions: Vec<&Evicted> = caveats.evictions.iter().collect();
    evictions.sort_by_key(|evicted| evicted.limit);
    for alike in evictions.chunk_by(|a, b| a.limit == b.limit) {
        let (first, task) = (alike[0], grammar.task(alike[0].task));
        let warning = format!(
            "in the session `{name}`, {} closed early to bound memory; the first was a `{}`, last active on line {}",
            counted(alike.len(), "open instance") + if alike.len() == 1 { " was" } else { " were" },
            task.name,
            line_of(first.last_step)
        );
        warnings.push(Diagnostic::warning(warning).hint(eviction_hint(task, first.limit)));
    }
    let mut doubts = caveats.doubts.clone();
    doubts.sort_by_key(|doubt| doubt.limit);
    for alike in doubts.chunk_by(|a, b| a.limit == b.limit) {
        let more = if alike.len() > 1 {
            format!(", and in {}", counted(alike.len() - 1, "other place"))
        } else {
            String::new()
        };
        let place = format!("near line {}{more}", line_of(alike[0].position));
        warnings.push(doubt(name, &place, alike[0].limit));
    }
    warnings
}

/// The warning that `limit` may have changed the reading of the session `name` at `place`.
pub(crate) fn doubt(name: &str, place: &str, limit: Limit) -> Diagnostic {
    let warning = Diagnostic::warning(format!(
        "in the session `{name}`, the reading may not be the best {place}: {}",
        limit.cause()
    ));
    match limit.setting() {
        Some(setting) => warning.hint(format!("raise `{setting}` under [search] in pack.toml")),
        None => warning,
    }
}

/// It names only the clauses that the task lacks.
fn eviction_hint(task: &Task, limit: Limit) -> String {
    let clauses =
        [("`within`", task.within.is_none()), ("`gap`", task.gap.is_none()), ("`unless`", task.unless.is_empty())];
    let lacking: Vec<&str> = clauses.iter().filter(|(_, is_lacking)| *is_lacking).map(|(clause, _)| *clause).collect();
    let to_rule = match lacking.split_last() {
        None => "tighten that task's limits".to_owned(),
        Some((only, [])) => format!("give that task {only}"),
        Some((last, others)) => format!("give that task {} or {last}", others.join(", ")),
    };
    match limit.setting() {
        Some(setting) => format!("{to_rule}, or raise `{setting}` under [search] in pack.toml"),
        None => format!("{}; {to_rule}", limit.cause()),
    }
}
