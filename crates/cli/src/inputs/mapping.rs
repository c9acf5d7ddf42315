//! The flags that say how logs are to be read.

use behaviorc_lexer::{Options, TimeFormat};
use behaviorc_pack::Pack;

/// The flags that say how a game's own columns are to be read. They add to, and override, those of pack.toml.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Reading logs")]
pub(crate) struct Mapping {
    /// Read a field from a column of another name, or from a path in JSON: action=event_name, actor=player.name
    #[arg(long, value_name = "FIELD=COLUMN", value_delimiter = ',', value_parser = pair)]
    map: Vec<(String, String)>,
    /// Give a field this value in the rows that give it none
    #[arg(long, value_name = "FIELD=VALUE", value_parser = pair)]
    constant: Vec<(String, String)>,
    /// Take this verb to mean `say`
    #[arg(long, value_name = "VERB", value_delimiter = ',')]
    speech: Vec<String>,
    /// The unit of time (ns, us, ms, s, m, h, days, or ticks as in 60/s), or its format, such as "%d/%m/%Y %H:%M"
    #[arg(long, value_name = "UNIT|FORMAT", value_parser = time_format)]
    time: Option<TimeFormat>,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').map(|(field, value)| (field.trim().to_lowercase(), value.trim().to_owned()));
    parts
        .filter(|(field, value)| !field.is_empty() && !value.is_empty())
        .ok_or("write a field, `=` and a name, as in action=event_name")
}

fn time_format(text: &str) -> Result<TimeFormat, &'static str> {
    let format: TimeFormat = text.parse()?;
    format.flaw().map_or(Ok(format), Err)
}

impl Mapping {
    /// How to read logs for `pack`.
    pub(crate) fn options(&self, pack: Option<&Pack>) -> Options {
        let mut options = pack.map_or_else(Options::default, |pack| Options::clone(&pack.options));
        options.columns.extend(self.map.iter().map(|(field, column)| (field.clone(), vec![column.clone()])));
        options.constants.extend(self.constant.iter().cloned());
        options.speech.extend(self.speech.iter().cloned());
        Options { time: self.time.clone().or(options.time), ..options }
    }
}
