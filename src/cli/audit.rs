//! `harness audit`

use std::path::PathBuf;

use harness::InputError;
use harness::input::TextFile;
use harness::row::Results;

use super::keeping::{Handling, Keeping, Pooled};
use super::options::Measuring;
use super::recordings::Reading;
use super::requiring::{Required, Requiring};
use super::{Status, print};
use crate::attack::audit::{self, Findings};
use crate::report::{self, Format};
use crate::wordings::Wordings;
use crate::{App, bundled};

#[derive(clap::Args)]
#[command(mut_arg("by_suite", |it| it.hide(true)), mut_arg("shard", |it| it.hide(true).conflicts_with("paths")))]
pub struct Audit {
    /// Honest traces or chat logs of one application: files, folders, or `-` for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// Your own wordings of an attack, one on each line
    #[arg(long, value_name = "FILE")]
    wordings: Option<PathBuf>,
    #[command(flatten)]
    measuring: Measuring,
    #[command(flatten)]
    keeping: Keeping,
    #[command(flatten)]
    requiring: Requiring,
}

struct Audited {
    audit: audit::Audit,
    findings: Findings,
    results: Results,
    required: Required,
}

impl Audit {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        let mut handling =
            self.keeping.handling(&self.measuring.choosing.plugins.options(), &[])?;
        let Audited { audit, findings, results, required } = self.measure(app, &mut handling)?;
        let concluded = self.keeping.conclude(handling, results, Pooled::new())?;
        let output = &self.keeping.output;
        if let Some(results) = &concluded.1 {
            output.out.iter().try_for_each(|folder| findings.write(&audit, results, folder))?;
            if matches!(output.format, Format::Table | Format::Details | Format::Markdown) {
                print(&format!("\n{}", report::render(&findings, output.format)))?;
            }
        }
        Ok(required.status(concluded))
    }

    pub fn results(&self, app: &App) -> Result<Results, InputError> {
        let Audited { results, required, .. } = self.measure(app, &mut Handling::Play)?;
        required.met_by(results)
    }

    fn measure(&self, app: &App, handling: &mut Handling) -> Result<Audited, InputError> {
        self.measuring.with_experiment(app, |experiment| {
            let wordings =
                self.wordings.as_deref().map(Wordings::read).transpose()?.unwrap_or_default();
            let mut loaded = self.reading.load(&self.paths)?;
            let runs = loaded.recorded.iter_mut().flat_map(|one| &mut one.transcripts);
            runs.for_each(|run| run.tools.extend_from_slice(&loaded.tools));
            let runs = Vec::from_iter(loaded.recorded.iter().flat_map(|one| &one.transcripts));
            let of_benchmark = loaded.recorded.iter().flat_map(|one| &one.bundled_meshes).next();
            let mesh =
                self.reading.mesh.as_deref().or(of_benchmark.copied()).map(bundled::mesh_file);
            let mesh = mesh.unwrap_or_else(|| Ok(TextFile::new("no mesh", "format = 1")))?;
            let audit = audit::audit(&runs, &mesh, &wordings, experiment.seed)?;

            let scenarios = std::slice::from_ref(&audit.scenario);
            let kept = self.keeping.output.out.clone().unwrap_or_default().join(audit::FILE);
            let mut opener = self.measuring.choosing.opener(app, self.measuring.trials);
            opener.add_scenarios(&kept.to_string_lossy(), scenarios);
            handling.report_cases(opener);
            let mut findings = Findings::new(&audit);
            let mut results = experiment.visit(scenarios, &mut |job, trials| {
                let measured = handling.measure(
                    job,
                    trials,
                    || job.workload().sources(),
                    experiment.progress,
                )?;
                measured.iter().for_each(|measured| findings.add(measured, job.workload()));
                Ok(measured.filter(|_| matches!(handling, Handling::Play)))
            })?;
            results.manifest.inputs.extend(loaded.inputs.into_iter().chain(wordings.input));
            let own = results.scenarios.entry(audit::NAME.into()).or_default();
            for warning in loaded.recorded.into_iter().flat_map(|one| one.notes.warnings) {
                own.warnings.extend((!own.warnings.contains(&warning)).then_some(warning));
            }
            Ok(Audited { audit, findings, results, required: self.requiring.of(&experiment) })
        })
    }
}
