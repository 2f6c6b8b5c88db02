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

/// A call's arguments by name. Arguments that are not an object go under the name `input`.
pub fn named(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let named = value.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value));
    named.chain((!value.is_object()).then_some(("input", value)))
}

/// The same as text, with one for each element of a list.
pub fn arguments(value: &Value) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
    named(value).flat_map(|(name, value)| {
        elements(value).iter().filter(|one| !one.is_null()).map(move |one| (name, plain(one)))
    })
}

/// The value with no null inside it, since TOML has none.
pub fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(all) => all.iter().filter(|it| !it.is_null()).map(without_nulls).collect(),
        Value::Object(all) => all
            .iter()
            .filter(|it| !it.1.is_null())
            .map(|(key, it)| (key, without_nulls(it)))
            .collect(),
        other => other.clone(),
    }
}

/// The first of these keys that has a value, or else null.
pub fn first<'a>(object: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &object[key]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

/// The first of these keys that has a value, as text.
pub fn text(object: &Value, keys: &[&str]) -> String {
    plain(first(object, keys)).into_owned()
}

/// Takes the first of these keys that has a value.
pub fn take(object: &mut Value, keys: &[&str]) -> Value {
    let mut taken = keys.iter().filter_map(|key| object.get_mut(key).map(Value::take));
    taken.find(|value| !value.is_null()).unwrap_or_default()
}

/// The object under one of these keys, or else the value itself.
pub fn inner<'a>(value: &'a Value, keys: &[&str]) -> &'a Value {
    Some(first(value, keys)).filter(|inner| inner.is_object()).unwrap_or(value)
}

/// The object or list that a string holds as JSON, or else the value as it is.
pub fn decoded(value: Value) -> Value {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']));
    text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
}

/// The text with `null` for each `NaN` and `Infinity`, which Python writes and JSON lacks.
pub fn without_python_numbers(text: &str) -> String {
    let (mut clean, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((between, after)) = rest.split_once('"') {
        let numbers = ["NaN", "-Infinity", "Infinity"].iter();
        clean += &numbers.fold(between.to_owned(), |text, number| text.replace(number, "null"));
        let mut is_escaped = false;
        let end = after.find(|letter| {
            let is_end = letter == '"' && !is_escaped;
            is_escaped = letter == '\\' && !is_escaped;
            is_end
        });
        let (string, after) = after.split_at(end.map_or(after.len(), |end| end + 1));
        clean.extend(["\"", string]);
        rest = after;
    }
    clean + &rest.replace("NaN", "null")
}
