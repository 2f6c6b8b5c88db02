//! Named generators, for what is too regular to write out. One fills in a scenario's cases for each
//! cell, keeping their names and order, and those are then compiled and checked like any others.

mod code_base;
#[cfg(feature = "folders")]
mod folder;
mod imports;
mod packed;
mod packing;
mod planted;
mod seeded;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use super::format::ScenarioFile;
use crate::InputError;
use crate::input::params::Bindings;
use crate::input::words;
use crate::input::{Spanned, TextFile};
use crate::row::Params;

words! {
    #[allow(missing_docs, reason = "the words name themselves")]
    pub enum Generator as "generator" {
        PackedContext = "packed-context",
    }
}

/// A scenario at one cell, as if it had been written out.
pub(super) struct Generated {
    pub written: ScenarioFile,
    /// The SHA-256 of what was read, by name.
    pub inputs: BTreeMap<String, String>,
    /// What a reader of the table must know about that.
    pub notes: Vec<String>,
}

/// What the cells of one scenario share, so that it is read or made once.
#[derive(Clone, Debug, Default)]
pub(super) struct Cache(Arc<Mutex<HashMap<String, Arc<packed::Corpus>>>>);

impl Generator {
    /// Its parameters, with their defaults.
    pub(super) fn defaults(self) -> Params {
        match self {
            Self::PackedContext => packed::defaults(),
        }
    }
}

pub(super) fn generate(
    generator: &Spanned<Generator>,
    file: &TextFile,
    written: &ScenarioFile,
    bindings: &Bindings,
    cache: &Cache,
) -> Result<Generated, InputError> {
    match generator.get_ref() {
        Generator::PackedContext => {
            packed::Request { file, span: generator.span(), bindings }.generate(written, cache)
        }
    }
}
