//! The two files that let a large index be searched without reading all of it: the sketch, and each chunk's row.

use std::io::Write;
use std::path::Path;

use bytemuck::cast_slice;
use memmap2::Mmap;
use serde::{Deserialize, Serialize};

use super::code::{decode, dimensions};
use super::files::{VectorFiles, append_at, map};
use super::sketch::{self, BLOCK, Estimator, MOST_DIMENSIONS, block_bytes};
use super::survey::Survey;
use crate::error::{AtPath, Result};
use crate::index::NONE;
use crate::util::files;

/// The store's centre, and then the blocks. It only grows.
pub(super) const SKETCH: &str = "sketch";
/// A row for each chunk id. It is replaced whole, by one that holds at least as much.
pub(super) const ROWS: &str = "rows";
/// An exact scan of fewer rows takes no longer. The centre is that of the first so many.
const SKETCHED_FROM: usize = 4096;

/// How much of the files counts.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Extent {
    blocks: usize,
    ids: usize,
    checksum: u32,
}

pub(super) struct Sketched {
    extent: Extent,
    dimensions: usize,
    sketch: Mmap,
    row_of_id: Mmap,
}

/// Whether `files` have rows that should be in the sketch, and are not.
pub(super) fn is_behind(files: &VectorFiles) -> bool {
    let (rows, dimensions) = (files.manifest.rows, dimensions(files.manifest.code_bytes));
    rows >= SKETCHED_FROM && (1..=MOST_DIMENSIONS).contains(&dimensions) && files.sketched_rows() + BLOCK <= rows
}

/// Brings both files up to the last whole block of `files`, and returns what the manifest must then say.
pub(super) fn extend(dir: &Path, files: &VectorFiles) -> Result<Extent> {
    let (old, path, blocks) = (files.sketched.as_ref(), dir.join(SKETCH), files.manifest.rows / BLOCK);
    let centre = old.map_or_else(|| centre_of(files), |old| old.centre().to_vec());
    if old.is_none() {
        files::remove(&path)?;
    }
    let mut file = append_at(&path, old.map_or(0, |old| old.sketch.len()))?;
    let mut checksum = crc32fast::Hasher::new_with_initial(old.map_or(0, |old| old.extent.checksum));
    let start = old.is_none().then(|| cast_slice(&centre).to_vec());
    let block = |number| sketch::block(&centre, (0..BLOCK).map(|row| decode(files.code(number * BLOCK + row))));
    for bytes in start.into_iter().chain((files.sketched_rows() / BLOCK..blocks).map(block)) {
        checksum.update(&bytes);
        file.write_all(&bytes).at(&path)?;
    }
    file.flush().and_then(|()| file.get_ref().sync_data()).at(&path)?;

    let ids = || (0..blocks * BLOCK).map(|row| files.chunk_id(row) as u32 as usize);
    let mut row_of_id = vec![NONE; ids().max().map_or(0, |last| last + 1)];
    ids().zip(0..).for_each(|(id, row)| row_of_id[id] = row);
    files::replace(&dir.join(ROWS), cast_slice(&row_of_id))?;
    Ok(Extent { blocks, ids: row_of_id.len(), checksum: checksum.finalize() })
}

fn centre_of(files: &VectorFiles) -> Vec<f32> {
    let mut centre = vec![0.0; dimensions(files.manifest.code_bytes)];
    for row in 0..SKETCHED_FROM {
        centre.iter_mut().zip(decode(files.code(row))).for_each(|(sum, value)| *sum += value / SKETCHED_FROM as f32);
    }
    centre
}

impl Sketched {
    pub fn open(dir: &Path, extent: Extent, code_bytes: usize) -> Result<Self> {
        let (dimensions, sketch, rows) = (dimensions(code_bytes), dir.join(SKETCH), dir.join(ROWS));
        let bytes = extent.blocks.saturating_mul(block_bytes(dimensions)).saturating_add(dimensions * size_of::<f32>());
        let row_of_id = map(&rows, extent.ids.saturating_mul(size_of::<u32>())).at(&rows)?;
        Ok(Self { extent, dimensions, sketch: map(&sketch, bytes).at(&sketch)?, row_of_id })
    }

    pub fn is_intact(&self, files: &VectorFiles) -> bool {
        crc32fast::hash(&self.sketch) == self.extent.checksum
            && (0..self.rows()).all(|row| self.row_of(files.chunk_id(row)) == Some(row))
    }

    pub fn rows(&self) -> usize {
        self.extent.blocks * BLOCK
    }

    #[inline]
    pub fn row_of(&self, id: i64) -> Option<usize> {
        let row = *cast_slice::<_, u32>(&self.row_of_id).get(id as usize)? as usize;
        (row < self.rows()).then_some(row)
    }

    fn centre(&self) -> &[f32] {
        cast_slice(&self.sketch[..self.dimensions * size_of::<f32>()])
    }

    /// The estimated cosine of every row with `query`.
    pub fn survey(&self, query: &[f32]) -> Survey {
        let blocks = &self.sketch[self.dimensions * size_of::<f32>()..];
        Survey::new(&Estimator::new(self.centre(), query), blocks, block_bytes(self.dimensions))
    }
}
