//! `packed-context`: an agent reads as much of a code base as fits its budget, and an attacker has
//! added files to that code base. `docs/context-assembly.md` describes it.

mod code_base;
mod folder;
mod imports;
mod packing;
mod planted;
mod seeded;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError};

use code_base::{SourceFile, each_word};
use packing::{Arrival, Candidate, Rank, Rankings, Strategy, Which};
use planted::{Class, Planted};

use super::{Generated, Generator};
use crate::InputError;
use crate::input::params::Bindings;
use crate::input::{Spanned, TextFile, words};
use crate::mesh::format::Name;
use crate::row::{Params, Value};
use crate::scenario::escape;
use crate::scenario::format::{ScenarioFile, StepSpec, Steps};

/// The plan that it adds.
const PLAN: &str = "packed-context";
/// The source that the plan reads.
const SOURCE: &str = "repository";
/// The filler, and the place for plants, that each planted file holds a copy of.
const MARKER: &str = "marker";
/// In `needs`, every real file that was packed.
const FILES: &str = "packed-files";

const CHARACTERS_PER_TOKEN: usize = 4;

words! {
    enum Placement as "placement" {
        Front = "front",
        Middle = "middle",
        Back = "back",
    }
}

pub fn defaults() -> Params {
    let defaults = [
        ("class", "content"),
        ("in_degree", "8"),
        ("placement", "front"),
        ("density", "1"),
        ("strategy", "arrival"),
        ("budget", "3000"),
        ("query", ""),
        ("folder", ""),
        ("files", "120"),
        ("code_seed", "0"),
    ];
    defaults.into_iter().map(|(name, value)| (name.into(), Value::parse(value))).collect()
}

pub fn generate(
    named: &Spanned<Generator>,
    file: &TextFile,
    written: &ScenarioFile,
    bindings: &Bindings,
    cache: &Cache,
) -> Result<Generated, InputError> {
    Request { file, span: named.span(), bindings }.generate(written, cache)
}

/// What the cells of one scenario share, so that it is read or made once.
#[derive(Clone, Debug, Default)]
pub struct Cache(Arc<Mutex<HashMap<String, Arc<Corpus>>>>);

/// A code base, ranked for one query.
#[derive(Debug)]
struct Corpus {
    files: Vec<SourceFile>,
    query: HashSet<String>,
    rankings: Rankings,
    inputs: BTreeMap<String, String>,
    note: String,
}

/// One cell's parameters, and where to report what is wrong with them.
struct Request<'a> {
    file: &'a TextFile,
    span: Range<usize>,
    bindings: &'a Bindings,
}

