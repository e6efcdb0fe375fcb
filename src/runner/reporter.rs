//! What a runner writes down, and how the daemon comes to hear of it.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::api::{Client, text};
use crate::config::Home;
use crate::job::{Entry, Folder, Journal, Lock};
use crate::lifecycle::{Ending, JobId, Outcome, Report};
use crate::process::{Environment, crash_point, is_disk_full};

/// Past this, a transcript keeps only its last entries.
const TRANSCRIPT_CAP_BYTES: u64 = 32 << 20;
const ENTRIES_KEPT_PAST_CAP: usize = 100;
pub const LONGEST_ENTRY_BYTES: usize = 16 << 10;
const ACTIVITY_COLUMNS: usize = 120;
/// However fast a job talks, the daemon hears from it no more often than this.
const BETWEEN_POKES: Duration = Duration::from_millis(100);
const AFTER_FAILED_POKE: Duration = Duration::from_secs(5);
const WHILE_DISK_IS_FULL: Duration = Duration::from_secs(1);

pub struct Reporter {
    job: JobId,
    reports: Journal<Report>,
    transcript: Journal<Entry>,
    /// The latest entries, once the transcript takes no more.
    overflow: Option<VecDeque<Entry>>,
    client: Client,
    /// What the job is doing. Sending, even the same again, pokes the daemon.
    activity: watch::Sender<Option<String>>,
    poking: JoinHandle<()>,
}

impl Reporter {
    pub fn open(folder: &Folder, lock: &Lock, job: JobId, home: &Home) -> Result<Self> {
        let client = Client::new(home.clone(), Environment::of_this_process()).unasked();
        let (activity, watched) = watch::channel(None);
        Ok(Self {
            job,
            reports: folder.reports(lock).context("Cannot open the job's reports")?,
            transcript: folder.transcript(lock).context("Cannot open the job's transcript")?,
            overflow: None,
            poking: tokio::spawn(keep_poking(client.clone(), job, watched)),
            client,
            activity,
        })
    }

    pub fn start(&mut self, folder: &Folder) -> Result<()> {
        self.report(&Report::Started)?;
        folder.sync().context("Cannot sync the job's folder")
    }

    /// Returns once the report would survive a power cut.
    pub fn report(&mut self, report: &Report) -> Result<()> {
        crash_point("before report");
        self.reports
            .append(report)
            .and_then(|()| self.reports.sync())
            .context("Cannot write the job's report")?;
        crash_point("after report");
        self.activity.send_modify(|_| {});
        Ok(())
    }

    /// The transcript is only for reading, so the job goes on if it cannot be written.
    pub fn record(&mut self, mut entry: Entry) {
        let (Entry::Text { text }
        | Entry::ToolResult { text, .. }
        | Entry::Output { text }
        | Entry::Notice { text }
        | Entry::ToolCall { detail: text, .. }) = &mut entry;
        if text.len() > LONGEST_ENTRY_BYTES {
            text.truncate(text.floor_char_boundary(LONGEST_ENTRY_BYTES));
            text.push('…');
        }
        if let Some(latest) = &mut self.overflow {
            latest.push_back(entry);
            if latest.len() > ENTRIES_KEPT_PAST_CAP {
                latest.pop_front();
            }
            return;
        }
        self.write(&entry);
        let doing = match entry {
            Entry::ToolCall { tool, detail } => format!("{tool} {detail}"),
            Entry::Text { text } | Entry::Output { text } => text,
            Entry::ToolResult { .. } | Entry::Notice { .. } => String::new(),
        };
        self.activity.send_modify(|activity| {
            if !doing.trim().is_empty() {
                *activity = Some(doing);
            }
        });
        if self.transcript.bytes_written() > TRANSCRIPT_CAP_BYTES {
            let megabytes = TRANSCRIPT_CAP_BYTES >> 20;
            self.write(&Entry::Notice {
                text: format!("The log has reached {megabytes} MB. Only its end follows."),
            });
            self.overflow.get_or_insert_default();
        }
    }

    pub fn notice(&mut self, text: impl Into<String>) {
        self.record(Entry::Notice { text: text.into() });
    }

    fn write(&mut self, entry: &Entry) {
        if let Err(error) = self.transcript.append(entry)
            && self.overflow.is_none()
        {
            tracing::warn!(job = %self.job, %error, "cannot write the transcript");
            self.overflow = Some(VecDeque::new());
        }
    }

    /// On a full disk it waits for room: nothing of the job runs any more, and the outcome may have
    /// been dear.
    pub async fn finish(&mut self, outcome: Outcome) -> Result<()> {
        match &outcome.ending {
            Ending::Fault { error } | Ending::Obstructed { error } => self.notice(&error.message),
            Ending::HookRejected { output } => self.notice(output),
            _ => {}
        }
        for entry in self.overflow.as_mut().map(std::mem::take).unwrap_or_default() {
            self.write(&entry);
        }
        let finished = Report::Finished(outcome);
        loop {
            match self.report(&finished) {
                Err(error) if is_disk_full(&error) => {
                    self.activity.send_replace(Some("waiting for room on the disk".to_owned()));
                    tokio::time::sleep(WHILE_DISK_IS_FULL).await;
                }
                reported => return reported,
            }
        }
    }

    /// Stays until a daemon has acted on the outcome, since nothing else would start one that died.
    pub async fn hand_over(self) -> Result<()> {
        self.poking.abort();
        if is_wanted(&self.client) {
            self.client.poke(self.job, None).await?;
        }
        Ok(())
    }
}

async fn keep_poking(client: Client, job: JobId, mut activity: watch::Receiver<Option<String>>) {
    while activity.changed().await.is_ok() {
        let doing = activity.borrow_and_update().as_deref().map(|doing| text::line(doing, ACTIVITY_COLUMNS));
        let mut pause = BETWEEN_POKES;
        if is_wanted(&client)
            && let Err(error) = client.poke(job, doing).await
        {
            tracing::warn!(%job, %error, "cannot reach the daemon");
            pause = AFTER_FAILED_POKE;
            activity.mark_changed();
        }
        tokio::time::sleep(pause).await;
    }
}

/// No daemon is wanted by a user who has stopped it, or who has deleted the home.
fn is_wanted(client: &Client) -> bool {
    client.home().database().exists() && !client.home().stopped_marker().exists()
}
