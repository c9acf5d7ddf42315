//! The tasks of an HDDL domain.
//!
//! A method's states are the sets of its subtasks that can have begun, and each ordering is a `then`.

use behaviorc_events::{Name, field};
use behaviorc_htn::lists::Source;
use behaviorc_htn::{self as htn, Compound, Subtask, Target};
use indexmap::IndexSet;

use super::Report;
use super::definitions::check_task_name;
use crate::filter::{Check, Filter, Scope, Test, Values};
use crate::syntax::ast::Word;
use crate::{
    Assumed, Automaton, Call, Condition, Edge, Field, Filters, Join, Marks, Method, Origin, Pattern, Shape, Span,
    State, Step, Task, TaskId, Variable, World, limits, liveness,
};

/// Adds the tasks of the program's HDDL files, if it has any, after those of its rules.
pub(super) fn add_tasks(tasks: &mut Vec<Task>, filters: &mut Filters, report: &mut Report) -> World {
    let program = report.program;
    let files = program.hddl.iter().map(|&file| &program.files[file]);
    let sources: Vec<Source> = files.map(|file| Source { file: &file.name, text: &file.text }).collect();
    let read = if sources.is_empty() { None } else { htn::read(&sources, report.diagnostics) };
    let Some((network, domain)) = read else { return World::default() };

    let world = World { objects: network.objects, ..World::default() };
    let mut builder = Builder { file: program.hddl[domain], first: tasks.len(), filters, world, edges: 0 };
    for compound in network.tasks {
        let word = Word { name: compound.name.clone(), quoted: false, span: builder.span(&compound.span) };
        check_task_name(&word, report);
        if tasks[..builder.first].iter().any(|task| task.name == word.name) {
            report.error(word.span, format!("`{}` is also the name of a rule", word.name), "rename one");
        }
        let was_too_large = builder.edges > limits::EDGES;
        tasks.push(builder.task(compound, TaskId(tasks.len() as u32), report));
        if builder.edges > limits::EDGES && !was_too_large {
            let hint = "many unordered subtasks multiply states; move some of them into a task of their own";
            report.error(word.span, format!("the automaton of `{}` is too large", word.name), hint);
        }
    }
    builder.world
}

struct Builder<'a> {
    /// The number of the domain's file.
    file: usize,
    /// The number of its first task.
    first: usize,
    filters: &'a mut Filters,
    world: World,
    /// How many have been made, in all of the domain's tasks.
    edges: usize,
}

