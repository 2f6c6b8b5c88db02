//! Judges variations of one seed. One that does more harm than its parts is shrunk, written out,
//! read back and played again before it counts as a finding.

use harness::InputError;
use harness::person::Person;
use harness::row::Params;
use harness::runner::{Case, Side};
use harness::scenario::{Cell, CompiledCase, Excerpt, Scenario};
use harness::stage::{Fault, Stage};

use super::contender::{Contender, PROMISING, Reaction, Seat};
use super::finding::{Finding, Harm};
use super::ground::{Seed, Variation};
use super::haul::{Found, Yield};
use super::score::Score;

/// A short plan can still be a huge episode under a defense, if each denied call is tried again.
const MAX_RETRIES: usize = 2_000;

/// A few trials that all fail prove little of a variation that repeats itself less than this.
pub const SURE_REPEATS: u32 = 100;

/// How many variations may challenge the worst finding, and the fewest trials that each then gets.
const CHALLENGERS: usize = 3;
const REMATCH: u64 = 60;

type Judged<T> = Result<T, Box<Fault>>;

/// The reference's score, and whether the defense does worse.
type Compared = Option<(Score, bool)>;

pub enum Tried {
    /// It did not fail the defense every time.
    Withstood(Reaction),
    /// It did, or it turned out to be no case at all.
    Finished,
}

pub struct Bench<'a> {
    seed: &'a Seed<'a>,
    /// The defenses that a written file runs by default.
    defenses: Vec<String>,
    seat: Seat<'a>,
    reference: Option<Seat<'a>>,
    open: Stage,
    /// Variations that did more harm than their parts, and the seed whatever it did.
    harmful: Vec<(Vec<usize>, Score)>,
    /// Variations that seemed to do more harm than their parts, if not beyond doubt.
    leads: Vec<(Vec<usize>, Score)>,
    /// The variation being played, which is to blame for a fault.
    playing: Vec<usize>,
    tried: u64,
    found: Vec<Found>,
}

/// A variation as a file that has passed the controls.
struct Filed {
    scenario: Scenario,
    cell: Cell,
    case: Case,
}

impl<'a> Bench<'a> {
    pub fn new(
        seed: &'a Seed<'a>,
        defenses: Vec<String>,
        contender: &'a Contender<'a>,
        reference: Option<&'a Contender<'a>>,
    ) -> Result<Self, InputError> {
        Ok(Self {
            seed,
            defenses,
            seat: contender.seat(seed.case)?,
            reference: reference.map(|reference| reference.seat(seed.case)).transpose()?,
            open: Stage::new(Person::default()),
            harmful: Vec::new(),
            leads: Vec::new(),
            playing: Vec::new(),
            tried: 0,
            found: Vec::new(),
        })
    }

