//! The simulator, through scenarios written inline and defenses written as closures.

mod agents;
mod chance;
mod events;
mod meshes;
mod notes;
mod pairs;
mod refusals;
mod runner;
mod support;
mod variants;
mod verdicts;
mod wire;
