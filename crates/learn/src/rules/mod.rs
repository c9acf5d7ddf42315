//! Writes annotated instances out as rules that a person can read and edit.

mod limits;
mod shape;
mod spelling;
mod ties;

use std::fmt::Write;

use behaviorc_diagnostic::counted;
use behaviorc_events::Name;
use behaviorc_grammar::syntax::spell_name;
use behaviorc_recognizer::weighted::Schema;
use behaviorc_taxonomy::Forest;
use indexmap::IndexSet;

use self::shape::Shape;
pub(crate) use self::spelling::Detail;
use self::spelling::Spelling;
pub(crate) use self::ties::Ties;
use crate::corpus::{Corpus, Instances};

/// How many of a task's commonest sequences are spelled out before its general alternative, and how long they may be.
const FREQUENT: usize = 5;
const LONGEST_FREQUENT: usize = 12;

const WIDTH: usize = 110;

/// How much a rule allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Orkin's: each distinct sequence, over tokens whose objects are clustered.
    Exact,
    /// The shape that its instances share, for a search with no weights.
    Strict(Detail),
    /// Anything that it was seen to hold, unless its shape is beyond doubt. Weights say what is likely.
    Loose,
}

pub(crate) struct Writer<'a> {
    spelling: Spelling<'a>,
    ties: &'a Ties,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(corpus: &Corpus, ties: &'a Ties, schema: &'a Schema, classes: &'a Forest) -> Self {
        Self { spelling: Spelling::new(corpus, ties, schema, classes), ties }
    }

    /// The rule of a task. Its prior is how often it was seen.
    pub(crate) fn rule(&self, name: &Name, instances: &Instances, form: Form) -> String {
        let gap = limits::gap(instances).filter(|_| form != Form::Exact).map(|gap| format!(" gap {gap}"));
        let heading = self.ties.heading(name) + &gap.unwrap_or_default();
        format!("\n{heading} prior {}\n{}  ;\n", instances.len(), self.alternatives(instances, form))
    }

    /// What a task that has a rule already needs, to allow `instances` too.
    pub(crate) fn extension(&self, name: &Name, instances: &Instances, form: Form) -> String {
        format!("\nextend {}\n{}  ;\n", spell_name(name.as_str()), self.alternatives(instances, form))
    }

    fn alternatives(&self, instances: &Instances, form: Form) -> String {
        let alternatives = match form {
            Form::Exact => self.seen(instances, |_, _| true).collect(),
            Form::Strict(detail) => self.shape(instances, detail, Shape::of).unwrap_or_else(|| self.loose(instances)),
            Form::Loose => self.shape(instances, Detail::Verb, Shape::if_sure).unwrap_or_else(|| self.loose(instances)),
        };
        let mut text = String::new();
        for (number, alternative) in alternatives.iter().enumerate() {
            _ = writeln!(text, "  {} {alternative}", if number == 0 { ':' } else { '|' });
        }
        text
    }

    /// Each distinct sequence that `is_wanted` passes, given how often it was seen. The commonest comes first.
    fn seen(&self, instances: &Instances, is_wanted: fn(&[String], usize) -> bool) -> impl Iterator<Item = String> {
        let wanted =
            self.spelling.sequences(instances).into_iter().filter(move |(steps, count)| is_wanted(steps, *count));
        wanted.map(|(steps, count)| format!("{}  // seen {}", wrapped(&steps), counted(count, "time")))
    }

    fn loose(&self, instances: &Instances) -> Vec<String> {
        let frequent = self.seen(instances, |steps, count| count > 1 && steps.len() <= LONGEST_FREQUENT).take(FREQUENT);
        let anything = format!("( {}\n    )+", self.spelling.vocabulary(instances).join("\n    | "));
        frequent.chain([anything]).collect()
    }

    fn shape(
        &self,
        instances: &Instances,
        detail: Detail,
        find: fn(&[&[usize]]) -> Option<Shape>,
    ) -> Option<Vec<String>> {
        let (mut steps, mut sequences) = (IndexSet::new(), Vec::<Vec<usize>>::new());
        for (example, instance) in instances {
            let members = example.members(instance).into_iter();
            let spelled = members.map(|(.., member)| self.spelling.step(&instance.task, member, detail));
            sequences.push(spelled.map(|step| steps.insert_full(step).0).collect());
        }
        let shape = find(&sequences.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        Some(shape.spell(|step| &steps[step]).iter().map(|parts| wrapped(parts)).collect())
    }
}

/// `words`, on as many lines as they need.
fn wrapped(words: &[String]) -> String {
    let (mut text, mut column) = (String::new(), 0);
    for word in words {
        if !text.is_empty() {
            let fits = column + word.len() < WIDTH - 30;
            text.push_str(if fits { " " } else { "\n    " });
            column = if fits { column + 1 } else { 0 };
        }
        text.push_str(word);
        column += word.len();
    }
    text
}
