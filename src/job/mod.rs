//! The formats of a job's folder.

mod policy;
mod transcript;

pub use policy::*;
pub use transcript::*;
