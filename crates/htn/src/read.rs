//! The text of a domain and of a problem, to a [`Network`].

use behaviorc_diagnostic::{Diagnostic, Place, counted};
use behaviorc_events::{Key, Name};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use crate::demands::Table;
use crate::facts::{Facts, Scope, TooMany, atoms};
use crate::lists::{Item, Source, parameters};
use crate::{Compound, Demands, Method, Network, Objects, Set, Subtask, Target, slips};

/// The most variables and constants, and the most subtasks, in one method.
const MOST: usize = 64;

type Checked<T> = Result<T, Box<Diagnostic>>;

/// The network in `sources`, which hold one domain and at most one problem, and the number of the domain's source.
pub fn read(sources: &[Source], diagnostics: &mut Vec<Diagnostic>) -> Option<(Network, usize)> {
    let parsed: Checked<Vec<Vec<Item>>> = sources.iter().map(|source| source.parse()).collect();
    let network = parsed.and_then(|parsed| {
        let (domain, problem) = definitions(sources, &parsed)?;
        let problem = problem.map(|(number, define)| (sources[number], define));
        slips::find((sources[domain.0], domain.1), problem, diagnostics);
        let reader = Reader::new(sources[domain.0], domain.1, problem, diagnostics)?;
        Ok((reader.network(), domain.0))
    });
    network.map_err(|error| diagnostics.push(*error)).ok()
}

/// A `define`, and the number of its source.
type Definition<'a> = (usize, &'a Item);

/// The domain, and the problem if there is one.
fn definitions<'a>(sources: &[Source], parsed: &'a [Vec<Item>]) -> Checked<(Definition<'a>, Option<Definition<'a>>)> {
    let (mut domain, mut problem) = (None, None);
    for (number, items) in parsed.iter().enumerate() {
        for item in items {
            let kind = item.rest().first().map_or("", Item::head);
            let slot = match (item.head(), kind) {
                ("define", "domain") => &mut domain,
                ("define", "problem") => &mut problem,
                _ => {
                    let hint =
                        "a file is one `(define (domain NAME) …)` or `(define (problem NAME) …)`; check the `)`s";
                    return Err(sources[number].error(item, "this is neither a domain nor a problem", hint));
                }
            };
            if let Some((other, first)) = slot.replace((number, item)) {
                let error = sources[number].error(item, format!("this pack has a second {kind}"), "keep one in it");
                return Err(error.see(sources[other].place(first), "the first").into());
            }
        }
    }
    let Some(domain) = domain else {
        let error = Diagnostic::error("this pack has no HDDL domain").hint("put the domain in the same folder");
        return Err(error.at(Place::file(sources.first().map_or("", |source| source.file))).into());
    };
    Ok((domain, problem))
}

struct Reader<'a, 'd> {
    source: Source<'a>,
    define: &'a Item,
    /// `None` with no problem.
    facts: Option<Facts>,
    tasks: IndexMap<Key, &'a Item>,
    actions: IndexMap<Key, &'a Item>,
    /// The predicates that actions or axioms decide.
    changing: FxHashSet<Key>,
    /// The first test of each of those, and of numbers, in a precondition that was left out for it.
    unchecked: IndexMap<Key, &'a Item>,
    diagnostics: &'d mut Vec<Diagnostic>,
}

/// A method, while it is being read.
#[derive(Default)]
struct Draft {
    scope: Scope,
    constants: Vec<Option<Name>>,
    demands: Demands,
    is_impossible: bool,
}

