//! `search`, for one query or a stream of them.

use std::io::{self, BufRead, Read, Write};

use ibid::{Error, Ibid, Mode, Results, request};
use serde::Deserialize;

use crate::context::Context;
use crate::output::{Finished, Outcome, complain, counted};
use crate::render;

/// Room for the longest query, with every byte escaped.
const MAX_LINE_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
#[command(mut_arg("chat_id", |chat| chat.value_parser(crate::args::chat_id)))]
pub struct SearchArgs {
    /// Any text. A "quoted phrase" must occur. Put -- before a query that starts with a dash
    #[arg(required_unless_present_any = ["batch", "file"], conflicts_with = "batch")]
    query: Vec<String>,
    /// Read {"query": …, "now": …} lines from standard input, and answer each with a line of JSON
    #[arg(long)]
    batch: bool,
    #[command(flatten)]
    search: request::Search,
}

#[derive(Deserialize)]
struct Asked {
    query: String,
    now: Option<String>,
}

impl SearchArgs {
    fn answer(&self, ibid: &Ibid, Asked { query, now }: Asked, is_read: bool) -> ibid::Result<Results> {
        let mut search = self.search.clone();
        (search.query, search.now) = (query, now);
        search.closest |= is_read;
        ibid.search(search.resolve(&ibid.now())?)
    }
}

pub fn run(cx: &mut Context, args: &SearchArgs) -> Finished {
    let ibid = cx.open()?;
    if args.batch {
        return batch(cx, &ibid, args);
    }
    let now = cx.now();
    let results = args.answer(&ibid, Asked { query: args.query.join(" "), now: None }, !cx.json)?;
    cx.print(&results, |out, results| render::results(out, results, now.time_zone()))?;
    cx.out.flush()?;
    results.warnings.iter().for_each(|warning| complain("warning", warning));
    if results.pending > 0 && results.warnings.is_empty() && args.search.mode != Some(Mode::Keyword) {
        complain(
            "note",
            &format!(
                "{} can be found by keyword alone, until `ibid embed` has run.",
                counted(results.pending, "chunk")
            ),
        );
    }
    if results.hits.is_empty() && !cx.json {
        let is_empty = ibid.status()?.messages == 0;
        complain(
            "note",
            if is_empty {
                "The store is empty. Start with `ibid import PATH`."
            } else {
                "Nothing was found. Try other words, or fewer filters."
            },
        );
    }
    Ok(Outcome::found(!results.hits.is_empty()))
}

/// A bad line gets an answer too, with an `error`, so that answers stay in step with questions.
fn batch(cx: &mut Context, ibid: &Ibid, args: &SearchArgs) -> Finished {
    let mut input = io::stdin().lock();
    let (mut found, mut bad_lines, mut warned) = (false, 0, Vec::new());
    let mut line = Vec::new();
    for number in 1u64.. {
        line.clear();
        if input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        if line.len() as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        let text = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&line).trim_ascii();
        if text.is_empty() {
            continue;
        }
        match parse(text).and_then(|asked| args.answer(ibid, asked, false)) {
            Ok(results) => {
                found |= !results.hits.is_empty();
                cx.print_json(&results)?;
                if results.warnings != warned {
                    results.warnings.iter().for_each(|warning| complain("warning", warning));
                    warned = results.warnings;
                }
            }
            Err(Error::Invalid(problem)) => {
                bad_lines += 1;
                complain("error", &format!("line {number}: {problem}"));
                cx.print_json(&serde_json::json!({ "hits": [], "pending": 0, "error": problem }))?;
            }
            Err(error) => return Err(error.into()),
        }
        cx.out.flush()?;
    }
    if bad_lines > 0 {
        return Err(
            Error::Invalid(format!("{} could not be answered, as said above", counted(bad_lines, "line"))).into()
        );
    }
    Ok(Outcome::found(found))
}

fn parse(line: &[u8]) -> ibid::Result<Asked> {
    serde_json::from_slice(line).map_err(|error| {
        Error::Invalid(format!(r#"{error}. Send lines of up to 1 MiB, like {{"query": "rain barrel"}}"#))
    })
}
