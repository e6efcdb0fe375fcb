//! Reads the address of a git remote or of a web page.

/// A path on a host.
pub struct Address {
    /// In lower case, without a user or a port.
    pub host: String,
    /// `host`, with the port if there is one.
    pub authority: String,
    /// Without `.git`, or a slash at either end.
    pub path: String,
}

impl Address {
    /// Understands URLs and the `user@host:path` form. A local path is no address.
    pub fn parse(url: &str) -> Option<Self> {
        let (authority, path) = match url.split_once("://") {
            Some(("file", _)) => return None,
            Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
            None => url.split_once(':').filter(|(authority, _)| !authority.contains('/'))?,
        };
        let authority = authority.rsplit('@').next()?.to_ascii_lowercase();
        let path = path.trim_matches('/');
        Some(Self {
            host: authority.split(':').next()?.to_owned(),
            authority,
            path: path.strip_suffix(".git").unwrap_or(path).to_owned(),
        })
    }
}

/// Whether `path` is `owner/name`, or has subgroups too. It goes into the path of a request, where `gh`
/// would expand braces and `glab` colons.
pub fn is_repository_path(path: &str) -> bool {
    let is_name = |name: &str| {
        !matches!(name, "" | "." | "..")
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    path.contains('/') && path.split('/').all(is_name)
}
