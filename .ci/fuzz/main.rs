//! Fuzzes the parser that `PARSER` names. `docs/development.md` has the command.

#![no_main]

#[path = "../../tests/input/parsers.rs"]
mod parsers;

use std::sync::LazyLock;

static CHECK: LazyLock<parsers::Check> = LazyLock::new(|| {
    let wanted = std::env::var("PARSER").unwrap_or_default();
    let found = parsers::ALL.into_iter().find(|(name, _)| *name == wanted);
    found.expect("PARSER names a folder of tests/input/seeds").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    CHECK(bytes);
});
