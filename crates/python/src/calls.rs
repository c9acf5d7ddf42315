//! Runs commands without the interpreter's lock, and stops them at Ctrl-C.

use std::ffi::{CString, OsString};
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use arrow_array::RecordBatchReader;
use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_pyarrow::{FromPyArrow, ToPyArrow};
use behaviorc_cli::host::{self, Held, Reply};
use behaviorc_diagnostic::Interrupt;
use pyo3::prelude::*;

use crate::pack::Pack;
use crate::{Error, InputWarning};

/// How many frames of Python lie between the user's line and this module.
const DEPTH: i32 = 3;

/// What a command printed: its text, and its table's batches.
type Printed<'py> = (Vec<u8>, Vec<Bound<'py, PyAny>>);

/// Runs a command line with this pack and this table, which `PACK` and `TABLE` stand for in it.
#[pyfunction]
pub(crate) fn call<'py>(
    py: Python<'py>,
    arguments: Vec<OsString>,
    pack: Option<&Pack>,
    table: Option<&Bound<'py, PyAny>>,
) -> PyResult<Printed<'py>> {
    let (pack, table) = (pack.map(|pack| pack.held.clone()), table.map(hold).transpose()?);
    let printed = answer(py, move || host::call(arguments, pack, table))?;
    let batches = printed.batches.iter().map(|batch| batch.to_pyarrow(py)).collect::<PyResult<_>>()?;
    Ok((printed.text, batches))
}

/// The columns of a table that say which session a row is in.
#[pyfunction]
pub(crate) fn session_columns(flags: Vec<OsString>, pack: &Pack, table: &Bound<PyAny>) -> PyResult<Vec<String>> {
    let (py, pack, table) = (table.py(), pack.held.clone(), hold(table)?);
    answer(py, move || host::session_columns(flags, pack, table))
}

/// Runs a command line as the `behaviorc` command does, and returns its exit status.
#[pyfunction]
pub(crate) fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| behaviorc_cli::run(arguments))
}

/// The batches of a PyArrow table, which stay where they are in memory.
fn hold(table: &Bound<PyAny>) -> PyResult<Held> {
    let refuse = |cause: String| Error::new_err(format!("error: cannot read this table: {cause}"));
    let stream = host::unfailing(|| RecordBatchStreamReader::from_pyarrow_bound(table)).map_err(Error::new_err)?;
    let stream = stream.map_err(|error| refuse(error.value(table.py()).to_string()))?;
    let schema = stream.schema();
    let batches = host::unfailing(|| stream.collect::<Result<Vec<_>, _>>()).map_err(Error::new_err)?;
    Ok(Held::new(schema, batches.map_err(|error| refuse(error.to_string()))?))
}

/// Does `work` on another thread, since only this one hears of signals, and raises its warnings and its errors.
pub(crate) fn answer<T: Send + 'static>(py: Python, work: impl FnOnce() -> Reply<T> + Send + 'static) -> PyResult<T> {
    const BETWEEN_CHECKS: Duration = Duration::from_millis(50);
    const TO_STOP: Duration = Duration::from_secs(2);
    const STACK: usize = 8 << 20;
    let (interrupt, (sender, receiver)) = (Interrupt::default(), mpsc::channel());
    let watched = interrupt.clone();
    thread::Builder::new().stack_size(STACK).spawn(move || {
        watched.watch();
        _ = sender.send(work());
    })?;
    let receiver = Mutex::new(receiver);
    let wait =
        |time| py.detach(|| receiver.lock().map_or(Err(RecvTimeoutError::Disconnected), |own| own.recv_timeout(time)));
    let reply = loop {
        match wait(BETWEEN_CHECKS) {
            Ok(reply) => break reply,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::new_err("error: behaviorc has a bug: its work stopped"));
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(signal) = py.check_signals() {
            interrupt.raise();
            _ = wait(TO_STOP);
            return Err(signal);
        }
    };
    for warning in reply.warnings {
        let text = CString::new(warning.strip_prefix("warning: ").unwrap_or(&warning).replace('\0', " "))?;
        PyErr::warn(py, &py.get_type::<InputWarning>(), &text, DEPTH)?;
    }
    reply.result.map_err(Error::new_err)
}
