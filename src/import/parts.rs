//! The files of an export that are never opened, since they could only be mistaken for chats.

use super::outcome::base_name;

/// Grok's profile, sessions and billing, and the logins of a Claude.ai account.
pub(super) fn is_about_the_account(name: &str) -> bool {
    let base = base_name(name);
    ["prod-mc-auth", "prod-mc-billing", "login_history.json"].iter().any(|start| base.starts_with(start))
}

/// Grok and DeepSeek keep uploads and pictures in folders of their own.
pub(super) fn is_upload(name: &str) -> bool {
    let folders: Vec<&str> = name.rsplit(['/', '\\']).skip(1).take(2).collect();
    folders.iter().any(|folder| ["prod-mc-asset-server", "canvas_thumbnails"].contains(folder))
        || matches!(folders[..], [files, "chat_sessions"] if files.ends_with("_files"))
}
