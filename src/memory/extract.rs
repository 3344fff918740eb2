//! Picks what is worth keeping from some turns of a chat. Live turns and dreams both come through here.

use std::ops::Range;
use std::path::Path;

use super::{Blocks, Details, Memories};
use crate::error::{Error, Result};
use crate::judge::commands::{Command, command};
use crate::judge::{self, Belief, Conversation, Found, Language, Read, Sensitivity};
use crate::ledger::{Proposal, Reader, Stored};
use crate::types::{Role, is_with_agent};

/// Turns of one chat's main thread, in order.
pub(crate) struct ChatPart {
    pub turns: Vec<Stored>,
    /// Whether each is the user's own.
    pub own: Vec<bool>,
    /// The places of the user's turns that are to be read.
    pub wanted: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub proposals: Vec<Proposal>,
    /// Each message that was read, with its sensitive bytes.
    pub readings: Vec<(i64, Option<Range<usize>>)>,
    /// Why some of the turns could not be read.
    pub missing_model: Option<String>,
}

/// Typed or spoken by a person, in the main thread.
pub(crate) fn is_users_own(stored: &Stored) -> bool {
    let message = &stored.message;
    stored.is_current && message.role == Role::User && message.kind.is_none() && message.branch.is_none()
}

fn is_only_a_command(piece: &str) -> bool {
    !piece.trim_end_matches([',', '，']).contains([',', '，', ';']) && command(piece).is_some()
}

impl ChatPart {
    pub fn new(reader: &Reader<'_>, mut turns: Vec<Stored>, is_wanted: impl Fn(&Stored) -> bool) -> Result<Self> {
        turns.retain(|turn| {
            turn.message.branch.is_none() && turn.message.kind.is_none() && turn.message.role != Role::Tool
        });
        let is_named = turns.iter().any(|turn| is_users_own(turn) && turn.message.speaker.is_some());
        // Where several people talk, the user is the one without a name, and otherwise nothing says which.
        let is_group = is_named && reader.speakers_of_chat(turns[0].chat)? > 1;
        let own: Vec<bool> =
            turns.iter().map(|turn| is_users_own(turn) && !(is_group && turn.message.speaker.is_some())).collect();
        let wanted = (0..turns.len()).filter(|&at| own[at] && is_wanted(&turns[at])).collect();
        Ok(Self { turns, own, wanted })
    }

    pub fn conversation(&self) -> Conversation<'_> {
        Conversation {
            turns: self.own.iter().zip(&self.turns).map(|(&own, turn)| (own, turn.message.text.as_str())).collect(),
            wanted: self.wanted.clone(),
            is_with_agent: self.turns.first().is_some_and(|turn| is_with_agent(&turn.message)),
        }
    }

    /// For each wanted turn that was read, its row and the bytes from its first sensitive piece to its last.
    pub fn readings(&self, read: &Read) -> Vec<(i64, Option<Range<usize>>)> {
        let was_read = |turn: &&usize| read.unread.iter().all(|(unread, _)| unread != *turn);
        let reading = |&turn: &usize| {
            let pieces = read.found[read.found.partition_point(|found| found.turn < turn)..].iter();
            let sensitive = pieces
                .take_while(|found| found.turn == turn)
                .filter(|found| found.verdict.sensitivity != Sensitivity::Ordinary);
            (
                self.turns[turn].row,
                sensitive.map(|found| found.bytes.clone()).reduce(|first, last| first.start..last.end),
            )
        };
        self.wanted.iter().filter(was_read).map(reading).collect()
    }
}

pub(crate) struct Extractor<'a> {
    memories: &'a Memories<'a>,
    blocks: Blocks,
    /// For a coding agent's chats, unless the user has chosen blocks.
    coding_blocks: Option<Blocks>,
}

impl<'a> Extractor<'a> {
    /// Without `chosen` blocks, the store's own, or else those that ship with ibid.
    pub fn new(memories: &'a Memories<'a>, chosen: Option<&Path>) -> Result<Self> {
        let own = |contents: Vec<u8>| Blocks::parse(&memories.ledger.place_of(Blocks::FILE), &contents);
        let chosen = match chosen {
            Some(name) => Some(Blocks::load(name)?),
            None => memories.ledger.file(Blocks::FILE)?.map(own).transpose()?,
        };
        let coding_blocks = chosen.is_none().then(|| Blocks::load(Path::new("coding"))).transpose()?;
        Ok(Self { memories, blocks: chosen.map_or_else(|| Blocks::load(Path::new("personal")), Ok)?, coding_blocks })
    }

    pub fn blocks_for(&self, chat: &ChatPart) -> &Blocks {
        let is_of_agent = chat.turns.first().is_some_and(|turn| is_with_agent(&turn.message));
        self.coding_blocks.as_ref().filter(|_| is_of_agent).unwrap_or(&self.blocks)
    }

    pub fn extract(&self, chats: &[ChatPart]) -> Result<Vec<Findings>> {
        let conversations: Vec<_> = chats.iter().map(ChatPart::conversation).collect();
        let read = judge::read_chats(self.memories.judge, &conversations)?;
        chats.iter().zip(read).map(|(chat, read)| self.findings(chat, read)).collect()
    }

    pub fn findings(&self, chat: &ChatPart, mut read: Read) -> Result<Findings> {
        let (blocks, judge, readings) = (self.blocks_for(chat), self.memories.judge, chat.readings(&read));
        let mut proposals = Vec::new();
        for Found { turn, bytes, mut verdict } in read.found {
            let message = chat.turns[turn].message.text.as_str();
            let may_be_claimed =
                blocks.are_custom && verdict.is_plain && !message[bytes.clone()].ends_with(['?', '？']);
            if verdict.belief == Belief::Unlikely && !may_be_claimed {
                continue;
            }
            match command(message) {
                Some(Command::Forget(_) | Command::Avoid(_) | Command::ForgetLast) => continue,
                Some(Command::Deny | Command::Retract) if is_only_a_command(&message[bytes.clone()]) => continue,
                Some(Command::Remember(asked))
                    if verdict.belief == Belief::Likely && asked.contains(&(bytes.start.midpoint(bytes.end))) =>
                {
                    verdict.belief = Belief::Sure
                }
                _ => {}
            }
            let text = judge::statement(message, bytes.clone());
            let language = Language::of(&text);
            // The blocks that ship keep what they take with its project.
            let may_be_routed = blocks.has_examples() && (blocks.are_custom || !judge::holds_everywhere(&text));
            let vector = match may_be_routed.then(|| judge.embed(language, &[&text])) {
                None | Some(Err(Error::Model { .. })) => None,
                Some(vectors) => vectors?.pop(),
            };
            let Some(block) = blocks.route(judge, &verdict, vector.as_deref().map(|vector| (language, vector)))? else {
                continue;
            };
            if blocks.are_custom && !block.takes_the_rest {
                verdict.belief = Belief::Sure;
            }
            proposals.push(Details::new(text, verdict, block).proposal(&chat.turns[turn], bytes)?);
        }
        Ok(Findings { proposals, readings, missing_model: read.unread.pop().map(|(_, why)| why) })
    }
}
