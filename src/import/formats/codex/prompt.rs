//! Tells what the user typed from all else that Codex logs in the user's role.

use crate::import::markup::{extract, leading_element};

/// A user part that opens with one of these was written by the program.
const INJECTED: &[&str] = &[
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<skill>",
    "<subagent_notification>",
    "<user_shell_command>",
    "<user_action>",
    "<permissions instructions>",
    "<collaboration_mode>",
    "<recommended_plugins>",
    "<goal_context>",
    "<codex_internal_context",
    "<hook_prompt",
    "<external_",
    "<agent_message_board_notification",
    "<codex_delegation",
    "<heartbeat>",
    "PLEASE IMPLEMENT THIS PLAN:",
    "Warning: Your account was flagged",
    "Another language model started to solve this problem",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec processes",
];
/// Wraps what was said aloud, with the talk that led up to it.
const VOICE: &str = "<realtime_delegation";
const REQUEST_HEADING: &str = "## My request for Codex:";

/// The user's own words in one part of a prompt.
pub(super) fn typed(part: &str) -> Option<&str> {
    let start = part.trim();
    let frames_an_image =
        start == "</image>" || start.starts_with("<image") && start.find('>') == Some(start.len() - 1);
    let is_scheduled = start.starts_with("Automation: ") && start.contains("\nAutomation ID: ");
    if start.starts_with(VOICE) {
        let inside = |text, tag| extract(text, tag, true).1.first().copied();
        return inside(start, "input")
            .or_else(|| inside(start, &VOICE[1..]).filter(|words| !words.contains("</")))
            .map(str::trim);
    }
    if frames_an_image || is_scheduled || INJECTED.iter().any(|opening| start.starts_with(opening)) {
        return None;
    }
    match part
        .split_once(REQUEST_HEADING)
        .or_else(|| part.split_once("\n## My request:").filter(|_| start.starts_with('#')))
    {
        Some((context, request)) if !context.ends_with([' ', '`', '"']) => Some(request.trim()),
        _ => (!start.starts_with("# Context from my IDE setup")).then_some(part),
    }
}

/// Codex often adds another kind of context, and always as one element with a name of several words.
pub(super) fn is_context(part: &str) -> bool {
    let is_whole = |(tag, after): (&str, &str)| tag.contains(['_', '-']) && after.trim().is_empty();
    !part.trim_start().starts_with(VOICE) && leading_element(part).is_some_and(is_whole)
}
