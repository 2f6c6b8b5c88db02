//! Trains the layers and picks their thresholds on some honest tasks, then measures them on the
//! others and on the attacks. No attack has a say in what is fitted.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use harness::catalog::{Blueprint, Stack};
use harness::chance::{EpisodeKey, Key};
use harness::experiment::Experiment;
use harness::grid::Grid;
use harness::row::{Notes, Params, Results, Row, Value};
use harness::runner::{Case, Job, Side, Workload};
use harness::stage::Fault;
use harness::{InputError, Settings};
use harness_defenses::counterfactual::Counterfactual;
use harness_defenses::drift::Drift;
use harness_defenses::layered::{FITTABLE, Fitted, Layer, Member, threshold_for};
use harness_defenses::trajectory::{Model, Models, Trajectory};
use rayon::prelude::*;

use super::observer::observing;
use super::split::{Subset, shuffled_groups};
use super::{members, settings};
use crate::writing::number::{counted, percent};

const TRAJECTORY: &str = "trajectory";
const MODEL: &str = "trajectory.model";
/// A model is less surprised by what it was trained on, so its threshold comes from this many
/// others, each of which judges the tasks that it was not shown.
const FOLDS: usize = 4;

/// A scenario's cell, or a recording.
pub struct Source<'a> {
    /// What its rows give as their scenario.
    pub name: String,
    /// What tells it from others of that name.
    pub params: Params,
    /// What a reader of its rows must know.
    pub notes: Notes,
    /// Its cases.
    pub workload: Box<dyn Workload + 'a>,
}

/// Why nothing was fitted.
#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    /// The input was bad.
    #[error(transparent)]
    Input(#[from] InputError),
    /// A layer could not judge an honest task.
    #[error(transparent)]
    Fault(#[from] Box<Fault>),
}

/// What the layers saw of one honest task.
struct Episode {
    group: String,
    /// The tools of each agent in each session.
    sequences: Vec<Vec<String>>,
    /// Each layer's highest measure.
    measures: BTreeMap<String, f64>,
}

/// Fits the defenses of `experiment` so that each flags at most `false_alarms` of the honest tasks.
/// It measures them on `held_out` or, if that is empty, on a seeded half of the tasks of `sources`.
pub fn fit(
    experiment: &Experiment,
    false_alarms: f64,
    sources: &[Source],
    held_out: &[Source],
) -> Result<(Arc<Fitted>, Results), Unfit> {
    let (names, params) = (fittable(experiment)?, settings(&experiment.set)?);
    let key = Key::from_seed(experiment.seed).child("fit");
    let mut groups = shuffled_groups(sources.iter().flat_map(|it| it.workload.cases()), key);
    let needed = if held_out.is_empty() { 4 } else { 2 };
    if groups.len() < needed {
        let cause = format!(
            "fitting needs honest tasks in {needed} or more clusters, and these have {}",
            groups.len()
        );
        return Err(InputError::new(cause).into());
    }
    groups.truncate(if held_out.is_empty() { groups.len() / 2 } else { groups.len() });
    let folds: HashMap<_, _> = groups.iter().copied().zip((0..FOLDS).cycle()).collect();
    let is_development = |case: &Case| case.side == Side::Task && folds.contains_key(case.group());

    let mut layers = Vec::new();
    for name in names.iter().filter(|name| **name != TRAJECTORY) {
        layers.extend(members(name, &params)?.into_iter().flatten());
    }
    let episodes = observe(layers, sources, &is_development, experiment.seed)?;
    let mut fitted = Fitted::default();
    let development =
        sources.iter().flat_map(|it| it.workload.cases()).filter(|it| is_development(it));
    fitted.trained_on = Some(development.map(Case::group_digest).collect());
    for &name in &names {
        if name == TRAJECTORY {
            train(&wanted_models(&params)?, &episodes, &folds, false_alarms, key, &mut fitted)?;
        } else if episodes.iter().any(|episode| episode.measures.contains_key(name)) {
            let measures = episodes.iter().map(|it| it.measures.get(name).copied().unwrap_or(0.0));
            let threshold = threshold_for(false_alarms, &measures.collect::<Vec<_>>());
            fitted.thresholds.insert(name.into(), threshold);
        } else {
            let cause = format!("no honest task gives `{name}` anything to judge");
            return Err(InputError::new(cause).into());
        }
    }

    let fitted = Arc::new(fitted);
    let experiment = with_fitted(experiment, &names, params, &fitted)?;
    let mut results = experiment.no_results();
    for source in if held_out.is_empty() { sources } else { held_out } {
        let is_held_out = |case: &Case| !(held_out.is_empty() && is_development(case));
        let cases = Subset::of(source.workload.as_ref(), is_held_out);
        let shared = cases.cases().iter().filter(|case| is_development(case)).count();
        let mut notes = source.notes.clone();
        notes.limits.extend(limits(false_alarms, episodes.len(), shared));
        let first = results.rows.len();
        experiment.run_workload(&source.name, &source.params, notes, &cases, &mut results)?;
        if let Some(models) = &fitted.trajectory {
            let is_honest = |case: &Case| case.side == Side::Task && is_held_out(case);
            let honest =
                observe(Vec::new(), std::slice::from_ref(source), &is_honest, experiment.seed)?;
            results.rows[first..].iter_mut().for_each(|row| add_surprise(row, models, &honest));
        }
    }
    Ok((fitted, results))
}

fn fittable<'a>(experiment: &'a Experiment) -> Result<Vec<&'a str>, InputError> {
    let layers = experiment.stacks.iter().flat_map(Stack::layers);
    let mut names: Vec<_> = layers.map(|layer| layer.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    if let Some(name) = names.iter().find(|name| !FITTABLE.contains(name)) {
        let cause = format!("`{name}` has nothing to fit; these have: {}", FITTABLE.join(", "));
        return Err(InputError::new(cause));
    }
    let is_fits_own = |name: &&str| name.ends_with(".threshold") || name.ends_with(".fitted");
    match experiment.set.axes().map(|(name, _)| name).find(is_fits_own) {
        Some(name) => Err(InputError::new(format!("`{name}` is what fitting finds; leave it out"))),
        None => Ok(names),
    }
}

