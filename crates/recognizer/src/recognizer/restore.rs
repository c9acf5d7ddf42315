//! Saving a recognizer, and going on from a save with the same pack or with another.

use std::sync::Arc;

use super::Recognizer;
use crate::backlog::Backlog;
use crate::context::GuardFn;
use crate::model::Model;
use crate::numbering::Numbering;
use crate::saved::{Carried, Carrier, Damage, PackNames, Saved, SavedCore, SavedGame};
use crate::symbols::Symbols;
use crate::v1;

impl Recognizer {
    /// All that it has made of its session.
    pub fn save(&self) -> Vec<u8> {
        let given_up = self.lanes.iter().flat_map(|lane| &lane.goals).flat_map(|goals| &goals.news);
        let game = SavedGame {
            meaning: self.model.meaning(),
            names: PackNames::of(self.model.grammar()),
            numbering: Numbering::clone(&self.lanes[0].host.numbering),
            lanes: self.lanes.iter().map(|lane| lane.save(&self.model)).collect(),
            news: self.news.iter().chain(given_up).cloned().collect(),
            budget: self.budget,
            backlog: self.backlog.inputs().clone(),
        };
        game.to_bytes()
    }

    /// A live recognizer that goes on from [`Self::save`], whatever model that was made with.
    pub fn restore(model: Arc<Model>, guards: Vec<GuardFn>, bytes: &[u8]) -> Result<Self, Damage> {
        let SavedGame { meaning, names, mut numbering, lanes, news, budget, backlog } = SavedGame::from_bytes(bytes)?;
        let mut recognizer =
            Self { news, budget: budget.filter(|&budget| budget > 0), ..Self::live(model.clone(), guards) };
        let (grammar, is_same) = (model.grammar(), meaning == model.meaning() && lanes.len() == model.lanes());
        if !is_same {
            // An event that is held back for its effects has a position too.
            let events = lanes[0].events + usize::from(lanes[0].foreseen.is_some());
            let tasks: Vec<_> = names.tasks.iter().map(|task| task.identity).collect();
            let mut buried = Vec::new();
            for logged in lanes.iter().flat_map(|lane| &lane.logged) {
                buried
                    .extend(logged.buried.iter().filter_map(|task| Some((logged.position, *tasks.get(task.index())?))));
            }
            numbering.end_run(tasks, buried, events, grammar);
        }
        let numbering = Arc::new(numbering);
        let (now, events, following) = (lanes[0].now, lanes[0].events, lanes[0].following.clone());
        for lane in &mut recognizer.lanes {
            lane.set_numbering(numbering.clone());
        }

        let mut is_new = vec![true; model.lanes()];
        for (old, saved) in lanes.into_iter().enumerate() {
            let is_it = |lane: &behaviorc_grammar::Lane| {
                (&lane.layer, lane.only_watches) == (&names.lanes[old].0, names.lanes[old].1)
            };
            let number = grammar.lanes().iter().position(is_it).filter(|&number| std::mem::take(&mut is_new[number]));
            let mut lane = number.map(|number| &mut recognizer.lanes[number]);
            if let Some(lane) = lane.as_mut().filter(|_| is_same && is_whole(&saved, &model)) {
                lane.resume(saved, &model)?;
                continue;
            }
            let mut unused = Symbols::default();
            let symbols = lane.as_mut().map_or(&mut unused, |lane| &mut lane.symbols);
            let news = &mut recognizer.news;
            let carried = Carrier { old: &names, grammar, numbering: &numbering, lanes: (old, number), symbols, news }
                .carry(saved)?;
            if let Some(lane) = lane {
                lane.carry_on(carried, &model);
            }
        }
        for lane in recognizer.lanes.iter_mut().filter(|lane| is_new[lane.number]) {
            lane.carry_on(Carried { now, events, following: following.clone(), ..Carried::default() }, &model);
        }
        recognizer.backlog = Backlog::of(backlog);
        if recognizer.budget.is_none() {
            recognizer.catch_up(usize::MAX);
        }
        Ok(recognizer)
    }

    /// The same, from what the first release saved. That only has meaning with a model of the same [`Model::digest`].
    pub fn restore_v1(model: Arc<Model>, guards: Vec<GuardFn>, bytes: &[u8]) -> Result<Self, Damage> {
        let mut recognizer = Self::live(model.clone(), guards);
        match &mut recognizer.lanes[..] {
            [lane] if !model.grammar().lanes()[0].is_top_down => lane.resume(v1::translate(bytes, &model)?, &model)?,
            _ => return Err(Damage("it has other layers than the pack")),
        }
        Ok(recognizer)
    }
}

/// Whether `saved` has its engine's state. Trees have none, and a problem's objects must be a lane's first values.
fn is_whole(saved: &Saved, model: &Model) -> bool {
    !matches!(saved.core, SavedCore::Trees) && model.grammar().world().objects.is_none()
}
