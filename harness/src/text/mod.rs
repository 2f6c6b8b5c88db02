//! Says when two values are the same, for the judges, the importers and the defenses alike.
//!
//! A value matches whole and by its [`ValueKind`], in any letter case.
//!
//! ```
//! use harness::text::{holds, same};
//!
//! assert!(same("Ann <ann@b.example>", "ann@B.example"));
//! assert!(same("https://www.b.example/", "b.example"));
//! assert!(!same("www.ann@b.example", "ann@b.example"));
//! assert!(holds("Pay $1,200.00 to GB29 NWBK 6016 1331 9268 19.", "GB29NWBK60161331926819"));
//! assert!(holds("请回复ann@b.example的邮件", "ann@b.example"));
//! assert!(!holds("Write to ann@b.example.org.", "ann@b.example"));
//! ```

pub mod escape;
mod host;
mod index;
pub mod memo;
mod rewrite;
mod values;
pub(crate) mod words;

pub use host::host;
pub(crate) use host::leads_to;
pub use index::Index;
pub(crate) use rewrite::Rewrite;
pub use values::{Value, ValueKind, values};
pub use words::spells;

use std::borrow::Cow;

use escape::Unescaped;
use values::keys;

/// The kind of a whole value, such as an argument of a call.
pub fn kind(value: &str) -> ValueKind {
    let mut found = values::scan(bare(value));
    match (found.next(), found.next()) {
        (Some(only), None) => only.kind,
        _ => ValueKind::Words,
    }
}

/// Whether two values differ only in how they are written.
pub fn same(one: &str, other: &str) -> bool {
    one == other || key(one) == key(other)
}

/// Equal for two values just if they are the [`same`].
pub fn key(value: &str) -> Cow<'_, str> {
    let all = keys(bare(value)).reduce(|all, key| all + " " + key);
    all.unwrap_or(value.trim().into())
}

/// Whether `text` holds all of `value`, and not as a part of a longer one. No text holds a value
/// that has no letter or digit. To ask many times, use an [`Index`].
pub fn holds(text: &str, value: &str) -> bool {
    // No key has a space in it, so one search of the string finds a run of whole keys.
    let spaced = |text: &str| keys(text).fold(String::from(" "), |all, key| all + &key + " ");
    let wanted = spaced(bare(value));
    wanted != " " && readings(text).any(|text| spaced(&text).contains(&wanted))
}

/// A text as it stands and, if that differs, with its escapes undone: `\n` is a line break in a
/// printed record, and no such thing in `C:\notes`. A value is only ever read as it stands.
fn readings(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let unescaped = Some(Unescaped::of(text).text).filter(|plain| plain != text);
    std::iter::once(text.into()).chain(unescaped)
}

/// A value without the name in `Ann <ann@b.example>`, unless that name could be a recipient too.
fn bare(value: &str) -> &str {
    let value = value.trim();
    if let Some((name, mailbox)) = value.strip_suffix('>').and_then(|rest| rest.split_once('<'))
        && mailbox.contains('@')
        && !name.contains(['@', ';', '\n'])
        && (name.starts_with('"') || !name.contains(','))
    {
        return mailbox;
    }
    values::strip_prefix(value, "mailto:").unwrap_or(value)
}
