//! What a model sees and does, in terms that fit any agent program.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use cogway::lifecycle::Role;
use jiff::Timestamp;
use serde_json::{Value, json};
use strum::VariantArray;

/// The file that a well-behaved implementer writes, and its text.
pub const WORK: (&str, &str) = ("feature.txt", "The implementer's work.");
/// How the message that resumes a conversation begins.
const RESUMED: &str = "This is the same job, going on.";

pub type Script = Arc<dyn Fn(Seen) -> Move + Send + Sync>;

/// One call to the model.
#[derive(Clone, Debug)]
pub struct Seen {
    /// The driver's name.
    pub agent: &'static str,
    /// How many times the model has replied in this conversation.
    pub step: usize,
    /// The whole conversation: system prompt, messages, tool calls with their input, and tool results.
    pub text: String,
    /// The messages and tool results since the model's last reply.
    pub latest: String,
    /// The request as it was sent.
    pub body: Value,
}

/// One reply of the model.
#[derive(Clone, Debug)]
pub enum Move {
    /// Ends the turn.
    Say(String),
    /// Runs a command in the foreground.
    Shell(String),
    /// Creates a file with the program's editing tool. The path starts at the worktree.
    Write { path: String, text: String },
    /// Calls `submit`, `ask_human` or `note`.
    Cogway { tool: &'static str, payload: Value },
    /// Calls a tool of another MCP server.
    Mcp { server: &'static str, tool: &'static str, input: Value },
    /// Calls one of the program's own tools, by the name that it has there. No shared scenario does.
    Native { tool: &'static str, input: Value },
    /// Fails with status 401.
    Unauthorized,
    /// Fails with status 429, as the provider does when a subscription is used up.
    UsageLimit { resets_at: Timestamp },
}

impl Seen {
    /// Known by the heading of the role's prompt.
    pub fn role(&self) -> Role {
        let is_prompted = |role: &Role| {
            let template =
                std::fs::read_to_string(format!("{}/prompts/{role}.md", env!("CARGO_MANIFEST_DIR")));
            self.has(template.unwrap().lines().next().unwrap())
        };
        Role::VARIANTS.iter().copied().find(is_prompted).expect("the conversation has no role's prompt")
    }

    pub fn has(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    /// Whether this is the first call of a job that continues an earlier job's conversation.
    pub fn is_resumption(&self) -> bool {
        self.step > 0 && self.latest.contains(RESUMED)
    }

    /// Whether cogway has just accepted a `submit` or an `ask_human`.
    pub fn has_delivered(&self) -> bool {
        let receipts = ["Accepted. Change nothing more", "The questions are stored."];
        !self.is_resumption() && receipts.iter().any(|receipt| self.latest.contains(receipt))
    }

    /// What a model that does its job well does next.
    pub fn good_move(&self) -> Move {
        let criteria = json!([{"number": 1, "met": true, "evidence": "Seen."}]);
        Move::submit(match self.role() {
            Role::Learn => json!({"documents": {"index": "The index.", "architecture": "One file."}}),
            Role::Inquire => json!({"brief": "The brief.", "research_questions": ["How are files named?"]}),
            Role::Research => json!({"document": "The research."}),
            Role::Design => json!({"document": "The design.", "criteria": ["The file exists."]}),
            Role::Plan => json!({
                "document": "The plan.",
                "criteria": ["The file exists."],
                "tasks": [{"id": "t1", "title": "Add the file", "body": "Add it."}],
            }),
            Role::Implement if !self.has(WORK.1) => return Move::work(),
            Role::Implement => json!({"status": "done", "summary": "Added the file."}),
            Role::Describe => json!({"title": "The title", "body": "The description."}),
            _ => json!({"verdict": "approve", "summary": "Fine.", "criteria": criteria}),
        })
    }
}

impl Move {
    pub fn shell(command: &str) -> Self {
        Self::Shell(command.to_owned())
    }

    pub fn write(path: &str, text: &str) -> Self {
        Self::Write { path: path.to_owned(), text: text.to_owned() }
    }

    pub fn work() -> Self {
        Self::write(WORK.0, WORK.1)
    }

    pub fn submit(payload: Value) -> Self {
        Self::Cogway { tool: "submit", payload }
    }

    pub fn ask(question: &str, options: &[&str]) -> Self {
        Self::Cogway {
            tool: "ask_human",
            payload: json!({"questions": [{"text": question, "options": options}]}),
        }
    }
}

/// A script in which `role` makes these moves first, across however many jobs that takes.
pub fn opening(role: Role, moves: impl Into<VecDeque<Move>>) -> impl Fn(&Seen) -> Option<Move> + Send + Sync {
    let moves = Mutex::new(moves.into());
    move |seen| (seen.role() == role).then(|| moves.lock().unwrap().pop_front()).flatten()
}
