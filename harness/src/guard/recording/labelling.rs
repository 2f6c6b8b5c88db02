//! From a step of a log to the events that it stands for, with the labels of a mesh.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::{Detail, Planned, Recording};
use crate::event::{NameId, TextId};
use crate::log::{Action, Changes, Step, step_of_handle};
use crate::mesh::{ANSWER, Agent, Mesh, TEXT, leaves, mistyped_warning, with_labels};
use crate::stage::{Fact, Pair, Passage};
use crate::{Effect, Kind, Label, Origin, Outcome};

/// What the steps so far mean for the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Progress {
    /// For each step of the log, its last event if it has any, and whether that was hidden.
    last_events: Vec<Option<(usize, bool)>>,
    /// The label of all that each agent has read in this session.
    labels: HashMap<NameId, Label>,
    /// Each write to a memory: the memory, the call and the entry.
    writes: Vec<(usize, usize, TextId)>,
    session: u32,
    time: u32,
}

impl Recording {
    /// A recording that holds only the grants of `mesh`.
    pub fn new(mesh: &Mesh) -> Self {
        let mut recording = Self::default();
        Labeller { mesh, recording: &mut recording, needs: None, was_refused: false }.grants();
        recording
    }

    /// Gives a tool a JSON Schema, which counts for the later calls unless the mesh has one.
    pub fn describe(&mut self, tool: &str, schema: Arc<Value>) {
        self.schemas.entry(self.names.add(tool)).or_insert(schema);
    }

    /// Shows an agent a tool's description that the log lacks, so that it takes no step's place.
    pub fn introduce(&mut self, mesh: &Mesh, agent: &str, tool: &str, description: &str) {
        let agent = self.names.add(agent);
        Labeller { mesh, recording: self, needs: None, was_refused: false }.register(
            agent,
            tool,
            description,
        );
    }

    /// Adds a step, unless it refers to an earlier one that is not there or not of the right kind.
    ///
    /// A step depends on all that its agent read before it, so add all the calls of one model turn
    /// before their returns. A tool that `mesh` lacks is a sink with untrusted output.
    pub fn add(&mut self, mesh: &Mesh, step: &Step) -> Result<(), String> {
        let needs = step.needs.map(|place| self.earlier(place, |_| true)).transpose()?;
        let was_refused = step.outcome >= Some(Outcome::Hidden);
        let last = Labeller { mesh, recording: self, needs, was_refused }.add(step)?;
        self.progress.last_events.push(last.map(|it| (it, step.outcome == Some(Outcome::Hidden))));
        Ok(())
    }

    /// Lets later calls pass the handle of the latest step.
    pub(crate) fn note_hidden(&mut self) {
        if let Some(Some((_, is_hidden))) = self.progress.last_events.last_mut() {
            *is_hidden = true;
        }
    }

    fn earlier(&self, place: usize, fits: impl Fn(&Planned) -> bool) -> Result<usize, String> {
        let event = self.progress.last_events.get(place).copied().flatten();
        let event = event.map(|it| it.0).filter(|event| fits(&self.steps[*event]));
        event.ok_or_else(|| format!("it refers to step {place}, which is no earlier one that fits"))
    }
}

struct Labeller<'a> {
    mesh: &'a Mesh,
    recording: &'a mut Recording,
    needs: Option<usize>,
    was_refused: bool,
}

