//! A vocabulary as a trie of bytes in three flat arrays, which are used straight from a mapped file.

use std::collections::{HashMap, VecDeque};

use super::prepared::{Prepared, Writer};

const NO_TOKEN: u32 = u32::MAX;

/// Nodes are numbered breadth first, so the children of one lie together and end where the next one's begin.
pub(super) struct Trie<'a> {
    first_child: &'a [u32],
    bytes: &'a [u8],
    tokens: &'a [u32],
}

#[derive(Clone, Copy)]
pub(super) struct Node(usize);

impl<'a> Trie<'a> {
    pub const ROOT: Node = Node(0);

    /// Appends three sections.
    pub fn prepare(vocabulary: HashMap<String, u32>, writer: &mut Writer) {
        let mut entries: Vec<_> = vocabulary.into_iter().map(|(token, id)| (token.into_bytes(), id)).collect();
        entries.sort_unstable();
        let (mut first_child, mut bytes, mut tokens) = (Vec::new(), vec![0_u8], Vec::new());
        let mut waiting = VecDeque::from([(&entries[..], 0)]);
        while let Some((entries, depth)) = waiting.pop_front() {
            let ending = entries.first().filter(|(token, _)| token.len() == depth);
            tokens.push(ending.map_or(NO_TOKEN, |&(_, id)| id));
            first_child.push(bytes.len() as u32);
            for child in entries[usize::from(ending.is_some())..].chunk_by(|a, b| a.0[depth] == b.0[depth]) {
                bytes.push(child[0].0[depth]);
                waiting.push_back((child, depth + 1));
            }
        }
        first_child.push(bytes.len() as u32);
        writer.push(&first_child);
        writer.push(&bytes);
        writer.push(&tokens);
    }

    pub fn new(file: &'a Prepared, first_section: usize) -> Self {
        let [first_child, bytes, tokens] = [0, 1, 2].map(|offset| first_section + offset);
        Self { first_child: file.section(first_child), bytes: file.section(bytes), tokens: file.section(tokens) }
    }

    fn children(&self, Node(node): Node) -> std::ops::Range<usize> {
        self.first_child[node] as usize..self.first_child[node + 1] as usize
    }

    fn child(&self, node: Node, byte: u8) -> Option<Node> {
        let children = self.children(node);
        Some(Node(children.start + self.bytes[children].binary_search(&byte).ok()?))
    }

    fn token(&self, Node(node): Node) -> Option<u32> {
        Some(self.tokens[node]).filter(|&token| token != NO_TOKEN)
    }

    pub fn walk(&self, text: &str) -> Option<Node> {
        text.bytes().try_fold(Self::ROOT, |node, byte| self.child(node, byte))
    }

    pub fn find(&self, token: &str) -> Option<u32> {
        self.token(self.walk(token)?)
    }

    /// The length in bytes and the id of each token that `text` begins with, shortest first.
    pub fn prefixes(&self, from: Node, text: &str) -> impl Iterator<Item = (usize, u32)> {
        let path = text.bytes().scan(from, |node, byte| {
            *node = self.child(*node, byte)?;
            Some(*node)
        });
        path.enumerate().filter_map(|(index, node)| Some((index + 1, self.token(node)?)))
    }

    pub fn entries(&self) -> HashMap<String, u32> {
        let (mut entries, mut waiting) = (HashMap::new(), vec![(Self::ROOT, Vec::new())]);
        while let Some((node, path)) = waiting.pop() {
            entries.extend(self.token(node).map(|id| (String::from_utf8_lossy(&path).into_owned(), id)));
            waiting.extend(self.children(node).map(|child| (Node(child), [&path[..], &[self.bytes[child]]].concat())));
        }
        entries
    }
}
