//! Replies that were saved as HTML, back as the text that was read.

use std::sync::LazyLock;

use html_escape::decode_html_entities;
use regex::Regex;

use super::script::Script;

const UNREAD: &[&str] = &["script", "style", "head", "button", "svg", "template"];
const STRUCK: [&str; 3] = ["s", "strike", "del"];
const PARAGRAPHS: &[&str] = &["p", "pre", "blockquote", "table", "ul", "ol", "hr", "h1", "h2", "h3", "h4", "h5", "h6"];
const LINES: &[&str] = &["div", "li", "tr", "dt", "dd", "section", "article", "figure", "caption", "summary"];

pub(super) fn to_text(html: &str) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"<![^<>]*>|<(/?)([a-zA-Z][a-zA-Z0-9:-]*)(?:[\s/](?:[^<>"]|"[^"<]*")*)?>"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let (mut page, mut from, mut unread) = (Page::default(), 0, None::<String>);
    // One that never closes would take all the rest with it.
    let lower = html.to_ascii_lowercase();
    let last_ends = STRUCK.map(|name| (name, lower.rfind(&format!("</{name}>"))));
    for tag in TAG.captures_iter(html) {
        let span = tag.get_match().range();
        let name = tag.get(2).map_or_else(String::new, |name| name.as_str().to_ascii_lowercase());
        let opens = tag.get(1).is_some_and(|slash| slash.is_empty());
        if unread.is_some() {
            unread.take_if(|open| *open == name && !opens);
        } else {
            page.write(&html[from..span.start]);
            page.tag(&name, opens);
            let is_struck = last_ends.iter().any(|&(struck, end)| struck == name && end >= Some(span.end));
            unread = (opens && (is_struck || UNREAD.contains(&name.as_str())) && !html[..span.end].ends_with("/>"))
                .then_some(name);
        }
        from = span.end;
    }
    if unread.is_none() {
        page.write(&html[from..]);
    }
    page.text.trim().to_owned()
}

#[derive(Default)]
struct Page {
    text: String,
    /// Line breaks and the list or cell marker that are owed before the next word.
    breaks: usize,
    marker: &'static str,
    preformatted: bool,
    script: Script,
}

impl Page {
    fn tag(&mut self, name: &str, opens: bool) {
        let is_block = PARAGRAPHS.contains(&name) || LINES.contains(&name) || name == "td";
        self.script = if is_block { Script::Level } else { self.script.after(name, opens) };
        match (name, opens) {
            ("br", _) => self.text.push('\n'),
            ("pre", _) => self.preformatted = opens,
            ("li", true) => self.marker = "- ",
            ("td" | "th", false) => self.marker = " | ",
            ("tr" | "li", _) => self.marker = "",
            _ => {}
        }
        self.breaks = self.breaks.max(if PARAGRAPHS.contains(&name) { 2 } else { LINES.contains(&name).into() });
    }

    fn write(&mut self, source: &str) {
        for letter in self.script.written(&decode_html_entities(source)).chars() {
            if letter.is_ascii_whitespace() && !self.preformatted {
                if !self.text.ends_with([' ', '\n']) {
                    self.text.push(' ');
                }
                continue;
            }
            if self.breaks > 0 || !self.marker.is_empty() {
                self.text.truncate(self.text.trim_end().len());
                self.text.push_str(&"\n".repeat(std::mem::take(&mut self.breaks)));
                self.text.push_str(std::mem::take(&mut self.marker));
            }
            self.text.push(if letter == '\u{A0}' { ' ' } else { letter });
        }
    }
}

#[test]
fn figures_do_not_merge() {
    let html = "10<sup>&minus;3</sup> CO<sub>2</sub> 2<sup>nd</sup> <S>500</S>700 <s>open";
    assert_eq!(to_text(html), "10⁻³ CO₂ 2nd 700 open");
}