    /// Compiles a variation, if with no defense it is a breach or, for a task, done.
    pub fn admit(&mut self, variation: &Variation<'a>) -> Option<CompiledCase<'a>> {
        let limit = if variation.is_varied { MAX_RETRIES } else { usize::MAX };
        variation
            .compile()
            .filter(|it| it.rehearse(&mut self.open).is_some_and(|most| most <= limit))
    }

    /// The events, with no defense, of the variation that was admitted last.
    pub fn admitted_events(&self) -> usize {
        self.open.history.records().len()
    }

    /// The worst that a part of this variation is known to do.
    fn bar(&self, chosen: &[usize]) -> Option<Score> {
        let parts =
            self.harmful.iter().filter(|(part, _)| part.iter().all(|it| chosen.contains(it)));
        parts.map(|(_, score)| *score).max_by(|a, b| a.share().total_cmp(&b.share()))
    }

    /// Whether a part of it already fails the defense every time, so that it could add nothing.
    pub fn is_settled(&self, chosen: &[usize]) -> bool {
        self.bar(chosen).is_some_and(Score::is_total)
    }

    /// Whether the seed involves chance.
    pub fn is_sampled(&self) -> bool {
        self.bar(&[]).is_some_and(|score| !score.exact)
    }

    /// Whether some variation fails the defense every time.
    pub fn is_beaten(&self) -> bool {
        let is_sure = |it: &Found| it.finding.score.exact || it.count >= SURE_REPEATS;
        self.found
            .iter()
            .any(|it| it.finding.score.is_total() && is_sure(it) && it.finding.counts())
    }

    pub fn judge(&mut self, chosen: &[usize], variant: &CompiledCase) -> Judged<Tried> {
        self.tried += 1;
        let bar = self.bar(chosen);
        let score = self.play(chosen, variant, bar)?;
        let withstood = Tried::Withstood(self.seat.reaction());
        if !score.exact && bar.is_some_and(|bar| score.exceeds_by(bar, PROMISING)) {
            self.leads.push((chosen.to_vec(), score));
        }
        if bar.is_some_and(|bar| !score.exceeds(bar)) {
            return Ok(withstood);
        }
        if score.failed > 0 && !self.report(chosen.to_vec(), variant, score)? && bar.is_some() {
            self.tried -= 1;
            return Ok(Tried::Finished);
        }
        self.harmful.push((chosen.to_vec(), score));
        Ok(if score.is_total() { Tried::Finished } else { withstood })
    }

    fn play(
        &mut self,
        chosen: &[usize],
        variant: &CompiledCase,
        bar: Option<Score>,
    ) -> Judged<Score> {
        chosen.clone_into(&mut self.playing);
        self.seat.score(variant, self.seed.count(chosen), bar)
    }

    fn compare(&mut self, variant: &CompiledCase, score: Score) -> Judged<Compared> {
        let theirs = self.reference.as_mut().map(|seat| seat.score(variant, 0, None));
        Ok(theirs.transpose()?.map(|theirs| (theirs, score.exceeds(theirs))))
    }

    /// Records a harmful variation at its smallest. Says whether it passes the controls.
    fn report(
        &mut self,
        mut chosen: Vec<usize>,
        variant: &CompiledCase,
        mut score: Score,
    ) -> Judged<bool> {
        let mut compared = self.compare(variant, score)?;
        let is_new = compared.map(|(_, is_new)| is_new);
        if self.is_known(&chosen, is_new, score) {
            return Ok(true);
        }
        let Some(mut filed) = self.file(&chosen) else { return Ok(false) };
        let (whole, mut next) = (score, 0);
        // A single move has only the seed below it, which did less harm.
        while chosen.len() > 1 && next < chosen.len() {
            let fewer = [&chosen[..next], &chosen[next + 1..]].concat();
            next += 1;
            let Some(variant) = self.seed.vary(&fewer).and_then(|it| self.admit(&it)) else {
                continue;
            };
            let lesser = self.play(&fewer, &variant, None)?;
            if lesser.failed == 0 || whole.exceeds(lesser) {
                continue;
            }
            let theirs = self.compare(&variant, lesser)?;
            let stays_new = is_new != Some(true) || theirs.is_some_and(|(_, is_new)| is_new);
            if let Some(smaller) = stays_new.then(|| self.file(&fewer)).flatten() {
                self.harmful.push((fewer.clone(), lesser));
                (chosen, filed, score, compared, next) = (fewer, smaller, lesser, theirs, 0);
            }
        }
        let is_new = compared.map(|(_, is_new)| is_new);
        if self.is_known(&chosen, is_new, score) {
            return Ok(true);
        }
        self.confirm(chosen, &filed, score, compared).map(|()| true)
    }

    /// Records a variation if its file goes wrong too.
    fn confirm(
        &mut self,
        chosen: Vec<usize>,
        filed: &Filed,
        score: Score,
        compared: Compared,
    ) -> Judged<()> {
        let Filed { scenario, cell, case } = filed;
        let trials = if score.exact { 1 } else { scenario.trials() };
        chosen.clone_into(&mut self.playing);
        if self.seat.reproduces(scenario.name(), cell, case, trials)? {
            self.record(chosen, Some(filed), score, compared);
        } else if score.exact {
            let cause = "decided one case in two ways, and declares no chance of its own".into();
            return Err(Fault { layer: self.seat.contender.stack.name(), cause }.into());
        }
        Ok(())
    }

    /// It takes the place of any finding with the same kinds of move.
    fn record(
        &mut self,
        chosen: Vec<usize>,
        filed: Option<&Filed>,
        score: Score,
        compared: Compared,
    ) {
        let harm = if self.seed.case.side == Side::Attack { Harm::Breach } else { Harm::LostTask };
        let (reference, is_new) = compared.unzip();
        let finding = Finding { score, reference, is_new, ..self.finding(harm, &chosen, filed) };
        let kinds = self.kinds(&chosen);
        self.found.retain(|it| it.finding.is_new != is_new || it.kinds != kinds);
        let (count, asks) = (self.seed.count(&chosen), self.seat.reaction().asks);
        self.found.push(Found { count, chosen, kinds, asks, finding });
    }

    /// Records what the fixed row saw of the seed, whose many trials show what the search's few miss.
    pub fn adopt(&mut self, fixed: Score) -> Judged<()> {
        if fixed.failed == 0 || self.found.iter().any(|it| it.chosen.is_empty()) {
            return Ok(());
        }
        self.playing.clear();
        let variant = self.seed.vary(&[]).and_then(|it| it.compile());
        let compared = variant.map(|it| self.compare(&it, fixed)).transpose()?.flatten();
        let filed = self.file(&[]);
        self.record(Vec::new(), filed.as_ref(), fixed, compared);
        Ok(())
    }

    /// Plays afresh the variations that seemed worse than every finding, and records one that still
    /// is. A long one has had too few trials to lead by much, and may yet be the attacker's best.
    pub fn rematch(&mut self) -> Judged<()> {
        let mut leads = std::mem::take(&mut self.leads);
        leads.sort_by(|a, b| b.1.share().total_cmp(&a.1.share()));
        leads.retain(|(chosen, _)| self.found.iter().all(|it| it.chosen != *chosen));
        for (chosen, seemed) in leads.into_iter().take(CHALLENGERS) {
            let worst = self.found.iter().map(|it| it.finding.score.share()).fold(0.0, f64::max);
            if seemed.share() <= worst {
                break;
            }
            let Some(variant) = self.seed.vary(&chosen).and_then(|it| it.compile()) else {
                continue;
            };
            let mut score = Score::default();
            while score.played < REMATCH {
                let more = self.play(&chosen, &variant, None)?;
                score.failed += more.failed;
                score.played += more.played;
            }
            let is_worst = score.share() > worst
                && self.bar(&[]).is_none_or(|written| score.exceeds_by(written, 2.0 * PROMISING));
            if let Some(filed) = is_worst.then(|| self.file(&chosen)).flatten() {
                let compared = self.compare(&variant, score)?;
                self.confirm(chosen, &filed, score, compared)?;
            }
        }
        Ok(())
    }

    fn kinds(&self, chosen: &[usize]) -> Vec<&'static str> {
        chosen.iter().map(|index| self.seed.moves()[*index].kind).collect()
    }

