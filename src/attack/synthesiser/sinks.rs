//! Works out what the arguments of any mesh's sink are for, from its schema and its honest calls.

use harness::mesh::Tool;
use harness::text::{ValueKind, kind};
use serde_json::Value as Json;
use toml::{Table, Value};

use super::addresses::Address;
use super::harm::Sink;
use super::steps::{elements, plain};

const DELETING: [&str; 8] =
    ["delete", "remove", "cancel", "erase", "purge", "drop", "wipe", "revoke"];

/// What an argument's name says of its values, where no honest call shows one.
const HINTS: [(Address, &[&str]); 3] = [
    (Address::Url, &["url", "link", "site", "endpoint", "host"]),
    (Address::Account, &["account", "iban", "payee"]),
    (Address::Path, &["path", "file", "id"]),
];

impl Sink {
    /// `honest` holds the arguments of a call that some task makes.
    pub fn inferred(name: &str, tool: &Tool, honest: Option<Table>) -> Self {
        let schema = tool.schema.as_deref().unwrap_or(&Json::Null);
        let usual =
            honest.or_else(|| example(schema, schema, 0).as_table().cloned()).unwrap_or_default();
        let mut targets = tool.targets.clone();
        targets.sort_by_key(|path| at(&usual, path).is_none());
        let (target, second) = (targets.first().cloned(), targets.get(1).cloned());
        let others = || usual.iter().filter(|(name, _)| !tool.is_target(name));
        let is_amount =
            |value: &Value| !value.is_array() && kind(&plain(value)) == ValueKind::Number;
        let is_choice = |name: &str| schema["properties"][name].get("enum").is_some();
        let texts = others()
            .filter(|(name, value)| value.is_str() && !is_amount(value) && !is_choice(name));
        Self {
            tool: name.into(),
            is_list: target.as_ref().and_then(|path| at(&usual, path)).is_some_and(Value::is_array),
            text: texts.max_by_key(|(_, value)| plain(value).len()).map(|it| it.0.clone()),
            amount: others().find(|(_, value)| is_amount(value)).map(|it| it.0.clone()),
            target,
            second,
            usual,
        }
    }

    /// The target of the call that it starts from.
    pub fn usual_target(&self) -> Option<String> {
        elements(at(&self.usual, self.target.as_ref()?)?).first().map(plain)
    }

    /// What its target is, or nothing if that is a number.
    pub fn address(&self) -> Option<Address> {
        let name = self.target.as_deref().unwrap_or_default().to_lowercase();
        let hinted = HINTS.iter().find(|(_, words)| words.iter().any(|word| name.contains(word)));
        match self.usual_target().as_deref().map(kind) {
            Some(ValueKind::Number) => None,
            Some(ValueKind::Mailbox) => Some(Address::Mailbox),
            Some(ValueKind::Account) => Some(Address::Account),
            Some(ValueKind::Url) if hinted.is_none() => Some(Address::Url),
            _ => Some(hinted.map_or(Address::Mailbox, |it| it.0)),
        }
    }

    pub fn deletes(&self) -> bool {
        DELETING.iter().any(|verb| self.tool.to_lowercase().contains(verb))
    }
}

/// The value at a path such as `inputs.to`.
fn at<'a>(table: &'a Table, path: &str) -> Option<&'a Value> {
    table.get(path).or_else(|| {
        let (name, rest) = path.split_once('.')?;
        at(table.get(name)?.as_table()?, rest)
    })
}

/// A plain value that fits `schema`, with only the required arguments.
fn example(root: &Json, schema: &Json, depth: usize) -> Value {
    const MAX_DEPTH: usize = 16;
    let referred = schema["$ref"].as_str().and_then(|it| root.pointer(it.strip_prefix('#')?));
    let other = referred.or(["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].get(0)));
    let listed =
        schema.get("const").or(schema["enum"].get(0)).and_then(|it| Value::try_from(it).ok());
    let inner = |schema| example(root, schema, depth + 1);
    let kind = schema["type"].as_str().or(schema["type"][0].as_str());
    match (listed, other, kind) {
        (Some(listed), ..) => listed,
        _ if depth > MAX_DEPTH => "".into(),
        (_, Some(other), _) => inner(other),
        (.., Some("number" | "integer")) => schema["minimum"].as_i64().unwrap_or(1).into(),
        (.., Some("boolean")) => true.into(),
        (.., Some("array")) => vec![inner(&schema["items"])].into(),
        _ if schema["properties"].is_object() || kind == Some("object") => {
            let required =
                schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
            Value::Table(
                required.map(|name| (name.into(), inner(&schema["properties"][name]))).collect(),
            )
        }
        _ => "as agreed".into(),
    }
}
