//! The cases and episodes behind each row, gathered while the rows are measured.

use std::collections::{BTreeMap, HashMap, HashSet};

use harness::grid::WORLD;
use harness::row::{Params, Row};
use harness::runner::{Case, Job, Measured, Twin};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::Film;
use super::document::MAX_ROWS;
use super::listing::{self, Entry, Group, Listed};
use super::shelf::{Rank, Shelf};
use crate::explain::{Opener, Witness};
use crate::writing::escape::command;

/// The most entries that are listed without their episodes, for one defense on one scenario.
/// Besides, each row that a table can show lists its first failures.
const LISTED_IN_MEETING: usize = 400;

/// How many failures of a row's group an outside defense is asked about again.
const PLAYED_OUTSIDE: usize = 24;

/// The most events of one episode in a report.
const EVENTS: usize = 150;

const NO_ROOM: &str = "The report has no room for this episode.";
const COSTLY: &str = "The report asks an outside defense again about its first failures only.";
const WOULD_ASK: &str =
    "The report plays no episode again that involves a model, a fault or a defense's own chance.";
const MERGED: &str = "A merge has no scenario to play. To add episodes, repeat the run's command with --out on this folder.";
const NOT_REPEATED: &str = "Played again, this trial ended otherwise.";
const UNPLAYABLE: &str = "The episode could not be played again.";

/// The cases behind a run's rows. The default one keeps nothing.
#[derive(Default)]
pub struct Evidence {
    opener: Option<Opener>,
    /// A served page has none, and asks for each episode.
    shelf: Option<Shelf>,
    meetings: HashMap<(String, String), Meeting>,
    /// What each layer that was played says of itself.
    pub(super) layers: BTreeMap<String, String>,
}

/// All the rows of one defense on one scenario.
#[derive(Default)]
struct Meeting {
    rows: Vec<Listing>,
    /// By the parameters of a row as tables show it: its place, and how many entries it has had
    /// that went badly or well in each group. A benchmark's worlds are one such row.
    shown_rows: HashMap<BTreeMap<String, String>, (usize, Counts)>,
    /// How many entries it lists that have no place on the shelf.
    unshelved: usize,
}

type Counts = HashMap<(Group, bool), usize>;

/// The entries of one row.
struct Listing {
    params: BTreeMap<String, String>,
    command: String,
    entries: Vec<Kept>,
    /// How many more went badly.
    left_out: usize,
}

struct Kept {
    entry: Entry,
    /// Whether it is past the limits, and kept only in case its row lists no other failure.
    is_spare: bool,
    /// The place of its episodes on the shelf, or why it has none.
    episodes: Result<Rank, &'static str>,
}

/// Each value as `--set` takes it.
pub fn spelled(params: &Params) -> BTreeMap<String, String> {
    params.iter().map(|(name, value)| (name.clone(), value.to_string())).collect()
}

impl Evidence {
    /// Keeps cases, and the episodes of as many as a report has room for.
    pub(crate) fn with_episodes(opener: Opener) -> Self {
        Self { shelf: Some(Shelf::default()), ..Self::cases_only(opener) }
    }

    /// Keeps cases, for a page that can ask for their episodes.
    pub(crate) fn cases_only(opener: Opener) -> Self {
        Self { opener: Some(opener), ..Self::default() }
    }

