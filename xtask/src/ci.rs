//! `cargo xtask ci`

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::examples::Examples;
use crate::header::Header;
use crate::packages::{Vsix, csharp, dotnet, lay_out_csharp};
use crate::run::{command, run};
use crate::{root, say, target, venv};

/// Check generated files, formatting, lints and docs, and run every test; `.ci/run` installs what that needs
#[derive(clap::Args)]
pub(crate) struct Ci {
    /// Run only these parts
    #[arg(long, value_enum, value_name = "PART", value_delimiter = ',')]
    only: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Part {
    /// Generated files, formatting, clippy and the docs
    Lints,
    /// The README's test command
    Tests,
    /// The C example, under valgrind
    C,
    /// Plans and exports, through other tools
    Peers,
    /// The timeline, in Chromium
    Page,
    /// The wheel, in an environment of its own, with Spark
    Python,
    /// The language server from Neovim, and the VS Code extension
    Editors,
    /// The C# package, under Mono and .NET
    Csharp,
    /// The Bevy plugin
    Bevy,
}

impl Ci {
    pub(crate) fn run(self) -> Result<()> {
        run(&mut command("cargo build --workspace --all-targets --profile test --locked", root()))?;
        for &part in Part::value_variants().iter().filter(|part| self.only.is_empty() || self.only.contains(part)) {
            let start = Instant::now();
            match part {
                Part::Lints => lints(),
                Part::Tests => run(&mut command("cargo test --workspace --locked", root())),
                Part::C => c_example(&built()),
                Part::Peers => peers(),
                Part::Page => page(),
                Part::Python => python(),
                Part::Editors => editors(),
                Part::Csharp => csharp_package(),
                Part::Bevy => bevy(),
            }?;
            say(format_args!("{part:?} passed, in {} s", start.elapsed().as_secs()))?;
        }
        Ok(())
    }
}

/// Where the tests' build puts the command and the libraries.
fn built() -> PathBuf {
    target().join("debug")
}

fn lints() -> Result<()> {
    Examples { check: true }.run()?;
    Header { check: true }.run()?;
    for line in [
        "cargo fmt --all --check",
        "cargo fmt --manifest-path fuzz/Cargo.toml --check",
        "cargo fmt --manifest-path xtask/peers/varpulis/Cargo.toml --check",
        "rustfmt --edition 2024 --check xtask/peers/checkout.rs xtask/peers/coop.rs",
        "cargo clippy --workspace --all-targets --locked -- --deny warnings",
        "cargo doc --workspace --no-deps --locked",
    ] {
        run(command(line, root()).env("RUSTDOCFLAGS", "--deny warnings"))?;
    }
    Ok(())
}

fn peers() -> Result<()> {
    let folder = root().join("xtask/peers");
    for line in ["ruff format --check --no-cache .", "ruff check --no-cache .", "mypy ."] {
        run(&mut python_tool(&venv(), line, &folder)?)?;
    }
    run(python_tool(&venv(), "python3 validate.py", &folder)?.arg(built().join("behaviorc")))
}

fn page() -> Result<()> {
    for line in ["npm ci --no-audit --no-fund", "npm run lint", "npm test"] {
        run(command(line, &root().join("crates/cli/page")).env("BEHAVIORC", built().join("behaviorc")))?;
    }
    Ok(())
}

fn python() -> Result<()> {
    let (folder, wheels, clean) = (root().join("crates/python"), target().join("wheels"), target().join("wheel-venv"));
    for line in ["ruff format --check --no-cache .", "ruff check --no-cache ."] {
        run(&mut python_tool(&venv(), line, &folder)?)?;
    }
    _ = std::fs::remove_dir_all(&wheels);
    run(python_tool(&venv(), "maturin build --profile dev --strip --locked --out", &folder)?.arg(&wheels))?;
    let wheel = wheels.read_dir()?.next().context("maturin made no wheel")??.path();
    run(command("python3 -m venv --clear", &folder).arg(&clean))?;
    let install = "pip install --quiet --disable-pip-version-check --no-compile --requirement tests/requirements.txt";
    run(python_tool(&clean, install, &folder)?.arg(wheel))?;
    for line in [
        "mypy",
        "stubtest --concise --ignore-disjoint-bases --mypy-config-file pyproject.toml behaviorc._native",
        "pytest -q -p no:cacheprovider",
    ] {
        run(&mut python_tool(&clean, line, &folder)?)?;
    }
    Ok(())
}

fn editors() -> Result<()> {
    run(&mut command("luacheck --quiet .", &root().join("editors/neovim")))?;
    run(command("nvim --clean --headless -l editors/neovim/test.lua", root()).arg(built()))?;
    Vsix.run()?;
    run(&mut command("npm run lint", &root().join("editors/vscode")))
}

fn csharp_package() -> Result<()> {
    // NuGet would keep to the package of this version that it has unpacked before.
    _ = std::fs::remove_dir_all(csharp().join("build/packages"));
    lay_out_csharp(&built())?;
    for line in [
        "format whitespace --folder --verify-no-changes",
        "pack Library --verbosity quiet --disable-build-servers",
        "build Tests --configuration Release --verbosity quiet --disable-build-servers",
    ] {
        run(&mut dotnet(line))?;
    }
    let tests = |framework| csharp().join(format!("build/bin/Tests/release_{framework}/Tests.dll"));
    run(dotnet("").arg(tests("net8.0")))?;
    run(command("mono", root()).arg(tests("netstandard2.1")).env("LD_LIBRARY_PATH", built()))
}

fn bevy() -> Result<()> {
    for line in ["cargo fmt --check", "cargo clippy --all-targets --locked -- --deny warnings", "cargo test --locked"] {
        run(command(line, &root().join("bindings/bevy")).env("CARGO_TARGET_DIR", target().join("bevy")))?;
    }
    Ok(())
}

/// A tool of the Python environment `own`, or else one on the path.
fn python_tool(own: &Path, line: &str, folder: &Path) -> Result<Command> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths([own.join("bin")].into_iter().chain(std::env::split_paths(&path)))?;
    let mut tool = command(line, folder);
    tool.env("PATH", path).env("MYPY_CACHE_DIR", own.join("mypy")).env("PYTHONDONTWRITEBYTECODE", "1");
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