impl<'a, 'd> Reader<'a, 'd> {
    fn new(
        source: Source<'a>,
        define: &'a Item,
        problem: Option<(Source, &Item)>,
        diagnostics: &'d mut Vec<Diagnostic>,
    ) -> Checked<Self> {
        if let Some((problem_source, problem)) = problem
            && let Some(named) = problem.sections(":domain").flat_map(Item::rest).next()
            && let Some(own) = define.rest()[0].rest().first().filter(|own| own.key() != named.key())
        {
            let message = format!(
                "this problem is for the domain `{}`, but the pack's is `{}`",
                problem_source.name(named),
                source.name(own)
            );
            diagnostics.push(
                Diagnostic::warning(message).at(problem_source.place(named)).hint("check that they belong together"),
            );
        }
        let facts = problem.map(|problem| facts((source, define), problem)).transpose()?;
        if facts.is_none() {
            let warning =
                Diagnostic::warning("this domain has no problem beside it, so types and facts are not checked");
            diagnostics
                .push(warning.at(source.place(define)).hint("add one that has the `:objects` and their `:init`"));
        }
        let (tasks, actions, unchecked) = (IndexMap::new(), IndexMap::new(), IndexMap::new());
        let mut reader =
            Self { source, define, facts, tasks, actions, changing: FxHashSet::default(), unchecked, diagnostics };
        for section in &define.rest()[1..] {
            reader.declare(section)?;
        }
        if reader.tasks.is_empty() {
            return Err(source.error(
                define,
                "this domain has no `:task`",
                "a pack needs HDDL, with tasks and methods",
            ));
        }
        Ok(reader)
    }

    fn declare(&mut self, section: &'a Item) -> Checked<()> {
        let head = section.head();
        match head {
            ":task" | ":action" | ":method" => {}
            ":requirements" | ":types" | ":constants" | ":predicates" | ":functions" => return Ok(()),
            ":derived" => {
                self.changing.extend(section.rest().first().map(|atom| Key::of(atom.head())));
                return Ok(());
            }
            _ => {
                let hint = "a pack follows `:task`, `:method` and `:action`; take this out, or write it with those";
                return Err(self.source.error(section, format!("`{head}` cannot be recognized"), hint));
            }
        }
        let Some((title, rest)) = section.rest().split_first().filter(|(title, _)| title.is_name()) else {
            return Err(self.source.error(section, format!("this `{head}` has no name"), "its name comes first"));
        };
        let known: &[&str] = match head {
            ":task" => &[":parameters"],
            ":action" => &[":parameters", ":precondition", ":effect", ":effects"],
            _ => &[":parameters", ":task", ":precondition", ":constraints", ":ordering", ":order"],
        };
        for pair in rest.chunks(2) {
            let lists_subtasks = head == ":method" && Item::SUBTASKS.contains(&pair[0].text());
            if pair.len() < 2 || !known.contains(&pair[0].text()) && !lists_subtasks {
                let message = format!("this part of `{}` cannot be recognized", self.source.name(title));
                let hint = format!("a `{head}` has {}, each with one list; check the `)`s", known.join(", "));
                return Err(self.source.error(&pair[0], message, &hint));
            }
        }
        if head == ":method" {
            return Ok(());
        } else if self.tasks.contains_key(&title.key()) || self.actions.contains_key(&title.key()) {
            return Err(self.source.error(
                title,
                format!("`{}` is defined twice", self.source.name(title)),
                "rename one",
            ));
        }
        if head == ":task" { &mut self.tasks } else { &mut self.actions }.insert(title.key(), section);
        let mut effects = Vec::new();
        section.after(&[":effect", ":effects"]).inspect(|effect| atoms(effect, &mut effects));
        self.changing.extend(effects.iter().map(|atom| Key::of(atom.head())));
        Ok(())
    }

    fn network(mut self) -> Network {
        let mut tasks = Vec::new();
        for section in self.tasks.values() {
            let name = |(item, _): (&Item, _)| Name::verbatim(self.source.name(item).as_str().trim_start_matches('?'));
            let (title, parameters) = (&section.rest()[0], parameters(section).into_iter().map(name).collect());
            tasks.push(Compound {
                name: self.source.name(title),
                span: title.span.clone(),
                parameters,
                methods: Vec::new(),
            });
        }
        for section in self.define.sections(":method") {
            match self.method(section) {
                Ok((task, method)) => tasks[task].methods.extend(method),
                Err(error) => self.diagnostics.push(*error),
            }
        }
        if let Some((_, first)) = self.unchecked.first() {
            let names: IndexSet<String> = self.unchecked.values().map(|atom| format!("`{}`", atom.head())).collect();
            let names = names.into_iter().collect::<Vec<_>>().join(", ");
            let warning = Diagnostic::warning(format!("preconditions that test {names} are not checked"));
            let hint = "only those that no action or axiom changes are, and none that tests numbers";
            self.diagnostics.push(warning.at(self.source.place(first)).hint(hint));
        }
        let mut network = Network { tasks, objects: self.facts.map(|facts| facts.objects) };
        if network.objects.is_some() {
            network.narrow();
        }
        network
    }

