//! `harness fit`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use harness::InputError;
use harness::experiment::Experiment;
use harness::row::Results;
use harness::scenario::Scenario;
use harness_defenses::layered::Fitted;

use super::options::{Measuring, Output, Scenarios};
use super::recordings::Reading;
use super::{Status, warn};
use crate::App;
use crate::firewall::fit::{Source, Unfit, fit};

/// What `--out` gets beside the results.
const FILE: &str = "fitted.json";

#[derive(clap::Args)]
#[command(mut_arg("defense", |it| it.value_name("a,b").help("The layers to fit: counterfactual, drift or trajectory [default: trajectory]")))]
#[command(mut_arg("set", |it| it.help("Pin an axis or a layer's setting (agents=10, drift.encoder=DIR); only an axis takes a list")))]
#[command(mut_arg("out", |it| it.help("Also write fitted.json, JSON, CSV, charts and an HTML report to this folder")))]
// No plugin has anything to fit.
#[command(mut_arg("plugin", |it| it.hide(true)), mut_arg("exec", |it| it.hide(true)))]
#[command(mut_arg("plugin_timeout", |it| it.hide(true)))]
pub struct Fit {
    /// Fit on the honest tasks of this scenario, file or folder; may be repeated
    #[arg(long, short, value_name = "NAME|FILE|DIR", required_unless_present = "paths")]
    scenario: Vec<String>,
    /// Fit on the honest runs among these recordings, as `replay` reads them; may be repeated
    #[arg(id = "paths", long = "recorded", value_name = "PATH")]
    recorded: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// Fit on every task, and measure on these scenarios [default: a seeded half of the tasks]
    #[arg(long, value_name = "NAME|FILE|DIR")]
    held_out: Vec<String>,
    /// The share of honest tasks that each layer may flag
    #[arg(long, default_value = "0.05", value_name = "RATE", value_parser = rate)]
    false_alarms: f64,
    #[command(flatten)]
    measuring: Measuring,
    #[command(flatten)]
    output: Output,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let rate = text.parse().ok().filter(|rate| (0.0..1.0).contains(rate));
    rate.ok_or("give a share from 0 to below 1, such as 0.05")
}

impl Fit {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        let (fitted, results) = match self.fit(app)? {
            Ok(both) => both,
            Err(Unfit::Input(error)) => return Err(error),
            Err(Unfit::Fault(fault)) => {
                warn(&format!("fault: {fault}"));
                return Ok(Status::Fault);
            }
        };
        let status = self.output.show(results)?;
        match &self.output.out {
            Some(folder) => {
                let json = serde_json::to_vec(&*fitted).map_err(InputError::new)?;
                crate::writing::files::write_atomically(&folder.join(FILE), &json)?;
                let path = folder.join(FILE).display().to_string();
                warn(&format!("wrote {path}; load it with --set DEFENSE.fitted={path}"));
            }
            None => warn(&format!("nothing was saved; --out DIR writes DIR/{FILE}")),
        }
        Ok(status)
    }

    pub fn results(&self, app: &App) -> Result<Results, InputError> {
        self.fit(app)?.map(|(_, results)| results).map_err(InputError::new)
    }

    fn fit(&self, app: &App) -> Result<Result<(Arc<Fitted>, Results), Unfit>, InputError> {
        let load = |names: &[String]| Scenarios::named(names).load(self.measuring.choosing.seed);
        let (scenarios, held_out) = (load(&self.scenario)?, load(&self.held_out)?);
        self.measuring.with_experiment(app, |mut experiment| {
            if std::mem::take(&mut experiment.with_defaults) {
                experiment = experiment.defenses(["trajectory"])?;
            }
            let mut inputs = BTreeMap::new();
            let held_out = cells(&experiment, &held_out, &mut inputs)?;
            let mut sources = cells(&experiment, &scenarios, &mut inputs)?;
            if !self.recorded.is_empty() {
                sources.extend(self.recordings(&mut inputs)?);
            }
            Ok(fit(&experiment, self.false_alarms, &sources, &held_out).map(
                |(fitted, mut results)| {
                    results.manifest.inputs.extend(inputs);
                    (fitted, results)
                },
            ))
        })
    }

    fn recordings(&self, inputs: &mut Inputs) -> Result<Vec<Source<'static>>, InputError> {
        let loaded = self.reading.load(&self.recorded)?;
        inputs.extend(loaded.inputs);
        let mut sources = Vec::new();
        for recorded in loaded.recorded {
            sources.extend(recorded.cells.into_iter().map(|cell| Source {
                name: recorded.name.clone(),
                params: cell.params,
                notes: recorded.notes.clone(),
                workload: Box::new(cell.workload),
            }));
        }
        Ok(sources)
    }
}

/// The SHA-256 of each file read, by its name.
type Inputs = BTreeMap<String, String>;

/// Each cell of each scenario, once for all the settings in its grid.
fn cells<'a>(
    experiment: &Experiment,
    scenarios: &'a [Scenario],
    inputs: &mut Inputs,
) -> Result<Vec<Source<'a>>, InputError> {
    let mut sources = Vec::new();
    if scenarios.is_empty() {
        return Ok(sources);
    }
    for (scenario, (grid, _)) in scenarios.iter().zip(experiment.layouts(scenarios)?) {
        let first = sources.len();
        for mut params in grid.cells() {
            params.retain(|name, _| !name.contains('.'));
            if sources[first..].iter().all(|source| source.params != params) {
                let cell = scenario.cell(&params)?;
                inputs.extend(cell.inputs().clone());
                let (name, notes) = (scenario.name().into(), scenario.notes());
                sources.push(Source { name, params, notes, workload: Box::new(cell) });
            }
        }
    }
    Ok(sources)
}
