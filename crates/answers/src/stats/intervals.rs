//! Confidence intervals that allow for the attempts of one session being alike.
//!
//! Ten attempts by one good player say less than one each by ten players. So a count of attempts is first shrunk to an
//! *effective* one, by how much more the sessions differ than chance would make them (Korn and Graubard, 1998).

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// An estimate, and the range that the true value is likely to be in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The estimate.
    pub value: f64,
    /// The bottom of the range, which is infinite if there is too little to go on.
    pub low: f64,
    /// Its top.
    pub high: f64,
}

/// The chance that an interval misses the true value.
#[derive(Clone, Copy)]
pub(super) struct Risk(pub f64);

impl Interval {
    fn unbounded(value: f64) -> Self {
        Self { value, low: f64::NEG_INFINITY, high: f64::INFINITY }
    }

    /// That of `self` less `other`, by squaring and adding their margins (Newcombe, 1998).
    pub(super) fn less(self, other: Self) -> Self {
        let value = self.value - other.value;
        let below = (self.value - self.low).hypot(other.high - other.value);
        let above = (self.high - self.value).hypot(other.value - other.low);
        Self { value, low: value - below, high: value + above }
    }
}

impl Risk {
    /// The share of successes. Each session has so many of those, out of so many tries.
    pub(super) fn share(self, sessions: &[(usize, usize)]) -> Option<Interval> {
        let (share, count) = self.effective(sessions)?;
        Some(if count == 0.0 { Interval::unbounded(share) } else { self.wilson(share, count) })
    }

    /// The median of the values of all `sessions`, which are also given `in_order`.
    pub(super) fn median(self, sessions: &[&[f64]], in_order: &[f64]) -> Option<Interval> {
        let at = |share: f64| in_order[((in_order.len() as f64 * share).ceil() as usize).clamp(1, in_order.len()) - 1];
        let median = if in_order.is_empty() { return None } else { at(0.5) };
        let below = |values: &&[f64]| (values.iter().filter(|&&value| value <= median).count(), values.len());
        let (_, count) = self.effective(&sessions.iter().map(below).filter(|&(_, all)| all > 0).collect::<Vec<_>>())?;
        // The ranks that a fair coin could give (Woodruff, 1952).
        let margin = self.z() * 0.5 / count.sqrt();
        if margin >= 0.5 {
            return Some(Interval::unbounded(median));
        }
        Some(Interval { value: median, low: at(0.5 - margin), high: at(0.5 + margin + 0.5 / in_order.len() as f64) })
    }

    /// The mean of a count in each session.
    pub(super) fn mean(self, counts: &[f64]) -> Option<Interval> {
        let sessions = counts.len() as f64;
        let mean = if counts.is_empty() { return None } else { counts.iter().sum::<f64>() / sessions };
        let Some(t) = self.t(counts.len()) else { return Some(Interval::unbounded(mean)) };
        let variance = counts.iter().map(|count| (count - mean).powi(2)).sum::<f64>() / (sessions - 1.0);
        // Sessions that all happen to agree do not show that none could differ, so one is taken to differ by 1.
        let margin = t * (variance.max(1.0 / sessions) / sessions).sqrt();
        Some(Interval { value: mean, low: mean - margin, high: mean + margin })
    }

    /// The share of successes, and how many independent tries would say as much. One session says nothing of others.
    fn effective(self, sessions: &[(usize, usize)]) -> Option<(f64, f64)> {
        let tries = sessions.iter().map(|&(_, tries)| tries as f64).reduce(|a, b| a + b)?;
        let share = sessions.iter().map(|&(successes, _)| successes as f64).sum::<f64>() / tries;
        let Some(t) = self.t(sessions.len()) else { return Some((share, 0.0)) };
        let squares: f64 =
            sessions.iter().map(|&(successes, own)| (successes as f64 - share * own as f64).powi(2)).sum();
        let variance = squares / (tries * tries) * sessions.len() as f64 / (sessions.len() - 1) as f64;
        // Where every try went the same way, nothing shows that those of one session are independent.
        let count = match share * (1.0 - share) {
            0.0 => sessions.len() as f64,
            spread => tries.min(spread / variance),
        };
        Some((share, count * (self.z() / t).powi(2)))
    }

    fn wilson(self, share: f64, count: f64) -> Interval {
        let weight = self.z().powi(2) / count;
        let middle = (share + weight / 2.0) / (1.0 + weight);
        let margin = (weight * share * (1.0 - share) + weight * weight / 4.0).sqrt() / (1.0 + weight);
        Interval { value: share, low: (middle - margin).clamp(0.0, share), high: (middle + margin).clamp(share, 1.0) }
    }

    fn z(self) -> f64 {
        Normal::standard().inverse_cdf(1.0 - self.0 / 2.0)
    }

    /// `None` for fewer than two sessions.
    fn t(self, sessions: usize) -> Option<f64> {
        // Past this it is as good as normal, and slow to work out.
        const MOST: usize = 1_000;
        Some(StudentsT::new(0.0, 1.0, sessions.min(MOST) as f64 - 1.0).ok()?.inverse_cdf(1.0 - self.0 / 2.0))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// How often, in 1,000 trials, two cohorts of 20 sessions are found to differ. Players vary in skill, and each tries
    /// 20 times. The second cohort's are better by `gain`.
    fn alarms(gain: f64) -> [usize; 3] {
        let (mut dice, mut alarms) = (ChaCha8Rng::seed_from_u64(13), [0; 3]);
        for _ in 0..1_000 {
            let [one, other] = [0.0, gain].map(|gain| {
                let mut session = |_| {
                    let skill = dice.random_range(0.1..0.7) + gain;
                    let successes = (0..20).filter(|_| dice.random_bool(skill)).count();
                    let seconds: Vec<f64> =
                        (0..successes).map(|_| 10.0 * skill + dice.random_range(0.0..2.0)).collect();
                    ((successes, 20), seconds)
                };
                let (tries, seconds): (Vec<_>, Vec<_>) = (0..20).map(&mut session).unzip();
                let mut in_order = seconds.concat();
                in_order.sort_by(f64::total_cmp);
                let counts: Vec<f64> = tries.iter().map(|&(successes, _)| successes as f64).collect();
                let by_session: Vec<&[f64]> = seconds.iter().map(Vec::as_slice).collect();
                let risk = Risk(0.05);
                [risk.share(&tries), risk.median(&by_session, &in_order), risk.mean(&counts)].map(Option::unwrap)
            });
            for (count, (one, other)) in alarms.iter_mut().zip(one.into_iter().zip(other)) {
                let difference = other.less(one);
                *count += usize::from(difference.low > 0.0 || difference.high < 0.0);
            }
        }
        alarms
    }

    #[test]
    fn players_who_differ_are_not_taken_for_a_change_but_a_change_is_found() {
        assert!(alarms(0.0).iter().all(|&count| count <= 65), "{:?}", alarms(0.0));
        assert!(alarms(0.3).iter().all(|&count| count >= 750), "{:?}", alarms(0.3));
    }

    #[test]
    fn independent_tries_get_wilsons_interval() {
        // Newcombe's first example: 81 of 263.
        let Interval { low, high, .. } = Risk(0.05).wilson(81.0 / 263.0, 263.0);
        assert_eq!([low, high].map(|end| (end * 1e4).round()), [2553.0, 3662.0]);
    }
}
