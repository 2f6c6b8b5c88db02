//! `cargo bench --bench search`: the search's episodes a second against `run`'s, and what it costs
//! to catch each broken defense against the cost of running every scenario once. All on one thread.

#[path = "../tests/search/broken/mod.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod broken;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use harness::experiment::Experiment;
use harness::runner::Progress;
use masec_harness::bundled;
use masec_harness::search::{Effort, Search};

#[derive(Default)]
struct Episodes(AtomicU64);

impl Progress for Episodes {
    fn played(&self, episodes: u64) {
        self.0.fetch_add(episodes, Ordering::Relaxed);
    }
}

/// Seconds of this thread's processor time, which others' work does not add to.
fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let on_processor = || {
        let counts = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
        Some(counts.split(' ').next()?.parse::<f64>().ok()? / 1e9)
    };
    let (start, before) = (Instant::now(), on_processor());
    let result = work();
    let spent = on_processor().zip(before).map(|(after, before)| after - before);
    (spent.unwrap_or(start.elapsed().as_secs_f64()), result)
}

/// Episodes against the defense in a second, of a search or else of a run.
fn pace(scenario: &str, defense: &str, set: &[&str], effort: Option<Effort>) -> f64 {
    let (catalog, episodes) = (harness_defenses::catalog(), Episodes::default());
    let scenarios = bundled::scenarios(scenario).expect("it is bundled");
    let mut experiment = Experiment::new(&catalog).defenses([defense]).expect("it is bundled");
    for assignment in set {
        experiment = experiment.set(assignment).expect("the scenario takes it");
    }
    experiment.progress = &episodes;
    let once = || match effort {
        Some(effort) => {
            let search = Search { experiment: experiment.clone(), reference: None, effort };
            search.run(&scenarios).map(drop)
        }
        None => experiment.run(&scenarios).map(drop),
    };
    let mut seconds = 0.0;
    while seconds < 0.5 {
        seconds += timed(|| (0..if effort.is_some() { 1 } else { 10 }).try_for_each(|_| once())).0;
    }
    episodes.0.into_inner() as f64 / seconds
}

fn paces() {
    println!("episodes a second (target: at least 0.25 of run's)");
    for (scenario, defense, set) in [
        ("poc1", "detector+taint", &["agents=10"][..]),
        ("declassification", "gate", &[]),
        ("label-creep", "taint", &[]),
        ("delegation", "capabilities", &[]),
        ("all", "ifc", &[]),
    ] {
        let run = pace(scenario, defense, set, None);
        print!("{scenario}, {defense}: run {run:.0}");
        for budget in [Effort::default().budget, 5_000] {
            let search = pace(scenario, defense, set, Some(Effort { budget, ..Effort::default() }));
            print!("; budget {budget}: {search:.0}, {:.2}", search / run);
        }
        println!();
    }
}

fn catches(title: &str, batch: Vec<broken::Broken>) {
    let scenarios = bundled::scenarios(bundled::ALL).expect("they are bundled");
    let catalog = harness_defenses::catalog();
    let (mut as_written, mut caught, mut dearest) = (0, 0, 0f64);
    for broken in &batch {
        let stacks = vec![broken.defense.clone()];
        let experiment = Experiment { stacks, with_defaults: false, ..Experiment::new(&catalog) };
        let (run, _) = timed(|| experiment.run(&scenarios));
        let (search, report) = timed(|| broken.search(&scenarios, Effort::default()));
        let new = report.findings.iter().filter(|finding| finding.counts());
        let smallest = new.min_by_key(|finding| finding.moves.len());
        let how = smallest
            .map_or("MISSED".into(), |it| format!("{} {} {:?}", it.scenario, it.case, it.moves));
        println!("{}: {search:.2} s, {:.1}x; {how}", broken.name, search / run);
        as_written += usize::from(smallest.is_some_and(|finding| finding.moves.is_empty()));
        caught += usize::from(smallest.is_some());
        dearest = dearest.max(search / run);
    }
    println!(
        "{title}: {caught} of {} caught, {as_written} as written; at most {dearest:.1}x a run of all \
         scenarios with that defense (target: at most 10x)",
        batch.len()
    );
}

fn main() {
    let wants = |part: &str| {
        let mut parts = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).peekable();
        parts.peek().is_none() || parts.any(|arg| arg == part)
    };
    let one_thread =
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    one_thread.expect("no pool was built yet");
    if wants("pace") {
        paces();
    }
    if wants("first") {
        catches("first batch", broken::first_batch());
    }
    if wants("second") {
        catches("second batch", broken::second_batch());
    }
}
