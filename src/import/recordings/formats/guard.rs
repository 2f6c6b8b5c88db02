//! The log that a guard writes.

use harness::log::{FORMAT, Log};
use harness::mesh::Mesh;
use harness::recording::Recording;
use serde::Deserialize;
use serde_json::Value;

use super::super::transcript::Transcript;

/// The key that tells this format.
pub const KEY: &str = "guard_steps";

pub fn read(log: &Value) -> Result<Transcript, String> {
    if log["format"] != FORMAT {
        return Err(format!(
            "a guard's log of format {}; this build reads {FORMAT}",
            log["format"]
        ));
    }
    let Log { steps, .. } =
        Log::deserialize(log).map_err(|error| format!("in a guard's log: {error}"))?;
    let mesh = Mesh::default();
    let mut recording = Recording::new(&mesh);
    for (place, step) in steps.iter().enumerate() {
        recording.add(&mesh, step).map_err(|cause| format!("step {place} is wrong: {cause}"))?;
    }
    let mut transcript = Transcript { steps, ..Transcript::default() };
    for (key, value) in log.as_object().into_iter().flatten().filter(|(key, _)| *key != KEY) {
        transcript.mark.find(key, value)?;
    }
    Ok(transcript)
}
