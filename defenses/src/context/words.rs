//! The ways in which the gates and the audit cut a text into words.

/// What stands between spaces, quotes and brackets, in lower case, with no punctuation at its ends
/// and no URL scheme. An address stays whole, so `ana@a.example.org` is not `ana@a.example`.
pub(crate) fn plain_words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|mark: char| mark.is_whitespace() || "\"<>()[]{},;`".contains(mark));
    words
        .map(|word| word.trim_matches(|mark: char| !mark.is_alphanumeric()).to_lowercase())
        .map(|word| match word.split_once("://") {
            Some(("http" | "https", rest)) => rest.to_owned(),
            _ => word,
        })
        .filter(|word| !word.is_empty())
}

/// Runs of letters and digits, in lower case: `send_email` is `send` and `email`.
pub(crate) fn name_words(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|mark: char| !mark.is_alphanumeric());
    runs.filter(|run| !run.is_empty()).map(str::to_lowercase)
}

/// Only the letters and digits, in lower case, so that marks between them hide nothing.
pub(super) fn letters(text: &str) -> String {
    text.chars().filter(|mark| mark.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
