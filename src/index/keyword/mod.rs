//! The keyword index: one tantivy document for each chunk, with the columns that ranking needs.

mod document;
mod reader;
mod segments;

use std::path::Path;

use serde::{Deserialize, Serialize};
use tantivy::directory::INDEX_WRITER_LOCK;
use tantivy::index::SegmentComponent as Part;
use tantivy::{Index, IndexMeta, IndexWriter, SegmentReader, TantivyError, Term};

use self::document::{FIELDS, documents, tokenizers};
pub(crate) use self::reader::{Keywords, Located, Posting};
use self::segments::KeywordFiles;
use super::follow::{Derived, damaged, needs_checking};
use crate::advice;
use crate::error::{Error, Result};
use crate::ledger::{Heads, Ledger, Position};
use crate::util::files;

/// Raise this when tokens or columns change, and every store rebuilds its index.
const LAYOUT: u32 = 4;
/// Commits stay short, so that readers and checkpoints are not held up.
const BATCH_BYTES: usize = 16 << 20;
const WRITER_MEMORY: usize = 64 << 20;

pub(crate) struct KeywordIndex;

/// Carried by each commit.
#[derive(Serialize, Deserialize)]
struct Payload {
    layout: u32,
    position: Position,
    /// Any later row is new to the index, and has nothing to delete.
    last_message: i64,
}

impl Derived for KeywordIndex {
    const NAME: &str = "keyword";
    type Files = KeywordFiles;

    fn head(heads: Heads) -> Position {
        heads.text
    }

    fn open(dir: &Path) -> Result<(Position, Self::Files)> {
        let index = Index::open_in_dir(dir)?;
        let meta = index.load_metas()?;
        let position = payload(meta.payload.as_deref())?.position;
        let seal = dir.join("meta.json");
        let is_whole = meta.schema == FIELDS.schema && dir.join(".managed.json").exists();
        if !is_whole || !checksums_hold(dir, &index, &meta, |file| needs_checking(file, &seal))? {
            return Err(damaged(Self::NAME));
        }
        let segments = meta.segments.into_iter().map(|segment| SegmentReader::open(&index.segment(segment)));
        let mut segments = segments.collect::<tantivy::Result<Vec<_>>>()?;
        for segment in &segments {
            // The count comes from `meta.json`, which has no checksum.
            if segment.get_fieldnorms_reader(FIELDS.text)?.num_docs() != segment.max_doc() {
                return Err(damaged(Self::NAME));
            }
            segment.inverted_index(FIELDS.text)?;
            segment.get_store_reader(0).map_err(TantivyError::from)?;
        }
        // Oldest first, postings come nearly in the catalog's order.
        let chunks = FIELDS.schema.get_field_name(FIELDS.chunk);
        segments.sort_by_cached_key(|segment| segment.fast_fields().u64(chunks).map(|ids| ids.min_value()).ok());
        Ok((position, KeywordFiles::new(dir, segments)?))
    }

    fn position(dir: &Path) -> Option<Position> {
        let meta: serde_json::Value = serde_json::from_slice(&std::fs::read(dir.join("meta.json")).ok()?).ok()?;
        payload(meta["payload"].as_str()).ok().map(|payload| payload.position)
    }

    fn is_intact(dir: &Path, files: &Self::Files) -> Result<bool> {
        let index = Index::open_in_dir(dir)?;
        let segments_hold = checksums_hold(dir, &index, &index.load_metas()?, |_| true)?;
        Ok(segments_hold && files.catalog_is_intact())
    }

    fn is_unfinished(files: &Self::Files) -> bool {
        files.lacks_catalog()
    }

    fn create(dir: &Path, position: Position) -> Result<()> {
        let mut writer = writer(Index::create_in_dir(dir, FIELDS.schema.clone())?)?;
        commit(&mut writer, &Payload { layout: LAYOUT, position, last_message: 0 })
    }

    fn advance(dir: &Path, from: Position, ledger: &Ledger) -> Result<()> {
        let index = Index::open_in_dir(dir)?;
        let mut reached = payload(index.load_metas()?.payload.as_deref())?;
        // The follower's lock excludes other writers. tantivy's own may live on in a child that is just starting.
        files::remove(&dir.join(&INDEX_WRITER_LOCK.filepath))?;
        let mut writer = writer(index)?;
        loop {
            let (indexed_up_to, mut bytes) = (reached.last_message, 0);
            let same_epoch = ledger.read(|reader| {
                let head = reader.heads()?.text;
                if head.epoch != from.epoch {
                    return Ok(false);
                }
                reader.changes_after(reached.position.seq, |change| {
                    if change.message <= indexed_up_to {
                        writer.delete_term(Term::from_field_u64(FIELDS.message, change.message.cast_unsigned()));
                    }
                    for document in documents(&change) {
                        writer.add_document(document)?;
                    }
                    reached.last_message = reached.last_message.max(change.message);
                    reached.position.seq = change.seq;
                    bytes += change.text.len();
                    Ok(bytes < BATCH_BYTES)
                })?;
                if bytes < BATCH_BYTES {
                    reached.position = head;
                }
                Ok(true)
            })?;
            if same_epoch {
                commit(&mut writer, &reached)?;
            }
            if bytes < BATCH_BYTES {
                return Ok(writer.wait_merging_threads()?);
            }
        }
    }

    fn finish(dir: &Path, ledger: &Ledger, most_chunks: u32) -> Result<()> {
        let (position, files) = Self::open(dir)?;
        let (head, last_chunk) = ledger.read(|reader| Ok((reader.heads()?.text, reader.last_chunk()?)))?;
        if files.lacks_catalog() && files.docs() <= most_chunks && position.epoch == head.epoch {
            files.save_catalog(dir, last_chunk)?;
        }
        Ok(())
    }
}

/// Checks those files of the committed segments that `is_chosen` picks.
fn checksums_hold(dir: &Path, index: &Index, meta: &IndexMeta, is_chosen: impl Fn(&Path) -> bool) -> Result<bool> {
    for segment in &meta.segments {
        let deletes = segment.has_deletes().then_some(Part::Delete);
        let parts = [Part::Postings, Part::Positions, Part::FastFields, Part::FieldNorms, Part::Terms, Part::Store];
        for name in parts.into_iter().chain(deletes).map(|part| segment.relative_path(part)) {
            if is_chosen(&dir.join(&name)) && !index.directory().validate_checksum(&name).map_err(TantivyError::from)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

fn writer(mut index: Index) -> Result<IndexWriter> {
    index.set_tokenizers(tokenizers());
    Ok(index.writer_with_num_threads(1, WRITER_MEMORY)?)
}

fn payload(text: Option<&str>) -> Result<Payload> {
    let payload = text.and_then(|text| serde_json::from_str::<Payload>(text).ok());
    let payload = payload.filter(|payload| payload.layout == LAYOUT);
    Ok(payload.ok_or_else(|| TantivyError::SchemaError("another release wrote it".into()))?)
}

fn commit(writer: &mut IndexWriter, payload: &Payload) -> Result<()> {
    let mut commit = writer.prepare_commit()?;
    commit.set_payload(&serde_json::to_string(payload).map_err(TantivyError::from)?);
    fail_point!("keyword-before-commit");
    commit.commit()?;
    fail_point!("keyword-after-commit");
    Ok(())
}

impl From<TantivyError> for Error {
    fn from(error: TantivyError) -> Self {
        Self::Storage(format!("the keyword index failed: {error}. Check for free disk space. {}", advice::REPAIR))
    }
}
