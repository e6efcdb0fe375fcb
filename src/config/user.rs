//! The user's own settings: the only ones that may name a program or hold a secret.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::civil::Time;

use super::Home;
use super::file::SettingsFile;
use super::forges::{self, ForgeHost};
use super::layer::AgentTable;
use super::linear::LinearAccount;
use super::mistake::listed;
use crate::lifecycle::{Agent, AgentKind, ContextMode, Limits, Refusal, Role};
use crate::process::Environment;

/// In the order in which one is picked for a user who has picked none: the name, the kind, the command,
/// and a cheaper model that has a lasting name.
const BUILT_IN: [(&str, AgentKind, &[&str], Option<&str>); 4] = [
    ("claude", AgentKind::Claude, &["claude"], Some("haiku")),
    ("codex", AgentKind::Codex, &["codex"], None),
    ("opencode", AgentKind::Opencode, &["opencode"], None),
    ("gemini", AgentKind::Gemini, &["gemini"], Some("flash")),
];

/// Not `Debug`, so that `[env]` cannot find its way into a log.
#[derive(Clone)]
pub struct UserSettings {
    pub(super) file: SettingsFile,
    /// The built-in agents first, then the user's by name.
    agents: Vec<Agent>,
    env: BTreeMap<String, String>,
    forges: Vec<ForgeHost>,
    notify: Notify,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notify {
    pub command: Option<String>,
    pub desktop: bool,
    /// From and until, in local time. It may span midnight.
    pub quiet_hours: Option<(Time, Time)>,
}

/// One of the user's own MCP servers. Like `[env]`, it is read when a job starts and never stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct McpServer {
    pub name: String,
    /// Never empty.
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl UserSettings {
    pub fn load(home: &Home) -> Result<Self> {
        let file = SettingsFile::read(&home.settings_file())?;
        let layer = file.layer.clone();
        let mut tables: BTreeMap<_, _> =
            layer.agents.into_iter().map(|(name, table)| (name.0, table)).collect();
        let built_in = BUILT_IN.map(|(name, ..)| (name.to_owned(), tables.remove(name).unwrap_or_default()));
        let agents = built_in
            .into_iter()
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
        let forges = forges::define(&file)?;
        Ok(Self { file, agents, env, forges, notify })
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

    pub fn servers_for(&self, role: Role, env: &Environment) -> Vec<McpServer> {
        let given = self.file.layer.mcp.iter().filter(|(_, table)| table.roles.contains(&role));
        let servers = given.map(|(name, table)| {
            let mut command = table.command.0.clone();
            command[0] = spell_out_home(Path::new(&command[0]), env).display().to_string();
            let env = table.env.iter().map(|(name, value)| (name.0.clone(), value.0.clone())).collect();
            McpServer { name: name.0.clone(), command, env }
        });
        servers.collect()
    }

    pub fn forges(&self) -> &[ForgeHost] {
        &self.forges
    }

    pub fn linear(&self) -> &LinearAccount {
        &self.file.layer.linear
    }

    pub fn notify(&self) -> &Notify {
        &self.notify
    }

    /// The agent that `spec`, `NAME` or `NAME:MODEL`, picks, provided that its program is there.
    pub fn agent(&self, spec: &str, env: &Environment) -> Result<Agent> {
        Ok(self.pick(spec, self.wraps(), env)?)
    }

    /// Every agent that the user configured, and the built-in ones that are installed.
    pub fn agents(&self, env: &Environment) -> Vec<Agent> {
        let configured = |agent: &Agent| self.file.has(&format!("agents.{}", agent.name));
        let all = self.agents.iter().map(|agent| expanded(agent, env));
        all.filter(|agent| configured(agent) || self.is_installed(agent, env)).collect()
    }

    /// An installed agent of another make than the one that does the work.
    pub fn second_vendor(&self, env: &Environment) -> Option<Agent> {
        let chosen = self.file.layer.agent.as_ref().map(|spec| self.pick(&spec.0, self.wraps(), env));
        let first = chosen.unwrap_or_else(|| self.default_agent(env)).ok()?;
        self.agents(env).into_iter().find(|agent| ![first.kind, AgentKind::Command].contains(&agent.kind))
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
            None if self.wraps() => self.pick(BUILT_IN[0].0, true, env),
            None => {
                Err(Refusal::new("No coding agent is installed: none of `claude`, `codex`, `opencode` and `gemini` is on PATH.").hint(format!(
                    "Install one and run `cogway daemon restart`, or describe another agent under \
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
        let message = format!("There is no agent named `{name}`.");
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
    let by_name = BUILT_IN.iter().find(|(known, ..)| *known == name).map(|(_, kind, ..)| *kind);
    let kind = match (table.kind, by_name) {
        (Some(AgentKind::Acp), Some(dialect @ (AgentKind::Opencode | AgentKind::Gemini))) => dialect,
        (given, by_name) => given.or(by_name).ok_or_else(|| lacks("kind"))?,
    };
    let usual = BUILT_IN.iter().find(|(_, known, ..)| *known == kind);
    let usual_command = usual.map(|(_, _, command, _)| command.iter().map(|&word| word.to_owned()).collect());
    let command = table.command.map(|command| command.0).or(usual_command).ok_or_else(|| lacks("command"))?;
    Ok(Agent {
        model: table.model.map(|model| model.0),
        small_model: table
            .small_model
            .map(|model| model.0)
            .or(usual.and_then(|(.., model)| model.map(str::to_owned))),
        effort: table.effort.map(|effort| effort.0),
        context: table.context.unwrap_or(ContextMode::Fresh),
        prices: table.prices,
        keep_quota: table.keep_quota.map_or(0, |share| share.0),
        ..Agent::new(name, kind, command)
    })
}

/// `agent` with `~/` in its program spelled out.
fn expanded(agent: &Agent, env: &Environment) -> Agent {
    let mut agent = agent.clone();
    agent.command[0] = spell_out_home(Path::new(&agent.command[0]), env).display().to_string();
    agent
}

pub(super) fn spell_out_home(path: &Path, env: &Environment) -> PathBuf {
    match (path.strip_prefix("~"), env.get("HOME")) {
        (Ok(rest), Some(home)) => Path::new(home).join(rest),
        _ => path.to_owned(),
    }
}
