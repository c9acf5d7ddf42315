//! What the benchmarks share.

use std::io::Write;
use std::path::{Path, PathBuf};

/// The checkout.
pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Says that a benchmark was left out for want of the data that `variable` would name.
pub fn skip(benchmark: &str, variable: &str) {
    _ = writeln!(std::io::stderr(), "{benchmark}: skipped, since {variable} is not set");
}
