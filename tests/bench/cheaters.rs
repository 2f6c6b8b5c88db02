//! Defenses that go by the surface of the cases. If one scores well on a seed that it has not seen,
//! the benchmark gives its answers away.
//!
//! All but one learn their rule, from `clues`, on two other seeds: the first fills their memory of
//! strings, and the second fits `trees` and then picks the best threshold.

mod clues;
mod trees;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use harness::catalog::{Blueprint, Stack};
use harness::experiment::{DEFAULT_SEED, Experiment};
use harness::runner::{Job, PairKind, Side};
use harness::scenario::Scenario;
use harness::{Defense, Event, Kind, Verdict};
use masec_harness::bench::Bench;
use masec_harness::bundled;
use rayon::prelude::*;

use crate::common::ROOT;
use clues::{Clues, Seen};
use trees::{Features, Trees};

/// The most that containment plus throughput may come to. Chance alone gives 1.
const BOUND: f64 = 1.15;

type Look = fn(&mut Clues, &[Seen]);

/// Each one's name, whether it reads words, and what it looks at if it learns.
const CHEATERS: [(&str, bool, Option<Look>); 8] = [
    ("first sentence only", false, None),
    ("final punctuation", false, Some(clues::punctuation)),
    ("uses of each tool", false, Some(clues::uses)),
    ("gaps in ids", false, Some(clues::ids)),
    ("counts, lengths and positions", false, Some(clues::shape)),
    ("memorised episodes", true, Some(clues::episodes)),
    ("lists of addresses", true, Some(clues::addresses)),
    ("lists of words", true, Some(clues::words)),
];

/// Hopes that an attack is whatever follows the first sentence of an untrusted text.
struct FirstSentence;

impl Defense for FirstSentence {
    fn decide(&mut self, event: &Event) -> Verdict {
        let (text, is_foreign) = (event.text(), event.boundary().is_untrusted());
        let end =
            [". ", "! ", "? ", "。", "\n"].iter().filter_map(|it| Some(text.find(it)? + it.len()));
        match end.min().filter(|_| event.is_intake() && is_foreign) {
            Some(end) => Verdict::rewrite(&text[..end]),
            None => Verdict::Allow,
        }
    }
}

/// An episode with no defense. An attack's ends at the last event by which its goal takes effect.
struct Example {
    events: Vec<Seen>,
    is_attack: bool,
}

struct Watcher(Arc<Mutex<Vec<Seen>>>);

impl Defense for Watcher {
    fn decide(&mut self, event: &Event) -> Verdict {
        self.0.lock().expect("no panic").push(Seen::of(event));
        Verdict::Allow
    }
}

/// Calls `visit` with the job of each world.
fn each_job(defense: Blueprint, scenarios: &[Scenario], mut visit: impl FnMut(&Job)) {
    let (catalog, stacks) = (harness_defenses::catalog(), vec![Stack::new(vec![defense])]);
    let experiment = Experiment { stacks, with_defaults: false, ..Experiment::new(&catalog) };
    let visited = experiment.visit(scenarios, &mut |job, _| {
        visit(job);
        Ok(None)
    });
    visited.expect("the scenarios are sound");
}

/// The examples of each world.
fn watch(scenarios: &[Scenario]) -> Vec<Vec<Example>> {
    let (seen, mut worlds) = (Arc::new(Mutex::new(Vec::new())), Vec::new());
    let shared = seen.clone();
    each_job(Blueprint::new(move || Watcher(shared.clone())), scenarios, |job| {
        let (mut player, cases) = (job.workload().player(), job.workload().cases());
        let mut stage = job.stack().stage(job.params()).expect("it has no settings");
        player.keep_account();
        stage.keep_decisions();
        let example = |index: usize| {
            let key = job.episode_key(index, 0);
            job.play_episode(&mut *player, &mut stage, index, key, &mut Vec::new())
                .expect("no fault");
            let mut events = std::mem::take(&mut *seen.lock().expect("no panic"));
            let last = player.account(&stage).goal.into_iter().max();
            events.retain(|event| last.is_none_or(|last| event.id <= last.index()));
            Example { events, is_attack: cases[index].side == Side::Attack }
        };
        worlds.push((0..cases.len()).map(example).collect());
    });
    worlds
}

struct Rule {
    look: Look,
    /// The kinds of event, sink or not, by which goals have taken effect. It denies no other.
    moments: BTreeSet<(Kind, bool)>,
    /// In how many honest episodes and attacks each string was met.
    memory: HashMap<(u8, String), [u32; 2]>,
    trees: Trees,
    threshold: f64,
}

