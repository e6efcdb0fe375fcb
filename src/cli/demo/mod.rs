//! `cogway demo`: the real product on a scratch repository and home. Only the agent is scripted.

mod agent;
mod project;
mod stories;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use tokio::signal::unix::{SignalKind, signal};

pub use self::agent::play as play_agent;
use self::stories::STORIES;
use super::wait::{self, Updates};
use super::{Context, has_terminal};
use crate::api::{Ask, Client, Extent, ItemView, NewFeature, Steering, Update};
use crate::config::Home;
use crate::lifecycle::{FeatureId, Phase, Reply, Status};
use crate::process::{self, Environment};
use crate::tui;

const BANNER: &str = "Demo: the agent is scripted. All else is real.";
/// Slow enough to be watched.
const PACE_MS: u64 = 700;
/// All that the demo takes from the user's environment: no key, no login and no git settings.
const INHERITED: [&str; 8] = ["PATH", "TERM", "LANG", "LC_ALL", "TZ", "SHELL", "EDITOR", "VISUAL"];

pub async fn run(outer: &Context) -> Result<()> {
    let watched = has_terminal() && !outer.output.json;
    let scratch =
        tempfile::Builder::new().prefix("cogway-demo-").tempdir().context("Cannot make a scratch folder")?;
    let (mut interrupted, mut terminated) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let (client, repository) = set_up(scratch.path(), outer.client.env(), if watched { PACE_MS } else { 0 })?;
    let context = &Context { client, output: outer.output };
    let played = async {
        start_features(context, &repository).await?;
        if watched {
            let (client, program) = (context.client.clone(), process::this_program()?);
            return tui::run(tui::Options {
                client,
                dir: repository,
                program,
                banner: Some(BANNER.to_owned()),
            })
            .await;
        }
        tokio::select! {
            played = play_the_person(context) => played,
            _ = interrupted.recv() => anyhow::bail!("The demo was interrupted."),
            _ = terminated.recv() => anyhow::bail!("The demo was interrupted."),
        }
    }
    .await;
    let cleared = clear_away(context).await;
    played.and(cleared)?;
    scratch.close().context("Cannot remove the demo's scratch folder")
}

fn set_up(scratch: &Path, users: &Environment, pace_ms: u64) -> Result<(Client, PathBuf)> {
    let mut env = Environment::default();
    INHERITED
        .iter()
        .filter_map(|name| Some((name, users.get(name)?)))
        .for_each(|(name, value)| env.set(name, value));
    env.set("HOME", scratch);
    env.set("GIT_CONFIG_NOSYSTEM", "1");
    let home = Home::at(&scratch.join("home"));
    home.create()?;
    home.export(&mut env);
    let command =
        [process::this_program()?.display().to_string(), "demo-agent".to_owned(), pace_ms.to_string()];
    let settings = toml::toml! {
        agent = "scripted"
        desktop_notifications = false
        [agents.scripted]
        kind = "command"
        command = (command.to_vec())
    };
    std::fs::write(home.settings_file(), settings.to_string())?;
    let repository = scratch.join("notes");
    project::create(&repository, &env)?;
    Ok((Client::new(home, env), repository))
}

async fn start_features(context: &Context, repository: &Path) -> Result<()> {
    for story in &STORIES {
        let (request, profile) = (story.request.to_owned(), Some(story.profile));
        let new = NewFeature {
            request,
            profile,
            auto: story.auto,
            dir: repository.to_owned(),
            ..NewFeature::default()
        };
        context.client.create(Box::new(new)).await?;
    }
    Ok(())
}

/// With nobody watching, takes whatever is recommended until every feature is published.
async fn play_the_person(context: &Context) -> Result<()> {
    let client = &context.client;
    let mut updates = Updates::new(client).await?;
    let features = loop {
        if matches!(updates.next().await?, Update::Transcript(_)) {
            continue;
        }
        let overview = client.overview().await?;
        for ItemView { id, title, ask, .. } in overview.shared.inbox {
            ensure!(!matches!(ask, Ask::Stuck { .. }), "The demo is stuck: {title}");
            client.respond(id, Reply::Approve).await?;
        }
        if overview.features.iter().all(|feature| feature.phase == Phase::Published) {
            break overview.features;
        }
    };
    let mut accounts = BTreeMap::new();
    for feature in &features {
        accounts.insert(feature.id, account(client, feature.id).await?);
    }
    context.output.show(features.as_slice(), |features| {
        let told = features.iter().map(|feature| {
            let (id, stat) = (feature.id, feature.stat);
            let branch = feature.branch.as_deref().unwrap_or_default();
            format!(
                "Feature {id}: {}\n{}\n  +{} −{} on {branch}\n\n",
                feature.title, accounts[&id], stat.added, stat.removed
            )
        });
        let intro = "There is no terminal, so the demo has also played your part.";
        format!("{BANNER} {intro}\n\n{}Run it in a terminal to see the dashboard.", told.collect::<String>())
    })
}

async fn account(client: &Client, feature: FeatureId) -> Result<String> {
    let moments = client.history(feature, Extent::Whole).await?.moments;
    Ok(moments.iter().map(|moment| format!("  {}", moment.text)).collect::<Vec<_>>().join("\n"))
}

/// Ends every job, and then the daemon, before their folder goes.
async fn clear_away(context: &Context) -> Result<()> {
    let client = &context.client;
    let features = client.overview().await?.features;
    for feature in
        features.iter().filter(|feature| feature.phase != Phase::Done && feature.status != Status::Idle)
    {
        if let Err(refusal) = client.steer(feature.id, Steering::Cancel).await {
            tracing::debug!(%refusal, "a feature ended before it could be cancelled");
        }
    }
    for feature in features {
        wait::until(context, feature.id, false, |summary| !summary.busy).await?;
    }
    client.stop().await
}
