//! `cogway stats`.

use anyhow::Result;

use super::Context;

#[derive(clap::Args)]
pub struct StatsArgs {}

pub async fn run(_context: &Context, _args: StatsArgs) -> Result<()> {
    Ok(())
}
