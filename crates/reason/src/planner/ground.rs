//! Puts a scene's objects into the actions, once for each class of interchangeable ones, and drops what cannot help.

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use behaviorc_taxonomy::{ASSERTIONS, Action, CONDITIONS, Parameter, Term};
use indexmap::{IndexMap, IndexSet};
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashSet;

use super::Step;
use super::logic::{Formula, Operator, State};
use super::setting::{Setting, refusal};
use super::world::{Bindings, World};

/// How many ways of filling roles may be tried, and how many may be kept.
const MOST_TRIED: usize = 5_000_000;
const MOST_OPERATORS: usize = 200_000;

pub(super) struct Problem<'a> {
    pub world: World<'a>,
    /// The actions that share their conditions and assertions, by the taxonomy.
    pub classes: Vec<Vec<&'a Action>>,
    pub operators: Vec<Grounded>,
    pub start: State,
    pub goals: Vec<Formula>,
    /// The goals that could not be met even if nothing were ever undone.
    pub out_of_reach: Vec<usize>,
}

pub(super) struct Grounded {
    pub operator: Operator,
    class: usize,
    /// The roles that the conditions and assertions mention.
    bindings: Vec<(Name, Name)>,
}

impl<'a> Problem<'a> {
    /// No action is given the objects that are `left_out`, though quantifiers still take them in.
    pub(super) fn new(setting: &'a Setting<'a>, left_out: &FxHashSet<&Name>) -> Result<Self, Box<Diagnostic>> {
        let components = [CONDITIONS.clone(), ASSERTIONS.clone()];
        let mut classes = IndexMap::<_, Vec<&Action>>::new();
        for &action in &setting.actions {
            let holder = crate::holder(setting.abilities, action, &components);
            classes.entry((&holder.name, is_dramatic(action))).or_default().push(action);
        }
        let mut world = World::new(setting, true);
        let goals = setting.scene.goals.iter().map(|goal| world.formula(goal, &[]));
        let goals = goals.collect::<Result<_, _>>().map_err(|cause| refusal(&cause, &setting.scene.place))?;
        let mut problem = Self {
            start: world.start(),
            world,
            classes: classes.into_values().collect(),
            operators: Vec::new(),
            goals,
            out_of_reach: Vec::new(),
        };
        let mut tried = 0;
        for class in 0..problem.classes.len() {
            let action = problem.classes[class][0];
            let mentioned: IndexSet<&Name> = action
                .components
                .iter()
                .filter(|(name, _)| components.contains(name))
                .flat_map(|(_, terms)| terms)
                .flat_map(Term::roles)
                .collect();
            let fillers = |role: &Name| {
                let objects = setting.objects_of([&Name::verbatim(role.kind_str())]);
                objects.into_iter().filter(|object| !left_out.contains(object)).cloned().collect()
            };
            let roles: Vec<(&Name, Vec<Name>)> = mentioned.into_iter().map(|role| (role, fillers(role))).collect();
            if !action.elements(&ASSERTIONS).is_empty() {
                problem
                    .fill(class, &roles, &mut Vec::new(), &mut tried)
                    .map_err(|cause| refusal(&cause, &action.place))?;
            }
        }
        problem.keep_reachable();
        problem.keep_relevant();
        Ok(problem)
    }

    /// Fills the next of `roles` in every way. A condition is tested as soon as its last role is filled.
    fn fill(
        &mut self,
        class: usize,
        roles: &[(&Name, Vec<Name>)],
        bindings: &mut Vec<(Name, Name)>,
        tried: &mut usize,
    ) -> Result<(), String> {
        let action = self.classes[class][0];
        *tried += 1;
        if *tried > MOST_TRIED || self.operators.len() >= MOST_OPERATORS {
            return Err(format!("`{}` can be done in too many ways in this scene", action.name));
        }
        let is_ready = |term: &&Term| {
            term.roles().iter().all(|role| bindings.iter().any(|(bound, _)| bound == *role))
                && bindings.last().is_none_or(|(last, _)| term.roles().contains(&last))
        };
        for condition in action.elements(&CONDITIONS).iter().filter(is_ready) {
            if self.world.formula(condition, bindings)? == Formula::FALSE {
                return Ok(());
            }
        }
        let Some((role, objects)) = roles.get(bindings.len()) else {
            if self.classes[class]
                .iter()
                .any(|member| self.complete(member, bindings, |objects| objects.first()).is_some())
            {
                self.operators.push(Grounded {
                    operator: self.world.operator(action, bindings)?,
                    class,
                    bindings: bindings.clone(),
                });
            }
            return Ok(());
        };
        for object in objects {
            if !is_dramatic(action) || bindings.iter().all(|(_, taken)| taken != object) {
                bindings.push(((*role).clone(), object.clone()));
                self.fill(class, roles, bindings, tried)?;
                bindings.pop();
            }
        }
        Ok(())
    }

