//! Actions as an HDDL domain. A behavior becomes a task, and so does each connector inside it.

use std::fmt::Write;

use behaviorc_events::Name;
use behaviorc_taxonomy::{ANYTHING, ASSERTIONS, Abilities, Action, Behavior, CONDITIONS, Connector, Node, Term};
use indexmap::{IndexMap, IndexSet};

use super::notation::Notation;
use crate::names::Identifiers;

/// A domain called `name`. HDDL gives a task no effects of its own, so a complex action's assertions are left out.
pub fn write(name: &str, abilities: &Abilities) -> String {
    let (tasks, methods, actions, undefined) = Default::default();
    let mut writer = Writer {
        abilities,
        notation: Notation::new(),
        names: Identifiers::new(&["and"]),
        tasks,
        methods,
        actions,
        undefined,
    };
    abilities.actions.values().for_each(|action| _ = writer.names.of(&action.name));
    abilities.actions.values().for_each(|action| writer.action(action));
    let Writer { mut notation, tasks, methods, actions, undefined, .. } = writer;
    let mut types = String::new();
    let mut next = 0;
    while let Some((kind, spelled)) =
        notation.kinds.get_index(next).map(|(kind, spelled)| (kind.clone(), spelled.clone()))
    {
        _ = write!(
            types,
            "\n    {spelled} - {}",
            notation.kind(abilities.objects.parent(kind.key()).unwrap_or(&ANYTHING))
        );
        next += 1;
    }
    let declared = |list: &IndexMap<(Name, usize), String>| {
        list.iter()
            .map(|((_, count), name)| {
                format!("\n    ({name}{})", (1..=*count).map(|at| format!(" ?x{at}")).collect::<String>())
            })
            .collect::<String>()
    };
    let constants = notation.constants.iter().map(|(name, kind)| format!("\n    {name} - {kind}")).collect();
    let mut text = format!("(define (domain {})\n", Identifiers::new(&[]).fresh(name).to_lowercase());
    let needs = [
        ("(when ", "conditional-effects"),
        ("(forall ", "universal-preconditions"),
        ("(exists ", "existential-preconditions"),
        ("(or ", "disjunctive-preconditions"),
        ("(= ", "equality"),
    ];
    let needs = needs.iter().filter(|(form, _)| actions.contains(form) || methods.contains(form));
    let needs: String = needs.map(|(_, requirement)| format!(" :{requirement}")).collect();
    _ = writeln!(text, "  (:requirements :hierarchy :typing :negative-preconditions :method-preconditions{needs})");
    for (section, body) in [
        ("types", types),
        ("constants", constants),
        ("predicates", declared(&notation.predicates)),
        ("functions", declared(&notation.functions)),
    ] {
        text.extend((!body.is_empty()).then(|| format!("  (:{section}{body})\n")));
    }
    let undefined: String = undefined.iter().map(|name| format!("\n  (:action {name} :parameters ())\n")).collect();
    format!("{text}\n{tasks}{methods}{actions}{undefined})\n")
}

struct Writer<'a> {
    abilities: &'a Abilities,
    notation: Notation,
    names: Identifiers,
    tasks: String,
    methods: String,
    actions: String,
    undefined: IndexSet<String>,
}

/// The variables of one action.
struct Frame<'a> {
    action: &'a Action,
    names: Identifiers,
    /// For each role, and each `?name` in its behavior: its variable, and that variable with its type.
    variables: Vec<(Name, String)>,
    typed: Vec<String>,
}

impl Frame<'_> {
    /// The first `count` variables, as arguments.
    fn arguments(&self, count: usize) -> String {
        self.variables[..count].iter().map(|(_, variable)| format!(" ?{variable}")).collect()
    }
}

