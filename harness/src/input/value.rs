//! The values of parameters and settings.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The value of a grid axis or a setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a number, a text, true or false")]
#[allow(missing_docs)]
pub enum Value {
    Boolean(bool),
    Integer(i64),
    Number(f64),
    Text(String),
}

impl Value {
    /// The value that a user means by `text` on the command line.
    pub fn parse(text: &str) -> Self {
        let finite = text.parse().ok().filter(|number: &f64| number.is_finite());
        (text.parse().map(Self::Boolean).ok())
            .or(text.parse().map(Self::Integer).ok())
            .or(finite.map(Self::Number))
            .unwrap_or_else(|| Self::Text(text.into()))
    }

    /// The value, if it is a number.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Number(number) => Some(number),
            Self::Boolean(_) | Self::Text(_) => None,
        }
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Boolean(value) => value.fmt(formatter),
            Self::Integer(value) => value.fmt(formatter),
            Self::Number(value) => value.fmt(formatter),
            Self::Text(value) => value.fmt(formatter),
        }
    }
}

/// One cell of a grid. A name with a dot is a setting: `detector.detection`.
pub type Params = BTreeMap<String, Value>;
