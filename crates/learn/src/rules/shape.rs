//! A short regular expression that all of a task's sequences fit. Steps are given by number.
//!
//! A few orders of steps become an alternative each. More than that become one chain of choices, much as in the CRX
//! algorithm of Bex, Neven, Schwentick and Tuyls: steps that can each come before the other share a link of the chain.

use std::collections::{BTreeMap, BTreeSet};

const MOST_ALTERNATIVES: usize = 4;
const LONGEST_ALTERNATIVE: usize = 16;

/// One bit each must fit in a word.
const MOST_STEPS: usize = 64;

/// A shape is beyond doubt if at most one new instance in this many is expected not to fit it.
const SURE: usize = 100;

/// Into how many parts the sequences are dealt, to see how many the shape hangs on.
const PARTS: usize = 20;

/// Alternatives, each a sequence of parts.
#[derive(Debug, PartialEq)]
pub(super) struct Shape(Vec<Vec<Part>>);

#[derive(Clone, Debug, PartialEq)]
enum Part {
    /// Any one of these steps.
    Choice { steps: Vec<usize>, is_optional: bool, repeats: bool },
    /// Each of them once, in any order.
    All(Vec<usize>),
}

impl Part {
    fn run(step: usize, repeats: bool) -> Self {
        Self::Choice { steps: vec![step], is_optional: false, repeats }
    }

    fn is_optional(&self) -> bool {
        matches!(self, Self::Choice { is_optional: true, .. })
    }
}

impl Shape {
    /// `None` if the sequences have no step in common, or too many different ones.
    pub(super) fn of(sequences: &[&[usize]]) -> Option<Self> {
        let chain = chain(sequences);
        let is_plain = |parts: &[Part]| {
            let is_choice = |part: &Part| matches!(part, Part::Choice { steps, .. } if steps.len() > 1);
            !parts.iter().any(is_choice) && parts.iter().filter(|part| part.is_optional()).count() <= 1
        };
        match chain {
            Some(parts) if is_plain(&parts) => Some(Self(vec![parts])),
            _ => few_orders(sequences).or(chain.map(|parts| vec![parts])).map(Self),
        }
    }

    /// The same, if new sequences will nearly all fit it. Each part that the shape would be tighter without has a
    /// surprise in it, and surprises will go on coming at about that rate.
    pub(super) fn if_sure(sequences: &[&[usize]]) -> Option<Self> {
        let shape = Self::of(sequences)?;
        let hangs_on = |&part: &usize| {
            let others = sequences.iter().enumerate().filter(|(number, _)| number % PARTS != part);
            Self::of(&others.map(|(_, steps)| *steps).collect::<Vec<_>>()).as_ref() != Some(&shape)
        };
        let surprises = (0..PARTS).filter(hangs_on).count();
        (surprises < PARTS / 2 && (surprises + 1) * SURE <= sequences.len()).then_some(shape)
    }

    /// Each part of each alternative, as text.
    pub(super) fn spell<'a>(&self, name: impl Fn(usize) -> &'a str) -> Vec<Vec<String>> {
        let list =
            |steps: &[usize], separator| steps.iter().map(|&step| name(step)).collect::<Vec<_>>().join(separator);
        let spell = |part: &Part| match part {
            Part::All(steps) => format!("all({})", list(steps, ", ")),
            Part::Choice { steps, is_optional, repeats } => {
                let mark = match (is_optional, repeats) {
                    (false, false) => "",
                    (true, false) => "?",
                    (false, true) => "+",
                    (true, true) => "*",
                };
                match steps[..] {
                    [step] => format!("{}{mark}", name(step)),
                    _ => format!("({}){mark}", list(steps, " | ")),
                }
            }
        };
        self.0.iter().map(|parts| parts.iter().map(spell).collect()).collect()
    }
}

/// An alternative for each order of steps, counting a run of one step once, if there are few. An order that comes back to
/// a step twice is a loop, which the next sequence may go round more often.
fn few_orders(sequences: &[&[usize]]) -> Option<Vec<Vec<Part>>> {
    let mut orders = BTreeMap::<Vec<usize>, Vec<bool>>::new();
    for steps in sequences {
        let runs: Vec<&[usize]> = steps.chunk_by(|a, b| a == b).collect();
        let repeats = orders.entry(runs.iter().map(|run| run[0]).collect()).or_insert_with(|| vec![false; runs.len()]);
        for (repeats, run) in repeats.iter_mut().zip(&runs) {
            *repeats |= run.len() > 1;
        }
        let is_loop = |run: &&[usize]| runs.iter().filter(|other| other[0] == run[0]).count() > 2;
        if orders.len() > MOST_ALTERNATIVES || runs.len() > LONGEST_ALTERNATIVE || runs.iter().any(is_loop) {
            return None;
        }
    }
    let alternative = |(steps, repeats): (Vec<usize>, Vec<bool>)| {
        steps.into_iter().zip(repeats).map(|(step, repeats)| Part::run(step, repeats)).collect()
    };
    Some(orders.into_iter().map(alternative).collect())
}

