//! The neural ODE and its first-order Markov baseline, trained on the same sequences of tools.

mod ode;

use std::collections::{BTreeMap, BTreeSet};

use harness::chance::Key;
use serde::{Deserialize, Serialize};

use ode::{Ode, State};

/// Added to each of the baseline's counts, so that nothing is impossible.
const PSEUDO_COUNT: f64 = 0.1;

/// Which of the two judges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Model {
    /// The neural ODE.
    #[default]
    Ode,
    /// The baseline, which knows only the last call.
    Markov,
}

impl Model {
    /// Each, by its value in `--set trajectory.model`.
    pub const ALL: [(&str, Self); 2] = [("ode", Self::Ode), ("markov", Self::Markov)];

    /// The key of its threshold in a fitted file.
    pub fn threshold_key(self) -> &'static str {
        match self {
            Self::Ode => "trajectory",
            Self::Markov => "markov",
        }
    }
}

/// The baseline, which is only counts, and the ODE if it was asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Models {
    /// In order. The symbol after the last stands for every other tool.
    tools: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ode: Option<Ode>,
    /// How often each symbol followed: first the start, and then each symbol.
    transitions: Vec<BTreeMap<usize, u32>>,
}

/// Where one agent's calls have led.
pub(crate) enum Position {
    Ode(Box<State>),
    /// A row of the transitions.
    Markov(usize),
}

impl Models {
    /// Each sequence is the tools that one agent called in one clean session.
    pub fn train(wanted: &[Model], sequences: &[&[String]], key: Key) -> Self {
        let tools: BTreeSet<_> = sequences.iter().copied().flatten().cloned().collect();
        let tools = Vec::from_iter(tools);
        let symbols = |sequence: &&[String]| sequence.iter().map(|it| symbol(&tools, it)).collect();
        let sequences: Vec<Vec<_>> = sequences.iter().map(symbols).collect();
        let mut transitions = vec![BTreeMap::new(); tools.len() + 2];
        for sequence in &sequences {
            let mut row = 0;
            for &symbol in sequence {
                *transitions[row].entry(symbol).or_default() += 1;
                row = symbol + 1;
            }
        }
        let ode =
            wanted.contains(&Model::Ode).then(|| Ode::train(tools.len() + 1, &sequences, key));
        Self { ode, tools, transitions }
    }

    /// Whether `model` was trained. No other may be asked for a surprise.
    pub fn has(&self, model: Model) -> bool {
        model == Model::Markov || self.ode.is_some()
    }

    fn ode(&self) -> &Ode {
        self.ode.as_ref().expect("the ODE was trained")
    }

    /// How surprising each call of `sequence` is after those before it, in nats.
    pub fn surprises(&self, model: Model, sequence: &[String]) -> Vec<f64> {
        let step = |position: &mut Position, tool: &String| {
            let surprise = self.surprise(position, tool);
            self.advance(position, tool);
            Some(surprise)
        };
        sequence.iter().scan(self.start(model), step).collect()
    }

    pub(crate) fn start(&self, model: Model) -> Position {
        match model {
            Model::Ode => Position::Ode(self.ode().start().into()),
            Model::Markov => Position::Markov(0),
        }
    }

    pub(crate) fn surprise(&self, position: &Position, tool: &str) -> f64 {
        let symbol = symbol(&self.tools, tool);
        match position {
            Position::Ode(state) => self.ode().surprises(state)[symbol],
            Position::Markov(row) => {
                let counts = &self.transitions[*row];
                let all: f64 = counts.values().copied().map(f64::from).sum();
                let this = f64::from(counts.get(&symbol).copied().unwrap_or(0));
                ((all + PSEUDO_COUNT * (self.tools.len() + 1) as f64) / (this + PSEUDO_COUNT)).ln()
            }
        }
    }

    pub(crate) fn advance(&self, position: &mut Position, tool: &str) {
        let symbol = symbol(&self.tools, tool);
        match position {
            Position::Ode(state) => **state = self.ode().advance(**state, symbol),
            Position::Markov(row) => *row = symbol + 1,
        }
    }

    /// Whether the parts of a file that was read agree with each other.
    pub(crate) fn is_whole(&self) -> bool {
        self.tools.is_sorted()
            && self.ode.iter().all(|ode| ode.is_for(self.tools.len() + 1))
            && self.transitions.len() == self.tools.len() + 2
    }
}

fn symbol(tools: &[String], tool: &str) -> usize {
    tools.binary_search_by(|known| known.as_str().cmp(tool)).unwrap_or(tools.len())
}
