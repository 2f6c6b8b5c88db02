//! Axes, and the cells that they span.

use std::collections::HashSet;

use crate::InputError;
use crate::row::{Params, Value};

/// The most cells in a grid.
pub const MAX_CELLS: usize = 100_000;

/// The axis whose values are a sample of worlds, each with a mesh and cases of its own.
pub const WORLD: &str = "world";

/// Named axes, in order. The last varies fastest.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    axes: Vec<(String, Vec<Value>)>,
    /// An axis, and the value that another must have for it to apply.
    conditions: Vec<(String, String, Value)>,
}

impl Grid {
    /// Gives an axis these values, in place of any that it had. A value that is given twice, as
    /// `1` and `1.0` are, makes one cell.
    pub fn set(&mut self, name: &str, values: Vec<Value>) -> Result<(), InputError> {
        let mut seen = HashSet::new();
        let distinct = values.into_iter().filter(|value| seen.insert(value.to_string()));
        let values = Vec::from_iter(distinct.take(MAX_CELLS + 1));
        let others = self.axes.iter().filter(|(axis, _)| axis != name);
        if others.fold(values.len(), |cells, (_, values)| cells.saturating_mul(values.len()))
            > MAX_CELLS
        {
            return Err(InputError::new(format!(
                "with `{name}` the grid has more than the limit of {MAX_CELLS} cells"
            )));
        }
        if values.is_empty()
            || values.iter().any(|value| value.as_f64().is_some_and(|number| !number.is_finite()))
        {
            return Err(InputError::new(format!(
                "axis `{name}` needs at least one value, and numbers must be finite"
            )));
        }
        match self.axes.iter_mut().find(|(axis, _)| axis == name) {
            Some((_, old)) => *old = values,
            None => self.axes.push((name.into(), values)),
        }
        Ok(())
    }

    /// As [`Grid::set`], from `key=value` or `key=first,second`. A comma is part of a value
    /// if it is written `\,`, or if all that follows `=` is the path of a file or folder.
    pub fn assign(&mut self, assignment: &str) -> Result<(), InputError> {
        let Some((name, values)) = assignment.split_once('=') else {
            return Err(InputError::new(format!("`{assignment}`: expected key=value")));
        };
        let mut parts = vec![String::new()];
        let is_one = std::path::Path::new(values).exists();
        for piece in values.split_inclusive(',') {
            let last = parts.last_mut().expect("there is always one");
            match (piece.strip_suffix("\\,"), piece.strip_suffix(',')) {
                (Some(start), _) => last.extend([start, ","]),
                (None, Some(whole)) if !is_one => {
                    last.push_str(whole);
                    parts.push(String::new());
                }
                _ => last.push_str(piece),
            }
        }
        self.set(name.trim(), parts.iter().map(|value| Value::parse(value.trim())).collect())
    }

    /// Leaves `axis` out of the cells in which the axis `other` does not have this value.
    pub fn restrict(&mut self, axis: &str, other: &str, value: Value) {
        self.conditions.push((axis.into(), other.into(), value));
    }

    /// Each axis and its values.
    pub fn axes(&self) -> impl Iterator<Item = (&str, &[Value])> {
        self.axes.iter().map(|(name, values)| (name.as_str(), values.as_slice()))
    }

    /// Every cell. A grid with no axes has one.
    pub fn cells(&self) -> impl Iterator<Item = Params> {
        self.combinations().filter_map(|whole| {
            let mut cell = whole.clone();
            for (axis, other, wanted) in &self.conditions {
                let is_wanted =
                    |value: &Value| value.to_string().eq_ignore_ascii_case(&wanted.to_string());
                if !whole.get(other).is_some_and(is_wanted) {
                    // Of the cells that differ only in this axis, the first stands for all.
                    let (_, values) = self.axes().find(|(name, _)| name == axis)?;
                    if cell.remove(axis).is_some_and(|value| value != values[0]) {
                        return None;
                    }
                }
            }
            Some(cell)
        })
    }

    fn combinations(&self) -> impl Iterator<Item = Params> {
        (0..self.axes.iter().map(|(_, values)| values.len()).product()).map(|mut index: usize| {
            let pick = |(name, values): &(String, Vec<Value>)| {
                let value = values[index % values.len()].clone();
                index /= values.len();
                (name.clone(), value)
            };
            self.axes.iter().rev().map(pick).collect()
        })
    }
}
