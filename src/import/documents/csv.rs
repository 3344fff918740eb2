//! A table, as a line for each row in which every cell follows its column's name, if it has one.

use csv::{ReaderBuilder, StringRecord};

use super::fault::Fault;
use super::header::is_header;
use super::outline::{Outline, Outliner};

/// How many rows decide the delimiter and the header.
const SAMPLE_ROWS: usize = 50;

pub(super) fn read(text: &str) -> Result<Outline, Fault> {
    // Excel's way of naming the delimiter.
    let (delimiter, text) = match text.as_bytes() {
        [b's', b'e', b'p', b'=', delimiter @ 1..=0x7F, b'\n', ..] => (*delimiter, &text[6..]),
        _ => ([b'|', b',', b';', b'\t'].into_iter().max_by_key(|&mark| shape(text, mark)).unwrap_or(b','), text),
    };
    let (_, columns) = shape(text, delimiter);
    let (mut outliner, mut names) = (Outliner::default(), None::<StringRecord>);
    for (at, row) in rows(text, delimiter).enumerate() {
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
            let below: Vec<_> = rows(text, delimiter).skip(at + 1).take(SAMPLE_ROWS).flatten().collect();
            names = Some(if is_header(&row, &below) { row } else { StringRecord::new() });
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
