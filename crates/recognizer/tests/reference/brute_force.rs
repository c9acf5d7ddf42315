//! Every reading of a log, found with no automaton and no search: each rule is written out as its list of words,
//! and every way of grouping the events is tried against them.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::random::{Expr, Happening, Pattern, Proviso, Rule, Test, Total};

/// For each event, the instances around it from the innermost out, each as its task and its first event.
pub(crate) type Labels = Vec<Vec<(usize, usize)>>;

/// The objective, and then the first tie-break: the earliest events are owned.
pub(crate) fn merit(labels: &Labels) -> impl Ord + std::fmt::Debug {
    let at_depth = |depth| labels.iter().filter(|path| path.len() >= depth).count();
    let instances = labels.iter().flatten().collect::<HashSet<_>>().len();
    ([1, 2, 3].map(at_depth), Reverse(instances), labels.iter().map(|path| !path.is_empty()).collect::<Vec<_>>())
}

pub(crate) struct Readings(Vec<Labels>);

impl Readings {
    /// `None` if a sub-task could be read in two ways that give its parameter different values.
    pub(crate) fn of(rules: &[Rule], log: &[Happening]) -> Option<Self> {
        let events = (0..log.len()).map(|position| Item {
            task: None,
            events: vec![position],
            parts: Vec::new(),
            value: None,
            finished_at: 0,
        });
        let mut states = vec![events.collect::<Vec<_>>()];
        for (task, rule) in rules.iter().enumerate() {
            let mut letters = rules.iter().flat_map(|rule| words(&rule.body, log.len())).flatten();
            let has_parent = letters.any(|letter| matches!(letter, Letter::Call(child, _) if child == task));
            let matcher = Matcher { task, rule, words: reported_words(rule, log.len()), has_parent, log };
            let mut next = Vec::new();
            states.iter().try_for_each(|items| matcher.group(items, Vec::new(), &mut next))?;
            states = next;
        }
        let label = |items: &Vec<Item>| {
            let mut labels = vec![Vec::new(); log.len()];
            items.iter().for_each(|item| item.label(&mut labels));
            labels
        };
        Some(Self(states.iter().map(label).collect()))
    }

    pub(crate) fn allows(&self, labels: &Labels) -> bool {
        self.0.contains(labels)
    }

    pub(crate) fn best(&self) -> &Labels {
        self.0.iter().fold(&self.0[0], |best, labels| if merit(labels) > merit(best) { labels } else { best })
    }
}

/// The events of each match of a rule that only watches. One begins at each first event, and takes the next that fits.
pub(crate) fn watched(rule: &Rule, log: &[Happening]) -> Vec<Vec<usize>> {
    let matcher = Matcher { task: 0, rule, words: words(&rule.body, usize::MAX), has_parent: false, log };
    let item = |position| Item { task: None, events: vec![position], parts: Vec::new(), value: None, finished_at: 0 };
    let from = |first: usize| {
        let start =
            Cursor { rest: &matcher.words[0], values: (None, None), last_step: log[first].time, shared_until: None };
        let (mut cursor, mut events) = (*matcher.take(start, &[item(first)])?.first()?, vec![first]);
        for position in first + 1..log.len() {
            if cursor.rest.is_empty() || rule.within.is_some_and(|within| log[position].time - log[first].time > within)
            {
                break;
            } else if let Some(&next) = matcher.take(cursor, &[item(position)]).unwrap_or_default().first() {
                cursor = next;
                events.push(position);
            } else {
                cursor = *matcher.see(vec![cursor], position).first()?;
            }
        }
        cursor.rest.is_empty().then_some(events)
    };
    (0..log.len()).filter_map(from).collect()
}

/// An event that no task owns, or an instance with no parent.
#[derive(Clone)]
struct Item {
    task: Option<usize>,
    /// All that it covers, in order.
    events: Vec<usize>,
    parts: Vec<Item>,
    value: Option<char>,
    finished_at: usize,
}

impl Item {
    fn last(&self) -> usize {
        self.events[self.events.len() - 1]
    }

