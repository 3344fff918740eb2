//! The settings of the ledger, `config.toml` and `blocks.toml`: shown together, backed up together, and obeyed.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::home::{Home, said, stderr, stdout, text};

const SYNC: &str = "# Mine\n[sync]\nexclude_projects = [\"diary\"]\n";
const LLM: &str = "[llm]\nurl = \"http://llm.invalid/v1\"\ncontext = 8192\n";
const BLOCKS: &str = "[[block]]\nname = \"garden\"\nsubject = \"user\"\ndescription = \"Plants\"\nlimit = 5\n";

/// A store with settings in all three places, and no chat.
fn configured(config: &str) -> Home {
    let home = Home::new();
    home.json(&["config", "set", "keep-chats", "400"]);
    fs::write(home.stored("config.toml"), config).unwrap();
    fs::write(home.stored("blocks.toml"), BLOCKS).unwrap();
    home
}

fn backup_of(home: &Home) -> String {
    home.json(&["backup", "backup"]);
    home.path().with_file_name("backup").to_str().unwrap().to_owned()
}

/// The file that a restore says it put beside the store's own.
fn put_beside(outcome: &Value) -> String {
    fs::read_to_string(text(outcome).split_once("rename ").unwrap().1.rsplit_once(" to ").unwrap().0).unwrap()
}

#[test]
fn config_shows_all_three_places_and_no_key() {
    let home = configured(&format!("{SYNC}{LLM}"));
    let shown = stdout(&home.run(&["config"])).split_whitespace().collect::<Vec<_>>().join(" ");
    for setting in ["keep-chats 400 days", "sync.exclude_projects diary", "llm.context 8192 llm", "blocks garden"] {
        assert!(shown.contains(setting), "{shown}");
    }
    assert_eq!(home.json(&["config", "get", "sync.exclude_projects"]), json!({ "sync.exclude_projects": ["diary"] }));
    assert!(home.error(&["config", "set", "sync.tools", "on"]).contains("Edit config.toml"));

    let home = configured("[llm]\nurl = \"http://me:plum7@llm.invalid\"\nkey_env = \"sk-plum7\"\n");
    let shown = home.json(&["config"]);
    assert_eq!([&shown["llm.url"], &shown["llm.key_env"]], ["(hidden)"; 2]);

    let output = configured("[sync]\ntols = true\n").run(&["config", "set", "memory", "off"]);
    assert!(output.status.success() && stderr(&output).contains("config.toml: line 2"), "{}", stderr(&output));
}

#[test]
fn a_restore_brings_every_setting_back_and_destroys_no_file() {
    let (home, copy) = (configured(SYNC), Home::new());
    let backup = backup_of(&home);
    let restore = || copy.json(&["restore", &backup])["settings"].clone();
    assert_eq!(restore(), json!(["Restored config.toml.", "Restored blocks.toml."]));
    assert_eq!(copy.json(&["config"]), home.json(&["config"]));
    assert_eq!(fs::read_to_string(copy.stored("config.toml")).unwrap(), SYNC);
    assert_eq!(restore(), json!([]));

    fs::write(copy.stored("config.toml"), "[sync]\ntools = true\n").unwrap();
    assert_eq!(put_beside(&restore()[0]), SYNC);
    assert_eq!(copy.json(&["config"])["sync.tools"], true);
}

#[test]
fn a_restore_switches_on_no_language_model_and_writes_no_other_file() {
    let config = format!("{SYNC}{LLM}");
    let (home, copy) = (configured(&config), Home::new());
    let backup = backup_of(&home);
    let enclose = "INSERT INTO enclosed VALUES ('../stray', x'00')";
    rusqlite::Connection::open(&backup).unwrap().execute_batch(enclose).unwrap();
    assert_eq!(put_beside(&copy.json(&["restore", &backup])["settings"][0]), config);
    let shown = copy.json(&["config"]);
    assert_eq!((&shown["llm.url"], &shown["sync.exclude_projects"]), (&Value::Null, &json!(["diary"])));
    assert!(!copy.stored("../stray").exists());
}

#[test]
fn the_vector_graph_answers_once_chosen_and_finds_what_the_scan_finds() {
    const QUERIES: [&str; 3] = ["a broken pottery oven", "who mended the violin?", "plums in the orchard"];
    let things = ["barley", "leeks", "plums", "a violin", "a tractor", "figs", "a telescope"];
    let mut turns: Vec<_> =
        (0..400).map(|at| said(&at.to_string(), &format!("lot {at}: {}", things[at % 7]))).collect();
    turns.push(said("kiln", "The kiln cracked at night."));
    let home = Home::new();
    home.import(&turns);

    let notes = home.file("notes", "");
    let mut command = home.command(&["--json", "search", "--batch", "--mode", "vector", "-k", "3"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&notes).unwrap());
    let mut child = command.spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut search = |query: &str| -> Vec<Value> {
        writeln!(child.stdin.as_ref().unwrap(), "{}", json!({ "query": query })).unwrap();
        let answer: Value = serde_json::from_str(&answers.next().unwrap().unwrap()).unwrap();
        answer["hits"].as_array().unwrap().iter().map(|hit| hit["message_id"].clone()).collect()
    };
    let mut reaches_graph_within = |searches| {
        let is_used = || fs::read_to_string(&notes).unwrap().contains("vector graph");
        let reached = (0..searches).any(|_| !search(QUERIES[0]).is_empty() && is_used());
        (reached, QUERIES.map(&mut search))
    };
    let (reached, scanned) = reaches_graph_within(200);
    assert!(!reached && scanned[0][0] == "kiln");
    home.json(&["config", "set", "vector-graph", "on"]);
    let (reached, through_graph) = reaches_graph_within(100_000);
    assert!(reached);
    assert_eq!(through_graph, scanned);
    assert!(child.wait().unwrap().success());
}
