//! The engines, with real models.

use std::fs;
use std::path::Path;

use super::*;

mod adapters;
mod download;
mod modern;

pub(super) const GRANITE: &str = "granite-embedding-97m-multilingual-r2";
pub(super) const GRANITE_ENGLISH: &str = "granite-embedding-small-english-r2";

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// 240 texts from a word to beyond the limit: prose, code, numbers and four scripts.
pub(super) fn varied_texts() -> Vec<String> {
    let sentences = [
        "How do I keep a rain barrel from cracking in winter?",
        "Drain it, take the hose off, and store it upside down.",
        "My sister moved to Lisbon in March 2021, and she still misses the snow.",
        "fn main() { let total: u32 = (1..=10).sum(); println!(\"{total}\"); }",
        "SELECT name, COUNT(*) FROM orders WHERE paid_at IS NULL GROUP BY 1;",
        "error[E0502]: cannot borrow `items` as mutable at src/cart/mod.rs:41:9",
        "Fold the egg whites in gently, then bake for 25 minutes at 180 °C.",
        "The invoice came to $1,284.50, which is 12% more than we agreed.",
        "thanks!! that worked 🎉🎉",
        "비밀번호는 어디에서 바꿀 수 있나요?",
        "我下个星期要去上海出差，请帮我订一家酒店。",
        "Können Sie mir den kürzesten Weg zum Bahnhof erklären?",
        "Вчера мы долго гуляли по набережной.",
        "## Plan\n\n- book the venue\n- send invitations\n\t- ask about allergies",
        "See https://example.org/docs?page=2#limits, or commit 9fceb02d0ae598e9.",
        "A dull ache behind the kneecap after running often comes from weak hips.",
        "The treaty ended the war, but left the question of the border open.",
        "I'd rather not talk about work today; tell me something about octopuses.",
        "Let f(x) = x² − 3x + 2. Then f has roots at 1 and 2.",
        "Our cat Miso refuses dry food unless it has been soaked first.",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    let mut texts: Vec<String> =
        ["", " \n", "?", "ok", "[SEP] [MASK]", "\0\u{feff}"].into_iter().chain(sentences).map(Into::into).collect();
    texts.extend(sentences.map(|sentence| sentence.split(' ').take(3).collect::<Vec<_>>().join(" ")));
    while texts.len() < 240 {
        let count = if texts.len().is_multiple_of(20) { 20 } else { random.usize(2..6) };
        texts.push((0..count).map(|_| sentences[random.usize(..sentences.len())]).collect::<Vec<_>>().join(" "));
    }
    texts
}

/// About 300 tokens, which is more than twice ModernBERT's local window.
fn long_text() -> String {
    let days = (1..25).map(|day| format!("On day {day} we walked {} miles to the next village.", day * 7 % 23));
    days.collect::<Vec<_>>().join(" ")
}

/// The root mean square of the differences between a vector's first figures and `start`.
fn deviation(vector: &[f32], start: &[f32]) -> f32 {
    (vector.iter().zip(start).map(|(a, b)| (a - b).powi(2)).sum::<f32>() / start.len() as f32).sqrt()
}

fn embed_all(embedder: &dyn Embedder, texts: &[String]) -> Vec<Vec<f32>> {
    embedder.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>(), Purpose::Passage).unwrap()
}

fn assert_parity(label: &str, ours: &[Vec<f32>], reference: &[Vec<f32>]) {
    assert_eq!(ours.len(), reference.len());
    let cosines: Vec<_> = ours.iter().zip(reference).map(|(a, b)| cosine(a, b)).collect();
    let mean = cosines.iter().sum::<f32>() / cosines.len() as f32;
    let least = cosines.iter().copied().fold(1.0, f32::min);
    eprintln!("{label}: mean cosine {mean:.4}, least {least:.4}, over {} texts", cosines.len());
    assert!(mean >= 0.995 && least >= 0.98);
}

