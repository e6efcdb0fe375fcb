//! How OpenCode is started, and what our plugin tells of it. All is passed in the environment, and nothing
//! goes into the user's settings.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::server_names;
use crate::agent::{Launch, Login, Traits, Turn, TurnEnd, shortened};
use crate::lifecycle::{Refusal, Unavailable};

pub const TRAITS: Traits = Traits {
    local_files: &[
        "AGENTS.md",
        "opencode.json",
        "opencode.jsonc",
        ".opencode/opencode.json",
        ".opencode/opencode.jsonc",
        ".opencode/agents",
        ".opencode/commands",
        ".opencode/plugins",
        ".opencode/skills",
        ".opencode/tools",
    ],
    tested_version: Some("1.19.5"),
    // Each provider has credentials of its own, and a local model needs none.
    login: Login::Unknown,
    billing: |_| Some("OpenCode bills your account with the provider of the model that it runs".to_owned()),
    // The agent that a job ran as is not there, so the conversation goes on with OpenCode's own.
    interactive: |agent, conversation| {
        Some(
            [agent.command.clone(), vec![format!("--session={conversation}"), "--agent=build".to_owned()]]
                .concat(),
        )
    },
    ..Traits::UNKNOWN
};

/// The method of the plugin's notifications.
pub const NEWS: &str = "_cogway/news";
const SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";
/// The rules of one of OpenCode's agents come after all others, and the last rule that fits decides.
const AGENT: &str = "cogway";
/// The models that OpenCode's makers host. It turns to them unasked, and some need no login.
const HOSTED: &str = "opencode/";
/// OpenCode waits in silence for as long as a service tells it to. Its own back-off is shorter than this.
const LONGEST_WAIT_MILLISECONDS: i64 = 120_000;

pub fn launch(turn: &Turn) -> anyhow::Result<Launch> {
    let plugin_file = turn.scratch.join("opencode-plugin.js");
    let settings = settings(turn, &plugin_file.to_string_lossy()).map_err(|error| {
        Refusal::new(format!("cogway cannot add to the settings in {SETTINGS}: {error}."))
            .hint("Write them as plain JSON, or move them to the file that OPENCODE_CONFIG names.")
    })?;
    // It serves an HTTP API on this machine, through which any local user could run commands.
    let password = uuid::Uuid::new_v4().simple().to_string();
    Ok(Launch {
        command: [turn.agent.command.clone(), vec!["acp".to_owned()]].concat(),
        env: vec![(SETTINGS.to_owned(), settings), ("OPENCODE_SERVER_PASSWORD".to_owned(), password)],
        files: vec![(plugin_file, include_str!("opencode.js").to_owned())],
    })
}

/// An object whose values stay as they were written, since the order of the user's rules matters.
type Table = BTreeMap<String, Box<RawValue>>;

fn settings(turn: &Turn, plugin: &str) -> serde_json::Result<String> {
    let users = turn.env.get(SETTINGS).filter(|text| !text.is_empty()).unwrap_or("{}".as_ref());
    let mut settings: Table = serde_json::from_slice(users.as_encoded_bytes())?;
    let part = |name: &str, empty| settings.get(name).map_or(empty, |value| value.get());
    let mut plugins: Vec<Value> = serde_json::from_str(part("plugin", "[]"))?;
    let mut agents: Table = serde_json::from_str(part("agent", "{}"))?;
    plugins.push(json!(plugin));
    agents.insert(AGENT.to_owned(), to_raw_value(&json!({"mode": "primary", "permission": rules(turn)}))?);
    settings.insert("plugin".to_owned(), to_raw_value(&plugins)?);
    settings.insert("agent".to_owned(), to_raw_value(&agents)?);
    settings.insert("default_agent".to_owned(), to_raw_value(AGENT)?);
    serde_json::to_string(&settings)
}

fn rules(turn: &Turn) -> BTreeMap<String, &'static str> {
    let rules = [
        // Every tool of an MCP server. It sorts first, so the rest win.
        ("*_*", "ask"),
        ("bash", "ask"),
        ("edit", if turn.policy.may_write { "ask" } else { "deny" }),
        ("external_directory", "ask"),
        ("webfetch", "ask"),
        ("websearch", "ask"),
        // Nobody is at OpenCode's own screen, and a sub-agent's requests go only there.
        ("question", "deny"),
        ("plan_enter", "deny"),
        ("plan_exit", "deny"),
        ("task", "deny"),
        // It would ask when a call is repeated, as a check often is. The job has limits of its own.
        ("doom_loop", "allow"),
    ];
    let servers = server_names(turn).map(|server| (format!("{server}_*"), "allow"));
    let withheld = turn.withheld_tools().map(|(server, tool)| (format!("{server}_{tool}"), "deny"));
    rules.into_iter().map(|(tool, rule)| (tool.to_owned(), rule)).chain(servers).chain(withheld).collect()
}

/// What `opencode.js` sends.
#[derive(Default, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum News {
    /// With the model that the user's settings name.
    Loaded {
        model: Option<String>,
    },
    Step(Step),
    /// The times are in milliseconds.
    Retry {
        message: String,
        now: i64,
        next: i64,
    },
    Failure {
        status: Option<i64>,
    },
    #[default]
    Unknown,
}

/// One call to the model.
#[derive(Deserialize)]
pub struct Step {
    pub cost: f64,
    /// All of the input, of which `cached_input` is a part.
    pub input: u64,
    pub cached_input: u64,
    pub output: u64,
    pub window: u64,
}

pub enum Event {
    Step(Step),
    Retrying(String),
    Unavailable(Unavailable),
}

#[derive(Default)]
pub struct Plugin {
    loaded: bool,
    users_model: Option<String>,
    /// The HTTP status with which a call to the model failed.
    status: Option<i64>,
}

impl Plugin {
    pub fn on_news(&mut self, news: News) -> Option<Event> {
        match news {
            News::Loaded { model } => (self.loaded, self.users_model) = (true, model),
            News::Step(step) => return Some(Event::Step(step)),
            News::Retry { now, next, .. } if next.saturating_sub(now) > LONGEST_WAIT_MILLISECONDS => {
                let resets_at = Timestamp::from_millisecond(next).ok();
                return Some(Event::Unavailable(Unavailable::UsageLimit { resets_at }));
            }
            News::Retry { message, .. } => {
                let message = shortened(&message);
                return Some(Event::Retrying(format!(
                    "A call to the model failed and is retried: {message}"
                )));
            }
            News::Failure { status } => self.status = status,
            News::Unknown => {}
        }
        None
    }

    pub fn take_status(&mut self) -> Option<i64> {
        self.status.take()
    }

    /// Why no prompt may be sent. `default` is the model that would run, if cogway's settings name none.
    pub fn objection(&self, default: Option<&str>) -> Option<TurnEnd> {
        if !self.loaded {
            let why =
                "OpenCode did not load cogway's plugin, so no budget could be kept. Is OPENCODE_PURE set?";
            return Some(TurnEnd::Failed(why.to_owned()));
        }
        let unchosen =
            default.filter(|model| model.starts_with(HOSTED) && default != self.users_model.as_deref())?;
        let message = format!(
            "OpenCode would send the work to `{unchosen}`, which you have not chosen. Set `model` in cogway's \
             settings or in OpenCode's, and log in to its provider."
        );
        Some(TurnEnd::Unavailable(Unavailable::LoggedOut { message }))
    }
}
