//! `cogway init`.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{Context, current_dir};
use crate::config::{self, Proposal, UserSettings};
use crate::git::Repository;

#[derive(Args)]
pub struct InitArgs {
    /// Print the proposal, and write nothing
    #[arg(long)]
    print: bool,
}

pub async fn run(context: &Context, args: InitArgs) -> Result<()> {
    let repository = Repository::discover(&current_dir()?, context.client.env()).await?;
    let checkout = &repository.repo().checkout;
    let reviewer = UserSettings::load(context.client.home())?.second_vendor(context.client.env());
    let proposal = Proposal { reviewer: reviewer.map(|agent| agent.name), ..config::propose(checkout) };
    let written = (!args.print).then(|| proposal.write_to(checkout)).transpose()?;
    let data =
        json!({ "path": written, "setup": proposal.setup, "checks": proposal.checks, "copy": proposal.copy });
    context.output.show(&data, |_| match &written {
        None => proposal.to_toml(),
        Some(path) if proposal.checks.is_empty() => {
            format!(
                "Wrote {}, with no checks: none could be told from the files. Add yours to it.",
                path.display()
            )
        }
        Some(path) => {
            format!("{}\nWrote {}. Make sure that its checks pass today.", proposal.to_toml(), path.display())
        }
    })
}
