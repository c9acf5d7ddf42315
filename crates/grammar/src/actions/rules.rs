//! Rules as actions, for tools that run behaviors and do not recognize them.
//!
//! What only restricts a match has no counterpart there, and is left out: `&`, `!`, `unless`, guards and time limits.

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Name, field};
use behaviorc_taxonomy::{AGENT, ANYTHING, Abilities, Action, Behavior, Node, Term, TooLarge};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::{Condition, FilterId, Grammar, Pattern, Shape, Step, Task, Variable};

/// Attributes and their values: the preconditions, and then the effects.
pub type StateChange = [Vec<(Name, Name)>; 2];

/// The pack's own actions, an action for each of its tasks, and a primitive one for each distinct pattern.
/// `lexicon` says what is known of the events that pass a filter, beyond what the rule tests.
pub fn of_rules(
    grammar: &Grammar,
    lexicon: &dyn Fn(FilterId) -> StateChange,
    diagnostics: &mut Vec<Diagnostic>,
) -> Abilities {
    let mut abilities = grammar.abilities().clone();
    let is_rule = |task: &&Task| grammar.abilities().get(&task.name).is_none_or(|action| action.behavior.is_none());
    let declare = |task: &Task| {
        let mut action = Action::new(task.name.clone(), task.place.clone());
        task.parameter_names().iter().for_each(|name| _ = action.add_parameter(name.clone(), &ANYTHING));
        if is_rule(&task) { abilities.add(action) } else { task.name.clone() }
    };
    let names = grammar.tasks().iter().map(declare).collect();
    let mut writer = Writer { grammar, lexicon, abilities, names, primitives: FxHashMap::default() };
    for (number, task) in grammar.tasks().iter().enumerate().filter(|(_, task)| is_rule(task)) {
        let mut behavior = Behavior::default();
        match writer.write(task, &task.origin.shape, &mut behavior) {
            Ok(()) => writer.abilities.actions[&writer.names[number].key()].behavior = Some(behavior),
            Err(large) => diagnostics.push(large.of(task.name.as_str()).at(task.place.clone())),
        }
    }
    if let Some(task) = grammar.tasks().iter().find(|task| rebinds(task)) {
        let warning =
            Diagnostic::warning(format!("`{}` rebinds a variable, but its export has one value for it", task.name));
        diagnostics.push(warning.at(task.place.clone()).hint("give the new value a variable of its own"));
    }
    writer.abilities
}

struct Writer<'a> {
    grammar: &'a Grammar,
    lexicon: &'a dyn Fn(FilterId) -> StateChange,
    abilities: Abilities,
    /// Each task's action.
    names: Vec<Name>,
    primitives: FxHashMap<(FilterId, Vec<Name>), Name>,
}

