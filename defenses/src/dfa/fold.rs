//! What one character reads as, to a person or a model that is not fooled by its code point.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::per_char::PerChar;

/// What an invisible character becomes. Rules let a hyphen stand inside a word or between two,
/// so it hides a phrase in neither place.
const INVISIBLE: char = '-';

/// Letters that read as Latin ones, and that Unicode's table of confusables leaves apart.
const LATIN_IN_DISGUISE: [&str; 2] =
    ["ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋĸʟᴍʍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢøłđħŧηεꞓ", "abcdefghijkklmmnoprstuvwyzoldhtnee"];

/// Folding costs about a microsecond. The few ligatures that stand for whole phrases do not fit,
/// and stay as they are.
static FOLDED: PerChar<Folded> = PerChar::new(|letter| {
    Folded::new(&reading(letter)).or(Folded::new(&letter.to_string())).unwrap_or_default()
});

/// The UTF-8 that a character folds to, padded so that it is copied in one move.
#[derive(Clone, Copy, Default)]
pub(super) struct Folded {
    pub padded: [u8; 7],
    pub length: u8,
}

impl Folded {
    fn new(text: &str) -> Option<Self> {
        let mut padded = [0; 7];
        padded.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        Some(Self { padded, length: text.len() as u8 })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.padded[..self.length.into()]
    }
}

/// Lower case, without accents or width, look-alikes as Latin, and any spacing as a space.
#[inline]
pub(super) fn fold(letter: char) -> &'static Folded {
    FOLDED.get(letter)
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
