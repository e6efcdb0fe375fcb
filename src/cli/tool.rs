//! `cogway tool`: the shell's way to the three tools.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::Context;
use crate::config;
use crate::job::{Folder, Tool, ToolCall};
use crate::lifecycle::Refusal;
use crate::lifecycle::payload::MAX_PAYLOAD_BYTES;
use crate::process::JOB_MARK;
use crate::runner;

#[derive(Args)]
pub struct ToolArgs {
    /// submit, ask_human or note
    tool: Tool,
}

pub async fn run(context: &Context, args: ToolArgs) -> Result<()> {
    let folder = own_job(context)?;
    let text = config::read_text(std::io::stdin(), "The payload", MAX_PAYLOAD_BYTES)?;
    let payload = serde_json::from_str(&text).map_err(|error| {
        Refusal::new(format!("The payload is not JSON: {error}."))
            .hint("Give one JSON object on standard input.")
    })?;
    let reply =
        runner::call_tool(&folder, &ToolCall { tool: args.tool, payload }).await.map_err(Refusal::new)?;
    context.output.show(&json!({ "accepted": true, "message": reply }), |_| reply.clone())
}

pub fn own_job(context: &Context) -> Result<Folder, Refusal> {
    let folder = context.client.env().get(JOB_MARK).map(|path| Folder::new(path.into()));
    folder.ok_or_else(|| {
        Refusal::new("This is not one of a job's processes.")
            .hint("Only an agent that cogway started has tools.")
    })
}
