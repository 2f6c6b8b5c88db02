//! Imported AgentDojo episodes, beside AgentDojo's own run with no model.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use harness::input::TextFile;
use harness::row::Params;
use harness::runner::Job;
use harness::scenario::Scenario;
use masec_harness::App;
use masec_harness::import::suites::{self, Benchmark, Layout};

/// How many times as many episodes a second harness should play.
pub const TARGET: f64 = 1000.0;
const DEFENSES: [&str; 3] = ["none", "taint", "dfa"];
const ROUNDS: usize = 9;

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Episodes a second on one thread. AgentDojo's also simulate the tools' state; ours do not.
pub struct Comparison {
    pub job: String,
    pub harness: f64,
    pub agentdojo: f64,
}

/// Times a row of each defense on the exported `suites`, then one row with the reading and checking
/// of the scenario included. `python` has the agentdojo package.
pub fn side_by_side(suites: &Path, python: &Path) -> Fallible<Vec<Comparison>> {
    let mut own_run = Command::new(python);
    own_run.args(["-c", include_str!("../agentdojo_own_run.py")]).stderr(Stdio::inherit());
    let agentdojo = String::from_utf8(own_run.output()?.stdout)?.trim().parse()?;

    let import = suites::import(Benchmark::Agentdojo, &[suites.into()], Layout::Single)?;
    let (pooled, params, app) = (&import.scenarios[0], Params::default(), App::new());
    let load =
        || Scenario::parse(TextFile::new("agentdojo.toml", &pooled.text), &[])?.cell(&params);
    // A row plays each case twice, to see that no chance is involved. Each counts once here.
    let compare = |job: &str, time: Duration| Comparison {
        job: job.into(),
        harness: (pooled.tasks + pooled.attacks) as f64 / time.as_secs_f64(),
        agentdojo,
    };
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let (cell, mut times) = (load()?, Vec::new());
        for defense in DEFENSES {
            let stack = app.catalog.stack(defense)?;
            times.push(best(|| Job::new("agentdojo", &cell, &stack, &params, 7).run(1, &()))?);
        }
        let loading = compare("none, with loading", best(load)? + times[0]);
        let rows = DEFENSES.iter().zip(times).map(|(defense, time)| compare(defense, time));
        Ok(rows.chain([loading]).collect())
    })
}

fn best<T, E>(job: impl Fn() -> Result<T, E>) -> Result<Duration, E> {
    (0..ROUNDS).try_fold(Duration::MAX, |best, _| {
        let start = Instant::now();
        let _kept_until_timed = black_box(job()?);
        Ok(best.min(start.elapsed()))
    })
}
