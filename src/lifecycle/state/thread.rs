//! The conversation of the step in hand, which may span many jobs.

use super::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thread {
    pub conversation: Option<Conversation>,
    /// What the next turn must be told. They stay until a turn has run to its end, so a job that is
    /// lost cannot take an answer with it.
    pub cues: Vec<Cue>,
    pub notes: Vector<String>,
    pub granted: Vec<Permission>,
    pub reminded: bool,
    /// Rounds of questions that were answered without a person.
    pub assumed_rounds: u32,
}

/// One member of a panel. Each has a conversation of its own, since they run side by side.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Seat {
    pub thread: Thread,
    pub verdict: Option<Arc<payload::Review>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversation {
    pub agent: String,
    pub role: Role,
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Cue {
    Answers {
        answers: Vec<Answer>,
    },
    /// A person's reply at a gate.
    Reply {
        text: String,
    },
    Permitted {
        permission: Permission,
    },
    Denied {
        permission: Permission,
        reason: String,
    },
    /// The last turn was cut short.
    Interrupted,
    /// The last turn ended without a result.
    Reminder,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub role: Role,
    pub question: String,
    /// What the question came with, which an answer often leans on.
    pub context: Option<String>,
    pub answer: String,
    /// The recommended option was taken, and no person has seen it.
    pub assumed: bool,
}

/// A conversation that has broken this many jobs in a row is taken to be the cause.
pub(crate) const FAULTS_BEFORE_FRESH_START: usize = 2;

impl Feature {
    /// The conversation of a member of the panel, or else of the step in hand.
    pub fn thread_of(&self, concern: Option<Concern>) -> Thread {
        match concern {
            Some(concern) => self.seats.get(&concern).map(|seat| seat.thread.clone()).unwrap_or_default(),
            None => self.thread.clone(),
        }
    }

    /// The conversation in which an implementer that keeps its context takes up a new turn or task.
    pub fn continued_by(&self, agent: &Agent, role: Role) -> Option<&str> {
        let wanted = role.writes() && agent.context == ContextMode::Continue;
        let conversation =
            self.implementer.as_ref().filter(|conversation| conversation.agent == agent.name)?;
        (wanted && self.faults.len() < FAULTS_BEFORE_FRESH_START).then_some(&conversation.id)
    }
}

impl Thread {
    /// The id to resume, if the conversation so far was this agent's, in this role.
    pub fn resumable_by(&self, agent: &Agent, role: Role) -> Option<&str> {
        let conversation = self.conversation.as_ref()?;
        (conversation.agent == agent.name && conversation.role == role).then_some(&conversation.id)
    }

    pub(super) fn cue(&mut self, cue: Cue) {
        self.reminded |= cue == Cue::Reminder;
        if !self.cues.contains(&cue) {
            self.cues.push(cue);
        }
    }

    /// Forgets the conversation, and keeps what its successor needs.
    pub(super) fn start_afresh(&mut self) {
        self.conversation = None;
        self.reminded = false;
    }
}
