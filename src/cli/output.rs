//! How a command ends, and how stored text reaches a terminal without driving it.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use serde::Serialize;

use crate::advice::advised;

pub enum Outcome {
    Done,
    Nothing,
    /// The command's own output has said what is wrong.
    Unsound,
}

impl Outcome {
    pub fn found(any: bool) -> Self {
        if any { Self::Done } else { Self::Nothing }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Library(#[from] ibid::Error),
    #[error("reading or writing failed: {0}. Check the redirection, and the free disk space")]
    Output(#[from] io::Error),
    /// No error, since running the command again would do its work twice.
    #[error("it was stored, but the report could not be written: {0}")]
    Unreported(io::Error),
}

pub type Finished = Result<Outcome, Failure>;

/// Writes a line to standard error. If that is closed, there is nobody to tell.
pub fn complain(label: &str, text: &str) {
    let _ = writeln!(io::stderr(), "{label}: {}", Safe(&advised(&without_addresses(text))));
}

/// An error may quote a database's address that was put in the wrong place, with its password.
pub fn without_addresses(text: &str) -> String {
    let arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    arguments.fold(text.to_owned(), |text, argument| {
        let start =
            ["postgres://", "postgresql://"].into_iter().find_map(|scheme| Some(argument.find(scheme)? + scheme.len()));
        match start.map(|start| &argument[start..]).filter(|address| address.contains(['@', '='])) {
            Some(address) => text.replace(address, "…"),
            None => text,
        }
    })
}

fn drives_terminal(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Displays text with its control characters spelled out.
pub struct Safe<'a>(pub &'a str);

impl fmt::Display for Safe<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut chars = self.0.chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                '\r' if chars.peek() == Some(&'\n') => {}
                _ if drives_terminal(c) => write!(f, "{}", c.escape_default())?,
                _ => f.write_char(c)?,
            }
        }
        Ok(())
    }
}

/// The same, kept to one line, so that a title or a name cannot pass for ibid's own output.
pub fn one_line(text: &str) -> String {
    Safe(&text.split_whitespace().collect::<Vec<_>>().join(" ")).to_string()
}

/// Writes one line of JSON. serde_json leaves the controls above ASCII as they are, so they are escaped here.
pub fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_string(value)?;
    let mut written = 0;
    for (at, control) in json.char_indices().filter(|&(_, c)| c > '~' && drives_terminal(c)) {
        write!(out, "{}\\u{:04x}", &json[written..at], u32::from(control))?;
        written = at + control.len_utf8();
    }
    writeln!(out, "{}", &json[written..])
}

/// `1 chat`, `2 chats`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