    /// The number of its task; and the method, unless the facts rule it out.
    fn method(&mut self, section: &'a Item) -> Checked<(usize, Option<Method>)> {
        let source = self.source;
        let head = section.after(&[":task"]);
        let head = head.ok_or_else(|| source.error(section, "this method has no `:task`", "say which task it does"))?;
        let Some((task, _, &definition)) = self.tasks.get_full(&Key::of(head.head())) else {
            return Err(self.unknown(head, "task"));
        };
        self.check_arguments(head, definition)?;

        let mut draft = Draft::default();
        for (_, kind) in parameters(definition) {
            self.add_variable(None, kind, &mut draft);
        }
        for (name, kind) in parameters(section) {
            let variable = match head.rest().iter().position(|argument| argument.key() == name.key()) {
                Some(position) => position,
                None => self.add_variable(None, None, &mut draft),
            };
            self.restrict(variable, kind, &mut draft);
            draft.scope.push((name.key(), variable));
        }
        for (position, argument) in head.rest().iter().enumerate() {
            let variable = self.variable(argument, &mut draft)?;
            if variable != position && self.facts.is_some() {
                let rows = draft.demands.ranges[variable].members().map(|object| vec![object as u16; 2]);
                draft.demands.tables.push(Table::new(vec![position, variable], rows));
            }
        }

        let (calls, orderings) = source.subtasks(section)?;
        let subtasks: Checked<Vec<Subtask>> = calls.iter().map(|call| self.subtask(call, &mut draft)).collect();
        let mut subtasks = subtasks?;
        if subtasks.len() > MOST || draft.constants.len() > MOST {
            let message = format!("a method may have at most {MOST} subtasks, and {MOST} variables and constants");
            return Err(source.error(section, message, "move some into a task of their own"));
        }
        for (earlier, later) in orderings {
            subtasks[later].after |= 1 << earlier;
        }
        let mut done = 0_u64;
        for _ in &subtasks {
            let is_next = |at: &usize| done >> at & 1 == 0 && subtasks[*at].after & !done == 0;
            let cycle =
                || source.error(section, "a subtask is ordered before itself", "take a constraint out of the cycle");
            done |= 1 << (0..subtasks.len()).find(is_next).ok_or_else(cycle)?;
        }
        for keyword in [":precondition", ":constraints"] {
            self.require(section.after(&[keyword]), &draft.scope.clone(), &mut draft);
        }
        let Draft { constants, demands, is_impossible, .. } = draft;
        Ok((task, if is_impossible { None } else { Some(Method { constants, subtasks, demands }) }))
    }

    /// An action's types and preconditions become demands of the method, so that they count from its first step.
    fn subtask(&mut self, call: &Item, draft: &mut Draft) -> Checked<Subtask> {
        let key = Key::of(call.head());
        let Some(&definition) = self.tasks.get(&key).or(self.actions.get(&key)) else {
            return Err(self.unknown(call, "task or action"));
        };
        self.check_arguments(call, definition)?;
        let arguments: Vec<usize> =
            call.rest().iter().map(|item| self.variable(item, draft)).collect::<Checked<_>>()?;
        let (mut scope, mut variety) = (Scope::new(), 1.0);
        for ((name, kind), &variable) in parameters(definition).into_iter().zip(&arguments) {
            self.restrict(variable, kind, draft);
            variety *= self.facts.as_ref().map_or(1, |facts| facts.of_type(kind).len().max(1)) as f64;
            scope.push((name.key(), variable));
        }
        self.require(definition.after(&[":precondition"]), &scope, draft);
        let target = match self.tasks.get_index_of(&key) {
            Some(task) => Target::Task(task),
            None => Target::Action { name: self.source.name(&definition.rest()[0]), variety },
        };
        Ok(Subtask { target, arguments, after: 0, span: call.span.clone() })
    }

