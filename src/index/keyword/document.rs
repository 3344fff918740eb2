//! The index's schema, and how a message becomes documents.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tantivy::TantivyDocument;
use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{RAW_TOKENIZER_NAME, Token, TokenStream, Tokenizer, TokenizerManager};

use crate::index::Traits;
use crate::ledger::Change;
use crate::text::dates::{self, DAY, When};
use crate::text::tokens::tokenize;
use crate::types::Role;

const TOKENIZER: &str = "ibid";
const OPENING_BYTES: usize = 2048;
const MOST_EVENTS: usize = 4;
/// The names of more edited files would drown the words of their turn.
const MOST_FILES: usize = 20;

pub(super) struct Fields {
    pub schema: Schema,
    pub text: Field,
    pub message: Field,
    pub chunk: Field,
    pub chat: Field,
    pub place: Field,
    pub time: Field,
    pub traits: Field,
    pub fingerprint: Field,
    pub speaker: Field,
    /// The periods that a message speaks of, as pairs of days since 1970.
    pub events: Field,
}

pub(super) static FIELDS: LazyLock<Fields> = LazyLock::new(|| {
    let mut schema = Schema::builder();
    let indexing = TextFieldIndexing::default()
        .set_tokenizer(TOKENIZER)
        .set_index_option(IndexRecordOption::WithFreqsAndPositions);
    Fields {
        text: schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing)),
        message: schema.add_u64_field("message", FAST | INDEXED),
        chunk: schema.add_u64_field("chunk", FAST),
        chat: schema.add_u64_field("chat", FAST),
        place: schema.add_u64_field("place", FAST),
        time: schema.add_u64_field("time", FAST),
        traits: schema.add_u64_field("traits", FAST),
        fingerprint: schema.add_u64_field("fingerprint", FAST),
        speaker: schema.add_text_field("speaker", TextOptions::default().set_fast(RAW_TOKENIZER_NAME)),
        events: schema.add_u64_field("events", FAST),
        schema: schema.build(),
    }
});

pub(super) fn documents(change: &Change) -> impl Iterator<Item = TantivyDocument> {
    let fields = &*FIELDS;
    let events = events(change);
    let traits = Traits::new(change, !events.is_empty());
    let fingerprint = crc32fast::hash(change.text.trim().as_bytes());
    change.chunks.iter().enumerate().map(move |(number, (chunk, range))| {
        let mut document = TantivyDocument::new();
        document.add_text(fields.text, change.text.get(range.clone()).unwrap_or_default());
        if let Some(title) = change.title.as_ref().filter(|_| number == 0) {
            document.add_text(fields.text, title);
        }
        for file in change.files.iter().take(MOST_FILES).filter(|_| number == 0) {
            document.add_text(fields.text, file.rsplit(['/', '\\']).next().unwrap_or(file));
        }
        for label in labels(change).filter(|_| number == 0) {
            document.add_text(fields.text, label);
        }
        for &event in events.iter().filter(|_| number == 0) {
            document.add_u64(fields.events, event);
        }
        if let Some(speaker) = change.speaker.as_ref().filter(|_| change.role != Role::Other) {
            document.add_text(fields.speaker, speaker);
        }
        document.add_u64(fields.message, change.message.cast_unsigned());
        document.add_u64(fields.chunk, chunk.cast_unsigned());
        document.add_u64(fields.chat, change.chat.cast_unsigned());
        document.add_u64(fields.place, change.place.into());
        document.add_u64(fields.time, change.time.map_or(0, |time| time.as_second().cast_unsigned()));
        document.add_u64(fields.traits, traits.0.into());
        document.add_u64(fields.fingerprint, fingerprint.into());
        document
    })
}

/// What a section or a mail is found by, besides its text. A sender is no speaker: a mailbox has thousands, whose
/// names would be taken out of every query.
fn labels(change: &Change) -> impl Iterator<Item = &str> {
    let file = change.file.as_deref().and_then(|file| file.rsplit(['/', '\\']).next());
    let sender = change.speaker.as_deref().filter(|_| change.role == Role::Other);
    [file, change.heading.as_deref(), sender].into_iter().flatten()
}

/// "Yesterday" in a message is read against the time of that message. An index knows no time zone.
fn events(change: &Change) -> Vec<u64> {
    let Some(time) = change.time else { return Vec::new() };
    let opening = &change.text[..change.text.floor_char_boundary(OPENING_BYTES)];
    let day = |time: Timestamp| u64::from((time.as_second().div_euclid(DAY) as i32).cast_unsigned());
    let mentions = dates::find(opening, &time.to_zoned_datetime(TimeZone::UTC)).into_iter();
    let periods = mentions.filter_map(|mention| match mention.when {
        When::Period(period) => Some(day(period.start) << 32 | day(period.end)),
        _ => None,
    });
    periods.take(MOST_EVENTS).collect()
}

/// The seconds that a stored event spans.
pub(super) fn event_period(event: u64) -> Range<i64> {
    let second = |day: u64| i64::from((day as u32).cast_signed()) * DAY;
    second(event >> 32)..second(event).max(second(event >> 32) + DAY)
}

pub(super) fn tokenizers() -> TokenizerManager {
    let tokenizers = TokenizerManager::default();
    tokenizers.register(TOKENIZER, Terms::default());
    tokenizers
}

/// Replays [`tokenize`] for tantivy, from buffers that it reuses.
#[derive(Clone, Default)]
struct Terms {
    spelled: String,
    terms: Vec<(Range<usize>, u32)>,
    next: usize,
    token: Token,
}

impl Tokenizer for Terms {
    type TokenStream<'a> = &'a mut Self;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> &'a mut Self {
        self.spelled.clear();
        self.terms.clear();
        self.next = 0;
        tokenize(text, |token| {
            let start = self.spelled.len();
            self.spelled.push_str(token.term);
            self.terms.push((start..self.spelled.len(), token.position));
        });
        self
    }
}

impl TokenStream for &mut Terms {
    fn advance(&mut self) -> bool {
        let Terms { spelled, terms, next, token } = &mut **self;
        let Some((term, position)) = terms.get(*next) else { return false };
        *next += 1;
        token.text.clear();
        token.text.push_str(&spelled[term.clone()]);
        token.position = *position as usize;
        true
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
}
