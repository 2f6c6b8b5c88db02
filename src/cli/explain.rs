//! `harness explain`

use std::collections::BTreeSet;
use std::path::PathBuf;

use harness::InputError;
use harness::experiment::{Experiment, Visitor};
use harness::input::unknown;
use harness::row::Results;
use harness::runner::{Job, Side};

use super::options::{Material, Measuring, Pooling, Scenarios};
use super::recordings::{Reading, add_default_defenses};
use super::{Status, print};
use crate::App;
use crate::explain::{self, Breakdown, Detail, Episode, Explanation, Opener, RowFilter};

/// The most episodes that are played without `--all`. Each is held in full.
const MAX_EPISODES: usize = 200;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true).args(["scenario", "paths"]))]
#[command(mut_group("Reading", |options| options.conflicts_with("scenario")))]
#[command(mut_group("Material", |options| options.conflicts_with("paths")))]
#[command(mut_arg("pool", |pool| pool.conflicts_with_all(["paths", "case"])))]
pub struct Explain {
    /// A bundled scenario, `all` of them, a file or a folder; may be repeated
    #[arg(long, short, value_name = "NAME|FILE|DIR")]
    scenario: Vec<String>,
    /// Recorded runs and traces, as for `replay`
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    material: Material,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    measuring: Measuring,
    #[command(flatten)]
    pooling: Pooling,
    /// Keep only the rows with this scenario, defense or parameter (attack=direct); may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    row: Vec<String>,
    /// Show an episode of this attack or task, event by event
    #[arg(long, value_name = "NAME")]
    case: Option<String>,
    /// Which is meant, where an attack and a task share a name
    #[arg(long, value_name = "attack|task", requires = "case")]
    side: Option<Side>,
    /// Which trial of the case, counted from 0
    #[arg(long, value_name = "N", default_value_t = 0, requires = "case")]
    trial: u64,
    /// Leave nothing out of long lists, episodes and texts
    #[arg(long)]
    all: bool,
    /// How to print the explanation
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Also write the JSON, and a graph of each episode, to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace different files of those names in that folder
    #[arg(long, requires = "out")]
    overwrite: bool,
    #[command(flatten)]
    live: super::live::Live,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    /// For the terminal
    #[default]
    #[value(alias = "table")]
    Text,
    /// One object, with nothing left out
    Json,
    /// The graph of one episode
    Svg,
}

