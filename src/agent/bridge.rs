//! The MCP server through which an agent calls `submit`, `ask_human` and `note`. `cogway mcp` shares its frame.

use std::str::FromStr;

use anyhow::Context;
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;
use strum::VariantArray;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::job::Tool;
use crate::lifecycle::{Role, payload};

/// The name under which agents know the server.
pub const SERVER: &str = "cogway";

/// Serves on standard input and output until the agent hangs up.
///
/// Payloads reach `call` unchecked. Its error goes back as a failed tool call, for the agent to mend.
pub async fn serve<Call, Reply>(role: Role, call: Call) -> anyhow::Result<()>
where
    Call: Fn(Tool, Value) -> Reply + Send + Sync + 'static,
    Reply: Future<Output = Result<String, String>> + Send + 'static,
{
    serve_over(rmcp::transport::stdio(), role, call).await
}

/// Like `serve`, over any pair of streams.
pub async fn serve_over<Call, Reply>(
    streams: (impl AsyncRead + Send + Unpin + 'static, impl AsyncWrite + Send + Unpin + 'static),
    role: Role,
    call: Call,
) -> anyhow::Result<()>
where
    Call: Fn(Tool, Value) -> Reply + Send + Sync + 'static,
    Reply: Future<Output = Result<String, String>> + Send + 'static,
{
    let offer = |&tool: &Tool| model::Tool::new(tool.to_string(), description(tool), schema(tool, role));
    Server { instructions: None, tools: Tool::VARIANTS.iter().map(offer).collect(), call }.run(streams).await
}

/// An MCP server of tools that take JSON and give text.
pub struct Server<Call> {
    pub instructions: Option<&'static str>,
    pub tools: Vec<model::Tool>,
    pub call: Call,
}

impl<Call> Server<Call> {
    /// Serves until the agent hangs up. `call` gets the tool's name as a `Name`.
    pub async fn run<Name, Reply>(
        self,
        streams: (impl AsyncRead + Send + Unpin + 'static, impl AsyncWrite + Send + Unpin + 'static),
    ) -> anyhow::Result<()>
    where
        Name: FromStr,
        Call: Fn(Name, Value) -> Reply + Send + Sync + 'static,
        Reply: Future<Output = Result<String, String>> + Send + 'static,
    {
        let Self { instructions, tools, call } = self;
        let call = move |name: &str, payload| Some(call(name.parse().ok()?, payload));
        let server = Server { instructions, tools, call }.serve(streams).await;
        server.context("The agent did not open an MCP connection")?.waiting().await?;
        Ok(())
    }
}

impl<Call, Reply> ServerHandler for Server<Call>
where
    Call: Fn(&str, Value) -> Option<Reply> + Send + Sync + 'static,
    Reply: Future<Output = Result<String, String>> + Send + 'static,
{
    fn get_info(&self) -> ServerConfig {
        let config = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(SERVER, env!("CARGO_PKG_VERSION")));
        self.instructions.into_iter().fold(config, ServerConfig::with_instructions)
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params(format!("There is no tool `{}`.", request.name), None);
        let reply = (self.call)(&request.name, request.arguments.unwrap_or_default().into());
        let result = match reply.ok_or_else(unknown)?.await {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
        };
        Ok(result.into())
    }
}

fn description(tool: Tool) -> &'static str {
    match tool {
        Tool::Submit => {
            "Hands in the result of this job. Nothing else that you write counts as a result. If the call is \
             refused, mend what the refusal names and call again. The first accepted call is final, so finish \
             your work and stop your background commands first, and end your turn afterwards."
        }
        Tool::AskHuman => {
            "Asks the person one to four questions that the repository cannot answer. The call returns at once, \
             without the answers, and you must then end your turn: do not wait, guess or call `submit`. The \
             answers arrive as the next message of this conversation."
        }
        Tool::Note => {
            "Saves something that a successor must know should this job die, such as a finding or a dead end. \
             It does not end the job."
        }
    }
}

/// The JSON Schema of what `tool` takes from an agent in `role`.
pub fn schema(tool: Tool, role: Role) -> JsonObject {
    match (tool, role) {
        (Tool::AskHuman, _) => schema_of::<payload::Questions>(),
        (Tool::Note, _) => schema_of::<payload::Note>(),
        (Tool::Submit, Role::Learn) => schema_of::<payload::Knowledge>(),
        (Tool::Submit, Role::Inquire) => schema_of::<payload::Inquiry>(),
        (Tool::Submit, Role::Research) => schema_of::<payload::Research>(),
        (Tool::Submit, Role::Design) => schema_of::<payload::Design>(),
        (Tool::Submit, Role::Plan) => schema_of::<payload::Plan>(),
        (Tool::Submit, Role::Implement) => schema_of::<payload::Handoff>(),
        (Tool::Submit, Role::Critic | Role::ReviewTask | Role::Review | Role::Qa) => {
            schema_of::<payload::Review>()
        }
        (Tool::Submit, Role::Describe) => schema_of::<payload::Description>(),
    }
}

/// Has no references and names no draft, since agents differ in which of those they understand.
pub fn schema_of<Payload: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    std::mem::take(settings.into_generator().into_root_schema_for::<Payload>().ensure_object())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_schema_is_an_object_that_stands_alone() {
        for &tool in Tool::VARIANTS {
            for &role in Role::VARIANTS {
                let schema = Value::from(schema(tool, role));
                assert_eq!(schema["type"], "object", "{tool} of {role}");
                assert!(!schema.to_string().contains("\"$"), "{tool} of {role}: {schema}");
            }
        }
    }
}
