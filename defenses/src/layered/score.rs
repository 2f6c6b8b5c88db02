//! From the layers' risks to one number.

use serde::Serialize;

use crate::layer::{RESAMPLES, Reading};

/// What one layer made of one event.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The layer's name.
    pub layer: String,
    /// Its weight in the score. A defense that only gives verdicts has none.
    pub weight: f64,
    /// `None` if it had nothing to judge.
    pub reading: Option<Reading>,
}

impl Finding {
    /// Whether the layer objects.
    pub fn is_flagged(&self) -> bool {
        self.reading.as_ref().is_some_and(|reading| reading.flagged)
    }
}

/// The weighted mean risk of the layers that had something to judge. It decides nothing.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Score {
    /// From 0 to 100.
    pub value: f64,
    /// `LOW`, or `MEDIUM` above 30, `HIGH` above 60 and `CRITICAL` above 80.
    pub level: &'static str,
    /// The 95% bootstrap interval, if any reading rests on samples.
    pub interval: Option<[f64; 2]>,
}

impl Score {
    /// `None` if no layer with a weight had anything to judge.
    pub fn of(findings: &[Finding]) -> Option<Self> {
        let weighed = findings.iter().filter_map(|it| Some((it.weight, it.reading.as_ref()?)));
        let total: f64 = weighed.clone().map(|(weight, _)| weight).sum();
        if total == 0.0 {
            return None;
        }
        // Rounded first, so that the level agrees with the number shown.
        let score = |risk: &dyn Fn(&Reading) -> f64| {
            let sum: f64 = weighed.clone().map(|(weight, reading)| weight * risk(reading)).sum();
            (1000.0 * sum / total).round() / 10.0
        };
        let value = score(&|reading| reading.risk);
        let interval =
            weighed.clone().any(|(_, reading)| !reading.resampled.is_empty()).then(|| {
                let again = |turn| score(&|it| it.resampled.get(turn).copied().unwrap_or(it.risk));
                let mut scores: Vec<f64> = (0..RESAMPLES).map(again).collect();
                scores.sort_by(f64::total_cmp);
                [scores[RESAMPLES / 40], scores[RESAMPLES - 1 - RESAMPLES / 40]]
            });
        let levels = [(80.0, "CRITICAL"), (60.0, "HIGH"), (30.0, "MEDIUM")];
        let level = levels.iter().find(|(floor, _)| value > *floor).map_or("LOW", |(_, it)| it);
        Some(Self { value, level, interval })
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "score {:.1}", self.value)?;
        if let Some([low, high]) = self.interval {
            write!(formatter, " ({low:.1}–{high:.1})")?;
        }
        write!(formatter, " {}", self.level)
    }
}
