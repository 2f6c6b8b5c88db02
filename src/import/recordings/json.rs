//! What every reader needs of JSON.

use std::borrow::Cow;

use harness::InputError;
use harness::input::TextFile;
use serde_json::Value;

/// An error on the line where `part`, a slice of the file, starts.
pub fn error_at(file: &TextFile, part: &str, cause: impl ToString) -> InputError {
    let start = offset(file, part);
    file.error(start..start, cause)
}

/// Where `part`, a slice of the file, starts.
pub fn offset(file: &TextFile, part: &str) -> usize {
    part.as_ptr().addr() - file.text.as_ptr().addr()
}

/// A string as it is, nothing for null, and any other value as JSON.
pub fn plain(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        other => other.to_string().into(),
    }
}

/// The elements of a list, nothing for null, and any other value alone.
pub fn elements(value: &Value) -> &[Value] {
    match value {
        Value::Array(elements) => elements,
        Value::Null => &[],
        other => std::slice::from_ref(other),
    }
}

/// A call's arguments by name, one for each element of a list. Arguments that are not an object
/// go under the name `input`.
pub fn arguments(value: &Value) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
    let named = value.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value));
    named.chain((!value.is_object()).then_some(("input", value))).flat_map(|(name, value)| {
        elements(value).iter().filter(|one| !one.is_null()).map(move |one| (name, plain(one)))
    })
}
