//! `behaviorc suggest`

mod by_rules;

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Event, Name, Session, field};
use behaviorc_lexer::{Log, Token};
use behaviorc_library::{Advisor, Follower, Suggestion};
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::Threads;
use super::library::Opened;
use crate::console::{Console, Result};
use crate::inputs::{Input, Mapping};
use crate::output::Destination;
use crate::render::columns;
use crate::render::table::TableWriter;

/// Rank what an actor should do or say next, by what players did in a library, or by a pack alone
#[derive(clap::Args)]
pub(crate) struct Suggest {
    /// The library
    #[arg(short, long, value_name = "FILE", required_unless_present = "grammar")]
    library: Option<PathBuf>,
    /// With no library, rank the next steps of this pack's goals
    #[arg(short, long, value_name = "PACK", conflicts_with = "library")]
    grammar: Option<PathBuf>,
    /// The game so far: logs, folders of them, or - for standard input
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// Whom to advise [default: each actor in the log, and each other kind in the library]
    #[arg(long, value_name = "NAME", conflicts_with = "replay")]
    actor: Option<String>,
    /// How many suggestions to give
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Print the rows as CSV with `suggested`: what would have been proposed for each row's actor, from earlier rows alone
    #[arg(long)]
    replay: bool,
    /// Never suggest this verb, or this verb with this object, as in "pick_up steak"
    #[arg(long, value_name = "ACTION")]
    veto: Vec<String>,
    /// Suggest only the next steps of tasks that are under way
    #[arg(long)]
    tasks_only: bool,
    /// What to write
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    mapping: Mapping,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A table, for reading
    Text,
    /// A row for each suggestion
    Csv,
}

impl Suggest {
    pub(super) fn run(self, console: &Console) -> Result {
        match (&self.library, &self.grammar) {
            (Some(library), _) => self.run_by_library(library, console),
            (None, pack) => self.run_by_rules(pack.as_deref().unwrap_or(Path::new(".")), console),
        }
    }

    fn run_by_library(&self, library: &Path, console: &Console) -> Result {
        let advisor = Arc::new(Opened::new(library)?.advisor()?);
        if self.tasks_only && advisor.pack().is_none() {
            let error = Diagnostic::error("`--tasks-only` needs a library that has a pack");
            return Err(error.hint("build it with `-g`").into());
        }
        for veto in &self.veto {
            if !follower(&advisor).chances(None).iter().any(|next| forbids(veto, next.token)) {
                let warning = Diagnostic::warning(format!("the veto `{veto}` rules out nothing in this library"));
                console.report(&warning.hint("give a verb, or a verb and an object, as `--replay` prints them"));
            }
        }
        let options = self.mapping.options(advisor.pack());
        let inputs = Input::find(&self.logs, &options, console);
        let mut output = self.destination.open(inputs.iter().flat_map(Input::files).chain([library]), console)?;
        if let Some(actor) =
            self.actor.as_deref().filter(|actor| advisor.roles().all(|role| role.key() != Name::new(actor).kind()))
        {
            let warning = Diagnostic::warning(format!(
                "the library has no actor like `{actor}`, so every actor's moves are open to it"
            ));
            console.report(&warning.suggest(
                actor,
                advisor.roles().map(Name::as_str),
                "an actor's kind is its name, up to any `#`",
            ));
        }
        self.threads.run(|| {
            let (mut table, mut any_session, mut rows) = (
                TableWriter::new(if self.replay { &inputs } else { &[] }, &options, &["suggested"], false)?,
                false,
                Vec::new(),
            );
            for log in inputs.iter().map(|input| input.read(&options)) {
                console.report_log(&log.diagnostics);
                any_session |= !log.sessions.is_empty();
                if self.replay {
                    table.write(&log, &[self.replay(&advisor, &log)], &mut output, console)?;
                } else {
                    // A game in which nothing has happened yet still has a first move.
                    let unstarted = [Session { name: log.table.default_session().to_owned(), ..Session::default() }];
                    let sessions =
                        if log.sessions.is_empty() && !console.has_failed() { &unstarted[..] } else { &log.sessions };
                    rows.extend(
                        sessions.par_iter().flat_map_iter(|session| self.next(&advisor, session)).collect::<Vec<_>>(),
                    );
                }
            }
            output.write(self.render(rows))?;
            output.finish_unless_empty_handed(any_session, console)
        })
    }

    fn render(&self, rows: Vec<Vec<String>>) -> String {
        match self.format {
            _ if self.replay => String::new(),
            Format::Csv => columns::csv(
                &["session", "actor", "score", "action", "object", "target", "text", "act", "episode", "event", "task"],
                rows,
            ),
            Format::Text => columns::aligned(
                &["session", "actor", "score", "suggestion", "from"],
                rows.iter().map(|row| for_reading(row)),
            ),
        }
    }

    fn allows(&self, token: &Token, has_goal: bool) -> bool {
        (has_goal || !self.tasks_only) && !self.veto.iter().any(|veto| forbids(veto, token))
    }

