//! A problem's types and facts, and the preconditions that those alone decide.

use behaviorc_events::{Key, Name};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::demands::Table;
use crate::lists::{Item, Source, alternatives, declared};
use crate::{Demands, Objects, Set};

/// How many atoms may be looked up for one precondition.
const MOST_LOOKUPS: usize = 4_000_000;

#[derive(Default)]
pub(crate) struct Facts {
    pub objects: Objects,
    /// The objects of each type, and of those below it.
    by_type: FxHashMap<Key, Set>,
    /// The arguments with which each predicate holds.
    rows: FxHashMap<Key, IndexSet<Vec<u16>>>,
}

/// What each `?name` stands for, the innermost last: one of a method's variables, or an object.
pub(crate) type Scope = Vec<(Key, usize)>;

/// A precondition has too many combinations of objects to try.
pub(crate) struct TooMany;

impl Facts {
    /// The constants of `domain` and the objects of `problem`, with no facts yet.
    pub(crate) fn of_objects(domain: (Source, &Item), problem: (Source, &Item)) -> Self {
        let mut parents = FxHashMap::<Key, Vec<Key>>::default();
        for (name, parent) in domain.1.sections(":types").flat_map(|types| declared(types.rest())) {
            parents.entry(name.key()).or_default().extend(parent.into_iter().flat_map(alternatives).map(Item::key));
        }
        let mut facts = Self::default();
        for ((source, define), section) in [(domain, ":constants"), (problem, ":objects")] {
            for (name, kind) in define.sections(section).flat_map(|objects| declared(objects.rest())) {
                let object = facts.objects.add(source.name(name));
                let mut pending: Vec<Key> =
                    kind.into_iter().flat_map(alternatives).map(Item::key).chain([Key::of("object")]).collect();
                let mut seen = FxHashSet::default();
                while let Some(kind) = pending.pop() {
                    if seen.insert(kind) {
                        facts.by_type.entry(kind).or_default().insert(object);
                        pending.extend(parents.get(&kind).into_iter().flatten());
                    }
                }
            }
        }
        facts
    }

