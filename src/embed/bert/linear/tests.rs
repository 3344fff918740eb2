//! Each kernel against plain arithmetic.

use std::time::Instant;

use super::*;

fn prepared(kernel: Kernel, weights: &[f32], bias: &[f32]) -> Prepared {
    let make = |writer: &mut Writer| {
        Linear::prepare(kernel, weights, bias, writer);
        Ok(())
    };
    Prepared::open(&tempfile::tempdir().unwrap().path().join("weights"), &[], "", make).unwrap()
}

/// The sums must be exactly those of the levels, also where inputs and weights are parallel, which is the worst case.
#[test]
fn each_kernel_agrees_with_a_plain_product() {
    let (mut random, mut kernels) = (fastrand::Rng::with_seed(2), Vec::from_iter(Kernel::available()));
    #[cfg(target_arch = "x86_64")]
    kernels.push(Kernel::EmulatedVnni);
    for (kernel, (inputs, outputs)) in
        kernels.iter().flat_map(|&kernel| [(16, 16), (80, 80), (1536, 32)].map(|shape| (kernel, shape)))
    {
        let shapes: [fn(usize, f32) -> f32; 6] = [
            |_, noise| noise,
            |_, _| 1.0,
            |_, _| -1.0,
            |at, _| f32::from(at % 64 < 2),
            |at, noise| if at == 5 { -9.0 } else { noise },
            |_, _| 0.0,
        ];
        let weights: Vec<f32> =
            (0..inputs * outputs).map(|at| shapes[at / inputs % 6](at % inputs, random.f32() - 0.5)).collect();
        let bias: Vec<f32> = (0..outputs).map(|output| output as f32).collect();
        let (file, layer, mut scratch) =
            (prepared(kernel, &weights, &bias), Linear::new(kernel, 0), Scratch::default());
        let (values, scales): (&[i8], &[f32]) = (file.section(0), file.section(1));
        for rows in 1..=14 {
            let (input, mut output) = (&weights[..rows * inputs], vec![f32::NAN; rows * outputs]);
            layer.apply(&file, input, &mut output, &mut scratch);
            let Levels { quads, zeros, steps } = &scratch.levels;
            let level = |row: usize, at: usize| {
                i32::from(bytemuck::cast_slice::<_, u8>(quads)[row * inputs + at]) - i32::from(zeros[row])
            };
            for (at, value) in input.iter().enumerate() {
                let (row, step) = (at / inputs, steps[at / inputs]);
                assert!((level(row, at % inputs) as f32 * step - value).abs() <= 0.501 * step && step < 0.1);
            }
            for (index, found) in output.iter().enumerate() {
                let (row, column) = (index / outputs, index % outputs);
                let product = |at| level(row, at) * i32::from(values[kernel.position(at, column, inputs, outputs)]);
                let expected =
                    (0..inputs).map(product).sum::<i32>() as f32 * steps[row] * scales[column] + bias[column];
                assert!((found - expected).abs() < 1e-3, "{kernel:?}: {found} is not {expected}");
            }
        }
    }
}

#[test]
#[ignore = "a measurement"]
fn measure_the_kernels() {
    for (kernel, (inputs, outputs)) in
        Kernel::available().flat_map(|kernel| [(384, 1536), (1536, 384)].map(|shape| (kernel, shape)))
    {
        let weights: Vec<f32> = (0..inputs * outputs).map(|_| fastrand::f32() - 0.5).collect();
        let (file, layer) = (prepared(kernel, &weights, &vec![0.0; outputs]), Linear::new(kernel, 0));
        let (input, mut output, mut scratch) = (&weights[..96 * inputs], vec![0.0; 96 * outputs], Scratch::default());
        let time = |_| {
            let start = Instant::now();
            layer.apply(&file, input, &mut output, &mut scratch);
            start.elapsed()
        };
        let seconds = (0..200).map(time).min().unwrap().as_secs_f64();
        println!(
            "{} {inputs} to {outputs}: {:.0} GOPS on one core",
            kernel.name(),
            (2 * 96 * weights.len()) as f64 / seconds / 1e9
        );
    }
}
