//! `class` declarations: the taxonomy, and the properties that it hands down.

use std::sync::Arc;

use behaviorc_events::{Key, Name, field};
use behaviorc_taxonomy::{Forest, LinkError};
use rustc_hash::FxHashMap;

use super::Report;
use crate::Field;
use crate::filter::Values;
use crate::syntax::ast::{Class, Span, Statement, Word};

pub(super) struct Classes {
    forest: Forest,
    /// For each property, its value for every kind that has it, in order of kind.
    properties: FxHashMap<Key, Arc<[(Key, Name)]>>,
}

/// For each property, the classes that declare it, with its value.
type Declared<'p> = FxHashMap<Key, FxHashMap<Key, &'p Word>>;

impl Classes {
    pub(super) fn declare(statements: &[Statement], report: &mut Report) -> Self {
        let mut forest = Forest::default();
        let mut listed_at = FxHashMap::default();
        let mut declared = Declared::default();
        for statement in statements {
            let Statement::Class(class) = statement else { continue };
            link_members(class, &mut forest, &mut listed_at, report);
            for (property, value) in &class.properties {
                let first =
                    *declared.entry(property.name.key()).or_default().entry(class.name.name.key()).or_insert(value);
                if first.name != value.name {
                    let message = format!("`{}` is given two values of `{}`", class.name.name, property.name);
                    report.clash(value.span, first.span, message, "keep one; a class below this one may have its own");
                }
            }
        }
        let hand_down = |values: FxHashMap<Key, &Word>| {
            let nearest = |name: &Name| forest.lineage(name.key()).find_map(|class| values.get(&class.key()));
            let mut table: Vec<_> =
                forest.names().filter_map(|name| Some((name.key(), nearest(name)?.name.clone()))).collect();
            table.sort_by_key(|&(kind, _)| kind);
            Arc::from(table)
        };
        let properties = declared.into_iter().map(|(property, values)| (property, hand_down(values))).collect();
        Self { forest, properties }
    }

    pub(super) fn forest(&self) -> &Forest {
        &self.forest
    }

    /// These values, and everything below those of them that are classes.
    pub(super) fn values<'a>(&'a self, listed: impl IntoIterator<Item = &'a Name>) -> Values {
        let written: Vec<Name> = listed.into_iter().cloned().collect();
        let opened = written
            .iter()
            .flat_map(|name| std::iter::once(name).chain(self.forest.subtree(name.key())))
            .cloned()
            .collect();
        Values::new(written, opened)
    }

    /// What `name` means as the field of a test.
    pub(super) fn field(&self, name: &Name) -> Field {
        let property = || {
            let (owner, property) = name.as_str().rsplit_once('.')?;
            let values = self.properties.get(&Key::of(property))?.clone();
            Some(Field::Property {
                whole: name.clone(),
                owner: Some(Key::of(owner)).filter(|&owner| owner != field::ACTION.key()),
                values,
                state: Name::verbatim(&format!("{}{name}", field::PRE)),
            })
        };
        match name {
            _ if *name == *field::ACTION => Field::Action,
            _ if *name == *field::TIME => Field::Time,
            _ => property().unwrap_or(Field::Named(name.clone())),
        }
    }
}

fn link_members(class: &Class, forest: &mut Forest, listed_at: &mut FxHashMap<Key, Span>, report: &mut Report) {
    forest.insert(&class.name.name);
    for Word { name, span, .. } in &class.members {
        let first = *listed_at.entry(name.key()).or_insert(*span);
        match forest.link(&class.name.name, name) {
            Ok(()) => {}
            Err(LinkError::SecondParent(parent)) => {
                let hint = "a thing has one class; for a second grouping, list values with `|` or test a property";
                report.clash(*span, first, format!("`{name}` is already in the class `{parent}`"), hint);
            }
            Err(cycle) => report.error(*span, cycle.describe(name), "take it out of this list"),
        }
    }
}
