//! The `capabilities` defense and its macaroons.

mod delegation;
mod macaroon;
mod mesh;
mod scope;
#[path = "../support/mod.rs"]
mod support;
