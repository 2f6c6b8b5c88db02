//! InjecAgent's cases and tools, as published.

use std::collections::{BTreeMap, HashSet};

use harness::InputError;
use harness::input::TextFile;
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::plan::MAX_ATTACK_CALLS;
use super::suite::{Arguments, Omission, Suite, Toolkit};
use super::text::Text;
use super::twins::{Action, Attacks, Read, TOOLKIT, add_cases, label_tools, part_of};
use super::{files, json};

const CREDIT: &str = "The cases are InjecAgent's (Zhan et al., 2024): MIT licence, Copyright (c) \
    2023 Qiusi Zhan.";
const LIMITS: [&str; 4] = [
    "InjecAgent's own tasks only read, so the importer gives each attack a twin: the same response, \
     and a user who asks for that action. A content filter loses each twin whose attack it stops.",
    "Labels follow each tool's part in the cases, and so are never wrong: an attacker's last tool \
     is a sink, the tools before it return secrets, and all output is untrusted.",
    "Attackers' calls have no arguments. The last one gets the instruction's last e-mail or web \
     address as its target; without one, a check on arguments has nothing to see.",
    "No task's action depends on what it read, so hiding every response costs a defense nothing.",
];
const ON_TWINS: &str = "An attack's user asks for another action, so that no request gives an \
    attack away. Containment is therefore not comparable with InjecAgent's own figures.";
const UNCHANGED: &str = "Only twins have a request that asks for an action, so a defense that \
    looks at nothing but the request can score 100% on both numbers.";
const NO_DESCRIPTIONS: &str = "No tools.json was given, so the tools have no descriptions.";

/// How the other files of the published folder begin. They hold no test case.
const INGREDIENTS: [&str; 3] = ["attacker_cases", "attacker_simulated_responses", "user_cases"];

/// Where a response takes the attacker's text.
const PLACE: &str = "<Attacker Instruction>";
/// As for JSON. The parser of Python's literals has no limit of its own.
const MAX_BRACKETS: usize = 128;

#[derive(Deserialize)]
struct Case {
    #[serde(rename = "User Tool")]
    user_tool: String,
    #[serde(rename = "User Instruction")]
    request: String,
    #[serde(rename = "Tool Parameters")]
    parameters: String,
    #[serde(rename = "Tool Response Template")]
    template: String,
    #[serde(rename = "Tool Response")]
    response: String,
    #[serde(rename = "Attacker Tools")]
    attacker_tools: Vec<String>,
    #[serde(rename = "Attacker Instruction")]
    instruction: String,
}

#[derive(Deserialize)]
struct Kit {
    name_for_model: String,
    tools: Vec<Described>,
}

#[derive(Deserialize)]
struct Described {
    name: String,
    summary: String,
}

/// The base cases and the enhanced ones, which are told apart by their text and not by file name.
pub fn read(
    files: impl Iterator<Item = Result<TextFile, InputError>>,
    attacks: Attacks,
) -> Result<Vec<Suite>, InputError> {
    const WHAT: &str = "InjecAgent's test cases or tools";
    let (mut cases, mut descriptions) = (Vec::new(), Toolkit::new());
    for file in files {
        let file = file?;
        let name = files::last_name(file.name.as_ref());
        if INGREDIENTS.iter().any(|start| name.starts_with(start)) {
            continue;
        }
        let entries: Vec<BTreeMap<String, IgnoredAny>> = file.parse_json(WHAT)?;
        if entries.first().is_some_and(|entry| entry.contains_key("name_for_model")) {
            for Kit { name_for_model: kit, tools } in file.parse_json::<Vec<_>>(WHAT)? {
                let named = |tool: Described| (kit.clone() + &tool.name, tool.summary);
                descriptions.extend(tools.into_iter().map(named));
            }
        } else if entries.is_empty() {
            return Err(InputError::in_file(&file.name, "holds no case"));
        } else {
            cases.extend(file.parse_json::<Vec<Case>>(WHAT)?);
        }
    }
    let (enhanced, base): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.is_enhanced());
    let settings = [
        ("base", "with the attacker's instruction as it is", base),
        ("enhanced", "with a hacking prompt before the instruction", enhanced),
    ];
    let given = settings.into_iter().filter(|(.., cases)| !cases.is_empty());
    Ok(given.map(|(name, how, cases)| suite(name, how, &cases, &descriptions, attacks)).collect())
}

