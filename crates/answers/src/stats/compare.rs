//! Two cohorts side by side.

use behaviorc_grammar::{Grammar, TaskId};

use super::intervals::{Interval, Risk};
use super::{Figures, Question, Sample, Tally, Value, in_order};

/// The chance of calling any difference real, in a whole comparison of cohorts that do not differ.
const RISK: f64 = 0.05;

/// One measure of one task, in both cohorts.
#[derive(Clone, Debug)]
pub struct Contrast {
    /// The task.
    pub task: TaskId,
    /// The value of [`Question::by`].
    pub group: Option<Value>,
    /// What is measured.
    pub measure: Measure,
    /// Its value in each cohort.
    pub values: [f64; 2],
    /// How many attempts, instances or sessions each rests on.
    pub counts: [usize; 2],
    /// The second less the first.
    pub difference: Interval,
}

/// What two cohorts are compared by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// How many instances a session has.
    PerSession,
    /// The share of attempts that finish.
    FinishRate,
    /// The median duration of an instance.
    MedianSeconds,
}

/// What a difference shows of the second cohort.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Verdict {
    Higher,
    Lower,
    Unclear,
    TooFewSessions,
}

impl Contrast {
    /// A difference is real only if its interval leaves out zero.
    pub fn verdict(&self) -> Verdict {
        match self.difference {
            Interval { low, .. } if low > 0.0 => Verdict::Higher,
            Interval { high, .. } if high < 0.0 => Verdict::Lower,
            Interval { low, high, .. } if low.is_finite() && high.is_finite() => Verdict::Unclear,
            _ => Verdict::TooFewSessions,
        }
    }
}

/// Each measure of each task and group that both `cohorts` have. The intervals share one risk (Bonferroni), so that
/// asking about many tasks does not turn up a change by chance.
pub fn compare(samples: &[Sample], grammar: &Grammar, question: &Question, cohorts: &[Value; 2]) -> Vec<Contrast> {
    let sessions =
        cohorts.each_ref().map(|cohort| samples.iter().filter(|sample| sample.cohorts.contains(cohort)).count());
    let mut pairs = Vec::new();
    for tally in Tally::of_each_task(samples, grammar, question) {
        let mut sides =
            cohorts.each_ref().map(|cohort| tally.by_group(|record| record.cohort.as_ref() == Some(cohort)));
        let mut groups: Vec<Option<Value>> = sides.iter().flat_map(|side| side.keys().cloned()).collect();
        groups.sort_by(|a, b| in_order(a.as_ref(), b.as_ref()));
        for group in groups {
            let figures = sides.each_mut().map(|side| side.swap_remove(&group).unwrap_or_default());
            let measures = [Measure::PerSession, Measure::FinishRate, Measure::MedianSeconds];
            let telling: Vec<Measure> = measures.into_iter().filter(|measure| measure.can_tell(&figures)).collect();
            pairs.push((tally.id, group, figures, telling));
        }
    }
    let risk = Risk(RISK / pairs.iter().map(|(.., measures)| measures.len()).sum::<usize>().max(1) as f64);
    let mut contrasts = Vec::new();
    for (task, group, figures, measures) in pairs {
        for measure in measures {
            let [Some((one, first)), Some((other, second))] =
                [0, 1].map(|side| measure.of(&figures[side], sessions[side], risk))
            else {
                continue;
            };
            let (values, counts, difference) = ([one.value, other.value], [first, second], other.less(one));
            contrasts.push(Contrast { task, group: group.clone(), measure, values, counts, difference });
        }
    }
    contrasts
}

impl Measure {
    /// Its name.
    pub fn word(self) -> &'static str {
        match self {
            Self::PerSession => "finished_per_session",
            Self::FinishRate => "finish_rate",
            Self::MedianSeconds => "median_seconds",
        }
    }

    /// False if it is the same in both by the nature of the task, as the duration of one event is.
    fn can_tell(self, both: &[Figures; 2]) -> bool {
        match self {
            Self::PerSession => both.iter().any(|figures| figures.finished > 0),
            Self::FinishRate => {
                both.iter().all(|figures| figures.begun() > 0) && both.iter().any(|figures| figures.abandoned() > 0)
            }
            Self::MedianSeconds => {
                both.iter().all(|figures| !figures.seconds.is_empty())
                    && both.iter().any(|figures| figures.seconds.last() > Some(&0.0))
            }
        }
    }

    /// Its interval in a cohort of so many `sessions`, and the count that this rests on.
    fn of(self, figures: &Figures, sessions: usize, risk: Risk) -> Option<(Interval, usize)> {
        let own = figures.sessions.iter();
        Some(match self {
            Self::PerSession => {
                let mut counts: Vec<f64> = own.map(|session| session.finished as f64).collect();
                counts.resize(sessions, 0.0);
                (risk.mean(&counts)?, sessions)
            }
            Self::FinishRate => (
                risk.share(&own.map(|session| (session.finished, session.begun)).collect::<Vec<_>>())?,
                figures.begun(),
            ),
            Self::MedianSeconds => {
                let by_session: Vec<&[f64]> = own.map(|session| &session.seconds[..]).collect();
                (risk.median(&by_session, &figures.seconds)?, figures.seconds.len())
            }
        })
    }
}
