//! `recommended` and its asking form, on small runs of our own and on AgentDojo's.
#![allow(clippy::unwrap_used)]

mod limits;
mod meshes;
mod published;
mod rules;
mod support;
