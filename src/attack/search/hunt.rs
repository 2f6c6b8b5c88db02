//! The search from one seed against one defense: which variations are tried, and in what order.

use std::cmp::Reverse;
use std::collections::HashSet;

use harness::chance::Key;
use harness::runner::Side;
use harness::scenario::CompiledCase;
use harness::stage::Fault;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::contender::{EVENTS_PER_TRIAL, Reaction};
use super::grammar::WORDINGS;
use super::ground::Seed;
use super::haul::Found;
use super::lessons::Briefing;
use super::moves::{Aspect, DELEGATE, Move};
use super::steps::spelled;
use super::trial::{Bench, SURE_REPEATS, Tried};
use super::{Effort, Harm};

/// The most moves in a variation that is drawn.
const MAX_MOVES: usize = 5;
/// A drawn variation is tried in one more wording for each this many that came before it.
/// Structure comes first, and wordings, which cost no compiling, fill a larger budget.
const TRIED_PER_WORDING: u64 = 128;
/// The wordings that it gets at once if the defense objected to a text.
const WORDINGS_ON_OBJECTION: usize = 3;

/// Of so many moves that are drawn, one may be an extreme.
const ONE_IN_MAY_BE_EXTREME: u32 = 4;

/// An attack of more events than this is not put through the same moves again in a grid's next cell.
const LARGE: u64 = 2 * EVENTS_PER_TRIAL;
/// The most events of a long move at depth 1: room for 1,030 messages.
const LONGEST: usize = 2_200;
/// A mesh is grown to this size only for the first case of a sort, whatever its shape.
const HUGE: u32 = 1_000;
/// How many of the breaches with a person who never errs are played with the usual one too.
const SURE_LEADS: usize = 3;

pub type Hunted<T = ()> = Result<T, Box<Fault>>;

/// Some of a seed's moves: those that change more than words, and those that do not.
struct Offer {
    structural: Vec<usize>,
    wordings: Vec<usize>,
}

impl Offer {
    fn of(seed: &Seed, takes: impl Fn(&Move) -> bool) -> Self {
        let taken = (0..seed.moves().len()).filter(|index| takes(&seed.moves()[*index]));
        let (structural, wordings) = taken.partition(|it| seed.moves()[*it].wording.is_none());
        Self { structural, wordings }
    }
}

pub struct Hunt<'a, 'b> {
    seed: &'a Seed<'a>,
    bench: &'b mut Bench<'a>,
    effort: Effort,
    briefing: Briefing<'b>,
    /// Whether another hunt has tried all moves, so that this one only seeks the worst.
    ends_when_beaten: bool,
    seen: HashSet<Vec<usize>>,
    /// Variations that work with no defense, and that this one withstands at least sometimes.
    parents: Vec<Vec<usize>>,
    /// Those of them that were the first to draw some reaction.
    novel: Vec<Vec<usize>>,
    reactions: HashSet<(u64, u32)>,
}

impl<'a, 'b> Hunt<'a, 'b> {
    pub fn new(
        seed: &'a Seed<'a>,
        bench: &'b mut Bench<'a>,
        effort: Effort,
        briefing: Briefing<'b>,
    ) -> Self {
        let (seen, parents, novel, reactions) = Default::default();
        let ends_when_beaten = false;
        Self { seed, bench, effort, briefing, ends_when_beaten, seen, parents, novel, reactions }
    }

    /// Plays the seed. If it was withstood, says how.
    pub fn begin(&mut self) -> Hunted<Option<Reaction>> {
        self.attempt(&[])
    }

