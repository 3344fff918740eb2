//! `memory review`: accepts or dismisses suggestions.

use std::io::{self, IsTerminal, Write};

use ibid::{Ibid, Memory};
use serde_json::json;

use crate::context::Context;
use crate::memory::write_line;
use crate::output::{Finished, Outcome, one_line};

#[derive(clap::Args)]
pub struct ReviewArgs {
    /// Bring these into force
    #[arg(long, value_name = "ID", num_args = 1..)]
    accept: Vec<String>,
    /// Drop these, and do not suggest their words again
    #[arg(long, value_name = "ID", num_args = 1..)]
    dismiss: Vec<String>,
}

pub fn run(cx: &mut Context, ibid: &Ibid, args: &ReviewArgs) -> Finished {
    let mut accepted: Vec<Memory> =
        args.accept.iter().map(|id| ibid.accept_suggestion(id)).collect::<Result<_, _>>()?;
    let mut dismissed: Vec<Memory> =
        args.dismiss.iter().map(|id| ibid.dismiss_suggestion(id)).collect::<Result<_, _>>()?;
    let asks = accepted.is_empty() && dismissed.is_empty() && !cx.json && io::stdin().is_terminal();
    for memory in if asks { ibid.suggestions()? } else { Vec::new() } {
        match ask(&memory)?.as_str() {
            "y" | "yes" => accepted.push(ibid.accept_suggestion(&memory.id)?),
            "n" | "no" => dismissed.push(ibid.dismiss_suggestion(&memory.id)?),
            "q" => break,
            _ => {}
        }
    }
    let (waiting, zone, decided) =
        (ibid.suggestions()?, cx.now().time_zone().clone(), accepted.len() + dismissed.len());
    cx.print(&json!({ "memories": waiting, "accepted": accepted, "dismissed": dismissed }), |out, _| match () {
        () if decided > 0 || (asks && !waiting.is_empty()) => {
            writeln!(out, "Accepted {}, dismissed {}, left {}.", accepted.len(), dismissed.len(), waiting.len())
        }
        () if waiting.is_empty() => writeln!(out, "No suggestion is waiting."),
        () => {
            waiting.iter().try_for_each(|memory| write_line(out, memory, &zone))?;
            writeln!(out, "Answer with --accept ID or --dismiss ID.")
        }
    })?;
    Ok(Outcome::found(decided > 0 || !waiting.is_empty()))
}

/// The end of the input counts as `q`.
fn ask(memory: &Memory) -> io::Result<String> {
    let source = memory.evidence.last().map(|quote| quote.cite.to_string()).unwrap_or_default();
    write!(
        io::stderr(),
        "\n{}  {source}\nKeep it? y = yes, n = no, Enter = later, q = stop: ",
        one_line(&memory.text)
    )?;
    let mut answer = String::new();
    Ok(if io::stdin().read_line(&mut answer)? == 0 { "q".into() } else { answer.trim().to_lowercase() })
}
