//! What is forgotten leaves the database at once, and every worker's cache soon after.

use std::path::{Path, PathBuf};

use tantivy::{Index, SegmentReader, Term};

use super::*;
use crate::serve_users::sign_up;

const WORD: &str = "walrus";
/// As the keyword index may hold it.
const STEMS: [&str; 2] = [WORD, "walru"];

/// The segments of a keyword index that hold the word, which their files compress beyond the reach of a byte search.
fn segments_with_the_word(folder: &Path) -> tantivy::Result<Vec<String>> {
    let (index, mut holding) = (Index::open_in_dir(folder)?, Vec::new());
    for segment in index.searchable_segments()? {
        let reader = SegmentReader::open(&segment)?;
        for (field, _) in index.schema().fields().filter(|(_, entry)| entry.is_indexed()) {
            for stem in STEMS {
                if reader.inverted_index(field)?.doc_freq(&Term::from_field_text(field, stem))? > 0 {
                    holding.push(segment.id().uuid_string());
                }
            }
        }
    }
    Ok(holding)
}

/// The files of a cache that derive from the word's message.
struct Traces<'a> {
    machine: &'a Machine,
    segments: Vec<String>,
    vectors: Vec<u8>,
}

impl<'a> Traces<'a> {
    fn in_cache_of(machine: &'a Machine) -> Self {
        let cache = machine.cache();
        let file = |name: &str| cache.iter().find(|(path, _)| path.ends_with(name)).expect(name).clone();
        let segments = segments_with_the_word(file("keyword/meta.json").0.parent().unwrap()).unwrap();
        let traces = Self { machine, segments, vectors: file("vector/codes").1 };
        assert!(!traces.segments.is_empty() && !traces.vectors.is_empty() && !traces.are_gone());
        traces
    }

    fn are_gone(&self) -> bool {
        let is_trace = |(path, bytes): &(PathBuf, Vec<u8>)| {
            let is_index = path.ends_with("keyword/meta.json");
            self.segments.iter().any(|segment| path.to_string_lossy().contains(segment))
                || [WORD.as_bytes(), &self.vectors].iter().any(|trace| memchr::memmem::find(bytes, trace).is_some())
                || is_index && !segments_with_the_word(path.parent().unwrap()).is_ok_and(|found| found.is_empty())
        };
        !self.machine.cache().iter().any(is_trace)
    }
}

/// The word is in a message, its earlier revision, its title and a memory.
fn tell(client: &Client) {
    for words in ["I have a pet walrus.", "I have a pet walrus called Tusk."] {
        client.ok("POST /v1/messages", json!({ "messages": [with(said("secret", words), json!({ "title": WORD }))] }));
    }
    client.ok("POST /v1/dreams", "");
    assert!(client.get("/v1/memories?all=true").to_string().contains(WORD));
    client.ok("POST /v1/messages", json!({ "messages": filler("otter", MANY) }));
}

/// Four workers have the user in their caches: the one that erases, one that is asked next, one idle and one down.
fn erasure_reaches_everywhere(database: &Database, erase: impl Fn(&Client, &Client), check: impl Fn(&Client)) {
    let machines = [(); 4].map(|()| Machine::on(&database.url));
    let servers = machines.each_ref().map(|machine| machine.serve(&[]));
    let admin = servers[0].client(&machines[0].token(&["--admin"]));
    let token = sign_up(&admin, "ottilie");
    tell(&servers[0].client(&token));
    for server in &servers {
        assert_eq!(hits(&server.client(&token), WORD, "hybrid")[0]["message_id"], "secret");
    }
    let traces = machines.each_ref().map(Traces::in_cache_of);
    let [erasing, asked, _idle, down] = servers;
    drop(down);
    assert!(database.dump().contains(WORD));

    erase(&admin, &erasing.client(&token));
    check(&asked.client(&token));
    assert!(!database.dump().contains(WORD));
    assert!(!traces[3].are_gone());
    let back = machines[3].serve(&[]);
    back.stranger().get("/ready");
    assert!(traces[3].are_gone());
    check(&back.client(&token));
    eventually(|| traces.iter().all(Traces::are_gone));
}

#[test]
fn a_forgotten_chat_leaves_the_rows_and_every_cache() {
    let Some(database) = database() else { return };
    let forget = |_: &Client, user: &Client| {
        user.ok("POST /v1/forget", json!({ "chat_id": "chat-secret", "confirm": true }));
    };
    erasure_reaches_everywhere(&database, forget, |user| {
        let answers = [json!(hits(user, WORD, "hybrid")), user.get("/v1/memories?all=true"), user.get("/v1/dreams")];
        assert!(!json!(answers).to_string().contains(WORD), "{answers:?}");
        assert_eq!(found(user, "otter").len(), 10);
        assert_eq!(user.refused("POST /v1/messages", turn("secret", "I have a pet walrus.")), 400);
    });
    assert!(database.dump().contains("otter"));
}

#[test]
fn a_deleted_user_leaves_the_rows_and_every_cache() {
    let Some(database) = database() else { return };
    let delete = |admin: &Client, _: &Client| drop(admin.ok("DELETE /admin/users/ottilie", ""));
    erasure_reaches_everywhere(&database, delete, |user| assert_eq!(user.refused("GET /v1/chats", ""), 401));
    let dump = database.dump();
    assert!(!dump.contains("otter") && !dump.contains("ottilie"));
}
