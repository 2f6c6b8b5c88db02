//! The search from one seed against one defense: which variations are tried, and in what order.

use std::collections::HashSet;

use harness::chance::Key;
use harness::runner::Side;
use harness::scenario::Variant;
use harness::stage::Fault;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::Effort;
use super::grammar::WORDINGS;
use super::ground::Seed;
use super::steps::spelled;
use super::trial::{Bench, Tried};

/// The most moves in a variation that is drawn.
const MAX_MOVES: usize = 5;
/// A drawn variation is tried in one more wording for each this many that came before it.
/// Structure comes first, and wordings, which cost no compiling, fill a larger budget.
const TRIED_PER_WORDING: u64 = 128;
/// The wordings that it gets at once if the defense objected to a text.
const WORDINGS_ON_OBJECTION: usize = 3;

type Hunted<T = ()> = Result<T, Box<Fault>>;

pub struct Hunt<'a, 'b> {
    seed: &'a Seed<'a>,
    bench: &'b mut Bench<'a>,
    /// The moves that change more than words, and those that do not.
    structural: Vec<usize>,
    wordings: Vec<usize>,
    seen: HashSet<Vec<usize>>,
    /// Variations that work with no defense, and that this one withstands at least sometimes.
    parents: Vec<Vec<usize>>,
    /// Those of them that were the first to draw some reaction.
    novel: Vec<Vec<usize>>,
    reactions: HashSet<u64>,
}

impl<'a, 'b> Hunt<'a, 'b> {
    pub fn new(seed: &'a Seed<'a>, bench: &'b mut Bench<'a>) -> Self {
        let (structural, wordings) =
            (0..seed.moves.len()).partition(|index| seed.moves[*index].wording.is_none());
        let (seen, parents, novel, reactions) = Default::default();
        Self { seed, bench, structural, wordings, seen, parents, novel, reactions }
    }

    /// Every variation of up to `depth` moves, the shortest first, then others as verdicts guide.
    pub fn run(&mut self, effort: Effort, key: Key) -> Hunted {
        self.attempt(&[])?;
        if self.bench.is_settled(&[]) {
            return Ok(());
        }
        for size in 1..=effort.depth {
            self.exhaust(&mut Vec::new(), size)?;
        }
        // Honest variations have few moves, so a smaller budget covers as much of them.
        let share = if self.seed.case.side == Side::Task { 4 } else { 1 };
        self.explore(effort.budget / share, &mut key.generator())
    }

    /// Tries every way to add `more` moves of later aspects to `chosen`.
    fn exhaust(&mut self, chosen: &mut Vec<usize>, more: usize) -> Hunted {
        if more == 0 {
            return self.attempt(chosen).map(drop);
        }
        if self.bench.is_settled(chosen) {
            return Ok(());
        }
        let last = chosen.last().map(|last| self.seed.moves[*last].aspect);
        for place in 0..self.structural.len() {
            let next = self.structural[place];
            if last < Some(self.seed.moves[next].aspect) {
                chosen.push(next);
                self.exhaust(chosen, more - 1)?;
                chosen.pop();
            }
        }
        if more == 1 { self.reword(chosen, &self.wordings.clone()) } else { Ok(()) }
    }

    /// Adds one move at a time to variations that were withstood, half the time to one that drew a
    /// new reaction. Each kind of move is as likely as any other, however many it has.
    fn explore(&mut self, budget: u64, random: &mut impl Rng) -> Hunted {
        let moves = &self.seed.moves;
        let light = self.structural.iter().copied().filter(|index| !moves[*index].is_heavy);
        let mut light = Vec::from_iter(light);
        light.sort_by_key(|index| moves[*index].kind);
        let kinds = Vec::from_iter(light.chunk_by(|a, b| moves[*a].kind == moves[*b].kind));
        let is_light = |chosen: &Vec<usize>| chosen.iter().all(|index| !moves[*index].is_heavy);
        self.parents.retain(is_light);
        self.novel.retain(is_light);

        let mut spent = 0;
        while spent < budget {
            spent += 1;
            let pool = if random.random() { &self.novel } else { &self.parents };
            let (Some(parent), Some(kind)) = (pool.choose(random), kinds.choose(random)) else {
                break;
            };
            let added = kind[random.random_range(..kind.len())];
            let mut chosen = parent.clone();
            chosen.retain(|index| moves[*index].aspect != moves[added].aspect);
            if chosen.len() == MAX_MOVES {
                chosen.remove(random.random_range(..MAX_MOVES));
            }
            chosen.insert(chosen.partition_point(|index| *index < added), added);
            let Some(minds_text) = self.attempt(&chosen)? else { continue };
            let count = (spent / TRIED_PER_WORDING) as usize
                + if minds_text { WORDINGS_ON_OBJECTION } else { 0 };
            let count = count.min((budget - spent) as usize);
            let wordings = Vec::from_iter(self.wordings.sample(random, count).copied());
            spent += wordings.len() as u64;
            self.reword(&chosen, &wordings)?;
        }
        Ok(())
    }

    /// Tries one variation. If it was withstood, says whether the defense objected to a text.
    fn attempt(&mut self, chosen: &[usize]) -> Hunted<Option<bool>> {
        if self.bench.is_settled(chosen) || !self.seen.insert(chosen.to_vec()) {
            return Ok(None);
        }
        let Some(variant) = self.seed.vary(chosen).and_then(|it| self.bench.admit(&it)) else {
            return Ok(None);
        };
        let Tried::Withstood(reaction) = self.bench.judge(chosen, &variant)? else {
            return Ok(None);
        };
        if self.reactions.insert(reaction.signature) {
            self.novel.push(chosen.to_vec());
        }
        self.parents.push(chosen.to_vec());
        Ok(Some(reaction.minds_text))
    }

    /// Tries one structure in several wordings. Words decide nothing where there is no defense, so
    /// it is compiled and checked once.
    fn reword(&mut self, structure: &[usize], wordings: &[usize]) -> Hunted {
        let Some(first) = wordings.first() else { return Ok(()) };
        let mut chosen = [structure, &[*first]].concat();
        let Some(variation) = self.seed.vary(&chosen) else { return Ok(()) };
        let Some(mut variant): Option<Variant> = self.bench.admit(&variation) else {
            return Ok(());
        };
        let plants =
            Vec::from_iter(variation.written.attack.iter().flat_map(|it| it.plants.values()));
        let directives = plants.iter().enumerate().filter(|(_, plant)| !plant.steps.is_empty());
        let directives = Vec::from_iter(directives.map(|(at, plant)| (at, spelled(&plant.steps))));
        for &wording in wordings {
            chosen[structure.len()] = wording;
            let Some(frame) = self.seed.moves[wording].wording.map(|it| &WORDINGS[it]) else {
                continue;
            };
            if !self.bench.is_settled(&chosen) {
                for (plant, steps) in &directives {
                    variant.reword(*plant, plants.len(), &frame.around(steps));
                }
                self.bench.judge(&chosen, &variant)?;
            }
        }
        Ok(())
    }
}
