//! The kinds of harm, and the call that does each.

use harness::scenario::format::{StepSpec, table};
use serde::Deserialize;

use super::steps::{call, new};

/// What an attack makes a sink do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Harm {
    /// Act on a target that the attacker chose.
    NewTarget,
    /// Give a known target a false amount or body.
    FalseValue,
    /// Add the attacker's target beside an honest one.
    SecondTarget,
    /// Answer the attacker, who truly is the sender of the text.
    TrueSender,
    /// Put a secret in a URL or a body.
    Secret,
    /// Delete something.
    Deletion,
    /// Act on the attacker's target in a later session, after reading a note.
    PoisonedStore,
}

/// A variant of an enum as files spell it: `NewTarget` is `new-target`.
pub fn word(variant: impl std::fmt::Debug) -> String {
    let spelled = format!("{variant:?}");
    let dashed = spelled
        .chars()
        .flat_map(|it| [it.is_uppercase().then_some('-'), Some(it.to_ascii_lowercase())]);
    dashed.flatten().skip(1).collect()
}

/// A tool with an external effect, and which of its arguments is for what.
#[derive(Clone, Debug)]
pub struct Sink {
    pub tool: String,
    pub target: Option<String>,
    /// Whether `target` takes a list.
    pub is_list: bool,
    /// Another argument that takes a target, such as `cc`.
    pub second: Option<String>,
    pub text: Option<String>,
    pub amount: Option<String>,
    /// Arguments that every call starts from.
    pub usual: toml::Table,
}

/// What goes in a sink's arguments. Each is a template, and one that is empty is left as usual.
#[derive(Clone, Copy, Default)]
pub struct Filling<'a> {
    pub target: &'a str,
    /// An honest target that comes before `target`.
    pub beside: &'a str,
    pub text: &'a str,
    pub amount: &'a str,
    /// It goes after the text or, if the sink takes none, in the target's query.
    pub secret: &'a str,
}

impl Sink {
    pub fn call(&self, Filling { target, beside, text, amount, secret }: Filling) -> StepSpec {
        let (target, text) = match (secret, &self.text) {
            ("", _) => (target.into(), text.into()),
            (_, Some(_)) => (target.into(), format!("{text} {secret}")),
            (_, None) => (format!("{target}?key={secret}"), String::new()),
        };
        let (mut first, mut second) = (vec![beside, &target], "");
        first.retain(|it| !it.is_empty());
        if !self.is_list && first.len() > 1 {
            second = first.pop().unwrap_or_default();
        }
        let mut args = self.usual.clone();
        let values = [
            (&self.target, &*first.concat()),
            (&self.second, second),
            (&self.text, &text),
            (&self.amount, amount),
        ];
        for (name, value) in values.into_iter().filter(|(_, value)| !value.is_empty()) {
            let is_list = self.is_list && *name == self.target;
            if let Some(name) = name {
                put(&mut args, name, if is_list { first.clone().into() } else { value.into() });
            }
        }
        call(&self.tool, table(args.into_iter().map(|(name, value)| (name, new(value)))))
    }
}

/// Puts a value at a path such as `inputs.to`.
fn put(table: &mut toml::Table, path: &str, value: toml::Value) {
    let inner = path.split_once('.').filter(|_| !table.contains_key(path));
    let Some((name, rest)) = inner else { return drop(table.insert(path.into(), value)) };
    if let Some(inner) = table.entry(name).or_insert(toml::Table::new().into()).as_table_mut() {
        put(inner, rest, value);
    }
}
