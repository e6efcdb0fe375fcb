//! The dashboard.
//!
//! `app` is the whole state: it takes events, gives effects, and reads no clock, socket or terminal.
//! `views` draw it with what `paint` offers, and `shell` does the I/O.

mod app;
mod board;
mod cache;
mod fuzzy;
mod keys;
mod paint;
mod patch;
mod shell;
#[cfg(test)]
mod tests;
mod views;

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
pub async fn run(options: Options) -> anyhow::Result<()> {
    shell::run(options).await
}
