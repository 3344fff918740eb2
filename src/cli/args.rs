//! The commands and the flags that they share.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Parser, Subcommand};

use crate::{dream, eval, forget, ingest, memory, read, recall, scopes, search, sync};

/// A local memory for AI assistants: search your past chats, verbatim and cited.
#[derive(Parser)]
#[command(name = "ibid", version, after_help = "Exit status: 0 for success, 1 if nothing was found, 2 for an error.")]
pub struct Args {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// The folder that holds the stores [default: ibid in the platform's data folder; on Windows, ~/.ibid]
    #[arg(long, global = true, env = "IBID_HOME", value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// Keep the stores in PostgreSQL, at postgres://ROLE:PASSWORD@HOST/NAME. The home is then only a cache
    #[arg(long, global = true, env = "IBID_DATABASE", hide_env_values = true, value_name = "URL")]
    pub database: Option<String>,
    /// The most connections to the database that this process opens [default: 16]
    #[arg(long, global = true, env = "IBID_DATABASE_CONNECTIONS", value_name = "N", hide_short_help = true)]
    pub database_connections: Option<u16>,
    /// With a database, the size that the cache is kept to [default: 4096]
    #[arg(long, global = true, env = "IBID_CACHE_SIZE", value_name = "MIB", hide_short_help = true)]
    pub cache_size: Option<u32>,
    /// Whose store to use
    #[arg(long, global = true, env = "IBID_USER", value_name = "NAME", default_value = "default")]
    pub user: String,
    /// Look from inside this project
    #[arg(long = "in", global = true, value_name = "PROJECT", value_parser = NonEmptyStringValueParser::new())]
    pub viewpoint: Option<String>,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub json: bool,
    /// The clock that relative dates are read against, such as 2026-03-01T09:00:00Z
    #[arg(long, global = true, value_name = "TIME")]
    pub now: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Store the chats and the memories in an export, and embed them
    Import(ingest::ImportArgs),
    /// Store what is new in the histories of your coding agents
    Sync(sync::SyncArgs),
    /// Embed whatever is still pending
    Embed(ingest::ModelArg),
    /// Find passages by their words or their meaning
    Search(search::SearchArgs),
    /// Open a citation, or a whole chat
    Show(read::ShowArgs),
    /// List chats, the most recent first
    Chats(read::ChatsArgs),
    /// Print every stored message as JSON Lines, which `import` reads back
    Export,
    /// Say what the store holds
    Status,
    /// Append live turns to a chat
    Add(recall::AddArgs),
    /// Gather one cited pack for a prompt, within a budget
    Recall(recall::RecallArgs),
    /// Save a memory
    Remember(memory::NoteArgs),
    /// Read, correct and control memories
    #[command(subcommand)]
    Memory(memory::MemoryCommand),
    /// Learn from new chats, and keep the memory true
    Dream(dream::DreamArgs),
    /// Say whether a cited message was of use, which counts in later ranking
    Feedback { cite: ibid::Cite, verdict: recall::Verdict },
    /// Show every setting, or change a switch
    Config {
        #[command(subcommand)]
        command: Option<recall::ConfigCommand>,
    },
    /// Give an assistant the memory as MCP tools, over standard input and output
    #[cfg(feature = "serve")]
    Mcp(crate::mcp::McpArgs),
    /// Answer a coding agent's hook: brief it, remind it of past chats, or store its turn
    #[cfg(feature = "serve")]
    Hook,
    /// Connect an assistant, or list those that are found
    #[cfg(feature = "serve")]
    Setup(crate::setup::SetupArgs),
    #[cfg(feature = "serve")]
    #[command(flatten)]
    Serve(crate::serve::ServeCommand),
    /// List projects, or close one off
    #[command(subcommand)]
    Project(scopes::ProjectCommand),
    /// Erase chats or messages for good
    Forget(forget::ForgetArgs),
    /// Mask, in stored chats, the secrets that today's rules find
    Scrub(forget::Consent),
    /// Check the ledger, the indexes and the model
    Doctor {
        /// Apply the cures
        #[arg(long)]
        repair: bool,
    },
    /// Write a consistent copy of the store to one file
    Backup { file: PathBuf },
    /// Replace the store with a backup. What has been forgotten since stays forgotten
    Restore { file: PathBuf },
    /// Fit weights again: by default those of search, from labelled sets
    Fit(eval::fit::FitArgs),
    /// Search a small invented history, in a temporary store
    Demo,
    /// Score search on a benchmark, or on questions of your own, in temporary stores
    Eval(eval::EvalArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// A document's id is its whole path, for which any path to the file may stand.
pub fn chat_id(given: &str) -> Result<String, std::convert::Infallible> {
    let path = Some(std::path::Path::new(given)).filter(|path| path.extension().is_some() && path.is_file());
    Ok(path.map_or_else(|| given.to_owned(), ibid::document_id))
}
