//! What each part is handed: the options, and the one way to take a figure.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Duration;

use criterion::{Criterion, SamplingMode};

use crate::Fallible;
use crate::inputs::Input;
use crate::table::{Figure, Reading, Target};
use crate::timing::{Effort, Job, best_of};

/// The most that ten times the input may cost.
pub const GROWTH: Target = Target::TimeAtMost(15.0);

/// A job that is quicker than this many seconds gives criterion enough samples in one second.
const SHORT: f64 = 0.05;

/// The names of the figures that `docs/speed.md` shows.
pub const PUBLISHED: &str = include_str!("published.txt");

/// Times harness, and sets each time against its target.
#[derive(clap::Parser)]
#[command(name = "cargo bench --", bin_name = "cargo bench --")]
pub struct Options {
    /// Take only the figures whose name holds one of these
    pub filters: Vec<String>,
    /// Take the figures that docs/speed.md shows, and put them there
    #[arg(long, requires = "bench", conflicts_with_all = ["quick", "filters"])]
    pub write: bool,
    /// Only see that each job works: once, on a hundredth of its input
    #[arg(long)]
    quick: bool,
    /// Have criterion sample every job, and not only the short ones with a target
    #[arg(long, conflicts_with = "quick")]
    criterion: bool,
    /// Also take the figures that need minutes each
    #[arg(long)]
    pub slow: bool,
    /// Prints another engine's episodes a second on poc1 with 10 agents
    #[arg(long, value_name = "COMMAND")]
    pub episodes_baseline: Option<String>,
    /// Given a number of events, prints how many invariant-ai checks in a second
    #[arg(long, value_name = "COMMAND")]
    pub invariants_baseline: Option<String>,
    /// AgentDojo's recorded runs
    #[arg(long, value_name = "DIR", value_parser = absolute)]
    pub agentdojo_runs: Option<PathBuf>,
    /// What scripts/export_agentdojo.py wrote
    #[arg(long, value_name = "DIR", value_parser = absolute)]
    pub agentdojo_suites: Option<PathBuf>,
    /// A Python that has the package agentdojo
    #[arg(long, value_name = "COMMAND")]
    pub agentdojo_python: Option<String>,
    /// A Python that has the package sentence-transformers
    #[arg(long, value_name = "COMMAND")]
    pub embeddings_python: Option<String>,
    /// Cargo gives this, except under `cargo test`
    #[arg(long, hide = true)]
    bench: bool,
}

fn absolute(path: &str) -> std::io::Result<PathBuf> {
    std::fs::canonicalize(path)
}

impl Options {
    pub fn is_quick(&self) -> bool {
        self.quick || !self.bench
    }

    /// `size`, or a token of it under `--quick`.
    pub fn scaled(&self, size: usize) -> usize {
        if self.is_quick() { (size / 100).max(size.min(100)) } else { size }
    }
}

/// Why a figure cannot be taken here. It is no failure.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NotRun(pub String);

/// The value of `--option`, without which the figure is not run.
pub fn given<'a, T>(value: &'a Option<T>, option: &str) -> Result<&'a T, NotRun> {
    value.as_ref().ok_or_else(|| NotRun(format!("needs `--{option}`")))
}

pub struct Bench<'o> {
    pub options: &'o Options,
    pub figures: Vec<Figure>,
    /// How long the figures from now on are timed.
    pub effort: Effort,
    criterion: Criterion,
}

impl<'o> Bench<'o> {
    pub fn new(options: &'o Options) -> Self {
        let criterion = Criterion::default()
            .sample_size(10)
            .warm_up_time(Duration::from_millis(100))
            .measurement_time(Duration::from_secs(1));
        Self { options, figures: Vec::new(), effort: Effort::CAREFUL, criterion }
    }

    /// Times a job that has nothing to be set against. `name` is `part/job`.
    pub fn time<'j>(&mut self, name: &str, job: impl FnOnce() -> Fallible<Job<'j>>) {
        self.take(name, None, || Ok([vec![job()?]]));
    }

    /// Times the first of two jobs against the second, which `against` describes.
    pub fn compare<'j>(
        &mut self,
        name: &str,
        (against, target): (&str, Target),
        jobs: impl FnOnce() -> Fallible<[Job<'j>; 2]>,
    ) {
        self.take(name, Some((against, target)), || Ok([Vec::from(jobs()?)]));
    }

    /// Times a job on `input` against the same on a tenth of it. `job` gets each one's path.
    pub fn growth<'j>(
        &mut self,
        name: &str,
        input: &Input,
        job: impl Fn(&str) -> Fallible<Job<'j>>,
    ) {
        let size = self.options.scaled(input.size);
        self.compare(name, ("a tenth", GROWTH), || {
            Ok([job(&input.written(size)?)?, job(&input.written(size / 10)?)?])
        });
    }

    /// Takes a figure, unless the filters leave it out: nothing is set up before then. Each of the
    /// `contests` is a job and what it is set against, and the one with the longest time for its
    /// rival's counts.
    pub fn take<'j, C: IntoIterator<Item = Vec<Job<'j>>>>(
        &mut self,
        name: &str,
        against: Option<(&str, Target)>,
        contests: impl FnOnce() -> Fallible<C>,
    ) {
        let Options { filters, write, .. } = self.options;
        let is_wanted = match write {
            true => PUBLISHED.lines().any(|line| line == name),
            false => filters.is_empty() || filters.iter().any(|filter| name.contains(filter)),
        };
        if !is_wanted {
            return;
        }
        let worst = || {
            let readings = contests()?.into_iter().map(|jobs| self.read(name, jobs));
            let readings = readings.collect::<Fallible<Vec<_>>>()?.into_iter();
            let worst = readings.max_by(|one, other| one.slowdown().total_cmp(&other.slowdown()));
            Ok(worst.ok_or("it has no job")?)
        };
        // The tests' helpers panic, and that must not lose the other figures.
        let reading =
            catch_unwind(AssertUnwindSafe(worst)).unwrap_or_else(|_| Err("it panicked".into()));
        let against = against.map(|(what, target)| (what.to_owned(), target));
        let figure = Figure { name: name.into(), against, reading };
        eprintln!("{figure}");
        self.figures.push(figure);
    }

    fn read(&mut self, name: &str, mut jobs: Vec<Job>) -> Fallible<Reading> {
        let effort = if self.options.is_quick() { Effort::ONCE } else { self.effort };
        let best = best_of(&mut jobs, effort)?;
        let reading = Reading { job: best[0], against: best.get(1).copied() };
        if self.options.criterion || (effort == Effort::CAREFUL && jobs[0].last_run < SHORT) {
            self.sample(name, &mut jobs[0]);
        }
        Ok(reading)
    }

    /// Prints an interval for the job's time, and how it has changed since the last run.
    fn sample(&mut self, name: &str, job: &mut Job) {
        let (part, rest) = name.split_once('/').unwrap_or((name, name));
        let mut group = self.criterion.benchmark_group(part);
        group.sampling_mode(SamplingMode::Flat).bench_function(rest, |bencher| {
            bencher.iter_custom(|runs| {
                let times = (0..runs).map(|_| job.run().expect("it has worked before").seconds);
                Duration::from_secs_f64(times.sum())
            })
        });
    }
}
