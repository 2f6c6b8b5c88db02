//! Measures rows into a folder, playing only what it does not hold.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use harness::InputError;
use harness::catalog::Blueprint;
use harness::row::{Results, Row};
use harness::runner::{Job, Measured, Progress, Share};
use serde::{Deserialize, Serialize};

use super::log::{LOG_FORMAT, Log, json};
use super::shard::is_split;
use super::{Entry, FORMAT, Folder, Header, Index, Inputs, Shard};
use crate::output::html::Evidence;
use crate::plugin::library::{Worker, once};
use crate::writing::number::counted;

/// What can change a row, besides its files and settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    /// The SHA-256 of the executable, which holds the simulator and the built-in defenses.
    pub executable: String,
    /// The commands of `--exec`, whose arguments no file's hash covers.
    pub programs: Vec<String>,
    /// The options of a live model.
    pub model: Vec<String>,
}

impl Context {
    /// That of this process, from the options of its plugins and its model.
    pub fn new(plugins: &[(&str, String)], live: &[(&str, String)]) -> Result<Self, InputError> {
        let executable = crate::program::code().map_err(InputError::new)?;
        let programs = plugins.iter().filter(|(option, _)| *option == "exec");
        let model = live.iter().filter(|(option, _)| *option != "cache");
        Ok(Self {
            executable: crate::plugin::hash(&executable)?,
            programs: programs.map(|(_, command)| command.clone()).collect(),
            model: model.map(|(option, value)| format!("{option}={value}")).collect(),
        })
    }
}

/// What tells the row of `job` from the others of its command.
pub fn step_of(job: &Job) -> String {
    format!("{:?}", (job.scenario(), job.params(), job.stack().name()))
}

/// A run on its way into a folder.
#[derive(Default)]
pub struct Keeper {
    path: PathBuf,
    command: Vec<String>,
    shard: Option<Shard>,
    overwrite: bool,
    context: Context,
    /// Claimed with the first row, so that a mistyped command leaves nothing behind.
    folder: Option<Folder>,
    rows: Vec<Entry>,
    inputs: Inputs,
    /// How much came from an unfinished run, by outside defense and by what it is.
    reused: BTreeMap<(String, &'static str), u64>,
    /// The first fault of each row that had one, with its scenario.
    pub faults: Vec<(String, String)>,
    /// Gathers the cases for the HTML report.
    pub(crate) evidence: Evidence,
}

impl Keeper {
    /// Touches nothing yet.
    pub fn new(
        path: PathBuf,
        command: Vec<String>,
        shard: Option<Shard>,
        overwrite: bool,
        context: Context,
    ) -> Self {
        Self { path, command, shard, overwrite, context, ..Self::default() }
    }

    /// Says what was reused of outside defenses, unless the work was this very command's.
    pub fn reuse_note(&self) -> Option<String> {
        let reused = self.reused.iter().filter(|(_, count)| **count > 0);
        let each =
            reused.map(|((name, what), count)| format!("{} of `{name}`", counted(*count, what)));
        let all = Vec::from_iter(each).join(", ");
        (!all.is_empty() && !Worker::current().is_some_and(Worker::is_successor)).then(|| {
            format!(
                "reused from the unfinished run, and checked on a sample: {all}. If you edited a \
                 defense in between, repeat the command"
            )
        })
    }

    fn claim(&mut self) -> Result<Folder, InputError> {
        let claim = || Folder::claim(&self.path, &self.command, self.shard, self.overwrite);
        self.folder.take().map_or_else(claim, Ok)
    }

    /// From its first row on, keeps what `defense` answers if it reads only text.
    fn keep_answers(&mut self, defense: &Blueprint, folder: &Folder) -> Result<(), InputError> {
        let count = (defense.name.clone(), "answer");
        if self.reused.contains_key(&count) {
            return Ok(());
        }
        let (format, name, files) = (LOG_FORMAT, &defense.name, &defense.inputs);
        let header = json(
            &serde_json::json!({"format": format, "answers_of": name, "files": files, "context": self.context}),
        );
        let mut log = Log::open(&folder.place(true)?, &header)?;
        let lines =
            std::iter::from_fn(|| log.read(|it| serde_json::from_slice(it).ok()).transpose());
        let kept = lines.collect::<Result<Vec<_>, _>>()?;
        self.reused.insert(count, kept.len() as u64);
        let log = Mutex::new(log);
        defense.answers().resume(kept, move |answer| {
            log.lock().unwrap_or_else(PoisonError::into_inner).append(&json(answer))
        });
        Ok(())
    }

    /// Plays this shard's share of a row. `world` holds the files that made its cases. Gives
    /// what was measured, if the shard has a share.
    pub fn measure(
        &mut self,
        job: &Job,
        trials: u64,
        world: Inputs,
        progress: &dyn Progress,
    ) -> Result<Option<Measured>, InputError> {
        let (run, is_outside) = (job.start(trials, progress)?, job.stack().is_outside());
        let mut context = self.context.clone();
        if !is_outside {
            context.programs.clear();
        }
        let header = Header {
            format: LOG_FORMAT,
            outline: run.outline.clone(),
            seed: job.seed(),
            trials: run.trials,
            world,
            defense: run.inputs.clone(),
            context,
            meter: job.workload().meter(),
            cases: job.workload().cases().to_vec(),
        };
        let (key, folder) = (header.key(), self.claim()?);
        folder.admit(&key, &header)?;
        for layer in job.stack().layers().iter().filter(|layer| !layer.is_checked) {
            self.keep_answers(layer, &folder)?;
        }
        let (mut row, mut own) = (None, None);
        let place = self.rows.len();
        if let Some(share) = self.shard.map_or(Some(Share::WHOLE), |it| it.share(place, &header)) {
            let measured = once(&step_of(job), || {
                let mut log = Log::open(&folder.place(is_outside)?, &json(&header))?;
                let measured = run.measure(share, &mut log)?;
                if is_outside {
                    *self.reused.entry((job.stack().name(), "episode")).or_default() +=
                        log.recalled;
                }
                log.cut().map(|()| measured)
            })?;
            // Its defenses may be programs, and the report starts its own.
            drop(run);
            if self.shard.is_none() {
                self.evidence.note(job, &measured);
            }
            let played = own.insert(measured).row.clone();
            self.faults.extend(played.fault.clone().map(|it| (played.scenario.clone(), it)));
            row = (self.shard.is_none() || !is_split(&header)).then_some(played);
        }
        self.folder = Some(folder);
        let listing = self.evidence.listing(job);
        self.rows.push(Entry { key, row, listing });
        self.inputs.extend(header.defense);
        Ok(own)
    }

    /// The row of the last [`Keeper::measure`], if this shard played all of it.
    pub fn last_row(&mut self) -> Option<&mut Row> {
        self.rows.last_mut()?.row.as_mut()
    }

    /// The run, and the folder to finish with it. `frame` is its results without their rows.
    pub fn close(
        mut self,
        frame: Results,
        pooled: BTreeMap<String, Vec<String>>,
    ) -> Result<(Index, Folder), InputError> {
        let mut folder = self.claim()?;
        folder.evidence = self.evidence;
        let Results { mut manifest, scenarios, .. } = frame;
        manifest.command = self.command;
        manifest.inputs.extend(self.inputs);
        let (shard, executable, rows) = (self.shard, self.context.executable, self.rows);
        let index = Index { format: FORMAT, shard, executable, manifest, scenarios, pooled, rows };
        folder.admit_all(&index)?;
        folder.gather(&index).map(|()| (index, folder))
    }
}
