//! What clients and the daemon say to each other, and the client that says it.

mod client;
mod draft;
mod memory;
mod requests;
mod stats;
pub mod text;
mod views;
pub mod wire;

pub use crate::job::{Entry, Page, Window};
pub use client::*;
pub use draft::Edited;
pub use memory::*;
pub use requests::*;
pub use stats::*;
pub use views::*;
