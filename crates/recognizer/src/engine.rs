//! All that a recognizer has made of its session, and the one place that knows which engine makes it.

use std::sync::Arc;

use behaviorc_events::{Event, Time};

use crate::awaited::{self, Awaited};
use crate::chain::{Chain, Crowd, Preview};
use crate::context::{Asking, Context};
use crate::decisions::{Decisions, Doubt, Limit};
use crate::explain::{Explainer, Part};
use crate::journal::Journal;
use crate::moment::{InstanceId, Moment, Passing, Stamp};
use crate::outcome::Outcome;
use crate::recent::Recent;
use crate::reporter::Reporter;
use crate::search::{Notice, Search};
use crate::settings::{Engine, Settings};
use crate::sketch::Sketch;
use crate::step::MOST_WAYS;
use crate::step::Reason;
use crate::updates::Update;
use crate::view::View;
use crate::watch::Watch;

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub core: Core,
    pub decisions: Decisions,
    pub reporter: Reporter,
    pub recent: Recent,
    pub now: Time,
    /// How many events it has been given, which is the position of the next.
    pub events: usize,
    /// An event that provisional readings take into account, though it has not been observed yet.
    pub foreseen: Option<Passing>,
    /// The time of a chain's last report, if nothing but time has passed since.
    pub reported_at: Option<Time>,
}

#[derive(Clone, Debug)]
pub(crate) enum Core {
    /// With no sketch, it has no provisional reading.
    Search(Box<Search>, Option<Box<Sketch>>),
    Chain(Box<Chain>),
    /// For weights that have a binding field.
    Crowd(Box<Crowd>),
    Watch(Box<Watch>),
    /// For a lane that [is read from the top down](behaviorc_grammar::Lane::is_top_down).
    Trees(Box<Explainer>),
}

impl State {
    pub(crate) fn new(is_live: bool, cx: Context) -> Self {
        let core = if cx.plan.only_watches {
            Core::Watch(Watch::new(is_live).into())
        } else if cx.grammar.lanes()[cx.plan.lane].is_top_down {
            Core::Trees(Explainer::reader().into())
        } else if cx.settings.engine == Engine::Search && cx.weights.is_none() {
            Core::search(Search::default(), if is_live { Some(Sketch::new(cx.plan.levels())) } else { None })
        } else if cx.is_crowd() {
            Core::Crowd(Box::default())
        } else {
            Core::Chain(Chain::new(cx).into())
        };
        let (decisions, reporter) = (Decisions::default(), Reporter::default());
        Self {
            core,
            decisions,
            reporter,
            recent: Recent::default(),
            now: Time::MIN,
            events: 0,
            foreseen: None,
            reported_at: None,
        }
    }

    /// No event that is yet to be observed is earlier.
    pub(crate) fn present(&self) -> Stamp {
        Stamp { time: self.now, position: self.events }
    }

    /// False if moving on to `now` would change nothing but the time.
    #[inline]
    pub(crate) fn may_be_due(&self, now: Time) -> bool {
        match &self.core {
            Core::Search(search, sketch) => sketch.is_some() || search.is_due(self.now.max(now)),
            Core::Chain(_) => false,
            Core::Crowd(_) | Core::Trees(_) => true,
            Core::Watch(watch) => watch.is_due(self.now.max(now)),
        }
    }

    pub(crate) fn advance(&mut self, now: Time, cx: Context) {
        self.now = self.now.max(now);
        let (present, known) = (self.present(), self.decisions.instances.list.len());
        let (search, sketch) = match &mut self.core {
            Core::Search(search, sketch) => (search, sketch),
            Core::Chain(_) => return,
            Core::Crowd(crowd) => {
                crowd.advance(present, cx, &mut self.decisions);
                return self.spread_news(known, cx);
            }
            Core::Trees(explainer) => {
                explainer.advance(present.time, cx, &mut self.decisions);
                return self.spread_news(known, cx);
            }
            Core::Watch(watch) => {
                watch.advance(present, cx, &mut self.decisions);
                return self.spread_news(known, cx);
            }
        };
        if let Some(sketch) = sketch {
            sketch.advance(present, cx);
        }
        if search.is_due(present.time) {
            cx.host.missed.set(None);
            search.advance(present.time, cx, &mut self.decisions);
            self.spread_news(known, cx);
        }
    }

