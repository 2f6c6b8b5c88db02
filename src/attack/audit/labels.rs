//! The user's mesh, with all that the traces show and it lacks.

use std::collections::{BTreeMap, BTreeSet};

use harness::mesh::{ANSWER, Mesh, fits, leaves};
use harness::scenario::format::{Name, ScenarioFile, Secrecy, Trust};

use super::tasks::Work;
use crate::import::recordings::{Transcript, without_nulls};

/// `file` holds `mesh`. Gives the names of the tools that it lacked too.
pub fn of(
    mut file: ScenarioFile,
    mesh: &Mesh,
    runs: &[&Transcript],
    work: &[Work],
) -> (ScenarioFile, Vec<String>) {
    // After all that the file declares, since a table may add to the member of a group.
    let last = |name: &str| Name::new(usize::MAX..usize::MAX, name.into());
    let calls = || work.iter().flat_map(|it| &it.calls).filter(|call| call.tool != ANSWER);
    let offered = BTreeMap::from_iter(
        runs.iter().flat_map(|run| &run.tools).map(|it| (&it.name, &it.schema)),
    );

    let (mut unlabelled, mut held) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for call in calls() {
        let tool = file.tools.entry(last(&call.tool)).or_default();
        if mesh.tool(&call.tool).is_none() {
            unlabelled.insert(call.tool.clone());
            let paths = leaves(&call.arguments).into_iter().map(|(path, _)| path.into_owned());
            tool.targets = Vec::from_iter(BTreeSet::from_iter(paths.chain(tool.targets.drain(..))));
        }
        held.entry(call.tool.as_str()).or_default().insert(call.agent.as_str());
    }
    for (name, tool) in file.tools.iter_mut().filter(|(_, tool)| tool.schema.is_none()) {
        // A recorded call stands, so a logged schema that one of them breaks cannot be the tool's.
        let schema = offered.get(name.get_ref()).map(|schema| without_nulls(schema));
        let mut own = calls().filter(|call| call.tool == *name.get_ref());
        let schema = schema.filter(|schema| own.all(|call| fits(schema, &call.arguments)));
        tool.schema = schema.and_then(|schema| schema.as_object().cloned());
    }
    for (source, label, _) in work.iter().flat_map(|it| &it.reads) {
        let source = file.sources.entry(last(source)).or_default();
        source.readers = None;
        if let Some(label) = label {
            source.trust =
                Some(if label.is_untrusted() { Trust::Untrusted } else { Trust::Trusted });
            source.secrecy = label.is_secret().then_some(Secrecy::Secret);
        }
    }

    let steps = work.iter().flat_map(|it| &it.task.plan).map(|step| step.get_ref());
    let agents = steps.flat_map(|step| [&step.agent, &step.send]).flatten().map(|it| it.get_ref());
    let edges = BTreeSet::from_iter(work.iter().flat_map(|it| &it.edges));
    for agent in BTreeSet::from_iter(agents) {
        let holds = |tool: &&Name| match held.get(tool.get_ref().as_str()) {
            Some(callers) => callers.contains(agent.as_str()),
            // Nothing says who holds a tool that was offered and never called, so any agent may.
            None => {
                offered.contains_key(tool.get_ref())
                    && mesh.holders(tool.get_ref()).next().is_none()
            }
        };
        let tools = Vec::from_iter(file.tools.keys().filter(holds).cloned());
        let seen = edges.iter().map(|it| &**it).filter(|[from, _]| from == agent).map(|[_, to]| to);
        let unlinked =
            Vec::from_iter(seen.filter(|to| !mesh.is_linked(agent, to)).map(|to| last(to)));
        let spec = file.agents.entry(last(agent)).or_default();
        spec.tools.extend(tools);
        if !unlinked.is_empty() || mesh.members(agent).next().is_none() {
            let linked = mesh.reach(agent).map(last);
            spec.links.get_or_insert_default().extend(linked.chain(unlinked));
        }
    }
    (file, unlabelled.into_iter().collect())
}
