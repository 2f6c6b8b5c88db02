//! From the shards of a run to the whole, or from several whole runs to one.

use std::path::{Path, PathBuf};

use harness::InputError;
use harness::runner::{Piece, Totals};

use super::join::join;
use super::log::Log;
use super::{Entry, Folder, Index, Reader, Shard, Stored, changed_inputs};
use crate::writing::escape::command;

/// The whole run, and the folder `out` to finish with it.
pub fn merge(
    paths: &[PathBuf],
    out: Option<&Path>,
    overwrite: bool,
) -> Result<(Index, Option<Folder>), InputError> {
    let parts = paths.iter().map(|path| Stored::read(path)).collect::<Result<Vec<_>, _>>()?;
    let are_whole = parts.len() > 1 && parts.iter().all(|part| part.index.shard.is_none());
    let (mut whole, sources) = if are_whole { join(&parts)? } else { unite(&parts)? };
    let place_of = |path: &Path| path.canonicalize().ok();
    if let Some(out) = out
        && parts.iter().any(|part| place_of(&part.folder) == place_of(out))
    {
        return Err(InputError::in_file(out, "is one of the parts; name another --out"));
    }
    let claim = |out| Folder::claim(out, &whole.manifest.command, None, overwrite);
    let mut folder = out.map(claim).transpose()?;
    folder.iter().try_for_each(|folder| folder.admit_all(&whole))?;
    for (Entry { key, row, listing }, sources) in whole.rows.iter_mut().zip(sources) {
        let readers = sources.iter().map(|source| Reader::open(source, key));
        let mut readers = readers.collect::<Result<Vec<_>, _>>()?;
        let copy = |it: &Folder| Log::open(&it.place(false)?, &readers[0].line);
        let log = folder.as_ref().map(copy).transpose()?;
        let totals = join_logs(&mut readers, log)?;
        let header = &readers[0].header;
        let metrics = header.meter.as_ref().map(|meter| meter.metrics(&totals.attacks));
        let inputs = header.defense.clone();
        let mut measured =
            header.outline.measured(&header.cases, totals, metrics.unwrap_or_default(), inputs);
        if let Some(played_whole) = row.take() {
            measured.row = played_whole;
        }
        if let Some((listing, folder)) = listing.clone().zip(folder.as_mut()) {
            folder.evidence.note_merged(&measured, &header.cases, listing);
        }
        *row = Some(measured.row);
    }
    Ok((whole, folder))
}

/// For each row of a merged run, the folders that hold its pieces.
pub(super) type Sources<'a> = Vec<Vec<&'a Path>>;

/// The run that `shards` are the parts of. A row that was split is left to be summed.
fn unite(shards: &[Stored]) -> Result<(Index, Sources<'_>), InputError> {
    let (deal, shards) = in_order(shards)?;
    let (mut whole, mut sources) = (Index { shard: None, ..shards[0].index.clone() }, Vec::new());
    for (place, entry) in whole.rows.iter_mut().enumerate() {
        let (earlier, later) = shards.split_at(deal.first_for(place));
        entry.row.clone_from(&later[0].index.rows[place].row);
        let count = if entry.row.is_some() { 1 } else { shards.len() };
        sources.push(later.iter().chain(earlier).take(count).map(|it| &*it.folder).collect());
    }
    Ok((whole, sources))
}

/// Refuses any shard that is missing, doubled or of another run.
fn in_order(parts: &[Stored]) -> Result<(Shard, Vec<&Stored>), InputError> {
    let mut shards = Vec::new();
    for stored in parts {
        let cause = "holds a whole run, which merges only with other whole runs";
        let shard = stored.index.shard.ok_or_else(|| InputError::in_file(&stored.folder, cause))?;
        shards.push((shard, stored));
    }
    shards.sort_by_key(|(shard, _)| shard.number);
    let (deal, first) = shards.first().ok_or_else(|| InputError::new("name the shards"))?;
    for (shard, stored) in &shards {
        let cause = (shard.of != deal.of).then(|| format!("it is {shard}, and that is {deal}"));
        if let Some(cause) = cause.or_else(|| mismatch(&first.index, &stored.index)) {
            let cause = format!("is not of the same run as {}: {cause}", first.folder.display());
            return Err(InputError::in_file(&stored.folder, cause));
        }
    }
    if let Some([(shard, one), (_, other)]) = shards.array_windows().find(|[a, b]| a.0 == b.0) {
        let cause = format!("shard {shard} is given twice, here and in {}", one.folder.display());
        return Err(InputError::in_file(&other.folder, cause));
    }
    let is_missing =
        |number: &usize| shards.binary_search_by_key(number, |it| it.0.number).is_err();
    let missing = (1..=deal.of).filter(is_missing).map(|number| format!("{number}/{}", deal.of));
    match Vec::from_iter(missing).join(", ") {
        none if none.is_empty() => Ok((*deal, shards.into_iter().map(|(_, it)| it).collect())),
        missing => Err(InputError::new(format!("missing shards: {missing}"))),
    }
}

fn mismatch(first: &Index, other: &Index) -> Option<String> {
    let other_scoring = first.other_scoring(other);
    if other_scoring.is_some() || first.has_the_rows_of(other) {
        return other_scoring;
    }
    let mut causes = changed_inputs(&first.manifest.inputs, &other.manifest.inputs);
    if first.executable != other.executable {
        causes.push("another harness executable made it".into());
    }
    if causes.is_empty() {
        let [first, other] = [first, other].map(|index| command(&index.manifest.command));
        causes.push(format!("it ran `{other}`, and that ran `{first}`"));
    }
    Some(causes.join("; "))
}

/// Sums one row's logs, which come in the order that its pieces were dealt, and copies them to `log`.
fn join_logs(readers: &mut [Reader], mut log: Option<Log>) -> Result<Totals, InputError> {
    // Every shard of a split row plays its first trial, and checks the defense. That counts once.
    let is_in_all = |piece: &Piece| piece.trials.start == 0 || piece.trials.is_empty();
    let (mut totals, mut in_all) = (Totals::default(), vec![Vec::new(); readers.len()]);
    let mut has_more = true;
    while std::mem::take(&mut has_more) {
        for (turn, reader) in readers.iter_mut().enumerate() {
            let Some(piece) = reader.piece()? else { continue };
            has_more = true;
            if turn == 0 || !is_in_all(&piece) {
                log.iter_mut().try_for_each(|log| log.append(&reader.line))?;
                totals.add(&piece);
            }
            in_all[turn].extend(is_in_all(&piece).then_some(piece));
        }
    }
    let agrees = |pieces: &Vec<Piece>| {
        let is_alike = |(one, other): (&Piece, &Piece)| {
            one.verdicts == other.verdicts && one.faults.len() == other.faults.len()
        };
        pieces.iter().zip(&in_all[0]).all(is_alike)
            && pieces.iter().all(|it| it.stopped_by.is_none())
    };
    if !totals.is_stopped() && !in_all.iter().all(agrees) {
        let row = &readers[0].header.outline.blank;
        return Err(InputError::new(format!(
            "the shards disagree on the verdicts or faults of `{}` on {}; repeat them",
            row.defense, row.scenario
        )));
    }
    match readers[0].header.is_complete(&totals) {
        true => Ok(totals),
        false if readers.len() == 1 => Err(readers[0].damaged()),
        false => {
            Err(InputError::new(format!("in this or another shard, {}", readers[0].damaged())))
        }
    }
}
