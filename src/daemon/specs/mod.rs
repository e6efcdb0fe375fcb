//! From an open job to the spec that its runner is given.

mod forge;

use std::collections::BTreeMap;

use jiff::SignedDuration;

pub use self::forge::route;
use super::memory::Memory;
use super::prompts;
use crate::config::Home;
use crate::forge::neutralize;
use crate::job::{Action, Assignment, Folder, OldCode, Place, Policy, Resumption, Serve, Spec, image_type};
use crate::lifecycle::commons::{Commons, Stance};
use crate::lifecycle::*;

/// Learning is optional, so it may take only this part of the budget, and this much time.
const LEARNING_SHARE: f64 = 0.2;
const LEARNING_TIME: SignedDuration = SignedDuration::from_mins(20);

/// All that a spec is made from.
pub struct Specs<'a> {
    /// As the job's lane sees it.
    pub feature: &'a Feature,
    pub commons: &'a Commons,
    pub home: &'a Home,
    pub memory: &'a Memory,
    /// What is left of the day's budget.
    pub left_today: Usd,
}

impl Specs<'_> {
    pub fn of(&self, job: &Job) -> Result<Spec, Refusal> {
        let feature = self.feature;
        let begun = job.started_at.is_some() || job.is_stopping();
        let panel = feature.last_job_but_settling().filter(|member| {
            member.work.concern().is_some() && job.work.settling() == Some(Settling::Restore)
        });
        let takes_in_changes =
            job.work.role().is_some_and(Role::writes) || job.work == Work::Settle { how: Settling::Save };
        let mut limits = feature.settings.limits.clone();
        if job.work.role() == Some(Role::Learn) {
            limits.turn_timeout = limits.turn_timeout.min(LEARNING_TIME);
        }
        Ok(Spec {
            job: job.id,
            action: if begun { Action::CleanUp } else { self.action(job)? },
            place: place(feature),
            position: feature.workspace.position.clone(),
            needs_known_position: job.work.needs_known_position(),
            settling: job.work.settling(),
            agent_kind: panel.unwrap_or(job).work.agent().map(|agent| agent.kind),
            shares_worktree: job.work.concern().is_some(),
            gate_paths: takes_in_changes.then(|| feature.settings.gate_paths.clone()),
            variables: variables(feature, Some(job)),
            wrap: feature.settings.wrap.clone(),
            limits,
        })
    }

    fn action(&self, job: &Job) -> Result<Action, Refusal> {
        let feature = self.feature;
        let missing = |what: &str| Refusal::new(format!("Job {} has no {what}.", job.id));
        Ok(match job.work.clone() {
            Work::Prepare => Action::Prepare { copy: feature.settings.copy.clone() },
            Work::Setup { command } => Action::Setup { command },
            Work::Branch => Action::Branch { wanted: feature.wanted_branch() },
            Work::Agent { role, agent, .. } => Action::Agent(Box::new(self.assignment(job, role, agent)?)),
            Work::Commit { .. } => Action::Commit {
                parent: feature.head.clone(),
                base: feature.base.commit.clone(),
                message: commit_message(feature),
                commands: check_commands(feature),
                resolved: (feature.effort.as_ref().and_then(Effort::conflict))
                    .map(|(commit, conflict)| (commit.clone(), conflict.paths.clone())),
            },
            Work::Land { commit, .. } => {
                Action::Rebase { replay: Box::new(feature.landing_of(commit)), resolved: None }
            }
            Work::Inspect => Action::Inspect {
                base: feature.base.commit.clone(),
                head: feature.head.commit.clone(),
                commands: check_commands(feature),
            },
            Work::Check { command, on, .. } => Action::Shell {
                policy: (!feature.is_vetted(&command)).then(|| self.policy(job)),
                on_old_code: (feature.inspection().filter(|_| on == Subject::OldCode))
                    .map(|found| OldCode { parent: feature.head.clone(), tests: found.new_tests.clone() }),
                command,
            },
            Work::Teardown { command } => Action::Shell { command, policy: None, on_old_code: None },
            Work::Settle { .. } => Action::Settle,
            Work::Revert => {
                let guard = feature.workspace.guard.clone().ok_or_else(|| missing("change to undo"))?;
                Action::Revert { paths: guard.paths.into_iter().collect(), to: guard.since }
            }
            Work::Preserve => Action::Preserve { name: rewind_ref(job.id) },
            Work::Publish => forge::publishing(feature).ok_or_else(|| missing("branch"))?,
            Work::Reply { task } => {
                forge::replying(feature, &task).ok_or_else(|| missing("comment to answer"))?
            }
            Work::Merge => forge::merging(feature).ok_or_else(|| missing("base branch"))?,
            Work::PlanRebase { aim } => Action::PlanRebase {
                head: feature.head.clone(),
                base: feature.base.clone(),
                goal: forge::goal(feature, aim).ok_or_else(|| missing("branch to catch up with"))?,
            },
            Work::Rebase => {
                let going = feature.rebasing.going.as_ref().ok_or_else(|| missing("rebase to go on with"))?;
                Action::Rebase {
                    replay: Box::new(Replay::clone(&going.replay)),
                    resolved: going.conflict.as_deref().cloned(),
                }
            }
            Work::Remove => Action::Remove,
        })
    }

    fn assignment(&self, job: &Job, role: Role, agent: Agent) -> Result<Assignment, Refusal> {
        let (Feature { settings, origin, .. }, concern) = (self.feature, job.work.concern());
        let thread = self.feature.thread_of(concern);
        let prompt = prompts::render(
            self.feature,
            role,
            concern,
            &agent,
            self.memory,
            self.home,
            &self.material_of(job),
        )?;
        let resumed = thread.resumable_by(&agent, role).map(|id| (id, &prompt.next_message));
        let resume = resumed.or_else(|| Some((self.feature.continued_by(&agent, role)?, &prompt.whole)));
        let resume =
            resume.map(|(id, message)| Resumption { conversation: id.to_owned(), message: message.clone() });
        let serve = settings.serve.clone().filter(|_| role == Role::Qa);
        let images = origin.attachments.iter().filter(|path| !role.is_blind() && image_type(path).is_some());
        Ok(Assignment {
            wind_up: (role.writes() && agent.context == ContextMode::Fresh).then_some(prompt.wind_up),
            sandbox: settings.sandbox.clone(),
            budget_tokens: settings.limits.budget_tokens.saturating_sub(self.feature.jobs.unpriced_tokens()),
            agent,
            prompt: prompt.whole,
            resume,
            images: images.cloned().collect(),
            material: prompt.material,
            contract: self.feature.contract(role),
            serve: serve.map(|command| Serve { command, port: self.feature.port() }),
            policy: self.policy(job),
            budget: self.budget_of(role).saturating_sub(self.feature.jobs.spent()).min(self.left_today),
        })
    }

    fn budget_of(&self, role: Role) -> Usd {
        let whole = self.feature.settings.limits.budget_usd;
        if role == Role::Learn { whole.scaled(LEARNING_SHARE) } else { whole }
    }

    fn policy(&self, job: &Job) -> Policy {
        let feature = self.feature;
        let (settings, origin) = (&feature.settings, &feature.origin);
        // A resumed conversation still points to the material of the jobs that it began in.
        let earlier = feature.jobs.iter().rev().filter(|other| {
            other.work.role().is_some()
                && (other.lane, other.work.concern()) == (job.lane, job.work.concern())
        });
        let conversation =
            earlier.take_while(|other| other.work == job.work).map(|other| self.material_of(other));
        let attached = origin.attachments.iter().filter(|_| !job.work.role().is_some_and(Role::is_blind));
        let own_check = feature.active_task().and_then(|task| task.spec.check.clone());
        let checks = settings.checks.iter().map(|check| check.run.clone()).chain(settings.setup.clone());
        let remembered = |wanted| self.commons.rules_of(&origin.repo.git_dir, wanted).cloned();
        Policy {
            mode: settings.permissions,
            may_write: job.work.role().is_some_and(Role::writes),
            worktree: feature.worktree(),
            readable: conversation
                .chain(
                    (job.work.role() == Some(Role::Qa))
                        .then(|| Folder::new(self.home.job(job.id)).screenshots()),
                )
                .chain(attached.filter_map(|path| Some(path.parent()?.to_owned())))
                .collect(),
            checks: checks.chain(own_check.filter(|check| feature.is_vetted(check))).collect(),
            granted: remembered(Stance::Allow).chain(feature.thread_of(job.work.concern()).granted).collect(),
            denied: remembered(Stance::Deny).collect(),
        }
    }

    fn material_of(&self, job: &Job) -> std::path::PathBuf {
        Folder::new(self.home.job(job.id)).material()
    }
}

