//! A document's chat id, which is its path. One that holds a secret is masked, and ends in a hash of the real one.

use std::fs;
use std::path::{Path, PathBuf};

use crate::secrets::masked_path;
use crate::types::id_hash;
use crate::util::RealPath;

const HASH_DIGITS: usize = 16;

/// Names the document at `path` wherever a chat's id is asked for. It may be gone, or lie in an archive.
pub fn document_id(path: &Path) -> String {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolved = path.ancestors().find_map(|known| {
        let mut resolved = known.real_path().ok()?;
        resolved.extend(path.strip_prefix(known).ok()?);
        Some(resolved)
    });
    resolved.unwrap_or(path).display().to_string()
}

/// The id as it is stored. Masking it again changes nothing.
pub(crate) fn masked_id(id: &str) -> String {
    let path = parts(id).map_or(id, |(path, _)| path);
    let masked = masked_path(path);
    if masked == path { id.to_owned() } else { format!("{masked}#{:0HASH_DIGITS$x}", chat_hash(id)) }
}

/// What a chat's tombstones go by. It is the same before and after the id is masked.
pub(crate) fn chat_hash(id: &str) -> i64 {
    parts(id).map_or_else(|| id_hash(id), |(_, hash)| hash)
}

/// The path and the hash of a masked id.
fn parts(id: &str) -> Option<(&str, i64)> {
    let (path, hash) = id.rsplit_once('#').filter(|(path, hash)| path.contains('*') && hash.len() == HASH_DIGITS)?;
    Some((path, u64::from_str_radix(hash, 16).ok()?.cast_signed()))
}

/// Where the document lies. A masked path is looked for on the disk, and stays masked if it is not there.
pub(crate) fn document_path(id: &str) -> PathBuf {
    let Some((masked, hash)) = parts(id) else { return id.into() };
    let mut found = vec![PathBuf::new()];
    for part in Path::new(masked).components() {
        let pattern = part.as_os_str().as_encoded_bytes();
        let fits = |name: &[u8]| {
            name.len() == pattern.len() && name.iter().zip(pattern).all(|(byte, known)| *known == b'*' || byte == known)
        };
        let below = |folder: &PathBuf| -> Vec<PathBuf> {
            if !pattern.contains(&b'*') || folder.is_file() {
                return vec![folder.join(part)];
            }
            let entries = fs::read_dir(folder).into_iter().flatten().map_while(Result::ok);
            entries.filter(|entry| fits(entry.file_name().to_string_lossy().as_bytes())).map(|it| it.path()).collect()
        };
        found = found.iter().flat_map(below).collect();
    }
    // The names within an archive cannot be listed, so they stay masked.
    let is_meant = |path: &PathBuf| {
        id_hash(&path.to_string_lossy()) == hash || path.ancestors().skip(1).any(|above| above.is_file())
    };
    found.into_iter().find(is_meant).unwrap_or_else(|| masked.into())
}
