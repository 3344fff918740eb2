//! A chat loop with a memory, and no language model: it prints the pack that a model would be given.
//!
//! ```sh
//! cargo run --release --example chatbot -- ./chatbot-store
//! ```
//!
//! Say "I am vegetarian", start it again, and ask "where should we go for dinner?".

use std::io;

use ibid::jiff::Timestamp;
use ibid::{Ibid, Message, Recall, Role};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let home = std::env::args_os().nth(1).ok_or("give a folder for the store: chatbot FOLDER")?;
    let ibid = Ibid::open(home)?;
    let chat = format!("chatbot-{}", Timestamp::now().as_millisecond());
    println!("Type a message, or Ctrl-D to end. No model is connected, so nothing replies.");

    for (number, line) in io::stdin().lines().enumerate() {
        let line = line?;
        if line.trim().is_empty() {
            continue;
        }
        // Recall comes first, so that the message is not quoted back as its own context.
        let pack = ibid.recall(Recall::new(&line).chat(&chat, None).budget(600))?;
        let report = ibid.add([Message::new(&chat, number.to_string(), Role::User, &line).at(Timestamp::now())])?;
        for change in &report.memory {
            println!("[memory {}: {} ({})]", change.action, change.text, change.reason);
        }
        // A real assistant sends the pack and the message to its model here, and adds the reply as `Role::Assistant`.
        match pack.text.as_str() {
            "" => println!("[a model would get your message alone]"),
            context => println!("[a model would get your message, after these {} tokens]\n{context}", pack.tokens),
        }
    }
    Ok(())
}
