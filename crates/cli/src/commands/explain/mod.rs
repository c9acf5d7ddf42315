//! `behaviorc explain`

mod story;

use std::path::PathBuf;

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::Name;
use behaviorc_grammar::{Grammar, TaskId};
use behaviorc_learn::audit::{Failure, TaskAttempts, count_attempts};
use behaviorc_recognizer::trace::Tracer;

use self::story::Story;
use super::Engine;
use crate::compiler::{Compiler, load_pack};
use crate::console::{Console, Result, Stop};
use crate::inputs::{Input, Mapping};
use crate::output::Output;
use crate::render::columns;

/// Show why an event went where it did, or why a task was not found
#[derive(clap::Args)]
pub(crate) struct Explain {
    /// The pack
    #[arg(short, long, value_name = "PACK")]
    grammar: PathBuf,
    /// One log, or - for standard input
    log: PathBuf,
    /// Follow each attempt at this task [default: count every task's attempts]
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    /// Explain the event on this line of the log
    #[arg(long, value_name = "N", conflicts_with_all = ["task", "session"])]
    line: Option<usize>,
    /// Look only at this session
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// The most attempts to follow
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// How to choose among readings
    #[arg(long, value_enum, default_value = "search")]
    engine: Engine,
    #[command(flatten)]
    mapping: Mapping,
}

impl Explain {
    pub(super) fn run(self, console: &Console) -> Result {
        let compiler = Compiler::new(load_pack(&self.grammar, console)?.with_engine(self.engine.into()), console);
        compiler.warn_of_untraced_methods(console);
        let (pack, options) = (compiler.pack(), self.mapping.options(Some(compiler.pack())));
        let inputs = Input::find(std::slice::from_ref(&self.log), &options, console);
        let input = match &inputs[..] {
            [] => return Err(Stop::Reported),
            [only] => only,
            _ => {
                return Err(Diagnostic::error(format!("`{}` has several logs", self.log.display()))
                    .hint("name one of them")
                    .into());
            }
        };
        let mut log = input.read(&options);
        if let Some(name) = &self.session {
            let missing = Diagnostic::error(format!("the log has no session named `{name}`")).suggest(
                name,
                log.sessions.iter().map(|session| session.name.as_str()),
                "check the spelling",
            );
            log.sessions.retain(|session| session.name == *name);
            log.sessions.first().ok_or(missing)?;
        }
        log.sessions
            .retain(|session| self.line.is_none_or(|line| session.rows.iter().any(|&row| log.table.line(row) == line)));
        let (compiled, text, guards) =
            (compiler.compile(log, || {}), input.text(&options), pack.model.assumed_guards());
        console.report_log(&compiled.log.diagnostics);
        let colored = Output::stdout().is_colored();
        let (grammar, mut stories, mut tracers) = (pack.grammar(), Vec::new(), Vec::new());
        let task = self.task.as_ref().map(|name| find(name, grammar)).transpose()?;
        for (session, readings) in compiled.sessions() {
            let is_wanted = |&(lane, _): &(usize, _)| task.is_none_or(|task| grammar.task(task).lane == lane);
            for (lane, reading) in readings.iter().enumerate().filter(is_wanted) {
                let (table, paths, lane_title) = (&compiled.log.table, reading.paths(), grammar.lanes()[lane].title());
                stories.push(Story { grammar, table, text: &text, session, reading, paths, lane_title, colored });
                tracers.push(Tracer::new(&pack.model, lane, &guards, &session.events, reading));
            }
        }
        Output::print(match (self.line, task) {
            (Some(line), _) => {
                let told = stories
                    .iter()
                    .zip(&tracers)
                    .filter_map(|(story, tracer)| story.event(story.on_line(line)?, tracer));
                let missing = || {
                    Diagnostic::error(format!("no event starts on line {line}"))
                        .hint("a header, a comment and a change of state are not events")
                };
                told.reduce(|all, more| all + &more).ok_or_else(missing)?
            }
            (None, Some(task)) => self.task(task, &stories, &tracers),
            (None, None) => overview(grammar, &tracers),
        })
    }

    fn task(&self, id: TaskId, stories: &[Story], tracers: &[Tracer]) -> String {
        let Some(grammar) = stories.first().map(|story| story.grammar) else { return String::new() };
        let attempts = TaskAttempts::of(id, grammar, tracers, self.limit);
        let mut text = String::new();
        for (session, trace) in &attempts.traces {
            text += &stories[*session].attempt(trace);
        }
        if let Some((session, awaited)) = &attempts.openings {
            text += &stories[*session].no_start(id, awaited);
        }
        let (found, failed) = (attempts.counts.found, attempts.counts.failed());
        let more = if found.max(failed) > self.limit { "; `--limit` shows more" } else { "" };
        text + &crate::console::printable(&format!(
            "`{}`: {} found, and {} that came to nothing{more}",
            grammar.task(id).name,
            counted(found, "instance"),
            counted(failed, "attempt")
        )) + "\n"
    }
}

fn find(name: &str, grammar: &Grammar) -> Result<TaskId> {
    let missing = || {
        Diagnostic::error(format!("no task is named `{name}`")).suggest(
            name,
            grammar.tasks().iter().map(|task| task.name.as_str()),
            "tokens and fragments are not tasks",
        )
    };
    Ok(grammar.task_named(&Name::verbatim(name)).ok_or_else(missing)?)
}

fn overview(grammar: &Grammar, tracers: &[Tracer]) -> String {
    let mut rows = Vec::new();
    for (task, counts) in grammar.tasks().iter().zip(count_attempts(grammar, tracers)) {
        let mut failures: Vec<_> = counts.failures.iter().map(|(&failure, count)| (words(failure), count)).collect();
        failures.sort_unstable();
        let why: Vec<String> = failures.iter().map(|(words, count)| format!("{count} {words}")).collect();
        rows.push(vec![task.name.to_string(), counts.found.to_string(), counts.failed().to_string(), why.join(", ")]);
    }
    columns::aligned(&["task", "found", "failed", "why"], rows)
        + "\n`--task NAME` follows each attempt, and `--line N` explains one event.\n"
}

fn words(failure: Failure) -> &'static str {
    match failure {
        Failure::Taken => "taken by another task",
        Failure::PassedOver => "passed over",
        Failure::Cancelled => "cancelled",
        Failure::Forbidden => "forbidden event",
        Failure::OutOfTime => "out of time",
        Failure::LogEnded => "log ended",
        Failure::WrongField => "wrong field",
        Failure::WrongBinding => "wrong binding",
        Failure::Condition => "condition",
        Failure::Guard => "guard",
        Failure::OutOfOrder => "out of order",
        Failure::NeverCame => "step never came",
    }
}
