//! Text to token ids: the tokenizers crate's pipeline, around a mapped vocabulary where there can be one.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokenizers::{
    AddedToken, DecoderWrapper, Model, NormalizerWrapper, PostProcessor, PostProcessorWrapper, PreTokenizerWrapper,
    Token, TokenizerImpl, TruncationParams,
};

use super::merges::BytePairs;
use super::prepared::{Prepared, Writer};
use super::vocabulary::Vocabulary;

type Pipeline<M> = TokenizerImpl<M, NormalizerWrapper, PreTokenizerWrapper, PostProcessorWrapper, DecoderWrapper>;
type Encode = dyn Fn(&str, bool) -> tokenizers::Result<Vec<u32>> + Send + Sync;

type Cut = dyn Fn(&str) -> tokenizers::Result<Vec<Token>> + Send + Sync;

pub(super) struct Tokenizer {
    encode: Box<Encode>,
    /// The vocabulary alone, without the stages around it.
    cut: Box<Cut>,
    /// What the vocabulary has before a word's first letter, where a text has a space.
    word_start: &'static str,
}

/// The parts of `tokenizer.json` besides its vocabulary, which are the first section of the prepared file.
#[derive(Serialize, Deserialize)]
struct Stages {
    #[serde(default)]
    added_tokens: Vec<AddedToken>,
    normalizer: Option<Value>,
    pre_tokenizer: Option<Value>,
    post_processor: Option<Value>,
    #[serde(default, skip_serializing)]
    model: UnigramSettings,
}

/// What the crate does not tell of a model that it has loaded.
#[derive(Default, Deserialize)]
struct UnigramSettings {
    unk_id: Option<u32>,
}

impl Tokenizer {
    pub fn load(folder: &Path, prepared: &Path, max_tokens: usize) -> Result<Self, String> {
        let source = folder.join("tokenizer.json");
        let unusable = |error| format!("tokenizer.json cannot be used ({error})");
        let file = Prepared::open(&prepared.join("vocabulary"), &[&source], "", |writer| {
            prepare(&source, writer).map_err(unusable)
        })?;
        Self::assemble(&source, file, max_tokens).map_err(unusable)
    }

    fn assemble(source: &Path, file: Prepared, max_tokens: usize) -> tokenizers::Result<Self> {
        let stages: Stages = serde_json::from_slice(file.section(0))?;
        let Some(vocabulary) = Vocabulary::new(file) else { return Self::parse(source, max_tokens) };
        let mut pipeline = Pipeline::new(vocabulary);
        pipeline.with_normalizer(stages.normalizer.map(NormalizerWrapper::deserialize).transpose()?)?;
        pipeline.with_pre_tokenizer(stages.pre_tokenizer.map(PreTokenizerWrapper::deserialize).transpose()?);
        pipeline.with_post_processor(stages.post_processor.map(PostProcessorWrapper::deserialize).transpose()?);
        pipeline.add_tokens(stages.added_tokens)?;
        Self::limit(pipeline, max_tokens)
    }

    /// Leaves everything to the crate.
    fn parse(source: &Path, max_tokens: usize) -> tokenizers::Result<Self> {
        Self::limit(tokenizers::Tokenizer::from_file(source)?.into_inner(), max_tokens)
    }

    /// Overrides the padding and the limit that the file may ask for.
    fn limit<M: Model + Send + Sync + 'static>(
        mut pipeline: Pipeline<M>,
        max_tokens: usize,
    ) -> tokenizers::Result<Self> {
        if max_tokens <= pipeline.get_post_processor().map_or(0, |processor| processor.added_tokens(false)) {
            return Err(format!("a limit of {max_tokens} tokens leaves no room for text").into());
        }
        let truncation = TruncationParams { max_length: max_tokens, ..TruncationParams::default() };
        pipeline.with_padding(None).with_truncation(Some(truncation))?;
        let word_start = ["Ġ", "▁"].into_iter().find(|mark| pipeline.token_to_id(&format!("{mark}a")).is_some());
        let pipeline = Arc::new(pipeline);
        let whole = Arc::clone(&pipeline);
        Ok(Self {
            encode: Box::new(move |text, marked| Ok(whole.encode_fast(text, marked)?.get_ids().to_vec())),
            cut: Box::new(move |word| pipeline.get_model().tokenize(word)),
            word_start: word_start.unwrap_or_default(),
        })
    }

    /// With `marked`, the model's special tokens surround the text.
    pub fn encode(&self, text: &str, marked: bool) -> Result<Vec<u32>, String> {
        (self.encode)(text, marked).map_err(|error| format!("its tokenizer failed ({error})"))
    }

    /// The tokens of a run of letters and digits, in lower case, or none if it cannot be cut.
    pub fn word(&self, word: &str) -> Vec<u32> {
        if !word.is_ascii() {
            return (self.encode)(&word.to_lowercase(), false).unwrap_or_default();
        }
        // The stages would leave such a word as it is, and take many times as long as the vocabulary.
        let mut spelled = [self.word_start, word].concat();
        spelled.make_ascii_lowercase();
        let tokens = (self.cut)(&spelled).ok().filter(|_| !word.is_empty());
        tokens.into_iter().flatten().map(|token| token.id).collect()
    }
}

