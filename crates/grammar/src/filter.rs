//! The part of a pattern that needs no variables, and an index that finds the filters an event passes.
//!
//! Filters are shared by every rule that spells them, so each is tested once an event, however many wait on it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use behaviorc_events::{Event, Key, Name, field, fold};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

/// A filter's number in its grammar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FilterId(pub u32);

impl FilterId {
    /// Its bit in a summary of some filters. Past 64 filters, several share one.
    pub fn bit(self) -> u64 {
        1 << (self.0 % 64)
    }
}

/// A grammar's filters, indexed by verb and then by the values of one field.
#[derive(Debug, Default)]
pub struct Filters {
    filters: IndexSet<Filter, FxBuildHasher>,
    by_verb: FxHashMap<Key, Bucket>,
    any_verb: Bucket,
}

#[derive(Debug, Default)]
struct Bucket {
    by_value: Vec<(Field, FxHashMap<Key, Vec<FilterId>>)>,
    rest: Vec<FilterId>,
}

impl Filters {
    /// Adds the filters that `event` passes to `passed`.
    #[inline]
    pub fn find(&self, event: &Event, passed: &mut impl Extend<FilterId>) {
        if let Some(bucket) = self.by_verb.get(&event.action.kind()) {
            self.search(bucket, event, passed);
        }
        if !self.any_verb.is_empty() {
            self.search(&self.any_verb, event, passed);
        }
    }

    fn search(&self, bucket: &Bucket, event: &Event, passed: &mut impl Extend<FilterId>) {
        let passes = |id: &FilterId| self.get(*id).tests.iter().all(|test| test.holds(event));
        for (field, index) in &bucket.by_value {
            let Some(value) = field.of(event) else { continue };
            if let Some(members) = value.members() {
                let listed = members.iter().chain([&*value]).filter_map(|value| index.get(&value.kind()));
                passed.extend(listed.flatten().copied().collect::<BTreeSet<_>>().into_iter().filter(passes));
            } else if let Some(ids) = index.get(&value.kind()) {
                passed.extend(ids.iter().copied().filter(passes));
            }
        }
        passed.extend(bucket.rest.iter().copied().filter(passes));
    }

    /// Whether an event with this verb could pass any.
    #[inline]
    pub fn admit(&self, verb: &Name) -> bool {
        self.by_verb.contains_key(&verb.kind()) || !self.any_verb.is_empty()
    }

    /// The field of each test.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field> {
        self.filters.iter().flat_map(|filter| &filter.tests).map(|test| &test.field)
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.filters.len()
    }

    #[inline]
    pub(crate) fn get(&self, id: FilterId) -> &Filter {
        &self.filters[id.0 as usize]
    }

    /// A new filter, which the same events pass.
    pub(crate) fn copy(&mut self, id: FilterId) -> FilterId {
        self.intern(Filter { scope: Scope::Own(self.count()), ..self.get(id).clone() })
    }

    pub(crate) fn intern(&mut self, filter: Filter) -> FilterId {
        let (index, new) = self.filters.insert_full(filter);
        let (id, filter) = (FilterId(index as u32), &self.filters[index]);
        match &filter.verbs {
            _ if !new => {}
            None => self.any_verb.add(id, filter),
            Some(verbs) => verbs.kinds().for_each(|verb| self.by_verb.entry(verb).or_default().add(id, filter)),
        }
        id
    }
}

impl Bucket {
    #[inline]
    fn is_empty(&self) -> bool {
        self.rest.is_empty() && self.by_value.is_empty()
    }

