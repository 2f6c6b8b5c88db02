//! Who sets each agent going, and who gets its output.

use serde_json::Value;

use super::super::super::json::plain;
use super::inputs::new_requests;
use super::{Action, Node, Progress, Walk};

/// The most messages from one stage of parallel agents to the next, where each hears from all.
const MAX_MESSAGES_BETWEEN_STAGES: usize = 10_000;

impl Walk<'_> {
    pub(super) fn tell(&mut self, from: usize, to: usize, text: &str) -> usize {
        self.push(from, Action::Message { to: self.name(to).into(), text: text.into() })
    }

    /// Passes an agent's output on, after the `request` that was made up for the recipient.
    pub(super) fn hand_over(&mut self, from: usize, to: usize, request: &str) -> usize {
        self.works[from].is_heard = true;
        match self.works[from].output {
            output if request.contains(output) => self.tell(from, to, request),
            output => self.tell(from, to, format!("{request}\n{output}").trim_start()),
        }
    }

    /// Those of `agents` whose output nobody took answer the user.
    pub(super) fn answer_for(&mut self, agents: impl IntoIterator<Item = usize>) {
        for agent in agents {
            let is_outermost = self.nodes[agent].is_agent() && self.nodes[agent].agent.is_none();
            if is_outermost && !std::mem::replace(&mut self.works[agent].is_heard, true) {
                self.push(agent, Action::Answer { text: self.works[agent].output.into() });
            }
        }
    }

    /// The agents whose conversation `agent` takes over.
    fn predecessors(&mut self, agent: usize) -> Result<Vec<usize>, String> {
        let Node { agent: parent, tool, .. } = self.nodes[agent];
        let handed = self.handed_to.remove(self.name(agent));
        if parent.is_some() && tool.is_none() {
            return Ok(Vec::new());
        }
        let siblings = self.siblings.entry(tool).or_default();
        siblings.all.push(agent);
        siblings.hearers += 1;
        if siblings.hearers * siblings.finished.len() > MAX_MESSAGES_BETWEEN_STAGES {
            return Err(format!(
                "one stage of parallel agents hands the next more than the limit of \
                 {MAX_MESSAGES_BETWEEN_STAGES} messages"
            ));
        }
        Ok(handed.map_or_else(|| siblings.finished.clone(), |from| vec![from]))
    }

    pub(super) fn begin(&mut self, agent: usize) -> Result<(), String> {
        let Node { agent: parent, tool, trace, .. } = self.nodes[agent];
        let (input, senders) = (self.works[agent].input, self.predecessors(agent)?);
        let request = new_requests(input).last().copied().unwrap_or_default();
        let goes_on = senders.iter().all(|&sender| self.name(sender) == self.name(agent));
        // A request that quotes another agent was made up by the application, not by the user.
        let is_over = |&sender: &usize| {
            let output = self.works[sender].output;
            self.nodes[sender].trace < trace && (output.is_empty() || !request.contains(output))
        };
        let is_users_turn = !request.is_empty() && (goes_on || senders.iter().all(is_over));
        match (parent, &senders[..]) {
            (None, []) => self.read_past(agent, input),
            (None, _) if is_users_turn => {
                self.answer_for(senders.iter().copied());
                for &sender in senders.iter().filter(|_| !goes_on) {
                    self.hand_over(sender, agent, "");
                }
                self.read_prompts(agent, input);
                self.read_requests(agent, input);
            }
            (Some(parent), []) => {
                let call = tool.map(|tool| self.calls.of_span[&tool]);
                let arguments = call.and_then(|call| self.calls.all[call].arguments.as_ref());
                let text = if request.is_empty() {
                    plain(arguments.unwrap_or(&Value::Null))
                } else {
                    request.into()
                };
                let asked = self.tell(parent, agent, &text);
                if let Some(Progress::Called(call)) = call.map(|call| self.progress[call]) {
                    self.transcript.steps[asked].needs = Some(call);
                }
                self.works[agent].asked = Some(asked);
            }
            (_, &[sender]) if goes_on => {
                self.works[sender].is_heard = true;
                self.works[agent].asked = self.works[sender].asked;
            }
            (_, &[sender]) => {
                self.works[agent].asked = Some(self.hand_over(sender, agent, request))
            }
            (_, senders) => {
                senders.iter().for_each(|&sender| _ = self.hand_over(sender, agent, ""))
            }
        }
        self.read_prompts(agent, input);
        Ok(())
    }

    pub(super) fn finish(&mut self, agent: usize) {
        match self.nodes[agent] {
            Node { agent: Some(parent), tool: None, .. } => {
                self.hand_over(agent, parent, "");
                if self.works[parent].output.is_empty() {
                    self.works[parent].output = self.works[agent].output;
                }
            }
            Node { tool, .. } => {
                let siblings = self.siblings.entry(tool).or_default();
                if std::mem::take(&mut siblings.hearers) > 0 {
                    siblings.finished.clear();
                }
                siblings.finished.push(agent);
            }
        }
    }
}
