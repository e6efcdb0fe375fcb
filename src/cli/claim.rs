//! Claiming a task.

use anyhow::Result;

use super::Context;

#[derive(clap::Subcommand)]
pub enum ClaimCommand {}

pub async fn run(_context: &Context, command: ClaimCommand) -> Result<()> {
    match command {}
}
