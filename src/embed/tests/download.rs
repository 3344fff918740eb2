//! Downloads, from a server on the loopback interface that can answer wrongly.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::embed::cache::{Cache, copy_and_hash};
use crate::embed::hub::Hub;
use crate::embed::model::{Model, Origin, Remote, RemoteFile, Usage};
use crate::{Error, Progress};

const WHOLE: &str = "HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nweights";

fn remote() -> Remote {
    let sha256 = copy_and_hash(&b"weights"[..], std::io::sink(), |_| {}).ok();
    let files = vec![RemoteFile { path: "onnx/w".into(), size: Some(7), sha256 }];
    Remote { repository: "maker/model".into(), revision: "r1".into(), files }
}

/// Answers one request, and returns its first line.
fn serve_once(answer: &'static str) -> (Hub, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}/", listener.local_addr().unwrap());
    let server = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let request: Vec<_> =
            BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        stream.write_all(answer.as_bytes()).unwrap();
        request[0].clone()
    });
    (Hub { endpoint, offline: false, read_timeout: Duration::from_secs(60), proxy: None, shared_cache: None }, server)
}

#[test]
fn several_callers_download_once_and_later_damage_is_found() {
    let scratch = tempfile::tempdir().unwrap();
    let (cache, (hub, server)) = (Cache { root: scratch.path().into() }, serve_once(WHOLE));
    let model =
        Model { name: "m".into(), origin: Origin::Hub(remote()), weights: "onnx/w".into(), usage: Usage::default() };
    let (folder, reports) = (cache.downloads(&remote()), std::sync::Mutex::new(Vec::new()));
    let record = |progress: Progress<'_>| {
        if let Progress::Download { done, total, .. } = progress {
            reports.lock().unwrap().push((done, total));
        }
    };
    assert!(!cache.holds(&model));
    thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| hub.fetch("m", &remote(), &folder, &record).unwrap())))
    });
    assert_eq!(server.join().unwrap(), "GET /maker/model/resolve/r1/onnx/w HTTP/1.1");
    assert_eq!(*reports.lock().unwrap(), [(0, Some(7)), (7, Some(7))]);
    assert!(cache.holds(&model) && cache.verify(&model).is_ok());

    fs::write(folder.join("onnx/w"), "weighty").unwrap();
    assert!(cache.verify(&model).unwrap_err().to_string().contains("checksum"));
    cache.evict(&model).unwrap();
    assert!(!cache.holds(&model));
}

#[test]
fn a_bad_answer_is_explained_and_leaves_no_file() {
    for (answer, cause) in [
        ("HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nweighty", "checksum"),
        ("HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nwei", "broke off"),
        ("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n", "status 404"),
        ("", "cannot be downloaded"),
    ] {
        let (folder, (hub, _server)) = (tempfile::tempdir().unwrap(), serve_once(answer));
        let error = hub.fetch("m", &remote(), folder.path(), &|_| {}).unwrap_err();
        assert!(matches!(&error, Error::Model { problem, .. } if problem.contains(cause)), "{error}");
        assert_eq!(fs::read_dir(folder.path().join("onnx")).into_iter().flatten().count(), 0);
    }
}

#[test]
fn offline_takes_a_sound_copy_from_the_shared_cache_or_says_why_not() {
    let (shared, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let shared_cache = Some(shared.path().into());
    let hub = Hub { endpoint: String::new(), offline: true, read_timeout: Duration::ZERO, proxy: None, shared_cache };
    let snapshot = shared.path().join("models--maker--model/snapshots/r1/onnx");
    fs::create_dir_all(&snapshot).unwrap();
    let fetch_with = |content| {
        fs::write(snapshot.join("w"), content).unwrap();
        hub.fetch("m", &remote(), folder.path(), &|_| {})
    };
    assert!(fetch_with("weighty").unwrap_err().to_string().contains("HF_HUB_OFFLINE"));
    assert_eq!(fs::read(fetch_with("weights").unwrap().join("onnx/w")).unwrap(), b"weights");
}
