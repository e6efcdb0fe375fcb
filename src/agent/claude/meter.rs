//! What this process has spent. Claude Code states an exact cost only at the end of each of its turns.
//!
//! A turn can last an hour and then be killed, so the meter also asks for the running total after each
//! response. `get_usage` would give it as a number, but also asks the provider for a subscription's quota.

use serde_json::json;

use super::wire::{self, Response, Stream, TurnResult};
use crate::agent::Effect;
use crate::lifecycle::{Usage, Usd};

const FIRST_QUERY: &str = "cost-at-start";
const QUERY: &str = "cost";
/// Totals are rounded to the cent at worst, so the difference of two is off by no more than this.
const ROUNDING: Usd = Usd::cents(1);

pub struct Meter {
    /// The sum of what turns have stated.
    usage: Usage,
    /// What earlier processes spent on this conversation, which every running total takes in.
    total_at_start: Option<Usd>,
    /// The least that this process has spent, by the latest running total.
    floor: Usd,
    /// Whether a response has begun and not ended.
    streaming: bool,
    /// Whether some work will never be in any stated cost.
    missed: bool,
}

impl Meter {
    pub fn new() -> Self {
        let usage = Usage { complete: true, ..Usage::default() };
        Self { usage, total_at_start: None, floor: Usd::ZERO, streaming: false, missed: false }
    }

    pub fn open(&self) -> [Effect; 2] {
        [query(FIRST_QUERY), self.report()]
    }

    /// Asks for the running total.
    pub fn poll(&self) -> Effect {
        query(QUERY)
    }

    pub fn on_response(&mut self, response: &Response) -> Option<Effect> {
        let total = total_in(response.response["text"].as_str()?)?;
        if response.request_id == FIRST_QUERY {
            self.total_at_start = Some(total);
            return None;
        }
        let floor = total.saturating_sub(self.total_at_start? + ROUNDING);
        (floor > self.floor.max(self.usage.cost)).then(|| {
            self.floor = floor;
            self.usage.complete = false;
            self.report()
        })
    }

    pub fn on_stream(&mut self, event: &Stream) -> Option<Effect> {
        match event {
            Stream::MessageStart => self.streaming = true,
            Stream::MessageDelta { delta } => self.streaming = delta.stop_reason.is_none(),
            Stream::MessageStop | Stream::Unknown => return None,
        }
        self.on_work()
    }

    /// The model has done something since the last stated cost.
    pub fn on_work(&mut self) -> Option<Effect> {
        std::mem::take(&mut self.usage.complete).then(|| self.report())
    }

    pub fn on_result(&mut self, result: &TurnResult, subagent_running: bool) -> Effect {
        let Some(models) = &result.model_usage_since_last_result else {
            return self.report();
        };
        for model in models.values() {
            match model.cost_usd.map(Usd::try_from) {
                Some(Ok(cost)) => self.usage.cost += cost,
                _ => self.missed = true,
            }
            self.usage.input_tokens +=
                model.input_tokens + model.cache_read_input_tokens + model.cache_creation_input_tokens;
            self.usage.output_tokens += model.output_tokens;
        }
        // The size of a response comes at its end, so one that was broken off is priced too low.
        self.missed |= std::mem::take(&mut self.streaming);
        self.usage.complete = !self.missed && !subagent_running;
        self.report()
    }

    fn report(&self) -> Effect {
        Effect::Usage(Usage { cost: self.usage.cost.max(self.floor), ..self.usage })
    }
}

fn query(id: &str) -> Effect {
    wire::request(id, json!({"subtype": "get_session_cost"}))
}

/// Reads a summary that begins like `Estimated cost:  $0.0120`.
fn total_in(summary: &str) -> Option<Usd> {
    summary.lines().next()?.split_once("cost:")?.1.split_whitespace().next()?.parse().ok()
}
