//! Two-pass generalization, and how much it saves (Balint, section 4.3).

use behaviorc_events::{Key, Name};

use crate::{Abilities, Action, OBJECTS, Parameter, Term};

/// How much of some components a set of actions holds, inherited elements not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    /// The elements, in all.
    pub elements: usize,
    /// The actions and templates that hold any (Eq. 5, read as "more than 0").
    pub holders: usize,
}

/// What generalization did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reduction {
    /// The load before it.
    pub before: Load,
    /// The load after it.
    pub after: Load,
}

impl Reduction {
    /// Eq. 4: the share of elements that remains.
    pub fn partial(&self) -> f64 {
        share(self.after.elements, self.before.elements)
    }

    /// Eq. 6: the share of holders that remains.
    pub fn binary(&self) -> f64 {
        share(self.after.holders, self.before.holders)
    }
}

fn share(after: usize, before: usize) -> f64 {
    if before == 0 { 1.0 } else { after as f64 / before as f64 }
}

impl Abilities {
    /// How much of `components` is written out.
    pub fn load(&self, components: &[Name]) -> Load {
        let own = self
            .actions
            .values()
            .map(|action| components.iter().map(|component| self.own(action, component).len()).sum::<usize>());
        own.fold(Load::default(), |load, own| Load {
            elements: load.elements + own,
            holders: load.holders + usize::from(own > 0),
        })
    }

    /// Moves what all of a template's children share up to it, and then has each child inherit what it can.
    /// No runnable action gains or loses anything.
    pub fn generalize(&mut self, components: &[Name]) -> Reduction {
        let before = self.load(components);
        let downwards: Vec<Key> = self.taxonomy.top_down().map(Name::key).collect();
        for &parent in downwards.iter().rev() {
            components.iter().for_each(|component| self.gather(parent, component));
        }
        for child in downwards {
            // A term that moved up took its objects along.
            for component in components.iter().chain([&*OBJECTS]) {
                let action = &self.actions[&child];
                if self.parent(action).is_some_and(|parent| action.covers(parent, component)) {
                    self.actions[&child].heritage.components.insert(component.clone());
                }
            }
        }
        Reduction { before, after: self.load(components) }
    }

    /// The first pass, for one parent.
    fn gather(&mut self, key: Key, component: &Name) {
        let parent = &self.actions[&key];
        let children: Vec<&Action> =
            self.taxonomy.children(key).into_iter().filter_map(|child| self.get(child)).collect();
        // Children that recast the parent's roles have no one set of terms in common.
        let is_plain = |child: &&Action| child.heritage.renamed.is_empty() && child.covers(parent, component);
        let Some(first) = children.first().filter(|_| !parent.runnable && children.iter().all(is_plain)) else {
            return;
        };
        let mut shared: Vec<Term> = match *component == *OBJECTS {
            true => first.parameters.iter().map(|parameter| Term::Role(parameter.role.clone())).collect(),
            false => first.elements(component).iter().cloned().collect(),
        };
        shared.retain(|term| children.iter().all(|child| child.holds(component, term)));
        // Roles are numbered by type, so `guard#2` can only come after `guard#1`.
        let needed = shared
            .iter()
            .flat_map(Term::roles)
            .filter_map(|role| first.parameters.iter().position(|parameter| parameter.role == *role));
        let needed: Vec<usize> = needed.collect();
        let is_needed = |&(at, parameter): &(usize, &Parameter)| {
            needed.iter().any(|&later| later >= at && first.parameters[later].role.kind() == parameter.role.kind())
        };
        let gained: Vec<Parameter> =
            first.parameters.iter().enumerate().filter(is_needed).map(|(_, parameter)| parameter.clone()).collect();
        // Callers give a template its arguments by position, so one that is called keeps its parameters.
        if gained.iter().any(|parameter| parent.parameter(&parameter.role).is_none()) && self.is_called(&parent.name) {
            return;
        }
        let parent = &mut self.actions[&key];
        for Parameter { name, role, may_act } in gained {
            if parent.parameter(&role).is_none() {
                let numbered = (2..).map(|number| Name::verbatim(&format!("{name}_{number}")));
                let free = [name.clone()]
                    .into_iter()
                    .chain(numbered)
                    .find(|name| parent.parameters.iter().all(|other| other.name != *name));
                parent.parameters.extend(free.map(|name| Parameter { name, role, may_act }));
            }
        }
        if *component != *OBJECTS {
            parent.add(component, shared);
        }
    }

    fn is_called(&self, name: &Name) -> bool {
        let mut leaves =
            self.actions.values().filter_map(|action| action.behavior.as_ref()).flat_map(|behavior| behavior.leaves());
        leaves.any(|leaf| leaf.action.as_ref() == Some(name))
    }
}

impl Action {
    /// Unlike [`Self::elements`], this counts the acting agent among the objects.
    fn holds(&self, component: &Name, term: &Term) -> bool {
        if *component == *OBJECTS {
            self.parameter(term.head()).is_some()
        } else {
            self.elements(component).contains(term)
        }
    }
}
