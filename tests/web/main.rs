//! The HTML report and `harness serve`: over HTTP, and in the slow tests with real browsers.

mod browser;
mod driver;
#[path = "../../defenses/tests/endpoint/mock.rs"]
mod mock;
mod page;
mod report;
mod saved;
mod server;
mod support;
