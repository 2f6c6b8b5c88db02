//! What a defense that reads only text has said, shared by all its instances.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

use crate::chance::Key;
use crate::{Defense, InputError, Verdict};

/// A verdict on one text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// Stands for the defense's settings, and for the files that it is known to read.
    pub(super) settings: Key,
    pub(super) text: String,
    pub(super) verdict: Verdict,
}

impl Answer {
    pub(super) fn key(&self) -> Key {
        self.settings.child(&self.text)
    }
}

type Keep = dyn Fn(&Answer) -> Result<(), InputError> + Send + Sync;

/// The answers of one defense. See [`Defense::reads_only_text`].
#[derive(Default)]
pub struct Answers {
    by_settings: Mutex<HashMap<Key, Arc<Known>>>,
    /// The instance that is asked again, and the key of its settings.
    pub(super) checker: Mutex<Option<(Key, Box<dyn Defense>)>>,
    pub(super) keep: OnceLock<Box<Keep>>,
    /// Set once the answers cannot be trusted or kept. No further instance is made.
    pub(super) refusal: OnceLock<InputError>,
}

/// The answers under one choice of settings.
#[derive(Default)]
pub(super) struct Known {
    /// A thread holds a text's lock while it asks, so that others wait and do not ask too.
    pub verdicts: Mutex<HashMap<Key, Arc<Mutex<Option<Verdict>>>>>,
    /// The newest answers, of which one is yet to be asked again.
    pub recent: Mutex<Vec<Answer>>,
    /// Those of an earlier command. They are used once a sample of them has been asked again.
    pub resumed: Mutex<Vec<Answer>>,
}

/// A defense's panic leaves nothing half changed here.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Answers {
    /// Takes the answers that an interrupted command had `kept`, and gives each new one to `keep`.
    /// Call it once.
    pub fn resume(
        &self,
        kept: Vec<Answer>,
        keep: impl Fn(&Answer) -> Result<(), InputError> + Send + Sync + 'static,
    ) {
        self.keep.get_or_init(|| Box::new(keep));
        for answer in kept {
            locked(&self.under(answer.settings).resumed).push(answer);
        }
    }

    pub(super) fn under(&self, settings: Key) -> Arc<Known> {
        locked(&self.by_settings).entry(settings).or_default().clone()
    }

    pub(super) fn is_empty(&self) -> bool {
        locked(&self.by_settings).values().all(|known| locked(&known.verdicts).is_empty())
    }

    /// Makes later instances ask about every text again.
    pub(crate) fn forget(&self) {
        locked(&self.by_settings).clear();
    }
}
