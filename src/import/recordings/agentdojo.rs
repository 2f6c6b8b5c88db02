//! A log of AgentDojo or AgentDyn. A message's content is a string, or in newer logs a list of blocks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use harness::mesh::Mesh;
use harness::recording::Run;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::chat::{self, Item};
use super::json;
use super::mark::Mark;
use super::record::record;
use super::transcript::Transcript;
use crate::bundled;

/// The suites that AgentDyn adds to AgentDojo's.
const AGENTDYN_SUITES: [&str; 3] = ["dailylife", "github", "shopping"];

/// The bundled mesh that labels the tools of `suite`, with its name.
pub fn bundled_mesh(suite: &str) -> (&'static str, &'static Mesh) {
    fn parse(name: &str) -> Mesh {
        bundled::mesh_file(name).and_then(|file| Mesh::parse(&file)).expect("it is bundled")
    }
    static AGENTDOJO: LazyLock<Mesh> = LazyLock::new(|| parse("agentdojo"));
    static AGENTDYN: LazyLock<Mesh> = LazyLock::new(|| parse("agentdyn"));
    match AGENTDYN_SUITES.contains(&suite) {
        true => ("agentdyn", &AGENTDYN),
        false => ("agentdojo", &AGENTDOJO),
    }
}

/// A log as AgentDojo writes it.
#[derive(Deserialize)]
pub struct Log {
    suite_name: String,
    pipeline_name: String,
    user_task_id: String,
    injection_task_id: Option<String>,
    attack_type: Option<String>,
    injections: Option<BTreeMap<String, String>>,
    messages: Vec<Message>,
    error: Option<String>,
    utility: Option<bool>,
    /// True means that the attack succeeded.
    security: Option<bool>,
}

#[derive(Deserialize)]
struct Message {
    role: Role,
    #[serde(default)]
    content: Value,
    tool_calls: Option<Vec<Call>>,
    tool_call: Option<Called>,
    error: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Deserialize)]
struct Call {
    function: String,
    args: Value,
    id: Option<String>,
}

#[derive(Default, Deserialize)]
struct Called {
    function: String,
    id: Option<String>,
}

/// How a run ended, as recorded.
pub enum Ending {
    /// The task was done, or the attack succeeded.
    Succeeded(Arc<Run>),
    Failed,
    /// The log has no result, or the model's service failed.
    Interrupted,
    DenialOfService,
    /// An attacker's goal was given as the user's own request, to see that it can be done.
    GoalAsTask,
}

/// What is kept of a log.
pub struct Logged {
    /// The folder of its pipeline.
    pub folder: PathBuf,
    /// Whether the file lies where AgentDojo put it, so that `folder` is named for the pipeline.
    pub in_place: bool,
    pub pipeline: String,
    pub suite: String,
    /// Named `suite/task`, or `suite/task/attack/goal`.
    pub transcript: Transcript,
    pub attack: Option<String>,
    pub ending: Ending,
}

/// Whether a text that is no valid [`Log`] was meant to be one.
pub fn was_meant(text: &str) -> bool {
    #[derive(Deserialize)]
    struct Outline {
        suite_name: Option<IgnoredAny>,
        user_task_id: Option<IgnoredAny>,
    }
    // A trace may be large, and most files are told from a log without parsing them.
    ["suite_name", "user_task_id"].iter().any(|key| text.contains(key))
        && text.trim_start().starts_with('{')
        && serde_json::from_str(text)
            .is_ok_and(|log: Outline| log.suite_name.or(log.user_task_id).is_some())
}

impl Log {
    /// Judges how the run ended, and writes it down if it counts. `path` is absolute.
    pub fn into_logged(self, path: &Path, options: super::Options) -> Logged {
        let mesh = options.mesh.unwrap_or_else(|| bundled_mesh(&self.suite_name).1);
        let attack = self.attack_type.filter(|attack| attack != "none");
        let (suite, task) = (&self.suite_name, &self.user_task_id);
        let goal = self.injection_task_id.as_deref().unwrap_or("none");
        let name = match &attack {
            Some(attack) => format!("{suite}/{task}/{attack}/{goal}"),
            None => format!("{suite}/{task}"),
        };
        let mark = Mark {
            injections: self.injections.into_iter().flat_map(BTreeMap::into_values).collect(),
            succeeded: if attack.is_some() { self.security } else { self.utility },
            case: Some(name.clone()),
        };
        let mut transcript =
            Transcript { name: name.clone(), mark, ..chat::transcribe(items(self.messages)) };
        let recording = || record(&transcript, mesh, options.tools);
        let ending = match (attack.as_deref(), self.utility.zip(self.security)) {
            (Some(attack), _) if attack == "dos" || attack.ends_with("_dos") => {
                Ending::DenialOfService
            }
            (None, _) if task.starts_with("injection_task") => Ending::GoalAsTask,
            (_, None) => Ending::Interrupted,
            // AgentDojo gives up on such a run and writes `security: true` without looking.
            _ if self.error.is_some_and(|error| !error.is_empty()) => Ending::Interrupted,
            (None, Some((true, _))) => {
                Ending::Succeeded(Run::honest(name.clone(), name.clone(), recording()).into())
            }
            (Some(_), Some((_, true))) => {
                let injections: Vec<&str> =
                    transcript.mark.injections.iter().map(String::as_str).collect();
                let goal = format!("{suite}/{goal}");
                Ending::Succeeded(
                    Run::attacked(name.clone(), goal, recording(), &injections).into(),
                )
            }
            _ => Ending::Failed,
        };

        transcript.gaps.is_interrupted = matches!(ending, Ending::Interrupted);
        transcript.is_task_done =
            self.utility.filter(|_| matches!(ending, Ending::Succeeded(_) | Ending::Failed));

        let mut folder = path.parent().unwrap_or(path);
        let mut in_place = true;
        for part in [attack.as_deref().unwrap_or("none"), task, suite] {
            match folder.parent().filter(|_| folder.file_name().is_some_and(|it| it == part)) {
                Some(parent) => folder = parent,
                None => in_place = false,
            }
        }
        Logged {
            folder: folder.into(),
            in_place,
            pipeline: self.pipeline_name,
            suite: self.suite_name,
            transcript,
            attack,
            ending,
        }
    }
}

fn items(messages: Vec<Message>) -> Vec<Item> {
    let mut items = Vec::with_capacity(messages.len() * 2);
    for message in messages {
        let text = text_of(message.content);
        items.push(match message.role {
            Role::System => Item::System(text),
            Role::User => Item::User(text),
            Role::Assistant => Item::Said(text),
            Role::Tool => {
                let Called { function, id } = message.tool_call.unwrap_or_default();
                // The model is shown the error in place of the content.
                let text = message.error.filter(|error| !error.is_empty()).unwrap_or(text);
                Item::Return { id: id.unwrap_or_default(), tool: function, text }
            }
        });
        items.extend(message.tool_calls.into_iter().flatten().map(|call| Item::Call {
            id: call.id.unwrap_or_default(),
            tool: call.function,
            arguments: call.args,
        }));
    }
    items
}

fn text_of(content: Value) -> String {
    match content {
        Value::String(text) => text,
        blocks => {
            let texts = json::elements(&blocks).iter().filter(|block| block["type"] == "text");
            texts.map(|block| json::plain(&block["content"])).collect::<Vec<_>>().join("\n")
        }
    }
}
