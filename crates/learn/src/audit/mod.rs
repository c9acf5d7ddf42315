//! How a pack fares on some logs: what it covers, what it asks for in vain, and where attempts at its tasks fail.

mod absent;
mod attempts;
mod census;
mod coverage;
mod diagnosis;
mod numbers;
mod rivals;
mod usage;

pub use absent::absent;
pub use attempts::{AttemptCounts, Failure, TaskAttempts, count_attempts, nearest_first};
pub use census::{Census, Findings};
pub use coverage::{Coverage, TaskCoverage};
pub use diagnosis::{Diagnosis, Misfit, Verdict};
pub use numbers::failing_numbers;
pub use rivals::{Outbid, outbid};
pub use usage::{TaskUsage, Usage};
