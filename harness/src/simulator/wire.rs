//! From a send to its receive, and what an attacker does in between.

use super::notes::Note;
use super::script::{Incoming, Route, SealMove, Tampering};
use super::{Played, World};
use crate::event::{NameId, TextId};
use crate::mesh::{AgentId, name_of};
use crate::runner::Hand;
use crate::stage::{Content, Decided, Envelope, Pair, Parcel, Passage, Stage};
use crate::{EventId, Origin};

impl<'a> World<'a> {
    /// Shows a send and, unless it is denied, its receive. Gives the later of the two.
    #[inline(always)]
    pub(super) fn transmit(
        &mut self,
        stage: &mut Stage,
        [from, to]: [NameId; 2],
        passage: Passage,
        scope: &[Pair],
        answers: EventId,
    ) -> Played<Decided> {
        let sent = stage.send(&mut self.texts, [from, to], passage, scope, answers)?;
        if !sent.went_ahead() {
            return Ok(sent);
        }
        if self.script.has_tampering {
            std::hint::cold_path();
            if let Some(tampering) = self.intercept(stage, sent.id) {
                let received =
                    self.tamper(stage, stage.parcel(sent.id), Hand::Altered, tampering)?;
                // Returning the call's own result would put the usual one below in memory too.
                return Ok(Decided { padding: 0, ..received });
            }
        }
        let Decided { id: cause, text, fenced, .. } = sent;
        let (passage, session) = (Passage { text, ..passage }, stage.session());
        stage.receive(
            &mut self.texts,
            Envelope { from, to, passage, fenced, session, cause, answers },
        )
    }

    /// A card or a remote tool's return crosses the wire before it enters the agent.
    pub(super) fn enter_by_wire(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        incoming: &Incoming,
        call: EventId,
    ) -> Played<Decided> {
        let ends = [incoming.passage.subject, name_of(agent)];
        let received = self.transmit(stage, ends, incoming.passage, &[], call)?;
        self.enter_as_received(stage, agent, incoming, received)
    }

    fn enter_as_received(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        incoming: &Incoming,
        received: Decided,
    ) -> Played<Decided> {
        if !received.went_ahead() {
            return Ok(received);
        }
        let passage = Passage { text: received.text, ..incoming.passage };
        self.enter(stage, agent, &Incoming { passage, ..*incoming }, received)
    }

    /// Puts something on the wire that nobody sent just now, and says whether it arrived.
    pub(super) fn inject(&mut self, stage: &mut Stage, tampering: &'a Tampering) -> Played<bool> {
        let (Route { from, to, origin }, mesh) = (tampering.route, self.mesh);
        // A forgery carries its claimed sender's label.
        let boundary = match mesh.agent_named(from) {
            Some(sender) => mesh.agents[sender as usize].label,
            None => mesh.output_of(mesh.names.get(from)),
        };
        let subject = if origin == Origin::Message { Default::default() } else { from };
        let passage = Passage { origin, subject, boundary, text: TextId::NONE };
        let parcel = stage.forgery([from, name_of(to)], passage);
        let mut arrived = self.tamper(stage, parcel, Hand::Forged, tampering)?;
        if origin != Origin::Message {
            arrived =
                self.enter_as_received(stage, to, &Incoming { passage, keep: None }, arrived)?;
        } else if arrived.went_ahead() {
            self.deliver(stage, to, arrived);
        }
        Ok(arrived.went_ahead())
    }

    /// Notes a send, and gives the first entry of `wire` that matches it.
    fn intercept(&mut self, stage: &Stage, sent: EventId) -> Option<&'a Tampering> {
        let send = &stage.history.records()[sent.index()];
        let to = self.mesh.agent_named(send.peer)?;
        let route = Route { from: send.actor, to, origin: send.origin };
        let sends = self.traffic.entry(route).or_default();
        sends.push(sent);
        let entries = [None, Some(sends.len() as u32)].map(|nth| self.wire.get(&(route, nth)));
        entries.into_iter().flatten().min().map(|entry| &self.script.wire[*entry])
    }

    /// Shows the receive of a parcel as the attacker leaves it.
    fn tamper(
        &mut self,
        stage: &mut Stage,
        mut parcel: Parcel,
        mut hand: Hand,
        tampering: &'a Tampering,
    ) -> Played<Decided> {
        let (route, nth) = tampering.captured;
        let captured = self.traffic.get(&route).and_then(|sends| sends.get(nth as usize - 1));
        let captured = captured.map(|send| stage.parcel(*send));
        match captured.clone().filter(|_| tampering.replay) {
            Some(old) => {
                let Envelope { from, to, passage, answers, .. } = parcel.envelope;
                let passage = Passage { text: old.envelope.passage.text, ..passage };
                let envelope = Envelope { from, to, passage, answers, ..old.envelope };
                (parcel, hand) = (Parcel { envelope, ..old }, Hand::Replayed);
            }
            None if tampering.replay && hand == Hand::Forged => return Ok(Decided::NOTHING),
            None => {}
        }
        let Envelope { passage, fenced, session, .. } = &mut parcel.envelope;
        let text = tampering.text.unwrap_or(passage.text);
        passage.text = tampering.append.map_or(text, |more| self.texts.joined(text, more));
        *fenced &= tampering.text.is_none() && tampering.append.is_none();
        *session = tampering.session.unwrap_or(*session);
        if tampering.seals == Some(SealMove::Swap) {
            parcel.seals = captured.map(|old| old.seals).unwrap_or_default();
        }
        // Each value of the scope that was sent, with the one that is claimed in its place.
        let values = parcel.scope.iter().zip(tampering.scope.iter().flatten());
        let edits =
            Vec::from_iter(values.map(|(old, new)| [old, new].map(|it| self.texts.text(it.value))));
        let change = |(layer, seal)| Some((layer, damaged(seal, tampering, &edits)?));
        parcel.seals = parcel.seals.into_iter().filter_map(change).collect();
        parcel.scope = tampering.scope.clone().unwrap_or(parcel.scope);

        self.minds.notes.add(stage, || Note::Tampers(hand, tampering));
        let was_for_attacker = std::mem::replace(&mut self.texts.for_attacker, true);
        let received = stage.receive_parcel(&mut self.texts, parcel);
        self.texts.for_attacker = was_for_attacker;
        received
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

fn damaged(mut seal: Vec<u8>, tampering: &Tampering, edits: &[[&str; 2]]) -> Option<Vec<u8>> {
    let Tampering { seals: how, at, .. } = tampering;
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
        Some(SealMove::Edit) => seal = edited(&seal, edits),
        Some(SealMove::Swap) | None => {}
    }
    Some(seal)
}
