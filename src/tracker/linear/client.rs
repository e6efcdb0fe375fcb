//! Requests to Linear, and what its answers mean.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::http::{HeaderValue, Request};

use super::shapes::{Page, Viewer};
use crate::api::text;
use crate::config::UserSettings;
use crate::forge::{Answer, exchange};
use crate::lifecycle::Refusal;
use crate::process::Environment;

const OPERATIONS: &str = include_str!("operations.graphql");
const TIMEOUT: Duration = Duration::from_secs(30);
/// So that a server that always offers another page cannot use up the quota.
const MAX_PAGES: usize = 100;
const HOW_TO_LOG_IN: &str =
    "Make a personal API key in Linear, and set it as `key` under [linear] in your settings.";

/// Not `Debug`, so that the key cannot find its way into a log.
pub struct Linear {
    url: String,
    key: String,
    /// How much longer it may wait for the rate limit, in all, before it gives up.
    patience: Duration,
    /// Set when an answer says that it took the last of the quota.
    spent: Option<Throttled>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Linear's rate limit is reached{}", until.map(|at| format!(", until {at:.0}")).unwrap_or_default())]
pub struct Throttled {
    until: Option<Timestamp>,
}

/// Linear has understood one request, and said no to it.
#[derive(Debug, thiserror::Error)]
#[error("Linear refused: {0}")]
pub struct Rejected(pub(super) String);

impl Linear {
    pub fn new(user: &UserSettings, env: &Environment) -> Result<Self, Refusal> {
        let account = user.linear();
        let key = account.key(&user.job_environment(env)).ok_or_else(|| {
            let variable = account.key_env();
            Refusal::new(format!("There is no key for Linear in your settings or in `{variable}`."))
                .hint(HOW_TO_LOG_IN)
        })?;
        if !key.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ') {
            return Err(
                Refusal::new("The key for Linear holds characters that no key has.").hint(HOW_TO_LOG_IN)
            );
        }
        Ok(Self { url: account.url().to_owned(), key, patience: Duration::ZERO, spent: None })
    }

    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub fn spent(&self) -> Option<Throttled> {
        self.spent
    }

    pub async fn describe_access(&mut self) -> Result<String> {
        let Viewer { name, organization } = self.call("Viewer", json!({}), "/viewer").await?;
        Ok(format!("logged in to {} as {name}", organization.name))
    }

    /// Runs one of `operations.graphql`, and gives what is at the JSON `pointer` in its data.
    pub(super) async fn call<T: DeserializeOwned>(
        &mut self,
        name: &str,
        variables: Value,
        pointer: &str,
    ) -> Result<T> {
        let body =
            json!({ "query": operation(name)?, "operationName": name, "variables": variables }).to_string();
        let mut data = loop {
            let error = match self.send(&body).await {
                Ok(data) => break data,
                Err(error) => error,
            };
            let rest = error.downcast_ref::<Throttled>().map(Throttled::rest);
            let Some(rest) = rest.filter(|rest| *rest <= self.patience) else { return Err(error) };
            self.patience -= rest;
            tokio::time::sleep(rest).await;
        };
        serde_json::from_value(data.pointer_mut(pointer).map(Value::take).unwrap_or_default())
            .with_context(|| format!("Cannot read Linear's answer to {name}"))
    }

    pub(super) async fn change(&mut self, name: &str, variables: Value) -> Result<()> {
        let done: bool = self.call(name, variables, "/done/success").await?;
        ensure!(done, Rejected(format!("{name} did not succeed")));
        Ok(())
    }

    /// All of a list that belongs to `id`, from the cursor `after`.
    pub(super) async fn list<T: DeserializeOwned>(
        &mut self,
        name: &str,
        id: &str,
        mut after: Option<String>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for _ in 0..MAX_PAGES {
            let page: Page<T> = self.call(name, json!({ "id": id, "after": after }), "/owner/page").await?;
            all.extend(page.nodes);
            after = page.page_info.next();
            if after.is_none() {
                return Ok(all);
            }
        }
        bail!(Rejected(format!("{name} has more than {MAX_PAGES} pages")))
    }

    async fn send(&mut self, body: &str) -> Result<Value> {
        if let Some(spent) = self.spent.take().filter(|spent| spent.until > Some(Timestamp::now())) {
            bail!(spent);
        }
        // An API key goes as it is, with no `Bearer`.
        let mut key = HeaderValue::try_from(&self.key)?;
        key.set_sensitive(true);
        let request =
            Request::post(&self.url).header("Authorization", key).header("Content-Type", "application/json");
        let answer = exchange(request.body(Some(body.to_owned()))?, TIMEOUT).await;
        let answer = answer.with_context(|| format!("Cannot reach {}", self.url))?;
        self.spent = renewal(&answer).map(|until| Throttled { until: Some(until) });
        interpret(&answer, &self.key)
    }
}