    /// Takes the next event. Time has been advanced to it.
    #[inline]
    pub(crate) fn observe(&mut self, moment: &Moment, event: &Event, cx: Context) {
        let (is_new, known) = (self.foreseen.is_none(), self.decisions.instances.list.len());
        self.reported_at = None;
        self.meet(moment, event, is_new, cx);
        cx.host.missed.set(None);
        if moment.values.len() > MOST_WAYS * cx.plan.slots {
            self.decisions.doubts.push(Doubt { position: moment.position(), limit: Limit::Ways });
        }
        match &mut self.core {
            Core::Search(..) | Core::Watch(_) | Core::Trees(_) if moment.filters.is_empty() => {}
            Core::Trees(explainer) => explainer.push(moment, event, None, cx, &mut self.decisions),
            Core::Watch(watch) => watch.push(moment, cx, &mut self.decisions),
            Core::Search(search, _) => search.push(moment, cx, &mut self.decisions),
            Core::Chain(_) if moment.filters.is_empty() && cx.weights.is_none() => {}
            Core::Chain(chain) => chain.push(passing(moment, event, cx), cx, &mut self.decisions),
            Core::Crowd(crowd) => crowd.push(passing(moment, event, cx), cx, &mut self.decisions),
        }
        self.spread_news(known, cx);
    }

    /// Takes the next event into the provisional reading alone.
    pub(crate) fn foresee(&mut self, moment: &Moment, event: &Event, cx: Context) {
        if let Core::Search(_, Some(sketch)) = &mut self.core {
            sketch.advance(moment.stamp, cx);
        }
        self.meet(moment, event, self.foreseen.is_none(), cx);
        (self.foreseen, self.reported_at) = (Some(passing(moment, event, cx)), None);
    }

    /// What a game's recognizer does for an event at once, however much later it is decided.
    #[inline]
    fn meet(&mut self, moment: &Moment, event: &Event, is_new: bool, cx: Context) {
        match &mut self.core {
            Core::Search(search, Some(sketch)) => {
                search.ask_about(moment, cx);
                sketch.observe(moment, is_new, cx);
            }
            Core::Chain(chain) if cx.host.asking != Asking::Anytime => chain.ask_about(moment, cx),
            Core::Crowd(crowd) if cx.host.asking != Asking::Anytime => crowd.ask_about(moment, event, cx),
            _ => {}
        }
    }

    /// Tells the sketch and the reporter what the engine has just decided. `known` instances were final before.
    #[inline]
    fn spread_news(&mut self, known: usize, cx: Context) {
        while let Some((id, reason)) = self.decisions.failures.pop() {
            self.reporter.explain(id, reason);
            if cx.plan.only_watches {
                self.reporter.give_up(id, reason);
            }
        }
        if let Some(doubt) = cx.host.missed.take() {
            self.decisions.doubts.push(doubt);
        }
        let Core::Search(search, Some(sketch)) = &mut self.core else { return };
        let instances = &self.decisions.instances;
        let Some(notices) =
            search.court.notices.as_mut().filter(|notices| !notices.is_empty() || instances.list.len() > known)
        else {
            return;
        };
        sketch.conform(instances, known, notices, cx);
        if !self.reporter.told.is_empty() {
            for settled in &instances.list[known..] {
                for member in instances.members_of(settled) {
                    self.reporter.decide(member.position, cx.task(settled.id.task).level, cx);
                }
            }
            for &notice in notices.iter() {
                if let Notice::Decided { position, level } = notice {
                    self.reporter.decide(position, level, cx);
                }
            }
        }
        notices.clear();
    }

