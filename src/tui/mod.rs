//! The dashboard.

use std::path::PathBuf;

use crate::api::Client;

pub struct Options {
    pub client: Client,
    /// The folder that the user started in, which is where a new feature goes by default.
    pub dir: PathBuf,
    /// This program, for running `take` and `try` with the terminal handed over.
    pub program: PathBuf,
    /// Shown at all times, such as that the demo's agent is scripted.
    pub banner: Option<String>,
}

/// Shows the dashboard until the user leaves it.
pub async fn run(_options: Options) -> anyhow::Result<()> {
    anyhow::bail!("The dashboard is not built yet.")
}
