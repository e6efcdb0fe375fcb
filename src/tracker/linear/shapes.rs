//! What the operations give back.

use jiff::Timestamp;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Issue {
    pub id: String,
    pub identifier: String,
    pub title: String,
    pub description: Option<String>,
    pub url: String,
    /// From 1, urgent, to 4. 0 is none.
    pub priority: f64,
    pub sub_issue_sort_order: Option<f64>,
    pub team: Node,
    pub state: State,
    /// The first one at most.
    pub children: Nodes<Node>,
    pub inverse_relations: Page<Relation>,
}

#[derive(Deserialize)]
pub struct State {
    pub id: String,
    #[serde(rename = "type")]
    kind: String,
}

impl State {
    pub fn is_closed(&self) -> bool {
        matches!(self.kind.as_str(), "completed" | "canceled" | "duplicate")
    }
}

#[derive(Deserialize)]
pub struct Relation {
    pub id: String,
    #[serde(rename = "type")]
    kind: String,
    /// The one that blocks, if that is what the relation is.
    pub issue: Related,
}

impl Relation {
    pub fn blocks(&self) -> bool {
        self.kind == "blocks"
    }
}

#[derive(Deserialize)]
pub struct Related {
    pub id: String,
    pub identifier: String,
    pub state: State,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Comment {
    pub body: String,
    pub created_at: Timestamp,
    /// `None` for a bot.
    pub user: Option<Named>,
}

#[derive(Deserialize)]
pub struct WorkflowState {
    pub id: String,
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub position: f64,
}

#[derive(Deserialize)]
pub struct Viewer {
    pub name: String,
    pub organization: Named,
}

#[derive(Deserialize)]
pub struct Named {
    pub name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub id: String,
    /// Deleting archives too.
    pub archived_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub struct Nodes<T> {
    pub nodes: Vec<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    pub nodes: Vec<T>,
    pub page_info: PageInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl PageInfo {
    pub fn next(&self) -> Option<String> {
        self.end_cursor.clone().filter(|_| self.has_next_page)
    }
}
