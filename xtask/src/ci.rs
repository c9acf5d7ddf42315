//! `cargo xtask ci`

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::examples::Examples;
use crate::{root, say};

/// Check generated files, formatting, lints and docs, and run the tests
#[derive(clap::Args)]
pub(crate) struct Ci;

impl Ci {
    pub(crate) fn run(self) -> Result<()> {
        Examples { check: true }.run()?;
        let steps = [
            "fmt --all --check",
            "clippy --workspace --all-targets --locked -- --deny warnings",
            "doc --workspace --no-deps --locked",
            "test --workspace --locked",
        ];
        for step in steps {
            say(format_args!("$ cargo {step}"))?;
            let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
            let status =
                cargo.args(step.split(' ')).env("RUSTDOCFLAGS", "--deny warnings").current_dir(root()).status();
            ensure!(status.context("cannot run cargo")?.success(), "`cargo {step}` failed");
        }
        Ok(())
    }
}
