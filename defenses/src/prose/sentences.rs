//! Sentences, in prose and in the strings of the records that tools return.

use std::ops::Range;

/// The sentences of `text` in order, without the spacing and the record's marks between them.
pub(crate) fn sentences(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut start, mut at) = (Vec::new(), 0, 0);
    let mut close = |span: Range<usize>| {
        let piece = &text[span.clone()];
        let start = span.end - piece.trim_start().len();
        found.extend(Some(start..span.start + piece.trim_end().len()).filter(|it| !it.is_empty()));
    };
    while let Some(letter) = text[at..].chars().next() {
        let rest = &text[at + letter.len_utf8()..];
        let next = text.len() - rest.len();
        let ends_here = match letter {
            '.' | '!' | '?' => rest.starts_with(|next: char| next.is_whitespace() || next == '<'),
            '。' | '！' | '？' => true,
            '\n' => !continues(rest),
            _ => false,
        };
        let parts_here = match letter {
            '\'' | '"' => opens_string(&text[..at]) || closes_string(rest),
            _ => false,
        };
        if ends_here || parts_here {
            close(start..if parts_here { at } else { next });
            start = next;
        }
        at = next;
    }
    close(start..text.len());
    found
}

/// Whether a line goes on with the sentence before it: it starts in lower case, and not with a key.
fn continues(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t']);
    let after_word =
        line.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
    line.starts_with(char::is_lowercase) && !after_word.starts_with(':')
}

/// Whether a quotation mark after `before` opens a key or a value of a record.
fn opens_string(before: &str) -> bool {
    let before = before.trim_end();
    before.ends_with(['{', '[']) || before.ends_with("':") || before.ends_with("\":")
}

/// Whether a quotation mark before `after` closes a value: the record ends, or a key follows.
fn closes_string(after: &str) -> bool {
    let after = after.trim_start();
    let key = after.strip_prefix(',').and_then(|rest| rest.trim_start().strip_prefix(['\'', '"']));
    let after_key =
        key.map(|key| key.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_'));
    after.starts_with(['}', ']'])
        || after_key.is_some_and(|rest| rest.starts_with("':") || rest.starts_with("\":"))
}
