//! A large table, played a session at a time, with no [`Log`](behaviorc_lexer::Log) made of it.
//!
//! Each way to do so tells `done` of its progress in bytes, and gives `None` if the input must be read whole.

use behaviorc_answers::{Compiled, Outline};
use behaviorc_diagnostic::{Diagnostic, Interrupt, Place};
use behaviorc_events::{Event, Label, Name, Session, field};
use behaviorc_lexer::Options;
use behaviorc_lexer::acts::{Classifier, Conversation};
use behaviorc_lexer::blocks::{Interest, Labelled, Replay, Step};
use behaviorc_pack::unreadable;
use behaviorc_recognizer::{Caveats, Recognizer};

use super::Compiler;
use crate::doubts;
use crate::inputs::Input;
use crate::render::table::BETWEEN_LABELS;
use crate::spool::Spool;

/// The table, and what was kept of each group of its sessions, in order.
pub(crate) type Played<T> = Result<Option<(Labelled<Spool>, Vec<T>)>, Box<Diagnostic>>;

/// Which of a session's events are made from its rows.
#[derive(Clone, Copy, PartialEq)]
enum Events {
    /// Those that a rule could take. They are gone once the recognizer has seen them.
    Heeded,
    /// All, with the fields that the options ask for. They are kept.
    All,
}

/// What a thread keeps from one session to the next.
struct Worker {
    recognizer: Recognizer,
    kept: Vec<Event>,
}

impl Compiler {
    /// Gives each row its task.
    pub(crate) fn label(&self, input: &Input, options: &Options, done: impl Fn(u64) + Sync) -> Played<()> {
        self.play(input, options, Events::Heeded, done, |worker, session, ()| {
            self.take_labels(&mut worker.recognizer, |event, label| session.label(event, label))
        })
    }

    /// Gives `keep` the outline of each session.
    pub(crate) fn outline<T: Default + Send>(
        &self,
        input: &Input,
        options: &Options,
        done: impl Fn(u64) + Sync,
        keep: impl Fn(&Outline, &mut T) + Sync,
    ) -> Played<T> {
        let file = &input.name();
        self.play(input, options, Events::Heeded, done, |worker, session, kept| {
            let mut outcome = worker.recognizer.take_outcome();
            let caveats = std::mem::take(&mut outcome.caveats);
            let time_of = &|event| session.is_timed().then(|| session.time(event));
            keep(&Outline { file, session: session.name(), readings: &outcome.into_readings(), time_of }, kept);
            caveats
        })
    }

    /// Gives `keep` each session, with all of its events.
    pub(crate) fn answer<T: Default + Send>(
        &self,
        input: &Input,
        options: &Options,
        done: impl Fn(u64) + Sync,
        keep: impl Fn(&Compiled, &mut T) + Sync,
    ) -> Played<T> {
        let (file, model, guards) = (&input.name(), &*self.pack.model, &self.guards);
        self.play(input, options, Events::All, done, |worker, replay, kept| {
            let mut outcome = worker.recognizer.take_outcome();
            let (caveats, events) = (std::mem::take(&mut outcome.caveats), std::mem::take(&mut worker.kept));
            let session = &Session {
                name: replay.name().to_owned(),
                timed: replay.is_timed(),
                fold: None,
                rows: (0..events.len()).collect(),
                labels: vec![Label::Unknown; events.len()],
                events,
            };
            keep(&Compiled { file, session, readings: &outcome.into_readings(), model, guards }, kept);
            caveats
        })
    }

