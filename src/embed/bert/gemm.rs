//! Dense layers through rten-gemm, with activations of 8 bits.

use std::sync::OnceLock;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_tensor::Matrix;

use super::levels::Levels;
use super::linear::Weights;
use super::math::{mul_add, vectorized};

type Executor = GemmExecutor<u8, i8, i32>;

/// A layer's weights in the order of the kernel that rten-gemm picked. It cannot map them, so the first use packs them.
pub(super) type Packed = OnceLock<PackedBMatrix<i8>>;

/// Whether this processor's 8-bit product adds pairs in 16 bits, which full-range values overflow.
fn may_saturate() -> bool {
    Executor::new().may_saturate()
}

pub(super) fn multiply(
    weights: &Weights<'_>,
    packed: &Packed,
    input: &Levels,
    output: &mut [f32],
    sums: &mut Vec<i32>,
) {
    let executor = Executor::new();
    let (inputs, outputs) = (weights.inputs, weights.bias.len());
    let packed = packed.get_or_init(|| executor.prepack_b(Matrix::from_data([inputs, outputs], weights.values)));
    let (Levels { zeros, steps, .. }, levels) = (input, bytemuck::cast_slice::<_, u8>(&input.quads));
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
    fn dequantize(sums: &[i32], steps: &[f32], weights: &Weights<'_>, output: &mut [f32]) {
        let width = weights.bias.len();
        for ((row, sums), step) in output.chunks_exact_mut(width).zip(sums.chunks_exact(width)).zip(steps) {
            for (((value, &sum), scale), &bias) in row.iter_mut().zip(sums).zip(weights.scales).zip(weights.bias) {
                *value = mul_add::<FMA>(sum as f32, step * scale, bias);
            }
        }
    }
}
