//! Spawning, signals and descendants: the only code that differs by platform.

mod child;
mod crash;
mod desktop;
mod detach;
mod disk;
mod environment;
mod mark;
mod platform;
pub mod service;
pub mod socket;
mod sweep;
#[cfg(test)]
mod tests;

pub use child::*;
pub use crash::*;
pub use desktop::*;
pub use detach::*;
pub use disk::*;
pub use environment::*;
pub use mark::{JOB_MARK, belongs_to_job};
pub use platform::FORCE_PORTABLE;
pub use sweep::*;

/// Commands that all pass where agents can confine their commands.
pub const SANDBOX_PROBES: &[&[&str]] = if cfg!(target_os = "macos") {
    &[&["sandbox-exec", "-p", "(version 1)(allow default)", "true"]]
} else {
    &[
        &["bwrap", "--ro-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "true"],
        &["socat", "-V"],
    ]
};
