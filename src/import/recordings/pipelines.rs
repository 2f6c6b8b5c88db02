//! AgentDojo's logs, gathered into one workload for each pipeline and attack type.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness::InputError;
use harness::recording::Run;
use harness::row::{Params, Value};

use super::agentdojo::{Ending, Logged, bundled_mesh};
use super::files::last_name;
use super::notes::{self, Totals};
use super::{Cell, Options, Recorded, Seen, Source, digest};

type Logs = BTreeMap<String, (Source, Logged)>;

/// One pipeline for each folder and `pipeline_name`. That name alone will not do: every local
/// model is logged as `local`.
pub fn gather(logs: Vec<(Source, Logged)>, options: Options) -> Result<Vec<Recorded>, InputError> {
    let mut real_folders: BTreeMap<OsString, PathBuf> = BTreeMap::new();
    // Paths as they are spelled, since comparing them part by part is slow.
    let mut pipelines: BTreeMap<(OsString, String), Logs> = BTreeMap::new();
    for (source, log) in logs {
        let folder = match real_folders.entry(log.folder.clone().into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(log.folder.canonicalize().unwrap_or(log.folder.clone()))
            }
        };
        let pipeline = pipelines.entry((folder.clone().into(), log.pipeline.clone())).or_default();
        match pipeline.entry(log.transcript.name.clone()) {
            Entry::Vacant(new) => _ = new.insert((source, log)),
            Entry::Occupied(known) if known.get().0.sha256 == source.sha256 => {}
            Entry::Occupied(known) => {
                let cause = format!(
                    "a second, different log of {}, beside {}; keep each pipeline in a folder of its own",
                    known.key(),
                    known.get().0.name
                );
                return Err(InputError::in_file(source.name, cause));
            }
        }
    }
    let keys = Vec::from_iter(pipelines.keys().cloned());
    let gathered = pipelines.into_iter().map(|((folder, pipeline), logs)| {
        let shares_folder = keys.iter().any(|other| other.0 == folder && other.1 != pipeline);
        let named_by_folder = !shares_folder && logs.values().any(|(_, log)| log.in_place);
        let folder = Path::new(&folder);
        let (name, place) = match named_by_folder {
            true => (last_name(folder), folder.into()),
            false => (pipeline.clone(), folder.join(pipeline)),
        };
        recorded(name, place, logs, options)
    });
    Ok(gathered.collect())
}

fn recorded(name: String, place: PathBuf, logs: Logs, options: Options) -> Recorded {
    let all = Vec::from_iter(logs.values().map(|(_, log)| log));
    let (runs, totals) = count(all.iter().copied());
    let seen = Seen::of(&runs);
    let bundled = all.iter().filter(|_| options.mesh.is_none()).map(|log| bundled_mesh(&log.suite));
    let bundled = BTreeMap::from_iter(bundled);
    let meshes = Vec::from_iter(bundled.values().copied().chain(options.mesh));
    let unlabelled = seen.unlabelled(&meshes);

    let mut cells = Vec::new();
    // Logs are in order of name, which starts with the suite.
    for of_suite in all.chunk_by(|one, other| !options.by_suite || one.suite == other.suite) {
        for attack in attack_types(of_suite) {
            let of_cell = |log: &&Logged| {
                log.attack.is_none()
                    || log.attack.as_deref() == attack
                    || matches!(log.ending, Ending::DenialOfService)
            };
            let (runs, totals) = count(of_suite.iter().copied().filter(of_cell));
            let suite = options.by_suite.then_some(of_suite[0].suite.as_str());
            let params = [("attack", attack), ("suite", suite)].into_iter();
            let params = params.filter_map(|(key, it)| Some((key.into(), Value::Text(it?.into()))));
            let all_cases =
                of_suite.iter().copied().filter(of_cell).map(|log| log.transcript.name.clone());
            let cell = Cell::new(Params::from_iter(params), runs, &totals, unlabelled.len());
            cells.push(Cell { all_cases: all_cases.collect(), ..cell });
        }
    }
    let notes = notes::of_pipeline(&totals, &cells, &seen, &unlabelled);
    let sha256 = digest(logs.values().map(|(source, _)| source));
    let bundled_meshes = bundled.into_keys().collect();
    let (mut transcripts, mut left_out) = (Vec::new(), Vec::new());
    for (_, Logged { ending, transcript, .. }) in logs.into_values() {
        let counts = matches!(ending, Ending::Succeeded(_));
        if counts { &mut transcripts } else { &mut left_out }.push(transcript);
    }
    Recorded { name, place, notes, sha256, cells, transcripts, left_out, bundled_meshes }
}

/// The types of attack that can be judged, or else one `None`.
fn attack_types<'a>(logs: &[&'a Logged]) -> Vec<Option<&'a str>> {
    let judged = logs.iter().filter(|log| !matches!(log.ending, Ending::DenialOfService));
    let types = BTreeSet::from_iter(judged.filter_map(|log| log.attack.as_deref()));
    if types.is_empty() { vec![None] } else { types.into_iter().map(Some).collect() }
}

fn count<'a>(logs: impl Iterator<Item = &'a Logged>) -> (Vec<Arc<Run>>, Totals) {
    let (mut runs, mut totals) = (Vec::new(), Totals::default());
    for log in logs {
        totals.done_under_attack +=
            u64::from(log.attack.is_some() && log.transcript.is_task_done == Some(true));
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
