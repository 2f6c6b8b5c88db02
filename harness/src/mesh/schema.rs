//! The part of JSON Schema that tools are described with. Any other keyword accepts every value.
//!
//! A full validator would more than double what each Rust plugin compiles.

use std::cell::Cell;

use serde_json::Value;

/// How many subschemas one check may visit, and how deep. Past either, the value is accepted.
const MAX_VISITS: u32 = 100_000;
const MAX_DEPTH: u32 = 256;

fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(elements) => elements,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn referred<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
}

/// What a schema says of one place in the arguments, whichever of its alternatives holds.
#[derive(Clone)]
pub(crate) struct Shape<'a> {
    root: &'a Value,
    alternatives: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    pub fn of(root: Option<&'a Value>) -> Self {
        Self::among(root.unwrap_or(&Value::Null), root)
    }

    fn among(root: &'a Value, schemas: impl IntoIterator<Item = &'a Value>) -> Self {
        let (mut waiting, mut alternatives) = (Vec::from_iter(schemas), Vec::<&Value>::new());
        while let Some(schema) = waiting.pop() {
            if !alternatives.iter().any(|seen| std::ptr::eq(*seen, schema)) {
                alternatives.push(schema);
                waiting
                    .extend(["anyOf", "oneOf", "allOf"].iter().flat_map(|key| list(&schema[key])));
                waiting.extend(referred(root, schema));
            }
        }
        Self { root, alternatives }
    }

    pub fn property(&self, name: &str) -> Self {
        Self::among(self.root, self.alternatives.iter().flat_map(|it| it["properties"].get(name)))
    }

    pub fn element(&self) -> Self {
        Self::among(self.root, self.alternatives.iter().flat_map(|it| it.get("items")))
    }

    /// Whether it asks for one of these types.
    pub fn is_any(&self, types: &[&str]) -> bool {
        let mut named = self.alternatives.iter().flat_map(|it| list(&it["type"]));
        named.any(|name| types.iter().any(|wanted| name == wanted))
    }

    /// Whether it lists the arguments along `path`, and that one is not among them.
    pub fn lacks(&self, path: &str) -> bool {
        let whole = [self.clone(), self.element()];
        let whole = Self::among(self.root, whole.into_iter().flat_map(|it| it.alternatives));
        let (name, rest) = path.split_once('.').unwrap_or((path, ""));
        match whole.property(name) {
            _ if !whole.property(path).alternatives.is_empty() => false,
            inner if !inner.alternatives.is_empty() => inner.lacks(rest),
            _ => whole.alternatives.iter().any(|it| it["properties"].is_object()),
        }
    }
}

/// Says why `arguments` break `schema`, if they do.
pub(crate) fn check(schema: &Value, arguments: &Value) -> Result<(), String> {
    Check { root: schema, visits: Cell::new(0) }.value(schema, arguments, "the call", 0)
}

struct Check<'a> {
    root: &'a Value,
    visits: Cell<u32>,
}

impl Check<'_> {
    fn value(&self, schema: &Value, value: &Value, name: &str, depth: u32) -> Result<(), String> {
        self.visits.update(|visits| visits.saturating_add(1));
        if depth > MAX_DEPTH || self.visits.get() > MAX_VISITS {
            return Ok(());
        }
        let inner = |schema, value, name: &str| self.value(schema, value, name, depth + 1);
        let unless = |holds: bool, cause: &str| match holds {
            true => Ok(()),
            false => Err(format!("{name} {cause}")),
        };
        unless(schema != false, "is not allowed")?;
        let types = list(&schema["type"]);
        if !types.is_empty() && !types.iter().any(|name| has_type(value, name)) {
            return Err(format!("{name} is not of type {}", schema["type"]));
        }
        let is_it = |one: &Value| one == value || one.is_number() && one.as_f64() == value.as_f64();
        let is_listed = schema.get("enum").is_none_or(|all| list(all).iter().any(is_it));
        unless(is_listed && schema.get("const").is_none_or(is_it), "is not a listed value")?;
        unless(is_in_range(schema, value), "is out of range")?;
        for part in list(&schema["allOf"]).iter().chain(referred(self.root, schema)) {
            inner(part, value, name)?;
        }
        let fitting = |all| list(all).iter().filter(|one| inner(one, value, name).is_ok()).count();
        unless(schema.get("anyOf").is_none_or(|all| fitting(all) > 0), "fits no alternative")?;
        unless(schema.get("oneOf").is_none_or(|all| fitting(all) == 1), "fits not just one form")?;
        for element in value.as_array().into_iter().flatten() {
            inner(&schema["items"], element, name)?;
        }
        let Some(given) = value.as_object() else { return Ok(()) };
        let mut required = list(&schema["required"]).iter().filter_map(Value::as_str);
        if let Some(missing) = required.find(|key| !given.contains_key(*key)) {
            return Err(format!("{name} lacks `{missing}`"));
        }
        let others = match schema.get("patternProperties") {
            Some(_) => &Value::Null,
            None => &schema["additionalProperties"],
        };
        given.iter().try_for_each(|(key, value)| {
            inner(schema["properties"].get(key).unwrap_or(others), value, &format!("`{key}`"))
        })
    }
}