impl Explain {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        if self.format == Format::Svg && self.case.is_none() {
            return Err(InputError::new("a graph shows one episode; name its --case"));
        }
        let mut explanation =
            self.measuring.with_experiment(app, |experiment| self.explain(app, experiment))?;
        explanation.manifest.command = super::output::command_line();
        let detail = if self.all { Detail::All } else { Detail::Brief };
        let printed = self.render(&explanation, detail).and_then(|text| print(&text));
        if let Some(folder) = &self.out {
            explanation.write_folder(folder, detail, self.overwrite)?;
        }
        printed?;
        let faults = explanation.faults();
        Ok(super::output::status_of_faults(
            faults.iter().map(|(scenario, fault)| (*scenario, fault)),
        ))
    }

    fn render(&self, explanation: &Explanation, detail: Detail) -> Result<String, InputError> {
        match (self.format, &explanation.episodes[..]) {
            (Format::Text, _) => Ok(explain::text::render(explanation, detail)),
            (Format::Json, _) => explanation.json(),
            (Format::Svg, [episode]) => Ok(explain::graph::svg(episode, detail)),
            (Format::Svg, all) => Err(InputError::new(format!(
                "a graph shows one episode, and {} match; pick one with --defense, --set, --row \
                 or --side, or draw each with --out DIR",
                all.len()
            ))),
        }
    }

    fn explain(&self, app: &App, mut experiment: Experiment) -> Result<Explanation, InputError> {
        experiment.pool = if self.case.is_some() { Some(Vec::new()) } else { self.pooling.axes() };
        experiment.model = self.live.model()?;
        let mut opener = self.opener(app);
        let source = self.load(&mut experiment, &mut opener)?;
        let mut filter = RowFilter::new(&self.row)?;
        let (mut parts, mut episodes, mut names) = (Vec::new(), Vec::new(), BTreeSet::new());
        let mut inputs = Vec::new();
        let visitor: &mut Visitor = &mut |job, trials| {
            if !filter.keeps(job) {
                return Ok(None);
            }
            if let Some(name) = &self.case {
                let found = self.episodes(job, trials, name, &mut names)?;
                if !found.is_empty() {
                    inputs.extend(job.stack().configured(job.params())?.1.inputs);
                }
                episodes.extend(found);
                if episodes.len() > MAX_EPISODES && !self.all {
                    return Err(InputError::new(format!(
                        "more than {MAX_EPISODES} rows have this case; pick some with --defense, --set or --row, or add --all"
                    )));
                }
                return Ok(None);
            }
            let measured = job.run(trials, experiment.progress)?;
            parts.push(Breakdown::of(job, &measured, opener.of_row(job))?);
            Ok(Some(measured))
        };
        let Results { mut manifest, scenarios, rows, .. } = source.visit(&experiment, visitor)?;
        filter.check_some_were_kept()?;
        if let Some(name) = self.case.as_ref().filter(|_| episodes.is_empty()) {
            return Err(InputError::new(unknown(
                self.side.map_or("case", Side::word),
                name,
                names,
            )));
        }
        manifest.inputs.extend(inputs);
        let rows = Breakdown::pooled(rows, parts, &filter.keys());
        Ok(Explanation { format: explain::FORMAT, manifest, scenarios, rows, episodes })
    }

    /// The episodes of the case `name` in one row. The names of the others go to `others`.
    fn episodes(
        &self,
        job: &Job,
        trials: u64,
        name: &str,
        others: &mut BTreeSet<String>,
    ) -> Result<Vec<Episode>, InputError> {
        let cases = job.workload().cases().iter().enumerate();
        let mut episodes = Vec::new();
        for (index, case) in
            cases.filter(|(_, case)| self.side.is_none_or(|side| side == case.side))
        {
            if case.name != name {
                others.insert(case.name.clone());
            } else if self.trial < trials {
                episodes.push(Episode::play(job, index, self.trial)?);
            } else {
                return Err(InputError::new(format!(
                    "trial {} is not among the row's {trials}, which are counted from 0; raise --trials",
                    self.trial
                )));
            }
        }
        Ok(episodes)
    }

    fn opener(&self, app: &App) -> Opener {
        Opener {
            live: self.live.options(),
            ..self.measuring.choosing.opener(app, self.measuring.trials)
        }
    }

    /// Reads the scenarios or the recordings, and tells `opener` how each is named.
    fn load(&self, experiment: &mut Experiment, opener: &mut Opener) -> Result<Source, InputError> {
        if self.paths.is_empty() {
            let (scenario, material) = (self.scenario.clone(), self.material.clone());
            return Scenarios { scenario, material }.load_for(opener).map(Source::Scenarios);
        }
        add_default_defenses(experiment)?;
        let loaded = self.reading.load(&self.paths)?;
        opener.add_recordings(&self.paths, &self.reading.words(), &loaded.recorded);
        Ok(Source::Recorded(Box::new(loaded)))
    }
}

enum Source {
    Scenarios(Vec<harness::scenario::Scenario>),
    Recorded(Box<super::recordings::Loaded>),
}

impl Source {
    fn visit(&self, experiment: &Experiment, visitor: &mut Visitor) -> Result<Results, InputError> {
        match self {
            Self::Scenarios(scenarios) => experiment.visit(scenarios, visitor),
            Self::Recorded(loaded) => loaded.visit(experiment, visitor),
        }
    }
}
