//! Requests through `gh api` and `glab api`, which hold the user's login.

use std::io::{ErrorKind, Seek};
use std::process::Output;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use tokio::process::Command;

use super::{Api, Response, TIMEOUT};
use crate::api::text;
use crate::config::ForgeKind;
use crate::forge::site::Site;
use crate::lifecycle::Refusal;

/// The exit code of `gh` when it has no credentials.
const LOGGED_OUT: i32 = 4;
/// A new `gh` prints no coloured log without it, and an old one does not know it.
const ALLOW_ESCAPES: &str = "--allow-escape-sequences";
const GH_TOKENS: [&str; 4] = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const GLAB_TOKENS: [&str; 3] = ["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN"];
/// These would colour the output, or log the request with its token.
const NOISY: [&str; 6] =
    ["CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "GLAB_DEBUG", "GLAB_DEBUG_HTTP", "DEBUG"];

pub async fn send(api: Api<'_>, method: &str, path: &str, body: Option<&Value>) -> Result<Response> {
    let request = ["-X", method, path];
    let is_gh = api.site.kind == ForgeKind::GitHub;
    let mut output = None;
    if is_gh && path.ends_with("/logs") {
        output = Some(run(api, &[&request[..], &[ALLOW_ESCAPES]].concat(), body).await?)
            .filter(|output| !output.stderr.starts_with(b"unknown flag"));
    }
    let output = match output {
        Some(output) => output,
        None => run(api, &request, body).await?,
    };
    let why = text::line(&String::from_utf8_lossy(&output.stderr), 500);
    let is_logged_out = if is_gh {
        output.status.code() == Some(LOGGED_OUT)
    } else {
        output.stdout.is_empty() && why.contains("Unauthenticated")
    };
    if is_logged_out {
        bail!(api.site.logged_out());
    }
    parse(api.site, format!("{method} {path}"), &output)
        .with_context(|| format!("`{}` got no answer from {}. {why}", name(api.site), api.site.location()))
}

fn name(site: &Site) -> &'static str {
    if site.kind == ForgeKind::GitHub { "gh" } else { "glab" }
}

async fn run(api: Api<'_>, arguments: &[&str], body: Option<&Value>) -> Result<Output> {
    let (site, program) = (api.site, name(api.site));
    let mut command = command(api)?;
    command.args(arguments);
    let mut stdin = tempfile::tempfile()?;
    if let Some(body) = body {
        serde_json::to_writer(&stdin, body)?;
        stdin.rewind()?;
        command.args(["--input", "-", "-H", "Content-Type: application/json"]);
    }
    let output = tokio::time::timeout(TIMEOUT, command.stdin(stdin).output()).await;
    match output.with_context(|| format!("{} did not answer in time", site.location()))? {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(
            Refusal::new(format!(
                "The `{program}` program, by which cogway reaches {}, was not found.",
                site.kind
            ))
            .hint(format!("Install it. {}", site.how_to_log_in()))
        ),
        output => output.with_context(|| format!("Cannot run `{program}`")),
    }
}

fn command(api: Api<'_>) -> Result<Command> {
    let Api { site, env } = api;
    let mut command = env.command(name(site));
    // Outside any repository, whose remotes and settings would have a say.
    command.args(["api", "-i"]).current_dir("/").env("NO_COLOR", "1").kill_on_drop(true);
    let pointed_at = Site::of_the_program(site.kind, env);
    let is_pointed_here =
        pointed_at.as_ref().is_some_and(|own| own.location().eq_ignore_ascii_case(site.location()));
    let (tokens, are_for_this_site) = if site.kind == ForgeKind::GitHub {
        command.args(["--hostname", site.location()]);
        command.envs([("GH_PROMPT_DISABLED", "1"), ("GH_NO_UPDATE_NOTIFIER", "1")]);
        (&GH_TOKENS[..], is_pointed_here || site.has_host("github.com"))
    } else {
        if !is_pointed_here {
            command.env_remove("GITLAB_API_HOST").env_remove("API_PROTOCOL");
        }
        if site.url.starts_with("http://") {
            command.env("API_PROTOCOL", "http");
        }
        // Its `--hostname` takes no port.
        command.envs([("GITLAB_HOST", site.location()), ("GLAB_CHECK_UPDATE", "false")]);
        (&GLAB_TOKENS[..], is_pointed_here || pointed_at.is_none() && site.has_host("gitlab.com"))
    };
    // Both programs send a token that they find in these to whichever host they are asked to call.
    let named = api.token()?;
    for variable in tokens {
        match named {
            Some(token) => command.env(variable, token),
            None if are_for_this_site => continue,
            None => command.env_remove(variable),
        };
    }
    for variable in NOISY {
        command.env_remove(variable);
    }
    Ok(command)
}

fn parse(site: &Site, request: String, output: &Output) -> Option<Response> {
    let text = String::from_utf8_lossy(&output.stdout);
    let mut lines = text.split_inclusive('\n');
    let status = lines.next()?.strip_prefix("HTTP/")?.split_whitespace().nth(1)?.parse().ok()?;
    let headers = lines.by_ref().map_while(|line| line.split_once(':'));
    let headers = headers.map(|(name, value)| (name.to_ascii_lowercase(), value.trim().to_owned())).collect();
    Some(Response { site: site.clone(), request, status, headers, body: lines.collect() })
}
