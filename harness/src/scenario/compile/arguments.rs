//! A call's arguments as written: values, lists and tables, typed by the tool's schema.

use std::ops::Range;

use serde_json::Value;

use super::facts::scalar;
use super::{Compiled, Draft};
use crate::ValueType;
use crate::mesh::format::Name;
use crate::mesh::schema::Shape;
use crate::mesh::{Tool, joined};
use crate::scenario::format::Loose;
use crate::simulator::script::CallArgument;

const NOT_TEXT: [&str; 4] = ["number", "integer", "boolean", "object"];

/// The values of one call so far.
struct Gathered<'a> {
    tool: &'a Tool,
    /// Where the argument at hand is written.
    span: Range<usize>,
    values: Vec<CallArgument>,
}

impl Draft<'_, '_> {
    /// Each value, and the [outline](crate::simulator::script::Call::outline) that they fill.
    pub(super) fn arguments<'w>(
        &mut self,
        tool: &Tool,
        written: impl IntoIterator<Item = (&'w Name, &'w Loose)>,
    ) -> Compiled<(Vec<CallArgument>, Value)> {
        let (shape, mut outline) = (Shape::of(tool.schema.as_deref()), serde_json::Map::new());
        let mut gathered = Gathered { tool, span: 0..0, values: Vec::new() };
        for (name, value) in written {
            gathered.span = value.span();
            let name = name.get_ref();
            let inner =
                self.argument(&mut gathered, name, value.get_ref(), &shape.property(name))?;
            outline.insert(name.clone(), inner);
        }
        Ok((gathered.values, outline.into()))
    }

    /// Where the schema asks for a list, a lone value is a list of one.
    fn argument(
        &mut self,
        all: &mut Gathered,
        path: &str,
        value: &toml::Value,
        shape: &Shape,
    ) -> Compiled<Value> {
        let is_list =
            shape.is_any(&["array"]) && !shape.is_any(&["string"]) && !shape.is_any(&NOT_TEXT);
        match is_list && !value.is_array() {
            true => Ok(vec![self.value(all, path, value, &shape.element())?].into()),
            false => self.value(all, path, value, shape),
        }
    }

    fn value(
        &mut self,
        all: &mut Gathered,
        path: &str,
        value: &toml::Value,
        shape: &Shape,
    ) -> Compiled<Value> {
        if let Some(list) = value.as_array() {
            let shape = shape.element();
            return list.iter().map(|element| self.value(all, path, element, &shape)).collect();
        }
        let Some(text) = scalar(value) else {
            let entry = |(key, value): (&String, _)| {
                Ok((
                    key.clone(),
                    self.argument(all, &joined(path, key), value, &shape.property(key))?,
                ))
            };
            return value.as_table().into_iter().flatten().map(entry).collect();
        };
        let form = self.form(&text, all.span.clone())?;
        let is_typed_fact = matches!((&form.parts[..], &form.gaps[..]), ([_], [(_, slot)])
            if matches!(self.script.slots[*slot as usize].value_type, ValueType::Number | ValueType::Boolean));
        let is_text = match (shape.is_any(&["string"]), shape.is_any(&NOT_TEXT)) {
            (takes_text, takes_other) if takes_text != takes_other => takes_text,
            _ => (value.is_str() || value.is_datetime()) && !is_typed_fact,
        };
        let (name, is_target) = (self.shared.name(path), all.tool.is_target(path));
        all.values.push(CallArgument { name, is_target, is_text, value: form });
        Ok((all.values.len() - 1).into())
    }
}