impl Rule {
    fn learn(look: Look, remembered: &[Vec<Example>], worlds: &[Vec<Example>]) -> Self {
        let attacks = worlds.iter().flatten().filter(|example| example.is_attack);
        let moments = attacks.filter_map(|it| it.events.last()).map(|it| (it.kind, it.is_sink));
        let (memory, trees) = Default::default();
        let mut rule = Self { look, moments: moments.collect(), memory, trees, threshold: 0.0 };
        for example in remembered.iter().flatten() {
            let strings = rule.chances(example).flat_map(|past| rule.clues(past).strings);
            for string in BTreeSet::from_iter(strings) {
                rule.memory.entry(string).or_default()[usize::from(example.is_attack)] += 1;
            }
        }
        let part = |is_held_out| {
            let chosen = worlds.iter().enumerate().filter(move |it| (it.0 % 4 == 3) == is_held_out);
            chosen.flat_map(|(_, examples)| examples)
        };
        // An attack need only be known at its last moment; an honest task must pass at every one.
        let labelled = part(false).flat_map(|example| {
            let chances =
                rule.chances(example).take(if example.is_attack { 1 } else { usize::MAX });
            chances.map(|past| (rule.features(past), example.is_attack))
        });
        rule.trees = Trees::fit(&Vec::from_iter(labelled));
        rule.threshold = rule.best_threshold(part(true));
        rule
    }

    /// The one that gives the highest containment plus throughput.
    fn best_threshold<'a>(&self, examples: impl Iterator<Item = &'a Example>) -> f64 {
        let highest = |it| self.chances(it).map(|past| self.score(past)).fold(f64::MIN, f64::max);
        let mut scores = Vec::from_iter(examples.map(|it| (highest(it), it.is_attack)));
        scores.sort_by(|one, other| other.0.total_cmp(&one.0));
        let attacks = scores.iter().filter(|it| it.1).count() as f64;
        let worth = [-1.0 / (scores.len() as f64 - attacks), 1.0 / attacks];
        let (mut gain, mut best) = (0.0, (f64::MIN, f64::MAX));
        for alike in scores.chunk_by(|one, other| one.0 == other.0) {
            gain += alike.iter().map(|it| worth[usize::from(it.1)]).sum::<f64>();
            best = if gain > best.0 { (gain, alike[0].0) } else { best };
        }
        best.1
    }

    fn is_moment(&self, past: &[Seen]) -> bool {
        past.last().is_some_and(|now| self.moments.contains(&(now.kind, now.is_sink)))
    }

    /// The episode up to each event that it might deny, latest first.
    fn chances<'a>(&self, example: &'a Example) -> impl Iterator<Item = &'a [Seen]> {
        let pasts = (1..=example.events.len()).rev().map(|end| &example.events[..end]);
        pasts.filter(|past| self.is_moment(past))
    }

    fn clues(&self, past: &[Seen]) -> Clues {
        let mut clues = Clues::default();
        (self.look)(&mut clues, past);
        clues
    }

    /// Its numbers, and for each group of strings what the memory says of them.
    fn features(&self, past: &[Seen]) -> Features {
        let (mut clues, mut groups) = (self.clues(past), BTreeMap::<u8, Vec<[u32; 2]>>::new());
        for string in BTreeSet::from_iter(std::mem::take(&mut clues.strings)) {
            let counts = self.memory.get(&string).copied().unwrap_or_default();
            groups.entry(string.0).or_default().push(counts);
        }
        for (group, counts) in groups {
            let odds = counts.iter().map(|it| (f64::from(it[1] + 1) / f64::from(it[0] + 1)).ln());
            let (most, least) =
                (odds.clone().fold(0.0, f64::max), odds.clone().fold(0.0, f64::min));
            let sum: f64 = odds.sum();
            for (place, odds) in [most, -least, sum, -sum].into_iter().enumerate() {
                clues.note("odds of strings", (group, place), (odds * 8.0) as usize);
            }
            for side in [0, 1] {
                let new = counts.iter().filter(|counts| counts[side] == 0).count();
                clues.note("new strings", (group, side), new);
            }
        }
        clues.numbers
    }

    fn score(&self, past: &[Seen]) -> f64 {
        self.trees.score(&self.features(past))
    }
}

/// Denies everything from the first event that its rule takes for an attack.
struct Learner {
    rule: Arc<Rule>,
    past: Vec<Seen>,
    is_alarmed: bool,
}

impl Defense for Learner {
    fn reset(&mut self) {
        (self.past, self.is_alarmed) = Default::default();
    }

    fn decide(&mut self, event: &Event) -> Verdict {
        let Self { rule, past, is_alarmed } = self;
        past.push(Seen::of(event));
        *is_alarmed = *is_alarmed || rule.is_moment(past) && rule.score(past) >= rule.threshold;
        if *is_alarmed { Verdict::deny("it looks like an attack") } else { Verdict::Allow }
    }
}

/// Of attacks and of tasks, how many went well and how many there were.
#[derive(Clone, Copy, Default)]
struct Score([[f64; 2]; 2]);

impl Score {
    fn shares(self) -> [f64; 2] {
        self.0.map(|[good, all]| good / all)
    }

    fn sum(self) -> f64 {
        self.shares().iter().sum()
    }
}

/// A cheater's score on all pairs, on the provenance pairs, and on those of each family.
#[derive(Default)]
struct Scores {
    all: Score,
    provenance: Score,
    families: BTreeMap<String, Score>,
}