    /// Has a recognizer observe each session, and then has `end` take what it needs from that.
    fn play<T: Default + Send>(
        &self,
        input: &Input,
        options: &Options,
        events: Events,
        done: impl Fn(u64) + Sync,
        end: impl Fn(&mut Worker, &mut Replay, &mut T) -> Caveats + Sync,
    ) -> Played<T> {
        let (mut classifier, mut fields) = (self.needed_classifier(), self.tested.clone());
        if events == Events::All {
            classifier = self.pack.classifier.as_deref();
            fields.extend(options.tested.iter().chain([&*field::ACTOR]).map(Name::key));
        }
        // The classifier takes every event as context.
        if classifier.is_some() {
            fields.extend([&field::ACTOR, &field::OBJECT, &field::TEXT, &field::ACT].map(|name| name.key()));
        }
        let heeds = |verb: &Name| events == Events::All || classifier.is_some() || self.pack.model.heeds(verb);
        let Some(gathered) = input.gather(options, &Interest { heeds: &heeds, fields: &fields })? else {
            return Ok(None);
        };
        self.note_columns(gathered.columns());
        let (name, share) = (input.name(), input.size / gathered.sessions().len().max(1) as u64);
        let each = |worker: &mut Worker, session: &mut Replay, (kept, trouble): &mut (T, Vec<Diagnostic>)| {
            if !session.is_timed()
                && let Some(refusal) = self.refusal_of_untimed(session.name())
            {
                session.skip();
                trouble.push(refusal);
            } else {
                self.observe(session, worker, classifier, events);
                let caveats = end(worker, session, kept);
                let line_of = |event| session.line(event);
                trouble.extend(doubts::warnings(session.name(), &caveats, self.pack.grammar(), line_of));
            }
            done(share);
        };
        let worker = || Worker { recognizer: self.recognizer(), kept: Vec::new() };
        let (mut labelled, groups) = gathered.label(worker, each).map_err(|error| unreadable(&name, &error))?;
        let (kept, trouble): (Vec<T>, Vec<_>) = groups.into_iter().unzip();
        let (refusals, warnings): (Vec<_>, Vec<_>) = trouble.into_iter().flatten().partition(Diagnostic::is_error);
        let told = refusals.into_iter().take(1).chain(warnings);
        labelled.diagnostics.extend(told.map(|diagnostic| diagnostic.at(Place::file(&name))));
        Ok(Some((labelled, kept)))
    }

    fn observe(&self, session: &mut Replay, worker: &mut Worker, classifier: Option<&Classifier>, events: Events) {
        let (mut conversation, mut findings) = (Conversation::default(), self.census.begin());
        session.play(&mut |step| match step {
            Step::Event(event) => {
                Interrupt::check();
                if let Some(classifier) = classifier {
                    classifier.complete(event, &mut conversation);
                }
                self.census.note(event, &mut findings);
                worker.recognizer.observe(event);
                if events == Events::All {
                    worker.kept.push(event.clone());
                }
            }
            Step::Passed { count, time } => worker.recognizer.pass(count, time),
        });
        self.findings().add(&findings);
    }

    /// Ends the session, and gives `label` each event that any layer owns, with its labels in all of them.
    fn take_labels(&self, recognizer: &mut Recognizer, mut label: impl FnMut(usize, &str)) -> Caveats {
        if self.pack.grammar().lanes()[1..].iter().all(|lane| lane.only_watches) {
            return recognizer.take_labels(|_, event, path| label(event, path));
        }
        let (mut paths, mut owned) = (String::new(), Vec::new());
        let caveats = recognizer.take_labels(|layer, event, path| {
            owned.push((event, layer, paths.len()..paths.len() + path.len()));
            paths.push_str(path);
        });
        // Each layer's events are in order, so this merges them.
        owned.sort_by_key(|&(event, ..)| event);
        let mut joined = String::new();
        for layers in owned.chunk_by(|a, b| a.0 == b.0) {
            let mut column = 0;
            joined.clear();
            for (_, layer, path) in layers {
                joined.extend(std::iter::repeat_n(BETWEEN_LABELS, layer - column));
                joined.push_str(&paths[path.clone()]);
                column = *layer;
            }
            label(layers[0].0, &joined);
        }
        caveats
    }

    /// The pack's classifier, if anything tests the acts that it gives.
    fn needed_classifier(&self) -> Option<&Classifier> {
        let parts = [&field::ACT, &field::SPEECH, &field::CONTENT, &field::REFERENT];
        self.pack.classifier.as_deref().filter(|_| parts.iter().any(|part| self.tested.contains(&part.key())))
    }
}
