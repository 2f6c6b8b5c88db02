//! The simulator's own targets.

use crate::bench::{Bench, GROWTH, given};
use crate::process::{command, seconds_for_one};
use crate::table::Target;
use crate::timing::{Effort, Job};

const POC1: &str = "run --scenario poc1 --defense detector+taint";

pub fn time(bench: &mut Bench) {
    bench.effort = Effort::CAREFUL;
    let options = bench.options;
    // Only the attack is sampled, so each trial is one episode.
    let poc1 = |agents: usize, trials: usize, threads: usize| {
        command(&format!("{POC1} --set agents={agents} --trials {trials} --threads {threads}"))
    };
    let [million, millions] = [1_000_000, 4_000_000].map(|trials| options.scaled(trials));
    bench.compare(
        "episodes/One of `poc1`, 10 agents, `detector+taint`",
        ("a plain Python policy engine", Target::SpeedAtLeast(60.0)),
        || {
            let baseline = given(&options.episodes_baseline, "episodes-baseline")?;
            let baseline = Job::reporting(|| seconds_for_one(baseline, &[]));
            Ok([poc1(10, millions, 1)?.per(millions), baseline])
        },
    );
    bench.compare(
        "episodes/4 million of them on two threads",
        ("one thread", Target::SpeedAtLeast(1.8)),
        || Ok([poc1(10, millions, 2)?, poc1(10, millions, 1)?]),
    );
    let agents = options.scaled(10_000);
    bench.compare("episodes/1,000 of them with 10,000 agents", ("a tenth", GROWTH), || {
        Ok([poc1(agents, 1000, 1)?, poc1(agents / 10, 1000, 1)?])
    });
    for topology in ["pipeline", "ring", "star", "tree", "small-world"] {
        let infection = |agents| {
            Job::in_process(&format!(
                "run --scenario infection --defense none,taint --threads 1 \
                 --set topology={topology} --set agents={agents}"
            ))
        };
        let name = format!("episodes/`infection` on a {topology} of 10,000 agents");
        bench.compare(&name, ("a tenth", GROWTH), || {
            Ok([infection(agents)?, infection(agents / 10)?])
        });
    }
    bench.effort = Effort::ONCE;
    bench.compare(
        "episodes/10 million trials on two threads",
        ("a tenth", Target::MemoryAtMost(1.1)),
        || Ok([poc1(10, 10 * million, 2)?, poc1(10, million, 2)?]),
    );
}
