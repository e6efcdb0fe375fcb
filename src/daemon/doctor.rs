//! Whether features could run, judged in the daemon's environment, since that is the one that jobs get.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::intake;
use crate::agent::{self, Login};
use crate::api::{Diagnosis, Health};
use crate::config::{Flags, Home, UserSettings};
use crate::forge::Forge;
use crate::git::Repository;
use crate::lifecycle::{Agent, AgentKind, PermissionMode, Refusal, Settings, markdown};
use crate::process::{self, Environment};
use crate::tracker::linear::Linear;

const PROBE_TIMEOUT: Duration = Duration::from_secs(20);
const OLDEST_GIT: (u32, u32) = (2, 36);

struct Doctor<'a> {
    env: Environment,
    dir: &'a Path,
    found: Vec<Diagnosis>,
}

pub async fn examine(home: &Home, env: &Environment, dir: &Path) -> Vec<Diagnosis> {
    let mut doctor = Doctor { env: env.clone(), dir, found: vec![] };
    let user = UserSettings::load(home);
    if let Ok(user) = &user {
        doctor.env = user.job_environment(env);
    }
    doctor.git().await;
    match user {
        Ok(user) => {
            doctor.disk(home, &user);
            doctor.project(&user).await;
            doctor.linear(&user).await;
        }
        Err(error) => doctor.refused("settings", Health::Failed, error),
    }
    doctor.found
}

