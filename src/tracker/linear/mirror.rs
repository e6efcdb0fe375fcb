//! Writing the difference between a picture and the record to Linear.
//!
//! Before each write the record is stored with its outcome in doubt, so a pass may end anywhere.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use serde_json::{Map, Value, json};

use super::neutralize::{neutralize, neutralize_title};
use super::picture::Stage;
use super::record::{Comment, Issue, Presence, Relation, new_id};
use super::shapes::{self, Node, WorkflowState};
use super::{Linear, Picture, Record, Rejected};
use crate::api::text;
use crate::lifecycle::payload::TaskSpec;
use crate::lifecycle::{FoundIssue, LinearIssue, TaskId};
use crate::tracker::digest;

const TITLE_COLUMNS: usize = 250;
const MAX_DESCRIPTION_BYTES: usize = 16 << 10;
/// A key that may not write has everything rejected, and must not use up the quota to find that out.
const MAX_REJECTIONS: usize = 10;

/// Where the record outlives the process.
pub trait Keeper: Sync {
    fn keep(&self, record: &Record) -> impl Future<Output = Result<()>> + Send;
}

/// Each team's states, as far as they have been needed.
#[derive(Default)]
pub struct Workflows(BTreeMap<String, Vec<WorkflowState>>);

pub struct Mirror<'a, K> {
    pub linear: &'a mut Linear,
    pub workflows: &'a mut Workflows,
    pub keeper: &'a K,
    pub issue: &'a LinearIssue,
    pub record: Record,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Task(&'a TaskSpec, Stage),
    /// A task that the feature no longer has.
    Retire(&'a TaskId),
    Blockers(&'a TaskSpec),
    Parent,
    Comment,
    Link,
}

/// Whose issue it is: a task's, or else the feature's.
type Subject<'a> = Option<&'a TaskId>;

impl<K: Keeper> Mirror<'_, K> {
    /// What Linear rejects does not hold back the rest. The first rejection is then the error.
    pub async fn show(mut self, picture: &Picture) -> Result<()> {
        let tasks = picture.tasks.as_deref().unwrap_or_default();
        let present: BTreeSet<_> = tasks.iter().map(|(task, _)| &task.id).collect();
        let known = self.record.tasks.keys().filter(|_| picture.tasks.is_some());
        let retired: Vec<_> = known.filter(|id| !present.contains(id)).cloned().collect();
        let mut steps = vec![Step::Parent, Step::Comment, Step::Link];
        steps.extend(tasks.iter().map(|(task, stage)| Step::Task(task, *stage)));
        steps.extend(retired.iter().map(Step::Retire));
        steps.extend(tasks.iter().map(|(task, _)| Step::Blockers(task)));

        let mut rejections = Vec::new();
        for step in steps {
            let taken = match step {
                Step::Task(task, stage) => self.task(task, stage).await,
                Step::Retire(id) => self.retire(id).await,
                Step::Blockers(task) => self.blockers(task, &present).await,
                Step::Parent => self.update(None, picture.stage, None).await,
                Step::Comment => self.comment(&picture.comment).await,
                Step::Link => self.link(picture.pull_request.as_ref()).await,
            };
            match taken {
                Err(error) if error.is::<Rejected>() => {
                    rejections.push(error);
                    self.note_deletions(step).await?;
                }
                taken => taken?,
            }
            if self.record.parent.presence == Presence::Gone || rejections.len() == MAX_REJECTIONS {
                break;
            }
        }
        let Some(first) = rejections.into_iter().next() else { return Ok(()) };
        // The team's states may have been changed.
        self.workflows.0.clear();
        Err(first)
    }

    async fn task(&mut self, task: &TaskSpec, stage: Stage) -> Result<()> {
        let subject = Some(&task.id);
        if self.found(subject).is_some() {
            // A person's words are never written over.
            return self.update(subject, stage, None).await;
        }
        if self.is_made(&task.id).await? {
            return self.update(subject, stage, Some(task)).await;
        }
        if matches!(stage, Stage::Dropped | Stage::Abandoned) {
            return Ok(());
        }
        let (words, mut input) = (self.digest_of(task), self.words_of(task));
        input.insert("stateId".into(), self.state_for(subject, stage).await?.into());
        input.insert("teamId".into(), self.issue.found.team.clone().into());
        input.insert("id".into(), self.entry(subject).id.clone().into());
        self.keep().await?;
        self.linear.change("CreateIssue", json!({ "input": input })).await?;
        let entry = self.entry(subject);
        (entry.presence, entry.stage, entry.words) = (Presence::There, Some(stage), Some(words));
        self.keep().await
    }

    async fn retire(&mut self, id: &TaskId) -> Result<()> {
        if self.is_made(id).await? { self.update(Some(id), Stage::Abandoned, None).await } else { Ok(()) }
    }

    /// Whether the task has, or has had, an issue.
    async fn is_made(&mut self, id: &TaskId) -> Result<bool> {
        let Some(entry) = self.record.tasks.get(id) else { return Ok(false) };
        if entry.presence == Presence::InDoubt {
            let Some(presence) = self.look_for("FindIssue", entry.id.clone()).await? else {
                return Ok(false);
            };
            self.entry(Some(id)).presence = presence;
            self.keep().await?;
        }
        Ok(true)
    }

    async fn update(&mut self, subject: Subject<'_>, stage: Stage, task: Option<&TaskSpec>) -> Result<()> {
        let is_a_persons = self.found(subject).is_some();
        let stage = if stage == Stage::Abandoned && is_a_persons { Stage::Untouched } else { stage };
        let (words, before) = (task.map(|task| self.digest_of(task)), self.entry(subject).clone());
        let (moved, reworded) = (before.stage != Some(stage), task.filter(|_| before.words != words));
        if before.presence == Presence::Gone || !moved && reworded.is_none() {
            return Ok(());
        }
        let mut input = reworded.map(|task| self.words_of(task)).unwrap_or_default();
        if moved {
            input.insert("stateId".into(), self.state_for(subject, stage).await?.into());
        }
        let entry = self.entry(subject);
        entry.stage.take_if(|_| moved);
        entry.words.take_if(|_| reworded.is_some());
        self.keep().await?;
        let sent = self.linear.change("UpdateIssue", json!({ "id": before.id, "input": input })).await;
        let presence = self.presence_after(sent, "FindIssue", before.id).await?;
        let entry = self.entry(subject);
        (entry.presence, entry.stage, entry.words) = (presence, Some(stage), words.or(before.words));
        self.keep().await
    }

    async fn blockers(&mut self, task: &TaskSpec, present: &BTreeSet<&TaskId>) -> Result<()> {
        let Some(waiter) = self.id_of(&task.id) else { return Ok(()) };
        let recorded = self.entry(Some(&task.id)).blockers.clone();
        for (blocker, relation) in &recorded {
            // An issue of a person's that the plan has lost is still there to be waited for.
            let is_ours = present.contains(blocker) || self.found(Some(blocker)).is_none();
            if is_ours && !task.after.contains(blocker) {
                self.unblock(&task.id, &waiter, blocker, relation.id.clone()).await?;
            }
        }
        for blocker in &task.after {
            if recorded.get(blocker).is_none_or(|relation| relation.presence == Presence::InDoubt) {
                self.block(&task.id, &waiter, blocker, recorded.get(blocker)).await?;
            }
        }
        Ok(())
    }

    async fn block(
        &mut self,
        task: &TaskId,
        waiter: &str,
        blocker: &TaskId,
        tried: Option<&Relation>,
    ) -> Result<()> {
        let Some(blocking) = self.id_of(blocker) else { return Ok(()) };
        let mut existing = None;
        if tried.is_some() || self.found(Some(task)).is_some() {
            existing = self.relations(waiter).await?.find(|relation| relation.issue.id == blocking);
        }
        let id = match existing {
            Some(relation) => relation.id,
            None => {
                let id = tried.map_or_else(new_id, |relation| relation.id.clone());
                self.note_relation(task, blocker, id.clone(), Presence::InDoubt).await?;
                self.linear
                    .change("Block", json!({ "id": id, "blocker": blocking, "waiter": waiter }))
                    .await?;
                id
            }
        };
        self.note_relation(task, blocker, id, Presence::There).await
    }

    async fn unblock(&mut self, task: &TaskId, waiter: &str, blocker: &TaskId, id: String) -> Result<()> {
        if self.relations(waiter).await?.any(|relation| relation.id == id) {
            self.note_relation(task, blocker, id.clone(), Presence::InDoubt).await?;
            self.linear.change("Unblock", json!({ "id": id })).await?;
        }
        self.entry(Some(task)).blockers.remove(blocker);
        self.keep().await
    }

    async fn relations(&mut self, waiter: &str) -> Result<impl Iterator<Item = shapes::Relation> + use<K>> {
        let relations: Vec<shapes::Relation> = self.linear.list("Relations", waiter, None).await?;
        Ok(relations.into_iter().filter(shapes::Relation::blocks))
    }

    async fn note_relation(
        &mut self,
        task: &TaskId,
        blocker: &TaskId,
        id: String,
        presence: Presence,
    ) -> Result<()> {
        self.entry(Some(task)).blockers.insert(blocker.clone(), Relation { id, presence });
        self.keep().await
    }

    /// There is one comment, which is kept up to date.
    async fn comment(&mut self, body: &str) -> Result<()> {
        let (id, presence) = match self.record.comment.clone() {
            None => (new_id(), None),
            Some(Comment { presence: Presence::Gone, .. }) => return Ok(()),
            Some(Comment { body: Some(written), .. }) if written == body => return Ok(()),
            Some(Comment { id, presence: Presence::There, .. }) => (id, Some(Presence::There)),
            Some(Comment { id, .. }) => (id.clone(), self.look_for("FindComment", id).await?),
        };
        self.record.comment =
            Some(Comment { id: id.clone(), presence: presence.unwrap_or(Presence::InDoubt), body: None });
        self.keep().await?;
        let presence = if presence.is_some() {
            let sent = self.linear.change("UpdateComment", json!({ "id": id, "body": body })).await;
            self.presence_after(sent, "FindComment", id.clone()).await?
        } else {
            let variables = json!({ "id": id, "issue": self.issue.found.id, "body": body });
            self.linear.change("CreateComment", variables).await?;
            Presence::There
        };
        self.record.comment = Some(Comment { id, presence, body: Some(body.to_owned()) });
        self.keep().await
    }

    /// Linear keeps one attachment for an address, however often it is sent.
    async fn link(&mut self, url: Option<&String>) -> Result<()> {
        if url.is_none() || url == self.record.pull_request.as_ref() {
            return Ok(());
        }
        self.linear
            .change("Link", json!({ "issue": self.issue.found.id, "url": url, "title": "Pull request" }))
            .await?;
        self.record.pull_request = url.cloned();
        self.keep().await
    }

    /// `None` if Linear has no such thing, not even in its archive.
    async fn look_for(&mut self, operation: &str, id: String) -> Result<Option<Presence>> {
        let found: Vec<Node> = self.linear.call(operation, json!({ "id": id }), "/found/nodes").await?;
        Ok(found
            .first()
            .map(|node| if node.archived_at.is_some() { Presence::Gone } else { Presence::There }))
    }

    /// A change that is rejected because a person has deleted the thing is no trouble.
    async fn presence_after(&mut self, sent: Result<()>, operation: &str, id: String) -> Result<Presence> {
        match sent {
            Err(error) if error.is::<Rejected>() && self.is_gone(operation, id).await? => Ok(Presence::Gone),
            sent => sent.map(|()| Presence::There),
        }
    }

    /// Looks at the other issues that a rejected step relied on, so that the retry can do without them.
    async fn note_deletions(&mut self, step: Step<'_>) -> Result<()> {
        let relied_on: Vec<_> = match step {
            Step::Task(task, _) => task.parent.iter().collect(),
            Step::Blockers(task) => task.after.iter().chain([&task.id]).collect(),
            _ => vec![],
        };
        for task in relied_on {
            if let Some(id) = self.id_of(task)
                && self.is_gone("FindIssue", id).await?
            {
                self.entry(Some(task)).presence = Presence::Gone;
                self.keep().await?;
            }
        }
        Ok(())
    }

    /// The key of another workspace finds nothing at all, which must not be taken for a deletion.
    async fn is_gone(&mut self, operation: &str, id: String) -> Result<bool> {
        Ok(self.look_for(operation, id).await? != Some(Presence::There)
            && self.look_for("FindIssue", self.issue.found.id.clone()).await?.is_some())
    }

    /// States belong to a team, which names them as it likes and may have several of a type.
    async fn state_for(&mut self, subject: Subject<'_>, stage: Stage) -> Result<String> {
        let (kind, found) = (stage.state_type(), self.found(subject));
        if let Some(found) = found.filter(|_| stage == Stage::Untouched) {
            return Ok(found.state.clone());
        }
        let team = found.unwrap_or(&self.issue.found).team.clone();
        if !self.workflows.0.contains_key(&team) {
            let states = self.linear.list("States", &team, None).await?;
            self.workflows.0.insert(team.clone(), states);
        }
        let is_off = |state: &WorkflowState| {
            state.name.to_lowercase().contains("review") != (stage == Stage::InReview)
        };
        let states = self.workflows.0[&team].iter().filter(|state| state.kind == kind);
        match states.min_by(|one, other| {
            is_off(one).cmp(&is_off(other)).then(one.position.total_cmp(&other.position))
        }) {
            Some(state) => Ok(state.id.clone()),
            None => bail!(Rejected(format!("the team has no state of the type `{kind}`"))),
        }
    }

    fn words_of(&self, task: &TaskSpec) -> Map<String, Value> {
        let body = text::inert(&task.body[..task.body.floor_char_boundary(MAX_DESCRIPTION_BYTES)]);
        let fields = [
            ("title", neutralize_title(&text::line(&task.title, TITLE_COLUMNS))),
            ("description", neutralize(&body)),
            ("parentId", self.parent_of(task)),
        ];
        fields.into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect()
    }

    fn digest_of(&self, task: &TaskSpec) -> u64 {
        digest(&[&task.title, &task.body, &self.parent_of(task)])
    }

    fn parent_of(&self, task: &TaskSpec) -> String {
        task.parent
            .as_ref()
            .and_then(|group| self.id_of(group))
            .unwrap_or_else(|| self.issue.found.id.clone())
    }

    /// Of the task's issue, if that is known to be there.
    fn id_of(&self, task: &TaskId) -> Option<String> {
        self.record
            .tasks
            .get(task)
            .filter(|entry| entry.presence == Presence::There)
            .map(|entry| entry.id.clone())
    }

    /// `None` for an issue of cogway's making.
    fn found(&self, subject: Subject) -> Option<&FoundIssue> {
        subject.map_or(Some(&self.issue.found), |task| self.issue.sub_issues.get(task))
    }

    fn entry(&mut self, subject: Subject) -> &mut Issue {
        match subject {
            Some(task) => self.record.tasks.entry(task.clone()).or_insert_with(Issue::new),
            None => &mut self.record.parent,
        }
    }

    async fn keep(&self) -> Result<()> {
        self.keeper.keep(&self.record).await
    }
}

impl Stage {
    fn state_type(self) -> &'static str {
        match self {
            Self::Untouched => "unstarted",
            Self::Started | Self::InReview => "started",
            Self::Done => "completed",
            Self::Dropped | Self::Abandoned => "canceled",
        }
    }
}
