//! Telling a person who is not looking that they are needed, or that a feature is ready.
//!
//! What is news follows from the state and one stored time. So nothing is announced twice or lost to a
//! restart, and an item that was answered in the meantime is not announced at all.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::Serialize;
use tokio::io::AsyncWriteExt;
use tokio::sync::broadcast::Receiver;

use super::core::{Core, Handle};
use super::views;
use crate::api::{Update, text};
use crate::config::{Notify, UserSettings};
use crate::lifecycle::{FeatureId, ItemId, Phase, Refusal};
use crate::process::{self, Child, Environment};

const ANNOUNCED_UNTIL: &str = "announced_until";
/// News that comes within this of the first goes out with it.
const BATCH: Duration = Duration::from_secs(2);
const WHILE_QUIET: Duration = Duration::from_secs(60);
const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);
const LINES_SHOWN: usize = 5;

/// What the `notify` command reads. Fields may be added, and never changed.
#[derive(Serialize)]
struct Notification {
    title: String,
    message: String,
    events: Vec<News>,
}

#[derive(Serialize)]
struct News {
    /// `needs_you` or `published`.
    event: &'static str,
    feature: Option<FeatureId>,
    feature_title: Option<String>,
    item: Option<ItemId>,
    /// The inbox item's kind.
    kind: Option<String>,
    title: String,
    pull_request: Option<String>,
    #[serde(skip)]
    at: Timestamp,
}

pub async fn announce_for_ever(handle: Handle) -> Result<(), Refusal> {
    let mut updates = handle.ask(|core| Ok(core.board.subscribe())).await?;
    loop {
        match handle.ask(|core| Ok((!core.news()?.is_empty(), core.is_quiet()))).await? {
            (true, true) => tokio::select! {
                () = tokio::time::sleep(WHILE_QUIET) => {}
                () = possible_news(&mut updates) => {}
            },
            (true, false) => {
                tokio::time::sleep(BATCH).await;
                if let Err(error) = announce(&handle).await {
                    tracing::warn!("Cannot notify: {error:#}");
                }
            }
            (false, _) => possible_news(&mut updates).await,
        }
    }
}

/// Waits for a change to the inbox, the quiet hours or a published feature, or for the daemon's end.
async fn possible_news(updates: &mut Receiver<Update>) {
    loop {
        match updates.recv().await {
            Ok(Update::Shared(_)) | Err(_) => return,
            Ok(Update::Feature(feature)) if feature.phase == Phase::Published => return,
            Ok(_) => {}
        }
    }
}

async fn announce(handle: &Handle) -> Result<()> {
    let (events, notify, env, home) = handle
        .ask(|core| {
            let news = core.news()?;
            if let Some(latest) = news.iter().map(|news| news.at).max() {
                core.ledger.store.set_mark(ANNOUNCED_UNTIL, &latest)?;
            }
            Ok((news, core.preferences.notify.clone(), core.env.clone(), core.home.clone()))
        })
        .await?;
    let Some(Notify { command, desktop, .. }) = notify.filter(|_| !events.is_empty()) else { return Ok(()) };
    let notification = Notification::of(events);
    if desktop
        && let Err(error) =
            process::desktop_notification(&env, &notification.title, &notification.message).await
    {
        tracing::warn!("{error:#}");
    }
    match command {
        Some(command) => {
            run(&command, &UserSettings::load(&home)?.job_environment(&env), &notification).await
        }
        None => Ok(()),
    }
}

async fn run(line: &str, env: &Environment, notification: &Notification) -> Result<()> {
    let mut command = env.command("sh");
    command.args(["-c", line]).stdin(Stdio::piped()).stdout(Stdio::null()).kill_on_drop(true);
    let mut child = Child::spawn(command).context("Cannot start the notify command")?;
    let mut input = child.take_stdin().context("The notify command has no input")?;
    let json = serde_json::to_string(notification)? + "\n";
    let finishing = async {
        if let Err(error) = input.write_all(json.as_bytes()).await {
            tracing::debug!(%error, "the notify command did not read its input");
        }
        drop(input);
        child.wait().await
    };
    let finished = tokio::time::timeout(COMMAND_TIMEOUT, finishing).await;
    child.terminate();
    let exit = finished.context("The notify command took too long")??;
    ensure!(exit.passed(), "The notify command failed ({exit})");
    Ok(())
}

impl Core {
    fn news(&self) -> Result<Vec<News>, Refusal> {
        let since: Option<Timestamp> = self.ledger.store.mark(ANNOUNCED_UNTIL)?;
        let summaries = &self.ledger.summaries;
        let needs =
            self.board.shared.inbox.iter().filter(|item| Some(item.opened_at) > since).map(|item| News {
                event: "needs_you",
                feature: item.feature,
                feature_title: item.feature.and_then(|id| Some(summaries.get(&id)?.title.clone())),
                item: Some(item.id),
                kind: Some(item.ask.to_string()),
                title: item.title.clone(),
                pull_request: None,
                at: item.opened_at,
            });
        let ready = summaries.values().filter(|feature| feature.published_at > since).filter_map(|feature| {
            Some(News {
                event: "published",
                feature: Some(feature.id),
                feature_title: Some(feature.title.clone()),
                item: None,
                kind: None,
                title: views::published(feature.publication.as_ref()?, feature.has_checks),
                pull_request: feature.pull_request.clone(),
                at: feature.published_at?,
            })
        });
        Ok(needs.chain(ready).collect())
    }
}

impl Notification {
    fn of(events: Vec<News>) -> Self {
        let needs = events.iter().filter(|news| news.item.is_some()).count();
        let counts = [(needs, "waiting for you"), (events.len() - needs, "published")];
        let counts: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect();
        let lines = events.iter().take(LINES_SHOWN).map(|news| match &news.feature_title {
            Some(feature) => format!("{}: {}", text::line(feature, 40), text::line(&news.title, 100)),
            None => text::line(&news.title, 140),
        });
        Self {
            title: format!("cogway: {}", counts.join(", ")),
            message: lines.collect::<Vec<_>>().join("\n"),
            events,
        }
    }
}
