//! `behaviorc suggest -g`: with no library, what to do next is the next step of whatever is under way.

use std::path::Path;

use behaviorc_events::{Name, Session, field};
use behaviorc_grammar::{Grammar, Want};
use behaviorc_recognizer::{NextStep, Recognizer};
use indexmap::IndexSet;

use super::{Suggest, best_of, forbids_move};
use crate::compiler::{Compiler, load_pack};
use crate::console::{Console, Result};
use crate::inputs::Input;
use crate::render::table::TableWriter;

impl Suggest {
    pub(super) fn run_by_rules(&self, pack: &Path, console: &Console) -> Result {
        let compiler = Compiler::new(load_pack(pack, console)?, console);
        let options = self.mapping.options(Some(compiler.pack()));
        let inputs = Input::find(&self.logs, &options, console);
        let mut output = self.destination.open(inputs.iter().flat_map(Input::files), console)?;
        let grammar = compiler.pack().grammar();
        self.threads.run(|| {
            let mut table = TableWriter::new(if self.replay { &inputs } else { &[] }, &options, &["suggested"], false)?;
            let (mut any_session, mut rows) = (false, Vec::new());
            for mut log in inputs.iter().map(|input| input.read(&options)) {
                any_session |= !log.sessions.is_empty();
                if self.replay {
                    let mut cells = vec![String::new(); log.table.row_count()];
                    let replay = |session: &Session, recognizer: &mut Recognizer| {
                        self.replay_by_rules(session, recognizer, grammar)
                    };
                    for (row, cell) in compiler.follow(&mut log, replay, console).into_iter().flatten() {
                        cells[row] = cell;
                    }
                    table.write(&log, &[cells], &mut output, console)?;
                } else {
                    let next = |session: &Session, recognizer: &mut Recognizer| {
                        self.next_by_rules(session, recognizer, grammar)
                    };
                    rows.extend(compiler.follow(&mut log, next, console).into_iter().flatten());
                }
            }
            compiler.report_fields(console);
            output.write(self.render(rows))?;
            output.finish_unless_empty_handed(any_session, console)
        })
    }

    /// The steps that `actor` could take, and that are not vetoed, with probabilities that add up to 1.
    fn steps(&self, actor: Option<&Name>, recognizer: &mut Recognizer, grammar: &Grammar) -> Vec<(NextStep, Want)> {
        let mut steps = Vec::new();
        let all = recognizer.goals(None).steps_open_to(actor, grammar);
        let whole: f64 = all.iter().map(|step| step.probability).sum();
        for step in all {
            let want = step.want(grammar);
            if !self.veto.iter().any(|veto| forbids_move(veto, &want.name, &brief(&want))) {
                steps.push((step, want));
            }
        }
        let total: f64 = steps.iter().map(|(step, _)| step.probability).sum();
        steps.iter_mut().for_each(|(step, _)| step.probability *= whole / total);
        steps
    }

    fn next_by_rules(&self, session: &Session, recognizer: &mut Recognizer, grammar: &Grammar) -> Vec<Vec<String>> {
        session.events.iter().for_each(|event| recognizer.observe(event));
        let actors: IndexSet<Option<Name>> = match &self.actor {
            Some(actor) => [Some(Name::new(actor))].into(),
            None => session.events.iter().map(|event| event.actor().cloned()).collect(),
        };
        let text = |name: Option<&Name>| name.map(Name::to_string).unwrap_or_default();
        let mut rows = Vec::new();
        for actor in &actors {
            for (step, want) in self.steps(actor.as_ref(), recognizer, grammar).into_iter().take(self.top) {
                let mut row = vec![
                    session.name.clone(),
                    text(actor.as_ref()),
                    format!("{:.3}", step.probability),
                    want.name.to_string(),
                ];
                row.extend(
                    [&field::OBJECT, &field::TARGET, &field::TEXT, &field::ACT]
                        .map(|field| text(want.value(field.key()))),
                );
                row.extend([String::new(), String::new(), grammar.task(step.task).name.to_string()]);
                rows.push(row);
            }
        }
        rows
    }

    /// Each row's number, and its `suggested`.
    fn replay_by_rules(
        &self,
        session: &Session,
        recognizer: &mut Recognizer,
        grammar: &Grammar,
    ) -> Vec<(usize, String)> {
        let mut cells = Vec::new();
        for (event, &row) in session.events.iter().zip(&session.rows) {
            let steps = self.steps(event.actor(), recognizer, grammar);
            cells.push((
                row,
                best_of(steps.iter().map(|(step, want)| (brief(want), step.probability as f32)), self.top, |brief| {
                    brief
                }),
            ));
            recognizer.observe(event);
            recognizer.forget_goals();
        }
        cells
    }
}

/// `action object`, with the object by its kind, as a library gives it.
fn brief(want: &Want) -> String {
    super::brief(&want.name, want.value(field::OBJECT.key()))
}