/// The runs that all the sequences begin and end with, and a chain of choices between those.
fn chain(sequences: &[&[usize]]) -> Option<Vec<Part>> {
    let mut rests = sequences.to_vec();
    let mut parts = peel(&mut rests, Side::Front);
    let last_parts = peel(&mut rests, Side::Back);
    for steps in links(&rests)? {
        let held = |rest: &[usize]| rest.iter().copied().filter(|step| steps.contains(step)).collect::<Vec<_>>();
        let (mut fewest, mut most, mut is_each_once) = (usize::MAX, 0, true);
        for own in rests.iter().map(|rest| held(rest)) {
            (fewest, most) = (fewest.min(own.len()), most.max(own.len()));
            is_each_once &= own.len() == steps.len() && steps.iter().all(|step| own.contains(step));
        }
        parts.push(if is_each_once && (2..=4).contains(&steps.len()) {
            Part::All(steps)
        } else {
            Part::Choice { steps, is_optional: fewest == 0, repeats: most > 1 }
        });
    }
    parts.extend(last_parts.into_iter().rev());
    (!parts.iter().all(Part::is_optional)).then_some(parts)
}

#[derive(Clone, Copy)]
enum Side {
    Front,
    Back,
}

/// Takes the runs that all of `rests` have off one side of them, from the outermost.
fn peel(rests: &mut [&[usize]], side: Side) -> Vec<Part> {
    let outermost = |rest: &[usize]| match side {
        Side::Front => rest.first().copied(),
        Side::Back => rest.last().copied(),
    };
    let mut parts = Vec::new();
    while let Some(step) = rests.first().and_then(|rest| outermost(rest))
        && rests.iter().all(|rest| outermost(rest) == Some(step))
        && parts.len() < LONGEST_ALTERNATIVE
    {
        let mut repeats = false;
        for rest in rests.iter_mut() {
            let length = rest.len();
            while outermost(rest) == Some(step) {
                *rest = match side {
                    Side::Front => &rest[1..],
                    Side::Back => &rest[..rest.len() - 1],
                };
            }
            repeats |= length - rest.len() > 1;
        }
        parts.push(Part::run(step, repeats));
    }
    parts
}

/// The steps, in sets such that no step ever comes before one of an earlier set.
fn links(sequences: &[&[usize]]) -> Option<Vec<Vec<usize>>> {
    // For each step, a bit for itself and for each that can come after it.
    let (mut later, mut present) = (std::array::from_fn::<u64, MOST_STEPS, _>(|step| 1 << step), BTreeSet::new());
    for steps in sequences {
        if steps.iter().any(|&step| step >= MOST_STEPS) {
            return None;
        }
        present.extend(steps.iter().copied());
        for pair in steps.windows(2) {
            later[pair[0]] |= 1 << pair[1];
        }
    }
    for &middle in &present {
        for &step in &present {
            if later[step] >> middle & 1 == 1 {
                later[step] |= later[middle];
            }
        }
    }
    // Steps that can each follow the other have the same bits, and an earlier step has more than a later.
    let mut links = BTreeMap::<_, Vec<usize>>::new();
    for step in present {
        links.entry((later[step].count_zeros(), later[step])).or_default().push(step);
    }
    Some(links.into_values().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter of `words` is a step.
    fn spelled(words: &str, find: fn(&[&[usize]]) -> Option<Shape>) -> Option<String> {
        const LETTERS: &str = "abcdef";
        let sequences: Vec<Vec<usize>> =
            words.split_whitespace().map(|word| word.chars().filter_map(|c| LETTERS.find(c)).collect()).collect();
        let shape = find(&sequences.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        Some(
            shape
                .spell(|step| &LETTERS[step..=step])
                .iter()
                .map(|parts| parts.join(" "))
                .collect::<Vec<_>>()
                .join(" | "),
        )
    }

    #[test]
    fn sequences_get_the_rule_that_a_person_would_write() {
        for (words, rule) in [
            ("aba abbba", Some("a b+ a")),
            ("ac abc abbc", Some("a b* c")),
            ("c abc abababc", Some("(a | b)* c")),
            ("ab cd", Some("a b | c d")),
            ("abd acd abcd acbd abcbbd", Some("a (b | c)+ d")),
            ("abcd abdc acbd acdb adbc", Some("a all(b, c, d)")),
            ("ae abe ace abce abbcde", Some("a b* c? d? e")),
            ("a b c d e", None),
        ] {
            assert_eq!(spelled(words, Shape::of).as_deref(), rule, "{words}");
        }
    }

    #[test]
    fn a_shape_is_sure_only_if_few_instances_surprise_it() {
        assert_eq!(spelled(&"ab abb ".repeat(60), Shape::if_sure).as_deref(), Some("a b+"));
        assert_eq!(spelled(&"ab abb ".repeat(10), Shape::if_sure), None);
        assert_eq!(spelled(&("ab abb ".repeat(60) + "ba"), Shape::if_sure), None);
    }
}
