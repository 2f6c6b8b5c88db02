//! A neural ODE over sequences of tools.
//!
//! A call adds its tool's vector to the state h. The state then flows for one unit of time under
//! dh/dt = f(h) − h, where f has two tanh layers, and a softmax reads the next tool from it. The
//! loss is the cross-entropy of the true next tool, which no collapse of the state can lower.

use std::ops::Range;

use harness::chance::Key;
use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

const STATE: usize = 32;
const HIDDEN: usize = 64;

/// Classical Runge-Kutta steps in one unit of time.
const STEPS: usize = 2;
const STEP: f64 = 1.0 / STEPS as f64;
/// For each stage: how far along the last slope it looks, and the weight of its own.
const STAGES: [(f64, f64); 4] =
    [(0.0, 1.0 / 6.0), (0.5, 1.0 / 3.0), (0.5, 1.0 / 3.0), (1.0, 1.0 / 6.0)];

const EPOCHS: usize = 20;
/// A few sequences get more epochs, so that they are learnt, and many get fewer, to bound the time.
const MIN_UPDATES: usize = 60;
const MAX_UPDATES: usize = 10_000;
/// At the first update. It falls evenly to nothing at the last.
const LEARNING_RATE: f64 = 0.01;

pub(super) type State = [f64; STATE];

/// Rows of weights, each with its bias last, inside the one vector of parameters.
#[derive(Clone, Copy)]
struct Dense {
    start: usize,
    inputs: usize,
    outputs: usize,
}

const FIRST: Dense = Dense { start: 0, inputs: STATE, outputs: HIDDEN };
const SECOND: Dense = FIRST.then(HIDDEN, HIDDEN);
const THIRD: Dense = SECOND.then(HIDDEN, STATE);

impl Dense {
    const fn range(self) -> Range<usize> {
        self.start..self.start + (self.inputs + 1) * self.outputs
    }

    const fn then(self, inputs: usize, outputs: usize) -> Self {
        Self { start: self.range().end, inputs, outputs }
    }

    fn apply(self, weights: &[f64], input: &[f64], output: &mut [f64]) {
        for (row, output) in weights[self.range()].chunks(self.inputs + 1).zip(output) {
            *output = row[self.inputs] + row.iter().zip(input).map(|(a, b)| a * b).sum::<f64>();
        }
    }

    /// Adds to `gradient`, and gives the loss's slope by each input.
    fn pull_back<const N: usize>(
        self,
        weights: &[f64],
        input: &[f64; N],
        by_output: &[f64],
        gradient: &mut [f64],
    ) -> [f64; N] {
        let mut by_input = [0.0; N];
        let rows =
            weights[self.range()].chunks(N + 1).zip(gradient[self.range()].chunks_mut(N + 1));
        for ((row, by_row), &slope) in rows.zip(by_output) {
            add(&mut by_input, slope, row);
            add(by_row, slope, input);
            by_row[N] += slope;
        }
        by_input
    }
}

fn add(sum: &mut [f64], scale: f64, values: &[f64]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += scale * value);
}

/// One evaluation of f, kept for the way back.
struct Evaluation {
    input: State,
    first: [f64; HIDDEN],
    second: [f64; HIDDEN],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Ode {
    /// How many tools it tells apart.
    symbols: usize,
    /// f's three layers, the read-out, each tool's vector, and the start's.
    weights: Vec<f64>,
}

impl Ode {
    /// Where every sequence starts. It has a vector of its own, after the tools'.
    pub fn start(&self) -> State {
        self.advance([0.0; STATE], self.symbols)
    }

    fn read_out(&self) -> Dense {
        THIRD.then(STATE, self.symbols)
    }

    fn vector(&self, symbol: usize) -> Range<usize> {
        let start = self.read_out().range().end + symbol * STATE;
        start..start + STATE
    }

    pub fn is_for(&self, symbols: usize) -> bool {
        self.symbols == symbols
            && self.weights.len() == self.vector(symbols).end
            && self.weights.iter().all(|weight| weight.abs() < 1e6)
    }