impl Doctor<'_> {
    async fn git(&mut self) {
        let said = match self.probe(&["git", "--version"]).await {
            Ok(said) => said,
            Err(error) => return self.bad("git", Health::Failed, format!("{error:#}"), "Install git."),
        };
        let mut numbers =
            said.split(|letter: char| !letter.is_ascii_digit()).filter_map(|number| number.parse().ok());
        match numbers.next().zip(numbers.next()) {
            Some(version) if version < OLDEST_GIT => {
                self.bad(
                    "git",
                    Health::Failed,
                    said,
                    &format!("Install git {}.{} or later.", OLDEST_GIT.0, OLDEST_GIT.1),
                );
            }
            _ => self.fine("git", said),
        }
    }

    fn disk(&mut self, home: &Home, user: &UserSettings) {
        let free = process::free_bytes(home.root());
        let detail =
            format!("{} free in {}", humansize::format_size(free, humansize::DECIMAL), home.root().display());
        if free < u64::from(user.limits().free_disk_mb) << 20 {
            return self.bad(
                "disk",
                Health::Failed,
                detail,
                "Make room, as with `cogway gc`. No job starts until then.",
            );
        }
        self.fine("disk", detail);
    }

    /// Outside a repository, the user's own settings are all that there is to examine.
    async fn project(&mut self, user: &UserSettings) {
        let (flags, env) = (Flags::default(), self.env.clone());
        let frozen = match Repository::discover(self.dir, &env).await {
            Ok(repository) => {
                self.repository(&repository, user).await;
                let frozen = intake::settings_for(&repository, user, &flags, &env).await;
                frozen.inspect(|(settings, _)| self.checks(settings))
            }
            Err(error) => {
                self.refused("repository", Health::Warning, error);
                crate::config::freeze(user, self.dir, &flags, &env)
            }
        };
        let (settings, warnings) = match frozen {
            Ok(frozen) => frozen,
            Err(error) => return self.refused("settings", Health::Failed, error),
        };
        self.warn("settings", warnings);
        let installed = user.agents(&env);
        let by_name: BTreeMap<_, _> =
            installed.iter().chain(settings.agents()).map(|agent| (&agent.name, agent)).collect();
        for agent in by_name.into_values() {
            // An agent that is only installed keeps no feature from running.
            let in_use = settings.agents().any(|used| used.name == agent.name);
            self.agent(agent, &settings, if in_use { Health::Failed } else { Health::Warning }).await;
        }
    }

    async fn repository(&mut self, repository: &Repository, user: &UserSettings) {
        let (base, warnings) = match repository.choose_base(None).await {
            Ok(chosen) => chosen,
            Err(error) => return self.refused("repository", Health::Failed, error),
        };
        let (checkout, branch) =
            (repository.repo().checkout.display(), base.branch.as_deref().unwrap_or("HEAD"));
        self.fine(
            "repository",
            format!("{checkout}; features start from {branch} at {}", base.revision.commit.short()),
        );
        self.warn("repository", warnings);
        match self.probe(&["git", "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT"]).await {
            Ok(identity) => {
                self.fine("identity", identity.split_inclusive('>').next().unwrap_or_default().to_owned())
            }
            Err(_) => {
                let detail = "git does not know who you are, so it cannot commit".to_owned();
                self.bad(
                    "identity",
                    Health::Failed,
                    detail,
                    "Set user.name and user.email with `git config --global`.",
                );
            }
        }
        match base.remote {
            Some(remote) => self.forge(repository, &remote, user).await,
            None => {
                self.fine("forge", "no remote: features end as local branches, for `cogway merge`".to_owned())
            }
        }
    }

    async fn forge(&mut self, repository: &Repository, remote: &str, user: &UserSettings) {
        let login = async {
            match Forge::of(repository, remote, &repository.push_remote(remote).await?, user, &self.env)
                .await?
            {
                Some(forge) => forge.describe_access().await,
                None => Ok(format!(
                    "{remote} is not a known forge: branches are pushed, and no pull request is opened"
                )),
            }
        };
        match login.await {
            Ok(detail) => self.fine("forge", detail),
            Err(error) => self.refused("forge", Health::Failed, error),
        }
    }

    /// Nothing is said to a user who has no key.
    async fn linear(&mut self, user: &UserSettings) {
        if user.linear().key(&self.env).is_none() {
            return;
        }
        match async { Linear::new(user, &self.env)?.describe_access().await }.await {
            Ok(detail) => self.fine("linear", detail),
            Err(error) => self.refused("linear", Health::Warning, error),
        }
    }

    fn checks(&mut self, settings: &Settings) {
        if settings.checks.is_empty() {
            return self.bad(
                "checks",
                Health::Warning,
                markdown::NO_CHECKS.replace("This feature", "The repository"),
                "Run `cogway init`.",
            );
        }
        let lines = settings.checks.iter().map(|check| &check.run).chain(&settings.setup);
        let programs =
            lines.filter_map(|line| line.split_whitespace().next()).filter(|_| settings.wrap.is_empty());
        let is_a_name =
            |word: &&str| word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
        let is_shell = |word: &str| {
            ["cd", "export", "if", "for", "set", "exit", "exec", "while", "case"].contains(&word)
        };
        let missing =
            programs.filter(is_a_name).find(|word| !is_shell(word) && self.env.find_program(word).is_none());
        match missing {
            Some(program) => {
                let hint = "Install it, or run `cogway daemon restart` in a shell that has it.";
                self.bad("checks", Health::Failed, format!("`{program}` is not on the daemon's PATH"), hint);
            }
            None => self.fine(
                "checks",
                settings.checks.iter().map(|check| check.run.as_str()).collect::<Vec<_>>().join("; "),
            ),
        }
    }

    async fn agent(&mut self, agent: &Agent, settings: &Settings, if_broken: Health) {
        let (traits, name) = (agent::traits(agent.kind), &agent.name);
        if agent.kind == AgentKind::Command {
            let detail =
                format!("{}; permissions and budgets cannot be applied to it", agent.command.join(" "));
            return self.fine(&format!("agent {name}"), detail);
        }
        let words = |more: &[&'static str]| -> Vec<&str> {
            settings
                .wrap
                .iter()
                .chain(&agent.command)
                .map(String::as_str)
                .chain(more.iter().copied())
                .collect()
        };
        let subject = format!("agent {name}");
        match traits.tested_version {
            None => self
                .fine(&subject, format!("{}; cogway has not been tested with it", agent.command.join(" "))),
            Some(tested) => match self.probe(&words(&["--version"])).await {
                Ok(version) => self.fine(&subject, format!("{version}; cogway is tested with {tested}")),
                Err(error) => {
                    return self.bad(&subject, if_broken, format!("{error:#}"), "Install it again.");
                }
            },
        }
        let logged_in = match traits.login {
            Login::Unknown => None,
            Login::Probe(arguments) => Some(self.probe(&words(arguments)).await.is_ok()),
        };
        let subject = format!("{name} login");
        match logged_in {
            Some(true) => self.fine(
                &subject,
                "there are credentials; whether they are valid shows at the first job".to_owned(),
            ),
            Some(false) => self.bad(
                &subject,
                if_broken,
                "not logged in".to_owned(),
                &format!("Run `{}`, and log in.", agent.command[0]),
            ),
            None => self.fine(&subject, "cannot be told before the first job".to_owned()),
        }
        if let Some(payer) = (traits.billing)(&self.env) {
            self.fine(&format!("{name} billing"), payer);
        }
        if agent.kind == AgentKind::Acp {
            let detail = "cogway can judge only what this agent asks about".to_owned();
            self.bad(
                &format!("{name} sandbox"),
                Health::Warning,
                detail,
                "Set it up to ask before every command and edit.",
            );
        } else if settings.permissions == PermissionMode::Sandbox {
            let probes = (traits.sandbox_probes)(agent)
                .into_iter()
                .map(|probe| [settings.wrap.clone(), probe].concat());
            self.sandbox(&format!("{name} sandbox"), probes.collect()).await;
        }
    }

    async fn sandbox(&mut self, subject: &str, probes: Vec<Vec<String>>) {
        if probes.is_empty() {
            let detail =
                "it has none, so all but checks and read-only commands will need your permission".to_owned();
            return self.bad(
                subject,
                Health::Warning,
                detail,
                "`cogway approve --always` remembers a command.",
            );
        }
        for probe in probes {
            if let Err(error) = self.probe(&probe.iter().map(String::as_str).collect::<Vec<_>>()).await {
                let detail = format!("it does not work, so commands will need your permission: {error:#}");
                return self.bad(subject, Health::Warning, detail, "On Linux, install bubblewrap and socat.");
            }
        }
        self.fine(subject, "it works".to_owned());
    }

    /// What a command that has passed printed.
    async fn probe(&self, words: &[&str]) -> Result<String> {
        let (program, arguments) = words.split_first().context("there is no command")?;
        let mut command = self.env.command(program);
        command.args(arguments).current_dir(self.dir).stdin(Stdio::null()).kill_on_drop(true);
        let output = tokio::time::timeout(PROBE_TIMEOUT, command.output()).await;
        let output = output
            .with_context(|| format!("{program} does not answer"))?
            .with_context(|| format!("cannot run {program}"))?;
        ensure!(
            output.status.success(),
            "{program} failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn fine(&mut self, subject: &str, detail: String) {
        self.found.push(diagnosis(subject, Health::Ok, detail, None));
    }

    fn warn(&mut self, subject: &str, warnings: Vec<String>) {
        self.found
            .extend(warnings.into_iter().map(|warning| diagnosis(subject, Health::Warning, warning, None)));
    }

    fn bad(&mut self, subject: &str, health: Health, detail: String, hint: &str) {
        self.found.push(diagnosis(subject, health, detail, Some(hint.to_owned())));
    }

    fn refused(&mut self, subject: &str, health: Health, error: anyhow::Error) {
        let Refusal { message, hint } = error.into();
        self.found.push(diagnosis(subject, health, message, hint));
    }
}

fn diagnosis(subject: &str, health: Health, detail: String, hint: Option<String>) -> Diagnosis {
    Diagnosis { subject: subject.to_owned(), health, detail, hint }
}
