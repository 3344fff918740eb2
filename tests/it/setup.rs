//! `setup`, and what `doctor` says of a connection, on settings as people keep them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::home::{Home, stderr, stdout, text};

const GEMINI: &str = "\u{feff}{\r\n\t// My own settings\r\n\t\"theme\": \"dark\", /* for now */\r\n\t\"mcpServers\": {},\r\n\
    \t\"hooks\": { \"BeforeAgent\": [{ \"hooks\": [{ \"type\": \"command\", \"command\": \"lint ibid hook\" }] }] }\r\n}\r\n";
const CODEX: &str =
    "# My own settings\r\nmodel = \"big\" # for now\r\n\r\n[mcp_servers.other]\r\ncommand = 'other'\r\n";

fn place(home: &Home, name: &str) -> PathBuf {
    home.path().with_file_name("person").join(name)
}

fn read(home: &Home, name: &str) -> String {
    fs::read_to_string(place(home, name)).unwrap()
}

fn read_json(home: &Home, name: &str) -> Value {
    serde_json::from_str(&read(home, name)).unwrap()
}

fn changed(home: &Home, args: &[&str]) -> Vec<Value> {
    let report = home.json(&[&["setup"], args].concat());
    report["files"].as_array().unwrap().iter().map(|file| file["changed"].clone()).collect()
}

fn client(report: &Value, name: &str) -> Value {
    report["clients"].as_array().unwrap().iter().find(|client| client["client"] == name).unwrap().clone()
}

#[test]
fn without_write_it_prints_a_command_that_starts_the_server() {
    let home = Home::new();
    let words = shlex::split(&stdout(&home.run(&["setup", "codex", "--in", "my novel"]))).unwrap();
    let (add, server) = words.split_at(words.iter().position(|word| word == "--").unwrap());
    assert_eq!(add[..4], ["codex", "mcp", "add", "ibid"]);
    assert!(add.windows(2).any(|pair| pair == ["--env", &format!("CODEX_HOME={}", place(&home, ".codex").display())]));
    assert_eq!(server[2..], ["mcp", "--sync", &format!("--home={}", home.path().display()), "--in=my novel"]);
    let snippet: Value = serde_json::from_slice(&home.run(&["setup", "cursor", "--read-only"]).stdout).unwrap();
    let server = &snippet["mcpServers"]["ibid"];
    let mut command = Command::new(text(&server["command"]));
    command.args(server["args"].as_array().unwrap().iter().map(text)).stdin(Stdio::null());
    assert!(command.output().unwrap().status.success() && home.is_absent() && !place(&home, "").exists());
}

#[test]
fn every_client_is_connected_once_and_undone_without_a_trace() {
    let home = Home::new();
    assert_eq!(home.run(&["setup"]).status.code(), Some(1));
    for name in ["claude-code", "claude-desktop", "codex", "gemini-cli", "cursor"] {
        assert!(changed(&home, &[name, "--write"]).iter().all(|changed| *changed == true), "{name}");
        assert!(changed(&home, &[name, "--write"]).iter().all(|changed| *changed == false), "{name}");
        assert!(text(&client(&home.json(&["doctor"]), name)["detail"]).contains("the server answers"), "{name}");
        home.json(&["setup", name, "--undo"]);
        assert_eq!(client(&home.json(&["setup"]), name)["connected"], false, "{name}");
    }
    let left = walkdir::WalkDir::new(place(&home, "")).into_iter().map(Result::unwrap);
    assert_eq!(left.filter(|entry| entry.file_type().is_file()).count(), 0);
}

#[test]
fn the_rest_of_a_file_stays_and_an_undo_gives_back_its_bytes() {
    let home = Home::new();
    for (name, file, before) in
        [("gemini-cli", ".gemini/settings.json", GEMINI), ("codex", ".codex/config.toml", CODEX)]
    {
        home.file(&format!("person/{file}"), before);
        home.json(&["setup", name, "--write"]);
        home.json(&["setup", name, "--write", "--read-only"]);
        assert!(home.error(&["setup", name, "--write"]).contains("is connected with --read-only"));
        let after = read(&home, file);
        assert!(["My own settings", "for now", "--read-only"].iter().all(|kept| after.contains(kept)), "{after}");
        assert!(!after.contains("--sync") && !after.replace("\r\n", "").contains('\n'), "{after}");
        assert_eq!(read(&home, &format!("{file}.ibid-backup")), before);
        home.json(&["setup", name, "--undo"]);
        assert_eq!(read(&home, file), before);
    }
}

#[test]
fn what_the_user_changes_later_outlasts_a_second_run_and_an_undo() {
    let (home, file) = (Home::new(), ".gemini/settings.json");
    home.file(&format!("person/{file}"), GEMINI);
    home.json(&["setup", "gemini-cli", "--write"]);
    let edited = read(&home, file).replace("dark", "light").replace("\"args\"", "\"trust\": true, \"args\"");
    home.file(&format!("person/{file}"), &edited);
    assert_eq!(changed(&home, &["gemini-cli", "--write"]), [false]);
    home.json(&["setup", "gemini-cli", "--write", "--no-sync"]);
    assert!(read(&home, file).contains("trust") && !read(&home, file).contains("AfterAgent"));
    home.json(&["setup", "gemini-cli", "--undo"]);
    let after = read(&home, file);
    assert!(after.contains("light") && after.contains("lint ibid hook") && !after.contains("--home"), "{after}");
}

