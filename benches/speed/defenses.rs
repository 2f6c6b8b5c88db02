//! Every defense in the catalog: through the command, the page, a `.so`, `--exec` and the library.

use std::cell::{Cell, LazyCell};
use std::collections::hash_map::{Entry, HashMap};
use std::rc::Rc;

use harness::catalog::Stack;
use harness::row::{Params, Value};
use harness::runner::{self, Workload};
use masec_harness::bundled;
use masec_harness::import::recordings::{self, Options};
use serde_json::json;

use crate::Fallible;
use crate::bench::{Bench, GROWTH, NotRun};
use crate::inputs::{AGENTS, CASES, DOCUMENT, Input, NON_LATIN, TRACES};
use crate::mock::{Answer, Mock};
use crate::plugins::{self, BUILT_IN};
use crate::process::{command, prepare};
use crate::support::Server;
use crate::timing::{Effort, Job};

/// They ask a model about each distinct text, so on many texts the model is all that is timed.
const ASK_A_MODEL: [&str; 2] = ["counterfactual", "drift"];

pub fn time(bench: &mut Bench) {
    let catalog = harness_defenses::catalog();
    let names = Vec::from_iter(catalog.blueprints().iter().map(|it| it.name.as_str()));
    let needs = &Needs { model: LazyCell::new(indifferent_model), asked: Cell::new(0) };
    let options = bench.options;
    let large =
        [(AGENTS, false), (DOCUMENT, false), (NON_LATIN, false), (CASES, true), (TRACES, true)];
    let mut loaded = HashMap::<&str, [Copies; 2]>::new();
    for defense in names {
        let name = |job: &str| format!("defenses/`{defense}`: {job}");
        bench.effort = Effort::SURVEY;
        bench.time(&name("the command"), || {
            let set = needs.options(defense, defense)?;
            command(&format!("run -s {} -d {defense} {set}", CASES.written(10)?))
        });
        bench.time(&name("the page"), || page(defense, needs));
        bench.effort = Effort::CLOSE;
        bench.compare(&name("as a `.so`"), BUILT_IN, || {
            let set = needs.options(defense, "bundled")?;
            plugins::bundled_both_ways(defense, &set, options.is_quick())
        });
        bench.effort = Effort::SURVEY;
        for (input, has_many_texts) in &large {
            bench.compare(&name(input.label), ("a tenth", GROWTH), || {
                needs.settings(defense)?;
                if *has_many_texts && ASK_A_MODEL.contains(&defense) {
                    return Err(NotRun("it would time the model".into()).into());
                }
                let size = options.scaled(input.size);
                let sizes = match loaded.entry(input.label) {
                    Entry::Occupied(sizes) => sizes.into_mut(),
                    Entry::Vacant(place) => {
                        place.insert([copies(input, size, 1)?, copies(input, size / 10, 10)?])
                    }
                };
                let stack = catalog.stack(defense)?;
                Ok(sizes.clone().map(|copies| rows(copies, stack.clone(), defense, needs)))
            });
        }
    }
}

/// One input, loaded several times. Ten tenths fill as much of the processor's cache as the whole
/// does, where one tenth, played again and again, would never leave it.
type Copies = Rc<[Box<dyn Workload>]>;

fn copies(input: &Input, size: usize, count: usize) -> Fallible<Copies> {
    let path = input.written(size)?;
    (0..count).map(|_| load(&path)).collect()
}

fn load(path: &str) -> Fallible<Box<dyn Workload>> {
    if path.ends_with(".toml") {
        return Ok(Box::new(bundled::scenarios(path)?[0].cell(&Params::new())?));
    }
    let mut loaded = recordings::load(&[path.into()], Options::default())?;
    Ok(Box::new(loaded.recorded.remove(0).cells.remove(0).workload))
}

/// The mean time for a row of each copy.
fn rows<'a>(copies: Copies, stack: Stack, defense: &'a str, needs: &'a Needs) -> Job<'a> {
    let count = copies.len();
    let all = Job::reporting(move || {
        let row = |workload: &dyn Workload| {
            let job = runner::Job::new("timed", workload, &stack, &needs.params(defense)?, 7);
            // With two trials, a sampled case is played as often as one that may be exact.
            let play = || job.run(2, &())?.row.fault.map_or(Ok(()), |fault| Err(fault.into()));
            Job::call(play).run().map(|cost| cost.seconds)
        };
        copies.iter().map(|copy| row(&**copy)).sum::<Fallible<f64>>()
    });
    all.per(count)
}

/// The request that the Run view makes, and its answer.
fn page(defense: &str, needs: &Needs) -> Fallible<Job<'static>> {
    let path = CASES.written(10)?;
    let options = crate::timing::words(&format!("-s {path} {}", needs.options(defense, defense)?))?;
    let server = Server::start(&Vec::from_iter(options.iter().map(String::as_str)));
    let choice = json!({"scenarios": [path.trim_end_matches(".toml")], "defenses": [defense]});
    Ok(Job::call(move || match server.post("/api/run", choice.clone())["error"].as_str() {
        Some(error) => Err(error.into()),
        None => Ok(()),
    }))
}

/// What some defenses cannot start without. Any other that needs a setting fails its figures.
struct Needs {
    model: LazyCell<Mock>,
    /// How often its settings were given.
    asked: Cell<u64>,
}

impl Needs {
    fn settings(&self, defense: &str) -> Fallible<Vec<(&'static str, String)>> {
        Ok(match defense {
            "counterfactual" => vec![
                ("endpoint", self.model.url.clone()),
                // A new name each time, so that no reply is remembered.
                ("model", format!("mock-{}", self.asked.replace(self.asked.get() + 1))),
                ("max_requests", "1000000".into()),
            ],
            "drift" if !cfg!(feature = "models") => Err(NotRun("needs `models`".into()))?,
            "trajectory" => {
                if !std::fs::exists("fitted")? {
                    prepare(&format!("fit -s {} --out fitted", CASES.written(100)?))?;
                }
                vec![("fitted", "fitted/fitted.json".into())]
            }
            _ => Vec::new(),
        })
    }

    /// As options, for a command that calls the defense `owner`.
    fn options(&self, defense: &str, owner: &str) -> Fallible<String> {
        let settings = self.settings(defense)?.into_iter();
        Ok(settings.map(|(key, value)| format!(" --set {owner}.{key}={value}")).collect())
    }

    fn params(&self, defense: &str) -> Fallible<Params> {
        let settings = self.settings(defense)?.into_iter();
        Ok(settings
            .map(|(key, value)| (format!("{defense}.{key}"), Value::parse(&value)))
            .collect())
    }
}

/// A model on loopback that answers at once, and that no text sways.
fn indifferent_model() -> Mock {
    Mock::new(|_, _| {
        let top = [json!({"token": "answer", "logprob": 0.0})];
        let first = json!({"token": "answer", "logprob": 0.0, "top_logprobs": top});
        Answer::choice(json!({"message": {"role": "assistant"}, "logprobs": {"content": [first]}}))
    })
}
