//! How VS Code and the editors made from it name files and folders.

use std::path::Path;

use percent_encoding::percent_decode_str;

use super::side_json;
use crate::import::json::Json;

/// The path in an address, which is a string or an object of its parts. A remote's is a path on that machine.
pub(in crate::import) fn path_of(address: &Json) -> Option<String> {
    let Some(text) = address.as_str() else {
        return address["fsPath"].label().or_else(|| address["path"].label().map(native));
    };
    let Some((scheme, rest)) = text.split_once("://") else { return address.label() };
    let (host, path) = rest.split_at(rest.find('/')?);
    let path = percent_decode_str(path).decode_utf8_lossy().into_owned();
    let is_share = scheme == "file" && !matches!(host, "" | "localhost");
    Some(if is_share { format!("//{host}{path}").replace('/', "\\") } else { native(path) })
}

/// An address puts a slash before a Windows drive.
fn native(path: String) -> String {
    match path.as_bytes() {
        [b'/', b'a'..=b'z' | b'A'..=b'Z', b':', ..] => path[1..].replace('/', "\\"),
        _ => path,
    }
}

/// The folder that was open in the window whose data lies in `storage`.
pub(in crate::import) fn workspace_folder(storage: &Path) -> Option<String> {
    let described = side_json(&storage.join("workspace.json"));
    path_of(&described["folder"]).or_else(|| {
        // A window with several folders is known by a file, which usually lies in or above them.
        let file = path_of(&described["workspace"]).filter(|file| file.ends_with(".code-workspace"))?;
        Some(file.rsplit_once(['/', '\\'])?.0.to_owned())
    })
}
