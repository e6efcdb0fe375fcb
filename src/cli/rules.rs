//! `cogway rules`.

use anyhow::Result;
use clap::Args;

use super::Context;
use super::output::table;
use crate::api::{Rule, text};
use crate::lifecycle::Refusal;

#[derive(Args)]
pub struct RulesArgs {
    /// Forget the rule with this number
    #[arg(long, value_name = "NUMBER")]
    forget: Option<usize>,
}

pub async fn run(context: &Context, args: RulesArgs) -> Result<()> {
    if let Some(number) = args.forget {
        let rule = context.client.rules().await?.into_iter().nth(number.wrapping_sub(1));
        let unknown =
            || Refusal::new(format!("There is no rule {number}.")).hint("Run `cogway rules` to see them.");
        let Rule { repo, permission, .. } = rule.ok_or_else(unknown)?;
        context.client.forget(repo, permission).await?;
    }
    context.output.show(context.client.rules().await?.as_slice(), |rules| {
        if rules.is_empty() {
            return "There are no rules. `--always` on `cogway approve` or `reject` makes one.".to_owned();
        }
        let rows = rules.iter().enumerate().map(|(index, Rule { repo, permission, stance })| {
            [
                (index + 1).to_string(),
                repo.display().to_string(),
                format!("{stance} {}", permission.tool),
                text::spelled_out(&permission.detail),
            ]
        });
        table([["RULE", "REPOSITORY", "KIND", "WHAT"].map(String::from)].into_iter().chain(rows))
    })
}
