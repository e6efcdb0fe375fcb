//! From a person's request to a new feature. Everything is checked before anything is made.

mod attachments;
mod naming;
mod outside;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use self::outside::Outside;
use super::core::{Core, Handle};
use super::{memory, mirror, prompts};
use crate::agent;
use crate::api::NewFeature;
use crate::config::{self, Flags, UserSettings};
use crate::git::{self, Repository};
use crate::lifecycle::payload::{MAX_REQUEST_BYTES, Plan, TaskSpec};
use crate::lifecycle::{self, FeatureId, Origin, Outset, Refusal, Settings, TaskId};
use crate::process::Environment;
use crate::tracker::linear::Reference;

/// Blocks of ten ports, below those that systems hand out by themselves.
const FIRST_PORT: u16 = 20_000;
const PORT_BLOCKS: u32 = 1_200;

/// Gives the new feature's id, and warnings for the person.
pub async fn create(handle: &Handle, new: NewFeature) -> Result<(FeatureId, Vec<String>)> {
    let after = new.after;
    let (home, env) = handle
        .ask(move |core| {
            after.map(|predecessor| core.ledger.feature(predecessor)).transpose()?;
            Ok((core.home.clone(), core.env.clone()))
        })
        .await?;
    let plan = new.plan.clone().map(Plan::checked).transpose().map_err(|why| {
        Refusal::new(format!("The plan cannot be used: {why}")).hint("Mend the plan, and try again.")
    })?;
    ensure!(
        after.is_some() || !new.stack,
        Refusal::new("There is nothing to stack on.").hint("Name the feature with --after.")
    );
    if new.issue.is_none() && new.adopt.is_none() {
        request_of(&new.request, plan.as_ref())?;
    }
    new.attachments.iter().try_for_each(|path| attachments::check(path))?;

    let user = UserSettings::load(&home)?;
    let env = user.job_environment(&env);
    let flags = Flags { profile: new.profile, agent: new.agent.clone(), auto: new.auto, budget: new.budget };
    let repository = if new.init {
        config::freeze(&user, &new.dir, &flags, &env)?;
        Repository::init(&new.dir, &env).await?
    } else {
        Repository::discover(&new.dir, &env).await?
    };
    let (settings, mut warnings) = settings_for(&repository, &user, &flags, &env).await?;
    if let Some(issue) = new.issue.as_deref().and_then(Reference::parse).filter(|_| user.linear().mirrors()) {
        warnings.extend(mirror::await_last_passes(handle, &issue.key).await?.iter().map(|earlier| {
            format!(
                "Linear has not been told that feature {earlier} is over, so it may show its tasks as done."
            )
        }));
    }
    let outside = Outside::gather(&new, &repository, &user, &env, &mut warnings).await?;
    let is_a_list = new.plan_is_a_list || outside.plan.is_some();
    let plan = plan.or(outside.plan);
    let request = request_of(&outside.request, plan.as_ref())?;
    let title = naming::title_of(new.title.as_deref().or(outside.title.as_deref()), &request);
    let pull_template = repository.pull_request_template(&outside.base.revision.commit).await?;
    let learning = memory::learning_due(handle, &repository, &outside.base.revision.commit, &settings).await;
    let from_nothing = new.init && git::is_empty_tree(&outside.base.revision.tree);
    let plan = plan.map(|plan| if from_nothing && is_a_list { with_scaffold(plan) } else { plan });
    let outset = plan.map(if new.plan_is_an_agents { Outset::Proposed } else { Outset::Plan });
    let outset = outset.or(outside.description.map(Outset::Described)).unwrap_or_default();

    let (attached, attachments) = attachments::keep(&home, &new.attachments)?;
    let origin = move |id, worktree, port| Origin {
        id,
        slug: naming::slug_of(&title),
        title,
        request,
        attachments,
        repo: repository.repo().clone(),
        base: outside.base,
        worktree,
        port,
        after,
        stack: new.stack,
        not_before: new.not_before,
        push_remote: outside.push_remote,
        has_forge: outside.has_forge,
        from_nothing,
        issue: outside.issue,
        pull_template,
        adopted: outside.adopted,
        tracked: outside.tracked,
        learning,
    };
    let id = handle.ask(move |core| core.create(origin, settings, outset, new.claims)).await?;
    drop(attached.map(tempfile::TempDir::keep));
    Ok((id, warnings))
}

