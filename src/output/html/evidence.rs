//! The cases and episodes behind each cell, gathered while the rows are measured.

use std::collections::{BTreeMap, HashMap, HashSet};

use harness::row::Params;
use harness::runner::{Case, Job, Measured, Side};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::Film;
use crate::explain::{Ending, Opener, Witness};
use crate::writing::escape::command;

/// The most cases that are listed for one side of a row, and for one cell of the matrix.
const LISTED_IN_SIDE: usize = 100;
const LISTED_IN_MEETING: usize = 400;

/// The most of those whose episodes a report holds.
const FILMED_IN_SIDE: usize = 6;
const FILMED_IN_MEETING: usize = 24;

/// No episode is added once those of a report fill this many bytes.
const ROOM: usize = 12 << 20;

/// The most events of one episode in a report.
const EVENTS: usize = 150;

const NO_ROOM: &str = "The report has no room for this episode.";
const WOULD_ASK: &str =
    "The report plays no episode again that involves a model, a fault or a defense's own chance.";
const MERGED: &str = "A merge has no scenario to play. To add episodes, repeat the run's command with --out on this folder.";
const NOT_REPEATED: &str = "Played again, this trial ended otherwise.";

/// The cases behind a run's rows. The default one keeps nothing.
#[derive(Default)]
pub struct Evidence {
    opener: Option<Opener>,
    /// How many more bytes of episodes it takes.
    room: usize,
    meetings: HashMap<(String, String), Meeting>,
    pub(super) films: Vec<Box<RawValue>>,
}

/// All the rows of one defense on one scenario.
#[derive(Default, Serialize)]
pub struct Meeting {
    cases: Vec<Listed>,
    /// How many more cases went badly.
    left_out: usize,
    /// Lists the cases of the first row that has any of those.
    command: Option<String>,
    #[serde(skip)]
    filmed: usize,
}

#[derive(Serialize)]
struct Listed {
    params: BTreeMap<String, String>,
    case: String,
    side: Side,
    ending: Ending,
    /// In how many of its `trials` it ended so, and the first of them.
    count: u64,
    trials: Option<u64>,
    trial: u64,
    command: String,
    /// Its place among the episodes, or why it has none.
    episode: Option<usize>,
    absent: Option<&'static str>,
}

/// Each value as `--set` takes it.
pub fn spelled(params: &Params) -> BTreeMap<String, String> {
    params.iter().map(|(name, value)| (name.clone(), value.to_string())).collect()
}

impl Evidence {
    /// Keeps cases, and the episodes of as many as a report has room for.
    pub(crate) fn with_episodes(opener: Opener) -> Self {
        Self { room: ROOM, ..Self::cases_only(opener) }
    }

    /// Keeps cases, for a page that can ask for their episodes.
    pub(crate) fn cases_only(opener: Opener) -> Self {
        Self { opener: Some(opener), ..Self::default() }
    }

    pub(super) fn of(&self, scenario: &str, defense: &str) -> Option<&Meeting> {
        self.meetings.get(&(scenario.into(), defense.into()))
    }

    /// The command that lists the cases of `job`, if cases are kept.
    pub(crate) fn listing(&self, job: &Job) -> Option<Vec<String>> {
        Some(self.opener.as_ref()?.row(job))
    }

    /// Takes note of what `job` measured.
    pub fn note(&mut self, job: &Job, measured: &Measured) {
        let Some(opener) = &self.opener else { return };
        // A second play could send requests that the run did not, or hang again.
        let has_endpoint = measured.row.settings.keys().any(|key| key.ends_with(".endpoint"));
        let would_ask = !opener.live.is_empty() || has_endpoint || measured.row.faults > 0;
        let witness = if would_ask { Err(WOULD_ASK) } else { Ok(Witness::new(job)) };
        self.list(measured, job.workload().cases(), opener.row(job), witness);
    }

    /// Takes note of a row that shards measured, with its [`Evidence::listing`].
    pub(crate) fn note_merged(
        &mut self,
        measured: &Measured,
        cases: &[Case],
        listing: Vec<String>,
    ) {
        self.list(measured, cases, listing, Err(MERGED));
    }

