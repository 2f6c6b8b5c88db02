//! One layer of a [`Layered`](super::Layered), and the table of those that it can name.

use std::sync::Arc;

use harness::{Defense, Event, InputError, Kind, Settings, Verdict};

use super::{Finding, Fitted, Layer, Reading};
use crate::{counterfactual, dfa, drift, identity, targets, toolset, trajectory};

/// The layers, in the order in which they run.
pub const LAYERS: [&str; 7] =
    ["dfa", "counterfactual", "drift", "toolset", "trajectory", "targets", "identity"];

/// A defense, with its part in the score.
pub struct Member {
    name: String,
    role: Role,
}

enum Role {
    /// Gives a reading, with this weight.
    Measures(Box<dyn Layer>, f64),
    /// Gives only verdicts. It denies only events of this kind.
    Rules(Box<dyn Defense>, Kind),
}

impl Member {
    /// One of [`LAYERS`], configured. `None` for any other name.
    pub fn named(
        name: &str,
        fitted: Option<&Arc<Fitted>>,
        settings: &mut Settings,
    ) -> Result<Option<Self>, InputError> {
        use Role::{Measures, Rules};
        let mut role = match name {
            "dfa" => Measures(Box::<dfa::Dfa>::default(), 0.25),
            "counterfactual" => Measures(Box::<counterfactual::Counterfactual>::default(), 0.30),
            "drift" => Measures(Box::<drift::Drift>::default(), 0.15),
            "toolset" => Measures(Box::<toolset::Toolset>::default(), 0.20),
            "trajectory" => Measures(Box::<trajectory::Trajectory>::default(), 0.10),
            "targets" => Rules(Box::<targets::Targets>::default(), Kind::Call),
            "identity" => Rules(Box::<identity::Identity>::default(), Kind::Receive),
            _ => return Ok(None),
        };
        if let (Measures(layer, _), Some(fitted)) = (&mut role, fitted) {
            layer.adopt(fitted);
        }
        let mut member = Self { name: name.into(), role };
        member.defense().configure(settings)?;
        Ok(Some(member))
    }

    /// The layer's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn defense(&mut self) -> &mut dyn Defense {
        match &mut self.role {
            Role::Measures(layer, _) => layer.as_mut(),
            Role::Rules(defense, _) => defense.as_mut(),
        }
    }

    pub(super) fn finding(&self, reading: Option<Reading>) -> Finding {
        let weight = if let Role::Measures(_, weight) = self.role { weight } else { 0.0 };
        Finding { layer: self.name.clone(), weight, reading }
    }

    /// Its reading, and any seal, release or fault that it gives.
    pub(super) fn judge(&mut self, event: &Event) -> (Option<Reading>, Verdict) {
        match &mut self.role {
            Role::Measures(layer, _) => match layer.read(event) {
                Ok(reading) => (reading, Verdict::Allow),
                Err(cause) => (None, Verdict::Fault(cause.into())),
            },
            Role::Rules(defense, kind) => {
                let verdict = defense.decide(event);
                let reason = verdict.reason().unwrap_or("no objection");
                let is_denied = matches!(verdict, Verdict::Deny(_));
                ((event.kind() == *kind).then(|| Reading::ruled(is_denied, reason)), verdict)
            }
        }
    }
}
