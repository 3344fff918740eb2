//! Downloads, from a server on the loopback interface that can answer wrongly.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::embed::cache::Cache;
use crate::embed::hub::Hub;
use crate::embed::model::{Model, Origin, Remote, RemoteFile, Usage};
use crate::{Error, Progress};

const WHOLE: &str = "HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nweights";
const BROKEN: &str = "HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nwei";
const REST: &str = "HTTP/1.1 206 Partial Content\r\nContent-Range: bytes 3-6/7\r\nContent-Length: 4\r\n\r\nghts";
const BUSY: &str = "HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n";

fn remote() -> Remote {
    let sha256 = Some("9a129038d9a00aed0cf6a7ea059ca50a813449061ab87848cf1a13eafdf33b2c".into());
    let files = vec![RemoteFile { path: "onnx/w".into(), size: Some(7), sha256 }];
    Remote { repository: "maker/model".into(), revision: "r1".into(), files }
}

fn hub(endpoint: String) -> Hub {
    let (read_timeout, first_pause) = (Duration::from_secs(60), Duration::ZERO);
    Hub { endpoint, offline: false, read_timeout, first_pause, proxy: Ok(None), shared_cache: None }
}

/// Gives `answer`, and returns the head of the request.
fn respond(mut stream: TcpStream, answer: &str) -> String {
    let head = BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let head = head.collect::<Vec<_>>().join("\n");
    stream.write_all(answer.replacen("\r\n", "\r\nConnection: close\r\n", 1).as_bytes()).unwrap();
    head
}

/// Gives each answer to one request, and returns the requests.
fn serve(answers: &[&'static str]) -> (Hub, JoinHandle<Vec<String>>) {
    let (listener, answers) = (TcpListener::bind("127.0.0.1:0").unwrap(), answers.to_vec());
    let hub = hub(format!("http://{}/", listener.local_addr().unwrap()));
    (hub, thread::spawn(move || answers.iter().map(|answer| respond(listener.accept().unwrap().0, answer)).collect()))
}

#[test]
fn several_callers_download_once_and_later_damage_is_found() {
    let scratch = tempfile::tempdir().unwrap();
    let (cache, (hub, server)) = (Cache { root: scratch.path().into() }, serve(&[WHOLE]));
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
    assert!(server.join().unwrap()[0].starts_with("GET /maker/model/resolve/r1/onnx/w HTTP/1.1"));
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
        (BROKEN, "broke off"),
        (BUSY, "status 503"),
        ("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n", "status 404"),
        ("", "cannot be downloaded"),
    ] {
        let (folder, (hub, _server)) = (tempfile::tempdir().unwrap(), serve(&[answer; 5]));
        let error = hub.fetch("m", &remote(), folder.path(), &|_| {}).unwrap_err();
        assert!(matches!(&error, Error::Model { problem, .. } if problem.contains(cause)), "{error}");
        assert!(!folder.path().join("onnx/w").exists());
    }
}

#[test]
fn a_download_outlasts_passing_errors_and_goes_on_from_what_it_has() {
    let nothing_follows = "HTTP/1.1 416 No\r\nContent-Length: 0\r\n\r\n";
    for (left, answers, ranges) in [
        ("", &[BUSY, "", BROKEN, BUSY, BUSY, REST][..], &["", "", "", "3-", "3-", "3-"][..]),
        ("wei", &[REST], &["3-"]),
        ("wei", &[WHOLE], &["3-"]),
        ("bad", &[REST, WHOLE], &["3-", ""]),
        ("weights", &[nothing_follows], &["7-"]),
    ] {
        let (folder, (hub, server)) = (tempfile::tempdir().unwrap(), serve(answers));
        fs::create_dir(folder.path().join("onnx")).unwrap();
        fs::write(folder.path().join("onnx/w.partial"), left).unwrap();
        hub.fetch("m", &remote(), folder.path(), &|_| {}).unwrap();
        assert_eq!(fs::read(folder.path().join("onnx/w")).unwrap(), b"weights");
        let requests = server.join().unwrap();
        let asked = requests.iter().map(|head| head.lines().find_map(|line| line.strip_prefix("range: bytes=")));
        assert_eq!(asked.map(Option::unwrap_or_default).collect::<Vec<_>>(), ranges);
    }
}

#[test]
fn a_cancelled_download_keeps_what_it_has() {
    let (folder, (hub, server), cancel) = (tempfile::tempdir().unwrap(), serve(&[BROKEN, REST]), crate::Cancel::new());
    let stop = |progress: Progress<'_>| {
        if matches!(progress, Progress::Download { done: 3, .. }) {
            cancel.cancel();
        }
    };
    assert!(matches!(cancel.run(|| hub.fetch("m", &remote(), folder.path(), &stop)), Err(Error::Cancelled)));
    assert_eq!(server.join().unwrap().len(), 2);
    assert_eq!(fs::read(folder.path().join("onnx/w.partial")).unwrap(), b"wei");
    serve(&[REST]).0.fetch("m", &remote(), folder.path(), &|_| {}).unwrap();
    assert_eq!(fs::read(folder.path().join("onnx/w")).unwrap(), b"weights");
}

#[test]
fn a_socks_proxy_carries_the_download() {
    let (folder, (direct, _unused)) = (tempfile::tempdir().unwrap(), serve(&[BUSY]));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = ureq::Proxy::new(&format!("socks4://{}", listener.local_addr().unwrap())).unwrap();
    let socks = thread::spawn(move || {
        let (mut stream, mut request) = (listener.accept().unwrap().0, [0; 9]);
        stream.read_exact(&mut request).unwrap();
        stream.write_all(&[0, 90, 0, 0, 0, 0, 0, 0]).unwrap();
        respond(stream, WHOLE);
        request
    });
    Hub { proxy: Ok(Some(proxy)), ..direct }.fetch("m", &remote(), folder.path(), &|_| {}).unwrap();
    assert_eq!(socks.join().unwrap()[4..8], [127, 0, 0, 1]);
}

#[test]
fn offline_takes_a_sound_copy_from_the_shared_cache_or_says_why_not() {
    let (shared, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let shared_cache = Some(shared.path().into());
    let hub = Hub { offline: true, shared_cache, ..hub(String::new()) };
    let snapshot = shared.path().join("models--maker--model/snapshots/r1/onnx");
    fs::create_dir_all(&snapshot).unwrap();
    let fetch_with = |content| {
        fs::write(snapshot.join("w"), content).unwrap();
        hub.fetch("m", &remote(), folder.path(), &|_| {})
    };
    assert!(fetch_with("weighty").unwrap_err().to_string().contains("HF_HUB_OFFLINE"));
    assert_eq!(fs::read(fetch_with("weights").unwrap().join("onnx/w")).unwrap(), b"weights");
}
