//! `behaviorc lexicon`

use std::cmp::Reverse;
use std::fmt::Write;
use std::path::PathBuf;

use behaviorc_diagnostic::counted;
use behaviorc_events::Name;
use behaviorc_learn::Clusters;
use behaviorc_lexer::Token;
use rustc_hash::FxHashSet;

use super::Threshold;
use crate::console::{Console, Result, printable};
use crate::inputs::{Input, Mapping};
use crate::output::Destination;
use crate::render::columns;

/// List every distinct action, and cluster objects by what is done to them
#[derive(clap::Args)]
pub(crate) struct Lexicon {
    /// Logs, folders of them, or - for standard input
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    threshold: Threshold,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    mapping: Mapping,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The actions, commonest first, and then the classes
    Text,
    /// The classes alone, ready to save in a pack
    Bhv,
    /// A row for each action, with its object's class
    Csv,
}

impl Lexicon {
    pub(super) fn run(self, console: &Console) -> Result {
        let logs = Input::read_all(&self.logs, &self.mapping.options(None), console)?;
        let mut output = self.destination.open(logs.iter().map(|log| log.table.file().as_ref()), console)?;
        let events = logs.iter().flat_map(|log| &log.sessions).flat_map(|session| &session.events);
        let mut lexicon = behaviorc_lexer::Lexicon::default();
        events.clone().for_each(|event| _ = lexicon.intern(Token::of(event)));
        let clusters = Clusters::find(events.clone(), self.threshold.threshold);
        let clustered = lexicon.tokens().map(|(token, _)| clusters.generalize(token)).collect::<FxHashSet<_>>().len();
        let sizes = format!(
            "// {} in {}; {clustered} once objects are in these {}.\n",
            counted(lexicon.tokens().len(), "distinct action"),
            counted(events.count(), "event"),
            counted(clusters.count(), "cluster"),
        );
        let classes = clusters.declarations().lines().fold(sizes, |text, line| text + &printable(line) + "\n");
        let mut tokens: Vec<_> = lexicon.tokens().enumerate().collect();
        tokens.sort_by_key(|&(_, (_, count))| Reverse(count));
        match self.format {
            Format::Bhv => output.write(classes)?,
            Format::Csv => output.write(table(&tokens, &clusters))?,
            Format::Text => {
                let mut text = format!("{:>7} {:>6}  action [preconditions] -> [effects]\n", "count", "token");
                tokens.iter().for_each(|(number, (token, count))| {
                    _ = writeln!(text, "{count:>7} {number:>6}  {}", printable(&token.to_string()))
                });
                output.write(text + "\n" + &classes)?;
            }
        }
        output.finish()
    }
}

fn table(tokens: &[(usize, (&Token, usize))], clusters: &Clusters) -> String {
    let row = |(number, (token, count)): &(usize, (&Token, usize))| {
        let class = token.object.as_ref().and_then(|object| clusters.forest().parent(object.key()));
        let names = [
            token.role.as_ref(),
            Some(&token.verb),
            token.object.as_ref(),
            class,
            token.target.as_ref(),
            token.act.as_ref(),
        ];
        let names = names.map(|name| name.map_or(String::new(), Name::to_string));
        [number, count]
            .map(usize::to_string)
            .into_iter()
            .chain(names)
            .chain([&token.preconditions, &token.effects].map(|state| Token::spell(state)))
            .collect()
    };
    columns::csv(
        &["token", "count", "role", "verb", "object", "class", "target", "act", "preconditions", "effects"],
        tokens.iter().map(row),
    )
}
