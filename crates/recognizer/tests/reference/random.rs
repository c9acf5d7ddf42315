//! Small random grammars and logs. Task `n` is named `tn`, and has two variables: `$x`, its parameter, for
//! objects, and `$w` for actors.

use std::fmt::{self, Write};
use std::ops::RangeInclusive;

use proptest::prelude::*;
use proptest::{collection, option, sample};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Happening {
    pub time: i64,
    pub verb: char,
    pub object: char,
    /// The object is a list, with this member too.
    pub also: Option<char>,
    pub actor: char,
}

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub body: Expr,
    pub within: Option<i64>,
    pub gap: Option<i64>,
    pub unless: Option<Pattern>,
}

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Take(Pattern),
    Observe(Pattern),
    Absent(Pattern),
    Call(usize, Test),
    Sequence(Vec<Expr>),
    Then(Box<Expr>, Box<Expr>),
    /// `start(t) … end(t)`
    During(usize, Box<Expr>),
    Choice(Vec<Expr>),
    All(Vec<Expr>),
    Repeat(Box<Expr>, usize, Option<usize>),
}

/// A verb, and the tests of its object and of its actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pattern(pub char, pub Test, pub Test);

/// A test of an event's field, or of a sub-task's parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    Any,
    Is(char),
    Equal,
    Differ,
    Rebind,
}

pub(crate) fn log(lengths: RangeInclusive<usize>) -> impl Strategy<Value = Vec<Happening>> {
    let (object, actor) = (sample::select(&['p', 'q'][..]), sample::select(&['m', 'm', 'n'][..]));
    collection::vec((0..3_i64, verb(), object, actor), lengths).prop_map(|events| {
        let mut time = 0;
        let happening = |(wait, verb, object, actor)| {
            time += wait;
            Happening { time, verb, object, also: None, actor }
        };
        events.into_iter().map(happening).collect()
    })
}

/// A log in which about half of the objects are lists.
pub(crate) fn log_with_lists(lengths: RangeInclusive<usize>) -> impl Strategy<Value = Vec<Happening>> {
    let others = collection::vec(option::of(sample::select(&['p', 'q', 'r'][..])), *lengths.end());
    (log(lengths), others).prop_map(|(log, others)| {
        log.into_iter().zip(others).map(|(event, also)| Happening { also, ..event }).collect()
    })
}

pub(crate) fn flat_grammar() -> impl Strategy<Value = Vec<Rule>> {
    collection::vec(leaf_rule(), 1..=3)
}

pub(crate) fn nested_grammar() -> impl Strategy<Value = Vec<Rule>> {
    (leaf_rule(), leaf_rule(), parent_rule(2), option::of(parent_rule(3)))
        .prop_map(|(a, b, c, d)| [a, b, c].into_iter().chain(d).collect())
}

fn verb() -> impl Strategy<Value = char> {
    sample::select(&['a', 'a', 'b', 'b', 'c'][..])
}

fn pattern() -> impl Strategy<Value = Pattern> {
    let tests = &[Test::Any, Test::Any, Test::Any, Test::Is('p'), Test::Equal, Test::Equal, Test::Differ, Test::Rebind];
    let of_actor =
        prop_oneof![4 => Just(Test::Any), 3 => Just(Test::Equal), 1 => Just(Test::Differ), 1 => Just(Test::Rebind)];
    (verb(), sample::select(&tests[..]), of_actor).prop_map(|(verb, object, actor)| Pattern(verb, object, actor))
}

fn compound(step: BoxedStrategy<Expr>, member: BoxedStrategy<Expr>) -> BoxedStrategy<Expr> {
    let counts = &[(0, Some(1)), (0, None), (1, None), (2, Some(2)), (1, Some(2))];
    let repeated = move |body: BoxedStrategy<Expr>| {
        (body, sample::select(&counts[..])).prop_map(|(body, (min, max))| Expr::Repeat(body.into(), min, max))
    };
    let pair = collection::vec(step.clone(), 2).prop_map(Expr::Sequence);
    let part = prop_oneof![3 => step.clone(), 1 => pair].boxed();
    let filled = (step, member.clone()).prop_map(|(a, b)| Expr::Sequence(vec![a, b]));
    prop_oneof![
        4 => part.clone(),
        2 => repeated(prop_oneof![member.clone(), filled].boxed()),
        1 => collection::vec(part.clone(), 2).prop_map(Expr::Choice),
        1 => part.prop_map(|part| Expr::Repeat(part.into(), 0, Some(1))),
        1 => collection::vec(prop_oneof![member.clone(), repeated(member)], 2).prop_map(Expr::All),
    ]
    .boxed()
}

/// A rule whose first step owns something: a leading `&` is left to the worked cases.
fn rule(
    first: BoxedStrategy<Expr>,
    rest: BoxedStrategy<Expr>,
    gap: BoxedStrategy<Option<i64>>,
    unless: BoxedStrategy<Pattern>,
) -> impl Strategy<Value = Rule> {
    let body = (first, collection::vec(rest, 0..=2))
        .prop_map(|(first, rest)| Expr::Sequence([first].into_iter().chain(rest).collect()));
    (body, option::weighted(0.3, 1..5_i64), gap, option::weighted(0.2, unless))
        .prop_map(|(body, within, gap, unless)| Rule { body, within, gap, unless })
}

