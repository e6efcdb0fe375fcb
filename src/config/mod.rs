//! Settings files and their layers, the home, and the reading of what people write.

mod change;
mod file;
mod forges;
mod freeze;
mod home;
mod layer;
mod linear;
mod mistake;
mod plan;
mod propose;
#[cfg(test)]
mod tests;
mod text;
mod user;
mod values;

pub use change::change;
pub use forges::{ForgeHost, ForgeKind};
pub use freeze::{Flags, freeze};
pub use home::Home;
pub use linear::LinearAccount;
pub use plan::{Listed, PlanFile, read_plan};
pub use propose::{Proposal, propose};
pub use text::read_text;
pub use user::{McpServer, Notify, UserSettings};

pub const REPOSITORY_FILE: &str = ".cogway.toml";
