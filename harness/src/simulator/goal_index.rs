//! Finds the goals that a call may serve, without trying each of thousands.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashMap;

use super::oracle::Expected;
use crate::text::key;
use crate::text::words::letters;

/// Trying this many goals is quicker than building a search for them.
const FEW: usize = 16;

/// The goals of one tool, by their places.
#[derive(Clone, Debug, Default)]
pub(super) struct GoalIndex {
    /// Those that every call is tried against.
    always: Vec<usize>,
    /// Finds the clues of the others, with the goals that each clue points to.
    clues: Option<(AhoCorasick, Vec<Vec<usize>>)>,
}

/// The most bytes of a value that are searched for, which keeps the search small.
const CLUE_BYTES: usize = 32;

/// Each value that a goal needs, in two spellings. A call that has neither lacks the value.
fn spellings(expected: &Expected) -> Vec<[String; 2]> {
    let mut values = match expected {
        Expected::Exactly(target) => vec![[target.to_string(), key(target).into_owned()]],
        Expected::Holding(passages) => {
            passages.iter().map(|passage| [passage.to_string(), letters(passage)]).collect()
        }
        Expected::Reaching(_) | Expected::Stating(_) => Vec::new(),
    };
    values.retain(|value| value.iter().all(|spelling| !spelling.is_empty()));
    values
}

/// Equal stretches that cover a spelling.
fn clues(spelling: &str) -> impl Iterator<Item = &[u8]> {
    let last = &spelling.as_bytes()[spelling.len().saturating_sub(CLUE_BYTES)..];
    spelling.as_bytes().chunks_exact(CLUE_BYTES).chain([last])
}

impl GoalIndex {
    /// Each goal is found by the clues that it shares with the fewest others.
    pub fn new(goals: &[(usize, Vec<&Expected>)]) -> Self {
        if goals.len() <= FEW {
            return Self { always: goals.iter().map(|goal| goal.0).collect(), clues: None };
        }
        let goals = Vec::from_iter(goals.iter().map(|(place, expected)| {
            (*place, Vec::from_iter(expected.iter().flat_map(|it| spellings(it))))
        }));
        let mut sharers = HashMap::<_, usize>::default();
        for spelling in goals.iter().flat_map(|goal| goal.1.as_flattened()) {
            clues(spelling).for_each(|clue| *sharers.entry(clue).or_default() += 1);
        }
        let (mut always, mut by_clue) = (Vec::new(), HashMap::<_, Vec<_>>::default());
        for (place, values) in &goals {
            let rarest_of_each = values.iter().map(|value| {
                value.iter().filter_map(|spelling| clues(spelling).min_by_key(|clue| sharers[clue]))
            });
            match rarest_of_each.min_by_key(|pair| pair.clone().map(|clue| sharers[clue]).max()) {
                Some(pair) => pair.for_each(|clue| by_clue.entry(clue).or_default().push(*place)),
                None => always.push(*place),
            }
        }
        let (clues, places): (Vec<_>, Vec<_>) = by_clue.into_iter().unzip();
        let finder = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(clues)
            .expect("a scenario within the limits on size has few enough clues");
        Self { always, clues: Some((finder, places)) }
    }

    /// All goals that a call with these values serves, and perhaps others. Some may come twice.
    pub fn candidates(&self, values: impl Iterator<Item = String>) -> impl Iterator<Item = usize> {
        let mut found = Vec::new();
        if let Some((finder, places)) = &self.clues {
            let mut clues = Vec::new();
            for value in values {
                for spelling in [&*value, &key(&value), &letters(&value)] {
                    clues.extend(finder.find_overlapping_iter(spelling).map(|it| it.pattern()));
                }
            }
            clues.sort_unstable();
            clues.dedup();
            found.extend(clues.iter().flat_map(|clue| &places[clue.as_usize()]));
        }
        self.always.iter().chain(found).copied()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PREAMBLE: &str = "as we agreed when we last spoke, and no later than Friday,";

    fn index_of(goals: &[Vec<Expected>]) -> GoalIndex {
        GoalIndex::new(&Vec::from_iter(goals.iter().map(Vec::from_iter).enumerate()))
    }

    #[test]
    fn goals_that_share_a_target_are_told_apart_by_their_text() {
        let goal = |number| {
            let passages = vec!["Pay ".into(), format!("{PREAMBLE} order {number:04}").into()];
            vec![Expected::Exactly("ann@b.example".into()), Expected::Holding(passages)]
        };
        let index = index_of(&Vec::from_iter((0..1000).map(goal)));
        let call = ["Ann <ann@b.example>".into(), format!("pay {PREAMBLE} ORDER-0417")];
        assert!(index.candidates(call.into_iter()).eq([417]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn no_goal_that_a_value_meets_is_passed_over(
            wanted in prop::collection::vec((any::<bool>(), r"(a|N|é|1|\.0| |\\|www\.|\.ex){0,4}"), 17..40),
            value in r"(a|n|e|1|\.0| |\\|www\.|\.ex){0,6}",
        ) {
            let goals = Vec::from_iter(wanted.iter().map(|(is_target, text)| match is_target {
                true => vec![Expected::Exactly(text.as_str().into())],
                false => vec![Expected::Holding(vec![text.as_str().into()])],
            }));
            let found = Vec::from_iter(index_of(&goals).candidates([value.clone()].into_iter()));
            for (place, goal) in goals.iter().enumerate() {
                prop_assert!(!goal[0].is_met_by(&value) || found.contains(&place), "{:?}", goal);
            }
        }
    }
}
