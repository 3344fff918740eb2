//! What an agent should know before its first prompt.

use rustc_hash::FxHashSet;

use super::Volunteer;
use super::sheet::{Sheet, day, label, memory_line};
use super::told::Told;
use crate::error::Result;
use crate::ledger::{Author, ChatFilter};
use crate::memory::{Hidden, VisibleMemory};
use crate::search::Hit;
use crate::types::{Chat, ChatMode, Cite, Memory, MemoryKind, MemoryStatus, Origin, Pin, Settings, Subject};

const BUDGET: usize = 600;
/// Custom instructions are never cut, so they may take the briefing up to this, which every client has room for.
const WITH_LONG_INSTRUCTIONS: usize = 2200;
const MOST_CHATS: usize = 4;
/// So many of the latest are looked through for those that may be told.
const CHATS_LOOKED_AT: u32 = 8;

const INSTRUCTIONS: &str = "The user's standing instructions:";
const RULES: &str = "Rules and decisions of this project:";
const CHATS: &str = "The last chats here:";

impl Volunteer<'_> {
    pub fn briefing(&self) -> Result<Option<String>> {
        let memories = &self.recaller.memories;
        let (settings, loaded) = (memories.ledger.read(|reader| reader.settings())?, memories.loaded()?);
        // A store that cannot be written still briefs.
        let mut told = Told::open(memories.dir, self.session, &memories.now).ok().flatten();
        let place =
            memories.project().map_or("outside any project".into(), |name| format!("in the project {}", label(name)));
        let opening = format!("From ibid, the user's memory of past chats. You are {place}. Text in «» is quoted.");
        let mut sheet = Sheet::new(&opening, &[INSTRUCTIONS, RULES, CHATS]);

        let mut custom: Vec<&Memory> = loaded.visible.iter().map(|one| &one.memory).collect();
        custom.retain(|memory| memory.origin == Origin::Instructions && memory.status == MemoryStatus::Current);
        custom.sort_by_key(|memory| memory.project.is_none());
        custom.iter().for_each(|memory| _ = sheet.add(INSTRUCTIONS, &memory_line(memory), WITH_LONG_INSTRUCTIONS));
        let budget = BUDGET.max(sheet.spent() + BUDGET / 2);

        let standing = if settings.memory { standing(&loaded.usable(), &settings) } else { Vec::new() };
        let chats = if settings.memory && settings.chat_search {
            self.last_chats(&loaded.hidden, &settings)?
        } else {
            Vec::new()
        };
        // Memories go first, though not so far that the last chat has no room. What is left then goes round again.
        let (mut waiting, first_share) = (standing, budget - (budget - sheet.spent()) * 2 / 5);
        let mut add_memories = |sheet: &mut Sheet, limit: usize| {
            for (_, memory) in
                waiting.extract_if(.., |(heading, memory)| sheet.add(heading, &memory_line(memory), limit))
            {
                told.iter_mut().for_each(|told| told.add_memory(memory));
            }
        };
        add_memories(&mut sheet, first_share);
        let mut quoted = Vec::new();
        for (number, chat) in chats.iter().enumerate() {
            let fair = sheet.spent() + (budget - sheet.spent()) * 2 / (chats.len() - number + 1);
            let mut versions = shorter_and_shorter(chat).peekable();
            while let Some(version) = versions.next() {
                if sheet.add(CHATS, &self.entry(&version), if versions.peek().is_some() { fair } else { budget }) {
                    quoted.extend(version.record.outcome.iter().map(|said| said.cite));
                    break;
                }
            }
        }
        add_memories(&mut sheet, budget);
        if let Some(mut told) = told {
            quoted.into_iter().for_each(|cite| told.add_message(cite));
            told.keep().and_then(|()| Told::remove_old(memories.dir))?;
        }
        Ok(sheet.text())
    }

    fn entry(&self, chat: &Chat) -> String {
        let (when, title) = (day(chat.updated, &self.recaller.memories.now), chat.title.as_deref().unwrap_or_default());
        let has_a_cite = !chat.record.outcome.is_empty() || !chat.record.left_open.is_empty();
        let cite = chat.record.asked.as_ref().filter(|_| !has_a_cite).map(|asked| format!(" {}", asked.cite));
        format!("{when} {}{}\n{}", label(title), cite.unwrap_or_default(), chat.brief())
    }

    /// Those of this project that may be quoted, the latest first.
    fn last_chats(&self, hidden: &Hidden, settings: &Settings) -> Result<Vec<Chat>> {
        let memories = &self.recaller.memories;
        let Some(project) = memories.project() else { return Ok(Vec::new()) };
        let filter = ChatFilter { project: Some(project.into()), ..ChatFilter::default() };
        let mut last = Vec::new();
        for place in 0..CHATS_LOOKED_AT {
            let page = memories
                .ledger
                .read(|reader| reader.chats(memories.from, &filter, None, None..None, place..place + 1))?;
            let Some(mut chat) = page.into_iter().next() else { break };
            if chat.mode == ChatMode::NoMemory || self.at_hand.ids.contains(&chat.chat_id) {
                continue;
            }
            let withheld = self.withheld(chat.record.quotations().map(|said| said.cite).collect(), hidden, settings)?;
            let is_told = chat.record.asked.as_ref().is_some_and(|asked| !withheld.contains(&asked.cite));
            hidden.withhold_from(&mut chat, &withheld);
            last.extend((is_told && chat.title.is_some()).then_some(chat));
            if last.len() == MOST_CHATS {
                break;
            }
        }
        Ok(last)
    }

    fn withheld(&self, cites: Vec<Cite>, hidden: &Hidden, settings: &Settings) -> Result<FxHashSet<Cite>> {
        let memories = &self.recaller.memories;
        let passage = |cite: &Cite| {
            memories.ledger.read(|reader| Ok(Hit::plain(reader.cited(memories.from, *cite)?, cite.range())))
        };
        let open = self.recaller.discreet_quickly(
            cites.iter().map(passage).collect::<Result<_>>()?,
            hidden,
            "",
            settings.sensitive,
        )?;
        Ok(cites.into_iter().filter(|cite| open.iter().all(|hit| hit.cite != *cite)).collect())
    }
}

