//! Reading users' files, and saying what is wrong with them.

#[cfg(feature = "schema")]
pub(crate) mod loose;
pub(crate) mod params;
mod parse;
mod spanned;
mod value;
mod words;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::path::Path;

use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

pub(crate) use parse::toml_cause;
pub use spanned::Spanned;
pub use value::{Params, Value};
pub(crate) use words::words;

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
        let mut cause = cause.to_string();
        // The system's number for an error adds nothing to its words.
        if let Some((before, rest)) = cause.split_once(" (os error ")
            && let Some((_, after)) = rest.split_once(')')
        {
            cause = format!("{before}{after}");
        }
        Self { file: None, line: None, cause }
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
        let failed = |error: io::Error| InputError::in_file(path, error);
        let file = File::open(path).map_err(failed)?;
        let size = file.metadata().map_err(failed)?.len();
        if size > max_bytes {
            // UTF-16 may still fit once decoded. Counting finds out, and holds none of it.
            let length = io::copy(&mut decoded(&file, max_bytes), &mut io::sink());
            check_length(path, length.map_err(failed)?, max_bytes)?;
            (&file).rewind().map_err(failed)?;
        }
        // The decoder asks for a few bytes at a time, and each would be a system call.
        let file = io::BufReader::with_capacity(64 << 10, file);
        Self::decode(path, file, Vec::with_capacity(size.min(max_bytes) as usize), max_bytes)
    }

    /// As [`TextFile::read`], from standard input, whose name is `-`.
    pub fn read_stdin(max_bytes: u64) -> Result<Self, InputError> {
        Self::read_from(Path::new("-"), io::stdin(), max_bytes)
    }

    /// As [`TextFile::read`], from a stream that goes by this name.
    pub fn read_from(name: &Path, stream: impl Read, max_bytes: u64) -> Result<Self, InputError> {
        Self::decode(name, stream, Vec::new(), max_bytes)
    }

    fn decode(
        path: &Path,
        source: impl Read,
        mut bytes: Vec<u8>,
        max_bytes: u64,
    ) -> Result<Self, InputError> {
        let length = decoded(source, max_bytes).read_to_end(&mut bytes);
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::OutOfMemory => format!(
                "out of memory before the limit of {} MiB; allow this process more",
                max_bytes >> 20
            ),
            _ => error.to_string(),
        };
        let length = length.map_err(|error| InputError::in_file(path, failed(error)))?;
        check_length(path, length as u64, max_bytes)?;
        let text = String::from_utf8(bytes).map_err(|error| InputError {
            line: Some(line_after(&error.as_bytes()[..error.utf8_error().valid_up_to()])),
            ..InputError::in_file(path, "not UTF-8 text; save it as UTF-8")
        })?;
        Ok(Self::new(path.display().to_string(), text))
    }

    /// The SHA-256 of the text, in hexadecimal.
    pub fn sha256(&self) -> String {
        hex::encode(Sha256::digest(&self.text))
    }

    /// An error on the line where the byte range `span` starts.
    pub fn error(&self, span: Range<usize>, cause: impl ToString) -> InputError {
        let before = &self.text.as_bytes()[..span.start.min(self.text.len())];
        InputError { line: Some(line_after(before)), ..InputError::in_file(&self.name, cause) }
    }
}

/// `source` as UTF-8, up to one byte past `max_bytes`.
fn decoded(source: impl Read, max_bytes: u64) -> impl Read {
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    decoder.utf8_passthru(true).strip_bom(true).build(source).take(max_bytes + 1)
}

fn check_length(path: &Path, length: u64, max_bytes: u64) -> Result<(), InputError> {
    let cause = || format!("larger than the limit of {} MiB", max_bytes >> 20);
    if length > max_bytes { Err(InputError::in_file(path, cause())) } else { Ok(()) }
}

fn line_after(before: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', before).count() + 1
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
    let typed = String::from_iter(name.nfkc().take(100)).to_lowercase();
    let distance = |candidate: &str| strsim::osa_distance(&typed, &candidate.to_lowercase());
    let nearest = known.iter().min_by_key(|candidate| distance(candidate));
    let hint = match nearest {
        None => "there are none".to_owned(),
        Some(nearest) if distance(nearest) <= typed.chars().count().div_ceil(3) => {
            format!("did you mean `{nearest}`?")
        }
        Some(_) if known.len() > LISTED => format!("known: {}, …", known[..LISTED].join(", ")),
        Some(_) => format!("known: {}", known.join(", ")),
    };
    format!("unknown {what} `{name:.200}`; {hint}")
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
