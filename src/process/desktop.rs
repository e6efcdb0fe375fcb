//! The user's desktop: keeping it awake, and getting their attention.

use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Environment;

/// Programs that keep the machine awake for as long as the command that they are given runs.
const INHIBITORS: [(&str, &[&str]); 2] = [
    ("caffeinate", &["-i"]),
    ("systemd-inhibit", &["--what=idle", "--mode=block", "--who=cogway", "--why=Agents are at work"]),
];
const NOTIFICATION_TIMEOUT: Duration = Duration::from_secs(10);

/// Keeps the machine from idle sleep until it is dropped.
pub struct KeepAwake {
    /// The inhibitor waits for the end of this pipe, which comes however this process ends.
    _lifeline: ChildStdin,
}

impl KeepAwake {
    /// `None` where the machine has no way to ask for it.
    pub fn start(env: &Environment) -> Option<Self> {
        let (program, options) =
            INHIBITORS.iter().find_map(|(name, options)| Some((env.find_program(name)?, *options)))?;
        let mut command = env.blocking_command(program);
        command.args(options).args(["/bin/sh", "-c", "read -r line; exit 0"]).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut inhibitor = match command.spawn() {
            Ok(inhibitor) => inhibitor,
            Err(error) => {
                tracing::warn!(%error, "cannot keep the machine awake");
                return None;
            }
        };
        let lifeline = inhibitor.stdin.take()?;
        std::thread::spawn(move || match inhibitor.wait() {
            Ok(status) if status.success() => {}
            ending => tracing::warn!(?ending, "the machine was not kept awake"),
        });
        Some(Self { _lifeline: lifeline })
    }
}

/// Shows a notification, and does nothing on a machine that has no program for it.
pub async fn desktop_notification(env: &Environment, title: &str, body: &str) -> Result<()> {
    let mut command;
    if let Some(program) = env.find_program("osascript") {
        let show = "display notification (item 2 of argv) with title (item 1 of argv)";
        command = env.command(program);
        command.args(["-e", "on run argv", "-e", show, "-e", "end run", "--", title, body]);
    } else if let Some(program) = env.find_program("notify-send") {
        // The body, but not the title, is read for backslash escapes and then as markup.
        let body = escape_markup(body).replace('\\', r"\\");
        command = env.command(program);
        command.args(["--app-name=cogway", "--", title, &body]);
    } else {
        return Ok(());
    }
    let running = command.stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(NOTIFICATION_TIMEOUT, running)
        .await
        .context("The desktop did not take a notification in time")?
        .context("Cannot run the desktop's notification program")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "The desktop refused a notification: {}", complaint.trim());
    Ok(())
}

pub(super) fn escape_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