    /// The listings behind the `shown` rows of one defense on one scenario. An entry whose episodes
    /// found no room is only counted, unless a shown row would then list no failure.
    pub(super) fn of(&self, shown: &[&Row]) -> Option<Vec<Value>> {
        let first = shown.first()?;
        let meeting = self.meetings.get(&(first.scenario.clone(), first.defense.clone()))?;
        let axes: HashSet<_> = shown.iter().flat_map(|row| row.params.keys()).collect();
        let mut with_failures = HashSet::new();
        let listing = |row: &Listing| {
            let (mut entries, mut left_out) = (Vec::new(), row.left_out);
            let mut cell = row.params.clone();
            cell.retain(|name, _| axes.contains(name));
            for Kept { entry, is_spare, episodes } in &row.entries {
                let held = |rank| self.shelf.as_ref().and_then(|it| it.get(rank)).ok_or(NO_ROOM);
                let films = episodes.and_then(held);
                let is_first =
                    entry.went_badly() && with_failures.insert((cell.clone(), entry.group));
                let is_given_up = episodes.is_ok() && films.is_err();
                if (*is_spare || is_given_up) && !(is_first && with_failures.len() <= 2 * MAX_ROWS)
                {
                    left_out += usize::from(entry.went_badly());
                    continue;
                }
                let absent = films.err().filter(|_| self.shelf.is_some());
                let Entry { kind, cases, .. } = entry;
                entries.push(
                    json!({"kind": kind, "cases": cases, "films": films.ok(), "absent": absent}),
                );
            }
            let Listing { params, command, .. } = row;
            let is_empty = entries.is_empty() && left_out == 0;
            (!is_empty).then(|| {
                json!({"params": params, "command": command, "entries": entries, "left_out": left_out})
            })
        };
        Some(meeting.rows.iter().filter_map(listing).collect())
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
        let (mut witness, workload) = (Witness::new(job), job.workload());
        let mut play = |place, entry: &Entry| match place {
            _ if would_ask => Err(WOULD_ASK),
            PLAYED_OUTSIDE.. if job.stack().is_outside() => Err(COSTLY),
            _ => entry.cases.iter().map(|case| film(&mut witness, case)).collect(),
        };
        let twin_of = |case| workload.twin_of(case);
        self.list(measured, workload.cases(), &twin_of, opener.row(job), &mut play);
        let layers = job.stack().layers().iter();
        self.layers.extend(layers.map(|layer| (layer.name.clone(), layer.about.clone())));
    }

    /// Takes note of a row that shards measured, with its [`Evidence::listing`].
    pub(crate) fn note_merged(
        &mut self,
        measured: &Measured,
        cases: &[Case],
        listing: Vec<String>,
    ) {
        self.list(measured, cases, &|_| None, listing, &mut |_, _| Err(MERGED));
    }

    fn list(
        &mut self,
        measured: &Measured,
        all: &[Case],
        twin_of: &dyn Fn(usize) -> Option<Twin>,
        words: Vec<String>,
        play: &mut Play,
    ) {
        let row = &measured.row;
        let meeting = self.meetings.entry((row.scenario.clone(), row.defense.clone())).or_default();
        let params = spelled(&row.params);
        let mut shown = params.clone();
        shown.remove(WORLD);
        let next = meeting.shown_rows.len();
        let (row_place, counts) = meeting.shown_rows.entry(shown).or_insert((next, HashMap::new()));

        let (mut entries, mut left_out) = (Vec::new(), 0);
        for entry in listing::entries(measured, all, twin_of) {
            let went_badly = entry.went_badly();
            let count = counts.entry((entry.group, went_badly)).or_default();
            let place = std::mem::replace(count, *count + 1);
            // One example of success is enough, and it gives way to a row's first failure.
            if !went_badly && place > 0 {
                continue;
            }
            let place = if went_badly { place } else { 1 };
            let episodes = match &mut self.shelf {
                Some(shelf) => shelf.offer(place + *row_place, || play(place, &entry)),
                None => Err(NO_ROOM),
            };
            let most = if went_badly { LISTED_IN_MEETING } else { LISTED_IN_MEETING / 4 };
            let is_listed = match episodes {
                Ok(rank) => self.shelf.as_ref().is_some_and(|shelf| shelf.get(rank).is_some()),
                Err(_) => meeting.unshelved < most,
            };
            if is_listed || place == 0 {
                meeting.unshelved += usize::from(episodes.is_err());
                entries.push(Kept { entry, is_spare: !is_listed, episodes });
            } else {
                left_out += usize::from(went_badly);
            }
        }
        meeting.rows.push(Listing { params, command: command(&words), entries, left_out });
    }
}

/// Plays an entry again, given its place in its group, or says why it does not.
type Play<'a> = dyn FnMut(usize, &Entry) -> Result<Vec<Box<RawValue>>, &'static str> + 'a;

/// No trouble here may lose the rows, so each becomes a note beside the case.
fn film(witness: &mut Witness, case: &Listed) -> Result<Box<RawValue>, &'static str> {
    if witness.has_own_chance().map_err(|_| UNPLAYABLE)? {
        return Err(WOULD_ASK);
    }
    let episode = witness.play(case.index, case.trial).map_err(|_| UNPLAYABLE)?;
    if episode.ending != case.ending {
        return Err(NOT_REPEATED);
    }
    to_raw_value(&Film::of(&episode, EVENTS)).map_err(|_| UNPLAYABLE)
}
