//! An event that came only by mail lies in its thread's project, and is forgotten with its mails.
//!
//! It leaves no tombstones of its own: those of its mails keep it out, and a calendar file may still bring it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sql::params;
use super::tombstones::WHOLE_CHAT;
use super::{Authority, Reader, Writer};
use crate::error::Result;
use crate::types::{CALENDAR, Carrier, ChatHead, MAIL, id_hash};

struct Invitation {
    chat: i64,
    carriers: Vec<Carrier>,
    project: Option<String>,
    is_placed_by_user: bool,
}

/// A thread that the user has just moved.
pub(super) struct Moved {
    pub thread: String,
    pub from: Option<String>,
}

impl Reader<'_> {
    fn invitations(&self) -> Result<Vec<Invitation>> {
        let sql = "SELECT id, forked_from, project, project_by = ?2 FROM chats
                   WHERE source = ?1 AND forked_from IS NOT NULL ORDER BY id";
        self.rows(sql, params![CALENDAR, Authority::User as u8], |row| {
            let carriers = Carrier::all_in(row.text_or_null(1)?);
            Ok(Invitation { chat: row.get(0)?, carriers, project: row.get(2)?, is_placed_by_user: row.get(3)? })
        })
    }

    /// Adds to `doomed` the events that lose their last mail, and returns the rows that this adds.
    pub(super) fn mark_invitations(&self) -> Result<FxHashSet<i64>> {
        let sql = "SELECT chat_id FROM chats
                   WHERE source = ?1 AND id IN (SELECT chat FROM doomed CROSS JOIN messages m ON m.id = message)";
        let touched = FxHashSet::<String>::from_iter(self.rows(sql, [MAIL], |row| row.get(0))?);
        let mut added = FxHashSet::default();
        for Invitation { chat, carriers, .. } in self.invitations()? {
            if !carriers.iter().any(|carrier| touched.contains(&carrier.thread)) {
                continue;
            }
            let fates = carriers.iter().map(|carrier| self.is_doomed(carrier)).collect::<Result<Vec<_>>>()?;
            if fates.contains(&Some(true)) && !fates.contains(&Some(false)) {
                let spared = "FROM messages WHERE chat = ?1 AND id NOT IN (SELECT message FROM doomed)";
                added.extend(self.rows(&format!("SELECT id {spared}"), [chat], |row| row.get::<i64>(0))?);
                self.doom(&format!("INSERT INTO doomed (message) SELECT id {spared}"), [chat])?;
            }
        }
        Ok(added)
    }

    /// `None` for a mail that is not stored, unless all of its thread is to go.
    fn is_doomed(&self, carrier: &Carrier) -> Result<Option<bool>> {
        let mails: Vec<(i64, bool)> = self.rows(
            "SELECT m.message_id, EXISTS (SELECT 1 FROM doomed WHERE message = m.id)
             FROM chats c CROSS JOIN messages m ON m.chat = c.id WHERE c.chat_id = ?1 AND c.source = ?2 ORDER BY m.id",
            [carrier.thread.as_str(), MAIL],
            |row| Ok((id_hash(row.text(0)?), row.get(1)?)),
        )?;
        let own = mails.iter().find(|(mail, _)| *mail == carrier.mail).map(|&(_, is_doomed)| is_doomed);
        Ok(own.or((!mails.is_empty() && mails.iter().all(|&(_, is_doomed)| is_doomed)).then_some(true)))
    }

    /// Whether this is an event that only forgotten mails bring.
    pub(super) fn is_forgotten_invitation(&self, head: &ChatHead) -> Result<bool> {
        let carriers = Carrier::all_in(head.forked_from.as_deref().filter(|_| head.source == CALENDAR));
        let sql = "SELECT EXISTS (SELECT 1 FROM tombstones WHERE message = ?1 AND source = ?2)
                   OR EXISTS (SELECT 1 FROM tombstones WHERE message = ?3 AND chat = ?4 AND source = ?2)";
        for Carrier { thread, mail } in &carriers {
            if !self.value::<bool>(sql, params![mail, MAIL, WHOLE_CHAT, id_hash(thread)])? {
                return Ok(false);
            }
        }
        Ok(!carriers.is_empty())
    }
}

impl Writer<'_> {
    /// Adds an arriving event's mails to those of the stored one. From a calendar file on, it has none.
    pub(super) fn join_carriers(&self, head: &mut ChatHead) -> Result<()> {
        let sql = "SELECT id, forked_from FROM chats WHERE chat_id = ?1 AND source = ?2";
        let stored: Vec<(i64, Option<String>)> = self.rows(sql, [&head.chat_id, &head.source], |row| row.try_into())?;
        let Some((chat, list)) = stored.first() else { return Ok(()) };
        let [known, arriving] = [list, &head.forked_from].map(|list| Carrier::all_in(list.as_deref()));
        head.forked_from =
            Carrier::list(known.iter().chain(&arriving)).filter(|_| !known.is_empty() && !arriving.is_empty());
        if head.forked_from != *list {
            self.run("UPDATE chats SET forked_from = ?2 WHERE id = ?1", params![chat, head.forked_from])?;
        }
        Ok(())
    }

    /// Puts each such event in the project of its threads: a closed one, if there is a choice.
    pub fn place_invitations(&self) -> Result<()> {
        self.place_invitations_after(None)
    }

    /// Only the user's move of its thread takes an event out of a closed project, or away from where they put it.
    pub(super) fn place_invitations_after(&self, moved: Option<&Moved>) -> Result<()> {
        let invitations = self.invitations()?;
        if invitations.is_empty() {
            return Ok(());
        }
        let sql = "SELECT chat_id, project FROM chats WHERE source = ?1";
        let projects = FxHashMap::<String, Option<String>>::from_iter(self.rows(sql, [MAIL], |row| row.try_into())?);
        let closed = self.closed_projects()?;
        let is_closed = |project: &Option<String>| project.as_ref().is_some_and(|name| closed.contains(name));
        for Invitation { chat, carriers, project, is_placed_by_user } in invitations {
            let places = carriers.iter().filter_map(|carrier| projects.get(&carrier.thread));
            let best = places.max_by_key(|place| (is_closed(place), place.is_some(), **place == project));
            let Some(place) = best.filter(|place| **place != project) else { continue };
            let moved = moved.filter(|moved| carriers.iter().any(|carrier| carrier.thread == moved.thread));
            let follows = match (is_placed_by_user, is_closed(&project)) {
                (false, false) => true,
                (false, true) => moved.is_some_and(|moved| moved.from == project),
                (true, false) => moved.is_some() && is_closed(place),
                (true, true) => false,
            };
            if follows {
                self.run("UPDATE chats SET project = ?2, repository = NULL WHERE id = ?1", params![chat, place])?;
            }
        }
        Ok(())
    }
}