    fn label(&self, labels: &mut Labels) {
        self.parts.iter().for_each(|part| part.label(labels));
        self.events.iter().for_each(|&event| labels[event].extend(self.task.map(|task| (task, self.events[0]))));
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Letter {
    Take(Pattern),
    Observe(Pattern),
    Absent(Pattern),
    Call(usize, Test),
    /// The member before has ended.
    Then,
    /// The end of the member two before.
    End,
}

/// The words of `rule`, and what is left of each without as many of its steps as may be missing. The last never is.
fn reported_words(rule: &Rule, length: usize) -> Vec<Vec<Letter>> {
    let mut all = words(&rule.body, length + rule.missing);
    for _ in 0..rule.missing {
        for word in all.clone() {
            all.extend((1..word.len()).map(|next| [&word[..next - 1], &word[next..]].concat()));
        }
    }
    all
}

/// The words of `expr`. One with more than `length` steps is cut short after one more, so it still cannot be met.
fn words(expr: &Expr, length: usize) -> Vec<Vec<Letter>> {
    type Words = Vec<Vec<Letter>>;
    let fit = |words: Words| {
        let cut = |mut word: Vec<Letter>| {
            let mut steps = word
                .iter()
                .enumerate()
                .filter(|(_, letter)| matches!(letter, Letter::Take(_) | Letter::Observe(_) | Letter::Call(..)));
            let end = steps.nth(length).map_or(word.len(), |(index, _)| index + 1);
            word.truncate(end);
            word
        };
        let mut seen = HashSet::new();
        words.into_iter().map(cut).filter(|word| seen.insert(word.clone())).collect::<Words>()
    };
    let follow = |firsts: Words, seconds: Words| {
        fit(firsts.iter().flat_map(|a| seconds.iter().map(move |b| [&a[..], b].concat())).collect())
    };
    let of = |expr| words(expr, length);
    let letter = |letter| vec![vec![letter]];
    match expr {
        Expr::Take(pattern) => letter(Letter::Take(*pattern)),
        Expr::Observe(pattern) => letter(Letter::Observe(*pattern)),
        Expr::Absent(pattern) => letter(Letter::Absent(*pattern)),
        Expr::Call(task, test) => letter(Letter::Call(*task, *test)),
        Expr::Sequence(parts) => parts.iter().map(of).fold(vec![Vec::new()], follow),
        Expr::Then(first, second) => follow(follow(of(first), letter(Letter::Then)), of(second)),
        Expr::During(task, inside) => {
            follow(follow(letter(Letter::Call(*task, Test::Any)), of(inside)), letter(Letter::End))
        }
        Expr::Choice(parts) => parts.iter().flat_map(of).collect(),
        Expr::All(parts) => {
            fit(of(&parts[0]).iter().flat_map(|a| of(&parts[1]).into_iter().flat_map(|b| shuffles(a, &b))).collect())
        }
        Expr::Repeat(body, min, max) => {
            let powers =
                std::iter::successors(Some(vec![Vec::new()]), |power: &Words| Some(follow(power.clone(), of(body))));
            powers.take(max.unwrap_or(length + 1) + 1).skip(*min).flatten().collect()
        }
    }
}

fn shuffles(a: &[Letter], b: &[Letter]) -> Vec<Vec<Letter>> {
    if a.is_empty() || b.is_empty() {
        return vec![[a, b].concat()];
    }
    let led_by =
        |a: &[Letter], b| shuffles(&a[1..], b).into_iter().map(|rest| [&a[..1], &rest].concat()).collect::<Vec<_>>();
    [led_by(a, b), led_by(b, a)].concat()
}

struct Matcher<'a> {
    task: usize,
    rule: &'a Rule,
    words: Vec<Vec<Letter>>,
    has_parent: bool,
    log: &'a [Happening],
}

/// `$x` and `$w`.
type Values = (Option<char>, Option<char>);

/// What is left of one word.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    rest: &'a [Letter],
    values: Values,
    last_step: i64,
    /// The last event of any sub-task that was passed `$x`.
    shared_until: Option<usize>,
}

impl<'a> Cursor<'a> {
    /// The `!` steps and `then`s before the next step.
    fn marks(&self) -> &'a [Letter] {
        &self.rest[..self.rest.iter().take_while(|letter| matches!(letter, Letter::Absent(_) | Letter::Then)).count()]
    }

    fn next_step(&self) -> Option<Letter> {
        self.rest.get(self.marks().len()).copied()
    }

    fn past_step(self, values: Values, time: i64) -> Self {
        Self { rest: &self.rest[self.marks().len() + 1..], values, last_step: time, ..self }
    }
}

/// A variable's `value` after `test` is applied to `object`, if it passes.
fn apply(test: Test, object: Option<char>, value: Option<char>) -> Option<Option<char>> {
    match (test, object) {
        (Test::Rebind, _) => Some(object),
        (Test::Any, _) | (_, None) => Some(value),
        (Test::Is(wanted), _) => (object == Some(wanted)).then_some(value),
        (Test::Equal, _) => value.is_none_or(|_| value == object).then_some(object),
        (Test::Differ, _) => (value != object).then_some(value),
        (Test::Above, _) => (value.is_some() && object > value).then_some(value),
        (Test::EqualAndN, _) => apply(Test::Equal, object, value).filter(|_| object == Some('n')),
    }
}

