//! What this job has used: tokens, the context window, and a subscription's quota.

use jiff::Timestamp;
use serde::Deserialize;

use crate::agent::Effect;
use crate::lifecycle::{Quota, Tokens};

#[derive(Default)]
pub struct Meter {
    /// Codex counts a thread's tokens across jobs. This much was counted before this one.
    before: Option<Count>,
    total: Count,
    /// Whether the model has done something since Codex last counted.
    uncounted: bool,
    limits: Limits,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenUsage {
    total: Count,
    /// Of the latest call to the model, which held the whole context.
    last: Count,
    model_context_window: Option<u64>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Count {
    total_tokens: u64,
    input_tokens: u64,
    cached_input_tokens: u64,
    output_tokens: u64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    primary: Option<Window>,
    secondary: Option<Window>,
    rate_limit_reached_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Window {
    used_percent: f64,
    resets_at: Option<i64>,
}

impl Meter {
    pub fn report(&self, complete: bool) -> Effect {
        let Count { input_tokens: input, cached_input_tokens: cached_input, output_tokens: output, .. } =
            self.total.less(self.before.unwrap_or_default());
        Effect::Tokens(Tokens { input, cached_input, output, complete })
    }

    /// The count is never called complete before this, since a call to the model may be under way unseen.
    pub fn close(&self) -> Effect {
        self.report(!self.uncounted)
    }

    pub fn on_work(&mut self) -> Option<Effect> {
        (!std::mem::replace(&mut self.uncounted, true)).then(|| self.report(false))
    }

    /// Codex repeats a thread's last count when it is resumed.
    pub fn on_earlier_usage(&mut self, usage: TokenUsage) {
        self.before.get_or_insert(usage.total);
    }

    pub fn on_usage(&mut self, usage: TokenUsage) -> Vec<Effect> {
        self.before.get_or_insert(usage.total.less(usage.last));
        self.total = usage.total;
        self.uncounted = false;
        let used = usage.last.total_tokens;
        let context = usage.model_context_window.map(|window| Effect::Context { used, window });
        [self.report(false)].into_iter().chain(context).collect()
    }

    pub fn on_limits(&mut self, limits: Limits) -> Option<Effect> {
        self.limits = limits;
        self.limits.fullest().map(Effect::Quota)
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }
}

impl Limits {
    /// When no window is full any more.
    pub fn lifted_at(&self) -> Option<Timestamp> {
        self.fullest().filter(|quota| quota.used_percent == 100)?.resets_at
    }

    pub fn credits_are_spent(&self) -> bool {
        self.rate_limit_reached_type.as_ref().is_some_and(|kind| kind.ends_with("credits_depleted"))
    }

    fn fullest(&self) -> Option<Quota> {
        let quotas = self.primary.iter().chain(&self.secondary).map(|window| Quota {
            used_percent: window.used_percent.min(100.0) as u8,
            resets_at: window.resets_at.and_then(|seconds| Timestamp::from_second(seconds).ok()),
        });
        quotas.max_by_key(|quota| (quota.used_percent, quota.resets_at))
    }
}

impl Count {
    fn less(self, other: Self) -> Self {
        Self {
            total_tokens: self.total_tokens.saturating_sub(other.total_tokens),
            input_tokens: self.input_tokens.saturating_sub(other.input_tokens),
            cached_input_tokens: self.cached_input_tokens.saturating_sub(other.cached_input_tokens),
            output_tokens: self.output_tokens.saturating_sub(other.output_tokens),
        }
    }
}
