//! Checks, and the set-up and teardown commands.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::net::unix::pipe;

use super::Job;
use super::excerpt::Excerpt;
use super::lines::Lines;
use super::reporter::LONGEST_ENTRY_BYTES;
use crate::agent::rules;
use crate::job::{Entry, OldCode, Policy};
use crate::lifecycle::{CommandResult, Ending, Exit};
use crate::process::Child;

/// After the sweep, only a process that escaped it can still hold a pipe open.
pub const LAST_OUTPUT: Duration = Duration::from_secs(2);

impl Job {
    pub async fn check(
        &mut self,
        command: &str,
        policy: Option<&Policy>,
        on: Option<OldCode>,
    ) -> Result<Ending> {
        if policy.is_some_and(|policy| !rules::permits_check(policy, command)) {
            return Ok(Ending::NotPermitted);
        }
        if let Some(OldCode { parent, tests }) = on {
            self.worktree().lay_over(&parent, &self.spec.position.head, &tests).await?;
        }
        // A teardown is not settled, and may well remove the hooks that the set-up installed.
        if self.spec.settling.is_some() {
            self.record_what_no_tree_holds().await?;
        }
        Ok(self.shell(command).await?.map_or(Ending::Stopped, Ending::Ran))
    }

    pub async fn set_up(&mut self, command: &str) -> Result<Ending> {
        let before = self.worktree().untracked().await?;
        Ok(match self.shell(command).await? {
            Some(result) if result.exit.passed() => {
                let mut made = self.worktree().untracked().await?;
                made.retain(|path| !before.contains(path));
                Ending::SetUp { made }
            }
            Some(result) => Ending::Ran(result),
            None => Ending::Stopped,
        })
    }

    /// `None` if the job was stopped first.
    async fn shell(&mut self, line: &str) -> Result<Option<CommandResult>> {
        let (mut child, output) = self.spawn_shell(line)?;
        let mut output = Lines::new(output, LONGEST_ENTRY_BYTES);
        let mut excerpt = Excerpt::default();
        let deadline = tokio::time::sleep(self.spec.limits.check_timeout.unsigned_abs());
        tokio::pin!(deadline);
        let exit = loop {
            tokio::select! {
                lines = output.next(), if output.is_open() => self.take_output(lines?, &mut excerpt),
                exit = child.wait() => break Some(exit?),
                () = &mut deadline => break Some(Exit::TimedOut),
                stopped = self.inbound.stopped() => break stopped.map(|()| None)?,
            }
        };
        self.sweep().await?;
        let last = tokio::time::Instant::now() + LAST_OUTPUT;
        while output.is_open()
            && let Ok(lines) = tokio::time::timeout_at(last, output.next()).await
        {
            self.take_output(lines?, &mut excerpt);
        }
        Ok(exit.map(|exit| CommandResult {
            exit,
            excerpt: if exit.passed() { String::new() } else { excerpt.text() },
        }))
    }

    /// Both streams share one pipe, so that their lines keep their order.
    pub fn spawn_shell(&self, line: &str) -> Result<(Child, pipe::Receiver)> {
        let (sender, receiver) = pipe::pipe()?;
        let sender = sender.into_blocking_fd()?;
        let mut command = self.command(&["sh", "-c", line].map(String::from))?;
        command.stdin(Stdio::null()).stdout(sender.try_clone()?).stderr(sender);
        let program = command.as_std().get_program().to_owned();
        let child = Child::spawn(command).with_context(|| format!("Cannot start {}", program.display()))?;
        Ok((child, receiver))
    }

    pub fn take_output(&mut self, lines: Vec<String>, excerpt: &mut Excerpt) {
        for text in lines {
            excerpt.push(&text);
            self.reporter.record(Entry::Output { text });
        }
    }
}
