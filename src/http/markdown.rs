//! Markdown as a tree that holds no HTML, so that a page can build it from text nodes alone.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag};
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
}

impl Element {
    fn new(tag: &'static str) -> Self {
        Self { tag, ..Self::default() }
    }
}

pub fn blocks(source: &str) -> Vec<Node> {
    let mut tree = Tree::default();
    for (event, range) in
        Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter()
    {
        match event {
            Event::Start(tag) => tree.start(&tag, range.start),
            Event::End(_) => tree.end(),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                tree.push(text_node(source, &text, range))
            }
            Event::Code(text) => {
                let children = vec![text_node(source, &text, range)];
                tree.push(Node::Element(Element { children, ..Element::new("code") }));
            }
            Event::SoftBreak => tree.push(text_node(source, "\n", range)),
            Event::HardBreak => tree.push(Node::Element(Element::new("br"))),
            Event::Rule => tree.push(Node::Element(Element::new("hr"))),
            // The rest belong to extensions that are off.
            _ => {}
        }
    }
    tree.blocks
}

/// `range` may also cover marks around the text, such as backticks.
fn text_node(source: &str, text: &str, range: Range<usize>) -> Node {
    let inside = source.get(range.clone()).and_then(|marked| marked.find(text));
    Node::Text { text: text.to_owned(), start: range.start + inside.unwrap_or(0) }
}

#[derive(Default)]
struct Tree {
    blocks: Vec<Node>,
    /// Each with where it starts.
    open: Vec<(Element, usize)>,
    /// For each tag that has not ended, whether it made an element.
    kept: Vec<bool>,
    in_table_head: bool,
}

impl Tree {
    fn push(&mut self, node: Node) {
        self.open.last_mut().map_or(&mut self.blocks, |(parent, _)| &mut parent.children).push(node);
    }

    fn start(&mut self, tag: &Tag<'_>, at: usize) {
        if let Tag::TableHead | Tag::TableRow = tag {
            self.in_table_head = *tag == Tag::TableHead;
        }
        let element = element(tag, self.in_table_head).filter(|_| self.open.len() < MAX_DEPTH);
        self.kept.push(element.is_some());
        self.open.extend(element.map(|element| (element, at)));
    }

    fn end(&mut self) {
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

fn link(address: &str) -> Option<Element> {
    let has = |scheme: &str| address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    let is_safe = ["http://", "https://", "mailto:"].into_iter().any(has);
    is_safe.then(|| Element { href: Some(address.to_owned()), ..Element::new("a") })
}
