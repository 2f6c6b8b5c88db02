//! Gradient-boosted trees with the logistic loss, on small whole numbers that are mostly 0.

use std::collections::{BTreeMap, HashMap};

/// What is measured, and two numbers that say of what.
pub type Feature = (&'static str, u8, u8);
pub type Features = BTreeMap<Feature, u32>;

const ROUNDS: usize = 40;
const DEPTH: usize = 5;
const STEP: f64 = 0.4;
/// Pulls the value of a leaf with few examples towards 0.
const DAMPING: f64 = 2.0;

enum Tree {
    Leaf(f64),
    /// The second branch is for a feature of at least this value.
    Split(Feature, u32, Box<[Tree; 2]>),
}

impl Tree {
    fn value(&self, features: &Features) -> f64 {
        match self {
            Self::Leaf(value) => *value,
            Self::Split(feature, least, branches) => {
                branches[usize::from(features.get(feature) >= Some(least))].value(features)
            }
        }
    }
}

#[derive(Default)]
pub struct Trees {
    trees: Vec<Tree>,
    /// How much each feature lowered the loss.
    pub gains: BTreeMap<Feature, f64>,
}

struct Example<'a> {
    features: &'a Features,
    /// Where each of its features stands among the candidate splits.
    splits: Vec<usize>,
    is_positive: bool,
    score: f64,
    /// The first and second derivatives of its loss.
    slope: [f64; 2],
}

impl Trees {
    pub fn fit(labelled: &[(Features, bool)]) -> Self {
        let all = labelled.iter().flat_map(|(features, _)| features.clone());
        let splits = Vec::from_iter(std::collections::BTreeSet::from_iter(all));
        let places = HashMap::<_, _>::from_iter(splits.iter().copied().zip(0..));
        let mut examples = Vec::from_iter(labelled.iter().map(|(features, is_positive)| Example {
            features,
            splits: features.iter().map(|(feature, value)| places[&(*feature, *value)]).collect(),
            is_positive: *is_positive,
            score: 0.0,
            slope: [0.0; 2],
        }));
        let mut fitted = Self::default();
        for _ in 0..ROUNDS {
            for example in &mut examples {
                let chance = 1.0 / (1.0 + (-example.score).exp());
                example.slope = [chance - f64::from(example.is_positive), chance * (1.0 - chance)];
            }
            let tree = fitted.grow(examples.iter_mut().collect(), &splits, DEPTH);
            fitted.trees.push(tree);
        }
        fitted
    }

    /// The log-odds that an example is positive.
    pub fn score(&self, features: &Features) -> f64 {
        self.trees.iter().map(|tree| tree.value(features)).sum()
    }

    fn grow(
        &mut self,
        examples: Vec<&mut Example>,
        splits: &[(Feature, u32)],
        depth: usize,
    ) -> Tree {
        let add = |sum: [f64; 2], more: [f64; 2]| [sum[0] + more[0], sum[1] + more[1]];
        let merit = |[slope, curve]: [f64; 2]| slope * slope / (curve + DAMPING);
        let total = examples.iter().fold([0.0; 2], |sum, example| add(sum, example.slope));
        let mut best = (1.0, None);
        if depth > 0 {
            let mut sums = vec![[0.0; 2]; splits.len()];
            for example in &examples {
                example.splits.iter().for_each(|&at| sums[at] = add(sums[at], example.slope));
            }
            for at in (0..splits.len()).rev() {
                if splits.get(at + 1).is_some_and(|higher| higher.0 == splits[at].0) {
                    sums[at] = add(sums[at], sums[at + 1]);
                }
                let rest = [total[0] - sums[at][0], total[1] - sums[at][1]];
                let gain = merit(sums[at]) + merit(rest) - merit(total);
                best = if gain > best.0 { (gain, Some(splits[at])) } else { best };
            }
        }
        let (gain, Some((feature, least))) = best else {
            let value = -STEP * total[0] / (total[1] + DAMPING);
            examples.into_iter().for_each(|example| example.score += value);
            return Tree::Leaf(value);
        };
        *self.gains.entry(feature).or_default() += gain;
        let (lower, higher) =
            examples.into_iter().partition(|it| it.features.get(&feature) < Some(&least));
        let branches = [lower, higher].map(|part| self.grow(part, splits, depth - 1));
        Tree::Split(feature, least, Box::new(branches))
    }
}
