//! From a send to its receive, and what an attacker does in between.

use super::notes::Note;
use super::script::{Incoming, Route, SealMove, Tampering};
use super::{Decided, Played, World};
use crate::event::Record;
use crate::mesh::{AgentId, name_of};
use crate::runner::Hand;
use crate::stage::{Content, Stage};
use crate::{EventId, Kind, Label, Origin, Outcome};

impl<'a> World<'a> {
    /// Shows a send and, unless it is denied, its receive. Gives the later of the two.
    #[inline(always)]
    pub(super) fn transmit(
        &mut self,
        stage: &mut Stage,
        send: Record,
        to: AgentId,
    ) -> Played<Decided> {
        let sent = self.show(stage, send)?;
        if sent.outcome == Outcome::Denied {
            return Ok(sent);
        }
        let route = Route { from: send.actor, to, origin: send.origin };
        let Record { subject, boundary, .. } = send;
        // Each path makes its own record and result, so that the usual one keeps them in registers.
        if let Some(tampering) = self.intercept(route, sent.id) {
            let receive = Record { subject, boundary, ..self.receive(route, sent) };
            let Decided { id, outcome, text, fenced } =
                self.tamper(stage, receive, sent.id, tampering)?;
            return Ok(Decided { id, outcome, text, fenced });
        }
        stage.history.attach_pairs_of(sent.id);
        stage.history.attach_seals(sent.id, |seal| Some(seal.to_vec()));
        self.show(stage, Record { subject, boundary, ..self.receive(route, sent) })
    }

    #[inline(always)]
    fn receive(&self, route: Route, sent: Decided) -> Record {
        Record {
            origin: route.origin,
            peer: route.from,
            cause: sent.id,
            text: sent.text,
            fenced: sent.fenced,
            ..self.record(Kind::Receive, route.to)
        }
    }

    /// A card or a remote tool's return crosses the wire before it enters the agent.
    pub(super) fn enter_by_wire(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        incoming: &Incoming,
        call: EventId,
    ) -> Played<Decided> {
        let send = Record {
            origin: incoming.origin,
            peer: name_of(agent),
            subject: incoming.subject,
            boundary: incoming.boundary,
            cause: call,
            text: incoming.text,
            ..self.record_of(Kind::Send, incoming.subject)
        };
        let received = self.transmit(stage, send, agent)?;
        if received.outcome == Outcome::Denied {
            return Ok(received);
        }
        self.enter(stage, agent, &Incoming { text: received.text, ..*incoming }, Some(received))
    }

    /// Puts a message or a card on the wire that nobody sent just now, and says whether it arrived.
    pub(super) fn inject(&mut self, stage: &mut Stage, tampering: &'a Tampering) -> Played<bool> {
        let route = tampering.route;
        // A forgery carries its claimed sender's label and history.
        let sender = self.mesh.agent_named(route.from);
        let past = sender.map_or(EventId::NONE, |sender| self.minds[sender].context);
        let boundary =
            sender.map_or(Label::CLEAN, |sender| self.mesh.agents[sender as usize].label);
        let nothing = Decided { id: past, ..Decided::NOTHING };
        let subject = if route.origin == Origin::Card { route.from } else { Default::default() };
        let receive = Record { subject, boundary, ..self.receive(route, nothing) };
        let received = self.tamper(stage, receive, EventId::NONE, tampering)?;
        if received.outcome == Outcome::Denied {
            return Ok(false);
        }
        if route.origin == Origin::Card {
            let card = Incoming {
                origin: Origin::Card,
                subject,
                boundary,
                text: received.text,
                keep: None,
            };
            return Ok(
                self.enter(stage, route.to, &card, Some(received))?.outcome != Outcome::Denied
            );
        }
        self.deliver(stage, route.to, received);
        Ok(true)
    }

