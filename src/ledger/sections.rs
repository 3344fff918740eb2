//! What sets a document apart from a chat: it is read whole, its sections come and go, and it may move.
//!
//! A section's id is a hash of its text, so the same id in another document is the same text.

use rustc_hash::{FxHashMap, FxHashSet};

use super::row::micros;
use super::scope::VISIBLE;
use super::sql::params;
use super::{Reader, Viewpoint, Writer};
use crate::error::Result;
use crate::import::{chat_hash, document_path, masked_id};
use crate::text::sentences;
use crate::types::{ChatHead, FILE, ImportedMessage, id_hash};

/// Holds for a message `m` that the index `sections_by_id` lists.
const SECTION: &str = "m.role = 'other' AND m.kind = 'document'";
/// A sentence this long in two sections shows that one is a wording of the other.
const TELLING_BYTES: usize = 16;

/// The document that an arriving one was moved or copied from.
#[derive(Default)]
pub(super) struct Origin {
    /// Its row, if it is stored.
    pub chat: Option<i64>,
    /// The hash that its tombstones go by.
    pub buried_as: Option<i64>,
}

impl Reader<'_> {
    /// The paths of the documents that have any section left.
    pub fn document_paths(&self) -> Result<Vec<String>> {
        let sql = "SELECT chat_id FROM chats c INDEXED BY documents WHERE source = 'file'
                   AND EXISTS (SELECT 1 FROM messages WHERE chat = c.id AND is_current) ORDER BY chat_id";
        self.rows(sql, [], |row| row.get(0))
    }

    /// The id that the document at `path` is stored under. Older rules may have left it unmasked, until a scrub.
    pub(super) fn stored_id(&self, path: &str) -> Result<String> {
        let (masked, sql) = (masked_id(path), "SELECT EXISTS (SELECT 1 FROM chats WHERE chat_id = ?1 AND source = ?2)");
        Ok(if masked != path && self.value(sql, [path, FILE])? { path.to_owned() } else { masked })
    }

    /// A document may be asked for by its real path. Any other id stands for itself.
    pub(super) fn id_meant_by(&self, given: &str) -> Result<String> {
        let is_stored = || self.value("SELECT EXISTS (SELECT 1 FROM chats WHERE chat_id = ?1)", [given]);
        Ok(if !given.contains(['/', '\\']) || is_stored()? { given.to_owned() } else { masked_id(given) })
    }

    /// A stored document that has most of the sections, or has one and has just lost its file. Or a forgotten one that
    /// had one of them, unless the user names a file of another age, such as a later draft.
    pub(super) fn origin_of(&self, head: &ChatHead, sections: &[ImportedMessage]) -> Result<Origin> {
        let (mut shared, mut origin) = (FxHashMap::<(i64, String), usize>::default(), Origin::default());
        let twins = format!(
            "SELECT c.id, c.chat_id FROM messages m INDEXED BY sections_by_id CROSS JOIN chats c ON c.id = m.chat
             WHERE {SECTION} AND m.message_id = ?1 AND c.chat_id != ?2 ORDER BY m.id DESC LIMIT 8"
        );
        let buried = "SELECT (SELECT chat FROM tombstones WHERE message = ?1 AND source = 'file' AND (?3 OR time = ?2)
             ORDER BY chat LIMIT 1)";
        for section in sections.iter().filter(|_| head.source == FILE && head.is_whole) {
            self.rows(&twins, [&section.message_id, &head.chat_id], |row| {
                *shared.entry((row.get(0)?, row.get(1)?)).or_default() += 1;
                Ok(())
            })?;
            if origin.buried_as.is_none() {
                origin.buried_as =
                    self.value(buried, params![id_hash(&section.message_id), micros(section.time), head.is_followed])?;
            }
        }
        let (mut likeliest, in_use) = (None, "SELECT EXISTS (SELECT 1 FROM messages WHERE chat = ?1 AND is_current)");
        for ((chat, path), count) in shared {
            let has_moved = head.is_followed && !document_path(&path).exists() && self.value(in_use, [chat])?;
            likeliest =
                likeliest.max((has_moved || count * 2 > sections.len()).then_some((has_moved, count, chat, path)));
        }
        if let Some((.., chat, path)) = likeliest {
            origin = Origin { chat: Some(chat), buried_as: origin.buried_as.or(Some(chat_hash(&path))) };
        }
        Ok(origin)
    }

    /// Adds to `doomed` what its sections were before an edit or a move, which is kept only for citations.
    pub(super) fn mark_former_sections(&self, from: &Viewpoint, takes_whole: bool) -> Result<()> {
        let sql = format!(
            "SELECT m.chat, m.cite_key, m.text FROM doomed d CROSS JOIN messages m ON m.id = d.message
             WHERE {SECTION} ORDER BY d.message"
        );
        let doomed: Vec<(i64, i64, String)> = self.rows(&sql, [], |row| row.try_into())?;
        let Some(&(chat, key, _)) = doomed.first() else { return Ok(()) };
        let telling: FxHashSet<&str> = doomed.iter().flat_map(|(.., text)| telling_sentences(text)).collect();
        // Its former places are gone, and had half of what it has now, or it has half of what they had.
        let places = format!(
            "SELECT c.id FROM messages own
             CROSS JOIN messages m INDEXED BY sections_by_id ON m.message_id = own.message_id AND {SECTION}
             CROSS JOIN chats c ON c.id = m.chat WHERE own.chat = ?2 AND {VISIBLE} GROUP BY c.id
             HAVING c.id = ?2 OR (NOT EXISTS (SELECT 1 FROM messages WHERE chat = c.id AND is_current)
                AND (2 * count(*) >= (SELECT count(*) FROM messages WHERE chat = c.id)
                     OR 2 * count(*) >= (SELECT count(*) FROM messages WHERE chat = ?2 AND is_current)))"
        );
        for place in self.rows(&places, params![from, chat], |row| row.get::<i64>(0))? {
            let removed: Vec<(i64, String)> =
                self.rows("SELECT id, text FROM messages WHERE chat = ?1 AND removed", [place], |row| row.try_into())?;
            for (row, text) in removed {
                let is_alike = || {
                    telling_sentences(&text).any(|sentence| telling.contains(sentence))
                        || doomed.iter().any(|(.., doomed)| *doomed == text)
                };
                if takes_whole || is_alike() {
                    self.doom("INSERT INTO doomed VALUES (?1, ?2) ON CONFLICT DO NOTHING", [row, key])?;
                }
            }
        }
        Ok(())
    }
}

