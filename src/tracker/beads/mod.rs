//! The JSONL that `bd export` writes and `bd import` reads: one issue a line.

mod export;
mod import;
#[cfg(test)]
mod tests;

pub use export::{Progress, export, to_lines};
pub use import::{MAX_EXPORT_BYTES, import, is_export};
use serde::Deserialize;
use serde_json::{Map, Value};

type Row = Map<String, Value>;

const BLOCKS: &str = "blocks";
const PARENT: &str = "parent-child";
const LOWEST_PRIORITY: u8 = 4;

/// What cogway reads of a row.
#[derive(Deserialize)]
struct Issue {
    id: String,
    title: String,
    status: Option<String>,
    issue_type: Option<String>,
    priority: Option<u8>,
    description: Option<String>,
    design: Option<String>,
    acceptance_criteria: Option<String>,
    notes: Option<String>,
    dependencies: Option<Vec<Edge>>,
}

/// It sits on the issue that waits, or on the child.
#[derive(Deserialize)]
struct Edge {
    depends_on_id: String,
    #[serde(rename = "type")]
    kind: String,
}

impl Issue {
    fn is(&self, status: &str) -> bool {
        self.status.as_deref() == Some(status)
    }

    fn is_epic(&self) -> bool {
        self.issue_type.as_deref() == Some("epic")
    }

    fn edges(&self, kind: &'static str) -> impl Iterator<Item = &str> {
        let edges = self.dependencies.iter().flatten();
        edges.filter(move |edge| edge.kind == kind).map(|edge| edge.depends_on_id.as_str())
    }
}