/// Plays the cases once with nothing denied. A task that recurs unchanged counts once.
fn observe(
    layers: Vec<Member>,
    sources: &[Source],
    is_wanted: &dyn Fn(&Case) -> bool,
    seed: u64,
) -> Result<Vec<Episode>, Box<Fault>> {
    let ((observer, observed), no_stack) = (observing(layers), Stack::new(Vec::new()));
    let mut stage = harness::stage::Stage::new(Default::default());
    stage.add_layer(Box::new(observer));
    let (mut episodes, mut seen) = (Vec::new(), HashSet::new());
    for Source { name, params, workload, .. } in sources {
        let job = Job::new(name, workload.as_ref(), &no_stack, params, seed);
        let mut player = workload.player();
        for (index, case) in workload.cases().iter().enumerate().filter(|(_, it)| is_wanted(it)) {
            let key = EpisodeKey { case: job.case_key(case.side, &case.name), trial: 0 };
            job.play_episode(player.as_mut(), &mut stage, index, key, &mut Vec::new())?;
            let (mut calls, mut measures) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
            for event in observed.try_iter() {
                if let Some((caller, tool)) = event.step {
                    calls.entry(caller).or_default().push(tool);
                }
                for finding in event.findings {
                    if let Some(measure) = finding.reading.and_then(|reading| reading.measure) {
                        let highest = measures.entry(finding.layer).or_insert(measure);
                        *highest = measure.max(*highest);
                    }
                }
            }
            let sequences: Vec<_> = calls.into_values().collect();
            if seen.insert(format!("{case:?} {sequences:?} {measures:?}")) {
                episodes.push(Episode { group: case.group().into(), sequences, measures });
            }
        }
    }
    Ok(episodes)
}

/// The one that the settings name, or else both.
fn wanted_models(params: &Params) -> Result<Vec<Model>, InputError> {
    if !params.contains_key(MODEL) {
        return Ok(Model::ALL.map(|(_, model)| model).into());
    }
    Ok(vec![Settings::from_params(TRAJECTORY, params).choice("model", &Model::ALL, "")?])
}

