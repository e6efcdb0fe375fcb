//! `cogway mcp`.

use anyhow::Result;

use super::Context;

pub async fn run(_context: &Context) -> Result<()> {
    Ok(())
}
