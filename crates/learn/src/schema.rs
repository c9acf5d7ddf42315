//! Chooses the fields worth learning from, by what they show in the data and never by their names.

use behaviorc_events::{Event, Key, Name, field};
use behaviorc_recognizer::weighted::{Scale, Schema};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::corpus::Corpus;

const MOST_TOKEN_FIELDS: usize = 6;
const MOST_PARTS: usize = 16;

/// How much a field must add to the share of events whose task their token predicts, to become part of the token.
const LEAST_GAIN: f64 = 0.005;

pub(crate) fn choose(corpus: &Corpus, binding: Option<Name>) -> Schema {
    let in_tasks: FxHashSet<Key> =
        corpus.labelled_events().filter(|(.., task)| task.is_some()).map(|(_, event, _)| event.action.kind()).collect();
    let events: Vec<_> =
        corpus.labelled_events().filter(|(_, event, _)| in_tasks.contains(&event.action.kind())).collect();
    let mut kinds = IndexMap::<&Name, (usize, FxHashSet<Key>)>::new();
    for (name, value) in
        events.iter().flat_map(|(_, event, _)| event.fields()).filter(|(name, _)| *name != *field::TEXT)
    {
        let (count, kinds) = kinds.entry(name).or_default();
        *count += 1;
        kinds.insert(value.kind());
    }
    kinds.sort_by(|_, a, _, b| b.0.cmp(&a.0));
    // A field whose values seldom recur, such as a coordinate, says nothing about the next log.
    let recurs = |(_, (count, kinds)): &(&&Name, &(usize, FxHashSet<Key>))| kinds.len() <= 16.max(count / 3);
    let scales: Vec<Scale> = kinds.keys().filter_map(|field| scale(field, &events)).take(MOST_PARTS).collect();
    let parts: Vec<Name> = kinds.iter().filter(recurs).map(|(&name, _)| name.clone()).take(MOST_PARTS).collect();
    let mut schema = Schema { links: links(corpus, kinds.keys().copied()), ..Schema::default() };
    schema.token.extend([&*field::OBJECT, &*field::ACT].into_iter().filter(|field| parts.contains(field)).cloned());
    let mut accuracy = predictability(&schema, &events);
    while schema.token.len() < MOST_TOKEN_FIELDS {
        let with = |field: &Name| Schema {
            token: [&schema.token[..], std::slice::from_ref(field)].concat(),
            ..schema.clone()
        };
        let trials = parts
            .iter()
            .rev()
            .filter(|field| !schema.token.contains(field))
            .map(with)
            .map(|trial| (predictability(&trial, &events), trial));
        let Some(best) =
            trials.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(better, _)| *better >= accuracy + LEAST_GAIN)
        else {
            break;
        };
        (accuracy, schema) = best;
    }
    Schema { parts, scales, binding, ..schema }
}

/// Bands that hold as many of the field's values each, if it has too many different numbers to learn one by one.
fn scale(field: &Name, events: &[(usize, &Event, Option<Key>)]) -> Option<Scale> {
    const BANDS: usize = 6;
    let values = events.iter().filter_map(|(_, event, _)| event.get(field.key()));
    let mut amounts: Vec<f64> = values.map(Name::number).collect::<Option<_>>()?;
    amounts.sort_by(f64::total_cmp);
    let mut cuts: Vec<f64> = (1..BANDS).map(|band| amounts[band * amounts.len() / BANDS]).collect();
    cuts.dedup();
    amounts.dedup();
    (amounts.len() > 16).then(|| Scale { field: field.clone(), cuts })
}

/// The share of `events` whose task is the commonest for their token in the other half of the data.
fn predictability(schema: &Schema, events: &[(usize, &Event, Option<Key>)]) -> f64 {
    let mut counts = FxHashMap::<u64, FxHashMap<Option<Key>, [u32; 2]>>::default();
    for (index, (_, event, task)) in events.iter().enumerate() {
        counts.entry(schema.token_of(event)).or_default().entry(*task).or_default()[2 * index / events.len()] += 1;
    }
    let right = |tasks: &FxHashMap<Option<Key>, [u32; 2]>, half: usize| {
        let guess =
            tasks.iter().filter(|(_, counts)| counts[half] > 0).max_by_key(|(task, counts)| (counts[half], **task));
        guess.map_or(0, |(_, counts)| counts[1 - half])
    };
    f64::from(counts.values().map(|tasks| right(tasks, 0) + right(tasks, 1)).sum::<u32>()) / events.len().max(1) as f64
}

/// The fields on which an instance's successive events agree more often than any two events do.
fn links<'a>(corpus: &Corpus, fields: impl Iterator<Item = &'a Name>) -> Vec<Name> {
    let mut pairs = Vec::new();
    for example in &corpus.examples {
        let successive = example.reading.instances().iter().flat_map(|instance| instance.events.windows(2));
        pairs.extend(successive.map(|pair| [pair[0], pair[1]].map(|position| &example.session.events[position])));
    }
    let agreement = |field: &Name, shift: usize| {
        let agree = |index: usize| {
            let (earlier, later) = (pairs[index][0], pairs[(index + shift) % pairs.len()][1]);
            earlier.get(field.key()).is_some_and(|value| later.get(field.key()) == Some(value))
        };
        (0..pairs.len()).filter(|&index| agree(index)).count() as i64
    };
    // A dialogue act's parts are covered by the token.
    let of_speech = [&*field::ACT, &*field::SPEECH, &*field::CONTENT];
    let fields = fields.filter(|field| !of_speech.contains(field)).take(4 * MOST_PARTS);
    let mut lifts: Vec<_> =
        fields.map(|field| (agreement(field, 0) - agreement(field, pairs.len() / 2), field)).collect();
    lifts.sort_by_key(|&(lift, _)| -lift);
    lifts
        .into_iter()
        .filter(|&(lift, _)| lift * 100 > pairs.len() as i64)
        .take(Schema::MOST_LINKS)
        .map(|(_, field)| field.clone())
        .collect()
}
