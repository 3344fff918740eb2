//! Columns of passwords and keys: in Markdown and terminal tables, CSV, and the rows of an SQL `INSERT`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Secret;
use super::names::Named;
use super::rows::{is_passphrase, is_strong};
use super::value::{Value, listed};

pub(super) const TRIGGERS: &str =
    "password|passwd|pass|pw|pin|secret|token|key|apikey|totp|비밀번호|비번|패스워드|密码|密碼";
pub(super) const KIND: &str = "password or key";
const SEPARATORS: [&str; 6] = ["|", "│", "\t", ",", ";", "  "];
const MOST_HEADING_BYTES: usize = 40;

/// What each column holds.
struct Header {
    separator: &'static str,
    columns: Vec<Option<Named>>,
    /// Beside a column of users or sites, even a plain word is a password. A list in code has spaces after its commas.
    has_accounts: bool,
}

pub(super) fn find(text: &str, found: &mut Vec<Secret>) {
    let (mut header, mut start) = (None::<Header>, 0);
    for line in text.split_inclusive('\n') {
        let row = line.trim_end_matches(['\n', '\r']);
        let is_ruling = !row.is_empty() && row.chars().all(|c| "-+=|: ".contains(c) || ('─'..='╿').contains(&c));
        if !is_ruling && !header.as_ref().is_some_and(|header| header.read(row, start, found)) {
            // One ragged row does not end a table.
            let current = header.take().filter(|header| row.contains(header.separator));
            header = SEPARATORS.iter().find_map(|separator| Header::of(row, separator)).or(current);
        }
        start += line.len();
    }
    if text.contains("VALUES") || text.contains(") values") {
        inserted(text, found);
    }
}

fn inserted(text: &str, found: &mut Vec<Secret>) {
    const ROW: &str = r"\(((?:'[^'\n]*'|\([^()]*\)|[^()'])*)\)";
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [&format!(r"\(([^()]*)\)\s*(?:VALUES|values)((?:[\s,]*{ROW})+)"), ROW]
            .map(|pattern| Regex::new(pattern).expect("it is tested"))
    });
    for statement in PATTERNS[0].captures_iter(text) {
        let (Some(header), Some(rows)) = (Header::of(&statement[1], ","), statement.get(2)) else { continue };
        for row in PATTERNS[1].captures_iter(rows.as_str()).filter_map(|row| row.get(1)) {
            header.read(row.as_str(), rows.start() + row.start(), found);
        }
    }
}

impl Header {
    fn of(line: &str, separator: &'static str) -> Option<Self> {
        if !line.contains(separator) {
            return None;
        }
        let headings: Vec<&str> =
            cells(line, separator).into_iter().map(|cell| line[cell].trim_matches(['"', '\'', '*', '`'])).collect();
        let is_heading = |text: &&str| {
            text.len() <= MOST_HEADING_BYTES
                && text.split(' ').count() <= 4
                && ("|│".contains(separator)
                    || !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || " _-.#/".contains(c)))
        };
        if headings.iter().filter(|heading| !heading.is_empty()).count() < 2 || !headings.iter().all(is_heading) {
            return None;
        }
        let columns: Vec<_> = headings.iter().map(|heading| column(heading)).collect();
        // `Password | …` may be a label with its value, and `Item: Password` is a cell with its column's name.
        let filled: Vec<_> = headings.iter().zip(&columns).filter(|(heading, _)| !heading.is_empty()).collect();
        let is_pair = matches!(filled[..], [(_, Some(_)), (next, None)] if Value::whole(next).is_some_and(|value| value.is_marked()));
        if is_pair || filled.iter().all(|(heading, _)| heading.contains(": ")) {
            return None;
        }
        let has_accounts =
            headings.iter().any(|heading| names_an_account(heading)) && !(separator == "," && line.contains(", "));
        columns.iter().any(Option::is_some).then_some(Self { separator, columns, has_accounts })
    }

    /// Returns whether `row` belongs to the table.
    fn read(&self, row: &str, start: usize, found: &mut Vec<Secret>) -> bool {
        let cells = cells(row, self.separator);
        // Exports leave out the empty cells at the end of a row.
        let needed = self.columns.iter().rposition(Option::is_some).map_or(0, |last| last + 1).max(2);
        let mut add = |at: usize, bytes: Range<usize>| {
            found.push(Secret { bytes: start + at + bytes.start..start + at + bytes.end, kind: KIND });
        };
        // A document's row lacks all its empty cells, so the password may have moved.
        if self.separator == "|" && self.has_accounts && (2..self.columns.len()).contains(&cells.len()) {
            for cell in &cells[1..] {
                if let Some(value) = Value::whole(&row[cell.clone()]).filter(is_strong) {
                    add(cell.start, value.bytes);
                }
            }
        }
        if !(needed..=self.columns.len()).contains(&cells.len()) {
            return false;
        }
        for (cell, name) in cells.into_iter().zip(&self.columns) {
            let text = &row[cell.clone()];
            // A cell that repeats its column's name is read with its row.
            let is_bare = !text.contains(": ") && Value::whole(text).is_none();
            if self.has_accounts && *name == Some(Named::Password) && is_bare && is_passphrase(text) {
                add(cell.start, 0..cell.len());
            }
            let (Some(name), Some(value)) = (name, Value::whole(text)) else { continue };
            if name.holds(&value) && (self.has_accounts || value.is_marked() || value.quoted && self.separator == ",") {
                add(cell.start, value.bytes);
            }
        }
        true
    }
}

pub(super) fn names_an_account(heading: &str) -> bool {
    const ACCOUNTS: &str = "user username login account email url site website host service name ssid \
        아이디 사이트 계정 账号 用户名 网站";
    heading.split([' ', '_']).any(|word| listed(ACCOUNTS, word))
}

/// Whether a table's heading says that passwords or secret keys stand under it.
pub(crate) fn is_column_name(heading: &str) -> bool {
    column(heading).is_some_and(|name| name != Named::Key)
}

pub(super) fn column(heading: &str) -> Option<Named> {
    let lower = heading.to_ascii_lowercase();
    if listed("pw pin 패스워드", heading) {
        return Some(Named::Password);
    }
    let endings = [
        "password",
        "passwd",
        "passphrase",
        "pwd",
        "secret",
        "token",
        "key",
        "totp",
        "비밀번호",
        "비번",
        "密码",
        "密碼",
    ];
    let is_about = heading
        .split([' ', '_', '-'])
        .any(|word| listed("has needs requires forgot reset change the a your and", word));
    Named::of(heading).filter(|_| endings.iter().any(|end| lower.ends_with(end)) && lower != "key" && !is_about)
}

/// Each cell's place, without the space around it. A separator inside quotes divides nothing.
pub(super) fn cells(line: &str, separator: &str) -> Vec<Range<usize>> {
    let (mut cells, mut start) = (Vec::new(), 0);
    while start <= line.len() {
        start += line[start..].len() - line[start..].trim_start_matches([' ', '\n']).len();
        let rest = &line[start..];
        let quote = rest.chars().next().filter(|c| "\"'`".contains(*c));
        let closed = quote.and_then(|quote| rest[1..].find(quote)).map_or(0, |at| at + 2);
        let length = rest[closed..].find(separator).map_or(rest.len(), |at| closed + at);
        cells.push(start..start + rest[..length].trim_end().len());
        start += length + separator.len();
    }
    cells
}