impl Writer<'_> {
    fn action(&mut self, action: &Action) {
        let mut frame = Frame { action, names: Identifiers::new(&[]), variables: Vec::new(), typed: Vec::new() };
        let arguments =
            action.behavior.iter().flat_map(Behavior::leaves).flat_map(|leaf| &leaf.arguments).map(Term::head);
        let locals: IndexSet<&Name> = arguments.filter(|word| word.as_str().starts_with('?')).collect();
        let own =
            action.parameters.iter().map(|parameter| (&parameter.role, parameter.name.as_str(), parameter.kind()));
        for (role, name, kind) in
            own.chain(locals.into_iter().map(|local| (local, &local.as_str()[1..], ANYTHING.clone())))
        {
            let variable = frame.names.fresh(name).to_lowercase();
            frame.typed.push(format!("?{variable} - {}", self.notation.kind(&kind)));
            frame.variables.push((role.clone(), variable));
        }
        let name = self.names.of(&action.name).to_lowercase();
        let Some(behavior) = &action.behavior else {
            let [precondition, effect] = [&*CONDITIONS, &*ASSERTIONS]
                .map(|component| self.notation.conjunction(action.elements(component).iter(), &frame.variables));
            _ = writeln!(
                self.actions,
                "\n  (:action {name}\n    :parameters ({})\n    :precondition {precondition}\n    :effect {effect})",
                frame.typed.join(" ")
            );
            return;
        };
        let mut pending = vec![(name, 0)];
        while let Some((name, at)) = pending.pop() {
            self.task(&name, behavior, at, &mut frame, &mut pending);
        }
    }

    /// Writes the task for the node at `at`. Each connector among its children is left `pending`.
    fn task(
        &mut self,
        name: &str,
        behavior: &Behavior,
        at: usize,
        frame: &mut Frame,
        pending: &mut Vec<(String, usize)>,
    ) {
        let (node, all) = (&behavior.nodes()[at], frame.variables.len());
        let count = if at == 0 { frame.action.parameters.len() } else { all };
        _ = writeln!(self.tasks, "  (:task {name} :parameters ({}))", frame.typed[..count].join(" "));
        let own = format!("({name}{})", frame.arguments(count));
        let mut call = |child: usize| match &behavior.nodes()[child] {
            leaf if !leaf.is_connector => self.call(leaf, frame),
            _ => {
                pending.push((self.names.fresh(&format!("{}_part", frame.action.name)).to_lowercase(), child));
                (format!("({}{})", pending[pending.len() - 1].0, frame.arguments(all)), Vec::new())
            }
        };
        let steps: Vec<_> = if node.is_connector { behavior.children(at).map(call).collect() } else { vec![call(at)] };
        let connector = if node.is_connector { Connector::like(&node.label) } else { Connector::Sequence };
        let ways = match connector {
            Connector::Selector => steps.into_iter().map(|step| vec![step]).collect(),
            Connector::Optional => vec![steps, Vec::new()],
            Connector::Repeat => vec![steps.clone(), [steps, vec![(own.clone(), Vec::new())]].concat()],
            _ => vec![steps],
        };
        let conditions = frame.action.elements(&CONDITIONS);
        for steps in ways {
            let parameters: Vec<&str> =
                frame.typed.iter().chain(steps.iter().flat_map(|(_, more)| more)).map(String::as_str).collect();
            let method = self.names.fresh(&format!("m_{name}")).to_lowercase();
            _ = write!(
                self.methods,
                "\n  (:method {method}\n    :parameters ({})\n    :task {own}",
                parameters.join(" ")
            );
            if at == 0 && !conditions.is_empty() {
                _ = write!(
                    self.methods,
                    "\n    :precondition {}",
                    self.notation.conjunction(conditions.iter(), &frame.variables)
                );
            }
            let keyword = if connector == Connector::Parallel { ":subtasks" } else { ":ordered-subtasks" };
            _ = writeln!(
                self.methods,
                "\n    {keyword} (and{}))",
                steps.iter().map(|(call, _)| format!("\n      {call}")).collect::<String>()
            );
        }
    }

    /// A subtask, and the variables that its method needs for arguments that are left open.
    fn call(&mut self, leaf: &Node, frame: &mut Frame) -> (String, Vec<String>) {
        let Some(callee) = self.abilities.definition(leaf) else {
            let name = self.names.of(&leaf.label).to_lowercase();
            self.undefined.insert(name.clone());
            return (format!("({name})"), Vec::new());
        };
        let (mut text, mut more) = (format!("({}", self.names.of(&callee.name).to_lowercase()), Vec::new());
        for (at, parameter) in callee.parameters.iter().enumerate() {
            let given = leaf
                .arguments
                .get(at)
                .map(Term::head)
                .filter(|given| given.as_str() != "_" && leaf.arguments.len() == callee.parameters.len());
            let is_type =
                |word: &Name| *word == parameter.kind() || !self.abilities.objects.children(word.key()).is_empty();
            match (given, frame.variables.iter().find(|(role, _)| Some(role) == given)) {
                (_, Some((_, variable))) => _ = write!(text, " ?{variable}"),
                (Some(word), _) if !is_type(word) => {
                    _ = write!(text, " {}", self.notation.constant(word, &parameter.kind()))
                }
                _ => {
                    let variable = frame.names.fresh(parameter.name.as_str()).to_lowercase();
                    more.push(format!("?{variable} - {}", self.notation.kind(given.unwrap_or(&parameter.kind()))));
                    _ = write!(text, " ?{variable}");
                }
            }
        }
        (text + ")", more)
    }
}
