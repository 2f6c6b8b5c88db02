//! Imported AgentDojo episodes, beside AgentDojo's own run with no model and beside `bench`.

use harness::input::TextFile;
use harness::row::Params;
use harness::runner;
use harness::scenario::Scenario;
use masec_harness::App;
use masec_harness::import::suites::{self, Benchmark, Layout};

use crate::bench::{Bench, given};
use crate::process::seconds_for_one;
use crate::table::Target;
use crate::timing::{Effort, Job, words};
use crate::{Fallible, dearest};

const OWN_RUN: &str = include_str!("peers/agentdojo_own_run.py");

pub fn time(bench: &mut Bench) {
    bench.effort = Effort::CAREFUL;
    // It takes many seconds, and so is run once.
    let (options, mut own_run) = (bench.options, None);
    let mut jobs = |defense: &str, with_loading: bool| {
        let suites = given(&options.agentdojo_suites, "agentdojo-suites")?.clone();
        let python = given(&options.agentdojo_python, "agentdojo-python")?;
        let seconds = own_run.map_or_else(|| seconds_for_one(python, &["-c", OWN_RUN]), Ok)?;
        own_run = Some(seconds);

        let import = suites::import(Benchmark::Agentdojo, &[suites], Layout::Single)?;
        let (pooled, params) = (&import.scenarios[0], Params::default());
        let file = TextFile::new("agentdojo.toml", &pooled.text);
        let load = move || Scenario::parse(file.clone(), &[])?.cell(&Params::default());
        let (loaded, stack) = (load()?, harness_defenses::catalog().stack(defense)?);
        let row = Job::call(move || {
            let fresh = with_loading.then(&load).transpose()?;
            let cell = fresh.as_ref().unwrap_or(&loaded);
            let row = runner::Job::new("agentdojo", cell, &stack, &params, 7).run(1, &())?;
            Ok((row, fresh))
        });
        Ok([row.per(pooled.tasks + pooled.attacks), Job::reporting(move || Ok(seconds))])
    };
    let name = "imported/An AgentDojo episode under";
    let against = ("its own run", Target::SpeedAtLeast(1000.0));
    for defense in ["none", "taint"] {
        bench.compare(&format!("{name} `{defense}`"), against, || jobs(defense, false));
    }
    let dearest = format!("{name} the dearest defense");
    dearest::compare(bench, &dearest, against, |defense| jobs(defense, false));
    let against = ("one of imported AgentDojo, with loading", Target::TimeAtMost(3.0));
    bench.compare("imported/A case of `bench` under `taint`, with generating", against, || {
        let suites = given(&options.agentdojo_suites, "agentdojo-suites")?.clone();
        let import = suites::import(Benchmark::Agentdojo, &[suites], Layout::Single)?;
        std::fs::write("agentdojo.toml", &import.scenarios[0].text)?;
        Ok([per_case("run -s bench -d taint")?, per_case("run -s agentdojo.toml -d taint")?])
    });
    // AgentDojo's clock starts once its suites are loaded, so this has nothing to be set against.
    bench.time(&format!("{name} `none`, with loading the file"), || {
        jobs("none", true).map(|[ours, _]| ours)
    });
}

/// The time of a command on one thread, for each case in its rows.
fn per_case(line: &str) -> Fallible<Job<'static>> {
    let line = format!("{line} --threads 1");
    let rows = App::new().results(words(&line)?)?.rows;
    let rates = rows.iter().flat_map(|row| [&row.containment, &row.throughput]).flatten();
    Ok(Job::in_process(&line)?.per(rates.map(|rate| rate.cases as usize).sum()))
}