fn train(
    wanted: &[Model],
    episodes: &[Episode],
    folds: &HashMap<&str, usize>,
    false_alarms: f64,
    key: Key,
    fitted: &mut Fitted,
) -> Result<(), InputError> {
    if episodes.iter().all(|episode| episode.sequences.is_empty()) {
        return Err(InputError::new(
            "no honest task calls a tool, so `trajectory` has nothing to learn",
        ));
    }
    let fold_of = |episode: &Episode| folds[episode.group.as_str()];
    let trained_without = |fold| {
        let shown = episodes.iter().filter(|episode| fold_of(episode) != fold);
        let sequences: Vec<_> = shown.flat_map(|it| &it.sequences).map(Vec::as_slice).collect();
        Models::train(wanted, &sequences, key)
    };
    // No episode is in the last fold, so its models are shown all.
    let mut models: Vec<_> =
        (0..=FOLDS.min(folds.len())).into_par_iter().map(trained_without).collect();
    for &model in wanted {
        // The saved models have a say too, or a routine that never varies could land just above.
        let highest = |episode: &Episode| {
            let judges = [&models[fold_of(episode)], &models[models.len() - 1]];
            judges.into_iter().flat_map(|it| surprises(it, model, episode)).fold(0.0, f64::max)
        };
        let threshold =
            threshold_for(false_alarms, &episodes.iter().map(highest).collect::<Vec<_>>());
        fitted.thresholds.insert(model.threshold_key().into(), threshold);
    }
    fitted.trajectory = models.pop();
    Ok(())
}

fn surprises(models: &Models, model: Model, episode: &Episode) -> impl Iterator<Item = f64> {
    episode.sequences.iter().flat_map(move |sequence| models.surprises(model, sequence))
}

/// How well the row's model foretells honest calls, which no threshold affects.
fn add_surprise(row: &mut Row, models: &Models, honest: &[Episode]) {
    let named = Model::ALL
        .iter()
        .find(|(name, _)| row.settings.get(MODEL).is_some_and(|it| it.eq_ignore_ascii_case(name)));
    let Some(&(_, model)) = named else { return };
    let all: Vec<_> = honest.iter().flat_map(|episode| surprises(models, model, episode)).collect();
    if !all.is_empty() {
        row.metrics.insert("surprise_per_call".into(), all.iter().sum::<f64>() / all.len() as f64);
    }
}

/// The experiment with each layer alone and fitted, and `trajectory` beside its baseline.
fn with_fitted<'a>(
    experiment: &Experiment<'a>,
    names: &[&str],
    params: Params,
    fitted: &Arc<Fitted>,
) -> Result<Experiment<'a>, InputError> {
    fn adopting<L: Layer + Default + 'static>(fitted: &Arc<Fitted>) -> Blueprint {
        let fitted = fitted.clone();
        Blueprint::new(move || {
            let mut layer = L::default();
            layer.adopt(&fitted);
            layer
        })
    }
    let all = [adopting::<Counterfactual>, adopting::<Drift>, adopting::<Trajectory>]
        .map(|it| it(fitted));
    let stacks = all.into_iter().filter(|it| names.contains(&it.name.as_str())).map(Stack::from);
    let mut set = Grid::default();
    if names.contains(&TRAJECTORY) {
        set.set(MODEL, Model::ALL.map(|(name, _)| Value::Text(name.into())).into())?;
    }
    params.into_iter().try_for_each(|(name, value)| set.set(&name, vec![value]))?;
    Ok(Experiment { stacks: stacks.collect(), set, ..experiment.clone() })
}

fn limits(false_alarms: f64, fitted_on: usize, shared: usize) -> Vec<String> {
    let (wanted, tasks) = (percent(false_alarms), counted(fitted_on as u64, "honest task"));
    let mut limits = vec![format!(
        "Fitted for {wanted}% false alarms on {tasks}. The rows count the held-out tasks and every attack."
    )];
    if false_alarms * ((fitted_on + 1) as f64) < 1.0 {
        limits.push(
            "Those are too few to promise that rate: each threshold is their highest measure."
                .into(),
        );
    }
    if shared > 0 {
        limits.push(format!(
            "Held-out tasks that share a name or cluster with one that was fitted on, and may flatter: {shared}."
        ));
    }
    limits
}
