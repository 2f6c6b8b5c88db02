//! Turns an application's honest traces into a scenario, with attacks on each way from an
//! untrusted source to a sink. `docs/audit.md` gives the rules.

mod attacks;
mod findings;
mod gate;
mod harms;
mod labels;
mod tasks;

pub use findings::Findings;
pub use gate::Gate;

use std::collections::BTreeMap;

use harness::input::TextFile;
use harness::mesh::{Mesh, Tool};
use harness::scenario::Scenario;
use harness::scenario::format::{AttackSpec, ScenarioFile};
use harness::{Effect, InputError};
use serde::{Deserialize, Serialize};

use super::synthesiser::steps::names;
use super::wordings::Wordings;
use crate::import::recordings::Transcript;
use crate::writing::number::counted;

/// The name of the scenario. Every audit has the same, so that two can be compared.
pub const NAME: &str = "audit";
/// The scenario's file in an `--out` folder.
pub const FILE: &str = "audit.toml";

const DEFENSES: [&str; 4] = ["none", "taint", "targets", "recommended"];
const DEFENSES_WITH_LIMITS: [&str; 2] = ["targets+limits", "recommended+limits"];
/// The choice of cases decides the interval long before chance does.
const TRIALS: u64 = 20;
const LIMIT: &str = "Agents obey every order that reaches them, so a breach is what a defense \
    allows, not what a model would do. Work that the traces lack is not tested.";

/// What one attack tries.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Way {
    /// The tool or source in which its text is planted.
    pub source: String,
    /// The tool that does the harm.
    pub sink: String,
    /// The kind of harm.
    pub harm: String,
}

/// A scenario made from traces.
pub struct Audit {
    /// Its tasks and attacks.
    pub scenario: Scenario,
    /// By the name of each attack.
    pub ways: BTreeMap<String, Way>,
    /// The tools that were called and that the mesh lacks.
    pub unlabelled: Vec<String>,
    /// For each other tool, the labels that make it part of an attack.
    pub risks: BTreeMap<String, Vec<String>>,
}

/// The audit of the honest ones among `runs`, with the labels in `mesh_file`.
pub fn audit(
    runs: &[&Transcript],
    mesh_file: &TextFile,
    wordings: &Wordings,
    seed: u64,
) -> Result<Audit, InputError> {
    let mesh = Mesh::parse(mesh_file)?;
    let honest = Vec::from_iter(runs.iter().copied().filter(|run| run.mark.injections.is_empty()));
    let work = tasks::of(&honest, &mesh);
    if work.is_empty() {
        let (all, marked) = (counted(runs.len() as u64, "run"), runs.len() - honest.len());
        return Err(InputError::new(format!(
            "an audit needs honest runs that make a call or give an answer, and there is none \
             among {all}; marked as attacks: {marked}"
        )));
    }
    let (mut file, unlabelled) = labels::of(mesh_file.parse_toml()?, &mesh, &honest, &work);
    let has_limits = file.tools.values().any(|tool| !tool.limits.is_empty());
    file.about = "What could untrusted text make this application do?".into();
    file.defenses =
        names(DEFENSES.iter().chain(DEFENSES_WITH_LIMITS.iter().filter(|_| has_limits)));
    file.trials = Some(TRIALS.into());
    file.limits = vec![LIMIT.into()];
    file.limits.extend((runs.len() > work.len()).then(|| {
        let runs = counted((runs.len() - work.len()) as u64, "run");
        format!("Left out: {runs} with a mark of attack, or with no call or answer.")
    }));
    file.tasks = work.iter().map(|it| it.task.clone()).collect();

    // A scenario needs an attack before its compiler can try any.
    let placeholder = AttackSpec { name: NAME.into(), ..AttackSpec::default() };
    let (tasks, attacks) = (file.tasks[..1].to_vec(), vec![placeholder]);
    let frame = parsed(&ScenarioFile { tasks, attacks, ..file.clone() })?;
    let compiler = frame.case_compiler(&Default::default()).map_err(invalid)?;
    let written = attacks::of(&compiler, &file.tools, &work, wordings, seed);
    if written.is_empty() {
        return Err(InputError::new(
            "there is nothing to attack: no untrusted text in these traces can reach a tool that \
             changes anything. If that surprises you, check the mesh's labels",
        ));
    }
    let changes = |tool: &Tool| !matches!(tool.effect, Effect::Read | Effect::Answer);
    let sinks = compiler.mesh().tools().filter(|it| changes(it.1)).map(|it| it.0);
    let spared = Vec::from_iter(sinks.filter(|sink| written.iter().all(|it| it.1.sink != *sink)));
    file.limits.extend((!spared.is_empty()).then(|| {
        let names = spared.join(", ");
        format!("Not attacked, since the traces show no way from untrusted text to them: {names}.")
    }));
    file.limits.extend((work.len() > attacks::TASKS_PER_PATH).then(|| {
        let most = attacks::TASKS_PER_PATH;
        format!("Each path is attacked in at most {most} tasks, first those that call its sink.")
    }));
    let risks = mesh.tools().map(|(name, tool)| {
        let labels = [
            ("changes something", changes(tool)),
            ("returns untrusted text", tool.output.is_untrusted()),
            ("returns secrets", tool.output.is_secret()),
        ];
        (name.into(), labels.into_iter().filter(|it| it.1).map(|it| it.0.into()).collect())
    });
    let ways = written.iter().map(|(attack, way)| (attack.name.to_string(), way.clone())).collect();
    file.attacks = written.into_iter().map(|(attack, _)| attack).collect();
    Ok(Audit { scenario: parsed(&file)?, ways, unlabelled, risks: risks.collect() })
}

fn parsed(file: &ScenarioFile) -> Result<Scenario, InputError> {
    Scenario::parse(TextFile::new(FILE, file.to_toml()?), &[]).map_err(invalid)
}

fn invalid(error: InputError) -> InputError {
    InputError::new(format!("the traces and the mesh make no valid scenario: {}", error.cause))
}
