//! The write gate. Every message enters the ledger through [`Writer::put`].

use std::collections::BTreeMap;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::identity::Identity;
use super::repositories::Settled;
use super::row::micros;
use super::sections::is_heading_from;
use super::sql::{Params, Session, params};
use super::traces::is_made_from;
use super::{Writer, files};
use crate::advice;
use crate::error::Result;
use crate::secrets;
use crate::text::chunk::chunks;
use crate::text::language::is_non_english;
use crate::types::{
    CALENDAR, ChatHead, FILE, ImportedMessage, MAX_MESSAGE_BYTES, Naming, Role, SourceKind, Transcript, id_hash,
    message_key,
};

/// Ids, names and titles are labels, not text.
pub(super) const MAX_LABEL_BYTES: usize = 4096;

/// Who set a chat's project or mode. A lower one never overrides a higher.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Authority {
    #[default]
    Source = 0,
    ImportFlag = 1,
    User = 2,
}

/// What the gate did, over any number of transcripts.
#[derive(Debug, Default)]
pub(crate) struct Written {
    pub chats: FxHashSet<i64>,
    /// The chats and the messages that were read, by the kind of their chat.
    pub kinds: BTreeMap<SourceKind, [u64; 2]>,
    pub messages: u64,
    pub added: u64,
    pub revised: u64,
    pub removed: u64,
    pub masked: u64,
    pub chunks: u64,
    /// Filled only if the caller has asked for it by setting it.
    pub new_rows: Option<NewRows>,
    pub skipped: BTreeMap<String, u64>,
    /// The chats that stay in a closed project, though they came with another.
    pub held: FxHashSet<i64>,
    /// New projects that were closed like one that they may be the same as.
    pub closed: Vec<String>,
    /// For the later pieces of a chat, by its derived id.
    pub identities: FxHashMap<String, Identity>,
    /// Under retention, the latest time that has arrived in each chat, whether it was kept or not.
    pub chat_times: FxHashMap<i64, Option<i64>>,
}

#[derive(Debug, Default)]
pub(crate) struct NewRows {
    pub messages: Vec<i64>,
    /// Some stored message now has another text.
    pub has_edits: bool,
    pub chunks: Vec<i64>,
}

impl Written {
    fn skip(&mut self, reason: &str) {
        *self.skipped.entry(reason.to_owned()).or_default() += 1;
    }
}

/// The chat that turns are being written to.
struct Target<'a> {
    row: i64,
    head: &'a ChatHead,
    /// The transcript is older than what is stored, so it may add but not alter.
    outdated: bool,
    /// A repository gave it its project, and it is still in the same folder, whatever that holds by now.
    is_placed: bool,
    is_new: bool,
    /// The document that it was moved or copied from.
    origin: Option<i64>,
    priority: i64,
}

/// A stored revision of the message that is being written.
struct Revision {
    row: i64,
    number: u32,
    is_current: bool,
    seq: u32,
    same_text: bool,
}

