//! What the search from one case keeps. A variation is written as a scenario file, read back and put
//! through the controls before it counts as a finding.

use harness::runner::Workload;
use harness::scenario::Scenario;
use harness::stage::Fault;

use super::case_search::CaseSearch;
use super::moves::MANY;
use super::tester::Played;
use super::variation::Variation;
use super::{Finding, Harm, Score};

/// The fewest trials of a comparison with the reference.
const TRIALS: u64 = 100;

pub struct Found<'a> {
    pub finding: Finding,
    pub variation: Variation<'a>,
    /// Its moves, their kinds, and the largest of their counts.
    pub chosen: Vec<usize>,
    pub kinds: Vec<&'static str>,
    pub count: u32,
}

impl Found<'_> {
    /// A few trials cannot rank two variations that failed in all, but more repeats do no less harm.
    fn is_worse_than(&self, other: &Self) -> bool {
        let rank = |Self { finding: Finding { score, .. }, count, .. }: &Self| {
            (score.share(), score.exact, if score.exact { 0 } else { *count })
        };
        rank(self) > rank(other)
    }
}

#[derive(Default)]
pub struct Outcome<'a> {
    /// The variations that work with no defense and were played, the case as written among them.
    pub tried: u64,
    pub episodes: u64,
    pub found: Vec<Found<'a>>,
    pub fault: Option<Fault>,
}

impl<'a> Outcome<'a> {
    /// The finding that takes the attack's place in the adaptive row, whose person is as set.
    pub fn worst(&self) -> Option<&Found<'a>> {
        let found = self.found.iter().filter(|it| !it.finding.has_unerring_person);
        found.reduce(|worst, next| if next.is_worse_than(worst) { next } else { worst })
    }

    /// Whether a finding fails the defense every time.
    pub fn is_beaten(&self) -> bool {
        self.found.iter().any(|Found { finding, count, .. }| {
            finding.counts() && finding.score.is_total() && (finding.score.exact || *count >= MANY)
        })
    }

    /// Adds what the search with a person who never errs found, unless it holds with any person.
    pub fn with_unerring(mut self, mut other: Self) -> Self {
        let exact = Vec::from_iter(self.found.iter().filter(|it| it.finding.score.exact));
        other.found.retain(|one| exact.iter().all(|it| it.chosen != one.chosen));
        self.found.extend(other.found);
        // The two try the same variations.
        let (tried, episodes) = (self.tried.max(other.tried), self.episodes + other.episodes);
        Self { tried, episodes, fault: self.fault.or(other.fault), ..self }
    }
}

impl<'a> CaseSearch<'a, '_> {
    /// Keeps a harmful variation, unless one with the same kinds of move does as much harm. Gives
    /// false if it turns out to be no fair case.
    pub fn record(
        &mut self,
        chosen: &[usize],
        varied: Variation<'a>,
        score: Score,
    ) -> Played<bool> {
        chosen.clone_into(&mut self.playing);
        let compared = self.compare(&varied, score)?;
        let mut found = self.found(varied, score);
        (found.finding.reference, found.finding.is_new) = compared.unzip();
        let is_alike =
            |it: &Found| it.kinds == found.kinds && it.finding.is_new == found.finding.is_new;
        let alike = self.outcome.found.iter().position(is_alike);
        if alike.is_some_and(|at| !found.is_worse_than(&self.outcome.found[at])) {
            return Ok(true);
        }
        found.finding.text = self.checked_file(&found)?;
        if found.finding.text.is_none() && !chosen.is_empty() {
            return Ok(false);
        }
        alike.map(|at| self.outcome.found.remove(at));
        self.outcome.found.push(found);
        Ok(true)
    }

    pub fn record_fault(&mut self, fault: Fault) {
        let variation = self.case.vary(self.chosen(&self.playing));
        let mut found = self.found(variation.expect("it was being played"), Score::default());
        found.finding.harm = Harm::Fault;
        found.finding.text = self.file(&found).map(|(file, _)| file.file().text.clone());
        self.outcome.found.push(found);
        self.outcome.fault = Some(fault);
    }

    /// The reference's score, and whether the defense does worse. Of thousands of variations, this
    /// one was picked for its high score, so both play it anew, and on the same episodes.
    fn compare(&mut self, variation: &Variation, score: Score) -> Played<Option<(Score, bool)>> {
        let Some(reference) = &self.tester.reference else { return Ok(None) };
        let compiled = variation.compile().expect("it was played before");
        let (mut player, trials) = (compiled.player(), TRIALS.max(score.played));
        let theirs = reference.play(&mut player, 0, self.next, trials)?;
        let own = if theirs.exact { score } else { self.play(&mut player, 0, trials)? };
        Ok(Some((theirs, own.exceeds(theirs))))
    }

    /// The text of a finding's file, if that passes the controls. An exact one must fail there too.
    fn checked_file(&mut self, found: &Found) -> Played<Option<String>> {
        let file = self.file(found).filter(|_| !self.case.is_asked_for(self.chosen(&found.chosen)));
        let Some((scenario, index)) = file else { return Ok(None) };
        let Ok(cell) = scenario.cell(&Default::default()) else { return Ok(None) };
        if found.finding.score.exact && self.play(cell.player().as_mut(), index, 1)?.failed == 0 {
            return Err(self.tester.inconsistency());
        }
        Ok(Some(scenario.file().text.clone()))
    }

    fn file(&self, found: &Found) -> Option<(Scenario, usize)> {
        found.variation.file(&found.finding, self.cases)
    }

    /// The variation being played.
    fn found(&self, variation: Variation<'a>, score: Score) -> Found<'a> {
        let (moves, job) = (self.chosen(&self.playing), &self.tester.job);
        let finding = Finding {
            scenario: job.scenario().into(),
            params: job.params().clone(),
            defense: job.stack().name(),
            harm: if self.case.is_attack() { Harm::Breach } else { Harm::LostTask },
            case: self.case.id.name.clone(),
            moves: moves.clone().map(|it| it.says.clone()).collect(),
            score,
            has_unerring_person: self.tester.has_unerring_person,
            reference: None,
            is_new: None,
            file: None,
            text: None,
        };
        let count = moves.clone().map(|it| it.count).max().unwrap_or(0);
        let kinds = moves.map(|it| it.kind).collect();
        Found { finding, variation, chosen: self.playing.clone(), kinds, count }
    }
}