impl Writer<'_> {
    fn write(&mut self, task: &Task, shape: &Shape, behavior: &mut Behavior) -> Result<(), TooLarge> {
        let (connector, parts) = match shape {
            Shape::Step(step) => {
                return self.leaf(task, &task.steps[*step as usize]).map_or(Ok(()), |leaf| behavior.push(leaf));
            }
            Shape::Mark(_) => return Ok(()),
            Shape::Sequence(parts) => ("sequence", parts),
            Shape::Choice(parts) => ("selector", parts),
            Shape::All(parts) => ("parallel", parts),
            Shape::Repeat(body, 0, max @ (None | Some(1))) => {
                let decorators = &["ForceSuccess", "KeepRunningUntilFailure"][..if max.is_some() { 1 } else { 2 }];
                decorators.iter().try_for_each(|decorator| behavior.open(Name::new(decorator)))?;
                self.write(task, body, behavior)?;
                decorators.iter().for_each(|_| _ = behavior.close());
                return Ok(());
            }
            Shape::Repeat(body, min, max) => {
                let optional = std::iter::repeat_n(
                    Shape::Repeat(body.clone(), 0, max.map(|_| 1)),
                    max.map_or(1, |max| max - min) as usize,
                );
                return self.write(
                    task,
                    &Shape::Sequence(std::iter::repeat_n((**body).clone(), *min as usize).chain(optional).collect()),
                    behavior,
                );
            }
        };
        let mut acting: Vec<&Shape> = parts.iter().filter(|part| acts(task, part)).collect();
        if matches!(shape, Shape::Choice(_)) {
            // An alternative that may do nothing cannot fail, and none after it would ever be tried.
            acting.sort_by_key(|part| may_do_nothing(task, part));
        }
        let is_optional = matches!(shape, Shape::Choice(_)) && acting.len() < parts.len();
        let connectors: Vec<&str> = [("ForceSuccess", is_optional), (connector, acting.len() != 1)]
            .into_iter()
            .filter_map(|(name, needed)| needed.then_some(name))
            .collect();
        connectors.iter().try_for_each(|connector| behavior.open(Name::new(connector)))?;
        acting.into_iter().try_for_each(|part| self.write(task, part, behavior))?;
        connectors.iter().for_each(|_| _ = behavior.close());
        Ok(())
    }

    fn leaf(&mut self, task: &Task, step: &Step) -> Option<Node> {
        match step {
            Step::Take(pattern) => Some(self.event(task, pattern)),
            Step::Call(call) => {
                let argument = |at| {
                    call.joins
                        .iter()
                        .filter(|join| join.source == at)
                        .find_map(|join| argument(task, &join.condition, 0))
                };
                let arguments =
                    (0..self.grammar.task(call.task).parameters).map(|at| argument(at).unwrap_or_else(anything));
                Some(Node::call(&self.names[call.task.0 as usize], arguments.collect()))
            }
            Step::Observe(_) | Step::End(_) => None,
        }
    }

    fn event(&mut self, task: &Task, pattern: &Pattern) -> Node {
        let want = self.grammar.wanted_event(pattern, &[]);
        let fixed: Vec<(&Name, &Name)> =
            want.demands.iter().filter_map(|demand| Some((&demand.field, demand.value.as_ref()?))).collect();
        let mut state = (self.lexicon)(pattern.filter);
        for (list, prefix) in state.iter_mut().zip([field::PRE, field::POST]) {
            for (attribute, value) in fixed
                .iter()
                .filter_map(|(field, value)| Some((Name::verbatim(field.as_str().strip_prefix(prefix)?), *value)))
            {
                list.retain(|(known, _)| *known != attribute);
                list.push((attribute, value.clone()));
            }
        }
        let mut ports: IndexMap<Name, Term> =
            fixed.iter().map(|&(field, value)| (field.clone(), Term::Word(value.clone()))).collect();
        ports.extend(
            pattern.joins.iter().filter_map(|join| {
                Some((join.source.name().clone(), argument(task, &join.condition, pattern.private)?))
            }),
        );
        ports.retain(|field, _| !field.as_str().contains('.') && *field != *field::ACTION);
        if state.iter().any(|list| !list.is_empty()) {
            ports.entry(field::OBJECT.clone()).or_insert_with(anything);
        }
        let name = self.primitives.entry((pattern.filter, ports.keys().cloned().collect())).or_insert_with(|| {
            let telling = fixed
                .iter()
                .filter(|(field, _)| **field != *field::ACTOR && !field.as_str().contains('.'))
                .map(|(_, value)| value.as_str());
            let verb = if want.name.as_str() == "_" { "do" } else { want.name.as_str() };
            let mut action = Action::new(
                Name::verbatim(&[verb].into_iter().chain(telling.take(3)).collect::<Vec<_>>().join("_")),
                task.place.clone(),
            );
            for port in ports.keys() {
                let class = fixed
                    .iter()
                    .find(|(field, value)| *field == port && !self.grammar.classes().children(value.key()).is_empty());
                action.add_parameter(
                    port.clone(),
                    if *port == *field::ACTOR { &AGENT } else { class.map_or(&ANYTHING, |(_, class)| class) },
                );
            }
            action.add_state_change(&state[0], &state[1]);
            self.abilities.add(action)
        });
        Node::call(name, ports.into_values().collect())
    }
}

/// Whether `shape` has anything to do in it.
fn acts(task: &Task, shape: &Shape) -> bool {
    match shape {
        Shape::Step(step) => matches!(task.steps[*step as usize], Step::Take(_) | Step::Call(_)),
        Shape::Mark(_) | Shape::Repeat(_, _, Some(0)) => false,
        Shape::Sequence(parts) | Shape::Choice(parts) | Shape::All(parts) => parts.iter().any(|part| acts(task, part)),
        Shape::Repeat(body, ..) => acts(task, body),
    }
}

fn may_do_nothing(task: &Task, shape: &Shape) -> bool {
    match shape {
        Shape::Step(_) | Shape::Mark(_) => !acts(task, shape),
        Shape::Sequence(parts) | Shape::All(parts) => parts.iter().all(|part| may_do_nothing(task, part)),
        Shape::Choice(parts) => parts.iter().any(|part| may_do_nothing(task, part)),
        Shape::Repeat(body, least, _) => *least == 0 || may_do_nothing(task, body),
    }
}

/// Whether any step of `task` gives a variable a new value, with `->`.
fn rebinds(task: &Task) -> bool {
    task.steps.iter().any(|step| match step {
        Step::Take(pattern) => pattern.joins.iter().any(|join| matches!(join.condition, Condition::Rebind(_))),
        Step::Call(call) => call.joins.iter().any(|join| matches!(join.condition, Condition::Rebind(_))),
        Step::Observe(_) | Step::End(_) => false,
    })
}

fn anything() -> Term {
    Term::Word(Name::new("_"))
}

/// A parameter by its role, and any other variable as `?name`.
fn argument(task: &Task, condition: &Condition, private: u64) -> Option<Term> {
    let variable = |variable: Variable| match variable.index() {
        at if at < task.parameters => Term::Role(Name::new(&format!("{}#{}", *ANYTHING, at + 1))),
        at => Term::Word(Name::verbatim(&format!("?{}", task.origin.variables[at]))),
    };
    match condition {
        Condition::Equal(own) | Condition::Rebind(own) if own.bit() & private == 0 => Some(variable(*own)),
        Condition::OneOf(values, variables) if variables.is_empty() && values.written().len() == 1 => {
            values.written().first().cloned().map(Term::Word)
        }
        _ => None,
    }
}