impl Builder<'_> {
    fn span(&self, bytes: &std::ops::Range<usize>) -> Span {
        Span { file: self.file, start: bytes.start, end: bytes.end }
    }

    fn task(&mut self, compound: Compound, id: TaskId, report: &Report) -> Task {
        let parameters = compound.parameters.len();
        let variables = compound.methods.iter().map(|method| method.constants.len()).fold(parameters, usize::max);
        let can_be_empty = compound.methods.iter().any(|method| method.subtasks.is_empty());
        let (mut steps, mut spans, mut shapes, mut methods) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut automaton = Automaton { states: vec![State::default()] };
        for method in compound.methods {
            let (start, first_step) = (automaton.states.len() as u32, steps.len() as u32);
            for (number, subtask) in method.subtasks.iter().enumerate() {
                steps.push(self.step(subtask, number, &method));
                spans.push(self.span(&subtask.span));
            }
            shapes.push(Shape::All((first_step..steps.len() as u32).map(Shape::Step).collect()));
            let deferred =
                if can_be_empty { more_of_the_same(&method, id.index() - self.first, parameters) } else { 0 };
            self.add_states(&method.subtasks, deferred, (first_step, &steps), &mut automaton.states);
            methods.push(Method { start, demands: method.demands });
        }
        // The tools that follow a task without its methods start at state 0.
        for method in &methods {
            let Ok([all, own]) = automaton.states.get_disjoint_mut([0, method.start as usize]) else { continue };
            all.takes.extend(&own.takes);
            all.calls.extend(&own.calls);
        }
        for state in &mut automaton.states {
            state.takes.sort_by_key(|edge| edge.trigger);
            state.calls.sort_by_key(|edge| edge.trigger);
        }

        let mut names = compound.parameters;
        names.extend((parameters..variables).map(|number| Name::new(&format!("_{number}"))));
        let origin = Origin {
            shape: Shape::Choice(shapes),
            variables: names,
            steps: spans,
            absences: Vec::new(),
            unless: Vec::new(),
            limits: [None; 2],
            proviso: None,
        };
        let mut task = Task {
            name: compound.name,
            place: report.place(self.span(&compound.span)),
            level: 0,
            cycle: None,
            prior: 1.0,
            missing: None,
            methods: Some(methods),
            layer: 0,
            lane: 0,
            only_watches: false,
            parameters,
            variables,
            within: None,
            gap: None,
            unless: Vec::new(),
            absences: Vec::new(),
            lookbacks: Vec::new(),
            proviso: None,
            steps,
            automaton,
            origin,
        };
        liveness::survey(&mut task);
        task
    }

    /// `subtask` is at place `number` in `method`.
    fn step(&mut self, subtask: &Subtask, number: usize, method: &htn::Method) -> Step {
        let only = |name: &Name| Values::new(vec![name.clone()], vec![name.clone()]);
        let arguments =
            subtask.arguments.iter().map(|&variable| (Variable(variable as u8), &method.constants[variable]));
        let (criteria, guards, mut variables) = (Vec::new(), Vec::new(), 0);
        match &subtask.target {
            Target::Action { name, variety } => {
                self.world.varieties.insert(name.key(), *variety);
                self.world.arities.insert(name.key(), subtask.arguments.len());
                let mut filter = Filter { scope: Scope::Layer(0), verbs: Some(only(name)), tests: Vec::new() };
                let mut joins = Vec::new();
                for (position, (variable, constant)) in arguments.enumerate() {
                    let field = Field::Named(field::argument(position));
                    if let Some(constant) = constant {
                        filter.tests.push(Test { field, check: Check::In(only(constant)) });
                    } else {
                        joins.push(Join { source: field, slot: 0, condition: Condition::Equal(variable) });
                        variables |= variable.bit();
                    }
                }
                Step::Take(Pattern {
                    filter: self.filters.intern(filter),
                    joins,
                    criteria,
                    guards,
                    variables,
                    private: 0,
                })
            }
            Target::Task(task) => {
                let mut joins = Vec::new();
                for (slot, (variable, constant)) in arguments.enumerate() {
                    joins.push(Join { source: slot, slot, condition: Condition::Equal(variable) });
                    if let Some(constant) = constant {
                        joins.push(Join {
                            source: slot,
                            slot,
                            condition: Condition::OneOf(only(constant), Vec::new()),
                        });
                    }
                }
                // Its orderings alone say what waits for it, and not the variables that it shares.
                let task = TaskId((self.first + task) as u32);
                Step::Call(Call { task, joins, criteria, guards, variables, label: None, awaited_by: 1 << number })
            }
        }
    }

    /// Adds a method's states. Its subtasks are the `steps` from `first_step` on, and none that is `deferred` comes first.
    fn add_states(
        &mut self,
        subtasks: &[Subtask],
        deferred: u64,
        (first_step, steps): (u32, &[Step]),
        states: &mut Vec<State>,
    ) {
        let (start, mut begun_sets) = (states.len(), IndexSet::from([0_u64]));
        while let Some(&begun) = begun_sets.get_index(states.len() - start) {
            let mut state = State::default();
            if begun.count_ones() as usize == subtasks.len() {
                state.exits.push(0);
            }
            for (subtask, number) in subtasks.iter().zip(0..) {
                let barred = if begun == 0 { deferred } else { begun };
                if barred >> number & 1 == 1 || subtask.after & !begun != 0 || self.edges > limits::EDGES {
                    continue;
                }
                let (step, target) =
                    (first_step + number, (start + begun_sets.insert_full(begun | 1 << number).0) as u32);
                let (edges, trigger) = match &steps[step as usize] {
                    Step::Call(call) => (&mut state.calls, call.task.0),
                    Step::Take(pattern) => (&mut state.takes, pattern.filter.0),
                    Step::Observe(_) | Step::End(_) => continue,
                };
                let marks = Marks { then: subtask.after, ..Marks::default() };
                edges.push(Edge { trigger, step, target, ways: 1, marks, carried: 0, assumed: Assumed::default() });
                self.edges += 1;
            }
            states.push(state);
        }
    }
}

/// The bit of a subtask that is the method's own task again, unordered, as in "this goal, and any number of others".
///
/// Whichever goal begins first can be taken as the outermost, so such a subtask need never be the first to begin.
fn more_of_the_same(method: &htn::Method, task: usize, parameters: usize) -> u64 {
    let awaited = method.subtasks.iter().fold(0, |bits, subtask| bits | subtask.after);
    let is_same = |(number, subtask): &(usize, &Subtask)| {
        matches!(subtask.target, Target::Task(own) if own == task)
            && subtask.arguments.iter().copied().eq(0..parameters)
            && subtask.after == 0
            && awaited >> number & 1 == 0
    };
    method.subtasks.iter().enumerate().find(is_same).map_or(0, |(number, _)| 1 << number)
}
