//! A web page, as the text that a browser would show.

use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use scraper::node::Element;
use scraper::{Html, Node};

use super::fault::Fault;
use super::outline::{Outline, Outliner, is_unspaced};
use crate::import::script::Script;

/// The title is read apart, `del`, `s` and `strike` are deleted text, and the last three spell again what stands beside them.
const UNREAD: &str = "title nav script style template noscript noframes noembed iframe svg select datalist del s strike annotation rt rp";
const PARAGRAPHS: &str = "p pre blockquote table ul ol dl hr figure section article header footer main aside";
const LINES: &str = "div li tr dt dd caption figcaption summary details address fieldset legend form center textarea";
/// How far into a file its charset is looked for.
const HEAD_BYTES: usize = 16 << 10;

/// The encoding that a page declares, unless that is Unicode, which shows by itself.
pub(super) fn charset(bytes: &[u8]) -> Option<&'static Encoding> {
    static DECLARED: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        let pattern = r#"(?i-u)<(?:meta\s[^>]*?charset|\?xml\s[^>]*?encoding)\s*=\s*["']?\s*([\w.:-]+)"#;
        regex::bytes::Regex::new(pattern).expect("the pattern is valid")
    });
    let label = DECLARED.captures(&bytes[..bytes.len().min(HEAD_BYTES)])?.get(1)?;
    Encoding::for_label_no_replacement(label.as_bytes()).filter(|declared| declared.output_encoding() != UTF_8)
}

pub(super) fn read(utf8: &[u8]) -> Result<Outline, Fault> {
    let (html, mut page) = (Html::parse_document(&String::from_utf8_lossy(utf8)), Page::default());
    // Each node is met twice, as it opens and as it closes.
    let mut next = Some((html.tree.root(), true));
    while let Some((node, opens)) = next {
        let is_entered = match node.value() {
            Node::Element(element) if is_unseen(element) => false,
            Node::Element(element) => page.tag(element.name(), opens).map(|()| opens)?,
            Node::Text(text) => {
                page.write(&page.script.written(text));
                false
            }
            other => opens && other.is_document(),
        };
        next = if is_entered {
            Some(node.first_child().map_or((node, false), |child| (child, true)))
        } else {
            node.next_sibling().map(|sibling| (sibling, true)).or(node.parent().map(|parent| (parent, false)))
        };
    }
    page.flush()?;
    let mut outline = page.outliner.finish();
    let title = html.root_element().descendent_elements().find(|element| element.value().name() == "title");
    let title =
        title.iter().flat_map(|title| title.text()).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    if let Some(first) = outline.parts.first_mut().filter(|first| !first.text.contains(&title)) {
        first.text.insert_str(0, &format!("{title}\n\n"));
    }
    Ok(outline)
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

fn is_unseen(element: &Element) -> bool {
    let style = element.attr("style").unwrap_or_default().replace(char::is_whitespace, "").to_ascii_lowercase();
    let is_styled_away = style.split(';').any(|rule| {
        rule.starts_with("display:none")
            || rule.starts_with("visibility:hidden")
            || rule.starts_with("text-decoration") && rule.contains("line-through")
    });
    // A page may hide all of itself until a script has run.
    let is_hidden = (is_styled_away || element.attr("hidden").is_some_and(|how| how != "until-found"))
        && !matches!(element.name(), "html" | "body");
    is_hidden || element.attr("role") == Some("navigation") || is_among(UNREAD, element.name())
}

#[derive(Default)]
struct Page {
    outliner: Outliner,
    /// Since the last heading opened or closed.
    text: String,
    /// What is owed before the next word: line breaks, white space, and the mark of a list's item or a table's cell.
    breaks: usize,
    gap: Option<char>,
    marker: &'static str,
    /// How many of each are open.
    preformatted: usize,
    cells: usize,
    headings: usize,
    row_has_text: bool,
    script: Script,
}

impl Page {
    fn tag(&mut self, name: &str, opens: bool) -> Result<(), Fault> {
        self.script = self.script.after(name, opens);
        let count = |open: &mut usize| *open = if opens { *open + 1 } else { open.saturating_sub(1) };
        match (name, opens) {
            ("h1" | "h2" | "h3" | "h4" | "h5" | "h6", _) => {
                count(&mut self.headings);
                if opens && self.headings == 1 {
                    self.flush()?;
                } else if !opens && self.headings == 0 {
                    let text = std::mem::take(&mut self.text);
                    // Generators put a link to itself after a heading.
                    let title = text.trim_end_matches(['¶', '\u{200B}', '\u{F0C1}']).trim();
                    if !title.is_empty() {
                        self.outliner.heading(name.as_bytes()[1] - b'0', title, &format!("{title}\n\n"))?;
                    }
                }
            }
            ("br", true) => self.breaks = (self.breaks + 1).min(2),
            ("pre", _) => count(&mut self.preformatted),
            ("li", true) if self.marker.is_empty() => self.marker = "- ",
            ("li", false) if self.marker == "- " => self.marker = "",
            ("tr", _) => (self.marker, self.row_has_text) = ("", false),
            ("td" | "th", _) => {
                count(&mut self.cells);
                if opens && self.row_has_text {
                    self.marker = " | ";
                }
            }
            ("button" | "label", _) => self.gap = Some(' '),
            _ => {}
        }
        let breaks = if is_among(PARAGRAPHS, name) { 2 } else { is_among(LINES, name).into() };
        self.breaks = self.breaks.max(if self.cells > 0 { breaks.min(1) } else { breaks });
        Ok(())
    }

    fn write(&mut self, source: &str) {
        for letter in source.chars().filter(|letter| !matches!(letter, '\u{AD}' | '\u{FEFF}')) {
            let letter = if letter == '\u{A0}' { ' ' } else { letter };
            if letter.is_ascii_whitespace() && self.preformatted == 0 {
                self.gap = self.gap.filter(|&gap| gap == '\n').or(Some(letter));
                continue;
            }
            let (breaks, gap) = (std::mem::take(&mut self.breaks), self.gap.take());
            let marker = std::mem::take(&mut self.marker);
            match self.text.chars().next_back() {
                None if marker == " | " => {}
                Some(_) if marker == " | " => self.text.push_str(marker),
                Some(_) if breaks > 0 => {
                    self.text.truncate(self.text.trim_end().len());
                    self.text.extend([&"\n\n"[..breaks], marker]);
                }
                Some(last) if gap == Some('\n') && is_unspaced(last) && is_unspaced(letter) => {}
                Some(_) if gap.is_some() => self.text.push(' '),
                _ => self.text.push_str(marker),
            }
            self.text.push(letter);
            self.row_has_text = true;
        }
    }

    fn flush(&mut self) -> Result<(), Fault> {
        let text = std::mem::take(&mut self.text);
        self.marker = "";
        if text.trim().is_empty() { Ok(()) } else { self.outliner.text(&format!("{}\n\n", text.trim_end())) }
    }
}
