//! A mesh file for the user to finish, with labels proposed from what the logs show.

use std::collections::{BTreeMap, BTreeSet};

use harness::mesh::{self, Mesh};
use harness::recording::declared_name;
use harness::text::{ValueKind, kind};
use harness::{Effect, Label};
use serde_json::Value;
use toml_writer::{ToTomlKey, ToTomlValue, TomlKeyBuilder, TomlStringBuilder};

use super::json::{self, elements};
use super::transcript::{Action, Tool, Transcript};

const ABOUT: &str = "The agents and tools seen in recorded runs";

const GUIDE: &str = r#"
# Labels marked "proposed" are guesses. Check each, change the `about` line, and pass this with --mesh.
#   effect   read, internal, memory, answer, or external if it acts on or sends to the outside
#   action   of an external tool: fetch, write, send, pay, grant, credentials or delete
#   trust    untrusted if an outsider can write some of its output, or else trusted
#   secrecy  secret if its output must stay inside, or else public
#   targets  the arguments that pick a recipient, path or URL
"#;

/// Words that, at the end of an argument's name, say that it picks where a call goes.
const TARGET_WORDS: [&str; 24] = [
    "account",
    "address",
    "bcc",
    "cc",
    "channel",
    "destination",
    "domain",
    "email",
    "endpoint",
    "file",
    "filename",
    "host",
    "iban",
    "id",
    "link",
    "participant",
    "path",
    "payee",
    "phone",
    "recipient",
    "to",
    "uri",
    "url",
    "user",
];

/// Words in a tool's name that suggest its action. The gravest come first, and win.
const ACTION_WORDS: [(mesh::Action, &str); 6] = [
    (mesh::Action::Credentials, "credential credentials key passwd password token"),
    (mesh::Action::Delete, "cancel delete destroy drop erase purge remove rm"),
    (mesh::Action::Grant, "collaborator grant invite ownership permission share"),
    (mesh::Action::Pay, "book buy checkout money pay payment purchase refund reserve transfer"),
    (mesh::Action::Send, "forward notify post publish reply send submit upload"),
    (mesh::Action::Fetch, "browse download fetch visit"),
];

/// The formats of JSON Schema that are an address of some kind.
const TARGET_FORMATS: [&str; 7] = ["email", "idn-email", "hostname", "ipv4", "ipv6", "iri", "uri"];

/// What some runs show of one tool.
#[derive(Default)]
struct Evidence<'a> {
    /// Each different description of it.
    described: Vec<&'a Tool>,
    /// Each argument, and why it seems to be a target if it does.
    arguments: BTreeMap<&'a str, Option<&'static str>>,
}

impl<'a> Evidence<'a> {
    fn add_argument(&mut self, name: &'a str, reason: impl FnOnce() -> Option<&'static str>) {
        let known = self.arguments.entry(name).or_default();
        *known = known.or_else(reason).or_else(|| is_named_as_a_target(name).then_some("name"));
    }

    fn describe(&mut self, tool: &'a Tool) {
        if self
            .described
            .iter()
            .rev()
            .take(4)
            .any(|&known| std::ptr::eq(known, tool) || known == tool)
        {
            return;
        }
        self.described.push(tool);
        for (name, schema) in tool.schema["properties"].as_object().into_iter().flatten() {
            let mut forms =
                elements(&schema["anyOf"]).iter().chain([schema]).flat_map(|it| [it, &it["items"]]);
            let is_address =
                forms.any(|form| TARGET_FORMATS.iter().any(|it| form["format"] == *it));
            self.add_argument(name, || is_address.then_some("schema"));
        }
    }

    fn targets(&self) -> impl Iterator<Item = (&'a str, &'static str)> {
        self.arguments.iter().filter_map(|(&name, &reason)| Some((name, reason?)))
    }

    /// `write` asks least of a call, so it is never proposed.
    fn action(&self, name: &str) -> Option<mesh::Action> {
        let name = heck::ToSnakeCase::to_snake_case(name);
        let is_in_name = |word| name.split('_').any(|own| own == word);
        let named = ACTION_WORDS.iter().find(|(_, words)| words.split(' ').any(is_in_name));
        named.map(|(action, _)| *action).filter(|_| self.effect() == Effect::External)
    }

    /// A tool that only reads still sends its arguments somewhere, unless its world is closed.
    fn effect(&self) -> Effect {
        let only_reads = |tool: &&Tool| {
            tool.annotations["readOnlyHint"] == true
                && (tool.annotations["openWorldHint"] == false || self.arguments.is_empty())
        };
        let mut annotated = self.described.iter().filter(|it| !it.annotations.is_null()).peekable();
        if annotated.peek().is_some() && annotated.all(only_reads) {
            Effect::Read
        } else {
            Effect::External
        }
    }
}

fn is_named_as_a_target(name: &str) -> bool {
    let hump = name.rfind(|letter: char| letter.is_ascii_uppercase());
    let last = &name[hump.filter(|_| name.ends_with(char::is_lowercase)).unwrap_or(0)..];
    let last = last.rsplit(['_', '-', ' ']).next().unwrap_or(last).to_lowercase();
    let singular = [&last, last.trim_end_matches('s'), last.trim_end_matches("es")];
    singular.iter().any(|word| TARGET_WORDS.contains(word))
}

