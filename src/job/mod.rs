//! The formats of a job's folder.

mod policy;
mod tool;
mod transcript;

pub use policy::*;
pub use tool::*;
pub use transcript::*;
