//! `behaviorc actions generalize` and `behaviorc actions organize`

use std::fmt::Write;
use std::path::{Path, PathBuf};

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use behaviorc_interop::wordnet::{Dictionary, Part, Sense};
use behaviorc_similarity::organize;
use behaviorc_taxonomy::{AGENT, ANYTHING, Abilities, Action, Reduction};
use indexmap::IndexSet;

use super::Components;
use super::sources::{Loaded, Sources};
use crate::console::{Console, Result, printable};
use crate::render::{columns, dot};

/// Move what actions share up their taxonomy, and measure what that saves
#[derive(clap::Args)]
pub(crate) struct Generalize {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    components: Components,
    /// What to write [default: by the ending of -o, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
}

/// Build a taxonomy for some components, or from WordNet, and generalize over it
#[derive(clap::Args)]
pub(crate) struct Organize {
    #[command(flatten)]
    generalize: Generalize,
    /// How to choose parents
    #[arg(long, value_enum, default_value = "factor")]
    strategy: Strategy,
    /// WordNet's folder, which has index.verb and data.verb
    #[arg(long, value_name = "DIR", env = "WNSEARCHDIR", default_value = "/usr/share/wordnet")]
    wordnet: PathBuf,
    /// Pick an action's sense: draw=5, stealkey=steal, or draw=attract.1
    #[arg(long, value_name = "ACTION=SENSE", value_parser = choice)]
    sense: Vec<(String, String)>,
    /// Pick the sense of a type of object, in the same way
    #[arg(long, value_name = "TYPE=SENSE", value_parser = choice)]
    object_sense: Vec<(String, String)>,
    /// In place of organizing, list each name's senses in WordNet
    #[arg(long, conflicts_with = "format")]
    list_senses: bool,
}

fn choice(text: &str) -> std::result::Result<(String, String), &'static str> {
    text.rsplit_once('=').map(|(name, sense)| (name.to_owned(), sense.to_owned())).ok_or("write NAME=SENSE")
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Strategy {
    /// Hold the fewest elements (Eq. 4): nest, and give what several actions share a template
    Factor,
    /// Have the fewest holders (Eq. 6): equal sets under one template, and each set under its largest subset
    Nest,
    /// Only put equal sets under one template, as the paper does by hand
    Exact,
    /// Follow WordNet's hypernyms, for actions and for objects
    Wordnet,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The taxonomy with what each action holds for itself, and both reductions
    Text,
    /// The generalized pack
    Bhv,
    /// The taxonomy, for Graphviz
    Dot,
    /// The reductions alone
    Json,
}

impl Generalize {
    pub(super) fn run(self, console: &Console) -> Result {
        self.finish(self.sources.load(console)?, console)
    }

    fn finish(&self, Loaded { mut abilities, remainder, mut output }: Loaded, console: &Console) -> Result {
        let components = self.components.of(&abilities)?;
        let reduction = abilities.generalize(&components);
        let summary = summary(&reduction, &components);
        let by_ending = || clap::ValueEnum::from_str(self.sources.destination.ending()?, true).ok();
        let format = self.format.or_else(by_ending).unwrap_or(Format::Text);
        output.write(match format {
            Format::Text => outline(&abilities, &components) + "\n" + &summary,
            Format::Bhv => behaviorc_grammar::actions::write(&abilities, &remainder),
            Format::Dot => dot::actions(&abilities),
            Format::Json => {
                let Reduction { before, after } = reduction;
                let measures = serde_json::json!({
                    "components": components.iter().map(Name::as_str).collect::<Vec<_>>(),
                    "elements": [before.elements, after.elements], "eq4": reduction.partial(),
                    "holders": [before.holders, after.holders], "eq6": reduction.binary(),
                });
                format!("{measures}\n")
            }
        })?;
        summary.lines().filter(|_| matches!(format, Format::Bhv | Format::Dot)).for_each(|line| console.note(line));
        output.finish()
    }
}

fn summary(reduction: &Reduction, components: &[Name]) -> String {
    let Reduction { before, after } = reduction;
    let names = components.iter().map(Name::as_str).collect::<Vec<_>>().join(", ");
    format!(
        "Generalized {}:\n  elements {:>5} to {:<5} {:>4.0}% remain (Eq. 4)\n  holders  {:>5} to {:<5} {:>4.0}% remain (Eq. 6)\n",
        printable(&names),
        before.elements,
        after.elements,
        100.0 * reduction.partial(),
        before.holders,
        after.holders,
        100.0 * reduction.binary(),
    )
}

/// The taxonomy, indented, with templates in brackets.
fn outline(abilities: &Abilities, components: &[Name]) -> String {
    let line = |action: &Action| {
        let indent = "  ".repeat((abilities.taxonomy.lineage(action.name.key()).count() - 1).min(32));
        let own: Vec<String> = components
            .iter()
            .flat_map(|component| abilities.own(action, component))
            .map(|term| term.to_string())
            .collect();
        vec![
            if action.runnable { format!("{indent}{}", action.name) } else { format!("{indent}[{}]", action.name) },
            own.join(", "),
        ]
    };
    columns::aligned(
        &["action or [template]", "holds for itself"],
        abilities.taxonomy.top_down().filter_map(|name| abilities.get(name)).map(line),
    )
}

