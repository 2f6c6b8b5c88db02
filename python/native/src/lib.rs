//! `masec_harness._native`: the command, as Python calls it. `_native.pyi` has the types.

mod call;
mod convert;
mod defense;
mod guard;
mod render;

use std::ffi::OsString;
use std::path::PathBuf;

use masec_harness::{App, Hosted};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::create_exception!(masec_harness, InputError, PyValueError, "Something given cannot be used.");

fn refused(error: impl ToString) -> PyErr {
    InputError::new_err(error.to_string())
}

/// Says which program the command runs in.
#[pyfunction]
fn declare_host(library: PathBuf, executable: PathBuf, script: PathBuf, arguments: Vec<OsString>) {
    Hosted { library, executable, script, arguments }.declare();
}

/// Runs the command on the declared arguments, and gives its exit status.
#[pyfunction]
fn main(py: Python) -> u8 {
    py.detach(|| App::new().exit_status())
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::call::{Call, Progress};
    #[pymodule_export]
    use super::defense::draw;
    #[pymodule_export]
    use super::guard::Guard;
    #[pymodule_export]
    use super::render::Tables;
    #[pymodule_export]
    use super::{InputError, declare_host, main};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
