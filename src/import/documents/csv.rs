//! A table, as a line for each row in which every cell follows its column's name.

use csv::{ReaderBuilder, StringRecord};

use super::fault::Fault;
use super::outline::{Outline, Outliner};

/// How many rows decide the delimiter and the header.
const SAMPLE_ROWS: usize = 50;
/// A longer cell is data.
const MAX_NAME_BYTES: usize = 200;

pub(super) fn read(text: &str) -> Result<Outline, Fault> {
    // Excel's way of naming the delimiter.
    let (delimiter, text) = match text.as_bytes() {
        [b's', b'e', b'p', b'=', delimiter @ 1..=0x7F, b'\n', ..] => (*delimiter, &text[6..]),
        _ => ([b'|', b',', b';', b'\t'].into_iter().max_by_key(|&mark| shape(text, mark)).unwrap_or(b','), text),
    };
    let (_, columns) = shape(text, delimiter);
    let (mut outliner, mut names) = (Outliner::default(), None::<StringRecord>);
    for row in rows(text, delimiter) {
        let row = row.map_err(Fault::damaged)?;
        let mut separator = "";
        for (column, cell) in row.iter().map(str::trim).enumerate().filter(|(_, cell)| !cell.is_empty()) {
            outliner.text(std::mem::replace(&mut separator, " | "))?;
            if let Some(name) =
                names.as_ref().and_then(|names| names.get(column)).filter(|name| !name.trim().is_empty())
            {
                outliner.text(&format!("{}: ", name.trim()))?;
            }
            outliner.text(cell)?;
        }
        outliner.text(if separator.is_empty() { "" } else { "\n" })?;
        // A title or an account's number may stand above the table.
        let filled = row.iter().filter(|cell| !cell.trim().is_empty()).count();
        if names.is_none() && row.len() + 1 >= columns && filled * 2 >= columns && (filled > 1 || row.len() == 2) {
            names = Some(if row.iter().all(may_be_name) { row } else { StringRecord::new() });
        }
    }
    Ok(outliner.finish())
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
        .into_records()
}

/// How many of the first rows have the commonest number of cells above one, and that number.
fn shape(text: &str, delimiter: u8) -> (usize, usize) {
    let widths: Vec<usize> = rows(text, delimiter).take(SAMPLE_ROWS).flatten().map(|row| row.len()).collect();
    let counted = |&width: &usize| (widths.iter().filter(|&&other| other == width).count(), width);
    widths.iter().filter(|&&width| width > 1).map(counted).max().unwrap_or((0, 1))
}

/// A number, a date or an address shows that the table has no header. A year or a month may well name a column.
fn may_be_name(cell: &str) -> bool {
    let cell = cell.trim();
    let is_period =
        matches!(cell.len(), 4 | 7) && (cell.starts_with("19") || cell.starts_with("20")) && !cell.contains('.');
    let is_figure = cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic);
    cell.len() <= MAX_NAME_BYTES && (is_period || !is_figure) && !cell.contains('@') && !cell.contains("://")
}
