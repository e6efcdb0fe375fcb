//! The machine that takes a feature from request to pull request.
//!
//! [`decide`] turns an input into events, and [`Feature::apply`] folds events into state. Neither
//! reads a clock, a disk or a source of randomness. All policy is in `decide`, so that changing it
//! never changes what a stored log means.

mod agent;
pub mod commons;
mod decide;
mod event;
mod ids;
mod inbox;
mod inspection;
mod knowledge;
mod lessons;
pub mod markdown;
mod money;
mod outcome;
pub mod payload;
mod pull;
mod refusal;
mod repository;
mod settings;
mod state;
mod steps;
mod tracked;

pub use agent::*;
pub use decide::{Input, Outset, TaskEdit, create, decide};
pub use event::*;
pub use ids::*;
pub use inbox::*;
pub use inspection::*;
pub use knowledge::*;
pub use lessons::*;
pub use money::*;
pub use outcome::*;
pub use pull::*;
pub use refusal::*;
pub use repository::*;
pub use settings::*;
pub use state::*;
pub use tracked::*;
