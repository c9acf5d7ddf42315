//! The values of a task's variables. Most steps bind nothing, so copies share them until one is changed.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use behaviorc_events::Name;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use crate::list::MOST_SPARES;

type Buffer = Arc<SmallVec<[Option<Name>; 6]>>;

thread_local! {
    /// Empty buffers, kept for the same reason as those of a [`List`](crate::list::List).
    static SPARES: RefCell<Vec<Buffer>> = const { RefCell::new(Vec::new()) };
}

/// By the variable's number. With no variables, it has no buffer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values(Option<Buffer>);

/// The values, for this copy alone to change.
impl DerefMut for Values {
    fn deref_mut(&mut self) -> &mut Self::Target {
        if self.0.as_ref().is_some_and(|buffer| Arc::strong_count(buffer) > 1) {
            *self = self.iter().cloned().collect();
        }
        self.0.as_mut().map_or(&mut [], |buffer| Arc::make_mut(buffer).as_mut_slice())
    }
}

impl FromIterator<Option<Name>> for Values {
    fn from_iter<I: IntoIterator<Item = Option<Name>>>(values: I) -> Self {
        let values = values.into_iter();
        if values.size_hint().1 == Some(0) {
            return Self(None);
        }
        let mut buffer = SPARES.try_with(|spares| spares.borrow_mut().pop()).ok().flatten().unwrap_or_default();
        Arc::make_mut(&mut buffer).extend(values);
        Self(Some(buffer))
    }
}

impl Drop for Values {
    #[inline]
    fn drop(&mut self) {
        if let Some(buffer) = self.0.take_if(|buffer| Arc::strong_count(buffer) == 1) {
            recycle(buffer);
        }
    }
}

fn recycle(mut buffer: Buffer) {
    Arc::make_mut(&mut buffer).clear();
    _ = SPARES.try_with(|spares| {
        let mut spares = spares.borrow_mut();
        if spares.len() < MOST_SPARES {
            spares.push(buffer);
        }
    });
}

impl Deref for Values {
    type Target = [Option<Name>];

    fn deref(&self) -> &Self::Target {
        self.0.as_ref().map_or(&[], |buffer| buffer)
    }
}

impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Values {}

impl Hash for Values {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changing_a_copy_leaves_the_others() {
        let first: Values = [Some(Name::new("pie")), None].into_iter().collect();
        let mut second = first.clone();
        second.swap(0, 1);
        assert_eq!((&first[0], &first[1], &second[0]), (&second[1], &None, &None));
        assert_eq!(first[0], Some(Name::new("pie")));
    }
}
