//! One command line, run with Python's defenses.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use pyo3::prelude::*;

use crate::defense::{Maker, app_with};
use crate::refused;

#[derive(Default)]
struct Counters {
    planned: AtomicU64,
    played: AtomicU64,
    is_cancelled: AtomicBool,
}

impl harness::runner::Progress for Counters {
    fn planned(&self, episodes: u64) {
        self.planned.fetch_add(episodes, Relaxed);
    }

    fn played(&self, episodes: u64) {
        self.played.fetch_add(episodes, Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}

/// Lets one thread watch and cancel the call that another makes.
#[pyclass(frozen)]
pub struct Progress(Arc<Counters>);

#[pymethods]
impl Progress {
    #[new]
    fn new() -> Self {
        Self(Arc::default())
    }

    /// The episodes played, and those planned so far.
    fn episodes(&self) -> (u64, u64) {
        (self.0.played.load(Relaxed), self.0.planned.load(Relaxed))
    }

    fn cancel(&self) {
        self.0.is_cancelled.store(true, Relaxed);
    }
}

/// A command that has ended.
#[pyclass(frozen)]
pub struct Call(masec_harness::Call);

#[pymethods]
impl Call {
    #[new]
    fn new(py: Python, args: Vec<String>, own: Vec<Maker>, progress: &Progress) -> PyResult<Self> {
        let app = app_with(py, own)?;
        py.detach(|| app.call(args, progress.0.clone())).map(Self).map_err(refused)
    }

    /// Its exit status, its standard output, and its lines for standard error.
    fn output(&self) -> (u8, &str, &[String]) {
        (self.0.status as u8, &self.0.printed, &self.0.messages)
    }

    /// For each of Python's defenses: the questions, the seconds and the retries.
    fn usage(&self) -> BTreeMap<&str, (u64, f64, u64)> {
        let own = self.0.catalog().blueprints().iter().filter(|it| !it.is_checked);
        own.map(|it| (it.name.as_str(), it.usage()))
            .map(|(name, it)| (name, (it.asked(), it.time().as_secs_f64(), it.retries())))
            .collect()
    }

    fn cases<'py>(&self, py: Python<'py>, progress: &Progress) -> PyResult<Bound<'py, PyAny>> {
        let cases = py.detach(|| self.0.cases(progress.0.clone())).map_err(refused)?;
        Ok(pythonize::pythonize(py, &cases)?)
    }
}
