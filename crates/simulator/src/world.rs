//! The objects, their state, and the log of what happens to them.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use crate::Happening;
use crate::catalog::{self, APPLIANCES, FURNITURE, ORNAMENTS, SEATS, UTENSILS};
use crate::record::{COLUMNS, row};

/// ChaCha gives the same numbers on every platform and in every version.
pub(crate) type Dice = rand_chacha::ChaCha8Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Player {
    Waitress,
    Customer,
}

impl Player {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Waitress => "waitress",
            Self::Customer => "customer",
        }
    }

    pub(crate) fn other(self) -> Self {
        match self {
            Self::Waitress => Self::Customer,
            Self::Customer => Self::Waitress,
        }
    }
}

/// An object's number.
pub(crate) type Thing = usize;

pub(crate) struct Object {
    pub kind: &'static str,
    /// What it lies on, or `none`.
    pub on: &'static str,
    pub holder: Option<Player>,
    /// The bites or sips left in a dish.
    pub portions: u32,
    pub shape: &'static str,
}

/// One of the seven verbs, with what it is done to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Deed {
    PickUp(Thing),
    PutDown(Thing, &'static str),
    Give(Thing),
    Inspect(Thing),
    SitOn(Thing),
    Eat(Thing),
    Touch(Thing),
}

pub(crate) struct World {
    pub dice: Dice,
    /// In tenths of a second.
    pub now: u32,
    pub objects: Vec<Object>,
    pub rows: Vec<[String; COLUMNS.len()]>,
    pub happenings: Vec<Happening>,
}

impl Object {
    /// Its attributes, as the log has them.
    pub(crate) fn state(&self) -> [(&'static str, &'static str); 3] {
        [("on", self.on), ("attached_to", self.holder.map_or("none", Player::name)), ("shape", self.shape)]
    }
}

impl World {
    pub(crate) fn new(dice: Dice) -> Self {
        let mut world = Self { dice, now: 0, objects: Vec::new(), rows: Vec::new(), happenings: Vec::new() };
        let stock = [
            (SEATS, "floor"),
            (FURNITURE, "floor"),
            (APPLIANCES, "counter"),
            (ORNAMENTS, "table"),
            (UTENSILS, "counter"),
            (&["menu"], "podium"),
        ];
        for (kinds, on) in stock {
            kinds.iter().for_each(|kind| _ = world.make(kind, on));
        }
        world
    }

    pub(crate) fn chance(&mut self, probability: f64) -> bool {
        self.dice.random_bool(probability)
    }

    pub(crate) fn one_of<T: Copy>(&mut self, options: &[T]) -> T {
        *options.choose(&mut self.dice).expect("the lists that players choose from are never empty")
    }

    /// The first object of a kind that the restaurant is stocked with.
    pub(crate) fn the(&self, kind: &str) -> Thing {
        self.objects.iter().position(|object| object.kind == kind).expect("the restaurant is stocked with one")
    }

    /// Any object that passes `test`.
    pub(crate) fn any(&mut self, test: impl Fn(&Object) -> bool) -> Option<Thing> {
        (0..self.objects.len()).filter(|&thing| test(&self.objects[thing])).choose(&mut self.dice)
    }

    pub(crate) fn make(&mut self, kind: &'static str, on: &'static str) -> Thing {
        let portions = if catalog::is_dish(kind) { self.dice.random_range(3..=8) } else { 0 };
        self.objects.push(Object { kind, on, holder: None, portions, shape: "whole" });
        let thing = self.objects.len() - 1;
        self.log_state(thing, &[("on", on), ("attached_to", "none"), ("shape", "whole")]);
        thing
    }

    pub(crate) fn can(&self, player: Player, deed: Deed) -> bool {
        match deed {
            Deed::PickUp(thing) => {
                self.objects[thing].holder != Some(player) && catalog::is_portable(self.objects[thing].kind)
            }
            Deed::PutDown(thing, _) | Deed::Give(thing) => self.objects[thing].holder == Some(player),
            Deed::Eat(thing) => self.objects[thing].shape != "empty",
            _ => true,
        }
    }

