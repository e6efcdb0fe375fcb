//! Keeping Linear up to date with the features that were started from its issues.
//!
//! No work waits for it, so it is no job. A pass compares the feature as it is now with what was last
//! written, so a pass that is missed or fails is made up for by the next.

mod rota;
mod shelf;

use std::time::Duration;

use anyhow::Result;
use tokio::sync::broadcast::error::RecvError;
use tokio::time::{Instant, sleep_until};

use self::rota::{Outcome, Rota};
use self::shelf::{Shelf, Subject};
use super::core::Handle;
use crate::api::Update;
use crate::config::UserSettings;
use crate::lifecycle::{FeatureId, Refusal};
use crate::tracker::linear::{Linear, Mirror, Picture, Rejected, Throttled, Workflows};

const LAST_PASS_PATIENCE: Duration = Duration::from_secs(30);
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

struct Mirrors {
    handle: Handle,
    rota: Rota<Picture>,
    workflows: Workflows,
}

pub async fn mirror_for_ever(handle: Handle) -> Result<(), Refusal> {
    let mut mirrors =
        Mirrors { handle: handle.clone(), rota: Rota::default(), workflows: Workflows::default() };
    loop {
        let (behind, mut updates) =
            handle.ask(|core| Ok((core.mirrors_behind()?, core.board.subscribe()))).await?;
        behind.into_iter().for_each(|feature| mirrors.rota.changed(feature, Instant::now()));
        loop {
            let next = mirrors.rota.next();
            tokio::select! {
                update = updates.recv() => match update {
                    Ok(Update::Feature(feature)) => mirrors.rota.noticed(feature.id, feature.version, Instant::now()),
                    Ok(_) => {}
                    Err(RecvError::Lagged(_)) => break,
                    Err(RecvError::Closed) => return Ok(()),
                },
                Some(feature) = async { let (at, feature) = next?; sleep_until(at).await; Some(feature) } => {
                    mirrors.take_turn(feature).await;
                }
            }
        }
    }
}

/// Until a cancelled feature's last pass, Linear shows its tasks as done, and a new feature would leave them
/// out. So this waits for such passes, and gives the features for which it has waited in vain.
pub async fn await_last_passes(handle: &Handle, key: &str) -> Result<Vec<FeatureId>, Refusal> {
    let deadline = Instant::now() + LAST_PASS_PATIENCE;
    loop {
        let key = key.to_owned();
        let behind = handle.ask(move |core| core.ended_but_unmirrored(&key)).await?;
        if behind.is_empty() || Instant::now() >= deadline {
            return Ok(behind);
        }
        tokio::time::sleep(BETWEEN_LOOKS).await;
    }
}

impl Mirrors {
    async fn take_turn(&mut self, id: FeatureId) {
        let subject = match self.handle.ask(move |core| core.mirror_subject(id)).await {
            Ok(Some(subject)) => subject,
            Ok(None) => return self.rota.ignore(id),
            Err(error) => return self.conclude(id, Err(error.into()), None),
        };
        let picture = Picture::of(&subject.feature, &subject.summary, &subject.asks);
        if !self.rota.postpone_if_rejected(id, &picture, Instant::now()) {
            let passed = self.pass(&subject, &picture).await;
            self.conclude(id, passed, Some(picture));
        }
    }

    async fn pass(&mut self, subject: &Subject, picture: &Picture) -> Result<()> {
        let user = UserSettings::load(&subject.home)?;
        if !user.linear().mirrors() {
            return Ok(());
        }
        let shelf = Shelf { handle: self.handle.clone(), feature: subject.summary.id };
        let (mut linear, issue) = (Linear::new(&user, &subject.env)?, &subject.issue);
        let record = shelf.record(issue).await?;
        let mirror =
            Mirror { linear: &mut linear, workflows: &mut self.workflows, keeper: &shelf, issue, record };
        let shown = mirror.show(picture).await;
        if let Some(spent) = linear.spent() {
            self.rota.rest_until(Instant::now() + spent.rest());
        }
        shown?;
        if subject.feature.is_dormant() {
            shelf.settle(subject.summary.version).await?;
        }
        Ok(())
    }

    fn conclude(&mut self, id: FeatureId, passed: Result<()>, picture: Option<Picture>) {
        let outcome = match (&passed, picture) {
            (Ok(()), _) => Outcome::Shown,
            (Err(error), Some(picture)) if error.is::<Rejected>() => Outcome::Rejected(picture),
            (Err(error), _) => {
                error.downcast_ref().map(Throttled::rest).map_or(Outcome::Failed, Outcome::Throttled)
            }
        };
        self.rota.passed(id, outcome, Instant::now());
        let trouble = passed.err().map(|error| format!("Linear is behind on feature {id}: {error:#}"));
        self.handle.tell(move |core| {
            let before = match trouble.clone() {
                Some(trouble) => core.unmirrored.insert(id, trouble),
                None => core.unmirrored.remove(&id),
            };
            core.stirred |= before != trouble;
        });
    }
}
