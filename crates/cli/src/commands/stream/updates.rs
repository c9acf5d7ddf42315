//! Updates as JSON Lines, on standard output.

use std::time::{Duration, Instant};

use behaviorc_events::{Name, Time};
use behaviorc_grammar::Grammar;
use behaviorc_live::Live;
use behaviorc_recognizer::{Goals, Update};
use serde::Serialize;

use crate::console::Result;
use crate::output::Output;
use crate::render;

/// While more lines are waiting to be read, this many bytes may wait to be written, and for this long.
const MOST_PENDING: usize = 64 << 10;
const LONGEST_PENDING: Duration = Duration::from_millis(5);

pub(super) struct UpdateWriter {
    only_final: bool,
    pending: Vec<u8>,
    last_flush: Instant,
    /// The members that all the updates of one moment start with; kept for its room.
    opening: Vec<u8>,
}

impl UpdateWriter {
    pub(super) fn new(only_final: bool) -> Self {
        Self { only_final, pending: Vec::new(), last_flush: Instant::now(), opening: Vec::new() }
    }

    /// Writes what has changed in `game`, whose name is `session`.
    pub(super) fn updates(&mut self, session: &str, now: Time, game: &mut Live) -> Result {
        let updates = if self.only_final { game.final_updates() } else { game.updates() };
        self.opening.clear();
        for update in &updates {
            if self.opening.is_empty() {
                put(r#"{"session":"#, session, &mut self.opening);
                put(r#","time":"#, now.seconds(), &mut self.opening);
            }
            self.pending.extend_from_slice(&self.opening);
            write_update(update, game.model().grammar(), &mut self.pending);
            self.pending.extend_from_slice(b"}\n");
            if self.pending.len() > MOST_PENDING {
                self.flush()?;
            }
        }
        game.forget();
        Ok(())
    }

    /// `goals` are those of `actor`; or with none, everyone's.
    pub(super) fn goals(&mut self, session: &str, now: Time, actor: Option<&Name>, goals: &Goals, grammar: &Grammar) {
        let out = &mut self.pending;
        put(r#"{"session":"#, session, out);
        put(r#","time":"#, now.seconds(), out);
        put(r#","update":"goals","final":false,"for":"#, actor.map(Name::as_str), out);
        let listed: Vec<_> = goals.list.iter().map(|goal| render::goals::goal(goal, grammar)).collect();
        let next: Vec<_> =
            goals.next_steps(grammar).iter().map(|step| render::goals::next_step(step, grammar)).collect();
        put(r#","goals":"#, listed, out);
        put(r#","next":"#, next, out);
        out.extend_from_slice(b"}\n");
    }

    pub(super) fn session_ended(&mut self, session: &str, reason: &str) {
        put(r#"{"session":"#, session, &mut self.pending);
        put(r#","update":"session_ended","final":true,"reason":"#, reason, &mut self.pending);
        self.pending.extend_from_slice(b"}\n");
    }

    pub(super) fn flush_if_stale(&mut self, now: Instant) -> Result {
        if now - self.last_flush > LONGEST_PENDING { self.flush() } else { Ok(()) }
    }

    pub(super) fn flush(&mut self) -> Result {
        if !self.pending.is_empty() {
            Output::print(&self.pending)?;
            self.pending.clear();
            self.last_flush = Instant::now();
        }
        Ok(())
    }
}

/// Adds the members of an update's object, after its session and its time.
fn write_update(update: &Update, grammar: &Grammar, out: &mut Vec<u8>) {
    put(r#","update":"#, update.change.word(), out);
    put(r#","final":"#, update.is_final, out);
    put(r#","id":"#, update.id, out);
    put(r#","task":"#, update.task.as_str(), out);
    if let Some(layer) = &update.layer {
        put(r#","layer":"#, layer.as_str(), out);
    }
    put_list(r#","arguments":"#, update.arguments.iter().map(|value| value.as_ref().map(Name::as_str)), out);
    put_list(r#","events":"#, &update.events, out);
    put_list(r#","children":"#, &update.children, out);
    put_list(r#","expects":"#, update.expects.wants(grammar).iter().map(ToString::to_string), out);
    if let Some(reason) = update.reason {
        put(r#","reason":"#, reason.word(), out);
    }
    if let Some(other) = update.read_as {
        put(r#","read_as":"#, other, out);
    }
    put_list(r#","assumed":"#, &update.assumed, out);
}

/// Adds `lead`, and then `value` as JSON.
#[inline]
fn put(lead: &str, value: impl Serialize, out: &mut Vec<u8>) {
    out.extend_from_slice(lead.as_bytes());
    // Memory takes any bytes, and every number and string has a JSON form.
    _ = serde_json::to_writer(out, &value);
}

/// The same for a list, unless it is empty.
fn put_list(lead: &str, values: impl IntoIterator<Item = impl Serialize>, out: &mut Vec<u8>) {
    let mut values = values.into_iter();
    let Some(first) = values.next() else { return };
    out.extend_from_slice(lead.as_bytes());
    put("[", first, out);
    for value in values {
        put(",", value, out);
    }
    out.push(b']');
}
