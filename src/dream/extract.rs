//! The first phase: reads one chat, and proposes what is worth keeping. It only adds, so chats are read in parallel.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::blocks::Blocks;
use super::{DreamOptions, Dreamer};
use crate::error::{Error, Result};
use crate::index::encode;
use crate::judge::commands::{Command, command};
use crate::judge::{self, Found, Input, Judged, Loader, Verdict};
use crate::ledger::{Proposal, Stored, Undreamed, Viewpoint};
use crate::memory::{Memories, is_users_own};
use crate::types::{Role, Subject};

/// Turns that were read before, and are shown again so that the new ones make sense.
const CONTEXT_TURNS: usize = 6;
/// Past this many sentences, a message is pasted text.
const MOST_SENTENCES: usize = 12;

/// What a dreamer made of a quote. It is stored as JSON until it is consolidated.
#[derive(Serialize, Deserialize)]
pub(super) struct ProposalDetails {
    pub verdict: Verdict,
    pub encoder: String,
    /// The memory's words, where they are not the quote itself.
    pub text: Option<String>,
    pub subject: Option<Subject>,
    pub block: Option<(String, usize)>,
    pub fields: BTreeMap<String, serde_json::Value>,
}

pub(super) struct Extraction {
    pub chat: Undreamed,
    pub last_message: i64,
    pub found: Vec<Proposal>,
}

pub(super) struct Extractor<'a> {
    memories: &'a Memories<'a>,
    blocks: Blocks,
    /// For a coding agent's chats, unless the user has chosen blocks.
    coding_blocks: Option<Blocks>,
}

impl<'a> Extractor<'a> {
    pub fn new(Dreamer { memories, dir }: &'a Dreamer<'a>, options: &DreamOptions) -> Result<Self> {
        let chosen = options.blocks.clone().or_else(|| Some(dir.join("blocks.toml")).filter(|own| own.exists()));
        let coding_blocks = chosen.is_none().then(|| Blocks::load(Path::new("coding"))).transpose()?;
        Ok(Self { memories, blocks: Blocks::load(chosen.as_deref().unwrap_or(Path::new("personal")))?, coding_blocks })
    }

    pub fn extract(&self, chat: &Undreamed) -> Result<Extraction> {
        self.extract_with(chat, |turns| self.propose(turns, chat.read_up_to))
    }

    /// `propose` gets the new turns, after a few old ones.
    pub fn extract_with<E: From<Error>>(
        &self,
        chat: &Undreamed,
        propose: impl FnOnce(&[Stored]) -> Result<Vec<Proposal>, E>,
    ) -> Result<Extraction, E> {
        let mut turns = self.memories.ledger.read(|reader| reader.messages_of(&Viewpoint::Owner, chat.chat))?;
        let last_message = turns.iter().map(|turn| turn.row).fold(chat.read_up_to, i64::max);
        turns.retain(|turn| {
            turn.message.branch.is_none() && turn.message.kind.is_none() && turn.message.role != Role::Tool
        });
        // Where several people talk, nothing says which of them the user is.
        let mut speakers =
            turns.iter().filter(|turn| is_users_own(turn)).filter_map(|turn| turn.message.speaker.as_ref());
        let is_group = speakers.next().is_some_and(|first| speakers.any(|other| other != first));
        let first_new = turns.iter().position(|turn| turn.row > chat.read_up_to).filter(|_| !is_group);
        let found = match first_new {
            Some(first) => propose(&turns[first.saturating_sub(CONTEXT_TURNS)..])?,
            None => Vec::new(),
        };
        Ok(Extraction { chat: chat.clone(), last_message, found })
    }

    pub fn blocks_for(&self, turns: &[Stored]) -> &Blocks {
        let is_of_agent = turns.first().is_some_and(|turn| turn.message.folder.is_some());
        self.coding_blocks.as_ref().filter(|_| is_of_agent).unwrap_or(&self.blocks)
    }

    fn propose(&self, turns: &[Stored], read_up_to: i64) -> Result<Vec<Proposal>> {
        let load: Loader<'_> = &|name| self.memories.models.embedder(name);
        let blocks = self.blocks_for(turns);
        let plain: Vec<(bool, &str)> =
            turns.iter().map(|turn| (is_users_own(turn), turn.message.text.as_str())).collect();
        let lasting = judge::extract(&plain, load)?;
        let others = others(&plain, &lasting, blocks.has_examples(), load)?;
        let mut proposals = Vec::new();
        for (Found { turn, bytes, mut judged }, lasts) in lasting.into_iter().map(|found| (found, true)).chain(others) {
            let is_request_to_forget = matches!(command(plain[turn].1), Some(Command::Forget(_)));
            let Some(block) = blocks.route(&judged, lasts, load)? else { continue };
            if turns[turn].row <= read_up_to || is_request_to_forget {
                continue;
            }
            if !block.takes_the_rest {
                (judged.verdict.lasting, judged.verdict.topic) = (1.0, block.name.clone());
            }
            let Judged { verdict, encoder, vector } = judged;
            let subject = block.fixed_subject();
            let reading = ProposalDetails {
                verdict,
                encoder,
                text: None,
                subject,
                block: Some((block.name.clone(), block.limit)),
                fields: BTreeMap::new(),
            };
            proposals.push(reading.of(&turns[turn], bytes, &vector)?);
        }
        Ok(proposals)
    }
}

impl ProposalDetails {
    pub fn of(&self, turn: &Stored, bytes: Range<usize>, vector: &[f32]) -> Result<Proposal> {
        let reading = serde_json::to_string(self).map_err(|error| Error::Storage(error.to_string()))?;
        Ok(Proposal { message: turn.row, bytes, reading, code: encode(vector) })
    }
}

/// What the judge left out but may still be kept, each with whether it must be: a "remember that …" must, and with
/// `for_blocks` any other statement may.
fn others(turns: &[(bool, &str)], lasting: &[Found], for_blocks: bool, load: Loader<'_>) -> Result<Vec<(Found, bool)>> {
    let mut pieces = Vec::new();
    for (turn, &(_, text)) in turns.iter().enumerate().filter(|(_, (is_user, _))| *is_user) {
        if let Some(Command::Remember(bytes)) = command(text).filter(|_| text.len() <= crate::types::MAX_MEMORY_CHARS) {
            pieces.push((turn, bytes, true));
        } else if for_blocks {
            let statements =
                judge::sentences(text).into_iter().filter(|bytes| !text[bytes.clone()].ends_with(['?', '？']));
            pieces.extend(statements.take(MOST_SENTENCES).map(|bytes| (turn, bytes, false)));
        }
    }
    pieces.retain(|(turn, bytes, _)| {
        !lasting
            .iter()
            .any(|found| found.turn == *turn && found.bytes.start < bytes.end && bytes.start < found.bytes.end)
    });
    let inputs: Vec<Input<'_>> = pieces
        .iter()
        .map(|(turn, bytes, _)| Input { sentence: &turns[*turn].1[bytes.clone()], message: turns[*turn].1 })
        .collect();
    let judged = judge::judge(&inputs, load)?;
    let found = pieces.into_iter().zip(judged).map(|((turn, bytes, is_asked), mut judged)| {
        judged.verdict.lasting = judged.verdict.lasting.max(is_asked.into());
        (Found { turn, bytes, judged }, is_asked)
    });
    Ok(found.collect())
}
