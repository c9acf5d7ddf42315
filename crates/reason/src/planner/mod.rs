//! The narrative planner, after Kartal, Koenig and Guy: Monte Carlo tree search over conditions and assertions.

mod ground;
mod logic;
mod search;

use std::fmt;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use behaviorc_taxonomy::{Abilities, Scene, Term};
use indexmap::IndexSet;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use self::ground::Problem;
use self::logic::World;
use self::search::Search;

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
        Self { seed: 1, budget: 2_000, plans: 3, depth: 100 }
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
    /// How many actions the search told apart, once interchangeable ones were taken as one.
    pub choices: usize,
    /// How many play-outs it made.
    pub play_outs: usize,
}

/// Plans for `scene`. The taxonomy of `abilities` should have been generalized for conditions and assertions.
pub fn plan(abilities: &Abilities, scene: &Scene, options: &Options) -> Result<Outcome, Box<Diagnostic>> {
    let problem = Problem::new(abilities, scene)?;
    let goals = |unmet: Vec<usize>| unmet.into_iter().map(|goal| scene.goals[goal].clone()).collect::<Vec<_>>();
    let mut outcome =
        Outcome { unmet: goals(problem.out_of_reach.clone()), choices: problem.classes.len(), ..Outcome::default() };
    outcome.impossible = !outcome.unmet.is_empty();
    let (mut search, mut dice) = (Search::new(&problem, options.depth), ChaCha8Rng::seed_from_u64(options.seed));
    let mut plans = IndexSet::new();
    while !outcome.impossible && outcome.play_outs < options.budget && plans.len() < options.plans {
        outcome.play_outs += 1;
        let Some(operators) = search.play_out(&mut dice) else { continue };
        let plan: Option<Vec<Step>> =
            operators.into_iter().map(|operator| problem.choose(operator, &mut dice)).collect();
        plans.extend(plan.filter(|plan| plans.contains(plan) || replay(abilities, scene, plan).is_ok()));
    }
    if plans.is_empty() && !outcome.impossible {
        outcome.unmet = goals(search.unmet);
    }
    outcome.plans = plans.into_iter().collect();
    outcome.plans.sort_by_key(Vec::len);
    Ok(outcome)
}

/// Plays `plan` from the start of `scene`, by each action's own definition, and says where it fails if it does.
pub fn replay(abilities: &Abilities, scene: &Scene, plan: &[Step]) -> Result<(), String> {
    let mut world = World::new(abilities, scene, false);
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
        let is_typed = bindings.iter().all(|(role, object)| world.objects_of(role.kind()).contains(object));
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
