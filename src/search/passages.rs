//! What ranking may ask of the texts, which the indexes do not hold.

use crate::error::Result;

pub(super) trait Passages {
    /// Of distinct chunks. One that has gone since it was indexed is empty.
    fn texts(&self, chunks: &[u32]) -> Result<Vec<String>>;

    fn text(&self, chunk: u32) -> Result<String> {
        Ok(self.texts(&[chunk])?.pop().unwrap_or_default())
    }

    /// As [`Embedder::resemblances`](crate::Embedder::resemblances), by the store's model.
    fn resemblances(&self, words: &[&str], texts: &[&str]) -> Option<Vec<Vec<f32>>>;
}
