//! The `capabilities` defense and its macaroons.

mod delegation;
mod macaroon;
mod mesh;
mod scope;
mod simulated;
#[path = "../support/mod.rs"]
mod support;