    fn random(symbols: usize, key: Key) -> Self {
        let (mut ode, mut generator) = (Self { symbols, weights: Vec::new() }, key.generator());
        // Tools' vectors start large, so that a call is still felt several calls later.
        let vectors = ode.vector(0).start;
        let draw =
            |index| generator.random_range(-1.0..1.0) * if index < vectors { 0.1 } else { 2.0 };
        ode.weights = (0..ode.vector(symbols).end).map(draw).collect();
        ode
    }

    /// Adam, on one sequence at a time.
    pub fn train(symbols: usize, sequences: &[Vec<usize>], key: Key) -> Self {
        let mut ode = Self::random(symbols, key.child("weights"));
        let mut order: Vec<_> = sequences.iter().collect();
        let mut generator = key.child("order").generator();
        let epochs = (0..MIN_UPDATES).flat_map(|_| {
            order.shuffle(&mut generator);
            order.clone()
        });
        let updates = (EPOCHS * sequences.len()).clamp(MIN_UPDATES, MAX_UPDATES);
        let mut moments = vec![(0.0, 0.0); ode.weights.len()];
        for (update, sequence) in (1..).zip(epochs.take(updates)) {
            let gradient = ode.gradient(sequence);
            let unbiased = (1.0 - 0.999f64.powi(update)).sqrt() / (1.0 - 0.9f64.powi(update));
            let rate = LEARNING_RATE * unbiased * (1.0 - f64::from(update) / updates as f64);
            for ((weight, (mean, square)), slope) in
                ode.weights.iter_mut().zip(&mut moments).zip(gradient)
            {
                *mean = 0.9 * *mean + 0.1 * slope;
                *square = 0.999 * *square + 0.001 * slope * slope;
                *weight -= rate * *mean / (f64::sqrt(*square) + 1e-8);
            }
        }
        // Six places print and read back exactly, so a saved model is the one that was measured.
        ode.weights.iter_mut().for_each(|weight| *weight = (*weight * 1e6).round() / 1e6);
        ode
    }

    /// −ln of the chance of each tool being the next.
    pub fn surprises(&self, state: &State) -> Vec<f64> {
        let mut logits = vec![0.0; self.symbols];
        self.read_out().apply(&self.weights, state, &mut logits);
        let top = logits.iter().copied().fold(f64::MIN, f64::max);
        let total = top + logits.iter().map(|logit| (logit - top).exp()).sum::<f64>().ln();
        logits.into_iter().map(|logit| total - logit).collect()
    }

    /// The state after a call to `symbol`.
    pub fn advance(&self, state: State, symbol: usize) -> State {
        self.flow(state, symbol, &mut Vec::new())
    }

    fn flow(&self, mut state: State, symbol: usize, tape: &mut Vec<Evaluation>) -> State {
        add(&mut state, 1.0, &self.weights[self.vector(symbol)]);
        for _ in 0..STEPS {
            let (from, mut slope) = (state, [0.0; STATE]);
            for (reach, weight) in STAGES {
                let mut input = from;
                add(&mut input, STEP * reach, &slope);
                slope = self.field(input, tape);
                add(&mut state, STEP * weight, &slope);
            }
        }
        state
    }

    fn field(&self, input: State, tape: &mut Vec<Evaluation>) -> State {
        let (mut first, mut second, mut slope) = ([0.0; HIDDEN], [0.0; HIDDEN], [0.0; STATE]);
        FIRST.apply(&self.weights, &input, &mut first);
        first = first.map(f64::tanh);
        SECOND.apply(&self.weights, &first, &mut second);
        second = second.map(f64::tanh);
        THIRD.apply(&self.weights, &second, &mut slope);
        add(&mut slope, -1.0, &input);
        tape.push(Evaluation { input, first, second });
        slope
    }

