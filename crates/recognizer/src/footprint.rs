//! An estimate of the memory that a recognizer holds, from the sizes of its largest lists.

use behaviorc_events::Key;

use crate::chain::{Chain, Decider};
use crate::context::Host;
use crate::decisions::Instances;
use crate::engine::{Core, State};
use crate::moment::{Member, Moment, Passing};
use crate::reporter::Told;
use crate::search::{Group, Leader, Queue};
use crate::sketch::Entry;
use crate::step::{Thread, Track};
use crate::weighted::{Item, Open, Span, Step};

/// A track, with room for one thread or for four.
const TRACK: usize = size_of::<Track>() + 2 * size_of::<Thread>();

/// What an item costs in a map or two, and in an agenda.
const LISTING: usize = 96;

pub(crate) fn of(state: &State, host: &Host) -> usize {
    let told = state.reporter.told.values().flatten().map(|told| size_of::<Told>() + room(&told.members));
    let decided =
        instances(&state.decisions.instances) + room(&state.decisions.evictions) + room(&state.decisions.doubts);
    let core = match &state.core {
        Core::Chain(chain) => of_chain(chain),
        Core::Crowd(crowd) => crowd.parties.values().map(|party| LISTING + of_chain(&party.chain)).sum(),
        Core::Trees(explainer) => explainer.bytes(),
        Core::Watch(watch) => leader(&watch.leader),
        Core::Search(search, sketch) => {
            let solver = &search.court.judge.solver;
            let scratch = solver.chart.nodes.made() * TRACK + room(&solver.chart.edges) + leader(&solver.leader);
            let levels = sketch.iter().flat_map(|sketch| &sketch.levels);
            let sketched =
                levels.map(|level| level.entries.made().len() * (size_of::<Entry>() + LISTING) + leader(&level.leader));
            let buffers: usize = search.buffers.iter().map(room).sum();
            search.groups.made().iter().map(group).sum::<usize>() + buffers + scratch + sketched.sum::<usize>()
        }
    };
    core + state.recent.bytes()
        + decided
        + told.sum::<usize>()
        + host.answers.borrow().capacity() * size_of::<((usize, Key), bool)>()
}

fn room<T>(list: &Vec<T>) -> usize {
    list.capacity() * size_of::<T>()
}

fn instances(instances: &Instances) -> usize {
    room(&instances.list) + room(&instances.members)
}

fn queue(queue: &Queue) -> usize {
    size_of::<Queue>()
        + room(&queue.moments)
        + queue.arrivals.bytes()
        + (queue.resumed().len() + queue.shadows.0.made()) * TRACK
}

fn group(group: &Group) -> usize {
    size_of::<Group>() + LISTING + group.queues.iter().map(queue).sum::<usize>() + instances(&group.withheld)
}

fn leader(leader: &Leader) -> usize {
    let drafts = leader.drafts.made().iter();
    drafts
        .map(|draft| {
            LISTING + draft.rivals.made() * TRACK + draft.rivals.room() * size_of::<Track>() + room(&draft.members)
        })
        .sum()
}

fn of_chain(chain: &Chain) -> usize {
    let mut bytes = 0;
    for stage in &chain.stages {
        bytes += stage.waiting.as_ref().map_or(0, |waiting| waiting.capacity() * size_of::<Passing>());
        bytes += stage.claims.capacity() * size_of::<Moment>();
        bytes += match &stage.decider {
            Decider::Rules(own) => queue(own),
            Decider::Run(run) => {
                run.open.iter().chain(&run.closed).map(|sequence| room(&sequence.observations) + TRACK).sum()
            }
            Decider::Weighted(decoder) => {
                let members =
                    decoder.history.members.iter().map(|(_, members)| members.capacity() * size_of::<Member>());
                let open =
                    decoder.beam.iter().map(|hypothesis| 2 * hypothesis.situation.open.capacity() * size_of::<Open>());
                decoder.tracks.all.len() * TRACK
                    + decoder.waiting.capacity() * size_of::<Moment>()
                    + decoder.history.past.capacity() * size_of::<(Moment, Span)>()
                    + decoder.items.capacity() * size_of::<Item>()
                    + decoder.history.steps.capacity() * size_of::<Step>()
                    + members.chain(open).sum::<usize>()
            }
        };
    }
    bytes
}
