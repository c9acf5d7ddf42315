//! `cargo xtask ci`

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::examples::Examples;
use crate::header::Header;
use crate::{root, say, target, venv};

/// Check generated files, formatting, lints and docs, and run the tests: Rust's, the C example, the page's, and other tools'
#[derive(clap::Args)]
pub(crate) struct Ci;

impl Ci {
    pub(crate) fn run(self) -> Result<()> {
        Examples { check: true }.run()?;
        Header { check: true }.run()?;
        for line in ["ruff format --check --no-cache .", "ruff check --no-cache .", "mypy ."] {
            run(&mut python_tool(line)?)?;
        }
        for line in [
            "cargo fmt --all --check",
            "cargo fmt --manifest-path fuzz/Cargo.toml --check",
            "cargo fmt --manifest-path xtask/peers/varpulis/Cargo.toml --check",
            "rustfmt --edition 2024 --check xtask/peers/checkout.rs xtask/peers/coop.rs",
            "cargo clippy --workspace --all-targets --locked -- --deny warnings",
            "cargo doc --workspace --no-deps --locked",
            "cargo build --workspace --all-targets --locked",
            "cargo test --workspace --locked",
        ] {
            run(command(line, root()).env("RUSTDOCFLAGS", "--deny warnings"))?;
        }
        let (built, page) = (target().join("debug"), root().join("crates/cli/page"));
        c_example(&built)?;
        run(python_tool("python3 -B validate.py")?.arg(built.join("behaviorc")))?;
        for line in ["npm ci --no-audit --no-fund", "npm run lint", "npm test"] {
            run(command(line, &page).env("BEHAVIORC", built.join("behaviorc")))?;
        }
        Ok(())
    }
}

/// The tools are those that `.ci/run` installed, or else those on the path.
fn python_tool(line: &str) -> Result<Command> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths([venv().join("bin")].into_iter().chain(std::env::split_paths(&path)))?;
    let mut tool = command(line, &root().join("xtask/peers"));
    tool.env("PATH", path).env("MYPY_CACHE_DIR", target().join("mypy"));
    Ok(tool)
}

/// Links the example both ways, and runs each under valgrind.
fn c_example(built: &Path) -> Result<()> {
    let folder = root().join("crates/capi");
    let expected = std::fs::read_to_string(folder.join("example.txt"))?;
    for library in ["libbehaviorc_c.a", "libbehaviorc_c.so"] {
        let compile = "cc -std=c99 -Wall -Wextra -Wpedantic -Werror -fanalyzer -Iinclude example.c";
        run(command(compile, &folder).arg(built.join(library)).args(["-lm", "-o"]).arg(built.join("example")))?;
        let check = "valgrind --quiet --error-exitcode=1 --leak-check=full --errors-for-leak-kinds=definite,indirect --show-possibly-lost=no \
            --read-inline-info=no --suppressions=example.supp";
        let advice = root().join("fixtures/formats/v1/library.bhvl");
        let ran =
            command(check, &folder).arg(built.join("example")).arg(advice).output().context("cannot run valgrind")?;
        let (out, err) = (String::from_utf8_lossy(&ran.stdout), String::from_utf8_lossy(&ran.stderr));
        ensure!(ran.status.success() && out == expected, "with {library}, the C example printed:\n{out}{err}");
    }
    Ok(())
}

fn command(line: &str, folder: &Path) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).current_dir(folder);
    command
}

fn run(command: &mut Command) -> Result<()> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    say(format_args!("$ {line}"))?;
    ensure!(command.status().with_context(|| format!("cannot run `{line}`"))?.success(), "`{line}` failed");
    Ok(())
}
