//! Cuts Markdown into the blocks that may hold reasoning. Joined again, they are the text as it was.

const TAGS: &[&str] = &["details", "think", "thinking", "thought", "reasoning"];

pub(super) struct Block<'a> {
    pub shape: Shape<'a>,
    /// With the blank lines after it.
    pub text: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape<'a> {
    Fence { marks: usize, language: &'a str },
    Quote,
    Element { tag: &'static str, is_closed: bool },
    Line,
}

impl Block<'_> {
    /// The lines inside a fence or a quotation that are not blank.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        let inside = self.text.lines().filter(|line| self.shape == Shape::Quote || fence(line).is_none());
        inside.map(|line| line.trim_start_matches(['>', ' ']).trim_end()).filter(|line| !line.is_empty())
    }
}

/// The marks that open or close a block of code.
pub(in crate::import) fn fence(line: &str) -> Option<&str> {
    let line = line.trim();
    let rest = line.trim_start_matches(if line.starts_with('~') { '~' } else { '`' });
    Some(&line[..line.len() - rest.len()]).filter(|marks| marks.len() >= 3 && !rest.contains('`'))
}

pub(in crate::import) fn closes(line: &str, opening: &str) -> bool {
    fence(line).is_some_and(|marks| marks.starts_with(opening) && marks == line.trim())
}

pub(super) fn split(mut text: &str) -> Vec<Block<'_>> {
    let mut blocks = Vec::new();
    while !text.is_empty() {
        let (shape, mut end) = first(text);
        end += length_while(&text[end..], |line| line.trim().is_empty());
        blocks.push(Block { shape, text: &text[..end] });
        text = &text[end..];
    }
    blocks
}

/// The first block's shape and length. One that is never closed runs to the end.
fn first(text: &str) -> (Shape<'_>, usize) {
    let line = text.split_inclusive('\n').next().unwrap_or(text);
    let opens = |tag: &str| line.strip_prefix('<')?.strip_prefix(tag)?.strip_prefix(['>', ' ']);
    if let Some(marks) = fence(line) {
        let inside = line.len() + length_while(&text[line.len()..], |line| !closes(line, marks));
        let end = inside + text[inside..].split_inclusive('\n').next().map_or(0, str::len);
        (Shape::Fence { marks: marks.len(), language: line.trim()[marks.len()..].trim() }, end)
    } else if line.starts_with('>') {
        (Shape::Quote, length_while(text, |line| line.starts_with('>')))
    } else if let Some(tag) = TAGS.iter().copied().find(|tag| opens(tag).is_some()) {
        let after = text.split_once(&format!("</{tag}>")).map(|(_, after)| after.trim_start_matches(' '));
        (Shape::Element { tag, is_closed: after.is_some() }, text.len() - after.map_or(0, str::len))
    } else {
        (Shape::Line, line.len())
    }
}

fn length_while(text: &str, belongs: impl Fn(&str) -> bool) -> usize {
    text.split_inclusive('\n').take_while(|line| belongs(line)).map(str::len).sum()
}
