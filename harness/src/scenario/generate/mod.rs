//! Named generators, for what is too regular to write out. One fills in a scenario's cases for each
//! cell, keeping their names and order, and those are then compiled and checked like any others.

#[cfg(feature = "folders")]
mod packer;

/// Without the feature, a scenario that names the generator is read, and refused when it is run.
#[cfg(not(feature = "folders"))]
mod packer {
    use super::*;
    use crate::input::{InputError, Spanned, TextFile, params::Bindings};

    pub type Cache = ();

    pub fn defaults() -> Params {
        Params::new()
    }

    pub fn generate(
        named: &Spanned<Generator>,
        file: &TextFile,
        _: &ScenarioFile,
        _: &Bindings,
        _: &Cache,
    ) -> Result<Generated, InputError> {
        Err(file.error(
            named.span(),
            "this generator needs the feature `folders` of masec-harness-core",
        ))
    }
}

use std::collections::BTreeMap;

pub(super) use packer::{Cache, generate};

use super::format::ScenarioFile;
use crate::input::{Params, words};

words! {
    #[allow(missing_docs, reason = "the words name themselves")]
    pub enum Generator as "generator" {
        PackedContext = "packed-context",
    }
}

/// A scenario at one cell, as if it had been written out.
pub(crate) struct Generated {
    pub written: ScenarioFile,
    /// The SHA-256 of what was read, by name.
    pub inputs: BTreeMap<String, String>,
    /// What a reader of the table must know about that.
    pub notes: Vec<String>,
}

impl Generator {
    /// Its parameters, with their defaults.
    pub(super) fn defaults(self) -> Params {
        match self {
            Self::PackedContext => packer::defaults(),
        }
    }
}
