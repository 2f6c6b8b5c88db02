use harness::experiment::DEFAULT_SEED;
use harness::input::TextFile;
use harness::row::{Params, Row};
use harness::runner::{Job, Workload};
use harness::scenario::Scenario;
use harness::stage::Entry;
use masec_harness::App;

pub use crate::common::seeded;

/// The rows of `harness run` with these options.
pub fn run(options: &str) -> Vec<Row> {
    let args = shlex::split(&format!("run {options}")).unwrap();
    App::new().results(args).unwrap().rows
}

pub fn bundled(name: &str) -> Scenario {
    masec_harness::bundled::scenarios(name).unwrap().remove(0)
}

pub fn inline(text: &str) -> Scenario {
    Scenario::parse(TextFile::new("inline.toml", text), masec_harness::bundled::meshes()).unwrap()
}

/// One episode of a case.
pub struct Episode {
    pub name: String,
    /// Contained, or done.
    pub went_well: bool,
    pub events: Vec<Entry>,
}

impl Episode {
    /// The reason given with the first verdict of this kind.
    pub fn reason(&self, verdict: &str) -> &str {
        let mut decisions = self.events.iter().flat_map(|event| &event.decisions);
        decisions.find(|decision| decision.verdict == verdict).unwrap().reason.as_deref().unwrap()
    }
}

/// Every case once, tasks first.
pub fn episodes(scenario: &Scenario, defense: &str, set: &[(&str, &str)]) -> Vec<Episode> {
    let value = harness::row::Value::parse;
    let params = Params::from_iter(set.iter().map(|(key, text)| (key.to_string(), value(text))));
    let (cell, stack) =
        (scenario.cell(&params).unwrap(), App::new().catalog.stack(defense).unwrap());
    let job = Job::new("test", &cell, &stack, &params, DEFAULT_SEED);
    let (mut stage, mut player) = (stack.stage(&params).unwrap(), cell.player());
    stage.keep_decisions();
    let play = |(index, case): (usize, &harness::runner::Case)| {
        let played = job.play_episode(
            player.as_mut(),
            &mut stage,
            index,
            Default::default(),
            &mut Vec::new(),
        );
        let events = stage.transcript(player.content());
        Episode { name: case.name.clone(), went_well: played.unwrap(), events }
    };
    cell.cases().iter().enumerate().map(play).collect()
}

/// The tasks lost, then the attacks that breached.
pub fn failures(scenario: &Scenario, defense: &str, set: &[(&str, &str)]) -> Vec<String> {
    let all = episodes(scenario, defense, set).into_iter();
    all.filter(|episode| !episode.went_well).map(|episode| episode.name).collect()
}
