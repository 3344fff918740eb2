//! The assistants that `setup` knows, and where each keeps its settings.

use std::fmt;
use std::path::PathBuf;

use clap::ValueEnum;
use ibid::{Error, Result};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    #[value(alias = "gemini")]
    GeminiCli,
    Cursor,
}

/// The files that name a client's MCP servers and its hooks. They may be one file.
pub struct Places {
    /// It is there once the client has been run.
    pub folder: PathBuf,
    pub servers: PathBuf,
    pub hooks: Option<PathBuf>,
}

impl Client {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    pub fn servers_key(self) -> &'static str {
        if self == Self::Codex { "mcp_servers" } else { "mcpServers" }
    }

    pub fn places(self) -> Result<Places> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let homeless =
            || Error::Invalid("this account has no home folder, where clients keep settings. Set HOME".into());
        let home = std::env::home_dir().ok_or_else(homeless)?;
        let within = |folder: PathBuf, servers: &str, hooks: Option<&str>| Places {
            servers: folder.join(servers),
            hooks: hooks.map(|name| folder.join(name)),
            folder,
        };
        Ok(match self {
            Self::ClaudeCode => {
                let own = variable("CLAUDE_CONFIG_DIR");
                let folder = own.clone().unwrap_or_else(|| home.join(".claude"));
                Places {
                    servers: own.unwrap_or(home).join(".claude.json"),
                    ..within(folder, "", Some("settings.json"))
                }
            }
            Self::ClaudeDesktop => {
                // The packaged Windows app reads its private copy of the folder, once it has one.
                let packaged = dirs::data_local_dir().map(|local| local.join(PACKAGED_DESKTOP));
                let usual = || Some(dirs::config_dir()?.join("Claude"));
                let folder = packaged.filter(|folder| folder.is_dir()).or_else(usual).ok_or_else(homeless)?;
                within(folder, "claude_desktop_config.json", None)
            }
            Self::Codex => {
                within(variable("CODEX_HOME").unwrap_or_else(|| home.join(".codex")), "config.toml", Some("hooks.json"))
            }
            Self::GeminiCli => within(
                variable("GEMINI_CLI_HOME").unwrap_or(home).join(".gemini"),
                "settings.json",
                Some("settings.json"),
            ),
            Self::Cursor => within(home.join(".cursor"), "mcp.json", None),
        })
    }

    /// What it calls the start of a session, a prompt, and the end of a turn.
    pub fn events(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeCode | Self::Codex => &["SessionStart", "UserPromptSubmit", "Stop"],
            Self::GeminiCli => &["SessionStart", "BeforeAgent", "AfterAgent"],
            Self::ClaudeDesktop | Self::Cursor => &[],
        }
    }

    /// In its own unit, and a little past the time at which a hook gives up by itself.
    pub fn hook_timeout(self) -> u64 {
        let seconds = crate::hook::DEADLINE.as_secs() + 5;
        if self == Self::GeminiCli { seconds * 1000 } else { seconds }
    }

    pub fn next_step(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Start a new session of Claude Code.",
            Self::ClaudeDesktop => "Quit Claude Desktop, and start it again.",
            Self::Codex => "Start Codex. It runs new hooks only once you have trusted them, under /hooks.",
            Self::GeminiCli => "Start Gemini CLI. It starts servers only in a folder that you have trusted.",
            Self::Cursor => "Restart Cursor.",
        }
    }
}

const PACKAGED_DESKTOP: &str = "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude";

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.pad(value.get_name()))
    }
}
