//! The hosts that the user has named as forges.

use serde::Deserialize;

use super::file::SettingsFile;
use super::values::{VariableName, WebAddress};
use crate::lifecycle::Refusal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum ForgeKind {
    GitHub,
    GitLab,
    Gitea,
    Forgejo,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ForgeHost {
    /// As remotes spell it, in lower case. A port may follow.
    pub name: String,
    pub kind: ForgeKind,
    /// Of its web pages, with no slash at the end.
    pub url: String,
    /// The variable that holds its token. `None` leaves the login to `gh` or `glab`.
    pub token_env: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct ForgeTable {
    kind: ForgeKind,
    url: Option<WebAddress>,
    token_env: Option<VariableName>,
}

pub(super) fn define(file: &SettingsFile) -> Result<Vec<ForgeHost>, Refusal> {
    let tables = &file.layer.forges;
    let hosts = Vec::from_iter(tables.iter().map(|(name, table)| {
        let usual = match table.kind {
            ForgeKind::Gitea => Some("GITEA_TOKEN".to_owned()),
            ForgeKind::Forgejo => Some("FORGEJO_TOKEN".to_owned()),
            ForgeKind::GitHub | ForgeKind::GitLab => None,
        };
        ForgeHost {
            name: name.0.clone(),
            kind: table.kind,
            url: table.url.clone().map_or_else(|| format!("https://{}", name.0), |url| url.0),
            token_env: table.token_env.clone().map(|name| name.0).or(usual),
        }
    }));
    for (host, table) in hosts.iter().zip(tables.values()) {
        if let (None, Some(variable)) = (&table.token_env, &host.token_env)
            && let Some(other) =
                hosts.iter().find(|other| other.token_env == host.token_env && other.url != host.url)
        {
            let message =
                format!("The token in `{variable}` would go to both {} and {}.", host.name, other.name);
            let refusal = Refusal::new(message).hint("Give each its own `token_env`.");
            return Err(file.at(&format!("forges.{}", host.name), refusal));
        }
    }
    Ok(hosts)
}
