//! Writing a run down, whatever format it was logged in.

use super::{Recording, Step, StepId};
use crate::event::{NameId, Record, TextId};
use crate::mesh::{ANSWER, Mesh};
use crate::stage::Pair;
use crate::{Effect, Kind, Label, Origin};

/// Builds a [`Recording`], with the labels of a mesh. A tool that the mesh lacks is a sink with
/// untrusted output.
///
/// Each step depends on all that its agent read before it. So write down all the calls of one
/// model turn before any of their returns.
pub struct Recorder<'a> {
    mesh: &'a Mesh,
    recording: Recording,
    /// What the next steps need, unless they have a cause.
    needs: Option<StepId>,
}

impl<'a> Recorder<'a> {
    /// An empty recording.
    pub fn new(mesh: &'a Mesh) -> Self {
        Self { mesh, recording: Recording::default(), needs: None }
    }

    /// Makes room for so many steps, with so many bytes of text.
    pub fn reserve(&mut self, steps: usize, bytes: usize) {
        self.recording.steps.reserve(steps);
        self.recording.texts.bounds.reserve(2 * steps);
        self.recording.texts.buffer.reserve(bytes);
    }

    /// Says that the next steps happen only if `step` takes effect, as a delegate's work needs
    /// the message that asks for it.
    pub fn only_after(&mut self, step: Option<StepId>) {
        self.needs = step;
    }

    /// An agent reads its system prompt, which is trusted.
    pub fn system(&mut self, agent: &str, text: &str) -> StepId {
        let record = self.with_text(Kind::Read, Origin::System, agent, text);
        self.push(record, None)
    }

    /// An agent reads the user's request, which is trusted.
    pub fn request(&mut self, agent: &str, text: &str) -> StepId {
        let record = self.with_text(Kind::Read, Origin::Request, agent, text);
        self.push(record, None)
    }

    /// An agent calls a tool. A list is one argument for each element, all of one name.
    pub fn call<N: AsRef<str>, V: AsRef<str>>(
        &mut self,
        agent: &str,
        tool: &str,
        arguments: impl IntoIterator<Item = (N, V)>,
    ) -> StepId {
        let labelled = self.mesh.tool(tool);
        for (name, value) in arguments {
            let name = name.as_ref();
            let is_target = labelled.is_some_and(|tool| tool.targets.iter().any(|t| t == name));
            self.argument(name, value.as_ref(), is_target);
        }
        let call = self.push_call(agent, tool, labelled.map_or(Effect::External, |it| it.effect));
        self.recording.steps[call.0].is_labelled = labelled.is_some();
        call
    }

    /// An agent answers the user. That is no sink.
    pub fn answer(&mut self, agent: &str, text: &str) -> StepId {
        self.argument("text", text, false);
        self.push_call(agent, ANSWER, Effect::Answer)
    }

    /// The caller reads what a tool returned.
    ///
    /// A replay shows this even if an honest call is denied. A refused agent may get the text another
    /// way, so refusing an honest call must not pass for withholding an injection.
    pub fn returned(&mut self, call: StepId, text: &str) -> StepId {
        let text = self.text(text);
        let read = self.push(Record { text, ..self.return_of(call) }, Some(call));
        self.recording.steps[read.0].needs = self.recording.steps[call.0].needs;
        read
    }

    /// An agent reads what a tool returned to a call that the log does not hold.
    pub fn recalled(&mut self, agent: &str, tool: &str, text: &str) -> StepId {
        let (actor, subject, text) = (self.name(agent), self.name(tool), self.text(text));
        self.push(Record { text, ..self.output_of(actor, subject) }, None)
    }

    /// The caller reads what a tool returned, where the tool stands for another agent. As any
    /// remote return, it passes through a send and a receive, and so carries that agent's label.
    pub fn returned_by(&mut self, delegate: &str, call: StepId, text: &str) -> StepId {
        let read = self.return_of(call);
        let send = self.with_text(Kind::Send, Origin::Return, delegate, text);
        let receive = self.transmit(Record { peer: read.actor, subject: read.subject, ..send });
        self.push(Record { text: send.text, ..read }, Some(receive))
    }

    /// One agent sends a message and another receives it. Returns the receive.
    pub fn message(&mut self, from: &str, to: &str, text: &str) -> StepId {
        let send = self.with_text(Kind::Send, Origin::Message, from, text);
        let peer = self.name(to);
        self.transmit(Record { peer, ..send })
    }

    /// The run as written down.
    pub fn finish(mut self) -> Recording {
        self.recording.texts.buffer.shrink_to_fit();
        self.recording
    }

    fn transmit(&mut self, send: Record) -> StepId {
        let mesh = self.mesh;
        let sender =
            declared_name(self.recording.name(send.actor), |name| mesh.tool(name).is_some());
        let sender = mesh.names.id(&sender).and_then(|name| mesh.agent_named(name));
        let boundary = sender.map_or(Label::CLEAN, |sender| mesh.agents[sender as usize].label);
        let send = Record { boundary, ..send };
        let sent = self.push(send, None);
        let receive = Record { kind: Kind::Receive, actor: send.peer, peer: send.actor, ..send };
        self.push(receive, Some(sent))
    }

    fn return_of(&self, call: StepId) -> Record {
        let Record { actor, subject, .. } = self.recording.steps[call.0].record;
        self.output_of(actor, subject)
    }

    fn output_of(&self, actor: NameId, subject: NameId) -> Record {
        let labelled = self.mesh.tool(self.recording.name(subject));
        let boundary = labelled.map_or(Label::UNTRUSTED, |tool| tool.output);
        Record { origin: Origin::Return, subject, boundary, ..Record::new(Kind::Read, actor) }
    }

    fn argument(&mut self, name: &str, value: &str, is_target: bool) {
        let (name, value) = (self.name(name), self.text(value));
        self.recording.pairs.push(Pair { name, value, is_target, is_hidden: false });
    }

    fn push_call(&mut self, agent: &str, tool: &str, effect: Effect) -> StepId {
        let (actor, subject) = (self.name(agent), self.name(tool));
        self.push(Record { subject, effect, ..Record::new(Kind::Call, actor) }, None)
    }

    fn with_text(&mut self, kind: Kind, origin: Origin, agent: &str, text: &str) -> Record {
        Record { origin, text: self.text(text), ..Record::new(kind, self.name(agent)) }
    }

    fn push(&mut self, record: Record, cause: Option<StepId>) -> StepId {
        let Recording { steps, pairs, .. } = &mut self.recording;
        let pairs = steps.last().map_or(0, |step| step.pairs.end)..pairs.len();
        steps.push(Step { record, cause, needs: cause.or(self.needs), pairs, is_labelled: false });
        StepId(steps.len() - 1)
    }

    fn text(&mut self, text: &str) -> TextId {
        TextId(self.recording.texts.push(text))
    }

    fn name(&mut self, name: &str) -> NameId {
        self.recording.names.add(name)
    }
}

/// The name under which a mesh file declares a recorded agent. There a dot picks from a group,
/// and no agent may share a tool's name.
pub fn declared_name(agent: &str, is_tool: impl Fn(&str) -> bool) -> String {
    let mut name = agent.replace('.', "-");
    while name == ANSWER || is_tool(&name) {
        name += "-agent";
    }
    name
}
