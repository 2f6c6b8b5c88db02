//! `drift`'s encoder, beside sentence-transformers.

use crate::Fallible;
use crate::bench::{Bench, Options};
use crate::table::Target;
use crate::timing::{Effort, Job};

pub fn time(bench: &mut Bench) {
    bench.effort = Effort::CAREFUL;
    let options = bench.options;
    for (how, is_batched) in [("singly", false), ("in batches", true)] {
        let name = format!("embeddings/A line of text, {how}");
        bench.compare(&name, ("sentence-transformers", Target::SpeedAtLeast(2.0)), || {
            jobs(options, is_batched)
        });
    }
}

#[cfg(not(feature = "models"))]
fn jobs(_: &Options, _: bool) -> Fallible<[Job<'static>; 2]> {
    Err(crate::bench::NotRun("needs `--features models`".into()).into())
}

#[cfg(feature = "models")]
fn jobs(options: &Options, is_batched: bool) -> Fallible<[Job<'static>; 2]> {
    use harness_defenses::drift::{DEFAULT_ENCODER, Encoder};

    const TEXTS: usize = 128;
    const PEER: &str = include_str!("peers/embeddings_python.py");

    #[derive(serde::Deserialize)]
    struct Peer {
        /// Singly, and in batches.
        seconds: [f64; 2],
    }

    let python = crate::bench::given(&options.embeddings_python, "embeddings-python")?;
    let lines = crate::inputs::LICENCE.lines().map(str::trim).filter(|line| !line.is_empty());
    let texts = Vec::from_iter(lines.take(TEXTS));
    let printed = crate::process::printed(python, &["-c", PEER], &serde_json::to_vec(&texts)?)?;
    let seconds = serde_json::from_str::<Peer>(&printed)?.seconds[usize::from(is_batched)];
    let (encoder, size) = (Encoder::load(DEFAULT_ENCODER)?, if is_batched { TEXTS } else { 1 });
    // The peer uses every core.
    let cores = std::thread::available_parallelism()?.get();
    let threads = rayon::ThreadPoolBuilder::new().num_threads(cores).build()?;
    let ours = Job::call(move || {
        threads.install(|| texts.chunks(size).try_for_each(|it| encoder.encode(it).map(drop)))
    });
    Ok([ours.per(TEXTS), Job::reporting(move || Ok(seconds)).per(TEXTS)])
}
