//! A defense in a shared library.
//!
//! Native code can end the process that calls it, and a call between processes costs a thousand
//! events. So the whole command runs again in a *worker* process, which loads the libraries and
//! calls them directly, while the first process *supervises*:
//!
//! - Each instance shows on a shared *board* which call of which episode it is in.
//! - If the worker dies or a call hangs, the supervisor starts another. If the same call ends that
//!   one too, it is written in the *log*: for later workers it is a fault, and is not made.
//! - Steps that are done through [`once`], such as the rows of a run, are not done again.
//! - Output counts only once the worker has logged that it finished.
//!
//! A command needs no code for this, if it prints through `cli::print` and plays the same episodes
//! when it is run again.

#![allow(unsafe_code, reason = "this is the plugin boundary")]

mod board;
mod loader;
mod log;
mod native;
mod supervisor;
mod verdicts;
mod worker;

pub use supervisor::{Finished, Supervised, supervise};
pub use worker::{Worker, once};
