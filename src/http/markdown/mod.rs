//! Markdown as a tree that holds no HTML, so that a page can build it from text nodes alone.

mod literal;
#[cfg(test)]
mod tests;

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};
use schemars::JsonSchema;
use serde::Serialize;

/// Deeper markup gives only its text.
const MAX_DEPTH: usize = 24;
const HEADINGS: [&str; 6] = ["h1", "h2", "h3", "h4", "h5", "h6"];

/// A piece of a message's Markdown.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Node {
    Text {
        /// Plain text. HTML in the source arrives here too.
        text: String,
        /// Where it starts in the message, in UTF-8 bytes.
        start: usize,
    },
    Element(Element),
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Element {
    /// One of p, h1 to h6, blockquote, pre, code, ul, ol, li, em, strong, del, a, hr, br, table, tr, th and td.
    tag: &'static str,
    children: Vec<Node>,
    /// On `a`: an http, https or mailto address.
    #[serde(skip_serializing_if = "Option::is_none")]
    href: Option<String>,
    /// On `pre`: the language that its fence names.
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<String>,
    /// On `ol`: its first number, if not 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    first: Option<u64>,
    /// On `li`: the number that it was written with.
    #[serde(skip_serializing_if = "Option::is_none")]
    number: Option<u64>,
}

impl Element {
    fn new(tag: &'static str) -> Self {
        Self { tag, ..Self::default() }
    }
}

fn parse(text: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter()
}

pub fn blocks(source: &str) -> Vec<Node> {
    let parsed = literal::disguised(source);
    let mut tree = Tree { source, parsed: &parsed, ..Tree::default() };
    for (event, range) in parse(&parsed) {
        match event {
            Event::Start(tag) => tree.start(&tag, range),
            Event::End(tag) => tree.end(tag, range),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => tree.push(tree.text(&text, range)),
            Event::Code(text) => {
                let children = vec![tree.text(&text, range)];
                tree.push(Node::Element(Element { children, ..Element::new("code") }));
            }
            Event::SoftBreak => tree.break_line(range),
            Event::HardBreak => tree.push(Node::Element(Element::new("br"))),
            Event::Rule => tree.push(Node::Element(Element::new("hr"))),
            // The rest belong to extensions that are off.
            _ => {}
        }
    }
    tree.blocks
}

#[derive(Default)]
struct Tree<'a> {
    source: &'a str,
    /// The source as the parser reads it.
    parsed: &'a str,
    blocks: Vec<Node>,
    /// Each with where it starts.
    open: Vec<(Element, usize)>,
    /// For each tag that has not ended, whether it made an element.
    kept: Vec<bool>,
    in_table_head: bool,
    end_of_cell: usize,
}

impl Tree<'_> {
    fn push(&mut self, node: Node) {
        self.open.last_mut().map_or(&mut self.blocks, |(parent, _)| &mut parent.children).push(node);
    }

    /// The source's own words for what the parser read in `range`, which may also cover marks such as backticks.
    fn words(&self, read: &str, range: Range<usize>) -> (String, usize) {
        let (source, parsed) = (&self.source[range.clone()], &self.parsed[range.clone()]);
        match parsed.find(read) {
            Some(at) => (source[at..at + read.len()].to_owned(), range.start + at),
            None if source == parsed => (read.to_owned(), range.start),
            None => (source.trim_matches('`').to_owned(), range.end - source.trim_start_matches('`').len()),
        }
    }

    fn text(&self, read: &str, range: Range<usize>) -> Node {
        let (text, start) = self.words(read, range);
        Node::Text { text, start }
    }

    /// Outside a list or a quotation, the next line keeps its indentation: it may be code without a fence.
    fn break_line(&mut self, range: Range<usize>) {
        let next = if self.open.len() == 1 { &self.source[range.end..] } else { "" };
        let indentation = &next[..next.len() - next.trim_start_matches([' ', '\t']).len()];
        self.push(Node::Text { text: format!("\n{indentation}"), start: range.end - 1 });
    }

    fn start(&mut self, tag: &Tag<'_>, range: Range<usize>) {
        if let Tag::TableHead | Tag::TableRow = tag {
            self.in_table_head = *tag == Tag::TableHead;
        }
        let mut element = element(tag, self.in_table_head).filter(|_| self.open.len() < MAX_DEPTH);
        if let Some(element) = &mut element {
            element.href =
                element.href.take().map(|href| self.words(&href, range.clone()).0).filter(|href| is_safe(href));
            element.language = element.language.take().map(|name| self.words(&name, range.clone()).0);
            if *tag == Tag::Item {
                let item = self.source[range.clone()].trim_start();
                element.number =
                    item.split(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok());
            }
        }
        self.kept.push(element.is_some());
        self.open.extend(element.map(|element| (element, range.start)));
    }

    fn end(&mut self, tag: TagEnd, range: Range<usize>) {
        match tag {
            TagEnd::TableCell => self.end_of_cell = range.end,
            TagEnd::TableRow => self.keep_spare_cells(range.end),
            _ => {}
        }
        if self.kept.pop() == Some(true)
            && let Some((mut element, start)) = self.open.pop()
        {
            // An image without a description would otherwise vanish.
            if element.children.is_empty() {
                element.children.extend(element.href.clone().map(|text| Node::Text { text, start }));
            }
            self.push(Node::Element(element));
        }
    }

    /// The parser drops what a row holds past the last heading.
    fn keep_spare_cells(&mut self, end_of_row: usize) {
        let is_edge = |c: char| c == '|' || c.is_whitespace();
        let rest = self.source.get(self.end_of_cell..end_of_row).unwrap_or_default().trim_start_matches(is_edge);
        if !rest.is_empty() {
            let text = Node::Text { text: rest.trim_end_matches(is_edge).to_owned(), start: end_of_row - rest.len() };
            self.push(Node::Element(Element { children: vec![text], ..Element::new("td") }));
        }
    }
}

fn element(tag: &Tag<'_>, in_table_head: bool) -> Option<Element> {
    Some(match tag {
        Tag::Paragraph | Tag::HtmlBlock => Element::new("p"),
        Tag::Heading { level, .. } => Element::new(HEADINGS[*level as usize - 1]),
        Tag::BlockQuote(_) => Element::new("blockquote"),
        Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
            Element { language: info.split_whitespace().next().map(str::to_owned), ..Element::new("pre") }
        }
        Tag::CodeBlock(CodeBlockKind::Indented) => Element::new("pre"),
        Tag::List(None) => Element::new("ul"),
        Tag::List(first) => Element { first: first.filter(|&first| first != 1), ..Element::new("ol") },
        Tag::Item => Element::new("li"),
        Tag::Emphasis => Element::new("em"),
        Tag::Strong => Element::new("strong"),
        Tag::Strikethrough => Element::new("del"),
        Tag::Link { link_type: LinkType::Email, dest_url, .. } => link(&format!("mailto:{dest_url}"))?,
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => link(dest_url)?,
        Tag::Table(_) => Element::new("table"),
        Tag::TableHead | Tag::TableRow => Element::new("tr"),
        Tag::TableCell => Element::new(if in_table_head { "th" } else { "td" }),
        _ => return None,
    })
}

fn is_safe(address: &str) -> bool {
    let has = |scheme: &str| address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    ["http://", "https://", "mailto:"].into_iter().any(has)
}

fn link(address: &str) -> Option<Element> {
    is_safe(address).then(|| Element { href: Some(address.to_owned()), ..Element::new("a") })
}
