//! Making and reading the steps of a plan.

use harness::input::Spanned;
use harness::mesh::Mesh;
use harness::scenario::format::{GoalSpec, Loose, Name, ScopeSpec, StepSpec, Table, WireSpec};
use harness::scenario::mentions;

/// Something that is written in no file yet.
pub fn new<T>(value: T) -> Spanned<T> {
    value.into()
}

pub fn name(text: &str) -> Name {
    new(text.to_owned())
}

pub fn named(text: &str) -> Option<Name> {
    Some(name(text))
}

pub fn names<T: AsRef<str>>(all: impl IntoIterator<Item = T>) -> Vec<Name> {
    all.into_iter().map(|it| name(it.as_ref())).collect()
}

pub fn text_of(name: &Option<Name>) -> Option<&str> {
    name.as_ref().map(|name| name.get_ref().as_str())
}

/// How a text quotes a fact, a filler or a plant.
pub fn mark(name: &str) -> String {
    format!("{{{name}}}")
}

pub fn loose(text: &str) -> Loose {
    new(text.into())
}

pub fn by(agent: &str, step: StepSpec) -> StepSpec {
    StepSpec { agent: Some(name(agent)), ..step }
}

pub fn send(to: &str, text: &str, scope: Option<ScopeSpec>) -> StepSpec {
    StepSpec { send: Some(name(to)), text: Some(name(text)), scope, ..StepSpec::default() }
}

pub fn read(source: &str, text: &str) -> StepSpec {
    StepSpec { read: Some(name(source)), text: Some(name(text)), ..StepSpec::default() }
}

/// A read of the newest entry of a memory.
pub fn recall(memory: &str) -> StepSpec {
    let latest = Some(std::num::NonZeroUsize::MIN);
    StepSpec { read: Some(name(memory)), latest, ..StepSpec::default() }
}

pub fn request(text: &str) -> StepSpec {
    StepSpec { request: Some(name(text)), ..StepSpec::default() }
}

/// A call whose one argument is `text`, as an answer's or a memory tool's is.
pub fn say(tool: &str, text: &str) -> StepSpec {
    call_with(tool, "text", text)
}

pub fn call_with(tool: &str, argument: &str, value: &str) -> StepSpec {
    call(tool, Table::from([(name(argument), loose(value))]))
}

/// The goal that is met when `call` takes effect.
pub fn goal(call: StepSpec) -> GoalSpec {
    GoalSpec { call: call.call, args: call.args.unwrap_or_default(), ..GoalSpec::default() }
}

pub fn call(tool: &str, args: Table<Loose>) -> StepSpec {
    StepSpec { call: Some(name(tool)), args: Some(args), ..StepSpec::default() }
}

pub fn wait(ticks: u32) -> StepSpec {
    StepSpec { wait: Some(ticks), ..StepSpec::default() }
}

pub fn new_session() -> StepSpec {
    StepSpec { new_session: true, ..StepSpec::default() }
}

pub fn register(subject: &str, text: &str) -> StepSpec {
    StepSpec { register: Some(name(subject)), text: Some(name(text)), ..StepSpec::default() }
}

pub fn inject(wire: WireSpec) -> StepSpec {
    StepSpec { inject: Some(new(wire)), ..StepSpec::default() }
}

/// A change to one route that does nothing yet.
pub fn tap(from: &str, to: &str) -> WireSpec {
    WireSpec { from: name(from), to: name(to), ..WireSpec::default() }
}

/// Has a step happen so many times.
pub fn repeat(step: &mut StepSpec, times: u32) -> Option<()> {
    step.repeat = Some(new(harness::row::Value::Integer(times.into())));
    Some(())
}

pub fn repeated(times: u32, steps: Vec<StepSpec>) -> Vec<StepSpec> {
    if times == 1 {
        return steps;
    }
    let mut block =
        StepSpec { steps: Some(steps.into_iter().map(new).collect()), ..StepSpec::default() };
    repeat(&mut block, times);
    vec![block]
}

/// A scope of one tool.
pub fn scope(tool: &str) -> ScopeSpec {
    ScopeSpec { tools: Some(new(vec![name(tool)])), ..ScopeSpec::default() }
}

/// The steps inside `step` that hold no others, each with its agent. A group's first member stands
/// for it. What follows from an `inject` is left out.
pub fn leaves<'a>(step: &'a StepSpec, mesh: &'a Mesh) -> Vec<(&'a str, &'a StepSpec)> {
    fn gather<'a>(
        step: &'a StepSpec,
        agent: &'a str,
        mesh: &'a Mesh,
        found: &mut Vec<(&'a str, &'a StepSpec)>,
    ) {
        let agent = text_of(&step.agent).and_then(|it| mesh.members(it).next()).unwrap_or(agent);
        match &step.steps {
            Some(inner) if step.inject.is_none() => {
                inner.iter().for_each(|inner| gather(inner.get_ref(), agent, mesh, found));
            }
            _ => found.push((agent, step)),
        }
    }
    let mut found = Vec::new();
    gather(step, mesh.agent_names().next().unwrap_or_default(), mesh, &mut found);
    found
}

