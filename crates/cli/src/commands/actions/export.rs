//! `behaviorc actions export`

use std::path::PathBuf;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Reading;
use behaviorc_grammar::actions::{StateChange, of_rules};
use behaviorc_grammar::{FilterId, Grammar};
use behaviorc_interop::{btcpp, planning};
use behaviorc_lexer::Token;
use behaviorc_library::script::script;
use behaviorc_pack::Pack;
use behaviorc_taxonomy::{Abilities, Action};
use rustc_hash::FxHashMap;

use super::find;
use super::sources::{Sources, is_pack};
use crate::commands::library::Opened;
use crate::compiler::load_pack;
use crate::console::{Console, Result};

/// A fact goes into an action if it is true of at least this share of the lexicon's events for it.
const USUAL: f64 = 0.95;

/// Write tasks, actions or one episode as BehaviorTree.CPP XML or as HDDL
#[derive(clap::Args)]
#[command(mut_arg("files", |files| files.help("A pack or a library; or any files that the other `actions` commands read")))]
pub(crate) struct Export {
    #[command(flatten)]
    sources: Sources,
    /// What to write [default: by the ending of -o, else xml]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write only this task or action, and those that it needs
    #[arg(long, value_name = "NAME")]
    task: Vec<String>,
    /// Write one session of a library as it was played, or one of its instances, as in dinner-0001/7
    #[arg(long, value_name = "SESSION[/NUMBER]")]
    episode: Option<String>,
    /// Take a pack's conditions and effects from the lexicon of this library, as well as from its rules
    #[arg(short, long, value_name = "FILE")]
    library: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// BehaviorTree.CPP 4
    #[value(alias = "btcpp")]
    Xml,
    /// An HDDL domain
    Hddl,
}

impl Export {
    pub(super) fn run(self, console: &Console) -> Result {
        let only = self.sources.only();
        let given = only.filter(|path| Opened::is_library(path));
        let mut opened = given.or(self.library.as_deref()).map(Opened::new).transpose()?;
        let pack = match (&opened, only) {
            (Some(opened), _) if given.is_some() => opened.pack(console)?,
            (_, Some(path)) if is_pack(path) => Some(load_pack(path, console)?),
            _ => None,
        };
        let abilities = match (&self.episode, &mut opened, &pack) {
            (Some(name), Some(opened), _) => episode(name, opened, pack.as_ref())?,
            (Some(_), None, _) => {
                return Err(Diagnostic::error("an episode comes from a library")
                    .hint("name one in place of the pack, or with `-l`")
                    .into());
            }
            (_, _, Some(pack)) => {
                let lexicon = opened.as_mut().map(|opened| lexicon(opened, pack)).transpose()?.unwrap_or_default();
                let mut diagnostics = Vec::new();
                let abilities = of_rules(
                    pack.grammar(),
                    &|filter| lexicon.get(&filter).cloned().unwrap_or_default(),
                    &mut diagnostics,
                );
                console.report_all(&diagnostics);
                abilities
            }
            _ if given.is_some() => {
                return Err(Diagnostic::error("this library has no pack, so it has no rules to export")
                    .hint("name an `--episode`, or build it with `-g`")
                    .into());
            }
            _ => self.sources.load(console)?.abilities,
        };
        let mut output = self.sources.open(&abilities, &self.library, console)?;
        let abilities = self.select(&abilities)?;
        let by_ending = || clap::ValueEnum::from_str(self.sources.destination.ending()?, true).ok();
        let name = only.and_then(|path| {
            std::path::absolute(path).ok()?.file_stem().map(|stem| stem.to_string_lossy().into_owned())
        });
        let format = self.format.or_else(by_ending).unwrap_or(Format::Xml);
        let mut warnings = Vec::new();
        output.write(match format {
            Format::Xml => btcpp::write(&abilities, &mut warnings),
            Format::Hddl => planning::write(name.as_deref().unwrap_or("actions"), &abilities, &mut warnings),
        })?;
        console.report_all(&warnings);
        output.finish()
    }

    /// The chosen actions, or else all that are runnable with the main or the largest first; and then those that they call.
    fn select(&self, abilities: &Abilities) -> Result<Abilities> {
        let all: Vec<&Action> = abilities.runnable().collect();
        let mut wanted: Vec<&Action> =
            self.task.iter().map(|name| Ok(all[find(name, &all)?])).collect::<Result<_>>()?;
        if wanted.is_empty() {
            let size = |action: &&Action| abilities.expanded(action).map_or(usize::MAX, |tree| tree.nodes().len());
            let named = abilities.main_tree.as_ref().and_then(|name| abilities.get(name));
            let main = named.or_else(|| all.iter().rev().copied().max_by_key(size));
            wanted = main.into_iter().chain(all).collect();
        }
        let (mut selected, mut next) = (abilities.without_actions(), 0);
        while let Some(&action) = wanted.get(next) {
            next += 1;
            if selected.get(&action.name).is_none() {
                selected.add(action.clone());
                wanted.extend(
                    action
                        .behavior
                        .iter()
                        .flat_map(|behavior| behavior.leaves())
                        .filter_map(|leaf| abilities.definition(leaf)),
                );
            }
        }
        Ok(selected)
    }
}

fn episode(name: &str, opened: &mut Opened, pack: Option<&Pack>) -> Result<Abilities> {
    let numbered = name
        .rsplit_once('/')
        .and_then(|(session, number)| Some((session, number.parse::<usize>().ok()?)))
        .filter(|_| opened.find(name).is_err());
    let session = opened.rows(opened.find(numbered.map_or(name, |(session, _)| session))?)?.session(pack);
    let reading = Reading::from_labels(&session.labels);
    let root = numbered.map(|(_, number)| number.wrapping_sub(1));
    if root.unwrap_or(0) >= reading.instances().len() {
        let error = Diagnostic::error(format!(
            "the session `{}` has {} task instances",
            session.name,
            reading.instances().len()
        ));
        return Err(error.hint("they are numbered from 1, in order of their first event").into());
    }
    Ok(script(&session, &reading, root).map_err(|large| large.of(name))?)
}

/// For each filter, what is usually true of the events that pass it and are in a task.
fn lexicon(opened: &mut Opened, pack: &Pack) -> Result<FxHashMap<FilterId, StateChange>> {
    let grammar: &Grammar = pack.grammar();
    let mut counts = FxHashMap::<FilterId, (usize, [indexmap::IndexMap<_, usize>; 2])>::default();
    for session in 0..opened.library.names().len() {
        let session = opened.rows(session)?.session(Some(pack));
        for (event, _) in session
            .events
            .iter()
            .zip(&session.labels)
            .filter(|(_, label)| label.path().is_none_or(|path| !path.is_empty()))
        {
            let (token, mut filters) = (Token::of(event), Vec::new());
            grammar.filters().find(event, &mut filters);
            for filter in filters {
                let (events, facts) = counts.entry(filter).or_default();
                *events += 1;
                facts
                    .iter_mut()
                    .zip([&token.preconditions, &token.effects])
                    .for_each(|(facts, own)| own.iter().for_each(|fact| *facts.entry(fact.clone()).or_default() += 1));
            }
        }
    }
    let usual = |events: usize, facts: indexmap::IndexMap<_, usize>| {
        facts.into_iter().filter(|&(_, count)| count as f64 >= USUAL * events as f64).map(|(fact, _)| fact).collect()
    };
    Ok(counts.into_iter().map(|(filter, (events, facts))| (filter, facts.map(|facts| usual(events, facts)))).collect())
}
