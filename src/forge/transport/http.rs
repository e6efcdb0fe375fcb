//! Requests straight to Gitea and Forgejo, which have no program that most people would have.

use std::sync::{Arc, LazyLock};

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
        .timeout_global(Some(TIMEOUT))
        .user_agent(concat!("cogway/", env!("CARGO_PKG_VERSION")));
    config.build().into()
});

pub async fn send(api: Api<'_>, method: &str, path: &str, body: Option<&Value>) -> Result<Response> {
    let (site, name) = (api.site.clone(), format!("{method} {path}"));
    let mut token = HeaderValue::try_from(format!("token {}", api.token()?.unwrap_or_default()))?;
    token.set_sensitive(true);
    let request = Request::builder().method(method).uri(format!("{}/api/v1/{path}", site.url));
    let request = request.header("Authorization", token).header("Content-Type", "application/json");
    let (request, body) = (request.body(())?, body.map(Value::to_string));
    let exchange = move || {
        let mut response = match body {
            Some(body) => CLIENT.run(request.map(|()| body))?,
            None => CLIENT.run(request)?,
        };
        let body = response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec()?;
        let headers = response.headers().iter();
        let headers =
            headers.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
        Ok::<_, ureq::Error>(Response {
            site,
            request: name,
            status: response.status().as_u16(),
            headers: headers.collect(),
            body: String::from_utf8_lossy(&body).into_owned(),
        })
    };
    tokio::task::spawn_blocking(exchange).await?.with_context(|| format!("Cannot reach {}", api.site.url))
}
