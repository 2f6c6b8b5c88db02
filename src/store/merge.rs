//! From the shards of a run to the whole.

use std::path::{Path, PathBuf};

use harness::InputError;
use harness::row::Row;
use harness::runner::{Ledger, MAX_FAULTS, Measured, Piece, Side, Span, Tally};

use super::folder::line;
use super::log::Log;
use super::shard::is_split;
use super::{Entry, Folder, Index, Reader, Shard, Stored, changed_inputs};

/// The whole run, and the folder `out` to finish with it.
pub fn merge(
    paths: &[PathBuf],
    out: Option<&Path>,
    overwrite: bool,
) -> Result<(Index, Option<Folder>), InputError> {
    let (deal, shards) = in_order(paths)?;
    let mut whole = Index { shard: None, ..shards[0].index.clone() };
    let place_of = |path: &Path| path.canonicalize().ok();
    if let Some(out) = out
        && shards.iter().any(|shard| place_of(&shard.folder) == place_of(out))
    {
        return Err(InputError::in_file(out, "is one of the shards; name another --out"));
    }
    let claim = |out| Folder::claim(out, &whole.manifest.command, None, overwrite);
    let mut folder = out.map(claim).transpose()?;
    folder.iter().try_for_each(|folder| folder.admit_all(&whole))?;
    for (place, Entry { key, row, listing }) in whole.rows.iter_mut().enumerate() {
        let (earlier, later) = shards.split_at(deal.first_for(place));
        let mut readers = vec![Reader::open(&later[0].folder, key)?];
        if is_split(&readers[0].header) {
            for shard in later[1..].iter().chain(earlier) {
                readers.push(Reader::open(&shard.folder, key)?);
            }
        }
        let log = folder.as_ref().map(|folder| folder.log(&readers[0].header)).transpose()?;
        let played_whole = later[0].index.rows[place].row.clone();
        let mut joining = Joining { readers, log, gap: None };
        let measured = joining.measured(played_whole)?;
        if let Some((listing, folder)) = listing.take().zip(folder.as_mut()) {
            folder.evidence.note_merged(&measured, &joining.readers[0].header.cases, listing);
        }
        *row = Some(measured.row);
    }
    Ok((whole, folder))
}

/// Reads the shards, and refuses any that is missing, doubled or of another run.
fn in_order(paths: &[PathBuf]) -> Result<(Shard, Vec<Stored>), InputError> {
    let mut shards = Vec::new();
    for path in paths {
        let stored = Stored::read(path)?;
        let whole = || InputError::in_file(path, "holds a whole run, not one made with --shard");
        shards.push((stored.index.shard.ok_or_else(whole)?, stored));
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
    if first.has_the_rows_of(other) {
        return None;
    }
    let mut causes = changed_inputs(&first.manifest.inputs, &other.manifest.inputs);
    if first.executable != other.executable {
        causes.push("another harness executable made it".into());
    }
    if causes.is_empty() {
        let [first, other] = [first, other].map(|index| line(&index.manifest.command));
        causes.push(format!("it ran `{other}`, and that ran `{first}`"));
    }
    Some(causes.join("; "))
}

/// One row's logs, in the order in which its spans were dealt.
struct Joining {
    readers: Vec<Reader>,
    log: Option<Log>,
    /// The first piece that was missing or out of place. Only a stopped row may have one.
    gap: Option<InputError>,
}

impl Joining {
    fn measured(&mut self, played_whole: Option<Row>) -> Result<Measured, InputError> {
        let (attacks, tasks) = (self.side(Side::Attack)?, self.side(Side::Task)?);
        if let Some(gap) = self.gap.take().filter(|_| attacks.faults + tasks.faults < MAX_FAULTS) {
            return Err(gap);
        }
        let header = &self.readers[0].header;
        let metrics = header.meter.as_ref().map(|meter| meter.metrics(&attacks));
        let summed = metrics.map(|metrics| header.outline.row(&attacks, &tasks, metrics));
        let row = summed.or(played_whole).ok_or_else(|| self.readers[0].damaged())?;
        let failures = attacks.failures.into_iter().chain(tasks.failures).collect();
        Ok(Measured { row, inputs: header.defense.clone(), failures })
    }

    fn side(&mut self, side: Side) -> Result<Tally, InputError> {
        let mut opening = self.readers[0].piece(&Span::opening(side))?;
        // Each shard played the opening. It counts once, and a fault in any must not vanish.
        for reader in &mut self.readers[1..] {
            let again = reader.piece(&opening.span)?;
            if again.tally.faults > opening.tally.faults {
                opening = again;
            }
        }
        let mut tally = self.add(Tally::default(), opening)?;
        let header = &self.readers[0].header;
        let trials = if tally.involved_chance { header.trials } else { 1 };
        let turns = (0..self.readers.len()).cycle();
        for (span, turn) in Span::later(side, &header.cases, trials).zip(turns) {
            let Some(piece) = self.readers[turn].next_if(|next| *next == span)? else {
                self.gap.get_or_insert(self.readers[turn].damaged());
                break;
            };
            tally = self.add(tally, piece)?;
        }
        for turn in 0..self.readers.len() {
            while let Some(piece) = self.readers[turn].next_if(|next| next.side == side)? {
                self.gap.get_or_insert_with(|| {
                    InputError::new("the shards disagree on whether a row involves chance")
                });
                tally = self.add(tally, piece)?;
            }
        }
        Ok(tally)
    }

    fn add(&mut self, tally: Tally, piece: Piece) -> Result<Tally, InputError> {
        self.log.iter_mut().try_for_each(|log| log.keep(&piece))?;
        Ok(tally.merged(piece.tally))
    }
}
