//! Progress bars and notices, on standard error.

use std::sync::{Mutex, PoisonError};

use ibid::Progress;
use indicatif::{ProgressBar, ProgressStyle};

use crate::output::{complain, one_line};

const DOWNLOAD: &str = "Downloading {msg} {bar:24} {bytes}/{total_bytes}, {eta} left";
const IMPORT: &str = "{spinner} Storing: {human_pos} messages";
const DREAM: &str = "Dreaming {bar:24} {human_pos}/{human_len} chats, {eta} left";
const EMBED: &str = "Embedding {bar:24} {human_pos}/{human_len} chunks, {eta} left (keyword search already works)";

/// The bar on show, with its template. Nothing is drawn unless standard error is a terminal.
#[derive(Default)]
pub struct Bars(Mutex<Option<(&'static str, ProgressBar)>>);

impl Bars {
    pub fn show(&self, progress: Progress<'_>) {
        match progress {
            Progress::Download { file, done, total, .. } => self.draw(DOWNLOAD, done, total, file),
            Progress::Import { messages, .. } => self.draw(IMPORT, messages, None, ""),
            Progress::Embed { done, total, .. } => self.draw(EMBED, done, Some(total), ""),
            Progress::Dream { done, total, .. } => self.draw(DREAM, done, Some(total), ""),
            Progress::Notice(text) => {
                self.clear();
                complain("note", text);
            }
            _ => {}
        }
    }

    fn draw(&self, template: &'static str, done: u64, total: Option<u64>, message: &str) {
        let mut shown = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, other)) = shown.take_if(|(shown, bar)| *shown != template || bar.position() > done) {
            other.finish_and_clear();
        }
        let (_, bar) = shown.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
            (template, ProgressBar::no_length().with_style(style))
        });
        bar.set_length(total.unwrap_or(done));
        bar.set_message(one_line(message));
        bar.set_position(done);
    }

    pub fn clear(&self) {
        if let Some((_, bar)) = self.0.lock().unwrap_or_else(PoisonError::into_inner).take() {
            bar.finish_and_clear();
        }
    }
}