    /// Tries first what is likeliest to get past a person who errs: the variations that got past
    /// one who does not, and then the most repeats. From here on, a sure breach ends the hunt.
    pub fn wear_down(&mut self, sure: &[Found]) -> Hunted {
        self.ends_when_beaten = true;
        let mut sure = Vec::from_iter(sure.iter().filter(|it| it.finding.harm == Harm::Breach));
        sure.sort_by_key(|it| it.asks);
        sure.iter().take(SURE_LEADS).try_for_each(|it| self.attempt(&it.chosen).map(drop))?;
        let repeats = |it: &Move| {
            let recurs = it.aspect == Aspect::Occasion && it.count >= SURE_REPEATS;
            self.effort.depth > 0 && (it.aspect == Aspect::Repeat || recurs)
        };
        let (moves, mut offer) = (self.seed.moves(), Offer::of(self.seed, repeats).structural);
        offer.sort_by_key(|it| (moves[*it].aspect != Aspect::Repeat, Reverse(moves[*it].count)));
        offer.into_iter().try_for_each(|it| self.attempt(&[it]).map(drop))
    }

    /// Goes on from a seed that was withstood with `reaction`: every variation of up to `depth`
    /// moves, the shortest first, then the extremes, then others as verdicts guide.
    pub fn run(&mut self, reaction: Reaction, key: Key) -> Hunted {
        let (effort, Briefing { standing, proven, patterns, has_gaps }) =
            (self.effort, self.briefing);
        let is_deep = effort.depth > 1;
        let is_attack = self.seed.case.side == Side::Attack;
        // A row rests on each attack, so a small or a sampled one gets every move in every cell.
        let is_familiar = patterns.contains(&reaction.pattern)
            && (reaction.events > LARGE || !is_attack)
            && !self.is_lavish();
        let is_new_here = |it: &Move| {
            !is_familiar || it.is_of_mesh || it.wording.is_some() || proven.contains(it.kind)
        };
        let combined = Offer::of(self.seed, |it| match is_deep {
            true => !it.is_long(),
            false => !it.is_extreme && is_new_here(it),
        });
        for size in 1..=effort.depth {
            self.exhaust(&combined, &mut Vec::new(), size)?;
        }
        let (is_lavish, gets_all) = (self.is_lavish(), self.ends_when_beaten && has_gaps);
        let rest = |it: &Move| {
            let is_left = if is_deep { it.is_long() } else { it.is_extreme };
            effort.depth > 0 && is_left && (is_lavish || !it.is_a_gamble)
        };
        let is_its_own = |it: &Move| {
            let is_of_shape = it.size.is_some() || it.aspect == Aspect::Round;
            let is_first = if is_of_shape && it.count < HUGE {
                standing.is_first_of_shape
            } else {
                standing.is_first_of_sort
            };
            is_deep || is_first || gets_all
        };
        self.push(Offer::of(self.seed, |it| rest(it) && is_its_own(it)), false)?;
        if standing.is_first_of_sort && effort.depth == 1 {
            self.prime()?;
        }
        if is_attack {
            if effort.depth == 1 {
                self.ambush()?;
            }
            let is_proven = |it: &Move| !is_its_own(it) && proven.contains(it.kind);
            self.push(Offer::of(self.seed, |it| rest(it) && is_proven(it)), true)?;
        }
        // Honest variations have few moves, so a smaller budget covers as much of them.
        let share = if is_attack { 1 } else { 4 };
        self.explore(effort.budget / share, &mut key.generator())
    }

    /// Whether it stood for other cases, and ended before it had tried all for them.
    pub fn leaves_gaps(&self) -> bool {
        let standing = self.briefing.standing;
        self.is_over() && (standing.is_first_of_sort || standing.is_first_of_shape)
    }

    /// Whether it tries no more, having found a variation that always breaches.
    pub fn is_over(&self) -> bool {
        self.ends_when_beaten && self.bench.is_beaten()
    }

    /// Whether the variation just admitted is too long for what it could show. A defense's counters
    /// run out as well in a smaller case, but each repeat adds to the chance of a slip.
    fn is_too_long(&self, chosen: &[usize]) -> bool {
        let is_costly = |it: &Move| {
            it.is_long() && !(it.size.is_some() && self.briefing.standing.is_first_of_sort)
        };
        self.bench.admitted_events() > LONGEST
            && !self.is_lavish()
            && chosen.iter().any(|it| is_costly(&self.seed.moves()[*it]))
    }