    fn require(&mut self, precondition: Option<&'a Item>, scope: &Scope, draft: &mut Draft) {
        let Some(facts) = &self.facts else { return };
        for formula in precondition.into_iter().flat_map(Item::conjuncts) {
            let mut undecided = Vec::new();
            atoms(formula, &mut undecided);
            let tests_numbers = |atom: &Item| !atom.rest().iter().all(|item| item.is_name() || item.text() == "-");
            undecided.retain(|atom| self.changing.contains(&Key::of(atom.head())) || tests_numbers(atom));
            for atom in &undecided {
                self.unchecked.entry(Key::of(atom.head())).or_insert(atom);
            }
            if !undecided.is_empty() {
                continue;
            }
            match facts.demand(formula, scope, &mut draft.demands) {
                Ok(can_hold) => draft.is_impossible |= !can_hold,
                Err(TooMany) => {
                    let warning =
                        Diagnostic::warning("this precondition has too many combinations, and is not checked");
                    self.diagnostics
                        .push(warning.at(self.source.place(formula)).hint("give its variables narrower types"));
                }
            }
        }
    }

    /// The variable that an argument names, or one that stands for its constant.
    fn variable(&self, argument: &Item, draft: &mut Draft) -> Checked<usize> {
        if let Some(&(_, variable)) = draft.scope.iter().rfind(|(name, _)| *name == argument.key()) {
            return Ok(variable);
        }
        let name = self.source.name(argument);
        let is_unknown = self.facts.as_ref().is_some_and(|facts| facts.constant(&name).is_empty());
        if !argument.is_name() || argument.text().starts_with('?') || is_unknown {
            let hint = "an argument is one of the method's `:parameters`, or of the domain's `:constants`";
            return Err(self.source.error(argument, "this argument is not declared", hint));
        }
        let known = draft.constants.iter().position(|constant| constant.as_ref() == Some(&name));
        Ok(known.unwrap_or_else(|| self.add_variable(Some(name), None, draft)))
    }

    fn add_variable(&self, constant: Option<Name>, kind: Option<&Item>, draft: &mut Draft) -> usize {
        if let Some(facts) = &self.facts {
            let range: Set = constant.as_ref().map_or_else(|| facts.of_type(kind), |name| facts.constant(name));
            draft.demands.ranges.push(range);
        }
        draft.constants.push(constant);
        draft.constants.len() - 1
    }

    fn restrict(&self, variable: usize, kind: Option<&Item>, draft: &mut Draft) {
        if let Some(facts) = &self.facts {
            draft.demands.ranges[variable].keep(&facts.of_type(kind));
        }
    }

    fn check_arguments(&self, call: &Item, definition: &Item) -> Checked<()> {
        let (wanted, given) = (parameters(definition).len(), call.rest().len());
        if wanted == given {
            return Ok(());
        }
        let message = format!("`{}` takes {}, not {given}", call.head(), counted(wanted, "argument"));
        let error = self.source.error(call, message, "give one for each parameter");
        Err(error.see(self.source.place(definition), "defined here").into())
    }

    fn unknown(&self, call: &Item, what: &str) -> Box<Diagnostic> {
        let error = Diagnostic::error(format!("no {what} is named `{}`", call.head())).at(self.source.place(call));
        let known = self.tasks.values().chain(self.actions.values()).map(|section| section.rest()[0].text());
        error.suggest(call.head(), known, "declare it").into()
    }
}

/// A problem's objects and `:init`. Its `:htn` and its `:goal` are what is to be inferred, and are never read.
fn facts(domain: (Source, &Item), (source, define): (Source, &Item)) -> Checked<Facts> {
    let mut facts = Facts::of_objects(domain, (source, define));
    if facts.objects.names().len() > Objects::MOST {
        let message = format!("this problem has more than {} objects", Objects::MOST);
        return Err(source.error(define, message, "without a problem, the domain takes any objects"));
    }
    for atom in define.sections(":init").flat_map(Item::rest).filter(|atom| !["=", "not"].contains(&atom.head())) {
        facts.add(atom).map_err(|item| source.error(item, "this is no object", "declare it under `:objects`"))?;
    }
    Ok(facts)
}
