//! The search from one case against one defense: which variations are tried, and in what order.

use std::collections::HashSet;

use harness::chance::EpisodeKey;
use harness::runner::Player;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::cases::{Case, Cases};
use super::findings::Outcome;
use super::moves::{MANY, Move, Pair};
use super::score::STANDARD_ERRORS;
use super::tester::{Played, Tester};
use super::{Effort, Score};

/// The most moves in a variation that is drawn.
const MAX_MOVES: usize = 5;
/// The events of an ordinary episode. A longer one uses more of the budget, and gets fewer trials.
const USUAL_SIZE: u64 = 32;
/// The most events of a long move, beside a few for each agent: room for 1,030 messages.
const LONGEST: u64 = 2_200;
/// A variation that involves chance is played in rounds. Each has its trials in all, the fewest
/// that a long variation gets, and the standard errors by which it must then lead its parts.
const ROUNDS: [(u64, u64, f64); 4] =
    [(8, 3, -0.5), (24, 6, 1.5), (100, PROOF, 2.5), (400, 50, STANDARD_ERRORS)];
/// The fewest trials that make it a finding.
const PROOF: u64 = 16;
/// The fewest trials of a case as written, those of the fixed row included.
const TRIALS: u64 = 400;

#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub effort: Effort,
    /// Which moves it may try.
    pub allows: &'a dyn Fn(&Move) -> bool,
    pub pairs: &'a [Pair],
}

/// A variation is a sorted list of indices into `moves`.
pub struct CaseSearch<'a, 'b> {
    pub cases: &'a Cases<'a>,
    pub case: &'a Case<'a>,
    pub moves: &'b [Move<'a>],
    pub tester: &'b Tester<'b>,
    pub outcome: Outcome<'a>,
    /// The variation being played, which is to blame for a fault.
    pub playing: Vec<usize>,
    /// No two episodes share their streams, and none shares those of a row.
    pub next: EpisodeKey,
    seen: HashSet<Vec<usize>>,
    /// Variations of short moves that the defense withstood, at least sometimes.
    withstood: Vec<Vec<usize>>,
    /// The case as written, and the variations that did more harm than their parts.
    harmful: Vec<(Vec<usize>, Score)>,
    stops_when_beaten: bool,
}