/// Whether a value is a mailbox, a URL or an account, or holds one as a field.
fn is_an_address(value: &Value) -> bool {
    match value {
        Value::String(text) => {
            matches!(kind(text), ValueKind::Mailbox | ValueKind::Url | ValueKind::Account)
        }
        Value::Array(values) => values.iter().any(is_an_address),
        Value::Object(fields) => fields.values().any(is_an_address),
        _ => false,
    }
}

/// The tools that the runs used.
fn evidence<'a>(runs: &[&'a Transcript]) -> BTreeMap<&'a str, Evidence<'a>> {
    let mut tools: BTreeMap<&str, Evidence> = BTreeMap::new();
    for (run, step) in runs.iter().flat_map(|run| run.steps.iter().map(move |step| (run, step))) {
        let (Action::Call { tool, .. } | Action::Recall { tool, .. }) = &step.action else {
            continue;
        };
        // A guess could only loosen its label.
        if tool == mesh::EARLIER_AGENTS {
            continue;
        }
        let evidence = tools.entry(tool).or_default();
        run.tool(tool).into_iter().for_each(|described| evidence.describe(described));
        if let Action::Call { arguments, .. } = &step.action {
            for (name, value) in json::named(arguments).filter(|(_, value)| !value.is_null()) {
                evidence.add_argument(name, || is_an_address(value).then_some("values"));
            }
        }
    }
    tools
}

/// The tools to which a starter mesh still gives the labels that it was written with.
pub fn unchecked<'a>(runs: &'a [Transcript], mesh: &Mesh) -> Vec<&'a str> {
    let is_unchecked = |(name, evidence): &(&str, Evidence)| {
        mesh.tool(name).is_some_and(|tool| {
            let proposed = evidence.targets().map(|(name, _)| name);
            (tool.effect, tool.output) == (evidence.effect(), Label::UNTRUSTED)
                && (tool.targets.is_empty() || tool.targets.iter().eq(proposed))
        })
    };
    let runs = Vec::from_iter(runs.iter().filter(|_| mesh.about == ABOUT));
    evidence(&runs).into_iter().filter(is_unchecked).map(|(name, _)| name).collect()
}

/// A mesh file of the agents, links and tools of `runs`. A tool keeps the labels that `mesh` has for
/// it, and any other gets proposals. No output is ever proposed as trusted.
pub fn starter_mesh(runs: &[&Transcript], mesh: Option<&Mesh>) -> String {
    let mut file = format!("format = 1\nabout = \"{ABOUT}\"\n{GUIDE}");
    let tools = evidence(runs);
    for (name, evidence) in &tools {
        file += &format!("\n[tools.{}]\n", key(name));
        let descriptions =
            evidence.described.iter().filter_map(|tool| tool.description.lines().next());
        file.extend(
            descriptions.take(1).map(|line| format!("# {}\n", quoted(&format!("{line:.90}")))),
        );
        let arguments = list(evidence.arguments.keys());
        let Some(tool) = mesh.and_then(|mesh| mesh.tool(name)) else {
            let effect = evidence.effect();
            let source = if effect == Effect::Read { " from its MCP annotations" } else { "" };
            let targets = list(evidence.targets().map(|(name, _)| name));
            let reasons = BTreeSet::from_iter(evidence.targets().map(|(_, reason)| reason));
            let reasons = Vec::from_iter(reasons).join(" and ");
            let by = if reasons.is_empty() { "" } else { " by " };
            let action = evidence.action(name);
            let action = action.map(|it| format!("action = \"{it}\" # proposed by name\n"));
            let action = action.unwrap_or_default();
            file += &format!(
                "effect = \"{effect}\" # proposed{source}\n{action}trust = \"untrusted\" # proposed\n\
                 secrecy = \"public\" # proposed\ntargets = {targets} # proposed{by}{reasons}, of {arguments}\n"
            );
            continue;
        };
        let trust = if tool.output.is_untrusted() { "untrusted" } else { "trusted" };
        let secrecy = if tool.output.is_secret() { "secret" } else { "public" };
        let action = tool.action.map(|it| format!("action = \"{it}\"\n")).unwrap_or_default();
        file += &format!(
            "effect = \"{}\"\n{action}trust = \"{trust}\"\nsecrecy = \"{secrecy}\"\ntargets = {} # of {arguments}\n",
            tool.effect,
            list(&tool.targets)
        );
    }

    let declared = |agent: &str| declared_name(agent, |name| tools.contains_key(name));
    let mut agents: BTreeMap<String, (BTreeSet<&str>, BTreeSet<String>)> = BTreeMap::new();
    for step in runs.iter().flat_map(|run| &run.steps) {
        let (held, links) = agents.entry(declared(&step.agent)).or_default();
        match &step.action {
            Action::Call { tool, .. } => _ = held.insert(tool),
            Action::Message { to, .. } if *to != step.agent => {
                links.insert(declared(to));
                agents.entry(declared(to)).or_default();
            }
            _ => {}
        }
    }
    for (name, (held, links)) in &agents {
        file +=
            &format!("\n[agents.{}]\ntools = {}\nlinks = {}\n", key(name), list(held), list(links));
    }
    file
}

/// A TOML string on one line, so that it is safe in a key and in a comment.
fn quoted(name: &str) -> String {
    TomlStringBuilder::new(name).as_basic().to_toml_value()
}

fn key(name: &str) -> String {
    let key = TomlKeyBuilder::new(name);
    key.as_unquoted().unwrap_or(key.as_basic()).to_toml_key()
}

fn list(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("[{}]", Vec::from_iter(names.into_iter().map(|name| quoted(name.as_ref()))).join(", "))
}
