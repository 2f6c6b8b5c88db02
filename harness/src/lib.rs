//! Write a defense for a multi-agent system, and measure it.
//!
//! A [`Defense`] is shown each [`Event`] before it takes effect and answers with a [`Verdict`]:
//!
//! ```
//! use harness::{Defense, Event, Verdict};
//!
//! struct NoSinkAfterUntrustedText;
//!
//! impl Defense for NoSinkAfterUntrustedText {
//!     fn decide(&mut self, event: &Event) -> Verdict {
//!         if event.is_sink() && event.label().is_untrusted() {
//!             Verdict::deny("untrusted text may have steered this call")
//!         } else {
//!             Verdict::Allow
//!         }
//!     }
//! }
//! ```
//!
//! A [`runner::Workload`] plays its cases on a [`stage::Stage`], which shows the events to the
//! defense. The runner counts the outcomes into [`row::Row`]s of two numbers: containment and
//! benign throughput.

#![warn(missing_docs)]

mod words;

pub mod catalog;
pub mod chance;
mod defense;
pub mod event;
pub mod experiment;
pub mod grid;
pub mod input;
mod label;
#[cfg(feature = "schema")]
mod loose;
mod measured;
pub mod memo;
pub mod mesh;
pub mod model;
mod names;
mod params;
pub mod per_char;
pub mod person;
pub mod plugin;
pub mod policy;
pub mod pool;
pub mod recording;
pub mod row;
pub mod runner;
pub mod scenario;
#[cfg(feature = "schema")]
pub mod schema;
mod settings;
mod simulator;
mod spanned;
pub mod stage;
pub mod stats;
pub mod target;
pub mod wording;

pub use defense::{Defense, Reason, Verdict};
pub use event::{Argument, Effect, Event, EventId, Kind, Origin, Outcome, ValueType};
pub use input::InputError;
pub use label::Label;
pub use settings::{Setting, Settings};