    /// `action` with these `bindings`, and with `pick`'s choice for each of its other parameters.
    fn complete(
        &self,
        action: &Action,
        bindings: &Bindings,
        mut pick: impl FnMut(&[Name]) -> Option<&Name>,
    ) -> Option<Step> {
        let mut taken: Vec<Name> = bindings.iter().map(|(_, object)| object.clone()).collect();
        let argument = |parameter: &Parameter| {
            bindings.iter().find(|(bound, _)| *bound == parameter.role).map(|(_, object)| object.clone()).or_else(
                || {
                    let mut free: Vec<Name> =
                        self.world.setting.objects_of([&parameter.kind()]).into_iter().cloned().collect();
                    free.retain(|object| !is_dramatic(action) || !taken.contains(object));
                    pick(&free).cloned().inspect(|object| taken.push(object.clone()))
                },
            )
        };
        Some(Step {
            action: action.name.clone(),
            arguments: action.parameters.iter().map(argument).collect::<Option<_>>()?,
        })
    }

    /// One of the interchangeable actions that an operator stands for.
    pub(super) fn choose(&self, operator: usize, dice: &mut ChaCha8Rng) -> Option<Step> {
        let Grounded { class, bindings, .. } = &self.operators[operator];
        let steps: Vec<Step> = self.classes[*class]
            .iter()
            .filter_map(|member| self.complete(member, bindings, |objects| objects.choose(dice)))
            .collect();
        steps.choose(dice).cloned()
    }

    fn keep_reachable(&mut self) {
        let mut reached = FxHashSet::default();
        let can_hold = |formula: &Formula, reached: &FxHashSet<_>| {
            formula.holds_if(&|fact, value| self.start.has(fact) == value || reached.contains(&(fact, value)))
        };
        let mut known = usize::MAX;
        while std::mem::replace(&mut known, reached.len()) != reached.len() {
            for Grounded { operator, .. } in &self.operators {
                if can_hold(&operator.condition, &reached) {
                    let possible: Vec<_> = operator
                        .effects
                        .iter()
                        .filter(|(when, ..)| can_hold(when, &reached))
                        .map(|&(_, fact, value)| (fact, value))
                        .collect();
                    reached.extend(possible);
                }
            }
        }
        self.out_of_reach = (0..self.goals.len()).filter(|&goal| !can_hold(&self.goals[goal], &reached)).collect();
        self.operators.retain(|grounded| can_hold(&grounded.operator.condition, &reached));
    }

    fn keep_relevant(&mut self) {
        let mut wanted: FxHashSet<(usize, bool)> = self.goals.iter().flat_map(Formula::literals).collect();
        let helps = |operator: &Operator, wanted: &FxHashSet<_>| {
            operator.effects.iter().any(|&(_, fact, value)| wanted.contains(&(fact, value)))
        };
        let mut known = usize::MAX;
        while std::mem::replace(&mut known, wanted.len()) != wanted.len() {
            for Grounded { operator, .. } in &self.operators {
                if helps(operator, &wanted) {
                    wanted.extend(operator.condition.literals());
                    // An effect may need bringing about, or heading off.
                    wanted.extend(
                        operator
                            .effects
                            .iter()
                            .flat_map(|(when, ..)| when.literals())
                            .flat_map(|(fact, _)| [(fact, true), (fact, false)]),
                    );
                }
            }
        }
        self.operators.retain(|grounded| helps(&grounded.operator, &wanted));
    }
}

/// In a character's action, one object cannot fill two roles. PDDL's have no acting agent, and allow it.
fn is_dramatic(action: &Action) -> bool {
    action.parameters.iter().any(Parameter::acts)
}
