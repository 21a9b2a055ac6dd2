use aed_core::{Task, Texts};

/// Frequent in any kind of English, and rare in most other languages.
const ENGLISH: [&str; 30] = [
    "about", "and", "are", "at", "be", "but", "can", "for", "from", "has", "have", "how", "is",
    "it", "my", "not", "of", "on", "said", "that", "the", "they", "this", "to", "was", "what",
    "which", "with", "would", "you",
];

/// English text has about twice this share of those words, and its neighbours at most half.
const ENGLISH_SHARE: f64 = 0.08;

/// The name of a good encoder for a corpus.
///
/// Texts get a small sentence encoder. Tokens get a larger one that keeps letter case, which
/// matters for names. Unless the corpus is English, both are multilingual.
///
/// ```
/// use aed_core::{Task, Texts};
///
/// let english = Texts::from_texts(["What is the fare to Boston?"]);
/// assert_eq!(aed_neural::default_encoder(Task::Span, &english), "FacebookAI/roberta-base");
/// let dutch = Texts::from_texts(["Hoeveel kost een kaartje naar Gent?"]);
/// assert_eq!(aed_neural::default_encoder(Task::Span, &dutch), "FacebookAI/xlm-roberta-base");
/// ```
pub fn default_encoder(task: Task, texts: &Texts) -> &'static str {
    match (task.is_sequence(), is_english(texts)) {
        (false, true) => "sentence-transformers/all-MiniLM-L6-v2",
        (false, false) => "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        (true, true) => "FacebookAI/roberta-base",
        (true, false) => "FacebookAI/xlm-roberta-base",
    }
}

fn is_english(texts: &Texts) -> bool {
    let (mut words, mut english) = (0, 0);
    for item in (0..texts.len()).step_by(1 + texts.len() / 2000) {
        let parts =
            texts.text(item).split(|letter: char| letter.is_ascii() && !letter.is_alphabetic());
        for word in parts.filter(|word| word.chars().any(char::is_alphabetic)).take(200) {
            // A script without spaces packs many words into one run of letters.
            words += word.len().div_ceil(16);
            english += usize::from(ENGLISH.iter().any(|common| common.eq_ignore_ascii_case(word)));
        }
    }
    english as f64 >= ENGLISH_SHARE * words as f64
}
