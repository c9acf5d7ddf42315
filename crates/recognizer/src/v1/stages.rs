//! The first format's stages, as one group of the search or as a chain.

use std::collections::{BTreeMap, BTreeSet};

use behaviorc_grammar::TaskId;

use super::convert::{self, Converter};
use super::{DAMAGED, layout};
use crate::chain::{Chain, Claim, Decider, Stage, queued};
use crate::decisions::{Decisions, Limit};
use crate::moment::{Member, Moment, Passing, Place};
use crate::saved::{Damage, SavedCore};
use crate::search::{Group, Heritage, Queue};
use crate::step::{Reason, Resumed};
use crate::weighted::{Decoder, History, Hypothesis, Item, Link, Open, RETIRED, Situation, Span, Step};

pub(super) fn translate(
    progress: &layout::Progress,
    converter: &mut Converter,
    decisions: &mut Decisions,
) -> Result<SavedCore, Damage> {
    if converter.model.weights().is_some() {
        let stages = progress.stages.iter().map(|old| stage(old, converter, decisions));
        return Ok(SavedCore::Chain(Chain::of(stages.collect::<Result<_, _>>()?).into()));
    }
    let mut group = Group { judged_at: Some(progress.now), ..Group::default() };
    let mut rising = Vec::new();
    for old in &progress.stages {
        let layout::Decider::Search(search) = &old.decider else { return Err(DAMAGED) };
        group.queues.push(queue(old, search, &mut rising, converter, decisions)?);
    }
    let groups = if group.is_empty() { Vec::new() } else { vec![group] };
    Ok(SavedCore::Search { count: 0, latest: progress.events.saturating_sub(1), groups, sketch: None })
}

/// One level's queue. `rising` are the moments that the level below passes up, and become those that this one does.
fn queue(
    old: &layout::Stage,
    search: &layout::Search,
    rising: &mut Vec<Moment>,
    converter: &mut Converter,
    decisions: &mut Decisions,
) -> Result<Queue, Damage> {
    let (mut heritage, untaken) = heritage(search, converter, decisions)?;
    let undecided: BTreeSet<usize> =
        heritage.resumed.iter().flat_map(|resumed| &resumed.members).map(|member| member.position).collect();
    let claims: BTreeMap<usize, &layout::Root> = old.claims.iter().map(|(position, root)| (*position, root)).collect();
    let taken_before = if search.whole.is_some() { 0 } else { untaken.first().map_or(old.seen, |next| next.position) };
    let mut moments = BTreeMap::new();
    for moment in old.waiting.iter().flatten().chain(untaken) {
        moments.insert(moment.position, converter.moment(moment)?);
    }
    let mut queue = Queue::default();
    for mut moment in moments.into_values().chain(std::mem::take(rising)) {
        let (position, member) = (moment.position(), moment.member_position());
        if member >= taken_before || undecided.contains(&member) && position >= taken_before {
            queue.moments.push(moment);
        } else if undecided.contains(&member) {
            heritage.backlog.push(moment);
        } else {
            if position >= taken_before {
                queue.moments.push(moment.placed(Place::Passed));
            }
            if let Some(root) = claims.get(&member) {
                moment.place = Place::inside(&converter.root(root), root.id.first, position);
            }
            rising.push(moment);
        }
    }
    queue.heritage = if heritage.resumed.is_empty() { None } else { Some(heritage.into()) };
    Ok(queue)
}

/// The readings of a search, and the moments that they have not taken. A short session still has all of its moments.
fn heritage<'a>(
    search: &'a layout::Search,
    converter: &mut Converter,
    decisions: &mut Decisions,
) -> Result<(Heritage, &'a [layout::Moment]), Damage> {
    let mut heritage = Heritage::default();
    if let Some(whole) = &search.whole {
        return Ok((heritage, whole));
    }
    let beam = &search.beam;
    let mut hypotheses: Vec<&layout::Hypothesis> = beam.hypotheses.iter().collect();
    hypotheses.sort_by_key(|hypothesis| (std::cmp::Reverse(hypothesis.standing.credit), hypothesis.noise));
    for (rank, hypothesis) in hypotheses.into_iter().enumerate() {
        let (mut members, retired) = retrace(&beam.history, hypothesis.link)?;
        let mut reading = Vec::new();
        for &id in retired.iter().chain(&hypothesis.open) {
            let node = beam.nodes.nodes.get(id as usize).ok_or(DAMAGED)?;
            if node.level != beam.nodes.level {
                continue;
            }
            let mut rivals: Vec<_> =
                [&node.attempt].into_iter().chain(&node.rivals).map(|attempt| converter.track(attempt)).collect();
            if node.evicted && rank == 0 {
                decisions.evict(&rivals[0], Limit::MaxOpen);
            }
            rivals.retain(|track| !track.attempt.has_failed() || track.progress.kept.is_some());
            rivals.sort_by_key(|track| track.attempt.task);
            if !rivals.is_empty() {
                let members = node.attempt.first.and_then(|first| members.remove(&first)).unwrap_or_default();
                reading.push(heritage.resumed.len() as u32);
                heritage.resumed.push(Resumed { rivals, members });
            }
        }
        heritage.readings.push(reading);
    }
    Ok((heritage, &search.waiting))
}

/// Each instance's members, by the position of its first event.
type MembersByFirst = BTreeMap<usize, Vec<Member>>;

