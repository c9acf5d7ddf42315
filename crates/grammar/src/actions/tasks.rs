//! Each behavior tree as a rule, so that the recognizer finds it in logs with no second definition.

use behaviorc_events::{Key, Name, field};
use behaviorc_taxonomy::{AGENT, ANYTHING, Abilities, Action, Behavior, Connector, Node, Term};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashMap;

use crate::syntax::ast::{Argument, Definition, Expr, ExprKind, Operand, Reference, Span, Test, TestKind, Word};

/// A rule for each runnable action that has a behavior with something in it.
pub(crate) fn tasks(abilities: &Abilities, spans: &FxHashMap<Key, Span>) -> Vec<Definition> {
    let is_task = |action: &&Action| {
        action.runnable && action.behavior.as_ref().is_some_and(|behavior| behavior.leaves().next().is_some())
    };
    let mut calls = DiGraphMap::<Key, ()>::new();
    for action in abilities.actions.values().filter(is_task) {
        calls.add_node(action.name.key());
        let callees = action.behavior.iter().flat_map(Behavior::leaves).filter_map(|leaf| abilities.definition(leaf));
        callees.filter(is_task).for_each(|callee| _ = calls.add_edge(action.name.key(), callee.name.key(), ()));
    }
    let cycles: FxHashMap<Key, usize> = kosaraju_scc(&calls)
        .into_iter()
        .enumerate()
        .flat_map(|(number, members)| members.into_iter().map(move |key| (key, number)))
        .collect();
    let rule = |action: &Action| {
        let writer = Writer { abilities, action, cycles: &cycles, span: spans[&action.name.key()] };
        let parameters = action.parameters.iter().map(|parameter| writer.word(&parameter.name)).collect();
        Some(Definition {
            name: writer.word(&action.name),
            parameters,
            limits: Vec::new(),
            body: writer.node(action.behavior.as_ref()?, 0),
            unless: Vec::new(),
            proviso: None,
        })
    };
    abilities.actions.values().filter(is_task).filter_map(rule).collect()
}

struct Writer<'a> {
    abilities: &'a Abilities,
    action: &'a Action,
    /// For each action that is a task, a number that it shares with those that it calls and is called by.
    cycles: &'a FxHashMap<Key, usize>,
    span: Span,
}

impl Writer<'_> {
    fn word(&self, name: &Name) -> Word {
        Word { name: name.clone(), quoted: name.as_str() != "_", span: self.span }
    }

    fn expr(&self, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span }
    }

    fn node(&self, behavior: &Behavior, at: usize) -> Expr {
        let node = &behavior.nodes()[at];
        if !node.is_connector {
            return self.leaf(node);
        }
        let children: Vec<Expr> = behavior.children(at).map(|child| self.node(behavior, child)).collect();
        let sequence =
            |children: Vec<Expr>| ExprKind::Sequence(children.into_iter().map(|child| (child, false)).collect());
        self.expr(match Connector::like(&node.label) {
            Connector::Selector if !children.is_empty() => ExprKind::Choice(children),
            Connector::Parallel => ExprKind::All(children),
            Connector::Optional => {
                ExprKind::Repeat { body: self.expr(sequence(children)).into(), min: 0, max: Some(1) }
            }
            Connector::Repeat => ExprKind::Repeat { body: self.expr(sequence(children)).into(), min: 1, max: None },
            _ => sequence(children),
        })
    }

    /// A sub-task, if its action is a task; otherwise an event. A task cannot contain itself, so there it is an event too.
    fn leaf(&self, leaf: &Node) -> Expr {
        let callee = self.abilities.definition(leaf);
        let arguments = if callee.is_none_or(|callee| callee.parameters.len() == leaf.arguments.len()) {
            &leaf.arguments[..]
        } else {
            &[]
        };
        if callee
            .and_then(|callee| self.cycles.get(&callee.name.key()))
            .is_some_and(|cycle| *cycle != self.cycles[&self.action.name.key()])
        {
            let arguments = arguments.iter().map(|argument| Argument::Operand(self.operand(argument))).collect();
            return self.expr(ExprKind::Reference(Reference {
                name: self.word(callee.map_or(&leaf.label, |callee| &callee.name)),
                arguments,
            }));
        }
        // Nothing says which fields hold the arguments of an action that is not defined.
        let given: Vec<_> = callee.iter().flat_map(|callee| &callee.parameters).zip(arguments).collect();
        let standard = [&*field::ACTOR, &*field::OBJECT, &*field::TARGET];
        let (named, rest): (Vec<_>, Vec<_>) =
            given.into_iter().partition(|(parameter, _)| parameter.acts() || standard.contains(&&parameter.name));
        let named: Vec<_> = named
            .into_iter()
            .map(|(parameter, argument)| (if parameter.acts() { standard[0] } else { &parameter.name }, argument))
            .collect();
        let free: Vec<&Name> =
            standard[1..].iter().copied().filter(|field| named.iter().all(|(taken, _)| taken != field)).collect();
        let event = |fields: &[&Name]| {
            let filled = rest
                .iter()
                .enumerate()
                .map(|(at, (parameter, argument))| (fields.get(at).copied().unwrap_or(&parameter.name), *argument));
            let mut tests: Vec<Test> =
                named.iter().copied().chain(filled).flat_map(|(field, argument)| self.tests(field, argument)).collect();
            // A runnable action is that verb alone, and not the actions below it.
            let below = callee
                .filter(|callee| callee.runnable)
                .into_iter()
                .flat_map(|callee| self.abilities.taxonomy.subtree(callee.name.key()).skip(1));
            let below: Vec<Operand> = below.map(|name| Operand::Value(self.word(name))).collect();
            tests.extend(
                (!below.is_empty()).then(|| Test { field: self.word(&field::ACTION), kind: TestKind::NoneOf(below) }),
            );
            self.expr(ExprKind::Event { verb: self.word(&leaf.label), tests })
        };
        match free[..] {
            [first, second] if !rest.is_empty() => {
                self.expr(ExprKind::Choice(vec![event(&[first, second]), event(&[second, first])]))
            }
            _ => event(&free),
        }
    }

    /// That `field` holds `argument`, and is of its type.
    fn tests(&self, field: &Name, argument: &Term) -> Vec<Test> {
        let kind = Name::verbatim(argument.head().kind_str());
        let is_any = kind == *AGENT || kind == *ANYTHING || kind.as_str() == "_";
        let own = Some(self.operand(argument)).filter(|_| matches!(argument, Term::Role(_)));
        let of_kind = (!is_any).then(|| Operand::Value(self.word(if own.is_some() { &kind } else { argument.head() })));
        own.into_iter()
            .chain(of_kind)
            .map(|operand| Test { field: self.word(field), kind: TestKind::OneOf(vec![operand]) })
            .collect()
    }

    fn operand(&self, argument: &Term) -> Operand {
        match self.action.parameter(argument.head()).filter(|_| matches!(argument, Term::Role(_))) {
            Some(parameter) => Operand::Variable(self.word(&parameter.name)),
            None if [&*AGENT, &*ANYTHING].contains(&argument.head()) => Operand::Value(self.word(&Name::new("_"))),
            None => Operand::Value(self.word(argument.head())),
        }
    }
}
