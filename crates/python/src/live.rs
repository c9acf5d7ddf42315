//! Follows one game, an event at a time.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use behaviorc::{Event, Guards, Symbol};
use behaviorc_cli::host;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};

use crate::Error;
use crate::pack::Pack;
use crate::records::{Goal, Task, Update};

/// Follows one game, an event at a time. `Pack.recognizer` makes one.
#[pyclass(module = "behaviorc")]
pub(crate) struct Recognizer {
    /// Python's own check of borrows keeps other threads out, so it is never locked.
    inner: Mutex<behaviorc::Recognizer>,
    /// The first exception that a guard has raised in the present call.
    raised: Arc<Mutex<Option<PyErr>>>,
}

#[pymethods]
impl Recognizer {
    #[new]
    fn new(pack: &Pack, guards: BTreeMap<String, Py<PyAny>>, saved: Option<&[u8]>) -> PyResult<Self> {
        let (raised, mut answers) = (Arc::<Mutex<Option<PyErr>>>::default(), Guards::new());
        for (name, guard) in guards {
            let raised = raised.clone();
            answers = answers.with(&name, move |_, arguments| {
                let answer = Python::attach(|py| guard.bind(py).call1(PyTuple::new(py, arguments)?)?.is_truthy());
                answer.unwrap_or_else(|error| {
                    raised.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
                    false
                })
            });
        }
        let made = host::unfailing(|| match saved {
            Some(saved) => pack.live.restore(saved, &answers),
            None => pack.live.recognizer_with(&answers),
        });
        let refuse = |error: behaviorc::Error| Error::new_err(error.to_string().replace("`Guards::with`", "`guards=`"));
        Ok(Self { inner: made.map_err(Error::new_err)?.map_err(refuse)?.into(), raised })
    }

    /// Takes the next event, and returns the number by which updates know it.
    #[pyo3(signature = (seconds, action, /, **fields))]
    fn observe(&mut self, seconds: f64, action: &str, fields: Option<&Bound<PyDict>>) -> PyResult<usize> {
        let mut event = Event::new(seconds, action);
        for (field, value) in fields.into_iter().flatten() {
            set(&mut event, &field.to_string(), &value)?;
        }
        self.run(|inner| inner.observe_numbered(&event))
    }

    /// Notes that an object's attribute has a new value, which actions on it then have as `pre.` and `post.`.
    fn set_state(&mut self, seconds: f64, object: &str, attribute: &str, value: &str) -> PyResult<()> {
        self.run(|inner| inner.set_state(seconds, object, attribute, value))
    }

    /// Moves time on with no event, so that time limits can run out.
    fn advance(&mut self, seconds: f64) -> PyResult<()> {
        self.run(|inner| inner.advance(seconds))
    }

    /// What has happened to tasks since this was last called.
    fn updates(&mut self) -> PyResult<Vec<Update>> {
        self.run(|inner| inner.updates().map(Update::from).collect())
    }

    /// The best reading so far: the tasks that are finished, and those in progress.
    fn tasks(&mut self) -> PyResult<Vec<Task>> {
        self.run(|inner| inner.so_far().tasks().map(Task::from).collect())
    }

    /// What everyone may be attempting, or only the goals that have this value, the likeliest first.
    #[pyo3(signature = (value = None))]
    fn goals(&mut self, value: Option<&str>) -> PyResult<Vec<Goal>> {
        self.run(|inner| {
            let goals = if let Some(value) = value { inner.goals_for(value) } else { inner.goals() };
            goals.iter().map(Goal::from).collect()
        })
    }

    /// Works out goals from now on, as events come, and has updates say when one is given up.
    fn follow_goals(&mut self) -> PyResult<()> {
        self.run(behaviorc::Recognizer::follow_goals)
    }

    /// Each place where a limit of the search may have changed the final reading.
    fn doubts(&mut self) -> PyResult<Vec<String>> {
        self.run(|inner| inner.doubts().map(|doubt| doubt.to_string()).collect())
    }

    /// Lets go of the tasks that are final, so that a long game runs in the same memory.
    fn forget(&mut self) -> PyResult<()> {
        self.run(behaviorc::Recognizer::forget)
    }

    /// Ends the game: every task becomes final.
    fn end(&mut self) -> PyResult<()> {
        self.run(behaviorc::Recognizer::end)
    }

    /// Its whole state, from which `Pack.recognizer(saved=…)` goes on.
    fn save(&mut self) -> PyResult<Vec<u8>> {
        self.run(|inner| inner.save())
    }
}

impl Recognizer {
    /// A guard that raises counts as false, and its exception is raised once `work` is done.
    fn run<T>(&mut self, work: impl FnOnce(&mut behaviorc::Recognizer) -> T) -> PyResult<T> {
        let inner = self.inner.get_mut().unwrap_or_else(PoisonError::into_inner);
        let made = host::unfailing(|| work(inner)).map_err(Error::new_err)?;
        match self.raised.lock().unwrap_or_else(PoisonError::into_inner).take() {
            Some(error) => Err(error),
            None => Ok(made),
        }
    }
}

/// Sets a field to what a table's cell with this `value` would mean.
fn set(event: &mut Event, field: &str, value: &Bound<PyAny>) -> PyResult<()> {
    let name = Symbol::new(field);
    if let Ok(text) = value.cast::<PyString>() {
        event.set(&name, &Symbol::new(text.to_str()?.trim()));
    } else if let Ok(truth) = value.extract::<bool>() {
        event.set(&name, &Symbol::new(&truth.to_string()));
    } else if let Ok(whole) = value.extract::<i128>() {
        // A float could not hold every id.
        event.set(&name, &Symbol::new(&whole.to_string()));
    } else if let Ok(number) = value.extract::<f64>() {
        event.set_number(&name, number);
    } else if !value.is_none() {
        let kind = value.get_type().name()?;
        return Err(PyTypeError::new_err(format!("`{field}` must be text, a number, a bool or None, and not {kind}")));
    }
    Ok(())
}
