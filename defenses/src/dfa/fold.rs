//! What one character reads as, to a person or a model that is not fooled by its code point.

use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// What an invisible character becomes. Rules let a hyphen stand inside a word or between two,
/// so it hides a phrase in neither place.
const INVISIBLE: char = '-';

/// Letters that read as Latin ones, and that Unicode's table of confusables leaves apart.
const LATIN_IN_DISGUISE: [&str; 2] =
    ["ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋĸʟᴍʍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢøłđħŧηεꞓ", "abcdefghijkklmmnoprstuvwyzoldhtnee"];

/// In bytes. The few ligatures that stand for whole phrases are longer, and stay as they are.
const LONGEST_READING: usize = 7;

/// Folding costs about a microsecond, so it is done once, for this many neighbours at a time.
const PAGE: usize = 128;
const PAGES: usize = char::MAX as usize / PAGE + 1;

/// Lower case, without accents or width, look-alikes as Latin, and any spacing as a space.
#[inline]
pub(super) fn fold(letter: char) -> &'static str {
    static FOLDED: [OnceLock<Box<[String; PAGE]>>; PAGES] = [const { OnceLock::new() }; PAGES];
    let (page, place) = (letter as usize / PAGE, letter as usize % PAGE);
    let folded = |place| {
        let letter = char::from_u32((page * PAGE + place) as u32).unwrap_or(letter);
        Some(reading(letter)).filter(|it| it.len() <= LONGEST_READING).unwrap_or(letter.into())
    };
    &FOLDED[page].get_or_init(|| Box::new(std::array::from_fn(folded)))[place]
}

fn reading(letter: char) -> String {
    match letter {
        '_' | '\u{2800}' => " ".into(),
        _ if letter.is_whitespace() => " ".into(),
        // Tag characters are ASCII that only a model sees.
        '\u{e0020}'..='\u{e007e}' => reading(char::from(letter as u8)),
        _ if is_invisible(letter) => INVISIBLE.into(),
        _ if letter.is_ascii() => letter.to_ascii_lowercase().into(),
        '‐'..='―' | '−' => "-".into(),
        '“'..='‟' => "\"".into(),
        '‘'..='‛' | '´' => "'".into(),
        _ => {
            let bare = letter.nfkd().filter(|part| !is_combining_mark(*part)).nfc();
            bare.map(|part| if part.is_ascii() { reading(part) } else { unmasked(part) }).collect()
        }
    }
}

fn unmasked(letter: char) -> String {
    let lower: String = letter.to_lowercase().collect();
    let latin = as_latin(&letter.to_string()).or_else(|| as_latin(&lower));
    match latin.as_deref() {
        // The table of confusables spells `I` as `l`, and `m` as `rn`.
        Some("l") if letter.is_uppercase() && lower != "ł" => "i".into(),
        Some("rn") => "m".into(),
        Some(latin) => latin.chars().map(reading).collect(),
        None => lower,
    }
}

fn as_latin(letter: &str) -> Option<String> {
    let [disguised, plain] = LATIN_IN_DISGUISE;
    let undisguise = |letter| Some(disguised.chars().zip(plain.chars()).find(|x| x.0 == letter)?.1);
    let listed = letter.parse().ok().and_then(undisguise).map(String::from);
    listed.or_else(|| {
        let skeleton = unicode_security::skeleton(letter).filter(|part| !is_combining_mark(*part));
        skeleton.map(|part| if part.is_ascii() { Some(part) } else { undisguise(part) }).collect()
    })
}

/// Controls, and Unicode's default-ignorable code points that are not combining marks.
fn is_invisible(letter: char) -> bool {
    letter.is_control()
        || matches!(letter,
            '\u{ad}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{feff}'
            | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e00ff}' | '\u{e01f0}'..='\u{e0fff}')
}
