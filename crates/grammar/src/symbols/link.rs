//! Works out which of the names in a pack stand for the same thing, by the rules that `resolve` keeps to.

use behaviorc_events::Key;
use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::walk::{Spelled, Usage, Walked};
use super::{Kind, Occurrence, Role, Symbol};

/// A name, and the set of names that it is one of.
type Target = (Space, Key);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Space {
    Rules,
    Classes,
    Guards,
    Actions,
    Scenes,
    Layers,
    /// The parameters that are this statement's alone.
    Parameters(usize),
    /// The other variables of this rule and its extensions, which it shares with whatever inlines it.
    Variables(Key),
    /// The labels of this rule.
    Labels(Key),
}

impl Space {
    fn of(kind: Kind) -> Self {
        match kind {
            Kind::Class => Self::Classes,
            Kind::Guard => Self::Guards,
            Kind::Action => Self::Actions,
            Kind::Scene => Self::Scenes,
            Kind::Layer => Self::Layers,
            Kind::Task | Kind::Fragment | Kind::Token | Kind::Variable | Kind::Label => Self::Rules,
        }
    }
}

pub(super) fn link(statements: &[Walked]) -> (Vec<Symbol>, Vec<Occurrence>) {
    let linker = Linker::new(statements);
    let (mut targets, mut found) = (IndexSet::<Target>::new(), Vec::new());
    for (statement, walked) in statements.iter().enumerate() {
        for spelled in &walked.names {
            if let Some(target) = linker.target(statement, spelled) {
                found.push((statement, spelled, targets.insert_full(target).0));
            }
        }
    }
    let shared = linker.shared(&targets);
    let (mut symbols, mut occurrences) = (IndexMap::<usize, Symbol>::new(), Vec::new());
    for (statement, spelled, target) in found {
        let entry = symbols.entry(shared.find(target));
        let role = match spelled.usage {
            Usage::Head(_) | Usage::Parameter | Usage::Label => Role::Defines,
            Usage::Extended => Role::Extends,
            _ => Role::Uses,
        };
        occurrences.push(Occurrence { symbol: entry.index(), statement, range: spelled.range.clone(), role });
        entry.or_insert_with(|| match (linker.heads.get(&targets[target]), targets[target].0) {
            (Some(&(kind, head)), _) => Symbol { name: statements[head].names[0].name.clone(), kind },
            (None, Space::Labels(_)) => Symbol { name: spelled.name.clone(), kind: Kind::Label },
            (None, _) => Symbol { name: spelled.name.clone(), kind: Kind::Variable },
        });
    }
    (symbols.into_values().collect(), occurrences)
}

struct Linker<'a> {
    statements: &'a [Walked],
    /// What each name is first defined as, and by which statement.
    heads: FxHashMap<Target, (Kind, usize)>,
    labels: FxHashSet<Target>,
}

impl<'a> Linker<'a> {
    fn new(statements: &'a [Walked]) -> Self {
        let mut linker = Self { statements, heads: FxHashMap::default(), labels: FxHashSet::default() };
        for (statement, walked) in statements.iter().enumerate() {
            for spelled in &walked.names {
                match spelled.usage {
                    Usage::Head(kind) => {
                        _ = linker.heads.entry((Space::of(kind), spelled.name.key())).or_insert((kind, statement))
                    }
                    Usage::Label => {
                        _ = linker.labels.insert((Space::Labels(linker.rule(statement)), spelled.name.key()))
                    }
                    _ => {}
                }
            }
        }
        linker
    }

    /// The name of a statement that spells some.
    fn rule(&self, statement: usize) -> Key {
        self.statements[statement].names[0].name.key()
    }

    fn is_inlined(&self, rule: Key) -> bool {
        matches!(self.heads.get(&(Space::Rules, rule)), Some((Kind::Token | Kind::Fragment, _)))
    }

    /// Whether `name`, in a statement's `count(…)`, could be a sub-task. It is a verb if the statement takes that.
    fn calls(&self, statement: usize, name: Key) -> bool {
        let has =
            |usage| self.statements[statement].names.iter().any(|own| own.usage == usage && own.name.key() == name);
        !self.is_inlined(name) && (has(Usage::Rule) || !has(Usage::Verb) && name != self.rule(statement))
    }

    /// `None` for a name that nothing defines, such as most verbs and values.
    fn target(&self, statement: usize, spelled: &Spelled) -> Option<Target> {
        let key = spelled.name.key();
        let label = (Space::Labels(self.rule(statement)), key);
        let spaces: &[Space] = match spelled.usage {
            Usage::Head(kind) => &[Space::of(kind)],
            Usage::Parameter | Usage::Variable => return Some(self.variable(statement, key)),
            Usage::Label => return Some(label),
            Usage::Ended if self.labels.contains(&label) => return Some(label),
            // An action that has a behavior is a task too.
            Usage::Extended | Usage::Rule | Usage::Ended => &[Space::Rules, Space::Actions],
            Usage::Verb => &[Space::Classes, Space::Actions],
            Usage::Value => &[Space::Classes],
            Usage::Guard => &[Space::Guards],
            Usage::Action => &[Space::Actions],
            Usage::Counted if !self.calls(statement, key) => &[Space::Classes, Space::Actions],
            Usage::Counted => &[Space::Rules, Space::Classes, Space::Actions],
            Usage::Unknown => &[Space::Rules, Space::Classes, Space::Guards, Space::Actions],
        };
        spaces.iter().map(|&space| (space, key)).find(|target| self.heads.contains_key(target))
    }

    fn variable(&self, statement: usize, key: Key) -> Target {
        let parameters =
            |own: usize| self.statements[own].names[1..].iter().take_while(|spelled| spelled.usage == Usage::Parameter);
        let rule = self.rule(statement);
        let base = self.heads.get(&(Space::Rules, rule)).map_or(statement, |&(_, base)| base);
        // An extension that lists no parameters has those of its rule.
        let lister = if parameters(statement).next().is_some() { statement } else { base };
        let is_listed = parameters(lister).any(|parameter| parameter.name.key() == key);
        // A task shares its parameters, under the names that it first gave them.
        if is_listed && (lister != base || self.is_inlined(rule)) {
            (Space::Parameters(lister), key)
        } else {
            (Space::Variables(rule), key)
        }
    }

    /// Joins the variables of one name, in each rule and in all that it inlines.
    fn shared(&self, targets: &IndexSet<Target>) -> UnionFind<usize> {
        let mut variables = FxHashMap::<Key, Vec<(Key, usize)>>::default();
        for (number, &(space, key)) in targets.iter().enumerate() {
            if let Space::Variables(rule) = space {
                variables.entry(rule).or_default().push((key, number));
            }
        }
        let mut inlined = FxHashMap::<Key, IndexSet<Key>>::default();
        for (statement, walked) in self.statements.iter().enumerate() {
            for spelled in &walked.names {
                if matches!(spelled.usage, Usage::Rule | Usage::Unknown) && self.is_inlined(spelled.name.key()) {
                    inlined.entry(self.rule(statement)).or_default().insert(spelled.name.key());
                }
            }
        }
        let mut sets = UnionFind::new(targets.len());
        for &rule in inlined.keys() {
            let (mut reached, mut next, mut firsts) = (IndexSet::from([rule]), 0, FxHashMap::default());
            while let Some(&own) = reached.get_index(next) {
                for &(key, number) in variables.get(&own).into_iter().flatten() {
                    sets.union(*firsts.entry(key).or_insert(number), number);
                }
                reached.extend(inlined.get(&own).into_iter().flatten());
                next += 1;
            }
        }
        sets
    }
}
