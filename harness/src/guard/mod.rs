//! Events, the defenses that decide them, and the person whom those may ask.

mod answers;
pub mod catalog;
pub(crate) mod defense;
pub mod event;
pub mod person;
pub mod policy;
pub(crate) mod settings;
pub mod stage;
mod text_only;
mod usage;
