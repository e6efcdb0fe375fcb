//! Stats.

use anyhow::Result;

use super::core::Handle;
use crate::api::{Stats, StatsQuery};

pub async fn gather(_handle: &Handle, _query: StatsQuery) -> Result<Stats> {
    Ok(Stats {})
}
