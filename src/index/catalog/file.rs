//! A catalog on disk: its five tables in one file, and a manifest that says which segments they describe.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use bytemuck::cast_slice;
use serde::{Deserialize, Serialize};

use super::{Catalog, Chat, Chunk, IndexedTurn, Place, Table, Totals};
use crate::error::{AtPath, Result};
use crate::index::follow::needs_checking;
use crate::util::files;

const MANIFEST: &str = "catalog.json";
const TABLES: &str = "catalog-";
const ITEM_BYTES: [usize; 5] =
    [size_of::<Chunk>(), size_of::<IndexedTurn>(), size_of::<Chat>(), size_of::<Place>(), size_of::<u32>()];
/// A hole after each table, into which it can grow in memory. Past that it moves to the heap.
const SPARE_BYTES: usize = 256 << 10;

#[derive(Serialize, Deserialize)]
struct Manifest {
    /// It describes so many of the first segments.
    segments: usize,
    /// Stands for those, in order, with their deletes.
    signature: u64,
    items: [usize; 5],
    speakers: Vec<String>,
    totals: Totals,
    shelves: [Totals; 4],
    checksum: u32,
}

pub(in crate::index) struct CatalogFile {
    manifest: Manifest,
    file: File,
}

impl Manifest {
    /// Where each table starts, and last where the file ends.
    fn offsets(&self) -> [u64; 6] {
        let mut offsets = [0_u64; 6];
        for table in 0..5 {
            let bytes = (self.items[table] as u64).saturating_mul(ITEM_BYTES[table] as u64);
            offsets[table + 1] = (offsets[table].saturating_add(bytes).saturating_add(SPARE_BYTES as u64 + 63)) & !63;
        }
        offsets
    }
}

impl Catalog {
    fn tables(&self) -> [&[u8]; 5] {
        let Self { chunks, turns, chats, place_of_doc, chunk_of_id, .. } = self;
        [cast_slice(chunks), cast_slice(turns), cast_slice(chats), cast_slice(place_of_doc), cast_slice(chunk_of_id)]
    }

    fn checksum(&self) -> u32 {
        let mut checksum = crc32fast::Hasher::new();
        self.tables().iter().for_each(|table| checksum.update(table));
        checksum.update(format!("{:?}{:?}{:?}", self.speakers, self.totals, self.shelves).as_bytes());
        checksum.finalize()
    }
}

fn tables_path(dir: &Path, signature: u64) -> PathBuf {
    dir.join(format!("{TABLES}{signature:016x}"))
}

impl CatalogFile {
    /// `signature` gives that of so many first segments. `None` if no sound catalog describes any such run of them.
    pub fn open(dir: &Path, signature: impl FnOnce(usize) -> u64) -> Option<Self> {
        let seal = dir.join(MANIFEST);
        let manifest: Manifest = serde_json::from_slice(&fs::read(&seal).ok()?).ok()?;
        let (path, is_current) =
            (tables_path(dir, manifest.signature), manifest.signature == signature(manifest.segments));
        let opened = Self { manifest, file: File::open(&path).ok()? };
        let is_whole = opened.file.metadata().ok()?.len() == opened.manifest.offsets()[5];
        let is_sound = || !needs_checking(&path, &seal) || opened.is_intact();
        (is_current && is_whole && is_sound()).then_some(opened)
    }

    pub fn segments(&self) -> usize {
        self.manifest.segments
    }

    pub fn is_intact(&self) -> bool {
        self.map(false).is_ok_and(|catalog| catalog.checksum() == self.manifest.checksum)
    }

    pub fn map(&self, to_change: bool) -> io::Result<Catalog> {
        let Self { manifest, file } = self;
        let (at, items, spare) = (manifest.offsets(), manifest.items, to_change.then_some(SPARE_BYTES));
        Ok(Catalog {
            chunks: Table::map(file, at[0], items[0], spare)?,
            turns: Table::map(file, at[1], items[1], spare)?,
            chats: Table::map(file, at[2], items[2], spare)?,
            place_of_doc: Table::map(file, at[3], items[3], spare)?,
            chunk_of_id: Table::map(file, at[4], items[4], spare)?,
            speakers: manifest.speakers.clone(),
            totals: manifest.totals,
            shelves: manifest.shelves,
        })
    }

    /// Replaces any other catalog in `dir`. The caller holds the index's lock.
    pub fn write(dir: &Path, segments: usize, signature: u64, catalog: &Catalog) -> Result<()> {
        files::remove(&dir.join(MANIFEST))?;
        for entry in fs::read_dir(dir).at(dir)?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(TABLES) {
                // Windows refuses while a reader has it mapped, and a later write tries again.
                let _ = files::remove(&entry.path());
            }
        }
        let (tables, path) = (catalog.tables(), tables_path(dir, signature));
        let items = std::array::from_fn(|table| tables[table].len() / ITEM_BYTES[table]);
        let (speakers, totals, checksum) = (catalog.speakers.clone(), catalog.totals, catalog.checksum());
        let manifest = Manifest { segments, signature, items, speakers, totals, shelves: catalog.shelves, checksum };
        let mut file = files::open_private(&path)?;
        for (table, offset) in tables.iter().zip(manifest.offsets()) {
            file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(table)).at(&path)?;
        }
        file.set_len(manifest.offsets()[5]).and_then(|()| file.sync_all()).at(&path)?;
        files::replace(&dir.join(MANIFEST), &serde_json::to_vec(&manifest).map_err(io::Error::from).at(&path)?)
    }
}
