//! `cogway findings`.

use anyhow::Result;
use clap::Args;

use super::output::table;
use super::{Context, Target};
use crate::api::Steering;
use crate::lifecycle::Raised;

#[derive(Args)]
pub struct FindingsArgs {
    #[command(flatten)]
    target: Target,
    /// Close this open finding. No reviewer may raise it again, and the evidence says so
    #[arg(long, value_name = "NUMBER")]
    overrule: Option<u32>,
}

pub async fn run(context: &Context, args: FindingsArgs) -> Result<()> {
    let id = context.find(&args.target).await?;
    if let Some(number) = args.overrule {
        context.client.steer(id, Steering::Overrule(number)).await?;
    }
    context.output.show(context.client.show(id).await?.findings.as_slice(), |findings| match findings {
        [] => "There are no findings.".to_owned(),
        _ => {
            let header = ["NUMBER", "STATE", "SEVERITY", "BY", "TASK", "TITLE"].map(String::from);
            let rows = table([header].into_iter().chain(findings.iter().map(row)));
            format!("{rows}\n\n`cogway doc {id} findings` has them in full.")
        }
    })
}

fn row(Raised { number, state, by, task, finding }: &Raised) -> [String; 6] {
    [
        number.to_string(),
        state.to_string(),
        finding.severity.to_string(),
        by.map_or("you".to_owned(), |role| role.to_string()),
        task.as_ref().map(ToString::to_string).unwrap_or_default(),
        finding.title.clone(),
    ]
}
