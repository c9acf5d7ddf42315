//! A loaded pack.

use std::collections::BTreeMap;
use std::path::PathBuf;

use behaviorc_cli::host::{self, HeldPack, PackFiles};
use pyo3::prelude::*;

use crate::Error;
use crate::calls::answer;

/// A pack, for commands and for live games.
#[pyclass(frozen, module = "behaviorc._native")]
pub(crate) struct Pack {
    pub held: HeldPack,
    pub live: behaviorc::Pack,
}

#[pymethods]
impl Pack {
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        let own = path.clone();
        let held = answer(py, move || host::load(&own))?;
        Self::new(py, held, || behaviorc::Pack::load(path))
    }

    #[staticmethod]
    fn from_files(py: Python, path: String, files: BTreeMap<String, Vec<u8>>) -> PyResult<Self> {
        let by_path: BTreeMap<PathBuf, Vec<u8>> =
            files.iter().map(|(path, bytes)| (path.into(), bytes.clone())).collect();
        let files = PackFiles { path: path.clone(), files };
        let held = answer(py, move || host::load_files(files))?;
        Self::new(py, held, || behaviorc::Pack::load_from(&by_path, path))
    }

    /// The arguments of `from_files` that give this pack again.
    fn files(&self, py: Python) -> PyResult<(String, BTreeMap<String, Vec<u8>>)> {
        let held = self.held.clone();
        answer(py, move || host::files_of(&held)).map(|PackFiles { path, files }| (path, files))
    }

    fn tasks(&self) -> Vec<&str> {
        self.live.rules().map(|rule| rule.name()).collect()
    }
}

impl Pack {
    fn new(
        py: Python,
        held: HeldPack,
        load: impl FnOnce() -> Result<behaviorc::Pack, behaviorc::Error> + Send,
    ) -> PyResult<Self> {
        Ok(Self { held, live: py.detach(load).map_err(|error| Error::new_err(error.to_string()))? })
    }
}