impl Matcher<'_> {
    /// Adds every way of grouping some of `items` into instances. `done` are the items already dealt with.
    fn group(&self, items: &[Item], done: Vec<Item>, out: &mut Vec<Vec<Item>>) -> Option<()> {
        let Some((first, others)) = items.split_first() else {
            out.push(done);
            return Some(());
        };
        self.group(others, [&done[..], std::slice::from_ref(first)].concat(), out)?;
        for subset in 0..1_usize << others.len() {
            let side = |chosen| {
                others
                    .iter()
                    .enumerate()
                    .filter(move |(index, _)| subset >> index & 1 == chosen)
                    .map(|(_, item)| item.clone())
            };
            if let Some(instance) = self.instance([first.clone()].into_iter().chain(side(1)).collect())? {
                self.group(&side(0).collect::<Vec<_>>(), [done.clone(), vec![instance]].concat(), out)?;
            }
        }
        Some(())
    }

    /// Each way in which the event matches.
    fn matches(&self, Pattern(verb, of_object, of_actor): Pattern, position: usize, (x, w): Values) -> Vec<Values> {
        let Some(event) = self.log.get(position).filter(|event| event.verb == verb) else { return Vec::new() };
        let Some(w) = apply(of_actor, Some(event.actor), w) else { return Vec::new() };
        let tried = [event.object, event.also.unwrap_or(event.object)].map(|object| apply(of_object, Some(object), x));
        if of_object == Test::Differ && tried.contains(&None) {
            return Vec::new();
        }
        let mut ways: Vec<Values> = tried.into_iter().flatten().map(|x| (x, w)).collect();
        ways.dedup();
        ways
    }

    /// The instance with exactly these parts, if there is one. The outer `None` means that its value is ambiguous.
    fn instance(&self, parts: Vec<Item>) -> Option<Option<Item>> {
        let mut events: Vec<usize> = parts.iter().flat_map(|part| part.events.clone()).collect();
        events.sort_unstable();
        let began = self.log[events[0]].time;
        let late = |position: usize| self.rule.within.is_some_and(|within| self.log[position].time - began > within);
        if late(events[events.len() - 1]) || !self.is_enough(&parts) {
            return Some(None);
        }
        let mut cursors: Vec<_> = self
            .words
            .iter()
            .map(|rest| Cursor { rest, values: (None, None), last_step: began, shared_until: None })
            .collect();
        let (mut taken, mut values, mut finished_at) = (0, HashSet::new(), None);
        for position in events[0]..self.log.len() {
            let ripe = parts[..taken].iter().map(|part| part.finished_at).max().unwrap_or(0);
            if late(position) {
                cursors.retain(|cursor| cursor.next_step().is_none());
                cursors.iter_mut().for_each(|cursor| cursor.rest = &[]);
            } else if parts.get(taken).is_some_and(|part| part.events[0] == position) {
                cursors = cursors.iter().filter_map(|&cursor| self.take(cursor, &parts[..=taken])).flatten().collect();
                taken += 1;
                cursors.retain(|cursor| taken > 1 || !self.is_too_soon(cursor, position));
            } else if !events.contains(&position) {
                // Until its sub-tasks have finished, an `unless` cancels it even if it has met its rule.
                if ripe > position && cursors.iter().any(|cursor| self.is_cancelled(cursor, position)) {
                    cursors.retain(|cursor| !self.is_cancelled(cursor, position));
                    (values, finished_at) = (HashSet::new(), None);
                }
                cursors = self.see(cursors, position);
            }
            if taken >= 2 && parts[taken - 2].last() == position {
                let ending = cursors.iter_mut().filter(|cursor| cursor.next_step() == Some(Letter::End));
                ending.for_each(|cursor| *cursor = cursor.past_step(cursor.values, self.log[position].time));
            }
            let finished: HashSet<_> =
                cursors.iter().filter(|cursor| cursor.rest.is_empty()).map(|cursor| cursor.values.0).collect();
            if !finished.is_empty() && self.is_enough(&parts[..taken]) {
                finished_at.get_or_insert(position);
                values = if taken == parts.len() { finished } else { values };
            }
        }
        let finished_at = parts.iter().map(|part| part.finished_at).chain(finished_at).max().unwrap_or(0);
        (values.len() <= 1 || !self.has_parent).then(|| {
            values.into_iter().next().map(|value| Item { task: Some(self.task), events, parts, value, finished_at })
        })
    }

    /// Whether these parts meet the rule's `where`.
    fn is_enough(&self, parts: &[Item]) -> bool {
        let Some(Proviso(total, is_least, bound)) = self.rule.proviso else { return true };
        let events: Vec<Happening> = parts.iter().flat_map(|part| &part.events).map(|&at| self.log[at]).collect();
        let spread = |of: fn(&Happening) -> i64| {
            events.iter().map(of).max().expect("an event") - events.iter().map(of).min().expect("an event")
        };
        let total = match total {
            Total::Duration => spread(|event| event.time),
            Total::Count => events.len() as i64,
            Total::CountOfA => events.iter().filter(|event| event.verb == 'a').count() as i64,
            Total::Sum => events.iter().map(Happening::amount).sum(),
            Total::Spread => spread(Happening::amount),
            Total::Distinct => events.iter().map(Happening::amount).collect::<HashSet<_>>().len() as i64,
        };
        if is_least { total >= bound } else { total <= bound }
    }

    /// Whether a first step, at `position`, came too soon after what the rule's first `!` forbids.
    fn is_too_soon(&self, cursor: &Cursor, position: usize) -> bool {
        let Some((forbidden, within)) = self.rule.before.zip(self.rule.within) else { return false };
        let mut recent = (0..position).filter(|&earlier| self.log[position].time - self.log[earlier].time <= within);
        recent.any(|earlier| !self.matches(forbidden, earlier, cursor.values).is_empty())
    }

    fn stalled(&self, cursor: &Cursor, position: usize) -> bool {
        self.rule.gap.is_some_and(|gap| self.log[position].time - cursor.last_step > gap)
    }

    /// Takes the last of `parts` as the cursor's next step.
    fn take<'a>(&self, mut cursor: Cursor<'a>, parts: &[Item]) -> Option<Vec<Cursor<'a>>> {
        let (part, earlier) = parts.split_last()?;
        let position = part.events[0];
        let overlaps = cursor.marks().contains(&Letter::Then) && earlier.last()?.last() > position;
        let values = match (cursor.next_step()?, part.task) {
            _ if overlaps || self.stalled(&cursor, position) => return None,
            (Letter::Take(Pattern(_, Test::Equal | Test::Differ | Test::Rebind, _)), _)
                if cursor.shared_until > Some(position) =>
            {
                return None;
            }
            (Letter::Take(pattern), None) => self.matches(pattern, position, cursor.values),
            (Letter::Call(task, test), Some(given)) if task == given => {
                cursor.shared_until =
                    cursor.shared_until.max(Some(part.last()).filter(|_| matches!(test, Test::Equal | Test::Rebind)));
                vec![(apply(test, part.value, cursor.values.0)?, cursor.values.1)]
            }
            _ => return None,
        };
        Some(values.into_iter().map(|values| cursor.past_step(values, self.log[position].time)).collect())
    }

    /// An `unless` that has an unbound variable does not match.
    fn is_cancelled(&self, cursor: &Cursor, position: usize) -> bool {
        let is_known = |test, value: Option<char>| value.is_some() || matches!(test, Test::Any | Test::Is(_));
        self.rule.unless.is_some_and(|unless @ Pattern(_, object, actor)| {
            is_known(object, cursor.values.0)
                && is_known(actor, cursor.values.1)
                && !self.matches(unless, position, cursor.values).is_empty()
        })
    }

    /// Applies `unless`, `&` and `!` to an event outside the instance.
    fn see<'a>(&self, mut cursors: Vec<Cursor<'a>>, position: usize) -> Vec<Cursor<'a>> {
        cursors.retain(|cursor| !self.is_cancelled(cursor, position));
        let observe = |cursor: &Cursor<'a>| match cursor.next_step()? {
            Letter::Observe(pattern) if !self.stalled(cursor, position) => {
                let ways = self.matches(pattern, position, cursor.values).into_iter();
                Some(ways.map(|values| cursor.past_step(values, self.log[position].time)).collect::<Vec<_>>())
            }
            _ => None,
        };
        let observers: Vec<_> = cursors.iter().filter_map(observe).flatten().collect();
        let broken = |cursor: &Cursor| {
            cursor.marks().iter().any(|mark| matches!(*mark, Letter::Absent(pattern) if !self.matches(pattern, position, cursor.values).is_empty()))
        };
        cursors.retain(|cursor| !broken(cursor));
        if observers.is_empty() { cursors } else { observers }
    }
}
