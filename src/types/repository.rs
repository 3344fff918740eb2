//! What tells one repository from another, and how paths and remotes of any system are spelled for that.

/// What is known of the repository, or the plain folder, that a coding agent worked in.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Repository {
    /// As [`plain_remote`] spells it.
    pub remote: Option<String>,
    /// Its top folder, as far as that is known. Paths are as [`plain_path`] spells them.
    pub root: Option<String>,
    /// Where else it lies: its worktrees, and the path that led to it through a link.
    pub other_paths: Vec<String>,
    /// Names this very checkout, which keeps it when its remote changes. A new one in the same folder has another.
    pub checkout: Option<String>,
    /// The folders under `root` belong to it too.
    pub is_under_git: bool,
    /// The folder is not there to be looked at, so it may be a part or a copy of another repository.
    pub is_gone: bool,
}

impl Repository {
    /// From a message's `repository`, which is a remote or a path, and its `folder`.
    pub fn addressed(address: &str, folder: Option<&str>) -> Self {
        let (remote, folder) = (plain_remote(address), folder.map(plain_path));
        match remote {
            Some(_) => Self { remote, root: folder, ..Self::default() },
            None => Self { root: Some(plain_path(address)), other_paths: Vec::from_iter(folder), ..Self::default() },
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.root.iter().chain(&self.other_paths)
    }

    /// Names to tell it from another that is called `name`, the shortest first: `acme/backend`, and so on.
    pub fn longer_names<'a>(&'a self, name: &'a str) -> impl Iterator<Item = String> + 'a {
        let own = name.rsplit('/').next().unwrap_or(name);
        let tails = move |path: &'a String, must_end_in_name: bool| {
            let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
            let fits = !must_end_in_name || parts.last().is_some_and(|last| last.eq_ignore_ascii_case(own));
            (2..=if fits { parts.len() } else { 0 }).map(move |count| parts[parts.len() - count..].join("/"))
        };
        let by_remote = move |ends_in_name| self.remote.iter().flat_map(move |remote| tails(remote, ends_in_name));
        by_remote(true)
            .chain(self.root.iter().flat_map(move |root| tails(root, true)))
            .chain(by_remote(false))
            .chain((2u64..).map(move |number| format!("{name}-{number}")))
    }
}

/// A path with `/` between its parts, and no `.` or `..`. One of Windows is in lower case, as some agents write it so.
pub(crate) fn plain_path(path: &str) -> String {
    let path = path.strip_prefix(r"\\?\").unwrap_or(path);
    let mut parts = Vec::new();
    for (at, part) in path.split(['/', '\\']).enumerate() {
        match part {
            "" | "." if at > 0 => {}
            ".." if parts.len() > 1 => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    if has_drive(path) || path.starts_with('\\') { parts.join("/").to_lowercase() } else { parts.join("/") }
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [_, b':'] | [_, b':', b'\\' | b'/', ..])
}

/// A git remote as `host/owner/name`, alike for its SSH and HTTPS forms, and without credentials. `None` for a path.
pub(crate) fn plain_remote(url: &str) -> Option<String> {
    let url = url.trim().to_lowercase();
    if url.starts_with(['/', '\\', '.', '~']) || url.starts_with("file:") || has_drive(&url) {
        return None;
    }
    let (has_scheme, rest) = url.split_once("://").map_or((false, &*url), |(_, rest)| (true, rest));
    // A password may hold any character, so everything up to the last @ goes.
    let rest = rest.rsplit('@').next()?.split(['?', '#']).next()?;
    let (host, path) = rest.split_once(if has_scheme { &['/'][..] } else { &[':', '/'] })?;
    let host = host.split(':').next()?;
    let host = ["ssh.", "altssh.", "www."].iter().find_map(|prefix| host.strip_prefix(prefix)).unwrap_or(host);
    // `github.com-work` is how people name a host for a second SSH key.
    let alias = host.rfind('.').and_then(|dot| Some(dot + host[dot..].find('-')?));
    let host = &host[..alias.unwrap_or(host.len())];
    // Azure DevOps and Bitbucket Server have these parts in only one of their forms.
    let is_kept = |&(at, part): &(usize, &str)| part != "_git" && !(at == 0 && ["v3", "scm"].contains(&part));
    let parts = path.split('/').filter(|part| !part.is_empty()).enumerate().filter(is_kept);
    let path = parts.map(|(_, part)| part).collect::<Vec<_>>().join("/");
    let path = path.trim_end_matches(".git");
    (!host.is_empty() && !path.is_empty()).then(|| format!("{host}/{path}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_remote_is_spelled_alike_and_without_credentials() {
        for url in [
            "https://example.com/Mill/flour.git",
            "git@example.com:mill/flour.git",
            "ssh://git@ssh.example.com:443/mill/flour",
            "git@example.com-work:/mill/flour",
            "https://baker:p@ss/w#rd@example.com:8443/mill/flour.git/",
            "https://example.com/scm/mill/_git/flour?token=abc",
            "example.com/mill/flour",
        ] {
            assert_eq!(plain_remote(url).as_deref(), Some("example.com/mill/flour"), "{url}");
        }
        for path in ["/srv/flour.git", "../flour", r"C:\code\flour", "file:///srv/flour", "flour", "", "https://"] {
            assert_eq!(plain_remote(path), None, "{path}");
        }
    }

    #[test]
    fn every_form_of_a_path_is_spelled_alike() {
        assert_eq!(plain_path("/code//Mill/./src/../"), "/code/Mill");
        assert_eq!([plain_path(r"\\?\C:\Code\Mill"), plain_path("c:/code/mill/")], ["c:/code/mill"; 2]);
    }

    #[test]
    fn a_longer_name_ends_in_the_short_one() {
        let names = |remote: &str| {
            let repository = Repository::addressed(remote, Some("/hobby/backend"));
            repository.longer_names("backend").take(3).collect::<Vec<_>>()
        };
        assert_eq!(names("a.org/birds/backend"), ["birds/backend", "a.org/birds/backend", "hobby/backend"]);
        assert_eq!(names("a.org/api"), ["hobby/backend", "a.org/api", "backend-2"]);
    }
}
