//! Repositories, worktrees and checkpoints.
//!
//! Every step looks before it acts, so it may be repeated after a kill at any point. An error that only a
//! person can mend holds a [`Refusal`](crate::lifecycle::Refusal); any other is worth another try.

mod adoption;
mod base;
mod blobs;
mod changes;
mod command;
mod diff;
mod drift;
mod failure;
mod history;
mod inspect;
mod landing;
mod library;
mod lock;
mod objects;
mod remotes;
mod repository;
mod template;
#[cfg(test)]
mod tests;
mod worktree;

pub use adoption::Adoption;
pub use drift::Drift;
pub use landing::Landing;
pub use objects::{is_empty_tree, is_valid_branch_name};
pub use repository::Repository;
pub use worktree::{Committing, Pushed, Replaying, Worktree};
