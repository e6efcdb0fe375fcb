//! `cogway daemon`.

use std::fs;

use anyhow::{Context as _, Result};
use clap::Subcommand;
use serde_json::json;

use super::{Context, internal};
use crate::daemon::{self, Start};
use crate::process::{self, service};

#[derive(Subcommand)]
pub enum DaemonCommand {
    /// Start it, if it is not running
    Start,
    /// Stop it. Running jobs finish, and no new ones start until the next command
    Stop,
    /// Stop it, and start it with this shell's environment. Running jobs are left alone
    Restart,
    /// Say whether it is running
    Status,
    /// Write a systemd user unit or a launchd agent, so that work goes on after a reboot
    Install,
    /// Be the daemon, in the foreground
    Run {
        #[arg(long, hide = true)]
        on_demand: bool,
        #[arg(long, hide = true)]
        lifts: Option<jiff::Timestamp>,
    },
}

pub async fn run(context: &Context, command: DaemonCommand) -> Result<()> {
    let client = &context.client;
    match command {
        DaemonCommand::Install => return install(context),
        DaemonCommand::Run { on_demand, lifts } => {
            internal::log_to_stderr();
            return daemon::run(
                client.home().clone(),
                if on_demand { Start::OnDemand { lifts } } else { Start::Deliberate },
            )
            .await;
        }
        DaemonCommand::Start => drop(client.start().await?),
        DaemonCommand::Stop => client.stop().await?,
        DaemonCommand::Restart => {
            client.stop().await?;
            client.start().await?;
        }
        DaemonCommand::Status => {}
    }
    let daemon = client.status().await?;
    let (pid, version) = daemon.as_ref().map(|daemon| (daemon.pid, daemon.build.version.to_string())).unzip();
    context.output.show(
        &json!({ "running": daemon.is_some(), "pid": pid, "version": version }),
        |_| match pid {
            Some(pid) => format!("The daemon is running, as process {pid}."),
            None => "The daemon is not running.".to_owned(),
        },
    )
}

fn install(context: &Context) -> Result<()> {
    let service::Service { path, text, enable } =
        service::describe(&process::this_program()?, context.client.env())?;
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text));
    written.with_context(|| format!("Cannot write {}", path.display()))?;
    context.output.show(&json!({ "path": path, "enable": enable }), |_| {
        format!("Wrote {}. Switch it on with:\n\n  cogway daemon stop && {enable}", path.display())
    })
}
