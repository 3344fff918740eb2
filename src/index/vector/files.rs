//! The vector index on disk: two files that only grow, and a manifest that says how much of them counts.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use memmap2::{Mmap, MmapOptions};
use serde::{Deserialize, Serialize};

use super::VectorIndex;
use super::sketched::{self, Extent, ROWS, SKETCH, Sketched};
use crate::error::{AtPath, Result};
use crate::index::follow::{Derived, damaged, needs_checking, was_written_after};
use crate::ledger::{Heads, Ledger, Position};
use crate::util::files;

const MANIFEST: &str = "manifest.json";
const CHUNKS: &str = "chunks";
const CODES: &str = "codes";
const ID_BYTES: usize = size_of::<i64>();

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    position: Position,
    /// Changes when the rows are numbered anew.
    pub generation: u64,
    pub rows: usize,
    pub code_bytes: usize,
    checksum: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sketched: Option<Extent>,
}

pub(crate) struct VectorFiles {
    pub(super) manifest: Manifest,
    chunks: Mmap,
    codes: Mmap,
    pub(super) sketched: Option<Sketched>,
}

impl VectorFiles {
    fn map(dir: &Path, manifest: Manifest) -> Result<Self> {
        let [chunks, codes] = [(CHUNKS, ID_BYTES), (CODES, manifest.code_bytes)].map(|(name, width)| {
            let path = dir.join(name);
            map(&path, manifest.rows.saturating_mul(width)).at(&path)
        });
        let sketched = manifest.sketched.map(|extent| Sketched::open(dir, extent, manifest.code_bytes)).transpose()?;
        Ok(Self { manifest, chunks: chunks?, codes: codes?, sketched })
    }

    #[inline]
    pub(super) fn chunk_id(&self, row: usize) -> i64 {
        i64::from_le_bytes(self.chunks.as_chunks().0[row])
    }

    pub(super) fn sketched_rows(&self) -> usize {
        self.sketched.as_ref().map_or(0, Sketched::rows)
    }

    #[inline]
    pub(super) fn code(&self, row: usize) -> &[u8] {
        &self.codes[row * self.manifest.code_bytes..][..self.manifest.code_bytes]
    }
}

impl Derived for VectorIndex {
    const NAME: &str = "vector";
    type Files = VectorFiles;

    fn head(heads: Heads) -> Position {
        heads.vectors
    }

    fn open(dir: &Path) -> Result<(Position, VectorFiles)> {
        let (files, seal) = (VectorFiles::map(dir, read_manifest(dir)?)?, dir.join(MANIFEST));
        let is_newer = |name| files.sketched.is_some() && was_written_after(&dir.join(name), &seal);
        let is_doubtful = needs_checking(&dir.join(CODES), &seal) || [CHUNKS, SKETCH, ROWS].into_iter().any(is_newer);
        if files.sketched_rows() > files.manifest.rows || (is_doubtful && !Self::is_intact(dir, &files)?) {
            return Err(damaged(Self::NAME));
        }
        Ok((files.manifest.position, files))
    }

    fn position(dir: &Path) -> Option<Position> {
        read_manifest(dir).ok().map(|manifest| manifest.position)
    }

    fn is_intact(_: &Path, files: &VectorFiles) -> Result<bool> {
        let mut checksum = crc32fast::Hasher::new();
        for row in 0..files.manifest.rows {
            checksum.update(&files.chunk_id(row).to_le_bytes());
            checksum.update(files.code(row));
        }
        let sketch_holds = || files.sketched.as_ref().is_none_or(|sketched| sketched.is_intact(files));
        Ok(checksum.finalize() == files.manifest.checksum && sketch_holds())
    }

    fn is_unfinished(files: &VectorFiles) -> bool {
        sketched::is_behind(files)
    }

    fn create(dir: &Path, position: Position) -> Result<()> {
        files::open_private(&dir.join(CHUNKS))?;
        files::open_private(&dir.join(CODES))?;
        write_manifest(
            dir,
            &Manifest { position, generation: fastrand::u64(..), rows: 0, code_bytes: 0, checksum: 0, sketched: None },
        )
    }

    fn advance(dir: &Path, from: Position, ledger: &Ledger) -> Result<()> {
        let mut manifest = read_manifest(dir)?;
        let mut chunks = append_at(&dir.join(CHUNKS), manifest.rows * ID_BYTES)?;
        let mut codes = append_at(&dir.join(CODES), manifest.rows * manifest.code_bytes)?;
        let mut checksum = crc32fast::Hasher::new_with_initial(manifest.checksum);
        ledger.read(|reader| {
            let head = reader.heads()?.vectors;
            if head.epoch != from.epoch {
                return Ok(());
            }
            manifest.position = head;
            reader.vectors_after(from.seq, |chunk, code| {
                manifest.rows += 1;
                manifest.code_bytes = code.len();
                checksum.update(&chunk.to_le_bytes());
                checksum.update(code);
                chunks.write_all(&chunk.to_le_bytes()).and_then(|()| codes.write_all(code)).at(dir)
            })
        })?;
        for file in [&mut chunks, &mut codes] {
            file.flush().and_then(|()| file.get_ref().sync_data()).at(dir)?;
        }
        let mut files = VectorFiles::map(dir, Manifest { checksum: checksum.finalize(), ..manifest })?;
        if sketched::is_behind(&files) {
            // Chunk ids size a table, so a damaged one could ask for any amount of memory.
            let (epoch, last) = ledger.read(|reader| Ok((reader.heads()?.vectors.epoch, reader.last_chunk()?)))?;
            if epoch != from.epoch {
                return Ok(());
            } else if !(0..files.manifest.rows).all(|row| (0..=last).contains(&files.chunk_id(row))) {
                return Err(damaged(Self::NAME));
            }
            files.manifest.sketched = Some(sketched::extend(dir, &files)?);
        }
        fail_point!("vector-before-manifest");
        write_manifest(dir, &files.manifest)
    }
}

pub(super) fn map(path: &Path, bytes: usize) -> io::Result<Mmap> {
    let file = File::open(path)?;
    if file.metadata()?.len() < bytes as u64 {
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the file is cut short"));
    }
    // SAFETY: bytes that a manifest has counted are never written again. A rebuild makes new files.
    unsafe { MmapOptions::new().len(bytes).map(&file) }
}

/// Opens a file for appending, dropping what an interrupted writer left past `length`.
pub(super) fn append_at(path: &Path, length: usize) -> Result<BufWriter<File>> {
    let mut file = files::open_private(path)?;
    let found = file.metadata().at(path)?.len();
    if found < length as u64 {
        return Err(damaged(VectorIndex::NAME));
    } else if found > length as u64 {
        // Windows refuses while the file is mapped. No manifest counts those bytes, so they can be written over.
        file.set_len(length as u64).or_else(|error| if cfg!(windows) { Ok(()) } else { Err(error) }).at(path)?;
    }
    file.seek(SeekFrom::Start(length as u64)).at(path)?;
    Ok(BufWriter::with_capacity(1 << 20, file))
}

fn read_manifest(dir: &Path) -> Result<Manifest> {
    let path = dir.join(MANIFEST);
    fs::read(&path).and_then(|json| Ok(serde_json::from_slice(&json)?)).at(&path)
}

fn write_manifest(dir: &Path, manifest: &Manifest) -> Result<()> {
    let path = dir.join(MANIFEST);
    files::replace(&path, &serde_json::to_vec(manifest).map_err(io::Error::from).at(&path)?)
}
