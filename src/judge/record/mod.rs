//! Picks the sentences that make a chat's record, by cues alone, so that listing chats loads no model.

mod cues;
mod ending;
mod prose;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(crate) use self::ending::{Turn, ending};
use self::prose::{cut, prose};
use crate::text::is_cjk;

const ASKED_BYTES: usize = 240;
/// An opening goes on to the next sentence until it is this long.
const ENOUGH_BYTES: usize = 60;
/// In columns of a terminal.
const TITLE_WIDTH: usize = 72;
/// A client's own commands. Those that a user defines do name a task.
const HOUSEKEEPING: &str =
    "/model /compact /effort /config /resume /rename /add-dir /mcp /plugin /permissions /export /theme /memory /login";

/// The bytes in which a prompt says what it wants. `None` if it only greets, thanks, or says to go on or to commit,
/// or is meant for the shell or the client.
pub(crate) fn request(prompt: &str) -> Option<Range<usize>> {
    let first = prompt.split_whitespace().next()?;
    let is_for_shell =
        first.strip_prefix('!').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_lowercase() || c == '.'));
    if is_for_shell || HOUSEKEEPING.split(' ').any(|command| command == first) {
        return None;
    }
    let mut sentences = prose(prompt).into_iter().skip_while(|bytes| cues::names_no_task(&prompt[bytes.clone()]));
    let mut asked = sentences.next()?;
    for next in sentences {
        let is_next_to_it = prompt[asked.end..next.start].len() <= 8;
        let says_enough = asked.len() >= ENOUGH_BYTES && !prompt[asked.clone()].ends_with([':', '：']);
        if !is_next_to_it || (says_enough && next.end - asked.start > ASKED_BYTES) {
            break;
        }
        asked.end = next.end;
    }
    Some(cut(prompt, asked, ASKED_BYTES))
}

/// The start of any text, for a chat that has no real prompt.
pub(crate) fn opening(text: &str) -> Range<usize> {
    cut(text, text.len() - text.trim_start().len()..text.len(), ASKED_BYTES)
}

/// One short line of what was asked.
pub(crate) fn title(asked: &str) -> String {
    let line = asked.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut width = 0;
    let too_wide = line.char_indices().find(|&(_, c)| {
        width += 1 + usize::from(is_cjk(c));
        width > TITLE_WIDTH
    });
    let Some((end, _)) = too_wide else { return line };
    let whole = crate::text::sentences(&line).take_while(|bytes| bytes.end <= end).last();
    match whole.filter(|bytes| bytes.end >= end / 2) {
        Some(bytes) => line[..bytes.end].to_owned(),
        None => format!("{}…", line[cut(&line, 0..line.len(), end - 1)].trim_end_matches([',', ':', '，'])),
    }
}
