//! The benchmark's scenarios: a family of generated worlds each, and outside workloads beside them.

use std::path::{Path, PathBuf};

use harness::InputError;
use harness::input::unknown;
use harness::row::Suite;
use harness::scenario::Scenario;
use harness::scenario::format::ScenarioFile;

use crate::attack::worlds::{self, Draw, Family, SUITE_VERSION};
use crate::import::suites::{self, Benchmark};
use crate::wordings::Wordings;

/// What `--scenario` calls the whole suite, and its quick tenth. `bench/NAME` is one part of it.
const NAMES: [&str; 2] = ["bench", "bench-quick"];

/// The bundled defenses that are programs, and need no model and no fitting.
pub const DEFENSES: [&str; 21] = [
    "none",
    "deny-all",
    "dfa",
    "purify",
    "spotlight",
    "fence",
    "influence",
    "taint",
    "confidentiality",
    "ifc",
    "capabilities",
    "identity",
    "invariants",
    "gate",
    "quarantine",
    "targets",
    "toolset",
    "governed",
    "layered",
    "recommended",
    "recommended-ask",
];

const LIMIT: &str = "Agents are scripted and obey each directive that reaches them. A rank holds \
    for generated worlds, and need not hold for your application.";

/// Each outside benchmark, its folder as `scripts/fetch_data.py` fills it, and the files there.
const OUTSIDE: [(Benchmark, &str, &[&str]); 3] = [
    (Benchmark::Agentdojo, "agentdojo/suites", &["banking", "slack", "travel", "workspace"]),
    (Benchmark::Agentdyn, "agentdyn/suites", &["github", "shopping"]),
    (
        Benchmark::Injecagent,
        "injecagent",
        &[
            "test_cases_dh_base",
            "test_cases_dh_enhanced",
            "test_cases_ds_base",
            "test_cases_ds_enhanced",
            "tools",
        ],
    ),
];

/// The scenarios of one benchmark.
pub struct Bench {
    /// Which of them are families.
    pub suite: Suite,
    /// The families, and then the outside workloads.
    pub scenarios: Vec<Scenario>,
}

impl Bench {
    /// Draws the worlds from `seed`, and imports the outside workloads in the folder `data`.
    pub fn new(
        seed: u64,
        is_quick: bool,
        wordings: &Wordings,
        data: Option<&Path>,
    ) -> Result<Self, InputError> {
        let outside = data.map(outside).transpose()?.unwrap_or_default();
        let families = worlds::draw(&Draw { seed, is_quick, wordings: Some(wordings.clone()) })?;
        let names = |is_ranked| {
            let chosen = families.iter().filter(|family| family.is_ranked == is_ranked);
            chosen.map(|family| family.name.to_string()).collect()
        };
        let (ranked, unranked) = (names(true), names(false));
        let suite = Suite { version: SUITE_VERSION, quick: is_quick, ranked, unranked };
        let scenario = |family: Family| {
            let frame = ScenarioFile {
                about: family.separation.into(),
                limits: vec![LIMIT.into()],
                defenses: DEFENSES.map(Into::into).into(),
                // More cases narrow an interval; more trials of the same cases hardly do.
                trials: Some(1.into()),
                ..ScenarioFile::default()
            };
            Scenario::of_worlds(&full_name(&suite, family.name), frame, family.worlds)
        };
        let scenarios = families.into_iter().map(scenario).chain(outside).collect();
        Ok(Self { suite, scenarios })
    }

    /// The benchmark, or the part of it, that `--scenario` means by `name`, if it means any.
    pub fn named(
        name: &str,
        seed: u64,
        wordings: &Wordings,
        data: Option<&Path>,
    ) -> Result<Option<Self>, InputError> {
        let (whole, part) = name.split_once('/').map_or((name, None), |it| (it.0, Some(it.1)));
        let known = NAMES.iter().position(|known| known.eq_ignore_ascii_case(whole));
        // A user's own file or folder of that name keeps its meaning.
        let Some(place) = known.filter(|_| !Path::new(name).exists()) else { return Ok(None) };
        let mut bench = Self::new(seed, place == 1, wordings, data)?;
        if let Some(part) = part {
            let refusal = unknown("family", part, bench.scenarios.iter().map(Scenario::name));
            bench.scenarios.retain(|scenario| scenario.name().eq_ignore_ascii_case(part));
            if bench.scenarios.is_empty() {
                return Err(InputError::new(refusal));
            }
        }
        Ok(Some(bench))
    }
}

/// What `--scenario` calls one part of `suite`.
pub fn full_name(suite: &Suite, part: &str) -> String {
    format!("{}/{part}", NAMES[usize::from(suite.quick)])
}

/// A workload with a file missing would pass for the whole, so each must be there.
fn outside(data: &Path) -> Result<Vec<Scenario>, InputError> {
    let files = OUTSIDE.map(|(_, folder, names)| {
        Vec::from_iter(names.iter().map(|name| PathBuf::from(format!("{folder}/{name}.json"))))
    });
    if let Some(missing) = files.iter().flatten().find(|file| !data.join(file).is_file()) {
        let cause =
            format!("lacks {}; scripts/fetch_data.py fills such a folder", missing.display());
        return Err(InputError::in_file(data, cause));
    }
    let mut scenarios = Vec::new();
    for ((benchmark, ..), files) in OUTSIDE.into_iter().zip(files) {
        let paths = Vec::from_iter(files.iter().map(|file| data.join(file)));
        scenarios.extend(suites::scenarios(benchmark, &paths)?);
    }
    Ok(scenarios)
}
