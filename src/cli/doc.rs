//! `cogway doc`.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{Context, Target};

#[derive(Args)]
pub struct DocArgs {
    #[command(flatten)]
    target: Target,
    /// request, answers, brief, research, design, plan, decisions, review, description or evidence. With
    /// none, list those that exist
    name: Option<String>,
}

pub async fn run(context: &Context, args: DocArgs) -> Result<()> {
    let feature = context.find(&args.target).await?;
    let Some(name) = args.name else {
        return context.output.show(&context.client.show(feature).await?.documents, |names| names.join("\n"));
    };
    let text = context.client.document(feature, name.clone()).await?;
    context.output.show(&json!({ "name": name, "text": text }), |_| text.clone())
}
