//! Reads a chat's record from its two ends. Nothing of it is stored, so it follows every edit, mask and erasure.

use std::ops::Range;

use super::Reader;
use crate::error::Result;
use crate::judge::record::{Turn, ending, opening, request, title};
use crate::types::{Chat, Cite, Quotation, is_agent};

/// The first real prompt is looked for among so many of the user's, and the last word among so many turns.
const OPENING_PROMPTS: u32 = 6;
const CLOSING_TURNS: u32 = 16;
/// Holds for what was typed or said in the main thread.
const SPOKEN: &str = "chat = ?1 AND is_current AND branch IS NULL AND kind IS NULL AND role != 'tool'";

/// How much is read of a chat's messages.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    /// Only enough for a missing title.
    Title,
    Record,
}

/// What a record takes from the chat's own row.
pub(super) struct Setting {
    pub row: i64,
    pub folder: Option<String>,
    pub git_branch: Option<String>,
}

fn quotation(key: i64, text: &str, bytes: Range<usize>) -> Quotation {
    Quotation { text: text[bytes.clone()].to_owned(), cite: Cite::new(key.cast_unsigned(), bytes) }
}

impl Reader<'_> {
    pub(super) fn describe(&self, mut chat: Chat, setting: Setting, detail: Detail) -> Result<Chat> {
        chat.title.take_if(|title| title.trim().is_empty());
        let asked = if chat.title.is_none() || detail == Detail::Record { self.asked(setting.row)? } else { None };
        if let Some(asked) = asked.as_ref().filter(|_| chat.title.is_none()) {
            (chat.title, chat.is_titled_by_prompt) = (Some(title(&asked.text)), true);
        }
        if detail == Detail::Title {
            return Ok(chat);
        }
        let sql = format!(
            "SELECT cite_key, role = 'user', text FROM messages WHERE {SPOKEN} ORDER BY seq DESC, id DESC LIMIT {CLOSING_TURNS}"
        );
        let mut last: Vec<(i64, bool, String)> = self.rows(&sql, [setting.row], |row| row.try_into())?;
        last.reverse();
        let turns: Vec<Turn<'_>> = last.iter().map(|(_, is_users, text)| Turn { is_users: *is_users, text }).collect();
        let files = self.files_of_chat(setting.row, setting.folder.as_deref())?;
        let ending = ending(&turns, setting.folder.is_some() || !files.is_empty() || is_agent(&chat.source));
        let quoted = |(at, bytes): (usize, Range<usize>)| quotation(last[at].0, &last[at].2, bytes);
        let record = &mut chat.record;
        (record.asked, record.files, record.branch) = (asked, files, setting.git_branch);
        record.outcome = ending.outcome.into_iter().map(quoted).collect();
        record.left_open = ending.left_open.into_iter().map(quoted).collect();
        Ok(chat)
    }

    /// The first real prompt, or else whatever the user said or attached first.
    fn asked(&self, chat: i64) -> Result<Option<Quotation>> {
        let sql = format!(
            "SELECT cite_key, text FROM messages WHERE {SPOKEN} AND role = 'user' ORDER BY seq, id LIMIT {OPENING_PROMPTS}"
        );
        let mut asked = None;
        self.each(&sql, [chat], |row| {
            let (key, text) = (row.get(0)?, row.text(1)?);
            asked = request(text).map(|bytes| quotation(key, text, bytes));
            Ok(asked.is_none())
        })?;
        if asked.is_some() {
            return Ok(asked);
        }
        let sql = "SELECT cite_key, text FROM messages WHERE chat = ?1 AND is_current AND role = 'user'
                   AND branch IS NULL ORDER BY seq, id LIMIT 1";
        let first: Option<(i64, String)> = self.rows(sql, [chat], |row| row.try_into())?.pop();
        Ok(first.map(|(key, text)| quotation(key, &text, opening(&text))))
    }
}
