//! Cursor's older transcripts, in plain text: a line that names the speaker, and markers before reasoning and tools.

use std::borrow::Cow;

use super::{Session, TRANSCRIPTS, reply};
use crate::error::Result;
use crate::import::formats::Log;
use crate::import::json::Json;
use crate::import::output::Output;

const THINKING: &str = "[Thinking]";
const CALL: &str = "[Tool call]";
const RESULT: &str = "[Tool result]";

pub(in crate::import) fn may_start(file: &str, start: &str) -> bool {
    let mut lines = start.split(['\r', '\n']).map(str::trim_end).filter(|line| !line.is_empty());
    // Someone may have put a title above it.
    lines.by_ref().take(3).any(|line| line == "user:")
        && (file.contains(TRANSCRIPTS)
            || lines.next().is_some_and(|line| line.starts_with('<')) && start.contains("<user_query>"))
}

pub(in crate::import) fn read(text: &str, out: &mut Output) -> Result<()> {
    let (mut session, lines) = (Box::<Session>::default(), text.lines().collect::<Vec<_>>());
    let mut in_query = false;
    let turns = lines.chunk_by(|line, next| {
        in_query = (in_query || line.starts_with("<user_query>")) && !line.contains("</user_query>");
        in_query || !matches!(next.trim_end(), "user:" | "assistant:" | "A:")
    });
    for turn in turns.skip_while(|turn| turn[0].trim_end() != "user:") {
        if turn[0].trim_end() == "user:" {
            session.prompt(&turn[1..].join("\n"));
            continue;
        }
        for part in turn[1..].chunk_by(|_, next| ![THINKING, CALL, RESULT].iter().any(|mark| next.starts_with(mark))) {
            let (hidden, spoken) = part.split_at(hidden_lines(part));
            if let Some(tool) = part[0].strip_prefix(CALL) {
                session.call(tool.trim(), &arguments(&hidden[1..]), out);
            } else if part[0].starts_with(RESULT) {
                session.dialogue.result(&Json::Text(hidden[1..].join("\n").into()), out);
            }
            reply(&mut session.dialogue, &spoken.join("\n"));
        }
    }
    session.finish(out)
}

/// Nothing marks where a reply resumes after a marker, so the layout has to tell.
fn hidden_lines(part: &[&str]) -> usize {
    let is_blank = |at: usize| part[at].trim().is_empty();
    let mut flush_left = (1..part.len()).filter(|&at| !is_blank(at) && !part[at].starts_with([' ', '\t']));
    if part[0].starts_with(THINKING) {
        // Reasoning comes in paragraphs and lists, and the reply on the very next line, or else as the last paragraph.
        let is_item = |at: usize| part[at].starts_with(|c: char| c == '-' || c == '*' || c.is_ascii_digit());
        let is_its_start = |at: usize| at == 1 && part[0].trim_end() == THINKING;
        let resumed = flush_left.clone().find(|&at| !is_blank(at - 1) && !is_item(at) && !is_its_start(at));
        resumed.or_else(|| flush_left.rfind(|&at| is_blank(at - 1))).unwrap_or(part.len())
    } else if part[0].starts_with(CALL) || part[0].starts_with(RESULT) {
        // A value of several lines is not indented, and may hold anything.
        flush_left.next().filter(|&at| is_blank(at - 1)).unwrap_or(part.len())
    } else {
        0
    }
}

fn arguments<'a>(lines: &[&'a str]) -> Json<'a> {
    let pairs = lines.iter().filter_map(|line| line.strip_prefix("  ")?.split_once(": "));
    // The first of equal keys counts, since a later one is a line of some file's text.
    Json::Object(pairs.rev().map(|(key, value)| (Cow::Borrowed(key), Json::Text(value.into()))).collect())
}
