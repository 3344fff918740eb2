//! Splits JSON into records, holding one at a time: the elements of an array (bare, or in a `conversations` wrapper),
//! objects that follow each other, or lines.

use std::io::{self, BufRead};

use super::decode::UTF8_BOM;
use super::json::Json;
use super::limits::{Flaw, MAX_JSON_DEPTH, MAX_RECORD_BYTES};

pub(super) enum Record<'a> {
    Value(Json<'a>),
    Bad(Flaw),
    /// The input ended inside an array or an object.
    Cut(Option<Flaw>),
    EndOfArray,
    End,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Top,
    /// Among an array's elements, which are this deep.
    Array(usize),
    /// A line break ends a record, so that a damaged line costs only itself.
    Lines,
}

#[derive(PartialEq)]
enum Stop {
    Closed,
    Wrapper,
    EndOfInput,
}

pub(super) struct Records<R> {
    input: R,
    state: State,
    depth: usize,
    record: Bounded,
}

/// The bytes of a record, which are dropped once it passes a limit.
#[derive(Default)]
struct Bounded {
    bytes: Vec<u8>,
    flaw: Option<Flaw>,
}

impl Bounded {
    fn push(&mut self, bytes: &[u8]) {
        if self.bytes.len() + bytes.len() > MAX_RECORD_BYTES {
            self.flaw = Some(Flaw::TooLarge);
        }
        if self.flaw.is_none() {
            self.bytes.extend_from_slice(bytes);
        }
    }

    fn parse(&mut self) -> Record<'_> {
        // A hand that deletes a record's last field leaves its comma.
        let fields = self.bytes.trim_ascii_end().strip_suffix(b"}").map(<[u8]>::trim_ascii_end);
        if let Some(comma) = fields.and_then(|fields| fields.strip_suffix(b",")).map(<[u8]>::len) {
            self.bytes[comma] = b' ';
        }
        match self.flaw {
            Some(flaw) => Record::Bad(flaw),
            None => Json::parse(&mut self.bytes).map_or_else(Record::Bad, Record::Value),
        }
    }
}

/// Whether text that starts with `head` may be JSON.
pub(super) fn is_json(head: &[u8]) -> bool {
    matches!(head.trim_ascii_start().first(), None | Some(b'{' | b'[')) || has_json_lines(head) || has_caption(head)
}

/// Whether JSON starts under one line of something else, such as a comment or a Markdown fence.
fn has_caption(head: &[u8]) -> bool {
    let second = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).nth(1);
    matches!(second, Some([b'[' | b'{'] | [b'[', b'{', ..] | [b'{', b'"', ..]))
}

/// Whether the second line is a record, which tells JSON Lines even if the first is damaged or a title.
fn has_json_lines(head: &[u8]) -> bool {
    let mut lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty());
    let (Some(first), Some(second)) = (lines.next(), lines.next()) else { return false };
    !first.trim_ascii_start().starts_with(b"[")
        && second.starts_with(b"{")
        && lines.next().is_none_or(|third| third.starts_with(b"{"))
        && Json::parse(&mut second.to_vec()).is_ok()
}

impl<R: BufRead> Records<R> {
    /// `head` is a copy of the start of `input`.
    pub fn new(input: R, head: &[u8]) -> Self {
        let state = if has_json_lines(head) { State::Lines } else { State::Top };
        Self { input, state, depth: 0, record: Bounded::default() }
    }

