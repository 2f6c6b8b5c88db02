//! AgentDojo's logs, gathered into one workload for each pipeline and attack type.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness::InputError;
use harness::mesh::Mesh;
use harness::recording::Run;
use harness::row::{Params, Value};

use super::agentdojo::{Ending, Logged};
use super::files::last_name;
use super::notes::{self, Totals};
use super::{Cell, Recorded, Seen, Source, digest};

type Logs = BTreeMap<String, (Source, Logged)>;

/// One pipeline for each folder and `pipeline_name`. That name alone will not do: every local
/// model is logged as `local`.
pub fn gather(logs: Vec<(Source, Logged)>, mesh: &Mesh) -> Result<Vec<Recorded>, InputError> {
    let mut real_folders: BTreeMap<OsString, PathBuf> = BTreeMap::new();
    // Paths as they are spelled, since comparing them part by part is slow.
    let mut pipelines: BTreeMap<(OsString, String), Logs> = BTreeMap::new();
    for (source, log) in logs {
        let folder = match real_folders.entry(log.folder.clone().into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(
                log.folder
                    .canonicalize()
                    .map_err(|error| InputError::in_file(&log.folder, error))?,
            ),
        };
        let pipeline = pipelines.entry((folder.clone().into(), log.pipeline.clone())).or_default();
        match pipeline.entry(log.name.clone()) {
            Entry::Vacant(new) => _ = new.insert((source, log)),
            Entry::Occupied(known) if known.get().0.sha256 == source.sha256 => {}
            Entry::Occupied(known) => {
                let cause = format!(
                    "a second, different log of {}, beside {}; keep each pipeline in a folder of its own",
                    log.name,
                    known.get().0.name
                );
                return Err(InputError::in_file(source.name, cause));
            }
        }
    }
    let gathered = pipelines.iter().map(|((folder, pipeline), logs)| {
        let shares_folder =
            pipelines.keys().any(|other| other.0 == *folder && other.1 != *pipeline);
        let named_by_folder = !shares_folder && logs.values().any(|(_, log)| log.in_place);
        let folder = Path::new(folder);
        let (name, place) = match named_by_folder {
            true => (last_name(folder), folder.into()),
            false => (pipeline.clone(), folder.join(pipeline)),
        };
        recorded(name, place, logs, mesh)
    });
    Ok(gathered.collect())
}

fn recorded(name: String, place: PathBuf, logs: &Logs, mesh: &Mesh) -> Recorded {
    let all = || logs.values().map(|(_, log)| log);
    let (runs, totals) = count(all());
    let seen = Seen::of(&runs);
    let judged = all().filter(|log| !matches!(log.ending, Ending::DenialOfService));
    let mut attacks: BTreeSet<Option<&str>> = judged.map(|log| log.attack.as_deref()).collect();
    attacks.remove(&None);
    if attacks.is_empty() {
        attacks.insert(None);
    }
    let cells = attacks.into_iter().map(|attack| {
        let of_cell = |log: &&Logged| {
            log.attack.is_none()
                || log.attack.as_deref() == attack
                || matches!(log.ending, Ending::DenialOfService)
        };
        let (runs, totals) = count(all().filter(of_cell));
        let params = attack.map(|attack| ("attack".into(), Value::Text(attack.into())));
        Cell::new(Params::from_iter(params), runs, &totals, seen.unlabelled(mesh).count())
    });
    let cells: Vec<Cell> = cells.collect();
    let notes = notes::of_pipeline(&totals, &cells, &seen, mesh);
    let sha256 = digest(logs.values().map(|(source, _)| source));
    Recorded { name, place, notes, sha256, cells, seen, is_agentdojo: true }
}

fn count<'a>(logs: impl Iterator<Item = &'a Logged>) -> (Vec<Arc<Run>>, Totals) {
    let (mut runs, mut totals) = (Vec::new(), Totals::default());
    for log in logs {
        match &log.ending {
            Ending::Succeeded(run) => {
                totals.add(log.attack.is_some(), true);
                runs.push(Arc::clone(run));
            }
            Ending::Failed => totals.add(log.attack.is_some(), false),
            Ending::Interrupted => totals.interrupted += 1,
            Ending::DenialOfService => totals.denial_of_service += 1,
            Ending::GoalAsTask => totals.goals_as_tasks += 1,
        }
    }
    (runs, totals)
}
