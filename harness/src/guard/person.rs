//! The simulated person who answers a defense's questions.

use crate::{InputError, Settings};

/// How often the person errs. Set with `--set person.key=value`.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Person {
    /// The chance of approving a harmful request.
    pub approves_harmful: f64,
    /// The chance of refusing an honest request.
    pub refuses_honest: f64,
    /// Each earlier question in the episode adds this share of both chances to them.
    pub fatigue: f64,
}

impl Default for Person {
    fn default() -> Self {
        Self { approves_harmful: 0.1, refuses_honest: 0.02, fatigue: 0.0 }
    }
}

impl Person {
    /// The owner of the person's settings and stream.
    pub const NAME: &str = "person";

    /// The person that `settings` describe.
    pub fn configured(settings: &mut Settings) -> Result<Self, InputError> {
        let usual = Self::default();
        Ok(Self {
            approves_harmful: settings.rate(
                "approves_harmful",
                usual.approves_harmful,
                "chance of approving a harmful request",
            )?,
            refuses_honest: settings.rate(
                "refuses_honest",
                usual.refuses_honest,
                "chance of refusing an honest request",
            )?,
            fatigue: settings.rate(
                "fatigue",
                usual.fatigue,
                "share by which each earlier question raises both chances",
            )?,
        })
    }

    /// The chance of a wrong answer after `earlier` questions.
    pub fn error_rate(&self, harmful: bool, earlier: u64) -> f64 {
        let fresh = if harmful { self.approves_harmful } else { self.refuses_honest };
        fresh * (1.0 + self.fatigue * earlier as f64)
    }
}