    pub fn next(&mut self) -> io::Result<Record<'_>> {
        loop {
            self.record.bytes.clear();
            self.record.flaw = None;
            // Commas part elements, and files joined end to end leave byte order marks between records.
            let first = self.skip(|byte| byte.is_ascii_whitespace() || byte == b',' || UTF8_BOM.contains(&byte))?;
            let stop = match (self.state, first) {
                (State::Array(_), None) => Stop::EndOfInput,
                (_, None) => return Ok(Record::End),
                (State::Top, Some(b'[')) => {
                    self.input.consume(1);
                    (self.state, self.depth) = (State::Array(1), 1);
                    continue;
                }
                (State::Top, Some(b'{')) => self.top_object()?,
                (State::Top | State::Lines, _) => return self.line(),
                (State::Array(_), Some(b']')) => {
                    // This also passes over what a wrapper holds after its array.
                    if self.scan(0, false)? == Stop::Closed {
                        self.state = State::Top;
                        return Ok(Record::EndOfArray);
                    }
                    Stop::EndOfInput
                }
                (State::Array(depth), Some(b'{' | b'[' | b'"')) => self.scan(depth, false)?,
                (State::Array(_), Some(_)) => {
                    self.skip(|byte| !b",]{".contains(&byte))?;
                    return Ok(Record::Value(Json::Null));
                }
            };
            return Ok(if stop == Stop::Closed { self.record.parse() } else { Record::Cut(self.record.flaw) });
        }
    }

    /// Reads an object, or the first conversation in it if it is a wrapper.
    fn top_object(&mut self) -> io::Result<Stop> {
        let stop = self.scan(0, true)?;
        if stop != Stop::Wrapper {
            if !self.record.bytes.contains(&b'\n') && self.skip(|byte| b" \t\r".contains(&byte))? == Some(b'\n') {
                self.state = State::Lines;
            }
            return Ok(stop);
        }
        let start = self.record.bytes.len();
        if self.skip(|byte| byte.is_ascii_whitespace())? != Some(b'{') {
            return self.scan(0, false);
        }
        if self.scan(2, false)? == Stop::EndOfInput {
            return Ok(Stop::EndOfInput);
        }
        // Some formats list one chat's messages under the same key.
        let mut element = self.record.bytes[start..].to_vec();
        if Json::parse(&mut element).is_ok_and(|element| element.has("from") || element.has("role")) {
            return self.scan(0, false);
        }
        self.record.bytes = element;
        self.state = State::Array(2);
        Ok(Stop::Closed)
    }

    fn line(&mut self) -> io::Result<Record<'_>> {
        let terminated = loop {
            let chunk = self.input.fill_buf()?;
            let end = memchr::memchr(b'\n', chunk);
            let used = end.unwrap_or(chunk.len());
            self.record.push(&chunk[..used]);
            self.input.consume(used);
            if end.is_some() || used == 0 {
                break end.is_some();
            }
        };
        if self.record.bytes.trim_ascii_end().ends_with(b"},") {
            self.record.bytes.truncate(self.record.bytes.trim_ascii_end().len() - 1);
        }
        Ok(match self.record.parse() {
            Record::Bad(Flaw::Invalid) if !terminated => Record::Bad(Flaw::Unfinished),
            record => record,
        })
    }

    /// Passes over unwanted bytes, and returns the next one without reading it.
    fn skip(&mut self, unwanted: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        loop {
            let chunk = self.input.fill_buf()?;
            let used = chunk.iter().position(|&byte| !unwanted(byte)).unwrap_or(chunk.len());
            let next = chunk.get(used).copied();
            self.input.consume(used);
            if next.is_some() || used == 0 {
                return Ok(next);
            }
        }
    }

    /// Adds to the record until a bracket or a string closes at the depth `floor`.
    fn scan(&mut self, floor: usize, find_wrapper: bool) -> io::Result<Stop> {
        let (mut in_string, mut at) = (false, 0);
        loop {
            let chunk = self.input.fill_buf()?;
            if chunk.is_empty() {
                return Ok(Stop::EndOfInput);
            }
            let mut stop = None;
            while stop.is_none() && at < chunk.len() {
                if in_string {
                    let Some(found) = memchr::memchr2(b'"', b'\\', &chunk[at..]) else {
                        at = chunk.len();
                        break;
                    };
                    in_string = chunk[at + found] == b'\\';
                    at += found + if in_string { 2 } else { 1 };
                    stop = (!in_string && self.depth == floor).then_some(Stop::Closed);
                    continue;
                }
                match chunk[at] {
                    b'"' => in_string = true,
                    open @ (b'{' | b'[') => {
                        self.depth += 1;
                        if self.depth - floor > MAX_JSON_DEPTH {
                            self.record.flaw = Some(Flaw::TooDeep);
                        }
                        stop = (find_wrapper && open == b'[' && self.depth == 2).then_some(Stop::Wrapper);
                    }
                    b'}' | b']' => {
                        self.depth -= 1;
                        stop = (self.depth == floor).then_some(Stop::Closed);
                    }
                    _ => {}
                }
                at += 1;
            }
            // An escape at the end of a chunk leaves `at` one byte into the next.
            let used = at.min(chunk.len());
            at -= used;
            self.record.push(&chunk[..used]);
            self.input.consume(used);
            match stop {
                Some(Stop::Wrapper) if self.record.flaw.is_some() || !opens_wrapper(&self.record.bytes) => {}
                Some(stop) => return Ok(stop),
                None => {}
            }
        }
    }
}

fn opens_wrapper(bytes: &[u8]) -> bool {
    let endings: [&[u8]; 3] = [b"[", b":", b"\"conversations\""];
    endings.iter().try_fold(bytes, |rest, ending| rest.trim_ascii_end().strip_suffix(*ending)).is_some()
}
