//! Embeds each passage once, however many histories or runs hold it.
//!
//! Vectors stay in a file, since those of the largest sets would take gigabytes of memory. A record is the first 16
//! bytes of the text's SHA-256, then the vector as little-endian `f32`.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use ibid::{Embedder, Purpose, Result};
use sha2::{Digest, Sha256};

use super::{short_hash, unwritable};

const KEY_BYTES: usize = 16;
type Key = [u8; KEY_BYTES];

pub fn key_of(text: &str) -> Key {
    let digest = Sha256::digest(text);
    std::array::from_fn(|at| digest[at])
}

pub struct CachingEmbedder {
    inner: Arc<dyn Embedder>,
    path: PathBuf,
    file: Mutex<VectorFile>,
    embedded: AtomicU64,
}

impl CachingEmbedder {
    /// With no `folder`, the vectors last as long as this value.
    pub fn new(inner: Arc<dyn Embedder>, folder: Option<&Path>) -> Result<Self> {
        let name = format!("{}.vectors", short_hash(inner.name()));
        let path = folder.map_or_else(std::env::temp_dir, |folder| folder.join(name));
        let file = match folder {
            Some(folder) => fs::create_dir_all(folder)
                .and_then(|()| File::options().read(true).write(true).create(true).truncate(false).open(&path)),
            None => tempfile::tempfile(),
        };
        let file = file.and_then(|file| VectorFile::open(file, inner.dimensions()));
        let file = Mutex::new(file.map_err(|error| unwritable(&path, &error))?);
        Ok(Self { inner, path, file, embedded: AtomicU64::new(0) })
    }

    /// How many passages the model itself was given.
    pub fn embedded(&self) -> u64 {
        self.embedded.load(Ordering::Relaxed)
    }
}

impl Embedder for CachingEmbedder {
    fn name(&self) -> &str {
        self.inner.name()
    }

    fn dimensions(&self) -> usize {
        self.inner.dimensions()
    }

    fn resemblances(&self, words: &[&str], texts: &[&str]) -> Option<Vec<Vec<f32>>> {
        self.inner.resemblances(words, texts)
    }

    fn embed(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>> {
        // Embedding a query is part of the latency that is measured.
        if purpose != Purpose::Passage {
            return self.inner.embed(texts, purpose);
        }
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let keys: Vec<Key> = texts.iter().map(|text| key_of(text)).collect();
        let mut seen = HashSet::new();
        let is_new = |(key, _): &(&Key, &&str)| !file.offsets.contains_key(*key) && seen.insert(**key);
        let (new_keys, new_texts): (Vec<Key>, Vec<&str>) =
            keys.iter().zip(texts).filter(is_new).map(|(key, text)| (*key, *text)).unzip();
        let failed = |error| unwritable(&self.path, &error);
        if !new_texts.is_empty() {
            file.append(&new_keys, &self.inner.embed(&new_texts, purpose)?).map_err(failed)?;
            self.embedded.fetch_add(new_texts.len() as u64, Ordering::Relaxed);
        }
        keys.iter().map(|key| file.vector(key).map_err(failed)).collect()
    }
}

struct VectorFile {
    file: File,
    vector_bytes: usize,
    /// Where each text's vector starts.
    offsets: HashMap<Key, u64>,
}

impl VectorFile {
    fn open(file: File, dimensions: usize) -> io::Result<Self> {
        let mut this = Self { file, vector_bytes: dimensions * size_of::<f32>(), offsets: HashMap::new() };
        let (end, mut reader) = (this.end_of_whole_records()?, BufReader::new(&this.file));
        let mut key = Key::default();
        for start in (0..end).step_by(this.record_bytes()) {
            reader.read_exact(&mut key)?;
            reader.seek_relative(this.vector_bytes as i64)?;
            this.offsets.insert(key, start + KEY_BYTES as u64);
        }
        Ok(this)
    }

    fn record_bytes(&self) -> usize {
        KEY_BYTES + self.vector_bytes
    }

    fn end_of_whole_records(&self) -> io::Result<u64> {
        let length = self.file.metadata()?.len();
        Ok(length - length % self.record_bytes() as u64)
    }

    /// Writes over a record that an interrupted run left cut. The lock lets several runs share the file.
    fn append(&mut self, keys: &[Key], vectors: &[Vec<f32>]) -> io::Result<()> {
        let mut records = Vec::with_capacity(keys.len() * self.record_bytes());
        for (key, vector) in keys.iter().zip(vectors) {
            records.extend(key);
            records.extend(vector.iter().flat_map(|x| x.to_le_bytes()));
        }
        self.file.lock()?;
        let written = self.end_of_whole_records().and_then(|end| {
            self.file.seek(SeekFrom::Start(end))?;
            self.file.write_all(&records).map(|()| end)
        });
        self.file.unlock()?;
        let offsets = (written? + KEY_BYTES as u64..).step_by(self.record_bytes());
        self.offsets.extend(keys.iter().copied().zip(offsets));
        Ok(())
    }

    fn vector(&mut self, key: &Key) -> io::Result<Vec<f32>> {
        let mut bytes = vec![0; self.vector_bytes];
        self.file.seek(SeekFrom::Start(*self.offsets.get(key).ok_or(io::ErrorKind::NotFound)?))?;
        self.file.read_exact(&mut bytes)?;
        Ok(bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
    }
}
