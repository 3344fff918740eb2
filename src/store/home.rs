//! Where stores live.

use std::path::{Path, PathBuf};

use crate::advice;
use crate::error::{Error, Result};

const LONGEST_NAME: usize = 80;

pub(crate) fn default_home() -> Result<PathBuf> {
    let home = home_among(dirs::data_dir(), std::env::home_dir().filter(|_| cfg!(windows)));
    home.ok_or_else(|| Error::Invalid(format!("this system has no data folder. {}", advice::NAME_HOME)))
}

/// Windows gives a packaged app, such as Claude Desktop, and the servers that it starts a private copy of the data
/// folder. So a home goes in the `profile` there, unless the data folder has the only one.
fn home_among(data: Option<PathBuf>, profile: Option<PathBuf>) -> Option<PathBuf> {
    let homes = [profile.map(|profile| profile.join(".ibid")), data.map(|data| data.join("ibid"))];
    let mut homes = homes.into_iter().flatten();
    homes.clone().find(|home| home.join("users").is_dir()).or_else(|| homes.next())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_home_goes_in_the_profile_and_one_in_the_data_folder_is_still_found() {
        let profile = tempfile::tempdir().unwrap();
        let (data, in_profile) = (profile.path().join("AppData"), profile.path().join(".ibid"));
        let chosen = || home_among(Some(data.clone()), Some(profile.path().into())).unwrap();
        assert_eq!(home_among(Some(data.clone()), None), Some(data.join("ibid")));
        assert_eq!(chosen(), in_profile);
        std::fs::create_dir_all(data.join("ibid/users")).unwrap();
        assert_eq!(chosen(), data.join("ibid"));
        std::fs::create_dir_all(in_profile.join("users")).unwrap();
        assert_eq!(chosen(), in_profile);
    }
}
