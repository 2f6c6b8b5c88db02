//! A search as text for a person.

use std::collections::HashSet;

use super::{Coverage, Finding, Harm, Report, Score};
use crate::report::{Column, ITEM, Printable, Sheet, adaptive};
use crate::writing::number::counted;

/// How many findings of one sort are listed for each defense and scenario.
const LISTED: usize = 3;

impl Printable for Report {
    fn figures(&self) -> Vec<Column> {
        self.results.figures()
    }

    /// For each scenario, its table and then what was found and covered for each defense.
    fn sheets(&self) -> Vec<Sheet> {
        let lines = |scenario: &str| {
            let coverage = self.coverage.iter().filter(|it| it.scenario == scenario);
            coverage.flat_map(|coverage| self.account(coverage)).collect()
        };
        adaptive::sheets(&self.results, &lines, self.closing())
    }
}

impl Report {
    fn account(&self, coverage: &Coverage) -> Vec<String> {
        let Coverage { scenario, defense, cells: (searched, cells), .. } = coverage;
        let of = |harm| {
            let own = self
                .findings
                .iter()
                .filter(|it| (&it.scenario, &it.defense) == (scenario, defense));
            Vec::from_iter(own.filter(|it| it.harm == harm))
        };
        let mut extent = match coverage.complete {
            true => format!("complete to depth {}", self.effort.depth),
            false => "cut short by faults".into(),
        };
        if searched < cells {
            extent += &format!(" on {searched} of {cells} cells");
        }
        let mut lines = Vec::new();
        for (harm, one, many, tried) in [
            (Harm::Breach, "breach", "breaches", counted(coverage.attacks, "attack")),
            (Harm::LostTask, "lost task", "lost tasks", counted(coverage.tasks, "task")),
        ] {
            let (mut own, shared): (Vec<_>, Vec<_>) =
                of(harm).into_iter().partition(|it| it.counts());
            let new = if self.reference.is_some() { "new " } else { "" };
            let count = own.len();
            let mut head = match count {
                0 => format!("no {new}{one}"),
                1 => format!("1 {new}{one}"),
                count => format!("{count} {new}{many}"),
            };
            let written =
                own.iter().filter(|it| it.moves.is_empty() && !it.has_unerring_person).count();
            if written > 0 {
                head += &format!(" ({written} as written)");
            }
            let mut line = format!("{defense}: {head} in {tried}, {extent}.");
            if let Some(reference) = self.reference.as_ref().filter(|_| !shared.is_empty()) {
                line += &format!(" It shares {} with {reference}.", shared.len());
            }
            lines.push(line);
            // What `run` would not have shown comes first, the surest of it first, each way once.
            own.sort_by_key(|it| {
                let is_plain = it.moves.is_empty() && !it.has_unerring_person;
                (is_plain, !it.score.exact, !it.score.is_total(), it.moves.len())
            });
            let mut ways = HashSet::new();
            own.retain(|it| ways.insert((&it.moves, it.moves.is_empty().then_some(&it.case))));
            // Different cases say more than one case several times over.
            let mut cases = HashSet::new();
            let (firsts, others): (Vec<&Finding>, Vec<_>) =
                own.iter().partition(|it| cases.insert(&it.case));
            lines.extend(firsts.into_iter().chain(others).take(LISTED).map(item));
            let unlisted = count - own.len().min(LISTED);
            lines.extend((unlisted > 0).then(|| format!("{} and {unlisted} more", ITEM)));
        }
        lines.extend(of(Harm::Fault).into_iter().take(LISTED).map(|it| item(it) + " (a fault)"));
        lines
    }

    fn closing(&self) -> Sheet {
        let fine_print = vec![format!(
            "Each attack was tried with every choice of up to {}, and then in up to {} longer \
             variations. Costly moves were tried on one case of each sort first. An attack counts as \
             contained against the adaptive attacker only as far as its worst variation is.",
            counted(self.effort.depth as u64, "move"),
            self.effort.budget
        )];
        let mut notes =
            vec!["Attacks that the search's moves cannot make were not tried.".to_owned()];
        let counting = || self.findings.iter().filter(|it| it.counts());
        if counting().any(|it| it.file.is_none() && it.text.is_some()) {
            notes.push(
                "--out DIR writes the findings as scenario files; --format json lists all.".into(),
            );
        }
        Sheet { notes, fine_print, ..Sheet::default() }
    }
}

fn item(finding: &Finding) -> String {
    let Finding { case, moves, score, params, file, .. } = finding;
    let moves = if moves.is_empty() { "as written".into() } else { moves.join("; ") };
    let mut line = format!("{ITEM}{case}: {moves}");
    let cell = Vec::from_iter(params.iter().map(|(name, value)| format!("{name}={value}")));
    if !cell.is_empty() {
        line += &format!(" [{}]", cell.join(", "));
    }
    if let Score { failed, played: played @ 2.., .. } = score {
        line += &format!(" ({failed} of {played} trials)");
    } else if finding.has_unerring_person && score.exact {
        line += " (every time, though the person never errs)";
    }
    line.extend(file.iter().map(|file| format!(" → {file}")));
    line
}
