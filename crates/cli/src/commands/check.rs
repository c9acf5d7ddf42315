//! `behaviorc check`

use std::cmp::Reverse;
use std::fmt::Write;
use std::path::PathBuf;

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::{Key, Name, Reading, Session};
use behaviorc_grammar::{Field, Grammar, Mention};
use behaviorc_learn::unexplained;
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use crate::compiler::{Compiled, Compiler, load_pack};
use crate::console::{Console, Result, printable};
use crate::inputs::{Input, Mapping};
use crate::output::Output;
use crate::render::columns;

const PROPOSALS: usize = 8;

/// Report every mistake in a pack, and how well it covers some logs
#[derive(clap::Args)]
pub(crate) struct Check {
    /// A folder of .bhv files, or one such file
    pack: PathBuf,
    /// Also report what the rules ask for and these logs lack, and what the logs have and no rule explains
    #[arg(long, value_name = "LOGS", num_args = 1..)]
    against: Vec<PathBuf>,
    /// Fail if there is any warning
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    mapping: Mapping,
}

impl Check {
    pub(super) fn run(self, console: &Console) -> Result {
        let pack = load_pack(&self.pack, console)?;
        let grammar = pack.model.grammar().clone();
        // Weights can choose between rules that are the same.
        let is_weighed =
            |lint: &&Diagnostic| pack.model.weights().is_some() && lint.message.contains("can never be chosen");
        grammar.lints().iter().filter(|lint| !is_weighed(lint)).for_each(|lint| console.report(lint));
        let levels = (1..=grammar.levels()).map(|level| {
            format!(", {} at level {level}", grammar.tasks().iter().filter(|task| task.level == level).count())
        });
        let actions = Some(grammar.abilities().runnable().count())
            .filter(|&count| count > 0)
            .map(|count| format!("; {}", counted(count, "action")));
        let mut report = format!(
            "{}: {}{}\n",
            printable(&self.pack.display().to_string()),
            counted(grammar.tasks().len(), "task"),
            levels.chain(actions).collect::<String>()
        );
        if !self.against.is_empty() {
            let options = self.mapping.options(Some(&pack));
            let compiler = Compiler::new(pack, console);
            let logs: Vec<Compiled> = Input::find(&self.against, console)
                .par_iter()
                .map(|input| compiler.compile(input.read(&options), || {}))
                .collect();
            logs.iter().for_each(|compiled| console.report_log(&compiled.log.diagnostics));
            let sessions: Vec<(&Session, &Reading)> = logs.iter().flat_map(Compiled::sessions).collect();
            if !sessions.is_empty() {
                console.report_all(&absent(&grammar, &sessions));
                report += &coverage(&grammar, &sessions);
            }
        }
        if self.strict && console.has_warned() {
            console.fail();
        }
        Output::print(report)
    }
}

/// A warning for each verb, field and value that the rules ask for and the logs never have, where it is first asked for.
fn absent(grammar: &Grammar, sessions: &[(&Session, &Reading)]) -> Vec<Diagnostic> {
    let events = || sessions.iter().flat_map(|(session, _)| &session.events);
    let fields: IndexSet<&Name> = events().flat_map(|event| event.fields()).map(|(field, _)| field).collect();
    let mut seen = IndexMap::<&Field, IndexMap<Key, Name>>::new();
    let mut warned = IndexSet::new();
    let mut warnings = Vec::new();
    for Mention { field, value, span } in grammar.mentions().iter().filter(|mention| mention.field != Field::Time) {
        let values = seen.entry(field).or_insert_with(|| {
            events()
                .filter_map(|event| field.of(event))
                .flat_map(|value| [value.key(), value.kind()].map(|key| (key, (*value).clone())))
                .collect()
        });
        let occurs = |value: &Name| {
            let verbs = grammar.abilities().taxonomy.subtree(value.key()).filter(|_| *field == Field::Action);
            [value]
                .into_iter()
                .chain(verbs)
                .flat_map(|name| [name].into_iter().chain(grammar.classes().subtree(name.key())))
                .any(|name| values.contains_key(&name.key()))
        };
        let known = values.values().map(Name::kind_str);
        let warning = match value {
            None if values.is_empty() => {
                let names = fields.iter().map(|field| field.as_str());
                Diagnostic::warning(format!("no event in the logs has the field `{}`", field.name())).suggest(
                    field.name().as_str(),
                    names.clone(),
                    &format!("they have {}", some(names)),
                )
            }
            Some(value) if !values.is_empty() && !occurs(value) => {
                let message = if *field == Field::Action {
                    format!("no event in the logs has the verb `{value}`")
                } else {
                    format!("in the logs, `{}` is never `{value}`", field.name())
                };
                Diagnostic::warning(message).suggest(
                    value.as_str(),
                    known.clone(),
                    &format!("they have {}", some(known)),
                )
            }
            _ => continue,
        };
        warnings.extend(warned.insert((field, value)).then(|| warning.at(grammar.place(*span))));
    }
    warnings
}

fn some<'a>(names: impl Iterator<Item = &'a str>) -> String {
    const SHOWN: usize = 12;
    let names: IndexSet<&str> = names.collect();
    let more = (names.len() > SHOWN).then(|| format!("and {} more", names.len() - SHOWN));
    names
        .iter()
        .take(SHOWN)
        .map(|name| format!("`{}`", name.chars().take(40).collect::<String>()))
        .chain(more)
        .collect::<Vec<_>>()
        .join(", ")
}

fn coverage(grammar: &Grammar, sessions: &[(&Session, &Reading)]) -> String {
    let total: usize = sessions.iter().map(|(session, _)| session.events.len()).sum();
    let mut counts: IndexMap<&Name, [usize; 3]> = grammar.tasks().iter().map(|task| (&task.name, [0; 3])).collect();
    for (_, reading) in sessions {
        let mut met = IndexSet::new();
        for instance in reading.instances() {
            let [instances, sessions, events] = counts.entry(&instance.task).or_default();
            (*instances, *sessions, *events) =
                (*instances + 1, *sessions + usize::from(met.insert(&instance.task)), *events + instance.events.len());
        }
    }
    counts.sort_by(|_, a, _, b| Reverse(a[0]).cmp(&Reverse(b[0])));
    let share = |events: usize| format!("{:.1}%", 100.0 * events as f64 / total.max(1) as f64);
    let owned: usize = counts.values().map(|counts| counts[2]).sum();
    let rows = counts.iter().map(|(task, [instances, sessions, events])| {
        vec![task.to_string(), instances.to_string(), sessions.to_string(), events.to_string(), share(*events)]
    });
    let mut text = format!(
        "\nTasks own {owned} of {} ({}) in {}.\n\n",
        counted(total, "event"),
        share(owned),
        counted(sessions.len(), "session")
    );
    text += &columns::aligned(&["task", "instances", "sessions", "own events", "share"], rows);
    if let Some((task, _)) = counts.iter().find(|(_, counts)| counts[0] == 0) {
        _ = writeln!(
            text,
            "\nTo see why a task is never found: behaviorc explain -g PACK LOG --task {}",
            printable(task.as_str())
        );
    }
    let proposals = unexplained(sessions.iter().copied(), PROPOSALS, |name| counts.contains_key(name));
    text.extend((!proposals.is_empty()).then_some("\n// The commonest sequences that no task explains:\n"));
    proposals.iter().for_each(|proposal| {
        _ = writeln!(text, "{}  // {}", printable(&proposal.rule), counted(proposal.count, "time"))
    });
    text
}
