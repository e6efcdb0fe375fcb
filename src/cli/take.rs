//! `cogway take` and `try`: a person's own programs in a feature's worktree.

use std::process::ExitStatus;

use anyhow::{Context as _, Result, bail};
use clap::Args;
use tokio::signal::unix::{SignalKind, signal};

use super::output::remark;
use super::{Context, Target, wait};
use crate::api::{Steering, Workbench};
use crate::config::UserSettings;
use crate::lifecycle::{Refusal, Status};

#[derive(Args)]
pub struct TakeArgs {
    #[command(flatten)]
    target: Target,
    /// Open a shell, even if the agent's own program could be opened on its conversation
    #[arg(long)]
    shell: bool,
}

pub async fn run(context: &Context, args: TakeArgs) -> Result<()> {
    let (client, feature) = (&context.client, context.find(&args.target).await?);
    client.workbench(feature).await?;
    let was_paused = client.show(feature).await?.summary.status == Status::Paused;
    if client.steer(feature, Steering::Pause).await?.busy {
        remark("Waiting for the running job to stop…");
    }
    if wait::until(context, feature, false, |summary| !summary.busy).await?.status != Status::Paused {
        bail!(
            Refusal::new(format!("Feature {feature} was resumed or ended meanwhile."))
                .hint("Run this again.")
        );
    }

    let workbench = client.workbench(feature).await?;
    let shell =
        || vec![client.env().get("SHELL").map_or("sh".to_owned(), |shell| shell.display().to_string())];
    let words = workbench.interactive.clone().filter(|_| !args.shell).unwrap_or_else(shell);
    remark(&format!("Feature {feature} is paused, and its worktree is yours. Exit to hand it back."));
    let worked = run_in(context, &workbench, &words).await;

    if was_paused {
        remark(&format!("Feature {feature} stays paused, as it was. Go on with `cogway resume {feature}`."));
    } else {
        client.steer(feature, Steering::Resume).await?;
        remark(&format!("Feature {feature} goes on. Whatever you changed will be checked and reviewed."));
    }
    worked.map(drop)
}

pub async fn try_it(context: &Context, target: &Target) -> Result<()> {
    let feature = context.find(target).await?;
    let workbench = context.client.workbench(feature).await?;
    let Some(words) = &workbench.serve else {
        bail!(Refusal::new(format!("Feature {feature} has no `serve` command.")).hint(format!(
            "Run `cogway set {feature} serve COMMAND`, and put `serve` in .cogway.toml for later features."
        )));
    };
    let port = workbench.variables.get("COGWAY_PORT").map_or("", String::as_str);
    remark(&format!("Running it with COGWAY_PORT={port}. Press Ctrl-C to stop."));
    // Ending by a signal is how a server is meant to end here.
    match run_in(context, &workbench, words).await?.code() {
        None | Some(0 | 130) => Ok(()),
        Some(code) => bail!(
            Refusal::new(format!("The `serve` command failed with exit code {code}."))
                .hint(format!("`cogway set {feature} serve COMMAND` changes it."))
        ),
    }
}

async fn run_in(context: &Context, workbench: &Workbench, words: &[String]) -> Result<ExitStatus> {
    let env = UserSettings::load(context.client.home())?.job_environment(context.client.env());
    let (program, arguments) = words.split_first().context("There is no command to run")?;
    let mut command = env.without_parent_agent().command(program);
    command
        .args(arguments)
        .envs(&workbench.variables)
        .current_dir(&workbench.worktree)
        .env("PWD", &workbench.worktree);
    // Ctrl-C is for the child, and this process has yet to hand the feature back.
    let _interrupts = signal(SignalKind::interrupt())?;
    command.status().await.with_context(|| format!("Cannot run {program}"))
}
