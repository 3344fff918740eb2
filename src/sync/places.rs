//! Where coding agents keep their histories, and which files there are chats.

use std::path::{Path, PathBuf};

use crate::import::{is_document, is_passed_over};

const IMPORTABLE: &[&str] =
    &["gz", "html", "ics", "json", "jsonl", "markdown", "mbox", "md", "ndjson", "txt", "zip", "zst"];
/// VS Code and the editors made from it, by the names of their folders.
const EDITORS: &[&str] = &["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];
/// Where the same keep their data on a machine that they reach remotely, or under WSL.
const SERVERS: &[&str] = &[".vscode-server", ".vscode-server-insiders", ".cursor-server"];

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Root {
    pub path: PathBuf,
    pub layout: Layout,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Layout {
    ClaudeCode,
    Codex,
    GeminiCli,
    CursorGlobal,
    CursorWorkspaces,
    CursorTranscripts,
    CopilotWorkspaces,
    /// Of windows with no folder open.
    CopilotWindows,
    CopilotCli,
    OpenCode,
    ClineTasks,
    ClineSessions,
    RooTasks,
    /// A folder of the user's choosing.
    Added,
    /// The same, for its documents.
    Documents,
}

/// An original comes before what may hold a copy of it, and a database before its transcripts, which know less.
pub(super) fn agent_roots() -> Vec<Root> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let below = |folder: Option<PathBuf>, name: &str| folder.map(|folder| folder.join(name));
    let in_home = |name| below(std::env::home_dir(), name);
    let moved = |name, usual| variable(name).or_else(|| in_home(usual));
    let codex = moved("CODEX_HOME", ".codex");
    // Gemini's variable stands for the home folder, not for its own.
    let gemini = below(variable("GEMINI_CLI_HOME").or_else(std::env::home_dir), ".gemini");
    let cline = variable("CLINE_DATA_DIR").or_else(|| below(moved("CLINE_DIR", ".cline"), "data"));
    // OpenCode keeps to this on macOS and Windows too.
    let data = variable("XDG_DATA_HOME").or_else(|| below(in_home(".local"), "share"));
    let settings = variable("APPDATA").filter(|_| cfg!(windows)).or_else(dirs::config_dir);
    let editors = EDITORS.iter().filter_map(|name| below(settings.clone(), name));
    let editors = editors.chain(SERVERS.iter().filter_map(|name| below(in_home(name), "data")));

    let root = |(own, name, layout): (Option<PathBuf>, &str, Layout)| Some(Root { path: below(own, name)?, layout });
    let first = root((moved("CLAUDE_CONFIG_DIR", ".claude"), "projects", Layout::ClaudeCode));
    let others = [
        (moved("CURSOR_CONFIG_DIR", ".cursor"), "projects", Layout::CursorTranscripts),
        (codex.clone(), "sessions", Layout::Codex),
        (codex, "archived_sessions", Layout::Codex),
        (gemini, "tmp", Layout::GeminiCli),
        (moved("COPILOT_HOME", ".copilot"), "session-state", Layout::CopilotCli),
        (data, "opencode", Layout::OpenCode),
        (cline.clone(), "sessions", Layout::ClineSessions),
        (cline, "tasks", Layout::ClineTasks),
    ];
    let in_editors = editors.flat_map(|editor| editor_roots(&editor));
    first.into_iter().chain(in_editors).chain(others.into_iter().filter_map(root)).collect()
}

/// Only those that exist, since few of the many ever will.
fn editor_roots(editor: &Path) -> Vec<Root> {
    let (global, workspaces) =
        (editor.join("User").join("globalStorage"), editor.join("User").join("workspaceStorage"));
    let tasks = |extension: &str| global.join(extension).join("tasks");
    let extensions = [
        (tasks("saoudrizwan.claude-dev"), Layout::ClineTasks),
        (tasks("rooveterinaryinc.roo-cline"), Layout::RooTasks),
    ];
    let own = match editor.ends_with("Cursor") {
        true => [(global, Layout::CursorGlobal), (workspaces, Layout::CursorWorkspaces)],
        false => {
            [(workspaces, Layout::CopilotWorkspaces), (global.join("emptyWindowChatSessions"), Layout::CopilotWindows)]
        }
    };
    own.into_iter()
        .chain(extensions)
        .filter(|(path, _)| path.is_dir())
        .map(|(path, layout)| Root { path, layout })
        .collect()
}

pub(super) fn is_database(name: &str) -> bool {
    name == "state.vscdb" || name.starts_with("opencode") && name.ends_with(".db")
}

impl Layout {
    pub fn source(self) -> Option<&'static str> {
        Some(match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::GeminiCli => "gemini-cli",
            Self::CursorGlobal | Self::CursorWorkspaces | Self::CursorTranscripts => "cursor",
            Self::CopilotWorkspaces | Self::CopilotWindows => "copilot",
            Self::CopilotCli => "copilot-cli",
            Self::OpenCode => "opencode",
            Self::ClineTasks | Self::ClineSessions => "cline",
            Self::RooTasks => "roo-code",
            Self::Added | Self::Documents => return None,
        })
    }

    /// The others also hold caches, terminals' output and whole repositories of snapshots, which would use up the
    /// system's watches and never be quiet. They are looked at on a timer.
    pub fn is_watched(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Codex | Self::GeminiCli | Self::Added | Self::Documents)
    }

    /// Whether a folder may hold chats. `depth` is 0 directly under the root.
    pub fn enters(self, name: &str, depth: usize) -> bool {
        match self {
            Self::ClaudeCode => depth == 0 || !matches!(name, "memory" | "tool-results"),
            Self::Codex => true,
            Self::GeminiCli => depth != 1 || name == "chats",
            Self::CursorTranscripts => depth != 1 || name == "agent-transcripts",
            Self::CopilotWorkspaces => matches!((depth, name), (0, _) | (1, "chatSessions")),
            Self::OpenCode => matches!((depth, name), (0, "storage") | (1, "session") | (2, _)),
            Self::CursorGlobal | Self::CopilotWindows => false,
            Self::CursorWorkspaces | Self::CopilotCli | Self::ClineTasks | Self::ClineSessions | Self::RooTasks => {
                depth == 0
            }
            Self::Added => !matches!(name, ".git" | "__MACOSX" | "tool-results"),
            Self::Documents => !is_passed_over(name),
        }
    }

    pub fn reads(self, name: &str, depth: usize) -> bool {
        let Some((_, extension)) = name.rsplit_once('.').filter(|_| !name.starts_with('.')) else { return false };
        let is_json = matches!(extension, "jsonl" | "json");
        match self {
            Self::ClaudeCode => extension == "jsonl",
            Self::Codex => name.starts_with("rollout-") && (is_json || extension == "zst"),
            Self::GeminiCli | Self::CopilotWorkspaces => depth >= 2 && is_json,
            Self::CursorGlobal | Self::CursorWorkspaces => is_database(name),
            Self::CursorTranscripts => depth >= 2 && matches!(extension, "jsonl" | "txt"),
            Self::CopilotWindows => is_json,
            Self::CopilotCli => name == "events.jsonl" || depth == 0 && extension == "jsonl",
            Self::OpenCode => depth == 0 && is_database(name) || depth == 3 && is_json,
            Self::ClineTasks | Self::RooTasks => name == "api_conversation_history.json",
            Self::ClineSessions => name.ends_with(".messages.json"),
            Self::Documents => is_document(Path::new(name)),
            Self::Added => is_database(name) || IMPORTABLE.iter().any(|known| known.eq_ignore_ascii_case(extension)),
        }
    }
}
