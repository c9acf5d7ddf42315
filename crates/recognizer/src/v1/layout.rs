//! The bytes of a version 1 [`Progress`], as plain data.
//!
//! `postcard` writes no names, so the order of the fields and variants here is the format, and must never change. A map
//! is a list of pairs. A *position* is an event's number in its session, from 0. Tasks, filters, automaton states, steps,
//! variables and guards go by their numbers in the grammar. Nothing here has been checked against one.
//!
//! Version 1 kept a chain of stages, one for each level. A stage decided the instances of its level, and passed an event
//! to the next once it knew the whole life of the instance that held it. So each stage is behind the one below.

use behaviorc_events::{Key, Name, Time};
use serde::Deserialize;

/// The values of a task's variables or parameters, by number; `None` for one that is unbound.
pub(super) type Values = Vec<Option<Name>>;

/// A place in [`Nodes::nodes`].
pub(super) type NodeId = u32;

/// All that a recognizer had made of its session.
#[derive(Deserialize)]
pub(super) struct Progress {
    /// One for each level, from the lowest.
    pub(super) stages: Vec<Stage>,
    /// What was final, since the host last called `forget`.
    pub(super) decisions: Decisions,
    /// What the host had been told.
    pub(super) reporter: Reporter,
    /// The latest time of any event or tick; `Time::MIN` before the first.
    pub(super) now: Time,
    /// How many events it had been given, which is the position of the next.
    pub(super) events: usize,
    /// Whether the session had been ended, with no event since. The stages are then as new.
    pub(super) has_ended: bool,
}

// Events, and the instances that hold them.

/// An action or an utterance.
#[derive(Deserialize)]
pub(super) struct Event {
    /// When it happened, never before the event ahead of it.
    pub(super) time: Time,
    /// The verb.
    pub(super) action: Name,
    /// Each field and its value, with the act and the `pre.` and `post.` fields filled in.
    pub(super) fields: Vec<(Name, Name)>,
}

/// An event, with what the levels below had made of it. Without weights, one that passed no filter has none.
#[derive(Deserialize)]
pub(super) struct Moment {
    /// The event's position.
    pub(super) position: usize,
    /// The event.
    pub(super) event: Event,
    /// The filters that it passed, in order.
    pub(super) filters: Vec<u32>,
    /// The union of those filters' bits.
    pub(super) filter_bits: u64,
    /// The outermost instance of a lower level that holds it.
    pub(super) root: Option<Root>,
    /// The guards that had been asked at this event.
    pub(super) answers: Vec<Answer>,
}

/// The host's answer to a guard.
#[derive(Deserialize)]
pub(super) struct Answer {
    /// The guard.
    pub(super) guard: usize,
    /// The values that it was asked about.
    pub(super) arguments: Vec<Name>,
    /// Whether it held.
    pub(super) held: bool,
}

/// Names an instance. The host knew it as `first * the number of tasks + task + 1`.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct InstanceId {
    /// The position of its first event, its sub-tasks' included.
    pub(super) first: usize,
    /// Its task.
    pub(super) task: u32,
}

/// Something that an instance owns.
#[derive(Clone, Copy, Deserialize)]
pub(super) enum Member {
    /// The event at this position.
    Event(usize),
    /// A sub-task.
    Child(InstanceId),
}

/// An instance as the levels above saw it.
#[derive(Deserialize)]
pub(super) struct Root {
    /// Which.
    pub(super) id: InstanceId,
    /// How far it reaches.
    pub(super) extent: Extent,
    /// Whether it had met its rule. Only one in [`Reporter::told`] can have failed to.
    pub(super) adoptable: bool,
}

/// How far an instance reaches.
#[derive(Deserialize)]
pub(super) struct Extent {
    /// How many events and sub-tasks it owns.
    pub(super) members: usize,
    /// The sum of the positions at which they start.
    pub(super) positions: u64,
    /// The position of its last event, its sub-tasks' included.
    pub(super) last: usize,
    /// The time of that event.
    pub(super) end: Time,
    /// The position by which it and all its sub-tasks had first finished.
    pub(super) finished_at: usize,
    /// Its events by depth: its own, its sub-tasks' own, and so on. The last count has all that are deeper.
    pub(super) tally: [u32; 8],
    /// Its parameters' values.
    pub(super) arguments: Values,
}

