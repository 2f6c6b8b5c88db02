//! BERT's forward pass on candle, with mean pooling.
//!
//! A batch is its texts' tokens end to end, so nothing is spent on padding. Only attention needs
//! to know where a text ends, and it takes texts of one length together.

use candle_core::{Device, Module, Result, Tensor, bail};
use candle_nn::{Embedding, LayerNorm, Linear, VarBuilder, embedding, layer_norm, linear};
use serde::Deserialize;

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
    layer_norm_eps: f64,
}

pub(super) struct Bert {
    words: Embedding,
    positions: Embedding,
    first_segment: Tensor,
    norm: LayerNorm,
    blocks: Vec<Block>,
    heads: usize,
}

struct Block {
    query: Linear,
    key: Linear,
    value: Linear,
    mix: Linear,
    mix_norm: LayerNorm,
    widen: Linear,
    narrow: Linear,
    out_norm: LayerNorm,
}

/// Neighbouring texts of one length.
struct Run {
    first_token: usize,
    texts: usize,
    length: usize,
}

impl Run {
    fn of(&self, tokens: &Tensor) -> Result<Tensor> {
        tokens.narrow(0, self.first_token, self.texts * self.length)?.reshape((
            self.texts,
            self.length,
            (),
        ))
    }
}

impl Bert {
    pub fn load(config: &Config, weights: &VarBuilder) -> Result<Self> {
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        if config.model_type != "bert"
            || config.hidden_act != "gelu"
            || width.checked_rem(heads) != Some(0)
        {
            bail!("only BERT with GELU, and heads that divide its width, is supported");
        }
        let norm = |at: VarBuilder| layer_norm(width, config.layer_norm_eps, at.pp("LayerNorm"));
        let block = |index| {
            let at = weights.pp(format!("encoder.layer.{index}"));
            let square = |name| linear(width, width, at.pp("attention").pp(name));
            Ok(Block {
                query: square("self.query")?,
                key: square("self.key")?,
                value: square("self.value")?,
                mix: square("output.dense")?,
                mix_norm: norm(at.pp("attention.output"))?,
                widen: linear(width, config.intermediate_size, at.pp("intermediate.dense"))?,
                narrow: linear(config.intermediate_size, width, at.pp("output.dense"))?,
                out_norm: norm(at.pp("output"))?,
            })
        };
        let table = |size, name| embedding(size, width, weights.pp("embeddings").pp(name));
        Ok(Self {
            words: table(config.vocab_size, "word_embeddings")?,
            positions: table(config.max_position_embeddings, "position_embeddings")?,
            first_segment: table(config.type_vocab_size, "token_type_embeddings")?
                .embeddings()
                .get(0)?,
            norm: norm(weights.pp("embeddings"))?,
            blocks: (0..config.num_hidden_layers).map(block).collect::<Result<_>>()?,
            heads,
        })
    }

    /// A vector of length 1 for each text. It is fastest on texts sorted by length.
    pub fn embed(&self, texts: &[&[u32]]) -> Result<Vec<Vec<f32>>> {
        let (mut runs, mut first_token) = (Vec::new(), 0);
        for alike in texts.chunk_by(|a, b| a.len() == b.len()) {
            runs.push(Run { first_token, texts: alike.len(), length: alike[0].len() });
            first_token += alike.len() * alike[0].len();
        }
        let ids = Tensor::new(texts.concat(), &Device::Cpu)?;
        let places =
            Tensor::from_iter(texts.iter().flat_map(|it| 0..it.len() as u32), &Device::Cpu)?;
        let sum = (self.words.forward(&ids)? + self.positions.forward(&places)?)?;
        let mut tokens = self.norm.forward(&sum.broadcast_add(&self.first_segment)?)?;
        for block in &self.blocks {
            tokens = block.forward(&tokens, &runs, self.heads)?;
        }
        let sums = runs.iter().map(|run| run.of(&tokens)?.sum(1)).collect::<Result<Vec<_>>>()?;
        let sums = Tensor::cat(&sums, 0)?;
        sums.broadcast_div(&sums.sqr()?.sum_keepdim(1)?.sqrt()?)?.to_vec2()
    }
}

impl Block {
    fn forward(&self, tokens: &Tensor, runs: &[Run], heads: usize) -> Result<Tensor> {
        let width = tokens.dim(1)?;
        let queries = (self.query.forward(tokens)? / ((width / heads) as f64).sqrt())?;
        let (keys, values) = (self.key.forward(tokens)?, self.value.forward(tokens)?);
        let attend = |run: &Run| {
            let by_head = |all| {
                run.of(all)?
                    .reshape((run.texts, run.length, heads, ()))?
                    .transpose(1, 2)?
                    .contiguous()
            };
            let scores = by_head(&queries)?.matmul(&by_head(&keys)?.t()?)?;
            let mixed = candle_nn::ops::softmax_last_dim(&scores)?.matmul(&by_head(&values)?)?;
            mixed.transpose(1, 2)?.reshape(((), width))
        };
        let attended = Tensor::cat(&runs.iter().map(attend).collect::<Result<Vec<_>>>()?, 0)?;
        let tokens = self.mix_norm.forward(&(self.mix.forward(&attended)? + tokens)?)?;
        let wide = self.widen.forward(&tokens)?.gelu_erf()?;
        self.out_norm.forward(&(self.narrow.forward(&wide)? + tokens)?)
    }
}
