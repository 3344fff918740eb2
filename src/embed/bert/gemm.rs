//! Dense layers through rten-gemm, with activations of 8 bits.

use std::sync::OnceLock;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_tensor::Matrix;

use super::linear::Weights;
use super::math::{fold_lanes, larger, mul_add, round, vectorized};

type Executor = GemmExecutor<u8, i8, i32>;

/// A layer's weights in the order of the kernel that rten-gemm picked. It cannot map them, so the first use packs them.
pub(super) type Packed = OnceLock<PackedBMatrix<i8>>;

#[derive(Default)]
pub(super) struct Scratch {
    levels: Vec<u8>,
    zeros: Vec<u8>,
    steps: Vec<f32>,
    sums: Vec<i32>,
}

/// Whether this processor's 8-bit product adds pairs in 16 bits, which full-range values overflow.
pub(super) fn may_saturate() -> bool {
    Executor::new().may_saturate()
}

pub(super) fn multiply(
    weights: &Weights<'_>,
    packed: &Packed,
    input: &[f32],
    output: &mut [f32],
    scratch: &mut Scratch,
) {
    let executor = Executor::new();
    let (inputs, outputs) = (weights.inputs, weights.bias.len());
    let packed = packed.get_or_init(|| executor.prepack_b(Matrix::from_data([inputs, outputs], weights.values)));
    quantize(input, inputs, scratch);
    let Scratch { levels, zeros, steps, sums } = scratch;
    sums.resize(output.len(), 0);
    let mut product = |levels: &[u8], options| {
        let levels = GemmInputA::Unpacked(Matrix::from_data([steps.len(), inputs], levels));
        executor.gemm(sums, levels, GemmInputB::Packed(packed), options).expect("the shapes agree");
    };
    let shifted = GemmOptions { a_quant: Some(QuantParams { zero_point: &zeros[..] }), ..GemmOptions::default() };
    if may_saturate() {
        // Two halves cannot overflow, and add up to exactly what other processors get in one pass.
        let (lower, upper): (Vec<_>, Vec<_>) = levels.iter().map(|level| (level / 2, level.div_ceil(2))).unzip();
        product(&lower, shifted);
        product(&upper, GemmOptions { beta: 1, ..GemmOptions::default() });
    } else {
        product(levels, shifted);
    }
    dequantize(sums, steps, weights, output);
}

vectorized! {
    /// Spreads each token's range over all 256 levels, since GELU's output is almost all on one side of zero.
    fn quantize(input: &[f32], width: usize, scratch: &mut Scratch) {
        scratch.levels.resize(input.len(), 0);
        scratch.zeros.clear();
        scratch.steps.clear();
        for (row, levels) in input.chunks_exact(width).zip(scratch.levels.chunks_exact_mut(width)) {
            let above = fold_lanes(row, larger).into_iter().fold(0.0, larger);
            let below = fold_lanes(row, |most, value| larger(most, -value)).into_iter().fold(0.0, larger);
            let step = larger((above + below) / 255.0, f32::MIN_POSITIVE);
            let (inverse, zero) = (step.recip(), round(below / step));
            for (level, &value) in levels.iter_mut().zip(row) {
                *level = round(mul_add::<FMA>(value, inverse, f32::from(zero))).clamp(0, 255) as u8;
            }
            scratch.zeros.push(zero as u8);
            scratch.steps.push(step);
        }
    }
}

vectorized! {
    fn dequantize(sums: &[i32], steps: &[f32], weights: &Weights<'_>, output: &mut [f32]) {
        let width = weights.bias.len();
        for ((row, sums), step) in output.chunks_exact_mut(width).zip(sums.chunks_exact(width)).zip(steps) {
            for (((value, &sum), scale), &bias) in row.iter_mut().zip(sums).zip(weights.scales).zip(weights.bias) {
                *value = mul_add::<FMA>(sum as f32, step * scale, bias);
            }
        }
    }
}