fn prepare(source: &Path, writer: &mut Writer) -> tokenizers::Result<()> {
    let json = fs::read(source)?;
    let stages: Stages = serde_json::from_slice(&json)?;
    writer.push(&serde_json::to_vec(&stages)?);
    if let Some(model) = BytePairs::read(&json) {
        return Vocabulary::prepare_byte_pairs(model, writer);
    }
    Vocabulary::prepare(tokenizers::Tokenizer::from_bytes(&json)?.get_model(), stages.model.unk_id, writer);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::embed::DEFAULT_MODEL;
    use crate::embed::tests::{GRANITE, GRANITE_ENGLISH, downloaded_file, varied_texts};

    #[test]
    fn a_mapped_vocabulary_gives_the_ids_of_the_crate() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut texts = varied_texts();
        texts.extend(["x".repeat(100), "x".repeat(101), "a<mask> <s><unk>𓀀𓀁[UNK]##ing ▁ ##".into()]);
        let awkward = [
            "I'LL say they'Re McDonald's—don’t   you\t\r\n\r\n  think?  1234567.890 ",
            "a<|return|><|startoftext|> <|reserved_200020|>x<|reserved_200021|> [unused3]  [MASK]|||IP_ADDRESS|||",
            "ㅋㅋㅋㅋㅋ 아버지가방에들어가신다ㅠㅠ 뷁똠얌꿍 \u{1112}\u{1161}\u{11ab}글 3시30분에iPhone을",
            "他說：「𠮷野家の囍」……１２３，ＡＢＣ\u{3000}哈哈哈哈哈哈哈用Rust写的",
            "e\u{301}\u{301} 👩\u{200d}👩\u{200d}👧 🇰🇷\u{fe0f}\u{a0}\u{fffd}",
        ];
        texts.extend(awkward.map(String::from));
        texts.extend(["=", " ", "ab", "하", "的是"].map(|unit| unit.repeat(5001)));
        let scripts =
            ['a'..'{', 'a'..'{', '\0'..'\u{800}', '가'..'힣', '一'..'龥', '\u{2000}'..'\u{3100}', '\0'..char::MAX];
        for _ in 0..3000 {
            let mut run = || {
                let script = &scripts[random.usize(..scripts.len())];
                (0..random.usize(..9)).map(|_| random.char(script.clone())).collect::<String>()
            };
            texts.push(format!("{}{} {}", run(), run(), run()));
        }
        for model in [DEFAULT_MODEL, "paraphrase-multilingual-MiniLM-L12-v2", GRANITE, GRANITE_ENGLISH] {
            let (source, scratch) = (downloaded_file(model, "tokenizer.json"), tempfile::tempdir().unwrap());
            let mapped = Tokenizer::load(source.parent().unwrap(), scratch.path(), 256).unwrap();
            let parsed = Tokenizer::parse(&source, 256).unwrap();
            for text in &texts {
                assert_eq!(mapped.encode(text, true), parsed.encode(text, true), "{model}: {text:?}");
            }
            let file = Prepared::open(&scratch.path().join("vocabulary"), &[&source], "", |_| Err("not kept".into()));
            assert!(Vocabulary::new(file.unwrap()).is_some());
        }
    }

    #[test]
    fn older_merges_are_read_and_a_broken_one_is_named() {
        let encode = |merges: &str| {
            let folder = tempfile::tempdir().unwrap();
            let vocabulary = r#""vocab": {"a": 0, "b": 1, "ab": 2, "ba": 3}"#;
            let json = format!(r#"{{"model": {{"type": "BPE", {vocabulary}, "merges": {merges}}}}}"#);
            fs::write(folder.path().join("tokenizer.json"), json).unwrap();
            Tokenizer::load(folder.path(), folder.path(), 9)?.encode("ab?ab", true)
        };
        assert_eq!(encode(r#"["b a", "a b"]"#).unwrap(), [0, 3, 1]);
        assert!(encode(r#"[["ab", "ab"]]"#).unwrap_err().contains("abab"));
    }

    #[test]
    fn another_kind_of_vocabulary_is_left_to_the_crate() {
        let folder = tempfile::tempdir().unwrap();
        let json = r#"{"pre_tokenizer": {"type": "Whitespace"},
            "model": {"type": "WordLevel", "vocab": {"?": 0, "tea": 1}, "unk_token": "?"}}"#;
        fs::write(folder.path().join("tokenizer.json"), json).unwrap();
        assert_eq!(
            Tokenizer::load(folder.path(), folder.path(), 2).unwrap().encode("tea for two", true).unwrap(),
            [1, 0]
        );
    }
}
