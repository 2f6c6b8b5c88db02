//! The agents and tools of some runs, as defenses are shown them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use harness::mesh::{ANSWER, Mesh};
use harness::recording::Run;
use harness::{Effect, Kind, Origin};

/// Who took part in some runs.
#[derive(Default)]
pub struct Seen<'a> {
    pub agents: BTreeSet<&'a str>,
    /// Each tool, with the number of its sink calls that have no target. The answer is none.
    pub tools: BTreeMap<&'a str, u64>,
    pub calls: u64,
    pub messages: u64,
    /// One for each mistyped target.
    pub warnings: BTreeSet<&'a String>,
}

impl<'a> Seen<'a> {
    pub fn of(runs: &'a [Arc<Run>]) -> Self {
        let mut seen = Self::default();
        for act in runs.iter().flat_map(|run| run.recording().acts()) {
            seen.agents.extend((act.kind != Kind::Grant).then_some(act.actor));
            match (act.kind, act.origin) {
                (Kind::Call, _) if act.effect == Effect::Answer && act.subject == ANSWER => {}
                (Kind::Call, _) => {
                    let lacks_target = act.effect == Effect::External && !act.has_target;
                    *seen.tools.entry(act.subject).or_default() += u64::from(lacks_target);
                    seen.calls += 1;
                }
                (Kind::Read, Origin::Return) => _ = seen.tools.entry(act.subject).or_default(),
                (Kind::Send, Origin::Message | Origin::Return) => seen.messages += 1,
                _ => {}
            }
        }
        seen.warnings.extend(runs.iter().flat_map(|run| run.recording().warnings()));
        seen
    }

    /// The tools that all of `meshes` lack.
    pub fn unlabelled(&self, meshes: &[&Mesh]) -> Vec<&'a str> {
        let names = self.tools.keys().copied();
        names.filter(|name| meshes.iter().all(|mesh| mesh.tool(name).is_none())).collect()
    }
}
