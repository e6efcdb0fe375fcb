//! Forecasts and `cogway stats`. Both read small records, which are tallied from each feature's events and
//! committed with them, so that neither folds a log.

mod backlog;
mod forecast;
mod range;
mod record;
mod report;
mod tally;
#[cfg(test)]
mod tests;

use anyhow::Result;

pub use self::backlog::{catch_up, record_the_latest};
pub use self::forecast::{due_forecast, shown_forecast};
pub use self::record::Entry;
use self::report::Place;
pub use self::tally::Tally;
use super::core::Handle;
use crate::api::{Stats, StatsQuery};
use crate::git::Repository;
use crate::store::Store;

pub async fn gather(handle: &Handle, StatsQuery { repo, since }: StatsQuery) -> Result<Stats> {
    let (database, env) = handle.ask(|core| Ok((core.home.database(), core.env.clone()))).await?;
    let place = match repo {
        None => Place::Anywhere,
        Some(dir) => match Repository::discover(&dir, &env).await {
            Ok(found) => Place::Repository(found.repo().git_dir.clone()),
            // A checkout that has been deleted still has its history.
            Err(error) => {
                let checkout = dir.clone();
                let known =
                    handle.ask(move |core| Ok(core.ledger.summaries.values().any(|it| it.repo == dir)));
                known.await?.then_some(Place::Checkout(checkout)).ok_or(error)?
            }
        },
    };
    catch_up(handle.clone()).await?;
    tokio::task::spawn_blocking(move || report::add_up(&Store::open_to_read(&database)?, &place, since))
        .await?
}
