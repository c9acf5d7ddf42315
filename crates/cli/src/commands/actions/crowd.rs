//! `behaviorc actions crowd`

use std::path::{Path, PathBuf};

use behaviorc_diagnostic::{Diagnostic, Place, counted};
use behaviorc_events::{Name, number};
use behaviorc_lexer::Table;
use behaviorc_pack::unreadable;
use behaviorc_reason::crowd::{Demand, Rule, solve};
use behaviorc_taxonomy::{Abilities, OBJECTS};
use rustc_hash::FxHashMap;

use super::sources::Sources;
use crate::console::{Console, Result, Stop};
use crate::render::columns;

const TRANSITION: [&str; 5] = ["from_action", "from_location", "to_action", "to_location", "probability"];

/// Find the chances of going from each activity to the next that hold a crowd at a desired distribution
#[derive(clap::Args)]
pub(crate) struct Crowd {
    #[command(flatten)]
    sources: Sources,
    /// A table with `action`, `location`, `share` and, if they differ, `duration`
    #[arg(long, value_name = "FILE")]
    demands: PathBuf,
    /// A table of what may follow what: from_action, from_location, to_action, to_location; an empty cell is any
    #[arg(long, value_name = "FILE")]
    transitions: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A table, for reading
    Text,
    /// A row for each transition, with its probability
    Csv,
}

impl Crowd {
    pub(super) fn run(self, console: &Console) -> Result {
        let mut abilities = self.sources.load(console)?.abilities;
        let mut output = self.sources.open(&abilities, self.transitions.iter().chain([&self.demands]), console)?;
        abilities.generalize(std::slice::from_ref(&OBJECTS));
        let demands = demands(&Sheet::read(&self.demands, "share", console)?, &abilities, console);
        let rules = self
            .transitions
            .as_ref()
            .map(|path| {
                Ok::<_, Stop>(rules(&Sheet::read(path, "from_action", console)?, &abilities, &demands, console))
            })
            .transpose()?;
        if console.has_failed() {
            return Err(Stop::Reported);
        }
        let crowd = solve(&abilities, &demands, rules.as_deref())?;
        if crowd.parts > 1 {
            let warning =
                Diagnostic::warning(format!("the crowd is in {} parts, between which nobody moves", crowd.parts));
            console.report(&warning.hint("start each part with its share, or allow transitions between them"));
        }
        let cells =
            |demand: usize| [&crowd.demands[demand].action, &crowd.demands[demand].location].map(Name::to_string);
        if let Some(&(from, to)) = crowd.unused.first() {
            let (count, [from, to]) =
                (counted(crowd.unused.len(), "transition"), [from, to].map(|own| cells(own).join(" at ")));
            let warning = Diagnostic::warning(format!("nobody can take {count}, such as from `{from}` to `{to}`"));
            console.report(&warning.hint("the demands leave no room for it, or there is no way back"));
        }
        if !crowd.is_nearest {
            let warning = Diagnostic::warning("these chances keep the distribution, but are not the most even ones");
            console.report(&warning.hint("the demands differ too much in size for least squares"));
        }
        let rows = |digits: usize| {
            let pairs = crowd
                .transitions
                .iter()
                .enumerate()
                .flat_map(|(from, onward)| onward.iter().map(move |&(to, chance)| (from, to, chance)));
            pairs.map(move |(from, to, chance)| [&cells(from)[..], &cells(to), &[decimal(chance, digits)]].concat())
        };
        output.write(match self.format {
            Format::Csv => columns::csv(&TRANSITION, rows(12)),
            Format::Text => format!(
                "{}, solved as {}\n\n{}",
                counted(crowd.demands.len(), "demand"),
                counted(crowd.nodes, "node"),
                columns::aligned(&TRANSITION, rows(4))
            ),
        })?;
        output.finish()
    }
}

/// With so many `digits`, or with more if a small chance would lose most of its own.
fn decimal(chance: f64, digits: usize) -> String {
    let zeros = if chance > 0.0 { (-chance.log10()) as usize } else { 0 };
    let digits = digits.max(zeros + digits / 2);
    format!("{chance:.digits$}")
}

/// A small table, with its text to point into.
struct Sheet {
    table: Table,
    text: String,
}

impl Sheet {
    fn read(path: &Path, column: &str, console: &Console) -> Result<Self> {
        let (file, mut diagnostics) = (path.display().to_string(), Vec::new());
        let text = behaviorc_lexer::decode(
            &file,
            &std::fs::read(path).map_err(|error| unreadable(&file, &error))?,
            &mut diagnostics,
        )
        .unwrap_or_default();
        let table = Table::with_column(&file, &text, column, &mut diagnostics);
        console.report_log(&diagnostics);
        Ok(Self { table, text })
    }

