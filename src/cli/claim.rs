//! `cogway task claim`, `hand-in` and `release`, and the following of a claimed task that `cogway mcp` shares.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};
use serde::Serialize;

use super::output::{self, fields, remark};
use super::wait::{self, Updates};
use super::{Context, Target};
use crate::api::{Assignment, ClaimView, Client, FeatureView, Steering, TaskView, Update};
use crate::lifecycle::{FeatureId, FindingState, Refusal, Role, Status, TaskId, TaskStatus, markdown};

#[derive(Subcommand)]
pub enum ClaimCommand {
    /// Take a task to do yourself, and wait until its worktree is ready
    Claim {
        #[command(flatten)]
        target: Target,
        task: String,
        #[command(flatten)]
        patience: Patience,
    },
    /// Put a claimed task through the checks and review, and wait until it is done (exit 0) or is not (1)
    HandIn {
        #[command(flatten)]
        target: Target,
        task: String,
        /// What changed and why. It becomes the body of the commit message
        #[arg(allow_hyphen_values = true)]
        summary: String,
        #[command(flatten)]
        patience: Patience,
    },
    /// Give a claimed task to an implementer, which goes on from what is in its worktree
    Release {
        #[command(flatten)]
        target: Target,
        task: String,
    },
}

#[derive(Args)]
pub struct Patience {
    /// Stop waiting after this long (exit 4). The claim or the checks go on
    #[arg(long, value_name = "SECONDS", value_parser = wait::parse_seconds)]
    timeout: Option<Duration>,
}

pub async fn run(context: &Context, command: ClaimCommand) -> Result<ExitCode> {
    let (ClaimCommand::Claim { target, task, .. }
    | ClaimCommand::HandIn { target, task, .. }
    | ClaimCommand::Release { target, task }) = &command;
    let (client, feature, task) = (&context.client, context.find(target).await?, TaskId(task.clone()));
    let (steering, patience, goal) = match command {
        ClaimCommand::Claim { patience, .. } => (Steering::Claim(task.clone()), patience, State::Yours),
        ClaimCommand::HandIn { summary, patience, .. } => {
            (Steering::HandIn { task: task.clone(), summary }, patience, State::Done)
        }
        ClaimCommand::Release { .. } => {
            client.steer(feature, Steering::Release(task.clone())).await?;
            let released = |_: &_| format!("Task {task} is left to an implementer.");
            context.output.show(&Outcome::now(client, feature, &task).await?, released)?;
            return Ok(ExitCode::SUCCESS);
        }
    };
    client.steer(feature, steering).await?;
    let first = Outcome::now(client, feature, &task).await?;
    if !first.is_settled() && !context.output.json {
        remark(&first.account());
    }
    let outcome = follow(client, feature, &task, patience.timeout.unwrap_or(Duration::MAX)).await?;
    context.output.show(&outcome, describe)?;
    Ok(match outcome.halt {
        _ if outcome.state == goal => ExitCode::SUCCESS,
        _ if !outcome.state.is_passing() => ExitCode::FAILURE,
        halt => halt.unwrap_or(wait::TIMED_OUT).into(),
    })
}

fn describe(outcome: &Outcome) -> String {
    let Outcome { feature, task, .. } = outcome;
    let Some(Work { worktree, body, assignment }) = &outcome.work else {
        return markdown::join([outcome.account()].into_iter().chain(outcome.findings.clone()));
    };
    let lines = |lines: &[String]| Some(lines.join("\n")).filter(|text| !text.is_empty());
    let facts = fields([
        ("worktree", Some(worktree.display().to_string())),
        ("ports", Some(format!("{} to {}", assignment.port, assignment.port + 9))),
        ("checks", lines(&assignment.checks)),
        ("criteria", lines(&assignment.criteria)),
        ("done", assignment.done_also_means.clone()),
        ("lapses", assignment.lapses_at.map(output::clock)),
    ]);
    markdown::join([
        format!("{}\n{facts}", outcome.account()),
        assignment.setback.clone().unwrap_or(body.clone()),
        format!("Hand it in with `cogway task hand-in {feature} {task} SUMMARY`."),
    ])
}

/// What has become of a task, for whoever has claimed it.
#[derive(Serialize)]
pub struct Outcome {
    feature: FeatureId,
    task: TaskId,
    title: String,
    pub state: State,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waits_for: Vec<TaskId>,
    #[serde(flatten)]
    work: Option<Work>,
    /// What its reviewer still objects to, in Markdown.
    #[serde(skip_serializing_if = "Option::is_none")]
    findings: Option<String>,
    /// The exit code of `cogway wait`, if the feature stands still until a person acts.
    #[serde(skip)]
    pub halt: Option<u8>,
    #[serde(skip)]
    version: u64,
}

#[derive(Serialize)]
struct Work {
    worktree: PathBuf,
    body: String,
    #[serde(flatten)]
    assignment: Assignment,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Unclaimed,
    Reserved,
    Preparing,
    Yours,
    CameBack,
    Checking,
    Reviewing,
    WithImplementer,
    Done,
    Dropped,
}

