//! Actions as an HDDL domain. What was read from HDDL is written as it was. Any other behavior becomes a task, and so
//! does each connector inside it.

use std::fmt::Write;

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::Name;
use behaviorc_taxonomy::{
    ANYTHING, ASSERTIONS, Abilities, Action, Behavior, CONDITIONS, Connector, Form, Node, Origin, Term,
};
use indexmap::{IndexMap, IndexSet};

use super::declarations;
use super::notation::{Notation, Space};
use crate::names::Identifiers;

/// A domain called `name`, unless it comes of one that has a name. What it cannot hold is added to `diagnostics`.
pub fn write(name: &str, abilities: &Abilities, diagnostics: &mut Vec<Diagnostic>) -> String {
    let mut notation = Notation::new(&abilities.domains);
    declarations::claim_names(abilities, &mut notation);
    // A problem names predicates more surely than it does actions, so they have first pick.
    for action in abilities.actions.values() {
        let roles: Vec<_> = action.parameters.iter().map(|own| (own.role.clone(), String::new())).collect();
        for component in [&*CONDITIONS, &*ASSERTIONS] {
            let terms = action.elements(component);
            notation.conjunction(terms.iter().filter(|term| term.head().as_str() != "sortof"), &roles);
        }
    }
    for action in abilities.actions.values() {
        notation.name(Space::Action, &action.name);
    }
    let [tasks, methods, actions] = [const { String::new() }; 3];
    let mut writer = Writer {
        abilities,
        notation,
        tasks,
        methods,
        actions,
        undefined: IndexMap::new(),
        widened: widened(abilities),
    };
    let tasks = abilities.actions.values().filter(|action| form(action) == Some(&Form::Task));
    let methods: IndexSet<&Name> = tasks.flat_map(|task| methods_of(task, abilities)).map(|own| &own.name).collect();
    for action in abilities.actions.values().filter(|action| !methods.contains(&action.name)) {
        writer.action(action);
    }

    let Writer { mut notation, tasks, methods, actions, undefined, .. } = writer;
    let name = if let [only] = &abilities.domains[..] { notation.spelling(&only.name) } else { name.to_owned() };
    let mut text = format!("(define (domain {})\n", Identifiers::new(&[]).fresh(&name));
    text += &declarations::write(abilities, &mut notation);
    diagnostics.extend(losses(abilities, &notation));
    let declaration = |((_, count), name): ((Name, usize), String)| {
        let parameters: Vec<String> = (1..=count).map(|at| format!("?x{at} - object")).collect();
        format!("\n  (:action {name} :parameters ({}))\n", parameters.join(" "))
    };
    let undefined: String = undefined.into_iter().map(declaration).collect();
    format!("{text}\n{tasks}{methods}{actions}{undefined})\n")
}

fn form(action: &Action) -> Option<&Form> {
    if let Origin::Planning(_, form) = &action.origin { Some(form) } else { None }
}

fn methods_of<'a>(task: &'a Action, abilities: &'a Abilities) -> impl Iterator<Item = &'a Action> {
    task.behavior.iter().flat_map(Behavior::leaves).filter_map(|leaf| abilities.definition(leaf))
}

/// Each action and role that a pack fills with an object of an unrelated type, as when a prisoner is cast as an agent.
/// In HDDL no object could fill such a role, so it must take any.
fn widened(abilities: &Abilities) -> IndexSet<(&Name, &Name)> {
    let mut widened = IndexSet::new();
    let callers = abilities.actions.values().filter(|caller| caller.origin == Origin::Own);
    for leaf in callers.filter_map(|caller| caller.behavior.as_ref()).flat_map(Behavior::leaves) {
        let Some(callee) = abilities.definition(leaf) else { continue };
        for (parameter, argument) in callee.parameters.iter().zip(&leaf.arguments) {
            let (wanted, given) = (parameter.role.kind(), argument.head().kind());
            let is_typed = matches!(argument, Term::Role(_)) || abilities.objects.get(given).is_some();
            let is_related = abilities.objects.is_within(given, wanted) || abilities.objects.is_within(wanted, given);
            if is_typed && !is_related && given != ANYTHING.key() {
                widened.insert((&callee.name, &parameter.role));
            }
        }
    }
    widened
}

