//! What there is in the restaurant, and what can be done to it.

/// Everything offers the same seven verbs.
pub const VERBS: [&str; 7] = ["pick_up", "put_down", "give", "inspect", "sit_on", "eat", "touch"];

pub(crate) const STARTERS: &[&str] = &["soup", "salad"];
pub(crate) const MAINS: &[&str] = &["steak", "salmon", "spaghetti", "lobster"];
pub(crate) const DESSERTS: &[&str] = &["pie", "cheesecake", "tart"];
pub(crate) const DRINKS: &[&str] = &["beer", "wine", "water", "coffee", "tea"];
pub(crate) const SEATS: &[&str] = &["chair", "stool"];
pub(crate) const PAPERS: &[&str] = &["menu", "bill", "tip"];
pub(crate) const ORNAMENTS: &[&str] = &["vase", "flower", "candle", "napkin", "fruit_bowl"];
pub(crate) const UTENSILS: &[&str] = &["pot", "pan", "knife", "bottle", "glass", "mop"];
pub(crate) const APPLIANCES: &[&str] =
    &["register", "stove", "microwave", "blender", "fridge", "dishwasher", "sink", "jukebox"];
pub(crate) const FURNITURE: &[&str] =
    &["table", "counter", "bar", "podium", "door", "trash", "plant", "painting", "lamp"];

/// The 47 kinds of object, by group.
pub const KINDS: [&[&str]; 10] =
    [STARTERS, MAINS, DESSERTS, DRINKS, SEATS, PAPERS, ORNAMENTS, UTENSILS, APPLIANCES, FURNITURE];

pub(crate) fn is_drink(kind: &str) -> bool {
    DRINKS.contains(&kind)
}

/// Whether it is food or drink, which a bite or a sip makes less of.
pub(crate) fn is_dish(kind: &str) -> bool {
    KINDS[..4].iter().any(|group| group.contains(&kind))
}

pub(crate) fn is_portable(kind: &str) -> bool {
    ![SEATS, APPLIANCES, FURNITURE].iter().any(|group| group.contains(&kind))
}

/// Where the chef or the bartender puts a dish.
pub(crate) fn pass_for(kind: &str) -> &'static str {
    if is_drink(kind) { "bar" } else { "counter" }
}