/// The members of one hypothesis's instances, and the attempts that have ended in it.
fn retrace(history: &layout::History, mut link: usize) -> Result<(MembersByFirst, Vec<layout::NodeId>), Damage> {
    let mut path = Vec::new();
    for step in history.steps.iter().rev() {
        let own = step.links.get(link).ok_or(DAMAGED)?;
        path.push((step, own));
        link = own.previous;
    }
    let mut members: BTreeMap<_, _> =
        history.members.iter().map(|(first, members)| (*first, convert::members(members))).collect();
    let mut retired = Vec::new();
    for (step, link) in path.into_iter().rev() {
        if let Some((owner, offer)) = link.owner.zip(step.offer) {
            members.entry(owner.first).or_default().push(convert::member(offer));
        }
        retired.extend(step.retired.get(link.retired_start..link.retired_end).ok_or(DAMAGED)?);
    }
    Ok((members, retired))
}

fn stage(old: &layout::Stage, converter: &mut Converter, decisions: &mut Decisions) -> Result<Stage, Damage> {
    let decider = match &old.decider {
        layout::Decider::Weighted(old) => Decider::Weighted(decoder(old, converter)?.into()),
        layout::Decider::Search(search) => {
            let (heritage, untaken) = heritage(search, converter, decisions)?;
            let heritage = if heritage.resumed.is_empty() { None } else { Some(heritage.into()) };
            let mut queue = Queue { heritage, ..Queue::default() };
            for moment in untaken {
                queue.moments.push(queued(&converter.moment(moment)?, &queue));
            }
            Decider::Rules(queue)
        }
        layout::Decider::Run(_) => return Err(DAMAGED),
    };
    let mut stage = Stage {
        level: old.level,
        decider,
        waiting: None,
        claims: Default::default(),
        seen: old.seen,
        left_behind: None,
    };
    if let Some(waiting) = &old.waiting {
        let passing = |old: &layout::Moment| {
            Ok(Passing { moment: converter.moment(old)?, event: Some(convert::event(&old.event)) })
        };
        stage.waiting = Some(waiting.iter().map(passing).collect::<Result<_, _>>()?);
    }
    for (position, root) in &old.claims {
        stage.claims.insert(*position, Claim { first: root.id.first, root: Some(converter.root(root)) });
    }
    Ok(stage)
}

fn decoder(old: &layout::Decoder, converter: &mut Converter) -> Result<Decoder, Damage> {
    let mut tracks = Vec::new();
    for node in &old.nodes.nodes {
        let mut track = converter.track(&node.attempt);
        if node.evicted {
            track.stop(Reason::Evicted);
        }
        tracks.push(track);
    }
    let mut decoder = Decoder {
        level: old.level,
        tasks: old.tasks.iter().map(|task| task.map(TaskId)).collect(),
        items: old.items.iter().map(item).collect(),
        next_item: old.next_item,
        origin: old.origin,
        beam: old.hypotheses.iter().map(hypothesis).collect::<Vec<_>>().into(),
        history: history(&old.history)?,
        ..Decoder::default()
    };
    for (moment, is_item) in &old.waiting {
        decoder.waiting.push_back((converter.moment(moment)?, *is_item));
    }
    let mut has_tracks = true;
    decoder.each_track_number(|id| has_tracks &= *id != RETIRED && (*id as usize) < tracks.len());
    decoder.tracks = tracks.into();
    if has_tracks { Ok(decoder) } else { Err(DAMAGED) }
}

fn history(old: &layout::History) -> Result<History, Damage> {
    let mut history = History::default();
    history.members.extend(old.members.iter().map(|(first, members)| (*first, convert::members(members))));
    for old in &old.steps {
        let mut step = Step {
            position: old.position,
            offer: old.offer.map(convert::member),
            links: Default::default(),
            retired: Default::default(),
        };
        for (number, link) in (0..).zip(&old.links) {
            step.links.push(Link { previous: link.previous as u32, owner: link.owner.map(|owner| owner.first) });
            let retired = old.retired.get(link.retired_start..link.retired_end).ok_or(DAMAGED)?;
            step.retired.extend(retired.iter().map(|&track| (track, number)));
        }
        history.steps.push_back(step);
    }
    Ok(history)
}

fn hypothesis(old: &layout::WeightedHypothesis) -> Hypothesis {
    let open = |old: &layout::Open| {
        let layout::Open {
            class, tag, length, began, last_item, first_token, token_before_last, seen, identity, ..
        } = *old;
        Open {
            class,
            tag,
            length,
            began,
            last: span(&old.last),
            last_item,
            first_token,
            token_before_last,
            seen,
            usual: Default::default(),
            identity,
        }
    };
    let layout::Situation { started, noise, items, .. } = old.situation;
    Hypothesis {
        situation: Situation { open: old.situation.open.iter().map(open).collect(), started, noise, items },
        observers: old.observers.clone(),
        retired: old.retired.clone(),
        score: old.score,
        link: old.link as u32,
        has_taken: false,
    }
}

fn item(old: &layout::Item) -> Item {
    Item { span: span(&old.span), parts: old.parts.as_slice().into(), background: old.background.as_slice().into() }
}

fn span(old: &layout::Span) -> Span {
    let layout::Span { token, verb, noun, links, start, end } = *old;
    Span { token, verb, noun, links, start, end }
}