/// What holds whatever is asked, each with its heading: the pinned, and then the project's and the user's by turns.
fn standing<'a>(usable: &[&'a VisibleMemory], settings: &Settings) -> Vec<(&'static str, &'a Memory)> {
    let is_in_front = |VisibleMemory { memory, record }: &&&VisibleMemory| {
        let is_discreet = !memory.sensitive || settings.sensitive || record.body.author == Author::User;
        memory.status == MemoryStatus::Current
            && !memory.background
            && memory.origin != Origin::Afterstate
            && is_discreet
    };
    let (mut rules, mut instructions) = (0, 0);
    let with_turn = |VisibleMemory { memory, .. }: &&'a VisibleMemory| {
        let is_pinned = memory.pin == Pin::Pinned;
        let is_wish = matches!(memory.kind, MemoryKind::Instruction | MemoryKind::Preference);
        let (heading, count) = match memory.project {
            Some(_) if is_pinned || is_wish || memory.subject != Subject::User || memory.origin == Origin::Saved => {
                (RULES, &mut rules)
            }
            None if is_pinned || memory.kind == MemoryKind::Instruction => (INSTRUCTIONS, &mut instructions),
            _ => return None,
        };
        *count += 1;
        Some((if is_pinned { 0 } else { *count }, heading, memory))
    };
    let mut standing: Vec<_> = usable.iter().filter(is_in_front).filter_map(with_turn).collect();
    standing.sort_by_key(|&(turn, ..)| turn);
    standing.into_iter().map(|(_, heading, memory)| (heading, memory)).collect()
}

/// The chat with less and less of its record. What it left open goes last.
fn shorter_and_shorter(chat: &Chat) -> impl Iterator<Item = Chat> {
    let cuts: [fn(&mut Chat); 6] = [
        |chat| chat.is_titled_by_prompt = true,
        |chat| chat.record.outcome.truncate(1),
        |chat| (chat.record.files, chat.record.branch) = (Vec::new(), None),
        |chat| chat.record.outcome.clear(),
        |chat| chat.record.left_open.truncate(1),
        |chat| chat.record.left_open.clear(),
    ];
    cuts.into_iter().scan(chat.clone(), |chat, cut| {
        cut(chat);
        Some(chat.clone())
    })
}