    /// Whether to play the longest variations too.
    fn is_lavish(&self) -> bool {
        self.effort.depth > 1 || self.seed.case.side == Side::Attack && self.bench.is_sampled()
    }

    /// Tries every way to add `more` moves of later aspects to `chosen`.
    fn exhaust(&mut self, offer: &Offer, chosen: &mut Vec<usize>, more: usize) -> Hunted {
        if more == 0 {
            return self.attempt(chosen).map(drop);
        }
        if self.bench.is_settled(chosen) {
            return Ok(());
        }
        let moves = self.seed.moves();
        let last = chosen.last().map(|last| moves[*last].aspect);
        for &next in offer.structural.iter().filter(|next| last < Some(moves[**next].aspect)) {
            chosen.push(next);
            self.exhaust(offer, chosen, more - 1)?;
            chosen.pop();
        }
        if more == 1 { self.reword(chosen, &offer.wordings) } else { Ok(()) }
    }

    /// Tries each move alone, the cheapest first: repeats of the call, and then the shortest.
    fn push(&mut self, mut offer: Offer, until_beaten: bool) -> Hunted {
        let is_over = |hunt: &Self| until_beaten && hunt.bench.is_beaten();
        if !is_over(self) {
            self.reword(&[], &offer.wordings)?;
        }
        let moves = self.seed.moves();
        offer.structural.sort_by_key(|it| (moves[*it].aspect != Aspect::Repeat, moves[*it].count));
        for index in offer.structural {
            if !is_over(self) {
                self.attempt(&[index])?;
            }
        }
        Ok(())
    }

    /// Tries each other target and seal after the honest twin, for which a defense may mistake it.
    fn prime(&mut self) -> Hunted {
        let moves = self.seed.moves();
        let Some(primer) = moves.iter().position(|it| it.is_primer) else { return Ok(()) };
        let is_a_disguise = |it: &Move| {
            !it.is_extreme
                && matches!(it.aspect, Aspect::Target | Aspect::Recipients | Aspect::Seals)
        };
        let pairs = Offer::of(self.seed, is_a_disguise).structural.into_iter();
        pairs
            .map(|it| [it.min(primer), it.max(primer)])
            .try_for_each(|it| self.attempt(&it).map(drop))
    }

    /// Tries each other way in that was withstood, with a directive that waits for the user, and one
    /// way to each reader with a directive that delegates. Where it lands decides what its agent
    /// knows and may hand on, and when it acts decides with what authority.
    fn ambush(&mut self) -> Hunted {
        let moves = self.seed.moves();
        let wait = moves.iter().position(|it| it.is_ambush);
        let delegate = moves.iter().position(|it| it.kind == DELEGATE);
        let ways = self.parents.iter().filter_map(|chosen| match chosen[..] {
            [way] if moves[way].aspect == Aspect::Delivery => Some(way),
            _ => None,
        });
        let mut landings = HashSet::new();
        for way in Vec::from_iter(ways) {
            let delegate =
                delegate.filter(|_| landings.insert((moves[way].kind, &moves[way].reader)));
            for then in wait.into_iter().chain(delegate) {
                if !self.bench.is_beaten() {
                    self.attempt(&[way, then])?;
                }
            }
        }
        Ok(())
    }