/// The folder of a registry model, with the wanted files downloaded if need be.
fn fetch_files(name: &str, wanted: impl Fn(&str) -> bool) -> PathBuf {
    let Origin::Hub(mut remote) = Model::resolve(name).unwrap().origin else { panic!("{name} is not in the registry") };
    remote.files.retain(|file| wanted(&file.path));
    Hub::from_env().fetch(name, &remote, &Cache::from_env().downloads(&remote), &|_| {}).unwrap()
}

fn downloaded(name: &str) -> PathBuf {
    fetch_files(name, |_| true)
}

pub(super) fn downloaded_file(name: &str, file: &str) -> PathBuf {
    fetch_files(name, |path| path == file).join(file)
}

fn with_kernel(name: &str, kernel: Kernel) -> Bert {
    let mut model = Model::resolve(name).unwrap();
    // As the reference gives them.
    model.usage.centre.clear();
    Bert::load(&model, &downloaded(name), None, &Cache::from_env().prepared(&model.name), kernel).unwrap()
}

fn copy_of(name: &str, files: &[&str]) -> tempfile::TempDir {
    let (source, folder) = (downloaded(name), tempfile::tempdir().unwrap());
    for file in files {
        fs::copy(source.join(file), folder.path().join(Path::new(file).file_name().unwrap())).unwrap();
    }
    folder
}

fn load_folder(folder: &Path, cache: &Cache) -> Result<Arc<dyn Embedder>> {
    start_engine(&Model::resolve(folder.to_str().unwrap())?, cache, &Hub::from_env(), &|_| {})
}

#[test]
fn names_resolve_without_the_network() {
    assert_eq!(canonical_name("ALL-minilm-l6-v2").unwrap(), DEFAULT_MODEL);
    assert_eq!(canonical_name(MULTILINGUAL_MODEL).unwrap(), MULTILINGUAL_MODEL);
    let e5 = Model::resolve("e5-small-v2").unwrap();
    assert_eq!(e5.usage.prefixed("why", Purpose::Query), "query: why");
    assert!(matches!(canonical_name("./no/such"), Err(Error::Invalid(message)) if message.contains("e5-small-v2")));
    assert!(!is_cached("./no/such"));
}

#[test]
fn finds_by_meaning_and_is_shared() {
    let embedder = load_embedder("all-MiniLM-L6-v2").unwrap();
    assert!(Arc::ptr_eq(&embedder, &load_embedder(embedder.name()).unwrap()));
    assert!(is_cached(DEFAULT_MODEL));
    verify(DEFAULT_MODEL).unwrap();
    let query = &embedder.embed(&["a doctor for my teeth"], Purpose::Query).unwrap()[0];
    let passages = embedder.embed(&["The train was late.", "I need a dentist."], Purpose::Passage).unwrap();
    assert_eq!(query.len(), embedder.dimensions());
    assert!((cosine(query, query) - 1.0).abs() < 1e-5);
    assert!(cosine(query, &passages[1]) > cosine(query, &passages[0]) + 0.4);
    assert!(embedder.embed(&[], Purpose::Passage).unwrap().is_empty());
}

#[test]
fn a_vector_does_not_depend_on_its_batch() {
    let texts = &varied_texts()[..64];
    for kernel in Kernel::available() {
        let embedder = with_kernel(DEFAULT_MODEL, kernel);
        for (text, together) in texts.iter().zip(embed_all(&embedder, texts)).step_by(4) {
            assert_eq!(embedder.embed(&[text], Purpose::Passage).unwrap(), [together], "{text}");
        }
    }
}

#[test]
fn reads_256_tokens_and_no_more() {
    let texts =
        [(253, "cat"), (253, "dog"), (254, "cat"), (5000, "dog")].map(|(count, last)| "a ".repeat(count) + last);
    let vectors = embed_all(&*load_embedder(DEFAULT_MODEL).unwrap(), &texts);
    assert_ne!(vectors[0], vectors[1]);
    assert_eq!(vectors[2], vectors[3]);
}

