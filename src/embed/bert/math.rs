//! The element-wise steps, as plain loops that the compiler turns into vector instructions.

/// Values that a loop handles side by side.
pub(super) const LANES: usize = 16;
pub(super) type Lanes = [f32; LANES];

/// Defines a function that is compiled three times on x86-64, and takes the widest copy that the processor can run.
/// In the body, the constant `FMA` says whether a fused multiply-add is a single instruction.
macro_rules! vectorized {
    ($(#[$doc:meta])* $visibility:vis fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $output:ty)? $body:block) => {
        $(#[$doc])*
        $visibility fn $name($($argument: $type),*) $(-> $output)? {
            #[inline(always)]
            fn body<const FMA: bool>($($argument: $type),*) $(-> $output)? $body

            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vl") {
                #[target_feature(enable = "avx512bw,avx512vl")]
                fn avx512($($argument: $type),*) $(-> $output)? {
                    body::<true>($($argument),*)
                }
                // SAFETY: the processor has both features.
                return unsafe { avx512($($argument),*) };
            }
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
                #[target_feature(enable = "avx2,fma")]
                fn avx2($($argument: $type),*) $(-> $output)? {
                    body::<true>($($argument),*)
                }
                // SAFETY: the processor has both features.
                return unsafe { avx2($($argument),*) };
            }
            body::<{ cfg!(target_arch = "aarch64") }>($($argument),*)
        }
    };
}
pub(super) use vectorized;

#[inline(always)]
pub(super) fn mul_add<const FMA: bool>(a: f32, b: f32, c: f32) -> f32 {
    if FMA { a.mul_add(b, c) } else { a * b + c }
}

/// One instruction, where `f32::max` needs three to look after NaN.
#[inline(always)]
pub(super) fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Adding this to a float of less than 2^22 leaves the nearest integer in the low bits.
const ROUNDER: f32 = 12_582_912.0;

/// The nearest integer, which must fit. A cast would saturate, and so keep the loop from being vectorised.
#[inline(always)]
pub(super) fn round(x: f32) -> i16 {
    (x + ROUNDER).to_bits() as i16
}

/// The coefficients run from the highest power down.
#[inline(always)]
fn polynomial<const FMA: bool, const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut sum = coefficients[0];
    for &coefficient in &coefficients[1..] {
        sum = mul_add::<FMA>(sum, x, coefficient);
    }
    sum
}

/// 2^x for x up to 0, to five digits. It stops at 2^-60, well above the slow subnormal numbers.
#[inline(always)]
pub(super) fn exp2<const FMA: bool>(x: f32) -> f32 {
    let x = larger(x, -60.0);
    let whole = x + ROUNDER;
    let taylor = [0.001_333_355_8, 0.009_618_129, 0.055_504_11, 0.240_226_5, std::f32::consts::LN_2, 1.0];
    let fraction = polynomial::<FMA, 6>(x - (whole - ROUNDER), taylor);
    f32::from_bits(fraction.to_bits().wrapping_add(whole.to_bits() << 23))
}

/// Folds a row, whose length is a multiple of [`LANES`], lane by lane.
#[inline(always)]
pub(super) fn fold_lanes(row: &[f32], step: impl Fn(f32, f32) -> f32) -> Lanes {
    let mut lanes = [0.0; LANES];
    for values in row.as_chunks::<LANES>().0 {
        for lane in 0..LANES {
            lanes[lane] = step(lanes[lane], values[lane]);
        }
    }
    lanes
}

/// The largest absolute value. Positive floats order as their bits do.
#[inline(always)]
pub(super) fn magnitude(row: &[f32]) -> f32 {
    f32::from_bits(row.iter().fold(0, |largest, value| largest.max(value.abs().to_bits())))
}

vectorized! {
    /// x Φ(x), through formula 7.1.28 of Abramowitz and Stegun for the error function.
    pub(super) fn gelu(values: &mut [f32]) {
        let series = [4.30638e-5, 2.765672e-4, 1.520143e-4, 9.270_527e-3, 4.228_201e-2, 7.052_308e-2, 1.0];
        for value in values {
            let distance = -larger(-value.abs(), -8.0);
            let base = polynomial::<FMA, 7>(distance * std::f32::consts::FRAC_1_SQRT_2, series);
            let fourth = (base * base) * (base * base);
            *value = larger(*value, 0.0) - 0.5 * distance / ((fourth * fourth) * (fourth * fourth));
        }
    }
}

vectorized! {
    /// x σ(x), from a power that cannot overflow.
    pub(super) fn silu(values: &mut [f32]) {
        for value in values {
            let small = exp2::<FMA>(-value.abs() * std::f32::consts::LOG2_E);
            *value *= if *value > 0.0 { 1.0 } else { small } / (1.0 + small);
        }
    }
}

vectorized! {
    pub(super) fn multiply(left: &[f32], right: &[f32], products: &mut [f32]) {
        for ((product, left), right) in products.iter_mut().zip(left).zip(right) {
            *product = left * right;
        }
    }
}

vectorized! {
    pub(super) fn add(sums: &mut [f32], values: &[f32]) {
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum += value;
        }
    }
}

vectorized! {
    /// Adds `update` to `hidden`, and applies layer normalisation to each row.
    pub(super) fn add_and_normalize(hidden: &mut [f32], update: &[f32], gain: &[f32], bias: &[f32], epsilon: f32) {
        let width = gain.len();
        for (row, update) in hidden.chunks_exact_mut(width).zip(update.chunks_exact(width)) {
            for (value, update) in row.iter_mut().zip(update) {
                *value += update;
            }
            let mean = fold_lanes(row, |sum, value| sum + value).iter().sum::<f32>() / width as f32;
            let squares = fold_lanes(row, |sum, value| sum + (value - mean) * (value - mean));
            let scale = (squares.iter().sum::<f32>() / width as f32 + epsilon).sqrt().recip();
            for ((value, &gain), &bias) in row.iter_mut().zip(gain).zip(bias) {
                *value = mul_add::<FMA>((*value - mean) * scale, gain, bias);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp2_is_close_with_and_without_fused_instructions() {
        for x in (0..5000).map(|step| step as f32 * -0.01) {
            for found in [exp2::<true>(x), exp2::<false>(x)] {
                assert!((found / x.exp2() - 1.0).abs() < 1e-5, "2^{x} is not {found}");
            }
        }
    }

    #[test]
    fn silu_follows_the_logistic_function() {
        let inputs = [-1e9, -20.0, -1.0, 0.0, 0.5, 3.0, 1e9];
        let mut values = inputs;
        silu(&mut values);
        assert!(
            inputs.iter().zip(values).all(|(x, found)| (x / (1.0 + (-x).exp()) - found).abs() < 1e-5),
            "{values:?}"
        );
    }

    #[test]
    fn gelu_follows_the_normal_distribution() {
        let mut values = [-1e9, -3.0, -1.0, 0.0, 0.5, 2.0, 1e9];
        gelu(&mut values);
        let expected = [0.0, -0.004_049_7, -0.158_655_3, 0.0, 0.345_731_2, 1.954_499_7, 1e9];
        assert!(values.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-5), "{values:?}");
    }
}