    fn next(&self, advisor: &Arc<Advisor>, session: &Session) -> Vec<Vec<String>> {
        let mut follower = follower(advisor);
        session.events.iter().for_each(|event| follower.observe(event.clone()));
        let mut actors: IndexSet<Option<Name>> = session.events.iter().map(|event| event.actor().cloned()).collect();
        let absent: Vec<&Name> =
            advisor.roles().filter(|role| actors.iter().flatten().all(|actor| actor.kind() != role.key())).collect();
        actors.extend(absent.into_iter().cloned().map(Some));
        if self.actor.is_some() || actors.is_empty() {
            actors = [self.actor.as_deref().map(Name::new)].into();
        }
        let text = |name: Option<&Name>| name.map_or(String::new(), Name::to_string);
        let row = |actor: Option<&Name>, next: Suggestion| {
            let Suggestion { score, token, event, session: episode, position, task, .. } = next;
            let object = next.live(field::OBJECT.key()).or(token.object.as_ref());
            let target = next.live(field::TARGET.key()).or(token.target.as_ref());
            let what = [Some(&token.verb), object, target, event.text(), token.act.as_ref()].map(text);
            [
                &[session.name.clone(), text(actor), format!("{score:.3}")][..],
                &what,
                &[episode.to_owned(), (position + 1).to_string(), text(task)],
            ]
            .concat()
        };
        actors
            .iter()
            .flat_map(|actor| {
                follower
                    .suggest(actor.as_ref(), self.top, &mut |next| self.allows(next.token, next.goal().is_some()))
                    .into_iter()
                    .map(move |next| row(actor.as_ref(), next))
            })
            .collect()
    }

    /// Each row's `suggested`. All speech is `say` there, so it is listed once, with the sum of its scores.
    fn replay(&self, advisor: &Arc<Advisor>, log: &Log) -> Vec<String> {
        let replay = |session: &Session| {
            let mut follower = follower(advisor);
            let suggest = |event: &Event| {
                let chances = follower.chances(event.actor());
                let allowed = chances.iter().filter(|next| self.allows(next.token, next.has_goal));
                let moves = allowed.map(|next| ((&next.token.verb, next.token.object.as_ref()), next.score));
                let cell = best_of(moves, self.top, |(verb, object)| brief(verb, object));
                follower.observe(event.clone());
                cell
            };
            session.rows.iter().copied().zip(session.events.iter().map(suggest)).collect::<Vec<_>>()
        };
        let mut cells = vec![String::new(); log.table.row_count()];
        log.sessions
            .par_iter()
            .flat_map_iter(replay)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|(row, cell)| cells[row] = cell);
        cells
    }
}

fn follower(advisor: &Arc<Advisor>) -> Follower {
    Follower::new(advisor.clone(), advisor.pack().map_or(Vec::new(), |pack| pack.model.assumed_guards()))
}

/// A `suggested` cell: the `top` moves, by the sums of their scores. Only those are spelled.
fn best_of<M: Hash + Eq>(moves: impl Iterator<Item = (M, f32)>, top: usize, spell: impl Fn(M) -> String) -> String {
    let mut scores = IndexMap::<M, f32, FxBuildHasher>::default();
    for (next, score) in moves {
        *scores.entry(next).or_default() += score;
    }
    let best = scores.sorted_by(|_, a, _, b| b.total_cmp(a)).take(top);
    best.map(|(next, _)| spell(next).replace(';', ",")).collect::<Vec<_>>().join(";")
}

/// `action object`
fn brief(verb: &Name, object: Option<&Name>) -> String {
    object.map_or_else(|| verb.to_string(), |object| format!("{verb} {}", object.kind_str()))
}

fn for_reading(row: &[String]) -> Vec<String> {
    let [session, actor, score, verb, object, target, text, _, episode, event, task] = row else { return row.to_vec() };
    let marked = |lead: &str, cell: &str, tail: &str| {
        if cell.is_empty() { String::new() } else { format!("{lead}{cell}{tail}") }
    };
    let suggestion =
        [verb.clone(), marked(" ", object, ""), marked(" → ", target, ""), marked(" \"", text, "\"")].concat();
    vec![
        session.clone(),
        actor.clone(),
        score.clone(),
        suggestion,
        if episode.is_empty() {
            task.clone()
        } else {
            format!("{episode}, event {event}{}", marked(", in ", task, ""))
        },
    ]
}

fn forbids(veto: &str, token: &Token) -> bool {
    forbids_move(veto, &token.verb, &brief(&token.verb, token.object.as_ref()))
}

/// A move's `brief` has no identities, so any in `veto` is passed over.
fn forbids_move(veto: &str, verb: &Name, brief: &str) -> bool {
    let veto = Name::new(&veto.split_whitespace().collect::<Vec<_>>().join(" ")).kind();
    veto == verb.key() || veto == Name::verbatim(brief).key()
}
