//! Which forge a remote's address leads to, and which repository there.

use super::address::{Address, is_repository_path};
use super::transport::Api;
use crate::config::{ForgeHost, ForgeKind};
use crate::process::Environment;

/// Each has a variable of its own: `GITEA_TOKEN` is most likely meant for someone's own server.
const WELL_KNOWN: [(&[&str], ForgeKind, Option<&str>); 4] = [
    (&["github.com", "www.github.com", "ssh.github.com"], ForgeKind::GitHub, None),
    (&["gitlab.com", "www.gitlab.com", "altssh.gitlab.com"], ForgeKind::GitLab, None),
    (&["codeberg.org"], ForgeKind::Forgejo, Some("CODEBERG_TOKEN")),
    (&["gitea.com"], ForgeKind::Gitea, Some("GITEA_COM_TOKEN")),
];

/// One installation of a forge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub kind: ForgeKind,
    /// Of its web pages, with no slash at the end.
    pub url: String,
    pub token_env: Option<String>,
}

/// The repository that takes pull requests, and the way to it.
#[derive(Clone)]
pub struct Project {
    pub site: Site,
    /// `owner/name`.
    pub base: String,
    /// The repository that has our branches: `base`, or a fork of it.
    pub head: String,
    env: Environment,
}

impl Project {
    /// Takes from each list of addresses the first that names a forge. Both have to be on the same one.
    pub fn between(base: &[String], push: &[String], hosts: &[ForgeHost], env: &Environment) -> Option<Self> {
        let locate = |urls: &[String]| {
            urls.iter().filter_map(|url| Address::parse(url)).find_map(|address| {
                let site = Site::at(&address, hosts, env)?;
                let repository = site.repository(&address.path)?;
                Some((site, repository))
            })
        };
        let ((site, base), (push_site, head)) = locate(base).zip(locate(push))?;
        (site.url == push_site.url).then(|| Self { site, base, head, env: env.clone() })
    }

    pub fn api(&self) -> Api<'_> {
        Api { site: &self.site, env: &self.env }
    }

    pub fn is_fork(&self) -> bool {
        !self.is_head(&self.base)
    }

    pub fn is_head(&self, repository: &str) -> bool {
        self.head.eq_ignore_ascii_case(repository)
    }

    /// `owner:branch`, which tells a fork's branch from the base repository's.
    pub fn head_label(&self, branch: &str) -> String {
        format!("{}:{branch}", owner_and_name(&self.head).0)
    }
}

impl Site {
    fn at(address: &Address, hosts: &[ForgeHost], env: &Environment) -> Option<Self> {
        let named = |name: &String| hosts.iter().find(|host| host.name == *name);
        if let Some(host) = named(&address.authority).or_else(|| named(&address.host)) {
            return Some(Self { kind: host.kind, url: host.url.clone(), token_env: host.token_env.clone() });
        }
        if let Some((names, kind, token)) =
            WELL_KNOWN.iter().find(|(names, ..)| names.contains(&&*address.host))
        {
            let url = format!("https://{}", names[0]);
            return Some(Self { kind: *kind, url, token_env: token.map(str::to_owned) });
        }
        if address.host.ends_with(".ghe.com") {
            let url = format!("https://{}", address.host);
            return Some(Self { kind: ForgeKind::GitHub, url, token_env: None });
        }
        [ForgeKind::GitHub, ForgeKind::GitLab]
            .into_iter()
            .filter_map(|kind| Self::of_the_program(kind, env))
            .find(|site| site.has_host(&address.host))
    }

    /// The site that `gh` or `glab` is pointed at by its own variable.
    pub fn of_the_program(kind: ForgeKind, env: &Environment) -> Option<Self> {
        let variable = if kind == ForgeKind::GitHub { "GH_HOST" } else { "GITLAB_HOST" };
        let host = env.get(variable)?.to_str().filter(|host| !host.is_empty())?.trim_end_matches('/');
        let url = if host.contains("://") { host.to_owned() } else { format!("https://{host}") };
        Some(Self { kind, url, token_env: None })
    }

    /// `url` without its scheme.
    pub fn location(&self) -> &str {
        self.url.split_once("://").map_or(&self.url, |(_, rest)| rest)
    }

    pub fn has_host(&self, host: &str) -> bool {
        let host = host.trim_start_matches("www.");
        Address::parse(&self.url).is_some_and(|own| own.host.trim_start_matches("www.") == host)
    }

    /// The repository that `path` names on this site, which may itself live in a folder of its host.
    pub fn repository(&self, path: &str) -> Option<String> {
        let folder = self.location().split_once('/').map(|(_, folder)| format!("{folder}/"));
        let inner = folder.and_then(|folder| path.strip_prefix(&folder)).filter(|inner| inner.contains('/'));
        let path = inner.unwrap_or(path);
        let may_nest = self.kind == ForgeKind::GitLab;
        (is_repository_path(path) && (may_nest || path.split('/').count() == 2)).then(|| path.to_owned())
    }
}

pub fn owner_and_name(repository: &str) -> (&str, &str) {
    repository.rsplit_once('/').unwrap_or(("", repository))
}
