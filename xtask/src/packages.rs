//! `cargo xtask vsix` and `cargo xtask csharp`

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::run::{command, run};
use crate::{cargo, root, say, target};

/// Pack the VS Code extension, as target/behaviorc.vsix; needs npm
#[derive(clap::Args)]
pub(crate) struct Vsix;

impl Vsix {
    pub(crate) fn run(self) -> Result<()> {
        let (folder, vsix) = (root().join("editors/vscode"), target().join("behaviorc.vsix"));
        run(&mut command("npm ci --ignore-scripts --no-audit --no-fund", &folder))?;
        run(command("npm run pack -- --out", &folder).arg(&vsix))?;
        say(format_args!("Install it with: code --install-extension {}", vsix.display()))
    }
}

/// Make the C# package for this system in target/csharp: for Unity and, if `dotnet` is there, for NuGet
#[derive(clap::Args)]
pub(crate) struct Csharp;

impl Csharp {
    pub(crate) fn run(self) -> Result<()> {
        run(cargo().args(["build", "--release", "--package", "behaviorc-capi"]).current_dir(root()))?;
        let unity = lay_out_csharp(&target().join("release"))?;
        say(format_args!("For Unity: {}", unity.join("package.json").display()))?;
        if dotnet("--version").output().is_err() {
            return say("There is no `dotnet`, so no NuGet package was made");
        }
        run(&mut dotnet("pack Library --disable-build-servers"))?;
        say(format_args!("For NuGet, the source: {}", csharp().display()))
    }
}

/// Where the C# packages are made.
pub(crate) fn csharp() -> PathBuf {
    target().join("csharp")
}

/// Puts the native library that is in `built` where NuGet's package takes it from, and makes Unity's, which it returns.
pub(crate) fn lay_out_csharp(built: &Path) -> Result<PathBuf> {
    let (library, unity) = (format!("{DLL_PREFIX}behaviorc_c{DLL_SUFFIX}"), csharp().join("org.behaviorc.behaviorc"));
    let system = match OS {
        "windows" => "win",
        "macos" => "osx",
        other => other,
    };
    let processor = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    copy(&root().join("bindings/csharp/Package"), &unity)?;
    for folder in [unity.join("Plugins"), csharp().join(format!("runtimes/{system}-{processor}/native"))] {
        copy(&built.join(&library), &folder.join(&library))?;
    }
    Ok(unity)
}

/// Copies a file or a folder. What else is at `to` stays, such as the `.meta` files that Unity makes.
fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))?;
        }
        return Ok(());
    }
    // An editor that has the old library loaded would crash if that were written over.
    _ = fs::remove_file(to);
    let copied = to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::copy(from, to));
    copied.map(drop).with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

/// `dotnet`, with the words of `line`, in the folder of the C# projects.
pub(crate) fn dotnet(line: &str) -> Command {
    let mut dotnet = command(&format!("dotnet {line}"), &root().join("bindings/csharp"));
    dotnet.env("Built", csharp()).envs(["DOTNET_CLI_TELEMETRY_OPTOUT", "DOTNET_NOLOGO"].map(|name| (name, "1")));
    dotnet
}
