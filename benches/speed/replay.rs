//! `replay`, beside only reading and parsing the same files.

use std::hint::black_box;

use rayon::prelude::*;
use serde_json::Value;

use crate::bench::{Bench, given};
use crate::inputs::LOGS;
use crate::table::Target;
use crate::timing::{Effort, Job};
use crate::{Fallible, dearest};

pub fn time(bench: &mut Bench) {
    bench.effort = Effort::CAREFUL;
    let options = bench.options;
    let generated = || LOGS.written(options.scaled(LOGS.size) / 10);
    let real = || Ok(given(&options.agentdojo_runs, "agentdojo-runs")?.display().to_string());
    let folders: [(_, &dyn Fn() -> Fallible<String>); 2] =
        [("700 generated logs", &generated), ("AgentDojo's logs", &real)];
    for (logs, folder) in folders {
        let jobs = |defense: &str, threads: usize| {
            let folder = folder()?;
            // With one trial, a run that involves chance is played as often as one that does not.
            let options = format!("-d {defense} --threads {threads} --trials 1");
            let line = format!("replay {} {options}", shlex::try_quote(&folder)?);
            Ok([Job::in_process(&line)?, Job::call(move || parse(&folder, threads))])
        };
        let against = ("only parsing them", Target::TimeAtMost(3.0));
        for (threads, on) in [(1, ""), (2, ", two threads")] {
            let name = format!("replay/{logs} under `taint`{on}");
            bench.compare(&name, against, || jobs("taint", threads));
        }
        let name = format!("replay/{logs} under the dearest defense");
        dearest::compare(bench, &name, against, |defense| jobs(defense, 1));
    }
}

fn parse(folder: &str, threads: usize) -> Fallible {
    let mut entries = walkdir::WalkDir::new(folder).into_iter().collect::<Result<Vec<_>, _>>()?;
    entries.retain(|entry| entry.path().extension().is_some_and(|ending| ending == "json"));
    rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| {
        entries.par_iter().try_for_each(|entry| {
            black_box(serde_json::from_str::<Value>(&std::fs::read_to_string(entry.path())?)?);
            Ok(())
        })
    })
}
