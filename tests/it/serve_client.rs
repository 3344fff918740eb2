//! Runs `ibid serve` on a free loopback port, and talks to it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use ureq::Agent;
use ureq::http::{Request, Response};

use crate::home::{Home, text};

pub struct Server {
    child: Child,
    log: String,
    /// As it was announced.
    pub url: String,
    pub address: String,
}

impl Server {
    /// It changes no store behind a test's back.
    pub fn start(home: &Home, flags: &[&str]) -> Self {
        Self::of(home, &[&["serve", "--bind", "127.0.0.1:0", "--upkeep-every=86400"], flags].concat())
    }

    pub fn keeping_up(home: &Home, flags: &[&str]) -> Self {
        Self::of(home, &[&["serve", "--bind", "127.0.0.1:0", "--upkeep-every=1"], flags].concat())
    }

    pub fn of(home: &Home, args: &[&str]) -> Self {
        let (mut command, log) = (home.command(args), home.file("server.log", ""));
        let mut child =
            command.arg("--json").stdout(Stdio::piped()).stderr(File::create(&log).unwrap()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let url = text(&serde_json::from_str::<Value>(&line).unwrap()["url"]).to_owned();
        Self { child, log, address: url.split('/').nth(2).unwrap().to_owned(), url }
    }

    pub fn client(&self, token: &str) -> Client {
        self.stranger().with("authorization", &format!("Bearer {token}"))
    }

    pub fn stranger(&self) -> Client {
        Client::of(&self.address)
    }

    /// A request to add turns that the server has accepted, and whose body of `bytes` it now waits for.
    pub fn accepted(&self, token: &str, bytes: usize) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let head = format!("Host: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: {bytes}");
        write!(stream, "POST /v1/messages HTTP/1.1\r\n{head}\r\nExpect: 100-continue\r\n\r\n").unwrap();
        let mut answer = [0; 25];
        stream.read_exact(&mut answer).unwrap();
        assert_eq!(&answer, b"HTTP/1.1 100 Continue\r\n\r\n");
        stream
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn ends_well(&mut self) -> bool {
        self.child.wait().unwrap().success()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn token(home: &Home, flags: &[&str]) -> String {
    text(&home.json(&[&["token", "create"], flags].concat())["token"]).to_owned()
}

#[derive(Clone)]
pub struct Client {
    agent: Agent,
    address: String,
    headers: Vec<(&'static str, String)>,
}

impl Client {
    pub fn of(address: &str) -> Self {
        let agent = Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Self { agent, address: address.to_owned(), headers: Vec::new() }
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name, value.to_owned()));
        client
    }

    /// `route` is a method and a path, as in `GET /health`.
    pub fn send(&self, route: &str, body: &str) -> Result<Response<Vec<u8>>, ureq::Error> {
        let (method, path) = route.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let response = match body {
            "" => self.agent.run(request.body(())?),
            _ => self.agent.run(request.body(body)?),
        };
        let (head, mut body) = response?.into_parts();
        Ok(Response::from_parts(head, body.read_to_vec()?))
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), "")
    }

    #[track_caller]
    pub fn ok(&self, route: &str, body: impl ToString) -> Value {
        let response = self.send(route, &body.to_string()).unwrap();
        assert_eq!(response.status(), 200, "{route}: {}", String::from_utf8_lossy(response.body()));
        serde_json::from_slice(response.body()).unwrap()
    }

    /// The status of a request that must get an error in JSON, and nothing besides.
    #[track_caller]
    pub fn refused(&self, route: &str, body: impl ToString) -> u16 {
        let response = self.send(route, &body.to_string()).unwrap();
        assert_eq!(response.headers()["content-type"], "application/json", "{route}");
        let answer: Value = serde_json::from_slice(response.body()).unwrap();
        assert!(answer["error"]["code"].is_string() && answer["error"]["message"].is_string(), "{route}: {answer}");
        assert_eq!(answer.as_object().unwrap().len(), 1);
        let status = response.status().as_u16();
        assert_eq!(response.headers().contains_key("retry-after"), matches!(status, 429 | 503));
        status
    }
}