/// A warning for each kind of thing that the domain does not keep.
fn losses(abilities: &Abilities, notation: &Notation) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let complex = || abilities.actions.values().filter(|action| action.behavior.is_some());
    if let Some(action) = complex().find(|action| !action.elements(&ASSERTIONS).is_empty()) {
        let message =
            format!("HDDL gives a task no effects, so what `{}` and its like assert is left out", action.name);
        warnings
            .push(Diagnostic::warning(message).at(action.place.clone()).hint("assert it in an action of the behavior"));
    }
    if let Some(action) = complex().find(|action| action.origin == Origin::Xml) {
        let warning = Diagnostic::warning("only the shape of these trees is exported, and not their nodes' attributes");
        warnings.push(warning.at(action.place.clone()).hint("HDDL has no counts, times or scripts"));
    }
    let connectors =
        complex().flat_map(|action| action.behavior.iter().flat_map(Behavior::nodes).map(move |node| (action, node)));
    let mut unknown =
        connectors.filter(|(_, node)| node.is_connector && Connector::like(&node.label) == Connector::Other);
    if let Some((action, node)) = unknown.next() {
        let warning =
            Diagnostic::warning(format!("HDDL has nothing like `{}`, so it and its like become sequences", node.label));
        warnings.push(warning.at(action.place.clone()).hint("write their methods by hand"));
    }
    for domain in &abilities.domains {
        if let Some(unread) = domain.unread.first() {
            let warning = Diagnostic::warning(format!("{} is not exported as it was", unread.what));
            warnings.push(warning.at(unread.place.clone()).hint("put it back by hand"));
        }
        if let Some(derived) = domain.derived.first() {
            let warning = Diagnostic::warning(format!("the axioms that derive `{derived}` and its like are left out"));
            warnings.push(warning.hint("put them back by hand"));
        }
    }
    let renamed = notation.written.iter().filter(|((_, name), spelled)| *name != Name::verbatim(spelled));
    let renamed: Vec<String> = renamed.map(|((_, name), spelled)| format!("`{name}` as `{spelled}`")).collect();
    if !renamed.is_empty() {
        let (count, some) = (counted(renamed.len(), "name"), renamed[..renamed.len().min(8)].join(", "));
        let warning = Diagnostic::warning(format!("{count} had to be written differently, such as {some}"));
        warnings
            .push(warning.hint("planners take only letters, digits, `_` and `-`, and some want no name used twice"));
    }
    warnings
}

struct Writer<'a> {
    abilities: &'a Abilities,
    notation: Notation<'a>,
    tasks: String,
    methods: String,
    actions: String,
    /// The name of each leaf that has no definition, by its label and its number of arguments.
    undefined: IndexMap<(Name, usize), String>,
    widened: IndexSet<(&'a Name, &'a Name)>,
}

/// The variables and the conditions of one action.
struct Frame<'a> {
    action: &'a Action,
    names: Identifiers,
    /// For each role, and each `?name` in its behavior: its variable, and that variable with its type.
    variables: Vec<(Name, String)>,
    typed: Vec<String>,
    conditions: Vec<Term>,
}

impl Frame<'_> {
    /// The first `count` variables, as arguments.
    fn arguments(&self, count: usize) -> String {
        self.variables[..count].iter().map(|(_, variable)| format!(" ?{variable}")).collect()
    }
}

/// One step of a method, and the variables that the method needs for arguments that are left open.
#[derive(Clone)]
struct Subtask {
    call: String,
    variables: Vec<String>,
}

/// How a method's subtasks are ordered.
enum Order<'a> {
    Total,
    Partial(&'a [(usize, usize)]),
}