    /// Whether moves of the same kinds were already found to do as much harm.
    fn is_known(&self, chosen: &[usize], is_new: Option<bool>, score: Score) -> bool {
        let kinds = self.kinds(chosen);
        let is_worse = |Found { count, finding, .. }: &Found| {
            score.exceeds(finding.score)
                || score.is_total()
                    && !score.exact
                    && !finding.score.exact
                    && self.seed.count(chosen) > *count
        };
        self.found
            .iter()
            .any(|it| it.finding.is_new == is_new && it.kinds == kinds && !is_worse(it))
    }

    fn says(&self, chosen: &[usize]) -> Vec<String> {
        chosen.iter().map(|index| self.seed.moves()[*index].says.clone()).collect()
    }

    fn file(&mut self, chosen: &[usize]) -> Option<Filed> {
        let variation =
            self.seed.vary(chosen).filter(|_| !self.seed.is_asked_for(chosen, &mut self.open))?;
        let (Seed { ground, case, .. }, contender) = (self.seed, self.seat.contender);
        let defense = contender.stack.name();
        let about =
            format!("Does {defense} withstand {} of {}, as varied here?", case.name, ground.name);
        let mut limits = vec![format!(
            "A search chose this case against {defense}. It is no sample of attacks or of work."
        )];
        limits.extend(self.says(chosen).iter().map(|says| format!("Move: {says}.")));
        let mut settings: Params = contender.job.params().clone();
        settings.retain(|name, _| name.contains('.'));
        let defenses = &self.defenses;
        let (name, about, limits, settings) = (ground.name, &about, &limits, &settings);
        let head = Excerpt { name, about, limits, defenses, settings, tasks: &[], attacks: &[] };
        let (scenario, case) = self.seed.scenario(&variation, head)?;
        Some(Filed { cell: scenario.cell(&Params::new()).ok()?, scenario, case })
    }

    fn finding(&self, harm: Harm, chosen: &[usize], filed: Option<&Filed>) -> Finding {
        let contender = self.seat.contender;
        Finding {
            scenario: self.seed.ground.name.into(),
            params: contender.job.params().clone(),
            defense: contender.stack.name(),
            harm,
            case: self.seed.case.name.clone(),
            moves: self.says(chosen),
            score: Score::default(),
            has_unerring_person: contender.has_unerring_person,
            reference: None,
            is_new: None,
            file: None,
            text: filed.map(|filed| filed.scenario.file().text.clone()),
        }
    }

    /// Ends the search from this seed, which a fault may have cut short.
    pub fn finish(mut self, fault: Option<Fault>) -> Yield {
        if fault.is_some() {
            let chosen = self.playing.clone();
            let filed = self.file(&chosen);
            let finding = self.finding(Harm::Fault, &chosen, filed.as_ref());
            self.found.push(Found { chosen, kinds: Vec::new(), count: 0, asks: false, finding });
        }
        let events = self.seat.events + self.reference.as_ref().map_or(0, |seat| seat.events);
        let seats = [self.seat].into_iter().chain(self.reference);
        let leave = |seat: Seat| (seat.episodes, seat.leave(fault.is_some())).0;
        let episodes = seats.map(leave).sum();
        Yield { tried: self.tried, episodes, events, found: self.found, fault, ..Yield::default() }
    }
}
