//! Which waiting jobs may start, and why the others may not. It does no I/O.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use jiff::civil::Date;

use crate::api::Wait;
use crate::lifecycle::commons::{Commons, Halt};
use crate::lifecycle::{Feature, Job, JobId, Limits, Status, Usd, Work};

/// What the scheduler weighs, beside the jobs.
pub struct Conditions<'a> {
    pub commons: &'a Commons,
    /// The user's. A feature's own can only lower them.
    pub limits: &'a Limits,
    pub today: Date,
    pub midnight: Timestamp,
    pub home: &'a Path,
    pub free_bytes: u64,
}

#[derive(Debug, Default)]
pub struct Schedule {
    pub start: Vec<JobId>,
    pub waits: BTreeMap<JobId, (Status, Wait)>,
    pub halts: Vec<Halt>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pool {
    Agents,
    Checks,
}

impl Conditions<'_> {
    /// Slots go to a feature that a person has just answered, and then to whichever job has waited longest.
    /// A feature's next job joins the back of the queue, so no feature can keep a slot.
    pub fn schedule(&self, running: &[(&Feature, &Job)], mut waiting: Vec<(&Feature, &Job)>) -> Schedule {
        let mut in_use: BTreeMap<Pool, u32> = BTreeMap::new();
        running
            .iter()
            .filter_map(|(_, job)| pool(job))
            .for_each(|pool| *in_use.entry(pool).or_default() += 1);
        let mut on_bases: Vec<_> =
            running.iter().filter_map(|(feature, job)| feature.base_check(job)).collect();
        let mut learned: Vec<_> = running.iter().filter_map(|(feature, job)| feature.learns(job)).collect();
        // A job that has been started holds its slot until it has been cleaned up after.
        waiting.sort_by_key(|(feature, job)| {
            (job.started_at.is_none(), !feature.just_answered, job.opened_at, job.id)
        });

        let mut schedule = Schedule::default();
        for (feature, job) in waiting {
            let only_ends = job.started_at.is_some() || job.is_stopping();
            let full = pool(job)
                .filter(|&pool| in_use.get(&pool).is_some_and(|&used| used >= self.size(pool, feature)));
            if !only_ends && let Some((wait, halt)) = self.hold(feature, job) {
                schedule.waits.insert(job.id, (Status::Held, wait));
                schedule.halts.extend(halt);
            } else if !only_ends && let Some(pool) = full {
                let what = if pool == Pool::Agents { "an agent" } else { "a check" };
                schedule.waits.insert(job.id, queued(format!("waiting for {what} slot")));
            } else if !only_ends && feature.base_check(job).is_some_and(|check| on_bases.contains(&check)) {
                schedule.waits.insert(job.id, queued("another feature is checking the base".to_owned()));
            } else if !only_ends && feature.learns(job).is_some_and(|repo| learned.contains(&repo)) {
                schedule
                    .waits
                    .insert(job.id, queued("another feature is learning the repository".to_owned()));
            } else {
                learned.extend(feature.learns(job));
                on_bases.extend(feature.base_check(job));
                pool(job).into_iter().for_each(|pool| *in_use.entry(pool).or_default() += 1);
                schedule.start.push(job.id);
            }
        }
        // A job that is at work may be unable to write its outcome, and then none would ever wait.
        if !(running.is_empty() && schedule.start.is_empty()) && self.lacks_room(self.limits) {
            schedule.halts.push(Halt::DiskFull { path: self.home.to_owned() });
        }
        schedule
    }

    pub fn daily_budget(&self, feature: Option<&Feature>) -> Usd {
        let own =
            feature.map_or(self.limits.daily_budget_usd, |feature| feature.settings.limits.daily_budget_usd);
        self.commons.budget_on(self.today, own.min(self.limits.daily_budget_usd))
    }

    pub fn left_today(&self, feature: &Feature) -> Usd {
        self.daily_budget(Some(feature)).saturating_sub(self.commons.spent_on(self.today))
    }

    /// By the user's limit, or by `own` where that asks for more.
    pub fn lacks_room(&self, own: &Limits) -> bool {
        self.free_bytes < u64::from(self.limits.free_disk_mb.max(own.free_disk_mb)) << 20
    }

    fn size(&self, pool: Pool, feature: &Feature) -> u32 {
        let own = &feature.settings.limits;
        match pool {
            Pool::Agents => self.limits.agents.min(own.agents),
            Pool::Checks => self.limits.checks.min(own.checks),
        }
    }

    fn hold(&self, feature: &Feature, job: &Job) -> Option<(Wait, Option<Halt>)> {
        let wait = |reason: String, until| Wait { reason, until, needs_person: false };
        let frees_room = matches!(job.work, Work::Teardown { .. } | Work::Remove);
        if !frees_room && self.lacks_room(&feature.settings.limits) {
            let halt = Halt::DiskFull { path: self.home.to_owned() };
            return Some((wait("the disk is nearly full".to_owned(), None), Some(halt)));
        }
        if let Some(hold) = self.commons.holds.get(&job.work.agent()?.name) {
            return Some((
                Wait { needs_person: hold.until.is_none(), ..wait(hold.why.to_string(), hold.until) },
                None,
            ));
        }
        (self.left_today(feature) == Usd::ZERO).then(|| {
            let halt = Halt::DailyBudget { day: self.today, budget: self.daily_budget(Some(feature)) };
            (wait("today's budget is spent".to_owned(), Some(self.midnight)), Some(halt))
        })
    }
}

fn queued(reason: String) -> (Status, Wait) {
    (Status::Queued, Wait { reason, until: None, needs_person: false })
}

fn pool(job: &Job) -> Option<Pool> {
    match job.work {
        Work::Agent { .. } => Some(Pool::Agents),
        Work::Check { .. } | Work::Setup { .. } => Some(Pool::Checks),
        _ => None,
    }
}

#[cfg(test)]
mod tests;