impl Writer<'_> {
    /// Stores what is new in `transcript`.
    pub fn put(&self, transcript: Transcript, project_by: Authority, written: &mut Written) -> Result<()> {
        let Transcript { mut head, mut turns } = transcript;
        if head.source == FILE {
            head.chat_id = self.stored_id(&head.chat_id)?;
            head.title = head.title.as_deref().map(secrets::masked_path);
        }
        if self.is_forgotten_invitation(&head)? {
            turns.iter().for_each(|_| written.skip(&format!("forgotten, {}", advice::LIFT)));
            return Ok(());
        }
        self.merge_with_copy(&head, &mut turns)?;
        head.title.iter_mut().for_each(make_label);
        // Git and the agents say `HEAD` where there is no branch.
        head.git_branch.take_if(|name| {
            ["", "HEAD"].contains(&name.trim()) || name.contains(char::is_control) || name.len() > MAX_LABEL_BYTES
        });
        head.url.iter_mut().chain(&mut head.git_branch).for_each(|label| _ = secrets::mask(label));
        if let Some(repository) = head.repository.as_mut().filter(|repository| repository.is_gone) {
            repository.is_under_git |= head.git_branch.is_some();
        }
        if head.naming == Naming::Derived {
            written.identities.insert(head.chat_id.clone(), self.identify(&head, &turns)?);
        }
        let mut alike = None;
        if let Some(identity) = written.identities.get(&head.chat_id).filter(|_| head.naming != Naming::Given) {
            Identity { chat_id: head.chat_id, alike } = identity.clone();
        }
        let origin = self.origin_of(&head, &turns)?;
        let graveyard = self.graveyard(&head)?.sharing_with(alike.as_deref().map(id_hash).or(origin.buried_as));
        let oldest = micros(self.settings()?.oldest_chat());
        let mut chat_time = None;
        if oldest.is_some() {
            let earlier = written.chat_times.entry(id_hash(&format!("{} {}", head.source, head.chat_id))).or_default();
            let dated = micros(turns.iter().filter_map(|turn| turn.time).max());
            *earlier = dated.max(*earlier);
            if turns.iter().any(|turn| turn.time.is_none()) {
                chat_time = self.chat_time(&head, *earlier)?;
            }
        }
        if head.is_whole {
            written.removed +=
                self.remove_all_but(&head, &turns.iter().map(|turn| turn.message_id.clone()).collect())?;
        }
        let (mut admitted, mut kept_out) = (Vec::with_capacity(turns.len()), Vec::new());
        for mut turn in turns {
            match refusal(self.sql, &head, &turn) {
                Some(reason) => written.skip(reason),
                None if graveyard.holds(&turn)? => {
                    written.skip(&format!("forgotten, {}", advice::LIFT));
                    kept_out.push(turn.text);
                }
                None if micros(turn.time).or(chat_time).zip(oldest).is_some_and(|(said, oldest)| said < oldest) => {
                    written.skip("older than `keep-chats` allows");
                    kept_out.push(turn.text);
                }
                None => {
                    turn.masked |= secrets::mask(&mut turn.text);
                    turn.files = files::admitted(turn.files);
                    turn.file = turn.file.as_deref().map(secrets::masked_path);
                    turn.file.iter_mut().chain(&mut turn.heading).for_each(make_label);
                    turn.metadata = secrets::masked_metadata(&turn.metadata);
                    admitted.push(turn);
                }
            }
        }
        if admitted.is_empty() {
            return Ok(());
        }
        let (erased, kind) = (Vec::from_iter(kept_out.iter().map(String::as_str)), SourceKind::of_source(&head.source));
        admitted.iter_mut().for_each(|turn| _ = turn.heading.take_if(|heading| is_heading_from(heading, &erased)));
        if let Some(title) = head.title.as_ref().filter(|_| kind == SourceKind::Chat) {
            let kept: Vec<&str> =
                admitted.iter().filter(|turn| turn.role == Role::User).map(|turn| &*turn.text).collect();
            if graveyard.holds_title(title)? || (!erased.is_empty() && is_made_from(title, &erased, &kept, false)) {
                head.title = None;
            }
        }
        if head.source == CALENDAR {
            self.join_carriers(&mut head)?;
        }
        let target = Target { origin: origin.chat, ..self.put_chat(&head, &admitted)? };
        if let Some(origin) = origin.chat.filter(|_| target.is_new && head.project.is_none()) {
            self.place_like(target.row, origin)?;
        }
        self.put_in_project(&target, project_by, written)?;
        let [chats, messages] = written.kinds.entry(kind).or_default();
        *chats += u64::from(written.chats.insert(target.row));
        *messages += admitted.len() as u64;
        let places = self.places(target.row, &admitted)?;
        for (turn, seq) in admitted.iter_mut().zip(places) {
            self.mask_answer(target.row, seq, turn)?;
            written.messages += 1;
            written.masked += u64::from(turn.masked);
            self.put_turn(&target, turn, seq, written)?;
        }
        Ok(())
    }

    /// Gives `now` to the turns that have no time. One that is stored already gets none, so that a repeat changes nothing.
    pub fn date_new_turns(&self, Transcript { head, turns }: &mut Transcript, now: Timestamp) -> Result<()> {
        for turn in turns.iter_mut().filter(|turn| turn.time.is_none()) {
            let is_repeat = self.rows(
                "SELECT text FROM messages WHERE message_id = ?3
                    AND chat = (SELECT id FROM chats WHERE chat_id = ?1 AND source = ?2)",
                [&head.chat_id, &head.source, &turn.message_id],
                |row| {
                    let (stored, arriving) = (row.text(0)?, secrets::masked(&turn.text));
                    Ok(is_same_text(stored, &arriving) || stored == masked_as_answer(&arriving))
                },
            )?;
            turn.time = (!is_repeat.contains(&true)).then_some(now);
        }
        Ok(())
    }

    fn put_chat<'a>(&self, head: &'a ChatHead, turns: &[ImportedMessage]) -> Result<Target<'a>> {
        let known = self.rows(
            "SELECT id, as_of, title, repository IS NOT NULL AND folder IS NOT DISTINCT FROM ?3
             FROM chats WHERE chat_id = ?1 AND source = ?2",
            params![head.chat_id, head.source, head.folder],
            |row| <(i64, Option<i64>, Option<String>, bool)>::try_from(row),
        )?;
        let is_new = known.is_empty();
        let (row, as_of, title, is_placed) = match known.into_iter().next() {
            Some(known) => known,
            None => {
                let sql = "INSERT INTO chats (chat_id, source, project) VALUES (?1, ?2, ?3)";
                (self.insert(sql, params![head.chat_id, head.source, self.closed_origin(head)?])?, None, None, false)
            }
        };
        let outdated = micros(head.as_of).zip(as_of).is_some_and(|(arriving, stored)| arriving < stored);
        if !outdated {
            self.run(
                "UPDATE chats SET title = coalesce(?2, title), url = coalesce(?3, url), folder = coalesce(?4, folder),
                    forked_from = coalesce(?5, forked_from), as_of = coalesce(?6, as_of),
                    mode = CASE WHEN mode_by = 0 THEN coalesce(?7, mode) ELSE mode END,
                    git_branch = coalesce(?8, git_branch)
                 WHERE id = ?1",
                params![
                    row,
                    head.title,
                    head.url,
                    head.folder,
                    head.forked_from,
                    micros(head.as_of),
                    head.mode,
                    head.git_branch
                ],
            )?;
            if head.title.is_some() && head.title != title {
                self.touch_opening(row)?;
            }
        }
        let times = || turns.iter().filter_map(|turn| turn.time);
        let updated: Option<i64> = self.value(
            "UPDATE chats SET started = CASE WHEN ?2 < started THEN ?2 ELSE coalesce(started, ?2) END,
                updated = CASE WHEN ?3 > updated THEN ?3 ELSE coalesce(updated, ?3) END
             WHERE id = ?1 RETURNING updated",
            params![row, micros(times().min()), micros(times().max())],
        )?;
        Ok(Target { row, head, outdated, is_placed, is_new, origin: None, priority: updated.unwrap_or(0) })
    }

    fn put_in_project(&self, chat: &Target<'_>, by: Authority, written: &mut Written) -> Result<()> {
        let Some(name) = &chat.head.project else { return Ok(()) };
        let Settled { project, address, was_closed } = match &chat.head.repository {
            Some(repository) => self.settle(name, repository)?,
            None => Settled { project: name.clone(), address: None, was_closed: false },
        };
        written.closed.extend(was_closed.then(|| project.clone()));
        if let Some(mode) = chat.head.project_mode {
            self.adopt_mode(&project, mode)?;
        }
        if chat.is_placed && address.is_some() {
            return Ok(());
        }
        let (may_move, is_held): (bool, bool) = self.row(
            "SELECT project_by <= ?3 AND (?3 > 0 OR NOT ?4),
                EXISTS (SELECT 1 FROM projects p WHERE name = project AND name != ?2 AND p.mode != 'open')
             FROM chats WHERE id = ?1",
            params![chat.row, project, by as u8, chat.outdated],
            |row| row.try_into(),
        )?;
        if may_move && !is_held {
            self.run(
                "UPDATE chats SET project = ?2, project_by = ?3,
                    repository = coalesce(?4, CASE WHEN project = ?2 THEN repository END)
                 WHERE id = ?1",
                params![chat.row, project, by as u8, address],
            )?;
        }
        written.held.extend((may_move && is_held).then_some(chat.row));
        Ok(())
    }

    fn put_turn(&self, chat: &Target<'_>, turn: &ImportedMessage, seq: u32, written: &mut Written) -> Result<()> {
        let stored = self.rows(
            "SELECT id, revision, is_current, seq, text FROM messages WHERE chat = ?1 AND message_id = ?2
             ORDER BY revision",
            params![chat.row, turn.message_id],
            |row| {
                let same_text = is_same_text(row.text(4)?, &turn.text);
                Ok(Revision {
                    row: row.get(0)?,
                    number: row.get(1)?,
                    is_current: row.get(2)?,
                    seq: row.get(3)?,
                    same_text,
                })
            },
        )?;
        let current = stored.iter().find(|revision| revision.is_current);
        let seq = turn.seq.or(current.map(|current| current.seq)).unwrap_or(seq);
        let free_number = turn.revision.filter(|&number| number > 0 && stored.iter().all(|old| old.number != number));
        let same = stored.iter().filter(|old| old.same_text).max_by_key(|old| old.is_current);
        let row = match same.filter(|_| free_number.is_none()) {
            Some(_) if chat.outdated => return Ok(()),
            Some(same) if same.is_current => return self.relabel(same.row, turn, seq),
            // An export lists old revisions too, and reading it again must not turn back to them.
            Some(_) if turn.revision.is_some() => return Ok(()),
            Some(same) => {
                self.relabel(same.row, turn, seq)?;
                same.row
            }
            None => {
                let last = stored.iter().map(|old| old.number).max().unwrap_or(0);
                let Some(number) = free_number.or(last.checked_add(1)) else {
                    written.skip("no revision number left");
                    return Ok(());
                };
                written.added += 1;
                written.revised += u64::from(current.is_some());
                let row = self.add_revision(chat, turn, number, seq, stored.is_empty())?;
                self.set_metadata(row, &turn.metadata)?;
                written.new_rows.iter_mut().for_each(|rows| rows.messages.push(row));
                row
            }
        };
        if !stored.is_empty() {
            if chat.outdated {
                return Ok(());
            }
            current.iter().try_for_each(|current| self.retire(current.row))?;
            self.run(
                "UPDATE messages SET seq = ?3, is_current = (id = ?4 AND NOT ?5), removed = (id = ?4 AND ?5)
                 WHERE chat = ?1 AND message_id = ?2",
                params![chat.row, turn.message_id, seq, row, turn.removed],
            )?;
            written.new_rows.iter_mut().for_each(|rows| rows.has_edits = true);
        }
        if turn.removed {
            return Ok(());
        }
        let chunks = self.cut(row, &turn.text, chat.priority)?;
        chat.origin.into_iter().try_for_each(|origin| self.take_vectors(row, origin))?;
        written.chunks += chunks.len() as u64;
        written.new_rows.iter_mut().for_each(|rows| rows.chunks.extend(&chunks));
        Ok(())
    }

    /// Leaves a current revision to its citations.
    pub(super) fn retire(&self, message: i64) -> Result<()> {
        self.run("UPDATE messages SET is_current = FALSE WHERE id = ?1", [message])?;
        self.run("DELETE FROM chunks WHERE message = ?1", [message])?;
        self.touch(message)
    }

    fn add_revision(
        &self,
        chat: &Target<'_>,
        turn: &ImportedMessage,
        revision: u32,
        seq: u32,
        is_first: bool,
    ) -> Result<i64> {
        let key = message_key(&chat.head.source, &chat.head.chat_id, &turn.message_id, revision);
        self.insert(
            "INSERT INTO messages (chat, message_id, revision, is_current, cite_key, seq, parent_id, branch, kind,
                role, speaker, time, masked, non_english, text, files, file, page, heading, removed)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20)",
            params![
                chat.row,
                turn.message_id,
                revision,
                is_first && !turn.removed,
                key.cast_signed(),
                seq,
                turn.parent_id,
                turn.branch,
                turn.kind,
                turn.role,
                turn.speaker,
                micros(turn.time),
                turn.masked,
                is_non_english(&turn.text),
                turn.text,
                files::joined(&turn.files),
                turn.file,
                turn.page,
                turn.heading,
                is_first && turn.removed
            ],
        )
    }

    /// Follows the source where a known message has moved, as when a retry leaves it on an abandoned branch.
    fn relabel(&self, row: i64, turn: &ImportedMessage, seq: u32) -> Result<()> {
        self.set_metadata(row, &turn.metadata)?;
        let changed = self.run(
            "UPDATE messages SET seq = ?2, branch = ?3, parent_id = coalesce(?4, parent_id),
                speaker = coalesce(?5, speaker), time = coalesce(time, ?6), files = coalesce(?7, files),
                page = ?8, heading = ?9
             WHERE id = ?1 AND (seq, branch, parent_id, speaker, time, files, page, heading) IS DISTINCT FROM
                (?2, ?3, coalesce(?4, parent_id), coalesce(?5, speaker), coalesce(time, ?6), coalesce(?7, files), ?8, ?9)",
            params![row, seq, turn.branch, turn.parent_id, turn.speaker, micros(turn.time), files::joined(&turn.files), turn.page, turn.heading],
        )?;
        if changed > 0 { self.touch(row) } else { Ok(()) }
    }

    /// Cuts a current revision into chunks, and queues them for both indexes. Returns their ids.
    pub(super) fn cut(&self, message: i64, text: &str, priority: i64) -> Result<Vec<i64>> {
        let mut ids = Vec::new();
        for range in chunks(text) {
            let id = self.insert(
                "INSERT INTO chunks (message, start_byte, end_byte) VALUES (?1, ?2, ?3)",
                [message, range.start as i64, range.end as i64],
            )?;
            self.run("INSERT INTO embed_queue (chunk, priority) VALUES (?1, ?2)", [id, priority])?;
            ids.push(id);
        }
        self.touch(message)?;
        Ok(ids)
    }

    fn touch(&self, message: i64) -> Result<()> {
        let sql = "INSERT INTO changes (message) VALUES (?1) ON CONFLICT (message) DO UPDATE SET seq = excluded.seq";
        self.run(sql, [message]).map(drop)
    }

    /// Touches the messages that meet `condition`.
    pub(super) fn touch_all(&self, condition: &str, params: impl Params) -> Result<()> {
        let sql = format!(
            "INSERT INTO changes (message) SELECT id FROM messages WHERE {condition} ORDER BY seq, id
             ON CONFLICT (message) DO UPDATE SET seq = excluded.seq"
        );
        self.run(&sql, params).map(drop)
    }

    /// A chat's title is indexed with its first message.
    pub(super) fn touch_opening(&self, chat: i64) -> Result<()> {
        self.touch_all("chat = ?1 AND seq = (SELECT min(seq) FROM messages WHERE chat = ?1)", [chat])
    }
}

