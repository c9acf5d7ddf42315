//! Who is who in one session, where a log gives a name and an id apart.

use behaviorc_events::{Event, Key, Name, field};
use rustc_hash::FxHashMap;

/// Knows each by their id, and shows them by the first name that they had: `Ann#17`. So namesakes stay apart, and one
/// who changes their name stays one.
#[derive(Clone)]
pub struct Roster<'a> {
    /// Each field that has a name, and the one that has its id.
    identities: &'a [(Name, Name)],
    by_id: FxHashMap<Key, Name>,
}

impl<'a> Roster<'a> {
    /// A roster with nobody on it. See [`Options::identities`](crate::Options::identities).
    pub fn new(identities: &'a [(Name, Name)]) -> Self {
        Self { identities, by_id: FxHashMap::default() }
    }

    /// Gives their identities to those whom `event` names.
    #[inline]
    pub fn identify(&mut self, event: &mut Event) {
        for (field, id) in self.identities {
            let Some(id) = event.get(id.key()) else { continue };
            let known = self.known_as(id, event.get(field.key()));
            let fields = event.fields_mut();
            match fields.iter_mut().find(|(name, _)| name == field) {
                Some((_, value)) => *value = known,
                None => fields.push((field.clone(), known)),
            }
        }
    }

    /// The same for an `object` whose `attributes` change.
    pub fn identify_object(&mut self, object: &mut Name, attributes: &[(Name, Name)]) {
        for (_, id) in self.identities.iter().filter(|(field, _)| *field == *field::OBJECT) {
            if let Some((_, id)) = attributes.iter().find(|(attribute, _)| attribute == id) {
                *object = self.known_as(id, Some(object));
            }
        }
    }

    /// One who first comes with no name is shown by their id. In lists, names and ids go together by their places.
    fn known_as(&mut self, id: &Name, name: Option<&Name>) -> Name {
        if let Some(ids) = id.members() {
            let names = name.map_or(&[][..], Name::each);
            let known: Vec<Name> = ids.iter().enumerate().map(|(at, id)| self.known_as(id, names.get(at))).collect();
            return Name::list(&format!("{known:?}"), known);
        }
        let spell = || match name {
            Some(name) => Name::new(&format!("{}#{}", without_number(name), id.as_str().replace('#', "_"))),
            None => id.clone(),
        };
        self.by_id.entry(id.key()).or_insert_with(spell).clone()
    }
}

/// The id takes the place of a number that the name has already, as `Ann#1234` does.
fn without_number(name: &Name) -> &str {
    let mut identity = name.as_str()[name.kind_str().len()..].bytes().skip(1);
    if identity.all(|byte| byte.is_ascii_digit()) { name.kind_str() } else { name.as_str() }
}
