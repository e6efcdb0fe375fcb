//! Making the records of features that are older than the tables, from their logs.

use anyhow::Result;
use tokio::sync::Mutex;

use super::record::Entry;
use super::tally::Tally;
use crate::daemon::core::Handle;
use crate::lifecycle::FeatureId;
use crate::store::{Scope, Store};

const FEATURES_AT_ONCE: u32 = 50;
/// How many the deciding loop writes before it sees to anything else.
const ENTRIES_AT_ONCE: usize = 1000;

/// Records the newest features there and then, so that a gate that is open has its history.
pub fn record_the_latest(store: &mut Store) -> Result<()> {
    let (features, entries) = next_batch(store)?;
    write(store, &entries, &features)
}

/// Records all that are left. Logs are read and folded beside the deciding loop, which only writes.
pub async fn catch_up(handle: Handle) -> Result<()> {
    // A second caller would only fold the same logs again.
    static TURN: Mutex<()> = Mutex::const_new(());
    let _turn = TURN.lock().await;
    loop {
        let look = handle.ask(|core| Ok((core.home.database(), core.ledger.store.unrecorded(1)?.is_empty())));
        let (database, false) = look.await? else { return Ok(()) };
        let (features, entries) =
            tokio::task::spawn_blocking(move || next_batch(&Store::open_to_read(&database)?)).await??;
        for entries in entries.chunks(ENTRIES_AT_ONCE).map(<[Entry]>::to_vec) {
            handle.ask(move |core| Ok(write(&mut core.ledger.store, &entries, &[])?)).await?;
        }
        handle.ask(move |core| Ok(write(&mut core.ledger.store, &[], &features)?)).await?;
    }
}

fn next_batch(store: &Store) -> Result<(Vec<FeatureId>, Vec<Entry>)> {
    let (features, mut entries) = (store.unrecorded(FEATURES_AT_ONCE)?, vec![]);
    for &feature in &features {
        match store.events(Scope::Feature(feature)) {
            Ok(events) => drop(Tally::fold(&events, |entry| entries.push(entry))),
            // The database is at fault and not the log, so the feature gets another try.
            Err(error) if error.is::<rusqlite::Error>() => return Err(error),
            Err(error) => tracing::warn!(%feature, "A damaged log is left out of the stats: {error:#}"),
        }
    }
    Ok((features, entries))
}

fn write(store: &mut Store, entries: &[Entry], finished: &[FeatureId]) -> Result<()> {
    if entries.is_empty() && finished.is_empty() {
        return Ok(());
    }
    let transaction = store.begin()?;
    entries.iter().try_for_each(|entry| entry.write(&transaction))?;
    finished.iter().try_for_each(|&feature| transaction.mark_recorded(feature))?;
    transaction.commit()
}
