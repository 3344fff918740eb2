//! PDF with a text layer. pdf_oxide reads the file and its fonts. `glyphs` places each letter, `lines` strings them
//! together, `margins` takes running heads away, `blocks` finds the reading order, and `prose` mends the ends of lines.

mod blocks;
mod font;
mod glyphs;
mod korean;
mod lines;
mod margins;
mod page;
mod prose;
mod scripts;
mod usage;

use std::panic::{AssertUnwindSafe, catch_unwind};

use pdf_oxide::{Error, PdfDocument};

use super::confine::GAVE_UP;
use super::fault::{Fault, MAX_PAGES, MAX_TEXT_BYTES};
use super::outline::{Outline, Part};
use page::Gap;

const RANGES_SHOWN: usize = 12;

pub(super) fn read(bytes: &[u8]) -> Result<Outline, Fault> {
    let fault = |error| if matches!(error, Error::EncryptedPdf) { Fault::Encrypted } else { Fault::damaged(error) };
    let document = PdfDocument::from_bytes(bytes.to_vec()).map_err(fault)?;
    if document.is_encrypted() && !document.is_authenticated() {
        return Err(Fault::Encrypted);
    }
    // Otherwise the text that follows a large drawing would be dropped.
    pdf_oxide::content::parser::set_max_ops_per_stream(Some(usize::MAX));
    let count = document.page_count().map_err(fault)?;
    if count > MAX_PAGES {
        return Err(Fault::TooManyPages);
    }
    let (mut pages, mut gaps, mut text_bytes, mut has_panicked) = (Vec::new(), Vec::new(), 0, false);
    for index in 0..count {
        let page = catch_unwind(AssertUnwindSafe(|| page::read(&document, index)));
        has_panicked |= page.is_err();
        let page = page.unwrap_or(Err(Gap::Damaged));
        gaps.extend(page.as_ref().err().map(|&gap| (gap, index + 1)));
        text_bytes += page.iter().flatten().map(|line| line.text.len()).sum::<usize>();
        if text_bytes > MAX_TEXT_BYTES {
            return Err(Fault::TooMuchText);
        }
        pages.push(page.unwrap_or_default());
    }
    if text_bytes == 0 {
        return Err(match gaps.first() {
            _ if has_panicked => Fault::damaged(GAVE_UP),
            Some((Gap::Scanned, _)) => Fault::Scanned,
            Some((Gap::Unmapped, _)) => Fault::Unmapped,
            // The crate has the wrong key for one of the rarer ciphers.
            _ if document.is_encrypted() => Fault::Encrypted,
            None if count > 0 && is_whole(bytes) => Fault::Empty,
            _ => Fault::damaged("none of its pages can be read"),
        });
    }

    let ends = |index| document.get_page_media_box(index).ok().map(|(_, low, _, high)| [low.max(high), low.min(high)]);
    let ends: Vec<_> = (0..pages.len()).map(ends).collect();
    let margins = margins::take(&mut pages, &ends);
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
