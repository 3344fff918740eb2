//! The shell command that takes up a coding agent's chat again.

use shlex::try_quote;

use super::Message;

/// The folder and the id come from a file, so both are quoted: for PowerShell if the chat was on Windows, and
/// otherwise for a POSIX shell.
pub(crate) fn resume_command(message: &Message) -> Option<String> {
    let (id, folder) = (&message.chat_id, message.folder.as_deref());
    let resume = format!("{} {}", program(message.source.as_deref()?)?, argument(id)?);
    let is_for_windows =
        folder.map_or(cfg!(windows), |folder| folder.starts_with(r"\\") || folder.get(1..2) == Some(":"));
    // There an agent may be a batch file, which reads its arguments once more.
    if is_for_windows && !id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return None;
    }
    match folder {
        // The PowerShell that comes with Windows has no `&&`.
        Some(folder) if is_for_windows => Some(format!("cd -LiteralPath {}; if ($?) {{ {resume} }}", literal(folder)?)),
        Some(folder) => Some(format!("cd {} && {resume}", argument(folder)?)),
        None => Some(resume),
    }
}

/// PowerShell ends a string at a typographic quote too, unless it is doubled.
fn literal(text: &str) -> Option<String> {
    let doubled = text.chars().flat_map(|c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 }));
    (!text.contains(char::is_control)).then(|| format!("'{}'", doubled.collect::<String>()))
}

/// Whether the message is from a chat with a coding agent.
pub(crate) fn is_with_agent(message: &Message) -> bool {
    message.folder.is_some() || message.source.as_deref().is_some_and(is_agent)
}

pub(crate) fn is_agent(source: &str) -> bool {
    program(source).is_some() || ["aider", "cline", "copilot", "cursor", "roo-code"].contains(&source)
}

fn program(source: &str) -> Option<&'static str> {
    match source {
        "claude-code" => Some("claude --resume"),
        "codex" => Some("codex resume"),
        "gemini-cli" => Some("gemini --resume"),
        "copilot-cli" => Some("copilot --resume"),
        "opencode" => Some("opencode --session"),
        _ => None,
    }
}

/// No quoting keeps a leading dash from being an option, or a pasted control character from being a key press.
fn argument(text: &str) -> Option<String> {
    let is_plain = !text.starts_with('-') && !text.contains(char::is_control);
    try_quote(text).ok().filter(|_| is_plain).map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::Role;

    fn resume(source: &str, id: &str, folder: Option<&str>) -> Option<String> {
        let (source, folder) = (Some(source.into()), folder.map(String::from));
        resume_command(&Message { source, folder, ..Message::new(id, "1", Role::User, "Hello") })
    }

    #[test]
    fn each_agent_has_its_command() {
        assert_eq!(resume("claude-code", "a-1", Some("/a b")).unwrap(), "cd '/a b' && claude --resume a-1");
        assert_eq!(resume("codex", "a-1", Some("/a")).unwrap(), "cd /a && codex resume a-1");
        assert_eq!(resume("gemini-cli", "a-1", None).unwrap(), "gemini --resume a-1");
        assert_eq!(resume("chatgpt", "a-1", None), None);
    }

    #[test]
    fn a_chat_from_windows_gets_a_line_for_powershell() {
        let line = r"cd -LiteralPath 'C:\Jo''s ’’$a [1]'; if ($?) { codex resume a-1 }";
        assert_eq!(resume("codex", "a-1", Some(r"C:\Jo's ’$a [1]")).unwrap(), line);
        assert_eq!(resume("codex", "a&b", Some(r"\\server\share")), None);
    }

    #[test]
    fn stored_text_stays_one_argument() {
        for text in ["a; echo b", "$(echo b)", "`echo b`", "it's \"so\"", "a\\", "a && b", "~", "*"] {
            let words = shlex::split(&resume("codex", text, Some(text)).unwrap()).unwrap();
            assert_eq!(words, ["cd", text, "&&", "codex", "resume", text]);
        }
        assert_eq!(resume("codex", "$(b)", None).as_deref(), (!cfg!(windows)).then_some("codex resume '$(b)'"));
        assert_eq!(resume("codex", "--help", None), None);
        assert_eq!(resume("codex", "a", Some("/a\nb")), None);
    }
}
