//! What runs while the dashboard has given up the terminal.

use std::path::Path;

use anyhow::{Context, Result};
use rustix::process::{Signal, kill_current_process_group};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::api::{Client, Edited};
use crate::lifecycle::FeatureId;
use crate::tui::app::{Draft, Event, Toast};

pub async fn edit(client: &Client, Draft { paper, editable }: Draft) -> Result<Event> {
    Ok(match client.edit(&paper.key(), &editable).await? {
        Some(Edited { text, file }) => Event::Edited { paper, text, file },
        None => Event::Said(Toast::Note("Nothing was changed.".to_owned())),
    })
}

/// Runs `cogway take` or `cogway try`.
pub async fn run(client: &Client, program: &Path, command: &str, feature: FeatureId) -> Result<Event> {
    let mut env = client.env().clone();
    client.home().export(&mut env);
    let status = env.command(program).args([command, &feature.to_string()]).status().await;
    let status = status.with_context(|| format!("Cannot run {}", program.display()))?;
    // What it said of its failure would vanish behind the dashboard. Being interrupted is no failure.
    if status.code().is_some_and(|code| (1..128).contains(&code)) {
        println!("\nPress Enter to go back to the dashboard.");
        BufReader::new(tokio::io::stdin()).read_line(&mut String::new()).await?;
    }
    Ok(Event::Tick)
}

/// Does what Ctrl-Z does outside raw mode, and returns when the shell brings the dashboard back.
pub fn suspend() -> Result<Event> {
    kill_current_process_group(Signal::TSTP).context("Cannot suspend the dashboard")?;
    Ok(Event::Tick)
}
