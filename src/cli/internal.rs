//! The roles in which cogway starts itself. They are no part of its interface.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;

use super::{Context, demo};
use crate::agent::{self, bridge};
use crate::job::{Folder, ToolCall};
use crate::lifecycle::Role;
use crate::runner;

#[derive(Subcommand)]
pub enum InternalCommand {
    #[command(hide = true)]
    Runner { folder: PathBuf },
    #[command(hide = true)]
    Bridge { role: Role, folder: PathBuf },
    #[command(hide = true)]
    CodexGuard { policy: PathBuf },
    #[command(hide = true)]
    DemoAgent { pace_ms: u64 },
}

pub async fn run(context: &Context, command: InternalCommand) -> Result<()> {
    match command {
        InternalCommand::Runner { folder } => {
            log_to_stderr();
            runner::run(Folder::new(folder), context.client.home().clone()).await
        }
        InternalCommand::Bridge { role, folder } => {
            let call = move |tool, payload| {
                let folder = Folder::new(folder.clone());
                async move { runner::call_tool(&folder, &ToolCall { tool, payload }).await }
            };
            bridge::serve(role, call).await
        }
        InternalCommand::CodexGuard { policy } => {
            context.output.raw(&agent::answer_codex_hook(std::io::stdin().lock(), &policy)?.to_string())
        }
        InternalCommand::DemoAgent { pace_ms } => {
            demo::play_agent(context, Duration::from_millis(pace_ms)).await
        }
    }
}

/// `COGWAY_LOG=debug` says more.
pub fn log_to_stderr() {
    let level =
        std::env::var("COGWAY_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(tracing::Level::INFO);
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(level)
        .log_internal_errors(false)
        .init();
}
