//! Low-rank adapters, against figures from transformers 5.27 in fp32 with the same products added to its weights.

use safetensors::Dtype;
use safetensors::tensor::TensorView;

use super::*;

/// A safetensors file of matrices with these names and shapes, filled with a fixed pattern.
fn adapter_of(tensors: &[(String, [usize; 2])]) -> &'static [u8] {
    let value = |index: usize| half::f16::from_f32(((index * 7 % 17) as f32 - 8.0) / 32.0).to_le_bytes();
    let bytes: Vec<_> = (0..1 << 13).flat_map(value).collect();
    let view = |[rows, width]: [usize; 2]| TensorView::new(Dtype::F16, vec![rows, width], &bytes[..rows * width * 2]);
    safetensors::serialize(tensors.iter().map(|(name, shape)| (name, view(*shape).unwrap())), None).unwrap().leak()
}

/// Factors of rank 2 for modules with these outputs and inputs, and a head.
fn adapter(modules: &[(&str, usize, usize)]) -> &'static [u8] {
    let factors = modules.iter().flat_map(|&(module, outputs, inputs)| {
        [(format!("{module}.weight.a"), [2, inputs]), (format!("{module}.weight.b"), [outputs, 2])]
    });
    adapter_of(&factors.chain([("head.weight".into(), [3, 384])]).collect::<Vec<_>>())
}

fn assert_means(tuned: &Tuned, reference: [[f32; 8]; 2], tolerance: f32) {
    let (opening, separator) = tuned.marks();
    let ids = [&[opening], &tuned.tokens(&long_text()).unwrap()[..198], &[separator]].concat();
    let long = Sequence::new(ids, vec![1..13, 150..199]);
    let short = Sequence::new(vec![opening, separator], vec![0..2, 1..1]);
    let pooled = tuned.pool(&[short, Sequence::default(), long.clone()]).unwrap();
    for (mean, start) in pooled[2].iter().zip(reference) {
        assert!(deviation(mean, &start) < tolerance, "{:?} is not {start:?}", &mean[..8]);
    }
    assert_eq!(pooled.iter().map(Vec::len).collect::<Vec<_>>(), [2, 0, 2]);
    assert_eq!(pooled[0][1], [0.0; 384]);
    assert_eq!(tuned.pool(&[long]).unwrap(), pooled[2..]);
}

#[test]
fn bert_takes_an_adapter() {
    let modules = [("encoder.layer.4.attention.self.value", 384, 384), ("encoder.layer.5.output.dense", 384, 1536)];
    let tuned = load_tuned(DEFAULT_MODEL, adapter(&modules), &|_| {}).unwrap();
    assert!(Arc::ptr_eq(&tuned, &load_tuned(DEFAULT_MODEL, adapter(&modules), &|_| {}).unwrap()));
    assert_eq!(tuned.marks(), (101, 102));
    assert_eq!(tuned.tokens(&"tea ".repeat(300)).unwrap().len(), 256);
    let reference =
        [[0.20, -0.09, -0.18, 0.10, 0.04, 0.03, -0.26, -0.18], [0.15, -0.06, -0.21, 0.15, 0.06, 0.02, -0.26, -0.14]];
    assert_means(&tuned, reference, 0.025);
    let plain =
        [[0.14, -0.04, 0.02, 0.00, 0.06, -0.02, -0.16, -0.13], [0.08, 0.03, -0.04, 0.06, 0.04, -0.02, -0.14, -0.08]];
    assert_means(&load_tuned(DEFAULT_MODEL, adapter(&[]), &|_| {}).unwrap(), plain, 0.025);
}

#[test]
fn modernbert_takes_an_adapter() {
    let modules = [("layers.9.mlp.Wi", 3072, 384), ("layers.11.attn.Wqkv", 1152, 384), ("layers.11.mlp.Wo", 384, 1536)];
    let tuned = load_tuned(GRANITE, adapter(&modules), &|_| {}).unwrap();
    assert_eq!(tuned.marks(), (179_934, 179_938));
    let reference =
        [[-0.02, 1.31, -2.57, 1.96, 4.70, 1.29, 4.85, -0.38], [-0.01, 0.57, -1.24, 1.62, 3.18, 2.18, 4.35, -0.76]];
    // Without the adapter, the figures would be off by 0.7 or more.
    assert_means(&tuned, reference, 0.25);
}

#[test]
fn what_does_not_fit_is_an_error() {
    let factor = |side: &str, shape| (format!("encoder.layer.5.output.dense.weight.{side}"), shape);
    for (adapter, cause) in [
        (&b"not tensors"[..], "safetensors"),
        (adapter(&[("layers.9.mlp.Wi", 3072, 384)]), "layers.9.mlp.Wi"),
        (adapter_of(&[factor("a", [2, 1536])]), "weight.b"),
        (adapter_of(&[factor("a", [2, 1536]), factor("b", [384, 3])]), "shape"),
        (adapter_of(&[factor("a", [0, 1536]), factor("b", [384, 0])]), "shape"),
    ] {
        let error = load_tuned(DEFAULT_MODEL, adapter, &|_| {}).err().unwrap();
        assert!(matches!(&error, Error::Model { problem, .. } if problem.contains(cause)), "{error}");
    }
    let tuned = load_tuned(DEFAULT_MODEL, adapter(&[]), &|_| {}).unwrap();
    for (ids, ranges) in [(vec![101, 102], vec![0..1, 1..3]), (vec![101; 513], vec![]), (vec![u32::MAX], vec![])] {
        assert!(tuned.pool(&[Sequence::new(ids, ranges)]).is_err());
    }
    assert!(tuned.pool(&[Sequence { ids: vec![101], ranges: vec![], roles: vec![0] }]).is_err());
    assert!(tuned.pool(&[]).unwrap().is_empty());
    assert_eq!(tuned.pool(&[Sequence::default()]).unwrap().len(), 1);
}