    pub(crate) fn say(&mut self, player: Player, text: &str, act: &str, task: &str) {
        self.log(&[("actor", player.name()), ("action", "say"), ("text", text), ("act", act), ("task", task)]);
        self.happen(
            "say",
            [("actor", player.name()), ("text", text), ("act", act)]
                .map(|(field, value)| (field.to_owned(), value.to_owned())),
        );
    }

    fn happen(&mut self, action: &str, fields: impl IntoIterator<Item = (String, String)>) {
        let fields = fields.into_iter().filter(|(_, value)| !value.is_empty()).collect();
        self.happenings.push(Happening { seconds: f64::from(self.now) / 10.0, action: action.to_owned(), fields });
    }

    /// Does `deed` and logs it, unless the state of the world rules it out.
    pub(crate) fn perform(&mut self, player: Player, deed: Deed, task: &str) -> bool {
        let (verb, thing) = match deed {
            Deed::PickUp(thing) => ("pick_up", thing),
            Deed::PutDown(thing, _) => ("put_down", thing),
            Deed::Give(thing) => ("give", thing),
            Deed::Inspect(thing) => ("inspect", thing),
            Deed::SitOn(thing) => ("sit_on", thing),
            Deed::Eat(thing) => ("eat", thing),
            Deed::Touch(thing) => ("touch", thing),
        };
        let Object { kind, on, holder, portions, shape } = self.objects[thing];
        let (new_on, new_holder) = match deed {
            _ if !self.can(player, deed) => return false,
            Deed::PickUp(_) => ("none", Some(player)),
            Deed::PutDown(_, place) => (place, None),
            Deed::Give(_) => ("none", Some(player.other())),
            _ => (on, holder),
        };
        let (portions, new_shape) = match deed {
            Deed::Eat(_) if portions > 0 => (portions - 1, if portions == 1 { "empty" } else { "bitten" }),
            Deed::Touch(_) if kind == "bill" && player == Player::Customer => (portions, "paid"),
            _ => (portions, shape),
        };
        let target = if matches!(deed, Deed::Give(_)) { player.other().name() } else { "" };
        self.log(&[
            ("actor", player.name()),
            ("action", verb),
            ("object", &self.name(thing)),
            ("target", target),
            ("task", task),
        ]);
        let changes = [
            ("on", new_on, new_on != on),
            ("attached_to", new_holder.map_or("none", Player::name), new_holder != holder),
            ("shape", new_shape, new_shape != shape),
        ];
        let old = std::mem::replace(
            &mut self.objects[thing],
            Object { kind, on: new_on, holder: new_holder, portions, shape: new_shape },
        );
        let states = [("pre", old.state()), ("post", self.objects[thing].state())];
        let states = states.into_iter().flat_map(|(when, state)| {
            state.map(|(attribute, value)| (format!("{when}.{attribute}"), value.to_owned()))
        });
        let who = [("actor", player.name().to_owned()), ("object", self.name(thing)), ("target", target.to_owned())];
        self.happen(verb, who.map(|(field, value)| (field.to_owned(), value)).into_iter().chain(states));
        self.log_state(
            thing,
            &changes.iter().filter(|change| change.2).map(|&(column, value, _)| (column, value)).collect::<Vec<_>>(),
        );
        true
    }

    fn log(&mut self, cells: &[(&str, &str)]) {
        let time = format!("{}.{}", self.now / 10, self.now % 10);
        self.rows.push(row(&[&[("time", time.as_str())], cells].concat()));
    }

    fn log_state(&mut self, thing: Thing, state: &[(&str, &str)]) {
        if !state.is_empty() {
            self.log(&[&[("object", self.name(thing).as_str())], state].concat());
        }
    }

    fn name(&self, thing: Thing) -> String {
        let kind = self.objects[thing].kind;
        format!("{kind}#{}", self.objects[..=thing].iter().filter(|object| object.kind == kind).count())
    }
}
