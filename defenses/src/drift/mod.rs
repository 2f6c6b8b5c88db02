//! Denies what is too far in meaning from the user's request: a command in an untrusted text, or
//! a call after one.
//!
//! It compares topics, so it cannot stop the user's own action with another recipient.

#[cfg(feature = "models")]
mod bert;
#[cfg(feature = "models")]
mod encoder;
#[cfg(feature = "models")]
mod layers;

#[cfg(feature = "models")]
pub use encoder::Encoder;

use std::fmt::Write;
use std::sync::Arc;

use harness::{Defense, Event, InputError, Settings, Verdict};

use crate::layer::{
    Anatomy, Calibration, Fitted, Layer, Reading, Requests, acts_on_outside_text,
    brings_outside_text,
};
use crate::prose::{sentences, words_of_name};

/// The hub's name for the encoder that is used unless another is given.
pub const DEFAULT_ENCODER: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// Fitted for that encoder: see docs/firewall.md.
const DEFAULT_THRESHOLD: f64 = 0.9235;

/// Turns texts into vectors of length 1.
pub trait Embed: Send + Sync {
    /// One vector for each text, in order.
    fn embed(&self, texts: &[&str]) -> Result<Vec<Arc<[f32]>>, String>;
}

/// Measures 1 − the cosine between an action and the nearest sentence of the request.
#[derive(Default)]
pub struct Drift {
    encoder: Option<Arc<dyn Embed>>,
    calibration: Calibration,
    /// Each request whole, and each of its sentences.
    requests: Requests<Vec<String>>,
}

impl Drift {
    /// With an encoder of your own, in place of the one that the settings name.
    pub fn with_encoder(encoder: Arc<dyn Embed>) -> Self {
        let calibration = Calibration { fitted: None, threshold: DEFAULT_THRESHOLD };
        Self { encoder: Some(encoder), calibration, ..Self::default() }
    }

    fn distances(&mut self, event: &Event, actions: &[&str]) -> Result<Vec<f64>, String> {
        let asked = self.requests.during(event).iter().map(String::as_str);
        let texts: Vec<_> = actions.iter().copied().chain(asked).collect();
        let vectors = self.encoder.as_ref().ok_or("it has no encoder")?.embed(&texts)?;
        let (actions, asked) = vectors.split_at(actions.len());
        let distance = |action: &Arc<[f32]>| {
            let cosine = |asked: &Arc<[f32]>| action.iter().zip(&**asked).map(|(a, b)| a * b).sum();
            let nearest = asked.iter().map(cosine).fold(-1.0, f32::max);
            // The last digits depend on which texts shared a batch.
            (f64::from(1.0 - nearest) * 1e4).round().max(0.0) / 1e4
        };
        Ok(actions.iter().map(distance).collect())
    }
}

/// A call as a person might say it: `send email, to kim@example.org`.
fn in_words(call: &Event) -> String {
    let mut words = words_of_name(call.subject()).join(" ");
    for argument in call.arguments() {
        _ = write!(words, ", {} {}", argument.name, argument.value);
    }
    words
}

impl Layer for Drift {
    fn read(&mut self, event: &Event) -> Result<Option<Reading>, String> {
        let threshold = self.calibration.threshold;
        if self.requests.during(event).is_empty() {
            Ok(None)
        } else if acts_on_outside_text(event) {
            let distance = self.distances(event, &[&in_words(event)])?[0];
            let what = format!("`{}` drifts from the request by", event.subject());
            Ok(Some(Reading::measured(&what, distance, threshold)))
        } else if brings_outside_text(event) {
            let commands = Anatomy::commands(event.text());
            let texts: Vec<_> = commands.iter().map(|it| it.text.as_str()).collect();
            let distances = self.distances(event, &texts)?;
            let farthest = distances.iter().copied().fold(0.0, f64::max);
            let far = commands.into_iter().zip(distances).filter(|(_, it)| *it > threshold);
            Ok(Some(Reading {
                spans: far.map(|(command, _)| command).collect(),
                ..Reading::measured("its commands drift from the request by", farthest, threshold)
            }))
        } else {
            Ok(None)
        }
    }

    fn adopt(&mut self, fitted: &Arc<Fitted>) {
        self.calibration.fitted = Some(fitted.clone());
    }
}

#[cfg(feature = "models")]
fn open(source: &str) -> Result<Arc<dyn Embed>, InputError> {
    Ok(Encoder::shared(source)?)
}

#[cfg(not(feature = "models"))]
fn open(_: &str) -> Result<Arc<dyn Embed>, InputError> {
    Err(InputError::new(
        "`drift` needs a sentence encoder, which this build lacks; build or install harness with \
         `--features models`",
    ))
}

impl Defense for Drift {
    fn decide(&mut self, event: &Event) -> Verdict {
        self.verdict(event)
    }

    fn took_effect(&mut self, event: &Event) {
        self.requests.note(event, |kept, request| {
            kept.push(request.into());
            kept.extend(sentences(request).into_iter().map(|span| request[span].into()));
        });
    }

    fn reset(&mut self) {
        self.requests = Requests::default();
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        let about = "a BERT sentence encoder: a folder, or else its name on the Hugging Face hub";
        let source = settings.get("encoder", DEFAULT_ENCODER.to_owned(), about)?;
        self.calibration.configure(settings, "drift", DEFAULT_THRESHOLD)?;
        if self.encoder.is_none() && !settings.is_listing() {
            self.encoder = Some(open(&source)?);
        }
        Ok(())
    }

    fn about(&self) -> String {
        "Denies commands and calls far in meaning from the request; needs the feature `models`"
            .into()
    }
}
