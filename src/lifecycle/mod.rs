//! The machine that takes a feature from request to pull request. It does no I/O.

mod ids;
mod money;
mod outcome;
pub mod payload;
mod refusal;
mod repository;
mod settings;

pub use ids::*;
pub use money::*;
pub use outcome::*;
pub use refusal::*;
pub use repository::*;
pub use settings::*;
