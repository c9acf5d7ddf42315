//! A recognizer's state as plain data, in an order that does not depend on how it came about.
//!
//! The layout of every struct here, and of those that they hold, is version 2 of the format. A change to any of them
//! is a new version, with this one kept as `v1` keeps the first.

mod carry;
mod check;
mod game;

use std::fmt;

use behaviorc_events::{Key, Name, Time};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

pub(crate) use self::carry::{Carried, Carrier};
pub(crate) use self::game::{PackNames, SavedGame};
use crate::chain::{Chain, Crowd, Decider};
use crate::context::{Context, Host};
use crate::decisions::Decisions;
use crate::engine::{Core, State};
use crate::explain::Focus;
use crate::journal::Logged;
use crate::model::Model;
use crate::moment::{InstanceId, Passing, Stamp};
use crate::recent::Recent;
use crate::reporter::{Reporter, Told};
use crate::search::{Draft, Group, Search};
use crate::sketch::{Entry, Note, Sketch};
use crate::step::Reason;
use crate::symbols::{Symbols, Value, Values};
use crate::walk::Visitor;
use crate::watch::Watch;

/// What is wrong with the bytes of a saved recognizer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damage(pub(crate) &'static str);

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// One lane.
#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    /// The spelling of each value, by its number.
    pub names: Vec<Name>,
    /// The field in each slot of a row.
    pub slots: Vec<Key>,
    pub now: Time,
    pub events: usize,
    pub foreseen: Option<Passing>,
    pub recent: Recent,
    pub decisions: Decisions,
    pub host: SavedHost,
    pub core: SavedCore,
    /// The events that it has not done with.
    pub logged: Vec<Logged>,
    pub following: Option<Following>,
}

/// Whose goals a lane follows, and the time that those have reached.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Following {
    pub focus: Focus,
    pub at: Time,
}

/// What the host has been told, and what it has answered.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SavedHost {
    pub told: Vec<(usize, Told)>,
    pub reported: (usize, usize),
    pub due: Vec<InstanceId>,
    pub gone: Vec<(InstanceId, Reason)>,
    pub answers: Vec<((usize, Key), bool)>,
    pub unasked_before: usize,
    pub muted: Vec<InstanceId>,
    pub carried: usize,
    pub heard_until: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum SavedCore {
    /// Without a sketch, one is made from the groups.
    Search {
        count: usize,
        latest: usize,
        groups: Vec<Group>,
        sketch: Option<SavedSketch>,
    },
    Chain(Box<Chain>),
    Watch(Vec<Draft>),
    /// They are always grown again, from the journal.
    Trees,
    Crowd(Box<Crowd>),
}