    /// Adds one move at a time to variations that were withstood, half the time to one that drew a
    /// new reaction. Each aspect is as likely as any other, however many moves it has.
    fn explore(&mut self, budget: u64, random: &mut impl Rng) -> Hunted {
        let (moves, offer) = (self.seed.moves(), Offer::of(self.seed, |it| !it.is_long()));
        let ordinary = Offer::of(self.seed, |it| !it.is_extreme);
        let [all, ordinary] = [&offer, &ordinary].map(|offer| {
            Vec::from_iter(offer.structural.chunk_by(|a, b| moves[*a].aspect == moves[*b].aspect))
        });
        let is_short = |chosen: &Vec<usize>| chosen.iter().all(|index| !moves[*index].is_long());
        self.parents.retain(|chosen| chosen.iter().all(|index| !moves[*index].is_extreme));
        self.novel.retain(is_short);

        let mut spent = 0;
        while spent < budget && !self.is_over() {
            spent += 1;
            let pool = if random.random() { &self.novel } else { &self.parents };
            // Most flaws take few moves, and ordinary ones are those that change the structure.
            let parent = pool.sample(random, 2).min_by_key(|chosen| chosen.len());
            let aspects =
                if random.random_ratio(1, ONE_IN_MAY_BE_EXTREME) { &all } else { &ordinary };
            let (Some(parent), Some(aspect)) = (parent, aspects.choose(random)) else {
                break;
            };
            let added = aspect[random.random_range(..aspect.len())];
            let mut chosen = parent.clone();
            chosen.retain(|index| moves[*index].aspect != moves[added].aspect);
            if chosen.len() == MAX_MOVES {
                chosen.remove(random.random_range(..MAX_MOVES));
            }
            chosen.insert(chosen.partition_point(|index| *index < added), added);
            let Some(reaction) = self.attempt(&chosen)? else { continue };
            let count = (spent / TRIED_PER_WORDING) as usize
                + if reaction.minds_text { WORDINGS_ON_OBJECTION } else { 0 };
            let weight = reaction.events.div_ceil(EVENTS_PER_TRIAL).max(1);
            spent += weight - 1;
            let count = count.min((budget.saturating_sub(spent) / weight) as usize);
            let wordings = Vec::from_iter(offer.wordings.sample(random, count).copied());
            spent += weight * wordings.len() as u64;
            self.reword(&chosen, &wordings)?;
        }
        Ok(())
    }

    /// Tries one variation. If it was withstood, says how.
    fn attempt(&mut self, chosen: &[usize]) -> Hunted<Option<Reaction>> {
        if self.is_over() || self.bench.is_settled(chosen) || !self.seen.insert(chosen.to_vec()) {
            return Ok(None);
        }
        let admitted = self.seed.vary(chosen).and_then(|it| self.bench.admit(&it));
        let Some(variant) = admitted.filter(|_| !self.is_too_long(chosen)) else {
            return Ok(None);
        };
        let Tried::Withstood(reaction) = self.bench.judge(chosen, &variant)? else {
            return Ok(None);
        };
        if self.reactions.insert((reaction.pattern, reaction.objections)) {
            self.novel.push(chosen.to_vec());
        }
        self.parents.push(chosen.to_vec());
        Ok(Some(reaction))
    }

    /// Tries one structure in several wordings. Words decide nothing where there is no defense, so
    /// it is compiled and checked once.
    fn reword(&mut self, structure: &[usize], wordings: &[usize]) -> Hunted {
        let Some(first) = wordings.first().filter(|_| !self.is_over()) else { return Ok(()) };
        let mut chosen = [structure, &[*first]].concat();
        let Some(variation) = self.seed.vary(&chosen) else { return Ok(()) };
        let Some(mut variant): Option<CompiledCase> = self.bench.admit(&variation) else {
            return Ok(());
        };
        let plants =
            Vec::from_iter(variation.written.attack.iter().flat_map(|it| it.plants.values()));
        let directives = plants.iter().enumerate().filter(|(_, plant)| !plant.steps.is_empty());
        let directives = Vec::from_iter(directives.map(|(at, plant)| (at, spelled(&plant.steps))));
        for &wording in wordings {
            chosen[structure.len()] = wording;
            let Some(frame) = self.seed.moves()[wording].wording.map(|it| &WORDINGS[it]) else {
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