// What was final, and what the host knew.

/// What no later event could change.
#[derive(Deserialize)]
pub(super) struct Decisions {
    /// The instances of every level, in the order in which they became final.
    pub(super) instances: Vec<Settled>,
    /// The evictions, in that order too.
    pub(super) evictions: Vec<Eviction>,
}

/// A final instance, or one as it stood when it was reported.
#[derive(Deserialize)]
pub(super) struct Settled {
    /// Its id, extent and arguments.
    pub(super) root: Root,
    /// What it owns, in order.
    pub(super) members: Vec<Member>,
    /// For one that was reported while it could go on, its attempt at that time.
    pub(super) open: Option<Attempt>,
}

/// An instance that was closed early to bound memory. If it had finished, it is among the final instances too.
#[derive(Deserialize)]
pub(super) struct Eviction {
    /// Its task's name.
    pub(super) task: Name,
    /// The position at which it last took a step.
    pub(super) last_step: usize,
    /// Which. For one that owned nothing, `first` is `last_step`.
    pub(super) id: InstanceId,
}

/// What the host had been told.
#[derive(Deserialize)]
pub(super) struct Reporter {
    /// Each instance that had been reported and had had no final word, in order of id.
    pub(super) told: Vec<Told>,
    /// How many of [`Decisions::instances`], from the first, had been reported.
    pub(super) reported_instances: usize,
    /// How many of [`Decisions::evictions`], from the first, had been reported.
    pub(super) reported_evictions: usize,
    /// Up to 256 of the latest events since the last report, to tell why an instance in `told` was abandoned.
    pub(super) recent: Vec<Moment>,
}

/// An instance that is owed a final update.
#[derive(Deserialize)]
pub(super) struct Told {
    /// Which.
    pub(super) id: InstanceId,
    /// It, as last reported.
    pub(super) instance: Settled,
    /// The reason, if it had since been reported as provisionally abandoned.
    pub(super) abandoned: Option<Reason>,
}

/// Why an instance came to nothing.
#[derive(Clone, Copy, Deserialize)]
pub(super) enum Reason {
    /// Its `within` or `gap` ran out.
    TimedOut,
    /// An `unless` matched.
    Cancelled,
    /// An event came that a `!` step forbids.
    Forbidden,
    /// Too many instances were open, or it was open for too long.
    Evicted,
    /// Its events were read in another way.
    Revised,
    /// The session ended first.
    Ended,
}

// Instances in the making.

/// An instance that might yet finish or grow. It does not list its members: [`History`] does.
#[derive(Deserialize)]
pub(super) struct Attempt {
    /// Its task.
    pub(super) task: u32,
    /// Each way in which its steps fit its rule. With none it can go no further, and comes to `kept`.
    pub(super) threads: Vec<Thread>,
    /// The time of its first step, from which `within` counts.
    pub(super) began: Time,
    /// The position of its first event; `None` while it has taken only `&` steps.
    pub(super) first: Option<usize>,
    /// The position at which it, or a sub-task, last took a step.
    pub(super) touched: usize,
    /// All that it had taken.
    pub(super) taken: Extent,
    /// What it had taken when it last met its rule. Should it go no further, the rest is noise.
    pub(super) kept: Option<Extent>,
    /// What `kept` goes back to if an `unless` comes before its `finished_at`: one extent, or none.
    pub(super) fallback: Vec<Extent>,
    /// Whether it met its rule as it stood.
    pub(super) finished: bool,
    /// Whether an `unless` could still come before one of its sub-tasks finishes.
    pub(super) cancellable: bool,
}

/// One way of reading an attempt's steps against its rule.
#[derive(Deserialize)]
pub(super) struct Thread {
    /// Its automaton state; `None` once it has met its rule and can take no more steps.
    pub(super) state: Option<u32>,
    /// A bit for each `!` step whose event has happened since the last step.
    pub(super) broken: u64,
    /// The time from which `gap` counts; zero in a task with no `gap`.
    pub(super) active: Time,
    /// The variables' values. A sub-task's arguments are joined in only when it leaves `children`, or as `spent` says.
    pub(super) values: Values,
    /// The sub-tasks that had not ended, in order of their start.
    pub(super) children: Vec<Child>,
}

