//! Everything that shows results: tables, charts, explanations, the report and the page.

pub mod explain;
pub(crate) mod html;
pub mod report;
pub mod require;
pub(crate) mod serve;
