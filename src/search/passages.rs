//! What ranking may ask of the texts, which the indexes do not hold.

use crate::error::Result;

pub(super) trait Passages {
    /// Empty if the chunk has gone since it was indexed.
    fn text(&self, chunk: u32) -> Result<String>;

    /// As [`Embedder::resemblances`](crate::Embedder::resemblances), by the store's model.
    fn resemblances(&self, words: &[&str], texts: &[&str]) -> Option<Vec<Vec<f32>>>;
}
