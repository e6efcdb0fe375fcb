//! `cogway doc`.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{Context, Target};
use crate::api::Steering;

#[derive(Args)]
pub struct DocArgs {
    #[command(flatten)]
    target: Target,
    /// Such as plan, findings or evidence. With none, list those that exist
    name: Option<String>,
    /// Open it in your editor, and keep the change
    #[arg(long, requires = "name")]
    edit: bool,
}

pub async fn run(context: &Context, args: DocArgs) -> Result<()> {
    let (client, feature) = (&context.client, context.find(&args.target).await?);
    let Some(name) = args.name else {
        return context.output.show(&client.show(feature).await?.documents, |names| names.join("\n"));
    };
    if args.edit {
        let editable = client.editable_document(feature, name.clone()).await?;
        if let Some(edited) = client.edit(&format!("feature-{feature}"), &editable).await? {
            client
                .steer(feature, Steering::EditDocument { name: name.clone(), text: edited.text.clone() })
                .await?;
            edited.discard()?;
        }
    }
    let text = client.document(feature, name.clone()).await?;
    context.output.show(&json!({ "name": name, "text": text }), |_| text.clone())
}
