//! Takes running heads, feet and page numbers out of the text. Each is kept where it first appears.
//!
//! A lost word is worse than a repeated head, so whatever is in doubt stays.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::lines::Line;

/// On so many pages a line has to repeat in the same place.
const MIN_PAGES: usize = 3;
const MAX_LINES: usize = 4;
/// How far from the end of the paper a head may stand, and a page number, in points.
const MARGIN: f32 = 72.0;
const NUMBER_MARGIN: f32 = 160.0;

/// What a line in a margin may share with one on another page.
#[derive(PartialEq, Eq, Hash, Clone)]
enum Likeness {
    Text(String),
    /// It has a page number which is this far from its page's place in the file, and these other words.
    Count(i64, String),
}

/// Returns, for each page, what is kept of its upper margin and of its lower one. `ends` are the heights of
/// each page's top and bottom.
pub(super) fn take(pages: &mut [Vec<Line>], ends: &[Option<[f32; 2]>]) -> Vec<[String; 2]> {
    let (count, body_size) = (pages.len(), usual_size(pages));
    let edges: Vec<_> = pages.iter().map(|lines| [1.0, -1.0].map(|up| edge(lines, up, body_size))).collect();
    let likenesses = |line: &Line, page: usize, side: usize| {
        let depth = ends[page].map_or(f32::INFINITY, |ends| (ends[side] - line.base).abs());
        let text = line.text.trim();
        let counted = page_number(text, count).filter(|_| depth <= NUMBER_MARGIN);
        let counted =
            counted.map(|(number, words)| (Likeness::Count(number as i64 - page as i64, words.clone()), words));
        counted.into_iter().chain((depth <= MARGIN).then(|| (Likeness::Text(text.to_owned()), text.to_owned())))
    };
    let mut repeats = HashMap::<_, HashSet<usize>>::new();
    for (page, edges) in edges.iter().enumerate() {
        for (side, at) in sided(edges) {
            let line = &pages[page][at];
            for (likeness, _) in likenesses(line, page, side) {
                repeats.entry((line.base.round() as i32, likeness)).or_default().insert(page);
            }
        }
    }
    let (mut kept, mut seen) = (vec![[String::new(), String::new()]; count], HashSet::new());
    for (page, edges) in edges.iter().enumerate() {
        let mut taken = Vec::new();
        for (side, at) in sided(edges) {
            let line = &pages[page][at];
            let running = likenesses(line, page, side).find(|(likeness, words)| {
                let pages = repeats[&(line.base.round() as i32, likeness.clone())].len();
                pages >= MIN_PAGES || words.is_empty() && (pages > 1 || matches!(likeness, Likeness::Count(1, _)))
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

fn sided(edges: &[Vec<usize>; 2]) -> impl Iterator<Item = (usize, usize)> {
    edges.iter().enumerate().flat_map(|(side, edge)| edge.iter().map(move |&at| (side, at)))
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

/// A number that stands alone or is called a page, with the line's other words. Any other may be a day's or an invoice's.
fn page_number(text: &str, pages: usize) -> Option<(usize, String)> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r"^[-–—(\[ ]*([0-9]{1,4})(?: ?(?:/|of) ?[0-9]{1,4})?[-–—)\] ]*$",
            r"|(?i:(?-u:\b)(?:page|seite|página|pagina)|^p\.|페이지) ?([0-9]{1,4})(?: ?(?:/|of|von|de|sur) ?[0-9]{1,4})?",
            r"|第? ?([0-9]{1,4}) ?(?:[页頁쪽]|페이지)(?:[ ,，/]*共 ?[0-9]{1,4} ?[页頁])?",
        );
        Regex::new(pattern).expect("the pattern is valid")
    });
    let found = NUMBER.captures(text)?;
    let number: usize = found.iter().skip(1).flatten().next()?.as_str().parse().ok()?;
    let words = text.replacen(&found[0], "", 1);
    let words = if words.contains(char::is_alphanumeric) { words.trim() } else { "" };
    (number <= pages + 1).then(|| (number, words.to_owned()))
}