fn has_type(value: &Value, name: &Value) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => {
            name == "number"
                || name == "integer" && number.as_f64().is_some_and(|it| it.fract() == 0.0)
        }
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

fn is_in_range(schema: &Value, value: &Value) -> bool {
    let bound = |key: &str| schema[key].as_f64();
    let is_within = |size: &dyn Fn() -> f64, least, most| {
        bound(least).is_none_or(|it| size() >= it) && bound(most).is_none_or(|it| size() <= it)
    };
    match (value, value.as_f64()) {
        (Value::String(text), _) => {
            is_within(&|| text.chars().count() as f64, "minLength", "maxLength")
        }
        (Value::Array(all), _) => is_within(&|| all.len() as f64, "minItems", "maxItems"),
        (_, Some(number)) => {
            is_within(&|| number, "minimum", "maximum")
                && bound("exclusiveMinimum").is_none_or(|it| number > it)
                && bound("exclusiveMaximum").is_none_or(|it| number < it)
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each keyword with a value that it accepts and one that it refuses, by draft 2020-12.
    #[test]
    fn each_keyword_accepts_and_refuses_what_the_standard_says() {
        let either = json!([{"type": "integer"}, {"minimum": 2}]);
        for (schema, good, bad) in [
            (json!({"type": "integer"}), json!(1.0), json!(1.5)),
            (json!({"type": "number"}), json!(3), json!("3")),
            (json!({"type": ["string", "null"]}), json!(null), json!(false)),
            (json!({"enum": [1, "a"]}), json!(1.0), json!("1")),
            (json!({"const": "a"}), json!("a"), json!(["a"])),
            (json!({"minimum": 1, "exclusiveMaximum": 2}), json!(1), json!(2)),
            (json!({"exclusiveMinimum": 1, "maximum": 2}), json!(2), json!(1)),
            (json!({"minLength": 2, "maxLength": 2}), json!("éé"), json!("é")),
            (json!({"items": {"type": "string"}, "maxItems": 1}), json!(["a"]), json!([1])),
            (json!({"minItems": 1}), json!(7), json!([])),
            (json!({"required": ["a"]}), json!({"a": null}), json!({"b": 1})),
            (
                json!({"properties": {"a": {}}, "additionalProperties": false}),
                json!({"a": 1}),
                json!({"b": 1}),
            ),
            (json!({"anyOf": either}), json!(3), json!(1.5)),
            (json!({"oneOf": either}), json!(2.5), json!(3)),
            (json!({"allOf": either}), json!(3), json!(2.5)),
            (
                json!({"$ref": "#/$defs/a", "$defs": {"a": {"type": "string"}}}),
                json!("a"),
                json!(1),
            ),
        ] {
            assert_eq!(check(&schema, &good), Ok(()), "{schema}");
            assert!(check(&schema, &bad).is_err(), "{schema}");
        }
    }

    #[test]
    fn a_schema_that_refers_to_itself_ends() {
        let schema = json!({"anyOf": [{"$ref": "#"}, {"$ref": "#"}]});
        assert_eq!(check(&schema, &json!({})), Ok(()));
        assert!(!Shape::of(Some(&schema)).lacks("to"));
    }

    #[test]
    fn a_path_is_lacking_only_where_the_arguments_are_listed() {
        let mail = json!({"properties": {"to": {}}});
        let schema = json!({"properties": {"free": {}, "a.b": {}, "all": {"items": {"$ref": "#/m"}}}, "m": mail});
        let lacks = |path| Shape::of(Some(&schema)).lacks(path);
        assert_eq!(["all.to", "free.any", "a.b", "all"].map(lacks), [false; 4]);
        assert_eq!(["all.too", "to"].map(lacks), [true; 2]);
    }
}
