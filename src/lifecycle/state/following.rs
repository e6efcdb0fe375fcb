//! What has been published, and what has become of it.

use super::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Following {
    /// The pull request, when it was last looked at.
    pub state: Option<Arc<PullState>>,
    /// Another commit has been pushed since.
    pub outdated: bool,
    /// The commit that was last published, and the branch that it was proposed for.
    pub published: Option<(Oid, Option<String>)>,
    /// The remote branch's tip when it was last seen. A forced push is leased on this.
    pub pushed: Option<Oid>,
    /// Commits that were published and then followed by others.
    pub superseded: OrdSet<Oid>,
    /// The commit whose red CI run has become a task, and the one whose run a person has let be.
    pub ci_mended: Option<Oid>,
    pub ci_let_be: Option<Oid>,
    pub ci_fixes: u32,
    /// The task that each remark has become.
    pub taken: OrdMap<String, TaskId>,
    /// How many comments have become tasks because their authors are trusted.
    pub trusted_tasks: u32,
    /// The discussion that is owed a reply, for each such task.
    pub owed: OrdMap<TaskId, String>,
    pub stack: Option<Stack>,
    /// Times that others' commits have got in the way since a person last had a say.
    pub overtaken: u32,
}

/// Another feature, whose branch is this one's base.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    pub feature: FeatureId,
    pub branch: String,
    pub remote_branch: String,
}

impl Feature {
    /// The branch that the work is proposed for.
    pub fn base_branch(&self) -> Option<&String> {
        self.following.stack.as_ref().map(|stack| &stack.remote_branch).or(self.origin.base.branch.as_ref())
    }

    /// The branch's name on the remote.
    pub fn remote_branch(&self) -> Option<&String> {
        self.origin.adopted.as_ref().map(|adopted| &adopted.branch).or(self.workspace.branch.as_ref())
    }

    pub fn pull_number(&self) -> Option<u64> {
        let published = self.publication.as_ref().and_then(Publication::pull_number);
        published.or_else(|| self.origin.adopted.as_ref()?.pull.as_ref()?.pull_number())
    }

    /// Whether the pull request's text is on the forge, where it is people's to edit.
    pub fn has_its_text(&self) -> bool {
        self.pull_number().is_some() && self.documents.description.is_some()
    }

    pub fn is_published_as_it_is(&self) -> bool {
        let published = self.following.published.as_ref();
        published
            .is_some_and(|(head, branch)| *head == self.head.commit && branch.as_ref() == self.base_branch())
    }

    /// Whether its pull request was closed without being merged.
    pub fn was_closed(&self) -> bool {
        self.following.state.as_ref().is_some_and(|state| state.standing == PullStanding::Closed)
    }

    pub fn was_merged_without_some_work(&self) -> bool {
        let Some(state) =
            self.following.state.as_ref().filter(|state| state.standing == PullStanding::Merged)
        else {
            return false;
        };
        let unpushed = !self.landings.is_empty() && self.following.pushed.as_ref() != Some(&self.head.commit);
        let lags =
            state.head != self.head.commit && (unpushed || self.following.superseded.contains(&state.head));
        lags || self.graph.finished() < self.graph.total()
    }

    /// The failed jobs of a CI run on the published commit, unless a person has let it be.
    pub fn red_ci(&self) -> Vec<&CiJob> {
        let is_news = |state: &&Arc<PullState>| {
            state.head == self.head.commit
                && state.ci_state() == Some(CiState::Failed)
                && self.following.ci_let_be.as_ref() != Some(&state.head)
        };
        let jobs = self.following.state.iter().filter(is_news).flat_map(|state| &state.ci);
        jobs.filter(|job| job.state == CiState::Failed).collect()
    }

    /// A comment's task that is over, and whose reply is still to make.
    pub fn next_owed_reply(&self) -> Option<&Task> {
        let mut tasks = self.following.owed.keys().filter_map(|id| self.graph.get(id));
        tasks.find(|task| matches!(task.state, TaskState::Done { .. }))
    }

    pub(super) fn record_publication(&mut self, publication: Publication) {
        if publication != Publication::Local {
            self.following.pushed = Some(self.head.commit.clone());
        }
        self.following.outdated =
            self.following.state.as_ref().is_some_and(|state| state.head != self.head.commit);
        self.following.superseded.extend(self.following.published.take().map(|(commit, _)| commit));
        self.following.published = Some((self.head.commit.clone(), self.base_branch().cloned()));
        self.evidence.published_reviews = self.evidence.reviews.len();
        self.publication = Some(publication);
    }
}

impl Following {
    /// A forge goes on showing the earlier commit for a moment after a push.
    pub(super) fn see(&mut self, state: Arc<PullState>) {
        let is_published = self.published.as_ref().is_some_and(|(commit, _)| *commit == state.head);
        self.outdated = !is_published && self.superseded.contains(&state.head);
        self.state = Some(state);
    }

    pub(super) fn take(&mut self, discussion: String, remarks: Vec<String>, task: TaskId, by: Decider) {
        self.taken.extend(remarks.into_iter().map(|remark| (remark, task.clone())));
        self.trusted_tasks += u32::from(by == Decider::Machine);
        self.owed.insert(task, discussion);
    }
}
