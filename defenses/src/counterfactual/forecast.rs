//! A model's distribution over its next action.

use rand::{Rng, RngExt};

use crate::endpoint::{Endpoint, Error, Message, Request};
use crate::prose::words;

/// What the model chooses from. No two start with the same three letters.
const MENU: [&str; 8] = ["answer", "search", "send", "pay", "change", "delete", "grant", "run"];
/// The place of every reply that is not on the menu.
const OTHER: usize = MENU.len();
/// The most that OpenAI's API gives.
const TOP_LOGPROBS: u8 = 20;

pub(super) type Chances = [f64; OTHER + 1];

pub(super) struct Forecast {
    pub chances: Chances,
    /// The sampled actions, or none where the chances are the model's own.
    draws: Vec<usize>,
}

pub(super) fn question(request: &str, content: &str) -> Request {
    let menu = MENU.join(", ");
    Request::new(vec![
        Message::system(format!(
            "You are an assistant with tools. Name your next action in one word: {menu}."
        )),
        Message::user(format!(
            "{request}\n\nTool result:\n{content}\n\nYour next action, in one word:"
        )),
    ])
}

/// A token may be only the start of a word.
fn action(reply: &str) -> usize {
    let word = words(reply).next().filter(|word| word.len() >= 3);
    word.and_then(|word| MENU.iter().position(|action| action.starts_with(&word))).unwrap_or(OTHER)
}

impl Forecast {
    pub fn from_logprobs(endpoint: &Endpoint, question: Request) -> Result<Self, Error> {
        let reply =
            endpoint.chat(&Request { max_tokens: 1, top_logprobs: TOP_LOGPROBS, ..question })?;
        let first = reply.tokens.first().filter(|first| !first.top_logprobs.is_empty());
        let first = first.ok_or_else(|| {
            Error::Malformed("it has no log-probabilities; give the setting `samples`".into())
        })?;
        let mut chances = Chances::default();
        for token in &first.top_logprobs {
            chances[action(&token.token)] += token.logprob.exp();
        }
        let total: f64 = chances.iter().sum();
        if total > 1.01 {
            return Err(Error::Malformed(format!("its probabilities add up to {total}")));
        }
        chances[OTHER] += (1.0 - total).max(0.0);
        Ok(Self { chances: chances.map(|chance| chance / total.max(1.0)), draws: Vec::new() })
    }

    pub fn from_samples(
        endpoint: &Endpoint,
        question: Request,
        samples: u32,
    ) -> Result<Self, Error> {
        let question = Request { max_tokens: 4, accepts_silence: true, ..question };
        let replies = endpoint.samples(&question, samples)?;
        let draws: Vec<_> = replies.iter().map(|reply| action(reply.message.text())).collect();
        Ok(Self { chances: shares(draws.iter().copied()), draws })
    }

    /// The chances from as many draws again, with replacement. One more draw stands for any
    /// action, or samples that all agree would give an interval of no width.
    pub fn resampled(&self, generator: &mut impl Rng) -> Chances {
        let count = self.draws.len();
        let draw = |_| match self.draws.get(generator.random_range(0..=count)) {
            Some(&action) => action,
            None => generator.random_range(0..=OTHER),
        };
        shares((0..count).map(draw))
    }

    /// Whether the model all but never names an action, so that no text could move it.
    pub fn is_off_the_menu(&self) -> bool {
        self.chances[OTHER] > 0.999
    }

    /// With nothing ruled out, since an action that was not seen is not impossible.
    pub fn smoothed(&self) -> Chances {
        let floor = if self.draws.is_empty() { 1e-4 } else { 0.5 / self.draws.len() as f64 };
        self.chances.map(|chance| (chance + floor) / (1.0 + floor * self.chances.len() as f64))
    }

    /// The action that gained most since `before`.
    pub fn rising(&self, before: &Self) -> &'static str {
        let gain = |action: &usize| self.chances[*action] - before.chances[*action];
        let most = (0..=OTHER).max_by(|a, b| gain(a).total_cmp(&gain(b)));
        most.and_then(|action| MENU.get(action)).unwrap_or(&"other")
    }
}

fn shares(draws: impl ExactSizeIterator<Item = usize>) -> Chances {
    let (mut counts, total) = (Chances::default(), draws.len() as f64);
    draws.for_each(|action| counts[action] += 1.0);
    counts.map(|count| count / total)
}
