//! Runs of different defenses on the same cases, as one run.

use std::collections::{BTreeSet, HashMap};

use harness::InputError;
use harness::row::Row;
use indexmap::IndexMap;

use super::compare::{other_episodes, place};
use super::merge::Sources;
use super::{Entry, Index, Reader, Stored};

/// A scenario and a cell of its grid, without any defense's settings.
fn cell_of(row: &Row) -> String {
    let params = Vec::from_iter(row.params.iter().filter(|(name, _)| !name.contains('.')));
    format!("{:?}", (&row.scenario, params))
}

fn rows(run: &Stored) -> impl Iterator<Item = (&Entry, &Row)> {
    run.index.rows.iter().filter_map(|entry| Some((entry, entry.row.as_ref()?)))
}

/// The rows of all `runs`, scenario by scenario and cell by cell. One that several hold counts once.
pub(super) fn join(runs: &[Stored]) -> Result<(Index, Sources<'_>), InputError> {
    let mut whole = Index { rows: Vec::new(), ..runs[0].index.clone() };
    let folders = runs.iter().map(|run| run.folder.display().to_string());
    whole.manifest.command =
        ["harness".into(), "merge".into()].into_iter().chain(folders).collect();
    let mut scenarios = IndexMap::<&str, IndexMap<String, Vec<(&Stored, &Entry)>>>::new();
    let mut seen = HashMap::new();
    for (count, run) in runs.iter().enumerate() {
        if let Some((other, cause)) =
            runs[..count].iter().find_map(|it| Some((it, mismatch(it, run)?)))
        {
            return Err(refusal(run, other, &cause));
        }
        for (entry, row) in rows(run) {
            let cell = scenarios.entry(&row.scenario).or_default().entry(cell_of(row)).or_default();
            if let Some((other, first)) = cell.first() {
                let first = Reader::open(&other.folder, &first.key)?.header;
                let own = Reader::open(&run.folder, &entry.key)?.header;
                if let Some(cause) = other_episodes(&first, &own) {
                    return Err(refusal(run, other, &format!("on {}, {cause}", place(row))));
                }
            }
            match seen.insert((place(row), &row.defense), (run, row)) {
                None => cell.push((run, entry)),
                Some((_, earlier)) if earlier == row => {}
                Some((other, _)) => {
                    let cause =
                        format!("each has its own row for `{}` on {}", row.defense, place(row));
                    return Err(refusal(run, other, &cause));
                }
            }
        }
        add_frame(&mut whole, run);
    }
    let all = scenarios.into_values().flat_map(IndexMap::into_values).flatten();
    let (sources, entries) = all.map(|(run, entry)| (vec![&*run.folder], entry.clone())).unzip();
    Ok((Index { rows: entries, ..whole }, sources))
}

fn refusal(run: &Stored, other: &Stored, cause: &str) -> InputError {
    let cause = format!("cannot be joined with {}: {cause}", other.folder.display());
    InputError::in_file(&run.folder, cause)
}

fn mismatch(one: &Stored, other: &Stored) -> Option<String> {
    let seeds = [one, other].map(|run| run.index.manifest.seed);
    if seeds[0] != seeds[1] {
        return Some(format!("their seeds are {} and {}", seeds[0], seeds[1]));
    }
    let layout = |run: &Stored, scenario: &String| {
        let own = rows(run).filter(|(_, row)| row.scenario == *scenario);
        (
            BTreeSet::from_iter(own.map(|(_, row)| cell_of(row))),
            run.index.pooled.get(scenario).cloned(),
        )
    };
    let mut shared =
        one.index.scenarios.keys().filter(|it| other.index.scenarios.contains_key(*it));
    let differing = shared.find(|scenario| layout(one, scenario) != layout(other, scenario));
    let other_cells = differing.map(|it| format!("they played or pooled other cells of {it}"));
    one.index.other_scoring(&other.index).or(other_cells)
}

/// Adds the notes, pooling and inputs of `run`.
fn add_frame(whole: &mut Index, run: &Stored) {
    for (scenario, notes) in &run.index.scenarios {
        whole.scenarios.entry(scenario.clone()).or_insert_with(|| notes.clone()).add(notes.clone());
    }
    whole.pooled.extend(run.index.pooled.clone());
    for (name, hash) in &run.index.manifest.inputs {
        // Two defenses may each have come from a file of the same name.
        let is_taken = whole.manifest.inputs.get(name).is_some_and(|other| other != hash);
        let name =
            if is_taken { format!("{name} ({})", run.folder.display()) } else { name.clone() };
        whole.manifest.inputs.insert(name, hash.clone());
    }
}
