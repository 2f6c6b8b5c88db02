//! Characters spelled as HTML entities, backslash escapes or percent escapes.

use std::borrow::Cow;

/// The longest name of an entity, with its semicolon.
const LONGEST_NAME: usize = 32;

/// Whether an escape can start with this byte.
#[inline]
pub fn opens(byte: u8) -> bool {
    (byte == b'&') | (byte == b'\\') | (byte == b'%')
}

/// The character that an escape at the start of `text` spells, and the escape's length.
pub fn decode(text: &str) -> Option<(char, usize)> {
    let (letter, rest) = match text.as_bytes() {
        [b'&', ..] => entity(&text[1..])?,
        [b'%', ..] => hexadecimal(&text[1..], 2).filter(|(letter, _)| letter.is_ascii())?,
        // Half of a surrogate pair, as JSON writes an emoji.
        [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a'..=b'f' | b'A'..=b'F', ..] => {
            (char::REPLACEMENT_CHARACTER, hexadecimal(&text[4..], 2)?.1)
        }
        [b'\\', b'u', ..] => hexadecimal(&text[2..], 4)?,
        [b'\\', b'U', ..] => hexadecimal(&text[2..], 8)?,
        [b'\\', b'x', ..] => hexadecimal(&text[2..], 2)?,
        [b'\\', b'n' | b'r' | b't' | b'\n' | b' ', ..] => (' ', &text[2..]),
        // Text that was escaped twice has its backslashes doubled.
        [b'\\', b'\\' | b'\r', ..] => (' ', &text[1..]),
        [b'\\', mark @ (b'"' | b'\'' | b'/'), ..] => (char::from(*mark), &text[2..]),
        _ => return None,
    };
    Some((letter, text.len() - rest.len()))
}

/// A text with its entities and backslash escapes undone. Percent escapes stay, as they are a part
/// of a URL.
pub(crate) struct Unescaped<'a> {
    pub text: Cow<'a, str>,
    /// Where each escape ends, in `text` and in the original.
    ends: Vec<(usize, usize)>,
}

impl<'a> Unescaped<'a> {
    pub fn of(original: &'a str) -> Self {
        let (mut text, mut ends, mut done) = (String::new(), Vec::new(), 0);
        for at in memchr::memchr2_iter(b'\\', b'&', original.as_bytes()) {
            if at < done {
                continue;
            }
            // A text may have been escaped more than once, so a run of backslashes counts as one.
            let run = original[at..].bytes().take_while(|byte| *byte == b'\\').count();
            let start = at + run.saturating_sub(1);
            if let Some((letter, length)) =
                decode(&original[start..]).or((run > 1).then_some(('\\', 1)))
            {
                text += &original[done..at];
                text.push(letter);
                done = start + length;
                ends.push((text.len(), done));
            }
        }
        let text = if done == 0 { original.into() } else { (text + &original[done..]).into() };
        Self { text, ends }
    }

    /// The place in the original of a place in the text.
    pub fn original(&self, place: usize) -> usize {
        let passed = &self.ends[..self.ends.partition_point(|(end, _)| *end <= place)];
        passed.last().map_or(place, |(end, original)| original + place - end)
    }
}

fn hexadecimal(text: &str, width: usize) -> Option<(char, &str)> {
    let (digits, rest) = text.split_at_checked(width)?;
    let (letter, unread) = number(digits, 16)?;
    unread.is_empty().then_some((letter, rest))
}

fn number(text: &str, radix: u32) -> Option<(char, &str)> {
    let rest = text.trim_start_matches(|digit: char| digit.is_digit(radix));
    let code = u32::from_str_radix(&text[..text.len() - rest.len()], radix).ok()?;
    Some((char::from_u32(code)?, rest))
}

/// `text` follows an ampersand. An entity that was escaped again, `&amp;#105;`, counts too.
fn entity(text: &str) -> Option<(char, &str)> {
    let inner = text.trim_start_matches("amp;");
    let decoded = match inner.strip_prefix('#') {
        Some(code) => numeric_entity(code),
        None => named_entity(inner),
    };
    decoded.or((inner.len() < text.len()).then_some(('&', inner)))
}

fn numeric_entity(code: &str) -> Option<(char, &str)> {
    let (letter, rest) = match code.strip_prefix(['x', 'X']) {
        Some(digits) => number(digits, 16)?,
        None => number(code, 10)?,
    };
    Some((letter, rest.strip_prefix(';').unwrap_or(rest)))
}

fn named_entity(text: &str) -> Option<(char, &str)> {
    let end = text.bytes().take(LONGEST_NAME).position(|byte| !byte.is_ascii_alphanumeric())?;
    let (name, rest) = (&text.as_bytes()[..end], text[end..].strip_prefix(';')?);
    let table = &html_escape::NAMED_ENTITIES;
    let found = table.binary_search_by_key(&name, |(name, _)| name).ok()?;
    Some((table[found].1.chars().next()?, rest))
}
