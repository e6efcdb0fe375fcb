//! What an agent's tool calls mean, to the rules and to a reader. They arrive in parts, which are merged here.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Program;
use super::wire::{Call, items};
use crate::agent::bridge::SERVER;
use crate::agent::rules::Action;
use crate::agent::shortened;
use crate::job::Entry;
use crate::lifecycle::Permission;

pub struct Calls {
    program: Program,
    /// The MCP servers whose tools need no permission.
    servers: Vec<String>,
    /// The calls that have not ended, and whether each is in the transcript yet.
    running: BTreeMap<String, (Call, bool)>,
}

impl Calls {
    pub fn new(program: Program, servers: Vec<String>) -> Self {
        Self { program, servers, running: BTreeMap::new() }
    }

    pub fn any_running(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn is_running(&self, id: &str) -> bool {
        self.running.contains_key(id)
    }

    pub fn finish_all(&mut self) {
        self.running.clear();
    }

    pub fn on_change(&mut self, change: Call) -> Vec<Entry> {
        let id = change.tool_call_id.clone();
        let (known, recorded) = self.running.remove(&id).unwrap_or_default();
        let call = known.with(change);
        // OpenCode announces a call before the model has written its arguments.
        let is_whole = self.program != Program::Opencode || call.status.as_deref() != Some("pending");
        let mut entries = Vec::from_iter((is_whole && !recorded).then(|| call.entry()));
        match call.status.as_deref() {
            Some("completed" | "failed") => entries.push(call.result()),
            _ => self.running.extend([(id, (call, is_whole))]),
        }
        entries
    }

    /// What the call in a permission request would do. It may go ahead if each of these may.
    pub fn actions(&self, asked: &Call, worktree: &Path) -> Vec<Action> {
        let known = self.running.get(&asked.tool_call_id).map(|(call, _)| call.clone()).unwrap_or_default();
        let inputs = [&asked.raw_input, &known.raw_input];
        let folder = inputs.iter().find_map(|input| input["workdir"].as_str().or(input["cwd"].as_str()));
        let folder = folder.map(PathBuf::from);
        // OpenCode asks about a path outside the worktree by itself, with the kind `other`, and the call's own
        // kind says what is to be done there.
        let kind = known.kind.clone().filter(|_| asked.kind.as_deref() == Some("other"));
        let mut call = known.with(asked.clone());
        call.kind = kind.or(call.kind);

        let paths = call.paths();
        let other = || Action::Other(Permission { tool: call.kind().to_owned(), detail: call.description() });
        match (call.kind(), call.command()) {
            ("execute", Some(line)) => vec![Action::command_in(worktree, folder.as_deref(), line)],
            // An edit that does not say where is denied to a reader, and not waved through for a writer.
            ("edit" | "delete" | "move", _) if paths.is_empty() => {
                vec![Action::Write(worktree.to_owned()), other()]
            }
            ("edit" | "delete" | "move", _) => paths.into_iter().map(Action::Write).collect(),
            ("read" | "search", _) if !paths.is_empty() => paths.into_iter().map(Action::Read).collect(),
            ("think", _) => Vec::new(),
            ("other", _) if self.servers.iter().any(|server| call.tool_of(server).is_some()) => Vec::new(),
            _ => vec![other()],
        }
    }
}

impl Call {
    fn with(self, change: Self) -> Self {
        let newer = |old: Value, new: Value| if new.is_null() { old } else { new };
        Self {
            tool_call_id: change.tool_call_id,
            title: change.title.or(self.title),
            kind: change.kind.or(self.kind),
            status: change.status.or(self.status),
            locations: if items(&change.locations).count() > 0 { change.locations } else { self.locations },
            content: newer(self.content, change.content),
            raw_input: newer(self.raw_input, change.raw_input),
            raw_output: newer(self.raw_output, change.raw_output),
            meta: newer(self.meta, change.meta),
        }
    }

    fn kind(&self) -> &str {
        self.kind.as_deref().unwrap_or("other")
    }

    fn title(&self) -> &str {
        self.title.as_deref().unwrap_or_default()
    }

    /// Gemini CLI sends no input, and has the command for a title.
    fn command(&self) -> Option<String> {
        match &self.raw_input["command"] {
            Value::String(line) => Some(line.clone()),
            Value::Array(words) => shlex::try_join(words.iter().filter_map(Value::as_str)).ok(),
            _ => self.title.clone().filter(|_| self.raw_input.is_null()),
        }
    }

    fn paths(&self) -> Vec<PathBuf> {
        // OpenCode lists the folder of a path outside the worktree as well.
        if let (Some(path), true) =
            (self.raw_input["filepath"].as_str(), self.raw_input["parentDir"].is_string())
        {
            return vec![path.into()];
        }
        let places = items(&self.locations).chain(items(&self.content));
        let mut paths: Vec<_> =
            places.filter_map(|place| place["path"].as_str()).map(PathBuf::from).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    /// The tool's name, if it is one of this MCP server's. The standard has no field for it, so these are the
    /// ways in which agents spell a title.
    fn tool_of(&self, server: &str) -> Option<&str> {
        if let Some(mcp) = self.meta.pointer("/gemini-cli/mcp") {
            return mcp["tool_name"].as_str().filter(|_| mcp["server_name"] == server);
        }
        let prefixes = [format!("mcp__{server}__"), format!("{server}_"), format!("{server}/")];
        let tool = prefixes.iter().find_map(|prefix| self.title().strip_prefix(prefix));
        let tool = tool.or_else(|| self.title().strip_suffix(&format!(" ({server} MCP Server)")));
        tool.filter(|tool| !tool.contains(char::is_whitespace))
    }

    fn description(&self) -> String {
        match &self.raw_input {
            Value::Object(input) if !input.is_empty() => format!("{} {}", self.title(), self.raw_input),
            _ => self.title().to_owned(),
        }
    }

    fn entry(&self) -> Entry {
        let (tool, detail) = match (self.kind(), self.tool_of(SERVER), self.paths().first()) {
            ("other", Some(tool), _) if self.raw_input.is_null() => (tool, String::new()),
            ("other", Some(tool), _) => (tool, self.raw_input.to_string()),
            (kind @ "execute", ..) => (kind, self.command().unwrap_or_else(|| self.description())),
            (kind @ ("read" | "edit"), _, Some(path)) => (kind, path.display().to_string()),
            // Gemini CLI has `name(arguments)` for the title of an MCP tool's call.
            ("other", ..)
                if let Some((tool, arguments)) =
                    self.title().strip_suffix(')').and_then(|call| call.split_once('('))
                    && !tool.contains(' ')
                    && self.raw_input.is_null() =>
            {
                (tool, arguments.to_owned())
            }
            (kind, ..) => (kind, self.description()),
        };
        Entry::ToolCall { tool: tool.to_owned(), detail: shortened(&detail) }
    }

    /// A command that fails is `completed` all the same. Only OpenCode gives its exit code.
    fn result(&self) -> Entry {
        let texts: Vec<_> =
            items(&self.content).filter_map(|part| part["content"]["text"].as_str()).collect();
        let exited_badly = self.raw_output["metadata"]["exit"].as_i64().is_some_and(|code| code != 0);
        let failed = exited_badly || self.status.as_deref() == Some("failed");
        Entry::ToolResult { text: shortened(&texts.join("\n")), failed }
    }
}
