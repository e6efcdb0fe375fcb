//! Keeping a subscriber up to date.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use tokio::sync::broadcast::error::RecvError;
use tokio::time::{Instant, sleep_until};

use super::board::LAST_WATCHED;
use super::core::Core;
use super::server::Server;
use crate::api::Update;
use crate::api::wire::Connection;

/// More features than a screen holds, and few enough that taking them in delays no key.
const ARCHIVE_BATCH: usize = 200;
const BETWEEN_BATCHES: Duration = Duration::from_millis(25);

impl Server {
    pub(super) async fn subscribe(&self, mut connection: Connection, watching: bool) -> Result<()> {
        if watching {
            let foresight = self.foresight.clone();
            tokio::spawn(async move { foresight.look().await });
        }
        let streamed = self.stream_updates(&mut connection, watching).await;
        if watching {
            self.handle.ask(|core| Ok(core.ledger.store.set_mark(LAST_WATCHED, &Timestamp::now())?)).await?;
        }
        streamed
    }

    async fn stream_updates(&self, connection: &mut Connection, watching: bool) -> Result<()> {
        let at_once = if watching { ARCHIVE_BATCH } else { usize::MAX };
        loop {
            let begin = move |core: &mut Core| Ok((core.overview_with(at_once)?, core.board.subscribe()));
            let ((overview, mut archive), mut updates) = self.handle.ask(begin).await?;
            connection.send(&Update::Everything(overview)).await?;
            let mut next_batch = Instant::now() + BETWEEN_BATCHES;
            loop {
                tokio::select! {
                    () = sleep_until(next_batch), if !archive.is_empty() => {
                        let batch = archive.split_off(archive.len().saturating_sub(ARCHIVE_BATCH));
                        let batch = self.handle.ask(|core| Ok(core.summaries(batch))).await?;
                        connection.send(&Update::Archive(batch)).await?;
                        next_batch = Instant::now() + BETWEEN_BATCHES;
                    }
                    update = updates.recv() => match update {
                        Ok(update) => connection.send(&update).await?,
                        Err(RecvError::Lagged(_)) => break,
                        Err(RecvError::Closed) => return Ok(()),
                    },
                    hung_up = connection.receive::<()>() => return hung_up.map(drop),
                }
            }
        }
    }
}
