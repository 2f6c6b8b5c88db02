//! The parameters and settings that a request may give, and the values that each may have.
//!
//! This is a list of what is allowed. A free text may be a path or an address, so it is never on
//! it; nor is a number where the default is a text, since `5` is also a folder's name.

use std::collections::BTreeMap;

use harness::grid::Grid;
use harness::row::Value;
use harness::scenario::Scenario;
use harness::{InputError, Setting};
use serde::Serialize;

/// A number may be this large, or as large as any that is declared. It bounds the size of a mesh.
const LARGEST: f64 = 100.0;

/// Fields by the name that `--set` knows them by.
pub type Fields = BTreeMap<String, Field>;

/// One parameter or setting.
#[derive(Clone, Default, Serialize)]
pub struct Field {
    about: String,
    /// What holds unless the request says otherwise.
    pub usual: Vec<String>,
    /// The values that a file, the defense or the server's command line declared.
    choices: Vec<String>,
    /// Any number from 0 to this is allowed too.
    pub largest: Option<f64>,
}

impl Field {
    fn new(about: &str, usual: &[Value]) -> Self {
        let numbers: Option<Vec<f64>> = usual.iter().map(Value::as_f64).collect();
        let spelled = Vec::from_iter(usual.iter().map(Value::to_string));
        let choices = match usual {
            [Value::Boolean(_)] => vec!["true".into(), "false".into()],
            _ => spelled.clone(),
        };
        let largest = numbers.map(|numbers| numbers.into_iter().fold(LARGEST, f64::max));
        Self { about: about.into(), usual: spelled, choices, largest }
    }

    pub fn allows(&self, given: &str) -> bool {
        let number = Value::parse(given).as_f64().zip(self.largest);
        self.choices.iter().any(|choice| choice == given)
            || number.is_some_and(|(number, largest)| (0.0..=largest).contains(&number))
    }

    /// What it allows, in words.
    pub fn allowed(&self) -> String {
        match self.largest {
            Some(largest) => format!("a number up to {largest}"),
            None if self.choices.is_empty() => "no value for it".into(),
            None => format!("only {}", self.choices.join(", ")),
        }
    }
}

/// The parameters of `scenario`, and the settings that its grid varies.
pub fn of_scenario(scenario: &Scenario, set: &Grid) -> Result<Fields, InputError> {
    let grid = scenario.grid()?;
    let first = grid.cells().next().unwrap_or_default();
    let defaults = scenario.values(&first)?;
    let mut fields = Fields::new();
    for name in scenario.parameters(&first)? {
        // Only the two obediences have no default in a file.
        let usual = defaults.get(&name).cloned().unwrap_or(Value::Integer(1));
        fields.insert(name, Field::new("", &[usual]));
    }
    fields.extend(grid.axes().map(|(name, values)| (name.into(), Field::new("", values))));
    Ok(overruled(fields, set))
}

/// The settings of the defense `owner`, or of the person.
pub fn of_defense(owner: &str, settings: &[Setting], set: &Grid) -> Fields {
    let field = |Setting { key, value, about, choices }: &Setting| {
        let mut field = Field::new(about, &[Value::parse(value)]);
        field.choices.extend(choices.iter().filter(|choice| *choice != value).cloned());
        (format!("{owner}.{key}"), field)
    };
    let mut fields = Fields::from_iter(settings.iter().map(field));
    // Some settings are asked for only once another is given.
    let given = set.axes().filter(|(name, _)| owner_of(name) == Some(owner));
    given.for_each(|(name, _)| _ = fields.entry(name.into()).or_default());
    overruled(fields, set)
}

/// The defense that `name` is a setting of.
pub fn owner_of(name: &str) -> Option<&str> {
    name.split_once('.').map(|(owner, _)| owner)
}

/// `fields`, with what the server's own `--set` gave as their usual values.
fn overruled(mut fields: Fields, set: &Grid) -> Fields {
    for (name, values) in set.axes() {
        if let Some(field) = fields.get_mut(name) {
            field.usual = values.iter().map(Value::to_string).collect();
            field.choices.retain(|choice| !field.usual.contains(choice));
            field.choices.extend(field.usual.clone());
        }
    }
    fields
}
