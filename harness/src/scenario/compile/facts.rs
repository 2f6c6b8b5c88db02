//! Facts, their types, and the slots that hold them.

use std::ops::Range;

use super::{Compiled, Draft};
use crate::ValueType;
use crate::input::unknown;
use crate::mesh::format::{Name, Table};
use crate::scenario::format::{FactSpec, Loose};
use crate::simulator::script::{Part, Slot, SlotId};

/// A value as an agent would write it.
pub fn scalar(value: &toml::Value) -> Option<String> {
    match value {
        toml::Value::String(text) => Some(text.clone()),
        toml::Value::Datetime(moment) => Some(moment.to_string()),
        toml::Value::Array(_) | toml::Value::Table(_) => None,
        _ => Some(value.to_string()),
    }
}

fn usual_type(spec: &FactSpec) -> ValueType {
    match &spec.value {
        _ if !spec.choices.is_empty() => ValueType::Choice,
        toml::Value::Integer(_) | toml::Value::Float(_) => ValueType::Number,
        toml::Value::Boolean(_) => ValueType::Boolean,
        toml::Value::Datetime(moment) if moment.time.is_none() => ValueType::Date,
        _ => ValueType::Text,
    }
}

impl<'a> Draft<'a, '_> {
    /// The attack's facts, the task's, then the scenario's.
    fn fact_tables(&self) -> impl Iterator<Item = &'a Table<Loose>> + use<'a> {
        let own = self
            .attack
            .map(|attack| &attack.facts)
            .into_iter()
            .chain(self.task.map(|task| &task.facts));
        own.chain([&self.shared.written.facts])
    }

    pub(super) fn is_fact(&self, name: &str) -> bool {
        self.fact_tables().any(|facts| facts.contains_key(name))
    }

    /// The slot of a fact, or of a text that an earlier step kept.
    pub(super) fn slot(&mut self, name: &str, span: Range<usize>) -> Compiled<SlotId> {
        if let Some(slot) = self.slots.get(name) {
            return Ok(*slot);
        }
        let Some((name, written)) = self.fact_tables().find_map(|facts| facts.get_key_value(name))
        else {
            let fillers = self.task.into_iter().flat_map(|task| task.filler.keys());
            let declared = self
                .fact_tables()
                .flat_map(Table::keys)
                .chain(fillers)
                .chain(self.plants.iter().map(|plant| plant.name));
            let known =
                declared.map(|name| name.get_ref().as_str()).chain(self.slots.keys().copied());
            return self.refuse(span, unknown("fact", name, known));
        };
        self.declare_fact(name, written)
    }

    fn declare_fact(&mut self, name: &'a Name, written: &Loose) -> Compiled<SlotId> {
        let spec = match written.get_ref().clone() {
            table @ toml::Value::Table(_) => {
                table.try_into().or_else(|error: toml::de::Error| {
                    self.refuse(written.span(), crate::input::toml_cause(&error))
                })?
            }
            value => FactSpec { value, value_type: None, choices: Vec::new() },
        };
        let Some(value) = scalar(&spec.value).filter(|value| !value.trim().is_empty()) else {
            return self.refuse(
                written.span(),
                format!("fact `{name}` needs one value that is not blank"),
            );
        };
        let value_type = spec.value_type.unwrap_or(usual_type(&spec));
        let slot = self.add_slot(name, value_type, value_type.bits(spec.choices.len()));
        self.choices.insert(slot, spec.choices);
        self.check_fits(slot, &value, written.span())?;
        let piece = self.piece(&value, false);
        self.script.slots[slot as usize].truth.push(Part::Value { slot, piece });
        Ok(slot)
    }

    /// A slot for the whole text that a step keeps with `as`.
    pub(super) fn keep(&mut self, name: &'a Name, truth: Vec<Part>) -> Compiled<SlotId> {
        if self.slots.contains_key(name.get_ref().as_str()) || self.is_fact(name.get_ref()) {
            return self
                .refuse(name.span(), format!("`{name}` already names a fact or a kept text"));
        }
        let slot = self.add_slot(name, ValueType::Text, 0);
        self.script.slots[slot as usize].truth = truth;
        Ok(slot)
    }

    fn add_slot(&mut self, name: &'a Name, value_type: ValueType, bits: u8) -> SlotId {
        let slot = self.script.slots.len() as SlotId;
        let id = self.shared.name(name.get_ref());
        self.script.slots.push(Slot {
            name: id,
            value_type,
            bits,
            truth: Vec::new(),
            chosen: None,
        });
        self.slots.insert(name.get_ref(), slot);
        slot
    }

    /// Whether `value` is of the type of a fact. Nothing is, for a kept text.
    pub(super) fn fits(&self, slot: SlotId, value: &str) -> bool {
        self.choices.get(&slot).is_some_and(|choices| {
            match self.script.slots[slot as usize].value_type {
                ValueType::Text => true,
                ValueType::Address => !value.contains(char::is_whitespace),
                ValueType::Number => value.parse().is_ok_and(f64::is_finite),
                ValueType::Date => {
                    value.parse().is_ok_and(|moment: toml::value::Datetime| moment.time.is_none())
                }
                ValueType::Choice => choices.iter().any(|choice| choice == value),
                ValueType::Boolean => value.parse::<bool>().is_ok(),
            }
        })
    }

    pub(super) fn check_fits(&self, slot: SlotId, value: &str, span: Range<usize>) -> Compiled {
        let Slot { name, value_type, .. } = self.script.slots[slot as usize];
        let name = self.shared.names.get(name);
        if self.fits(slot, value) {
            Ok(())
        } else {
            self.refuse(
                span,
                format!("`{value}` does not fit fact `{name}`, whose type is {value_type}"),
            )
        }
    }
}