fn place(feature: &Feature) -> Place {
    Place {
        repo: feature.origin.repo.clone(),
        path: feature.worktree(),
        checkpoint_ref: feature.checkpoint_ref(),
        branch: feature.workspace.branch.clone(),
        excluded: feature.excluded_paths(),
    }
}

/// The variables of a job, or of a person who works in the worktree by hand.
pub fn variables(feature: &Feature, job: Option<&Job>) -> BTreeMap<String, String> {
    let mut variables = vec![
        ("COGWAY_FEATURE", feature.id().to_string()),
        ("COGWAY_BASE", feature.base.commit.to_string()),
        ("COGWAY_PORT", feature.port().to_string()),
    ];
    if let Some(Job { id, work, .. }) = job {
        variables.extend([
            ("COGWAY_JOB", id.to_string()),
            ("COGWAY_ROLE", work.role().map(|role| role.to_string()).unwrap_or_default()),
            ("COGWAY_TASK", work.task().map(TaskId::to_string).unwrap_or_default()),
        ]);
    }
    variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// An agent's words must not close an issue or call on a person when the commit reaches a forge.
fn commit_message(feature: &Feature) -> String {
    let title = feature.active_task().map_or(&feature.origin.title, |task| &task.spec.title).trim();
    let handoff = feature.effort.as_ref().and_then(|effort| effort.handoff.as_ref());
    let message = match handoff.map(|handoff| (&handoff.commit_message, &handoff.summary)) {
        Some((Some(message), _)) => message.trim().to_owned(),
        Some((None, summary)) => format!("{title}\n\n{}", summary.trim()),
        None => title.to_owned(),
    };
    neutralize(&crate::api::text::inert(&message))
}

/// The command lines whose scripts have a say in what passes.
fn check_commands(feature: &Feature) -> Vec<String> {
    let Settings { checks, setup, .. } = &*feature.settings;
    let own = feature.active_task().and_then(|task| task.spec.check.as_ref());
    let all = checks.iter().map(|check| &check.run).chain(setup).chain(own);
    let of_done_tasks = feature.faces_final_checks().then(|| feature.checks_of_done_tasks());
    all.chain(of_done_tasks.into_iter().flatten()).cloned().collect()
}
