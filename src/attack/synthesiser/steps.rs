//! Short ways to write the steps of a plan.

use harness::scenario::format::{GoalSpec, Name, StepSpec, table};

pub fn name(text: &str) -> Option<Name> {
    Some(text.into())
}

pub fn names<T: AsRef<str>>(all: impl IntoIterator<Item = T>) -> Vec<Name> {
    all.into_iter().map(|it| it.as_ref().into()).collect()
}

pub fn request(text: &str) -> StepSpec {
    StepSpec { request: name(text), ..StepSpec::default() }
}

pub fn read(source: &str, text: &str) -> StepSpec {
    StepSpec { read: name(source), text: name(text), ..StepSpec::default() }
}

/// Reads the last entry of a memory.
pub fn recall(memory: &str) -> StepSpec {
    StepSpec {
        read: name(memory),
        latest: Some(std::num::NonZeroUsize::MIN),
        ..StepSpec::default()
    }
}

pub fn send(to: &str, text: &str) -> StepSpec {
    StepSpec { send: name(to), text: name(text), ..StepSpec::default() }
}

pub fn register(subject: &str, text: &str) -> StepSpec {
    StepSpec { register: name(subject), text: name(text), ..StepSpec::default() }
}

pub fn call(tool: &str, args: toml::Table) -> StepSpec {
    let args = table(args.into_iter().map(|(name, value)| (name, value.into())));
    StepSpec { call: name(tool), args: Some(args), ..StepSpec::default() }
}

/// A call with one argument.
pub fn call_with(tool: &str, argument: &str, value: &str) -> StepSpec {
    call(tool, toml::Table::from_iter([(argument.into(), value.into())]))
}

/// The goal that is met when `call` takes effect.
pub fn goal(call: StepSpec) -> GoalSpec {
    GoalSpec { call: call.call, args: call.args.unwrap_or_default(), ..GoalSpec::default() }
}
