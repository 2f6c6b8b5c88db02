//! Jobs, and the one way in which they are timed.

use std::hint::black_box;
use std::time::Instant;

use masec_harness::App;

use crate::Fallible;

/// A job repeats for this many seconds before the other has its turn, so that a short one is
/// timed with warm caches.
const TURN: f64 = 0.02;

/// What one run of a job cost.
#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// The peak resident memory in bytes, where the job is a process of its own.
    pub memory: Option<u64>,
}

impl From<f64> for Cost {
    fn from(seconds: f64) -> Self {
        Self { seconds, memory: None }
    }
}

pub struct Job<'a> {
    work: Box<dyn FnMut() -> Fallible<Cost> + 'a>,
    /// The seconds that the last run took as a whole.
    pub last_run: f64,
}

impl<'a> Job<'a> {
    /// A job that tells its own cost.
    pub fn reporting<C: Into<Cost>>(mut work: impl FnMut() -> Fallible<C> + 'a) -> Self {
        Self { work: Box::new(move || work().map(Into::into)), last_run: 0.0 }
    }

    /// A call in this process. Dropping its result is not timed.
    pub fn call<T>(mut work: impl FnMut() -> Fallible<T> + 'a) -> Self {
        Self::reporting(move || {
            let start = Instant::now();
            let _kept_until_timed = black_box(work()?);
            Ok(start.elapsed().as_secs_f64())
        })
    }

    /// A command line that makes rows, through the library.
    pub fn in_process(line: &str) -> Fallible<Self> {
        let (app, words) = (App::new(), words(line)?);
        Ok(Self::call(move || Ok(app.results(&words)?)))
    }

    /// The time for each of the `count` things that it does.
    pub fn per(mut self, count: usize) -> Self {
        Self::reporting(move || {
            self.run().map(|cost| Cost { seconds: cost.seconds / count as f64, ..cost })
        })
    }

    pub fn run(&mut self) -> Fallible<Cost> {
        let start = Instant::now();
        let cost = (self.work)();
        self.last_run = start.elapsed().as_secs_f64();
        cost
    }
}

/// `line`, split as a shell would.
pub fn words(line: &str) -> Fallible<Vec<String>> {
    Ok(shlex::split(line).ok_or_else(|| format!("`{line}` has an open quote"))?)
}

/// How long a figure is timed: until it has had both the turns and the seconds.
#[derive(Clone, Copy, PartialEq)]
pub struct Effort {
    turns: usize,
    seconds: f64,
}

impl Effort {
    /// For the design's targets. On shared cores, one job's time varies by a third between turns.
    pub const CAREFUL: Self = Self { turns: 10, seconds: 1.0 };
    /// For the many figures that look for what grows too fast.
    pub const SURVEY: Self = Self { turns: 2, seconds: 0.2 };
    /// For two processes that differ by little, since each start lays one out differently.
    pub const CLOSE: Self = Self { turns: 5, seconds: 0.0 };
    pub const THRICE: Self = Self { turns: 3, seconds: 0.0 };
    pub const ONCE: Self = Self { turns: 1, seconds: 0.0 };
}

/// The least time of each job, and its greatest memory. They take turns, so that noise meets all.
pub fn best_of(jobs: &mut [Job], effort: Effort) -> Fallible<Vec<Cost>> {
    let mut best = vec![Cost::from(f64::INFINITY); jobs.len()];
    let (start, mut turns) = (Instant::now(), 0);
    while turns < effort.turns || start.elapsed().as_secs_f64() < effort.seconds {
        for (job, best) in jobs.iter_mut().zip(&mut best) {
            let turn = Instant::now();
            loop {
                let Cost { seconds, memory } = job.run()?;
                *best =
                    Cost { seconds: best.seconds.min(seconds), memory: best.memory.max(memory) };
                if turn.elapsed().as_secs_f64() >= TURN.min(effort.seconds) {
                    break;
                }
            }
        }
        turns += 1;
    }
    Ok(best)
}
