//! `replay`'s rows of published defenses, from their own logs.

use std::path::PathBuf;

use harness::InputError;
use harness::experiment::{Experiment, Visitor};
use harness::row::{Notes, Results};

use crate::cli::recordings::{Loaded, Reading};
use crate::import::recordings::defended::{Defended, PREDICTED_NOTE, RECORDED_NOTE};

#[derive(clap::Args)]
pub struct Published {
    /// Add a row for each pipeline in this folder, which ran the same cases under a defense; may be
    /// repeated
    #[arg(long, value_name = "DIR")]
    defended: Vec<PathBuf>,
    /// Where those logs reveal the defense's decisions, also replay them, and count the errors
    #[arg(long, requires = "defended")]
    predict: bool,
}

impl Published {
    /// Reads the defended pipelines, if any are named, and adds them to the inputs of `bare`.
    pub fn load(&self, reading: &Reading, bare: &mut Loaded) -> Result<Option<Loaded>, InputError> {
        if self.defended.is_empty() {
            return Ok(None);
        }
        let [pipeline] = &bare.recorded[..] else {
            return Err(InputError::new("--defended needs one bare pipeline to stand beside"));
        };
        let mut loaded = reading.load(&self.defended)?;
        loaded.recorded.retain(|one| one.sha256 != pipeline.sha256);
        let digests =
            loaded.recorded.iter().map(|it| (format!("defended/{}", it.name), it.sha256.clone()));
        bare.inputs.extend(digests);
        Ok(Some(loaded))
    }

    /// Hands `visitor` the job of each of their rows, after one for the bare pipeline as recorded.
    pub fn visit(
        &self,
        (bare, defended): (&Loaded, &Loaded),
        experiment: &Experiment,
        results: &mut Results,
        visitor: &mut Visitor,
    ) -> Result<(), InputError> {
        let bare = &bare.recorded[0];
        let mut notes = results.scenarios[&bare.name].clone();
        let mut added = Notes { limits: vec![RECORDED_NOTE.into()], ..Notes::default() };
        for pipeline in [bare].into_iter().chain(&defended.recorded) {
            let pipeline = Defended::new(pipeline, bare)?;
            let mut lacking = 0;
            for cell in &bare.cells {
                lacking += pipeline.lacks(&cell.workload);
                let predicted =
                    if self.predict { pipeline.predicted(&cell.workload)? } else { None };
                added.limits.extend(predicted.as_ref().map(|_| PREDICTED_NOTE.into()));
                for outcomes in
                    [pipeline.recorded(&cell.workload, &cell.all_cases)].iter().chain(&predicted)
                {
                    let stacks = vec![outcomes.stack.clone()];
                    let alone =
                        Experiment { stacks, set: Default::default(), ..experiment.clone() };
                    alone.visit_workload(
                        &bare.name,
                        &cell.params,
                        Notes::default(),
                        outcomes,
                        results,
                        visitor,
                    )?;
                }
            }
            added.warnings.extend((lacking > 0).then(|| {
                format!(
                    "Cases that `{}` has no result for, which count against it: {lacking}.",
                    pipeline.name()
                )
            }));
        }
        added.limits.dedup();
        notes.add(added);
        results.scenarios.insert(bare.name.clone(), notes);
        Ok(())
    }
}
