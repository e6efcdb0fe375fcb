//! Starting a job's runner, noticing its end, and giving up on a job whose runners all die.

use std::process::Stdio;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};

use super::core::Core;
use super::specs::Specs;
use crate::job::delivered;
use crate::lifecycle::{Ending, Feature, Input, JobId, Left, Outcome, Refusal, Report};
use crate::process::{self, crash_point};

/// Runners that may die on one job, cleaning up included, before it is given up.
const MOST_TRIES: u32 = 8;
/// The runner, and the one that cleans up after it.
const TRIES_WITHOUT_PAUSE: u32 = 2;
const FIRST_PAUSE: SignedDuration = SignedDuration::from_millis(100);

impl Core {
    /// Whether the runner does the job or cleans up after it is for the runner to see.
    pub(super) fn start_runner(&mut self, id: JobId, now: Timestamp) -> Result<(), Refusal> {
        let Some(lock) = self.look_at(id)? else { return Ok(()) };
        if self.is_hopeless(id) {
            let error = Refusal::new(format!("The runners of job {id} keep dying."));
            self.give_up(id, error);
            return Ok(());
        }
        let Some((feature, job)) = self.open_job(id) else { return Ok(()) };
        let left_today = self.conditions(now).left_today(feature);
        let feature = &feature.in_lane(job.lane);
        let memory = &self.recall(feature, job.work.role());
        let spec =
            Specs { feature, commons: &self.ledger.commons, home: &self.home, memory, left_today }.of(job);
        let started = job.started_at.is_some();
        let written = match spec {
            Ok(spec) => self.folder(id).write_spec(&spec, &lock).context("Cannot write the job's spec"),
            Err(error) => return self.close(id, Ending::Obstructed { error }),
        };
        drop(lock);
        self.touched.insert(id.feature);
        // The last runner's spec will do for cleaning up, which must not wait for room.
        let written = written
            .or_else(|error| if started && process::is_disk_full(&error) { Ok(()) } else { Err(error) });
        match written.and_then(|()| self.spawn(id)) {
            Ok(()) => {
                let run = self.runs.entry(id).or_default();
                (run.watched, run.tries) = (true, run.tries + 1);
            }
            // A job that has been started stays open until its processes are known to be gone.
            Err(error) if started || process::is_disk_full(&error) => self.could_not_start(id, &error.into()),
            Err(error) => return self.close(id, Ending::Fault { error: error.into() }),
        }
        Ok(())
    }

    fn spawn(&self, job: JobId) -> Result<()> {
        let mut command = self.env.command(process::this_program()?);
        command.arg("runner").arg(self.folder(job).path()).current_dir(self.home.root());
        let log = std::fs::File::options().create(true).append(true).open(self.home.daemon_log())?;
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        crash_point("before spawn");
        let mut runner = command.spawn().context("Cannot start a runner")?;
        crash_point("after spawn");
        let handle = self.handle.clone();
        tokio::spawn(async move {
            let waited = runner.wait().await.map(drop);
            handle.tell(move |core| core.runner_ended(job, waited));
        });
        Ok(())
    }

    pub(super) fn runner_ended(&mut self, job: JobId, waited: std::io::Result<()>) {
        let Some(run) = self.runs.get_mut(&job) else { return };
        (run.watched, run.seen, run.activity) = (false, false, None);
        if let Err(error) = &waited {
            tracing::warn!(%job, %error, "lost track of a runner");
        }
        if waited.is_err() || run.tries > TRIES_WITHOUT_PAUSE {
            run.retry_at = Some(next_try(run.tries));
        }
        self.stirred = true;
    }

    pub(super) fn could_not_start(&mut self, job: JobId, error: &Refusal) {
        tracing::warn!(%job, "{error}");
        let hopeless = self.is_hopeless(job);
        let run = self.runs.entry(job).or_default();
        (run.seen, run.tries) = (true, run.tries + 1);
        run.retry_at = Some(next_try(run.tries));
        if hopeless {
            self.give_up(job, error.clone());
        }
    }

    /// A full disk kills runners too, and is for waiting out.
    fn is_hopeless(&self, id: JobId) -> bool {
        let has_room = |(feature, _): (&Feature, _)| {
            !self.conditions(Timestamp::now()).lacks_room(&feature.settings.limits)
        };
        self.runs.get(&id).is_some_and(|run| run.tries >= MOST_TRIES)
            && self.open_job(id).is_some_and(has_room)
    }

    /// No runner has ended the job's processes, so the daemon does, before the worktree can go to another.
    fn give_up(&mut self, id: JobId, error: Refusal) {
        let Some((feature, _)) = self.open_job(id) else { return };
        let (folder, grace) = (self.folder(id), feature.settings.limits.grace.unsigned_abs());
        let error = error.hint(format!("There may be more in {}.", self.home.daemon_log().display()));
        let handle = self.handle.clone();
        self.runs.entry(id).or_default().watched = true;
        tokio::spawn(async move {
            let ending = match (process::sweep_lost(folder.path(), grace).await, folder.read_reports(0)) {
                (Err(survivors), _) => Ending::Obstructed { error: survivors.into() },
                (Ok(_), Ok((reports, _))) => delivered(reports).unwrap_or(Ending::Obstructed { error }),
                (Ok(_), Err(_)) => Ending::Obstructed { error },
            };
            handle.tell(move |core| {
                core.runner_ended(id, Ok(()));
                if let Err(error) = core.close(id, ending) {
                    core.note_trouble(&error);
                }
            });
        });
    }

    /// Closes a job for which no runner will write an outcome.
    fn close(&mut self, id: JobId, ending: Ending) -> Result<(), Refusal> {
        let started = self.open_job(id).is_some_and(|(_, job)| job.started_at.is_some());
        let worktree = if started { Left::Unsettled { error: ending.summary() } } else { Left::Unchanged };
        let report = Report::Finished(Outcome { ending, worktree });
        self.decide(id.feature, Input::Report { job: id, report })
    }
}

fn next_try(tries: u32) -> Timestamp {
    let doublings = tries.min(MOST_TRIES).saturating_sub(TRIES_WITHOUT_PAUSE + 1);
    Timestamp::now().checked_add(FIRST_PAUSE * (1 << doublings)).unwrap_or(Timestamp::MAX)
}
