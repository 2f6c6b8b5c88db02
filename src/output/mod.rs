//! Everything that shows results: tables, charts, explanations and the report.

pub mod explain;
pub(crate) mod html;
pub mod report;
pub mod require;