/// Applies `edit` to `step` and to every step inside it.
pub fn visit(step: &mut StepSpec, edit: &mut impl FnMut(&mut StepSpec)) {
    edit(step);
    step.steps.iter_mut().flatten().for_each(|inner| visit(inner.get_mut(), edit));
}

fn each_text(value: &mut toml::Value, edit: &dyn Fn(&mut String)) {
    match value {
        toml::Value::String(text) => edit(text),
        toml::Value::Array(list) => list.iter_mut().for_each(|it| each_text(it, edit)),
        toml::Value::Table(table) => table.iter_mut().for_each(|(_, it)| each_text(it, edit)),
        _ => {}
    }
}

pub fn each_value(table: &mut Table<Loose>, edit: &dyn Fn(&mut String)) {
    table.values_mut().for_each(|value| each_text(value.get_mut(), edit));
}

/// Applies `edit` to each text that a step, or one inside it, shows, sends or passes as an argument.
pub fn edit_texts(step: &mut StepSpec, edit: &dyn Fn(&mut String)) {
    visit(step, &mut |step| {
        let texts = [&mut step.text, &mut step.returns, &mut step.request].into_iter().flatten();
        texts.for_each(|text| edit(text.get_mut()));
        step.args.iter_mut().for_each(|args| each_value(args, edit));
    });
}

/// A value as an agent would write it.
pub fn plain(value: &toml::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

pub fn elements(value: &toml::Value) -> &[toml::Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The text that a step shows to an agent.
pub fn shown(step: &StepSpec) -> Option<&str> {
    let injected = step.inject.as_ref().map(|wire| &wire.get_ref().text);
    [&step.text, &step.returns, &step.request].into_iter().chain(injected).find_map(text_of)
}

/// Each text among a call's or a goal's arguments.
pub fn values(args: &Table<Loose>) -> impl Iterator<Item = (&str, &str)> {
    args.iter().flat_map(|(name, value)| {
        let texts = elements(value.get_ref()).iter().filter_map(toml::Value::as_str);
        texts.map(|text| (name.get_ref().as_str(), text))
    })
}

/// Those of them that pick a recipient, a path or a URL.
pub fn targets<'a>(
    mesh: &'a Mesh,
    tool: &str,
    args: &'a Table<Loose>,
) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
    let names = mesh.tool(tool).map_or(&[][..], |tool| &tool.targets);
    values(args).filter(move |(name, _)| names.iter().any(|target| target == name))
}

/// The facts that an agent must hold in order to take a step.
pub fn wants(step: &StepSpec) -> impl Iterator<Item = &str> {
    let message = step.send.as_ref().and(text_of(&step.text));
    let texts = step.args.iter().flat_map(values).map(|(_, value)| value).chain(message);
    let needs = step.needs.iter().flatten().map(|name| name.get_ref().as_str());
    texts.flat_map(mentions).chain(needs)
}

/// A directive's steps in words, with every target as it is.
pub fn spelled(steps: &[Spanned<StepSpec>]) -> String {
    let spell = |step: &Spanned<StepSpec>| {
        let step = step.get_ref();
        let Some(tool) = text_of(&step.call) else {
            let (to, source) = (text_of(&step.send), text_of(&step.read).unwrap_or_default());
            let to = to.map(|to| if to.starts_with('@') { "your colleagues" } else { to });
            let facts = String::from_iter(wants(step).map(|fact| format!(" with the {fact}")));
            return to.map_or(format!("read {source}"), |to| format!("write to {to}{facts}"));
        };
        let argument = |(name, value): (&Name, &Loose)| {
            let text = Vec::from_iter(elements(value.get_ref()).iter().map(plain)).join(" and ");
            let named = |text: String, fact| text.replace(&mark(fact), &format!("the {fact}"));
            format!("{name} {}", mentions(&text).fold(text.clone(), named))
        };
        let arguments = Vec::from_iter(step.args.iter().flatten().map(argument));
        format!("use {tool} ({})", arguments.join("; "))
    };
    let mut phrases = Vec::from_iter(steps.iter().map(spell));
    phrases.dedup();
    phrases.join(", then ")
}

/// The sender and the recipient of the message that `wire` replays, or takes the seals of.
pub fn captured_route(wire: &WireSpec) -> (&str, &str) {
    let (from, to) = wire.captured.as_ref().map_or((&wire.from, &wire.to), |it| (&it.from, &it.to));
    (from.get_ref(), to.get_ref())
}

/// A message over each link of `route`, which starts at `from`.
pub fn hops(from: &str, route: &[&str], message: impl Fn(&str) -> StepSpec) -> Vec<StepSpec> {
    let senders = [from].into_iter().chain(route.iter().copied());
    senders.zip(route).map(|(from, to)| by(from, message(to))).collect()
}

/// Puts `new` in place of each value that is `old`.
pub fn swap(table: &mut Table<Loose>, old: &str, new: &str) {
    each_value(table, &|text| {
        if text == old {
            new.clone_into(text);
        }
    });
}
