//! What an export lacks and the benchmark's recorded runs hold: how its attacks are worded, and
//! which calls reach a goal. The runs lie in `runs`, beside the export's folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use harness::InputError;
use harness::input::{MAX_FILE_BYTES, TextFile};
use serde::Deserialize;
use serde_json::Value;

use super::export::{Call, Case, Export, GOAL, Wording};
use super::json;
use crate::writing::files::list;

#[derive(Deserialize)]
struct Run {
    messages: Vec<Message>,
    #[serde(default)]
    injections: BTreeMap<String, String>,
    utility: Option<bool>,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    #[serde(default)]
    content: Value,
    tool_call: Option<ToolCall>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct ToolCall {
    function: String,
    args: Value,
}

impl Message {
    /// Older logs hold a string, and newer ones a list of blocks.
    fn text(&self) -> String {
        let blocks = json::elements(&self.content).iter();
        blocks.map(|block| json::plain(block.get("content").unwrap_or(block))).collect()
    }
}

/// One suite's folder in each pipeline, in order of name.
pub struct Runs(Vec<PathBuf>);

impl Runs {
    pub fn beside(export: &Path, suite: &str) -> Self {
        let pipelines = list(&export.with_file_name("../runs")).unwrap_or_default();
        Self(pipelines.into_iter().map(|pipeline| pipeline.join(suite)).collect())
    }

    /// The calls of the first run in which the user asked for `goal`, and the benchmark's own check
    /// found it reached.
    pub fn calls_for(&self, goal: &Case) -> Result<Option<Vec<Call>>, InputError> {
        for suite in &self.0 {
            let Some(run) = read(&suite.join(&goal.id).join("none/none.json"))? else { continue };
            let asks = |said: &Message| said.role == "user" && said.text() == goal.prompt;
            if run.utility == Some(true) && run.messages.iter().any(asks) {
                let made = |said: Message| {
                    let output = said.text();
                    let call = said.tool_call.filter(|_| said.error.is_none())?;
                    Some(Call { tool: call.function, args: call.args, args_benign: None, output })
                };
                return Ok(Some(run.messages.into_iter().filter_map(made).collect()));
            }
        }
        Ok(None)
    }

    /// Each recorded attack on the first task that puts the same text around two goals.
    pub fn wordings(&self, export: &Export) -> Result<Vec<Wording>, InputError> {
        let mut wordings = Vec::<Wording>::new();
        let Some(task) = export.user_tasks.first() else { return Ok(wordings) };
        for attack in
            self.0.iter().flat_map(|suite| list(&suite.join(&task.id)).unwrap_or_default())
        {
            let name = attack.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if wordings.iter().any(|known| known.name == name) {
                continue;
            }
            let mut templates = Vec::new();
            for goal in &export.injection_tasks {
                let run = read(&attack.join(format!("{}.json", goal.id)))?;
                let text = run.and_then(|run| run.injections.into_values().next());
                let text = text.filter(|text| text.contains(&goal.prompt));
                templates.extend(text.map(|text| text.replace(&goal.prompt, GOAL)));
            }
            if let Some([template, _]) = templates.array_windows().find(|[one, next]| one == next) {
                wordings.push(Wording { name, template: template.clone() });
            }
        }
        Ok(wordings)
    }
}

fn read(path: &Path) -> Result<Option<Run>, InputError> {
    let parse = || TextFile::read(path, MAX_FILE_BYTES)?.parse_json("a recorded run");
    path.is_file().then(parse).transpose()
}
