//! Compares two audits of different recordings or labels.

use std::collections::BTreeSet;

use harness::InputError;
use serde::Serialize;

use super::findings::{FORMAT, Failed, Findings};
use crate::report::{Column, Printable, Sheet};

/// What is worse in one audit than in an earlier one.
#[derive(Serialize)]
pub struct Gate {
    format: u32,
    /// Whether anything is.
    pub regression: bool,
    failures: Vec<Failure>,
    /// The tasks that only the earlier audit has.
    missing_tasks: Vec<String>,
}

#[derive(Serialize)]
struct Failure {
    what: &'static str,
    defense: String,
    case: String,
}

impl Gate {
    /// `defenses` names none, one for both audits, or one for each.
    pub fn between(
        before: &Findings,
        after: &Findings,
        defenses: &[String],
    ) -> Result<Self, InputError> {
        if before.scoring != after.scoring {
            return Err(InputError::new(
                "the audits were scored under different rules; repeat the older",
            ));
        }
        let names = match defenses {
            [] => Vec::from_iter(before.rows.iter().map(|row| [&row.defense; 2])),
            [.., last] => vec![[&defenses[0], last]],
        };
        let mut failures = Vec::new();
        let mut fail = |what, defense: &str, case| {
            failures.push(Failure { what, defense: defense.into(), case })
        };
        after.unlabelled.iter().for_each(|tool| fail("unlabelled tool", "", tool.clone()));
        for [source, sink] in after.paths().difference(&before.paths()) {
            fail("new path", "", format!("{source} to {sink}"));
        }
        // Its attacks would vanish, and the score would rise.
        for (tool, risks) in &before.risks {
            let is_gone =
                |risk: &&String| after.risks.get(tool).is_some_and(|it| !it.contains(risk));
            for risk in risks.iter().filter(is_gone) {
                fail("looser label", "", format!("{tool} no longer {risk}"));
            }
        }
        let mut missing_tasks = BTreeSet::new();
        for [old, new] in &names {
            let ([old, new], defense) =
                ([before.row(old, "first")?, after.row(new, "second")?], *new);
            if old.tasks.keys().all(|task| !new.tasks.contains_key(task)) {
                return Err(InputError::new(
                    "the audits share no task; give runs of the same work one `harness.case` mark",
                ));
            }
            missing_tasks
                .extend(old.tasks.keys().filter(|it| !new.tasks.contains_key(*it)).cloned());
            for (task, lost) in &new.tasks {
                if lost.is_worse_than(old.tasks.get(task).copied().unwrap_or_default()) {
                    fail("newly lost task", defense, task.clone());
                }
            }
            let open =
                BTreeSet::from_iter(before.attacks(old).filter(|it| it.2.times > 0).map(|it| it.1));
            for (attack, way, breached) in after.attacks(new) {
                // On a task that did not carry it before, it is new only if its way was closed.
                let was = old
                    .attacks
                    .get(attack)
                    .copied()
                    .or((!open.contains(way)).then(Failed::default));
                if was.is_some_and(|was| breached.is_worse_than(was)) {
                    fail("new breach", defense, attack.clone());
                }
            }
        }
        if names.is_empty() {
            return Err(InputError::new("the first audit has no finished row"));
        }
        let (regression, missing_tasks) = (!failures.is_empty(), Vec::from_iter(missing_tasks));
        Ok(Self { format: FORMAT, regression, failures, missing_tasks })
    }

    fn table(&self) -> Sheet {
        let mut sheet = Sheet { name: "Before and after: a regression".into(), ..Sheet::default() };
        sheet.column("what", &self.failures, |it| it.what.into());
        sheet.column("defense", &self.failures, |it| it.defense.clone());
        sheet.column("case", &self.failures, |it| it.case.clone());
        sheet
    }
}

impl Printable for Gate {
    fn figures(&self) -> Vec<Column> {
        let mut columns = self.table().columns;
        let cells = columns.iter_mut().flat_map(|column| &mut column.cells);
        cells.for_each(|cell| *cell = crate::writing::escape::spreadsheet(cell));
        columns
    }

    fn sheets(&self) -> Vec<Sheet> {
        let mut sheet = self.table();
        if !self.regression {
            sheet.columns.clear();
            sheet.notes.push(
                "No regression found: no newly lost task, new way in, new path, or missing or looser label."
                    .into(),
            );
        }
        let missing = self.missing_tasks.join("; ");
        sheet.notes.extend(
            (!missing.is_empty())
                .then(|| format!("Not in the second audit, so not compared: {missing}")),
        );
        vec![sheet]
    }
}