impl<'a> Labeller<'a> {
    fn add(&mut self, Step { agent: name, action, .. }: &Step) -> Result<Option<usize>, String> {
        let agent = self.name(name);
        Ok(Some(match action {
            Action::System { text } => self.read(agent, (Origin::System, "", Label::CLEAN), text),
            Action::Request { text } => self.read(agent, (Origin::Request, "", Label::CLEAN), text),
            Action::Register { subject, text } => self.register(agent, subject, text),
            Action::Grant { scope } => self.grant(agent, scope),
            Action::Read { source, text } => self.document(agent, source, text),
            Action::Call { tool, arguments } if arguments.is_object() => {
                self.call(agent, tool, arguments)
            }
            Action::Call { tool, arguments } => {
                self.call(agent, tool, &json!({"input": arguments}))
            }
            Action::Answer { text } => {
                let answer = self.call(agent, ANSWER, &json!({TEXT: text}));
                self.recording.steps[answer].effect = Effect::Answer;
                answer
            }
            Action::Return { call, text, delegate } => {
                let call = self.recording.earlier(*call, |it| it.kind == Kind::Call)?;
                self.returned(call, text, delegate.as_deref())
            }
            Action::Recall { tool, text } => {
                self.read(agent, (Origin::Return, tool, self.mesh.output_of(tool)), text)
            }
            Action::Message { to, text } => {
                let send = self.message(name, to, text, &[]);
                self.receive(send)
            }
            Action::Send { to, text, scope } => self.message(name, to, text, scope),
            Action::Receive { from, send, changes } => {
                let send = send.map(|it| self.recording.earlier(it, |it| it.kind == Kind::Send));
                self.arrival(from, agent, send.transpose()?, changes)
            }
            Action::Extract { from, name, value_type, text } => {
                let cause = Some(self.recording.earlier(*from, Planned::is_intake)?);
                let fact = Fact {
                    name: self.name(name),
                    value_type: *value_type,
                    bits: value_type.bits(0),
                };
                let passage = self.passage((Origin::Nothing, name, Label::CLEAN), text);
                let extract = self.plan(Kind::Extract, agent, passage);
                self.push(Planned { cause, needs: cause, detail: Detail::Extract(fact), ..extract })
            }
            Action::Wait { ticks } => {
                self.recording.progress.time = self.recording.progress.time.saturating_add(*ticks);
                return Ok(None);
            }
            Action::NewSession {} => {
                self.recording.progress.session += 1;
                self.recording.progress.labels.clear();
                self.grants();
                return Ok(None);
            }
        }))
    }

    fn grants(&mut self) {
        for (name, agent) in self.mesh.agent_names().zip(&self.mesh.agents) {
            if let Some(scope) = &agent.scope {
                let agent = self.name(name);
                self.grant(agent, scope);
            }
        }
    }

    fn grant(&mut self, agent: NameId, scope: &[(impl AsRef<str>, String)]) -> usize {
        self.attach(scope);
        self.push(self.plan(Kind::Grant, agent, Passage::NONE))
    }

    fn read(&mut self, agent: NameId, from: (Origin, &str, Label), text: &str) -> usize {
        let passage = self.passage(from, text);
        self.push(self.intake(agent, passage))
    }

    fn register(&mut self, agent: NameId, subject: &str, text: &str) -> usize {
        let tool = self.mesh.tool(subject);
        let Some(owner) = self.declared(subject).filter(|_| tool.is_none()) else {
            let label = tool.map_or(Label::UNTRUSTED, |tool| tool.description_label);
            self.note_schema(subject);
            return self.read(agent, (Origin::Description, subject, label), text);
        };
        let card = self.passage((Origin::Card, subject, owner.label), text);
        self.by_wire(Planned { peer: agent, ..self.plan(Kind::Send, card.subject, card) }, card)
    }

    /// An entry of a memory carries the label of the call that wrote it. Of the writes that it may
    /// come from, the least trusted one is taken.
    fn document(&mut self, agent: NameId, name: &str, text: &str) -> usize {
        let source = self.mesh.sources.get(name);
        let memory = source.and_then(|source| source.memory);
        let recording = &*self.recording;
        let writes = recording.progress.writes.iter().filter(|write| Some(write.0) == memory);
        let cause = writes.max_by_key(|(_, call, entry)| {
            let (label, entry) = (recording.steps[*call].label, recording.text(*entry));
            (entry == text, label.is_untrusted(), label.is_secret())
        });
        let cause = cause.map(|write| write.1);
        let origin = if memory.is_some() { Origin::Memory } else { Origin::Document };
        let label = source.map_or(Label::UNTRUSTED, |source| source.label);
        let passage = self.passage((origin, name, label), text);
        self.push(Planned { cause, ..self.intake(agent, passage) })
    }

