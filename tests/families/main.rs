//! The scenario families, and the defenses that look at the whole mesh.

mod identity;
mod script;
mod targets;
