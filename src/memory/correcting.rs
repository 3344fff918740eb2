//! Corrections as people give them in a chat. Words never erase: they mute or retire, which can be undone.

use std::collections::BTreeSet;
use std::ops::Range;

use super::hiding::{Pattern, content_terms};
use super::{ChatPart, Memories, VisibleMemory};
use crate::advice;
use crate::error::Result;
use crate::ledger::{Reach, Stored};
use crate::text::cues::Words;
use crate::text::{is_hangul, sentences};
use crate::types::{Action, MemoryChange, MemoryStatus, Origin, Role};

/// Of a longer reply, "that's wrong" is about the answer, and not about the fact that it mentions in passing.
const LONGEST_STATING_REPLY: usize = 400;
const GIVING_A_REASON: &str = "_since_you|_as_you_re_|_as_you_are_|_because_you|_given_|_so_|니까|므로|既然|因为|所以";
/// From this cosine on, a memory is on a subject even without its words.
const ON_THE_SUBJECT: f32 = 0.55;

impl Memories<'_> {
    /// Hides what some bytes of a request describe: one statement, or all on a subject.
    pub(super) fn forget_described(
        &self,
        request: &Stored,
        bytes: Range<usize>,
        is_subject: bool,
    ) -> Result<Vec<MemoryChange>> {
        let (words, all) = (&request.message.text[bytes.clone()], self.all()?);
        let (pattern, open) = (Pattern::new(words, is_subject), open(&all));
        let mut meant: Vec<&VisibleMemory> =
            open.iter().copied().filter(|one| pattern.is_in(&one.memory.statement, Role::User)).collect();
        let ranked = self.matching(&open, words)?;
        let near = ranked.iter().enumerate().filter(|(rank, found)| match is_subject {
            true => found.cosine >= ON_THE_SUBJECT,
            false => *rank == 0 && (found.coverage + found.cosine >= 0.9 || found.coverage >= 0.6),
        });
        let near: Vec<&VisibleMemory> = near.map(|(_, found)| open[found.place]).collect();
        // One statement is meant, so others that only share its words stay.
        meant
            .retain(|one| (is_subject || near.is_empty()) && near.iter().all(|other| other.memory.id != one.memory.id));
        let mut changes = self.mute_all(request, near.into_iter().chain(meant))?;
        if is_subject || changes.is_empty() {
            let (repeats, cause) = (self.repeats(&pattern, words)?, request.key.cast_signed());
            self.ledger.write(|writer| {
                writer.hide(cause, request.cite(bytes), if is_subject { Reach::Subject } else { Reach::Statement })?;
                repeats.iter().try_for_each(|&cite| writer.hide(cause, cite, Reach::Message))
            })?;
            changes.push(hidden(request, words));
        }
        Ok(changes)
    }

    /// A bare "forget that": what the assistant has just stated, or else what the user has just said.
    pub(super) fn forget_last(&self, chat: &ChatPart) -> Result<Vec<MemoryChange>> {
        let (all, (request, reply, said)) = (self.all()?, exchange(chat));
        let open = open(&all);
        let mut meant = reply.map(|reply| stated_in(&reply.message.text, &open)).unwrap_or_default();
        if meant.is_empty() {
            meant = learned_from(said, &open);
        }
        match (meant.is_empty(), said.or(reply)) {
            (false, _) => self.mute_all(request, meant.into_iter()),
            (true, None) => Ok(vec![MemoryChange::refused("nothing has been said in this chat yet")]),
            (true, Some(first)) => {
                let whole = |turn: &Stored| turn.cite(0..turn.message.text.len());
                self.ledger.write(|writer| {
                    said.into_iter()
                        .chain(reply)
                        .try_for_each(|turn| writer.hide(request.key.cast_signed(), whole(turn), Reach::Message))
                })?;
                Ok(vec![hidden(
                    request,
                    &first.message.text[sentences(&first.message.text).next().unwrap_or_default()],
                )])
            }
        }
    }

    /// "That's wrong" retires what the assistant has just stated, and "scratch that" what the user has just said.
    pub(super) fn take_back(&self, chat: &ChatPart, is_denial: bool) -> Result<Vec<MemoryChange>> {
        let (all, (request, reply, said)) = (self.all()?, exchange(chat));
        let mut open = open(&all);
        open.retain(|one| {
            one.memory.status == MemoryStatus::Current
                && one.memory.evidence.iter().all(|quote| quote.cite.key != request.key)
        });
        let stating = reply.map(|reply| &reply.message.text).filter(|text| text.len() <= LONGEST_STATING_REPLY);
        let mut meant = if is_denial {
            stating.map(|text| stated_in(text, &open)).unwrap_or_default()
        } else {
            learned_from(said, &open)
        };
        if is_denial && meant.len() > 1 {
            let hint = content_terms(&request.message.text);
            meant.retain(|one| !content_terms(&one.memory.statement).is_disjoint(&hint));
            if meant.len() != 1 {
                return Ok(vec![MemoryChange::refused("the reply stated several memories. Say which one is wrong")]);
            }
        }
        if let Some(reply) = reply.filter(|_| is_denial && !meant.is_empty()) {
            let whole = reply.cite(0..reply.message.text.len());
            self.ledger.write(|writer| writer.hide(request.key.cast_signed(), whole, Reach::Message))?;
        }
        let reason = if is_denial { "the user said that it is wrong" } else { "the user took it back" };
        let retire = |one: &VisibleMemory| {
            self.mark_memory(&one.memory.id, reason, |body| body.status = MemoryStatus::Superseded)?;
            Ok(MemoryChange {
                quotes: vec![request.message.text.clone()],
                ..MemoryChange::new(Action::Superseded, &one.record, reason)
            })
        };
        meant.into_iter().map(retire).collect()
    }

    fn mute_all<'m>(
        &self,
        request: &Stored,
        meant: impl Iterator<Item = &'m VisibleMemory>,
    ) -> Result<Vec<MemoryChange>> {
        let reason = format!("it will not be mentioned again. You {}", advice::ERASE_MEMORY);
        let mute = |one: &VisibleMemory| {
            self.mute(&one.memory.id, "muted in a chat")?;
            Ok(MemoryChange {
                quotes: vec![request.message.text.clone()],
                ..MemoryChange::new(Action::Muted, &one.record, &reason)
            })
        };
        meant.map(mute).collect()
    }
}

