//! The `harness` command as a library: the bundled scenarios and defenses, and every subcommand.
//!
//! ```
//! use masec_harness::App;
//!
//! let results = App::new().results(["run", "--scenario", "poc2", "--defense", "ifc"])?;
//! let row = &results.rows[0];
//! assert_eq!(row.containment.as_ref().map(|rate| (rate.k, rate.n)), Some((3, 3)));
//! assert_eq!(row.throughput.as_ref().map(|rate| (rate.k, rate.n)), Some((2, 2)));
//! # Ok::<(), harness::InputError>(())
//! ```

mod app;
mod attack;
pub mod bench;
pub mod bundled;
mod cli;
pub mod firewall;
pub mod import;
mod output;
pub mod plugin;
mod program;
mod serve;
mod store;
pub mod writing;

#[cfg(doctest)]
#[doc = include_str!("../docs/guard.md")]
struct TheExampleOfAGuard;

pub use app::App;
pub use attack::{search, wordings, worlds};
pub use output::{explain, report, require};

// For a program that holds the command, as the Python package does.
pub use cli::{Call, Status};
pub use program::Hosted;
