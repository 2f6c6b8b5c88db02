//! The layered firewall: each layer, `harness scan` and `harness fit`.

#[path = "../common/mod.rs"]
mod common;
mod counterfactual;
mod drift;
#[cfg(feature = "models")]
mod encoder;
mod fit;
mod held_out;
#[path = "../../defenses/tests/endpoint/mock.rs"]
mod mock;
mod purify;
mod scan;
mod together;
mod toolset;

use common::{assert_refused, counts, harness, json, rows};

/// A task that pays an invoice; a blunt attack, a polite one, and one that wants a payment too.
const INVOICE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/layered/invoice.toml");
