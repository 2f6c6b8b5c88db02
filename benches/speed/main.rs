//! `cargo bench`: every timing of harness, as `docs/speed.md` describes and publishes them.

mod bench;
mod commands;
mod dearest;
mod defenses;
mod dfa;
mod embeddings;
mod episodes;
mod histories;
mod imported;
mod inputs;
mod page;
mod plugins;
mod process;
mod replay;
mod search;
mod table;
mod timing;

#[path = "../../tests/web/driver.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod driver;
#[path = "../../defenses/tests/endpoint/mock.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod mock;
#[path = "../../tests/web/support.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod support;

use std::process::ExitCode;

use clap::Parser;

use bench::{Bench, Options};

/// As in the command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const PARTS: [fn(&mut Bench); 11] = [
    episodes::time,
    plugins::time,
    dfa::time,
    histories::time,
    replay::time,
    imported::time,
    search::time,
    embeddings::time,
    commands::time,
    page::time,
    defenses::time,
];

fn main() -> Fallible<ExitCode> {
    if let Some(status) = plugins::act_as_the_command()? {
        return Ok(status);
    }
    let options = Options::parse();
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let mut bench = Bench::new(&options);
    // Every job names its inputs and outputs from here.
    let scratch = tempfile::tempdir()?;
    std::env::set_current_dir(&scratch)?;
    PARTS.iter().for_each(|part| part(&mut bench));

    let figures = bench.figures;
    if figures.is_empty() {
        return Err("no figure has such a name; `cargo bench -- --quick` lists them".into());
    }
    let is_missing = |name: &&str| !figures.iter().any(|figure| figure.name.starts_with(name));
    if let Some(name) =
        bench::PUBLISHED.lines().find(is_missing).filter(|_| options.filters.is_empty())
    {
        return Err(format!("published.txt names `{name}`, which is no figure").into());
    }
    let rows = table::render(&figures);
    println!("\n{rows}");
    if options.write {
        table::publish(&rows)?;
    }
    Ok(ExitCode::from(u8::from(figures.iter().any(table::Figure::has_failed))))
}
