//! What waits for a person, and the ways in which they can reply.

mod editing;
mod reply;
mod stuck;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::payload::Question;
use super::*;
pub use editing::Editable;
pub use reply::*;
pub use stuck::*;

/// The open items of one machine. `N` is what that machine can need.
#[derive(Clone, Debug, PartialEq)]
pub struct Inbox<N = Need> {
    open: BTreeMap<ItemNumber, Item<N>>,
    ever_opened: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item<N = Need> {
    pub number: ItemNumber,
    pub opened_at: Timestamp,
    pub need: N,
    /// The lane that it holds up.
    pub lane: Option<LaneId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Need {
    Questions {
        role: Role,
        concern: Option<Concern>,
        questions: Vec<Question>,
    },
    /// The offer to skip research and planning.
    Shortcut,
    Gate {
        gate: Gate,
    },
    Permission {
        permission: Permission,
        asker: Asker,
    },
    Stuck {
        cause: Cause,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Asker {
    Job {
        job: JobId,
        request: u32,
    },
    /// cogway itself, before it runs a check that an agent proposed.
    Check {
        task: TaskId,
    },
}

impl Need {
    pub fn cause(&self) -> Option<&Cause> {
        match self {
            Self::Stuck { cause } => Some(cause),
            _ => None,
        }
    }

    pub fn asker(&self) -> Option<&Asker> {
        match self {
            Self::Permission { asker, .. } => Some(asker),
            _ => None,
        }
    }
}

impl Question {
    pub fn shortcut() -> Self {
        Self {
            text: "This looks small. Skip research and planning?".to_owned(),
            context: Some("It would be one task, with the same checks and review.".to_owned()),
            options: vec!["Go straight to implementing".to_owned(), "Research and plan first".to_owned()],
        }
    }

    pub fn recommended(&self) -> String {
        self.options.first().cloned().unwrap_or_default()
    }
}

impl<N> Default for Inbox<N> {
    fn default() -> Self {
        Self { open: BTreeMap::new(), ever_opened: 0 }
    }
}

impl<N> Inbox<N> {
    pub fn iter(&self) -> impl Iterator<Item = &Item<N>> {
        self.open.values()
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn get(&self, number: ItemNumber) -> Result<&Item<N>, Refusal> {
        self.open.get(&number).ok_or_else(|| {
            Refusal::new("That item was already answered, or no longer needs an answer.")
                .hint("Run `cogway inbox` to see what is open.")
        })
    }

    pub(super) fn next_number(&self) -> ItemNumber {
        ItemNumber(self.ever_opened + 1)
    }

    pub(super) fn open(&mut self, number: ItemNumber, need: N, lane: Option<LaneId>, opened_at: Timestamp) {
        self.ever_opened = number.0;
        self.open.insert(number, Item { number, opened_at, need, lane });
    }

    pub(super) fn close(&mut self, number: ItemNumber) {
        self.open.remove(&number);
    }
}
