//! The formats of a job's folder.

mod folder;
mod goal;
mod journal;
mod place;
mod policy;
mod spec;
mod tool;
mod transcript;

pub use folder::*;
pub use goal::Goal;
pub use journal::Journal;
pub use place::*;
pub use policy::*;
pub use spec::*;
pub use tool::*;
pub use transcript::*;
