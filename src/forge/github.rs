//! GitHub, through `gh api`, which holds the user's login.

use std::borrow::Cow;
use std::io::{ErrorKind, Seek};
use std::process::Output;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::NewPullRequest;
use super::address::{Address, without_port};
use crate::lifecycle::{Publication, Refusal};
use crate::process::Environment;

const MAX_BODY_CHARACTERS: usize = 65_536;
const MAX_TITLE_CHARACTERS: usize = 256;
const TIMEOUT: Duration = Duration::from_secs(120);
/// The exit code of `gh` when it has no credentials.
const LOGGED_OUT: i32 = 4;

#[derive(Clone, Debug)]
pub struct GitHub {
    host: String,
    owner: String,
    name: String,
    env: Environment,
}

#[derive(Deserialize)]
struct PullRequest {
    number: u64,
    html_url: String,
}

struct Response {
    status: u16,
    body: String,
}

impl GitHub {
    pub(super) fn at(address: &Address, env: &Environment) -> Option<Self> {
        let configured = env.get("GH_HOST").and_then(|host| host.to_str());
        let host = match address.host.as_str() {
            "github.com" | "www.github.com" | "ssh.github.com" => "github.com",
            host if host.ends_with(".ghe.com") => host,
            host => configured.filter(|configured| without_port(configured).eq_ignore_ascii_case(host))?,
        };
        let (owner, name) =
            address.path.split_once('/').filter(|(owner, name)| is_name(owner) && is_name(name))?;
        Some(Self { host: host.to_owned(), owner: owner.to_owned(), name: name.to_owned(), env: env.clone() })
    }

    pub(super) async fn open_pull_request(&self, request: &NewPullRequest) -> Result<Publication> {
        let PullRequest { number, html_url } = match self.find(&request.head).await? {
            Some(existing) => existing,
            None => self.create(request).await?,
        };
        Ok(Publication::PullRequest { number, url: html_url })
    }

    pub(super) async fn describe_access(&self) -> Result<String> {
        self.find("cogway").await?;
        Ok(format!("pull requests go to {}/{}/{}", self.host, self.owner, self.name))
    }

    async fn find(&self, branch: &str) -> Result<Option<PullRequest>> {
        let head = format!("head={}:{branch}", self.owner);
        let response = self.pulls("GET", &["-f", &head, "-f", "state=open"], None).await?;
        Ok(self.read::<Vec<PullRequest>>(&response)?.into_iter().next())
    }

    async fn create(&self, request: &NewPullRequest) -> Result<PullRequest> {
        let fields = json!({
            "head": request.head,
            "base": request.base,
            "title": cut(&request.title, MAX_TITLE_CHARACTERS, "…"),
            "body": cut(&request.body, MAX_BODY_CHARACTERS, "\n\n… (cut to fit)"),
        });
        let response = self.pulls("POST", &["--input", "-"], Some(&fields)).await?;
        // An earlier try, or a person, may have opened it since we looked.
        if response.status == 422
            && let Some(existing) = self.find(&request.head).await?
        {
            return Ok(existing);
        }
        self.read(&response)
    }

    async fn pulls(&self, method: &str, options: &[&str], input: Option<&Value>) -> Result<Response> {
        let mut stdin = tempfile::tempfile()?;
        if let Some(input) = input {
            serde_json::to_writer(&stdin, input)?;
            stdin.rewind()?;
        }
        let mut command = self.env.command("gh");
        command
            .args(["api", "-i", "--hostname", &self.host, "-X", method])
            .arg(format!("repos/{}/{}/pulls", self.owner, self.name))
            .args(options)
            .envs([("GH_PROMPT_DISABLED", "1"), ("GH_NO_UPDATE_NOTIFIER", "1"), ("NO_COLOR", "1")])
            .env_remove("CLICOLOR_FORCE")
            .env_remove("GH_FORCE_TTY")
            .stdin(stdin)
            .kill_on_drop(true);
        match tokio::time::timeout(TIMEOUT, command.output())
            .await
            .context("GitHub did not answer in time")?
        {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(Refusal::new("The `gh` program, which opens pull requests on GitHub, was not found.")
                    .hint("Install the GitHub CLI and run `gh auth login`.")
                    .into())
            }
            Ok(output) if output.status.code() == Some(LOGGED_OUT) => Err(self.logged_out().into()),
            output => Response::parse(&output.context("Cannot run `gh`")?),
        }
    }

    fn read<T: DeserializeOwned>(&self, response: &Response) -> Result<T> {
        let Response { status, body } = response;
        if (200..300).contains(status) {
            return serde_json::from_str(body).context("Cannot read GitHub's answer");
        }
        let why = response.complaint();
        let refusal = Refusal::new(format!("GitHub refused the pull request (HTTP {status}): {why}"));
        Err(match status {
            401 => self.logged_out().into(),
            403 | 404 if !why.to_lowercase().contains("rate limit") => refusal
                .hint(format!(
                    "Check that the account in `gh auth status` can write to {}/{}.",
                    self.owner, self.name
                ))
                .into(),
            422 => refusal
                .hint("Check that the base branch is on GitHub and lacks the feature's commits.")
                .into(),
            _ => anyhow!("GitHub answered with HTTP {status}: {why}"),
        })
    }

    fn logged_out(&self) -> Refusal {
        Refusal::new(format!("`gh` is not logged in to {}.", self.host))
            .hint(format!("Run `gh auth login --hostname {}`.", self.host))
    }
}

impl Response {
    fn parse(output: &Output) -> Result<Self> {
        let text = String::from_utf8_lossy(&output.stdout).replace("\r\n", "\n");
        let (head, body) = text.split_once("\n\n").unwrap_or((&text, ""));
        match head.strip_prefix("HTTP/").and_then(|line| line.split_whitespace().nth(1)).map(str::parse) {
            Some(Ok(status)) => Ok(Self { status, body: body.to_owned() }),
            _ => Err(anyhow!(
                "`gh` got no answer from GitHub. {}",
                String::from_utf8_lossy(&output.stderr).trim()
            )),
        }
    }

    fn complaint(&self) -> String {
        let Ok(error) = serde_json::from_str::<Value>(&self.body) else {
            return cut(self.body.trim(), 200, "…").into_owned();
        };
        let details = error["errors"].as_array().into_iter().flatten();
        let describe =
            |part: &Value| part["message"].as_str().map_or_else(|| part.to_string(), str::to_owned);
        [&error].into_iter().chain(details).map(describe).collect::<Vec<_>>().join(": ")
    }
}

/// These go into a path, where `gh` would expand braces.
fn is_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

/// At most `limit` characters, `ending` included.
fn cut<'a>(text: &'a str, limit: usize, ending: &str) -> Cow<'a, str> {
    if text.chars().count() <= limit {
        return text.into();
    }
    text.chars().take(limit - ending.chars().count()).chain(ending.chars()).collect()
}