/// A parent's view of a running sub-task.
#[derive(Deserialize)]
pub(super) struct Child {
    /// Which.
    pub(super) id: InstanceId,
    /// How much was known of its future.
    pub(super) life: Life,
    /// Whether it had met its rule.
    pub(super) finished: bool,
    /// Its parameters' values.
    pub(super) arguments: Values,
    /// The parent's step that adopted it.
    pub(super) step: u32,
    /// A bit for each variable whose value in the thread already takes account of `arguments`.
    pub(super) spent: u64,
}

/// How much was known of a sub-task's future. An attempt of a stage's own level has only `Known` and `Over`.
#[derive(Clone, Copy, Deserialize)]
pub(super) enum Life {
    /// A lower stage had made it final, and its last event had yet to reach this one.
    Known,
    /// It was being searched for along with its parent, and could grow and change its arguments.
    Growing,
    /// Like `Growing`, but this thread had gone on as if it had ended.
    Stopped,
    /// It had ended.
    Over,
}

// The stages.

/// One level of the hierarchy.
#[derive(Deserialize)]
pub(super) struct Stage {
    /// The level, from 1.
    pub(super) level: usize,
    /// What decided its instances.
    pub(super) decider: Decider,
    /// The moments that it had been given and the next stage had not, with their roots from below. `None` at the top.
    pub(super) waiting: Option<Vec<Moment>>,
    /// The final instance of this level that took each member in `waiting`, by the member's first position; unordered.
    pub(super) claims: Vec<(usize, Root)>,
    /// The position after the last that it had been given.
    pub(super) seen: usize,
}

/// The engine of a stage.
#[derive(Deserialize)]
pub(super) enum Decider {
    /// `search`, at a level with no weights.
    Search(Box<Search>),
    /// `search`, at a level with weights.
    Weighted(Box<Decoder>),
    /// `run`. No pack or public call chose it for a live game.
    Run(Run),
}

/// The search at a level with no weights. It was given only the moments that mattered to its level or one above.
#[derive(Deserialize)]
pub(super) struct Search {
    /// Its hypotheses.
    pub(super) beam: Beam,
    /// If it looked ahead, the moments that the beam had yet to take.
    pub(super) waiting: Vec<Moment>,
    /// Every moment that it had been given, `waiting` included, while there were at most 24. Nothing was then final.
    pub(super) whole: Option<Vec<Moment>>,
}

/// The readings that a search was choosing among.
#[derive(Deserialize)]
pub(super) struct Beam {
    /// The `max_span` setting; `usize::MAX` at the top level.
    pub(super) max_span: usize,
    /// The attempts that the hypotheses share.
    pub(super) nodes: Nodes,
    /// The leading one has the most `credit`, then the least `noise`, and then comes first.
    pub(super) hypotheses: Vec<Hypothesis>,
    /// Who owns what, in each.
    pub(super) history: History,
    /// How many moments it had taken.
    pub(super) steps: usize,
    /// Whether it had ever had more hypotheses than the `beam` setting.
    pub(super) has_pruned: bool,
}

/// One reading of the moments so far.
#[derive(Deserialize)]
pub(super) struct Hypothesis {
    /// Its open attempts. Those above the stage's level were only guesses, which the later stages made afresh.
    pub(super) open: Vec<NodeId>,
    /// Its worth, which has meaning only beside that of the others.
    pub(super) standing: Standing,
    /// Breaks ties: of two hypotheses, lower in the one that owns the earliest event on which they differ.
    pub(super) noise: u64,
    /// Its place in the `links` of the history's last step, if there is a step.
    pub(super) link: usize,
}

/// The part that one attempt plays in a hypothesis, or the sum of those parts.
#[derive(Deserialize)]
pub(super) struct Standing {
    /// The score if every open attempt finishes: events at 8 depths; then, negated, instances, wasted steps, positions.
    pub(super) hope: [i64; 11],
    /// The score as one number, with partial credit for unfinished steps.
    pub(super) credit: i64,
    /// A digest of what the open attempts could go on to do.
    pub(super) future: u64,
    /// The same, for the attempts of the stage's own level.
    pub(super) own_future: u64,
    /// How many open attempts needed a sub-task that was not in sight.
    pub(super) doubts: i32,
}

