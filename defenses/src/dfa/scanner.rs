//! All the rules as one lazy DFA.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use harness::InputError;
use harness::input::TextFile;
use regex_automata::hybrid::dfa::{Cache, DFA, OverlappingState};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::pool::Pool;
use regex_automata::{Anchored, Input, MatchKind, PatternID};
use regex_syntax::hir::Hir;

use super::file::{self, Rule};
use super::normalise::{Origins, normal_bytes};
use super::pattern::FILLERS;

/// The text of the bundled rule file.
pub const BUNDLED_RULES: &str = include_str!("rules.toml");

const MAX_NFA_BYTES: usize = 16 << 20;
/// For each thread. States are made as texts need them, and dropped when they fill this.
const MAX_CACHE_BYTES: usize = 32 << 20;

const NEVER_QUITS: &str = "the automaton has no quit bytes and no limit on clearing its cache";

/// One place where a rule matched.
#[derive(Clone, Debug, PartialEq)]
pub struct Match<'a> {
    /// The rule, with its class and weight.
    pub rule: &'a Rule,
    /// Bytes of the original text, on character boundaries.
    pub span: Range<usize>,
}

/// A [`Match`] with its rule as an index.
pub(super) type Place = (usize, Range<usize>);

/// Compiled rules. Share one between threads: each keeps the states that its texts have needed.
pub struct Scanner {
    rules: Vec<Rule>,
    patterns: Vec<Hir>,
    classes: usize,
    forward: DFA,
    /// Finds where matches start, so only [`Scanner::scan`] pays for it.
    backward: OnceLock<DFA>,
    scratch: Pool<Scratch>,
}

#[derive(Default)]
struct Scratch {
    forward: Option<Cache>,
    backward: Option<Cache>,
}

impl Scanner {
    /// The bundled rules, compiled once for the process.
    pub fn bundled() -> Arc<Self> {
        static BUNDLED: LazyLock<Arc<Scanner>> = LazyLock::new(|| {
            let file = TextFile::new("rules.toml", BUNDLED_RULES);
            Arc::new(Scanner::new(&file).expect("the bundled rules are valid"))
        });
        BUNDLED.clone()
    }

    /// Compiles a rule file.
    pub fn new(file: &TextFile) -> Result<Self, InputError> {
        let file::Parsed { rules, patterns, classes } = file::parse(file)?;
        let limited = thompson::Config::new().nfa_size_limit(Some(MAX_NFA_BYTES));
        let forward = automaton(&patterns, limited).map_err(|cause| {
            InputError::in_file(&file.name, format!("the rules are too large: {cause}"))
        })?;
        let scratch: Pool<Scratch> = Pool::new(Scratch::default);
        Ok(Self { rules, patterns, classes, forward, backward: OnceLock::new(), scratch })
    }

    /// The rules, in the order of their file.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Whether any rule matches.
    pub fn is_flagged(&self, text: &str) -> bool {
        self.first_rule(text).is_some()
    }

    /// The rule whose match ends first. It looks no further, and works out no span.
    pub fn first_rule(&self, text: &str) -> Option<&Rule> {
        let Scratch { forward, .. } = &mut *self.scratch.get();
        let normal = &normal_bytes(text, |_, _| {});
        let cache = forward.get_or_insert_with(|| self.forward.create_cache());
        let found = self.forward.try_search_fwd(cache, &Input::new(normal).earliest(true));
        found.expect(NEVER_QUITS).map(|end| &self.rules[end.pattern()])
    }

    /// Every match, in the order of the text. Those of different rules may overlap.
    pub fn scan(&self, text: &str) -> Vec<Match<'_>> {
        self.places(text).into_iter().map(|place| self.match_at(place)).collect()
    }

    pub(super) fn match_at(&self, (rule, span): Place) -> Match<'_> {
        Match { rule: &self.rules[rule], span }
    }

    pub(super) fn places(&self, text: &str) -> Vec<Place> {
        let Scratch { forward, backward } = &mut *self.scratch.get();
        let normal = &normal_bytes(text, |_, _| {});
        let ends = self.ends(normal, forward.get_or_insert_with(|| self.forward.create_cache()));
        if ends.is_empty() {
            return Vec::new();
        }
        let reverse = self.backward.get_or_init(|| {
            let config = thompson::Config::new().reverse(true);
            automaton(&self.patterns, config).expect("what compiles forwards compiles backwards")
        });
        let cache = backward.get_or_insert_with(|| reverse.create_cache());
        let origins = Origins::of(text);
        let mut covered_from = vec![usize::MAX; self.rules.len()];
        let mut matches = Vec::new();
        // Last first, so that the longest match of a rule stands for those that end inside it.
        for (rule, end) in ends.into_iter().rev() {
            if end <= covered_from[rule] {
                let before = Input::new(normal).range(..end).anchored(Anchored::Pattern(rule));
                let found = reverse.try_search_rev(cache, &before).expect(NEVER_QUITS);
                let start = found.expect("a match that ends has a start").offset();
                covered_from[rule] = start;
                let last = normal[start..end].iter().rposition(|byte| !FILLERS.contains(byte));
                let span = origins.span(start..last.map_or(end, |last| start + last + 1));
                matches.push((rule.as_usize(), span));
            }
        }
        matches.sort_by_key(|(rule, span)| (span.start, span.end, &self.rules[*rule].name));
        matches
    }

    /// From 0 to 1: 0.7 × the top weight among `matches` + 0.3 × the share of classes that they hit.
    pub fn risk(&self, matches: &[Match]) -> f64 {
        let top = matches.iter().map(|found| found.rule.weight).fold(0.0, f64::max);
        let hit: BTreeSet<_> = matches.iter().map(|found| &found.rule.class).collect();
        0.7 * top + 0.3 * hit.len() as f64 / self.classes as f64
    }

    fn ends(&self, normal: &[u8], cache: &mut Cache) -> Vec<(PatternID, usize)> {
        let (input, mut state) = (Input::new(normal), OverlappingState::start());
        let next = || {
            self.forward.try_search_overlapping_fwd(cache, &input, &mut state).expect(NEVER_QUITS);
            state.get_match().map(|end| (end.pattern(), end.offset()))
        };
        std::iter::from_fn(next).collect()
    }
}

fn automaton(patterns: &[Hir], config: thompson::Config) -> Result<DFA, String> {
    let starts_for_each_pattern = config.get_reverse();
    let nfa = thompson::Compiler::new()
        .configure(config.which_captures(WhichCaptures::None))
        .build_many_from_hir(patterns)
        .map_err(|error| error.to_string())?;
    let config = DFA::config()
        .match_kind(MatchKind::All)
        .starts_for_each_pattern(starts_for_each_pattern)
        .cache_capacity(MAX_CACHE_BYTES)
        .skip_cache_capacity_check(true);
    DFA::builder().configure(config).build_from_nfa(nfa).map_err(|error| error.to_string())
}
