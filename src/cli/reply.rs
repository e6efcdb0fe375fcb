//! `cogway answer`, `approve` and `reject`.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::Context;
use crate::lifecycle::{ItemId, Reply};

#[derive(Args)]
pub struct AnswerArgs {
    /// The item's id, from `cogway inbox`
    item: u32,
    /// One for each question: an option's number or label, or your own words. For a stuck feature: a
    /// choice and its text, or advice alone
    #[arg(required = true, value_name = "TEXT")]
    texts: Vec<String>,
}

#[derive(Args)]
pub struct ApproveArgs {
    /// The item's id, from `cogway inbox`
    item: u32,
    /// Allow this very command in this repository from now on
    #[arg(long)]
    always: bool,
}

#[derive(Args)]
pub struct RejectArgs {
    /// The item's id, from `cogway inbox`
    item: u32,
    /// What should change, or why not
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Deny this command in this repository from now on, in every permission mode
    #[arg(long)]
    always: bool,
}

pub async fn answer(context: &Context, AnswerArgs { item, texts }: AnswerArgs) -> Result<()> {
    send(context, item, Reply::Answer { texts }, "Answered").await
}

pub async fn approve(context: &Context, ApproveArgs { item, always }: ApproveArgs) -> Result<()> {
    send(context, item, if always { Reply::AllowAlways } else { Reply::Approve }, "Approved").await
}

pub async fn reject(context: &Context, RejectArgs { item, text, always }: RejectArgs) -> Result<()> {
    send(context, item, if always { Reply::DenyAlways { text } } else { Reply::reject(text) }, "Rejected")
        .await
}

async fn send(context: &Context, item: u32, reply: Reply, done: &str) -> Result<()> {
    context.client.respond(ItemId(item), reply).await?;
    context.output.show(&json!({ "id": item }), |_| format!("{done} item {item}."))
}
