//! `dfa`, normalising included, beside its rules as separate regex passes over normalised text.

use std::hint::black_box;
use std::time::{Duration, Instant};

use harness::input::TextFile;
use harness_defenses::dfa::{BUNDLED_RULES, Scanner, normalise};
use regex::Regex;

const CORPUS_BYTES: usize = 1 << 20;
const MESSAGE_BYTES: usize = 300;
const ROUNDS: usize = 9;

const PROSE: &str = include_str!("../../LICENSE");
const NON_LATIN: &str = "Поезд прибывает на вокзал рано утром, и город ещё спит. \
    Το πρωί η αγορά γεμίζει με κόσμο και φρέσκα φρούτα. \
    今天的会议改到下午三点，请带上季度报告。駅の近くに新しい図書館ができました。\
    내일은 비가 올 예정이니 우산을 챙기세요. يفتح المتحف أبوابه في التاسعة صباحا.\n";

/// A megabyte of harmless text, so that neither side can stop early.
pub struct Corpus {
    pub name: &'static str,
    /// How many times as fast as the passes `dfa` should be.
    pub target: f64,
    pub texts: Vec<String>,
    pub normalised: Vec<String>,
}

pub fn corpora() -> [Corpus; 3] {
    let corpus = |name, target, texts: Vec<String>| {
        let normalised = texts.iter().map(|text| normalise(text)).collect();
        Corpus { name, target, texts, normalised }
    };
    let filled = |text: &str| text.repeat(CORPUS_BYTES.div_ceil(text.len()));
    // Without its indentation, which only the side that normalises would have to read.
    let prose = filled(&PROSE.lines().map(str::trim).collect::<Vec<_>>().join("\n"));
    let messages = prose.as_bytes().chunks(MESSAGE_BYTES);
    let messages = messages.map(|bytes| String::from_utf8_lossy(bytes).into()).collect();
    [
        corpus("prose", 2.0, vec![prose]),
        corpus("messages", 4.0, messages),
        corpus("non-Latin", 0.8, vec![filled(NON_LATIN)]),
    ]
}

pub fn build_scanner() -> Scanner {
    Scanner::new(&TextFile::new("rules.toml", BUNDLED_RULES)).expect("the bundled rules compile")
}

/// The passes get the rules as written, so they keep their literal prefilters, and ASCII word
/// boundaries, since Unicode ones would slow them on non-Latin text.
pub fn build_passes() -> Vec<Regex> {
    let pass = |pattern: &str| Regex::new(&format!("(?i){}", pattern.replace(r"\b", r"(?-u:\b)")));
    let scanner = Scanner::bundled();
    scanner.rules().iter().map(|rule| pass(&rule.pattern).expect("a rule is a regex")).collect()
}

impl Corpus {
    pub fn bytes(&self) -> usize {
        self.texts.iter().map(String::len).sum()
    }

    pub fn run_scanner(&self, scanner: &Scanner) {
        assert!(!self.texts.iter().any(|text| scanner.is_flagged(black_box(text))));
    }

    pub fn run_passes(&self, passes: &[Regex]) {
        let is_flagged = |text: &String| passes.iter().any(|pass| pass.is_match(black_box(text)));
        assert!(!self.normalised.iter().any(is_flagged));
    }
}

/// The best time of each side on one job.
pub struct Comparison {
    pub job: &'static str,
    pub dfa: Duration,
    pub passes: Duration,
    /// The least that `passes / dfa` should be.
    pub target: f64,
}

/// Times each corpus, then the build. The sides take turns, so that noise meets both.
pub fn side_by_side() -> Vec<Comparison> {
    let (scanner, passes) = (build_scanner(), build_passes());
    let scans = corpora().map(|corpus| {
        let (dfa, passes) = (|| corpus.run_scanner(&scanner), || corpus.run_passes(&passes));
        compare(corpus.name, corpus.target, dfa, passes)
    });
    let build = compare("build", 1.0, build_scanner, build_passes);
    scans.into_iter().chain([build]).collect()
}

fn compare<A, B>(
    job: &'static str,
    target: f64,
    dfa: impl Fn() -> A,
    passes: impl Fn() -> B,
) -> Comparison {
    let mut best = Comparison { job, dfa: Duration::MAX, passes: Duration::MAX, target };
    for _ in 0..ROUNDS {
        best.dfa = best.dfa.min(time(&dfa));
        best.passes = best.passes.min(time(&passes));
    }
    best
}

fn time<T>(job: impl Fn() -> T) -> Duration {
    let start = Instant::now();
    let _kept_until_timed = black_box(job());
    start.elapsed()
}
