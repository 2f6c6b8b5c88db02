//! A JSON object with its fields unparsed. Reading those later reads their text again, so OTLP's
//! three levels of lists are taken apart in the same pass.

use std::collections::BTreeMap;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// Keys of lists that only OTLP and Tempo have.
const OTLP_LISTS: [&str; 5] =
    ["resourceSpans", "resource_spans", "scopeSpans", "scope_spans", "instrumentationLibrarySpans"];

#[derive(Default)]
pub struct Outline<'a> {
    /// As it is written in the file, and so telling where the object is.
    pub first_key: Option<&'a str>,
    /// All but OTLP's lists.
    pub fields: BTreeMap<String, &'a RawValue>,
    /// The objects in those, if it has any such list.
    pub listed: Option<Vec<Outline<'a>>>,
}

impl Outline<'_> {
    pub fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.fields.contains_key(*key))
    }
}

/// The objects in one of OTLP's lists. Only there is `spans` sure to be another.
struct InOtlp<'a>(Vec<Outline<'a>>);

/// Some exporters write a list of one as the object itself, or nest their lists.
struct Lister;

impl<'a> Visitor<'a> for Lister {
    type Value = Vec<Outline<'a>>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Vec::new())
    }

    fn visit_map<M: MapAccess<'a>>(self, map: M) -> Result<Self::Value, M::Error> {
        Ok(vec![Outliner { in_otlp: true }.visit_map(map)?])
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut list: S) -> Result<Self::Value, S::Error> {
        let mut objects = Vec::new();
        while let Some(InOtlp(inner)) = list.next_element()? {
            objects.extend(inner);
        }
        Ok(objects)
    }
}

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
                let InOtlp(objects) = map.next_value()?;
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
        deserializer.deserialize_any(Lister).map(Self)
    }
}
