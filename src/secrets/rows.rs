//! Rows that name their own secret: `Password | …`, and `Site: … | Password: …`, as a CSV file is stored.

use std::ops::Range;

use super::Secret;
use super::names::{Named, is_sentence, is_type};
use super::prose::is_ordinary;
use super::spaced::Spaced;
use super::tables::{KIND, cells, column, names_an_account};
use super::value::{Value, has_digit, is_placeholder, is_technical, listed};

const MOST_LABEL_BYTES: usize = 40;

/// A cell's text and its place, after the name of its column if it has one.
struct Cell<'a> {
    name: Option<&'a str>,
    text: &'a str,
    start: usize,
}

pub(super) fn find(text: &str, found: &mut Vec<Secret>) {
    let (mut start, mut follows_account, mut spaced) = (0, false, None::<Spaced>);
    let mut is_set_off = false;
    for line in text.split_inclusive('\n') {
        let row = line.trim_end();
        let mut add = |at: Range<usize>| found.push(Secret { bytes: start + at.start..start + at.end, kind: KIND });
        let cells = cells_of(row);
        labelled(&cells, &mut add);
        paired(&cells, follows_account, &mut add);
        if row.contains(char::is_alphanumeric) {
            follows_account = cells.len() == 2 && names_an_account(cells[0].text);
            if !spaced.as_mut().is_some_and(|table| table.read(row, is_set_off, &mut add)) {
                spaced = None;
            }
            spaced = Spaced::of(row).or(spaced);
        }
        is_set_off = row.is_empty();
        start += line.len();
    }
}

fn is_label(text: &str) -> bool {
    text.len() <= MOST_LABEL_BYTES && text.chars().all(|c| c.is_alphanumeric() || " _-.#/".contains(c))
}

/// The filled cells. There are none if the line is no row.
fn cells_of(row: &str) -> Vec<Cell<'_>> {
    let is_pair = |mark: &str| row.matches(mark).count() == 1 && !row.starts_with(|c: char| c.is_ascii_lowercase());
    let separator = [" | ", "|", "│", "\t"]
        .into_iter()
        .find(|&mark| row.contains(mark) && !(mark == " | " && row.trim_start().starts_with('|')))
        .or_else(|| [",", ";"].into_iter().find(|&mark| is_pair(mark) && !row.contains(&format!("{mark} "))));
    let cell = |place: Range<usize>| {
        let whole = &row[place.clone()];
        let named = whole.split_once(": ").filter(|(name, _)| is_label(name));
        let text = named.map_or(whole, |(_, text)| text.trim_start());
        Cell { name: named.map(|(name, _)| name), text, start: place.end - text.len() }
    };
    separator.into_iter().flat_map(|mark| cells(row, mark)).filter(|place| !place.is_empty()).map(cell).collect()
}

/// Beside a user or a site, all of the cell is the password, whatever it looks like.
fn labelled(cells: &[Cell], add: &mut impl FnMut(Range<usize>)) {
    let names = || cells.iter().filter_map(|cell| cell.name);
    if names().count() < 2 {
        return;
    }
    let has_account = names().any(names_an_account);
    for &Cell { name, text, start } in cells {
        let Some(name) = name.filter(|name| column(name) == Some(Named::Password) && !listed("pin", name)) else {
            continue;
        };
        let is_code = Value::whole(text).is_some_and(|value| value.quoted || value.is_code() && !has_digit(text));
        let is_remark = is_placeholder(text) && !has_digit(text)
            || is_type(text)
            || is_technical(text)
            || text.split(' ').all(|word| is_ordinary(word) || listed("yes no set none", word))
            || text.contains(' ') && text.to_lowercase().contains(&name.to_lowercase());
        if !is_code && !is_remark && text.contains(char::is_alphanumeric) && (has_account || is_passphrase(text)) {
            add(start..start + text.len());
        }
    }
}

/// A label in one cell, and its value in the next.
fn paired(cells: &[Cell], follows_account: bool, add: &mut impl FnMut(Range<usize>)) {
    for (at, (label, next)) in cells.iter().zip(cells.iter().skip(1)).enumerate() {
        let label = label.text.trim_matches(['"', '*', '`', ':', '：', ' ']);
        let Some(name) = Some(label).filter(|label| is_label(label)).and_then(column) else { continue };
        let Some(value) = Value::whole(next.text) else {
            if name == Named::Password && cells.len() == 2 && is_passphrase(next.text) && !is_sentence(next.text) {
                add(next.start..next.start + next.text.len());
            }
            continue;
        };
        let is_date = value.text.split(['-', '/', '.']).filter(|part| part.parse::<u16>().is_ok()).count() == 3;
        // A schema has its names in lower case, and a type beside them.
        let is_form = follows_account && cells.len() == 2 && !label.starts_with(|c: char| c.is_ascii_lowercase());
        let is_secret = match at {
            _ if listed("pin", label) => at == 0 && value.text.len() >= 4 && value.text.parse::<u32>().is_ok(),
            // Further along a row, the next cell may be another heading.
            1.. => is_strong(&value),
            0 => value.is_marked() && !is_date || is_form && value.is_rare_word() && !is_sentence(value.text),
        };
        if is_secret && name.holds(&value) {
            add(next.start + value.bytes.start..next.start + value.bytes.end);
        }
    }
}

fn is_mixed(word: &str) -> bool {
    has_digit(word) && word.contains(char::is_alphabetic) && word.contains(|c| "!@#$%^&".contains(c))
}

/// Whether it has letters, digits and symbols, as no heading and no user's name has.
pub(super) fn is_strong(value: &Value) -> bool {
    let text = value.text;
    let is_address = text.contains("://") || text.split_once('@').is_some_and(|(_, host)| host.contains('.'));
    !is_address && (value.is_jumble() || is_mixed(text) && value.is_marked())
}

/// Whether it is a few words, of which one mixes letters with digits and symbols as no remark does.
pub(super) fn is_passphrase(text: &str) -> bool {
    (2..=6).contains(&text.split(' ').count()) && text.split(' ').any(|word| is_mixed(word) && !word.contains('.'))
}
