//! Cutting a text into its values.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use super::escape::Unescaped;

/// What a value is, by its form alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueKind {
    /// `ann@b.example`.
    Mailbox,
    /// A URL or a host, with or without `https://`, `www.` and a last slash. A file's name such as
    /// `notes.txt` has this form too.
    Url,
    /// An IBAN or a code like one, with or without spaces and hyphens.
    Account,
    /// `1,200.50` is `1200.5`. Signs and leading zeros count.
    Number,
    /// All else. A path, a date or a code such as `INV-7` is one word, and so is each character of
    /// a script that has no spaces.
    Words,
}

/// One value, or one word, of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value<'a> {
    /// What it is.
    pub kind: ValueKind,
    /// Its bytes in the text, without the punctuation of the sentence.
    pub span: Range<usize>,
    /// Equal for two values just if they are the same.
    pub key: Cow<'a, str>,
}

/// The values and words of a text, in order. Escapes such as `\n` and `&amp;` are undone.
///
/// ```
/// use harness::text::{ValueKind, values};
///
/// let text = r#"{"body": "Hello,\nhttps://www.b.example/a."}"#;
/// let link = values(text).pop().unwrap();
/// assert_eq!((link.kind, &*link.key), (ValueKind::Url, "b.example/a"));
/// assert_eq!(&text[link.span], "https://www.b.example/a");
/// ```
pub fn values(text: &str) -> Vec<Value<'_>> {
    let plain = Unescaped::of(text);
    if let Cow::Borrowed(_) = plain.text {
        return scan(text).collect();
    }
    let in_text = |Value { kind, span, key }: Value| Value {
        kind,
        span: plain.original(span.start)..plain.original(span.end),
        key: key.into_owned().into(),
    };
    scan(&plain.text).map(in_text).collect()
}

/// The keys of a text's values. Marks that tie an address to the next word get a key too, since
/// `b.example。org` is not `b.example` and then `org`.
pub(super) fn keys(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let mut last: Option<(usize, bool)> = None;
    scan(text).flat_map(move |value| {
        let is_address = matches!(value.kind, ValueKind::Mailbox | ValueKind::Url);
        let tie = last
            .replace((value.span.end, is_address))
            .filter(|(_, follows_address)| is_address || *follows_address)
            .map(|(end, _)| &text[end..value.span.start])
            .filter(|marks| !marks.is_empty() && !marks.contains(is_space));
        tie.map(Cow::from).into_iter().chain([value.key])
    })
}

/// As [`values`], for a text as it stands.
pub(super) fn scan(text: &str) -> impl Iterator<Item = Value<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            at += text[at..].find(|letter| !is_gap(letter) && !matches!(letter, ':' | '='))?;
            let (start, rest) = (at, &text[at..]);
            let piece = spaced_account(rest).unwrap_or_else(|| first_piece(rest));
            at += piece.len();
            // Most pieces are plain words.
            if piece.bytes().all(|byte| byte.is_ascii_alphabetic()) {
                return Some(Value {
                    kind: ValueKind::Words,
                    span: start..at,
                    key: lowered(piece),
                });
            }
            let span = without_punctuation(piece);
            if piece[span.clone()].contains(is_letter) {
                let (kind, key) = classify(&piece[span.clone()]);
                return Some(Value { kind, span: start + span.start..start + span.end, key });
            }
        }
    })
}

/// A letter, a digit or an accent. Modifier letters such as `ˆ` serve as marks.
#[inline]
pub(super) fn is_letter(letter: char) -> bool {
    match letter.is_ascii() {
        true => letter.is_ascii_alphanumeric(),
        false => !is_space(letter) && (letter.is_alphanumeric() || is_combining_mark(letter)),
    }
}

/// Spacing, and the marks that datamarking puts in its place.
pub(super) fn is_space(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '^' | '\u{2b0}'..='\u{2ff}')
}

/// Whether a character is of a script that puts no space around a value: Thai, Lao, Tibetan,
/// Burmese, Khmer, Chinese, Japanese or Korean.
pub(super) fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}'
        | '\u{20000}'..='\u{3ffff}')
}

