//! The guard that makes events, the defenses that decide them, and the person whom those may ask.

mod answers;
pub mod catalog;
pub(crate) mod conversation;
pub(crate) mod defense;
pub mod event;
pub(crate) mod failure;
pub mod log;
pub mod person;
pub mod policy;
pub(crate) mod recording;
pub(crate) mod settings;
pub mod stage;
mod text_only;
mod usage;
