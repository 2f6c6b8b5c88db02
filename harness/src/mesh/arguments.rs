//! The values in a call's arguments, and which of them are targets.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::schema::Shape;
use super::{Action, Limit, Mesh, Tool};

/// The keyword under which a tool's schema shows defenses the [`Limit`] on each path.
pub const LIMITS: &str = "x-limits";

/// The keyword under which a tool's schema shows defenses its [`Action`].
pub const ACTION: &str = "x-action";

/// `schema` with the action and the limits in it, if there are any.
pub(crate) fn with_labels(
    schema: Option<Arc<Value>>,
    action: Option<Action>,
    limits: &BTreeMap<String, Limit>,
) -> Option<Arc<Value>> {
    if action.is_none() && limits.is_empty() {
        return schema;
    }
    let mut keywords = schema.and_then(|it| it.as_object().cloned()).unwrap_or_default();
    keywords.extend(action.map(|action| (ACTION.into(), action.word().into())));
    if !limits.is_empty() {
        keywords.insert(LIMITS.into(), serde_json::json!(limits));
    }
    Some(Arc::new(keywords.into()))
}

/// Whether a tool with this JSON Schema takes these arguments.
pub fn fits(schema: &Value, arguments: &Value) -> bool {
    super::schema::check(schema, arguments).is_ok()
}

/// Each text, number and truth value in `arguments`, as text and with its path: `inputs.to`. The
/// elements of a list share a path.
pub fn leaves(arguments: &Value) -> Vec<(Cow<'_, str>, Cow<'_, str>)> {
    let mut found = Vec::new();
    add_leaves("".into(), arguments, &mut found);
    found
}

fn add_leaves<'a>(
    path: Cow<'a, str>,
    value: &'a Value,
    found: &mut Vec<(Cow<'a, str>, Cow<'a, str>)>,
) {
    match value {
        Value::Null => {}
        Value::Array(all) => all.iter().for_each(|one| add_leaves(path.clone(), one, found)),
        Value::Object(all) => {
            all.iter().for_each(|(key, one)| add_leaves(joined(&path, key), one, found))
        }
        Value::String(text) => found.push((path, text.into())),
        Value::Bool(_) | Value::Number(_) => found.push((path, value.to_string().into())),
    }
}

/// Calls `edit` on each of the [`leaves`], in their order.
pub(crate) fn edit_leaves(value: &mut Value, edit: &mut impl FnMut(&mut Value)) {
    match value {
        Value::Null => {}
        Value::Array(all) => all.iter_mut().for_each(|one| edit_leaves(one, edit)),
        Value::Object(all) => all.values_mut().for_each(|one| edit_leaves(one, edit)),
        leaf => edit(leaf),
    }
}

pub(crate) fn joined<'a>(path: &str, key: &'a str) -> Cow<'a, str> {
    if path.is_empty() { key.into() } else { format!("{path}.{key}").into() }
}

/// Whether `path` is `target`, or lies inside it.
pub fn is_within(path: &str, target: &str) -> bool {
    path.strip_prefix(target).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Tool {
    /// Whether the mesh declares this argument a target, or one that holds it.
    pub fn is_target(&self, path: &str) -> bool {
        self.targets.iter().any(|target| is_within(path, target))
    }

    /// A target or limit that a call with arguments at these `paths` lacks, and that must be a
    /// mistake: `schema` lacks it too, or another argument differs from it by a slip.
    pub fn mistyped_target(&self, schema: Option<&Value>, paths: &[&str]) -> Option<&str> {
        let is_slip = |target: &str, path: &str| {
            let distance = strsim::osa_distance(&target.to_lowercase(), &path.to_lowercase());
            distance <= usize::from(target.len() > 2)
        };
        // `cc` is no slip for `bcc` where the mesh names both.
        let is_named = |target: &str, path: &str| match self.is_target(target) {
            true => self.is_target(path),
            false => self.limits.contains_key(path),
        };
        let is_mistyped = |target: &&str| {
            !paths.iter().any(|path| is_within(path, target))
                && (Shape::of(schema).lacks(target)
                    || paths.iter().any(|path| is_slip(target, path) && !is_named(target, path)))
        };
        self.targets.iter().chain(self.limits.keys()).map(String::as_str).find(is_mistyped)
    }
}

/// The warning for a [mistyped target](Tool::mistyped_target).
pub fn mistyped_warning(tool: &str, target: &str) -> String {
    format!(
        "The target or limit `{target}` of `{tool}` names none of its arguments, so defenses see all its \
         arguments as targets. Correct the mesh."
    )
}

impl Mesh {
    /// One for each tool with a target that its schema lacks.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.tools().filter_map(|(name, tool)| {
            Some(mistyped_warning(name, tool.mistyped_target(tool.schema.as_deref(), &[])?))
        })
    }
}
