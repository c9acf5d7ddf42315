//! `behaviorc._native`, on which the Python package in `../python` stands. Its types are in `_native.pyi` there.

mod calls;
mod live;
mod pack;
mod records;

use pyo3::exceptions::{PyException, PyUserWarning};
use pyo3::prelude::*;

// A reading is many small allocations, on which the system's allocator spends a tenth of a call's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::create_exception!(
    behaviorc,
    Error,
    PyException,
    "A mistake in a pack, a table or a call, as the command says it."
);
pyo3::create_exception!(behaviorc, InputWarning, PyUserWarning, "What the command would warn of.");

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::calls::{call, command, session_columns};
    #[pymodule_export]
    use super::live::Recognizer;
    #[pymodule_export]
    use super::pack::Pack;
    #[pymodule_export]
    use super::records::{Goal, NextStep, Task, Update};
    #[pymodule_export]
    use super::{Error, InputWarning};

    #[pymodule_export]
    const VERSION: &str = behaviorc::VERSION;
    #[pymodule_export]
    const PACK: &str = behaviorc_cli::host::PACK;
    #[pymodule_export]
    const TABLE: &str = behaviorc_cli::host::TABLE;
}
