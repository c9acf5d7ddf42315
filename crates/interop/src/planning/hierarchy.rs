//! HDDL's methods. A task is a selector of its methods, and a method is an action whose behavior is its subtasks.

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use behaviorc_taxonomy::{Abilities, Action, Behavior, Form, Node, Origin, Term, TooLarge};
use indexmap::IndexMap;
use petgraph::algo::toposort;
use petgraph::graphmap::DiGraphMap;

use super::formula::Scope;
use behaviorc_htn::lists::{Item, Source};

/// Adds each method, and gives each task its behavior.
pub(super) fn link(
    methods: Vec<(&Item, Action, Scope)>,
    domain: &Name,
    source: Source,
    abilities: &mut Abilities,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let mut ways = IndexMap::<Name, Vec<Node>>::new();
    let (mut ready, mut tasks) = (Vec::new(), Vec::new());
    for (section, mut method, scope) in methods {
        let mut call = |item: &Item| {
            let term = scope.term(item);
            let action = abilities.get(term.head()).map(|action| action.name.clone());
            if action.is_none() {
                let warning =
                    Diagnostic::warning(format!("no task or action is named `{}`", term.head())).at(source.place(item));
                diagnostics.push(warning.suggest(
                    term.head().as_str(),
                    abilities.actions.values().map(|action| action.name.as_str()),
                    "declare it",
                ));
            }
            Node { action, ..Node::leaf(term.head().clone(), term.arguments().to_vec()) }
        };
        let task = section.after(&[":task"]).map(&mut call);
        let arranged = arrange(section, source).and_then(|Arrangement { layers, orderings }| {
            let layers = layers.into_iter().map(|layer| layer.into_iter().map(&mut call).collect()).collect();
            let behavior = behavior(layers).map_err(|large| large.of(method.name.as_str()).at(method.place.clone()))?;
            Ok((behavior, orderings))
        });
        match arranged {
            Ok((behavior, orderings)) => {
                let head = task.as_ref().map_or(Vec::new(), |task| task.arguments.clone());
                method.origin = Origin::Planning(domain.clone(), Form::Method { head, orderings });
                method.behavior = Some(behavior);
                ready.push(method);
                tasks.push(task);
            }
            Err(error) => diagnostics.push(*error),
        }
    }
    for (method, call) in ready.into_iter().zip(tasks) {
        let way = call.as_ref().and_then(|call| {
            let task = abilities.definition(call)?;
            // A parameter that the task does not fill is any object of its type.
            let argument = |role: &Name| {
                let filled = task
                    .parameters
                    .iter()
                    .zip(&call.arguments)
                    .find(|(_, argument)| **argument == Term::Role(role.clone()));
                filled.map_or_else(
                    || Term::Word(Name::verbatim(role.kind_str())),
                    |(parameter, _)| Term::Role(parameter.role.clone()),
                )
            };
            Some((
                task.name.clone(),
                Node::leaf(
                    method.label.clone(),
                    method.parameters.iter().map(|parameter| argument(&parameter.role)).collect(),
                ),
            ))
        });
        let (label, place) = (method.label.clone(), method.place.clone());
        let name = abilities.add(method);
        if name != label {
            let warning = format!("something else is named `{label}`, so this method is called `{name}`");
            diagnostics.push(Diagnostic::warning(warning).at(place));
        }
        let action = Some(name);
        way.into_iter()
            .for_each(|(task, leaf)| ways.entry(task).or_default().push(Node { action: action.clone(), ..leaf }));
    }
    for (task, leaves) in ways {
        let (task, mut behavior) = (&mut abilities.actions[&task.key()], Behavior::default());
        match group("selector", leaves, &mut behavior) {
            Ok(()) => task.behavior = Some(behavior),
            Err(large) => diagnostics.push(large.of(task.name.as_str()).at(task.place.clone())),
        }
    }
}

/// A method's subtasks.
struct Arrangement<'a> {
    /// Each is in the layer after the last one that must come before it.
    layers: Vec<Vec<&'a Item>>,
    /// The method's own, with the subtasks numbered from layer to layer.
    orderings: Vec<(usize, usize)>,
}

fn arrange<'a>(method: &'a Item, source: Source) -> Result<Arrangement<'a>, Box<Diagnostic>> {
    let (listed, orderings) = source.subtasks(method)?;
    let mut order = DiGraphMap::<usize, ()>::new();
    (0..listed.len()).for_each(|subtask| _ = order.add_node(subtask));
    for &(earlier, later) in &orderings {
        order.add_edge(earlier, later, ());
    }
    let sorted = toposort(&order, None).map_err(|cycle| {
        source.error(
            listed[cycle.node_id()],
            "this subtask is ordered before itself",
            "take a constraint out of the cycle",
        )
    })?;
    let mut depths = vec![0; listed.len()];
    sorted.into_iter().for_each(|earlier| {
        order.neighbors(earlier).for_each(|later| depths[later] = depths[later].max(depths[earlier] + 1))
    });
    let mut layers = vec![Vec::new(); depths.iter().max().map_or(0, |deepest| deepest + 1)];
    let mut by_depth: Vec<usize> = (0..listed.len()).collect();
    by_depth.sort_by_key(|&subtask| depths[subtask]);
    let mut numbers = vec![0; listed.len()];
    for (number, subtask) in by_depth.into_iter().enumerate() {
        layers[depths[subtask]].push(listed[subtask]);
        numbers[subtask] = number;
    }
    let orderings = orderings.into_iter().map(|(earlier, later)| (numbers[earlier], numbers[later])).collect();
    Ok(Arrangement { layers, orderings })
}

fn behavior(mut layers: Vec<Vec<Node>>) -> Result<Behavior, TooLarge> {
    let mut behavior = Behavior::default();
    if let [only] = &mut layers[..] {
        group(if only.len() > 1 { "parallel" } else { "sequence" }, std::mem::take(only), &mut behavior)?;
        return Ok(behavior);
    }
    behavior.open(Name::new("sequence"))?;
    for mut layer in layers {
        if layer.len() == 1 { behavior.push(layer.remove(0))? } else { group("parallel", layer, &mut behavior)? }
    }
    behavior.close();
    Ok(behavior)
}

fn group(connector: &str, leaves: Vec<Node>, behavior: &mut Behavior) -> Result<(), TooLarge> {
    behavior.open(Name::new(connector))?;
    leaves.into_iter().try_for_each(|leaf| behavior.push(leaf))?;
    behavior.close();
    Ok(())
}
