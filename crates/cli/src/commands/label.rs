//! `behaviorc label`

use std::path::PathBuf;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_lexer::Log;
use behaviorc_lexer::acts::{Classifier, Conversation};

use crate::compiler::load_pack;
use crate::console::{Console, Result};
use crate::inputs::{Input, Mapping};
use crate::output::Destination;
use crate::render::table::TableWriter;

/// Print logs as CSV, with each utterance's `act` predicted and its `act_confidence`
#[derive(clap::Args)]
pub(crate) struct Label {
    /// A pack that has a dialogue act classifier
    #[arg(short, long, value_name = "PACK")]
    grammar: PathBuf,
    /// Logs, folders of them, or - for standard input
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    mapping: Mapping,
}

impl Label {
    pub(super) fn run(self, console: &Console) -> Result {
        let pack = load_pack(&self.grammar, console)?;
        let classifier = pack.classifier.as_ref().ok_or_else(|| {
            Diagnostic::error(format!("`{}` has no dialogue act classifier", self.grammar.display()))
                .hint("`behaviorc learn` adds one, from logs that have `text` and `act`")
        })?;
        let options = self.mapping.options(Some(&pack));
        let inputs = Input::find(&self.logs, &options, console);
        let mut output = self.destination.open(inputs.iter().flat_map(Input::files), console)?;
        let mut table = TableWriter::new(&inputs, &options, &["act", "act_confidence"], false)?;
        let mut any_session = false;
        for input in &inputs {
            let log = input.read(&options);
            console.report_log(&log.diagnostics);
            any_session |= !log.sessions.is_empty();
            table.write(&log, &predictions(&log, classifier), &mut output, console)?;
        }
        output.finish_unless_empty_handed(any_session, console)
    }
}

/// Each row's act and confidence. An act in the log is never read, not even as context for the next line.
fn predictions(log: &Log, classifier: &Classifier) -> [Vec<String>; 2] {
    let given = log.table.column("act");
    let mut acts: Vec<String> =
        (0..log.table.row_count()).map(|row| log.table.cell(row, given).unwrap_or_default().to_owned()).collect();
    let mut confidences = vec![String::new(); acts.len()];
    for session in &log.sessions {
        let mut conversation = Conversation::default();
        for (event, &row) in session.events.iter().zip(&session.rows) {
            match classifier.classify(event, &conversation) {
                Some(verdict) => {
                    conversation.hear(&event.with_act(verdict.act));
                    (acts[row], confidences[row]) = (verdict.act.to_owned(), format!("{:.3}", verdict.confidence));
                }
                None => conversation.hear(event),
            }
        }
    }
    [acts, confidences]
}
