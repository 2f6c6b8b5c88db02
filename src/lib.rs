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
pub mod bundled;
mod check;
mod cli;
mod compare;
pub mod explain;
pub mod firewall;
mod html;
pub mod import;
mod live;
pub mod plugin;
pub mod report;
pub mod require;
pub mod search;
mod serve;
mod store;

pub use app::App;