    /// Files `filter` under its last list of values: authors go from the general (`actor`) to the particular.
    fn add(&mut self, id: FilterId, filter: &Filter) {
        let listed = filter.tests.iter().rev().find_map(|test| match &test.check {
            Check::In(values) => Some((&test.field, values)),
            _ => None,
        });
        let Some((field, values)) = listed else { return self.rest.push(id) };
        let position = self.by_value.iter().position(|(indexed, _)| indexed == field).unwrap_or_else(|| {
            self.by_value.push((field.clone(), FxHashMap::default()));
            self.by_value.len() - 1
        });
        values.kinds().for_each(|kind| self.by_value[position].1.entry(kind).or_default().push(id));
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Filter {
    pub scope: Scope,
    /// `None` for any verb.
    pub verbs: Option<Values>,
    pub tests: Vec<Test>,
}

/// The steps that share a filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    /// Those of one layer, so that the order of its filters, which breaks ties, does not depend on another's.
    Layer(usize),
    /// None: it is the filter of this number.
    Own(usize),
}

impl Filter {
    pub(crate) fn may_have_verb(&self, verbs: &Values) -> bool {
        self.verbs.as_ref().is_none_or(|own| own.all().iter().any(|verb| verbs.contains(verb)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Test {
    pub field: Field,
    pub check: Check,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Check {
    Present,
    Empty,
    In(Values),
    NotIn(Values),
    Compare(Comparison, Name),
    /// Holds folded text.
    Contains(String),
}

impl Test {
    #[inline]
    pub(crate) fn holds(&self, event: &Event) -> bool {
        self.check.holds(self.field.of(event).as_deref())
    }
}

impl Check {
    #[inline]
    pub(crate) fn holds(&self, value: Option<&Name>) -> bool {
        let Some(value) = value else { return matches!(self, Check::Empty | Check::NotIn(_)) };
        match value.members() {
            Some(members) => self.holds_of_list(value, members),
            None => self.holds_of_one(value),
        }
    }

    /// A list passes if any member does, and so a `!` holds only if it does of all. It is also the text that it is.
    #[cold]
    fn holds_of_list(&self, list: &Name, members: &[Name]) -> bool {
        let mut values = members.iter().chain([list]);
        match self {
            Check::Present => !members.is_empty(),
            Check::Empty => members.is_empty(),
            Check::NotIn(_) => values.all(|value| self.holds_of_one(value)),
            Check::In(_) | Check::Compare(..) | Check::Contains(_) => values.any(|value| self.holds_of_one(value)),
        }
    }

    #[inline]
    fn holds_of_one(&self, value: &Name) -> bool {
        match self {
            Check::Present => true,
            Check::Empty => false,
            Check::In(values) => values.contains(value),
            Check::NotIn(values) => !values.contains(value),
            Check::Compare(comparison, bound) => comparison.holds(value, bound),
            Check::Contains(part) => fold(value.as_str()).contains(part),
        }
    }
}

/// Where in an event a pattern finds a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    /// The verb.
    Action,
    /// The time, in seconds.
    Time,
    /// A field of the log.
    Named(Name),
    /// A class property, such as `object.sweet`, unless the log has a field of that whole name.
    Property {
        /// The whole name.
        whole: Name,
        /// The field whose value has the property; `None` for the verb.
        owner: Option<Key>,
        /// The property's value for each kind that has it, in order of kind.
        values: Arc<[(Key, Name)]>,
        /// The field that has the owner's state of that name, for an owner with no such property.
        state: Name,
    },
}

impl Field {
    /// What a rule calls it.
    pub fn name(&self) -> &Name {
        match self {
            Self::Action => &field::ACTION,
            Self::Time => &field::TIME,
            Self::Named(name) | Self::Property { whole: name, .. } => name,
        }
    }

    /// This field's value in `event`, unless it is empty.
    #[inline(always)]
    pub fn of<'a>(&'a self, event: &'a Event) -> Option<Cow<'a, Name>> {
        let value = match self {
            Self::Time => return Some(Cow::Owned(Name::of_time(event.time))),
            Self::Action => Some(&event.action),
            Self::Named(name) => event.get(name.key()),
            Self::Property { whole, owner, values, state } => match property(whole, *owner, values, event) {
                None => event.get(state.key()),
                found => return found,
            },
        };
        value.map(Cow::Borrowed)
    }
}

/// The value of a [`Field::Property`] that has these parts. A list's is the list of its members'.
fn property<'a>(
    whole: &Name,
    owner: Option<Key>,
    values: &'a [(Key, Name)],
    event: &'a Event,
) -> Option<Cow<'a, Name>> {
    if let Some(logged) = event.get(whole.key()) {
        return Some(Cow::Borrowed(logged));
    }
    let of = |thing: &Name| Some(&values[values.binary_search_by_key(&thing.kind(), |&(kind, _)| kind).ok()?].1);
    let owner = owner.map_or(Some(&event.action), |owner| event.get(owner))?;
    let Some(members) = owner.members() else { return of(owner).map(Cow::Borrowed) };
    let found: Vec<Name> = members.iter().filter_map(of).cloned().collect();
    Some(Cow::Owned(Name::list(&format!("{found:?}"), found)))
}

/// The values that a test lists, with every class opened out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Values {
    /// In order of kind.
    all: Arc<[Name]>,
    written: Arc<[Name]>,
}

impl Values {
    pub(crate) fn new(written: Vec<Name>, mut names: Vec<Name>) -> Self {
        names.sort_by_key(|name| (name.kind(), name.key()));
        names.dedup();
        Self { all: names.into(), written: written.into() }
    }

    /// The values and classes as the rule lists them.
    pub fn written(&self) -> &[Name] {
        &self.written
    }

    pub(crate) fn all(&self) -> &[Name] {
        &self.all
    }

    /// Whether `value` is one of them.
    #[inline]
    pub fn contains(&self, value: &Name) -> bool {
        if let [only] = &*self.all {
            return only.agrees_with(value);
        }
        let from = self.all.partition_point(|name| name.kind() < value.kind());
        self.all[from..].iter().take_while(|name| name.kind() == value.kind()).any(|name| name.agrees_with(value))
    }

    pub(crate) fn kinds(&self) -> impl Iterator<Item = Key> {
        self.all.chunk_by(|a, b| a.kind() == b.kind()).map(|names| names[0].kind())
    }
}

/// A numeric test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// `<`
    Less,
    /// `<=`
    AtMost,
    /// `>`
    Greater,
    /// `>=`
    AtLeast,
}

impl Comparison {
    pub(crate) fn sign(self) -> &'static str {
        ["<", "<=", ">", ">="][self as usize]
    }

    /// Whether both are numbers, and compare in this way.
    pub fn holds(self, value: &Name, bound: &Name) -> bool {
        value.number().zip(bound.number()).is_some_and(|(value, bound)| self.on_numbers(value, bound))
    }

    pub(crate) fn on_numbers(self, value: f64, bound: f64) -> bool {
        match self {
            Self::Less => value < bound,
            Self::AtMost => value <= bound,
            Self::Greater => value > bound,
            Self::AtLeast => value >= bound,
        }
    }
}