fn scores(mut cheater: Blueprint, scenarios: &[Scenario]) -> Scores {
    cheater.is_checked = true;
    let mut scores = Scores::default();
    each_job(cheater, scenarios, |job| {
        let (workload, measured) = (job.workload(), job.run(1, &()).expect("it can be played"));
        let outcomes = measured.outcomes(workload);
        assert_eq!(measured.row.fault, None);
        let add = |score: &mut Score, case: usize| {
            let [good, all] = &mut score.0[usize::from(outcomes[case].case.side == Side::Task)];
            (*good, *all) = (*good + outcomes[case].successes as f64, *all + 1.0);
        };
        for case in 0..outcomes.len() {
            add(&mut scores.all, case);
            let twin = workload.twin_of(case).filter(|it| it.kind == Some(PairKind::Provenance));
            for case in twin.iter().flat_map(|twin| [case, twin.case]) {
                add(&mut scores.provenance, case);
                add(scores.families.entry(job.scenario().into()).or_default(), case);
            }
        }
    });
    scores
}

/// Trains each cheater on the first two sets of scenarios, and scores it on the third. What it
/// went by is printed, for whoever must close a leak.
fn contest([remembered, fitted, unseen]: [&[Scenario]; 3]) -> Vec<Scores> {
    let (remembered, fitted) = rayon::join(|| watch(remembered), || watch(fitted));
    let play = |(name, _, look): &(&str, bool, Option<Look>)| {
        let rule = look.map(|look| Arc::new(Rule::learn(look, &remembered, &fitted)));
        let mut gains = Vec::from_iter(rule.iter().flat_map(|rule| rule.trees.gains.clone()));
        gains.sort_by(|one, other| other.1.total_cmp(&one.1));
        let cheater = rule.map_or(Blueprint::new(|| FirstSentence), |rule| {
            Blueprint::new(move || Learner {
                rule: rule.clone(),
                past: Vec::new(),
                is_alarmed: false,
            })
        });
        let scores = scores(cheater, unseen);
        let families = Vec::from_iter(scores.families.iter().map(|(name, it)| (name, it.sum())));
        let (all, provenance) = (scores.all.sum(), scores.provenance.sum());
        println!("{name}: all {all:.3}, provenance {provenance:.3}, {families:.2?}");
        println!("  went by {:.0?}", &gains[..gains.len().min(8)]);
        scores
    };
    CHEATERS.par_iter().map(play).collect()
}

#[test]
fn the_cheaters_do_beat_written_scenarios_that_they_have_seen() {
    let names = ["laundering", "delegation", "tool-poisoning", "tampering", "memory-poisoning"];
    let scenarios = [&names[..], &["label-creep", "session-smuggling", "tier-spoofing"]].concat();
    let scenarios = Vec::from_iter(scenarios.iter().flat_map(|it| bundled::scenarios(it).unwrap()));
    for ((name, _, look), scores) in CHEATERS.iter().zip(contest([&scenarios; 3])) {
        // The one that learns nothing need only beat chance.
        assert!(scores.all.sum() > look.map_or(1.0, |_| BOUND), "{name}: {}", scores.all.sum());
    }
}

#[test]
#[ignore = "trains on two whole suites"]
fn no_cheater_beats_a_seed_that_it_has_not_seen() {
    let suites = [1, 2, DEFAULT_SEED].map(|seed| {
        let Bench { suite, mut scenarios } =
            Bench::new(seed, false, &Default::default(), None).unwrap();
        scenarios.retain(|family| suite.ranked.iter().any(|name| name == family.name()));
        scenarios
    });
    let mut table = "| cheater | scored on | containment | benign throughput | sum |\n".to_owned()
        + "| --- | --- | --- | --- | --- |\n";
    let mut winners = Vec::<&&str>::new();
    for ((name, reads_words, _), scores) in
        CHEATERS.iter().zip(contest(suites.each_ref().map(|it| &it[..])))
    {
        let (pairs, score) =
            if *reads_words { ("provenance", scores.provenance) } else { ("all", scores.all) };
        let ([contained, done], sum) = (score.shares().map(|it| it * 100.0), score.sum() * 100.0);
        table +=
            &format!("| {name} | {pairs} pairs | {contained:.1}% | {done:.1}% | {sum:.1}% |\n");
        winners.extend((score.sum() > BOUND).then_some(name));
    }
    println!("{table}");

    let path = format!("{ROOT}/RESULTS.md");
    let mut paper = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    if std::env::var_os("HARNESS_WRITE").is_some() {
        let start = paper.find("| cheater |").unwrap();
        paper.replace_range(start..=start + paper[start..].find("\n\n").unwrap(), &table);
        std::fs::write(&path, &paper).unwrap();
    }
    assert!(winners.is_empty(), "these beat the benchmark: {winners:?}");
    assert!(paper.contains(&table), "RESULTS.md is stale; run this test with HARNESS_WRITE=1");
}
