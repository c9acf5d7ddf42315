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
    /// A `!` before its first step.
    pub before: Option<Pattern>,
    pub proviso: Option<Proviso>,
    pub missing: usize,
}

/// A `where`: whether the total is at least, or with `false` at most, so much.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Proviso(pub Total, pub bool, pub i64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Total {
    Duration,
    Count,
    CountOfA,
    Sum,
    Spread,
    Distinct,
}

impl Happening {
    /// The field `n`, which may be below zero.
    pub(crate) fn amount(&self) -> i64 {
        (self.time + i64::from(self.object == 'p') + i64::from(self.verb == 'a')) % 4 - 1
    }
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
    /// Of an actor, who is a number: it is above `$w`, by arithmetic.
    Above,
    /// Of an actor: it equals `$w`, and an `if` needs that to be `n`.
    EqualAndN,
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

/// A grammar of either kind, in which most rules have a `where`, and some start with a `!`.
pub(crate) fn grammar_with_clauses() -> impl Strategy<Value = Vec<Rule>> {
    use Total::*;
    let total = sample::select(&[Duration, Count, CountOfA, Sum, Sum, Spread, Distinct][..]);
    let proviso = (total, proptest::bool::weighted(0.7), 1..4_i64)
        .prop_map(|(total, is_least, bound)| Proviso(total, is_least, bound));
    let clauses = collection::vec((option::weighted(0.3, pattern()), option::weighted(0.7, proviso)), 4);
    (prop_oneof![2 => flat_grammar(), 1 => nested_grammar()], clauses).prop_map(|(mut rules, clauses)| {
        for (rule, (before, proviso)) in rules.iter_mut().zip(clauses) {
            let has_sub_tasks = ["t0(", "t1(", "t2("].iter().any(|call| rule.body.to_string().contains(call));
            rule.proviso = proviso.filter(|proviso| !has_sub_tasks || matches!(proviso.0, Duration | Count));
            rule.before = before.filter(|_| !has_sub_tasks);
            rule.within = rule.within.or(rule.before.map(|_| 2));
        }
        rules
    })
}

/// A rule of only `&` steps, which are here written as any others.
pub(crate) fn watching_rule() -> impl Strategy<Value = Rule> {
    let take = || pattern().prop_map(Expr::Take);
    let later = (option::weighted(0.3, pattern().prop_map(Expr::Absent)), take());
    let body = (take(), collection::vec(later, 0..=2)).prop_map(|(first, later)| {
        let later = later.into_iter().flat_map(|(absent, step)| absent.into_iter().chain([step]));
        Expr::Sequence([first].into_iter().chain(later).collect())
    });
    (body, option::of(1..6_i64), option::weighted(0.3, 0..3_i64), option::weighted(0.3, pattern())).prop_map(
        |(body, within, gap, unless)| Rule { body, within, gap, unless, before: None, proviso: None, missing: 0 },
    )
}

/// The text of a [`watching_rule`].
pub(crate) fn watching_text(rule: &Rule) -> String {
    let Expr::Sequence(steps) = &rule.body else { unreachable!("a rule that watches is a sequence") };
    let watch = |step: &Expr| if let Expr::Take(pattern) = step { Expr::Observe(*pattern) } else { step.clone() };
    grammar_text(&[Rule { body: Expr::Sequence(steps.iter().map(watch).collect()), ..rule.clone() }])
}

fn verb() -> impl Strategy<Value = char> {
    sample::select(&['a', 'a', 'b', 'b', 'c'][..])
}

fn pattern() -> impl Strategy<Value = Pattern> {
    let tests = &[Test::Any, Test::Any, Test::Any, Test::Is('p'), Test::Equal, Test::Equal, Test::Differ, Test::Rebind];
    let of_actor = prop_oneof![4 => Just(Test::Any), 3 => Just(Test::Equal), 1 => Just(Test::Differ), 1 => Just(Test::Rebind), 1 => Just(Test::Above), 1 => Just(Test::EqualAndN)];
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
    (body, option::weighted(0.3, 1..5_i64), gap, option::weighted(0.2, unless)).prop_map(
        |(body, within, gap, unless)| Rule { body, within, gap, unless, before: None, proviso: None, missing: 0 },
    )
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
        let missing = if rule.missing > 0 { format!(" missing {}", rule.missing) } else { String::new() };
        let before = rule.before.map_or(String::new(), |pattern| format!("!{pattern} "));
        let proviso = rule.proviso.map_or(String::new(), |Proviso(total, is_least, bound)| {
            let total = ["duration", "count()", "count(a)", "sum(n)", "max(n) - min(n)", "distinct(n)"][total as usize];
            if is_least { format!(" where {total} >= {bound}") } else { format!(" where not {total} > {bound}") }
        });
        _ = writeln!(
            text,
            "t{number}($x){}{}{missing} : {before}{}{unless}{proviso} ;",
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
            Test::Equal | Test::EqualAndN => Some(format!("{field}: {variable}")),
            Test::Above => Some(format!("{field} >= {variable} + 2 / 4")),
            Test::Differ => Some(format!("{field}: !{variable}")),
            Test::Rebind => Some(format!("{field} -> {variable}")),
        };
        let tests: Vec<String> =
            spell(self.1, "object", "$x").into_iter().chain(spell(self.2, "actor", "$w")).collect();
        let condition = if self.2 == Test::EqualAndN { " if $w * 2 = 220 or not abs(-$w) > 0" } else { "" };
        write!(f, "{}({}){condition}", self.0, tests.join(", "))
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
