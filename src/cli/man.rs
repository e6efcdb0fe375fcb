//! `cogway man`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::{Args, CommandFactory};

use super::{Cli, Context};

#[derive(Args)]
pub struct ManArgs {
    /// Write it and a page for each command to this folder instead, such as ~/.local/share/man/man1
    dir: Option<PathBuf>,
}

pub fn run(context: &Context, ManArgs { dir }: ManArgs) -> Result<()> {
    let command = Cli::command().disable_help_subcommand(true);
    let Some(dir) = dir else {
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page)?;
        return context.output.raw(&String::from_utf8(page)?);
    };
    let written = fs::create_dir_all(&dir).and_then(|()| clap_mangen::generate_to(command, &dir));
    written.with_context(|| format!("Cannot write to {}", dir.display()))
}
