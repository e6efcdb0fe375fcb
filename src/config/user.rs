//! The user's own settings: the only ones that may name a program or hold a secret.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use jiff::civil::Time;

use super::Home;
use super::file::SettingsFile;
use super::layer::AgentTable;
use super::mistake::listed;
use crate::lifecycle::{Agent, AgentKind, Limits, Refusal};
use crate::process::Environment;

const BUILT_IN: &str = "claude";
const AGENTS_TO_COME: [&str; 3] = ["codex", "opencode", "gemini"];

/// Not `Debug`, so that `[env]` cannot find its way into a log.
#[derive(Clone)]
pub struct UserSettings {
    pub(super) file: SettingsFile,
    /// The built-in agent first, then the user's by name.
    agents: Vec<Agent>,
    env: BTreeMap<String, String>,
    notify: Notify,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notify {
    pub command: Option<String>,
    pub desktop: bool,
    /// From and until, in local time. It may span midnight.
    pub quiet_hours: Option<(Time, Time)>,
}

impl UserSettings {
    pub fn load(home: &Home) -> Result<Self> {
        let file = SettingsFile::read(&home.settings_file())?;
        let layer = file.layer.clone();
        let mut tables: BTreeMap<_, _> =
            layer.agents.into_iter().map(|(name, table)| (name.0, table)).collect();
        let built_in = tables.remove(BUILT_IN).unwrap_or_default();
        let agents = std::iter::once((BUILT_IN.to_owned(), built_in))
            .chain(tables)
            .map(|(name, table)| {
                define(&name, table).map_err(|refusal| file.at(&format!("agents.{name}"), refusal))
            })
            .collect::<Result<_, _>>()?;
        let notify = Notify {
            command: layer.notify.map(|command| command.0),
            desktop: layer.desktop_notifications.unwrap_or(true),
            quiet_hours: layer.quiet_hours.map(|hours| hours.0),
        };
        let env = layer.env.into_iter().map(|(name, value)| (name.0, value.0)).collect();
        Ok(Self { file, agents, env, notify })
    }

    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        self.file.layer.limits.apply(&mut limits);
        limits
    }

    /// `[env]`, which is added to each job's environment and never stored.
    pub fn env(&self) -> &BTreeMap<String, String> {
        &self.env
    }

    /// `env` with `[env]` added.
    pub fn job_environment(&self, env: &Environment) -> Environment {
        let mut env = env.clone();
        self.env.iter().for_each(|(name, value)| env.set(name, value));
        env
    }

    pub fn notify(&self) -> &Notify {
        &self.notify
    }

    /// The agent that `spec`, `NAME` or `NAME:MODEL`, picks, provided that its program is there.
    pub fn agent(&self, spec: &str, env: &Environment) -> Result<Agent> {
        Ok(self.pick(spec, self.wraps(), env)?)
    }

    /// Every agent that the user configured, and the built-in one if it is installed.
    pub fn agents(&self, env: &Environment) -> Vec<Agent> {
        let configured = |agent: &Agent| self.file.has(&format!("agents.{}", agent.name));
        let all = self.agents.iter().map(|agent| expanded(agent, env));
        all.filter(|agent| configured(agent) || self.is_installed(agent, env)).collect()
    }

    /// A `wrapped` agent's program is not looked for: the wrapper may be what provides it.
    pub(super) fn pick(&self, spec: &str, wrapped: bool, env: &Environment) -> Result<Agent, Refusal> {
        let (name, model) =
            spec.split_once(':').map_or((spec, None), |(name, model)| (name, Some(model.trim())));
        let known = self.agents.iter().find(|agent| agent.name == name.trim());
        let mut agent = expanded(known.ok_or_else(|| self.no_such_agent(name))?, env);
        if model == Some("") {
            return Err(Refusal::new(format!("`{spec}` names no model.")).hint("Write NAME or NAME:MODEL."));
        }
        agent.model = model.map(str::to_owned).or(agent.model);
        if wrapped || self.is_installed(&agent, env) {
            return Ok(agent);
        }
        let (program, file) = (&agent.command[0], self.file.path.display());
        Err(Refusal::new(format!("The agent `{name}` needs the program `{program}`, which was not found."))
            .hint(format!(
                "Install it, or give its path as `command` under [agents.{name}] in {file}. If it is on your \
                 PATH, run `cogway daemon restart`."
            )))
    }

    /// The agent of a user who has picked none.
    pub(super) fn default_agent(&self, env: &Environment) -> Result<Agent, Refusal> {
        let agents = self.agents(env);
        match agents.iter().find(|agent| self.is_installed(agent, env)).or(agents.first()) {
            Some(agent) => self.pick(&agent.name, self.wraps(), env),
            None if self.wraps() => self.pick(BUILT_IN, true, env),
            None => {
                Err(Refusal::new("No coding agent is installed: `claude` is not on PATH.").hint(format!(
                    "Install Claude Code and run `cogway daemon restart`, or describe another agent under \
                 [agents.NAME] in {}. `cogway demo` needs none.",
                    self.file.path.display()
                )))
            }
        }
    }

    pub(super) fn wraps(&self) -> bool {
        self.file.layer.wrap.as_ref().is_some_and(|words| !words.is_empty())
    }

    fn is_installed(&self, agent: &Agent, env: &Environment) -> bool {
        self.job_environment(env).find_program(&agent.command[0]).is_some()
    }

    fn no_such_agent(&self, name: &str) -> Refusal {
        let message = if AGENTS_TO_COME.contains(&name) {
            format!("This version of cogway does not have the agent `{name}` built in.")
        } else {
            format!("There is no agent named `{name}`.")
        };
        let names: Vec<_> = self.agents.iter().map(|agent| agent.name.as_str()).collect();
        let (names, file) = (listed(&names), self.file.path.display());
        Refusal::new(message)
            .hint(format!("Pick from {names}, or describe it under [agents.NAME] in {file}."))
    }
}

impl Notify {
    pub fn is_quiet_at(&self, time: Time) -> bool {
        self.quiet_hours.is_some_and(|(from, until)| {
            if from < until { from <= time && time < until } else { from <= time || time < until }
        })
    }
}

fn define(name: &str, table: AgentTable) -> Result<Agent, Refusal> {
    let lacks = |key: &str| {
        Refusal::new(format!("The agent `{name}` lacks `{key}`.")).hint(
            r#"An agent reads: kind = "command" (or "claude"), command = ["/path/to/agent", "--flag"]."#,
        )
    };
    let kind = table.kind.or((name == BUILT_IN).then_some(AgentKind::Claude)).ok_or_else(|| lacks("kind"))?;
    let command = match (table.command, kind) {
        (Some(command), _) => command.0,
        (None, AgentKind::Claude) => vec![BUILT_IN.to_owned()],
        (None, AgentKind::Command) => return Err(lacks("command")),
    };
    Ok(Agent { name: name.to_owned(), kind, command, model: table.model.map(|model| model.0) })
}

/// `agent` with `~/` in its program spelled out.
fn expanded(agent: &Agent, env: &Environment) -> Agent {
    let mut agent = agent.clone();
    if let (Some(rest), Some(home)) = (agent.command[0].strip_prefix("~/"), env.get("HOME")) {
        agent.command[0] = Path::new(home).join(rest).display().to_string();
    }
    agent
}
