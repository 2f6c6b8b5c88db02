//! `replay`, beside only reading and parsing the same files.

use std::hint::black_box;

use rayon::prelude::*;
use serde_json::Value;

use crate::Fallible;
use crate::bench::{Bench, given};
use crate::inputs::LOGS;
use crate::table::Target;
use crate::timing::{Effort, Job};

pub fn time(bench: &mut Bench) {
    bench.effort = Effort::CAREFUL;
    let options = bench.options;
    let generated = || LOGS.written(options.scaled(LOGS.size) / 10);
    let real = || Ok(given(&options.agentdojo_runs, "agentdojo-runs")?.display().to_string());
    let folders: [(_, &dyn Fn() -> Fallible<String>); 2] =
        [("700 generated logs", &generated), ("AgentDojo's logs", &real)];
    for (logs, folder) in folders {
        for (defense, threads) in [("taint", 1), ("taint", 2), ("recommended", 1)] {
            let on = if threads > 1 { ", two threads" } else { "" };
            let name = format!("replay/{logs} under `{defense}`{on}");
            bench.compare(&name, ("only parsing them", Target::TimeAtMost(2.0)), || {
                let folder = folder()?;
                let line = format!(
                    "replay {} -d {defense} --threads {threads}",
                    shlex::try_quote(&folder)?
                );
                Ok([Job::in_process(&line)?, Job::call(move || parse(&folder, threads))])
            });
        }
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