impl Core {
    fn create(
        &mut self,
        origin: impl FnOnce(FeatureId, PathBuf, u16) -> Origin,
        settings: Settings,
        outset: Outset,
        claims: Vec<TaskId>,
    ) -> Result<FeatureId, Refusal> {
        let mut id = self.ledger.store.next_feature_id()?;
        // Folders may have outlived a database that was deleted or restored, and must not be taken for ours.
        while self.home.jobs_of(id).exists() || self.home.worktree(id).exists() {
            id.0 += 1;
        }
        let origin = origin(id, self.home.worktree(id), self.free_port(id));
        self.refuse_entanglement(&origin)?;
        self.enrol_mirror(&origin)?;
        let mut change = self.ledger.change(None)?;
        change.create(lifecycle::create(origin, settings, outset, change.now));
        change.decide(lifecycle::Input::ProposeTasks(
            claims.into_iter().map(lifecycle::TaskEdit::Claim).collect(),
        ))?;
        self.commit(change)?;
        Ok(id)
    }

    /// Two features must not push to one branch, and a stack needs both in one repository.
    fn refuse_entanglement(&self, origin: &Origin) -> Result<(), Refusal> {
        if let Some(below) = origin.after.filter(|_| origin.stack)
            && self.ledger.feature(below)?.feature.origin.repo.git_dir != origin.repo.git_dir
        {
            return Err(
                Refusal::new(format!("Feature {below} is in another repository.")).hint("Leave out --stack.")
            );
        }
        let Some(adopted) = &origin.adopted else { return Ok(()) };
        let mut in_flight = self
            .ledger
            .summaries
            .values()
            .filter(|other| !other.is_over() && other.repo == origin.repo.checkout);
        match in_flight.find(|other| other.remote_branch.as_ref() == Some(&adopted.branch)) {
            Some(other) => Err(Refusal::new(format!(
                "Feature {} has the branch `{}` already.",
                other.id, adopted.branch
            ))
            .hint(format!("Work on it with `cogway tweak {}`, or cancel it first.", other.id))),
            None => Ok(()),
        }
    }

    fn free_port(&self, id: FeatureId) -> u16 {
        let holders = self.ledger.summaries.values().filter(|other| other.worktree.is_some());
        let taken: BTreeSet<_> =
            holders.map(|other| other.port).chain(self.ledger.live().map(|it| it.origin.port)).collect();
        let port = |block: u32| FIRST_PORT + 10 * (block % PORT_BLOCKS) as u16;
        (id.0..id.0 + PORT_BLOCKS).map(port).find(|port| !taken.contains(port)).unwrap_or(port(id.0))
    }
}

/// The settings that a feature of `repository` would be frozen with.
pub async fn settings_for(
    repository: &Repository,
    user: &UserSettings,
    flags: &Flags,
    env: &Environment,
) -> Result<(Settings, Vec<String>)> {
    let (mut settings, mut warnings) = config::freeze(user, &repository.repo().checkout, flags, env)?;
    prompts::validate(&settings.prompts)?;
    if !git::is_valid_branch_name(&settings.branch.replace("{id}", "1").replace("{slug}", "slug")) {
        bail!(
            Refusal::new(format!("`branch = {:?}` does not make a name that git allows.", settings.branch))
                .hint("The default is \"cogway/{id}-{slug}\".")
        );
    }
    settings.limits.leave_shared_ones_to(&user.limits());

    for path in &settings.copy {
        if repository.repo().checkout.join(path).symlink_metadata().is_err() {
            warnings.push(format!("`copy` names {path}, which is not in your checkout."));
        }
    }
    let kinds: BTreeSet<_> = settings.agents().map(|agent| agent.kind).collect();
    let wanted =
        kinds.into_iter().flat_map(|kind| agent::traits(kind).local_files).map(|path| (*path).to_owned());
    let wanted: Vec<_> = wanted.chain(settings.copy).chain(repository.hooks_in_checkout().await?).collect();
    settings.copy = repository.untracked_among(&wanted).await?;
    Ok((settings, warnings))
}

fn with_scaffold(mut plan: Plan) -> Plan {
    let id = TaskId::from("scaffold");
    if plan.tasks.iter().all(|task| task.id != id) {
        let body =
            "Choose what suits the request and the tasks that follow, which are in the background files.";
        let scaffold = TaskSpec::new(id, "Set up the project".to_owned(), body.to_owned());
        plan.tasks.insert(0, TaskSpec { priority: Some(0), ..scaffold });
    }
    plan
}

/// With a plan, the plan's own document will do as the request.
fn request_of(given: &String, plan: Option<&Plan>) -> Result<String, Refusal> {
    let stand_ins =
        plan.into_iter().flat_map(|plan| [Some(&plan.document), plan.tasks.first().map(|task| &task.title)]);
    let Some(request) = [given].into_iter().chain(stand_ins.flatten()).find(|text| !text.trim().is_empty())
    else {
        return Err(Refusal::new("The request is empty.")
            .hint("Describe the feature, as in: cogway new \"Add a --json flag to the export command\""));
    };
    if request.len() > MAX_REQUEST_BYTES {
        return Err(Refusal::new(format!(
            "The request is longer than the limit of {MAX_REQUEST_BYTES} bytes."
        ))
        .hint("Give long material with --attach."));
    }
    Ok(request.clone())
}
