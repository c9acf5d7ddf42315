//! The spellings of the values that a recognizer holds, so that rows and attempts need only carry numbers.

use std::num::NonZeroU32;

use behaviorc_events::{Key, Name, Time};
use behaviorc_grammar::NameTable;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// One spelling's number in a table of [`Symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Value(NonZeroU32);

/// An event's values by slot, or a task's by variable.
pub(crate) type Values = SmallVec<[Option<Value>; 8]>;

/// The same, spelled out.
pub type Names = SmallVec<[Option<Name>; 4]>;

impl Value {
    pub(crate) fn at(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Symbols {
    symbols: Vec<Option<Symbol>>,
    /// The latest spelling of each name. One that comes back after another spelling gets a new number, which is
    /// harmless: different numbers are compared by name.
    by_key: FxHashMap<Key, Value>,
    free: Vec<Value>,
    /// Scratch names that nothing holds now, to respell in place.
    spare: Vec<Name>,
}

#[derive(Clone, Debug)]
struct Symbol {
    name: Name,
    is_marked: bool,
}

impl Symbols {
    #[inline]
    pub(crate) fn intern(&mut self, name: &Name) -> Value {
        match self.known(name) {
            Some(value) => value,
            // Its owner will want to respell it, which it can only do in place if it is not shared.
            None if name.is_scratch() => {
                let mut copy = self.spare.pop().unwrap_or_else(Name::scratch);
                copy.copy_from(name);
                self.add(copy)
            }
            None => self.add(name.clone()),
        }
    }

    pub(crate) fn intern_time(&mut self, time: Time) -> Value {
        let mut name = self.spare.pop().unwrap_or_else(Name::scratch);
        name.set_time(time);
        let Some(value) = self.known(&name) else { return self.add(name) };
        self.spare.push(name);
        value
    }

    #[inline]
    fn known(&self, name: &Name) -> Option<Value> {
        self.by_key.get(&name.key()).copied().filter(|&value| self.get(value).is_spelled_as(name))
    }

    /// Gives `name` a number, even if it has one.
    pub(crate) fn add(&mut self, name: Name) -> Value {
        let value = self.free.pop().unwrap_or_else(|| {
            self.symbols.push(None);
            Value::at(self.symbols.len() - 1)
        });
        self.by_key.insert(name.key(), value);
        self.symbols[value.index()] = Some(Symbol { name, is_marked: false });
        value
    }

    #[inline]
    pub(crate) fn get(&self, value: Value) -> &Name {
        &self.symbols[value.index()].as_ref().expect("a value that is held is marked at each sweep").name
    }

    pub(crate) fn names(&self, values: &[Option<Value>]) -> Names {
        values.iter().map(|value| value.map(|value| self.get(value).clone())).collect()
    }

    pub(crate) fn values(&mut self, names: &[Option<Name>]) -> Values {
        names.iter().map(|name| name.as_ref().map(|name| self.intern(name))).collect()
    }

    pub(crate) fn len(&self) -> usize {
        self.symbols.len() - self.free.len()
    }

    pub(crate) fn mark(&mut self, value: Value) {
        if let Some(symbol) = &mut self.symbols[value.index()] {
            symbol.is_marked = true;
        }
    }

    /// Frees each value that has not been marked since the last sweep.
    pub(crate) fn sweep(&mut self) {
        self.by_key.clear();
        for (index, slot) in self.symbols.iter_mut().enumerate() {
            if let Some(dead) = slot.take_if(|symbol| !symbol.is_marked) {
                self.free.push(Value::at(index));
                if dead.name.is_scratch() {
                    self.spare.push(dead.name);
                }
            } else if let Some(symbol) = slot {
                symbol.is_marked = false;
                self.by_key.insert(symbol.name.key(), Value::at(index));
            }
        }
    }

    /// About how many bytes it takes.
    pub(crate) fn bytes(&self) -> usize {
        const PER_NAME: usize = 96;
        let text: usize = self.symbols.iter().flatten().map(|symbol| PER_NAME + symbol.name.as_str().len()).sum();
        text + self.symbols.capacity() * size_of::<Symbol>() + self.by_key.capacity() * size_of::<(Key, Value)>()
    }
}

impl NameTable for Symbols {
    type Value = Value;

    #[inline]
    fn name<'a>(&'a self, value: &'a Value) -> &'a Name {
        self.get(*value)
    }
}
