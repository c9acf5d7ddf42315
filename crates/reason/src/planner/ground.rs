//! Puts a scene's objects into the actions, once for each class of interchangeable ones, and drops what cannot help.

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use behaviorc_taxonomy::{ASSERTIONS, Action, CONDITIONS, Parameter, Term};
use indexmap::{IndexMap, IndexSet};
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashSet;

use super::Step;
use super::logic::{Formula, Operator, State};
use super::predicates;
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

/// The roles that an action's conditions and assertions mention, each with the objects that could fill it.
struct Filling<'a> {
    class: usize,
    roles: Vec<(&'a Name, Vec<Name>)>,
    /// For each number of roles, the conditions that can first be tested once so many are filled.
    conditions: Vec<Vec<&'a Term>>,
}

impl<'a> Filling<'a> {
    fn of(class: usize, action: &'a Action, setting: &Setting, left_out: &FxHashSet<&Name>) -> Self {
        let terms = |component: &Name| action.components.get(component).into_iter().flatten();
        let roles: IndexSet<&Name> = terms(&CONDITIONS).chain(terms(&ASSERTIONS)).flat_map(Term::roles).collect();
        let mut conditions = vec![Vec::new(); roles.len() + 1];
        for condition in terms(&CONDITIONS) {
            let last = condition.roles().into_iter().filter_map(|role| roles.get_index_of(role)).max();
            conditions[last.map_or(0, |last| last + 1)].push(condition);
        }
        let fillers = |role: &Name| {
            let objects = setting.objects_of([&Name::verbatim(role.kind_str())]);
            objects.into_iter().filter(|object| !left_out.contains(object)).cloned().collect()
        };
        Self { class, roles: roles.into_iter().map(|role| (role, fillers(role))).collect(), conditions }
    }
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
        let (bearing, mut tried) = (predicates::bearing_on_goals(setting), 0);
        for class in 0..problem.classes.len() {
            let action = problem.classes[class][0];
            if bearing.contains(&action.name) {
                let filling = Filling::of(class, action, setting, left_out);
                problem.fill(&filling, &mut Vec::new(), &mut tried).map_err(|cause| refusal(&cause, &action.place))?;
            }
        }
        problem.keep_reachable();
        problem.keep_relevant();
        Ok(problem)
    }

    /// Fills the next role in every way.
    fn fill(&mut self, filling: &Filling, bindings: &mut Vec<(Name, Name)>, tried: &mut usize) -> Result<(), String> {
        let (class, action) = (filling.class, self.classes[filling.class][0]);
        *tried += 1;
        if *tried > MOST_TRIED || self.operators.len() >= MOST_OPERATORS {
            return Err(format!("`{}` can be done in too many ways in this scene", action.name));
        }
        for condition in &filling.conditions[bindings.len()] {
            if self.world.formula(condition, bindings)? == Formula::FALSE {
                return Ok(());
            }
        }
        let Some((role, objects)) = filling.roles.get(bindings.len()) else {
            if self.classes[class].iter().any(|member| self.complete(member, bindings, |_| {}).is_some()) {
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
                self.fill(filling, bindings, tried)?;
                bindings.pop();
            }
        }
        Ok(())
    }

    /// `action` with these `bindings`, and with an object for each of its other parameters: the first that will do,
    /// in the order that `arrange` leaves them in.
    fn complete(&self, action: &Action, bindings: &Bindings, mut arrange: impl FnMut(&mut [&Name])) -> Option<Step> {
        let mut choices = Vec::new();
        for parameter in &action.parameters {
            let mut objects = match bindings.iter().find(|(role, _)| *role == parameter.role) {
                Some((_, object)) => vec![object],
                None => self.world.setting.objects_of([&parameter.kind()]).into_iter().collect(),
            };
            arrange(&mut objects);
            choices.push(objects);
        }
        let arguments = if is_dramatic(action) {
            distinct(&choices)?
        } else {
            choices.iter().map(|own| own.first().copied()).collect::<Option<_>>()?
        };
        Some(Step { action: action.name.clone(), arguments: arguments.into_iter().cloned().collect() })
    }

    /// One of the interchangeable actions that an operator stands for.
    pub(super) fn choose(&self, operator: usize, dice: &mut ChaCha8Rng) -> Option<Step> {
        let Grounded { class, bindings, .. } = &self.operators[operator];
        let steps: Vec<Step> = self.classes[*class]
            .iter()
            .filter_map(|member| self.complete(member, bindings, |objects| objects.shuffle(dice)))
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

/// A different object from each of `choices`, if that can be done: a matching, by augmenting paths.
fn distinct<'n>(choices: &[Vec<&'n Name>]) -> Option<Vec<&'n Name>> {
    fn place<'n>(
        role: usize,
        choices: &[Vec<&'n Name>],
        cast: &mut IndexMap<&'n Name, usize>,
        tried: &mut FxHashSet<&'n Name>,
    ) -> bool {
        for &object in &choices[role] {
            if tried.insert(object) && cast.get(object).copied().is_none_or(|other| place(other, choices, cast, tried))
            {
                cast.insert(object, role);
                return true;
            }
        }
        false
    }
    let mut cast = IndexMap::new();
    if !(0..choices.len()).all(|role| place(role, choices, &mut cast, &mut FxHashSet::default())) {
        return None;
    }
    cast.sort_by_key(|_, role| *role);
    Some(cast.into_keys().collect())
}