#[test]
fn a_folder_is_only_read_and_its_prepared_files_mend_themselves() {
    let folder = copy_of(DEFAULT_MODEL, &["config.json", "tokenizer.json", "model.safetensors"]);
    let scratch = tempfile::tempdir().unwrap();
    let cache = Cache { root: scratch.path().join("cache") };
    let text = ["Where did I park?".to_owned()];
    let expected = embed_all(&*load_embedder(DEFAULT_MODEL).unwrap(), &text);
    let vector = |cache: &Cache| embed_all(&*load_folder(folder.path(), cache).unwrap(), &text);
    assert_eq!(vector(&cache), expected);

    let model = Model::resolve(folder.path().to_str().unwrap()).unwrap();
    let prepared: Vec<_> =
        fs::read_dir(cache.prepared(&model.name)).unwrap().map(|file| file.unwrap().path()).collect();
    let read_all = || prepared.iter().map(|path| fs::read(path).unwrap()).collect::<Vec<_>>();
    let whole = read_all();
    let damages: [fn(&mut Vec<u8>); 3] = [|bytes| bytes.truncate(5000), |bytes| bytes[5000] ^= 1, Vec::clear];
    for damage in damages {
        for (path, mut bytes) in prepared.iter().zip(whole.clone()) {
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(vector(&cache), expected);
        assert!(read_all() == whole);
    }
    let unwritable = Cache { root: prepared[0].join("below-a-file") };
    assert_eq!(vector(&unwritable), expected);

    cache.evict(&model).unwrap();
    assert!(!prepared[0].exists());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

#[test]
fn a_folder_sets_its_usage_and_its_faults_are_named() {
    let folder = copy_of(DEFAULT_MODEL, &["config.json", "tokenizer.json", "model.safetensors"]);
    let (path, scratch) = (folder.path(), tempfile::tempdir().unwrap());
    let cache = Cache { root: scratch.path().into() };
    fs::create_dir(path.join("1_Pooling")).unwrap();
    let settings = [
        ("1_Pooling/config.json", r#"{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}"#),
        ("sentence_bert_config.json", r#"{"max_seq_length": 9999}"#),
        ("config_sentence_transformers.json", r#"{"prompts": {"query": "q: "}}"#),
        ("modules.json", "[]"),
    ];
    settings.iter().for_each(|(file, text)| fs::write(path.join(file), text).unwrap());
    let embedder = load_folder(path, &cache).unwrap();
    let first_token = embed_all(&*embedder, &["q: tea".into(), "tea ".repeat(600)]);
    assert_eq!(embedder.embed(&["tea"], Purpose::Query).unwrap(), first_token[..1]);
    assert_ne!(embed_all(&*load_embedder(DEFAULT_MODEL).unwrap(), &["q: tea".into()]), first_token[..1]);
    drop(embedder);

    let config = fs::read_to_string(path.join("config.json")).unwrap();
    for (file, text, cause) in [
        ("config.json", &*config.replace("\"bert\"", "\"mpnet\""), "mpnet"),
        ("config.json", &config.replace("1536", "1024"), "shape"),
        ("config.json", &config.replace("heads\": 12", "heads\": 0"), "layer sizes"),
        ("config.json", "{", "not valid JSON"),
        ("tokenizer.json", "{}", "tokenizer.json"),
        ("model.safetensors", "a pointer to a large file", "safetensors file"),
        ("sentence_bert_config.json", r#"{"max_seq_length": 1}"#, "no room"),
        ("1_Pooling/config.json", r#"{"pooling_mode": "max"}"#, "pools by max"),
        ("modules.json", r#"[{"type": "models.Dense"}]"#, "Dense"),
    ] {
        fs::rename(path.join(file), path.join("aside")).unwrap();
        fs::write(path.join(file), text).unwrap();
        let error = load_folder(path, &cache).err().unwrap();
        assert!(matches!(&error, Error::Model { problem, .. } if problem.contains(cause)), "{error}");
        fs::rename(path.join("aside"), path.join(file)).unwrap();
    }
}

#[test]
fn the_kernels_agree() {
    let texts = &varied_texts()[..60];
    let portable = embed_all(&with_kernel(DEFAULT_MODEL, Kernel::Gemm), texts);
    for kernel in Kernel::available() {
        assert_parity(kernel.name(), &embed_all(&with_kernel(DEFAULT_MODEL, kernel), texts), &portable);
    }
}

#[cfg(feature = "fastembed")]
mod with_fastembed {
    use std::io::Write;

    use super::*;

    const FP32: &str = "fastembed:Xenova/all-MiniLM-L6-v2";

    fn has_runtime() -> bool {
        let found = cache::env_path("ORT_DYLIB_PATH").is_some();
        if !found {
            // Written past the test harness, which hides what a passing test prints.
            writeln!(std::io::stderr(), "left out a test of ONNX Runtime: ORT_DYLIB_PATH is not set").unwrap();
        }
        found
    }

    #[test]
    fn catalogue_names_are_canonical() {
        assert_eq!(canonical_name("fastembed:bgesmallenv15").unwrap(), "fastembed:BGESmallENV15");
        assert_eq!(canonical_name("fastembed:Xenova/all-MiniLM-L12-v2").unwrap(), "fastembed:AllMiniLML12V2");
        assert_eq!(canonical_name("fastembed:all-MiniLM-L6-v2").unwrap(), FP32);
        assert!(matches!(canonical_name("fastembed:x"), Err(Error::Invalid(message)) if message.contains("BGEM3")));
    }

    /// A process loads the library once, so the test runs itself again in one that cannot find it.
    #[test]
    fn a_missing_runtime_is_an_error() {
        let absent = Path::new("no-such-folder/onnxruntime");
        if cache::env_path("ORT_DYLIB_PATH").as_deref() == Some(absent) {
            for _attempt in 0..2 {
                let error = load_embedder(FP32).err().unwrap();
                assert!(matches!(&error, Error::Model { advice, .. } if advice.contains("ORT_DYLIB_PATH")), "{error}");
            }
            return;
        }
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        let output = command.arg("a_missing_runtime_is_an_error").env("ORT_DYLIB_PATH", absent).output().unwrap();
        assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains(" 1 passed"), "{output:?}");
    }

    #[test]
    fn the_built_in_engine_agrees_with_fp32() {
        if has_runtime() {
            let texts = varied_texts();
            let reference = embed_all(&*load_embedder(FP32).unwrap(), &texts);
            for kernel in Kernel::available() {
                assert_parity(kernel.name(), &embed_all(&with_kernel(DEFAULT_MODEL, kernel), &texts), &reference);
            }
        }
    }

    #[test]
    fn an_int8_graph_runs_from_a_folder_or_the_catalogue_whatever_the_batch() {
        if has_runtime() {
            let files = ["config.json", "tokenizer.json", "onnx/model_quantized.onnx"];
            let folder = copy_of(&format!("{FP32}:int8"), &files);
            let texts = &varied_texts()[..12];
            let together = embed_all(&*load_embedder(folder.path().to_str().unwrap()).unwrap(), texts);
            let listed = load_embedder("fastembed:AllMiniLML6V2Q").unwrap();
            assert_eq!(listed.dimensions(), 384);
            assert_eq!(embed_all(&*listed, &texts[7..8]), together[7..8]);
            verify(listed.name()).unwrap();
        }
    }
}

#[test]
fn a_word_resembles_its_synonym_more_than_an_unrelated_word() {
    for (model, word, texts) in [
        ("all-MiniLM-L6-v2", "dog", ["I walked the dog.", "We adopted a puppy.", "Invoices fall due monthly.", ""]),
        (GRANITE, "医生", ["我去看了医生", "I saw a doctor", "火车晚点了", ""]),
    ] {
        let embedder = crate::load_embedder(model).unwrap();
        let [found, again] = [(); 2].map(|()| embedder.resemblances(&[word], &texts).unwrap().concat());
        assert_eq!(found, again, "from the words that it has kept");
        assert!(found[0] == 1.0 && found[1] > found[2] && found[3] == 0.0, "{model}: {found:?}");
    }
}
