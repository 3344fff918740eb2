//! Where stores live.

use std::path::{Path, PathBuf};

use crate::advice;
use crate::error::{Error, Result};

const LONGEST_NAME: usize = 80;

pub(crate) fn default_home() -> Result<PathBuf> {
    let data = dirs::data_dir().map(|data| data.join("ibid"));
    data.ok_or_else(|| Error::Invalid(format!("this system has no data folder. {}", advice::NAME_HOME)))
}

/// The user's folder, which is always directly under `home/users`.
///
/// Capitals and other letters are escaped, since a file system may take two spellings for one name.
pub(crate) fn user_dir(home: &Path, user: &str) -> Result<PathBuf> {
    let looks_like_path = user.starts_with('.') || user.contains(|c: char| matches!(c, '/' | '\\') || c.is_control());
    if user.is_empty() || user.len() > LONGEST_NAME || looks_like_path {
        return Err(Error::Invalid(format!(
            "{user:?} is not a user name. Use 1 to {LONGEST_NAME} bytes, without a slash or a leading dot"
        )));
    }
    if home.is_file() {
        return Err(Error::Invalid(format!("the home {} is a file. Name a folder", home.display())));
    }
    let spell = |byte: u8| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'@' => char::from(byte).to_string(),
        _ => format!("%{byte:02x}"),
    };
    Ok(home.join("users").join(user.bytes().map(spell).collect::<String>()))
}
