//! What the rules ask for and the logs never have, which is most often a typo.

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Key, Name, Session};
use behaviorc_grammar::{Field, Grammar, Mention};
use indexmap::{IndexMap, IndexSet};

/// The values that the logs have in one field, each by its own key and by its kind's.
type Values = IndexMap<Key, Name>;

/// A warning for each verb, field and value that `sessions` never have, at the place where a rule first asks for it.
pub fn absent(grammar: &Grammar, sessions: &[&Session]) -> Vec<Diagnostic> {
    let mut values_by_field = IndexMap::<&Field, Values>::new();
    let mut checked = IndexSet::new();
    let mut warnings = Vec::new();
    for Mention { field, value, span } in grammar.mentions() {
        if *field == Field::Time || !checked.insert((field, value)) {
            continue;
        }
        let values = values_by_field.entry(field).or_insert_with(|| values_of(field, sessions));
        let warning = match value {
            None if values.is_empty() => absent_field(field, sessions),
            Some(value) if !values.is_empty() && !occurs(value, field, values, grammar) => {
                absent_value(value, field, values)
            }
            _ => continue,
        };
        warnings.push(warning.at(grammar.place(*span)));
    }
    warnings
}

fn values_of(field: &Field, sessions: &[&Session]) -> Values {
    let mut values = Values::new();
    for event in sessions.iter().flat_map(|session| &session.events) {
        if let Some(value) = field.of(event) {
            values.insert(value.key(), (*value).clone());
            values.insert(value.kind(), (*value).clone());
        }
    }
    values
}

/// Whether `values` has `value`, or anything below it among the classes or, for a verb, among the actions.
fn occurs(value: &Name, field: &Field, values: &Values, grammar: &Grammar) -> bool {
    let is_logged = |name: &Name| values.contains_key(&name.key());
    let covers_any = |name: &Name| is_logged(name) || grammar.classes().subtree(name.key()).any(is_logged);
    covers_any(value) || *field == Field::Action && grammar.abilities().taxonomy.subtree(value.key()).any(covers_any)
}

fn absent_field(field: &Field, sessions: &[&Session]) -> Diagnostic {
    let events = sessions.iter().flat_map(|session| &session.events);
    let fields: IndexSet<&Name> = events.flat_map(|event| event.fields()).map(|(field, _)| field).collect();
    let known = fields.iter().map(|field| field.as_str());
    let warning = Diagnostic::warning(format!("no event in the logs has the field `{}`", field.name()));
    warning.suggest(field.name().as_str(), known.clone(), &they_have(known))
}

fn absent_value(value: &Name, field: &Field, values: &Values) -> Diagnostic {
    let message = match field {
        Field::Action => format!("no event in the logs has the verb `{value}`"),
        _ => format!("in the logs, `{}` is never `{value}`", field.name()),
    };
    let known = values.values().map(Name::kind_str);
    Diagnostic::warning(message).suggest(value.as_str(), known.clone(), &they_have(known))
}

/// The hint for when none of `names` is near enough to suggest.
pub(super) fn they_have<'a>(names: impl Iterator<Item = &'a str>) -> String {
    const MOST_NAMES: usize = 12;
    const MOST_CHARACTERS: usize = 40;
    let names: IndexSet<&str> = names.collect();
    let mut shown = Vec::new();
    for name in names.iter().take(MOST_NAMES) {
        shown.push(format!("`{}`", name.chars().take(MOST_CHARACTERS).collect::<String>()));
    }
    if names.len() > MOST_NAMES {
        shown.push(format!("and {} more", names.len() - MOST_NAMES));
    }
    if shown.is_empty() { "they have no other fields".to_owned() } else { format!("they have {}", shown.join(", ")) }
}
