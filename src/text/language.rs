//! Tells English from other languages, which decides the default model.

use whatlang::Lang;

use super::{is_cjk, words};

/// The opening of a message tells its language.
const SAMPLE_BYTES: usize = 1200;

/// Whether the text is plainly in another language. Code, names and short replies count as English.
pub(crate) fn is_non_english(text: &str) -> bool {
    let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
    let (mut latin, mut other) = (0, 0);
    for c in sample.chars().filter(|c| c.is_alphabetic()) {
        match c {
            ..='\u{24F}' | '\u{1E00}'..='\u{1EFF}' => latin += 1,
            // One CJK character says about as much as three letters.
            _ if is_cjk(c) => other += 3,
            _ => other += 1,
        }
    }
    if other * 2 > latin {
        return true;
    }
    let words: Vec<&str> = sample.split_whitespace().collect();
    let english = words.iter().filter(|word| word.len() > 2 && words::is_stop_word(word)).count();
    let prose = words.len() >= 4 && (latin + words.len()) * 10 >= sample.chars().count() * 9;
    prose
        && english * 12 < words.len()
        && whatlang::detect(sample).is_some_and(|found| found.lang() != Lang::Eng && found.is_reliable())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_languages_are_noticed() {
        let german = "Ich möchte nächste Woche mit meiner Schwester nach Hamburg fahren und suche ein Hotel.";
        for text in ["내일 회의 몇 시야?", "用 Rust 写一个解析器", "Привет, как дела?", german]
        {
            assert!(is_non_english(text), "{text}");
        }
    }

    #[test]
    fn english_code_and_fragments_are_not() {
        for text in
            ["ok", "👍", "fn main() { let x = 1; }", "What does 猫 mean in this sentence?", "best pasta recipe ideas"]
        {
            assert!(!is_non_english(text), "{text}");
        }
    }
}