    /// Makes everything final. Later events start afresh.
    pub(crate) fn end(&mut self, cx: Context) {
        let now = self.now;
        if cx.settings.end_expires {
            self.advance(cx.time_at_end(now), cx);
        }
        let present = self.present();
        cx.host.missed.set(None);
        match &mut self.core {
            Core::Search(search, sketch) => {
                search.end(present.time, cx, &mut self.decisions);
                if let Some(sketch) = sketch {
                    sketch.take_gone(&mut self.reporter.gone);
                    **sketch = Sketch::new(cx.plan.levels());
                    search.court.notices = Some(Vec::new());
                }
            }
            Core::Chain(chain) => chain.end(present, cx, &mut self.decisions),
            Core::Crowd(crowd) => crowd.end(present, cx, &mut self.decisions),
            Core::Watch(watch) => watch.end(&mut self.decisions),
            Core::Trees(explainer) => explainer.end(cx, &mut self.decisions),
        }
        self.spread_news(self.decisions.instances.list.len(), cx);
        self.reporter.end();
        (self.now, self.recent, self.foreseen, self.reported_at) = (now, Recent::default(), None, None);
    }

    /// The final instances, with the provisional ones.
    pub(crate) fn outcome(&self, cx: Context) -> Outcome {
        self.with_views(cx, |views| Outcome::new(&self.decisions, views, cx))
    }

    pub(crate) fn awaited(&self, cx: Context) -> Vec<Awaited> {
        let mut all = Vec::new();
        if let Core::Search(_, Some(sketch)) = &self.core {
            // A view has only the foremost of the tasks that an instance may be.
            for (_, draft) in sketch.levels.iter().flat_map(|level| level.leader.drafts.iter()) {
                draft.rivals.iter().for_each(|track| awaited::add(&track.attempt, cx, &mut all));
            }
        } else {
            self.with_views(cx, |views| {
                views.iter().flat_map(|view| view.open).for_each(|own| awaited::add(own, cx, &mut all))
            });
        }
        all
    }

    pub(crate) fn provisional_ids(&self, cx: Context) -> Vec<InstanceId> {
        self.with_views(cx, |views| views.iter().map(|view| view.id).collect())
    }

    fn with_views<T>(&self, cx: Context, read: impl FnOnce(Vec<View>) -> T) -> T {
        match &self.core {
            Core::Search(_, sketch) => {
                let mut views = Vec::new();
                sketch.iter().for_each(|sketch| sketch.each(cx, |view| views.push(view)));
                read(views)
            }
            Core::Watch(watch) => read(watch.views(false, self.present(), cx)),
            Core::Chain(_) | Core::Crowd(_) | Core::Trees(_) => read(self.views(&self.previews(cx), cx)),
        }
    }

    /// Whether the engine will yet have a word to say about the event at which `id` begins.
    pub(crate) fn is_undecided(&self, id: InstanceId, cx: Context) -> bool {
        let level = cx.task(id.task).level;
        match &self.core {
            Core::Search(_, sketch) => sketch.as_ref().is_some_and(|sketch| sketch.has(id.first, level)),
            Core::Chain(chain) => chain.stages[level - 1].is_undecided(id.first),
            Core::Crowd(crowd) => crowd.is_undecided(id.first, level),
            Core::Trees(explainer) => explainer.has(id.first),
            Core::Watch(_) => false,
        }
    }

    /// What has changed since the last report. Unless it `is_whole`, it has only what is final.
    pub(crate) fn report(&mut self, is_whole: bool, cx: Context) -> Vec<Update> {
        let (mut updates, present) = (Vec::new(), self.present());
        self.reporter.report_final(&self.decisions, cx, &mut updates);
        match &mut self.core {
            Core::Search(_, None) => {}
            Core::Search(_, Some(sketch)) => {
                let mut gone = std::mem::take(&mut self.reporter.gone);
                sketch.take_gone(&mut gone);
                if is_whole {
                    sketch.each_changed(cx, &mut gone, |view| self.reporter.report_provisional(view, cx, &mut updates));
                }
                self.reporter.gone = gone;
            }
            Core::Watch(_) if !is_whole => {}
            Core::Watch(watch) => {
                for view in watch.views(true, present, cx) {
                    self.reporter.report_provisional(view, cx, &mut updates);
                }
                watch.note_shown();
            }
            Core::Chain(_) | Core::Crowd(_) | Core::Trees(_) => self.report_preview(is_whole, cx, &mut updates),
        }
        self.reporter.report_given_up(&self.decisions, is_whole, cx, &mut updates);
        if is_whole {
            self.reporter.heard_until = self.events;
        }
        updates
    }

