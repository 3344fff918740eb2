//! Files of arrays that are derived from a model once, and mapped on every later start.
//!
//! A file is a run of sections, each a length and its bytes, and then a CRC-32 of them all. The first section is a
//! stamp of what it was made from. A file that is stale or damaged is made again.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::Path;

use bytemuck::Pod;
use memmap2::{Mmap, MmapMut};

use crate::util::files;

/// Raise this with any change to what a prepared file holds.
const FORMAT: u32 = 3;
/// Sections begin on a cache line.
const ALIGN: usize = 64;

pub(super) struct Prepared {
    bytes: Mmap,
    sections: Vec<Range<usize>>,
}

#[derive(Default)]
pub(super) struct Writer(Vec<u8>);

impl Writer {
    pub fn push<T: Pod>(&mut self, section: &[T]) {
        self.0.extend((size_of_val(section) as u64).to_le_bytes());
        self.0.resize(self.0.len().next_multiple_of(ALIGN), 0);
        self.0.extend_from_slice(bytemuck::cast_slice(section));
    }
}

impl Prepared {
    /// Maps the file at `path`, or has `make` write its sections if `sources` have changed since.
    /// `variant` stands for whatever else it is made from.
    pub fn open(
        path: &Path,
        sources: &[&Path],
        variant: &str,
        make: impl FnOnce(&mut Writer) -> Result<(), String>,
    ) -> Result<Self, String> {
        let stamp = stamp(sources)? + variant;
        let existing = || Self::parse(map(path).ok()?, &stamp);
        if let Some(prepared) = existing() {
            return Ok(prepared);
        }
        let mut writer = Writer::default();
        writer.push(stamp.as_bytes());
        make(&mut writer)?;
        let mut bytes = writer.0;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        // A cache that cannot be written costs only time: the model runs from memory.
        let saved = files::replace(path, &bytes).ok().and_then(|()| existing());
        saved
            .or_else(|| Self::parse(in_memory(&bytes).ok()?, &stamp))
            .ok_or_else(|| "there is too little memory to load it".into())
    }

    fn parse(bytes: Mmap, stamp: &str) -> Option<Self> {
        let (body, checksum) = bytes.split_last_chunk()?;
        if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
            return None;
        }
        let (mut sections, mut end) = (Vec::new(), 0);
        while end < body.len() {
            let length = usize::try_from(u64::from_le_bytes(*body[end..].first_chunk()?)).ok()?;
            let start = (end + size_of::<u64>()).next_multiple_of(ALIGN);
            end = start.checked_add(length).filter(|&end| end <= body.len())?;
            sections.push(start..end);
        }
        (body[sections.first()?.clone()] == *stamp.as_bytes()).then_some(Self { bytes, sections })
    }

    /// A section, counted in the order that `make` pushed them.
    pub fn section<T: Pod>(&self, index: usize) -> &[T] {
        bytemuck::cast_slice(&self.bytes[self.sections[index + 1].clone()])
    }
}

fn stamp(sources: &[&Path]) -> Result<String, String> {
    let mut stamp = format!("ibid {FORMAT} {}", std::env::consts::ARCH);
    for source in sources {
        let file = fs::metadata(source).map_err(|error| format!("{} cannot be read ({error})", source.display()))?;
        let modified = file.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        stamp += &format!(" {} {}", file.len(), modified.unwrap_or_default().as_nanos());
    }
    Ok(stamp)
}

fn in_memory(bytes: &[u8]) -> io::Result<Mmap> {
    let mut memory = MmapMut::map_anon(bytes.len())?;
    memory.copy_from_slice(bytes);
    memory.make_read_only()
}

pub(super) fn map(path: &Path) -> io::Result<Mmap> {
    let file = File::open(path)?;
    // SAFETY: a mapped file must not change. ibid replaces model files by renaming, and never writes into one.
    unsafe { Mmap::map(&file) }
}
