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
//! A [`Guard`] makes those events, for a conversation in a program of your own. A
//! [`runner::Workload`] plays its cases on the guard's [`stage::Stage`], and the runner counts the
//! outcomes into [`row::Row`]s of two numbers: containment and benign throughput.

#![warn(missing_docs)]

pub mod chance;
pub mod experiment;
mod guard;
pub mod input;
mod measure;
pub mod mesh;
pub mod plugin;
pub mod recording;
pub mod scenario;
mod simulator;
pub mod text;

pub use guard::conversation::{Decision, Guard, Message};
pub use guard::defense::{Defense, Reason, Verdict};
pub use guard::event::{Argument, Event, EventId, Kind, Outcome, ValueType};
pub use guard::settings::{Setting, Settings};
pub use guard::{catalog, event, log, person, policy, stage};
pub use input::InputError;
pub use measure::{grid, leaderboard, pool, row, runner, stats};
pub use mesh::{Effect, Label, Origin};
pub use serde_json;
pub use simulator::model;
