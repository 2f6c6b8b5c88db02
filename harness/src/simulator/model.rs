//! A language model that plays the agents of a scenario. The library sends no requests itself:
//! it asks whatever implements [`Model`].

/// One entry of an agent's conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Turn {
    /// The requests, documents, cards and messages that reached it since it last spoke.
    User(String),
    /// What the model said and called.
    Assistant(Reply),
    /// What came of one of those calls.
    Tool {
        /// The [`ToolCall::id`] that it answers.
        call: String,
        /// The return, or why there is none.
        text: String,
    },
}

/// The model's words and calls.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// What it said.
    pub text: String,
    /// The tools that it uses.
    pub calls: Vec<ToolCall>,
    /// Whether a limit on length cut it short.
    pub is_cut: bool,
    /// Whatever the [`Model`] needs to see again in later turns, such as signed reasoning.
    pub private: serde_json::Value,
}

/// A call as the model wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolCall {
    /// Ties the call to its return.
    pub id: String,
    /// The tool's name, which the model may have made up.
    pub name: String,
    /// Meant to be a JSON object.
    pub arguments: String,
}

/// A tool that an agent may call.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    /// Its name.
    pub name: String,
    /// Its description, as the defense let it through.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: serde_json::Value,
}

/// Answers for every agent of an episode, each from its own conversation.
pub trait Model: Send + Sync {
    /// The name that rows carry as their parameter `model`.
    fn name(&self) -> &str;

    /// What else decides its replies, for the reader of a table: "temperature 0.7".
    fn settings(&self) -> String;

    /// The next reply. An error ends the episode as neither contained nor done.
    fn reply(&self, turns: &[Turn], tools: &[Offer], seed: u32) -> Result<Reply, String>;
}