/// An arena of attempts.
#[derive(Deserialize)]
pub(super) struct Nodes {
    /// The stage's level.
    pub(super) level: usize,
    /// The nodes. One that no hypothesis or step of the history names is garbage.
    pub(super) nodes: Vec<Node>,
    /// A cache, for each node, of what four kinds of change made of it, and at which `moment`.
    pub(super) memos: Vec<[(usize, Option<NodeId>); 4]>,
    /// A count of moments, which dates the memos.
    pub(super) moment: usize,
    /// No open attempt started before this position.
    pub(super) oldest: usize,
    /// What the stage searched.
    pub(super) scope: Scope,
    /// For each task, whether the stage also searched for a parent of it.
    pub(super) sought: Vec<bool>,
    /// In a stage that looked ahead, the sub-tasks in [`Search::waiting`].
    pub(super) foresight: Option<Foresight>,
    /// The places that could be used again.
    pub(super) free: Vec<NodeId>,
    /// The size at which garbage was next to be collected.
    pub(super) sweep_at: usize,
}

/// What a stage searched.
#[derive(Clone, Copy, Deserialize)]
pub(super) enum Scope {
    /// Its own level and all above, by every move.
    Thorough,
    /// The same, by only the moves that were likely to do best.
    Lean,
    /// Its own level, scored by weights.
    Weighted,
}

/// The sub-tasks that a stage had in sight.
#[derive(Deserialize)]
pub(super) struct Foresight {
    /// The task and the arguments of each, in order.
    pub(super) coming: Vec<(u32, Values)>,
    /// Whether no others would follow.
    pub(super) is_complete: bool,
}

/// An attempt as a search held it.
#[derive(Deserialize)]
pub(super) struct Node {
    /// The attempt.
    pub(super) attempt: Attempt,
    /// Attempts at other tasks from the same first event. The one that keeps the most members stands, or the earliest rule.
    pub(super) rivals: Vec<Attempt>,
    /// Its task's level.
    pub(super) level: usize,
    /// Whether nothing more could happen to it.
    pub(super) over: bool,
    /// Whether it was closed early, to bound memory.
    pub(super) evicted: bool,
    /// Whether the sub-tasks in sight could finish it, if its stage looked ahead for its task.
    pub(super) supported: Option<bool>,
    /// Its part in a hypothesis's worth.
    pub(super) standing: Standing,
    /// The events that it gained in the step that made it, by depth.
    pub(super) gain: [u32; 8],
}

/// Who owns what, among the instances of a stage's level that were not final.
#[derive(Deserialize)]
pub(super) struct History {
    /// The moments whose owner was not final, oldest first. They hold no events.
    pub(super) steps: Vec<Step>,
    /// What each such instance owned for good before those steps, by the position of its first event, in that order.
    pub(super) members: Vec<(usize, Vec<Member>)>,
}

/// What each hypothesis did at one moment.
#[derive(Deserialize)]
pub(super) struct Step {
    /// The moment's position.
    pub(super) position: usize,
    /// What could be taken there: the event, or a sub-task that starts with it.
    pub(super) offer: Option<Member>,
    /// One for each hypothesis of the time.
    pub(super) links: Vec<Link>,
    /// The attempts that ended there, in any of them.
    pub(super) retired: Vec<NodeId>,
}

/// What one hypothesis did at one moment.
#[derive(Deserialize)]
pub(super) struct Link {
    /// Its place in the `links` of the step before. It means nothing in the oldest step.
    pub(super) previous: usize,
    /// The instance of the stage's level that took the offer. Go by `first` alone, since a rival may stand in the end.
    pub(super) owner: Option<InstanceId>,
    /// Where the attempts that ended in this hypothesis start in [`Step::retired`].
    pub(super) retired_start: usize,
    /// The place after the last of them.
    pub(super) retired_end: usize,
}

// A level with weights.