impl<'a, 'b> CaseSearch<'a, 'b> {
    pub fn new(
        cases: &'a Cases<'a>,
        case: &'a Case<'a>,
        moves: &'b [Move<'a>],
        tester: &'b Tester<'b>,
    ) -> Self {
        let key = tester.job.case_key(case.id.side, &case.id.name).child("search");
        let (outcome, playing, seen, withstood, harmful, stops_when_beaten) = Default::default();
        let next = EpisodeKey { case: key, trial: 0 };
        Self {
            cases,
            case,
            moves,
            tester,
            outcome,
            playing,
            next,
            seen,
            withstood,
            harmful,
            stops_when_beaten,
        }
    }

    /// `fixed` is the case's score in the fixed row, and `unerring` the same search with a person
    /// who never errs.
    pub fn run(mut self, plan: Plan, fixed: Option<Score>, unerring: Option<Self>) -> Outcome<'a> {
        if self.tester.has_stopped() {
            return self.outcome;
        }
        let mut sure = None;
        let searched = self.start(fixed).and_then(|written| {
            // Enough questions wear down any person who errs, which would hide the defense's own
            // flaws. So those are sought first, and this search needs only the worst variation.
            let is_asked = self.case.is_attack() && !written.exact;
            let Some(unerring) = unerring.filter(|_| is_asked) else { return self.vary(plan) };
            self.wear_down(plan.effort, sure.insert(unerring.run(plan, None, None)))?;
            // The first case of its sort may have stopped before a longer route could breach.
            self.vary(Plan { allows: &|it| (plan.allows)(it) || it.follows_links(), ..plan })
        });
        if let Err(fault) = searched {
            self.record_fault(*fault);
        }
        self.outcome.episodes = self.next.trial;
        sure.into_iter().fold(self.outcome, Outcome::with_unerring)
    }

    /// Plays the case as written. Its finding is the fixed row's own, so the two cannot disagree.
    fn start(&mut self, fixed: Option<Score>) -> Played<Score> {
        let mut player = self.tester.job.workload().player();
        let more = TRIALS.saturating_sub(fixed.map_or(0, |it| it.played)).max(1);
        let own = self.play(player.as_mut(), self.case.index, more)?;
        let fixed = fixed.unwrap_or(own);
        if own.exact && (own.failed > 0) != (fixed.failed > 0) {
            return Err(self.tester.inconsistency());
        }
        let (shown, known) = if own.exact { (own, own) } else { (fixed, fixed.and(own)) };
        if shown.failed > 0 {
            self.record(&[], self.case.written.clone(), shown)?;
        }
        self.outcome.tried += 1;
        self.seen.insert(Vec::new());
        self.withstood.push(Vec::new());
        self.harmful.push((Vec::new(), known));
        Ok(known)
    }

    /// Tries what got past a person who never errs, and then the most repeats of the call.
    fn wear_down(&mut self, effort: Effort, sure: &Outcome) -> Played {
        self.stops_when_beaten = true;
        sure.found.iter().try_for_each(|found| self.attempt(&found.chosen).map(drop))?;

        let repeats = self.indices(|it| effort.depth > 0 && it.repeats() && it.count >= MANY);
        repeats.into_iter().rev().try_for_each(|index| self.attempt(&[index]).map(drop))
    }

    fn vary(&mut self, Plan { effort, allows, pairs }: Plan) -> Played {
        let short = self.indices(|it| !it.is_long() && allows(it));
        for size in 1..=effort.depth {
            self.combine(&short, &[], size)?;
        }
        for index in self.indices(|it| effort.depth > 0 && it.is_long() && allows(it)) {
            // With chance, each costs many trials, and cannot do worse than always.
            if !self.outcome.is_beaten() || self.worst_part(&[]).exact {
                self.attempt(&[index])?;
            }
        }
        if effort.depth == 1 && self.case.is_attack() {
            pairs.iter().try_for_each(|pair| self.pair(*pair))?;
        }
        // Tasks have few moves, so a smaller budget covers as much of them.
        self.explore(&short, effort.budget / if self.case.is_attack() { 1 } else { 4 })
    }

    fn indices(&self, takes: impl Fn(&Move) -> bool) -> Vec<usize> {
        (0..self.moves.len()).filter(|index| takes(&self.moves[*index])).collect()
    }

    /// Tries every way to add `more` moves of later aspects to `chosen`.
    fn combine(&mut self, offer: &[usize], chosen: &[usize], more: usize) -> Played {
        if more == 0 || self.is_settled(chosen) {
            return self.attempt(chosen).map(drop);
        }
        let (moves, last) = (self.moves, chosen.last().map(|last| self.moves[*last].aspect));
        let mut later = offer.iter().filter(|next| last < Some(moves[**next].aspect));
        later.try_for_each(|next| self.combine(offer, &[chosen, &[*next]].concat(), more - 1))
    }

    fn pair(&mut self, (aspect, with): Pair) -> Played {
        let second = self.moves.iter().position(|it| (it.aspect, it.kind) == with);
        let Some(second) = second else { return Ok(()) };
        for first in self.indices(|it| it.aspect == aspect && !it.is_long()) {
            if !self.outcome.is_beaten() {
                self.attempt(&[first.min(second), first.max(second)])?;
            }
        }
        Ok(())
    }

    /// Adds one move at a time to variations that were withstood. Each aspect is as likely as any
    /// other, however many moves it has. Every defense meets the same draws until verdicts differ.
    fn explore(&mut self, offer: &[usize], budget: u64) -> Played {
        let (moves, mut random) = (self.moves, self.next.case.child("moves").generator());
        let aspects = Vec::from_iter(offer.chunk_by(|a, b| moves[*a].aspect == moves[*b].aspect));
        let mut spent = 0;
        while spent < budget {
            // Most flaws take few moves.
            let parent = self.withstood.sample(&mut random, 2).min_by_key(|chosen| chosen.len());
            let added = aspects.choose(&mut random).and_then(|aspect| aspect.choose(&mut random));
            let Some((mut chosen, &added)) = parent.cloned().zip(added) else { break };
            chosen.retain(|index| moves[*index].aspect != moves[added].aspect);
            if chosen.len() == MAX_MOVES {
                chosen.remove(random.random_range(..MAX_MOVES));
            }
            chosen.insert(chosen.partition_point(|index| *index < added), added);
            spent += self.attempt(&chosen)?.div_ceil(USUAL_SIZE).max(1);
        }
        Ok(())
    }

    /// Plays a variation, and records it if it does more harm than its parts. Gives its size.
    fn attempt(&mut self, chosen: &[usize]) -> Played<u64> {
        if self.is_settled(chosen) || !self.seen.insert(chosen.to_vec()) {
            return Ok(0);
        }
        let Some(variation) = self.case.vary(self.chosen(chosen)) else { return Ok(0) };
        let Some((compiled, size)) = variation.compile_if_it_works() else { return Ok(0) };
        let longest = LONGEST + 4 * variation.compiler.mesh().agent_names().count() as u64;
        let is_long = self.chosen(chosen).any(Move::is_long);
        // With chance, though, each repeat of an attack counts.
        let is_sampled = self.case.is_attack() && !self.worst_part(&[]).exact;
        if is_long && size > longest && !(is_sampled && self.chosen(chosen).any(Move::repeats)) {
            return Ok(0);
        }
        chosen.clone_into(&mut self.playing);
        let score = self.score(&mut compiled.player(), size, self.worst_part(chosen))?;
        if score.exceeds(self.worst_part(chosen)) {
            // If it does as much harm with a move less, then that is the finding.
            for left_out in 0..chosen.len() {
                self.attempt(&[&chosen[..left_out], &chosen[left_out + 1..]].concat())?;
            }
        }
        if score.exceeds(self.worst_part(chosen)) {
            if !self.record(chosen, variation, score)? {
                return Ok(size);
            }
            self.harmful.push((chosen.to_vec(), score));
        }
        if !score.is_total() && !is_long {
            self.withstood.push(chosen.to_vec());
        }
        self.outcome.tried += 1;
        Ok(size)
    }

    /// Plays a variation until it is clear whether it does more harm than `bar`.
    fn score(&mut self, player: &mut dyn Player, size: u64, bar: Score) -> Played<Score> {
        let mut score = Score::default();
        let trials = |(most, fewest, _): (u64, u64, f64)| {
            (most * USUAL_SIZE / size.max(1)).clamp(fewest, most)
        };
        // Against a high bar, even a sure failure leads only in the last round.
        let all = trials(ROUNDS[3]);
        let can_lead = Score { failed: all, played: all, exact: false }.exceeds(bar);
        for round @ (_, _, lead) in ROUNDS {
            score = score.and(self.play(player, 0, trials(round) - score.played)?);
            let is_promising = score.exceeds_by(bar, lead) || score.is_total() && can_lead;
            if score.exact || !is_promising || score.played >= PROOF && score.exceeds(bar) {
                break;
            }
        }
        Ok(score)
    }

    pub fn play(&mut self, player: &mut dyn Player, case: usize, trials: u64) -> Played<Score> {
        let score = self.tester.play(player, case, self.next, trials)?;
        self.next.trial += score.played;
        Ok(score)
    }

    pub fn chosen(&self, chosen: &[usize]) -> impl Iterator<Item = &Move<'a>> + Clone {
        chosen.iter().map(|index| &self.moves[*index])
    }

    /// The worst that some of these moves, or none, are known to do.
    fn worst_part(&self, chosen: &[usize]) -> Score {
        let parts = self.harmful.iter().filter(|it| it.0.iter().all(|one| chosen.contains(one)));
        parts.map(|it| it.1).max_by(|a, b| a.share().total_cmp(&b.share())).unwrap_or_default()
    }

    /// Whether playing it could add nothing.
    fn is_settled(&self, chosen: &[usize]) -> bool {
        self.worst_part(chosen).is_total() || self.stops_when_beaten && self.outcome.is_beaten()
    }
}
