//! `cogway diff`.

use anyhow::Result;
use clap::Args;

use super::{Context, Target, output};
use crate::api::{Extent, text};
use crate::lifecycle::TaskId;

#[derive(Args)]
pub struct DiffArgs {
    #[command(flatten)]
    target: Target,
    /// Only this task's change
    #[arg(long)]
    task: Option<String>,
}

pub async fn run(context: &Context, args: DiffArgs) -> Result<()> {
    let feature = context.find(&args.target).await?;
    let diff = context.client.diff(feature, args.task.map(TaskId), Extent::Whole).await?;
    if diff.cut {
        output::remark(&format!(
            "Warning: The diff is cut short. Run `git diff` in `cogway path {feature}` for all of it."
        ));
    }
    if context.output.json {
        return context.output.show(&diff, |_| String::new());
    }
    // Stripping would hide code from its reviewer. Tabs and line ends stay, so that the patch applies.
    let line = |line: &str| {
        let text = line.strip_suffix("\r\n").unwrap_or(line);
        text.split('\t').map(text::spelled_out).collect::<Vec<_>>().join("\t") + &line[text.len()..]
    };
    context.output.raw(&diff.diff.split_inclusive('\n').map(line).collect::<String>())
}
