//! The narrative planner, after Kartal, Koenig and Guy: Monte Carlo tree search over conditions and assertions.

mod estimate;
mod ground;
mod logic;
mod predicates;
mod search;
mod setting;
mod twins;
mod world;

use std::fmt;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use behaviorc_taxonomy::{Abilities, Scene, Term};
use indexmap::IndexSet;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashSet;

use self::ground::Problem;
use self::search::{PlayOut, Search};
use self::setting::Setting;
use self::world::World;

/// After finding plans that it has so many times in a row, it looks for no more.
const MOST_REPEATS: usize = 50;

/// How to plan.
#[derive(Clone, Debug)]
pub struct Options {
    /// Fixes every choice.
    pub seed: u64,
    /// How many random play-outs may be made.
    pub budget: usize,
    /// How many different plans are wanted.
    pub plans: usize,
    /// The most steps in a play-out.
    pub depth: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { seed: 1, budget: 2_000, plans: 3, depth: 500 }
    }
}

/// An action, with an object for each of its parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// The action.
    pub action: Name,
    /// The objects.
    pub arguments: Vec<Name>,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Term::new(self.action.clone(), self.arguments.iter().cloned().map(Term::Word).collect()).fmt(f)
    }
}

/// What a search came to.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Different plans, shortest first. Each has been replayed, and has no step that it could do without.
    pub plans: Vec<Vec<Step>>,
    /// If there is none: the goals that the best play-out left unmet, or those that nothing can bring about.
    pub unmet: Vec<Term>,
    /// Whether those goals are sure to be out of reach, whatever the budget.
    pub impossible: bool,
    /// Whether it met every state that can be reached, and none has all the goals at once.
    pub is_exhausted: bool,
    /// How many actions the search told apart, once interchangeable ones were taken as one.
    pub choices: usize,
    /// How many play-outs it made.
    pub play_outs: usize,
    /// What in the files may not be what was meant.
    pub warnings: Vec<Diagnostic>,
}

/// Plans for `scene`. The taxonomy of `abilities` should have been generalized for conditions and assertions.
pub fn plan(abilities: &Abilities, scene: &Scene, options: &Options) -> Result<Outcome, Box<Diagnostic>> {
    let setting = Setting::new(abilities, scene)?;
    Ok(Outcome { warnings: predicates::slips(&setting), ..search_in_stages(&setting, options)? })
}

/// First without the spare twins, and then if need be with them.
fn search_in_stages(setting: &Setting, options: &Options) -> Result<Outcome, Box<Diagnostic>> {
    let spare = twins::spare(setting);
    if spare.is_empty() {
        return search(setting, &spare, options);
    }
    let first = search(setting, &spare, &Options { budget: options.budget.div_ceil(2), ..options.clone() })?;
    if !first.plans.is_empty() {
        return Ok(first);
    }
    let rest = Options { budget: options.budget - first.play_outs, ..options.clone() };
    let second = search(setting, &FxHashSet::default(), &rest)?;
    Ok(Outcome { play_outs: first.play_outs + second.play_outs, ..second })
}

fn search(setting: &Setting, left_out: &FxHashSet<&Name>, options: &Options) -> Result<Outcome, Box<Diagnostic>> {
    let problem = Problem::new(setting, left_out)?;
    let goals = |unmet: &[usize]| unmet.iter().map(|&goal| setting.scene.goals[goal].clone()).collect::<Vec<_>>();
    let mut outcome = Outcome { choices: problem.classes.len(), ..Outcome::default() };
    if !problem.out_of_reach.is_empty() {
        return Ok(Outcome { unmet: goals(&problem.out_of_reach), impossible: true, ..outcome });
    }
    let (mut search, mut dice) = (Search::new(&problem, options.depth), ChaCha8Rng::seed_from_u64(options.seed));
    let (mut plans, mut repeats) = (IndexSet::new(), 0);
    while outcome.play_outs < options.budget && plans.len() < options.plans && repeats < MOST_REPEATS {
        outcome.play_outs += 1;
        match search.play_out(&mut dice) {
            PlayOut::Nothing => {}
            PlayOut::Exhausted { is_proof } => {
                outcome.is_exhausted = is_proof;
                break;
            }
            PlayOut::Plan(operators) => {
                let plan: Option<Vec<Step>> = operators.into_iter().map(|own| problem.choose(own, &mut dice)).collect();
                let new = plan.filter(|plan| !plans.contains(plan) && play(setting, plan).is_ok());
                repeats = if new.is_some() { 0 } else { repeats + 1 };
                plans.extend(new);
            }
        }
    }
    if plans.is_empty() {
        outcome.unmet = goals(&search.unmet);
    }
    outcome.plans = plans.into_iter().collect();
    outcome.plans.sort_by_key(Vec::len);
    Ok(outcome)
}

/// Plays `plan` from the start of `scene`, by each action's own definition, and says where it fails if it does.
pub fn replay(abilities: &Abilities, scene: &Scene, plan: &[Step]) -> Result<(), String> {
    play(&Setting::new(abilities, scene).map_err(|error| error.message)?, plan)
}

fn play(setting: &Setting, plan: &[Step]) -> Result<(), String> {
    let (Setting { abilities, scene, .. }, mut world) = (setting, World::new(setting, false));
    let mut state = world.start();
    for step in plan {
        let action = abilities
            .get(&step.action)
            .filter(|action| action.runnable && action.parameters.len() == step.arguments.len());
        let action = action.ok_or_else(|| format!("`{step}` is not an action"))?;
        let bindings: Vec<_> = action
            .parameters
            .iter()
            .map(|parameter| parameter.role.clone())
            .zip(step.arguments.iter().cloned())
            .collect();
        let operator = world.operator(action, &bindings)?;
        let is_typed = action
            .parameters
            .iter()
            .zip(&step.arguments)
            .all(|(own, object)| setting.objects_of([&own.kind()]).contains(object));
        if !is_typed || !operator.condition.holds(&state) {
            return Err(format!("the conditions of `{step}` do not hold"));
        }
        state = operator.apply(&state);
    }
    for goal in &scene.goals {
        world.formula(goal, &[])?.holds(&state).then_some(()).ok_or_else(|| format!("`{goal}` is not met"))?;
    }
    Ok(())
}
