//! Tags that assistants embed in plain text.

use std::sync::LazyLock;

use regex::Regex;

/// Takes each `<tag …>body</tag>` out of `text`, and returns the rest and the bodies.
///
/// An element that is never closed runs to the end if `open_ended`, as in a reply cut short, and otherwise stays.
pub(super) fn extract<'a>(text: &'a str, tag: &str, open_ended: bool) -> (String, Vec<&'a str>) {
    let (open, close) = (format!("<{tag}"), format!("</{tag}>"));
    let (mut kept, mut bodies, mut rest) = (String::new(), Vec::new(), text);
    while let Some((before, after)) = rest.split_once(&open) {
        if !after.starts_with(['>', ' ', '\n']) {
            kept.extend([before, &open]);
            rest = after;
            continue;
        }
        // A tag that opens in the middle of a line and never closes is only being talked about.
        let starts_line = before.is_empty() || before.ends_with('\n');
        let element = after.split_once(&close).or((open_ended && starts_line).then_some((after, "")));
        let Some((inside, after)) = element else { break };
        bodies.push(inside.split_once('>').map_or("", |(_, body)| body).trim_matches(['\r', '\n']));
        kept.push_str(before);
        rest = if kept.is_empty() || kept.ends_with('\n') { after.trim_start_matches(['\r', '\n']) } else { after };
    }
    kept.push_str(rest);
    if !bodies.is_empty() {
        kept.truncate(kept.trim_end().len());
    }
    (kept, bodies)
}

/// Drops what ibid itself handed to an assistant, so that a memory is not stored again as something said.
///
/// Gemini CLI escapes the tags, and any agent may cut the text short of its closing one.
pub(super) fn without_recall(text: String) -> String {
    if !text.contains("ibid-recall") {
        return text;
    }
    static ESCAPED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:&(?:amp;)?lt;|\\u003c)(/?ibid-recall)(?:&(?:amp;)?gt;|\\u003e)").expect("the pattern is valid")
    });
    let unescaped = ESCAPED.replace_all(&text, "<$1>");
    let (mut kept, bodies) = extract(&unescaped, "ibid-recall", false);
    match ["<ibid-recall>\n", "<ibid-recall>\r\n"].iter().find_map(|opening| kept.find(opening)) {
        Some(unclosed) => kept.truncate(kept[..unclosed].trim_end().len()),
        None if bodies.is_empty() => return text,
        None => {}
    }
    kept
}

/// The name of the element that `text` opens with, and what follows that element.
pub(super) fn leading_element(text: &str) -> Option<(&str, &str)> {
    let inside = text.trim_start().strip_prefix('<')?;
    let (tag, rest) = inside.split_at(inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-')?);
    let (_, after) = rest.strip_prefix(['>', ' ', '\n'])?.split_once(&format!("</{tag}>"))?;
    Some((tag, after))
}

/// Drops the reasoning that some models write before a reply.
pub(super) fn without_thinking(text: &str) -> &str {
    let after = |tag| {
        let inside = text.trim_start().strip_prefix(&format!("<{tag}>"))?;
        Some(inside.split_once(&format!("</{tag}>")).map_or("", |(_, reply)| reply.trim_start()))
    };
    ["think", "thinking", "reasoning"].into_iter().find_map(after).unwrap_or(text)
}
