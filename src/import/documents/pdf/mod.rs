//! PDF with a text layer. pdf_oxide gives each page's runs of text, and the rest is done here: `lines` strings them
//! together, `margins` takes running heads away, `blocks` finds the reading order, and `prose` mends the ends of lines.

mod blocks;
mod lines;
mod margins;
mod prose;
mod runs;
mod usage;

use std::panic::{AssertUnwindSafe, catch_unwind};

use pdf_oxide::{Error, PdfDocument};

use super::fault::{Fault, MAX_PAGES, MAX_TEXT_BYTES};
use super::outline::{Outline, Part};
use lines::Line;

/// A page that draws more than this, and has no text, may have its letters as shapes.
const BLANK_PAGE_BYTES: usize = 4096;
const RANGES_SHOWN: usize = 12;

/// Why a page gave no text.
#[derive(Clone, Copy, PartialEq)]
enum Gap {
    Scanned,
    Unmapped,
    Damaged,
}

pub(super) fn read(bytes: &[u8]) -> Result<Outline, Fault> {
    let fault = |error| if matches!(error, Error::EncryptedPdf) { Fault::Encrypted } else { Fault::damaged(error) };
    let document = PdfDocument::from_bytes(bytes.to_vec()).map_err(fault)?;
    if document.is_encrypted() && !document.is_authenticated() {
        return Err(Fault::Encrypted);
    }
    let count = document.page_count().map_err(fault)?;
    if count > MAX_PAGES {
        return Err(Fault::TooManyPages);
    }
    let (mut pages, mut gaps, mut text_bytes) = (Vec::new(), Vec::new(), 0);
    for index in 0..count {
        let page = catch_unwind(AssertUnwindSafe(|| read_page(&document, index))).unwrap_or(Err(Gap::Damaged));
        gaps.extend(page.as_ref().err().map(|&gap| (gap, index + 1)));
        text_bytes += page.iter().flatten().map(|line| line.text.len()).sum::<usize>();
        if text_bytes > MAX_TEXT_BYTES {
            return Err(Fault::TooMuchText);
        }
        pages.push(page.unwrap_or_default());
    }
    if text_bytes == 0 {
        return Err(match gaps.first() {
            Some((Gap::Scanned, _)) => Fault::Scanned,
            Some((Gap::Unmapped, _)) => Fault::Unmapped,
            None if count > 0 && is_whole(bytes) => Fault::Empty,
            _ => Fault::damaged("none of its pages can be read"),
        });
    }

    let margins = margins::take(&mut pages);
    let pages: Vec<_> = pages.into_iter().map(blocks::of).collect();
    let texts =
        prose::of(&pages).into_iter().zip(margins).map(|(body, [above, below])| [above, body, below].join("\n\n"));
    let parts = texts.zip(1..).map(|(text, page)| Part { text, page: Some(page), heading: None }).collect();
    let mut gaps = described(&gaps);
    gaps.extend((!is_whole(bytes)).then(|| "the file is truncated, so some of its text may be missing".to_owned()));
    Ok(Outline { parts, gaps })
}

/// The parser rebuilds what it can of a file that is cut short, and says nothing.
fn is_whole(bytes: &[u8]) -> bool {
    memchr::memmem::rfind(bytes, b"%%EOF").is_some_and(|end| memchr::memmem::find(&bytes[end..], b"endobj").is_none())
}

fn read_page(document: &PdfDocument, index: usize) -> Result<Vec<Line>, Gap> {
    let lines = runs::lines_of(document, index).map_err(|_| Gap::Damaged)?;
    let letters = || lines.iter().flat_map(|line| line.text.chars()).filter(|letter| !letter.is_whitespace());
    if letters().filter(|&letter| letter == char::REPLACEMENT_CHARACTER).count() * 2 > letters().count() {
        return Err(Gap::Unmapped);
    } else if !lines.is_empty() {
        return Ok(lines);
    }
    let has_content =
        document.get_page(index).is_ok_and(|page| page.as_dict().is_some_and(|page| page.contains_key("Contents")));
    let content =
        if has_content { document.get_page_content_data(index).map_err(|_| Gap::Damaged)? } else { Vec::new() };
    let mut words = content.split(|byte| !byte.is_ascii_alphanumeric());
    let is_drawn = content.len() > BLANK_PAGE_BYTES || words.any(|word| word == b"Do" || word == b"BI");
    if is_drawn { Err(Gap::Scanned) } else { Ok(lines) }
}

fn described(gaps: &[(Gap, usize)]) -> Vec<String> {
    let causes = [
        (Gap::Scanned, "scanned or a picture, with no text layer"),
        (Gap::Unmapped, "set in fonts that do not name their letters"),
        (Gap::Damaged, "damaged"),
    ];
    let describe = |(kind, cause): (Gap, &str)| {
        let pages: Vec<usize> = gaps.iter().filter(|(gap, _)| *gap == kind).map(|(_, page)| *page).collect();
        let range = |run: &[usize]| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        };
        let mut ranges: Vec<String> = pages.chunk_by(|page, next| page + 1 == *next).map(range).collect();
        if ranges.len() > RANGES_SHOWN {
            ranges.splice(RANGES_SHOWN.., [format!("and more, {} in all", pages.len())]);
        }
        let noun = if pages.len() == 1 { "page" } else { "pages" };
        (!pages.is_empty()).then(|| format!("left out as {cause}: {noun} {}", ranges.join(", ")))
    };
    causes.into_iter().filter_map(describe).collect()
}
