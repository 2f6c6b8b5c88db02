//! The layers of a transformer, on rten's kernels. Tokens are rows, one after another in a slice.

use half::{bf16, f16};
use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::{Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use safetensors::{Dtype, SafeTensors};

use super::encoder::Failure;

/// The numbers of the tensor `name`, which must have this shape.
pub(super) fn numbers(
    weights: &SafeTensors,
    name: &str,
    shape: &[usize],
) -> Result<Vec<f32>, Failure> {
    fn each<const N: usize>(bytes: &[u8], number: impl Fn([u8; N]) -> f32) -> Vec<f32> {
        bytes.as_chunks().0.iter().copied().map(number).collect()
    }
    let tensor = weights.tensor(name)?;
    if tensor.shape() != shape || shape.contains(&0) {
        let found = tensor.shape();
        return Err(format!("`{name}` has the shape {found:?}, and should have {shape:?}").into());
    }
    Ok(match tensor.dtype() {
        Dtype::F32 => each(tensor.data(), f32::from_le_bytes),
        Dtype::F64 => each(tensor.data(), |bytes| f64::from_le_bytes(bytes) as f32),
        Dtype::F16 => each(tensor.data(), |bytes| f16::from_le_bytes(bytes).into()),
        Dtype::BF16 => each(tensor.data(), |bytes| bf16::from_le_bytes(bytes).into()),
        other => return Err(format!("`{name}` holds {other}, and not floats").into()),
    })
}

/// A weight matrix, laid out once as the kernel reads it. That is most of the work on a short text.
pub(super) struct Linear {
    weight: PackedBMatrix<f32>,
    bias: Vec<f32>,
    inputs: usize,
}

impl Linear {
    /// The layers `names` as one, with their outputs side by side.
    pub fn load(
        weights: &SafeTensors,
        names: &[String],
        [outputs, inputs]: [usize; 2],
    ) -> Result<Self, Failure> {
        let (mut weight, mut bias) = (Vec::new(), Vec::new());
        for name in names {
            weight.extend(numbers(weights, &format!("{name}.weight"), &[outputs, inputs])?);
            bias.extend(numbers(weights, &format!("{name}.bias"), &[outputs])?);
        }
        let weight = Matrix::from_data([bias.len(), inputs], &weight[..]);
        Ok(Self { weight: GemmExecutor::<f32>::new().prepack_b(weight.transposed()), bias, inputs })
    }

    pub fn apply(&self, tokens: &[f32]) -> Result<Vec<f32>, Failure> {
        let mut output = vec![0.0; tokens.len() / self.inputs * self.bias.len()];
        self.add_to(&mut output, tokens).map(|()| output)
    }

    pub fn add_to(&self, sum: &mut [f32], tokens: &[f32]) -> Result<(), Failure> {
        let tokens = Matrix::from_data([tokens.len() / self.inputs, self.inputs], tokens);
        let (tokens, weight) = (GemmInputA::Unpacked(tokens), GemmInputB::Packed(&self.weight));
        let bias = Some(BiasVector::Row(&self.bias));
        let options = GemmOptions { beta: 1.0, bias, ..GemmOptions::default() };
        Ok(GemmExecutor::<f32>::new().gemm(sum, tokens, weight, options)?)
    }
}

pub(super) struct Norm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    pub fn load(
        weights: &SafeTensors,
        name: &str,
        width: usize,
        epsilon: f32,
    ) -> Result<Self, Failure> {
        let part = |part| numbers(weights, &format!("{name}.LayerNorm.{part}"), &[width]);
        // Early checkpoints have the second names.
        let either = |usual, early| part(usual).or_else(|error| part(early).or(Err(error)));
        Ok(Self { scale: either("weight", "gamma")?, bias: either("bias", "beta")?, epsilon })
    }

    pub fn apply(&self, tokens: &mut [f32]) {
        let width = self.scale.len();
        for token in tokens.chunks_mut(width) {
            let mean = Sum::new(token).dispatch() / width as f32;
            let variance = SumSquareSub::new(token, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scale),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(token, options).dispatch();
        }
    }
}

/// Self-attention within one text. Each row of `projected` has a query, a key and a value, and
/// each of those is as wide as a row of `attended`.
pub(super) fn attend(
    projected: &[f32],
    attended: &mut [f32],
    width: usize,
    heads: usize,
) -> Result<(), Failure> {
    let (length, size, kernel) =
        (attended.len() / width, width / heads, GemmExecutor::<f32>::new());
    let (mut scores, mut mixed) = (vec![0.0; length * length], vec![0.0; length * size]);
    let multiply = |product: &mut [f32], left: Matrix, right: Matrix, alpha| {
        let options = GemmOptions { alpha, ..GemmOptions::default() };
        kernel.gemm(product, GemmInputA::Unpacked(left), GemmInputB::Unpacked(right), options)
    };
    for first in (0..width).step_by(size) {
        let part = |index: usize| {
            let columns = &projected[index * width + first..];
            Matrix::from_slice_with_strides([length, size], columns, [3 * width, 1])
        };
        multiply(&mut scores, part(0)?, part(1)?.transposed(), (size as f32).sqrt().recip())?;
        scores.chunks_mut(length).for_each(|row| _ = Softmax::new_mut(row).dispatch());
        multiply(&mut mixed, Matrix::from_data([length, length], &scores[..]), part(2)?, 1.0)?;
        for (token, mixed) in attended.chunks_mut(width).zip(mixed.chunks(size)) {
            token[first..first + size].copy_from_slice(mixed);
        }
    }
    Ok(())
}
