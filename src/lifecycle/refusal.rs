//! The error that people read.

use serde::{Deserialize, Serialize};

/// Why something was not done, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub message: String,
    pub hint: Option<String>,
}

impl Refusal {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl From<anyhow::Error> for Refusal {
    /// Keeps the whole chain of causes, and the hint of a refusal anywhere in it.
    fn from(error: anyhow::Error) -> Self {
        let hint = error.downcast_ref::<Self>().and_then(|refusal| refusal.hint.clone());
        Self { message: format!("{error:#}"), hint }
    }
}