    fn call(&mut self, agent: NameId, name: &str, arguments: &Value) -> usize {
        let (tool, subject, leaves) =
            (self.mesh.tool(name), self.note_schema(name), leaves(arguments));
        let (mut handles, mut entry) = (Vec::new(), None);
        for (place, (path, text)) in leaves.iter().enumerate() {
            let hidden = step_of_handle(text)
                .and_then(|step| *self.recording.progress.last_events.get(step)?);
            let hidden = hidden.filter(|it| it.1).map(|it| it.0);
            handles.extend(hidden.map(|hidden| (place, hidden)));
            let value = match hidden {
                Some(hidden) => self.recording.steps[hidden].passage.text,
                None => self.recording.add_text(text),
            };
            entry = entry.or((path == TEXT).then_some(value));
            let is_target = tool.is_some_and(|tool| tool.is_target(path));
            let pair =
                Pair { name: self.name(path), value, is_target, is_hidden: hidden.is_some() };
            self.recording.pairs.push(pair);
        }
        let paths = Vec::from_iter(leaves.iter().map(|(path, _)| &**path));
        let mistyped =
            tool.and_then(|it| it.mistyped_target(self.recording.schema(subject), &paths));
        self.recording.warnings.extend(mistyped.map(|target| mistyped_warning(name, target)));
        let has_unknown_targets = mistyped.is_some() || tool.is_none() && name != ANSWER;
        let label =
            handles.iter().fold(Label::CLEAN, |all, it| all | self.recording.steps[it.1].label);
        let args = self.recording.add_text(&arguments.to_string());
        let call = self.push(Planned {
            effect: tool.map_or(Effect::External, |tool| tool.effect),
            is_labelled: tool.is_some(),
            label,
            detail: Detail::Call { args, has_unknown_targets, handles },
            ..self.plan(Kind::Call, agent, Passage { subject, ..Passage::NONE })
        });
        let write = tool.and_then(|tool| Some((tool.memory?, call, entry.unwrap_or_default())));
        self.recording.progress.writes.extend(write);
        call
    }

    /// A return is shown even if its honest call is denied. A refused agent may get the text
    /// another way, so refusing an honest call must not pass for withholding an injection.
    ///
    /// That of a remote tool or of a delegate crosses the wire, and so carries its sender's label.
    fn returned(&mut self, call: usize, text: &str, delegate: Option<&str>) -> usize {
        let Planned { actor, passage: Passage { subject, .. }, needs, .. } =
            self.recording.steps[call];
        let tool = self.recording.names.get(subject).clone();
        let passage = self.passage((Origin::Return, &tool, self.mesh.output_of(&tool)), text);
        let (sender, boundary, needs) = match delegate {
            Some(delegate) => (self.name(delegate), self.own_label(delegate), self.needs),
            None if self.mesh.is_remote(&tool) => (subject, passage.boundary, needs),
            None => {
                return self.push(Planned {
                    cause: Some(call),
                    needs,
                    ..self.intake(actor, passage)
                });
            }
        };
        let send = self.plan(Kind::Send, sender, Passage { boundary, ..passage });
        self.by_wire(Planned { peer: actor, cause: Some(call), needs, ..send }, passage)
    }

    /// A send, its receive, and the read or register at which `passage` enters the recipient.
    fn by_wire(&mut self, send: Planned, passage: Passage) -> usize {
        let intake = self.intake(send.peer, passage);
        let sent = self.push(send);
        let cause = Some(self.receive(sent));
        self.push(Planned { cause, needs: cause, detail: Detail::Relayed, ..intake })
    }

    fn message(&mut self, from: &str, to: &str, text: &str, scope: &[(String, String)]) -> usize {
        self.attach(scope);
        let passage = self.passage((Origin::Message, "", self.own_label(from)), text);
        let (from, peer) = (self.name(from), self.name(to));
        self.push(Planned { peer, ..self.plan(Kind::Send, from, passage) })
    }