    /// Adds an atom of `:init`, or returns the argument that is no object.
    pub(crate) fn add<'a>(&mut self, atom: &'a Item) -> Result<(), &'a Item> {
        let number = |item: &'a Item| self.objects.number(item.key()).map(|number| number as u16).ok_or(item);
        let row = atom.rest().iter().map(number).collect::<Result<_, _>>()?;
        self.rows.entry(Key::of(atom.head())).or_default().insert(row);
        Ok(())
    }

    /// With no type, every object.
    pub(crate) fn of_type(&self, kind: Option<&Item>) -> Set {
        let mut set = Set::default();
        for kind in
            kind.map_or_else(|| vec![Key::of("object")], |kind| alternatives(kind).iter().map(Item::key).collect())
        {
            set.join(self.by_type.get(&kind).unwrap_or(&Set::default()));
        }
        set
    }

    pub(crate) fn constant(&self, name: &Name) -> Set {
        self.objects.number(name.key()).map(Set::of).unwrap_or_default()
    }

    /// Adds `formula` to `demands`, and says whether it can hold at all. `scope` gives its variables' numbers.
    pub(crate) fn demand(&self, formula: &Item, scope: &Scope, demands: &mut Demands) -> Result<bool, TooMany> {
        let mut variables: Vec<usize> =
            scope.iter().filter(|(name, _)| mentions(formula, *name)).map(|&(_, variable)| variable).collect();
        variables.sort_unstable();
        variables.dedup();

        let (mut rows, mut lookups) = (Vec::new(), MOST_LOOKUPS);
        for row in self.candidates(formula, scope, &variables, demands)? {
            let object_of = |variable| Some(usize::from(row[variables.binary_search(&variable).ok()?]));
            let mut bound = scope.iter().filter_map(|&(name, variable)| Some((name, object_of(variable)?))).collect();
            if self.holds(formula, &mut bound, &mut lookups)? {
                rows.push(row);
            }
        }
        let can_hold = !rows.is_empty();
        match variables.len() {
            0 => {}
            1 => _ = Table::new(variables, rows).narrow(&mut demands.ranges),
            _ => demands.tables.push(Table::new(variables, rows)),
        }
        Ok(can_hold)
    }

    /// The rows that are worth trying: an atom's own facts, or else every combination.
    fn candidates(
        &self,
        formula: &Item,
        scope: &Scope,
        variables: &[usize],
        demands: &Demands,
    ) -> Result<Vec<Vec<u16>>, TooMany> {
        if let Some(facts) = self.rows.get(&Key::of(formula.head())) {
            let place =
                |&variable: &usize| formula.rest().iter().position(|item| scope.contains(&(item.key(), variable)));
            let row = |fact: &Vec<u16>| variables.iter().map(|variable| fact.get(place(variable)?).copied()).collect();
            return Ok(facts.iter().filter_map(row).collect());
        }
        let mut rows = vec![Vec::new()];
        for range in variables.iter().map(|&variable| &demands.ranges[variable]) {
            if rows.len() * range.len() > MOST_LOOKUPS / 4 {
                return Err(TooMany);
            }
            let longer = |row: Vec<u16>| range.members().map(move |object| [&row[..], &[object as u16]].concat());
            rows = rows.into_iter().flat_map(longer).collect();
        }
        Ok(rows)
    }

    fn holds(&self, formula: &Item, bound: &mut Scope, lookups: &mut usize) -> Result<bool, TooMany> {
        *lookups = lookups.checked_sub(1).ok_or(TooMany)?;
        let object = |item: &Item| match bound.iter().rfind(|(name, _)| *name == item.key()) {
            Some(&(_, object)) => Some(object),
            None => self.objects.number(item.key()),
        };
        Ok(match (formula.head(), formula.rest()) {
            (head @ ("and" | "or" | ""), parts) => {
                let decisive = head == "or";
                for part in parts {
                    if self.holds(part, bound, lookups)? == decisive {
                        return Ok(decisive);
                    }
                }
                !decisive
            }
            ("not", [inner]) => !self.holds(inner, bound, lookups)?,
            ("imply", [cause, effect]) => !self.holds(cause, bound, lookups)? || self.holds(effect, bound, lookups)?,
            (head @ ("forall" | "exists"), [variables, body]) => {
                self.quantify(head == "exists", &declared(&variables.items), body, bound, lookups)?
            }
            ("=", [left, right]) => object(left) == object(right),
            ("sortof", [item, .., kind]) => object(item).is_some_and(|object| self.of_type(Some(kind)).has(object)),
            (predicate, arguments) => {
                let row: Option<Vec<u16>> = arguments.iter().map(|item| Some(object(item)? as u16)).collect();
                row.zip(self.rows.get(&Key::of(predicate))).is_some_and(|(row, rows)| rows.contains(&row))
            }
        })
    }

    /// `decisive` is the truth of `body` that settles it: true for `exists`.
    fn quantify(
        &self,
        decisive: bool,
        variables: &[(&Item, Option<&Item>)],
        body: &Item,
        bound: &mut Scope,
        lookups: &mut usize,
    ) -> Result<bool, TooMany> {
        let Some(((name, kind), others)) = variables.split_first() else { return self.holds(body, bound, lookups) };
        if others.len() >= u64::BITS as usize {
            return Err(TooMany);
        }
        for object in self.of_type(*kind).members() {
            bound.push((name.key(), object));
            let truth = self.quantify(decisive, others, body, bound, lookups)?;
            bound.pop();
            if truth == decisive {
                return Ok(decisive);
            }
        }
        Ok(!decisive)
    }
}

/// The types that `kind` stands for: several, if it is an `either`.
fn mentions(formula: &Item, name: Key) -> bool {
    formula.key() == name || formula.items.iter().any(|item| mentions(item, name))
}

/// Adds the head of each atom in a precondition or an effect. A test of numbers counts as an atom.
pub(crate) fn atoms<'a>(formula: &'a Item, found: &mut Vec<&'a Item>) {
    match (formula.head(), formula.rest()) {
        ("and" | "or" | "not" | "imply", parts) => parts.iter().for_each(|part| atoms(part, found)),
        ("forall" | "exists" | "when", [_, body]) => atoms(body, found),
        ("", _) => {}
        _ => found.push(formula),
    }
}
