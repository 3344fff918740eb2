//! Numbers the documents of several segments as one run, and reads their columns for the catalog.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use tantivy::columnar::Column;
use tantivy::{SegmentReader, TantivyError};

use super::document::FIELDS;
use crate::error::Result;
use crate::index::Traits;
use crate::index::catalog::{Catalog, CatalogFile, Entry, NONE};
use crate::index::follow::damaged;

/// The keyword index as it is on disk.
#[derive(Default)]
pub(crate) struct KeywordFiles {
    pub(super) segments: Vec<SegmentReader>,
    saved: Option<Saved>,
}

/// The catalog of the first segments. It outlives a few commits, as writing it costs time in step with the store.
struct Saved {
    file: CatalogFile,
    /// The chats that later segments have added to.
    grown: FxHashSet<i64>,
}

/// What the ledger has changed since the files were written.
#[derive(Default)]
pub(super) struct Tail {
    pub messages: FxHashSet<i64>,
    pub chats: FxHashSet<i64>,
    /// Those messages as they are now.
    pub segments: Vec<SegmentReader>,
}

/// Raise this when the catalog's tables change, and every store saves its catalog again.
const CATALOG_LAYOUT: u32 = 3;

/// A smaller catalog is made faster than it is mapped.
const SAVED_FROM_DOCS: u32 = 2048;

/// A saved catalog is written again once listing its grown chats would take more turns than this.
const MOST_LISTED_AGAIN: usize = 4096;

impl KeywordFiles {
    pub(super) fn new(dir: &Path, segments: Vec<SegmentReader>) -> Result<Self> {
        let file = CatalogFile::open(dir, |count| signature(segments.get(..count).unwrap_or_default()));
        let saved = file.map(|file| Saved::if_near(file, &segments)).transpose()?.flatten();
        Ok(Self { segments, saved })
    }

    pub(super) fn lacks_catalog(&self) -> bool {
        self.saved.is_none() && docs(&self.segments) >= SAVED_FROM_DOCS
    }

    pub(super) fn docs(&self) -> u32 {
        docs(&self.segments)
    }

    pub(super) fn catalog_is_intact(&self) -> bool {
        self.saved.as_ref().is_none_or(|saved| saved.file.is_intact())
    }

    pub(super) fn save_catalog(&self, dir: &Path, last_chunk: i64) -> Result<()> {
        let catalog = self.catalog(&Tail::default(), last_chunk)?;
        CatalogFile::write(dir, self.segments.len(), signature(&self.segments), &catalog)
    }

    /// The catalog of these files and `tail`, whose documents follow theirs. No chunk id is above `last_chunk`.
    pub(super) fn catalog(&self, tail: &Tail, last_chunk: i64) -> Result<Catalog> {
        let mapped = self.saved.as_ref().and_then(|Saved { file, grown }| {
            let mut catalog = file.map(!(tail.chats.is_empty() && grown.is_empty())).ok()?;
            tail.chats.iter().all(|&chat| catalog.has_room_for(chat)).then_some(())?;
            let unlisted: Vec<u32> = tail.chats.union(grown).flat_map(|&chat| catalog.unlist(chat)).collect();
            Some((catalog, unlisted, docs(&self.segments[..file.segments()])))
        });
        let (mut catalog, mut unlisted, described) = mapped.unwrap_or_default();
        unlisted.sort_unstable();
        let (mut speakers, on_disk) = (Speakers::new(&catalog.speakers), docs(&self.segments));
        let mut entries = entries(&self.segments, 0, unlisted.into_iter().chain(described..on_disk), &mut speakers)?;
        entries.retain(|entry| !tail.messages.contains(&entry.message));
        entries.extend(self::entries(&tail.segments, on_disk, on_disk..on_disk + docs(&tail.segments), &mut speakers)?);
        // Chunk ids size a table, so a damaged one could ask for any amount of memory.
        if !entries.iter().all(|entry| (0..=last_chunk).contains(&entry.chunk)) {
            return Err(damaged("keyword"));
        }
        catalog.list(entries);
        catalog.speakers = speakers.names;
        Ok(catalog)
    }
}

