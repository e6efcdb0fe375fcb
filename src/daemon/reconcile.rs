//! Making the world match the open jobs. Recovery is this same path: there is no other.
//!
//! For each job the daemon tries its lock first and reads its reports second, so that a runner cannot
//! finish unseen between the two. Liveness is a held lock, never a process id.

use anyhow::Context;
use jiff::Timestamp;

use super::core::Core;
use super::ledger::Change;
use crate::job::{Folder, Lock};
use crate::lifecycle::payload::Submission;
use crate::lifecycle::{
    Delivery, Edition, Ending, Feature, Input, Job, JobId, Left, Outcome, Refusal, Report, Role, commons,
};
use crate::process;

#[derive(Default)]
pub struct Run {
    /// A runner lives, or has just been spawned, and its end will be noticed.
    pub watched: bool,
    /// The job's folder has been looked at since anything last happened to it.
    pub seen: bool,
    pub activity: Option<String>,
    pub retry_at: Option<Timestamp>,
    /// How often a runner has been started for the job, or could not be.
    pub tries: u32,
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
            self.borrow_baseline(job, now)?;
            self.spare_learner(job)?;
        }
        // What has just been read may have closed jobs and opened others.
        if self.stirred {
            return Ok(());
        }

        let (mut running, mut waiting) = (Vec::new(), Vec::new());
        for (feature, job) in open.iter().filter_map(|&job| self.open_job(job)) {
            match self.runs.get(&job.id) {
                Some(Run { watched: false, retry_at: None, .. }) => waiting.push((feature, job)),
                _ => running.push((feature, job)),
            }
        }
        let schedule = self.conditions(now).schedule(&running, waiting);
        let before = std::mem::replace(&mut self.schedule, schedule);
        self.touched.extend(before.waits.keys().chain(self.schedule.waits.keys()).map(|job| job.feature));
        self.schedule.start.clone().into_iter().try_for_each(|job| self.start_runner(job, now))?;
        self.decide_commons(commons::Input::Scheduled { halts: self.schedule.halts.clone() })
    }

    /// A runner has something to say.
    pub fn poked(&mut self, job: JobId, activity: Option<String>) {
        if let Some(run) = self.runs.get_mut(&job) {
            run.activity = activity;
            self.touched.insert(job.feature);
            // A disk fills without any event.
            self.stirred |= self.schedule.halts.is_empty()
                && self.conditions(Timestamp::now()).lacks_room(&self.preferences.limits);
            if let Err(error) = self.follow(job) {
                self.runs.entry(job).or_default().seen = false;
                self.note_trouble(&error);
            }
        }
        self.board.transcript_grew(job);
    }

    /// Brings the machine up to date with the job's folder, and gives the lock if no runner holds it. A
    /// folder that cannot be used is that job's fault, and must not hold up the others.
    pub(super) fn look_at(&mut self, job: JobId) -> Result<Option<Lock>, Refusal> {
        let folder = self.folder(job);
        let lock = match folder.try_lock() {
            Ok(lock) => lock,
            Err(error) => {
                // A runner may be at work all the same, so the job has to stay open.
                self.could_not_start(
                    job,
                    &Refusal::new(format!("Cannot use {}: {error}.", folder.path().display())),
                );
                return Ok(None);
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
        if position == from || self.open_job(job).is_none() {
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
        let Some(work) = self.open_job(job).map(|(_, job)| &job.work) else { return Ok(()) };
        let hold = work.agent().and_then(|agent| holds.get(&agent.name));
        // A hold with no end is in the inbox, and another vendor's bill is no answer to it. Learning waits for neither.
        let hold = hold.filter(|hold| hold.until.is_some() || work.role() == Some(Role::Learn));
        if hold.is_none() || self.has_runner(job) {
            return Ok(());
        }
        self.decide(job.feature, Input::AgentHeld { job, held: holds.keys().cloned().collect() })
    }

    /// Checks run once on a base, however many features start there.
    fn borrow_baseline(&mut self, job: JobId, now: Timestamp) -> Result<(), Refusal> {
        let Some((feature, open)) = self.open_job(job) else { return Ok(()) };
        let known = feature.base_check(open).and_then(|check| self.ledger.commons.baseline(&check, now));
        let known = known.filter(|(_, result)| result.exit.passed() || !feature.evidence.baseline.retried);
        match known.filter(|_| !self.has_runner(job)) {
            Some((from, result)) => self.decide(job.feature, Input::BaselineKnown { job, from, result }),
            None => Ok(()),
        }
    }

    /// A repository is learned once, however many features start together.
    fn spare_learner(&mut self, job: JobId) -> Result<(), Refusal> {
        let Some((feature, open)) = self.open_job(job) else { return Ok(()) };
        let latest = feature.learns(open).and_then(|repo| self.ledger.commons.learning.get(repo)?.last_try);
        let seen = feature.origin.learning.as_ref().and_then(|due| due.after);
        let is_news = |(latest, _): (JobId, _)| Some(latest) != seen && latest.feature != job.feature;
        if !latest.is_some_and(is_news) || self.has_runner(job) {
            return Ok(());
        }
        self.decide(job.feature, Input::LearningTried { job })
    }

    fn has_runner(&self, job: JobId) -> bool {
        self.runs.get(&job).is_some_and(|run| run.watched)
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

    pub(super) fn open_job(&self, id: JobId) -> Option<(&Feature, &Job)> {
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
    let on_base = change.feature().and_then(|feature| feature.base_check(feature.jobs.get(job)?));
    if let (
        Some(check),
        Report::Finished(Outcome { ending: Ending::Ran(result), worktree: Left::Unchanged }),
    ) = (on_base, &report)
    {
        change.decide_commons(commons::Input::BaseChecked { check, job, result: result.clone() })?;
    }
    let learning = change.feature().and_then(|feature| {
        Some((feature.learns(feature.jobs.get(job)?)?.clone(), edition_in(&report, feature)))
    });
    // A failed first turn counts, or each waiting feature would pay for one while this one waits to retry.
    let has_tried =
        matches!(&report, Report::Finished(it) if !matches!(it.ending, Ending::Stopped | Ending::Preempted));
    let before = spent(change);
    change.decide(Input::Report { job, report })?;
    if let Some((repo, edition)) = learning.filter(|_| has_tried) {
        change.decide_commons(commons::Input::LearningTried { repo, job, edition })?;
    }
    change.decide_commons(commons::Input::Spent { day, amount: spent(change).saturating_sub(before) })
}

fn edition_in(report: &Report, feature: &Feature) -> Option<Edition> {
    let Report::Finished(Outcome { ending: Ending::Delivered { delivery }, .. }) = report else {
        return None;
    };
    let Delivery::Submission(Submission::Knowledge(knowledge)) = delivery else { return None };
    Some(Edition { commit: feature.base.commit.clone(), knowledge: knowledge.clone().into() })
}
