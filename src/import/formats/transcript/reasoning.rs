//! Takes a model's reasoning out of a reply in Markdown, where exporters write it as a quotation, a block of code or a
//! folded element. Only a block that is marked as reasoning goes, so a reply's own quotations and code stay.

use std::sync::LazyLock;

use regex::Regex;

use super::blocks::{self, Block, Shape};

const TITLES: &str = r"thinking(?: process| steps)?|thought process|chain of thought|show thinking|model thoughts|deep ?think|(?:已?深度)?思考[过過]程|已?深度思考|思[维維][链鏈]|思考プロセス|(?:생각|사고)(?:하는)? 과정";
/// A reply may well have a section of its own under one of these.
const VAGUE_TITLES: &str = r"thoughts?|think|reasoning(?: process)?|思考|推理(?:[过過]程)?|생각|추론(?: 과정)?";
const ANSWERS: &str = r"(?:final )?(?:answer|response)|(?:正式|最终|最終)?回[答复覆]|답변";
const THOUGHT_FOR: &str = r"(?:thought|reasoned|worked|thinking)(?: about .{1,80})? for|已(?:深度)?思考|思考了|思考時間:?|pensou por|pensó (?:por|durante)|pensé pendant|(?:a )?réfléchi (?:pendant|durant)|nachgedacht für|ragionato per|думал[аи]?(?: на протяжении)?";
const DURATION: &str = r"(?:(?:[0-9][0-9.,]*|an?|a few|a couple of|several|몇|几|幾|若干|数)\s*(?:[hms]|secs?|mins?|(?:second|minute|hour|segundo|minuto|sekunde)[eins]?|с|мин|секунд\w?|초|분|秒[钟鐘]?|分[钟鐘]?)[\s,]*)+";
/// How many blocks on the end of unquoted reasoning is looked for.
const MAX_LOOKAHEAD: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    /// "Thinking".
    Title,
    VagueTitle,
    /// "Thought for 12s".
    Duration,
    /// The title of what follows reasoning.
    Answer,
}

/// What a line says, if it is all a mark.
fn mark(line: &str) -> Option<Mark> {
    static MARKS: LazyLock<[(Regex, Mark); 4]> = LazyLock::new(|| {
        let timed = format!(
            r"(?:{THOUGHT_FOR}|{TITLES})\s*[(（，,]?\s*(?:用[时時]|持[续續])?\s*{DURATION}|{DURATION}(?:동안 생각(?:함|했습니다|했어요)|間?思考しました)"
        );
        let marks = [
            (TITLES, Mark::Title),
            (VAGUE_TITLES, Mark::VagueTitle),
            (&timed, Mark::Duration),
            (ANSWERS, Mark::Answer),
        ];
        marks.map(|(words, mark)| (Regex::new(&format!("(?i)^(?:{words})$")).expect("the pattern is valid"), mark))
    });
    // The title of a callout follows its type: `> [!note]- Thinking`.
    let callout = line.split_once("[!").and_then(|(_, rest)| rest.split_once(']'));
    let texts = callout.map_or([line, ""], |(kind, title)| [title, kind]);
    let bare = texts.map(|text| text.trim_matches(|letter: char| !letter.is_alphanumeric()));
    let bare = bare.into_iter().find(|text| !text.is_empty()).filter(|text| text.len() < 160)?;
    MARKS.iter().find(|(pattern, _)| pattern.is_match(bare)).map(|(_, mark)| *mark)
}

pub(super) fn without_reasoning(reply: &str) -> String {
    let (blocks, mut kept, mut at) = (blocks::split(reply), String::new(), 0);
    while let Some(block) = blocks.get(at) {
        let ahead = &blocks[at..blocks.len().min(at + MAX_LOOKAHEAD)];
        let dropped = anywhere(ahead).or_else(|| kept.is_empty().then(|| at_the_opening(ahead))?);
        if dropped.is_none() && !(kept.is_empty() && block.text.trim().is_empty()) {
            kept.push_str(block.text);
        }
        at += dropped.unwrap_or(1);
    }
    kept.truncate(kept.trim_end().len());
    kept
}

