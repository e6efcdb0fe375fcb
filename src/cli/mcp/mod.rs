//! `cogway mcp`: features and tasks as tools of the user's own agent.
//!
//! No tool here answers the inbox or touches a setting, and edits go as proposals, which the machine holds to
//! stricter rules than a person's.

mod features;
mod replies;
mod tasks;
mod tools;

use std::io::IsTerminal;

use anyhow::{Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;
use strum::VariantArray;

use self::tools::Tool;
use super::{Context, output};
use crate::agent::bridge::Server;
use crate::api::Client;
use crate::lifecycle::Refusal;
use crate::lifecycle::payload::{self, MAX_PAYLOAD_BYTES};

pub async fn run(context: &Context) -> Result<()> {
    if std::io::stdin().is_terminal() {
        output::remark(
            "This is an MCP server, for your agent to start. Register it with, for example:\n  \
             claude mcp add --scope user cogway -- cogway mcp",
        );
    }
    let client = context.client.clone();
    let call = move |tool: Tool, arguments| {
        let client = client.clone();
        async move { call(&client, tool, arguments).await.map(replies::result).map_err(replies::refusal) }
    };
    let tools = Tool::VARIANTS.iter().map(|tool| tool.offer()).collect();
    Server { instructions: Some(tools::INSTRUCTIONS), tools, call }.run(rmcp::transport::stdio()).await
}

async fn call(client: &Client, tool: Tool, arguments: Value) -> Result<Value> {
    ensure!(
        arguments.to_string().len() <= MAX_PAYLOAD_BYTES,
        Refusal::new(format!("The arguments are longer than the limit of {MAX_PAYLOAD_BYTES} bytes."))
            .hint("Put long material in a file, and name the file.")
    );
    match tool {
        Tool::CreateFeature => features::create(client, read(arguments)?).await,
        Tool::ListFeatures => features::list(client, read(arguments)?).await,
        Tool::ShowFeature => features::show(client, read(arguments)?).await,
        Tool::ReadDocument => features::document(client, read(arguments)?).await,
        Tool::ListTasks => tasks::list(client, read(arguments)?).await,
        Tool::ShowTask => tasks::show(client, read(arguments)?).await,
        Tool::AddTasks => tasks::add(client, read(arguments)?).await,
        Tool::EditTask => tasks::edit(client, read(arguments)?).await,
        Tool::ClaimTask => tasks::claim(client, read(arguments)?).await,
        Tool::HandInTask => tasks::hand_in(client, read(arguments)?).await,
        Tool::WaitForTask => tasks::wait(client, read(arguments)?).await,
        Tool::ReleaseTask => tasks::release(client, read(arguments)?).await,
    }
}

fn read<Arguments: DeserializeOwned>(arguments: Value) -> Result<Arguments, Refusal> {
    payload::parse(arguments)
        .map_err(|why| Refusal::new(why).hint("Nothing was changed. Call again as the tool's schema says."))
}
