//! Rules that are hard on a crowded session, each with a way to play whose best reading is known.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

/// Some rules, and how to play one round by them.
pub(super) struct Workload {
    pub name: &'static str,
    pub rules: &'static str,
    pub play: fn(&mut Round),
}

pub(super) const WORKLOADS: [Workload; 7] = [RAIDS, CARRY, CONTEST, OVERLAP, RELAY, OUTCOMES, BATTLE];

/// Something that a player does.
pub(super) struct Step {
    pub actor: String,
    pub verb: &'static str,
    pub object: String,
    pub target: String,
    /// The instances that hold it, from the outermost, as in `raid#1/fight#2`. It is empty for noise.
    pub path: String,
}

/// One player's turn at a workload.
pub(super) struct Round<'a> {
    pub player: String,
    pub random: &'a mut ChaCha8Rng,
    /// How many things and instances have been numbered, in the whole session.
    pub numbered: &'a mut usize,
    pub steps: Vec<Step>,
}

impl Round<'_> {
    /// A new thing or instance of this kind.
    fn fresh(&mut self, kind: &str) -> String {
        *self.numbered += 1;
        format!("{kind}#{}", self.numbered)
    }

    fn between(&mut self, least: usize, most: usize) -> usize {
        self.random.random_range(least..=most)
    }

    /// The player does `verb`, in the instance at `path`. Returns the step, to fill in.
    fn act(&mut self, verb: &'static str, path: &str) -> &mut Step {
        let (actor, last) = (self.player.clone(), self.steps.len());
        self.steps.push(Step { actor, verb, object: String::new(), target: String::new(), path: path.to_owned() });
        &mut self.steps[last]
    }

    fn act_all(&mut self, verbs: &[&'static str], path: &str) {
        for verb in verbs {
            self.act(verb, path);
        }
    }
}

const NOISE: &str = "";

/// A sub-task that starts with a repetition, under a parent that nothing limits.
pub(super) const RAIDS: Workload = Workload {
    name: "raids",
    rules: "
        class prize : ruby, pearl;
        loot($p) within 1m : unlock(actor: $p, object: coffer) take(actor: $p, object: prize) ;
        fight($p) : strike(actor: $p, target: $foe)+ fell(target: $foe) unless retreat(actor: $p) ;
        raid($p) : arrive(actor: $p) (fight($p) | loot($p))+ depart(actor: $p) ;",
    play: |round| {
        let raid = round.fresh("raid");
        round.act("arrive", &raid);
        for _ in 0..round.between(1, 4) {
            if round.random.random_bool(0.6) {
                let (fight, foe) = (format!("{raid}/{}", round.fresh("fight")), round.fresh("troll"));
                for _ in 0..round.between(1, 5) {
                    round.act("strike", &fight).target = foe.clone();
                }
                round.act("fell", &fight).target = foe;
            } else {
                let loot = format!("{raid}/{}", round.fresh("loot"));
                round.act("unlock", &loot).object = round.fresh("coffer");
                round.act("take", &loot).object = round.fresh("ruby");
            }
            if round.random.random_bool(0.3) {
                round.act("whistle", NOISE);
            }
        }
        round.act("depart", &raid);
    },
};

/// Two steps, and no time limit.
const CARRY: Workload = Workload {
    name: "carry",
    rules: "carry($p) : grab(actor: $p) release(actor: $p) ;",
    play: |round| {
        let carry = round.fresh("carry");
        round.act_all(&["grab", "release"], &carry);
    },
};

/// A run of strikes belongs to one of two tasks, and only the event after it says which.
pub(super) const CONTEST: Workload = Workload {
    name: "contest",
    rules: "
        fight($p) within 30s : strike(actor: $p)+ fell(actor: $p) ;
        drill($p) within 30s : salute(actor: $p) strike(actor: $p)+ salute(actor: $p) ;",
    play: |round| fight_or_drill(round, ""),
};

/// The same, with all players' tasks under one parent.
const BATTLE: Workload = Workload {
    name: "battle",
    rules: "
        fight($p) within 30s : strike(actor: $p)+ fell(actor: $p) ;
        drill($p) within 30s : salute(actor: $p) strike(actor: $p)+ salute(actor: $p) ;
        battle : (fight | drill)+ ;",
    play: |round| fight_or_drill(round, "battle#0/"),
};

/// `parent` is what the path starts with.
fn fight_or_drill(round: &mut Round, parent: &str) {
    let strikes = vec!["strike"; round.between(1, 4)];
    if round.random.random_bool(1.0 / 3.0) {
        let drill = format!("{parent}{}", round.fresh("drill"));
        round.act("salute", &drill);
        round.act_all(&strikes, &drill);
        round.act("salute", &drill);
    } else {
        if round.random.random_bool(0.5) {
            round.act("salute", NOISE);
        }
        let fight = format!("{parent}{}", round.fresh("fight"));
        round.act_all(&strikes, &fight);
        round.act("fell", &fight);
    }
}

/// The last step of one task is the first of a longer one, which may take it away.
const OVERLAP: Workload = Workload {
    name: "overlap",
    rules: "
        hop($p) within 30s : crouch(actor: $p) jump(actor: $p) ;
        dive($p) within 30s : jump(actor: $p) tuck(actor: $p) splash(actor: $p) ;",
    play: |round| {
        if round.random.random_bool(1.0 / 3.0) {
            let hop = round.fresh("hop");
            round.act_all(&["crouch", "jump"], &hop);
        } else {
            if round.random.random_bool(0.5) {
                round.act("crouch", NOISE);
            }
            let dive = round.fresh("dive");
            round.act_all(&["jump", "tuck", "splash"], &dive);
        }
    },
};

/// The variable that ties the steps together is bound anew at each, so the session cannot be split by a field.
const RELAY: Workload = Workload {
    name: "relay",
    rules: "relay within 30s : grab(actor -> $p) pass(actor: $p, target -> $p)* shoot(actor: $p) ;",
    play: |round| {
        let (relay, team) = (round.fresh("relay"), [0, 1, 2].map(|mate| format!("{}_{mate}", round.player)));
        let mut holder = round.between(0, 2);
        round.act("grab", &relay).actor = team[holder].clone();
        for _ in 0..round.between(0, 4) {
            let next = (holder + round.between(1, 2)) % team.len();
            let pass = round.act("pass", &relay);
            (pass.actor, pass.target) = (team[holder].clone(), team[next].clone());
            holder = next;
        }
        round.act("shoot", &relay).actor = team[holder].clone();
    },
};

/// Two sub-tasks differ only in their last step, which at times is further off than `lag`.
const OUTCOMES: Workload = Workload {
    name: "outcomes",
    rules: "
        defeat($p) : charge(actor: $p) fall(actor: $p)* yield(actor: $p) unless conquer(actor: $p) ;
        victory($p) : charge(actor: $p) fall(actor: $p)* conquer(actor: $p) unless yield(actor: $p) ;
        campaign($p) : muster(actor: $p) (defeat($p) | victory($p))+ dismiss(actor: $p) ;",
    play: |round| {
        let campaign = round.fresh("campaign");
        round.act("muster", &campaign);
        for _ in 0..round.between(1, 2) {
            let (task, last) = if round.random.random_bool(0.5) { ("defeat", "yield") } else { ("victory", "conquer") };
            let path = format!("{campaign}/{}", round.fresh(task));
            let falls = if round.random.random_bool(0.03) { 150 } else { round.between(0, 3) };
            round.act("charge", &path);
            round.act_all(&vec!["fall"; falls], &path);
            round.act(last, &path);
        }
        round.act("dismiss", &campaign);
    },
};
