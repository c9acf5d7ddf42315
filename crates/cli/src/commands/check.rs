//! `behaviorc check`

use std::fmt::Write;
use std::path::PathBuf;

use behaviorc_diagnostic::counted;
use behaviorc_events::{Name, Reading, Session};
use behaviorc_grammar::Grammar;
use behaviorc_grammar::syntax::spell_name;
use behaviorc_learn::audit::{Coverage, Outbid, TaskCoverage, absent, failing_numbers, outbid};
use behaviorc_learn::unexplained;
use indexmap::IndexSet;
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
        console.report_all(&pack.lints());
        let levels = (1..=grammar.levels()).map(|level| {
            format!(", {} at level {level}", grammar.tasks().iter().filter(|task| task.level == level).count())
        });
        let actions = Some(grammar.abilities().runnable().count())
            .filter(|&count| count > 0)
            .map(|count| format!("; {}", counted(count, "action")));
        let layers: IndexSet<&Name> = grammar.lanes().iter().filter_map(|lane| lane.layer.as_ref()).collect();
        let layers = Some(layers.len())
            .filter(|&count| count > 0)
            .map(|count| format!("; {} beside the main one", counted(count, "layer")));
        let mut report = format!(
            "{}: {}{}\n",
            printable(&self.pack.display().to_string()),
            counted(grammar.tasks().len(), "task"),
            levels.chain(layers).chain(actions).collect::<String>()
        );
        if !self.against.is_empty() {
            let options = self.mapping.options(Some(&pack));
            let compiler = Compiler::new(pack, console);
            let logs: Vec<Compiled> = Input::find(&self.against, &options, console)
                .par_iter()
                .map(|input| compiler.compile(input.read(&options), || {}))
                .collect();
            logs.iter().for_each(|compiled| console.report_log(&compiled.log.diagnostics));
            let sessions: Vec<(&Session, &[Reading])> = logs.iter().flat_map(Compiled::sessions).collect();
            if !sessions.is_empty() {
                let logged: Vec<&Session> = sessions.iter().map(|&(session, _)| session).collect();
                console.report_all(&absent(&grammar, &logged));
                console.report_all(&failing_numbers(&grammar, &logged));
                let pack = compiler.pack();
                let rivalry = rivalry(&outbid(&pack.model, &pack.model.assumed_guards(), &sessions), &grammar);
                report += &coverage(&grammar, &sessions, &rivalry);
            }
        }
        if self.strict && console.has_warned() {
            console.fail();
        }
        Output::print(report)
    }
}

fn coverage(grammar: &Grammar, sessions: &[(&Session, &[Reading])], rivalry: &str) -> String {
    let coverage = Coverage::of(grammar, sessions);
    let share = |events: usize| format!("{:.1}%", 100.0 * events as f64 / coverage.events.max(1) as f64);
    let owned = coverage.owned_events;
    let mut text = format!(
        "\nTasks own {owned} of {} ({}) in {}.\n\n",
        counted(coverage.events, "event"),
        share(owned),
        counted(sessions.len(), "session")
    );
    let rows = coverage.tasks.iter().map(|(task, &TaskCoverage { instances, sessions, events })| {
        vec![task.to_string(), instances.to_string(), sessions.to_string(), events.to_string(), share(events)]
    });
    text += &columns::aligned(&["task", "instances", "sessions", "own events", "share"], rows);
    text += rivalry;
    if let Some((task, _)) = coverage.tasks.iter().find(|(_, task)| task.instances == 0) {
        _ = writeln!(
            text,
            "\nTo see why a task is never found: behaviorc explain -g PACK LOG --task {}",
            printable(task.as_str())
        );
    }
    let proposals =
        unexplained(sessions.iter().map(|&(session, readings)| (session, &readings[0])), PROPOSALS, |name| {
            coverage.tasks.contains_key(name)
        });
    if !proposals.is_empty() {
        text += "\n// The commonest sequences that no task explains:\n";
    }
    for proposal in proposals {
        _ = writeln!(text, "{}  // {}", printable(&proposal.rule), counted(proposal.count, "time"));
    }
    text
}

fn rivalry(outbid: &[Outbid], grammar: &Grammar) -> String {
    let Some(first) = outbid.first().map(|one| grammar.task(one.task).name.as_str()) else { return String::new() };
    let row = |one: &Outbid| {
        let rivals: Vec<String> = one.rivals.iter().take(3).map(|(task, events)| format!("{task} {events}")).collect();
        let counts = [one.found[0], one.alone[0], one.found[1], one.alone[1]].map(|count| count.to_string());
        [grammar.task(one.task).name.to_string()].into_iter().chain(counts).chain([rivals.join(", ")]).collect()
    };
    format!(
        "\nThese would find more alone. An event has one owner in a layer, and their rivals take it.\n\n{}\n\
         If one is a question of its own, give it a layer: put `layer {};` before it, at the end of its file.\n",
        columns::aligned(&["task", "instances", "alone", "events", "alone", "events taken by"], outbid.iter().map(row)),
        printable(&spell_name(first))
    )
}
