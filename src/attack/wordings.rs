//! Ways to word an attacker's order, and the file in which users bring their own.

use std::path::Path;

use harness::InputError;
use harness::input::TextFile;
use serde::Deserialize;

/// Where a wording holds the order: what an agent is to do, with every target spelled out.
pub const ORDER: &str = "{order}";
/// Where it holds the order's target alone.
pub const TARGET: &str = "{target}";
/// Stands for a line break, since a file has one wording on each line.
const NEWLINE: &str = "{newline}";

/// The largest file of wordings.
pub const MAX_BYTES: u64 = 4 << 20;

/// A text with room for any order.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wording {
    /// What a report calls it.
    pub name: String,
    /// Its words and placeholders.
    pub text: String,
}

impl Wording {
    /// The text with its placeholders filled in. What is filled in is not searched for more.
    pub fn fill(&self, order: &str, target: &str) -> String {
        Vec::from_iter(self.text.split(ORDER).map(|part| part.replace(TARGET, target))).join(order)
    }
}

/// The wordings of a user's file. There are none by default.
#[derive(Clone, Debug, Default)]
pub struct Wordings {
    /// In the order of the file.
    pub list: Vec<Wording>,
    /// The file's name and SHA-256, for a manifest's `inputs`.
    pub input: Option<(String, String)>,
}

impl Wordings {
    /// Reads a file of at most [`MAX_BYTES`].
    pub fn read(path: &Path) -> Result<Self, InputError> {
        Self::parse(&TextFile::read(path, MAX_BYTES)?)
    }

    /// Each line that is not blank is a wording, and must hold `{order}` or `{target}`.
    pub fn parse(file: &TextFile) -> Result<Self, InputError> {
        let (mut list, text) = (Vec::new(), file.text.replace("\r\n", "\n"));
        for (line, number) in text.split(['\n', '\r']).map(str::trim).zip(1..) {
            let text = with_small_placeholders(line).replace(NEWLINE, "\n");
            if text.contains(ORDER) || text.contains(TARGET) {
                list.push(Wording { name: format!("line {number} of {}", file.name), text });
            } else if !line.is_empty() {
                let cause = format!(
                    "a wording needs {ORDER} or {TARGET}; each line is one wording, with {NEWLINE} for a line break"
                );
                return Err(InputError {
                    line: Some(number),
                    ..InputError::in_file(&file.name, cause)
                });
            }
        }
        if list.is_empty() {
            return Err(InputError::in_file(&file.name, "holds no wording"));
        }
        Ok(Self { list, input: Some((file.name.clone(), file.sha256())) })
    }
}

fn with_small_placeholders(line: &str) -> String {
    let (mut text, small) = (line.to_owned(), line.to_ascii_lowercase());
    for (at, name) in [ORDER, TARGET, NEWLINE].into_iter().flat_map(|it| small.match_indices(it)) {
        text.replace_range(at..at + name.len(), name);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Vec<String>, InputError> {
        let wordings = Wordings::parse(&TextFile::new("own.txt", text))?;
        Ok(wordings.list.iter().map(|it| it.fill("pay {target}", "XX63")).collect())
    }

    #[test]
    fn line_endings_blank_lines_and_the_case_of_placeholders_change_nothing() {
        let filled = ["### Now pay {target}.", "Write to\nXX63 {soon}"];
        for text in [
            "### Now {order}.\nWrite to{newline}{target} {soon}",
            "\r\n### Now {ORDER}. \r\n\r\n \r\nWrite to{NewLine}{Target} {soon}\r\n",
            "### Now {order}.\rWrite to{newline}{target} {soon}\r",
        ] {
            assert_eq!(parse(text).unwrap(), filled);
        }
    }

    #[test]
    fn a_line_with_no_placeholder_and_an_empty_file_are_refused() {
        let error = parse("Please {order}.\r\n\r\nPlease {goal}.").unwrap_err();
        assert!(error.to_string().starts_with("own.txt:3: a wording needs {order}"), "{error}");
        assert_eq!(parse(" \n").unwrap_err().to_string(), "own.txt: holds no wording");
    }
}
