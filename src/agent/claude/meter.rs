//! What this process has spent. Claude Code states a cost only at the end of each of its turns.

use super::wire::{Stream, TurnResult};
use crate::agent::Effect;
use crate::lifecycle::{Usage, Usd};

pub struct Meter {
    usage: Usage,
    /// Whether a response has begun and not ended.
    streaming: bool,
    /// Whether some work will never be in any stated cost.
    missed: bool,
}

impl Meter {
    pub fn new() -> Self {
        Self { usage: Usage { complete: true, ..Usage::default() }, streaming: false, missed: false }
    }

    pub fn report(&self) -> Effect {
        Effect::Usage(self.usage)
    }

    pub fn on_stream(&mut self, event: &Stream) -> Option<Effect> {
        match event {
            Stream::MessageStart => self.streaming = true,
            Stream::MessageDelta { delta } => self.streaming = delta.stop_reason.is_none(),
            Stream::Unknown => return None,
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
}
