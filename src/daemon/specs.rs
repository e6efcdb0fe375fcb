//! From an open job to the spec that its runner is given.

use std::collections::BTreeMap;

use super::prompts;
use crate::config::Home;
use crate::forge::neutralize;
use crate::job::{Action, Assignment, Folder, Place, Policy, Resumption, Spec, image_type};
use crate::lifecycle::commons::{Commons, Stance};
use crate::lifecycle::payload::Contract;
use crate::lifecycle::*;

/// All that a spec is made from.
pub struct Specs<'a> {
    pub feature: &'a Feature,
    pub commons: &'a Commons,
    pub home: &'a Home,
    /// What is left of the day's budget.
    pub left_today: Usd,
}

impl Specs<'_> {
    pub fn of(&self, job: &Job) -> Result<Spec, Refusal> {
        let feature = self.feature;
        let begun = job.started_at.is_some() || job.is_stopping();
        Ok(Spec {
            job: job.id,
            action: if begun { Action::CleanUp } else { self.action(job)? },
            place: place(feature),
            position: feature.workspace.position.clone(),
            needs_known_position: job.work.needs_known_position(),
            settling: job.work.settling(),
            agent_kind: job.work.agent().map(|agent| agent.kind),
            variables: variables(feature, Some(job)),
            wrap: feature.settings.wrap.clone(),
            limits: feature.settings.limits.clone(),
        })
    }

    fn action(&self, job: &Job) -> Result<Action, Refusal> {
        let feature = self.feature;
        let base_branch = || {
            feature.origin.base.branch.clone().ok_or_else(|| Refusal::new("The feature has no base branch."))
        };
        Ok(match job.work.clone() {
            Work::Prepare => Action::Prepare { copy: feature.settings.copy.clone() },
            Work::Setup { command } => Action::Setup { command },
            Work::Branch => Action::Branch { wanted: feature.wanted_branch() },
            Work::Agent { role, agent, .. } => Action::Agent(Box::new(self.assignment(job, role, agent)?)),
            Work::Commit { .. } => Action::Commit {
                parent: feature.head.clone(),
                base: feature.base.commit.clone(),
                message: commit_message(feature),
            },
            Work::Check { command, .. } => {
                Action::Shell { policy: (!feature.is_vetted(&command)).then(|| self.policy(job)), command }
            }
            Work::Teardown { command } => Action::Shell { command, policy: None },
            Work::Settle { .. } => Action::Settle,
            Work::Publish => publishing(feature),
            Work::Rebase => Action::Rebase { old_base: feature.base.commit.clone(), onto: base_branch()? },
            Work::Merge => Action::Merge { into: base_branch()? },
            Work::Remove => Action::Remove,
        })
    }

    fn assignment(&self, job: &Job, role: Role, agent: Agent) -> Result<Assignment, Refusal> {
        let Feature { settings, graph, origin, thread, .. } = self.feature;
        let prompt = prompts::render(self.feature, role, &agent, self.home, &self.material_of(job))?;
        let resumed = thread.resumable_by(&agent, role).map(|id| (id, &prompt.next_message));
        let resume = resumed.or_else(|| Some((self.feature.continued_by(&agent, role)?, &prompt.whole)));
        let resume =
            resume.map(|(id, message)| Resumption { conversation: id.to_owned(), message: message.clone() });
        let tasks = graph.iter().filter(|_| role.writes()).map(|task| task.spec.id.clone());
        let images =
            origin.attachments.iter().filter(|path| role != Role::Research && image_type(path).is_some());
        Ok(Assignment {
            wind_up: (role.writes() && agent.context == ContextMode::Fresh).then_some(prompt.wind_up),
            sandbox: settings.sandbox.clone(),
            budget_tokens: settings.limits.budget_tokens.saturating_sub(self.feature.jobs.unpriced_tokens()),
            agent,
            prompt: prompt.whole,
            resume,
            images: images.cloned().collect(),
            material: prompt.material,
            contract: Contract {
                role,
                criteria: self.feature.documents.criteria().len(),
                tasks: tasks.collect(),
                new_tasks: (settings.limits.new_tasks as usize)
                    .saturating_sub(graph.count_from(TaskSource::Agent)),
            },
            policy: self.policy(job),
            budget: settings.limits.budget_usd.saturating_sub(self.feature.jobs.spent()).min(self.left_today),
        })
    }

    fn policy(&self, job: &Job) -> Policy {
        let feature = self.feature;
        let (settings, origin) = (&feature.settings, &feature.origin);
        // A resumed conversation still points to the material of the jobs that it began in.
        let earlier = feature.jobs.iter().rev().filter(|other| other.work.role().is_some());
        let conversation =
            earlier.take_while(|other| other.work == job.work).map(|other| self.material_of(other));
        let attached = origin.attachments.iter().filter(|_| job.work.role() != Some(Role::Research));
        let own_check = feature.active_task().and_then(|task| task.spec.check.clone());
        let checks = settings.checks.iter().map(|check| check.run.clone()).chain(settings.setup.clone());
        let remembered = |wanted| self.commons.rules_of(&origin.repo.git_dir, wanted).cloned();
        Policy {
            mode: settings.permissions,
            may_write: job.work.role().is_some_and(Role::writes),
            worktree: origin.worktree.clone(),
            readable: conversation
                .chain(attached.filter_map(|path| Some(path.parent()?.to_owned())))
                .collect(),
            checks: checks.chain(own_check.filter(|check| feature.is_vetted(check))).collect(),
            granted: remembered(Stance::Allow).chain(feature.thread.granted.iter().cloned()).collect(),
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
        path: feature.origin.worktree.clone(),
        checkpoint_ref: format!("refs/cogway/{}/checkpoint", feature.id()),
        branch: feature.workspace.branch.clone(),
        excluded: feature.excluded_paths(),
    }
}

/// The variables of a job, or of a person who works in the worktree by hand.
pub fn variables(feature: &Feature, job: Option<&Job>) -> BTreeMap<String, String> {
    let mut variables = vec![
        ("COGWAY_FEATURE", feature.id().to_string()),
        ("COGWAY_BASE", feature.base.commit.to_string()),
        ("COGWAY_PORT", feature.origin.port.to_string()),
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

fn publishing(feature: &Feature) -> Action {
    let base = &feature.origin.base;
    let (title, text) = match &feature.documents.description {
        Some(description) => (description.title.trim(), description.body.clone()),
        None => (feature.origin.title.as_str(), String::new()),
    };
    let body = markdown::join([text, "---".to_owned(), feature.document("evidence").unwrap_or_default()]);
    // A rebase for a local merge has rewritten what was pushed, and cogway never forces a push.
    let remote = base.remote.clone().filter(|_| feature.base == base.revision);
    Action::Publish {
        remote,
        base_branch: base.branch.clone(),
        title: neutralize(title),
        body: neutralize(&body),
    }
}
