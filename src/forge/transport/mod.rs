//! Requests to a forge's API, by whichever way it is reached.

mod http;
mod program;
mod response;

use std::time::Duration;

use anyhow::{Context, Result, bail};
pub use http::{Answer, exchange};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
pub use response::Response;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::site::Site;
use crate::config::ForgeKind;
use crate::lifecycle::Refusal;
use crate::process::Environment;

const TIMEOUT: Duration = Duration::from_secs(120);
/// So that a server that always offers another page cannot use up the quota.
pub const MAX_PAGES: usize = 100;

#[derive(Clone, Copy)]
pub struct Api<'a> {
    pub site: &'a Site,
    pub env: &'a Environment,
}

impl Api<'_> {
    /// `path` is below the API's root. Any answer but a throttled one is a response.
    pub async fn send(self, method: &str, path: &str, body: Option<&Value>) -> Result<Response> {
        let response = match self.site.kind {
            ForgeKind::GitHub | ForgeKind::GitLab => program::send(self, method, path, body).await?,
            ForgeKind::Gitea | ForgeKind::Forgejo => http::send(self, method, path, body).await?,
        };
        match response.throttled() {
            Some(throttled) => Err(throttled.into()),
            None => Ok(response),
        }
    }

    pub async fn get<T: DeserializeOwned>(self, path: &str) -> Result<T> {
        self.send("GET", path, None).await?.read()
    }

    pub async fn list<T: DeserializeOwned>(self, path: &str) -> Result<Vec<T>> {
        self.list_within(path, "").await
    }

    /// The items of all pages, each of which has them at the JSON `pointer`.
    pub async fn list_within<T: DeserializeOwned>(self, path: &str, pointer: &str) -> Result<Vec<T>> {
        let size = match self.site.kind {
            ForgeKind::GitHub | ForgeKind::GitLab => "per_page=100",
            ForgeKind::Gitea | ForgeKind::Forgejo => "limit=50",
        };
        let joint = if path.contains('?') { '&' } else { '?' };
        let mut all = Vec::new();
        for page in 1..=MAX_PAGES {
            let response = self.send("GET", &format!("{path}{joint}{size}&page={page}"), None).await?;
            let items = response.read::<Value>()?.pointer_mut(pointer).map(Value::take).unwrap_or_default();
            let items: Option<Vec<T>> =
                serde_json::from_value(items).with_context(|| format!("Cannot read the answer to {path}"))?;
            let before = all.len();
            all.extend(items.into_iter().flatten());
            if all.len() == before || !response.has_more_than(all.len()) {
                return Ok(all);
            }
        }
        bail!("{path} has more than {MAX_PAGES} pages")
    }

    /// The token that the user named for this site, if they named one.
    fn token(&self) -> Result<Option<&str>, Refusal> {
        let Some(variable) = &self.site.token_env else { return Ok(None) };
        let token = self.env.get(variable).and_then(|token| token.to_str()).map(str::trim);
        match token.filter(|token| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic())) {
            Some(token) => Ok(Some(token)),
            None => {
                Err(Refusal::new(format!("There is no token for {} in `{variable}`.", self.site.location()))
                    .hint(self.site.how_to_log_in()))
            }
        }
    }
}

impl Site {
    fn how_to_log_in(&self) -> String {
        match (&self.token_env, self.kind) {
            (Some(variable), _) => format!(
                "Make a token at {} that may write to repositories and issues, and set `{variable}` under \
                 [env] in your settings.",
                self.url
            ),
            (None, ForgeKind::GitLab) => format!("Run `glab auth login --hostname {}`.", self.location()),
            (None, _) => format!("Run `gh auth login --hostname {}`.", self.location()),
        }
    }

    fn logged_out(&self) -> Refusal {
        Refusal::new(format!("You are not logged in to {}.", self.location())).hint(self.how_to_log_in())
    }
}

/// `text` as one part of a path or a query.
pub fn encoded(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}
