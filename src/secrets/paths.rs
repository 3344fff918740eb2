//! Masks the secrets in a file's path.

use super::{Secret, find, merged, starred};

const SEPARATORS: [char; 2] = ['/', '\\'];
/// Each costs a scan.
const MOST_UNDERSCORES: usize = 32;

/// Its separators stay, so that its folders can still be told.
pub(crate) fn masked_path(path: &str) -> String {
    let mut path = path.to_owned();
    loop {
        let masked = masked_once(&path);
        if masked == path {
            return masked;
        }
        path = masked;
    }
}

/// The file's name is also judged alone, and so is what follows a `_`, which in a name stands for a space.
fn masked_once(path: &str) -> String {
    let mut found = find(path);
    for (mark, _) in path.rmatch_indices(SEPARATORS).take(1).chain(path.rmatch_indices('_').take(MOST_UNDERSCORES)) {
        let start = mark + 1;
        let placed = |Secret { bytes, kind }| Secret { bytes: start + bytes.start..start + bytes.end, kind };
        found.extend(find(path[start..].split(SEPARATORS).next().unwrap_or_default()).into_iter().map(placed));
    }
    let kept = |(at, c): (usize, char)| {
        Some(char::from(path.as_bytes()[at])).filter(|own| SEPARATORS.contains(own)).unwrap_or(c)
    };
    starred(path, &merged(found)).char_indices().map(kept).collect()
}
