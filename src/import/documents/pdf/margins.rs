//! Takes running heads, feet and page numbers out of the text. Each is kept where it first appears.

use std::collections::{HashMap, HashSet};

use super::lines::Line;

/// On so many pages a line has to repeat in the same place.
const MIN_PAGES: usize = 3;
const MAX_LINES: usize = 4;

/// What a line in a margin may share with one on another page.
#[derive(PartialEq, Eq, Hash, Clone)]
enum Likeness {
    Text(String),
    /// It has a number which is this far from its page's.
    Count(i64),
}

/// Returns, for each page, what is kept of its upper margin and of its lower one.
pub(super) fn take(pages: &mut [Vec<Line>]) -> Vec<[String; 2]> {
    let (count, body_size) = (pages.len(), usual_size(pages));
    let edges: Vec<_> = pages.iter().map(|lines| [1.0, -1.0].map(|up| edge(lines, up, body_size))).collect();
    let mut repeats = HashMap::<_, HashSet<usize>>::new();
    for (page, edges) in edges.iter().enumerate() {
        for line in edges.iter().flatten().map(|&at| &pages[page][at]) {
            for (likeness, _) in likenesses(line, page, count) {
                repeats.entry((line.base.round() as i32, likeness)).or_default().insert(page);
            }
        }
    }
    let (mut kept, mut seen) = (vec![[String::new(), String::new()]; count], HashSet::new());
    for (page, edges) in edges.iter().enumerate() {
        let mut taken = Vec::new();
        for (side, at) in edges.iter().enumerate().flat_map(|(side, edge)| edge.iter().map(move |&at| (side, at))) {
            let line = &pages[page][at];
            let mut likenesses = likenesses(line, page, count).into_iter();
            let running = likenesses.find(|(likeness, words)| {
                let pages = repeats[&(line.base.round() as i32, likeness.clone())].len();
                pages >= MIN_PAGES || words.is_empty() && (pages > 1 || *likeness == Likeness::Count(1))
            });
            let Some((_, words)) = running else { continue };
            taken.push(at);
            if !words.is_empty() && seen.insert(words) {
                kept[page][side].extend([line.text.trim(), "\n"]);
            }
        }
        let mut places = 0..;
        pages[page].retain(|_| places.next().is_some_and(|at| !taken.contains(&at)));
    }
    kept.iter_mut().flatten().for_each(|text| text.truncate(text.trim_end().len()));
    kept
}

fn usual_size(pages: &[Vec<Line>]) -> f32 {
    let mut sizes: Vec<f32> = pages.iter().flatten().map(|line| line.size).collect();
    sizes.sort_by(f32::total_cmp);
    sizes.get(sizes.len() / 2).copied().unwrap_or_default()
}

/// The few lines at the top of a page (or with `up` at -1, the bottom), if a gap sets them apart from the rest and they
/// are not in a heading's type.
fn edge(lines: &[Line], up: f32, body_size: f32) -> Vec<usize> {
    let mut order: Vec<usize> = (0..lines.len()).filter(|&at| lines[at].turn == 0 && lines[at].size > 0.0).collect();
    order.sort_by(|&a, &b| (up * lines[b].base).total_cmp(&(up * lines[a].base)));
    let is_gap = |pair: &[usize]| (lines[pair[0]].base - lines[pair[1]].base).abs() > 1.7 * body_size;
    let apart = order.windows(2).take(MAX_LINES).position(is_gap).map(|last| last + 1);
    // A page may be blank but for its number.
    let is_alone = lines.len() == 1 && up > 0.0 && !lines[0].text.contains(char::is_alphabetic);
    order.truncate(apart.unwrap_or(is_alone.into()));
    order.retain(|&at| lines[at].size <= 1.25 * body_size);
    order
}

/// Each comes with the words that the line has besides its page's number.
fn likenesses(line: &Line, page: usize, pages: usize) -> Vec<(Likeness, String)> {
    let text = line.text.trim();
    let is_bare = !text.contains(char::is_alphabetic)
        && text.split(|c: char| !c.is_ascii_digit()).filter(|n| !n.is_empty()).count() == 1;
    let mut likenesses = Vec::new();
    for digits in text.split(|c: char| !c.is_ascii_digit()).filter(|digits| (1..=4).contains(&digits.len())) {
        // An invoice's number may go up by one a page too.
        let Some(number) = digits.parse::<usize>().ok().filter(|&number| is_bare || number <= pages + 1) else {
            continue;
        };
        let at = digits.as_ptr().addr() - text.as_ptr().addr();
        let words = format!("{}{}", &text[..at], &text[at + digits.len()..]);
        let words =
            if words.contains(char::is_alphabetic) || !is_bare && !words.contains('/') { words.trim() } else { "" };
        likenesses.push((Likeness::Count(number as i64 - page as i64), words.to_owned()));
    }
    likenesses.push((Likeness::Text(text.to_owned()), text.to_owned()));
    likenesses
}
