//! The page's files, embedded in the binary.

/// A file's content type and body.
pub fn file(_name: &str) -> Option<(&'static str, &'static str)> {
    None
}
