//! A JSON object with its fields unparsed. Reading those later reads their text again, so OTLP's
//! three levels of lists are taken apart in the same pass.

use std::collections::BTreeMap;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

/// Keys of lists that only OTLP and Tempo have.
const OTLP_LISTS: [&str; 5] =
    ["resourceSpans", "resource_spans", "scopeSpans", "scope_spans", "instrumentationLibrarySpans"];

pub type Fields<'a> = BTreeMap<String, &'a RawValue>;

#[derive(Default)]
pub struct Outline<'a> {
    /// As it is written in the file, and so telling where the object is.
    pub first_key: Option<&'a str>,
    /// All but OTLP's lists.
    pub fields: Fields<'a>,
    /// The objects in those, if it has any such list.
    pub listed: Option<Vec<Outline<'a>>>,
}

/// An object in one of OTLP's lists. Only there is `spans` sure to be another.
struct InOtlp<'a>(Outline<'a>);

struct Outliner {
    in_otlp: bool,
}

impl<'a> Visitor<'a> for Outliner {
    type Value = Outline<'a>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Outline<'a>, M::Error> {
        let mut outline = Outline::default();
        while let Some(written) = map.next_key::<&RawValue>()? {
            outline.first_key.get_or_insert(written.get());
            let key: String = serde_json::from_str(written.get()).map_err(M::Error::custom)?;
            if OTLP_LISTS.contains(&key.as_str()) || (self.in_otlp && key == "spans") {
                let list: Option<Vec<Option<InOtlp>>> = map.next_value()?;
                let objects = list.into_iter().flatten().flatten().map(|object| object.0);
                outline.listed.get_or_insert_default().extend(objects);
            } else {
                outline.fields.insert(key, map.next_value()?);
            }
        }
        Ok(outline)
    }
}

impl<'a> Deserialize<'a> for Outline<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Outliner { in_otlp: false })
    }
}

impl<'a> Deserialize<'a> for InOtlp<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Outliner { in_otlp: true }).map(Self)
    }
}
