//! What `ibid ui` puts in the browser's arguments works once.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use crate::home::{Home, said, text};
use crate::serve_client::Client;

#[test]
fn the_browsers_code_is_traded_once_and_opens_nothing_itself() {
    let home = Home::with(&[said("a", "The kiln cools overnight")]);
    let link = home.path().with_file_name("link");
    assert!(Command::new("mkfifo").arg(&link).status().unwrap().success());
    let opener = home.file("xdg-open", format!("#!/bin/sh\nprintf %s \"$1\" >'{}'\n", link.display()));
    fs::set_permissions(&opener, fs::Permissions::from_mode(0o755)).unwrap();
    let folder = opener.strip_suffix("xdg-open").unwrap();
    let mut ui = home.command(&["ui"]).env("PATH", folder).stdout(Stdio::null()).spawn().unwrap();
    let checked = std::panic::catch_unwind(|| {
        let url = fs::read_to_string(&link).unwrap();
        let (address, code) = url.strip_prefix("http://").unwrap().split_once("/#once=").unwrap();
        let client = |token: &str| Client::of(address).with("authorization", &format!("Bearer {token}"));
        assert_eq!(client(code).refused("GET /v1/status", ""), 401);
        assert_eq!(client("wrong").refused("POST /handover", ""), 401);
        let traded = client(code).ok("POST /handover", "");
        assert_eq!(client(text(&traded["token"])).get("/v1/status")["messages"], 1);
        assert_eq!(client(code).refused("POST /handover", ""), 401);
    });
    ui.kill().unwrap();
    ui.wait().unwrap();
    checked.unwrap();
}
