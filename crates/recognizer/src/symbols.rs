//! The spellings of the values that a recognizer holds, so that rows and attempts need only carry numbers.

use std::num::NonZeroU32;

use behaviorc_events::{Key, Name, Time};
use behaviorc_grammar::NameTable;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::short::Short;

/// One spelling's number in a table of [`Symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Value(NonZeroU32);

/// An event's values by slot, or a task's by variable.
pub(crate) type Values = Short<Option<Value>, 9>;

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

    /// A number for a value, or 0 for none.
    #[inline]
    pub(crate) fn to_word(value: Option<Self>) -> u32 {
        value.map_or(0, |value| value.0.get())
    }

    #[inline]
    pub(crate) fn of_word(word: u32) -> Option<Self> {
        NonZeroU32::new(word).map(Self)
    }
}

/// What a value is compared by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Keys {
    pub key: Key,
    /// The key of the name without its identity.
    pub kind: Key,
}

impl Keys {
    #[inline]
    pub(crate) fn has_identity(self) -> bool {
        self.key != self.kind
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Symbols {
    symbols: Vec<Option<Symbol>>,
    /// For each symbol. They lie together, so that a crowd's stay in the processor's cache, though its names do not.
    keys: Vec<Keys>,
    /// By [`Name::exact`].
    by_spelling: FxHashMap<Key, Value>,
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
        match self.by_spelling.get(&name.exact()) {
            Some(&value) => value,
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
        let Some(&value) = self.by_spelling.get(&name.exact()) else { return self.add(name) };
        self.spare.push(name);
        value
    }

    /// Gives `name` a number, even if it has one.
    pub(crate) fn add(&mut self, name: Name) -> Value {
        let value = self.free.pop().unwrap_or_else(|| {
            self.symbols.push(None);
            self.keys.push(Keys::default());
            Value::at(self.symbols.len() - 1)
        });
        self.by_spelling.insert(name.exact(), value);
        self.keys[value.index()] = Keys { key: name.key(), kind: name.kind() };
        self.symbols[value.index()] = Some(Symbol { name, is_marked: false });
        value
    }

    #[inline]
    pub(crate) fn get(&self, value: Value) -> &Name {
        &self.symbols[value.index()].as_ref().expect("a value that is held is marked at each sweep").name
    }

    #[inline]
    pub(crate) fn keys(&self, value: Value) -> Keys {
        debug_assert!(self.symbols[value.index()].is_some(), "a value that is held is marked at each sweep");
        self.keys[value.index()]
    }

    pub(crate) fn names(&self, values: &[Option<Value>]) -> Names {
        let mut names = Names::new();
        for value in values {
            names.push(value.map(|value| self.get(value).clone()));
        }
        names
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
        for (index, slot) in self.symbols.iter_mut().enumerate() {
            if let Some(dead) = slot.take_if(|symbol| !std::mem::take(&mut symbol.is_marked)) {
                self.free.push(Value::at(index));
                if dead.name.is_scratch() {
                    self.spare.push(dead.name);
                }
            }
        }
        self.by_spelling.retain(|_, value| self.symbols[value.index()].is_some());
    }

    /// About how many bytes it takes.
    pub(crate) fn bytes(&self) -> usize {
        const PER_NAME: usize = 96;
        let text: usize = self.symbols.iter().flatten().map(|symbol| PER_NAME + symbol.name.as_str().len()).sum();
        let lists = self.symbols.capacity() * (size_of::<Symbol>() + size_of::<Keys>());
        text + lists + self.by_spelling.capacity() * size_of::<(Key, Value)>()
    }
}

impl NameTable for Symbols {
    type Value = Value;

    #[inline]
    fn name<'a>(&'a self, value: &'a Value) -> &'a Name {
        self.get(*value)
    }

    /// Most values that differ are of different kinds, which their keys show without a look at their names.
    #[inline]
    fn agree(&self, a: &Value, b: &Value) -> bool {
        a == b || self.keys(*a).kind == self.keys(*b).kind && self.get(*a).agrees_with(self.get(*b))
    }
}
