//! What a plan is likely to take, and how that is put to a person.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::api::text;
use crate::lifecycle::{Role, Usd};

/// For all that follows the plan gate, up to publishing. It is stored, so new fields need defaults.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    pub tasks: u32,
    #[serde(flatten)]
    pub whole: Ranges,
    pub roles: BTreeMap<Role, Ranges>,
    /// False if an agent that would do the work gives no cost.
    pub reports_cost: bool,
    pub budget_left_usd: Usd,
    /// Whether the top of the range is past what is left.
    pub may_pass_budget: bool,
    /// Whether tasks may run at once, and so end sooner than their working time.
    pub side_by_side: bool,
}

/// Each is `None` where there is too little history.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranges {
    pub cost_usd: Option<Range<Usd>>,
    pub working_seconds: Option<Range<u64>>,
}

/// 8 in 10 plans should fall within it, one below and one above.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range<T> {
    pub low: T,
    pub high: T,
    pub basis: Basis,
}

/// The history that a range rests on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    pub features: u32,
    pub tasks: u32,
    /// The most tasks that one of those features had.
    pub largest_plan: u32,
    pub same_repository: bool,
    /// Whether the implementer's agent and model were this feature's.
    pub same_agent: bool,
}

impl Forecast {
    /// The fewest published features that give a range.
    pub const FEWEST_FEATURES: usize = 3;

    /// The ranges, and any warning, each on a line.
    pub fn brief(&self) -> String {
        [self.headline()].into_iter().chain(self.warning()).collect::<Vec<_>>().join("\n")
    }

    /// A gate's document with the forecast on top, where a long plan cannot hide it.
    pub fn above(&self, document: &str) -> String {
        let parts = [Some(self.headline()), self.warning(), Some(self.explanation())];
        format!("{}\n\n---\n\n{document}", parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n"))
    }

    fn headline(&self) -> String {
        let Some(time) = &self.whole.working_seconds else {
            return "Forecast: there is too little history.".to_owned();
        };
        let cost =
            self.whole.cost_usd.map_or("cost unknown".to_owned(), |cost| cost.spelled(|it| it.to_string()));
        format!("Forecast: {cost}, and {} of work.", time.spelled(spell_seconds))
    }

    fn warning(&self) -> Option<String> {
        let (cost, left) = (self.whole.cost_usd.filter(|_| self.may_pass_budget)?, self.budget_left_usd);
        let how = if cost.low > left { "will probably" } else { "may" };
        Some(format!("Warning: this {how} cost more than the {left} left of the feature's budget."))
    }

    fn explanation(&self) -> String {
        let Some(Range { basis, .. }) = self.whole.working_seconds else {
            return format!("It takes the finished tasks of {} published features.", Self::FEWEST_FEATURES);
        };
        let cost = match self.whole.cost_usd {
            Some(cost) => {
                (cost.basis != basis).then(|| format!("The cost is from {}.", cost.basis.spelled()))
            }
            None if self.reports_cost => Some("Too few of them have a known cost.".to_owned()),
            None => Some("An agent of this feature reports no cost.".to_owned()),
        };
        let sentences = [
            Some(format!(
                "8 in 10 plans like this should fall within each range. It covers {}, the final review and the \
                 description, and no waiting for you. From {}.",
                counted(self.tasks, "task"),
                basis.spelled()
            )),
            cost,
            (self.tasks > basis.largest_plan.saturating_mul(2)).then(|| {
                format!(
                    "None of them had more than {}, so trust it less.",
                    counted(basis.largest_plan, "task")
                )
            }),
            self.side_by_side.then(|| "Tasks that run side by side will end sooner.".to_owned()),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

impl<T: Copy> Range<T> {
    fn spelled(&self, spell: impl Fn(T) -> String) -> String {
        let (low, high) = (spell(self.low), spell(self.high));
        if low == high { format!("about {low}") } else { format!("{low} to {high}") }
    }
}

impl Basis {
    fn spelled(&self) -> String {
        let place = if self.same_repository { "this repository" } else { "all your repositories" };
        let agent = if self.same_agent { "this agent and model" } else { "any agent" };
        format!("{} finished tasks of {} features in {place}, with {agent}", self.tasks, self.features)
    }
}

/// Working time, which adds up past a day without being one.
pub fn spell_seconds(seconds: u64) -> String {
    match u32::try_from(seconds) {
        Ok(seconds @ 0..86_400) => text::span(jiff::SignedDuration::from_secs(seconds.into())),
        _ => format!("{}h", seconds / 3600),
    }
}

fn counted(count: u32, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