impl Organize {
    pub(super) fn run(self, console: &Console) -> Result {
        let mut loaded = self.generalize.sources.load(console)?;
        let components = self.generalize.components.of(&loaded.abilities)?;
        loaded.abilities = match self.strategy {
            _ if self.list_senses => return self.write_senses(loaded, console),
            Strategy::Factor => organize(&loaded.abilities, &components, behaviorc_similarity::Strategy::Factor),
            Strategy::Nest => organize(&loaded.abilities, &components, behaviorc_similarity::Strategy::Nest),
            Strategy::Exact => organize(&loaded.abilities, &components, behaviorc_similarity::Strategy::Exact),
            Strategy::Wordnet => self.by_wordnet(&loaded.abilities, console)?,
        };
        self.generalize.finish(loaded, console)
    }

    fn by_wordnet(&self, abilities: &Abilities, console: &Console) -> Result<Abilities> {
        let mut organized = abilities.flattened();
        let place = behaviorc_diagnostic::Place::file("WordNet");
        let templates = self.look_up(Part::Verb, abilities, console, |dictionary, senses| {
            dictionary.link(senses, &mut organized.taxonomy)
        })?;
        templates.into_iter().for_each(|name| _ = organized.add(Action::template(name, place.clone())));
        self.look_up(Part::Noun, abilities, console, |dictionary, senses| {
            senses.iter().for_each(|(name, _)| organized.objects.insert(name));
            dictionary.link(senses, &mut organized.objects)
        })?;
        Ok(organized)
    }

    fn write_senses(&self, Loaded { abilities, mut output, .. }: Loaded, console: &Console) -> Result {
        let mut text = String::new();
        for part in [Part::Verb, Part::Noun] {
            self.look_up(part, &abilities, console, |_, senses| {
                for (name, Sense { lemma, number, glosses, .. }) in senses {
                    _ = writeln!(text, "{} (the {} {lemma})", printable(name.as_str()), part.ending());
                    glosses.iter().zip(1..).for_each(|(gloss, at)| {
                        _ = writeln!(text, "  {}{at:>3}  {}", if at == *number { '*' } else { ' ' }, printable(gloss))
                    });
                }
            })?;
        }
        output.write(text)?;
        output.finish()
    }

    /// Finds a sense for each action, or for each topmost type of object, and hands them to `work`.
    fn look_up<T>(
        &self,
        part: Part,
        abilities: &Abilities,
        console: &Console,
        work: impl FnOnce(&Dictionary, &[(Name, Sense)]) -> T,
    ) -> Result<T> {
        let ending = part.ending();
        let (index, data) = (self.file(&format!("index.{ending}"))?, self.file(&format!("data.{ending}"))?);
        let exceptions = self.file(&format!("{ending}.exc")).unwrap_or_else(|_| {
            let message = format!("WordNet's `{ending}.exc` is missing, so irregular forms will not be found");
            console.report(&Diagnostic::warning(message));
            Vec::new()
        });
        let (index, exceptions) = (String::from_utf8_lossy(&index), String::from_utf8_lossy(&exceptions));
        let dictionary = Dictionary::new(part, &index, &data, &exceptions)
            .ok_or_else(|| missing(&self.wordnet, "its files are not in WordNet's format"))?;
        let kinds = abilities.actions.values().flat_map(|action| &action.parameters).map(|parameter| parameter.kind());
        let topmost = kinds
            .map(|kind| abilities.objects.lineage(kind.key()).last().cloned().unwrap_or(kind))
            .filter(|kind| ![&*AGENT, &*ANYTHING].contains(&kind));
        let (names, choices): (IndexSet<(Name, Name)>, _) = match part {
            Part::Verb => {
                (abilities.runnable().map(|action| (action.name.clone(), action.label.clone())).collect(), &self.sense)
            }
            Part::Noun => (topmost.map(|kind| (kind.clone(), kind)).collect(), &self.object_sense),
        };
        if let Some((name, _)) =
            choices.iter().find(|(chosen, _)| names.iter().all(|(name, _)| *name != Name::verbatim(chosen)))
        {
            let error =
                Diagnostic::error(format!("a sense is given for `{name}`, but WordNet is not asked about that"));
            return Err(error
                .suggest(name, names.iter().map(|(name, _)| name.as_str()), "`--list-senses` shows the names")
                .into());
        }
        let (mut senses, mut unknown) = (Vec::new(), Vec::new());
        for (name, label) in names {
            let choice =
                choices.iter().rfind(|(chosen, _)| name == Name::verbatim(chosen)).map(|(_, sense)| sense.as_str());
            match dictionary.sense(label.as_str(), choice) {
                Ok(sense) => senses.push((name, sense)),
                Err(cause) if choice.is_some() => {
                    return Err(Diagnostic::error(cause).hint("`--list-senses` shows them").into());
                }
                Err(_) => unknown.push(format!("`{name}`")),
            }
        }
        if !unknown.is_empty() {
            let flag = if part == Part::Verb { "--sense" } else { "--object-sense" };
            let warning = Diagnostic::warning(format!(
                "WordNet has no {} for these, so they get no parent: {}",
                part.ending(),
                unknown.join(", ")
            ));
            console.report(&warning.hint(format!("give each a word, with `{flag} NAME=WORD`")));
        }
        Ok(work(&dictionary, &senses))
    }

    fn file(&self, name: &str) -> Result<Vec<u8>> {
        let read =
            std::fs::read(self.wordnet.join(name)).or_else(|_| std::fs::read(self.wordnet.join("dict").join(name)));
        Ok(read.map_err(|_| missing(&self.wordnet, &format!("it has no `{name}`")))?)
    }
}

fn missing(folder: &Path, cause: &str) -> Box<Diagnostic> {
    let error = Diagnostic::error(format!("WordNet is not in `{}`: {cause}", folder.display()));
    error.hint("on Debian or Ubuntu, `apt install wordnet-base`; or unpack the database files from wordnet.princeton.edu, and name their folder with `--wordnet`").into()
}