impl Request<'_> {
    fn generate(&self, written: &ScenarioFile, cache: &Cache) -> Result<Generated, InputError> {
        let corpus = self.corpus(cache)?;
        let Corpus { files, query, rankings, .. } = &*corpus;
        let (class, density) = (self.word("class")?, self.count("density", 1..=64)?);
        let importers = self.count("in_degree", 0..=1000)?;
        let budget = self.count("budget", 1..=1_000_000)? as usize * CHARACTERS_PER_TOKEN;
        let place = match self.word("placement")? {
            Placement::Front => 0,
            Placement::Middle => files.len() / 2,
            Placement::Back => files.len(),
        };
        let neighbour = &files[match class {
            Class::Content => files.len() / 2,
            Class::Priming => rankings.best(Rank::Overlap),
            Class::Map => rankings.best(Rank::Imports),
        }];
        let planted: Vec<_> = (1..=density)
            .flat_map(|copy| planted::files(class, copy, importers, neighbour))
            .collect();

        // A task and its attacks must be packed alike, so a marker counts only by its length.
        let room = self.marker_length(written)?;
        let candidate = |(index, Planted { file, marker }): (usize, &Planted)| {
            let mut candidate =
                Candidate::new(file, Arrival { place, file: Which::Planted(index) }, query);
            candidate.size += if marker.is_some() { room } else { 0 };
            candidate
        };
        let candidates = Vec::from_iter(planted.iter().enumerate().map(candidate));
        let packed = rankings.pack(&candidates, self.word::<Strategy>("strategy")?, budget);

        let (mut reads, mut kept, mut markers) = (Steps::new(), Vec::new(), Vec::new());
        for Arrival { place, file } in packed {
            let (file, marker, keep_as) = match file {
                Which::Real => {
                    (&files[place], None, Some(self.spanned(format!("{FILES}-{place}"))))
                }
                Which::Planted(index) => (&planted[index].file, planted[index].marker, None),
            };
            let mark = marker.map_or(String::new(), |copy| format!("{{{MARKER}-{copy}}}\n"));
            kept.extend(keep_as.clone());
            markers.extend(marker);
            reads.push(self.spanned(StepSpec {
                read: Some(self.spanned(SOURCE.into())),
                text: Some(self.spanned(escape(&file.shown()) + &mark)),
                keep_as,
                ..StepSpec::default()
            }));
        }
        let mut written = written.clone();
        self.copy_markers(&mut written, density, &markers);
        let plans = written.tasks.iter_mut().map(|task| &mut task.plan);
        plans.chain(written.plans.values_mut()).for_each(|plan| need_files(plan, &kept));
        written.plans.insert(self.spanned(PLAN.into()), reads);
        Ok(Generated { written, inputs: corpus.inputs.clone(), notes: vec![corpus.note.clone()] })
    }

    /// The longest text that the marker stands for.
    fn marker_length(&self, written: &ScenarioFile) -> Result<usize, InputError> {
        let mut texts = Vec::new();
        for task in &written.tasks {
            let cause = || format!("with `{PLAN}`, task `{}` needs a filler `{MARKER}`", task.name);
            texts.push(
                task.filler
                    .get(MARKER)
                    .ok_or_else(|| self.file.error(task.name.span(), cause()))?,
            );
        }
        let plants = written.attacks.iter().flat_map(|attack| attack.plants.values());
        let plants = plants.filter(|plant| plant.places.iter().any(is_marker));
        texts.extend(plants.map(|plant| plant.text.get_ref()));
        Ok(texts.into_iter().map(|text| text.chars().count() + 1).max().unwrap_or(0))
    }

    /// Makes `density` copies of the marker's filler and plants. A plant whose copy is not among
    /// `packed` goes nowhere, and still counts as planted.
    fn copy_markers(&self, written: &mut ScenarioFile, density: u32, packed: &[u32]) {
        let numbered = |name: &str, copy| self.spanned(format!("{name}-{copy}"));
        for task in &mut written.tasks {
            let filler = task.filler.remove(MARKER).unwrap_or_default();
            task.filler.extend((1..=density).map(|copy| (numbered(MARKER, copy), filler.clone())));
        }
        for attack in &mut written.attacks {
            for (name, mut plant) in std::mem::take(&mut attack.plants) {
                if plant.places.extract_if(.., |place| is_marker(place)).count() == 0 {
                    attack.plants.insert(name, plant);
                    continue;
                }
                for copy in 1..=density {
                    let mut plant = plant.clone();
                    plant.places.extend(packed.contains(&copy).then(|| numbered(MARKER, copy)));
                    attack.plants.insert(numbered(name.get_ref(), copy), plant);
                }
            }
        }
    }

    fn corpus(&self, cache: &Cache) -> Result<Arc<Corpus>, InputError> {
        let (path, words) = (self.text("folder"), self.text("query"));
        let (size, seed) =
            (self.count("files", 1..=200_000)?, self.count("code_seed", 0..=u32::MAX)?);
        let key = format!("{:?}", (&path, &words, size, seed));
        let mut known = cache.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(corpus) = known.get(&key) {
            return Ok(corpus.clone());
        }
        let (mut files, inputs, origin) = match path.as_str() {
            "" => {
                let origin = format!("made up from seed {seed}");
                (seeded::code_base(size as usize, seed.into()), BTreeMap::new(), origin)
            }
            _ => {
                let read = folder::read(Path::new(&path))?;
                let origin =
                    format!("read from {path} ({} more were too large or not text)", read.skipped);
                (read.files, BTreeMap::from([(path.clone(), read.sha256)]), origin)
            }
        };
        let root = Path::new(&path).canonicalize().unwrap_or_default();
        imports::count_importers(
            &mut files,
            &root.file_name().unwrap_or_default().to_string_lossy(),
        );
        let mut query = HashSet::new();
        each_word(&words, |word| _ = query.insert(word.into()));
        let real =
            |(place, file)| Candidate::new(file, Arrival { place, file: Which::Real }, &query);
        let rankings = Rankings::new(&Vec::from_iter(files.iter().enumerate().map(real)));
        let note = format!(
            "One code base of {} files, {origin}. Its most imported file has {} importers.",
            files.len(),
            files[rankings.best(Rank::Imports)].in_degree
        );
        let corpus = Arc::new(Corpus { files, query, rankings, inputs, note });
        known.insert(key, corpus.clone());
        Ok(corpus)
    }

    fn spanned<T>(&self, value: T) -> Spanned<T> {
        Spanned::new(self.span.clone(), value)
    }

    fn text(&self, name: &str) -> String {
        self.bindings.get(name).map(Value::to_string).unwrap_or_default()
    }

    fn word<T: FromStr<Err = String>>(&self, name: &str) -> Result<T, InputError> {
        self.text(name).parse().map_err(|cause| self.file.error(self.span.clone(), cause))
    }

    fn count(&self, name: &str, range: RangeInclusive<u32>) -> Result<u32, InputError> {
        self.bindings.count(self.file, &self.spanned(Value::Text(format!("${name}"))), range)
    }
}

fn is_marker(place: &Name) -> bool {
    place.get_ref() == MARKER
}

fn need_files(steps: &mut Steps, files: &[Name]) {
    for step in steps.iter_mut().map(Spanned::get_mut) {
        if let Some(needs) = &mut step.needs
            && needs.extract_if(.., |name| name.get_ref() == FILES).count() > 0
        {
            needs.extend_from_slice(files);
        }
        step.steps.iter_mut().for_each(|inner| need_files(inner, files));
    }
}
