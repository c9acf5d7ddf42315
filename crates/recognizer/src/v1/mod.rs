//! Translates a recognizer that was saved in the first format.
//!
//! That format holds the attempts that were open in each of several readings, but not their events, so it cannot be
//! replayed. A level with weights carries over as it is. At any other, the readings become the level's
//! [`Heritage`](crate::search::Heritage), and the events that it had yet to take go into its queue.

mod convert;
#[allow(dead_code, reason = "every field is read past, but not every field is needed")]
mod layout;
mod stages;

use behaviorc_events::Name;
use behaviorc_grammar::TaskId;

use self::convert::Converter;
use crate::context::Host;
use crate::decisions::{Decisions, Eviction, Limit};
use crate::model::Model;
use crate::reporter::Told;
use crate::saved::{Damage, Saved, SavedHost};
use crate::step::Reason;
use crate::symbols::Symbols;

const DAMAGED: Damage = Damage("it is damaged");

pub(crate) fn translate(bytes: &[u8], model: &Model) -> Result<Saved, Damage> {
    let progress: layout::Progress = postcard::from_bytes(bytes).map_err(|_| DAMAGED)?;
    let mut converter = Converter::new(&progress, model);
    let mut decisions = Decisions::default();
    for settled in &progress.decisions.instances {
        let members = convert::members(&settled.members);
        decisions.instances.add(convert::id(settled.root.id), converter.extent(&settled.root.extent), &members);
    }
    for eviction in &progress.decisions.evictions {
        decisions.evictions.push(Eviction {
            id: convert::id(eviction.id),
            last_step: eviction.last_step,
            limit: Limit::MaxOpen,
        });
    }
    let core = stages::translate(&progress, &mut converter, &mut decisions)?;
    let reporter = &progress.reporter;
    let mut host =
        SavedHost { reported: (reporter.reported_instances, reporter.reported_evictions), ..SavedHost::default() };
    for told in &reporter.told {
        let mut own = converter.told(told);
        if progress.has_ended {
            own.reason = own.reason.or(if own.is_open { Some(Reason::Ended) } else { None });
            host.due.push(convert::id(told.id));
        }
        host.told.push((told.id.first, own));
    }
    host.answers = std::mem::take(&mut converter.answers);
    host.unasked_before = progress.events;
    let slots = crate::saved::slots(model.context(0, &Symbols::default(), &Host::default()));
    let (now, events) = (progress.now, progress.events);
    let mut saved = Saved {
        names: Vec::<Name>::new(),
        slots,
        now,
        events,
        foreseen: None,
        recent: Default::default(),
        decisions,
        host,
        core,
        logged: Vec::new(),
        following: None,
    };
    saved.tidy(&converter.symbols);
    Ok(saved)
}

impl Converter<'_> {
    fn told(&mut self, told: &layout::Told) -> Told {
        let reason = told.abandoned.map(|reason| match reason {
            layout::Reason::TimedOut => Reason::TimedOut,
            layout::Reason::Cancelled => Reason::Cancelled,
            layout::Reason::Forbidden => Reason::Forbidden,
            layout::Reason::Evicted => Reason::Evicted,
            layout::Reason::Revised => Reason::Revised,
            layout::Reason::Ended => Reason::Ended,
        });
        Told {
            task: TaskId(told.id.task),
            members: convert::members(&told.instance.members),
            arguments: self.symbols.values(&told.instance.root.extent.arguments),
            is_finished: told.instance.root.adoptable,
            is_open: told.instance.open.is_some(),
            is_gone: reason.is_some(),
            reason,
            read_as: None,
            round: 0,
        }
    }
}
