//! What this job has used. Each program says it in its own way.

use super::Program;
use super::opencode::Step;
use super::wire::{self, Cost};
use crate::agent::Effect;
use crate::lifecycle::{Tokens, Usage, Usd};

pub struct Meter {
    program: Program,
    tokens: Tokens,
    /// The tokens of Gemini CLI's calls so far, which it divides into input and output when a prompt is over.
    undivided: u64,
    cost: Usd,
    /// What the conversation had cost before this job, if that is known.
    earlier_cost: Option<Usd>,
    /// Whether some work will never be in any figure.
    missed: bool,
}

impl Meter {
    pub fn new(program: Program, resumed: bool) -> Self {
        let tokens = Tokens { complete: true, ..Tokens::default() };
        let earlier_cost = (!resumed).then_some(Usd::ZERO);
        Self { program, tokens, undivided: 0, cost: Usd::ZERO, earlier_cost, missed: false }
    }

    /// A cost of nothing is what an agent says of a model whose price it does not know.
    pub fn report(&self) -> Effect {
        let input = self.tokens.input.saturating_add(self.undivided);
        // At the lowest price, since a figure that is below an earlier one is not taken.
        let cached_input = self.tokens.cached_input.saturating_add(self.undivided);
        let complete = self.tokens.complete && !self.missed;
        if self.cost == Usd::ZERO {
            return Effect::Tokens(Tokens { input, cached_input, complete, ..self.tokens });
        }
        Effect::Usage(Usage {
            cost: self.cost,
            complete,
            input_tokens: input,
            output_tokens: self.tokens.output,
        })
    }

    /// The model has done something since the last figure.
    pub fn on_work(&mut self) -> Option<Effect> {
        std::mem::take(&mut self.tokens.complete).then(|| self.report())
    }

    /// One call of OpenCode's to the model. The protocol's figures come too late for a budget, and count the
    /// tokens of the last call only.
    pub fn on_step(&mut self, step: &Step) -> Effect {
        self.add(step.input, step.cached_input, step.output);
        self.cost += Usd::try_from(step.cost).unwrap_or_default();
        self.report()
    }

    pub fn on_earlier_cost(&mut self, cost: Option<Cost>) {
        self.earlier_cost = dollars(cost).or(self.earlier_cost);
    }

    pub fn on_usage_update(&mut self, used: u64, cost: Option<Cost>) -> Effect {
        match (self.program, dollars(cost)) {
            (Program::Gemini, _) => {
                self.undivided = self.undivided.saturating_add(used);
                self.tokens.complete = false;
            }
            (Program::Other, Some(total)) => {
                // With no earlier figure to take off, the first is all put down to earlier jobs.
                self.missed |= self.earlier_cost.is_none();
                self.cost = total.saturating_sub(*self.earlier_cost.get_or_insert(total));
            }
            (Program::Opencode | Program::Other, _) => {}
        }
        self.report()
    }

    /// `finished` is false if a call to the model may have been broken off.
    pub fn on_prompt_over(&mut self, usage: Option<wire::Usage>, finished: bool) -> Effect {
        match usage.filter(|_| self.program != Program::Opencode) {
            Some(usage) => self.add_prompt(&usage),
            None => {
                let counted = finished && (self.program == Program::Opencode || self.cost > Usd::ZERO);
                self.missed |= !self.tokens.complete && !counted;
            }
        }
        self.tokens.complete = true;
        self.report()
    }

    /// Agents differ in what their `input` and `output` take in, and the total tells.
    fn add_prompt(&mut self, usage: &wire::Usage) {
        let [read, written, thought] =
            [usage.cached_read_tokens, usage.cached_write_tokens, usage.thought_tokens]
                .map(Option::unwrap_or_default);
        let cached = read.saturating_add(written);
        let beside =
            usage.total_tokens.saturating_sub(usage.input_tokens).saturating_sub(usage.output_tokens);
        let input = usage.input_tokens.saturating_add(if beside >= cached { cached } else { 0 });
        self.add(input, read, usage.output_tokens.saturating_add(thought));
        self.undivided = 0;
    }

    fn add(&mut self, input: u64, cached_input: u64, output: u64) {
        self.tokens.input = self.tokens.input.saturating_add(input);
        self.tokens.cached_input = self.tokens.cached_input.saturating_add(cached_input);
        self.tokens.output = self.tokens.output.saturating_add(output);
    }
}

fn dollars(cost: Option<Cost>) -> Option<Usd> {
    Usd::try_from(cost.filter(|cost| cost.currency == "USD")?.amount).ok()
}
