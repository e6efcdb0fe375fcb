//! Looking at open pull requests, less and less often while nothing happens to them.
//!
//! A look changes nothing outside, so it is no job: only what it finds is stored.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use tokio::sync::broadcast::error::RecvError;
use tokio::time::{Instant, sleep_until};

use super::core::Handle;
use super::specs;
use crate::api::{FeatureSummary, Update};
use crate::config::UserSettings;
use crate::forge::{Forge, Throttled};
use crate::git::Repository;
use crate::lifecycle::{CiState, FeatureId, Input, Refusal};

const SHORTEST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_mins(15);
const LONGEST_PAUSE_DURING_CI: Duration = Duration::from_mins(2);
/// Between any two looks, which bounds what all pull requests together take of a forge's quota.
const GAP: Duration = Duration::from_secs(5);

#[derive(Default)]
struct Rota {
    turns: BTreeMap<FeatureId, Turn>,
    not_before: Option<Instant>,
}

struct Turn {
    due: Instant,
    pause: Duration,
    /// When the feature was last pushed. Things happen soon after a push.
    published_at: Option<Timestamp>,
    ci_running: bool,
}

pub async fn follow_for_ever(handle: Handle) -> Result<(), Refusal> {
    let mut rota = Rota::default();
    loop {
        let (overview, mut updates) =
            handle.ask(|core| Ok((core.overview_with(0)?.0, core.board.subscribe()))).await?;
        rota.turns.retain(|&id, _| overview.features.iter().any(|feature| feature.id == id));
        overview.features.iter().for_each(|feature| rota.note(feature, Instant::now()));
        loop {
            let next = rota.next();
            tokio::select! {
                update = updates.recv() => match update {
                    Ok(Update::Feature(feature)) => {
                        rota.note(&feature, Instant::now());
                        if feature.is_over() {
                            show_trouble(&handle, feature.id, None);
                        }
                    }
                    Ok(_) => {}
                    Err(RecvError::Lagged(_)) => break,
                    Err(RecvError::Closed) => return Ok(()),
                },
                Some(feature) = async { let (at, feature) = next?; sleep_until(at).await; Some(feature) } => {
                    let looked = look(&handle, feature).await;
                    rota.looked(feature, &looked, Instant::now());
                }
            }
        }
    }
}

/// Tells the machine how the pull request stands, and says whether that was news.
pub async fn look(handle: &Handle, id: FeatureId) -> Result<bool> {
    let (feature, home, env) = handle
        .ask(move |core| Ok((core.ledger.feature(id)?.feature, core.home.clone(), core.env.clone())))
        .await?;
    let Some((number, route)) = feature.pull_number().zip(specs::route(&feature)) else {
        let hint = "Only a feature that is published on a forge has comments and CI.";
        return Err(Refusal::new(format!("Feature {id} has no pull request.")).hint(hint).into());
    };
    let known = feature.following.state.as_deref();
    let seen = async {
        let user = UserSettings::load(&home)?;
        let env = user.job_environment(&env);
        let repository = Repository::open(&feature.origin.repo, &env);
        let forge = Forge::of(&repository, &route.base_remote, &route.push_remote, &user, &env).await?;
        forge.context("its remote is no longer a known forge")?.observe(number, known).await
    }
    .await;
    let trouble =
        seen.as_ref().err().map(|error| format!("Cannot follow the pull request of feature {id}: {error:#}"));
    show_trouble(handle, id, trouble);
    let state = seen?;
    let is_news = known != Some(&state);
    handle.ask(move |core| core.decide(id, Input::PullSeen(Arc::new(state)))).await?;
    Ok(is_news)
}

fn show_trouble(handle: &Handle, id: FeatureId, trouble: Option<String>) {
    handle.tell(move |core| {
        let is_followed = core.ledger.summaries.get(&id).is_some_and(|feature| !feature.is_over());
        let before = match trouble.clone().filter(|_| is_followed) {
            Some(trouble) => core.unreachable.insert(id, trouble),
            None => core.unreachable.remove(&id),
        };
        core.stirred |= before != trouble;
    });
}

impl Rota {
    fn note(&mut self, feature: &FeatureSummary, now: Instant) {
        if feature.pull_request.is_none() || feature.is_over() {
            self.turns.remove(&feature.id);
            return;
        }
        let ci_running = feature.pull.as_ref().is_some_and(|pull| pull.ci == Some(CiState::Pending));
        match self.turns.get_mut(&feature.id).filter(|turn| turn.published_at == feature.published_at) {
            Some(turn) => turn.ci_running = ci_running,
            None => {
                let (due, published_at) = (now + SHORTEST_PAUSE, feature.published_at);
                self.turns.insert(feature.id, Turn { due, pause: SHORTEST_PAUSE, published_at, ci_running });
            }
        }
    }

    fn next(&self) -> Option<(Instant, FeatureId)> {
        let (due, feature) = self.turns.iter().map(|(&feature, turn)| (turn.due, feature)).min()?;
        Some((due.max(self.not_before.unwrap_or(due)), feature))
    }

    fn looked(&mut self, feature: FeatureId, looked: &Result<bool>, now: Instant) {
        let throttled = looked.as_ref().err().and_then(|error| error.downcast_ref::<Throttled>());
        self.not_before = Some(now + throttled.map_or(GAP, Throttled::rest));
        if let Some(turn) = self.turns.get_mut(&feature) {
            let longest = if turn.ci_running { LONGEST_PAUSE_DURING_CI } else { LONGEST_PAUSE };
            turn.pause =
                if matches!(looked, Ok(true)) { SHORTEST_PAUSE * 2 } else { (turn.pause * 2).min(longest) };
            turn.due = now + turn.pause;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many looks fall in each of the first two hours, when every look ends as `result` says.
    fn looks_by_hour(pulls: u32, result: impl Fn() -> Result<bool>) -> [u32; 2] {
        let start = Instant::now();
        let turn = || Turn { due: start, pause: SHORTEST_PAUSE, published_at: None, ci_running: false };
        let mut rota =
            Rota { turns: (0..pulls).map(|id| (FeatureId(id), turn())).collect(), not_before: None };
        let mut looks = [0; 2];
        while let Some((at, feature)) = rota.next()
            && let Some(count) = looks.get_mut((at - start).as_secs() as usize / 3600)
        {
            *count += 1;
            rota.looked(feature, &result(), at);
        }
        looks
    }

    #[test]
    fn twenty_quiet_pull_requests_settle_at_four_looks_an_hour_each() {
        let [first, second] = looks_by_hour(20, || Ok(false));
        assert!(first < 220, "{first}");
        assert_eq!(second, 80);
    }

    #[test]
    fn no_number_of_busy_pull_requests_passes_the_common_bound() {
        assert_eq!(looks_by_hour(200, || Ok(true)), [720, 720]);
    }

    #[test]
    fn a_forge_that_throttles_is_left_alone() {
        assert_eq!(looks_by_hour(20, || Err(Throttled { until: None }.into())), [30, 30]);
    }
}
