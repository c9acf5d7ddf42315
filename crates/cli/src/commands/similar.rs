//! `behaviorc similar`

use std::fmt::Write;
use std::num::NonZeroUsize;

use behaviorc_answers::similar::{Group, Likeness, MOST_GROUPED, Subject, Trait};
use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::Name;
use behaviorc_lexer::SessionNames;
use behaviorc_taxonomy::Behavior;

use super::Threads;
use crate::console::{Console, Result, printable};
use crate::corpus::{Corpus, Sources};
use crate::inputs::Mapping;
use crate::output::Destination;
use crate::render::columns;

/// How many of the things that set a group apart are shown, and for one neighbour.
const GROUP_TRAITS: usize = 5;
const PAIR_TRAITS: usize = 3;

/// Find the sessions or players nearest to one, or the groups of those who play alike
#[derive(clap::Args)]
pub(crate) struct Similar {
    #[command(flatten)]
    sources: Sources,
    /// Compare each value of this field in each session, as `actor` does players [default: whole sessions]
    #[arg(long, value_name = "FIELD")]
    by: Option<String>,
    /// List the nearest to this session, or with `--by`, to SESSION/VALUE [default: put all in groups]
    #[arg(long, value_name = "NAME")]
    to: Option<String>,
    /// How many groups to make [default: as many as stand apart best]
    #[arg(long, value_name = "N", conflicts_with = "to")]
    groups: Option<NonZeroUsize>,
    /// How many of the nearest to list, or in text, of each group's members
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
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
    /// For reading
    Text,
    /// A row for each of the nearest, or for each member of each group
    Csv,
}

impl Similar {
    pub(super) fn run(self, console: &Console) -> Result {
        let by = self.by.as_deref().filter(|by| !by.eq_ignore_ascii_case("session")).map(Name::verbatim);
        self.threads.run(|| {
            let corpus = Corpus::open(&self.sources, &by, &self.mapping, console)?;
            let mut output = self.destination.open(corpus.paths(), console)?;
            let subjects = corpus.map(|compiled| Subject::of(compiled, by.as_ref()), console)?.concat();
            if let Some(by) = by.as_ref().filter(|_| subjects.is_empty()) {
                return Err(corpus.lacks(by, &["session"]).into());
            } else if subjects.len() < 2 {
                let error =
                    Diagnostic::error("these logs have only one session or player, and so none to compare it with");
                return Err(error.hint("give more logs, or `--by actor` for the players of one").into());
            }
            let mut unique = SessionNames::default();
            let names: Vec<String> = subjects.iter().map(|subject| unique.unique(&subject.name())).collect();
            warn_of_cuts(&subjects, &names, console);
            let likeness = Likeness::new(&subjects, corpus.compiler.pack().grammar());
            output.write(match &self.to {
                Some(name) => self.nearest(find(name, &names)?, &likeness, &names),
                None if subjects.len() > MOST_GROUPED => {
                    let error =
                        format!("at most {MOST_GROUPED} can be put in groups, and there are {}", subjects.len());
                    return Err(Diagnostic::error(error)
                        .hint("give a sample of the logs; `--to` takes any number")
                        .into());
                }
                None => self.groups(&likeness.groups(self.groups.map(usize::from)), &names),
            })?;
            output.finish()
        })
    }

    fn nearest(&self, subject: usize, likeness: &Likeness, names: &[String]) -> String {
        let row = |(other, distance): (usize, f32)| {
            vec![
                names[other].clone(),
                format!("{distance:.2}"),
                listed(&likeness.differences(other, subject), PAIR_TRAITS, 0),
            ]
        };
        let rows = likeness.nearest(subject).into_iter().take(self.top).map(row);
        match self.format {
            Format::Text => columns::aligned(&["name", "distance", "how it differs"], rows),
            Format::Csv => columns::csv(&["name", "distance", "differences"], rows),
        }
    }

    fn groups(&self, groups: &[Group], names: &[String]) -> String {
        match self.format {
            Format::Text => self.groups_text(groups, names),
            Format::Csv => groups_csv(groups, names),
        }
    }

    fn groups_text(&self, groups: &[Group], names: &[String]) -> String {
        let mut text = String::new();
        for (group, number) in groups.iter().zip(1..) {
            let typical: Vec<&str> = group.members.iter().take(self.top).map(|&(member, _)| &*names[member]).collect();
            let (size, separation) = (counted(group.members.len(), "member"), group.separation);
            let doubt = if separation < 0.1 { ", so it hardly stands apart" } else { "" };
            _ = writeln!(
                text,
                "{}Group {number}: {size}; separation {separation:.2}{doubt}",
                if number > 1 { "\n" } else { "" }
            );
            _ = writeln!(text, "Most typical: {}", printable(&typical.join(", ")));
            let row =
                |one: &Trait| vec![one.label.to_string(), format!("{:.1}", one.own), format!("{:.1}", one.others)];
            if !group.traits.is_empty() {
                text += &columns::aligned(
                    &["what sets it apart", "each has", "others have"],
                    group.traits.iter().take(GROUP_TRAITS).map(row),
                );
            }
        }
        text
    }
}

fn groups_csv(groups: &[Group], names: &[String]) -> String {
    let mut rows = Vec::new();
    for (group, number) in groups.iter().zip(1..) {
        let traits = listed(&group.traits, GROUP_TRAITS, 1);
        for &(member, distance) in &group.members {
            rows.push(vec![names[member].clone(), number.to_string(), format!("{distance:.2}"), traits.clone()]);
        }
    }
    columns::csv(&["name", "group", "distance", "traits"], rows)
}

/// As in `serve 4 against 2; stray eat() 0 against 3`.
fn listed(traits: &[Trait], most: usize, decimals: usize) -> String {
    let spell = |one: &Trait| format!("{} {:.decimals$} against {:.decimals$}", one.label, one.own, one.others);
    traits.iter().take(most).map(spell).collect::<Vec<_>>().join("; ")
}

fn find(name: &str, names: &[String]) -> Result<usize> {
    let exact = names.iter().position(|own| own == name);
    let found = exact.or_else(|| names.iter().position(|own| Name::verbatim(own) == Name::verbatim(name)));
    let missing = || {
        let error = Diagnostic::error(format!("there is no session or player named `{name}`"));
        error.suggest(name, names.iter().map(String::as_str), &format!("the first is named `{}`", names[0]))
    };
    Ok(found.ok_or_else(missing)?)
}

fn warn_of_cuts(subjects: &[Subject], names: &[String], console: &Console) {
    let mut cut = subjects.iter().zip(names).filter(|(subject, _)| subject.left_out > 0);
    let Some((first, name)) = cut.next() else { return };
    let warning = Diagnostic::warning(format!(
        "only the first {} tasks and stray events of `{name}` were compared, which leaves out {}; {} cut too",
        Behavior::MOST_NODES,
        first.left_out,
        match cut.count() {
            1 => "1 other was".to_owned(),
            count => format!("{count} others were"),
        }
    ));
    console.report(&warning.hint("divide the sessions, as `--by actor` does"));
}
