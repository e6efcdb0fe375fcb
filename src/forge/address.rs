//! Reads the address of a git remote.

/// A repository on a host.
pub struct Address {
    /// In lower case, without a user or a port.
    pub host: String,
    /// Without `.git`.
    pub path: String,
}

impl Address {
    /// Understands URLs and the `user@host:path` form. A local path is no address.
    pub fn parse(url: &str) -> Option<Self> {
        let (authority, path) = match url.split_once("://") {
            Some(("file", _)) => return None,
            Some((_, rest)) => rest.split_once('/')?,
            None => url.split_once(':').filter(|(authority, _)| !authority.contains('/'))?,
        };
        let path = path.trim_matches('/');
        Some(Self {
            host: without_port(authority.rsplit('@').next()?).to_ascii_lowercase(),
            path: path.strip_suffix(".git").unwrap_or(path).to_owned(),
        })
    }
}

pub fn without_port(host: &str) -> &str {
    host.split_once(':').map_or(host, |(name, _)| name)
}