impl Writer<'_> {
    fn frame<'a>(&mut self, action: &'a Action) -> Frame<'a> {
        let conditions = action.elements(&CONDITIONS).iter().cloned().collect();
        let mut frame =
            Frame { action, names: Identifiers::new(&[]), variables: Vec::new(), typed: Vec::new(), conditions };
        let arguments = action.behavior.iter().flat_map(Behavior::leaves).flat_map(|leaf| &leaf.arguments);
        let locals: IndexSet<&Name> = arguments.map(Term::head).filter(|word| word.as_str().starts_with('?')).collect();
        let own = action.parameters.iter().map(|own| (&own.role, own.name.as_str(), own.kind()));
        let locals = locals.into_iter().map(|local| (local, &local.as_str()[1..], ANYTHING.clone()));
        for (role, name, kind) in own.chain(locals) {
            let variable = frame.names.fresh(name);
            let mut kind = if self.widened.contains(&(&action.name, role)) { ANYTHING.clone() } else { kind };
            // `(sortof ?x - type)` says no more than the variable's type can.
            frame.conditions.retain(|condition| match condition.arguments() {
                [own, _, narrower] if condition.head().as_str() == "sortof" && own.head() == role => {
                    kind = narrower.head().clone();
                    false
                }
                _ => true,
            });
            frame.typed.push(format!("?{variable} - {}", self.notation.kind(&kind)));
            frame.variables.push((role.clone(), variable));
        }
        frame
    }

    fn action(&mut self, action: &Action) {
        let (mut frame, name) = (self.frame(action), self.notation.name(Space::Action, &action.name));
        if form(action) == Some(&Form::Task) {
            self.declare_task(&name, &frame.typed[..action.parameters.len()]);
            for method in methods_of(action, self.abilities) {
                self.method_as_read(&name, action, method);
            }
        } else if let Some(behavior) = &action.behavior {
            let mut pending = vec![(name, 0)];
            while let Some((name, at)) = pending.pop() {
                self.task(&name, behavior, at, &mut frame, &mut pending);
            }
        } else {
            let [precondition, effect] = [&*CONDITIONS, &*ASSERTIONS]
                .map(|component| self.notation.conjunction(action.elements(component).iter(), &frame.variables));
            _ = writeln!(self.actions, "\n  (:action {name}\n    :parameters ({})", frame.typed.join(" "));
            _ = writeln!(self.actions, "    :precondition {precondition}\n    :effect {effect})");
        }
    }

    fn declare_task(&mut self, name: &str, typed: &[String]) {
        _ = writeln!(self.tasks, "  (:task {name} :parameters ({}))", typed.join(" "));
    }

    fn method_as_read(&mut self, task_name: &str, task: &Action, method: &Action) {
        let (Some(Form::Method { head, orderings }), Some(behavior)) = (form(method), &method.behavior) else { return };
        let (mut frame, mut head) = (self.frame(method), head.clone());
        // unified-planning takes only variables in a head, so a constant there becomes one that must equal it.
        for (argument, parameter) in head.iter_mut().zip(&task.parameters) {
            if let Term::Word(constant) = argument.clone() {
                let variable = frame.names.fresh(constant.as_str());
                *argument = Term::Role(Name::verbatim(&format!("?{variable}")));
                frame.typed.push(format!("?{variable} - {}", self.notation.kind(&parameter.kind())));
                frame.variables.push((argument.head().clone(), variable));
                frame.conditions.push(Term::new(Name::new("="), vec![argument.clone(), Term::Word(constant)]));
            }
        }
        let arguments = |terms: &[Term], notation: &mut Notation| {
            terms.iter().map(|term| format!(" {}", notation.argument(term, &frame.variables))).collect::<String>()
        };
        let head = format!("({task_name}{})", arguments(&head, &mut self.notation));
        let mut subtasks = Vec::new();
        for leaf in behavior.leaves() {
            let name = self.notation.name(Space::Action, leaf.action.as_ref().unwrap_or(&leaf.label));
            let call = format!("({name}{})", arguments(&leaf.arguments, &mut self.notation));
            subtasks.push(Subtask { call, variables: Vec::new() });
        }
        let is_total = (1..subtasks.len()).all(|later| orderings.contains(&(later - 1, later)));
        let order = if is_total { Order::Total } else { Order::Partial(orderings) };
        let name = self.notation.name(Space::Action, &method.name);
        self.method(&name, &head, &frame, true, &subtasks, order);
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
        self.declare_task(name, &frame.typed[..count]);
        let own = Subtask { call: format!("({name}{})", frame.arguments(count)), variables: Vec::new() };
        let mut steps = Vec::new();
        for child in if node.is_connector { behavior.children(at).collect() } else { vec![at] } {
            if behavior.nodes()[child].is_connector {
                let part = self.notation.fresh(Space::Action, &format!("{}_part", frame.action.name));
                steps.push(Subtask { call: format!("({part}{})", frame.arguments(all)), variables: Vec::new() });
                pending.push((part, child));
            } else {
                steps.push(self.call(&behavior.nodes()[child], frame));
            }
        }
        let connector = if node.is_connector { Connector::like(&node.label) } else { Connector::Sequence };
        let ways = match connector {
            Connector::Selector => steps.into_iter().map(|step| vec![step]).collect(),
            Connector::Optional => vec![steps, Vec::new()],
            Connector::Repeat => vec![steps.clone(), [steps, vec![own.clone()]].concat()],
            _ => vec![steps],
        };
        for steps in ways {
            let order = if connector == Connector::Parallel { Order::Partial(&[]) } else { Order::Total };
            let method = self.notation.fresh(Space::Action, &format!("m_{name}"));
            self.method(&method, &own.call, frame, at == 0, &steps, order);
        }
    }

    /// It has the conditions of the frame's action if it `is_outermost`.
    fn method(&mut self, name: &str, head: &str, frame: &Frame, is_outermost: bool, steps: &[Subtask], order: Order) {
        let more = steps.iter().flat_map(|step| &step.variables);
        let parameters: Vec<&str> = frame.typed.iter().chain(more).map(String::as_str).collect();
        let text = &mut self.methods;
        _ = write!(text, "\n  (:method {name}\n    :parameters ({})\n    :task {head}", parameters.join(" "));
        let conditions = &frame.conditions;
        if is_outermost && !conditions.is_empty() {
            _ = write!(text, "\n    :precondition {}", self.notation.conjunction(conditions.iter(), &frame.variables));
        }
        let (keyword, orderings) = match order {
            Order::Total => (":ordered-subtasks", &[][..]),
            Order::Partial(orderings) => (":subtasks", orderings),
        };
        _ = write!(text, "\n    {keyword} (and");
        for (number, Subtask { call, .. }) in steps.iter().enumerate() {
            *text += &if orderings.is_empty() {
                format!("\n      {call}")
            } else {
                format!("\n      (step-{number} {call})")
            };
        }
        if !orderings.is_empty() {
            *text += ")\n    :ordering (and";
            for (earlier, later) in orderings {
                _ = write!(text, " (< step-{earlier} step-{later})");
            }
        }
        *text += "))\n";
    }

    /// An argument that names a type, or is `_`, is any object of that type or of the parameter's.
    fn call(&mut self, leaf: &Node, frame: &mut Frame) -> Subtask {
        let callee = self.abilities.definition(leaf);
        let (name, parameters): (String, Vec<(&str, Name)>) = match callee {
            Some(callee) => (
                self.notation.name(Space::Action, &callee.name),
                callee.parameters.iter().map(|own| (own.name.as_str(), own.kind())).collect(),
            ),
            None => {
                // An XML leaf's arguments are only the names of its ports.
                let count = if leaf.element.is_some() { 0 } else { leaf.arguments.len() };
                let entry = self.undefined.entry((leaf.label.clone(), count));
                let name = entry.or_insert_with(|| self.notation.fresh(Space::Action, leaf.label.as_str()));
                (name.clone(), vec![("any", ANYTHING.clone()); count])
            }
        };
        let (mut call, mut variables) = (format!("({name}"), Vec::new());
        for (at, (parameter, kind)) in parameters.iter().enumerate() {
            let given = leaf.arguments.get(at).filter(|_| leaf.arguments.len() == parameters.len());
            let given = given.map(Term::head).filter(|given| given.as_str() != "_");
            let is_type = |word: &Name| self.notation.written.contains_key(&(Space::Type, word.clone()));
            match (given, frame.variables.iter().find(|(role, _)| Some(role) == given)) {
                (_, Some((_, variable))) => _ = write!(call, " ?{variable}"),
                (Some(word), _) if !is_type(word) && *word != *ANYTHING => {
                    _ = write!(call, " {}", self.notation.constant(word, kind));
                }
                _ => {
                    let variable = frame.names.fresh(parameter);
                    variables.push(format!("?{variable} - {}", self.notation.kind(given.unwrap_or(kind))));
                    _ = write!(call, " ?{variable}");
                }
            }
        }
        Subtask { call: call + ")", variables }
    }
}