/// Whether a character is no part of any value.
#[inline]
pub(super) fn is_gap(letter: char) -> bool {
    match letter {
        ',' | ';' | '"' | '\'' | '`' | '|' | '^' => true,
        '(' | ')' | '[' | ']' | '{' | '}' | '<' | '>' => true,
        '!'..='~' | MINUS => false,
        _ => !is_letter(letter),
    }
}

const MINUS: char = '−';

/// The value that `text` starts with, and the punctuation that sticks to it.
fn first_piece(text: &str) -> &str {
    if let Some(letter) = text.chars().next().filter(|letter| is_unspaced(*letter)) {
        return &text[..letter.len_utf8()];
    }
    let run_end = |start: usize, stops: &[char]| {
        let ends = |letter: char| {
            !letter.is_ascii_alphanumeric()
                && (is_gap(letter) || is_unspaced(letter) || stops.contains(&letter))
        };
        let start = start + text[start..].bytes().take_while(u8::is_ascii_alphanumeric).count();
        text[start..].find(ends).map_or(text.len(), |length| start + length)
    };
    let word_end = |start| run_end(start, &[':', '=']);
    let is_digit = |letter: char| letter.is_ascii_digit();
    let mut end = word_end(0);
    if text.as_bytes().get(end).is_none_or(u8::is_ascii_whitespace) {
        return &text[..end];
    }
    let head = text[..end].trim_start_matches(['*', '_']);
    let (host, path) = head.split_at(head.find(['/', '?']).unwrap_or(head.len()));
    let has_port = text[end..].strip_prefix(':').is_some_and(|rest| rest.starts_with(is_digit));
    if text[end..].starts_with("://") || (has_port || !path.is_empty()) && is_host(host) {
        return &text[..run_end(end, &[])];
    }
    let is_numeric = |word: &str| !word.contains(char::is_alphabetic) && !word[1..].contains('-');
    // A comma in a list of numbers cannot be told from one in a number, so it parts neither.
    let mut may_be_number = head.is_ascii() && !head.is_empty() && is_numeric(head);
    while let Some(joint @ (b',' | b':' | b'\'')) = text.as_bytes().get(end) {
        let next = &text[end + 1..word_end(end + 1)];
        let between_digits = text[..end].ends_with(is_digit) && next.starts_with(is_digit);
        let goes_on = match joint {
            b',' => between_digits && may_be_number && is_numeric(next),
            b':' => between_digits,
            _ => text[..end].ends_with(is_letter) && next.contains('@'),
        };
        if !goes_on {
            break;
        }
        may_be_number &= *joint == b',';
        end += 1 + next.len();
    }
    &text[..end]
}

/// Leaves the punctuation that is a part of a value: `../a`, `a/*` and `-1` are not `a` and `1`.
fn without_punctuation(piece: &str) -> Range<usize> {
    let is_mailbox = piece.trim_start_matches('@').contains('@');
    let word = match is_mailbox && !piece.trim_end_matches('.').ends_with('_') {
        true => piece.trim_start_matches('*'),
        false => piece.trim_start_matches(['*', '_', '#', '$']),
    };
    // `@ann` is a name, but `@b.example` is no host.
    let word = word.strip_prefix('@').filter(|name| !is_host(name)).unwrap_or(word);
    let bare = word.trim_end_matches(|mark: char| mark.is_ascii_punctuation());
    let kept = match &word[bare.len()..] {
        "/" | "/." => bare,
        tail if tail.starts_with('/') => word,
        _ => bare,
    };
    let start = piece.len() - word.len();
    start..start + kept.len()
}

/// The IBAN, printed in groups of four, that `text` starts with.
fn spaced_account(text: &str) -> Option<&str> {
    const LENGTHS: Range<usize> = 15..35;
    if !starts_as_account(text) || text.as_bytes().get(4) != Some(&b' ') {
        return None;
    }
    let (mut letters, mut checked, mut likely) = (text[..4].to_owned(), None, None);
    let (mut end, mut is_likely) = (4, true);
    while letters.len() % 4 == 0 && letters.len() < LENGTHS.end && text[end..].starts_with(' ') {
        let rest = &text[end + 1..];
        let group = &rest[..rest.bytes().take(5).take_while(u8::is_ascii_alphanumeric).count()];
        if !(1..=4).contains(&group.len()) {
            break;
        }
        // Only the bank's code, which comes first, is often all letters.
        is_likely &= letters.len() == 4 || group.contains(|letter: char| letter.is_ascii_digit());
        letters += group;
        end += 1 + group.len();
        if LENGTHS.contains(&letters.len()) {
            checked = has_right_check_digits(&letters).then_some(end).or(checked);
            likely = is_likely.then_some(end).or(likely);
        }
    }
    // Check digits tell where a real IBAN ends. A made-up one ends with its digits.
    checked.or(likely).map(|end| &text[..end])
}

