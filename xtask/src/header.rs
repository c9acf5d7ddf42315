//! `cargo xtask header`

use anyhow::{Result, anyhow, ensure};

use crate::root;

/// Write the C header from the source of `behaviorc-capi`
#[derive(clap::Args)]
pub(crate) struct Header {
    /// Change nothing, and fail if it is out of date
    #[arg(long)]
    pub check: bool,
}

impl Header {
    pub(crate) fn run(self) -> Result<()> {
        let folder = root().join("crates/capi");
        let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).map_err(|error| anyhow!(error))?;
        let bindings = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs")).generate()?;
        let (path, mut header) = (folder.join("include/behaviorc.h"), Vec::new());
        bindings.write(&mut header);
        if self.check {
            ensure!(std::fs::read(&path)? == header, "the C header is out of date: run `cargo xtask header`");
        } else {
            bindings.write_to_file(path);
        }
        Ok(())
    }
}
