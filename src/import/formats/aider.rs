//! Aider's history: Markdown, with many sessions in one file.
//!
//! Aider ends each line of a prompt and of its own output with two spaces, which tell them from a reply's headings and
//! quotations. An editor may have trimmed those, and then the lines around have to decide.

use std::sync::LazyLock;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use regex::Regex;

use crate::error::Result;
use crate::import::agent::{Dialogue, opens_with};
use crate::import::ids::fingerprint;
use crate::import::outcome::base_name;
use crate::import::output::Output;
use crate::import::workspace;
use crate::types::{Role, derived_id};

const FILE: &str = ".aider.chat.history.md";
const HEADER: &str = "# aider chat started at ";
/// Prompts that Aider writes for the user.
const FED_BACK: &[&str] =
    &["# Fix any errors below", "## Running: ", "I ran this command:", "Here is the content of http"];
/// The commands whose arguments go to the model.
const SPOKEN: &[&str] = &["ask", "code", "architect", "help", "context"];

/// Whether a file that starts like this is a history, and not a page that quotes one.
pub(in crate::import) fn may_start(file: &str, start: &str) -> bool {
    let mut unquoted = start.split(['\r', '\n']).take_while(|line| !line.starts_with("```"));
    base_name(file).starts_with(FILE) || unquoted.any(|line| started(line).is_some())
}

fn started(line: &str) -> Option<DateTime> {
    line.strip_prefix(HEADER)?.trim().parse().ok()
}

