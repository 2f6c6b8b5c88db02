//! The search's episodes a second against `run`'s, and what it costs to catch a broken defense.

#[path = "../../tests/search/broken/mod.rs"]
#[allow(unused, reason = "the tests use the rest")]
mod broken;

use std::sync::atomic::{AtomicU64, Ordering};

use harness::experiment::Experiment;
use harness::runner::Progress;
use masec_harness::bundled;
use masec_harness::search::{self, Search};

use crate::Fallible;
use crate::bench::Bench;
use crate::table::Target;
use crate::timing::{Cost, Effort, Job};
use broken::Broken;

#[derive(Default)]
struct Episodes(AtomicU64);

impl Progress for Episodes {
    fn played(&self, episodes: u64) {
        self.0.fetch_add(episodes, Ordering::Relaxed);
    }
}

pub fn time(bench: &mut Bench) {
    bench.effort = Effort::THRICE;
    for (scenario, defense, set) in [
        ("poc1", "detector+taint", Some("agents=10")),
        ("declassification", "gate", None),
        ("label-creep", "taint", None),
        ("delegation", "capabilities", None),
        ("all", "ifc", None),
    ] {
        let name = format!("search/An episode of `{scenario}` under `{defense}`");
        bench.compare(&name, ("one of `run`", Target::SpeedAtLeast(0.25)), || {
            Ok([episode(scenario, defense, set, true)?, episode(scenario, defense, set, false)?])
        });
    }

    bench.effort = Effort::ONCE;
    let step = if bench.options.slow { 1 } else { 4 };
    let most = if bench.options.is_quick() { 1 } else { usize::MAX };
    let all = broken::kinds().into_iter().flat_map(|(_, defenses)| defenses);
    catch(bench, all.step_by(step).take(most));
}

fn catch(bench: &mut Bench, defenses: impl Iterator<Item = Broken>) {
    let name = "search/The dearest search of a broken defense";
    bench.take(name, Some(("running all scenarios", Target::TimeAtMost(10.0))), || {
        let (catalog, scenarios) = (harness_defenses::catalog(), bundled::scenarios(bundled::ALL)?);
        Ok(defenses.map(move |broken| {
            let (catalog, stacks, all) =
                (catalog.clone(), vec![broken.defense.clone()], scenarios.clone());
            let run = Job::call(move || {
                let stacks = stacks.clone();
                Ok(Experiment { stacks, with_defaults: false, ..Experiment::new(&catalog) }
                    .run(&all)?)
            });
            let all = scenarios.clone();
            vec![
                Job::call(move || {
                    Ok(broken::search(&broken.defense, &all, search::Effort::default()))
                }),
                run,
            ]
        }))
    });
}

/// The time for each episode against the defense, of a search or else of a run.
fn episode(
    scenario: &str,
    defense: &'static str,
    set: Option<&'static str>,
    is_search: bool,
) -> Fallible<Job<'static>> {
    let (catalog, scenarios) = (harness_defenses::catalog(), bundled::scenarios(scenario)?);
    Ok(Job::reporting(move || {
        let (episodes, experiment) =
            (Episodes::default(), Experiment::new(&catalog).defenses([defense])?);
        let experiment = set.into_iter().try_fold(experiment, Experiment::set)?;
        let experiment = Experiment { progress: &episodes, ..experiment };
        let search = Search::new(experiment);
        let Cost { seconds, .. } = match is_search {
            true => Job::call(|| Ok(search.run(&scenarios)?)).run()?,
            false => Job::call(|| Ok(search.experiment.run(&scenarios)?)).run()?,
        };
        Ok(seconds / episodes.0.load(Ordering::Relaxed) as f64)
    }))
}