fn make_label(text: &mut String) {
    secrets::mask(text);
    text.truncate(text.floor_char_boundary(MAX_LABEL_BYTES));
}

/// A text that was stored under older masking rules is not changed by today's.
fn is_same_text(stored: &str, arriving: &str) -> bool {
    let is_masked_form = || {
        let stored = secrets::masked(stored);
        stored == arriving || masked_as_answer(&stored) == arriving
    };
    stored.len() == arriving.len() && (stored == arriving || is_masked_form())
}

fn masked_as_answer(text: &str) -> String {
    secrets::Answer::of(text).map_or_else(|| text.to_owned(), |answer| answer.masked(text))
}

fn refusal(sql: &dyn Session, head: &ChatHead, turn: &ImportedMessage) -> Option<&'static str> {
    let ids = [&head.source, &head.chat_id, &turn.message_id];
    let labels = [&head.project, &head.url, &head.folder, &head.forked_from, &turn.speaker, &turn.parent_id];
    let addresses = || head.repository.iter().flat_map(|repository| repository.paths().chain(&repository.remote));
    let keys = [head.source.len() + head.chat_id.len(), turn.message_id.len()];
    let longest_key = head.project.iter().chain(addresses()).map(String::len).chain(keys).max();
    if ids.iter().any(|id| id.is_empty()) {
        Some("empty source, chat id or message id")
    } else if ids
        .into_iter()
        .chain(labels.into_iter().flatten())
        .chain(addresses())
        .any(|label| label.len() > MAX_LABEL_BYTES)
    {
        Some("id or name longer than 4 KiB")
    } else if !sql.can_index(longest_key.unwrap_or(0)) {
        Some("id or name longer than 2.5 KiB, which PostgreSQL cannot index")
    } else if turn.text.len() > MAX_MESSAGE_BYTES {
        Some("message over the size limit")
    } else if turn.text.trim().is_empty() {
        Some("blank message")
    } else {
        None
    }
}
