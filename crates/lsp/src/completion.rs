//! What could be typed next: the pack's own names, and the verbs, fields and values of its samples.

use std::cmp::Reverse;

use behaviorc_diagnostic::counted;
use behaviorc_events::{Name, fold};
use behaviorc_grammar::symbols::{Kind, Symbol};
use behaviorc_grammar::syntax::{Context, Wanted, spell_name, spell_value};
use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::navigation::word;
use crate::samples::Verb;
use crate::server::{Answer, Question};

/// The most that are sent. Past that, the editor asks again as more is typed.
const MOST: usize = 300;

const RULES: [Kind; 3] = [Kind::Token, Kind::Fragment, Kind::Task];

/// The protocol's `CompletionItemKind`s.
#[derive(Clone, Copy)]
enum Icon {
    Function = 3,
    Field = 5,
    Variable = 6,
    Class = 7,
    Value = 12,
    Keyword = 14,
    Event = 23,
}

pub(crate) fn complete(question: &Question) -> Answer {
    let context = Context::at(question.text, question.offset);
    let mut offers = Offers { question, context: &context, all: IndexMap::new() };
    match &context.wanted {
        Wanted::Nothing => {}
        Wanted::Statement => {
            offers.keywords(&["class", "token", "guard", "extend", "layer", "use", "action", "template", "scene"])
        }
        Wanted::Limit => offers.keywords(&["within", "gap", "missing", "prior"]),
        Wanted::Rule => offers.symbols(&RULES),
        Wanted::Variable => {
            offers.variables();
            // A token or a fragment may share one of the others.
            offers.symbols(&[Kind::Variable]);
        }
        Wanted::Operand => offers.operands(),
        Wanted::Step => {
            offers.verbs();
            offers.symbols(&RULES);
            offers.symbols(&[Kind::Action, Kind::Class]);
            offers.keywords(&["then", "unless", "if", "where", "all", "start", "end"]);
        }
        Wanted::Condition => {
            offers.symbols(&[Kind::Guard]);
            offers.variables();
            offers.keywords(&["not", "duration", "count", "sum", "distinct", "min", "max", "abs", "hypot"]);
        }
        Wanted::Member => {
            offers.values(None, None);
            offers.verbs();
            offers.symbols(&[Kind::Class]);
        }
        Wanted::Field(head) => {
            let takes_arguments = |own: &Symbol| RULES.contains(&own.kind) || own.kind == Kind::Guard;
            let is_rule = question.symbols.symbols.iter().any(|own| own.name == *head && takes_arguments(own));
            if is_rule {
                offers.operands();
            }
            if !is_rule || question.checked.samples.verbs.contains_key(head) {
                offers.fields(head);
            }
        }
        Wanted::Value(verb, field) => {
            offers.variables();
            offers.values(Some(verb), Some(field));
            offers.symbols(&[Kind::Class]);
        }
    }
    Ok(offers.finish())
}

struct Offers<'a> {
    question: &'a Question<'a>,
    context: &'a Context,
    /// Each as it would be written, with its icon and its description, the likeliest first.
    all: IndexMap<String, (Icon, String)>,
}

impl<'a> Offers<'a> {
    fn add(&mut self, text: impl Into<String>, icon: Icon, detail: impl Into<String>) {
        self.all.entry(text.into()).or_insert((icon, detail.into()));
    }

    fn keywords(&mut self, keywords: &[&str]) {
        keywords.iter().for_each(|&keyword| self.add(keyword, Icon::Keyword, ""));
    }

    fn variables(&mut self) {
        self.context.variables.iter().for_each(|name| self.add(format!("${name}"), Icon::Variable, "variable"));
    }

    fn operands(&mut self) {
        self.variables();
        self.symbols(&[Kind::Class]);
        self.values(None, None);
    }

    fn symbols(&mut self, kinds: &[Kind]) {
        for symbol in self.question.symbols.symbols.iter().filter(|symbol| kinds.contains(&symbol.kind)) {
            let name = symbol.name.as_str();
            let (spelled, icon) = match symbol.kind {
                Kind::Variable => (format!("${name}").into(), Icon::Variable),
                Kind::Fragment => (name.into(), Icon::Function),
                Kind::Class => (spell_name(name), Icon::Class),
                _ => (spell_name(name), Icon::Function),
            };
            self.add(spelled, icon, word(symbol.kind));
        }
    }

    fn verbs(&mut self) {
        for (name, verb) in &self.question.checked.samples.verbs {
            self.add(spell_name(name.as_str()), Icon::Event, counted(verb.events, "event"));
        }
    }

    /// The samples' verb `name` or, if they have none such, since it is a class or `_`, all of them.
    fn events_of(&self, name: Option<&Name>) -> Vec<&'a Verb> {
        let verbs = &self.question.checked.samples.verbs;
        name.and_then(|name| verbs.get(name)).map_or_else(|| verbs.values().collect(), |verb| vec![verb])
    }

    fn fields(&mut self, verb: &Name) {
        let fields = self.events_of(Some(verb)).into_iter().flat_map(|verb| &verb.fields);
        for (field, events) in commonest(fields.map(|(field, values)| (field, values.values().sum()))) {
            self.add(spell_name(field.as_str()), Icon::Field, counted(events, "event"));
        }
        if self.question.checked.samples.verbs.is_empty() {
            ["actor", "object", "target"].into_iter().for_each(|field| self.add(field, Icon::Field, ""));
        }
        self.add("time", Icon::Field, "");
    }

    fn values(&mut self, verb: Option<&Name>, field: Option<&Name>) {
        let fields = self.events_of(verb).into_iter().flat_map(|verb| &verb.fields);
        let values = fields.filter(|(own, _)| field.is_none_or(|field| field == *own)).flat_map(|(_, values)| values);
        for (value, events) in commonest(values.map(|(value, &events)| (value, events))) {
            self.add(spell_value(value.as_str()), Icon::Value, counted(events, "event"));
        }
    }

    fn finish(mut self) -> Value {
        let (begun, is_incomplete) = (&self.context.begun, self.all.len() > MOST);
        if is_incomplete {
            let typed = fold(self.question.text[begun.clone()].trim_start_matches('"'));
            self.all.retain(|text, _| fold(text).contains(&*typed));
        }
        let range = self.question.lines.range(begun);
        let item = |(rank, (text, (icon, detail))): (usize, (&String, &(Icon, String)))| {
            let is_quote_begun = self.question.text[begun.clone()].starts_with('"');
            json!({
                "label": text,
                "kind": *icon as u8,
                "detail": detail,
                "sortText": format!("{rank:03}"),
                "filterText": if is_quote_begun { text } else { text.trim_matches('"') },
                "textEdit": { "range": range, "newText": text },
            })
        };
        json!({ "isIncomplete": is_incomplete, "items": self.all.iter().take(MOST).enumerate().map(item).collect::<Value>() })
    }
}

/// Each name with the sum of its counts, the greatest first.
fn commonest<'a>(counts: impl Iterator<Item = (&'a Name, usize)>) -> IndexMap<&'a Name, usize> {
    let mut sums = IndexMap::<&Name, usize>::new();
    counts.for_each(|(name, count)| *sums.entry(name).or_default() += count);
    sums.sort_by_key(|_, &sum| Reverse(sum));
    sums
}
