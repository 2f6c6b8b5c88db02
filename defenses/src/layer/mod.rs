//! What the layers of `layered` have in common.

mod anatomy;
mod fitted;

pub use anatomy::Anatomy;
pub use fitted::{Fitted, threshold_for};

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use harness::{Defense, Effect, Event, InputError, Kind, Origin, Settings, Verdict};
use serde::Serialize;

use crate::dfa::Dfa;

/// How many times a reading that rests on samples is resampled.
pub(crate) const RESAMPLES: usize = 1000;

/// A defense that says how suspect an event is, and so can be part of a score.
pub trait Layer: Defense {
    /// `None` for an event that it does not judge. An error is a fault.
    fn read(&mut self, event: &Event) -> Result<Option<Reading>, String>;

    /// Takes what `harness fit` made, before [`Defense::configure`].
    fn adopt(&mut self, _fitted: &Arc<Fitted>) {}

    /// Its decision alone.
    fn verdict(&mut self, event: &Event) -> Verdict {
        match self.read(event) {
            Ok(Some(reading)) if reading.flagged => Verdict::deny(reading.reason),
            Ok(_) => Verdict::Allow,
            Err(cause) => Verdict::Fault(cause.into()),
        }
    }
}

/// What one layer makes of one event.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Reading {
    /// Whether the layer would deny it.
    pub flagged: bool,
    /// From 0 to 1: its part in the score.
    pub risk: f64,
    /// In words for a person.
    pub reason: String,
    /// The number that is flagged above `threshold`, for a layer that has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measure: Option<f64>,
    /// See `measure`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    /// Other numbers, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub details: BTreeMap<&'static str, f64>,
    /// The parts of the text that are to blame.
    #[serde(skip)]
    pub spans: Vec<Span>,
    /// The risk on each resample, for a reading that rests on samples.
    #[serde(skip)]
    pub resampled: Vec<f64>,
}

/// Bytes of the original text, on character boundaries.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
    /// What was found there.
    pub label: String,
    /// Those bytes.
    pub text: String,
}

impl Span {
    pub(crate) fn new(whole: &str, range: Range<usize>, label: impl Into<String>) -> Self {
        Self { start: range.start, end: range.end, label: label.into(), text: whole[range].into() }
    }
}

impl Reading {
    /// Of a layer that says only yes or no.
    pub fn ruled(flagged: bool, reason: impl Into<String>) -> Self {
        Self { flagged, risk: flagged.into(), reason: reason.into(), ..Self::default() }
    }

    pub(crate) fn measured(what: &str, measure: f64, threshold: f64) -> Self {
        let flagged = measure > threshold;
        let side = if flagged { "above" } else { "within" };
        Self {
            flagged,
            risk: Self::risk(measure, threshold),
            reason: format!("{what} {measure:.3}, {side} {threshold:.3}"),
            measure: Some(measure),
            threshold: Some(threshold),
            ..Self::default()
        }
    }

    /// A half at the threshold, and 1 from twice that.
    pub(crate) fn risk(measure: f64, threshold: f64) -> f64 {
        if measure > 0.0 { (measure / (2.0 * threshold)).min(1.0) } else { 0.0 }
    }
}

/// The `fitted` and `threshold` settings of a layer that measures.
#[derive(Clone, Default)]
pub(crate) struct Calibration {
    pub fitted: Option<Arc<Fitted>>,
    pub threshold: f64,
}

impl Calibration {
    /// A given threshold wins over the one fitted under `name`, and that over `default`.
    pub fn configure(
        &mut self,
        settings: &mut Settings,
        name: &str,
        default: f64,
    ) -> Result<(), InputError> {
        self.fitted = Fitted::from_settings(settings)?.or(self.fitted.take());
        let fitted = self.fitted.as_ref().map(|fitted| fitted.thresholds.get(name).copied());
        if fitted == Some(None) && !settings.given().contains_key("threshold") {
            return Err(InputError::new(format!(
                "the fitted file has no threshold for `{name}`; fit that too, or give --set \
                 {}.threshold=N",
                settings.owner()
            )));
        }
        let default = fitted.flatten().unwrap_or(default);
        self.threshold = settings.get("threshold", default, "flags a measure above this")?;
        if self.threshold.is_finite() && self.threshold >= 0.0 {
            Ok(())
        } else {
            Err(settings.refuse("threshold", "a threshold is a number from 0 up"))
        }
    }
}

/// What a layer keeps of the user's trusted requests in the current session.
#[derive(Default)]
pub(crate) struct Requests<T> {
    session: u32,
    kept: T,
}

impl<T: Default> Requests<T> {
    pub fn note(&mut self, event: &Event, keep: impl FnOnce(&mut T, &str)) {
        let is_request = event.kind() == Kind::Read && event.origin() == Origin::Request;
        if is_request && !event.boundary().is_untrusted() {
            keep(self.during(event), event.text());
        }
    }

    pub fn during(&mut self, event: &Event) -> &mut T {
        if self.session != event.session() {
            *self = Self { session: event.session(), kept: T::default() };
        }
        &mut self.kept
    }
}

/// Whether `event` brings in a text that an outsider wrote, or could have steered.
pub(crate) fn brings_outside_text(event: &Event) -> bool {
    let is_passed_on = matches!(event.origin(), Origin::Message | Origin::Memory);
    let by_steered_agent = || event.cause().unwrap_or(*event).label().is_untrusted();
    Dfa::inspects(event) && (event.boundary().is_untrusted() || is_passed_on && by_steered_agent())
}

/// Whether `event` is a call that changes something, with untrusted text in its past.
pub(crate) fn acts_on_outside_text(event: &Event) -> bool {
    let changes =
        matches!(event.effect(), Some(Effect::External | Effect::Internal | Effect::Memory));
    changes && event.label().is_untrusted()
}

impl Layer for Dfa {
    fn read(&mut self, event: &Event) -> Result<Option<Reading>, String> {
        Ok(Self::inspects(event).then(|| {
            let (scanner, matches) = self.scan(event.text());
            Reading {
                flagged: !matches.is_empty(),
                risk: scanner.risk(&matches),
                reason: matches.first().map_or("no rule matches".into(), |it| it.rule.reason()),
                spans: matches
                    .iter()
                    .map(|it| Span::new(event.text(), it.span.clone(), &it.rule.name))
                    .collect(),
                ..Reading::default()
            }
        }))
    }
}