#[test]
fn the_written_hook_runs_in_a_shell_and_the_plugin_has_the_same_events() {
    let home = Home::new();
    home.json(&["--user", "o'neil & co", "memory", "instructions", "Answer in French."]);
    home.json(&["--user", "o'neil & co", "setup", "claude-code", "--write"]);
    let (server, hooks) = (read_json(&home, ".claude/.claude.json"), read_json(&home, ".claude/settings.json"));
    let line = text(&hooks["hooks"]["SessionStart"][0]["hooks"][0]["command"]);
    let piped = format!(r#"echo '{{"hook_event_name": "SessionStart", "cwd": "/"}}' | {line}"#);
    assert!(stdout(&Command::new("sh").args(["-c", &piped]).output().unwrap()).contains("Answer in French."));

    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join(".claude-plugin/plugin.json");
    let plugin: Value = serde_json::from_slice(&fs::read(manifest).unwrap()).unwrap();
    assert_eq!(
        plugin["hooks"].to_string(),
        hooks["hooks"].to_string().replace(&json!(line).to_string(), "\"ibid hook\"")
    );
    let arguments = |server: &Value| server["mcpServers"]["ibid"]["args"].as_array().unwrap()[..2].to_vec();
    assert_eq!((arguments(&plugin), text(&plugin["version"])), (arguments(&server), env!("CARGO_PKG_VERSION")));
}

#[test]
fn codex_is_given_the_variables_that_matter_and_no_secret() {
    let home = Home::new();
    let mut command = home.command(&["setup", "codex", "--write"]);
    command.env("HF_HOME", place(&home, "models")).env("HF_HUB_OFFLINE", "1").env_remove("HF_HUB_CACHE");
    let output =
        command.env("HTTPS_PROXY", "http://ann:tulip@127.0.0.1:1").env("IBID_LLM_KEY", "tulip").output().unwrap();
    assert!(output.status.success() && stderr(&output).contains("will try again"), "{}", stderr(&output));
    let written = read(&home, ".codex/config.toml");
    let server = json!(toml::from_str::<toml::Table>(&written).unwrap())["mcp_servers"]["ibid"].take();
    assert_eq!(server["env"]["HF_HOME"], place(&home, "models").to_str().unwrap());
    assert!(["HTTPS_PROXY", "IBID_LLM_KEY"].iter().all(|name| server["env_vars"].to_string().contains(name)));
    assert!(!written.contains("tulip"), "{written}");
}

#[test]
fn a_file_that_cannot_be_edited_changes_nothing_and_a_link_stays_a_link() {
    let home = Home::new();
    for broken in ["{ \"hooks\": ", "[]", "{ \"hooks\": 3 }", "{ \"hooks\": { \"Stop\": {} } }", "{ 'a': 1 b: 2 }"] {
        home.file("person/.claude/settings.json", broken);
        assert!(home.error(&["setup", "claude-code", "--write"]).contains("settings.json"), "{broken}");
        assert!(read(&home, ".claude/settings.json") == broken && !place(&home, ".claude/.claude.json").exists());
    }
    home.file("person/.claude/settings.json", r#"{ "enabledPlugins": { "ibid@ibid": true } }"#);
    assert!(home.error(&["setup", "claude-code", "--write"]).contains("plugin"));

    let kept = home.file("dotfiles/mcp.json", "{}");
    fs::set_permissions(&kept, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir_all(place(&home, ".cursor")).unwrap();
    symlink(&kept, place(&home, ".cursor/mcp.json")).unwrap();
    home.json(&["setup", "cursor", "--write"]);
    assert!(place(&home, ".cursor/mcp.json").is_symlink() && fs::read_to_string(&kept).unwrap().contains("ibid"));
    assert_eq!(fs::metadata(&kept).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn doctor_names_a_connection_that_is_broken_and_setup_mends_it() {
    let home = Home::new();
    home.json(&["setup", "codex", "--write"]);
    for (file, from, to, fault) in [
        ("hooks.json", env!("CARGO_BIN_EXE_ibid"), "/moved/ibid", "not there"),
        ("config.toml", env!("CARGO_BIN_EXE_ibid"), "/moved/ibid", "does not start"),
        ("config.toml", "--sync", "--sink", "unexpected argument"),
    ] {
        home.file(&format!("person/.codex/{file}"), read(&home, &format!(".codex/{file}")).replace(from, to));
        let codex = client(&home.json(&["doctor"]), "codex");
        assert!(codex["ok"] == false && text(&codex["detail"]).contains(fault), "{codex}");
        assert!(stdout(&home.run(&["doctor"])).contains("ibid setup codex --write"));
        home.json(&["setup", "codex", "--write"]);
        assert_eq!(client(&home.json(&["doctor"]), "codex")["ok"], true);
    }
    assert_eq!(read_json(&home, ".codex/hooks.json")["hooks"]["Stop"].as_array().unwrap().len(), 1);
}
