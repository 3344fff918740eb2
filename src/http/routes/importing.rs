//! Takes a file, and embeds what is new, in steps that a client can show.

use axum::Json;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::http::auth::Caller;
use crate::http::problem::{Answer, Problem};
use crate::http::route::Nothing;
use crate::http::upload::Upload;
use crate::{Error, ImportOptions, ImportReport};

pub const PATH: &str = "/v1/import";
const LONGEST_NAME: usize = 1024;
/// About a second's work.
const CHUNKS_PER_STEP: u64 = 256;

#[derive(Deserialize, JsonSchema)]
pub struct HowToImport {
    /// The file's name, without any folder. Its ending helps to tell the format.
    #[serde(default)]
    name: String,
    /// Put every chat in this project.
    project: Option<String>,
    /// Of text that is neither UTF-8 nor UTF-16, such as cp949 or gbk.
    encoding: Option<String>,
    /// Also read the documents in an archive.
    #[serde(default)]
    documents: bool,
    /// When the file last changed, in RFC 3339. It dates a document.
    #[schemars(with = "Option<crate::types::Time>")]
    changed: Option<Timestamp>,
}

pub fn import(caller: &Caller, how: HowToImport, file: &mut Upload) -> Answer<Json<ImportReport>> {
    // A file may name any project, and change any chat.
    let ibid = caller.whole_store()?;
    let is_a_name = !how.name.trim_matches(['.', ' ']).is_empty() && !how.name.contains(['/', '\\', '\0']);
    if !is_a_name || how.name.len() > LONGEST_NAME {
        return Err(Problem::invalid("`name` is not a file's name. Give one without a folder, such as export.zip"));
    }
    if how.project.as_ref().is_some_and(|project| project.trim().is_empty()) {
        return Err(Problem::invalid("`project` is blank. Name a project, or omit it"));
    }
    let options = how.project.into_iter().fold(ImportOptions::default(), ImportOptions::project);
    let options = how.changed.into_iter().fold(options, ImportOptions::changed);
    let options = how.encoding.iter().try_fold(options, |options, name| options.encoding(name))?;
    match ibid.import_upload(&how.name, file, &options.documents(how.documents).embed(false)) {
        // The names in it are the client's own.
        Err(error @ Error::Input { .. }) => Err(Problem::invalid(error.to_string())),
        report => Ok(Json(report?)),
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Embedded {
    /// Chunks embedded by this call.
    embedded: u64,
    /// Chunks that are left. Call again until there are none.
    pending: u64,
}

pub fn embed(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Json<Embedded>> {
    let report = caller.whole_store()?.embed_some(CHUNKS_PER_STEP)?;
    Ok(Json(Embedded { embedded: report.embedded, pending: report.pending }))
}
