//! Google AI Studio's files in Drive: one chat each, as a list of chunks, named by its title.

use std::path::Path;

use mail_parser::decoders::base64::base64_decode;

use super::lists;
use crate::error::Result;
use crate::import::ids::{self, Namer};
use crate::import::json::Json;
use crate::import::markup::without_recall;
use crate::import::output::Output;
use crate::import::{content, time};
use crate::types::{ChatHead, ImportedMessage, Kind, Naming, Role, Transcript};

pub(super) fn recognises(record: &Json) -> bool {
    matches!(record["chunkedPrompt"], Json::Object(_))
}

pub(super) fn read(record: &Json, out: &mut Output) -> Result<()> {
    // A prompt is saved before anything is sent.
    out.may_be_empty();
    let (mut turns, mut namer) = (Vec::new(), Namer::default());
    for chunk in record["chunkedPrompt"]["chunks"].items().iter().filter(|chunk| !chunk["isThought"].is_true()) {
        let Some(role) = lists::role(chunk["role"].as_str().unwrap_or(chunk["author"].text()), out) else { continue };
        let mut said = vec![(role, None, text_of(chunk)), (role, Some(Kind::Attachment), pasted(&chunk["inlineFile"]))];
        said.push((Role::Tool, None, code_run(chunk)));
        for (role, kind, text) in said {
            let text = without_recall(text);
            if !text.trim().is_empty() && (role != Role::Tool || out.options.tools) {
                let time = time::parse(&chunk["createTime"]);
                turns.push(ImportedMessage { time, kind, ..ImportedMessage::new(namer.next(role, &text), role, text) });
            }
        }
    }
    let head = ChatHead {
        source: "ai-studio".to_owned(),
        chat_id: ids::from_opening(&turns),
        naming: Naming::Derived,
        title: title(out),
        ..ChatHead::default()
    };
    content::inherit_times(&mut turns, None);
    out.chat(Transcript { head, turns })
}

/// `text` repeats the pieces in which a reply arrived, reasoning among them.
fn text_of(chunk: &Json) -> String {
    let (text, parts) = (chunk["text"].text(), chunk["parts"].items());
    let is_thought = |part: &Json| part["thought"].is_true();
    if text.is_empty() || parts.iter().any(|part| is_thought(part) && text.contains(part["text"].text())) {
        parts.iter().filter(|part| !is_thought(part)).map(|part| part["text"].text()).collect()
    } else if text == chunk["errorMessage"].text() {
        String::new()
    } else {
        text.to_owned()
    }
}

/// A long paste, or a small file of text.
fn pasted(file: &Json) -> String {
    let bytes = file["mimeType"].text().starts_with("text/").then(|| base64_decode(file["data"].text().as_bytes()));
    bytes.flatten().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default()
}

fn code_run(chunk: &Json) -> String {
    let parts = if chunk.has("parts") { chunk["parts"].items() } else { std::slice::from_ref(chunk) };
    let texts = parts.iter().flat_map(|part| [&part["executableCode"]["code"], &part["codeExecutionResult"]["output"]]);
    content::join(texts.map(Json::text))
}

/// A title may hold dots, so only an extension that a person added is taken off. A stream's name is no title.
fn title(out: &Output) -> Option<String> {
    if out.is_named && !Path::new(out.file).is_file() {
        return None;
    }
    let mut name = Path::new(out.file).file_name()?.to_str()?;
    while let Some((stem, extension)) = name.rsplit_once('.')
        && ["json", "txt", "gz", "zst"].iter().any(|added| added.eq_ignore_ascii_case(extension))
    {
        name = stem;
    }
    Some(name.trim().to_owned()).filter(|title| !title.is_empty())
}
