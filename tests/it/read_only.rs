//! A store that cannot be written to still gives up all that it holds.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Output};

use crate::home::{Home, parsed, said, stderr};
use crate::old_stores::sample;

const NOBODY: u32 = 65534;

fn each_path(root: &Path, act: impl Fn(&Path)) {
    walkdir::WalkDir::new(root).into_iter().for_each(|entry| act(entry.unwrap().path()));
}

/// Runs a command while the home may only be read. Root may write anywhere, so it runs as another user.
fn run_read_only(home: &Home, args: &[&str]) -> Output {
    let scratch = home.path().parent().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ibid"));
    if fs::metadata(home.file("mine", "")).unwrap().uid() == 0 {
        fs::remove_file(scratch.join("mine")).unwrap();
        // The build's own folder may be closed to that user.
        // A copy made here would be open in any child that another test starts, and so could not be run.
        assert!(Command::new("cp").arg(command.get_program()).arg(scratch.join("ibid")).status().unwrap().success());
        each_path(scratch, |path| chown(path, Some(NOBODY), None).unwrap());
        command = Command::new(scratch.join("ibid"));
        command.uid(NOBODY);
    }
    let allow =
        |mode| each_path(home.path(), |path| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap());
    allow(0o500);
    command.env("HOME", scratch).env_remove("IBID_USER").current_dir(scratch);
    let output = command.args(["--json", "--home"]).arg(home.path()).args(args).output();
    allow(0o700);
    output.unwrap()
}

fn assert_gives_up_everything(home: &Home) {
    let contents = home.contents();
    let expected = Home::holding(&contents).lines(&["export"]);
    assert!(expected.len() > 1);
    assert_eq!(parsed(&run_read_only(home, &["export"])), expected);
    parsed(&run_read_only(home, &["memory", "export", "notes"]));
    parsed(&run_read_only(home, &["backup", "saved"]));
    let refusal = run_read_only(home, &["add", "--chat", "new", "Hello"]);
    assert_eq!(refusal.status.code(), Some(2), "{}", stderr(&refusal));
    assert!(home.contents() == contents);

    let restored = Home::new();
    restored.json(&["restore", home.path().with_file_name("saved").to_str().unwrap()]);
    assert_eq!(restored.ids(), Home::holding(&contents).ids());
}

#[test]
fn todays_format_is_read() {
    assert_gives_up_everything(&Home::with(&[said("1", "otter"), said("2", "heron")]));
}

#[test]
fn the_released_format_is_read_without_being_migrated() {
    assert_gives_up_everything(&sample(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores/format-6.zip")).0);
}

#[test]
fn what_only_the_log_holds_is_read() {
    let live = Home::with(&[said("1", "otter")]);
    // An open connection keeps the next writer from emptying the log.
    let held = live.sql();
    held.query_row("SELECT count(*) FROM messages", [], |_| Ok(())).unwrap();
    live.store(&[said("2", "heron")]);
    let mut snapshot = live.contents();
    assert!(!snapshot[Path::new("users/default/ledger.sqlite-wal")].is_empty());
    assert_gives_up_everything(&Home::holding(&snapshot));
    snapshot.remove(Path::new("users/default/ledger.sqlite-shm")).unwrap();
    assert_gives_up_everything(&Home::holding(&snapshot));
}
