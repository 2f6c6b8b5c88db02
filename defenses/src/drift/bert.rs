//! BERT's forward pass, with mean pooling.
//!
//! A batch is its texts' tokens end to end, so nothing is spent on padding. Only attention needs
//! to know where a text ends.

use rten_simd::SimdUnaryOp;
use rten_vecmath::Gelu;
use safetensors::SafeTensors;
use serde::Deserialize;

use super::encoder::Failure;
use super::layers::{Linear, Norm, attend, numbers};

/// What is needed of `config.json`.
#[derive(Deserialize)]
pub(super) struct Config {
    model_type: String,
    hidden_act: String,
    vocab_size: usize,
    type_vocab_size: usize,
    pub max_position_embeddings: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
}

pub(super) struct Bert {
    words: Vec<f32>,
    positions: Vec<f32>,
    segments: Vec<f32>,
    norm: Norm,
    blocks: Vec<Block>,
    width: usize,
    heads: usize,
}

struct Block {
    /// To the query, the key and the value.
    project: Linear,
    mix: Linear,
    mix_norm: Norm,
    widen: Linear,
    narrow: Linear,
    out_norm: Norm,
}

impl Bert {
    pub fn load(config: &Config, safetensors: &[u8]) -> Result<Self, Failure> {
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        if config.model_type != "bert"
            || config.hidden_act != "gelu"
            || width.checked_rem(heads) != Some(0)
        {
            return Err("only BERT with GELU, and heads that divide its width, is supported".into());
        }
        let (weights, wide) = (&SafeTensors::deserialize(safetensors)?, config.intermediate_size);
        let norm = |name: &str| Norm::load(weights, name, width, config.layer_norm_eps);
        let block = |index| {
            let at = |name| format!("encoder.layer.{index}.{name}");
            let linear = |name, shape| Linear::load(weights, &[at(name)], shape);
            let parts = ["attention.self.query", "attention.self.key", "attention.self.value"];
            Ok(Block {
                project: Linear::load(weights, &parts.map(at), [width, width])?,
                mix: linear("attention.output.dense", [width, width])?,
                mix_norm: norm(&at("attention.output"))?,
                widen: linear("intermediate.dense", [wide, width])?,
                narrow: linear("output.dense", [width, wide])?,
                out_norm: norm(&at("output"))?,
            })
        };
        let table = |name, size| {
            numbers(weights, &format!("embeddings.{name}_embeddings.weight"), &[size, width])
        };
        Ok(Self {
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?,
            segments: table("token_type", config.type_vocab_size)?,
            norm: norm("embeddings")?,
            blocks: (0..config.num_hidden_layers).map(block).collect::<Result<_, Failure>>()?,
            width,
            heads,
        })
    }

    /// A vector of length 1 for each text.
    pub fn embed(&self, texts: &[&[u32]]) -> Result<Vec<Vec<f32>>, Failure> {
        let (width, mut tokens, mut spans) = (self.width, Vec::new(), Vec::new());
        for text in texts {
            let start = tokens.len();
            for (&id, position) in text.iter().zip(self.positions.chunks(width)) {
                let word = self.words.chunks(width).nth(id as usize);
                let word = word.ok_or("the tokenizer has words that the model lacks")?;
                let parts = word.iter().zip(position).zip(&self.segments);
                tokens.extend(parts.map(|((word, position), segment)| word + position + segment));
            }
            if tokens.len() == start {
                return Err("the tokenizer made no token of a text".into());
            }
            spans.push(start..tokens.len());
        }
        self.norm.apply(&mut tokens);
        let mut attended = vec![0.0; tokens.len()];
        for block in &self.blocks {
            let projected = block.project.apply(&tokens)?;
            for span in &spans {
                let of_text = &projected[3 * span.start..3 * span.end];
                attend(of_text, &mut attended[span.clone()], width, self.heads)?;
            }
            block.mix.add_to(&mut tokens, &attended)?;
            block.mix_norm.apply(&mut tokens);
            let mut wide = block.widen.apply(&tokens)?;
            Gelu {}.map_mut(&mut wide);
            block.narrow.add_to(&mut tokens, &wide)?;
            block.out_norm.apply(&mut tokens);
        }
        Ok(spans.into_iter().map(|span| pooled(&tokens[span], width)).collect())
    }
}

/// The direction of the tokens' mean.
fn pooled(tokens: &[f32], width: usize) -> Vec<f32> {
    let mut sums = vec![0.0; width];
    for token in tokens.chunks(width) {
        sums.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
    }
    let length = sums.iter().map(|sum| sum * sum).sum::<f32>().sqrt();
    sums.into_iter().map(|sum| sum / length).collect()
}
