//! ModernBERT, against figures from transformers 5.27 in fp32.

use super::*;

#[test]
fn agrees_with_the_reference_within_the_local_window_and_beyond() {
    let texts = [
        "How do I keep a rain barrel from cracking in winter?".into(),
        "비밀번호는 어디에서 바꿀 수 있나요? 请帮我订一家酒店。".into(),
        long_text(),
    ];
    let multilingual = [
        [-0.042, -0.007, 0.010, 0.001, -0.018, 0.070, 0.020, -0.008, 0.002, 0.018, -0.022, -0.048],
        [-0.053, -0.034, 0.023, -0.032, 0.008, -0.021, 0.012, 0.034, -0.018, -0.007, 0.039, 0.020],
        [0.009, 0.004, 0.003, 0.013, 0.016, 0.000, 0.100, -0.001, -0.017, 0.006, -0.019, -0.006],
    ];
    let english = [
        [0.037, 0.020, -0.029, 0.028, 0.024, -0.063, 0.027, 0.018, -0.006, -0.050, -0.006, -0.040],
        [0.083, 0.038, -0.043, 0.042, 0.027, -0.079, -0.023, 0.021, -0.007, -0.047, 0.060, 0.023],
        [0.009, -0.061, -0.004, 0.025, 0.044, -0.025, 0.023, 0.007, 0.050, -0.072, 0.006, -0.005],
    ];
    for (model, reference) in [(GRANITE, multilingual), (GRANITE_ENGLISH, english)] {
        for kernel in Kernel::available() {
            let embedder = with_kernel(model, kernel);
            for ((text, vector), start) in texts.iter().zip(embed_all(&embedder, &texts)).zip(reference) {
                // With no window, the long text's figures would be off by 0.008.
                let error = deviation(&vector, &start);
                assert!(error < 0.0045, "{model} on {kernel:?} is off by {error}: {text}");
                assert_eq!(embedder.embed(&[text], Purpose::Query).unwrap(), [vector], "alone: {text}");
            }
        }
    }
}

#[test]
fn runs_from_a_folder_whose_faults_are_named() {
    let folder = copy_of(GRANITE_ENGLISH, &["config.json", "tokenizer.json", "model.safetensors"]);
    let (path, scratch) = (folder.path(), tempfile::tempdir().unwrap());
    let (cache, text) = (Cache { root: scratch.path().into() }, ["Where did I park?".to_owned()]);
    fs::write(path.join("model.onnx"), "not the first choice").unwrap();
    let expected = embed_all(&*load_embedder(GRANITE_ENGLISH).unwrap(), &text);
    assert_eq!(embed_all(&*load_folder(path, &cache).unwrap(), &text), expected);

    let config = folder::read_json(path, "config.json").unwrap();
    for (key, value, cause) in [
        ("intermediate_size", u64::MAX - 15, "shape"),
        ("num_hidden_layers", u64::MAX, "layers.12"),
        ("num_hidden_layers", 0, "layer sizes"),
        ("local_rope_theta", 0, "rope_theta"),
    ] {
        let mut config = config.clone();
        config[key] = value.into();
        fs::write(path.join("config.json"), config.to_string()).unwrap();
        let error = load_folder(path, &cache).err().unwrap();
        assert!(matches!(&error, Error::Model { problem, .. } if problem.contains(cause)), "{error}");
    }
}

#[test]
fn unrelated_texts_lie_far_apart_in_each_language() {
    let embedder = load_embedder(MULTILINGUAL_MODEL).unwrap();
    for texts in [
        ["My sister keeps bees.", "She has two hives behind the house.", "The tax return is due in May."],
        ["우리 언니는 벌을 키워.", "집 뒤에 벌통이 두 개 있어.", "세금 신고는 오월까지야."],
        ["我姐姐养蜜蜂。", "屋后有两个蜂箱。", "五月之前要报税。"],
    ] {
        let vectors = embedder.embed(&texts, Purpose::Passage).unwrap();
        let [related, unrelated] =
            [1, 2].map(|at| vectors[0].iter().zip(&vectors[at]).map(|(a, b)| a * b).sum::<f32>());
        assert!(unrelated.abs() < 0.25 && related > unrelated + 0.1, "{texts:?}: {related} and {unrelated}");
    }
}
