//! Linear, through its GraphQL API.
//!
//! An error that holds [`Throttled`] says how long to wait. One that holds [`Rejected`] is about that request
//! alone. Any other means that no request is likely to get through for now.

mod client;
mod import;
mod mirror;
mod neutralize;
mod picture;
mod record;
mod reference;
mod shapes;

pub use client::{Linear, Rejected, Throttled};
pub use mirror::{Keeper, Mirror, Workflows};
pub use picture::Picture;
pub use record::Record;
pub use reference::Reference;

/// How the comment that cogway keeps on an issue begins.
const SIGNATURE: &str = "**cogway**";
