//! `cargo bench --bench episodes [-- --baseline PROGRAM]`: the simulator's targets as ratios, then
//! criterion's timings. PROGRAM prints the episodes a second of another engine on the same job.

use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput};
use masec_harness::App;

const JOB: &str = "run --scenario poc1 --defense detector+taint";

/// The best of some runs of the command, start-up included.
fn seconds(options: &str) -> f64 {
    let once = |_| {
        let start = Instant::now();
        assert!(command(options).status().expect("harness starts").success());
        start.elapsed().as_secs_f64()
    };
    (0..5).map(once).fold(f64::MAX, f64::min)
}

fn command(options: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_harness"));
    command.args(JOB.split(' ')).args(options.split(' ')).stdout(Stdio::null());
    command
}

/// The peak resident memory in KiB, as Linux last reported it.
fn peak_memory(options: &str) -> f64 {
    let mut child = command(options).spawn().expect("harness starts");
    let mut peak = f64::NAN;
    while child.try_wait().expect("the child can be waited for").is_none() {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        peak = line.and_then(|line| line.split_whitespace().next()?.parse().ok()).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(1));
    }
    peak
}

fn ratios(baseline: Option<&String>) {
    let on_threads =
        |threads| 4e6 / seconds(&format!("--set agents=10 --trials 4000000 --threads {threads}"));
    let (one, two) = (on_threads(1), on_threads(2));
    println!("one thread: {one:.0} episodes a second");
    if let Some(program) = baseline {
        let printed = Command::new("python3").arg(program).output().expect("python3 starts").stdout;
        let other: f64 =
            String::from_utf8_lossy(&printed).trim().parse().expect("the baseline prints a number");
        println!("against the baseline's {other}: {:.1}x (target: at least 60x)", one / other);
    }
    println!("two threads against one: {:.2}x (target: at least 1.8x)", two / one);
    let with_agents = |agents| seconds(&format!("--set agents={agents} --trials 2000 --threads 1"));
    println!(
        "10,000 agents against 1,000: {:.1}x (target: at most 15x)",
        with_agents(10_000) / with_agents(1_000)
    );
    let with_trials = |trials| peak_memory(&format!("--set agents=10 --trials {trials}"));
    let (few, many) = (with_trials(1_000_000), with_trials(10_000_000));
    println!(
        "memory at ten times the trials: {many} KiB against {few}, {:.2}x (target: at most 1.1x)",
        many / few
    );
}

fn main() {
    let args: Vec<_> = std::env::args().collect();
    ratios(args.iter().skip_while(|arg| *arg != "--baseline").nth(1));

    let (app, mut criterion) = (App::new(), Criterion::default().sample_size(20));
    let mut group = criterion.benchmark_group("poc1");
    for (agents, trials) in [(10, 100_000), (1_000, 1_000)] {
        let line = format!("{JOB} --threads 1 --set agents={agents} --trials {trials}");
        group.throughput(Throughput::Elements(trials));
        group.bench_function(format!("{agents} agents"), |bencher| {
            bencher.iter(|| black_box(app.results(line.split(' '))))
        });
    }
}