fn leaf_rule() -> impl Strategy<Value = Rule> {
    let take = pattern().prop_map(Expr::Take).boxed();
    let step =
        prop_oneof![5 => take.clone(), 1 => pattern().prop_map(Expr::Observe), 1 => pattern().prop_map(Expr::Absent)];
    rule(take.clone(), compound(step.boxed(), take), option::weighted(0.2, 0..3_i64).boxed(), pattern().boxed())
}

/// A parent of the first `tasks` tasks.
fn parent_rule(tasks: usize) -> impl Strategy<Value = Rule> {
    let tests = &[Test::Any, Test::Any, Test::Equal, Test::Equal, Test::Rebind, Test::Is('p')];
    let call = (0..tasks, sample::select(&tests[..])).prop_map(|(task, test)| Expr::Call(task, test)).boxed();
    let member = prop_oneof![3 => call.clone(), 1 => pattern().prop_map(Expr::Take)].boxed();
    let ordered = prop_oneof![
        4 => member.clone(),
        1 => (call, member.clone()).prop_map(|(a, b)| Expr::Then(a.into(), b.into())),
        1 => (0..tasks, member.clone()).prop_map(|(task, inside)| Expr::During(task, inside.into())),
    ]
    .boxed();
    let step = prop_oneof![6 => member.clone(), 1 => pattern().prop_map(Expr::Absent)];
    rule(ordered, compound(step.boxed(), member), Just(None).boxed(), pattern().boxed())
}

/// Makes each task of `rules` one player's: every step needs the same actor, and every sub-task too.
pub(crate) fn for_each_player(rules: &[Rule]) -> String {
    let mut rules = rules.to_vec();
    for rule in &mut rules {
        rule.body.tie_to_actor();
        rule.unless = rule.unless.map(|Pattern(verb, object, _)| Pattern(verb, object, Test::Equal));
    }
    let mut text = grammar_text(&rules);
    for number in 0..rules.len() {
        text = text.replace(&format!("t{number}("), &format!("t{number}($w, "));
    }
    text
}

impl Expr {
    fn tie_to_actor(&mut self) {
        match self {
            Self::Take(pattern) | Self::Observe(pattern) | Self::Absent(pattern) => pattern.2 = Test::Equal,
            Self::Call(..) => {}
            Self::Sequence(parts) | Self::Choice(parts) | Self::All(parts) => {
                parts.iter_mut().for_each(Self::tie_to_actor)
            }
            Self::Then(first, second) => [first, second].into_iter().for_each(|part| part.tie_to_actor()),
            Self::During(_, inner) | Self::Repeat(inner, ..) => inner.tie_to_actor(),
        }
    }
}

pub(crate) fn grammar_text(rules: &[Rule]) -> String {
    let mut text = String::new();
    for (number, rule) in rules.iter().enumerate() {
        let limit = |word, seconds: Option<i64>| seconds.map_or(String::new(), |seconds| format!(" {word} {seconds}s"));
        let unless = rule.unless.map_or(String::new(), |pattern| format!(" unless {pattern}"));
        _ = writeln!(
            text,
            "t{number}($x){}{} : {}{unless} ;",
            limit("within", rule.within),
            limit("gap", rule.gap),
            rule.body
        );
    }
    text
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |test, field, variable| match test {
            Test::Any => None,
            Test::Is(value) => Some(format!("{field}: {value}")),
            Test::Equal => Some(format!("{field}: {variable}")),
            Test::Differ => Some(format!("{field}: !{variable}")),
            Test::Rebind => Some(format!("{field} -> {variable}")),
        };
        let tests: Vec<String> =
            spell(self.1, "object", "$x").into_iter().chain(spell(self.2, "actor", "$w")).collect();
        write!(f, "{}({})", self.0, tests.join(", "))
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |parts: &[Self], between| parts.iter().map(Self::to_string).collect::<Vec<_>>().join(between);
        match self {
            Self::Take(pattern) => write!(f, "{pattern}"),
            Self::Observe(pattern) => write!(f, "&{pattern}"),
            Self::Absent(pattern) => write!(f, "!{pattern}"),
            Self::Call(task, Test::Is(object)) => write!(f, "t{task}({object})"),
            Self::Call(task, Test::Equal) => write!(f, "t{task}($x)"),
            Self::Call(task, Test::Rebind) => write!(f, "t{task}(-> $x)"),
            Self::Call(task, _) => write!(f, "t{task}(_)"),
            Self::Sequence(parts) => write!(f, "({})", joined(parts, " ")),
            Self::Then(first, second) => write!(f, "({first} then {second})"),
            Self::During(task, inside) => write!(f, "(start(t{task}(_)) {inside} end(t{task}))"),
            Self::Choice(parts) => write!(f, "({})", joined(parts, " | ")),
            Self::All(parts) => write!(f, "all({})", joined(parts, ", ")),
            Self::Repeat(body, min, max) => {
                write!(f, "({body}){{{min},{}}}", max.map_or(String::new(), |max| max.to_string()))
            }
        }
    }
}
