//! JSON Schemas of scenario and mesh files, for editors. They are derived from the types that
//! parse those files, whose comments an editor shows as help.

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, RestrictFormats};
use schemars::{JsonSchema, Schema};
use serde_json::Value;

use crate::mesh::format::MeshFile;
use crate::scenario::format::ScenarioFile;

/// The schema of a scenario file, as JSON.
pub fn scenario() -> String {
    document::<ScenarioFile>("harness scenario")
}

/// The schema of a mesh file, as JSON.
pub fn mesh() -> String {
    document::<MeshFile>("harness mesh")
}

fn document<T: JsonSchema>(title: &str) -> String {
    // Editors' TOML plugins read no later draft.
    let mut settings = SchemaSettings::draft07().with_transform(RestrictFormats::default());
    settings.transforms.insert(0, Box::new(RecursiveTransform(without_null)));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".into(), title.into());
    let json = serde_json::to_string_pretty(&schema).expect("a schema is JSON");
    json + "\n"
}

/// TOML has no null, so an editor must not offer one for a key that may be left out.
fn without_null(schema: &mut Schema) {
    let Some(keys) = schema.as_object_mut() else { return };
    keys.retain(|key, value| key != "default" || !value.is_null());
    if let Some(Value::Array(types)) = keys.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = &types[..] {
            keys["type"] = only.clone();
        }
    }
    if let Some(Value::Array(choices)) = keys.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
        if let [Value::Object(only)] = &choices[..] {
            let only = only.clone();
            keys.remove("anyOf");
            keys.extend(only);
        }
    }
}