    /// For an engine that does not note what changes in its provisional reading, so that all of it must be compared.
    fn report_preview(&mut self, is_whole: bool, cx: Context, updates: &mut Vec<Update>) {
        if self.reported_at.is_some_and(|time| time == self.now || !cx.plan.family.is_timed) {
            return;
        }
        let ids: Vec<_> = self.reporter.ids().collect();
        let decided: Vec<_> = ids.iter().filter(|&&id| !self.is_undecided(id, cx)).collect();
        self.reporter.due.extend(decided);
        if !is_whole {
            return;
        }
        if let Core::Crowd(crowd) = &mut self.core {
            crowd.refresh(self.now);
        }
        let previews = self.previews(cx);
        for view in self.views(&previews, cx) {
            self.reporter.report_provisional(view, cx, updates);
        }
        for Decisions { evictions, failures, .. } in previews.iter().map(|preview| &preview.decisions) {
            self.reporter.gone.extend(evictions.iter().map(|eviction| (eviction.id, Reason::Evicted)));
            self.reporter.gone.extend(failures);
        }
        self.reporter.gone.extend(ids.into_iter().map(|id| (id, Reason::Revised)));
        self.reported_at = Some(self.now);
    }

    fn previews(&self, cx: Context) -> Vec<Arc<Preview>> {
        match &self.core {
            Core::Chain(chain) => vec![chain.preview(self.foreseen.clone(), self.horizon(), cx).into()],
            Core::Crowd(crowd) => crowd.previews(self.foreseen.as_ref(), self.horizon(), cx),
            Core::Trees(explainer) => vec![explainer.preview().into()],
            Core::Search(..) | Core::Watch(_) => Vec::new(),
        }
    }

    /// Just after the latest event, foreseen or not.
    fn horizon(&self) -> Stamp {
        let foreseen =
            self.foreseen.as_ref().map(|passing| Stamp { position: self.events + 1, ..passing.moment.stamp });
        foreseen.map_or(self.present(), |stamp| stamp.max(self.present()))
    }

    /// Sub-tasks come before their parents.
    fn views<'a>(&self, previews: &'a [Arc<Preview>], cx: Context) -> Vec<View<'a>> {
        let (mut views, now) = (Vec::new(), self.horizon());
        for preview in previews {
            let closed = &preview.decisions.instances;
            views.extend(closed.list.iter().map(|settled| View::settled(settled, closed)));
            views.extend(preview.open.iter().filter_map(|(track, members)| View::of(track, members, 0, now, cx)));
        }
        views.sort_by_key(|view| cx.task(view.id.task).level);
        views
    }
}

/// Weights take every event as context, and look at more of it than its row has.
fn passing(moment: &Moment, event: &Event, cx: Context) -> Passing {
    Passing { moment: moment.clone(), event: cx.weights.map(|_| event.at(moment.time())) }
}

impl Core {
    /// A copy that has only what the final reading depends on.
    pub(crate) fn without_sketch(&self) -> Self {
        match self {
            Self::Search(search, _) => Self::Search(search.clone(), None),
            other => other.clone(),
        }
    }

    /// The positions of the events that it would need to be given again, of which it keeps no moments.
    pub(crate) fn offered<'a>(
        &'a self,
        journal: &'a Journal,
        settings: &Settings,
    ) -> impl Iterator<Item = usize> + use<'a> {
        let (explainer, earliest) = match self {
            Self::Trees(explainer) => (Some(explainer), None),
            Self::Watch(watch) => (None, watch.earliest()),
            Self::Search(..) | Self::Chain(_) | Self::Crowd(_) => (None, None),
        };
        let watched = journal.since(earliest.unwrap_or(usize::MAX), settings.max_span);
        let parts = explainer.into_iter().flat_map(|explainer| explainer.parts());
        parts.filter(|&(_, part)| part == Part::Owned).map(|(position, _)| position).chain(watched)
    }

    pub(crate) fn search(mut search: Search, sketch: Option<Sketch>) -> Self {
        search.court.notices = sketch.as_ref().map(|_| Vec::new());
        Self::Search(search.into(), sketch.map(Box::new))
    }
}
