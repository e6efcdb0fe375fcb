//! When a forecast is made, and which history it rests on.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::range::{self, Sample};
use super::record::{Shares, Spent, Stretch};
use super::tally::Tally;
use crate::api::{Basis, Forecast, Range, Ranges};
use crate::daemon::views::agent_name;
use crate::lifecycle::*;
use crate::store::Store;

/// Older features than these are left out, since models and code bases change.
const MOST_FEATURES: u32 = 40;

/// Past features that have something in common with the one at hand.
struct Peers {
    same_repository: bool,
    same_agent: bool,
    stretches: Vec<Stretch>,
}

/// The forecast that is to be committed with `events`, and the number of its plan. While the gate is open
/// it follows every change, and approving keeps the one that was shown.
pub fn due_forecast(
    store: &Store,
    feature: &Feature,
    tally: &Tally,
    events: &[Event],
) -> Option<(u32, Forecast)> {
    let passed_by = events.iter().rev().find_map(|event| match event.fact {
        Fact::GatePassed { gate: Gate::Plan, by } => Some(by),
        _ => None,
    });
    let at_the_gate = feature.inbox.iter().any(|item| item.need == Need::Gate { gate: Gate::Plan });
    let (plan, renew) = match passed_by {
        _ if at_the_gate => (tally.plans + 1, !events.is_empty()),
        Some(by) => (tally.plans, by == Decider::Machine),
        None => return None,
    };
    let make = || {
        let stands = !renew && store.forecast::<Forecast>(feature.id(), plan)?.is_some();
        (!stands).then(|| forecast(store, feature)).transpose()
    };
    Some((plan, or_go_without(feature, make())?))
}

/// What the feature's open plan gate shows.
pub fn shown_forecast(store: &Store, feature: &Feature, tally: &Tally) -> Option<Forecast> {
    or_go_without(feature, store.forecast(feature.id(), tally.plans + 1))
}

/// No feature is held up for want of a forecast.
fn or_go_without(feature: &Feature, forecast: Result<Option<Forecast>>) -> Option<Forecast> {
    forecast.inspect_err(|error| tracing::warn!(feature = %feature.id(), "No forecast: {error:#}")).ok()?
}

fn forecast(store: &Store, feature: &Feature) -> Result<Forecast> {
    let settings = &feature.settings;
    let agent = agent_name(&settings.agent_for(Role::Implement));
    let (history, tasks) = (history(store, &feature.origin.repo.git_dir, &agent)?, tasks_ahead(feature));
    let ranges = |roles: &[Role], part: &dyn Fn(&Stretch) -> Option<Shares>| Ranges {
        cost_usd: roles
            .iter()
            .all(|&role| reports_cost(&settings.agent_for(role)))
            .then(|| cost(&history, tasks, part))
            .flatten(),
        working_seconds: time(&history, tasks, part),
    };
    let roles = roles_ahead(feature);
    let whole = ranges(&roles, &|stretch| Some(stretch.whole));
    let of_role = |&role: &Role| (role, ranges(&[role], &|stretch| stretch.roles.get(&role).copied()));
    let budget_left_usd = settings.limits.budget_usd.saturating_sub(feature.jobs.spent());
    Ok(Forecast {
        tasks,
        roles: roles.iter().map(of_role).filter(|(_, ranges)| *ranges != Ranges::default()).collect(),
        reports_cost: roles.iter().all(|&role| reports_cost(&settings.agent_for(role))),
        budget_left_usd,
        may_pass_budget: whole.cost_usd.is_some_and(|cost| cost.high > budget_left_usd),
        side_by_side: settings.parallel_tasks > 1 && tasks > 1,
        whole,
    })
}

/// From the closest match to the widest. The model says more of a task's price than the repository does.
fn history(store: &Store, git_dir: &Path, agent: &str) -> Result<Vec<Peers>> {
    let peers = |(same_repository, same_agent): (bool, bool)| {
        let (git_dir, agent) = (same_repository.then_some(git_dir), same_agent.then_some(agent));
        Ok(Peers {
            same_repository,
            same_agent,
            stretches: store.latest_stretches(git_dir, agent, MOST_FEATURES)?,
        })
    };
    [(true, true), (false, true), (true, false), (false, false)].into_iter().map(peers).collect()
}

