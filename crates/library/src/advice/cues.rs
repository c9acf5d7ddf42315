//! The cues of one moment, for one actor: the keys under which it is filed, and by which like moments are found.

use behaviorc_events::{Key, Name};

use super::memory::{Memory, Step, key_of};

/// How many kinds of cue there may be.
pub(super) const KINDS: usize = 40;

#[derive(Clone, Copy)]
pub(super) struct Cue {
    /// Cues of one kind share a weight. Kind 0 is the actor's role alone.
    pub kind: usize,
    pub key: u64,
    /// Less than 1 for each of many words, so that long lines do not shout.
    pub strength: f32,
}

struct Cues<'a> {
    role: Key,
    list: &'a mut Vec<Cue>,
}

impl Cues<'_> {
    fn one(&mut self, kind: usize, values: &[u64]) {
        self.each(kind, values, &[Key(0)]);
    }

    /// A cue for each of `members`, along with `values`.
    fn each(&mut self, kind: usize, values: &[u64], members: &[Key]) {
        let (key, strength) =
            (values.iter().copied().fold(self.role.and(kind as u64), Key::and), 1.0 / (members.len() as f32).sqrt());
        self.list.extend(members.iter().map(|member| Cue { kind, key: key.and(member.0).0, strength }));
    }
}

pub(super) fn gather(memory: &Memory, actor: Option<&Name>, list: &mut Vec<Cue>) {
    list.clear();
    let (me, mut cues) = (key_of(actor), Cues { role: actor.map_or(Key(0), Name::kind), list });
    let whose = |step: &Step, what: u64| Key(what).and(if step.actor == me.0 { 1 } else { step.role }).0;
    let recent: [u64; 3] = std::array::from_fn(|back| memory.recent.get(back).map_or(0, |step| whose(step, step.gist)));
    let salient: [u64; 3] =
        std::array::from_fn(|back| memory.salient.get(back).map_or(0, |step| whose(step, step.gist)));
    let deeds: [Step; 4] = std::array::from_fn(|back| memory.deed(me, back));
    let gists = deeds.map(|deed| deed.gist);
    cues.one(0, &[]);
    (1..=3).for_each(|order| cues.one(order, &recent[..order]));
    (1..=3).for_each(|order| cues.one(3 + order, &salient[..order]));
    (1..=4).for_each(|order| cues.one(6 + order, &gists[..order]));
    cues.one(11, &[deeds[0].thing, deeds[0].form]);
    cues.one(12, &[gists[0], recent[0]]);
    cues.one(13, &[deeds[0].manner, gists[1]]);
    cues.one(14, &[gists[0], gists[2]]);
    // The last deed of another manner is often the taking of what is now in hand.
    cues.one(
        15,
        &[
            gists[0],
            deeds
                .iter()
                .find(|deed| deed.manner != deeds[0].manner && deed.thing != deeds[0].thing)
                .map_or(0, |deed| deed.gist),
        ],
    );
    let other = memory.salient.iter().find(|step| step.actor != me.0).map_or(0, |step| step.gist);
    cues.one(16, &[other, gists[0]]);
    cues.one(17, &[other, memory.salient.iter().find(|step| step.actor == me.0).map_or(0, |step| step.gist)]);
    cues.one(
        18,
        &[memory.clock.max(1).ilog2().into(), memory.salient.front().map_or(0, |step| whose(step, step.manner))],
    );

    // A line matters most until it has been acted on.
    let heard = memory.lines.iter().filter(|line| line.step.actor != me.0);
    let since = |step: &Step| deeds.iter().filter(|deed| deed.gist != 0 && deed.time > step.time).count() as u64;
    if let Some(line) = heard.clone().next() {
        cues.one(19, &[line.step.gist, since(&line.step).min(1), deeds[0].manner]);
        cues.each(20, &[since(&line.step).min(1)], &line.words);
    }
    if let Some(line) = heard.clone().find(|line| !line.things.is_empty()).or(heard.clone().next()) {
        let pairs: Vec<Key> = line.words.windows(2).map(|pair| pair[0].and(pair[1].0)).collect();
        cues.each(21, &[gists[0]], &line.words);
        cues.each(22, &[since(&line.step), deeds[0].manner], &pairs);
        cues.each(23, &[since(&line.step), deeds[0].manner], &line.things);
        cues.each(24, &gists[..2], &line.things);
    }
    let mut handled: Vec<Key> = (0..8).map(|back| Key(memory.deed(me, back).gist)).skip(1).collect();
    handled.sort_unstable();
    handled.dedup();
    cues.each(35, &[gists[0]], &handled);
    let earlier: Vec<Key> = heard.skip(1).take(3).flat_map(|line| &line.things).copied().collect();
    cues.each(25, &[gists[0]], &earlier);
    cues.each(26, &[gists[0]], &memory.opening);
}
