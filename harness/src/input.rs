//! Reading users' files, and saying what is wrong with them.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

pub use crate::spanned::Spanned;

/// The largest scenario, mesh or rule file, in bytes.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// Something the user gave cannot be used. Prints as `file:line: cause`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
pub struct InputError {
    /// The file, if the input was one.
    pub file: Option<String>,
    /// The line, counted from 1, if the fault lies on one.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
}

impl InputError {
    /// An error that no file is to blame for.
    pub fn new(cause: impl ToString) -> Self {
        Self { file: None, line: None, cause: cause.to_string() }
    }

    /// An error about a whole file or folder.
    pub fn in_file(path: impl AsRef<Path>, cause: impl ToString) -> Self {
        Self { file: Some(path.as_ref().display().to_string()), ..Self::new(cause) }
    }
}

impl std::fmt::Display for InputError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(formatter, "{file}:{line}: {}", self.cause),
            (Some(file), None) => write!(formatter, "{file}: {}", self.cause),
            (None, _) => formatter.write_str(&self.cause),
        }
    }
}

/// The text of a file, under the name that errors and manifests give it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextFile {
    /// The path as the user gave it.
    pub name: String,
    /// The decoded text.
    pub text: String,
}

impl TextFile {
    /// A file that is already in memory.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    /// Reads UTF-8, or UTF-16 with a byte order mark, of at most `max_bytes`.
    pub fn read(path: &Path, max_bytes: u64) -> Result<Self, InputError> {
        let failed = |error: std::io::Error| InputError::in_file(path, error);
        let file = File::open(path).map_err(failed)?;
        let size = file.metadata().map_err(failed)?.len();
        Self::decode(path, file, String::with_capacity(size.min(max_bytes) as usize), max_bytes)
    }

    /// As [`TextFile::read`], from standard input, whose name is `-`.
    pub fn read_stdin(max_bytes: u64) -> Result<Self, InputError> {
        Self::decode(Path::new("-"), std::io::stdin(), String::new(), max_bytes)
    }

    fn decode(
        path: &Path,
        bytes: impl Read,
        mut text: String,
        max_bytes: u64,
    ) -> Result<Self, InputError> {
        encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes)
            .take(max_bytes + 1)
            .read_to_string(&mut text)
            .map_err(|error| InputError::in_file(path, error))?;
        if text.len() as u64 > max_bytes {
            let cause = format!("larger than the limit of {} MiB", max_bytes >> 20);
            return Err(InputError::in_file(path, cause));
        }
        Ok(Self::new(path.display().to_string(), text))
    }

    /// The SHA-256 of the text, in hexadecimal.
    pub fn sha256(&self) -> String {
        hex::encode(Sha256::digest(&self.text))
    }

    /// An error on the line where the byte range `span` starts.
    pub fn error(&self, span: Range<usize>, cause: impl ToString) -> InputError {
        let before = &self.text.as_bytes()[..span.start.min(self.text.len())];
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        InputError { line: Some(line), ..InputError::in_file(&self.name, cause) }
    }

    /// Parses a TOML file that carries `format = version`. A later version is named as such,
    /// whatever else has changed in it.
    pub fn parse_versioned<T: DeserializeOwned>(&self, version: i64) -> Result<T, InputError> {
        let table =
            toml::de::DeTable::parse(&self.text).map_err(|error| self.toml_error(&error))?;
        let Some(format) = table.get_ref().get("format") else {
            return Err(
                self.error(0..0, format!("missing key `format`; begin with `format = {version}`"))
            );
        };
        let given = &self.text[format.span()];
        if given.parse() != Ok(version) {
            let cause =
                format!("format {given} is not one that this harness reads; it reads {version}");
            return Err(self.error(format.span(), cause));
        }
        T::deserialize(toml::Deserializer::from(table)).map_err(|error| self.toml_error(&error))
    }

    /// Parses the text as TOML. A mistyped key gets the nearest right one.
    pub fn parse_toml<T: DeserializeOwned>(&self) -> Result<T, InputError> {
        toml::from_str(&self.text).map_err(|error| self.toml_error(&error))
    }

    fn toml_error(&self, error: &toml::de::Error) -> InputError {
        self.error(error.span().unwrap_or_default(), toml_cause(error))
    }
}

pub(crate) fn toml_cause(error: &toml::de::Error) -> String {
    let message = error.message();
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next() {
        Some(key) if message.starts_with("unknown field") => unknown("key", key, quoted),
        _ => message.replace("missing field", "missing key"),
    }
}

/// Says that `name` is no known `what`, with the nearest of `known`, or else a list of them.
pub fn unknown<S: AsRef<str>>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = S>,
) -> String {
    const LISTED: usize = 24;
    let known: Vec<S> = known.into_iter().collect();
    let mut known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    known.sort_unstable();
    known.dedup();
    let typed: String = name.to_lowercase().chars().take(100).collect();
    let distance = |candidate: &str| strsim::osa_distance(&typed, &candidate.to_lowercase());
    let nearest = known.iter().min_by_key(|candidate| distance(candidate));
    let hint = match nearest {
        None => "there are none".to_owned(),
        Some(nearest) if distance(nearest) <= typed.len().div_ceil(3) => {
            format!("did you mean `{nearest}`?")
        }
        Some(_) if known.len() > LISTED => format!("known: {}, …", known[..LISTED].join(", ")),
        Some(_) => format!("known: {}", known.join(", ")),
    };
    format!("unknown {what} `{name}`; {hint}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_suggests_and_a_far_one_lists() {
        let known = ["taint", "dfa"];
        assert_eq!(
            unknown("defense", "tiant", known),
            "unknown defense `tiant`; did you mean `taint`?"
        );
        assert_eq!(
            unknown("defense", "xyzzy", known),
            "unknown defense `xyzzy`; known: dfa, taint"
        );
    }
}
