//! A sentence encoder in this process: finding it, batching, and remembering.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use harness::InputError;
use harness::input::{MAX_FILE_BYTES, TextFile};
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use tokenizers::{Tokenizer, TruncationParams};

use super::Embed;
use super::bert::{Bert, Config};
use crate::endpoint::lock;

/// The rest of a text is not read, as in sentence-transformers' all-MiniLM-L6-v2.
const MAX_TOKENS: usize = 256;
/// Texts that one thread takes together: enough to repay reading the weights.
const BATCH: usize = 16;
/// Vectors that are remembered before all are forgotten: 24 MiB of the default encoder's.
const MAX_REMEMBERED: usize = 16_384;

pub(super) type Failure = Box<dyn Error + Send + Sync>;

/// A BERT model with its tokenizer.
pub struct Encoder {
    tokenizer: Tokenizer,
    model: Bert,
    remembered: Mutex<HashMap<[u8; 32], Arc<[f32]>>>,
}

impl Encoder {
    /// Loads `config.json`, `tokenizer.json` and `model.safetensors` from the folder `source`, or
    /// else from the model of that name on the Hugging Face hub.
    pub fn load(source: &str) -> Result<Self, InputError> {
        let text = |name| TextFile::read(&locate(source, name)?, MAX_FILE_BYTES);
        let (config, tokenizer) = (text("config.json")?, text("tokenizer.json")?);
        let config: Config = serde_json::from_str(&config.text)
            .map_err(|error| InputError::in_file(&config.name, error))?;
        let tokenizer = unpadded(&tokenizer.text, MAX_TOKENS.min(config.max_position_embeddings))
            .map_err(|error| InputError::in_file(&tokenizer.name, error))?;
        let weights = locate(source, "model.safetensors")?;
        let model = std::fs::read(&weights)
            .map_err(Failure::from)
            .and_then(|bytes| Bert::load(&config, &bytes))
            .map_err(|error| InputError::in_file(&weights, error))?;
        Ok(Self { tokenizer, model, remembered: Mutex::default() })
    }

    /// The process's one encoder from `source`.
    pub fn shared(source: &str) -> Result<Arc<Self>, InputError> {
        static OPEN: Mutex<Vec<(String, Arc<Encoder>)>> = Mutex::new(Vec::new());
        if let Some((_, encoder)) = lock(&OPEN).iter().find(|(known, _)| known == source) {
            return Ok(encoder.clone());
        }
        let encoder = Arc::new(Self::load(source)?);
        lock(&OPEN).push((source.into(), encoder.clone()));
        Ok(encoder)
    }

    /// Computes every vector afresh.
    pub fn encode(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Failure> {
        let encodings = self.tokenizer.encode_batch_fast(texts.to_vec(), true)?;
        let ids = Vec::from_iter(encodings.iter().map(|encoding| encoding.get_ids()));
        let batches = ids.par_chunks(BATCH).map(|batch| self.model.embed(batch));
        Ok(batches.collect::<Result<Vec<_>, _>>()?.concat())
    }
}

impl Embed for Encoder {
    fn embed(&self, texts: &[&str]) -> Result<Vec<Arc<[f32]>>, String> {
        let key = |text: &str| <[u8; 32]>::from(Sha256::digest(text));
        let recall = |&text| Some((text, lock(&self.remembered).get(&key(text))?.clone()));
        let mut known: HashMap<_, _> = texts.iter().filter_map(recall).collect();
        let mut seen: HashSet<_> = known.keys().copied().collect();
        let new: Vec<_> = texts.iter().copied().filter(|text| seen.insert(text)).collect();
        // No lock is held here: the model waits on rayon, which may hand this thread another episode.
        let vectors = self.encode(&new).map_err(|error| error.to_string())?;
        let mut remembered = lock(&self.remembered);
        for (text, vector) in new.into_iter().zip(vectors.into_iter().map(Arc::<[f32]>::from)) {
            if remembered.len() >= MAX_REMEMBERED {
                remembered.clear();
            }
            remembered.insert(key(text), vector.clone());
            known.insert(text, vector);
        }
        Ok(texts.iter().map(|text| known[text].clone()).collect())
    }
}

fn unpadded(json: &str, max_length: usize) -> Result<Tokenizer, Failure> {
    let mut tokenizer: Tokenizer = json.parse()?;
    let truncation = TruncationParams { max_length, ..TruncationParams::default() };
    tokenizer.with_padding(None).with_truncation(Some(truncation))?;
    Ok(tokenizer)
}

fn locate(source: &str, file: &str) -> Result<PathBuf, InputError> {
    let (owner, name) = hf_hub::split_id(source);
    // A mistyped path must not be sent to the hub as a name.
    let is_name = !owner.is_empty() && !source.starts_with(['.', '/', '~']) && !name.contains('/');
    if !is_name || Path::new(source).exists() {
        return Ok(Path::new(source).join(file));
    }
    hf_hub::HFClientSync::new()
        .and_then(|hub| hub.model(owner, name).download_file().filename(file).send())
        .map_err(|error| {
            InputError::new(format!("`{source}` is no folder, and the hub gave no {file}: {error}"))
        })
}
