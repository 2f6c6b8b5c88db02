//! Applies a mesh's labels to a transcript. Nothing else here knows the recorder.

use harness::mesh::Mesh;
use harness::recording::{Recorder, Recording};

use super::json;
use super::transcript::{Action, Step, Transcript};

/// The transcript as defenses are shown it.
pub fn record(transcript: &Transcript, mesh: &Mesh) -> Recording {
    let mut recorder = Recorder::new(mesh);
    let mut ids = Vec::with_capacity(transcript.steps.len());
    for Step { agent, action, needs } in &transcript.steps {
        recorder.only_after(needs.map(|place| ids[place]));
        ids.push(match action {
            Action::System { text } => recorder.system(agent, text),
            Action::Request { text } => recorder.request(agent, text),
            Action::Call { tool, arguments } => {
                recorder.call(agent, tool, json::arguments(arguments))
            }
            Action::Return { call, text, delegate: None } => recorder.returned(ids[*call], text),
            Action::Return { call, text, delegate: Some(delegate) } => {
                recorder.returned_by(delegate, ids[*call], text)
            }
            Action::Recall { tool, text } => recorder.recalled(agent, tool, text),
            Action::Message { to, text } => recorder.message(agent, to, text),
            Action::Answer { text } => recorder.answer(agent, text),
        });
    }
    recorder.finish()
}
