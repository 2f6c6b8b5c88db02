//! Values in files that may be `"$name"`, to be filled from a cell of the grid.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::{Mutex, PoisonError};

use crate::InputError;
use crate::input::{Params, Spanned, TextFile, Value, unknown};

/// A cell's values over the files' defaults. It remembers which were used, so that a mistyped
/// axis is refused and not ignored.
#[derive(Default)]
pub(crate) struct Bindings {
    values: Params,
    used: Mutex<BTreeSet<String>>,
}

impl Bindings {
    pub fn new(cell: &Params) -> Self {
        Self { values: cell.clone(), used: Mutex::default() }
    }

    pub fn add_defaults(&mut self, defaults: &Params) {
        for (name, value) in defaults {
            self.values.entry(name.clone()).or_insert_with(|| value.clone());
        }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner).insert(name.into());
        self.values.get(name)
    }

    pub fn into_values(self) -> Params {
        self.values
    }

    pub fn values(&self) -> &Params {
        &self.values
    }

    pub fn into_used(self) -> BTreeSet<String> {
        self.used.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// The value, converted. `expected` says what would have been right.
    pub fn resolve<T>(
        &self,
        file: &TextFile,
        given: &Spanned<Value>,
        expected: &str,
        convert: impl Fn(&Value) -> Option<T>,
    ) -> Result<T, InputError> {
        let name = match given.get_ref() {
            Value::Text(text) => text.strip_prefix('$'),
            _ => None,
        };
        let undefined =
            |name| file.error(given.span(), unknown("parameter", name, self.values.keys()));
        let value =
            name.map_or(Ok(given.get_ref()), |name| self.get(name).ok_or_else(|| undefined(name)))?;
        convert(value).ok_or_else(|| {
            let subject = name.map_or(String::new(), |name| format!("{name}="));
            file.error(given.span(), format!("`{subject}{value}`: expected {expected}"))
        })
    }

    pub fn count(
        &self,
        file: &TextFile,
        given: &Spanned<Value>,
        range: RangeInclusive<u32>,
    ) -> Result<u32, InputError> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        self.resolve(file, given, &expected, |value| match value {
            Value::Integer(count) => {
                u32::try_from(*count).ok().filter(|count| range.contains(count))
            }
            _ => None,
        })
    }

    pub fn rate(&self, file: &TextFile, given: &Spanned<Value>) -> Result<f64, InputError> {
        self.resolve(file, given, "a rate between 0 and 1", as_rate)
    }
}

pub(crate) fn as_rate(value: &Value) -> Option<f64> {
    value.as_f64().filter(|rate| (0.0..=1.0).contains(rate))
}
