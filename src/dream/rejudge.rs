//! After an upgrade, puts what an earlier judge learned before the present one. It erases nothing.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{CHATS_PER_STEP, DreamReport};
use crate::error::{Error, Result};
use crate::judge::commands::{Command, command};
use crate::judge::{self, Belief, Language, Relation, Sensitivity, Verdict};
use crate::ledger::{Author, Body, Edit, Proposal, Record, StoredEvidence, Viewpoint, Writer};
use crate::memory::{Blocks, ChatPart, Extractor, Memories, Told};
use crate::types::{Action, Cite, MemoryChange, MemoryKind, MemoryStatus, Origin, Pin, words_hash};

/// What is to change. Models have run by the time that it is applied.
#[derive(Default)]
pub(super) struct Review {
    revisions: Vec<(Record, Body, Action, &'static str)>,
    /// Evidence that was joined to a memory which it does not repeat.
    misjoined: Vec<(i64, Cite)>,
    /// The same, as statements of their own.
    pub proposals: Vec<Proposal>,
    readings: Vec<(i64, Option<Range<usize>>)>,
    /// `None` if a missing model has left some for a later dream.
    version: Option<u32>,
}

/// What the present judge makes of the messages that memories quote, by their rows.
#[derive(Default)]
struct Reread {
    pieces: FxHashMap<i64, Vec<(Range<usize>, Verdict)>>,
    proposals: Vec<Proposal>,
}

impl Reread {
    /// `None` if its message was not read, and no verdict if the judge finds none of the user's own words there.
    fn of(&self, evidence: &StoredEvidence) -> Option<Option<&Verdict>> {
        let quoted =
            self.pieces.get(&evidence.place?.1)?.iter().filter(|(bytes, _)| overlap(bytes, &evidence.cite.range()));
        Some(
            quoted
                .map(|(_, verdict)| verdict)
                .max_by(|a, b| a.belief.cmp(&b.belief).then(a.lasting.total_cmp(&b.lasting))),
        )
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Review {
    /// `None` if the memories have passed this judge.
    pub fn of(memories: &Memories<'_>, extractor: &Extractor<'_>) -> Result<Option<Self>> {
        let version = memories.judge.version();
        if memories.ledger.read(|reader| reader.judged_by())?.is_none_or(|passed| passed == version) {
            return Ok(None);
        }
        let (mut records, dreams) = memories.ledger.read(|reader| Ok((reader.records()?, reader.dreams()?)))?;
        records.retain(|record| !record.body.withdrawn);
        let by_llm: FxHashSet<i64> =
            dreams.into_iter().filter(|(_, _, dreamer)| dreamer != super::BUILT_IN).map(|(id, ..)| id).collect();
        let is_llms = |record: &Record| {
            record.evidence.iter().any(|evidence| evidence.dream.is_some_and(|dream| by_llm.contains(&dream)))
        };
        let learned: Vec<&Record> = records.iter().filter(|record| is_judges_own(record) && !is_llms(record)).collect();
        let mut review = Self { version: Some(version), ..Self::default() };
        let reread = review.reread(memories, extractor, &learned)?;
        let mut bodies: FxHashMap<&str, Body> =
            records.iter().map(|record| (record.key.as_str(), record.body.clone())).collect();
        for record in learned {
            if let Some(body) = review.judged_again(memories, record, &reread)? {
                bodies.insert(&record.key, body);
            }
        }
        let by_key: FxHashMap<&str, &Record> = records.iter().map(|record| (record.key.as_str(), record)).collect();
        for record in &records {
            let mut body = bodies[record.key.as_str()].clone();
            if body.status == MemoryStatus::Superseded && body.superseded_by.is_some() && !body.is_baseless {
                let next = |record: &&Record| by_key.get(record.body.superseded_by.as_deref()?).copied();
                let chain: Vec<&Record> = std::iter::successors(next(&record), next).take(records.len()).collect();
                let mut successor = chain.first().filter(|first| is_llms(first)).copied();
                for later in chain.iter().filter(|later| bodies[later.key.as_str()].status != MemoryStatus::Suggested) {
                    if successor.is_none()
                        && review
                            .relation(memories, record.words(), later.words())?
                            .is_none_or(|relation| relation == Relation::Replaces)
                    {
                        successor = Some(later);
                    }
                }
                if !chain.is_empty() {
                    body.superseded_by = successor.map(|later| later.key.clone());
                    body.status = if successor.is_some() { MemoryStatus::Superseded } else { MemoryStatus::Current };
                }
            }
            let (action, reason) = match (record.body.status, body.status) {
                _ if body == record.body => continue,
                (_, MemoryStatus::Suggested) => {
                    (Action::Suggested, "judged again, it is not surely a lasting statement of the user's")
                }
                (MemoryStatus::Superseded, MemoryStatus::Current) => {
                    (Action::Updated, "judged again, nothing has surely replaced it")
                }
                _ => (Action::Updated, "judged again, it is filed otherwise"),
            };
            review.revisions.push((record.clone(), body, action, reason));
        }
        review.proposals = reread.proposals;
        let misjoined = &review.misjoined;
        let rows = |cite: Cite| {
            records.iter().flat_map(|record| &record.evidence).find(|evidence| evidence.cite == cite)?.place
        };
        let places: Vec<_> = misjoined.iter().filter_map(|&(_, cite)| Some((rows(cite)?.1, cite.range()))).collect();
        review.proposals.retain(|proposal| {
            places.iter().any(|(row, bytes)| *row == proposal.message && overlap(bytes, &proposal.bytes))
        });
        Ok(Some(review))
    }

    fn reread(&mut self, memories: &Memories<'_>, extractor: &Extractor<'_>, learned: &[&Record]) -> Result<Reread> {
        let mut quoted = BTreeMap::<i64, FxHashSet<i64>>::new();
        for (chat, row) in learned.iter().flat_map(|record| &record.evidence).filter_map(|evidence| evidence.place) {
            quoted.entry(chat).or_default().insert(row);
        }
        let mut reread = Reread::default();
        for step in Vec::from_iter(quoted).chunks(CHATS_PER_STEP) {
            let chats: Vec<ChatPart> = memories.ledger.read(|reader| {
                let part = |(chat, rows): &(i64, FxHashSet<i64>)| {
                    ChatPart::new(reader, reader.messages_of(&Viewpoint::Owner, *chat)?, |turn| {
                        rows.contains(&turn.row)
                    })
                };
                step.iter().map(part).collect()
            })?;
            let read =
                judge::read_chats(memories.judge, &chats.iter().map(ChatPart::conversation).collect::<Vec<_>>())?;
            for ((chat, read), (_, rows)) in chats.iter().zip(read).zip(step) {
                // A quoted turn that is not wanted is another speaker's, and so has none of the user's words.
                reread.pieces.extend(
                    chat.turns.iter().filter(|turn| rows.contains(&turn.row)).map(|turn| (turn.row, Vec::new())),
                );
                for found in &read.found {
                    let (turn, mut verdict) = (&chat.turns[found.turn], found.verdict.clone());
                    if verdict.belief == Belief::Likely
                        && matches!(command(&turn.message.text), Some(Command::Remember(_)))
                    {
                        verdict.belief = Belief::Sure;
                    }
                    reread.pieces.entry(turn.row).or_default().push((found.bytes.clone(), verdict));
                }
                for (turn, _) in &read.unread {
                    reread.pieces.remove(&chat.turns[*turn].row);
                    self.version = None;
                }
                let findings = extractor.findings(chat, read)?;
                reread.proposals.extend(findings.proposals);
                self.readings.extend(findings.readings);
            }
        }
        Ok(reread)
    }

    /// `None` if none of its messages could be read.
    fn judged_again(&mut self, memories: &Memories<'_>, record: &Record, reread: &Reread) -> Result<Option<Body>> {
        let mut verdicts = Vec::new();
        for evidence in &record.evidence {
            let Some(verdict) = reread.of(evidence) else { continue };
            let is_same = words_hash(&evidence.quote) == words_hash(record.words())
                && !judge::differ(record.words(), &evidence.quote);
            let was_joined = evidence.cite.key != record.body.wording && !is_same;
            match if was_joined { self.relation(memories, record.words(), &evidence.quote)? } else { None } {
                None | Some(Relation::Repeats) => verdicts.push(verdict),
                Some(_) => self.misjoined.push((record.row, evidence.cite)),
            }
        }
        let best =
            verdicts.iter().flatten().max_by(|a, b| a.belief.cmp(&b.belief).then(a.lasting.total_cmp(&b.lasting)));
        let mut body = record.body.clone();
        let was_confirmed = record.evidence.len() > 1
            && record.version > 1
            && body.status == MemoryStatus::Current
            && verdicts.len() > 1;
        let is_kept = |verdict: &&&Verdict| {
            let may_be_told = verdict.sensitivity == Sensitivity::Ordinary
                || (body.sensitive && verdict.sensitivity == Sensitivity::Sensitive);
            may_be_told && (verdict.belief == Belief::Sure || (verdict.belief == Belief::Likely && was_confirmed))
        };
        match best.filter(is_kept) {
            _ if verdicts.is_empty() || body.status == MemoryStatus::Suggested => return Ok(None),
            Some(verdict) if body.kind == MemoryKind::Instruction => body.kind = verdict.kind.clone(),
            Some(verdict)
                if verdict.topic == "people" && body.block.as_ref().is_none_or(|(block, _)| *block != body.topic) =>
            {
                body.topic.clone_from(&verdict.topic)
            }
            Some(_) => {}
            None => {
                (body.status, body.superseded_by) = (MemoryStatus::Suggested, None);
                body.confidence = Some(best.map_or(0.0, |verdict| verdict.lasting));
            }
        }
        Ok(Some(body))
    }

    /// `None` without the model.
    fn relation(&mut self, memories: &Memories<'_>, older: &str, newer: &str) -> Result<Option<Relation>> {
        match memories.judge.compare(Language::of(older).max(Language::of(newer)), &[(older, newer)]) {
            Err(Error::Model { .. }) => {
                self.version = None;
                Ok(None)
            }
            compared => Ok(compared?.pop().map(|relation| judge::guarded(relation, older, newer))),
        }
    }

    /// A memory that has changed since it was judged stays as it is.
    pub fn apply(&self, writer: &Writer<'_>, told: &Told, edit: Edit<'_>, report: &mut DreamReport) -> Result<()> {
        let versions: FxHashMap<i64, u32> =
            writer.records()?.iter().map(|record| (record.row, record.version)).collect();
        let (mut suggested, mut revived) = (0, 0);
        for (record, body, action, reason) in
            self.revisions.iter().filter(|(record, ..)| versions.get(&record.row) == Some(&record.version))
        {
            writer.revise(record, body, Edit { reason, ..edit })?;
            if told.record(&record.key).is_none() {
                continue;
            }
            report.changes.push(MemoryChange::new(*action, record, reason));
            suggested += u32::from(*action == Action::Suggested);
            revived +=
                u32::from((record.body.status, body.status) == (MemoryStatus::Superseded, MemoryStatus::Current));
        }
        self.misjoined.iter().try_for_each(|&(memory, cite)| writer.drop_evidence(memory, cite))?;
        writer.add_candidates(&self.proposals)?;
        writer.add_readings(&self.readings)?;
        if suggested + revived > 0 {
            report.warnings.push(format!(
                "This release judges memories more strictly, so the earlier ones were judged again. {suggested} are now \
                 only suggested, {revived} that had been retired hold again, and none was erased"
            ));
        }
        self.version.map_or(Ok(()), |version| writer.set_judged_by(version))
    }
}

/// A judge took it from a chat, and neither the user nor blocks of their own have had a say.
fn is_judges_own(Record { origin, body, .. }: &Record) -> bool {
    matches!(origin, Origin::Dream | Origin::Chat)
        && (body.author, body.pin) == (Author::Learned, Pin::Auto)
        && body.status != MemoryStatus::Muted
        && body.block.as_ref().is_none_or(|(name, _)| Blocks::ship(name))
}