impl State {
    /// Whether cogway moves on from it by itself.
    pub fn is_passing(self) -> bool {
        matches!(self, Self::Reserved | Self::Preparing | Self::Checking | Self::Reviewing)
    }

    fn of(feature: &FeatureView, task: &TaskView) -> Self {
        let mut jobs = feature.jobs.iter().filter(|job| job.task.as_ref() == Some(&task.id));
        let implementing = jobs.any(|job| job.role == Some(Role::Implement) && job.closed_at.is_none());
        match (&task.claim, task.status) {
            (Some(ClaimView::Reserved), _) => Self::Reserved,
            (Some(ClaimView::Preparing), _) => Self::Preparing,
            (Some(ClaimView::Yours(Assignment { setback: None, .. })), _) => Self::Yours,
            (Some(ClaimView::Yours(_)), _) => Self::CameBack,
            (Some(ClaimView::HandedIn), _) => Self::Checking,
            (None, TaskStatus::Waiting | TaskStatus::Ready) => Self::Unclaimed,
            (None, TaskStatus::Active)
                if implementing || task.worktree.is_some() || task.summary.is_none() =>
            {
                Self::WithImplementer
            }
            (None, TaskStatus::Active) => Self::Reviewing,
            (None, TaskStatus::Done) => Self::Done,
            (None, TaskStatus::Dropped) => Self::Dropped,
        }
    }
}

impl Outcome {
    pub async fn now(client: &Client, feature: FeatureId, task: &TaskId) -> Result<Self> {
        let feature = client.show(feature).await?;
        let (summary, task) = (&feature.summary, find_task(&feature, task)?);
        let work = match (&task.claim, task.worktree.clone()) {
            (Some(ClaimView::Yours(assignment)), Some(worktree)) => {
                Some(Work { worktree, body: task.body.clone(), assignment: assignment.clone() })
            }
            _ => None,
        };
        let findings = feature.findings.iter().filter(|raised| raised.task.as_ref() == Some(&task.id));
        let findings = markdown::ledger(findings.filter(|raised| raised.state == FindingState::Open));
        // An inbox item may be about another task, so it holds this one up only once nothing runs.
        let stands_still = !summary.busy || summary.status == Status::Held;
        Ok(Self {
            feature: summary.id,
            task: task.id.clone(),
            title: task.title.clone(),
            state: State::of(&feature, task),
            waits_for: task.blockers.clone(),
            work,
            findings: Some(findings).filter(|text| !text.is_empty()),
            halt: wait::exit_code(summary).filter(|code| stands_still && *code != 0),
            version: summary.version,
        })
    }

    pub fn is_settled(&self) -> bool {
        !self.state.is_passing() || self.halt.is_some()
    }

    pub fn account(&self) -> String {
        let state = match self.state {
            State::Unclaimed => "is not claimed, so an implementer will do it.",
            State::Reserved => "is reserved for you, and gets a worktree as soon as it can start.",
            State::Preparing => "is claimed, and its worktree is not ready yet.",
            State::Yours => "is yours.",
            State::CameBack => "came back, and is still yours.",
            State::Checking => "is being checked, or waits for its turn to land.",
            State::Reviewing => {
                "has landed in the feature's worktree, and is being checked and reviewed there."
            }
            State::WithImplementer => "is with an implementer.",
            State::Done => "is done, and is on the feature's branch.",
            State::Dropped => "was dropped.",
        };
        let halt = match self.halt.filter(|_| self.state.is_passing()) {
            Some(wait::NEEDS_PERSON) => " Nothing moves until a person answers in `cogway inbox`.",
            Some(_) => " Nothing moves, since the feature is paused or cancelled.",
            None => "",
        };
        format!("Task {} ({}) {state}{halt}", self.task, self.title)
    }
}

/// Waits until there is nothing more to wait for, or else for as long as `patience`.
pub async fn follow(
    client: &Client,
    feature: FeatureId,
    task: &TaskId,
    patience: Duration,
) -> Result<Outcome> {
    let mut updates = Updates::new(client).await?;
    let mut time_is_up = std::pin::pin!(tokio::time::sleep(patience));
    loop {
        let outcome = Outcome::now(&client.unasked(), feature, task).await?;
        if outcome.is_settled() {
            return Ok(outcome);
        }
        tokio::select! {
            biased;
            () = &mut time_is_up => return Ok(outcome),
            news = news_since(&outcome, &mut updates) => news?,
        }
    }
}

/// A feature is held without its log growing, and what an agent is doing this second is no news.
async fn news_since(seen: &Outcome, updates: &mut Updates) -> Result<()> {
    loop {
        match updates.next().await? {
            Update::Everything(_) => return Ok(()),
            Update::Feature(summary)
                if summary.id == seen.feature
                    && (summary.version > seen.version || summary.status == Status::Held) =>
            {
                return Ok(());
            }
            _ => {}
        }
    }
}

pub fn find_task<'a>(feature: &'a FeatureView, id: &TaskId) -> Result<&'a TaskView, Refusal> {
    feature.tasks.iter().find(|task| task.id == *id).ok_or_else(|| {
        let feature = feature.summary.id;
        Refusal::new(format!("Feature {feature} has no task `{id}`."))
            .hint(format!("Run `cogway tasks {feature}`."))
    })
}