/// How many of the blocks are reasoning, by signs that no reply has of itself. A model that uses tools reasons again
/// between the parts of its reply.
fn anywhere(blocks: &[Block]) -> Option<usize> {
    let (block, next) = (&blocks[0], blocks.get(1).map(|next| next.shape));
    match block.shape {
        Shape::Fence { marks: 4.., language: "plaintext" } => {
            let (first, is_one_line) = (block.lines().next()?, block.lines().count() == 1);
            let (name, _) = first.split_once(':').unwrap_or((first, ""));
            // A tool is written the same way, on one line, and a search has its results quoted below it.
            let is_tool = is_one_line && name.len() < first.len() && name.split(' ').count() <= 3;
            let has_results = is_tool && name.ends_with("Search") && next == Some(Shape::Quote);
            (is_tool || mark(name) == Some(Mark::Title)).then_some(1 + usize::from(has_results))
        }
        Shape::Quote => {
            let (first, last) = (block.lines().next()?, block.lines().last()?);
            (last == "- **Done**" || [first, last].map(mark).contains(&Some(Mark::Duration))).then_some(1)
        }
        Shape::Element { tag: "details", is_closed: true } => {
            let is_typed = block.text.split('>').next()?.contains("type=\"reasoning\"");
            (is_typed || matches!(summary(block), Some(Mark::Title | Mark::Duration))).then_some(1)
        }
        Shape::Element { tag, is_closed } => (is_closed && tag.starts_with("think")).then_some(1),
        Shape::Line if matches!(next, Some(Shape::Fence { marks: 4.., language: "" })) => {
            (mark(block.text) == Some(Mark::Title)).then_some(2)
        }
        Shape::Line | Shape::Fence { .. } => None,
    }
}

/// The same, by the signs that count only before the reply's first word.
fn at_the_opening(blocks: &[Block]) -> Option<usize> {
    let (block, is_title) = (&blocks[0], |mark| matches!(mark, Some(Mark::Title | Mark::VagueTitle | Mark::Duration)));
    match block.shape {
        Shape::Fence { language, .. } => {
            let name = block.lines().next()?.split([':', '：']).next()?;
            (is_title(mark(language)) || is_prose(block) && mark(name) == Some(Mark::Title)).then_some(1)
        }
        Shape::Quote => {
            let first = block.lines().next()?;
            let opens_with_title =
                first.split_once([':', '：']).is_some_and(|(name, _)| mark(name) == Some(Mark::Title));
            (is_title(mark(first)) || opens_with_title).then_some(1)
        }
        Shape::Element { tag: "details", is_closed } => (is_closed && is_title(summary(block))).then_some(1),
        // The reply was stopped before it began.
        Shape::Element { .. } => Some(1),
        Shape::Line => under_a_mark(blocks),
    }
}

/// A line that announces reasoning, with the reasoning if its end can be told.
fn under_a_mark(blocks: &[Block]) -> Option<usize> {
    let (line, next) = (blocks[0].text.trim(), blocks.get(1));
    let is_set_apart = next.is_some_and(|next| next.shape == Shape::Quote || is_prose(next));
    let through = |is_end: fn(&str) -> bool| {
        blocks.iter().position(|block| block.shape == Shape::Line && is_end(block.text.trim())).map(|end| end + 1)
    };
    match mark(line)? {
        Mark::Title if line.eq_ignore_ascii_case("show thinking") => Some(1),
        Mark::Title if is_set_apart => Some(2 + usize::from(blocks.get(2).is_some_and(is_answer_title))),
        Mark::Title => through(|line| mark(line) == Some(Mark::Answer)),
        Mark::VagueTitle => next.filter(|next| next.shape == Shape::Quote).map(|_| 2),
        // A bare line is all that ChatGPT shows of folded reasoning, and the reply follows it.
        Mark::Duration if line.starts_with(char::is_alphanumeric) && !line.contains('用') => {
            through(|line| line == "Done").or(Some(1))
        }
        Mark::Duration => Some(1 + usize::from(next.is_some_and(|next| next.shape == Shape::Quote))),
        Mark::Answer => None,
    }
}

fn is_answer_title(block: &Block) -> bool {
    block.shape == Shape::Line && mark(block.text) == Some(Mark::Answer)
}

fn is_prose(block: &Block) -> bool {
    matches!(block.shape, Shape::Fence { language: "" | "text" | "plaintext" | "markdown", .. })
}

fn summary(details: &Block) -> Option<Mark> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new("<[^<>]*>").expect("the pattern is valid"));
    mark(&TAG.replace_all(details.text.split_once("</summary>")?.0, ""))
}
