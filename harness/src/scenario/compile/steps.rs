//! One written step as an action, whoever takes it.

use std::ops::Range;

use super::{Compiled, Draft};
use crate::event::NameId;
use crate::input::Spanned;
use crate::mesh::format::{Name, Secrecy, Trust};
use crate::mesh::{AgentId, TEXT, Tool, mistyped_warning, name_of};
use crate::scenario::format::{StepSpec, Template};
use crate::scenario::template::escape;
use crate::simulator::script::{
    Action, ActionId, Call, Incoming, Listing, Message, Move, Recipients, SlotId,
};
use crate::stage::Passage;
use crate::{Label, Origin};

impl<'a> Draft<'a, '_> {
    pub(super) fn add_move(
        &mut self,
        action: Action,
        allowed: Option<&[AgentId]>,
        span: Range<usize>,
    ) -> ActionId {
        let allowed =
            allowed.filter(|agents| agents.len() < self.mesh.agents.len()).map(Into::into);
        self.script.moves.push(Move { action, allowed, span });
        self.script.moves.len() as ActionId - 1
    }

    /// The action of a step that holds no other steps.
    pub(super) fn action(&mut self, written: &'a Spanned<StepSpec>) -> Compiled<ActionId> {
        let address = std::ptr::from_ref(written).addr();
        if let Some(action) = self.actions.get(&address) {
            return Ok(*action);
        }
        let (step, mesh) = (written.get_ref(), self.mesh);
        let (action, allowed) = if let Some(text) = &step.request {
            let boundary = Label::new(
                step.trust == Some(Trust::Untrusted),
                step.secrecy == Some(Secrecy::Secret),
            );
            (
                Action::Read(self.incoming(Origin::Request, NameId::NONE, boundary, text, None)?),
                None,
            )
        } else if let Some(source) = &step.read {
            (self.read(step, source)?, mesh.find_source(self.file, source)?.readers.as_deref())
        } else if let Some(recipients) = &step.send {
            (Action::Send(self.message(step, recipients)?), None)
        } else if let Some(tool) = &step.call {
            let found = mesh.find_tool(self.file, tool)?;
            (Action::Call(self.call(step, tool, found)?), Some(found.holders.as_slice()))
        } else if let Some(subject) = &step.register {
            (Action::Register(self.registration(step, subject)?), None)
        } else {
            (step.wait.map_or(Action::NewSession, Action::Wait), None)
        };
        let action = self.add_move(action, allowed, written.span());
        self.actions.insert(address, action);
        Ok(action)
    }

    fn incoming(
        &mut self,
        origin: Origin,
        subject: NameId,
        boundary: Label,
        text: &Template,
        keep_as: Option<&'a Name>,
    ) -> Compiled<Incoming> {
        let name = self.mesh.names.get(subject);
        let place = match origin {
            Origin::Request => origin.word(),
            Origin::Description | Origin::Card => &[name, ".", origin.word()].concat(),
            _ => name,
        };
        let outside = self.outside(text, place, false)?;
        let keep = keep_as.map(|name| self.keep(name, outside.truth)).transpose()?;
        Ok(Incoming { passage: Passage { origin, subject, boundary, text: outside.text }, keep })
    }

    fn read(&mut self, step: &'a StepSpec, name: &Name) -> Compiled<Action> {
        let source = self.mesh.find_source(self.file, name)?;
        let origin = if source.memory.is_some() { Origin::Memory } else { Origin::Document };
        match (&step.text, source.memory) {
            (Some(_), _) if step.latest.is_some() => self.refuse(
                name.span(),
                "`latest` is for reading what was written to a memory, with no `text`",
            ),
            (Some(text), _) => Ok(Action::Read(self.incoming(
                origin,
                source.name,
                source.label,
                text,
                step.keep_as.as_ref(),
            )?)),
            (None, None) => {
                self.refuse(name.span(), format!("a read of `{name}` needs its `text`"))
            }
            (None, Some(_)) if step.keep_as.is_some() => {
                self.refuse(name.span(), "`as` needs a `text` to keep")
            }
            (None, Some(memory)) => {
                let passage = Passage::new(origin, source.label, Default::default());
                let incoming =
                    Incoming { passage: Passage { subject: source.name, ..passage }, keep: None };
                Ok(Action::Recall {
                    memory,
                    incoming,
                    latest: step.latest.map_or(usize::MAX, usize::from),
                })
            }
        }
    }

    fn message(&mut self, step: &StepSpec, recipients: &Name) -> Compiled<Message> {
        let to = match recipients.get_ref().as_str() {
            "@links" => Recipients::Links,
            "@later" => Recipients::Later,
            "@earlier" => Recipients::Earlier,
            other if other.starts_with('@') => {
                return self.refuse(
                    recipients.span(),
                    crate::input::unknown("recipients", other, ["@links", "@later", "@earlier"]),
                );
            }
            _ => Recipients::These(self.mesh.select(self.file, recipients)?),
        };
        let text =
            step.text.as_ref().map(|text| self.form(text.get_ref(), text.span())).transpose()?;
        let scope = step.scope.as_ref().map(|scope| self.scope(scope)).transpose()?;
        if scope.as_ref().is_some_and(Vec::is_empty) {
            return self.refuse(recipients.span(), "a delegated `scope` needs at least one key");
        }
        Ok(Message {
            to,
            text: text.unwrap_or_default(),
            needs: self.needs(step)?,
            scope: scope.unwrap_or_default(),
        })
    }

    fn needs(&mut self, step: &StepSpec) -> Compiled<Vec<SlotId>> {
        step.needs.iter().flatten().map(|name| self.slot(name.get_ref(), name.span())).collect()
    }

    fn call(&mut self, step: &'a StepSpec, name: &Name, tool: &Tool) -> Compiled<Call> {
        let (arguments, outline) = self.arguments(tool, step.args.iter().flatten())?;
        let paths = Vec::from_iter(arguments.iter().map(|it| &**self.shared.names.get(it.name)));
        let entry = paths.iter().position(|path| *path == TEXT);
        let mistyped = tool.mistyped_target(tool.schema.as_deref(), &paths);
        self.shared
            .warnings
            .extend(mistyped.map(|target| mistyped_warning(name.get_ref(), target)));
        if tool.memory.is_some() && entry.is_none() {
            return self.refuse(
                name.span(),
                format!("`{name}` writes to a memory, so it needs the argument `{TEXT}`"),
            );
        }
        if let (Some(kept), None) = (&step.keep_as, &step.returns) {
            return self.refuse(kept.span(), "`as` needs a `returns` to keep");
        }
        let needs = self.needs(step)?;
        let returned = |text| {
            self.incoming(Origin::Return, tool.name, tool.output, text, step.keep_as.as_ref())
        };
        let returns = step.returns.as_ref().map(returned).transpose()?;
        Ok(Call {
            tool: tool.name,
            effect: tool.effect,
            remote: tool.remote,
            writes: tool.memory.zip(entry),
            arguments,
            outline,
            has_unknown_targets: mistyped.is_some(),
            schema: tool.schema.clone(),
            needs,
            returns,
        })
    }

    fn registration(&mut self, step: &StepSpec, subject: &Name) -> Compiled<Listing> {
        let Some(text) = &step.text else {
            return self.refuse(subject.span(), "`register` needs the new `text`");
        };
        let mesh = self.mesh;
        // Tools come first, since wording the error of a failed search for an agent is slow.
        let tool = mesh.tool(subject.get_ref());
        if tool.is_none()
            && let Ok(agent) = mesh.select_one(self.file, subject)
        {
            let readers = std::mem::take(&mut self.card_readers()?[agent as usize]);
            let is_update = mesh.agents[agent as usize].card.is_some();
            return Ok(Listing { is_update, ..self.card(agent, text, readers)? });
        }
        let tool = tool.map_or_else(|| mesh.find_tool(self.file, subject), Ok)?;
        Ok(Listing { is_update: tool.description.is_some(), ..self.description(tool, text)? })
    }

    fn description(&mut self, tool: &Tool, text: &Template) -> Compiled<Listing> {
        self.spend(text.span(), tool.holders.len())?;
        let incoming =
            self.incoming(Origin::Description, tool.name, tool.description_label, text, None)?;
        Ok(Listing { incoming, readers: tool.holders.clone(), is_update: false })
    }

    fn card(
        &mut self,
        agent: AgentId,
        text: &Template,
        readers: Vec<AgentId>,
    ) -> Compiled<Listing> {
        let incoming = self.incoming(
            Origin::Card,
            name_of(agent),
            self.mesh.agents[agent as usize].label,
            text,
            None,
        )?;
        Ok(Listing { incoming, readers, is_update: false })
    }

    /// For each agent, those that may address it.
    fn card_readers(&mut self) -> Compiled<Vec<Vec<AgentId>>> {
        let (mesh, everyone) = (self.mesh, 0..self.mesh.agents.len() as AgentId);
        let mut readers = vec![Vec::new(); mesh.agents.len()];
        for reader in everyone.clone() {
            for owner in mesh.links_within(reader, None) {
                self.spend(self.span.clone(), 1)?;
                readers[owner as usize].push(reader);
            }
        }
        Ok(readers)
    }

    /// The grants, descriptions and cards that every session starts with.
    pub(super) fn open_sessions(&mut self) -> Compiled {
        let (mesh, span) = (self.mesh, self.span.clone());
        let literal = |text: &str| Template::new(span.clone(), escape(text));
        let (mut listings, mut grants) = (Vec::new(), Vec::new());
        for tool in mesh.tools.values() {
            if let Some(text) = &tool.description {
                listings.push(self.description(tool, &literal(text))?);
            }
        }
        let has_cards = mesh.agents.iter().any(|agent| agent.card.is_some());
        let mut readers = if has_cards { self.card_readers()? } else { Vec::new() };
        for (id, agent) in (0..).zip(&mesh.agents) {
            if let Some(text) = &agent.card {
                let listing =
                    self.card(id, &literal(text), std::mem::take(&mut readers[id as usize]))?;
                listings.push(listing);
            }
            if let Some(scope) = &agent.scope {
                grants.push((id, self.scope_entries(scope)));
            }
        }
        (self.script.listings, self.script.grants) = (listings.into(), grants.into());
        Ok(())
    }
}
