//! `cogway completions`.

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Cli, Context};

#[derive(Args)]
pub struct CompletionsArgs {
    shell: Shell,
}

pub fn run(context: &Context, args: &CompletionsArgs) -> Result<()> {
    // The generator would offer hidden commands too.
    let all = Cli::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("cogway").args(all.get_arguments().cloned()).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "cogway", &mut script);
    context.output.raw(&String::from_utf8(script)?)
}
