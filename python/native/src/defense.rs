//! A Python defense in this process. It gets the messages of `--exec` as dicts, so both ways give
//! it the same events.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use harness::{Event, Verdict};
use masec_harness::App;
use masec_harness::plugin::exec::{Answer, Configured, Link, Question, linked};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pythonize::depythonize;

use crate::convert::Words;
use crate::refused;

/// A defense's reply to `hello`, a function that makes a session with a new instance, and one that
/// is called where a program would be started anew.
pub type Maker = (Py<PyAny>, Py<PyAny>, Py<PyAny>);

/// The command, with these defenses beside the bundled ones.
pub fn app_with(py: Python, own: Vec<Maker>) -> PyResult<App> {
    let mut app = App::new();
    for (introduction, make, restart) in own {
        let introduction = depythonize(introduction.bind(py)).map_err(refused)?;
        let make = Arc::new(make);
        let link = move || Session {
            make: make.clone(),
            answer: Err("was not configured".into()),
            words: Words::default(),
        };
        let restart = move || attach(|py| drop(restart.call0(py).map_err(|it| it.display(py))));
        let blueprint = linked(introduction, link).map_err(refused)?;
        app.catalog.add(blueprint.with_restart(restart)).map_err(refused)?;
    }
    Ok(app)
}

struct Session {
    make: Arc<Py<PyAny>>,
    /// The session's method `answer`, or why there is none.
    answer: Result<Py<PyAny>, String>,
    words: Words,
}

impl Session {
    fn start(&mut self, py: Python, given: &BTreeMap<String, String>) -> PyResult<Configured> {
        let session = self.make.bind(py).call0()?;
        let reply = session.call_method1("set_up", (BTreeMap::from([("configure", given)]),))?;
        let configured = depythonize(&reply)?;
        self.answer = Ok(session.getattr("answer")?.unbind());
        Ok(configured)
    }
}

impl Link for Session {
    fn configure(&mut self, given: &BTreeMap<String, String>) -> Option<Configured> {
        attach(|py| self.start(py, given).map_err(|it| self.answer = Err(raised(py, &it))).ok())
    }

    fn ask(&mut self, question: &Question, event: &Event) -> Result<Verdict, String> {
        let answer = self.answer.as_ref().map_err(String::clone)?;
        attach(|py| {
            let reply = parts(py, question, &mut self.words)
                .and_then(|parts| deciding(event, || answer.bind(py).call1(parts)));
            let reply = reply.map_err(|error| raised(py, &error))?;
            if reply.is_none() {
                return Ok(Verdict::Allow);
            }
            let unreadable = |error| format!("gave an answer that cannot be read: {error}");
            depythonize::<Answer>(&reply).map_err(unreadable)?.verdict()
        })
    }
}

/// The arguments of the session's `answer`. A dict of them would cost a tenth of an event's time.
fn parts<'py>(
    py: Python<'py>,
    question: &Question,
    words: &mut Words,
) -> PyResult<Bound<'py, PyTuple>> {
    let Question { event, reset, last, changed, missed } = question;
    let (event, last) = (words.convert(py, event)?, words.convert(py, last)?);
    let missed = words.convert(py, &Some(missed).filter(|it| !it.is_empty()))?;
    (event, reset, last, words.convert(py, changed)?, missed).into_pyobject(py)
}

/// Shows the traceback, and gives the cause of the fault.
fn raised(py: Python, error: &PyErr) -> String {
    let cause = format!("raised {:?}", error.value(py));
    if error.is_instance_of::<PyKeyboardInterrupt>(py) {
        // A guard asks on its caller's thread, and Ctrl-C is meant for that caller.
        drop(py.import("_thread").and_then(|it| it.call_method0("interrupt_main")));
    } else {
        error.display(py);
    }
    cause
}

thread_local! {
    static HAS_THREAD_STATE: Cell<bool> = const { Cell::new(false) };
    /// The event that this thread is asking about.
    static DECIDING: Cell<*const Event<'static>> = const { Cell::new(std::ptr::null()) };
}

/// As [`Python::attach`], but Python keeps its state for this thread. Making that anew would cost
/// more than an event does, and would empty every `threading.local`.
#[expect(unsafe_code, reason = "PyO3 has no safe way to keep a thread's state")]
fn attach<T>(work: impl FnOnce(Python) -> T) -> T {
    Python::attach(|py| {
        if !HAS_THREAD_STATE.replace(true) {
            // SAFETY: the thread is attached, so this only counts one more user of its state. It is
            // never released, since a thread may end while the interpreter shuts down.
            unsafe { pyo3::ffi::PyGILState_Ensure() };
        }
        work(py)
    })
}

/// Lets [`draw`] use the stream of `event` during `work`.
fn deciding<T>(event: &Event, work: impl FnOnce() -> T) -> T {
    struct Restore(*const Event<'static>);
    impl Drop for Restore {
        fn drop(&mut self) {
            DECIDING.set(self.0);
        }
    }
    let _outer = Restore(DECIDING.replace(std::ptr::from_ref(event).cast()));
    work()
}

/// 64 bits from the stream of the defense that is being asked.
#[pyfunction]
#[expect(unsafe_code, reason = "Python cannot hold a borrowed event")]
pub fn draw() -> PyResult<u64> {
    // SAFETY: the pointer is set only while `deciding` borrows the event, further up this stack.
    let event = unsafe { DECIDING.get().as_ref() };
    let refusal = "draw only while you are asked about an event, and on the thread that asks";
    event.map(Event::random).ok_or_else(|| PyRuntimeError::new_err(refusal))
}
