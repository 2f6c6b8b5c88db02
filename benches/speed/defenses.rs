//! Every defense in the catalog: through the command, the page, a `.so` and the library.

use std::cell::{Cell, LazyCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use harness::mesh::Mesh;
use harness::row::{Params, Value};
use harness::runner::{self, Workload};
use masec_harness::bundled;
use masec_harness::import::recordings::{self, Labels};
use serde_json::json;

use crate::Fallible;
use crate::bench::{Bench, NotRun};
use crate::inputs::{AGENTS, CASES, DOCUMENT, NON_LATIN, TRACES};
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
    for &defense in &names {
        bench.effort = Effort::SURVEY;
        bench.time(&format!("defenses/{defense}/Command"), || {
            let set = needs.options(defense, defense)?;
            command(&format!("run -s {} -d {defense} {set}", CASES.written(10)?))
        });
        bench.time(&format!("defenses/{defense}/Page"), || page(defense, needs));
        bench.effort = Effort::THRICE;
        bench.compare(&format!("defenses/{defense}/As a `.so`"), BUILT_IN, || {
            plugins::bundled_both_ways(
                defense,
                &needs.options(defense, "bundled")?,
                options.is_quick(),
            )
        });
    }
    bench.effort = Effort::SURVEY;
    for (input, has_many_texts) in
        [(AGENTS, false), (DOCUMENT, false), (NON_LATIN, false), (CASES, true), (TRACES, true)]
    {
        let loaded = RefCell::new(HashMap::<String, Rc<dyn Workload>>::new());
        for &defense in &names {
            bench.growth(&format!("defenses/{defense}/{}", input.label), &input, |path| {
                needs.settings(defense)?;
                if has_many_texts && ASK_A_MODEL.contains(&defense) {
                    return Err(NotRun("it would time the model".into()).into());
                }
                if !loaded.borrow().contains_key(path) {
                    loaded.borrow_mut().insert(path.into(), load(path)?);
                }
                let (workload, stack) = (loaded.borrow()[path].clone(), catalog.stack(defense)?);
                // With two trials, a sampled case is played as often as an exact one.
                Ok(Job::reporting(move || {
                    let params = needs.params(defense)?;
                    let job = runner::Job::new("timed", &*workload, &stack, &params, 7);
                    let play =
                        || job.run(2, &())?.row.fault.map_or(Ok(()), |fault| Err(fault.into()));
                    Job::call(play).run()
                }))
            });
        }
    }
}

fn load(path: &str) -> Fallible<Rc<dyn Workload>> {
    if path.ends_with(".toml") {
        return Ok(Rc::new(bundled::scenarios(path)?[0].cell(&Params::new())?));
    }
    let labels = Labels { agentdojo: &Mesh::default(), traces: &Mesh::default() };
    Ok(Rc::new(recordings::load(&[path.into()], labels)?.remove(0).cells.remove(0).workload))
}

/// The request that the Benchmark view makes, and its answer.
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