impl Saved {
    fn if_near(file: CatalogFile, segments: &[SegmentReader]) -> Result<Option<Self>> {
        let Some(later) = segments.get(file.segments()..).filter(|later| docs(later) as usize <= MOST_LISTED_AGAIN)
        else {
            return Ok(None);
        };
        let mut grown = FxHashSet::default();
        for segment in later {
            let chats = segment.fast_fields().u64(FIELDS.schema.get_field_name(FIELDS.chat))?.values;
            grown.extend(segment.doc_ids_alive().map(|doc| chats.get_val(doc).cast_signed()));
        }
        let is_quick = |catalog: Catalog| {
            let known = grown.iter().filter_map(|&row| catalog.chat_of_row(row));
            let turns: usize = known.map(|number| catalog.chats()[number].turns().len()).sum();
            grown.iter().all(|&row| catalog.has_room_for(row)) && turns + docs(later) as usize <= MOST_LISTED_AGAIN
        };
        Ok((later.is_empty() || file.map(false).is_ok_and(is_quick)).then_some(Self { file, grown }))
    }
}

/// Changes whenever a document's number or life may have.
fn signature(segments: &[SegmentReader]) -> u64 {
    let mut hasher = DefaultHasher::new();
    CATALOG_LAYOUT.hash(&mut hasher);
    segments.iter().for_each(|one| (one.segment_id(), one.num_deleted_docs()).hash(&mut hasher));
    hasher.finish()
}

fn docs(segments: &[SegmentReader]) -> u32 {
    segments.iter().map(SegmentReader::max_doc).sum()
}

/// The entries of the live ones among `wanted`, which rise. The segments' documents are numbered from `first`.
fn entries(
    segments: &[SegmentReader],
    mut first: u32,
    wanted: impl Iterator<Item = u32>,
    speakers: &mut Speakers,
) -> tantivy::Result<Vec<Entry>> {
    let (mut entries, mut wanted) = (Vec::with_capacity(wanted.size_hint().0), wanted.peekable());
    for segment in segments {
        let end = first + segment.max_doc();
        if wanted.peek().is_some_and(|&doc| doc < end) {
            let entry_of = entry_reader(segment, speakers)?;
            let own = std::iter::from_fn(|| wanted.next_if(|&doc| doc < end));
            let live = own.filter(|doc| !segment.is_deleted(doc - first));
            entries.extend(live.map(|doc| Entry { doc, ..entry_of(doc - first) }));
        }
        first = end;
    }
    Ok(entries)
}

fn entry_reader(segment: &SegmentReader, speakers: &mut Speakers) -> tantivy::Result<impl Fn(u32) -> Entry + use<>> {
    let (columns, name) = (segment.fast_fields(), |field| FIELDS.schema.get_field_name(field));
    let column = |field| columns.u64(name(field)).map(|column: Column<u64>| column.values);
    let (chunk, message, chat) = (column(FIELDS.chunk)?, column(FIELDS.message)?, column(FIELDS.chat)?);
    let (place, time) = (column(FIELDS.place)?, column(FIELDS.time)?);
    let (traits, fingerprint) = (column(FIELDS.traits)?, column(FIELDS.fingerprint)?);
    let (lengths, names) = (segment.get_fieldnorms_reader(FIELDS.text)?, columns.str(name(FIELDS.speaker))?);
    let mut numbers = Vec::new();
    for (names, ord) in names.iter().flat_map(|names| (0..names.num_terms() as u64).map(move |ord| (names, ord))) {
        let mut name = String::new();
        names.ord_to_str(ord, &mut name).map_err(TantivyError::from)?;
        numbers.push(speakers.number(name));
    }
    let names = names.filter(|_| !numbers.is_empty());
    Ok(move |doc| Entry {
        doc,
        chunk: chunk.get_val(doc).cast_signed(),
        message: message.get_val(doc).cast_signed(),
        chat: chat.get_val(doc).cast_signed(),
        place: place.get_val(doc) as u32,
        time: time.get_val(doc).cast_signed(),
        traits: Traits(traits.get_val(doc) as u16),
        speaker: names.as_ref().and_then(|names| names.ords().first(doc)).map_or(NONE, |ord| numbers[ord as usize]),
        fingerprint: fingerprint.get_val(doc) as u32,
        length: u16::try_from(lengths.fieldnorm(doc)).unwrap_or(u16::MAX),
    })
}

struct Speakers {
    names: Vec<String>,
    numbers: FxHashMap<String, u32>,
}

impl Speakers {
    fn new(names: &[String]) -> Self {
        Self { names: names.to_vec(), numbers: names.iter().cloned().zip(0..).collect() }
    }

    fn number(&mut self, name: String) -> u32 {
        *self.numbers.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() as u32 - 1
        })
    }
}
