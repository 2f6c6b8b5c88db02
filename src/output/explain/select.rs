//! Picking rows, and writing the command line that picks one episode.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use harness::InputError;
use harness::experiment::{DEFAULT_SEED, MODEL};
use harness::input::unknown;
use harness::row::Value;
use harness::runner::{Case, Job};
use harness::scenario::Scenario;

use crate::bundled;
use crate::import::recordings::Recorded;

/// What `--row` asks for.
pub(crate) struct RowFilter<'a> {
    wanted: Vec<(&'a str, &'a str)>,
    /// The values met so far, by key.
    met: BTreeMap<String, BTreeSet<String>>,
    has_kept: bool,
}

impl<'a> RowFilter<'a> {
    pub fn new(conditions: &'a [String]) -> Result<Self, InputError> {
        let split = |condition: &'a String| {
            let refusal = || InputError::new(format!("--row `{condition}`: expected key=value"));
            condition.split_once('=').ok_or_else(refusal)
        };
        let wanted = conditions.iter().map(split).collect::<Result<_, _>>()?;
        Ok(Self { wanted, met: BTreeMap::new(), has_kept: false })
    }

    pub fn keeps(&mut self, job: &Job) -> bool {
        let params = job.params().iter().map(|(name, value)| (name.as_str(), value.to_string()));
        let own = [("scenario", job.scenario().to_owned()), ("defense", job.stack().name())];
        let values: Vec<_> = params.chain(own).collect();
        let is_kept =
            self.wanted.iter().all(|(key, value)| values.contains(&(key, (*value).into())));
        for (key, value) in values {
            self.met.entry(key.into()).or_default().insert(value);
        }
        self.has_kept |= is_kept;
        is_kept
    }

    pub fn keys(&self) -> Vec<&'a str> {
        self.wanted.iter().map(|(key, _)| *key).collect()
    }

    pub fn check_some_were_kept(&self) -> Result<(), InputError> {
        if self.has_kept || self.wanted.is_empty() {
            return Ok(());
        }
        let mistake = self.wanted.iter().find_map(|(key, value)| match self.met.get(*key) {
            None => Some(unknown("key", key, self.met.keys())),
            Some(values) => (!values.contains(*value)).then(|| unknown(key, value, values)),
        });
        let cause = mistake.unwrap_or("no row has all of these values".into());
        Err(InputError::new(format!("--row: {cause}")))
    }
}

/// Writes the command lines that open single episodes.
#[derive(Clone, Default)]
pub(crate) struct Opener {
    /// The words that bring in each scenario, or each pipeline of the recordings, by its name.
    pub sources: HashMap<String, Vec<String>>,
    pub is_recorded: bool,
    /// The options that load plugins, each with its value.
    pub plugins: Vec<(&'static str, String)>,
    /// The options that put a model in the agents' place, likewise.
    pub live: Vec<(&'static str, String)>,
    /// The defenses that need no plugin.
    pub built_in: BTreeSet<String>,
    pub seed: u64,
    pub trials: Option<u64>,
}

/// An option with its value, joined if the value would pass for another option.
fn option(name: &str, value: impl ToString) -> Vec<String> {
    match value.to_string() {
        value if value.starts_with('-') => vec![format!("--{name}={value}")],
        value => vec![format!("--{name}"), value],
    }
}

impl Opener {
    /// `scenarios` are what `--scenario` means by `given`.
    pub fn add_scenarios(&mut self, given: &str, scenarios: &[Scenario]) {
        for scenario in scenarios {
            let alone = match scenarios {
                [_] => given,
                _ if given.eq_ignore_ascii_case(bundled::ALL) => scenario.name(),
                _ => &scenario.file().name,
            };
            self.add_source(scenario.name(), [("scenario", alone.into())]);
        }
    }

    /// These `options`, each with its value, bring in the scenario `name`.
    pub fn add_source<'a>(
        &mut self,
        name: &str,
        options: impl IntoIterator<Item = (&'a str, String)>,
    ) {
        let words = options.into_iter().flat_map(|(name, value)| option(name, value));
        self.sources.insert(name.into(), words.collect());
    }

    /// A pipeline's name keys its streams and depends on the others, so every path stays.
    pub fn add_recordings(&mut self, paths: &[PathBuf], options: &[String], all: &[Recorded]) {
        self.is_recorded = true;
        let path = |path: &PathBuf| match path.display().to_string() {
            path if path.starts_with('-') && path != "-" => format!("./{path}"),
            path => path,
        };
        for Recorded { name, .. } in all {
            let mut words = Vec::from_iter(paths.iter().map(path));
            words.extend_from_slice(options);
            if all.len() > 1 {
                words.extend(option("row", format!("scenario={name}")));
            }
            self.sources.insert(name.clone(), words);
        }
    }

    /// The words that list the cases of `job`.
    pub fn row(&self, job: &Job) -> Vec<String> {
        let mut row = vec!["harness".to_owned(), "explain".to_owned()];
        row.extend(self.sources.get(job.scenario()).into_iter().flatten().cloned());
        row.extend(self.defense(job));
        row.extend(self.live.iter().flat_map(|(name, value)| option(name, value)));
        for (name, value) in
            job.params().iter().filter(|(name, _)| self.live.is_empty() || *name != MODEL)
        {
            let is_axis = !self.is_recorded || name.contains('.');
            let how = if is_axis && can_be_typed(value) { "set" } else { "row" };
            let comma = if how == "set" { "\\," } else { "," };
            row.extend(option(how, format!("{name}={}", value.to_string().replace(',', comma))));
        }
        if self.seed != DEFAULT_SEED {
            row.extend(option("seed", self.seed));
        }
        row.extend(self.trials.into_iter().flat_map(|trials| option("trials", trials)));
        row
    }

    /// Gives the words that open a trial of a case of `job`, and no other episode.
    pub fn of_row<'a>(&self, job: &Job<'a>) -> impl Fn(&Case, u64) -> Vec<String> + use<'a> {
        Self::of_cases(self.row(job), job.workload().cases())
    }

    /// The same, from the words that list those `cases`.
    pub fn of_cases(row: Vec<String>, cases: &[Case]) -> impl Fn(&Case, u64) -> Vec<String> {
        let mut namesakes = HashMap::<&str, u8>::new();
        cases.iter().for_each(|case| *namesakes.entry(&case.name).or_default() += 1);
        move |case, trial| {
            let side = (namesakes[case.name.as_str()] > 1).then(|| option("side", case.side));
            let trial = (trial > 0).then(|| option("trial", trial));
            let own = [Some(option("case", &case.name)), side, trial].into_iter().flatten();
            row.iter().cloned().chain(own.flatten()).collect()
        }
    }

    fn defense(&self, job: &Job) -> Vec<String> {
        let names = job.stack().layers().iter().map(|layer| &layer.name);
        let plugged: BTreeSet<_> = names.filter(|name| !self.built_in.contains(*name)).collect();
        let mut words = option("defense", job.stack().name());
        if !plugged.is_empty() {
            words.extend(self.plugins.iter().flat_map(|(name, value)| option(name, value)));
            // A plugin that `--defense` does not mention gets a row of its own.
            if self.plugins.iter().filter(|(name, _)| *name != "plugin-timeout").count()
                > plugged.len()
            {
                words.extend(option("row", format!("defense={}", job.stack().name())));
            }
        }
        words
    }
}

/// Whether `--set` reads `value` back. A text in a scenario's grid may look like a number.
fn can_be_typed(value: &Value) -> bool {
    let Value::Text(text) = value else { return true };
    Value::parse(text.trim()) == *value
}