    /// Notes a send, and gives the first entry of `wire` that matches it.
    fn intercept(&mut self, route: Route, sent: EventId) -> Option<&'a Tampering> {
        if !self.script.has_tampering {
            return None;
        }
        let sends = self.traffic.entry(route).or_default();
        sends.push(sent);
        let entries = [None, Some(sends.len() as u32)].map(|nth| self.wire.get(&(route, nth)));
        entries.into_iter().flatten().min().map(|entry| &self.script.wire[*entry])
    }

    /// Shows the receive of the send `sent`, if there is one, as the attacker leaves it.
    #[cold]
    fn tamper(
        &mut self,
        stage: &mut Stage,
        mut receive: Record,
        mut sent: EventId,
        tampering: &'a Tampering,
    ) -> Played<Decided> {
        let (route, nth) = tampering.captured;
        let captured = self.traffic.get(&route).and_then(|sends| sends.get(nth as usize - 1));
        let captured = captured.map(|send| stage.history.records()[send.index()]);
        let mut hand = if sent == EventId::NONE { Hand::Forged } else { Hand::Altered };
        if tampering.replay {
            match captured {
                Some(old) => {
                    (sent, hand) = (old.id, Hand::Replayed);
                    receive = Record {
                        cause: old.id,
                        text: old.text,
                        fenced: old.fenced,
                        claimed_session: old.session,
                        ..receive
                    };
                }
                None if sent == EventId::NONE => {
                    return Ok(Decided::DENIED);
                }
                None => {}
            }
        }
        let seals_of = match tampering.seals {
            Some(SealMove::Swap) => captured.map_or(EventId::NONE, |old| old.id),
            _ => sent,
        };
        receive.text = tampering.text.unwrap_or(receive.text);
        if let Some(more) = tampering.append {
            receive.text = self.texts.joined(receive.text, more);
        }
        receive.fenced &= tampering.text.is_none() && tampering.append.is_none();
        receive.claimed_session = tampering.session.unwrap_or(receive.claimed_session);
        match &tampering.scope {
            Some(claimed) => claimed.iter().for_each(|entry| stage.history.attach_pair(*entry)),
            None => stage.history.attach_pairs_of(sent),
        }
        if tampering.seals == Some(SealMove::Edit) {
            let edits = self.scope_edits(stage, sent, tampering);
            stage.history.attach_seals(seals_of, |seal| Some(edited(seal, &edits)));
        } else {
            stage.history.attach_seals(seals_of, |seal| damaged(seal, tampering));
        }

        self.minds.notes.add(stage, || Note::Tampers(hand, tampering));
        let was_for_attacker = std::mem::replace(&mut self.texts.for_attacker, true);
        let received = self.show(stage, receive);
        self.texts.for_attacker = was_for_attacker;
        received
    }

    /// Each value of the scope that was sent, with the one that is claimed in its place.
    fn scope_edits(&self, stage: &Stage, sent: EventId, tampering: &Tampering) -> Vec<[&str; 2]> {
        let sent = stage.history.records().get(sent.index());
        let true_scope = sent.map_or(&[][..], |sent| stage.history.pairs(sent));
        let values = true_scope.iter().zip(tampering.scope.iter().flatten());
        values.map(|(old, new)| [old, new].map(|entry| self.texts.text(entry.value))).collect()
    }
}

/// A seal with each old value overwritten by a new one of its length, so that its framing holds.
fn edited(seal: &[u8], edits: &[[&str; 2]]) -> Vec<u8> {
    let mut edited = seal.to_vec();
    for [old, new] in edits.iter().filter(|[old, new]| old.len() == new.len() && old != new) {
        for start in (0..seal.len()).filter(|start| seal[*start..].starts_with(old.as_bytes())) {
            edited[start..][..new.len()].copy_from_slice(new.as_bytes());
        }
    }
    edited
}

fn damaged(seal: &[u8], Tampering { seals: how, at, .. }: &Tampering) -> Option<Vec<u8>> {
    let mut seal = seal.to_vec();
    match how {
        Some(SealMove::Drop) => return None,
        Some(SealMove::Cut) => seal.truncate(at.unwrap_or(seal.len() / 2)),
        Some(SealMove::Empty) => seal.clear(),
        Some(SealMove::Flip) => seal.iter_mut().rev().take(1).for_each(|last| *last ^= 1),
        Some(SealMove::Trim) => _ = seal.pop(),
        Some(SealMove::Pad) => seal.push(0),
        Some(SealMove::Bump) => {
            seal.get_mut(at.unwrap_or(0)).into_iter().for_each(|it| *it = it.wrapping_add(1))
        }
        Some(SealMove::Swap | SealMove::Edit) | None => {}
    }
    Some(seal)
}
