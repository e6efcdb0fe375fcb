//! Issue trackers: their issues as a feature's tasks, and a feature's tasks as their issues.

pub mod beads;
pub mod linear;
mod outline;

use crate::lifecycle::Tracked;
use crate::lifecycle::payload::Plan;

/// What a new feature takes from a tracker.
#[derive(Debug)]
pub struct Brought {
    pub title: String,
    pub request: String,
    /// `None` if the issue has not been broken down, and is to be planned as any request is.
    pub plan: Option<Plan>,
    pub tracked: Tracked,
    pub warnings: Vec<String>,
}

/// FNV-1a. What it gives is stored and exported, and the standard library's hashes may change.
fn digest(parts: &[&str]) -> u64 {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0xff]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
