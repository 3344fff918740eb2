//! A server on loopback, for the faults and for the replies that a small model cannot give.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Request {
    pub head: String,
    pub body: Value,
    pub purpose: String,
    pub data: Value,
}

pub enum Reply {
    Json(Value),
    /// A status, more lines for the head, and a body.
    Status(u16, &'static str, String),
    CutOff,
    Silence,
}

pub struct Fake {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Fake {
    /// Where `answer` gives `None`, the server plays a model that keeps each "I …" message word for word.
    pub fn new(mut answer: impl FnMut(&Request) -> Option<Reply> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let fake = Self { url: format!("http://{}/v1", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = Arc::clone(&fake.requests);
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let request = read(&stream);
                requests.lock().unwrap().push(request.clone());
                let (status, head, body) = match answer(&request).unwrap_or_else(|| Reply::Json(faithful(&request))) {
                    Reply::Json(content) => (200, "", completion(&content.to_string(), "stop")),
                    Reply::CutOff => (200, "", completion(r#"{"memories": [{"id": 0, "quo"#, "length")),
                    Reply::Status(status, head, body) => (status, head, body),
                    Reply::Silence => {
                        unanswered.push(stream);
                        continue;
                    }
                };
                let length = body.len();
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status} X\r\n{head}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
                );
            }
        });
        fake
    }

    /// Answers every request of one purpose so.
    pub fn answering(purpose: &'static str, content: Value) -> Self {
        Self::new(move |request| (request.purpose == purpose).then(|| Reply::Json(content.clone())))
    }

    pub fn faithful() -> Self {
        Self::new(|_| None)
    }

    pub fn requests(&self, purpose: &str) -> Vec<Request> {
        self.requests.lock().unwrap().iter().filter(|request| request.purpose == purpose).cloned().collect()
    }

    pub fn everything_sent(&self) -> String {
        self.requests.lock().unwrap().iter().map(|request| request.body.to_string()).collect()
    }
}

pub fn memory(id: u64, quote: &str, text: &str) -> Value {
    json!({ "id": id, "quote": quote, "statement": text, "type": "fact", "sensitive": false, "under": "personal" })
}

fn faithful(request: &Request) -> Value {
    let texts = |list: &str| -> Vec<&str> {
        request.data[list].as_array().unwrap().iter().map(|item| item["text"].as_str().unwrap()).collect()
    };
    match request.purpose.as_str() {
        "memories" => {
            let turns = request.data["chat"].as_array().unwrap().iter().zip(texts("chat"));
            let own = turns.filter(|(turn, text)| turn["role"] == "user" && text.starts_with("I "));
            let memories: Vec<_> = own.map(|(turn, text)| memory(turn["id"].as_u64().unwrap(), text, text)).collect();
            json!({ "memories": memories })
        }
        "decision" => json!({ "action": "add", "ids": [] }),
        "summary" => json!({ "sections": [{ "heading": "Life", "text": texts("memories").join(" ").to_uppercase() }] }),
        _ => {
            json!({ "summary": format!("{}{}", request.data["earlier"].as_str().unwrap(), texts("next")[0].to_uppercase()) })
        }
    }
}

fn completion(content: &str, finish_reason: &str) -> String {
    let choice = json!({ "message": { "content": content }, "finish_reason": finish_reason });
    json!({ "choices": [choice], "usage": { "prompt_tokens": 100, "completion_tokens": 10 } }).to_string()
}

fn read(stream: &TcpStream) -> Request {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap() > 2 {}
    let length = head.lines().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut bytes = vec![0; length.unwrap()];
    reader.read_exact(&mut bytes).unwrap();
    let body: Value = serde_json::from_slice(&bytes).unwrap();
    let purpose = body["response_format"]["json_schema"]["name"].as_str().unwrap().to_owned();
    let data = serde_json::from_str(body["messages"][1]["content"].as_str().unwrap()).unwrap();
    Request { head, body, purpose, data }
}