fn telling_sentences(text: &str) -> impl Iterator<Item = &str> {
    sentences(text).map(|bytes| text[bytes].trim()).filter(|sentence| sentence.len() >= TELLING_BYTES)
}

/// Whether a heading has words from a section that is not to be kept.
pub(super) fn is_heading_from(heading: &str, erased: &[&str]) -> bool {
    let opens_with = |text: &str, part: &str| text.lines().any(|line| line.trim_matches(['#', ' ', '*']) == part);
    heading.split(" > ").any(|part| erased.iter().any(|text| opens_with(text, part)))
}

impl Writer<'_> {
    /// Takes the messages of a chat that are not `kept` out of search. Returns how many.
    pub(super) fn remove_all_but(&self, head: &ChatHead, kept: &FxHashSet<String>) -> Result<u64> {
        let current: Vec<(i64, String)> = self.rows(
            "SELECT m.id, m.message_id FROM chats c CROSS JOIN messages m ON m.chat = c.id
             WHERE c.chat_id = ?1 AND c.source = ?2 AND m.is_current AND NOT coalesce(?3 < c.as_of, FALSE)
             ORDER BY m.seq, m.id",
            params![head.chat_id, head.source, micros(head.as_of)],
            |row| row.try_into(),
        )?;
        let mut removed = 0;
        for (row, _) in current.iter().filter(|(_, id)| !kept.contains(id)) {
            self.run("UPDATE messages SET removed = TRUE WHERE id = ?1", [row])?;
            self.retire(*row)?;
            removed += 1;
        }
        let sql = "UPDATE chats SET as_of = ?3 WHERE chat_id = ?1 AND source = ?2 AND ?3 > coalesce(as_of, 0)";
        self.run(sql, params![head.chat_id, head.source, micros(head.as_of)])?;
        Ok(removed)
    }

    /// A file that is renamed must not thereby leave its project, or come back into memory.
    pub(super) fn place_like(&self, chat: i64, origin: i64) -> Result<()> {
        let sql = "UPDATE chats SET (project, project_by, mode, mode_by) =
                       (SELECT project, project_by, mode, mode_by FROM chats WHERE id = ?2)
                   WHERE id = ?1 AND project IS NULL";
        self.run(sql, [chat, origin]).map(drop)
    }

    /// Gives a new section's chunks the vectors that the same text has in `origin`.
    pub(super) fn take_vectors(&self, message: i64, origin: i64) -> Result<()> {
        self.run(
            "INSERT INTO vectors (chunk, code) SELECT k.id, v.code FROM messages own
             CROSS JOIN messages twin ON twin.chat = ?2 AND twin.message_id = own.message_id AND twin.text = own.text
             CROSS JOIN chunks k ON k.message = own.id
             CROSS JOIN chunks t ON t.message = twin.id AND t.start_byte = k.start_byte AND t.end_byte = k.end_byte
             CROSS JOIN vectors v ON v.chunk = t.id WHERE own.id = ?1 ORDER BY k.id",
            [message, origin],
        )?;
        let sql = "DELETE FROM embed_queue WHERE chunk IN
                   (SELECT k.id FROM chunks k CROSS JOIN vectors v ON v.chunk = k.id WHERE k.message = ?1)";
        self.run(sql, [message]).map(drop)
    }

    /// The sections that stay must not keep, as their heading, a line of one in `doomed`.
    pub(super) fn erase_headings(&self, chat: i64) -> Result<()> {
        let sql =
            "SELECT text FROM messages WHERE chat = ?1 AND heading IS NOT NULL AND id IN (SELECT message FROM doomed)";
        let erased: Vec<String> = self.rows(sql, [chat], |row| row.get(0))?;
        let erased: Vec<&str> = erased.iter().map(String::as_str).collect();
        let sql = "SELECT DISTINCT heading FROM messages WHERE chat = ?1 AND heading IS NOT NULL";
        for heading in self.rows(sql, [chat], |row| row.get::<String>(0))? {
            if is_heading_from(&heading, &erased) {
                self.run(
                    "UPDATE messages SET heading = NULL WHERE chat = ?1 AND heading = ?2",
                    params![chat, heading],
                )?;
            }
        }
        Ok(())
    }
}
