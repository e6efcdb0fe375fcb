//! Making the world match the open jobs. Recovery is this same path: there is no other.
//!
//! For each job the daemon tries its lock first and reads its reports second, so that a runner cannot
//! finish unseen between the two. Liveness is a held lock, never a process id.

use std::process::Stdio;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};

use super::core::Core;
use super::ledger::Change;
use super::specs::Specs;
use crate::job::{Folder, Lock};
use crate::lifecycle::commons;
use crate::lifecycle::{Ending, Feature, Input, Job, JobId, Left, Outcome, Refusal, Report};
use crate::process;

/// Runners that may die on one job, cleaning up included, before it is given up.
const MOST_RUNNERS: u32 = 6;

#[derive(Default)]
pub struct Run {
    /// A runner lives, or has just been spawned, and its end will be noticed.
    pub watched: bool,
    /// The job's folder has been looked at since anything last happened to it.
    pub seen: bool,
    pub activity: Option<String>,
    pub retry_at: Option<Timestamp>,
    runners: u32,
    controls_sent: usize,
}

impl Core {
    pub fn reconcile(&mut self, now: Timestamp) -> Result<(), Refusal> {
        let open: Vec<_> =
            self.ledger.live().flat_map(|feature| feature.jobs.open_ones()).map(|job| job.id).collect();
        self.runs.retain(|job, _| open.binary_search(job).is_ok());
        for &job in &open {
            let run = self.runs.entry(job).or_default();
            run.retry_at = run.retry_at.filter(|&at| at > now);
            if !run.seen {
                self.look_at(job)?;
            }
            self.send_controls(job)?;
            self.find_stand_in(job)?;
        }
        // What has just been read may have closed jobs and opened others.
        if self.stirred {
            return Ok(());
        }

        let (mut running, mut waiting) = (Vec::new(), Vec::new());
        for (feature, job) in open.iter().filter_map(|&job| self.open_job(job)) {
            match self.runs.get(&job.id) {
                Some(Run { watched: false, retry_at: None, .. }) => waiting.push((feature, job)),
                _ => running.push(job),
            }
        }
        let schedule = self.conditions(now).schedule(&running, waiting);
        let before = std::mem::replace(&mut self.schedule, schedule);
        self.touched.extend(before.waits.keys().chain(self.schedule.waits.keys()).map(|job| job.feature));
        self.schedule.start.clone().into_iter().try_for_each(|job| self.start_runner(job, now))
    }

    /// A runner has something to say.
    pub fn poked(&mut self, job: JobId, activity: Option<String>) {
        if let Some(run) = self.runs.get_mut(&job) {
            run.activity = activity;
            self.touched.insert(job.feature);
            if let Err(error) = self.follow(job) {
                self.runs.entry(job).or_default().seen = false;
                self.note_trouble(&error);
            }
        }
        self.board.transcript_grew(job);
    }

    /// Brings the machine up to date with the job's folder, and gives the lock if no runner holds it. A
    /// folder that cannot be used is that job's fault, and must not hold up the others.
    fn look_at(&mut self, job: JobId) -> Result<Option<Lock>, Refusal> {
        let folder = self.folder(job);
        let lock = match folder.try_lock() {
            Ok(lock) => lock,
            Err(error) => {
                let error = Refusal::new(format!("Cannot use {}: {error}.", folder.path().display()));
                return self.close(job, Ending::Fault { error }).map(|()| None);
            }
        };
        self.follow(job)?;
        let run = self.runs.entry(job).or_default();
        run.seen = true;
        if lock.is_none() && !std::mem::replace(&mut run.watched, true) {
            let handle = self.handle.clone();
            // Not on tokio's pool, which would keep the daemon from ending while runners live.
            std::thread::spawn(move || {
                let waited = folder.lock().map(drop);
                handle.tell(move |core| core.runner_ended(job, waited));
            });
        }
        Ok(lock)
    }

    /// Gives the job's new reports to the machine. Their position is committed with the events that they
    /// cause, so each is used once.
    fn follow(&mut self, job: JobId) -> Result<(), Refusal> {
        let from = self.ledger.store.cursor(job)?;
        let (reports, position) = match self.folder(job).read_reports(from) {
            Ok(read) => read,
            Err(error) => {
                tracing::warn!(%job, %error, "cannot read the job's reports");
                return Ok(());
            }
        };
        if reports.is_empty() || self.open_job(job).is_none() {
            return Ok(());
        }
        let mut change = self.ledger.change(Some(job.feature))?;
        let today = self.conditions(change.now).today;
        for report in reports {
            take_report(&mut change, job, report, today)?;
        }
        change.cursor = Some((job, position));
        self.commit(change)
    }

    /// Only while no runner has been given the job's spec, which names its agent.
    fn find_stand_in(&mut self, job: JobId) -> Result<(), Refusal> {
        let holds = &self.ledger.commons.holds;
        let agent = self.open_job(job).and_then(|(_, job)| job.work.agent());
        let hold = agent.and_then(|agent| holds.get(&agent.name));
        // A hold with no end is in the inbox, and another vendor's bill is no answer to it.
        if hold.is_none_or(|hold| hold.until.is_none()) || self.runs.get(&job).is_some_and(|run| run.watched)
        {
            return Ok(());
        }
        self.decide(job.feature, Input::AgentHeld { job, held: holds.keys().cloned().collect() })
    }