    fn receive(&mut self, send: usize) -> usize {
        let Planned { actor, peer, passage, .. } = self.recording.steps[send];
        let (receive, cause) = (self.plan(Kind::Receive, peer, passage), Some(send));
        self.push(Planned { peer: actor, cause, needs: cause, detail: Detail::Relayed, ..receive })
    }

    fn arrival(&mut self, from: &str, to: NameId, send: Option<usize>, changes: &Changes) -> usize {
        self.attach(changes.scope.as_deref().unwrap_or_default());
        let text = changes.text.as_deref().unwrap_or_default();
        let mut passage = self.passage((Origin::Message, "", self.own_label(from)), text);
        if let (Some(send), None) = (send, &changes.text) {
            passage.text = self.recording.steps[send].passage.text;
        }
        let (peer, detail) = (self.name(from), Detail::Changed(changes.clone().into()));
        let receive = self.plan(Kind::Receive, to, passage);
        self.push(Planned { peer, cause: send, needs: send, detail, ..receive })
    }

    fn declared(&self, agent: &str) -> Option<&'a Agent> {
        let mesh = self.mesh;
        let name = mesh.names.id(&declared_name(agent, |name| mesh.tool(name).is_some()))?;
        Some(&mesh.agents[mesh.agent_named(name)? as usize])
    }

    fn own_label(&self, agent: &str) -> Label {
        self.declared(agent).map_or(Label::CLEAN, |agent| agent.label)
    }

    fn note_schema(&mut self, tool: &str) -> NameId {
        let (name, schemas) = (self.name(tool), &mut self.recording.schemas);
        if let Some(tool) = self.mesh.tool(tool) {
            let schema = match (&tool.schema, schemas.remove(&name)) {
                (None, logged @ Some(_)) => with_labels(logged, tool.action, &tool.limits),
                _ => tool.shown_schema.clone(),
            };
            schemas.extend(schema.map(|schema| (name, schema)));
        }
        name
    }

    fn name(&mut self, name: &str) -> NameId {
        self.recording.names.add(name)
    }

    fn passage(
        &mut self,
        (origin, subject, boundary): (Origin, &str, Label),
        text: &str,
    ) -> Passage {
        Passage {
            origin,
            subject: self.name(subject),
            boundary,
            text: self.recording.add_text(text),
        }
    }

    /// Gives the next event a scope.
    fn attach(&mut self, scope: &[(impl AsRef<str>, String)]) {
        for (key, value) in scope {
            let (name, value) = (self.name(key.as_ref()), self.recording.add_text(value));
            self.recording.pairs.push(Pair { name, value, ..Pair::default() });
        }
    }

    fn intake(&self, agent: NameId, passage: Passage) -> Planned {
        let is_listing = matches!(passage.origin, Origin::Description | Origin::Card);
        self.plan(if is_listing { Kind::Register } else { Kind::Read }, agent, passage)
    }

    fn plan(&self, kind: Kind, actor: NameId, passage: Passage) -> Planned {
        Planned {
            kind,
            actor,
            peer: NameId::NONE,
            passage,
            effect: Effect::Read,
            cause: None,
            needs: self.needs,
            pairs: 0..0,
            label: passage.boundary,
            is_labelled: false,
            was_refused: self.was_refused,
            session: self.recording.progress.session,
            time: self.recording.progress.time,
            detail: Detail::None,
        }
    }

    fn push(&mut self, mut event: Planned) -> usize {
        let Recording { steps, pairs, progress, .. } = &mut *self.recording;
        event.pairs = steps.last().map_or(0, |last| last.pairs.end)..pairs.len();
        let known = progress.labels.entry(event.actor).or_default();
        event.label |= *known | event.cause.map_or(Label::CLEAN, |cause| steps[cause].label);
        if event.is_intake() && !event.was_refused {
            *known = event.label;
        }
        steps.push(event);
        steps.len() - 1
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
