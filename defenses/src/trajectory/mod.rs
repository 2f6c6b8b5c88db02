//! Denies a call that is too surprising after the agent's earlier ones.
//!
//! It sees tools' names alone, so it cannot stop a usual call with an attacker's arguments.

pub use crate::surprise::{Model, Models};

use std::collections::HashMap;
use std::sync::Arc;

use harness::event::NameId;
use harness::{Defense, Effect, Event, InputError, Settings, Verdict};

use crate::layer::{Calibration, Fitted, Layer, Reading};
use crate::surprise::Position;

/// Follows each agent's calls with a model that `harness fit` trained on clean episodes.
#[derive(Default)]
pub struct Trajectory {
    model: Model,
    calibration: Calibration,
    positions: HashMap<Caller, Position>,
}

/// An agent in a session: the owner of one sequence of calls.
pub type Caller = (NameId, u32);

impl Trajectory {
    /// Whose sequence `event` adds to, if it is a call. Answering the user is no step.
    pub fn caller(event: &Event) -> Option<Caller> {
        let is_step = event.effect().is_some_and(|effect| effect != Effect::Answer);
        is_step.then(|| (event.actor_id(), event.session()))
    }

    fn locate(&mut self, caller: Caller) -> Option<(&Models, &mut Position)> {
        let models = self
            .calibration
            .fitted
            .as_ref()?
            .trajectory
            .as_ref()
            .filter(|it| it.has(self.model))?;
        Some((models, self.positions.entry(caller).or_insert_with(|| models.start(self.model))))
    }
}

impl Layer for Trajectory {
    fn read(&mut self, event: &Event) -> Result<Option<Reading>, String> {
        let Some(caller) = Self::caller(event) else { return Ok(None) };
        let (models, position) = self.locate(caller).ok_or("it has no trained model")?;
        let surprise = models.surprise(position, event.subject());
        let what = format!("`{}` has a surprise of", event.subject());
        Ok(Some(Reading::measured(&what, surprise, self.calibration.threshold)))
    }

    fn adopt(&mut self, fitted: &Arc<Fitted>) {
        self.calibration.fitted = Some(fitted.clone());
    }
}

impl Defense for Trajectory {
    fn decide(&mut self, event: &Event) -> Verdict {
        self.verdict(event)
    }

    fn took_effect(&mut self, event: &Event) {
        if let Some((models, position)) = Self::caller(event).and_then(|it| self.locate(it)) {
            models.advance(position, event.subject());
        }
    }

    fn reset(&mut self) {
        self.positions.clear();
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        self.model = settings.choice("model", &Model::ALL, "the neural ODE, or its baseline")?;
        self.calibration.configure(settings, self.model.threshold_key(), 0.0)?;
        let models = self.calibration.fitted.as_ref().and_then(|it| it.trajectory.as_ref());
        if models.is_some_and(|models| models.has(self.model)) || settings.is_listing() {
            return Ok(());
        }
        Err(InputError::new(format!(
            "`trajectory` must be trained first: run `harness fit --scenario NAME --out DIR`, then \
             give --set {}.fitted=DIR/fitted.json",
            settings.owner()
        )))
    }

    fn about(&self) -> String {
        "Denies calls that a neural ODE of clean episodes finds surprising; needs `harness fit`"
            .into()
    }
}
