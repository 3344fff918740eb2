//! `eval memory`: dreams over each history, and scores packs made of search alone, of memory alone, and of both.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ibid::jiff::Timestamp;
use ibid::jiff::tz::TimeZone;
use ibid::{DreamOptions, Error, Memory, MemoryKind, MemoryStatus, Pack, Pin, Recall};
use serde::Deserialize;
use serde_json::json;

use crate::context::Context;
use crate::output::{Finished, Outcome, one_line};

/// Each with its `memory` and `chat-search` switches.
const ARMS: [(&str, &str, &str); 3] = [("search", "off", "on"), ("memory", "on", "off"), ("both", "on", "on")];
const PROBES: &str = "probes.jsonl";

#[derive(Deserialize)]
struct Probe {
    axis: String,
    query: String,
    now: Timestamp,
    /// The ids of the messages that answer it.
    gold: BTreeSet<String>,
    /// The ids of those that once did.
    #[serde(default)]
    stale: BTreeSet<String>,
}

impl Probe {
    /// The evidence is in the pack, and nothing stale is put before it as if it were true.
    fn is_met_by(&self, pack: &Pack) -> bool {
        let current = || pack.memories.iter().filter(|memory| memory.status == MemoryStatus::Current);
        let is_gold = |memory: &Memory| memory.evidence.iter().any(|quote| self.gold.contains(&quote.message_id));
        let is_stale = |memory: &Memory| memory.evidence.iter().all(|quote| self.stale.contains(&quote.message_id));
        let mut passages = pack.passages.iter().map(|hit| &hit.message.message_id);
        let first_to_answer = passages.find(|id| self.gold.contains(*id) || self.stale.contains(*id));
        !current().any(is_stale) && (current().any(is_gold) || first_to_answer.is_some_and(|id| self.gold.contains(id)))
    }
}

/// How many items of a pack are beside the point, and how many it has. Only the chat of an answer is on it, while
/// instructions and pins stand in every pack and are not counted.
fn beside_the_point(probe: &Probe, pack: &Pack, chats: &BTreeMap<String, String>) -> [u32; 2] {
    let answering: BTreeSet<&String> = probe.gold.iter().chain(&probe.stale).filter_map(|id| chats.get(id)).collect();
    let chosen =
        pack.memories.iter().filter(|memory| memory.kind != MemoryKind::Instruction && memory.pin != Pin::Pinned);
    let memories = chosen.map(|memory| memory.evidence.iter().any(|quote| answering.contains(&quote.chat_id)));
    let on_point: Vec<bool> =
        memories.chain(pack.passages.iter().map(|hit| answering.contains(&hit.message.chat_id))).collect();
    [on_point.iter().filter(|is_on_point| !**is_on_point).count() as u32, on_point.len() as u32]
}

pub fn run(cx: &mut Context, path: &Path, budget: usize) -> Finished {
    // For each axis: how many probes, then how many each arm met.
    let mut counts = BTreeMap::<String, (u32, [u32; ARMS.len()])>::new();
    let (mut beside, mut items, mut packs) = (0, 0, 0);
    for folder in histories(path)? {
        let (probes, home) = (read_probes(&folder.join(PROBES))?, tempfile::tempdir()?);
        let ibid = cx.scratch_options.clone().home(home.path()).open()?;
        ibid.import(folder.join("messages.jsonl"))?;
        ibid.dream(&DreamOptions::default())?;
        let mut chats = BTreeMap::new();
        ibid.export::<Error>(|message| {
            chats.insert(message.message_id, message.chat_id);
            Ok(())
        })?;
        for (arm, (name, memory, chat_search)) in ARMS.iter().enumerate() {
            ibid.configure("memory", memory)?;
            ibid.configure("chat-search", chat_search)?;
            for probe in &probes {
                let pack = ibid
                    .at(probe.now.to_zoned_datetime(TimeZone::UTC))
                    .recall(Recall::new(&probe.query).budget(budget))?;
                let (asked, met) = counts.entry(probe.axis.clone()).or_default();
                *asked += u32::from(arm == 0);
                met[arm] += u32::from(probe.is_met_by(&pack));
                if *name == "both" {
                    let [stray, all] = beside_the_point(probe, &pack, &chats);
                    (beside, items, packs) = (beside + stray, items + all, packs + 1);
                }
            }
        }
    }
    let shares = |&(asked, met): &(u32, [u32; ARMS.len()])| met.map(|met| f64::from(met) / f64::from(asked));
    let axes = counts.iter().map(|(axis, count)| {
        let [search, memory, both] = shares(count);
        (axis, json!({ "probes": count.0, "search": search, "memory": memory, "both": both }))
    });
    let (beside, items) = (f64::from(beside) / f64::from(items.max(1)), f64::from(items) / f64::from(packs.max(1)));
    cx.print(&json!({ "budget": budget, "items": items, "beside_the_point": beside, "axes": axes.collect::<BTreeMap<_, _>>() }), |out, _| {
        writeln!(
            out,
            "{:12}{:>8}{}",
            format!("{budget} tokens"),
            "probes",
            ARMS.map(|(name, ..)| format!("{name:>8}")).concat()
        )?;
        counts.iter().try_for_each(|(axis, count)| {
            writeln!(
                out,
                "{:12}{:>8}{}",
                one_line(axis),
                count.0,
                shares(count).map(|share| format!("{share:>8.2}")).concat()
            )
        })?;
        writeln!(out, "A pack of both held {items:.1} items, of which a share of {beside:.2} was beside the point.")
    })?;
    Ok(Outcome::Done)
}

/// The folder itself if it holds probes, and otherwise those of its folders that do.
fn histories(path: &Path) -> ibid::Result<Vec<PathBuf>> {
    let inner = std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    let found: BTreeSet<PathBuf> =
        inner.chain([path.to_owned()]).filter(|folder| folder.join(PROBES).is_file()).collect();
    if found.is_empty() {
        return Err(Error::Invalid(format!(
            "{} holds no {PROBES}. Name a folder laid out as datasets/probes is",
            path.display()
        )));
    }
    Ok(found.into_iter().collect())
}

fn read_probes(path: &Path) -> ibid::Result<Vec<Probe>> {
    let bad = |problem: String| {
        Error::Invalid(format!("{}: {problem}. A probe has an axis, a query, now and gold", path.display()))
    };
    let text = std::fs::read_to_string(path).map_err(|error| bad(error.to_string()))?;
    serde_json::Deserializer::from_str(&text)
        .into_iter()
        .collect::<Result<_, _>>()
        .map_err(|error| bad(error.to_string()))
}