pub(in crate::import) fn read(text: &str, out: &mut Output) -> Result<()> {
    let path = out.path();
    let folder =
        path.parent().filter(|_| path.ends_with(FILE) && path.is_file()).map(|folder| folder.display().to_string());
    let lines: Vec<&str> = text.lines().collect();
    for session in lines.chunk_by(|_, next| started(next).is_none()) {
        let (start, mut dialogue) = (started(session[0]), Dialogue::default());
        dialogue.time = start.and_then(|start| TimeZone::system().to_timestamp(start).ok());
        let blocks = blocks(&session[usize::from(start.is_some())..]);
        let has = |wanted| blocks.iter().any(|(voice, _)| *voice == wanted);
        if start.is_some() && has(Voice::Reply) && !has(Voice::Prompt) {
            out.skip_aloud("session with no prompt");
        }
        converse(&blocks, &mut dialogue, out);
        // What comes before the first header is a chat only if someone speaks in it.
        let Some(first) = dialogue.turns.iter().find(|turn| turn.role == Role::User) else { continue };
        let id = derived_id(&[&start.map(|start| start.to_string()).unwrap_or_default(), &first.message_id]);
        dialogue.send(workspace::head("aider", id, folder.clone(), None), out)?;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Voice {
    Prompt,
    Reply,
    Program,
}

/// A session's runs of lines, without their markers.
fn blocks(lines: &[&str]) -> Vec<(Voice, String)> {
    let is_ended = |line: &str| line.ends_with("  ");
    let is_untrimmed = lines.iter().any(|line| line.starts_with("#### ") && is_ended(line));
    let counts_tokens = lines.iter().any(|line| line.starts_with("> Tokens:"));
    let (mut blocks, mut at) = (Vec::<(Voice, String)>::new(), 0);
    // A fence that is never closed is searched for once.
    let mut unclosed_until = 0;
    while let Some(&line) = lines.get(at) {
        let (last, is_adjacent) = (blocks.last().map(|(voice, _)| *voice), at > 0 && !lines[at - 1].trim().is_empty());
        let reply = blocks.last().filter(|_| last == Some(Voice::Reply)).map(|(_, text)| text.as_str());
        let prompt = line.strip_prefix("#### ").or((line.trim_end() == "####").then_some(""));
        let output = line.strip_prefix("> ").or((line.trim_end() == ">").then_some(""));
        let mut end = at + 1;
        let (voice, text) = match (prompt, output) {
            (Some(text), _) if is_untrimmed && is_ended(line) => (Voice::Prompt, text),
            (Some(text), _)
                if !is_untrimmed && reply.is_none_or(|reply| !counts_tokens && !is_heading(text, reply)) =>
            {
                (Voice::Prompt, text)
            }
            (_, Some(text)) if is_ended(line) || !is_untrimmed => (Voice::Program, text),
            // Output of several lines is marked on its first, and ended on its last.
            (_, Some(text)) if reply.is_none() && is_adjacent => {
                end += lines[end..].iter().position(|line| is_ended(line)).map_or(lines.len() - end, |last| last + 1);
                (Voice::Program, text)
            }
            _ if line.trim().is_empty() && reply.is_none() => {
                at += 1;
                continue;
            }
            _ if last == Some(Voice::Program) && is_adjacent => (Voice::Program, ""),
            _ => {
                if at >= unclosed_until {
                    match fenced_lines(&lines[at..]) {
                        Ok(count) => end = at + count,
                        Err(searched) => unclosed_until = at + searched,
                    }
                }
                (Voice::Reply, line)
            }
        };
        let text = if voice == Voice::Reply { lines[at..end].join("\n") } else { text.trim_end().to_owned() };
        match blocks.last_mut().filter(|_| last == Some(voice) && (is_adjacent || voice == Voice::Reply)) {
            Some((_, block)) => block.extend(["\n", &text]),
            None => blocks.push((voice, text)),
        }
        at = end;
    }
    blocks
}

/// How many lines the block of code that opens here takes, or how many were searched in vain for its end.
fn fenced_lines(lines: &[&str]) -> Result<usize, usize> {
    let ticks = |line: &str| line.trim_start().bytes().take_while(|&byte| byte == b'`').count();
    let width = ticks(lines[0]);
    if width < 3 {
        return Ok(1);
    }
    let closes = |line: &str| ticks(line) >= width && line.trim().len() == ticks(line);
    match (1..lines.len()).find(|&at| closes(lines[at]) || lines[at].starts_with("> Tokens:")) {
        Some(at) if closes(lines[at]) => Ok(at + 1),
        end_of_reply => Err(end_of_reply.unwrap_or(lines.len())),
    }
}

/// Whether a line with a prompt's marker is a heading of the reply before it.
fn is_heading(text: &str, reply: &str) -> bool {
    static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:\*\*|`[^`]+`:?$|\d+[.)] |(?:Step|Option|Part|Phase|Example) \w)")
            .expect("the pattern is valid")
    });
    NUMBERED.is_match(text) || reply.trim_end().ends_with(':') || reply.contains("### ")
}

fn converse(blocks: &[(Voice, String)], dialogue: &mut Dialogue, out: &Output) {
    static REASONING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)<think(?:ing-content-\w+)?>.*?</think(?:ing-content-\w+)?>").expect("the pattern is valid")
    });
    let (mut is_fed_back, mut last_said) = (false, String::new());
    for (voice, text) in blocks.iter().skip_while(|(voice, _)| *voice != Voice::Prompt) {
        match voice {
            Voice::Prompt => {
                // A command's arguments are logged again as a prompt, and so is an architect's reply to its editor.
                let typed = typed(text).filter(|typed| !is_fed_back && fingerprint(Role::User, typed) != last_said);
                dialogue.say(None, Role::User, typed.unwrap_or_default());
                last_said = fingerprint(Role::User, typed.filter(|_| text.starts_with('/')).unwrap_or_default());
                is_fed_back = false;
            }
            Voice::Reply => {
                let reply = REASONING.replace_all(text, "");
                dialogue.say(None, Role::Assistant, &reply);
                (is_fed_back, last_said) = (false, fingerprint(Role::User, &reply));
            }
            Voice::Program => {
                let edited = text.lines().filter_map(|line| line.strip_prefix("Applied edit to "));
                // The reply before holds the edit itself.
                let reply = dialogue.turns.iter().rposition(|turn| turn.role != Role::Tool);
                dialogue.edits.note(reply.unwrap_or(0), edited.map(str::to_owned).collect());
                let last = text.lines().last().unwrap_or_default();
                is_fed_back = last.starts_with("Attempt to fix ") && last.ends_with(" y");
                if out.options.tools {
                    dialogue.say(None, Role::Tool, text);
                }
            }
        }
    }
}

/// What the user said to the model, if the prompt is that.
fn typed(prompt: &str) -> Option<&str> {
    let (word, rest) = prompt.split_once(char::is_whitespace).unwrap_or((prompt, ""));
    match word.strip_prefix('/').filter(|name| name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')) {
        Some(command) => SPOKEN.contains(&command).then_some(rest),
        None if prompt == "<blank>" || prompt.starts_with('!') || prompt.contains("? (Y)es/(N)o") => None,
        None => (!opens_with(prompt, FED_BACK)).then_some(prompt),
    }
}
