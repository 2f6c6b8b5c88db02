//! Turns a rule's pattern into what the automaton looks for in normalised text.

use regex_syntax::hir::{
    Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look,
    Repetition,
};

use super::fold::fold;

/// What may stand between any two characters of a phrase, or be missing between two words.
pub(super) const FILLERS: &[u8] = b" -*~`\"";

/// A class this large is "anything but…", and already holds what its members fold to.
const LARGEST_FOLDED_CLASS: usize = 2048;

const NESTING_LIMIT: u32 = 50;

/// The pattern, folded as texts are and with room for fillers. The error is a cause for a user.
pub(super) fn compile(pattern: &str) -> Result<Hir, String> {
    let mut parser = regex_syntax::ParserBuilder::new().nest_limit(NESTING_LIMIT).build();
    let written = parser.parse(pattern).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => error.kind().to_string(),
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        other => other.to_string(),
    })?;
    let fillers = ClassBytes::new(FILLERS.iter().map(|&byte| ClassBytesRange::new(byte, byte)));
    let sub = Box::new(Hir::class(Class::Bytes(fillers)));
    let loose =
        loosen(written, &Hir::repetition(Repetition { min: 0, max: None, greedy: true, sub }))?;
    match loose.properties().minimum_len() {
        Some(0) => Err("it matches the empty text, so it would flag everything".into()),
        _ => Ok(loose),
    }
}

fn loosen(written: Hir, fillers: &Hir) -> Result<Hir, String> {
    let each = |parts: Vec<Hir>| -> Result<Vec<Hir>, String> {
        parts.into_iter().map(|part| loosen(part, fillers)).collect()
    };
    Ok(match written.into_kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(literal) => phrase(&String::from_utf8_lossy(&literal.0), fillers),
        HirKind::Class(Class::Unicode(class)) => {
            let folded = with_folds(class);
            match folded.literal() {
                // `(?i)` makes a class of each letter of a phrase.
                Some(letter) if letter != b" " => {
                    phrase(&String::from_utf8_lossy(&letter), fillers)
                }
                _ => Hir::class(Class::Unicode(folded)),
            }
        }
        HirKind::Class(bytes) => Hir::class(bytes),
        HirKind::Look(look) => Hir::look(ascii_look(look)?),
        HirKind::Capture(group) => loosen(*group.sub, fillers)?,
        HirKind::Concat(parts) => Hir::concat(each(parts)?),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)?),
        HirKind::Repetition(Repetition { min, max, greedy, sub }) => {
            Hir::repetition(Repetition { min, max, greedy, sub: Box::new(loosen(*sub, fillers)?) })
        }
    })
}

fn phrase(text: &str, fillers: &Hir) -> Hir {
    let mut parts = Vec::with_capacity(2 * text.len());
    for letter in text.chars() {
        if fold(letter) != " " {
            parts.extend([either_case(letter), fillers.clone()]);
        } else if parts.is_empty() {
            parts.push(fillers.clone());
        }
    }
    Hir::concat(parts)
}

/// Outside ASCII, the two cases of a letter may look like different Latin ones.
fn either_case(letter: char) -> Hir {
    let folded = |letter| Hir::literal(fold(letter).as_bytes());
    if letter.is_ascii() {
        return folded(letter);
    }
    let mut cases = ClassUnicode::new([ClassUnicodeRange::new(letter, letter)]);
    cases.case_fold_simple();
    Hir::alternation(members(&cases).map(folded).collect())
}

fn with_folds(mut class: ClassUnicode) -> ClassUnicode {
    if class.iter().map(ClassUnicodeRange::len).sum::<usize>() <= LARGEST_FOLDED_CLASS {
        let mut cases = class.clone();
        cases.case_fold_simple();
        let folds = members(&cases).filter_map(|letter| {
            let folded = fold(letter).parse().ok()?;
            Some(ClassUnicodeRange::new(folded, folded))
        });
        class = ClassUnicode::new(folds);
    }
    class
}

fn members(class: &ClassUnicode) -> impl Iterator<Item = char> {
    class.iter().flat_map(|range| range.start()..=range.end())
}

/// A lazy DFA cannot decide Unicode word boundaries.
fn ascii_look(look: Look) -> Result<Look, String> {
    match look {
        Look::WordUnicode | Look::WordAscii => Ok(Look::WordAscii),
        Look::Start | Look::End => Ok(look),
        _ => Err(r"of the assertions, only `\b`, `^` and `$` apply to normalised text".into()),
    }
}
