//! `results/figures.toml`: the commands behind each figure, and the rows that they leave.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use harness::InputError;
use harness::input::{TextFile, unknown};
use harness::row::{FORMAT, Results, SCORING};
use serde::Deserialize;
use toml::Spanned;

use super::{Commands, FIGURES, ROWS, read};
use crate::writing::escape;
use crate::writing::files::is_plain;

/// The placeholder for a folder that is empty when a figure starts and removed when it ends.
const SCRATCH: &str = "tmp";

/// The absolute path that each placeholder stands for.
type Places = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Listing {
    format: Spanned<u32>,
    figures: BTreeMap<Spanned<String>, Listed>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Listed {
    #[serde(default)]
    prepare: Vec<Spanned<String>>,
    commands: Vec<Spanned<String>>,
}

pub struct Figure {
    pub name: String,
    prepare: Vec<Line>,
    commands: Vec<Line>,
}

/// A command line, with its placeholders still in it.
struct Line {
    args: Vec<String>,
    /// Where it is written, for an error about it.
    place: InputError,
}

/// The figures of the project at `root`.
pub fn listed(root: &Path) -> Result<Vec<Figure>, InputError> {
    if !root.join(FIGURES).exists() {
        let cause = "not found; run `report` in the folder that holds `results`";
        return Err(InputError::in_file(FIGURES, cause));
    }
    let file = read(root, FIGURES)?;
    let listing: Listing = file.parse_toml()?;
    if *listing.format.get_ref() != 1 {
        return Err(file.error(listing.format.span(), "this version reads `format = 1`"));
    }
    let line = |text: &Spanned<String>| {
        let place = file.error(text.span(), "a command needs words, and closed quotes");
        match shlex::split(text.get_ref()).filter(|args| !args.is_empty()) {
            Some(args) => Ok(Line { args, place }),
            None => Err(place),
        }
    };
    let lines = |texts: &[Spanned<String>]| texts.iter().map(line).collect::<Result<_, _>>();
    let figure = |(name, listed): (&Spanned<String>, &Listed)| {
        if !is_plain(name.get_ref()) {
            return Err(file.error(name.span(), "name a figure with a-z, 0-9 and `-`"));
        }
        if listed.commands.is_empty() {
            return Err(file.error(name.span(), "a figure needs a command"));
        }
        let (prepare, commands) = (lines(&listed.prepare)?, lines(&listed.commands)?);
        Ok(Figure { name: name.get_ref().clone(), prepare, commands })
    };
    listing.figures.iter().map(figure).collect()
}

/// Checks that some figure wants each input, and that it exists.
pub fn located(
    figures: &[Figure],
    inputs: &BTreeMap<String, PathBuf>,
) -> Result<Places, InputError> {
    let wanted: Vec<_> = figures.iter().flat_map(|one| one.lacking(&Places::new())).collect();
    let locate = |(name, path): (&String, &PathBuf)| match wanted.contains(name) {
        true => Ok((name.clone(), absolute(path)?)),
        false => Err(InputError::new(unknown("input", name, &wanted))),
    };
    inputs.iter().map(locate).collect()
}

impl Figure {
    /// Where the rows of its command at `index` are stored.
    pub fn path(&self, index: usize) -> String {
        match index {
            0 => format!("{ROWS}/{}.json", self.name),
            _ => format!("{ROWS}/{}.{}.json", self.name, index + 1),
        }
    }

    /// The inputs that it names and `given` does not hold.
    pub fn lacking(&self, given: &Places) -> Vec<String> {
        let args = self.prepare.iter().chain(&self.commands).flat_map(|line| &line.args);
        let opened = args.flat_map(|arg| arg.split('{').skip(1));
        let names = opened.filter_map(|rest| Some(rest.split_once('}')?.0));
        let lacking =
            names.filter(|name| is_plain(name) && *name != SCRATCH && !given.contains_key(*name));
        BTreeSet::from_iter(lacking).into_iter().map(String::from).collect()
    }

    /// The results of each command, with no trace of this machine.
    pub fn run(
        &self,
        inputs: &Places,
        commands: &dyn Commands,
    ) -> Result<Vec<Results>, InputError> {
        let scratch = tempfile::tempdir().map_err(InputError::new)?;
        let mut places = inputs.clone();
        let named = self.lacking(&Places::new());
        places.retain(|name, _| named.contains(name));
        places.insert(SCRATCH.into(), absolute(scratch.path())?);
        for line in &self.prepare {
            commands.prepare(&line.filled(&places)).map_err(|error| line.error(error))?;
        }
        let run = |line: &Line| {
            let results =
                commands.results(&line.filled(&places)).map_err(|error| line.error(error))?;
            let mut results =
                without_paths(&results, &places).map_err(|error| line.error(error))?;
            results.manifest.command = line.recorded();
            results.manifest.inputs.extend(self.preparation().map(|hash| ("prepare".into(), hash)));
            Ok(results)
        };
        self.commands.iter().map(run).collect()
    }

    /// A digest of the preparing commands, by which stored rows show that those have changed.
    fn preparation(&self) -> Option<String> {
        let lines: Vec<_> = self.prepare.iter().map(|line| line.args.join("\0")).collect();
        (!lines.is_empty()).then(|| TextFile::new("", lines.join("\n")).sha256())
    }

    /// The stored results of each command, which cannot be run without these `options`.
    pub fn stored(&self, root: &Path, options: &str) -> Result<Vec<Results>, InputError> {
        let load = |(index, line): (usize, &Line)| {
            let path = self.path(index);
            let unusable = |why: String| line.error(format!("{path}: {why}; give {options}"));
            let file = read(root, &path).map_err(|error| unusable(error.cause))?;
            let results: Results =
                serde_json::from_str(&file.text).map_err(|error| unusable(error.to_string()))?;
            if results.format != FORMAT {
                return Err(unusable(format!("its format is not {FORMAT}")));
            }
            let prepared = results.manifest.inputs.get("prepare").cloned();
            if results.manifest.command != line.recorded() || prepared != self.preparation() {
                return Err(unusable("its rows come from another command".into()));
            }
            Ok(results)
        };
        self.commands.iter().enumerate().map(load).collect()
    }

    /// The rows of all its commands. A row that two of them yield must be the same, and counts once.
    pub fn combined(&self, runs: Vec<Results>) -> Result<Results, InputError> {
        let mut all = Results { rows: Vec::new(), ..runs[0].clone() };
        let mut seen = HashMap::new();
        for (mut run, line) in runs.into_iter().zip(&self.commands) {
            warn_of_other_scoring(&mut run);
            for (scenario, notes) in run.scenarios {
                all.scenarios.entry(scenario).or_insert(notes.clone()).add(notes);
            }
            for row in run.rows {
                let key = format!("{:?}", (&row.scenario, &row.params, &row.defense));
                match all.rows.get(*seen.entry(key).or_insert(all.rows.len())) {
                    None => all.rows.push(row),
                    Some(earlier) if *earlier == row => {}
                    Some(_) => {
                        return Err(line.error(format!(
                            "`{}` on `{}` has two different rows for one cell; use two figures",
                            row.defense, row.scenario
                        )));
                    }
                }
            }
        }
        Ok(all)
    }
}

impl Line {
    /// As a manifest gives it.
    fn recorded(&self) -> Vec<String> {
        [&["harness".to_owned()], &self.args[..]].concat()
    }

    fn filled(&self, places: &Places) -> Vec<String> {
        let fill = |arg: &String| {
            places
                .iter()
                .fold(arg.clone(), |arg, (name, path)| arg.replace(&placeholder(name), path))
        };
        self.args.iter().map(fill).collect()
    }

    fn error(&self, cause: impl ToString) -> InputError {
        InputError { cause: cause.to_string(), ..self.place.clone() }
    }
}

/// Stored rows may be older than the rules that the figures beside them were scored by.
fn warn_of_other_scoring(run: &mut Results) {
    let scoring = run.manifest.scoring;
    if scoring == SCORING {
        return;
    }
    let warning = format!("Scored by version {scoring} of the rules, which are now at {SCORING}.");
    for scenario in BTreeSet::from_iter(run.rows.iter().map(|row| &row.scenario)) {
        run.scenarios.entry(scenario.clone()).or_default().warnings.push(warning.clone());
    }
}

fn placeholder(name: &str) -> String {
    format!("{{{name}}}")
}

/// Commands get absolute paths, which can be told from other text in their results.
fn absolute(path: &Path) -> Result<String, InputError> {
    let full = path.canonicalize().map_err(|error| InputError::in_file(path, error))?;
    full.to_str()
        .map(String::from)
        .ok_or_else(|| InputError::in_file(path, "its name is not UTF-8"))
}

/// `results` with each path, wherever it occurs, turned back into its placeholder.
fn without_paths(results: &Results, places: &Places) -> serde_json::Result<Results> {
    let mut json = serde_json::to_string(results)?;
    let mut places = Vec::from_iter(places);
    // One input may lie inside another.
    places.sort_by_key(|(_, path)| std::cmp::Reverse(path.len()));
    for (name, path) in places {
        let quoted = serde_json::to_string(path)?;
        json = json.replace(&quoted[1..quoted.len() - 1], &placeholder(name));
    }
    serde_json::from_str(&json)
}

/// The result format with one row on each line, which keeps files and their diffs small.
pub fn to_store(results: &Results) -> Result<String, InputError> {
    let store = || -> serde_json::Result<String> {
        let Results { format, manifest, scenarios, rows } = results;
        let rows: Vec<_> = rows.iter().map(serde_json::to_string).collect::<Result<_, _>>()?;
        Ok(format!(
            "{{\"format\":{format},\n\"manifest\":{},\n\"scenarios\":{},\n\"rows\":[\n{}\n]}}\n",
            serde_json::to_string(manifest)?,
            serde_json::to_string(scenarios)?,
            rows.join(",\n")
        ))
    };
    store().map(|json| escape::json(&json)).map_err(InputError::new)
}