fn cost(history: &[Peers], tasks: u32, part: &dyn Fn(&Stretch) -> Option<Shares>) -> Option<Range<Usd>> {
    // Other agents' dollars say nothing of one that has never given a cost.
    let own = || {
        history.iter().filter(|peers| peers.same_agent).flat_map(|peers| &peers.stretches).filter_map(part)
    };
    let is_unpriced = |shares: Shares| shares.total().incomplete && shares.total().cost == Usd::ZERO;
    if own().next().is_some() && own().all(is_unpriced) {
        return None;
    }
    let Range { low, high, basis } = closest_range(history, tasks, |stretch| {
        let (shares, dollars) = (part(stretch)?, |spent: Spent| spent.known_cost().map(f64::from));
        let (on_tasks, once) = (dollars(shares.on_tasks)?, dollars(shares.once)?);
        Some(Sample { tasks: stretch.tasks, on_tasks, once, moments: stretch.dollars })
    })?;
    // Outwards to whole cents, once the error of the logarithms is gone.
    let cents = |dollars: f64| (dollars.min(Usd::MAX.into()) * 1e6).round() / 1e4;
    Some(Range {
        low: Usd::cents(cents(low).floor() as u64),
        high: Usd::cents(cents(high).ceil() as u64),
        basis,
    })
}

fn time(history: &[Peers], tasks: u32, part: &dyn Fn(&Stretch) -> Option<Shares>) -> Option<Range<u64>> {
    let Range { low, high, basis } = closest_range(history, tasks, |stretch| {
        let Shares { on_tasks, once, .. } = part(stretch)?;
        let (on_tasks, once) = (on_tasks.seconds(), once.seconds());
        Some(Sample { tasks: stretch.tasks, on_tasks, once, moments: stretch.seconds })
    })?;
    Some(Range { low: low.floor() as u64, high: high.ceil() as u64, basis })
}

fn closest_range(
    history: &[Peers],
    tasks: u32,
    sample: impl Fn(&Stretch) -> Option<Sample>,
) -> Option<Range<f64>> {
    history.iter().find_map(|&Peers { same_repository, same_agent, ref stretches }| {
        let samples: Vec<_> = stretches.iter().filter_map(&sample).collect();
        let (low, high) = range::bounds(&samples, tasks)?;
        let sizes = || samples.iter().map(|sample| sample.tasks);
        let (features, tasks, largest_plan) = (samples.len() as u32, sizes().sum(), sizes().max()?);
        Some(Range { low, high, basis: Basis { features, tasks, largest_plan, same_repository, same_agent } })
    })
}

fn tasks_ahead(feature: &Feature) -> u32 {
    // A refactoring's tasks join the graph only once they have passed the gate.
    let refactoring = feature.documents.refactor.as_ref().and_then(|refactor| refactor.plan.as_ref());
    let proposed = refactoring.map_or(0, |plan| {
        let groups: BTreeSet<_> = plan.tasks.iter().filter_map(|task| task.parent.as_ref()).collect();
        plan.tasks.len().saturating_sub(groups.len())
    });
    (feature.graph.total() - feature.graph.finished() + proposed) as u32
}

fn roles_ahead(feature: &Feature) -> Vec<Role> {
    let is_called = |role: &Role| match role {
        Role::ReviewTask => feature.settings.review == ReviewScope::Task,
        Role::Qa => feature.settings.qa_scope() != QaScope::Off,
        _ => true,
    };
    [Role::Implement, Role::ReviewTask, Role::Review, Role::Qa, Role::Describe]
        .into_iter()
        .filter(is_called)
        .collect()
}

fn reports_cost(agent: &Agent) -> bool {
    match agent.kind {
        AgentKind::Command => false,
        AgentKind::Codex | AgentKind::Gemini => agent.prices.is_some(),
        AgentKind::Claude | AgentKind::Opencode | AgentKind::Acp => true,
    }
}