impl Throttled {
    /// How long to leave Linear alone. Its clock may be off, so its word is taken only within bounds.
    pub fn rest(&self) -> Duration {
        let stated =
            self.until.map(|until| until.duration_since(Timestamp::now()).try_into().unwrap_or_default());
        stated.unwrap_or(Duration::from_mins(1)).clamp(Duration::from_secs(1), Duration::from_hours(1))
    }
}

fn operation(name: &str) -> Result<&'static str> {
    let is_named = |text: &&str| text.split([' ', '(']).nth(1) == Some(name);
    OPERATIONS.split("\n\n").find(is_named).with_context(|| format!("there is no operation {name}"))
}

/// The data of an answer that is a yes. A no may come with any status, even 200.
fn interpret(answer: &Answer, key: &str) -> Result<Value> {
    let mut body: Value = serde_json::from_str(&answer.body).unwrap_or_default();
    let errors = body["errors"].as_array().cloned().unwrap_or_default();
    let has = |code: &str| errors.iter().any(|error| error["extensions"]["code"] == code);
    let said = errors.iter().filter_map(|error| {
        error["extensions"]["userPresentableMessage"].as_str().or(error["message"].as_str())
    });
    let said = text::line(&said.collect::<Vec<_>>().join("; ").replace(key, "[key]"), 300);
    Err(match answer.status {
        status if status == 429 || has("RATELIMITED") => {
            let after = number(answer, "retry-after").map(SignedDuration::from_secs);
            let stated = after.and_then(|after| Timestamp::now().checked_add(after).ok());
            // A query can be too dear for what is left, without that being nothing.
            let guessed = reset(answer, "complexity").or(reset(answer, "requests"));
            Throttled { until: renewal(answer).or(stated).or(guessed) }.into()
        }
        status if status == 401 || has("AUTHENTICATION_ERROR") => {
            Refusal::new("Linear does not accept the key.").hint(HOW_TO_LOG_IN).into()
        }
        200..300 if errors.is_empty() && body["data"].is_object() => return Ok(body["data"].take()),
        200..500 if !errors.is_empty() => Rejected(said).into(),
        status => anyhow!("Linear answered with HTTP {status}, and no result"),
    })
}

/// When the quotas that are used up are renewed, if any is.
fn renewal(answer: &Answer) -> Option<Timestamp> {
    let is_used_up = |quota: &&str| number(answer, &format!("x-ratelimit-{quota}-remaining")) == Some(0);
    ["requests", "complexity"].into_iter().filter(is_used_up).filter_map(|quota| reset(answer, quota)).max()
}

fn reset(answer: &Answer, quota: &str) -> Option<Timestamp> {
    Timestamp::from_millisecond(number(answer, &format!("x-ratelimit-{quota}-reset"))?).ok()
}

fn number(answer: &Answer, header: &str) -> Option<i64> {
    answer.headers.get(header)?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error_of(status: u16, headers: &[(&str, &str)], body: &str) -> anyhow::Error {
        let headers =
            headers.iter().map(|(name, value)| (format!("x-ratelimit-{name}"), (*value).to_owned()));
        interpret(&Answer { status, headers: headers.collect(), body: body.to_owned() }, "secret")
            .unwrap_err()
    }

    #[test]
    fn throttling_lasts_until_the_quota_that_ran_out_is_renewed() {
        let body = r#"{"errors": [{"message": "Slow down", "extensions": {"code": "RATELIMITED"}}]}"#;
        for (requests_left, second) in [("0", 1), ("7", 2)] {
            let headers = [
                ("requests-remaining", requests_left),
                ("requests-reset", "1000"),
                ("complexity-remaining", "5"),
                ("complexity-reset", "2000"),
            ];
            let until = Timestamp::from_second(second).ok();
            assert_eq!(error_of(400, &headers, body).downcast_ref(), Some(&Throttled { until }));
        }
        assert_eq!(
            error_of(429, &[], "").downcast_ref::<Throttled>().unwrap().rest(),
            Duration::from_mins(1)
        );
        assert_eq!(Throttled { until: Some(Timestamp::MAX) }.rest(), Duration::from_hours(1));
    }

    #[test]
    fn only_a_reasoned_no_is_a_rejection_and_it_never_repeats_the_key() {
        let no = r#"{"data": {}, "errors": [{"message": "secret is no issue"}]}"#;
        assert_eq!(error_of(200, &[], no).downcast_ref::<Rejected>().unwrap().0, "[key] is no issue");
        for (status, body) in [(500, no), (200, "<html>"), (200, "[1]"), (302, ""), (401, no)] {
            assert!(!error_of(status, &[], body).is::<Rejected>(), "{status} {body}");
        }
    }
}
