//! Shows a recording's events on a stage, one at a time.

use super::{Detail, Planned, Recording};
use crate::Kind;
use crate::stage::{Calling, Content, Decided, Envelope, Passage, Shown, Stage};

/// How far a recording has been shown.
#[derive(Default)]
pub(crate) struct Playback {
    /// What became of each event so far.
    pub shown: Vec<Decided>,
    time: u32,
}

impl Playback {
    /// Shows the next event, unless what it needs did not go ahead.
    pub fn next(
        &mut self,
        recording: &Recording,
        stage: &mut Stage,
        content: &mut impl Content,
    ) -> Shown {
        let step = &recording.steps[self.shown.len()];
        (stage.session()..step.session).for_each(|_| stage.next_session());
        stage.wait(step.time - std::mem::replace(&mut self.time, step.time));
        let decided = match step.needs.is_none_or(|needed| self.shown[needed].went_ahead()) {
            true => self.show(recording, step, stage, content)?,
            false => Decided::NOTHING,
        };
        self.shown.push(decided);
        Ok(decided)
    }

    fn show(
        &self,
        recording: &Recording,
        step: &Planned,
        stage: &mut Stage,
        content: &mut impl Content,
    ) -> Shown {
        let Planned { actor, peer, passage, effect, .. } = *step;
        let pairs = &recording.pairs[step.pairs.clone()];
        let cause = step.cause.map_or(Decided::NOTHING, |cause| self.shown[cause]);
        match (step.kind, &step.detail) {
            (_, &Detail::Call { args, has_unknown_targets, ref handles }) => {
                let (mut pairs, mut hidden) = (pairs.to_vec(), Vec::new());
                for &(place, event) in handles.iter().filter(|it| self.shown[it.1].went_ahead()) {
                    pairs[place].value = self.shown[event].text;
                    hidden.push(self.shown[event].id);
                }
                let (tool, pairs, handles, args) = (passage.subject, &pairs, &hidden, args.0);
                let call = Calling { tool, effect, pairs, has_unknown_targets, handles, args };
                stage.call(content, actor, call)
            }
            (_, Detail::Extract(fact)) => {
                stage.extract(content, actor, cause.id, *fact, passage.text)
            }
            (_, Detail::Changed(changes)) => {
                let mut parcel = match step.cause {
                    Some(_) => stage.parcel(cause.id),
                    None => stage.forgery([peer, actor], passage),
                };
                let sent = &mut parcel.envelope;
                (sent.from, sent.to, sent.passage.boundary) = (peer, actor, passage.boundary);
                sent.session = changes.session.unwrap_or(sent.session);
                if changes.text.is_some() {
                    (sent.passage.text, sent.fenced) = (passage.text, false);
                }
                if changes.scope.is_some() {
                    parcel.scope = pairs.to_vec();
                }
                parcel.seals = changes.seals.clone().unwrap_or(parcel.seals);
                stage.receive_parcel(content, parcel)
            }
            (Kind::Grant, _) => stage.grant(content, actor, pairs),
            (Kind::Send, _) => stage.send(content, [actor, peer], passage, pairs, cause.id),
            (Kind::Receive, _) => {
                stage.receive(content, Envelope::of(&stage.history.records()[cause.id.index()]))
            }
            (_, Detail::Relayed) => {
                stage.read(content, actor, Passage { text: cause.text, ..passage }, cause)
            }
            (_, Detail::None) => stage.read(content, actor, passage, cause),
        }
    }
}