fn has_right_check_digits(iban: &str) -> bool {
    let digits = iban[4..].chars().chain(iban[..4].chars()).filter_map(|it| it.to_digit(36));
    digits.fold(0, |rest, digit| (rest * if digit < 10 { 10 } else { 100 } + digit) % 97) == 1
}

fn starts_as_account(word: &str) -> bool {
    matches!(word.as_bytes(), [one, two, b'0'..=b'9', b'0'..=b'9', ..]
        if one.is_ascii_alphabetic() && two.is_ascii_alphabetic())
}

fn is_host(name: &str) -> bool {
    let is_in_label = |letter| is_letter(letter) || matches!(letter, '-' | '_');
    let Some((_, last)) = name.rsplit_once('.') else { return false };
    let has_ending = last.len() >= 2 && last.starts_with(char::is_alphabetic);
    has_ending && name.split('.').all(|label| !label.is_empty() && label.chars().all(is_in_label))
        || name.parse::<std::net::Ipv4Addr>().is_ok()
}

fn classify(word: &str) -> (ValueKind, Cow<'_, str>) {
    if let Some(number) = number(word) {
        return (ValueKind::Number, number.into());
    }
    let is_in_account = |letter: char| letter.is_ascii_alphanumeric() || " -".contains(letter);
    if starts_as_account(word) && word.len() >= 8 && word.chars().all(is_in_account) {
        return (ValueKind::Account, word.replace([' ', '-'], "").to_ascii_lowercase().into());
    }
    let address = strip_prefix(word, "https://").or(strip_prefix(word, "http://")).unwrap_or(word);
    let (authority, path) =
        address.split_at(address.find(['/', '?', '#']).unwrap_or(address.len()));
    let host = authority.split(':').next().unwrap_or_default();
    if is_host(host) && !authority.contains('@') {
        let has_www = strip_prefix(host, "www.").is_some_and(is_host);
        (ValueKind::Url, lowered(&address[if has_www { "www.".len() } else { 0 }..]))
    } else if word.contains("://") {
        (ValueKind::Url, lowered(word))
    } else if path.is_empty() && word.find('@').is_some_and(|at| at > 0) {
        (ValueKind::Mailbox, lowered(word))
    } else {
        (ValueKind::Words, lowered(word))
    }
}

/// A number without commas between thousands, and without zeros at the end of its fraction.
fn number(word: &str) -> Option<String> {
    let unsigned = word.strip_prefix(['-', MINUS]);
    let digits = unsigned.unwrap_or(word).trim_start_matches('$');
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let are_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = whole.split(',');
    let first = groups.next().filter(|first| !first.is_empty() && are_digits(first))?;
    let is_thousands = |group: &str| first.len() <= 3 && group.len() == 3 && are_digits(group);
    (groups.all(is_thousands) && are_digits(fraction)).then(|| {
        let (sign, fraction) = (unsigned.map_or("", |_| "-"), fraction.trim_end_matches('0'));
        [sign, &whole.replace(',', ""), if fraction.is_empty() { "" } else { "." }, fraction]
            .concat()
    })
}

/// In lower case, but for look-alikes such as the Kelvin sign, which would turn into ASCII.
fn lowered(word: &str) -> Cow<'_, str> {
    if word.is_ascii() {
        let has_capitals = word.bytes().any(|byte| byte.is_ascii_uppercase());
        return if has_capitals { word.to_ascii_lowercase().into() } else { word.into() };
    }
    if !word.contains(char::is_uppercase) && !word.contains('ς') {
        return word.into();
    }
    let lower = |letter: char| match letter.to_lowercase().next() {
        Some('ς') => 'σ',
        Some(lower) if lower.is_ascii() == letter.is_ascii() => lower,
        _ => letter,
    };
    word.chars().map(lower).collect()
}

/// `text` after `prefix`, which may be in any letter case.
pub(super) fn strip_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}
