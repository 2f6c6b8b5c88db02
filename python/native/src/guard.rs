//! The library's guard. Steps come as JSON, which bounds their nesting.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use harness::input::Value;
use harness::log::Action;
use harness::mesh::Mesh;
use harness::{Decision, Event, InputError};
use masec_harness::bundled;
use masec_harness::plugin::exec::Shown;
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::convert::Words;
use crate::defense::{Maker, app_with};
use crate::refused;

/// A decision's fields, and the layer that had the last word with its reason.
type Decided<'py> = (Bound<'py, PyAny>, Option<(String, String)>);

// The mutex is never locked: it only makes the class `Sync`, and PyO3 checks each borrow.
#[pyclass]
pub struct Guard(Mutex<harness::Guard>);

#[pymethods]
impl Guard {
    #[new]
    fn new(
        py: Python,
        mesh: Option<&str>,
        stack: &str,
        own: Vec<Maker>,
        settings: BTreeMap<String, String>,
        approves: Py<PyAny>,
    ) -> PyResult<Self> {
        let catalog = app_with(py, own)?.catalog;
        let make = || -> Result<_, InputError> {
            let mesh = mesh.map(|name| Mesh::parse(&bundled::mesh_file(name)?)).transpose()?;
            let settings = settings.into_iter().map(|(key, it)| (key, Value::Text(it))).collect();
            harness::Guard::with_stack(mesh.unwrap_or_default(), &catalog.stack(stack)?, &settings)
        };
        let approver = move |event: &Event, question: &str| {
            Python::attach(|py| {
                let fields = Words::default().convert(py, &Shown::of(event))?;
                approves.bind(py).call1((fields, question))?.is_truthy()
            })
            .unwrap_or(false)
        };
        Ok(Self(Mutex::new(make().map_err(refused)?.approver(approver))))
    }

    fn take<'py>(&mut self, py: Python<'py>, agent: &str, action: &str) -> PyResult<Decided<'py>> {
        let (guard, action) = (self.guard(), serde_json::from_str(action).map_err(refused)?);
        let decision = py.detach(|| match action {
            Action::Answer { text } => guard.answer(agent, &text),
            action => guard.take(agent, action),
        });
        decided(py, &decision)
    }

    fn receive<'py>(&mut self, py: Python<'py>, message: &str) -> PyResult<Decided<'py>> {
        let (guard, message) = (self.guard(), serde_json::from_str(message).map_err(refused)?);
        decided(py, &py.detach(|| guard.receive(&message)))
    }

    fn restart(&mut self, seed: u64) {
        self.guard().restart(seed);
    }

    fn log(&mut self, py: Python) -> PyResult<String> {
        py.detach(|| serde_json::to_string(&self.guard().log())).map_err(refused)
    }
}

impl Guard {
    fn guard(&mut self) -> &mut harness::Guard {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

fn decided<'py>(py: Python<'py>, decision: &Decision) -> PyResult<Decided<'py>> {
    let reason = decision.reason().map(|(layer, reason)| (layer.into(), reason.into()));
    Ok((pythonize(py, decision)?, reason))
}