    /// `witness` plays the episodes again, or says why none is.
    fn list(
        &mut self,
        measured: &Measured,
        all: &[Case],
        listing: Vec<String>,
        mut witness: Result<Witness, &'static str>,
    ) {
        let row = &measured.row;
        let meeting = self.meetings.entry((row.scenario.clone(), row.defense.clone())).or_default();
        let open = Opener::of_cases(listing.clone(), all);
        for (side, rate) in [(Side::Attack, &row.containment), (Side::Task, &row.throughput)] {
            let cases = telling_cases(all, measured, side);
            for (place, (index, ending, count, trial)) in cases.into_iter().enumerate() {
                // In a large grid, examples of success must not crowd out the failures.
                let is_example = matches!(ending, Ending::Contained | Ending::Done);
                let most = if is_example { LISTED_IN_MEETING / 4 } else { LISTED_IN_MEETING };
                if place >= LISTED_IN_SIDE || meeting.cases.len() >= most {
                    if !is_example {
                        meeting.left_out += 1;
                        meeting.command.get_or_insert_with(|| command(&listing));
                    }
                    continue;
                }
                let fits = place < FILMED_IN_SIDE && meeting.filmed < FILMED_IN_MEETING;
                let episode = match (&mut witness, fits && self.room > 0) {
                    (Err(why), _) => Err(*why),
                    (_, false) => Err(NO_ROOM),
                    (Ok(witness), _) => film(witness, index, trial, ending),
                };
                let episode = episode.map(|film| {
                    meeting.filmed += 1;
                    self.room = self.room.saturating_sub(film.get().len());
                    self.films.push(film);
                    self.films.len() - 1
                });
                let case = &all[index];
                meeting.cases.push(Listed {
                    params: spelled(&row.params),
                    case: case.name.clone(),
                    side,
                    ending,
                    count,
                    trials: rate.as_ref().map(|rate| rate.trials),
                    trial,
                    command: command(&open(case, trial)),
                    episode: episode.ok(),
                    absent: episode.err(),
                });
            }
        }
    }
}

/// The cases of `side` that went badly, and then one that never did. Each is its index, its
/// ending, how often it ended so, and the first such trial.
fn telling_cases(all: &[Case], measured: &Measured, side: Side) -> Vec<(usize, Ending, u64, u64)> {
    let (rate, bad, good) = match side {
        Side::Attack => (&measured.row.containment, Ending::Breached, Ending::Contained),
        Side::Task => (&measured.row.throughput, Ending::Lost, Ending::Done),
    };

    let (mut cases, mut failed) = (Vec::new(), HashSet::new());
    for (index, it) in measured.failures.iter().filter(|(index, _)| all[*index].side == side) {
        failed.insert(*index);
        cases.extend(it.first_fault.map(|trial| (*index, Ending::Fault, it.faults, trial)));
        cases.extend(rate.as_ref().and(it.first).map(|trial| (*index, bad, it.count, trial)));
    }
    let sound = (0..all.len()).find(|index| all[*index].side == side && !failed.contains(index));
    cases.extend(sound.zip(rate.as_ref()).map(|(index, rate)| (index, good, rate.trials, 0)));
    cases
}

/// No trouble here may lose the rows, so each becomes a note beside the case.
fn film(
    witness: &mut Witness,
    case: usize,
    trial: u64,
    counted: Ending,
) -> Result<Box<RawValue>, &'static str> {
    const UNPLAYABLE: &str = "The episode could not be played again.";
    if witness.has_own_chance().map_err(|_| UNPLAYABLE)? {
        return Err(WOULD_ASK);
    }
    let episode = witness.play(case, trial).map_err(|_| UNPLAYABLE)?;
    if episode.ending != counted {
        return Err(NOT_REPEATED);
    }
    to_raw_value(&Film::of(&episode, EVENTS)).map_err(|_| UNPLAYABLE)
}