    fn name(&self, row: usize, column: &str) -> Option<Name> {
        self.table.cell(row, self.table.column(column)).map(Name::verbatim)
    }

    fn place(&self, row: usize, part: Option<&Name>) -> Place {
        self.table.place(&self.text, row, part.map(Name::as_str))
    }

    fn unknown<'a>(&self, row: usize, name: &Name, what: &str, known: impl Iterator<Item = &'a Name>) -> Diagnostic {
        Diagnostic::error(format!("no {what} is named `{name}`")).at(self.place(row, Some(name))).suggest(
            name.as_str(),
            known.map(Name::as_str),
            "check the spelling",
        )
    }
}

fn demands(sheet: &Sheet, abilities: &Abilities, console: &Console) -> Vec<Demand> {
    let mut rows = FxHashMap::default();
    let is_percentage = |row| sheet.name(row, "share").is_some_and(|share| share.as_str().ends_with('%'));
    let has_percentages = (0..sheet.table.row_count()).any(is_percentage);
    let mut demand = |row: usize| {
        let missing =
            |column: &str| Diagnostic::error(format!("this row has no `{column}`")).at(sheet.place(row, None));
        let action = sheet.name(row, "action").ok_or_else(|| missing("action"))?;
        let action = abilities
            .runnable()
            .find(|known| known.name == action)
            .ok_or_else(|| sheet.unknown(row, &action, "action", abilities.runnable().map(|known| &known.name)))?;
        let amount = |column: &str, least: f64, hint: &str| {
            let cell = sheet.name(row, column);
            let read = |cell: &Name| {
                cell.as_str()
                    .strip_suffix('%')
                    .map_or(cell.number(), |percent| number(percent.trim()).map(|percent| percent / 100.0))
            };
            let wrong = |cell: &Name| {
                Box::new(
                    Diagnostic::error(format!("`{cell}` cannot be a {column}"))
                        .at(sheet.place(row, Some(cell)))
                        .hint(hint),
                )
            };
            cell.map(|cell| read(&cell).filter(|amount| (least..1e15).contains(amount)).ok_or_else(|| wrong(&cell)))
                .transpose()
        };
        let share = amount("share", 0.0, "give a number from 0 up")?.ok_or_else(|| missing("share"))?;
        if has_percentages && share > 1.0 && !is_percentage(row) {
            let error = Diagnostic::error("this share has no `%`, but others do").at(sheet.place(row, None));
            return Err(error.hint("write all of the shares in one way").into());
        }
        let duration = amount("duration", 1e-9, "give a number above 0")?.unwrap_or(1.0);
        let location = sheet.name(row, "location").unwrap_or_else(|| Name::new("anywhere"));
        match rows.insert((action.name.clone(), location.clone()), row) {
            Some(first) => Err(Diagnostic::error(format!("`{}` at `{location}` is asked for twice", action.name))
                .at(sheet.place(row, None))
                .see(sheet.place(first, None), "first here")
                .into()),
            None => Ok::<_, Box<Diagnostic>>(Demand {
                action: action.name.clone(),
                location,
                share,
                duration,
                place: sheet.place(row, None),
            }),
        }
    };
    (0..sheet.table.row_count()).filter_map(|row| demand(row).map_err(|error| console.report(&error)).ok()).collect()
}

fn rules(sheet: &Sheet, abilities: &Abilities, demands: &[Demand], console: &Console) -> Vec<Rule> {
    let rule = |row: usize| {
        [["from_action", "from_location"], ["to_action", "to_location"]]
            .map(|columns| columns.map(|column| sheet.name(row, column)))
    };
    let rules: Vec<Rule> = (0..sheet.table.row_count()).map(rule).collect();
    for (row, [action, location]) in
        rules.iter().enumerate().flat_map(|(row, rule)| rule.iter().map(move |activities| (row, activities)))
    {
        let locations = || demands.iter().map(|demand| &demand.location);
        action
            .iter()
            .filter(|action| abilities.get(action).is_none())
            .for_each(|action| console.report(&sheet.unknown(row, action, "action", abilities.taxonomy.names())));
        location
            .iter()
            .filter(|location| locations().all(|known| known != *location))
            .for_each(|location| console.report(&sheet.unknown(row, location, "location", locations())));
    }
    rules
}