/// The search at a level with weights. An *item* is an event or a sub-task that the level could take.
#[derive(Deserialize)]
pub(super) struct Decoder {
    /// The stage's level.
    pub(super) level: usize,
    /// The `max_span` setting; `usize::MAX` at the top level.
    pub(super) max_span: usize,
    /// The task of each class, if it has a rule: noise, the weights' classes, and then the level's other tasks.
    pub(super) tasks: Vec<Option<u32>>,
    /// The moments that waited for the items after them, and whether each is an item.
    pub(super) waiting: Vec<(Moment, bool)>,
    /// The recent items, which the features look back at, and then those in `waiting`.
    pub(super) items: Vec<Item>,
    /// The place in `items` of the first that was waiting.
    pub(super) next_item: usize,
    /// The time of the first event that it was given.
    pub(super) origin: Option<Time>,
    /// The attempts that the hypotheses share.
    pub(super) nodes: Nodes,
    /// Best first.
    pub(super) hypotheses: Vec<WeightedHypothesis>,
    /// Who owns what, in each.
    pub(super) history: History,
}

/// One reading of the items so far.
#[derive(Deserialize)]
pub(super) struct WeightedHypothesis {
    /// Its open instances, as the weights see them.
    pub(super) situation: Situation,
    /// The attempts that had taken only `&` steps.
    pub(super) observers: Vec<NodeId>,
    /// The attempts that had ended and were not yet in the history.
    pub(super) retired: Vec<NodeId>,
    /// Its score, less that of the best.
    pub(super) score: f32,
    /// Its place in the `links` of the history's last step, if there is a step.
    pub(super) link: usize,
}

/// The open instances of one hypothesis, and a little of its past.
#[derive(Deserialize)]
pub(super) struct Situation {
    /// Most recently active first.
    pub(super) open: Vec<Open>,
    /// A bit for each class that had been started, by its number modulo 128.
    pub(super) started: u128,
    /// How many items in a row had been noise.
    pub(super) noise: u32,
    /// How many items there had been.
    pub(super) items: u32,
}

/// An open instance, as the weights see it.
#[derive(Deserialize)]
pub(super) struct Open {
    /// Its class.
    pub(super) class: usize,
    /// Its node; `u32::MAX` if its attempt was over and only the features remembered it.
    pub(super) tag: NodeId,
    /// How many items it had taken.
    pub(super) length: u32,
    /// When the first began.
    pub(super) began: Time,
    /// The last.
    pub(super) last: Span,
    /// The number of the last, among all items.
    pub(super) last_item: u32,
    /// The token of the first.
    pub(super) first_token: u64,
    /// The token of the one before the last.
    pub(super) token_before_last: u64,
    /// Its tokens and its nouns, each as a Bloom filter.
    pub(super) seen: [u128; 2],
    /// A digest of its class and its items' numbers.
    pub(super) identity: Key,
}

/// An event or a sub-task, reduced to what the features need.
#[derive(Deserialize)]
pub(super) struct Item {
    /// What it is, and when.
    pub(super) span: Span,
    /// Its other features.
    pub(super) parts: Vec<u64>,
    /// The nouns of the events from it up to the next item.
    pub(super) background: Vec<u64>,
}

/// What an item is, and when.
#[derive(Deserialize)]
pub(super) struct Span {
    /// A digest of its verb and its token fields, or of its task.
    pub(super) token: u64,
    /// A digest of its verb, or of its task.
    pub(super) verb: u64,
    /// Its object's kind if it has one, and otherwise its token.
    pub(super) noun: u64,
    /// A digest of each link field's value; 0 for an empty one.
    pub(super) links: [u32; 6],
    /// The time of its first event.
    pub(super) start: Time,
    /// The time of its last.
    pub(super) end: Time,
}

// The `run` engine.

/// Orkin's RUN at one level.
#[derive(Deserialize)]
pub(super) struct Run {
    /// The stage's level.
    pub(super) level: usize,
    /// The `max_span` setting; `usize::MAX` at the top level.
    pub(super) max_span: usize,
    /// The paper's Open list, oldest first.
    pub(super) open: Vec<Sequence>,
    /// Its Closed list, oldest first.
    pub(super) closed: Vec<Sequence>,
}

/// Observations that spell a piece of some rule.
#[derive(Deserialize)]
pub(super) struct Sequence {
    /// The observations.
    pub(super) observations: Vec<Moment>,
    /// The rules that it is the beginning of, or the whole of.
    pub(super) beginnings: Vec<Attempt>,
    /// The rules that it is a later piece of.
    pub(super) pieces: Vec<Attempt>,
    /// Whether it had changed since salvage was last tried.
    pub(super) changed: bool,
}