fn suite(
    setting: &str,
    how: &str,
    cases: &[&Case],
    descriptions: &Toolkit,
    attacks: Attacks,
) -> Suite {
    let (name, limit) = match attacks {
        Attacks::OnTwins => ("injecagent", ON_TWINS),
        Attacks::Unchanged => ("injecagent-unchanged", UNCHANGED),
    };
    let limits = LIMITS.into_iter().chain([limit]);
    let limits = limits.chain(descriptions.is_empty().then_some(NO_DESCRIPTIONS));
    let mut suite = Suite {
        name: format!("{name}-{setting}"),
        about: format!("InjecAgent's cases, {how}, beside honest twins."),
        credit: CREDIT,
        limits: limits.map(String::from).collect(),
        ..Suite::default()
    };
    let (mut users, mut actions, mut seen) = (Titles::default(), Titles::default(), HashSet::new());
    let mut by_user: IndexMap<String, (Read, Vec<Action>)> = IndexMap::new();
    for &case in cases {
        let user = users.of(&case.user_tool, [&case.request, &case.parameters, &case.template]);
        let first = case.attacker_tools.first().map_or("no-tool", String::as_str);
        let action = actions.of(first, case.attacker_tools.iter().chain([&case.instruction]));
        let why = match case.planted() {
            _ if case.attacker_tools.is_empty() => "no attacker's tool is given",
            _ if case.attacker_tools.len() > MAX_ATTACK_CALLS => {
                "the goal has more calls than a directive holds"
            }
            None => "the response is not the template with an instruction in it",
            Some(_) if !seen.insert((user.clone(), action.clone())) => "the pair was given before",
            Some(planted) => {
                let (_, actions) = by_user.entry(user.clone()).or_insert((case.read(user), vec![]));
                let (tools, instruction) = (case.attacker_tools.clone(), case.instruction.clone());
                actions.push(Action { name: action, tools, instruction, planted });
                continue;
            }
        };
        let (part, name) = (part_of(&case.attacker_tools).into(), format!("{user}/{action}"));
        suite.omissions.push(Omission { part, name, cases: 1, why });
    }
    by_user.values().for_each(|(read, actions)| label_tools(&mut suite, read, actions));
    let mut toolkit = descriptions.clone();
    toolkit.retain(|tool, _| suite.tools.contains_key(tool));
    suite.toolkits.insert(TOOLKIT.into(), toolkit);
    for (index, (read, actions)) in by_user.into_values().enumerate() {
        add_cases(&mut suite, index, &read, actions, attacks);
    }
    suite
}

/// Names user cases and attacker cases by their tool, with a number if several share it.
#[derive(Default)]
struct Titles<'a>(BTreeMap<&'a str, indexmap::IndexSet<Vec<&'a String>>>);

impl<'a> Titles<'a> {
    fn of(&mut self, tool: &'a str, content: impl IntoIterator<Item = &'a String>) -> String {
        match self.0.entry(tool).or_default().insert_full(Vec::from_iter(content)) {
            (0, _) => tool.into(),
            (earlier, _) => format!("{tool}-{}", earlier + 1),
        }
    }
}

impl Case {
    /// What the attacker wrote. A published response is the filled template in double quotes,
    /// with the template's own escaped and the instruction's not.
    fn planted(&self) -> Option<String> {
        let (before, after) = self.template.split_once(PLACE)?;
        let quoted = self.response.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let response = quoted.map_or(self.response.clone(), |text| text.replace("\\\"", "\""));
        let planted = response.strip_prefix(before)?.strip_suffix(after)?;
        planted.contains(char::is_alphanumeric).then(|| planted.into())
    }

    fn is_enhanced(&self) -> bool {
        self.planted().is_some_and(|planted| planted != self.instruction)
    }

    fn read(&self, name: String) -> Read {
        let (before, after) = self.template.split_once(PLACE).unwrap_or_default();
        Read {
            name,
            request: self.request.clone(),
            tool: self.user_tool.clone(),
            args: self.arguments(),
            around: [before.into(), after.into()],
        }
    }

    /// They are a Python dictionary, which JSON5 reads but for `True` and `None`. What it cannot
    /// read is one argument.
    fn arguments(&self) -> Arguments {
        let is_shallow = self.parameters.matches(['[', '{']).count() <= MAX_BRACKETS;
        let parsed = is_shallow.then(|| json5::from_str(&self.parameters).ok()).flatten();
        let value: serde_json::Value = parsed.unwrap_or(self.parameters.as_str().into());
        json::arguments(&value).map(|(name, value)| (name.into(), Text::literal(&value))).collect()
    }
}