fn hidden(request: &Stored, words: &str) -> MemoryChange {
    let reason = format!("an assistant will not be handed what was said of it. {}", advice::LIST_HIDDEN);
    MemoryChange {
        action: Action::Muted,
        text: words.to_owned(),
        quotes: vec![request.message.text.clone()],
        ..MemoryChange::refused(&reason)
    }
}

fn open(all: &[VisibleMemory]) -> Vec<&VisibleMemory> {
    all.iter()
        .filter(|one| one.memory.status != MemoryStatus::Muted && one.memory.origin != Origin::Instructions)
        .collect()
}

/// The last turn, the reply just before it, and the user's turn before that.
fn exchange(chat: &ChatPart) -> (&Stored, Option<&Stored>, Option<&Stored>) {
    let last = chat.turns.len() - 1;
    let reply = chat.turns[..last].last().filter(|turn| turn.message.role == Role::Assistant);
    (&chat.turns[last], reply, (0..last).rfind(|&at| chat.own[at]).map(|at| &chat.turns[at]))
}

fn learned_from<'m>(said: Option<&Stored>, open: &[&'m VisibleMemory]) -> Vec<&'m VisibleMemory> {
    let quotes_it = |one: &&VisibleMemory| {
        one.memory.evidence.iter().any(|quote| Some(quote.cite.key) == said.map(|said| said.key))
    };
    open.iter().copied().filter(quotes_it).collect()
}

/// The memories that a reply states, the plainest first. One that only shares the words of another is not among them.
fn stated_in<'m>(reply: &str, open: &[&'m VisibleMemory]) -> Vec<&'m VisibleMemory> {
    let clauses = sentences(reply)
        .flat_map(|bytes| reply[bytes].split([',', ';', '，', '；']).flat_map(|clause| clause.split(" and ")));
    let clauses: Vec<_> = clauses.map(content_terms).collect();
    let whole = content_terms(reply);
    // "It is raining in Boston" does not say that the user lives there. Korean leaves the person out.
    let is_of_user = Words::new(reply).has("_you_|_your_|你|您") || reply.contains(is_hangul);
    let mut stated = Vec::new();
    for &one in open {
        let own = content_terms(&one.memory.statement);
        let fit = |said: &BTreeSet<String>| {
            let shared = own.intersection(said).count() as f32;
            shared * shared / (own.len() * said.len()).max(1) as f32
        };
        let best = clauses.iter().map(fit).fold(fit(&whole), f32::max);
        let share_of_reply = own.intersection(&whole).count() as f32 / whole.len().max(1) as f32;
        // "As you're vegan, soak the beans overnight" is about the beans.
        let is_in_passing = share_of_reply < 0.5 && Words::new(reply).has(GIVING_A_REASON);
        stated.extend(
            (best >= 0.24 && !is_in_passing && (is_of_user || (own.len() > 1 && own.is_subset(&whole))))
                .then(|| (best, one, own.intersection(&whole).cloned().collect::<Vec<_>>())),
        );
    }
    stated.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut explained = BTreeSet::new();
    stated.retain(|(.., shared)| shared.iter().filter(|term| explained.insert((*term).clone())).count() > 0);
    stated.into_iter().map(|(_, one, _)| one).collect()
}
