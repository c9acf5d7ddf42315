//! Time limits, where the annotations show them.

use behaviorc_events::Time;

use crate::corpus::Instances;

/// Fewer instances than this do not show how long a pause can be.
const FEWEST: usize = 30;

/// The limits that a person would write, in seconds and as they are spelled.
const ROUND: [(f64, &str); 16] = [
    (0.1, "100ms"),
    (0.5, "500ms"),
    (1.0, "1s"),
    (2.0, "2s"),
    (5.0, "5s"),
    (10.0, "10s"),
    (20.0, "20s"),
    (30.0, "30s"),
    (60.0, "1m"),
    (120.0, "2m"),
    (300.0, "5m"),
    (600.0, "10m"),
    (1800.0, "30m"),
    (3600.0, "1h"),
    (21_600.0, "6h"),
    (86_400.0, "1d"),
];

/// A `gap` of at least twice the longest pause in `instances`. People's pauses often have a long tail, and then the next
/// log will have a longer one; so there is no limit unless the longest is near the rest.
pub(super) fn gap(instances: &Instances) -> Option<&'static str> {
    let mut longest_pauses = Vec::new();
    for (example, instance) in instances {
        if !example.session.timed {
            return None;
        }
        let time = |position: usize| example.session.events[position].time;
        let (mut reached, mut longest) = (time(instance.first), Time::ZERO);
        for (first, last, _) in example.members(instance) {
            longest = longest.max(time(first) - reached);
            reached = reached.max(time(last));
        }
        longest_pauses.extend((longest > Time::ZERO).then_some(longest.seconds()));
    }
    longest_pauses.sort_by(f64::total_cmp);
    let (&longest, &usual) = longest_pauses.last().zip(longest_pauses.get(longest_pauses.len() * 3 / 4))?;
    if longest_pauses.len() < FEWEST || longest > 2.0 * usual {
        return None;
    }
    ROUND.iter().find(|(seconds, _)| *seconds >= 2.0 * longest).map(|(_, spelling)| *spelling)
}
