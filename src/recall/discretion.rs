//! What a pack does not quote, however well it matches.

use std::ops::Range;
use std::sync::PoisonError;

use super::Recaller;
use crate::embed::{Purpose, embed_checked, is_cached};
use crate::error::{Error, Result};
use crate::judge::{self, Language};
use crate::ledger::{Closure, Reader, Stored};
use crate::memory::{ChatPart, Hidden, answered};
use crate::search::Hit;
use crate::text::cues::Words;
use crate::text::{is_cjk, terms};
use crate::types::{ChatMode, Message, Role, is_with_agent};

/// A request asks about the very matter of a statement from this cosine on.
const SAME_MATTER: f32 = 0.5;
/// One in which the user speaks of themselves does from these: without one of its words, and with one.
const OWN_MATTER: [f32; 2] = [0.4, 0.27];
const MOST_CACHED_READINGS: usize = 10_000;

/// Whether a request that is this near to a sensitive statement asks about it.
pub(super) fn asks_about(request: &str, cosine: f32, shares_a_word: bool) -> bool {
    // Korean and Chinese often leave the person out.
    let own = (Words::new(request).is_first_person(), request.contains(is_cjk));
    cosine
        >= match own {
            (true, _) => OWN_MATTER[usize::from(shares_a_word)],
            (false, true) => OWN_MATTER[0],
            (false, false) => SAME_MATTER,
        }
}

impl Recaller<'_> {
    /// The hits that may be quoted. A reply counts as the turn that it answers, since it often says the same again.
    pub(super) fn discreet(
        &self,
        hits: Vec<Hit>,
        hidden: &Hidden,
        question: &str,
        allows_sensitive: bool,
    ) -> Result<Vec<Hit>> {
        self.discreet_reading(hits, hidden, question, allows_sensitive, |_| true)
    }

    /// The same for a hook. Of the prompts to a coding agent that no dream has read yet, most get only a glance.
    pub(crate) fn discreet_quickly(
        &self,
        hits: Vec<Hit>,
        hidden: &Hidden,
        question: &str,
        allows_sensitive: bool,
    ) -> Result<Vec<Hit>> {
        let needs_judge = |said: &Message| !is_with_agent(said) || judge::may_be_sensitive(&said.text);
        self.discreet_reading(hits, hidden, question, allows_sensitive, needs_judge)
    }

    fn discreet_reading(
        &self,
        hits: Vec<Hit>,
        hidden: &Hidden,
        question: &str,
        allows_sensitive: bool,
        needs_judge: fn(&Message) -> bool,
    ) -> Result<Vec<Hit>> {
        let from = self.memories.from;
        let open = self.memories.ledger.read(|reader| {
            let mut open = Vec::new();
            for hit in hits {
                let turn = match reader.cited(from, hit.cite) {
                    Err(Error::NotFound(_)) => continue,
                    turn => turn?,
                };
                if is_out_of_memory(reader, &turn)? || hidden.covers(reader, from, &turn)? {
                    continue;
                }
                let said = if turn.message.role == Role::User { Some(turn) } else { answered(reader, from, &turn)? };
                let said = said.filter(|said| !allows_sensitive && said.message.kind.is_none());
                open.push((
                    hit,
                    said.map(|said| Ok::<_, Error>((reader.sensitive_bytes(said.row)?, said))).transpose()?,
                ));
            }
            Ok(open)
        })?;
        self.read_now(
            open.iter()
                .filter_map(|(_, said)| said.as_ref())
                .filter(|(read, said)| read.is_none() && needs_judge(&said.message))
                .map(|(_, said)| said),
        )?;
        let mut kept = Vec::new();
        for (hit, said) in open {
            let sensitive = said.as_ref().and_then(|(read, said)| {
                let bytes = read.clone().unwrap_or_else(|| self.cached(said).flatten())?;
                // Another part of a long message may be quoted, but a reply could echo any of it.
                let is_quoted = hit.cite.key != said.key || (bytes.start < hit.end && hit.start < bytes.end);
                said.message.text.get(bytes).filter(|_| is_quoted)
            });
            kept.extend(sensitive.is_none_or(|words| self.is_asked_about(words, question)).then_some(hit));
        }
        Ok(kept)
    }

    fn cached(&self, said: &Stored) -> Option<Option<Range<usize>>> {
        let readings = self.memories.cache.readings.lock().unwrap_or_else(PoisonError::into_inner);
        readings.get(&(said.key, said.message.text.len())).cloned()
    }

    /// Judges messages that no dream has read. A recall does not wait to write, so the result stays in this process.
    fn read_now<'s>(&self, unread: impl Iterator<Item = &'s Stored>) -> Result<()> {
        let is_readable =
            |said: &&Stored| self.cached(said).is_none() && is_cached(Language::of(&said.message.text).model());
        let mut unread: Vec<&Stored> = unread.filter(is_readable).collect();
        unread.sort_by_key(|said| said.row);
        unread.dedup_by_key(|said| said.row);
        let chats: Vec<_> = unread
            .iter()
            .map(|&said| ChatPart { turns: vec![said.clone()], own: vec![true], wanted: vec![0] })
            .collect();
        let read =
            judge::read_chats(self.memories.judge, &chats.iter().map(ChatPart::conversation).collect::<Vec<_>>())?;
        let mut readings = self.memories.cache.readings.lock().unwrap_or_else(PoisonError::into_inner);
        if readings.len() > MOST_CACHED_READINGS {
            readings.clear();
        }
        for ((said, chat), read) in unread.iter().zip(&chats).zip(read) {
            readings.extend(chat.readings(&read).pop().map(|(_, bytes)| ((said.key, said.message.text.len()), bytes)));
        }
        Ok(())
    }

    fn is_asked_about(&self, statement: &str, question: &str) -> bool {
        let (models, model) = (self.memories.models, Language::of(statement).max(Language::of(question)).model());
        let cosine = || {
            let stated = embed_checked(&*models.embedder(model).ok()?, &[statement], Purpose::Passage).ok()?;
            Some(stated[0].iter().zip(models.embed_query(model, question).ok()?).map(|(a, b)| a * b).sum())
        };
        is_cached(model)
            && cosine()
                .is_some_and(|cosine| asks_about(question, cosine, !terms(statement).is_disjoint(&terms(question))))
    }
}

/// It is from a `no-memory` chat, or from a pause, which covers chats alone.
fn is_out_of_memory(reader: &Reader<'_>, turn: &Stored) -> Result<bool> {
    Ok(turn.message.mode == Some(ChatMode::NoMemory)
        || (turn.message.role != Role::Other && reader.is_closed(Closure::Pause, turn.row, turn.message.time)?))
}