    fn send_controls(&mut self, id: JobId) -> Result<(), Refusal> {
        let (Some((_, job)), Some(run)) = (self.open_job(id), self.runs.get(&id)) else { return Ok(()) };
        let (folder, count) = (self.folder(id), job.controls.len());
        if run.controls_sent == count {
            return Ok(());
        }
        folder.replay_controls(&job.controls).with_context(|| format!("Cannot write to job {id}"))?;
        self.runs.entry(id).or_default().controls_sent = count;
        // A runner that is not listening yet reads the file as soon as it is.
        tokio::spawn(async move {
            if let Err(error) = process::socket::connect(&folder.socket()).await {
                tracing::debug!(job = %id, %error, "no runner is listening");
            }
        });
        Ok(())
    }

    /// Whether the runner does the job or cleans up after it is for the runner to see.
    fn start_runner(&mut self, id: JobId, now: Timestamp) -> Result<(), Refusal> {
        let Some(lock) = self.look_at(id)? else { return Ok(()) };
        let Some((feature, job)) = self.open_job(id) else { return Ok(()) };
        if self.runs.get(&id).is_some_and(|run| run.runners >= MOST_RUNNERS) {
            let error = Refusal::new(format!("The runners of job {id} keep dying."))
                .hint(format!("Their complaints are in {}.", self.home.daemon_log().display()));
            return self.close(id, Ending::Obstructed { error });
        }
        let left_today = self.conditions(now).left_today(feature);
        let spec = Specs { feature, commons: &self.ledger.commons, home: &self.home, left_today }.of(job);
        let started = job.started_at.is_some();
        let spawned = match spec {
            Ok(spec) => self.folder(id).write_spec(&spec, &lock).context("Cannot write the job's spec"),
            Err(error) => return self.close(id, Ending::Obstructed { error }),
        };
        drop(lock);
        self.runs.entry(id).or_default().runners += 1;
        self.touched.insert(id.feature);
        match spawned.and_then(|()| self.spawn(id)) {
            Ok(()) => self.runs.entry(id).or_default().watched = true,
            // A job that has been started stays open until its processes are known to be gone.
            Err(error) if started => self.runner_ended(id, Err(std::io::Error::other(error))),
            Err(error) => return self.close(id, Ending::Fault { error: error.into() }),
        }
        Ok(())
    }

    fn spawn(&self, job: JobId) -> Result<()> {
        let mut command = self.env.command(process::this_program()?);
        command.arg("runner").arg(self.folder(job).path()).current_dir(self.home.root());
        let log = std::fs::File::options().create(true).append(true).open(self.home.daemon_log())?;
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        fail::fail_point!("daemon");
        let mut runner = command.spawn().context("Cannot start a runner")?;
        fail::fail_point!("daemon");
        let handle = self.handle.clone();
        tokio::spawn(async move {
            let waited = runner.wait().await.map(drop);
            handle.tell(move |core| core.runner_ended(job, waited));
        });
        Ok(())
    }

    fn runner_ended(&mut self, job: JobId, waited: std::io::Result<()>) {
        let Some(run) = self.runs.get_mut(&job) else { return };
        (run.watched, run.seen, run.activity) = (false, false, None);
        if let Err(error) = &waited {
            tracing::warn!(%job, %error, "lost track of a runner");
        }
        if waited.is_err() || run.runners > 2 {
            run.retry_at =
                Timestamp::now().checked_add(SignedDuration::from_secs(run.runners.max(1).into())).ok();
        }
        self.stirred = true;
    }

    /// Closes a job for which no runner will write an outcome.
    fn close(&mut self, id: JobId, ending: Ending) -> Result<(), Refusal> {
        let started = self.open_job(id).is_some_and(|(_, job)| job.started_at.is_some());
        let worktree = if started { Left::Unsettled { error: ending.summary() } } else { Left::Unchanged };
        self.decide(
            id.feature,
            Input::Report { job: id, report: Report::Finished(Outcome { ending, worktree }) },
        )
    }

    fn open_job(&self, id: JobId) -> Option<(&Feature, &Job)> {
        let feature = self.ledger.live_one(id.feature)?;
        Some((feature, feature.jobs.get(id).filter(|job| job.closed.is_none())?))
    }

    pub fn folder(&self, job: JobId) -> Folder {
        Folder::new(self.home.job(job))
    }
}

/// Gives a report to its feature, and to the commons whatever in it concerns all features.
fn take_report(
    change: &mut Change,
    job: JobId,
    report: Report,
    day: jiff::civil::Date,
) -> Result<(), Refusal> {
    let spent = |change: &Change| change.feature().map(|feature| feature.jobs.spent()).unwrap_or_default();
    let agent = change.feature().and_then(|feature| feature.jobs.get(job)?.work.agent());
    let keep = agent.map_or(0, |agent| agent.keep_quota);
    match (&report, agent.map(|agent| agent.name.clone())) {
        (&Report::Quota(quota), Some(agent)) => {
            change.decide_commons(commons::Input::QuotaSeen { agent, quota, keep })?
        }
        (Report::Finished(Outcome { ending: Ending::Unavailable { why }, .. }), Some(agent)) => {
            change.decide_commons(commons::Input::AgentUnavailable { agent, why: why.clone() })?;
        }
        (Report::Accepted { .. }, Some(agent)) => {
            change.decide_commons(commons::Input::AgentWorked { agent })?
        }
        _ => {}
    }
    let before = spent(change);
    change.decide(Input::Report { job, report })?;
    change.decide_commons(commons::Input::Spent { day, amount: spent(change).saturating_sub(before) })
}