impl SavedCore {
    fn chains(&mut self) -> Vec<&mut Chain> {
        match self {
            Self::Chain(chain) => vec![chain],
            Self::Crowd(crowd) => crowd.parties.values_mut().map(|party| &mut party.chain).collect(),
            Self::Search { .. } | Self::Watch(_) | Self::Trees => Vec::new(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedSketch {
    now: Stamp,
    levels: Vec<SavedLevel>,
}

#[derive(Serialize, Deserialize)]
struct SavedLevel {
    entries: Vec<Entry>,
    drafts: Vec<(Draft, Note)>,
}

impl Saved {
    pub(crate) fn of(state: &State, logged: Vec<Logged>, cx: Context) -> Self {
        let reporter = &state.reporter;
        let mut host = SavedHost {
            reported: reporter.reported,
            due: reporter.due.clone(),
            gone: reporter.gone.clone(),
            unasked_before: cx.host.unasked_before,
            muted: reporter.muted.iter().copied().collect(),
            carried: reporter.carried,
            heard_until: reporter.heard_until,
            ..SavedHost::default()
        };
        for (&first, told) in &reporter.told {
            host.told.extend(told.iter().map(|told| (first, told.clone())));
        }
        host.answers.extend(cx.host.answers.borrow().iter().map(|(&question, &answer)| (question, answer)));
        let core = match &state.core {
            Core::Chain(chain) => SavedCore::Chain(Chain::of(chain.stages.clone()).into()),
            Core::Crowd(crowd) => SavedCore::Crowd(crowd.clone()),
            Core::Trees(_) => SavedCore::Trees,
            Core::Watch(watch) => SavedCore::Watch(watch.drafts().into_iter().cloned().collect()),
            Core::Search(search, sketch) => {
                host.gone.extend(sketch.iter().flat_map(|sketch| &sketch.levels).flat_map(|level| &level.gone));
                SavedCore::Search {
                    count: search.count,
                    latest: search.latest,
                    groups: search.expanded_groups(),
                    sketch: sketch.as_deref().map(SavedSketch::of),
                }
            }
        };
        let (foreseen, decisions) = (state.foreseen.clone(), state.decisions.clone());
        let mut saved = Self {
            names: Vec::new(),
            slots: slots(cx),
            now: state.now,
            events: state.events,
            foreseen,
            recent: state.recent.clone(),
            decisions,
            host,
            core,
            logged,
            following: None,
        };
        saved.recent.drop_old(state.now);
        saved.tidy(cx.symbols);
        saved
    }

    /// Puts its lists in order, and numbers the values of `symbols` that it has in order of first use.
    pub(crate) fn tidy(&mut self, symbols: &Symbols) {
        let SavedHost { told, due, gone, muted, .. } = &mut self.host;
        muted.sort_unstable();
        told.sort_unstable_by_key(|(first, told)| (*first, told.task));
        due.sort_unstable();
        due.dedup();
        gone.sort_by_key(|&(id, _)| id);
        for stage in self.core.chains().into_iter().flat_map(|chain| &mut chain.stages) {
            if let Decider::Weighted(decoder) = &mut stage.decider {
                decoder.compact();
            }
        }
        let mut renaming =
            Renaming { symbols, names: Vec::new(), numbers: FxHashMap::default(), positions: FxHashSet::default() };
        self.walk(&mut renaming);
        renaming.positions.extend(self.logged.iter().map(|logged| logged.position));
        self.host.answers.retain(|((position, _), _)| renaming.positions.contains(position));
        self.host.answers.sort_unstable();
        self.names = renaming.names;
    }

    fn walk(&mut self, visitor: &mut impl Visitor) {
        visitor.beside_engine(&mut self.decisions, self.host.told.iter_mut().map(|(_, told)| told), &mut self.foreseen);
        match &mut self.core {
            SavedCore::Trees => {}
            SavedCore::Chain(_) | SavedCore::Crowd(_) => {
                self.core.chains().into_iter().for_each(|chain| visitor.chain(chain))
            }
            SavedCore::Watch(drafts) => drafts.iter_mut().for_each(|draft| visitor.draft(draft)),
            SavedCore::Search { groups, sketch, .. } => {
                groups.iter_mut().for_each(|group| visitor.group(group));
                for level in sketch.iter_mut().flat_map(|sketch| &mut sketch.levels) {
                    level.entries.iter_mut().for_each(|entry| visitor.moment(&mut entry.moment));
                    level.drafts.iter_mut().for_each(|(draft, _)| visitor.draft(draft));
                }
            }
        }
    }

    /// Checks it against `model`, and makes it live. Its answers go to `host`.
    pub(crate) fn open(mut self, lane: usize, model: &Model, host: &Host) -> Result<(Symbols, State), Damage> {
        let mut symbols = Symbols::default();
        for name in &self.names {
            symbols.add(name.clone());
        }
        let cx = model.context(lane, &symbols, host);
        if self.slots != slots(cx) {
            return Err(Damage("it was saved with a pack whose rules bind other fields"));
        }
        check::check(&mut self, cx)?;
        let SavedHost { told, reported, due, gone, answers, muted, carried, heard_until, .. } = self.host;
        host.answers.borrow_mut().extend(answers);
        let mut reporter = Reporter::default();
        (reporter.reported, reporter.due, reporter.gone) = (reported, due, gone);
        reporter.muted.extend(muted);
        (reporter.carried, reporter.heard_until) = (carried, heard_until);
        for (first, told) in told {
            reporter.told.entry(first).or_default().push(told);
        }
        for stage in self.core.chains().into_iter().flat_map(|chain| &mut chain.stages) {
            if let Decider::Rules(queue) = &mut stage.decider {
                queue.recount(stage.level, cx);
            }
        }
        let core = match self.core {
            SavedCore::Trees => return Err(Damage("it was saved by another engine")),
            SavedCore::Watch(drafts) => Core::Watch(Watch::restore(drafts, cx).into()),
            SavedCore::Chain(chain) => Core::Chain(chain),
            SavedCore::Crowd(mut crowd) => {
                crowd.index();
                Core::Crowd(crowd)
            }
            SavedCore::Search { count, latest, groups, sketch } => {
                let sketch = match sketch {
                    Some(sketch) => sketch.open(cx),
                    None => redraw(&groups, Stamp { time: self.now, position: self.events }, &mut reporter, cx),
                };
                let mut search = Search::default();
                (search.count, search.latest) = (count, latest);
                groups.into_iter().for_each(|group| search.restore(group, cx));
                Core::search(search, Some(sketch))
            }
        };
        let Self { decisions, recent, now, events, foreseen, .. } = self;
        Ok((symbols, State { core, decisions, reporter, recent, now, events, foreseen, reported_at: None }))
    }
}

pub(crate) fn slots(cx: Context) -> Vec<Key> {
    cx.grammar.lanes()[cx.plan.lane].slots.iter().map(|field| field.name().key()).collect()
}

impl SavedSketch {
    fn of(sketch: &Sketch) -> Self {
        let mut levels = Vec::new();
        for level in &sketch.levels {
            let mut entries: Vec<Entry> = level.entries.iter().map(|(_, entry)| entry.clone()).collect();
            entries.sort_unstable_by_key(|entry| entry.moment.position());
            let mut drafts: Vec<_> =
                level.leader.drafts.iter().map(|(id, draft)| (draft.clone(), level.notes[id as usize])).collect();
            drafts.sort_by_key(|(draft, _)| draft.recency());
            levels.push(SavedLevel { entries, drafts });
        }
        Self { now: sketch.now, levels }
    }

    fn open(self, cx: Context) -> Sketch {
        let mut sketch = Sketch::new(self.levels.len());
        sketch.now = self.now;
        for (level, saved) in sketch.levels.iter_mut().zip(self.levels) {
            level.restore(saved.entries, saved.drafts, self.now, cx);
        }
        sketch
    }
}

/// A sketch of what `groups` have yet to decide. The host is to hear of each instance that it knows and that this lacks.
fn redraw(groups: &[Group], now: Stamp, reporter: &mut Reporter, cx: Context) -> Sketch {
    let sketch = Sketch::of_groups(groups, now, cx);
    for id in reporter.ids().collect::<Vec<_>>() {
        reporter.gone.push((id, Reason::Revised));
        if !sketch.has(id.first, cx.task(id.task).level) {
            reporter.due.push(id);
        }
    }
    sketch
}

struct Renaming<'a> {
    symbols: &'a Symbols,
    names: Vec<Name>,
    /// By spelling, and whether that has an identity.
    numbers: FxHashMap<(&'a str, bool), Value>,
    /// The events about which an answer may yet be needed.
    positions: FxHashSet<usize>,
}

impl Visitor for Renaming<'_> {
    fn values(&mut self, values: &mut Values) {
        for value in values.iter_mut().flatten() {
            let name = self.symbols.get(*value);
            *value = *self.numbers.entry((name.as_str(), name.has_identity())).or_insert_with(|| {
                self.names.push(name.clone());
                Value::at(self.names.len() - 1)
            });
        }
    }

    fn note_position(&mut self, position: usize) {
        self.positions.insert(position);
    }
}
