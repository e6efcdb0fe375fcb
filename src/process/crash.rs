//! The places at which a test can kill cogway. A release build has none.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

/// The socket of a test that wants to hear of each crash point.
pub const CRASH_POINTS: &str = "COGWAY_CRASH_POINTS";

/// Tells the test that this process has come to `name`, and stands still until the test hangs up or
/// kills it. Leaving the choice to the test lets it count across processes.
#[inline]
pub fn crash_point(name: impl std::fmt::Display) {
    if cfg!(debug_assertions)
        && let Some(socket) = std::env::var_os(CRASH_POINTS)
    {
        let wait = || -> io::Result<usize> {
            let mut test = UnixStream::connect(socket)?;
            let arguments: Vec<_> =
                std::env::args_os().skip(1).map(|word| word.display().to_string()).collect();
            test.write_all(format!("{}\t{name}\t{}\n", std::process::id(), arguments.join("\t")).as_bytes())?;
            test.read(&mut [0])
        };
        if let Err(error) = wait() {
            tracing::debug!(%error, "no test is listening for crash points");
        }
    }
}
