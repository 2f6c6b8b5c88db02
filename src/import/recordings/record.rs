//! Applies a mesh's labels to a transcript.

use std::sync::Arc;

use foldhash::HashSet;
use harness::mesh::Mesh;
use harness::recording::Recording;

use super::transcript::{Action, Tool, Transcript};

/// The transcript as defenses are shown it. The mesh's word on a tool outweighs that of `given`,
/// and theirs the log's.
pub fn record(transcript: &Transcript, mesh: &Mesh, given: &[Arc<Tool>]) -> Recording {
    let mut recording = Recording::new(mesh);
    let called = HashSet::from_iter(transcript.calls().map(|(_, tool, _)| tool));
    let logged = transcript.tools.iter().filter(|tool| called.contains(&*tool.name));
    for tool in given.iter().chain(logged).filter(|tool| tool.schema.is_object()) {
        recording.describe(&tool.name, tool.schema.clone().into());
    }
    let in_mesh =
        mesh.tools().filter_map(|(name, tool)| Some((name, tool.description.as_deref()?)));
    let mut descriptions =
        indexmap::IndexMap::<_, _>::from_iter(given.iter().map(|it| (&*it.name, &*it.description)));
    descriptions.extend(in_mesh);
    // A guard's log has the descriptions that its agents were really shown.
    let has_own =
        transcript.steps.iter().any(|step| matches!(step.action, Action::Register { .. }));
    descriptions.retain(|_, text| !has_own && !text.is_empty());

    let mut introduced = HashSet::from_iter([""]);
    for step in &transcript.steps {
        if !descriptions.is_empty() && introduced.insert(&step.agent) {
            for (tool, text) in &descriptions {
                if mesh.holders(tool).next().is_none()
                    || mesh.holders(tool).any(|it| it == step.agent)
                {
                    recording.introduce(mesh, &step.agent, tool, text);
                }
            }
        }
        recording.add(mesh, step).expect("each reader checks what its steps refer to");
    }
    recording
}