    /// Of the summed surprise of `sequence`, by each weight, taken back through the solver's steps.
    fn gradient(&self, sequence: &[usize]) -> Vec<f64> {
        let (mut state, mut last, mut tape) = ([0.0; STATE], self.symbols, Vec::new());
        let mut calls = Vec::new();
        for &next in sequence {
            state = self.flow(state, last, &mut tape);
            calls.push((std::mem::replace(&mut last, next), state, next));
        }
        let (mut gradient, mut by_state) = (vec![0.0; self.weights.len()], [0.0; STATE]);
        let mut steps = tape.rchunks(STAGES.len());
        for &(last, ref state, next) in calls.iter().rev() {
            let mut by_logit: Vec<_> = self.surprises(state).iter().map(|it| (-it).exp()).collect();
            by_logit[next] -= 1.0;
            let read = self.read_out().pull_back(&self.weights, state, &by_logit, &mut gradient);
            add(&mut by_state, 1.0, &read);
            for step in steps.by_ref().take(STEPS) {
                by_state = self.step_back(step, by_state, &mut gradient);
            }
            add(&mut gradient[self.vector(last)], 1.0, &by_state);
        }
        gradient
    }

    fn step_back(&self, step: &[Evaluation], by_end: State, gradient: &mut [f64]) -> State {
        let (mut by_start, mut by_slope) = (by_end, [0.0; STATE]);
        for (evaluation, (reach, weight)) in step.iter().zip(STAGES).rev() {
            add(&mut by_slope, STEP * weight, &by_end);
            let by_input = self.field_back(evaluation, &by_slope, gradient);
            add(&mut by_start, 1.0, &by_input);
            by_slope = by_input.map(|slope| STEP * reach * slope);
        }
        by_start
    }

    fn field_back(&self, at: &Evaluation, by_slope: &State, gradient: &mut [f64]) -> State {
        let through_tanh = |by_output: [f64; HIDDEN], output: &[f64; HIDDEN]| -> [f64; HIDDEN] {
            std::array::from_fn(|unit| by_output[unit] * (1.0 - output[unit] * output[unit]))
        };
        let second = through_tanh(
            THIRD.pull_back(&self.weights, &at.second, by_slope, gradient),
            &at.second,
        );
        let first =
            through_tanh(SECOND.pull_back(&self.weights, &at.first, &second, gradient), &at.first);
        let mut by_input = FIRST.pull_back(&self.weights, &at.input, &first, gradient);
        add(&mut by_input, -1.0, by_slope);
        by_input
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loss(ode: &Ode, sequence: &[usize]) -> f64 {
        let (mut state, mut loss) = (ode.start(), 0.0);
        for &symbol in sequence {
            loss += ode.surprises(&state)[symbol];
            state = ode.advance(state, symbol);
        }
        loss
    }

    #[test]
    fn gradients_match_central_differences_in_every_block() {
        let (mut ode, sequence) = (Ode::random(3, Key::from_seed(1)), [2, 0, 2, 1]);
        let gradient = ode.gradient(&sequence);
        let layers = [FIRST, SECOND, THIRD, ode.read_out()].map(Dense::range);
        for block in layers.into_iter().chain([0, 2, 3].map(|it| ode.vector(it))) {
            // The last of a layer is a bias.
            for index in block.clone().step_by(block.len() / 7).chain([block.end - 1]) {
                let weight = ode.weights[index];
                let [above, below, _] = [1e-5, -1e-5, 0.0].map(|nudge| {
                    ode.weights[index] = weight + nudge;
                    loss(&ode, &sequence)
                });
                let expected = (above - below) / 2e-5;
                assert!(expected.abs() > 1e-7, "weight {index} has no say");
                assert!((gradient[index] - expected).abs() < 1e-9, "weight {index}");
            }
        }
    }

    /// With f a constant c, h(1) = c + (h(0) − c) / e.
    #[test]
    fn the_solver_follows_a_flow_with_a_closed_form() {
        let mut ode = Ode::random(1, Key::from_seed(1));
        ode.weights.fill(0.0);
        ode.weights[THIRD.start + HIDDEN] = 3.0;
        let expected = 3.0 + (1.0 - 3.0) / std::f64::consts::E;
        assert!((ode.advance([1.0; STATE], 0)[0] - expected).abs() < 1e-3);
    }
}
