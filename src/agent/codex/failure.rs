//! What Codex's errors mean. Their kinds decide, and their texts are only passed on.

use serde_json::Value;

use super::meter::Limits;
use super::wire::{CallError, TurnError, TurnState};
use crate::agent::{TurnEnd, shortened};
use crate::lifecycle::Unavailable;

const INVALID_REQUEST: i64 = -32600;

pub fn turn_end(turn: TurnState, limits: &Limits) -> TurnEnd {
    match (turn.status.as_str(), turn.error) {
        ("completed", _) => TurnEnd::Completed,
        ("interrupted", _) => TurnEnd::Interrupted,
        (_, Some(error)) => failure(&error, limits),
        (status, None) => TurnEnd::Failed(format!("Codex stopped early ({status}).")),
    }
}

/// A thread that another process has open is refused with the same code, and is not lost.
pub fn thread_is_unknown(error: &CallError) -> bool {
    error.code == INVALID_REQUEST && !error.message.contains("active writer")
}

fn failure(error: &TurnError, limits: &Limits) -> TurnEnd {
    let message = shortened(&error.message);
    let (kind, status) = match &error.info {
        Value::Object(info) => info
            .iter()
            .next()
            .map_or(("", None), |(kind, details)| (kind.as_str(), details["httpStatusCode"].as_u64())),
        info => (info.as_str().unwrap_or_default(), None),
    };
    TurnEnd::Unavailable(match (kind, status) {
        ("unauthorized", _) | (_, Some(401)) => Unavailable::LoggedOut { message },
        ("usageLimitExceeded", _) if limits.credits_are_spent() => Unavailable::Billing { message },
        ("usageLimitExceeded" | "rateLimitExceeded", _) | (_, Some(429)) => {
            Unavailable::UsageLimit { resets_at: limits.lifted_at() }
        }
        ("apiKeySpendLimitExceeded" | "projectSpendLimitExceeded" | "organizationSpendLimitExceeded", _)
        | (_, Some(402)) => Unavailable::Billing { message },
        ("serverOverloaded" | "internalServerError" | "flexUnavailable", _)
        | (_, Some(500..))
        | (
            "httpConnectionFailed"
            | "responseStreamConnectionFailed"
            | "responseStreamDisconnected"
            | "responseTooManyFailedAttempts",
            None,
        ) => Unavailable::Outage { message },
        _ => return TurnEnd::Failed(format!("Codex failed: {message}")),
    })
}
