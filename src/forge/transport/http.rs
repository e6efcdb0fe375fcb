//! Requests straight to a server, such as Gitea and Forgejo, that has no program that most people would have.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use ureq::http::{HeaderValue, Request};
use ureq::tls::{RootCerts, TlsConfig};

use super::{Api, Response, TIMEOUT};

const MAX_ANSWER_BYTES: u64 = 64 << 20;

static CLIENT: LazyLock<ureq::Agent> = LazyLock::new(|| {
    #[expect(
        deprecated,
        reason = "it lacks post-quantum key exchange, but the alternative takes minutes to build"
    )]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        // The token is for this address alone.
        .max_redirects(0)
        .user_agent(concat!("cogway/", env!("CARGO_PKG_VERSION")));
    config.build().into()
});

pub struct Answer {
    pub status: u16,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

pub async fn send(api: Api<'_>, method: &str, path: &str, body: Option<&Value>) -> Result<Response> {
    let site = api.site.clone();
    let mut token = HeaderValue::try_from(format!("token {}", api.token()?.unwrap_or_default()))?;
    token.set_sensitive(true);
    let request = Request::builder().method(method).uri(format!("{}/api/v1/{path}", site.url));
    let request = request.header("Authorization", token).header("Content-Type", "application/json");
    let answer = exchange(request.body(body.map(Value::to_string))?, TIMEOUT).await;
    let Answer { status, headers, body } = answer.with_context(|| format!("Cannot reach {}", site.url))?;
    Ok(Response { site, request: format!("{method} {path}"), status, headers, body })
}

/// Any status is an answer, and no redirect is followed.
pub async fn exchange(request: Request<Option<String>>, timeout: Duration) -> Result<Answer> {
    let (head, body) = request.into_parts();
    let request =
        CLIENT.configure_request(Request::from_parts(head, ())).timeout_global(Some(timeout)).build();
    let run = move || {
        let mut response = match body {
            Some(body) => CLIENT.run(request.map(|()| body))?,
            None => CLIENT.run(request)?,
        };
        let body = response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec()?;
        let headers = response.headers().iter();
        let headers =
            headers.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
        Ok::<_, ureq::Error>(Answer {
            status: response.status().as_u16(),
            headers: headers.collect(),
            body: String::from_utf8_lossy(&body).into_owned(),
        })
    };
    // The runtime waits for its own threads when it ends, and a silent server must not keep a daemon alive.
    let (sender, answer) = tokio::sync::oneshot::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(run())))?;
    Ok(answer.await??)
}
