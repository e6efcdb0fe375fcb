//! A forge's answer, and what it means when it is a no.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::text;
use crate::forge::Throttled;
use crate::forge::site::Site;
use crate::lifecycle::Refusal;

pub struct Response {
    pub(super) site: Site,
    /// The method and the path.
    pub(super) request: String,
    pub status: u16,
    /// By their names in lower case.
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: String,
}

impl Response {
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(self.accepted()?)
            .with_context(|| format!("Cannot read {}'s answer to {}", self.site.kind, self.request))
    }

    /// The body, unless the answer is a no.
    pub fn accepted(&self) -> Result<&str> {
        let Self { site, request, status, .. } = self;
        let hint = match status {
            200..300 => return Ok(&self.body),
            401 => bail!(site.logged_out()),
            300..400 => format!("Check the remote's address, and that the forge is at {}.", site.url),
            403 | 404 | 410 => {
                format!("Check that it exists, and that your account has access. {}", site.how_to_log_in())
            }
            400 | 409 | 422 => {
                "Check that both branches are on the forge, and that the base lacks the feature's commits."
                    .to_owned()
            }
            405..=407 | 411..500 => format!("See the repository's settings on {}.", site.location()),
            _ => bail!("{} answered {request} with HTTP {status}: {}", site.kind, self.complaint()),
        };
        bail!(
            Refusal::new(format!("{} refused {request} (HTTP {status}): {}", site.kind, self.complaint()))
                .hint(hint)
        )
    }

    /// Like `accepted`, for a step that some versions of a forge lack, or that some accounts may not take.
    pub fn accepted_or_impossible(&self) -> Result<()> {
        if matches!(self.status, 400 | 403..=405) { Ok(()) } else { self.accepted().map(drop) }
    }

    pub fn complaint(&self) -> String {
        let words = |part: &Value| part.as_str().map_or_else(|| part.to_string(), str::to_owned);
        let said = serde_json::from_str::<Value>(&self.body).map(|error| {
            let details = error["errors"].as_array().into_iter().flatten();
            let details = details.map(|detail| detail.get("message").unwrap_or(detail));
            let parts = ["message", "error"].into_iter().filter_map(|key| error.get(key)).chain(details);
            parts.map(words).collect::<Vec<_>>().join(": ")
        });
        text::line(said.as_ref().unwrap_or(&self.body), 500)
    }

    pub(super) fn has_more_than(&self, seen: usize) -> bool {
        self.headers.get("link").is_some_and(|links| links.contains(r#"rel="next""#))
            || self.number("x-next-page").is_some()
            // Some of Gitea's lists have no links.
            || self.number("x-total-count").is_some_and(|total| total > seen as i64)
    }

    pub(super) fn throttled(&self) -> Option<Throttled> {
        let says_so = || {
            self.headers.contains_key("retry-after")
                || self.reset().is_some()
                || self.complaint().to_lowercase().contains("rate limit")
        };
        (self.status == 429 || self.status == 403 && says_so()).then(|| self.wait())
    }

    /// How long the headers ask us to wait.
    pub fn wait(&self) -> Throttled {
        let after = |text: &String| match text.parse() {
            Ok(seconds) => Timestamp::now().checked_add(SignedDuration::from_secs(seconds)).ok(),
            Err(_) => jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok(),
        };
        Throttled { until: self.headers.get("retry-after").and_then(after).or_else(|| self.reset()) }
    }

    /// When the quota is renewed, if it is used up.
    fn reset(&self) -> Option<Timestamp> {
        let used_up = |prefix: &&str| self.number(&format!("{prefix}-remaining")) == Some(0);
        let prefix = ["x-ratelimit", "ratelimit"].into_iter().find(used_up)?;
        Timestamp::from_second(self.number(&format!("{prefix}-reset"))?).ok()
    }

    fn number(&self, header: &str) -> Option<i64> {
        self.headers.get(header)?.parse().ok()
    }
}
