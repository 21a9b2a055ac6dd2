//! Cuts text into the pieces of a model's vocabulary.

use std::path::Path;

use aed_core::{Error, RaggedArray, Result, Texts};
use aed_math::parallel;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tokenizers::Tokenizer;
use tokenizers::models::bpe::BPE;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;

use crate::ModelError;
use crate::files::{SENTENCE_CONFIG, TOKENIZERS, read_optional_json};

/// What `tokenizer_config.json` adds to a bare vocabulary.
#[derive(Default, Deserialize)]
struct Options {
    do_lower_case: Option<bool>,
    strip_accents: Option<bool>,
    tokenize_chinese_chars: Option<bool>,
    add_prefix_space: Option<bool>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Splitter {
    tokenizer: Tokenizer,
    /// The pieces that open and close every input.
    pub markers: [u32; 2],
    /// Stands for a word that has no pieces, such as an invisible character.
    unknown: u32,
    /// Whether the model wants text in lower case, beyond what its tokenizer does.
    lower_case: bool,
}

impl Splitter {
    pub fn open(folder: &Path) -> Result<Self, ModelError> {
        let exist = |files: &&[&str]| files.iter().all(|file| folder.join(file).is_file());
        let files = TOKENIZERS.into_iter().find(exist).ok_or_else(|| {
            ModelError::unsupported(folder, "it has no tokenizer.json, vocab.txt or vocab.json")
        })?;
        let options = read_optional_json(&folder.join("tokenizer_config.json"))?;
        let file = folder.join(files[0]);
        let tokenizer =
            read(folder, files, &options).map_err(|error| ModelError::damaged(&file, error))?;
        let id = |names: [&str; 2]| names.into_iter().find_map(|name| tokenizer.token_to_id(name));
        // A tokenizer with a template shows its own markers around an empty text.
        let shown =
            tokenizer.encode_fast("", true).ok().and_then(|empty| empty.get_ids().try_into().ok());
        let markers = shown.or_else(|| Some([id(["[CLS]", "<s>"])?, id(["[SEP]", "</s>"])?]));
        let markers: [u32; 2] =
            markers.ok_or_else(|| ModelError::damaged(&file, "it has no start and end markers"))?;
        let unknown = id(["[UNK]", "<unk>"]).unwrap_or(markers[1]);
        let sentences: Options = read_optional_json(&folder.join(SENTENCE_CONFIG))?;
        let lower_case = sentences.do_lower_case == Some(true);
        Ok(Self { tokenizer, markers, unknown, lower_case }.literal())
    }

    /// Makes `[SEP]` in a user's text mean those five characters. Saving does not keep this.
    pub fn literal(mut self) -> Self {
        self.tokenizer.set_encode_special_tokens(true);
        self
    }

    fn split(&self, text: &str) -> Result<Vec<u32>> {
        let lowered = self.lower_case.then(|| text.to_lowercase());
        let encoding = self.tokenizer.encode_fast(lowered.as_deref().unwrap_or(text), false);
        Ok(encoding.map_err(Error::other)?.get_ids().to_vec())
    }

    /// `split` of each index below `count`, on all threads.
    fn split_all(
        count: usize,
        split: impl Fn(usize) -> Result<Vec<u32>> + Sync,
    ) -> Result<RaggedArray<u32>> {
        let blocks = parallel::try_map(parallel::blocks(count, 256), |block| {
            block.map(&split).collect::<Result<RaggedArray<_>>>()
        })?;
        let mut all = RaggedArray::new();
        blocks.into_iter().for_each(|block| all.append(block));
        Ok(all)
    }

    /// The pieces of each text.
    pub fn texts(&self, texts: &Texts) -> Result<RaggedArray<u32>> {
        Self::split_all(texts.len(), |item| self.split(texts.text(item)))
    }

    /// The pieces of each word: at least one, and no more than its first `most`.
    ///
    /// Words are split one by one, so no piece ever straddles two of them.
    pub fn words(&self, texts: &Texts, most: usize) -> Result<RaggedArray<u32>> {
        let (words, distinct) = number_words(texts);
        let pieces = Self::split_all(distinct.len(), |word| {
            // Byte-level vocabularies mark the start of a word by the space before it.
            let mut pieces = self.split(&format!(" {}", distinct[word]))?;
            pieces.resize(pieces.len().clamp(1, most), self.unknown);
            Ok(pieces)
        })?;
        Ok(words.into_iter().map(|word| pieces[word as usize].iter().copied()).collect())
    }
}

/// The position of each word of a corpus among its distinct words, and those.
pub(crate) fn number_words(texts: &Texts) -> (Vec<u32>, Vec<&str>) {
    let (mut numbers, mut distinct) = (HashMap::default(), Vec::new());
    let words = (0..texts.len()).flat_map(|item| texts.words(item)).map(|word| {
        *numbers.entry(word).or_insert_with(|| {
            distinct.push(word);
            distinct.len() as u32 - 1
        })
    });
    (words.collect(), distinct)
}

fn read(folder: &Path, files: &[&str], options: &Options) -> tokenizers::Result<Tokenizer> {
    let path = |at: usize| folder.join(files[at]).to_string_lossy().into_owned();
    match files[0] {
        "vocab.txt" => {
            let mut tokenizer = Tokenizer::new(WordPiece::from_file(&path(0)).build()?);
            let chinese = options.tokenize_chinese_chars.unwrap_or(true);
            let lower_case = options.do_lower_case.unwrap_or(true);
            let normaliser = BertNormalizer::new(true, chinese, options.strip_accents, lower_case);
            tokenizer.with_normalizer(Some(normaliser))?.with_pre_tokenizer(Some(BertPreTokenizer));
            Ok(tokenizer)
        }
        "vocab.json" => {
            let mut tokenizer = Tokenizer::new(BPE::from_file(&path(0), &path(1)).build()?);
            let prefix_space = options.add_prefix_space.unwrap_or(false);
            tokenizer.with_pre_tokenizer(Some(ByteLevel::default().add_prefix_space(prefix_space)));
            Ok(tokenizer)
        }
        _ => {
            let mut tokenizer = Tokenizer::from_file(folder.join(files[0]))?;
            tokenizer.with_padding(None).with_truncation(None)?;
            Ok(tokenizer)
        }
    }
}
