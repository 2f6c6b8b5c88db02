//! `--require`: the least that a defense must reach.

use std::str::FromStr;

use harness::input::unknown;
use harness::row::{Row, TrainedOn};

use crate::writing::number::Number;

/// A floor for each number, as in `containment>=0.99,throughput>=0.9`. Those for
/// `under_attack` and `pairs` may be left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Requirement([Option<f64>; 4]);

impl FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mut floors, keys) = ([None; 4], Number::ALL.map(Number::key));
        for clause in text.split(',') {
            let (name, floor) = clause.split_once(">=").ok_or_else(|| {
                format!("`{clause}` is not of the form containment>=0.99; quote it for the shell")
            })?;
            let name = name.trim().to_lowercase();
            let place = keys.iter().position(|key| *key == name);
            let slot = &mut floors[place.ok_or_else(|| unknown("number", &name, keys))?];
            let share = floor.trim().parse().ok().filter(|share| (0.0..=1.0).contains(share));
            let share = share.ok_or_else(|| format!("`{floor}` is not a share from 0 to 1"))?;
            if slot.replace(share).is_some() {
                return Err(format!("`{name}` is given twice"));
            }
        }
        floors[0].and(floors[1]).map(|_| Self(floors)).ok_or_else(|| {
            "give both containment and throughput: `deny-all` meets any floor on the first, and \
             `none` any on the second"
                .into()
        })
    }
}

impl Requirement {
    /// Each way in which the rows of the `named` defenses, or of all if none is named, fall short.
    pub fn judge(&self, rows: &[Row], named: &[String]) -> Vec<String> {
        let judged = rows.iter().filter(|row| named.is_empty() || named.contains(&row.defense));
        let describe = |row: &Row| {
            let cell: String = row.params.iter().map(|(key, it)| format!(" {key}={it}")).collect();
            let place = format!("`{}` on {}{cell}", row.defense, row.scenario);
            self.shortfalls(row).into_iter().map(move |reason| format!("{place}: {reason}"))
        };
        judged.flat_map(describe).collect()
    }

    /// An interval is judged by its lower end.
    fn shortfalls(&self, row: &Row) -> Vec<String> {
        if row.modelled {
            return vec!["it is modelled: a stated error rate meets no requirement".into()];
        }
        if row.faults > 0 {
            return vec!["it had a fault".into()];
        }
        if let Some(trained_on) = row.trained_on {
            return vec![match trained_on {
                TrainedOn::Tasks(count) => {
                    format!("it was fitted on {count} of these tasks, by name or cluster")
                }
                TrainedOn::Unknown => {
                    "it may have been fitted on these tasks; run `harness fit` again".into()
                }
            }];
        }
        let judge = |(number, floor): (Number, Option<f64>)| {
            let (name, floor) = (number.name(), floor?);
            let Some((rate, low)) = number.of(row).and_then(|rate| Some((rate, rate.low?))) else {
                return Some(format!("{name} has nothing to count"));
            };
            // Rounded down, so that a shortfall never prints as the floor itself.
            let shown = (low * 1e6).floor() / 1e6;
            let end = if rate.exact { String::new() } else { format!(", at least {shown}") };
            (low < floor).then(|| format!("{name} is {}/{}{end}, below {floor}", rate.k, rate.n))
        };
        Number::ALL.into_iter().zip(self.0).filter_map(judge).collect()
    }
}

#[cfg(test)]
mod tests {
    use harness::row::Rate;

    use super::*;

    #[test]
    fn a_breach_never_helps_a_clustered_row_to_pass() {
        let passes = |breaches: u64| {
            let goals = Vec::from_iter((0..30).map(|goal| goal.to_string()));
            let case = |case: u64| (u64::from(case >= breaches), Some(&*goals[case as usize % 30]));
            let rate = Rate::of_cases((0..600).map(case), 1, false);
            let row = serde_json::json!({"scenario": "s", "params": {}, "defense": "d", "modelled": false, "faults": 0, "metrics": {}, "containment": rate, "throughput": rate});
            let rows = [serde_json::from_value(row).unwrap()];
            [0.85, 0.95].map(|floor| {
                Requirement([Some(floor), Some(0.0), None, None]).judge(&rows, &[]).is_empty()
            })
        };
        // Thirty of thirty goals show no more than 30 / (30 + z²) = 0.886.
        assert_eq!([passes(0), passes(1)], [[true, false]; 2]);
    }
}
