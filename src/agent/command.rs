//! Any program as an agent: the prompt goes in, and what comes out is the transcript.

use super::{Adapter, Effect, Launch, Turn};
use crate::job::Entry;

/// Its turn ends when its process exits, so it never reports `Effect::Ended`.
pub struct Command {
    turn: Turn,
}

impl Command {
    pub fn new(turn: Turn) -> Self {
        Self { turn }
    }
}

impl Adapter for Command {
    fn launch(&self) -> Launch {
        Launch { command: self.turn.agent.command.clone(), ..Launch::default() }
    }

    fn open(&mut self) -> Vec<Effect> {
        vec![Effect::Send(self.turn.message.clone()), Effect::CloseInput]
    }

    fn on_line(&mut self, line: &str) -> Vec<Effect> {
        vec![Effect::Record(Entry::Output { text: line.to_owned() })]
    }

    fn on_decision(&mut self, _request: u32, _decision: Result<(), String>) -> Vec<Effect> {
        Vec::new()
    }

    fn tell(&mut self, _text: &str) -> Option<Vec<Effect>> {
        None
    }

    fn interrupt(&mut self) -> Option<Vec<Effect>> {
        None
    }

    fn tool_running(&self) -> bool {
        false
    }
}
