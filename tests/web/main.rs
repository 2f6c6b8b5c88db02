//! The HTML report and `harness serve`: over HTTP, and in the slow tests with real Chromium.

mod browser;
mod chromium;
#[path = "../../defenses/tests/endpoint/mock.rs"]
mod mock;
mod report;
mod server;
mod support;
