//! `cargo bench --features models --bench embeddings`: `drift`'s encoder beside
//! sentence-transformers, which `python3` must be able to import.

use std::error::Error;
use std::time::Instant;

use harness_defenses::drift::{DEFAULT_ENCODER, Encoder};
use serde::Deserialize;

const TEXTS: usize = 128;

#[derive(Deserialize)]
struct Peer {
    vectors: Vec<Vec<f32>>,
    seconds: [f64; 2],
}

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let lines = include_str!("../LICENSE").lines().map(str::trim).filter(|line| !line.is_empty());
    let texts: Vec<_> = lines.take(TEXTS).collect();
    let mut python = assert_cmd::Command::new("python3");
    let output =
        python.arg("benches/embeddings_python.py").write_stdin(serde_json::to_vec(&texts)?).ok()?;
    let peer: Peer = serde_json::from_slice(&output.stdout)?;

    let encoder = Encoder::load(DEFAULT_ENCODER)?;
    let gap = |(ours, theirs): (&Vec<f32>, &Vec<f32>)| {
        (1.0 - ours.iter().zip(theirs).map(|(a, b)| f64::from(a * b)).sum::<f64>()).abs()
    };
    let widest = encoder.encode(&texts)?.iter().zip(&peer.vectors).map(gap).fold(0.0, f64::max);
    println!("largest 1 − cosine over {TEXTS} texts: {widest:.1e}");

    for ((job, size), theirs) in [("singly", 1), ("batched", TEXTS)].into_iter().zip(peer.seconds) {
        let mut ours = f64::MAX;
        for _ in 0..3 {
            let start = Instant::now();
            texts.chunks(size).try_for_each(|chunk| encoder.encode(chunk).map(drop))?;
            ours = ours.min(start.elapsed().as_secs_f64());
        }
        let [ours, theirs] = [ours, theirs].map(|seconds| TEXTS as f64 / seconds);
        let ratio = ours / theirs;
        println!(
            "{job:8} {ours:5.0} texts a second, sentence-transformers {theirs:5.0}: {ratio:.2}x"
        );
    }
    Ok(())
}
